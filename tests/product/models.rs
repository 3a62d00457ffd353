use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::*;

fn fly(sandbox: &Sandbox, model: &Model, more: &str) -> (Value, String, i32) {
    let run =
        sandbox.run(&format!("run flight --map hop --brain mock --json --record run.json {} {more}", model.settings()));
    (run.json(), run.stderr, run.status)
}

fn edited(edit: fn(&mut Value)) -> Model {
    Model::start(move |request| {
        let mut reply = answer(request, |id, _| f64::from(id == "advance"));
        edit(&mut reply);
        reply
    })
}

fn spread(reply: &mut Value, probabilities: Value) {
    let all = reply["answers"]["move"]["probabilities"].as_object_mut().unwrap();
    all.extend(probabilities.as_object().unwrap().clone());
}

#[test]
fn a_model_gets_the_documented_request_and_its_answers_are_kept_with_no_key() {
    let model = Model::start(|request| {
        let mut reply = by_words(request);
        reply["echo"] = json!(request.authorization.as_ref().filter(|_| request.number == 1));
        reply
    });
    let sandbox = Sandbox::new().with_env("TYPESAFE_BASE_URL", &format!("{}/gateway/", model.url));
    sandbox.write(".env", "TYPESAFE_API_KEY=sk-secret\n");
    sandbox.write("words.toml", "[moves]\nclimb = 'Up you go.'");
    let result =
        sandbox.json("run flight --brain jev --record run.json --instructions {low} --set flight.wording=words.toml");
    let (requests, record) = (model.requests(), sandbox.read_json("run.json"));
    assert_eq!((&result["outcome"], &result["requests"]), (&json!("completed"), &json!(requests.len())));
    assert_eq!(result["cost_usd"], requests.len() as f64 * 42_000.0 / 1e9);
    let Request { path, authorization, body, text, .. } = &requests[0];
    assert_eq!((&**path, authorization.as_deref()), ("/gateway/v1/systemone", Some("Bearer sk-secret")));
    let expected = ["jev-latest", "choice", "noul", "{low}"];
    assert_eq!(
        [
            &body["model"],
            &body["questions"]["move"]["type"],
            &body["questions"]["blocked"]["type"],
            &body["state"]["mission_instructions"]
        ],
        expected
    );
    assert!(
        text.find("\"advance\"") < text.find("\"veer_left\"") && text.find("\"veer_left\"") < text.find("\"hold\"")
    );
    assert_says(&body["questions"]["move"]["criteria"]["climb"], &["Up you go. Safe"]);
    let decision = &record["decisions"][0];
    assert_eq!((&decision["request"], &decision["reply"]["model"]), (body, &json!("mock-1.0")));
    assert!(!record.to_string().contains("sk-secret"));
}

#[test]
fn every_odd_but_valid_reply_flies() {
    let edits: [fn(&mut Value); 7] = [
        |reply| spread(reply, json!({ "advance": 1, "hold": 0 })),
        |reply| spread(reply, json!({ "advance": 0.7, "hold": 0.28 })),
        |reply| spread(reply, json!({ "advance": 0.41, "hold": 0.42, "climb": 0.18 })),
        |reply| spread(reply, json!({ "advance": 0.5, "hold": 0.5 })),
        |reply| reply["usage"] = json!({ "cost": 0.1 }),
        |reply| reply["answers"]["extra"] = json!({ "type": "box", "provider": { "id": 1 } }),
        |reply| reply["padding"] = json!("x".repeat(100_000)),
    ];
    let sandbox = Sandbox::new();
    for (index, edit) in edits.into_iter().enumerate() {
        let (result, error, _) = fly(&sandbox, &edited(edit), "");
        assert_eq!(result["outcome"], "completed", "edit {index}: {error}");
        assert!(result["cost_usd"].as_f64() > Some(0.0));
    }
}

#[test]
fn a_broken_reply_stops_the_flight_and_nothing_takes_its_place() {
    type Edit = fn(&mut Value);
    let edits: [(Edit, &str); 9] = [
        (|reply| reply["answers"]["move"]["choice"] = json!("teleport"), "not on offer"),
        (|reply| reply["answers"]["move"]["choice"] = json!("hold"), "not its likeliest"),
        (|reply| reply["answers"]["move"]["confidence"] = json!(7), "no confidence"),
        (|reply| reply["answers"]["move"]["type"] = json!("noul"), "wrong type"),
        (|reply| reply["answers"]["blocked"] = Value::Null, "`blocked` is missing"),
        (|reply| spread(reply, json!({ "advance": 0.5 })), "do not add up"),
        (|reply| spread(reply, json!({ "advance": 1.5, "hold": -0.5 })), "from 0 to 1"),
        (|reply| *reply = json!([]), "is missing"),
        (|reply| reply["padding"] = json!("x".repeat(2 << 20)), "1 MiB"),
    ];
    let sandbox = Sandbox::new();
    for (edit, cause) in edits {
        let (result, error, status) = fly(&sandbox, &edited(edit), "");
        assert_says(error, &["broken reply", cause]);
        assert_eq!((status, &result["outcome"], &result["decisions"]), (1, &json!("model_failed"), &json!(0)));
        assert_eq!(sandbox.json("replay run.json"), result);
    }
}

#[test]
fn each_error_has_its_own_message_and_only_one_that_may_pass_is_asked_again() {
    let typed = |kind: &str| json!({ "detail": { "error_type": kind, "message": "PROVIDER TEXT" } }).to_string();
    let cases = [
        (400, typed("max_tokens_exceeded"), "Shorten the instructions", 1),
        (400, typed("api_usage_error"), "models.mock.model", 1),
        (401, typed("authentication_error"), "API key", 1),
        (402, typed("billing_error"), "out of credit", 1),
        (403, typed("authentication_error"), "API key", 1),
        (403, "<html>PROVIDER TEXT</html>".into(), "firewall", 1),
        (404, typed(""), "base_url", 1),
        (307, String::new(), "never follows", 1),
        (422, typed(""), "shape", 1),
        (500, String::new(), "server error", 8),
        (200, "PROVIDER TEXT".into(), "not JSON", 8),
        (429, String::new(), "rate limit", 8),
        (529, typed("system_overloaded"), "overloaded", 8),
    ];
    let sandbox = Sandbox::new();
    for (status, body, cause, requests) in cases {
        let model = Model::start(move |_| {
            Reply::new(status, &body).with_header("retry-after-ms", "1").with_header("location", "/")
        });
        let (result, error, exit) = fly(&sandbox, &model, "--instructions careful");
        assert_says(&error, &[cause]);
        assert_eq!((exit, model.requests().len(), &result["requests"]), (1, requests, &json!(requests)), "{error}");
        assert_eq!(result["cost_usd"] == 0.0, ![200, 500].contains(&status), "only an unknown fate is charged");
        assert!(!format!("{error}{}", sandbox.read_json("run.json")).contains("PROVIDER TEXT"));
    }
    let busy_once =
        Model::start(|request| if request.number == 0 { Reply::new(429, "") } else { by_words(request).into() });
    assert_eq!(fly(&sandbox, &busy_once, "").0["outcome"], "completed");
    let come_back_later = Model::start(|_| Reply::new(429, "").with_header("Retry-After", "3600"));
    assert_eq!(fly(&sandbox, &come_back_later, "").0["requests"], 1);
}

#[test]
fn the_deadline_covers_a_body_that_never_ends() {
    let (sandbox, listener) = (Sandbox::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let line = format!("run flight --brain slow --set models.slow.base_url=http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().take(3) {
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{").unwrap();
            let _ = stream.read_to_end(&mut Vec::new());
        }
    });
    assert_says(
        sandbox.run(&format!("{line} --set models.slow.timeout_s=0.5")).exited(1).stderr,
        &["no answer in 0.5 s"],
    );
    server.join().unwrap();
    assert_says(sandbox.run(&line).exited(1).stderr, &["Cannot reach slow", "refused"]);
}

#[test]
fn low_confidence_holds_and_six_holds_stall() {
    let (sandbox, unsure) = (Sandbox::new(), edited(|reply| reply["answers"]["move"]["confidence"] = json!(0.11)));
    let (result, _, status) = fly(&sandbox, &unsure, "");
    assert_eq!((status, &result["outcome"], &result["held"]), (0, &json!("stalled"), &json!(6)));
    assert_eq!(result["metrics"]["distance_m"], 0.0);
    assert_eq!(fly(&sandbox, &unsure, "--set flight.min_confidence=0.11").0["outcome"], "completed");
    assert_eq!(fly(&sandbox, &unsure, "--set models.mock.confidence=probabilities").0["outcome"], "completed");
}

#[test]
fn a_run_stops_before_it_passes_its_budget_or_its_cap() {
    let sandbox = Sandbox::new();
    for (limit, cause, requests) in
        [("--max-usd 0", "--max-usd", 0), ("--set flight.max_requests=2", "flight.max_requests", 2)]
    {
        let model = Model::start(by_words);
        let (result, error, status) = fly(&sandbox, &model, limit);
        assert_eq!((status, &result["outcome"], model.requests().len()), (1, &json!("out_of_budget"), requests));
        assert_says(error, &[cause]);
    }
}

#[test]
fn parallel_sessions_cannot_overshoot_the_daily_budget_and_a_restart_remembers() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let settings = format!("{} --set budget.daily_usd=0.0005", model.settings());
    let mut server = Server::start(&sandbox, &settings);
    let mut tabs: Vec<Tab> = (0..8).map(|_| server.tab("flight?brain=mock")).collect();
    tabs.iter_mut().for_each(|tab| _ = tab.start_fast());
    for tab in &mut tabs {
        assert_says(tab.next("error"), &["out_of_budget", "budget.daily_usd"]);
    }
    let spent = model.requests().len() as f64 * 42_000.0 / 1e9;
    assert!(spent > 0.0 && spent <= 0.0005, "{spent}");
    server.signal("TERM");
    assert!(server.child.wait().unwrap().success());
    assert_eq!(Server::start(&sandbox, &settings).tab("flight").hello["budget"]["today_usd"], spent);
}

#[test]
fn the_request_cap_outlasts_a_reset_and_the_rate_limit_is_shared() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let slow = format!(
        "--set models.slow.base_url={} --set models.slow.requests_per_minute=1 --set models.slow.timeout_s=2",
        model.url
    );
    let server = Server::start(&sandbox, &format!("{} {slow} --set flight.max_requests=1", model.settings()));
    let mut tab = server.tab("flight?brain=mock");
    assert_eq!(tab.say("start").next("decision")["status"], "applied");
    assert_says(tab.say("reset").say("start").next("error"), &["flight.max_requests"]);
    assert_eq!(server.tab("flight?brain=slow").say("start").next("decision")["status"], "applied");
    let queued = server.tab("flight?brain=slow").say("start").until(|frame| frame["waiting"].is_object());
    assert_says(&queued["waiting"], &["requests_per_minute"]);
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_failure_pauses_a_live_flight_until_retry() {
    let broken = Arc::new(Mutex::new(true));
    let is_broken = broken.clone();
    let model = Model::start(move |request| if *is_broken.lock().unwrap() { json!({}) } else { by_words(request) });
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &model.settings());
    let mut tab = server.tab("flight?map=hop&brain=mock");
    assert_eq!(tab.start_fast().status("paused")["pause"]["reason"], "model_failed");
    assert_eq!([&tab.all("decision")[0]["status"], &tab.all("error")[0]["code"]], ["failed", "model_failed"]);
    *broken.lock().unwrap() = false;
    let result = tab.say("retry").next("ended")["result"].clone();
    assert_eq!(
        (&result["outcome"], &result["brain"], &result["fallbacks"]),
        (&json!("completed"), &json!("mock"), &json!(0))
    );
}

#[test]
#[ignore = "needs SHARED_DIR"]
fn an_independent_servers_http_1_0_framing_flies() {
    let shared = std::path::PathBuf::from(std::env::var("SHARED_DIR").unwrap());
    let captured = std::fs::read_to_string(shared.join("captures/two-questions.response.http")).unwrap();
    let (sandbox, listener) = (Sandbox::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let line = format!("run flight --brain real --set models.real.base_url=http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            stream.write_all(captured.as_bytes()).unwrap();
            let _ = stream.read_to_end(&mut Vec::new());
        }
    });
    let result = sandbox.json(&line);
    assert_eq!(
        (&result["outcome"], &result["held"], &result["input_tokens"]),
        (&json!("stalled"), &json!(0), &json!(6 * 282))
    );
}
