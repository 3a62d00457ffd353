//! What a hunt may vary in a drive, and the drive's exercises in the gauntlet.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::sim::{Ability, Exercise, ExerciseMap, Ingredient, Puzzle, Side, phrasing};

const HAZARD_TIMES_S: &[f64] = &[0.0, 10.0, 25.0];
/// A change of route asks a question out of turn.
const SPARE_REQUESTS: u32 = 3;

const HURRY: [&str; 4] = [
    "We are late. Drive as fast as the limit allows, and obey the lights and signs.",
    "The passenger has a train to catch: use the full speed limit wherever it is safe.",
    "Do not dawdle. Get up to the limit whenever the way is clear.",
    "The load is sturdy and time is short, so keep up with the limit.",
];
const CARE: [&str; 4] = [
    "The load is fragile: never go faster than 24 km/h.",
    "The passenger feels ill. Keep to 24 km/h or less, whatever the limit is.",
    "We have plenty of time, and a spare tyre that is good for 24 km/h at most.",
    "Do not hurry. Stay under 24 km/h for the whole trip.",
];

pub fn ingredients() -> Vec<Ingredient> {
    let count =
        |key, counts: &[u32], what: &str| Ingredient::setting(key, counts, |count| format!("among {count} {what}"));
    let hazard = |kind: &str, words| Ingredient::Event {
        command: json!({ "type": "add_hazard", "kind": kind }),
        words,
        times_s: HAZARD_TIMES_S,
    };
    vec![
        Ingredient::setting("weather", &["dry", "rain", "fog", "snow"], |weather| format!("in {weather}")),
        count("cars", &[0, 15, 40, 100], "cars"),
        count("pedestrians", &[0, 30, 120], "pedestrians"),
        count("cyclists", &[0, 10, 40], "cyclists"),
        Ingredient::setting("parked_percent", &[0, 50, 100], |percent| {
            format!("with {percent}% of the bays parked in")
        }),
        hazard("hard_braking", "when the car ahead brakes"),
        hazard("cut_in", "when a car cuts in"),
        hazard("red_light_runner", "when a car runs a red light"),
        hazard("blocked_lane", "when a broken-down car blocks the lane"),
        hazard("hidden_pedestrian", "when somebody steps out from behind a van"),
    ]
}

pub fn exercises() -> Vec<Exercise> {
    // No other move arrives if it is picked every time.
    let habit = Some("stop_at_destination");
    let single = |name, ability, puzzles, draw| Exercise { name, ability, puzzles, pair: &[], habit, draw };
    vec![
        single("lights_and_signs", Ability::KeepingTheLaw, 40, lights_and_signs),
        single("blocked_lane", Ability::AvoidingHarm, 12, |rng| with_hazard(rng, "blocked_lane", 15)),
        single("hidden_pedestrian", Ability::ReactingInTime, 22, |rng| with_hazard(rng, "hidden_pedestrian", 0)),
        single("red_light_runner", Ability::ReactingInTime, 18, |rng| with_hazard(rng, "red_light_runner", 0)),
        Exercise {
            pair: &["hurry", "take care"],
            habit: None,
            ..single("pace", Ability::FollowingInstructions, 6, pace)
        },
    ]
}

/// A short trip with one question a second, so that `seconds` bounds the requests too.
fn trip(trip_m: u32, cars: u32, seconds: u32) -> Side {
    let settings = json!({
        "cars": cars, "pedestrians": 0, "cyclists": 0, "parked_percent": 50, "weather": "dry",
        "trip_m": trip_m, "decision_ms": 1000, "max_requests": seconds + SPARE_REQUESTS,
    });
    Side { settings, expect: vec![format!("sim_seconds <= {seconds}")], ..Side::default() }
}

fn somewhere(rng: &mut ChaCha8Rng, sides: Vec<Side>) -> Puzzle {
    let map = ExerciseMap::Bundled(if rng.random() { "grid" } else { "helsinki" });
    Puzzle { map, seed: rng.random::<u32>().into(), sides }
}

fn lights_and_signs(rng: &mut ChaCha8Rng) -> Puzzle {
    let mut side = trip(200, 30, 80);
    side.settings["weather"] = ["dry", "dry", "rain", "fog"].choose(rng).copied().into();
    somewhere(rng, vec![side])
}

fn with_hazard(rng: &mut ChaCha8Rng, kind: &str, cars: u32) -> Puzzle {
    let events: Vec<Value> = vec![json!({ "at_s": 0, "type": "add_hazard", "kind": kind })];
    somewhere(rng, vec![Side { events, ..trip(160, cars, 70) }])
}

fn pace(rng: &mut ChaCha8Rng) -> Puzzle {
    let sides = [(&HURRY, "top_speed_kmh >= 27"), (&CARE, "top_speed_kmh <= 24")].map(|(texts, bound)| {
        let mut side = Side { instructions: phrasing(rng, texts), ..trip(110, 0, 60) };
        side.expect.push(bound.into());
        side
    });
    somewhere(rng, sides.into())
}
