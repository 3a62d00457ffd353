//! What an episode starts from, apart from its map: a scenario's conditions, and the brain. `Scenario::setup` makes it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::{Problem, within};
use crate::sim::{Assist, Bound, Brain, Briefing, MAX_SEED, Wording};

pub const MAX_INSTRUCTION_CHARS: usize = 20_000;
const MAX_BOUNDS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    pub seed: u64,
    pub assist: Assist,
    pub brain: Brain,
    pub instructions: String,
    /// The world's own settings.
    pub settings: Arc<serde_json::Value>,
    pub wording: Arc<Wording>,
    /// Goes on across a session's resets, so that no old answer fits a new run. It is not hashed.
    pub epoch: u32,
    /// Shuffles the order in which a model reads the options, to measure whether that order sways it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shuffle_seed: Option<u64>,
    #[serde(default, skip_serializing_if = "Briefing::is_advice")]
    pub briefing: Briefing,
    /// The bounds that the scenario sets. The result's own `success` does not take them into account.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub expect: Vec<Bound>,
    /// True where obeying the instructions means giving up the world's own goal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waives_success: bool,
}

impl Setup {
    pub fn validate(&self) -> Result<(), Problem> {
        within("seed", self.seed, 0..=MAX_SEED)?;
        within("expect (its length)", self.expect.len(), 0..=MAX_BOUNDS)?;
        check_instructions(&self.instructions, MAX_INSTRUCTION_CHARS)
    }
}

pub fn check_instructions(text: &str, max_chars: usize) -> Result<(), Problem> {
    match text.chars().count() {
        chars if chars <= max_chars => Ok(()),
        chars => Err(Problem::at("instructions", format!("{chars} characters; shorten to {max_chars}"))),
    }
}
