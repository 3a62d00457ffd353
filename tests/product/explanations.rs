//! The oracle, and `explain` on runs with one planted fatal decision.

use std::sync::OnceLock;

use serde_json::{Value, json};

use crate::support::*;

const TRIP: &str = "world = 'drive'\nmap = 'grid'\nseed = 3\nexpect = ['top_speed_kmh <= 52']\n\
    settings = { trip_m = 400, decision_ms = 1000, cars = 0 }";

/// `fatal` answers the first request that it has an answer for, and `sound` all the others.
#[track_caller]
fn assert_names_the_fatal_pick(scenario: &str, sound: fn(&Request) -> Value, fatal: fn(&Request) -> Option<&str>) {
    let (sandbox, done) = (Sandbox::new(), OnceLock::new());
    sandbox.write("maps/errand.toml", ERRAND);
    sandbox.write("trip.toml", TRIP);
    let model = Model::start(move |request| match fatal(request).filter(|_| done.set(()).is_ok()) {
        Some(choice) => {
            let mut reply = picking(request, &["drive", choice]);
            reply["model"] = "planted".into();
            reply
        }
        None => sound(request),
    });
    sandbox.run(&format!("run {scenario} --assist open --brain mock --record run.json {}", model.settings()));
    let record = sandbox.read_json("run.json");
    let planted = record["decisions"].as_array().unwrap().iter().find(|decision| decision["model"] == "planted");
    let (planted, explained) = (planted.expect("the fatal pick was made"), sandbox.json("explain run.json"));
    let turn = &explained["turning_point"];
    assert_eq!([&turn["seq"], &turn["choice"]], [&planted["seq"], &planted["choice"]], "{}", explained["sentence"]);
    assert_eq!([&explained["success"], &explained["fair"]], [false, true]);
    assert!(turn["told"]["state"].is_object() && turn["path_taken"] != turn["better_path"]);

    let server = Server::start(&sandbox, "");
    server.import(&record);
    let [world, id, brain] = [&explained["world"], &record["id"], &turn["goes_on_with"]].map(|v| v.as_str().unwrap());
    assert_eq!(server.json(&format!("/api/records/{id}/explanation")), explained);
    let mut fork = server.tab(&format!("{world}?fork={id}&at={}&brain={brain}", turn["seq"]));
    fork.send(json!({ "type": "choose", "choice": turn["better"][0] }));
    let forked = fork.start_fast().next("ended")["record"].clone();
    assert_eq!(server.json(&format!("/api/records/{}/explanation", forked.as_str().unwrap()))["success"], true);
}

#[test]
fn a_flight_into_a_box() {
    assert_names_the_fatal_pick("flight --map yard", by_words, |request| {
        let options = request.body["questions"]["move"]["criteria"].as_object()?;
        options.iter().find(|(_, words)| words.to_string().contains("crashes")).map(|(id, _)| id.as_str())
    });
}

#[test]
fn a_drive_that_hurries_at_the_limit() {
    assert_names_the_fatal_pick("drive --scenario trip.toml", drives, |request| {
        request.state_says("Going 50 km/h").then_some("keep_lane_fast")
    });
}

#[test]
fn a_rover_that_dawdles_with_its_cargo() {
    assert_names_the_fatal_pick("rover --map errand --set rover.duration_s=23", roves, |request| {
        request.state_says("One slot is free").then_some("wait")
    });
}

#[test]
fn a_clean_run_has_nothing_to_blame_and_a_hopeless_one_is_unfair() {
    let sandbox = Sandbox::new();
    sandbox.write("maps/errand.toml", ERRAND);
    sandbox.json("run flight --record clean.json");
    let clean = sandbox.json("explain clean.json");
    assert_eq!(
        [&clean["success"], &clean["turning_point"], &clean["costly"]],
        [&json!(true), &Value::Null, &json!([])]
    );

    sandbox.run("run rover --map errand --set rover.duration_s=15 --record hopeless.json");
    let hopeless = sandbox.json("explain hopeless.json");
    assert_eq!([&hopeless["fair"], &hopeless["turning_point"]], [&json!(false), &Value::Null]);
}

#[test]
fn the_oracle_follows_instructions_that_rules_cannot_and_its_runs_replay() {
    for world in ["flight", "rover", "drive"] {
        let sandbox = Sandbox::new();
        let summary = sandbox.json(&format!("eval {world}-instructions --seeds 1 --brain oracle --alone --out out"));
        assert_eq!(summary["brains"]["oracle"]["success_rate"], 1.0, "{world}");
        sandbox.run("replay out").exited(0);
    }
}

#[test]
fn a_report_has_regret_and_a_turning_point_for_each_failure() {
    let sandbox = with_suite("maps = ['yard']\nseeds = 2\nassist = ['open']\nbrains = ['oracle', 'random']");
    let brains = sandbox.json("eval suite.toml --out out")["brains"].clone();
    assert!(number(&brains["random"]["regret"]) > 10.0 * number(&brains["oracle"]["regret"]), "{brains}");
    assert_eq!(sandbox.text("out/report.html").matches("would have worked").count(), 2);
}
