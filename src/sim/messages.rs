//! What goes into an episode and what comes out.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::result::is_zero;
use super::{Brain, Candidate, Decision, FailureKind, Json, Prompt, Readings, RunResult, Source, StopReason, Tally};

/// Names one question. Whatever voids a question raises the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ticket {
    pub epoch: u32,
    pub seq: u32,
}

/// All that can happen to an episode besides the passing of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Input {
    /// Starts, resumes or retries.
    Start,
    /// Pauses, and keeps the outstanding question open.
    Pause,
    /// The same, by this person from outside the run's tab.
    PauseBy(String),
    /// Pauses and voids the outstanding question, because nobody is watching.
    Disconnect,
    Stop(StopReason),
    SetBrain(Brain),
    SetInstructions(String),
    /// One of the world's own commands.
    Command(Json),
    /// Takes back the outstanding question and pauses, so that another brain can have it.
    Fork(Brain),
    /// Starts the count of requests, tokens and dollars again, so that a fork is not charged with its parent's.
    ClearSpending,
    /// A person answers the open question with this candidate.
    Choose(String),
    /// A request has left for the model, with this much reserved.
    Attempt {
        ticket: Ticket,
        reserved_nano_usd: u64,
        /// What went over the wire. A record keeps it with the decision, and not among the inputs.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        request: Option<Json>,
    },
    Answer {
        ticket: Ticket,
        reply: Reply,
    },
    Failure {
        ticket: Ticket,
        failure: Failure,
    },
    /// A failure after which Rules does not take the decision, whatever the world's policy.
    GiveUp {
        ticket: Ticket,
        failure: Failure,
    },
}

impl Input {
    /// Whether a scenario can hold it as an event.
    pub fn is_event(&self) -> bool {
        matches!(self, Self::Command(_) | Self::SetInstructions(_))
    }

    /// The input as a record keeps it.
    pub(super) fn recorded(&self) -> Self {
        match *self {
            Self::Attempt { ticket, reserved_nano_usd, .. } => {
                Self::Attempt { ticket, reserved_nano_usd, request: None }
            }
            _ => self.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimedInput {
    pub tick: u32,
    pub input: Input,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The candidate that code picked.
    Control(String),
    Model(Box<ModelReply>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelReply {
    pub model: String,
    pub answers: Readings,
    /// By question, for probabilities that came from logprobs: how much the offered letters had between them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub letter_mass: BTreeMap<String, f64>,
    pub body: Option<Json>,
    pub usage: Usage,
}

/// What one question took, over all its attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Usage {
    /// The model's own time, with no queueing. Null if nothing was sent.
    pub latency_ms: Option<u32>,
    /// What the answer counts as, if the world waited for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulated_latency_ms: Option<u32>,
    pub input_tokens: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub output_tokens: u64,
    pub nano_usd: u64,
}

impl Usage {
    /// The simulated time from the question to its answer.
    pub fn delay_ms(self) -> u32 {
        self.simulated_latency_ms.or(self.latency_ms).unwrap_or(0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    pub kind: FailureKind,
    /// Our own words, never the provider's.
    pub message: String,
    pub usage: Usage,
    /// Whether asking the same question again could get an answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_pass: bool,
    /// How long the server asked to be left alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u32>,
}

impl Failure {
    /// A failure that took no time and no money, and will not pass by itself.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), usage: Usage::default(), may_pass: false, retry_after_ms: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Idle,
    Running,
    /// Time is frozen until the model answers.
    Deciding,
    Paused,
    Ended,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Running => "running",
            Self::Deciding => "deciding",
            Self::Paused => "paused",
            Self::Ended => "ended",
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Frame<State = Json> {
    pub tick: u32,
    pub status: Status,
    /// The world's frame.
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause: Option<Pause>,
    /// Why a live world that is not paused stands still.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Waiting {
    pub reason: WaitReason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitReason {
    /// The question is queued at the model's rate limit.
    RateLimit,
    /// A request has failed, and will be sent again.
    Retry,
    /// The model has a simulated latency, and is taking longer than that.
    Model,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Pause {
    pub reason: PauseReason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PauseReason {
    User,
    /// By the operator, or by its owner from another page.
    Outside,
    Disconnected,
    Forked,
    Stalled,
    ModelFailed,
    OutOfBudget,
}

#[derive(Clone, Debug)]
pub enum Output {
    Ask(Ask),
    /// The open question has been voided, so its request can be dropped.
    Cancel,
    Decided(Box<Decision>),
    Event(Event),
    Ended(Box<RunResult>),
    /// An input that took effect. This and the rest come only from an observed episode.
    Accepted(TimedInput),
    Pose(Pose),
    Second(Box<Second>),
    Layout(Layout),
}

#[derive(Clone, Debug)]
pub struct Ask {
    pub ticket: Ticket,
    pub brain: Brain,
    pub source: Source,
    pub seed: u64,
    pub candidates: Arc<[Candidate]>,
    pub rules_choice: String,
    /// Present when `source` is a model or Matcher.
    pub prompt: Option<Prompt>,
    pub instruction_chars: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    pub tick: u32,
    pub kind: String,
    pub message: String,
}

/// `[tick, x, y, z, heading]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pose(pub u32, pub f64, pub f64, pub f64, pub f64);

/// How the run stood at a whole simulated second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Second {
    pub tick: u32,
    pub digest: String,
    pub score: f64,
    pub metrics: Json,
    pub tally: Tally,
    /// The world's frame.
    pub state: Json,
}

/// The slowly changing part of a world, from `tick` on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    pub tick: u32,
    pub layout: Json,
}
