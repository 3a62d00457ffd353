//! Seeded trials that cut across the crate. Each is short in a test run; docs/operating.md says how to run it for long.

mod faults;
mod fuzz;
mod mutation;
mod replies;

use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng as Dice;
use serde_json::{Value, json};

use crate::config::{Overrides, Settings};
use crate::maps::Catalogue;
use crate::sim::{Brain, BrainKind, Map, Setup};
use crate::worlds::WORLDS;

fn from_env<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} cannot be read")))
}

pub fn settings(set: &[&str]) -> Settings {
    let config = Some(concat!(env!("CARGO_MANIFEST_DIR"), "/config/default.toml").into());
    let small = ["drive.map=grid", "drive.cars=3", "drive.pedestrians=3", "drive.cyclists=2", "maps.dirs=[]"];
    Settings::load(&Overrides { config, set: small.iter().chain(set).map(|&text| text.into()).collect() }).unwrap()
}

fn model() -> Brain {
    Brain { name: "script".into(), kind: BrainKind::Model, model: Some("script-1".into()) }
}

/// A small map of each world, with a model in charge.
static STAGES: LazyLock<Vec<(Arc<dyn Map>, Setup)>> = LazyLock::new(|| {
    let settings = settings(&[]);
    let stage = |world| {
        let config = settings.world(world);
        let map = Catalogue::new(&settings).find(Some(world), &config.map).unwrap();
        (map.clone(), config.scenario(map).setup(model()))
    };
    WORLDS.iter().map(|kind| stage(kind.info())).collect()
});

/// One of each world's own commands; the other worlds must refuse it.
fn world_command(dice: &mut Dice) -> Value {
    let (x, y) = (dice.random_range(-200..200), dice.random_range(-200..200));
    match dice.random_range(0..10) {
        0 => json!({ "type": "add_barrier" }),
        1 => json!({ "type": "introduce_storm" }),
        2 => json!({ "type": "set_objective", "objective": if x < 0 { "water" } else { "minerals" } }),
        3 => json!({ "type": "set_destination", "x": x, "y": y }),
        4 => json!({ "type": "choose_route", "index": x & 3 }),
        5 => json!({ "type": "set_autopilot", "on": x < 100 }),
        6 => json!({ "type": "drive", "throttle": f64::from(x) / 200.0, "steer": f64::from(y) / 200.0 }),
        7 => json!({ "type": "reset_to_lane" }),
        8 => {
            let kinds = ["hard_braking", "cut_in", "red_light_runner", "blocked_lane", "hidden_pedestrian"];
            json!({ "type": "add_hazard", "kind": kinds.choose(dice) })
        }
        _ => json!({ "type": "set_conditions", "cars": x & 7, "weather": if y < 0 { "fog" } else { "snow" } }),
    }
}
