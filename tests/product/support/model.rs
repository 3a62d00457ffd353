use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{Reply, Scripted};

/// A scripted System One server on loopback. A script may block.
pub struct Model {
    _server: Scripted,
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

impl From<Value> for Reply {
    fn from(body: Value) -> Self {
        Self::new(200, body)
    }
}

impl Model {
    pub fn start<R: Into<Reply>>(script: impl Fn(&Request) -> R + Send + Sync + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let seen = requests.clone();
        let server = Scripted::start(move |incoming| {
            let (body, authorization) = (serde_json::from_str(&incoming.text).ok()?, incoming.header("authorization"));
            let mut seen = seen.lock().unwrap();
            let request = Request { number: seen.len(), path: incoming.path, authorization, text: incoming.text, body };
            seen.push(request.clone());
            drop(seen);
            Some(script(&request).into())
        });
        Self { url: server.url.clone(), _server: server, requests }
    }

    /// The arguments that make this the brain `mock`, at Jev's price and with no rate limit to speak of.
    pub fn settings(&self) -> String {
        let keys = [&format!("base_url={}", self.url), "usd_per_million_tokens=0.042", "requests_per_minute=600000"];
        keys.map(|key| format!("--set models.mock.{key}")).join(" ")
    }

    /// The same under another name.
    pub fn named(&self, name: &str) -> String {
        self.settings().replace("models.mock", &format!("models.{name}"))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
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
