use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::server::Response;
use super::{Sandbox, Server, Tab, eventually};

/// Someone with one header that says who they are.
pub struct Person<'a> {
    server: &'a Server,
    header: (&'static str, String),
}

pub fn token(name: &str) -> String {
    format!("{name}.secret")
}

/// The user's table in a settings file, with `more` keys in it.
pub fn user(name: &str, more: &str) -> String {
    format!("[users.{name}]\ntoken_sha256 = '{}'\n{more}\n", hex::encode(Sha256::digest(token(name))))
}

/// The operator `root`, and the users `ada` and `bob`.
pub fn team() -> String {
    user("root", "role = 'operator'") + &user("ada", "") + &user("bob", "")
}

impl Server {
    pub fn with_settings(sandbox: &Sandbox, toml: &str, args: &str) -> Self {
        sandbox.write("config/local.toml", toml);
        Self::start(sandbox, args)
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Person<'_> {
        Person { server: self, header: (name, value.into()) }
    }

    pub fn user(&self, name: &str) -> Person<'_> {
        self.with_header("Authorization", &format!("Bearer {}", token(name)))
    }

    pub fn guest(&self, secret: &str) -> Person<'_> {
        self.with_header("Cookie", &format!("jevsim=guest.{secret}"))
    }

    pub fn stranger(&self) -> Person<'_> {
        self.with_header("Accept", "*/*")
    }

    /// Sends SIGHUP, and gives the line of the server's log that says how it went.
    pub fn reload(&self, sandbox: &Sandbox, toml: &str) -> String {
        let outcomes = || {
            let log = std::fs::read_to_string(sandbox.path("server.log")).unwrap();
            log.lines().filter(|line| line.contains("reloaded")).map(String::from).collect::<Vec<_>>()
        };
        let before = outcomes().len();
        sandbox.write("config/local.toml", toml);
        self.signal("HUP");
        eventually("the server reloads", || outcomes().into_iter().nth(before))
    }
}

impl Person<'_> {
    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Response {
        self.server.request(method, path, &[(self.header.0, &self.header.1)], body)
    }

    pub fn ask(&self, method: &str, path: &str) -> Response {
        self.send(method, path, &[])
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        let response = self.ask("GET", path);
        assert_eq!(response.status, 200, "{path}: {}", response.text());
        response.json()
    }

    #[track_caller]
    pub fn ids(&self, path: &str) -> Vec<String> {
        self.json(path)["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().into()).collect()
    }

    pub fn tab(&self, target: &str) -> Tab {
        Tab::open(&self.server.address, target, &[(self.header.0, &self.header.1)])
    }

    /// The id of a short run of theirs.
    pub fn record(&self) -> String {
        let mut tab = self.tab("flight?map=hop&brain=rules");
        let ended = tab.say("start").say("stop").next("ended");
        tab.close();
        ended["record"].as_str().unwrap().into()
    }

    /// The id of the job that they start.
    #[track_caller]
    pub fn order(&self, order: &Value) -> String {
        let response = self.send("POST", "/api/evaluations", order.to_string().as_bytes());
        assert_eq!(response.status, 201, "{}", response.text());
        response.json()["id"].as_str().unwrap().into()
    }

    /// The job and its result, once it is neither queued nor running.
    pub fn settled(&self, job: &str) -> Value {
        let is_over = |shown: &Value| ["done", "stopped"].iter().any(|state| shown["evaluation"]["state"] == *state);
        eventually("the job is over", || Some(self.json(&format!("/api/evaluations/{job}"))).filter(is_over))
    }

    /// The id of an evaluation of one short run.
    pub fn finished_job(&self) -> String {
        let toml = "world = 'flight'\nmaps = ['hop']\nseeds = 1\nbrains = ['rules']";
        let job = self.order(&json!({ "task": { "kind": "suite", "toml": toml } }));
        self.settled(&job);
        job
    }

    /// The key of a link to `sessions/ID` or `records/ID`.
    pub fn share(&self, what: &str) -> String {
        self.ask("POST", &format!("/api/{what}/share")).json()["key"].as_str().unwrap().into()
    }
}
