//! How a run ends, and why it failed.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Running,
    Completed,
    Arrived,
    Collision,
    Stranded,
    Timeout,
    /// The record stops short, because the server died during the run.
    Interrupted,
    #[serde(untagged)]
    Stopped(StopReason),
    /// A world's own word for an end that none of the above describes. An imported record may hold any.
    #[serde(untagged)]
    Other(String),
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a run was ended from outside. Each is also its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StopReason {
    Stopped,
    Abandoned,
    ShutDown,
    RecordFull,
    Stalled,
    ModelFailed,
    OutOfBudget,
}

/// What cost a run its success.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureReason {
    /// Completes "The brain …", as "ran a red light" does. Reports group by it, so it holds no figure or place.
    pub what: String,
    /// The simulated time at which it happened.
    pub at_s: f64,
    /// False if no offered move would have avoided it once the brain was told of the threat. Reports count those apart.
    pub fair: bool,
}

impl FailureReason {
    pub fn new(what: impl Into<String>, at_s: f64) -> Self {
        Self { what: what.into(), at_s, fair: true }
    }

    pub fn unfair(self) -> Self {
        Self { fair: false, ..self }
    }

    /// All that can be said from the outcome alone.
    pub fn of_outcome(outcome: &Outcome, at_s: f64) -> Self {
        let what = match outcome {
            Outcome::Collision => "crashed",
            Outcome::Stranded => "ran out of energy",
            Outcome::Timeout => "ran out of time",
            Outcome::Stopped(StopReason::Stalled) => "stopped making progress",
            Outcome::Stopped(StopReason::ModelFailed) => "gave no usable answer",
            Outcome::Stopped(StopReason::OutOfBudget) => "used up its requests",
            other => return Self::new(format!("ended as {other} without success"), at_s),
        };
        Self::new(what, at_s)
    }
}

impl Display for FailureReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {:.0} s", self.what, self.at_s)
    }
}
