//! What a world says of itself, before any run.

use std::time::Duration;

use super::rounded;

/// A world's identity, pacing and failure policy.
#[derive(Clone, Debug)]
pub struct WorldInfo {
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// Raise it with any change to states, situations, prompts, frames or events: older records then show unverified.
    pub rules_version: u32,
    pub steps_per_second: u32,
    /// Roughly the CPU time of a live session, from `jevsim bench sessions`. It sets how many sessions share a timer.
    /// Against one figure for all worlds, the drive's, that saves flights 18% of their CPU time.
    pub live_us_per_second: u32,
    /// Whether time stands still while a question is outstanding.
    pub freezes_while_deciding: bool,
    /// The id of the Choice among the candidates.
    pub choice_question: &'static str,
    /// Every candidate's id, so that a mistyped one in a scenario is refused. A `*` at the end stands for anything.
    pub moves: &'static [&'static str],
    /// Every kind of event that the world puts out, for the same purpose.
    pub events: &'static [&'static str],
    /// The metrics that never fall during a run, and those that never rise. Once one is past its bound, the run is lost.
    pub rising_metrics: &'static [&'static str],
    pub falling_metrics: &'static [&'static str],
    /// How long it takes for a move's worth to show.
    pub lookahead_s: u32,
    /// Whether the task lasts a set time, so that running out of it is an end like any other.
    pub ends_on_time: bool,
    /// For one whole decision: the limiter, the retries and the reply's body.
    pub deadline: Duration,
    pub retries: u32,
    pub retry_on: RetryOn,
    pub on_failure: OnFailure,
    /// At most `MAX_INSTRUCTION_CHARS`; less for a world that asks often and keeps its requests small.
    pub max_instruction_chars: usize,
    /// The default wording, as TOML.
    pub wording: &'static str,
    /// The extension of the world's binary maps, if it has any. TOML maps name their world inside.
    pub pack_extension: Option<&'static str>,
}

impl WorldInfo {
    pub fn seconds(&self, tick: u32) -> f64 {
        rounded(f64::from(tick) / f64::from(self.steps_per_second))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetryOn {
    /// Only a rate limit or an overload is retried.
    Busy,
    /// A failed connection, a 408 and any 5xx are retried as well.
    Transient,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Pause,
    /// Rules takes the decision, labelled and counted. Too many in a row, or a failure that will not pass, pauses.
    RulesFallback {
        max_in_a_row: u32,
    },
}

/// How many HTTP requests a model may be sent, retries included.
#[derive(Clone, Copy, Debug)]
pub struct RequestCap {
    pub limit: u32,
    /// The setting that holds the limit, to name in the error.
    pub key: &'static str,
    pub cleared_by_reset: bool,
}
