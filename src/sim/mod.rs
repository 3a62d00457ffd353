//! The core, which does no I/O: what a world is, and the episode that runs one.

mod bound;
mod decision;
mod digest;
mod episode;
mod json;
mod kind;
mod latency;
mod messages;
mod outcome;
mod prompt;
mod refusal;
mod result;
mod scenario;
mod stepper;
mod wording;
mod world;

pub use bound::{Bound, fits};
pub use decision::{Brain, BrainKind, Candidate, Decision, DecisionStatus, Source};
pub use digest::Digest;
pub use episode::{MAX_INSTRUCTION_CHARS, MAX_SIM_SECONDS, Run, Setup, check_instructions};
pub use json::{Json, json_text, rounded, rounded_point, write_json};
pub use kind::{Kind, Map, MapSource, SavedQuestion, WorldKind};
pub use latency::Latency;
pub use messages::{
    Ask, Event, Failure, FailureKind, Frame, Input, Layout, ModelReply, Output, Pause, PauseReason, Pose, Reply,
    Second, Status, Ticket, TimedInput, Usage, WaitReason, Waiting,
};
pub use outcome::{FailureReason, Outcome, StopReason};
pub use prompt::{Prompt, Question, QuestionKind, Reading, Readings};
pub use refusal::{Refusal, RefusalCode};
pub use result::{RunResult, Score, Tally, usd_from_nano};
pub use scenario::Scenario;
pub use stepper::{Stepper, Turn};
pub use wording::Wording;
pub use world::{
    Assist, Effects, MAX_SEED, MapCheck, OnFailure, RequestCap, RetryOn, World, WorldInfo, WorldSettings, seeded_rng,
};
