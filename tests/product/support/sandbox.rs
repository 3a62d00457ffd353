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

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap()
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
