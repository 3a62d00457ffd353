//! Only a model's own time is simulated time, and only what was not sent or was turned down is refunded.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

const QUIET_CITY: &str =
    "--set drive.cars=0 --set drive.pedestrians=0 --set drive.cyclists=0 --set server.max_lateness_ms=0";

fn answering_after(delay_ms: u64) -> Model {
    Model::start(move |request| {
        std::thread::sleep(Duration::from_millis(delay_ms));
        by_words(request)
    })
}

fn models_decision(tab: &mut Tab) -> Value {
    tab.until(|message| message["type"] == "decision" && message["source"] != "local")
}

fn steps_taken(decision: &Value) -> u64 {
    decision["tick"].as_u64().unwrap() - decision["asked_tick"].as_u64().unwrap()
}

#[track_caller]
fn assert_lands_after_its_latency(decision: &Value, tab: &Tab) {
    let steps =
        (decision["latency_ms"].as_u64().unwrap() * tab.hello["steps_per_second"].as_u64().unwrap()).div_ceil(1000);
    assert_eq!(steps_taken(decision), steps, "{:.300}", decision.to_string());
}

/// `CLASS_SIZE=60` makes it a class of sixty at the default rate limit.
#[test]
fn a_class_on_one_rate_limit_runs_slowly_but_truly() {
    let size: usize = std::env::var("CLASS_SIZE").map_or(24, |size| size.parse().unwrap());
    let (sandbox, model, decisions_each) = (Sandbox::new(), answering_after(130), if size > 24 { 20 } else { 3 });
    let server = Server::start(&sandbox, &format!("--set models.mock.base_url={} {QUIET_CITY}", model.url));
    let mut tabs: Vec<Tab> =
        (0..size).map(|seed| server.tab(&format!("drive?map=grid&brain=mock&seed={seed}"))).collect();
    std::thread::scope(|scope| {
        for tab in &mut tabs {
            scope.spawn(|| {
                tab.say("start");
                (0..decisions_each).for_each(|_| _ = models_decision(tab));
            });
        }
    });
    let (mut requests, mut latencies_ms) = (0, Vec::new());
    for tab in &tabs {
        assert!(tab.all("frame").iter().all(|frame| frame["status"] != "paused"));
        for decision in tab.all("decision").into_iter().filter(|decision| decision["source"] != "local") {
            assert_eq!(decision["source"], "model", "{}", decision["reason"]);
            requests += decision["requests"].as_u64().unwrap() as usize;
            if decision["choice"].is_string() {
                assert_lands_after_its_latency(decision, tab);
                latencies_ms.push(decision["latency_ms"].as_u64().unwrap());
            }
        }
    }
    latencies_ms.sort_unstable();
    println!(
        "{} of {requests} requests used, median latency {} ms",
        latencies_ms.len(),
        latencies_ms[latencies_ms.len() / 2]
    );
    assert!(latencies_ms.len() * 100 >= requests * 95);
    assert!(tabs.iter().flat_map(|tab| tab.all("frame")).any(|frame| frame["waiting"]["reason"] == "rate_limit"));
}

#[test]
fn a_queued_world_stands_still_and_accounts_take_turns() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let settings = format!("--set models.mock.base_url={} --set models.mock.requests_per_minute=100", model.url);
    let server = Server::with_settings(&sandbox, &team(), &settings);
    let mut crowd: Vec<Tab> = (0..10).map(|_| server.user("ada").tab("flight?brain=mock")).collect();
    let mut bob = server.user("bob").tab("flight?brain=mock");
    bob.send(json!({ "type": "set_instructions", "text": "I am Bob" }));
    crowd.iter_mut().for_each(|tab| _ = tab.say("start").next("question"));
    let queued = bob.say("start").until(|message| message["waiting"].is_object() || message["type"] == "decision");
    let sent_before = model.requests().len();
    assert_says(&queued["waiting"], &["rate_limit", "requests_per_minute"]);
    let decision = bob.next("decision");
    // Requests that were on their way may arrive in between, but not the crowd's ten.
    assert!(model.requests().iter().position(|request| request.text.contains("I am Bob")).unwrap() <= sent_before + 4);
    assert_lands_after_its_latency(&decision, &bob);
    assert!(bob.all("frame").iter().filter(|frame| frame["waiting"].is_object()).all(|frame| frame["tick"] == 0));
}

#[test]
fn at_four_times_the_speed_an_answer_costs_only_the_time_that_it_took() {
    let (sandbox, model) = (Sandbox::new(), answering_after(400));
    let server = Server::start(&sandbox, &model.settings());
    let mut tab = server.tab("flight?brain=mock");
    tab.start_fast();
    for _ in 0..2 {
        assert_lands_after_its_latency(&tab.next("decision"), &tab);
    }
}

#[test]
fn every_world_waits_for_a_model_with_a_simulated_latency() {
    let gate = Arc::new(RwLock::new(()));
    let script_gate = gate.clone();
    let model = Model::start(move |request| {
        drop(script_gate.read());
        by_words(request)
    });
    let (sandbox, settings) =
        (Sandbox::new(), format!("{} --set models.mock.simulated_latency_ms=200", model.settings()));
    let server = Server::start(&sandbox, &format!("{settings} {QUIET_CITY}"));
    for (target, steps) in [("drive?map=grid&", 6), ("rover?", 0), ("flight?map=hop&", 6)] {
        let (mut tab, closed) = (server.tab(&format!("{target}brain=mock")), gate.write().unwrap());
        tab.start_fast().until(|frame| frame["waiting"]["reason"] == "model" || frame["status"] == "deciding");
        drop(closed);
        let decision = models_decision(&mut tab);
        assert_eq!((steps_taken(&decision), &decision["simulated_latency_ms"]), (steps, &json!(200)), "{target}");
        if target.starts_with("flight") {
            let headless = sandbox.json(&format!("run flight --map hop --brain mock --latency measured {settings}"));
            assert_eq!(tab.next("ended")["result"]["digest"], headless["digest"]);
        }
    }
}

#[test]
fn a_request_that_was_never_sent_has_no_latency_and_a_failed_one_has_its_own() {
    let (sandbox, silent) = (Sandbox::new(), Scripted::start(|_| None));
    let models = format!("--set models.silent.base_url={} --set models.gone.base_url=http://127.0.0.1:0", silent.url);
    let limits = "--set models.silent.timeout_s=0.3 --set flight.max_requests=1";
    let server = Server::start(&sandbox, &format!("{models} {limits}"));
    let mut tab = server.tab("flight?brain=silent");
    assert_eq!(tab.say("start").next("budget")["requests"], 1, "the page hears of a request as it leaves");
    let timed_out = tab.next("decision");
    assert!(timed_out["failure"] == "timeout" && timed_out["latency_ms"].as_u64() >= Some(300));
    let capped = tab.say("retry").next("decision");
    assert_eq!((&capped["failure"], capped.get("latency_ms")), (&json!("request_cap"), None));
    let unsent = server.tab("flight?brain=gone").say("start").next("decision");
    assert_eq!((&unsent["failure"], unsent.get("latency_ms")), (&json!("unreachable"), None));
}

/// Reads each request whole. It answers the first `answers` of a connection, and closes it in place of the next.
fn hanging_up_after(answers: usize) -> (String, Arc<AtomicUsize>) {
    fn read_request(stream: &mut BufReader<TcpStream>) -> Option<Request> {
        let head: Vec<String> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
        let mut body = vec![0; length];
        stream.read_exact(&mut body).ok()?;
        let (path, text) = Default::default();
        Some(Request { number: 0, path, authorization: None, text, body: serde_json::from_slice(&body).ok()? })
    }
    let (listener, read) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
    let (url, count) = (format!("http://{}", listener.local_addr().unwrap()), read.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            for answered in 0..=answers {
                let Some(request) = read_request(&mut stream) else { break };
                count.fetch_add(1, SeqCst);
                if answered < answers {
                    let body = by_words(&request).to_string();
                    let reply = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
                    stream.get_mut().write_all(reply.as_bytes()).unwrap();
                }
            }
        }
    });
    (url, read)
}

#[test]
fn a_request_that_was_read_and_never_answered_stays_charged() {
    let (sandbox, (url, read)) = (Sandbox::new(), hanging_up_after(0));
    let settings = format!("--set models.mute.base_url={url} --set models.mute.usd_per_million_tokens=1");
    let server = Server::start(&sandbox, &format!("{settings} --set budget.daily_usd=0.01"));
    let mut tab = server.tab("flight?brain=mute");
    let mut failures = std::iter::repeat_with(|| tab.say("start").next("decision")).take(10);
    let charged = failures.by_ref().take_while(|decision| decision["failure"] == "unreachable");
    let costs: Vec<f64> = charged.map(|decision| decision["cost_usd"].as_f64().unwrap()).collect();
    assert_eq!(failures.next().unwrap()["failure"], "over_budget");
    assert_eq!(costs.len(), read.load(SeqCst));
    assert!(
        !costs.is_empty() && costs.iter().all(|&usd| usd > 0.002) && costs.iter().sum::<f64>() <= 0.01,
        "{costs:?}"
    );
}

#[test]
fn a_request_that_meets_a_closing_connection_is_sent_again_and_both_are_paid_for() {
    let (sandbox, (url, read)) = (Sandbox::new(), hanging_up_after(1));
    let settings = format!("--set models.mock.base_url={url} --set models.mock.usd_per_million_tokens=1");
    let server = Server::start(&sandbox, &settings);
    let mut tab = server.tab("flight?map=hop&brain=mock");
    let result = tab.start_fast().next("ended")["result"].clone();
    assert_eq!(
        (&result["outcome"], &result["failed"], &result["requests"]),
        (&json!("completed"), &json!(0), &json!(read.load(SeqCst)))
    );
    let sent_twice: Vec<_> = tab.all("decision").into_iter().filter(|decision| decision["requests"] == 2).collect();
    assert!(!sent_twice.is_empty() && sent_twice.iter().all(|decision| decision["cost_usd"].as_f64() > Some(0.003)));
}
