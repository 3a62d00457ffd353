//! Connecting a model to a running server.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::dialects::chat;
use crate::support::*;

const KEY: &str = "sk-typed-0123456789";

/// A chat server that lists its models, and the keys that it has been sent.
fn chat_server() -> (Scripted, Arc<Mutex<Vec<Option<String>>>>) {
    let keys = Arc::<Mutex<Vec<_>>>::default();
    let seen = keys.clone();
    let server = Scripted::start(move |incoming| {
        seen.lock().unwrap().push(incoming.header("authorization"));
        if incoming.path == "/v1/models" {
            let dear = json!({ "id": "large", "pricing": { "prompt": "0.000003", "completion": "0.000015" } });
            return Some(json!({ "data": [{ "id": "small" }, dear] }).into());
        }
        let body = serde_json::from_str(&incoming.text).unwrap();
        Some(chat(&Request { number: 0, path: incoming.path, authorization: None, text: incoming.text, body }).into())
    });
    (server, keys)
}

fn draft(address: &str, key: &str) -> Value {
    json!({
        "name": "Mine", "provider": "openai", "base_url": address, "model": "small", "key": key,
        "usd_per_million_tokens": 1, "usd_per_million_output_tokens": 2,
    })
}

#[test]
fn the_operator_connects_a_model_that_flies_at_once_and_after_a_restart() {
    let (sandbox, (model, keys)) = (Sandbox::new(), chat_server());
    let server = Server::with_settings(&sandbox, &team(), "");
    let body = draft(model.url.trim_start_matches("http://"), KEY).to_string();
    for path in ["/api/model-list", "/api/model-test", "/api/models"] {
        assert_eq!(server.user("ada").send("POST", path, body.as_bytes()).status, 403);
        assert_eq!(server.stranger().send("POST", path, body.as_bytes()).status, 401);
    }
    assert!(keys.lock().unwrap().is_empty());
    let post = |path| server.user("root").send("POST", path, body.as_bytes());
    let large = json!({ "id": "large", "usd_per_million_tokens": 3.0, "usd_per_million_output_tokens": 15.0 });
    assert_eq!(post("/api/model-list").json()["items"][1], large);
    let report = post("/api/model-test").json();
    assert_eq!((&report["choice"], &report["cost_usd"]), (&json!("turn_left"), &json!(0.00024)));
    assert_eq!(post("/api/models").json(), json!({ "name": "mine" }));
    let flies = |server: &Server| {
        server.user("ada").tab("flight?brain=mine").say("start").next("decision")["choice"] == "advance"
    };
    assert!(flies(&server));
    assert_eq!(sandbox.path("data/models.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    drop(server);
    let server = Server::start(&sandbox, "");
    assert!(flies(&server));
    sandbox.run("model test mine").exited(0);
    assert!(keys.lock().unwrap().iter().all(|key| *key == Some(format!("Bearer {KEY}"))));
    let pages = ["/api/models", "/api/brains"].map(|path| server.user("root").json(path).to_string());
    let printed = ["config", "model list"].map(|line| sandbox.run(line).stdout);
    let log = std::fs::read_to_string(sandbox.path("server.log")).unwrap();
    assert!(!format!("{pages:?}{printed:?}{log}").contains(KEY));

    assert_eq!(server.user("ada").ask("DELETE", "/api/models/mine").status, 403);
    assert_eq!(server.user("root").ask("DELETE", "/api/models/mine").status, 204);
    assert!(!server.user("root").json("/api/brains").to_string().contains("mine"));
    assert!(!std::fs::read_to_string(sandbox.path("data/models.json")).unwrap().contains(KEY));
}

#[test]
fn a_key_goes_only_to_the_address_that_it_was_given_for() {
    let ((home, home_keys), (other, other_keys)) = (chat_server(), chat_server());
    let sandbox = Sandbox::new().with_env("OPENAI_API_KEY", "sk-from-the-environment");
    let server = Server::start(&sandbox, "");
    let post = |path, body: Value| server.request("POST", path, &[], body.to_string().as_bytes());
    assert_eq!(post("/api/models", draft(&home.url, KEY)).status, 201);
    assert_eq!(post("/api/model-test", draft(&format!("{}/v1", home.url), "")).json()["ok"], true);
    assert_eq!(*home_keys.lock().unwrap(), vec![Some(format!("Bearer {KEY}")); 2]);
    sandbox
        .run(&format!("model test mine --set models.mine.api=chat --set models.mine.base_url={}", other.url))
        .exited(0);
    for path in ["/api/model-list", "/api/model-test", "/api/models"] {
        assert!(post(path, draft(&other.url, "")).status < 300);
    }
    sandbox.run("model test mine").exited(0);
    assert_eq!(*other_keys.lock().unwrap(), vec![None; 7]);

    let refusals = [
        ("key_env", json!("OPENAI_API_KEY"), 400),
        ("usd_per_million_tokens", json!(KEY), 400),
        ("usd_per_million_output_tokens", Value::Null, 400),
        ("key", json!(format!("{KEY}\r\nX: y")), 400),
        ("name", json!("../x"), 400),
        ("name", json!("jev"), 409),
    ];
    for (field, value, status) in refusals {
        let mut body = draft(&home.url, KEY);
        body[field] = value;
        let response = post("/api/models", body);
        assert!(response.status == status && !response.text().contains(KEY), "{field}: {}", response.text());
    }
}
