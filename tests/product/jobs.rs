//! Evaluations and hunts that the server runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::dialects::{THREE_MODELS, in_any_dialect, three_models};
use crate::support::*;

fn hops(seeds: u32, more: &str) -> Value {
    let toml = format!("world = 'flight'\nmaps = ['hop']\nseeds = {seeds}\nbrains = ['rules']\n{more}");
    json!({ "task": { "kind": "suite", "toml": toml }, "brains": ["mock"], "runs_at_once": 1 })
}

#[test]
fn a_job_goes_on_after_a_kill_and_buys_no_finished_run_again() {
    let (sandbox, is_held) = (Sandbox::new(), Arc::new(AtomicBool::new(true)));
    let held = is_held.clone();
    let model = Model::start(move |request| {
        eventually("the model may answer", || (request.number != 20 || !held.load(Relaxed)).then_some(()));
        by_words(request)
    });
    let settings = format!("{} --set models.mock.simulated_latency_ms=130", model.settings());
    let server = Server::with_settings(&sandbox, &team(), &settings);
    let job = server.user("ada").order(&hops(12, ""));
    eventually("the model is held", || (model.requests().len() == 21).then_some(()));
    drop(server);
    is_held.store(false, Relaxed);

    let server = Server::start(&sandbox, &settings);
    let ada = server.user("ada");
    assert_eq!(ada.settled(&job)["evaluation"]["state"], "stopped");
    assert_eq!(model.requests().len(), 21, "nothing is bought unasked");
    ada.ask("POST", &format!("/api/evaluations/{job}/resume"));
    let shown = ada.settled(&job);
    let mock = &shown["result"]["brains"]["mock"];
    assert_eq!((&shown["evaluation"]["state"], &mock["successes"]), (&json!("done"), &json!(12)));
    let (needed, bought) = (number(&mock["requests"]), model.requests().len() as f64);
    assert!(bought - needed <= (needed / 12.0).ceil() + 1.0, "only the run under way is lost: {bought} for {needed}");
}

/// Six in a row are a suite and a hunt in each dialect.
pub fn varied_order(number: u64) -> Value {
    let suite = json!({ "kind": "suite", "toml": "world = 'flight'\nmaps = 'hop'\nseeds = 6\nbrains = 'rules'" });
    let hunt = json!({ "kind": "hunt", "world": "flight", "map": "hop", "assist": "open", "runs": 4 });
    json!({ "task": if number.is_multiple_of(2) { suite } else { hunt }, "brains": [THREE_MODELS[number as usize % 3]] })
}

/// `KILLS=50` makes it longer.
#[test]
fn after_kill_9_at_any_moment_a_job_resumes_to_the_same_result() {
    let (sandbox, model) = (Sandbox::new(), Model::start(in_any_dialect));
    let latencies = THREE_MODELS.map(|name| format!("--set models.{name}.simulated_latency_ms=130"));
    let settings = format!("{} {}", three_models(&model), latencies.join(" "));
    let mut server = Server::start(&sandbox, &settings);
    for seed in 0..std::env::var("KILLS").map_or(3, |kills| kills.parse().unwrap()) {
        let (order, before) = (varied_order(seed), model.requests().len());
        let whole = server.stranger().settled(&server.stranger().order(&order));
        let needed = model.requests().len() - before;
        let kill_at = before + needed + rand_chacha::ChaCha8Rng::seed_from_u64(seed).random_range(0..needed);
        let job = server.stranger().order(&order);
        eventually("the job is under way", || (model.requests().len() >= kill_at).then_some(()));
        drop(server);
        server = Server::start(&sandbox, &settings);

        server.stranger().ask("POST", &format!("/api/evaluations/{job}/resume"));
        let resumed = server.stranger().settled(&job);
        assert_eq!([&whole["evaluation"]["state"], &resumed["evaluation"]["state"]], ["done"; 2], "seed {seed}");
        let figures = |shown: &Value| {
            let (result, brain) = (&shown["result"], order["brains"][0].as_str().unwrap());
            let kinds: Value =
                result["failures"].as_array().unwrap().iter().map(|cause| cause["kind"].clone()).collect();
            let totals = ["runs", "successes", "decisions"].map(|key| result["brains"][brain][key].clone());
            (["runs", "shrink_runs"].map(|key| result[key].clone()), kinds, totals)
        };
        assert_eq!(figures(&resumed), figures(&whole), "seed {seed}");
    }
}

#[test]
fn a_job_is_paid_from_its_owners_budget_and_stops_at_it() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let server = Server::with_settings(&sandbox, &(team() + &user("eve", "daily_usd = 0.001")), &model.settings());
    let eve = server.user("eve");
    let shown = eve.settled(&eve.order(&hops(40, "")));
    assert_eq!(shown["evaluation"]["state"], "stopped");
    let spent_usd = number(&eve.json("/api/me")["account"]["today_usd"]);
    assert!(spent_usd > 0.0 && spent_usd <= 0.001, "{spent_usd}");
    assert!((spent_usd - model.requests().len() as f64 * 42e-6).abs() < 1e-9);
    assert!(server.user("bob").ids("/api/evaluations").is_empty());
}

#[test]
fn an_uploaded_suite_reaches_nothing_outside_its_world() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    sandbox.write("secret.toml", HOP);
    let server = Server::with_settings(&sandbox, &team(), &model.settings());
    let path = sandbox.path("secret.toml").display().to_string();
    let suites = [
        format!("maps = ['{path}']"),
        "maps = ['secret.toml']".into(),
        "maps = ['../secret']".into(),
        "scenario_files = ['secret.toml']".into(),
        "wordings = ['secret.toml']".into(),
        "[settings]\nwording = 'secret.toml'".into(),
        "[settings]\nmap = 'secret.toml'".into(),
        format!("[models.mock]\nbase_url = '{}'", model.url),
        "[settings.budget]\ndaily_usd = 100".into(),
    ];
    for lines in suites {
        let order = json!({ "task": { "kind": "suite", "toml": format!("world = 'flight'\n{lines}") } });
        let refusal = server.user("ada").send("POST", "/api/evaluations", order.to_string().as_bytes());
        assert_eq!(refusal.status, 400, "{lines}: {}", refusal.text());
    }
    assert!(server.user("ada").ids("/api/evaluations").is_empty());
}

#[test]
fn a_folder_goes_out_and_comes_back_and_a_failure_opens_as_a_record() {
    let (sandbox, model) = (Sandbox::new(), Model::start(|request| picking(request, &["climb"])));
    let server = Server::with_settings(&sandbox, &team(), &model.settings());
    let (ada, bob) = (server.user("ada"), server.user("bob"));
    let job = ada.order(&hops(2, "assist = ['open']"));
    let result = ada.settled(&job)["result"].clone();
    let archive = ada.ask("GET", &format!("/api/evaluations/{job}/folder.tar.gz")).body;
    let copy = bob.send("POST", "/api/evaluation-import", &archive).json()["id"].as_str().unwrap().to_owned();
    assert_eq!(bob.settled(&copy)["result"]["brains"], result["brains"]);
    assert_eq!(bob.send("POST", "/api/evaluation-import", &archive[..archive.len() / 2]).status, 400);

    let failure = &result["failures"][0]["examples"][0];
    let kept = bob.ask("POST", &format!("/api/evaluations/{copy}/runs/{}/record", failure["run"])).json();
    let explained = bob.json(&format!("/api/records/{}/explanation", kept["record"].as_str().unwrap()));
    assert_eq!(explained["turning_point"]["seq"], failure["turning_point"]["seq"]);
    assert_eq!(explained["turning_point"]["choice"], "climb");
}

#[test]
fn a_hunt_runs_as_a_job_and_its_find_opens_live() {
    let (sandbox, model) = (Sandbox::new(), Model::start(|request| picking(request, &["climb"])));
    let server = Server::start(&sandbox, &model.settings());
    let task = json!({ "kind": "hunt", "world": "flight", "map": "hop", "assist": "open", "runs": 4 });
    let anyone = server.stranger();
    let job = anyone.order(&json!({ "task": task, "brains": ["mock"] }));
    assert_eq!(anyone.settled(&job)["result"]["failures"][0]["ingredients"], json!([]));
    let record = anyone.ask("POST", &format!("/api/evaluations/{job}/runs/1/record")).json()["record"].clone();
    let mut tab = server.tab(&format!("flight?brain=oracle&scenario_of={}", record.as_str().unwrap()));
    assert_eq!(tab.hello["assist"], "open");
    assert_eq!(tab.start_fast().next("ended")["result"]["success"], true);
}
