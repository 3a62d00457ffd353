//! The rover, from the command line and over a socket.

use serde_json::{Value, json};

use crate::support::{Model, Reply, Request, Sandbox, Server, answer, assert_says};

/// Explores, collects and delivers from the options' descriptions alone.
fn prospect(request: &Request) -> Value {
    answer(request, |id, words| match () {
        _ if words.contains("Too little battery") || words.contains("stranding") => -1.0,
        _ if id.starts_with("collect") => 4.0,
        _ if words.contains("deliver the cargo") || id == "recharge" => 3.0,
        _ if words.contains("cells east") => 2.0,
        _ => f64::from(id != "wait"),
    })
}

#[test]
fn rules_gives_the_published_figures_and_its_record_replays() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("run rover --assist open --record run.json");
    let figures = ["science", "delivered", "inspected", "energy_used"].map(|name| result["metrics"][name].clone());
    assert_eq!(json!(figures), json!([10, 1, 1, 134.2]));
    assert_eq!(sandbox.json("replay run.json"), result);
    assert_eq!(sandbox.json("run rover --set rover.objective=Minerals")["success"], false);
}

#[test]
fn a_model_gets_through_an_expedition_with_a_storm_in_small_requests() {
    let (sandbox, model) = (Sandbox::new(), Model::start(prospect));
    let result = sandbox.json(&format!("run rover --brain mock --set rover.storm_at_s=70 {}", model.settings()));
    assert_eq!(
        (&result["outcome"], &result["metrics"]["storm"]),
        (&json!("completed"), &json!("introduced at 70 s, detected"))
    );
    let requests = model.requests();
    assert!(result["requests"] == requests.len() && requests.len() <= 100);
    assert!(requests.iter().all(|request| request.text.len() < 16_000 && !request.text.contains("rare-earth")));
}

#[test]
fn every_attempt_counts_towards_the_cap_and_a_reset_clears_it() {
    let model =
        Model::start(|request| if request.number == 0 { Reply::new(500, "") } else { prospect(request).into() });
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &format!("--set rover.max_attempts=2 {}", model.settings()));
    let mut tab = server.tab("rover?brain=mock");
    assert_eq!(tab.start_fast().next("decision")["requests"], 2);
    assert_says(&tab.status("paused")["pause"]["message"], &["rover.max_attempts"]);
    assert_eq!(model.requests().len(), 2);
    tab.say("reset").status("idle");
    assert_eq!(tab.say("start").next("decision")["status"], "applied");
}

#[test]
fn the_longest_instructions_are_sent_whole_and_blamed_for_a_token_limit() {
    let model = Model::start(|_| Reply::new(400, json!({ "detail": { "error_type": "max_tokens_exceeded" } })));
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &model.settings());
    let (mut tab, longest) = (server.tab("rover?brain=mock"), "𓂀".repeat(20_000));
    let too_long = tab.send(json!({ "type": "set_instructions", "text": format!("{longest}!") })).next("error");
    assert_eq!(too_long["code"], "instructions_too_long");
    let paused = tab.send(json!({ "type": "set_instructions", "text": longest })).say("start").status("paused");
    assert_says(&paused["pause"]["message"], &["token limit", "instructions", "20000"]);
    let requests = model.requests();
    assert!(requests.len() == 1 && requests[0].body["state"]["mission_instructions"] == longest);
}

#[test]
fn nothing_unsensed_reaches_a_tab_until_it_asks_for_the_debugging_view() {
    let sandbox = Sandbox::new();
    let sample = "name = 'Hidden'\ncell = [8, 0]\nproperties = ['secret']\nwater = 'strong'\nminerals = 'strong'";
    sandbox.write("maps/lane.toml", format!("world = 'rover'\ngrid = 'B......~.#'\n[[samples]]\n{sample}"));
    let server = Server::start(&sandbox, "");
    let mut tab = server.tab("rover?map=lane");
    tab.start_fast().next("decision");
    tab.say("pause").status("paused");
    let told = format!("{}{}", json!(tab.seen), server.get(tab.hello["scenery_url"].as_str().unwrap()).text());
    assert!(["Hidden", "secret", "~", "#"].iter().all(|unsensed| !told.contains(unsensed)), "{told}");
    let view = tab.say("get_debug_view").next("debug_view")["view"].clone();
    assert_eq!(
        view,
        json!({ "rows": [".......~.#"], "samples": [{ "name": "Hidden", "cell": [8, 0] }], "storm": null })
    );
}

#[test]
fn a_fork_keeps_the_storm_and_goes_another_way() {
    let sandbox = Sandbox::new();
    sandbox.json("run rover --map crater --set rover.storm_at_s=20 --record parent.json");
    let (server, parent) = (Server::start(&sandbox, ""), sandbox.read_json("parent.json"));
    assert!(server.import(&parent).status < 300);
    let id = parent["id"].as_str().unwrap();
    let mut tab = server.tab(&format!("rover?fork={id}&at=8"));
    assert_eq!(tab.seen[1]["state"]["storm"]["center"], json!([27, 17]));
    tab.send(json!({ "type": "choose", "choice": "wait" })).next("decision");
    let fork = tab.say("stop").next("ended")["record"].as_str().unwrap().to_owned();
    let parting = server.json(&format!("/api/records/{id}/compare/{fork}"))["parting"]["decisions"].clone();
    assert_eq!([&parting[0]["choice"], &parting[1]["choice"]], ["detour_return_to_base", "wait"]);
    assert_eq!(server.json(&format!("/api/records/{fork}/playback"))["verified"], true);
}

#[test]
fn a_bad_map_is_refused_with_its_file_row_and_column() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.toml", "world = 'rover'\ngrid = '''\nB..\n.x.\n'''");
    assert_says(sandbox.run("run rover --map bad.toml").exited(2).stderr, &["bad.toml", "'x'", "row 1, column 1"]);
}

#[test]
fn the_benchmark_times_every_decision_of_a_run() {
    let sandbox = Sandbox::new();
    let figures = sandbox.json("bench decisions rover --runs 1");
    assert_eq!(figures["decisions"], sandbox.json("run rover")["decisions"]);
    assert!(figures["most_request_bytes"].as_u64().unwrap() > 1000);
}
