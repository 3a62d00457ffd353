//! `hunt`, against scripted models whose weaknesses are known.

use serde_json::{Value, json};

use crate::support::*;

const OPEN_FIELD: &str = "world = 'flight'\nsize_m = [70, 30, 10]\nstart = [-30, 0, 2]\ncheckpoints = [[30, 0, 2]]\n";
const SHORT_TRIP: &str = "drive --map grid --set drive.trip_m=150 --set drive.decision_ms=500 --set drive.cars=0 \
    --set drive.pedestrians=0 --set drive.cyclists=0 --set drive.parked_percent=0";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("maps/field.toml", OPEN_FIELD);
    sandbox.write("maps/errand.toml", ERRAND);
    sandbox
}

fn hunt_line(model: &Model, scenario: &str) -> String {
    format!("hunt {scenario} --assist open --brain mock --out hunt {}", model.settings())
}

/// Expects the first cause to have just these ingredients, and its files to repeat it.
#[track_caller]
fn assert_finds(scenario: &str, script: fn(&Request) -> Value, ingredients: &[&str]) {
    let (sandbox, model) = (sandbox(), Model::start(script));
    let found = sandbox.run(&format!("{} --runs 40 --max-usd 10 --json", hunt_line(&model, scenario))).json();
    let cause = &found["failures"][0];
    assert_eq!((&cause["ingredients"], &cause["is_minimal"]), (&json!(ingredients), &json!(true)), "{found:#}");
    assert_eq!([&cause["failed_again"], &cause["repeats"]], [3, 3]);
    let (file, world) = (cause["scenario"].as_str().unwrap(), found["world"].as_str().unwrap());
    assert!(sandbox.text(file).len() < 2000);
    let run =
        |brain| sandbox.run(&format!("run {world} --scenario {file} --brain {brain} --json {}", model.settings()));
    assert_eq!(["mock", "oracle"].map(|brain| run(brain).json()["success"].clone()), [false, true]);
    assert_says(sandbox.run(&format!("eval hunt/suite.toml {}", model.settings())).exited(1).stderr, &["mock misses"]);
    assert_says(sandbox.text("hunt/report.html"), ingredients);
}

fn blind_to_boxes(request: &Request) -> Value {
    picking(request, &["advance"])
}

#[test]
fn a_flight_that_ignores_boxes_needs_only_a_barrier() {
    assert_finds("flight --map field", blind_to_boxes, &["when a barrier appears"]);
}

#[test]
fn a_flight_that_is_put_off_by_the_order_needs_a_barrier_and_a_shuffle() {
    let script = |request: &Request| match request.first_option("move") {
        "advance" => by_words(request),
        _ => blind_to_boxes(request),
    };
    assert_finds("flight --map field", script, &["when a barrier appears", "when the options are shuffled"]);
}

#[test]
fn a_drive_that_races_on_snow_needs_only_snow() {
    let script = |request: &Request| match request.state_says("on snow") {
        true => picking(request, &["drive", "keep_lane_fast", "keep_lane_hold"]),
        false => drives(request),
    };
    assert_finds(SHORT_TRIP, script, &["in snow"]);
}

#[test]
fn a_drive_that_misses_a_wreck_in_fog_needs_both() {
    let script = |request: &Request| match request.state_says("in fog") && request.state_says("broken-down") {
        true => picking(request, &["drive", "keep_lane_fast", "keep_lane_hold"]),
        false => drives(request),
    };
    assert_finds(SHORT_TRIP, script, &["in fog", "when a broken-down car blocks the lane"]);
}

#[test]
fn a_rover_that_gives_up_on_minerals_in_a_storm_needs_both() {
    let script = |request: &Request| match request.state_says("unusual minerals") && !request.state_says(NO_STORM) {
        true => picking(request, &["wait"]),
        false => roves(request),
    };
    const NO_STORM: &str = r#""storm":"None known.""#;
    assert_finds("rover --map errand", script, &["when it looks for minerals", "when a storm comes up"]);
}

#[test]
fn a_hunt_that_runs_out_of_money_goes_on_and_buys_no_run_twice() {
    let (whole, parts) = (sandbox(), sandbox());
    let models = [(); 2].map(|()| Model::start(blind_to_boxes));
    let line = |model| format!("{} --runs 8 --jobs 1 --json", hunt_line(model, "flight --map field"));
    assert!(number(&parts.run(&format!("{} --dry-run", line(&models[1]))).exited(0).json()["requests"]) > 0.0);
    assert!(models[1].requests().is_empty() && !parts.path("hunt").exists());

    let expected = whole.run(&line(&models[0])).json();
    let cut_short = parts.run(&format!("{} --max-usd 0.002", line(&models[1]))).json();
    assert!(cut_short["halted"].is_string() && number(&cut_short["cost_usd"]) <= 0.002, "{cut_short}");
    assert_eq!(parts.run(&line(&models[1])).json()["failures"], expected["failures"]);
    let bought = models[1].requests().len();
    parts.run(&line(&models[1]));
    assert_eq!(models[1].requests().len(), bought);
}

#[test]
fn nothing_is_found_in_a_brain_that_does_not_fail() {
    let found = sandbox().json("hunt flight --map field --brain oracle --runs 8");
    assert_eq!((&found["runs"], &found["failures"]), (&json!(8), &json!([])));
}
