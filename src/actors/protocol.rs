//! The WebSocket's messages. The page's types and validation are generated from these.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::brain::Spending;
use crate::input::{one_line, typed};
use crate::records::{Level, Parent};
use crate::services::BrainOffer;
use crate::sim::{
    Assist, Briefing, Candidate, Decision, Event, Frame, Json, Layout, Pose, Refusal, RefusalCode, RunResult,
};

/// The messages that every world takes. Any other `type` goes to the world as one of its own commands.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    /// Also resumes.
    Start,
    Pause,
    Stop,
    Reset,
    /// Asks again after a failure.
    Retry,
    SetBrain {
        brain: String,
    },
    /// 1, 2 or 4.
    SetSpeed {
        speed: f64,
    },
    SetInstructions {
        text: String,
    },
    /// Picks a candidate by hand: after a fork or a failure, or in place of a pending answer.
    Choose {
        choice: String,
    },
    /// Asks for one `debug_view`.
    GetDebugView,
    #[serde(other)]
    #[schemars(skip)]
    WorldCommand,
}

impl ClientMessage {
    /// The message, and its JSON for the world to read if it is a `WorldCommand`.
    pub fn parse(text: &[u8]) -> Result<(Self, Value), Refusal> {
        let refuse = |cause: String| {
            let cause = one_line(&cause, 200);
            Refusal::new(
                RefusalCode::BadMessage,
                format!("Send a JSON object with a `type`, as docs/protocol.md lists: {cause}"),
            )
        };
        let object = serde_json::from_slice(text).map_err(|error| refuse(error.to_string()))?;
        let value = Value::Object(object);
        Ok((typed(&value).map_err(|problem| refuse(problem.to_string()))?, value))
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage<'a> {
    /// Always first, after a resume too. A `frame` follows, and then what a watcher or a resuming tab has missed.
    /// A watcher gets it again when the session takes another set-up.
    Hello(&'a Hello),
    #[expect(dead_code, reason = "the episode writes it")]
    Frame(&'a Frame),
    /// The world's layout has changed; sent before the frame that it belongs to.
    Layout(&'a Layout),
    /// A model has been asked and has not answered yet.
    Question {
        seq: u32,
        brain: &'a str,
        candidates: &'a [Candidate],
    },
    Decision(&'a Decision),
    Event(&'a Event),
    /// Where the run had been before this client came, oldest first. A long trail takes several messages.
    Trail {
        poses: &'a [Pose],
    },
    /// Sent when any of them changes.
    Controls(&'a Choices),
    /// Sent when the session's spending changes, or that of a budget it shares.
    Budget(&'a BudgetView),
    /// A new idle run replaces the last one, whose `ended` has already been sent.
    Reset,
    Log {
        level: Level,
        message: &'a str,
        /// Milliseconds since 1970, UTC.
        at_ms: u64,
    },
    /// Sent when nothing else has been for two seconds or so.
    Heartbeat,
    /// The world's hidden truth, or null if it hides nothing.
    DebugView {
        view: &'a Option<Value>,
    },
    Ended {
        result: &'a RunResult,
        record: &'a str,
        /// False if the store could not take the record. It can still be exported for a while.
        saved: bool,
    },
    Error {
        code: &'a str,
        message: &'a str,
    },
}

/// The message whose fields are those of a JSON object that is already written.
pub fn tagged(kind: &str, object: &str) -> String {
    [r#"{"type":""#, kind, r#"","#, &object[1..]].concat()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Hello {
    pub session: String,
    /// The secret for `?resume=`. Empty for a watcher.
    pub resume: String,
    pub resume_grace_s: f64,
    pub world: &'static str,
    pub map: String,
    pub map_title: String,
    /// Where to GET the world's scenery for this map.
    pub scenery_url: String,
    pub seed: u64,
    pub assist: Assist,
    pub briefing: Briefing,
    /// The bounds that the session's scenario sets. A run that breaks one has an `unmet` event at its end.
    pub expect: Vec<String>,
    pub steps_per_second: u32,
    #[serde(flatten)]
    pub choices: Choices,
    pub brains: Vec<BrainOffer>,
    pub max_instruction_chars: usize,
    pub budget: BudgetView,
    pub layout: Json,
    /// Things to tell the user, such as why the session is on Rules.
    pub notices: Vec<String>,
    /// Set in a fork. The tab that opens it finds the earlier decisions in the parent's playback.
    pub parent: Option<Parent>,
}

/// What the user has chosen, and can change in mid-run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "Controls")]
pub struct Choices {
    pub brain: String,
    pub speed: u32,
    pub instructions: String,
    pub instructions_version: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Budget")]
pub struct BudgetView {
    pub session_usd: f64,
    /// This UTC day, of the user's budget or the server's, whichever has less left.
    pub today_usd: f64,
    pub daily_usd: f64,
    pub requests: u32,
    pub max_requests: u32,
}

impl BudgetView {
    pub fn of(spending: &Spending) -> Self {
        let (today_usd, daily_usd) = spending.tightest_usd();
        let (requests, max_requests) = (spending.requests(), spending.cap.limit);
        Self { session_usd: spending.spent_usd(), today_usd, daily_usd, requests, max_requests }
    }
}
