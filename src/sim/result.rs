//! How a run stands, and how it ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Assist, Brain, Json, Outcome};

pub struct Score {
    /// Whether the run would be a success if it ended now.
    pub success: bool,
    pub points: f64,
    /// An object of the world's own figures. The page plots the numeric ones over time.
    pub metrics: Json,
}

/// What the brains have done and cost so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    /// Decisions that came to a move, whether it was applied or held.
    pub decisions: u32,
    pub held: u32,
    pub stale: u32,
    pub failed: u32,
    pub fallbacks: u32,
    /// HTTP requests, retries included.
    pub requests: u32,
    pub input_tokens: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub output_tokens: u64,
    /// A request whose fate is unknown counts at its upper bound.
    pub cost_usd: f64,
    /// Everyone who has been in charge, in order.
    pub brains: Vec<String>,
}

impl Tally {
    /// Who ran the run; `chosen` stands in until someone has been asked.
    pub fn brain_label(&self, chosen: &Brain) -> String {
        if self.brains.is_empty() { chosen.name.clone() } else { self.brains.join("+") }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunResult {
    pub world: String,
    pub map: String,
    /// Several are joined with `+`, so that none gets credit for another's work.
    pub brain: String,
    pub seed: u64,
    pub assist: Assist,
    #[schemars(with = "String")]
    pub outcome: Outcome,
    pub success: bool,
    pub score: f64,
    pub sim_seconds: f64,
    #[serde(flatten)]
    pub tally: Tally,
    pub digest: String,
    pub metrics: serde_json::Value,
}

pub(super) fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl RunResult {
    /// The numbers that a bound may name. A metric is null while there is nothing to measure.
    pub fn figures(&self) -> impl Iterator<Item = (&str, Option<f64>)> {
        let metrics = self.metrics.as_object().into_iter().flatten();
        let metrics = metrics.filter(|(_, value)| value.is_number() || value.is_null());
        let shared = [("score", Some(self.score)), ("sim_seconds", Some(self.sim_seconds))];
        metrics.map(|(name, value)| (name.as_str(), value.as_f64())).chain(shared)
    }
}

/// Money is counted in whole nano-dollars, so that sums are exact.
pub fn usd_from_nano(nano_usd: u64) -> f64 {
    nano_usd as f64 / 1e9
}
