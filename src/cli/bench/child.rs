//! A server in a process of its own, so that its CPU and memory are measured apart from its clients'.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context as _, Result};
use awc::http::Method;

use crate::cli::Context;
use crate::cli::remote::Remote;

pub struct ChildServer {
    process: Child,
    pub url: String,
}

impl ChildServer {
    /// Starts a server with this command's settings, but with its own port and storage.
    pub fn start(context: &Context, storage: &Path, max_sessions: u32) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(context.overrides.config.iter().flat_map(|file| [Path::new("--config"), file]));
        let own = [
            "server.host=127.0.0.1".into(),
            "server.port=0".into(),
            "log.level=warn".into(),
            format!("server.max_sessions={max_sessions}"),
            format!("storage.dir={}", storage.display()),
        ];
        command.args(context.overrides.set.iter().chain(&own).flat_map(|setting| ["--set", setting]));
        let mut server = Self { process: command.stdout(Stdio::piped()).spawn()?, url: String::new() };
        let mut line = String::new();
        BufReader::new(server.process.stdout.take().context("the server has no output")?).read_line(&mut line)?;
        server.url = line.trim().strip_prefix("listening on ").context("the server did not start")?.into();
        Ok(server)
    }

    /// Reads `/metrics`, and gives each series under its name without the prefix `jevsim_`.
    pub async fn metrics(&self) -> Result<BTreeMap<String, f64>> {
        let (_, text) = Remote::at(&self.url)?.send(Method::GET, &["metrics"], &[], Vec::new()).await?;
        let series = |line: &str| {
            let (name, value) = line.strip_prefix("jevsim_")?.rsplit_once(' ')?;
            Some((name.to_owned(), value.parse().ok()?))
        };
        Ok(str::from_utf8(&text)?.lines().filter_map(series).collect())
    }
}

impl Drop for ChildServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
