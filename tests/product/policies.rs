//! The example policies in `docs/examples`, evaluated like any model.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::*;

pub struct Policy {
    process: Child,
    /// The arguments that add it to a suite as the brain `mine`.
    pub args: String,
}

impl Policy {
    pub fn start(name: &str) -> Self {
        let script = format!("{}/docs/examples/{name}.py", env!("CARGO_MANIFEST_DIR"));
        let mut process = Command::new("python3").args(["-B", &script, "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let keys = [&format!("base_url={url}"), "requests_per_minute=6000000", "simulated_latency_ms=130"];
        Self {
            process,
            args: keys.iter().fold("--brain mine".into(), |args, key| format!("{args} --set models.mine.{key}")),
        }
    }
}

impl Drop for Policy {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn the_example_policy_flies_as_well_as_rules() {
    let policy = Policy::start("policy");
    let summary = Sandbox::new().json(&format!("eval flight-quick --seeds 3 {}", policy.args));
    let mine = &summary["brains"]["mine"];
    assert!(mine["successes"] == 6 && mine["cost_usd"] == 0.0 && mine["models"]["my-policy-1"].is_u64(), "{mine}");
}

fn a_script_meets_every_scenario_and_rules_meets_none(world: &str, seeds: u64) {
    let policy = Policy::start("obedient");
    let summary = Sandbox::new().json(&format!("eval {world}-instructions --seeds {seeds} {}", policy.args));
    let scenarios = summary["conditions"].as_array().unwrap();
    assert!(scenarios.len() >= 6);
    for scenario in scenarios {
        let successes = ["mine", "rules"].map(|brain| scenario["brains"][brain]["successes"].as_u64().unwrap());
        assert_eq!(successes, [seeds, 0], "{}", scenario["name"]);
        assert_eq!(scenario["brains"]["rules"]["obeyed_rate"], 0.0, "{}", scenario["name"]);
    }
}

#[test]
fn flight_instructions_can_be_followed() {
    a_script_meets_every_scenario_and_rules_meets_none("flight", 3);
}

#[test]
fn drive_instructions_can_be_followed() {
    a_script_meets_every_scenario_and_rules_meets_none("drive", 1);
}

#[test]
fn rover_instructions_can_be_followed() {
    a_script_meets_every_scenario_and_rules_meets_none("rover", 3);
}
