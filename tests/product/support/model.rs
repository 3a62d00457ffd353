use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response};

/// A scripted System One server on loopback. Each request has a thread of its own, so a script may block.
pub struct Model {
    server: Arc<tiny_http::Server>,
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Counts from 0.
    pub number: usize,
    pub path: String,
    pub authorization: Option<String>,
    pub text: String,
    pub body: Value,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string() }
    }

    pub fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

impl From<Value> for Reply {
    fn from(body: Value) -> Self {
        Self::new(200, body)
    }
}

impl Model {
    pub fn start<R: Into<Reply>>(script: impl Fn(&Request) -> R + Send + Sync + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let model = Self { url: format!("http://{}", server.server_addr()), server, requests: Arc::default() };
        let (server, requests, script) = (model.server.clone(), model.requests.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for mut incoming in server.incoming_requests() {
                let text = std::io::read_to_string(incoming.as_reader()).unwrap_or_default();
                let Ok(body) = serde_json::from_str(&text) else { continue };
                let header = incoming.headers().iter().find(|header| header.field.equiv("Authorization"));
                let (authorization, path) = (header.map(|header| header.value.to_string()), incoming.url().into());
                let request = Request { number: requests.lock().unwrap().len(), path, authorization, text, body };
                requests.lock().unwrap().push(request.clone());
                let script = script.clone();
                std::thread::spawn(move || {
                    let reply: Reply = script(&request).into();
                    let mut response = Response::from_string(reply.body).with_status_code(reply.status);
                    for (name, value) in reply.headers {
                        response.add_header(Header::from_bytes(name, value).unwrap());
                    }
                    incoming.respond(response)
                });
            }
        });
        model
    }

    /// The arguments that make this the brain `mock`, at Jev's price and with no rate limit to speak of.
    pub fn settings(&self) -> String {
        let keys = [&format!("base_url={}", self.url), "usd_per_million_tokens=0.042", "requests_per_minute=600000"];
        keys.map(|key| format!("--set models.mock.{key}")).join(" ")
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// A valid reply of 1,000 tokens, sure of the option of each Choice that `merit` rates highest by id and description.
pub fn answer(request: &Request, merit: impl Fn(&str, &str) -> f64) -> Value {
    let mut answers = json!({});
    for (id, question) in request.body["questions"].as_object().unwrap() {
        let options = question["criteria"].as_object().unwrap();
        let rate = |option: &str| merit(option, options[option].as_str().unwrap());
        let choice = options.keys().max_by(|a, b| rate(a).total_cmp(&rate(b))).unwrap();
        let probabilities: Value = options.keys().map(|option| (option, f64::from(option == choice))).collect();
        answers[id] = match question["type"].as_str() {
            Some("noul") => json!({ "type": "noul", "noul": 0.25 }),
            _ => json!({ "type": "choice", "choice": choice, "probabilities": probabilities, "confidence": 1.0 }),
        };
    }
    json!({ "model": "mock-1.0", "answers": answers, "usage": { "input_tokens": 1000, "output_tokens": 20 } })
}

/// Flies well from the options' descriptions alone.
pub fn by_words(request: &Request) -> Value {
    answer(request, |id, words| match words.split_once(" m shorter") {
        _ if words.contains("crashes") || words.contains("Unsafe") => -2.0,
        _ if words.contains("reaches the checkpoint") || id == "detour" => 10.0,
        Some((before, _)) => before.rsplit(' ').next().unwrap().parse().unwrap(),
        None => -1.0,
    })
}
