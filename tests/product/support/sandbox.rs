use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const JEVSIM: &str = env!("CARGO_BIN_EXE_jevsim");

/// A working directory of its own, and an environment with no key in it.
pub struct Sandbox {
    dir: TempDir,
    pub env: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// It has the map `hop`.
    pub fn new() -> Self {
        // Should a test call Jev or download a map with no address of its own, it still stays on this machine.
        let addresses = ["TYPESAFE_BASE_URL", "JEVSIM_OSM__OVERPASS_URLS", "JEVSIM_OSM__API_URL"];
        let env = addresses.map(|name| (name.into(), "http://127.0.0.1:0".into())).into();
        let sandbox = Self { dir: TempDir::new().unwrap(), env };
        sandbox.write("maps/hop.toml", super::HOP);
        sandbox
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// Every file under a folder, by its path from there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in std::fs::read_dir(self.path(folder)).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                let inner = self.files(&format!("{folder}/{name}"));
                files.extend(inner.into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
            } else {
                files.insert(name, std::fs::read(entry.path()).unwrap());
            }
        }
        files
    }

    /// Copies in all that is in a folder of `tests/fixtures`.
    pub fn with_fixture(self, name: &str) -> Self {
        let files = self.files(&format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")));
        files.into_iter().for_each(|(path, bytes)| self.write(&path, bytes));
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir.path()).env_clear().envs(self.env.clone());
        command
    }

    /// `line` is split at spaces.
    pub fn run(&self, line: &str) -> Finished {
        self.run_args(&line.split_whitespace().collect::<Vec<_>>())
    }

    pub fn run_args(&self, args: &[&str]) -> Finished {
        let output = self.command(JEVSIM).args(args).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Finished { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    /// Adds `--json`, and expects success.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exited(0).json()
    }
}

impl Finished {
    #[track_caller]
    pub fn exited(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
