use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

/// What the scripted model's 1,000 tokens cost.
const USD_PER_REQUEST: f64 = 0.000_042;

#[test]
fn no_number_of_tabs_resets_reloads_or_restarts_passes_a_users_budget() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let users = user("ada", "daily_usd = 0.0005") + &user("bob", "");
    let spend_all = |server: &Server| {
        let mut tabs: Vec<Tab> = (0..4).map(|_| server.user("ada").tab("flight?brain=mock")).collect();
        for _ in 0..2 {
            tabs.iter_mut().for_each(|tab| _ = tab.say("reset").start_fast());
            tabs.iter_mut().for_each(|tab| assert_says(tab.next("error"), &["out_of_budget", "users.ada.daily_usd"]));
        }
        model.requests().len()
    };
    let server = Server::with_settings(&sandbox, &users, &model.settings());
    spend_all(&server);
    // Alone, a tab can take what the others' reservations had held.
    server.user("ada").tab("flight?brain=mock").start_fast().next("error");
    let requests = model.requests().len();
    assert!(requests > 2 && requests as f64 * USD_PER_REQUEST <= 0.0005, "{requests}");
    server.reload(&sandbox, &user("bob", ""));
    server.reload(&sandbox, &users);
    assert_eq!(spend_all(&server), requests);
    drop(server);
    let server = Server::start(&sandbox, &model.settings());
    assert_eq!(spend_all(&server), requests);
    assert_eq!(server.user("bob").tab("flight?brain=mock").say("start").next("decision")["status"], "applied");
}

#[test]
fn guests_share_a_budget_and_seats_and_have_only_their_brains() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let guests = |more| user("ada", "max_sessions = 1") + "[guests]\nenabled = true\nmax_sessions = 2\n" + more;
    let server = Server::with_settings(&sandbox, &guests(""), &model.settings());
    let [mut one, mut two] = ["one", "two"].map(|secret| server.guest(secret).tab("flight"));
    assert_eq!(one.hello["brain"], "rules");
    assert_says(server.guest("three").ask("GET", "/ws/flight").text(), &["too_many_sessions", "guests.max_sessions"]);
    let adas = server.user("ada").tab("flight");
    assert_eq!(server.user("ada").ask("GET", "/ws/flight").status, 429);
    adas.close();
    eventually("her seat is free", || (server.user("ada").ask("GET", "/ws/flight").status == 426).then_some(()));

    let use_mock = json!({ "type": "set_brain", "brain": " Mock" });
    assert_says(one.send(use_mock.clone()).next("error"), &["Guests cannot use mock"]);
    server.reload(&sandbox, &guests("brains = ['mock']\ndaily_usd = 0.0003"));
    assert_says(one.send(use_mock.clone()).start_fast().next("error"), &["guests.daily_usd"]);
    let requests = model.requests().len();
    assert_says(two.send(use_mock).say("start").next("error"), &["guests.daily_usd"]);
    server.reload(&sandbox, &guests("daily_usd = 1"));
    assert_says(two.say("retry").next("error"), &["no longer on offer"]);
    assert!(requests > 0 && model.requests().len() == requests);
}

#[test]
fn a_user_with_many_tabs_cannot_starve_another_at_the_rate_limiter() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let slow = " --set models.mock.requests_per_minute=60 --set models.mock.timeout_s=600";
    let server = Server::with_settings(&sandbox, &team(), &(model.settings() + slow));
    let mut busy: Vec<Tab> = (0..30).map(|_| server.user("ada").tab("flight?brain=mock")).collect();
    let mut quiet = server.user("bob").tab("flight?brain=mock");
    busy.iter_mut().for_each(|tab| _ = tab.say("start"));
    busy.iter_mut().for_each(|tab| _ = tab.next("question"));
    quiet.send(json!({ "type": "set_instructions", "text": "This is Bob." })).say("start").next("question");
    let before = model.requests().len();
    quiet.next("decision");
    let turn = model.requests().iter().position(|request| request.text.contains("This is Bob.")).unwrap();
    assert!(before < 25 && turn <= before + 2, "he asked after {before} requests, and his was number {turn}");
}

#[test]
fn a_provider_that_allows_less_than_the_settings_slows_everyone_and_fails_nobody() {
    // It takes 8 requests in any second.
    let taken = Mutex::new(Vec::<Instant>::new());
    let model = Model::start(move |request| {
        let mut taken = taken.lock().unwrap();
        taken.retain(|at| at.elapsed() < Duration::from_secs(1));
        if taken.len() >= 8 {
            return Reply::new(429, "{}").with_header("Retry-After", "1");
        }
        taken.push(Instant::now());
        by_words(request).into()
    });
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &(model.settings() + " --set models.mock.timeout_s=100"));
    let mut tabs: Vec<Tab> = (0..16).map(|_| server.tab("flight?map=hop&brain=mock")).collect();
    tabs.iter_mut().for_each(|tab| _ = tab.say("start"));
    let decisions: Vec<_> = tabs.iter_mut().map(|tab| tab.next("decision")).collect();
    decisions.iter().for_each(|decision| assert_ne!(decision["status"], "failed", "{}", decision["reason"]));
    assert!(decisions.iter().any(|decision| decision["requests"].as_u64() > Some(1)), "nobody met the limit");
}

#[test]
fn an_idle_session_expires_and_a_running_one_does_not() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--set server.idle_timeout_s=1");
    let mut running = server.tab("flight?map=towers");
    running.say("start");
    let mut idle = server.tab("flight");
    assert_eq!(idle.next("error")["code"], "idle");
    running.say("pause").status("paused");
    assert_eq!(running.next("ended")["result"]["outcome"], "abandoned");
    assert_eq!(running.next("error")["code"], "idle");
}

#[test]
fn a_late_clock_keeps_new_sessions_out_until_it_catches_up() {
    let sandbox = Sandbox::new();
    // No timer is this exact, so any run counts as late.
    let server = Server::start(&sandbox, "--set server.max_lateness_ms=0.001");
    let mut tab = server.tab("flight?map=towers");
    tab.say("start");
    let refusal = eventually("it refuses", || Some(server.get("/ws/flight")).filter(|response| response.status == 503));
    assert_eq!((&refusal.json()["error"]["code"], refusal.header("retry-after")), (&json!("overloaded"), "5"));
    assert!(server.items("/api/sessions")[0]["lateness_ms"].as_f64() > Some(0.0));
    let mut resumed = server.tab(&format!("flight?resume={}", tab.hello["resume"].as_str().unwrap()));
    resumed.say("pause").status("paused");
    eventually("it takes sessions again", || (server.get("/ws/flight").status == 426).then_some(()));
    let sample = eventually("the load is sampled", || server.json("/api/load")["samples"].get(0).cloned());
    assert_eq!(sample["sessions"], 1);
}
