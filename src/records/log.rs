//! What is kept of a session: its row in a list, and the lines of its log.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Info,
    Warn,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LogLine {
    /// Counts from 1 in each session.
    pub id: u64,
    pub at_ms: u64,
    pub level: Level,
    pub message: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SessionRow {
    pub id: String,
    /// Null for the operator.
    pub owner: Option<String>,
    pub world: String,
    pub map: String,
    pub brain: String,
    /// The status of its latest frame, or `closed` once it has ended.
    pub status: String,
    pub started_at_ms: u64,
    /// False while it waits for a dropped connection to resume.
    pub connected: bool,
    pub cost_usd: f64,
    /// How late its steps have been over the last second or two.
    #[serde(default)]
    pub lateness_ms: f64,
}
