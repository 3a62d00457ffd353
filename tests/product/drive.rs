use serde_json::{Value, json};

use crate::support::*;

/// Reads nothing but the options' words.
fn reader(request: &Request) -> Value {
    answer(request, |id, text| {
        let question = request.body["questions"]["vector"]["instructions"].as_str().unwrap();
        let asked_to_stop = id.starts_with("stop_at") && question.contains("and stop at");
        let paced = text.contains("Safe, at the target pace");
        let lane_keeping = ["keep_lane_target", "give_way", "keep_lane_stop"].contains(&id);
        f64::from(id == "drive") + 4.0 * f64::from(paced) + 2.0 * f64::from(asked_to_stop) + f64::from(lane_keeping)
    })
}

#[test]
fn a_model_that_reads_the_words_arrives_and_the_trip_replays() {
    let (sandbox, model) = (Sandbox::new(), Model::start(reader));
    let unhurried = "--set models.mock.requests_per_minute=600000 --set models.mock.timeout_s=30";
    let line = format!("run drive --map grid --brain mock --latency 130 --record trip.json {}", model.settings());
    let result = sandbox.json(&format!("{line} {unhurried}"));
    assert_eq!(
        (&result["outcome"], &result["success"], &result["fallbacks"]),
        (&json!("arrived"), &json!(true), &json!(0))
    );
    assert!(result["requests"].as_u64() < result["decisions"].as_u64(), "one option needs no model");
    assert_eq!(sandbox.json("replay trip.json")["digest"], result["digest"]);
}

#[test]
fn driving_by_hand_is_recorded_credited_and_replayed() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut tab = server.tab("drive?map=grid");
    tab.send(json!({ "type": "set_instructions", "text": "x".repeat(401) }));
    assert_says(&tab.next("error")["message"], &["shorten to 400"]);
    tab.send(json!({ "type": "set_conditions", "weather": "rain" }));
    tab.send(json!({ "type": "drive", "throttle": 1, "steer": 0.1 })).start_fast();
    tab.until(|message| message["state"]["speed_mps"].as_f64() > Some(5.0));
    let ended = tab.say("stop").next("ended");
    assert_eq!(ended["result"]["brain"], "hand");
    sandbox.write("hand.json", server.get(&format!("/api/records/{}", ended["record"].as_str().unwrap())).text());
    assert_eq!(sandbox.json("replay hand.json")["digest"], ended["result"]["digest"]);
}

#[test]
fn a_city_is_checked_and_its_traffic_is_timed() {
    let sandbox = Sandbox::new();
    let check = sandbox.json("map check helsinki");
    let bench = sandbox.json("bench traffic --cars 200 --seconds 30");
    for (report, cars, seconds) in [(&check, 40, 600.0), (&bench, 200, 30.0)] {
        assert_eq!((&report["cars"], &report["sim_seconds"]), (&json!(cars), &json!(seconds)));
        assert_eq!((&report["collisions"], &report["stuck_cars"]), (&json!(0), &json!(0)));
        assert!(report["mean_speed_mps"].as_f64() > Some(3.0));
    }
    assert!(bench["sim_seconds_per_cpu_second"].is_f64());
    assert_eq!(sandbox.json("bench trips --map grid --trips 2")["successes"], 2);
    assert_says(sandbox.run("bench traffic --cars 0").exited(2).stderr, &["--cars", "out of range"]);
}

#[test]
fn rules_passes_every_hazard_scenario_and_random_fails_most() {
    let summary = Sandbox::new().json("eval drive-hazards");
    let scenarios = summary["conditions"].as_array().unwrap();
    assert!(scenarios.len() >= 30);
    for scenario in scenarios {
        assert_eq!(scenario["brains"]["rules"]["successes"], 3, "{}", scenario["name"]);
    }
    assert!(summary["brains"]["random"]["successes"].as_u64().unwrap() < scenarios.len() as u64 / 2);
}
