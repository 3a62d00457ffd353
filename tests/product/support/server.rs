use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::sandbox::{Finished, JEVSIM};
use super::{PATIENCE, Sandbox, Tab};

/// A server on a free port, killed when dropped. Its standard error goes to `server.log` in the sandbox.
pub struct Server {
    pub child: Child,
    /// `HOST:PORT`.
    pub address: String,
}

pub struct Response {
    pub status: u16,
    headers: ureq::http::HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error}: {} {}", self.status, self.text()))
    }
}

impl Server {
    /// `args` is split at spaces.
    #[track_caller]
    pub fn start(sandbox: &Sandbox, args: &str) -> Self {
        Self::try_start(sandbox, args).unwrap_or_else(|refusal| panic!("{refusal:?}"))
    }

    /// The error is how a server that would not start ended.
    pub fn try_start(sandbox: &Sandbox, args: &str) -> Result<Self, Finished> {
        let log = sandbox.path("server.log");
        let mut server = Self::spawn(sandbox, args, File::create(&log).unwrap().into());
        if server.listens() {
            return Ok(server);
        }
        let status = server.child.wait().unwrap().code().unwrap_or(-1);
        Err(Finished { status, stdout: String::new(), stderr: std::fs::read_to_string(log).unwrap() })
    }

    /// Has no address until `listens` is called.
    pub fn spawn(sandbox: &Sandbox, args: &str, stderr: Stdio) -> Self {
        let mut command = sandbox.command(JEVSIM);
        command.args(["--set", "server.port=0"]).args(args.split_whitespace());
        Self { child: command.stdout(Stdio::piped()).stderr(stderr).spawn().unwrap(), address: String::new() }
    }

    /// Waits until it listens or has exited.
    pub fn listens(&mut self) -> bool {
        let mut line = String::new();
        BufReader::new(self.child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        self.address = line.trim().strip_prefix("listening on http://").unwrap_or_default().into();
        !self.address.is_empty()
    }

    /// Sends SIGTERM, and expects it to exit in good order.
    #[track_caller]
    pub fn stop(mut self) {
        self.signal("TERM");
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }

    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Response {
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent: ureq::Agent = config.timeout_global(Some(PATIENCE)).build().into();
        let request = ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let mut response = agent.run(request.body(body).unwrap()).unwrap();
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_vec().unwrap();
        Response { status: response.status().as_u16(), headers: response.headers().clone(), body }
    }

    pub fn get(&self, path: &str) -> Response {
        self.request("GET", path, &[], &[])
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        let response = self.get(path);
        assert_eq!(response.status, 200, "{path}: {}", response.text());
        response.json()
    }

    #[track_caller]
    pub fn items(&self, path: &str) -> Vec<Value> {
        self.json(path)["items"].as_array().unwrap().clone()
    }

    pub fn import(&self, record: &Value) -> Response {
        self.request("POST", "/api/records", &[], record.to_string().as_bytes())
    }

    /// The sum of the series whose names begin so.
    pub fn metric(&self, name: &str) -> f64 {
        let text = self.get("/metrics").text();
        let lines = text.lines().filter(|line| line.starts_with(&format!("jevsim_{name}")));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// `target` follows `/ws/`.
    pub fn tab(&self, target: &str) -> Tab {
        Tab::open(&self.address, target, &[])
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
