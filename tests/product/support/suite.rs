use serde_json::Value;

use super::Sandbox;

/// A sandbox whose `suite.toml` is a flight suite with these lines.
pub fn with_suite(lines: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("suite.toml", format!("world = 'flight'\n{lines}"));
    sandbox
}

/// From a summary, one of its conditions, or what `compare` prints.
pub fn comparison<'a>(part: &'a Value, brain: &str, against: &str) -> &'a Value {
    let all = part["comparisons"].as_array().unwrap();
    all.iter().find(|found| found["brain"] == brain && found["against"] == against).unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
