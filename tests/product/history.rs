//! What a tab that resumes, a watcher and a fork are told, and a tab that takes another set-up.

use serde_json::{Value, json};

use crate::support::*;

/// The messages of one type, as a record lists them.
fn as_recorded(tab: &Tab, kind: &str) -> Value {
    let untagged = |message: &&Value| {
        let mut fields = message.as_object().unwrap().clone();
        fields.remove("type");
        Value::Object(fields)
    };
    tab.all(kind).iter().map(untagged).collect()
}

fn record_of(server: &Server, ended: &Value) -> Value {
    server.json(&format!("/api/records/{}", ended["record"].as_str().unwrap()))
}

#[test]
fn whoever_comes_late_gets_each_decision_event_and_log_line_of_the_run_once_and_in_order() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut first = server.tab("flight?map=yard");
    first.start_fast().next("decision");
    first.say("reset").next("reset");
    first.send(json!({ "type": "set_instructions", "text": "Fly." })).say("start");
    let (watch, resume) = (first.session().to_owned(), first.hello["resume"].as_str().unwrap().to_owned());
    let mut late = Vec::new();
    for _ in 0..4 {
        first.next("decision");
        late.push(server.tab(&format!("flight?watch={watch}")));
    }
    let mut resumed = server.tab(&format!("flight?resume={resume}"));
    resumed.until(|message| message["seq"] == 12);
    let record = record_of(&server, &resumed.say("stop").next("ended"));
    late.push(server.tab(&format!("flight?watch={watch}")));
    late.iter_mut().for_each(|tab| _ = tab.next("ended"));

    let log = server.items(&format!("/api/sessions/{watch}/logs"));
    for tab in late.iter().chain([&resumed]) {
        assert_eq!(as_recorded(tab, "decision"), record["decisions"]);
        assert_eq!(as_recorded(tab, "event"), record["events"]);
        assert!(tab.all("log").iter().map(|line| &line["message"]).eq(log.iter().map(|line| &line["message"])));
    }
    assert_eq!(late[4].all("trail")[0]["poses"], record["track"]);
}

#[test]
fn a_history_larger_than_a_connection_holds_reaches_a_client_that_reads_late() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let server = Server::start(&sandbox, &model.settings());
    let mut tab = server.tab("flight?map=towers&brain=mock");
    // Each request, and so each decision, holds 120 KB of escapes.
    tab.send(json!({ "type": "set_instructions", "text": "\u{1}".repeat(20_000) })).start_fast();
    tab.until(|message| message["type"] == "decision" && message["seq"] == 45);
    let ended = tab.say("stop").next("ended");
    let mut watcher = server.tab(&format!("flight?watch={}", tab.session()));
    // By the time that the quiet tab has a heartbeat, the watcher's buffers are full.
    tab.next("heartbeat");
    assert_eq!(watcher.next("ended"), ended);
    assert_eq!(watcher.all("decision"), tab.all("decision"));
}

#[test]
fn a_fork_has_its_parents_brain_and_events_and_only_its_own_cost() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let server = Server::start(&sandbox, &format!("{} --set models.jev.base_url={}", model.settings(), model.url));
    let fork =
        |ended: &Value, seq: &Value| server.tab(&format!("flight?fork={}&at={seq}", ended["record"].as_str().unwrap()));
    let mut paid = server.tab("flight?map=hop&brain=mock");
    paid.send(json!({ "type": "set_instructions", "text": "Fly." })).start_fast().next("decision");
    paid.next("decision");
    let parent = paid.send(json!({ "type": "set_brain", "brain": "rules" })).next("ended");
    let last = paid.all("decision").last().unwrap()["seq"].clone();
    assert_eq!([&fork(&parent, &json!(2)).hello["brain"], &fork(&parent, &last).hello["brain"]], ["mock", "rules"]);

    let (requests, mut tab) = (model.requests().len(), fork(&parent, &last));
    let ended = tab.send(json!({ "type": "choose", "choice": "climb" })).start_fast().next("ended");
    assert_eq!(as_recorded(&tab, "event"), record_of(&server, &ended)["events"]);
    assert_says(as_recorded(&tab, "event"), &["instructions", "Forked before"]);
    assert_eq!((&ended["result"]["cost_usd"], &ended["result"]["requests"]), (&json!(0.0), &json!(0)));
    assert_eq!(model.requests().len(), requests);

    // That decision was picked by hand.
    let again = fork(&ended, &last).send(json!({ "type": "choose", "choice": "climb" })).start_fast().next("ended");
    assert_eq!(again["result"]["digest"], ended["result"]["digest"]);
    assert_eq!(server.json(&format!("/api/records/{}/playback", again["record"].as_str().unwrap()))["verified"], true);
}

#[test]
fn a_move_picked_in_place_of_a_pending_answer_can_be_forked() {
    let (sandbox, silent) = (Sandbox::new(), Scripted::start(|_| None));
    let server =
        Server::start(&sandbox, &format!("--set models.m.base_url={} --set models.m.timeout_s=600", silent.url));
    let mut tab = server.tab("flight?map=hop&brain=m");
    assert_eq!(tab.say("start").next("budget")["requests"], 1);
    let picked = tab.send(json!({ "type": "choose", "choice": "climb" })).until(|message| message["source"] == "hand");
    let record = tab.say("stop").next("ended")["record"].as_str().unwrap().to_owned();
    let mut fork = server.tab(&format!("flight?fork={record}&at={}&brain=rules", picked["seq"]));
    assert_eq!(fork.start_fast().next("decision")["seq"], picked["seq"]);
    let ended = fork.next("ended");
    assert_eq!(server.json(&format!("/api/records/{}/playback", ended["record"].as_str().unwrap()))["verified"], true);
}

#[test]
fn a_tab_at_its_limit_takes_another_set_up_and_keeps_its_link_and_watchers() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let users = user("root", "role = 'operator'") + &user("ada", "max_sessions = 1");
    let server = Server::with_settings(&sandbox, &users, &model.settings());
    let (ada, root) = (server.user("ada"), server.user("root"));
    let mut old = ada.tab("flight?map=towers");
    let watch = format!("flight?watch={}&share={}", old.session(), ada.share(&format!("sessions/{}", old.session())));
    let (mut watcher, replace) = (server.tab(&watch), format!("replace={}", old.hello["resume"].as_str().unwrap()));
    old.say("start").next("decision");
    watcher.next("decision");
    assert_eq!(ada.ask("GET", &format!("/ws/flight?{replace}&map=nowhere")).status, 400);
    assert_eq!(ada.ask("GET", &format!("/ws/flight?{replace}")).status, 426);
    assert_ne!(root.tab(&format!("flight?{replace}")).session(), old.session());
    old.next("decision");

    let mut new = ada.tab(&format!("rover?{replace}&seed=7"));
    assert_eq!((new.session(), &new.hello["world"]), (old.session(), &json!("rover")));
    assert_eq!([&old.next("ended")["result"]["outcome"], &old.next("error")["code"]], ["abandoned", "replaced"]);
    assert_eq!([&watcher.next("hello")["seed"], &server.tab(&watch).hello["seed"]], [7, 7]);
    assert_eq!(new.say("start").next("decision"), watcher.next("decision"));

    root.ask("POST", &format!("/api/sessions/{}/pause", new.session()));
    assert_eq!(new.status("paused")["pause"], json!({ "reason": "outside", "message": "Paused by root." }));
    root.tab("flight?brain=mock").say("start").next("decision");
    assert!(new.next("budget")["today_usd"].as_f64() > Some(0.0), "another tab's spending shows");
}
