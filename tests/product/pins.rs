//! Runs, request bodies and an evaluation's figures, held to the values in `tests/fixtures/pins`.
//!
//! When a world's rules change on purpose, `REPIN=target/debug/jevsim cargo test --test product pins::WORLD` writes
//! that binary's values.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

/// Depends on every byte of the request, so a changed request changes the run too.
fn by_hash(request: &Request) -> Value {
    answer(request, |id, _| f64::from(Sha256::digest(format!("{id}{}", request.text))[0]))
}

fn json_of(sandbox: &Sandbox, line: &str) -> Value {
    let binary = std::env::var("REPIN").unwrap_or(env!("CARGO_BIN_EXE_jevsim").into());
    let mut command = sandbox.command(std::path::absolute(binary).unwrap().to_str().unwrap());
    let output = command.args(line.split_whitespace()).arg("--json").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn assert_pinned(name: &str, found: Value) {
    let path = format!("{}/tests/fixtures/pins/{name}.json", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("REPIN").is_some() {
        std::fs::write(&path, format!("{found:#}\n")).unwrap();
    }
    assert_eq!(found, serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap());
}

fn pin_runs(world: &str, lines: &[&str]) {
    let pin = |line: &&str| {
        let model = Model::start(by_hash);
        let settings = format!("{} --set models.mock.timeout_s=100", model.settings());
        let result = json_of(&Sandbox::new(), &format!("run {world} {line} {settings}"));
        let bodies: Vec<String> = model.requests().into_iter().map(|request| request.text).collect();
        let bodies_sha256 = hex::encode(&Sha256::digest(bodies.join("\n"))[..8]);
        let [outcome, score, digest] = ["outcome", "score", "digest"].map(|key| &result[key]);
        let pin = format!("{outcome} {score} {digest}, {} requests {bodies_sha256}", bodies.len()).replace('"', "");
        (line.to_string(), pin)
    };
    assert_pinned(world, lines.iter().map(pin).collect());
}

#[test]
fn flight() {
    let lines = [
        "--seed 0",
        "--map towers --seed 3 --latency 130",
        "--map dead_end --seed 1 --assist open --latency 1000",
        "--map window --brain random --seed 2 --assist open",
        "--brain mock --seed 4 --latency 130 --instructions Low --set flight.max_requests=25",
        "--brain mock --map hurdles --seed 5 --assist open --set flight.max_requests=25",
    ];
    pin_runs("flight", &lines);
}

#[test]
fn drive() {
    let lines = [
        "--seed 1 --latency 130 --set drive.cars=15",
        "--map grid --seed 2 --assist open --set drive.weather=snow --set drive.cars=10",
        "--map grid --brain mock --seed 3 --latency 130 --instructions Gently --set drive.max_requests=30",
        "--brain mock --seed 4 --assist open --set drive.weather=fog --set drive.max_requests=30",
    ];
    pin_runs("drive", &lines);
}

#[test]
fn rover() {
    let lines = [
        "--seed 0",
        "--map crater --seed 2 --set rover.storm_at_s=60 --set rover.objective=minerals",
        "--map wilds --brain random --seed 1 --assist open",
        "--brain mock --seed 3 --instructions Hurry --set rover.max_attempts=15",
        "--brain mock --map delta --seed 4 --assist open --set rover.storm_at_s=10 --set rover.max_attempts=15",
    ];
    pin_runs("rover", &lines);
}

/// The last digits of a sum depend on its order.
fn rounded(value: &Value) -> String {
    match value {
        Value::Number(number) => format!("{}", (number.as_f64().unwrap() * 1e9).round() / 1e9 + 0.0),
        Value::Array(items) => items.iter().map(rounded).collect::<Vec<_>>().join(" "),
        Value::Object(table) => {
            table.iter().map(|(key, value)| format!("{key}={}", rounded(value))).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

#[test]
fn evaluation() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    sandbox.write(
        "suite.toml",
        "world = 'flight'\nmaps = ['yard', 'hop']\nbrains = ['rules', 'random', 'mock']\nseeds = 3\nassist = 'open'\n\
         latency_ms = 130\noption_order = 'shuffled'\nevents = [[], [{ at_s = 2, type = 'add_barrier' }]]",
    );
    let summary = json_of(&sandbox, &format!("eval suite.toml {} --set models.mock.timeout_s=100", model.settings()));
    let keys = "runs successes success_ci score_mean score_ci cost_usd decisions agreement risky_share outcomes \
                first_option events_missed";
    let mut pins = json!({});
    for condition in summary["conditions"].as_array().unwrap() {
        for (brain, figures) in condition["brains"].as_object().unwrap() {
            let figures: Value = keys.split(' ').map(|key| (key, rounded(&figures[key]))).collect();
            pins[format!("{brain}, {}", condition["name"].as_str().unwrap())] = figures;
        }
    }
    assert_pinned("evaluation", pins);
}
