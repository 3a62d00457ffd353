//! The core, which does no I/O: what a world is, and the episode that runs one.

mod bound;
mod challenge;
mod decision;
mod digest;
mod episode;
mod failure_kind;
mod help;
mod info;
mod json;
mod kind;
mod latency;
mod messages;
mod observation;
mod outcome;
mod prompt;
mod refusal;
mod result;
mod scenario;
mod stepper;
mod wording;
mod world;

pub use bound::{Bound, fits};
pub use challenge::{Ability, Exercise, ExerciseMap, Ingredient, Level, Puzzle, Side, phrasing};
pub use decision::{Brain, BrainKind, Candidate, Decision, DecisionStatus, Source};
pub use digest::Digest;
pub use episode::{MAX_INSTRUCTION_CHARS, MAX_SIM_SECONDS, Prospect, Run, Setup, check_instructions};
pub use failure_kind::FailureKind;
pub use help::{Assist, Briefing};
pub use info::{OnFailure, RequestCap, RetryOn, WorldInfo};
pub use json::{Json, json_text, rounded, rounded_point};
pub use kind::{Kind, Map, MapSource, SavedQuestion, WorldKind};
pub use latency::Latency;
pub use messages::{
    Ask, Event, Failure, Frame, Input, Layout, ModelReply, Output, Pause, PauseReason, Pose, Reply, Second, Status,
    Ticket, TimedInput, Usage, WaitReason, Waiting,
};
pub use observation::{Features, Observation, Shape, Sketch, Slots};
pub use outcome::{FailureReason, Outcome, StopReason};
pub use prompt::{Prompt, Question, QuestionKind, Reading, Readings};
pub use refusal::{Refusal, RefusalCode};
pub use result::{RunResult, Score, Tally, usd_from_nano};
pub use scenario::{MAX_EVENTS, Scenario};
pub use stepper::{Stepper, Turn};
pub use wording::Wording;
pub use world::{Effects, MAX_SEED, MapCheck, World, WorldSettings, seeded_rng};
