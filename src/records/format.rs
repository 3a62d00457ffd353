//! The record: the one format that is exported, imported and replayed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sim::{Decision, Event, Layout, Pose, RunResult, Second, Setup, TimedInput};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// Always `jevsim-record`.
    pub format: String,
    pub version: u32,
    pub id: String,
    pub header: Header,
    pub map: MapContent,
    pub inputs: Vec<TimedInput>,
    pub decisions: Vec<Decision>,
    pub events: Vec<Event>,
    pub layouts: Vec<Layout>,
    pub track: Vec<Pose>,
    pub seconds: Vec<Second>,
    pub result: RunResult,
    /// Shows an edit to what replay cannot derive, such as a probability. It is not a signature.
    pub checksum: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// Milliseconds since 1970, UTC.
    pub started_at_ms: u64,
    pub jevsim_version: String,
    pub world: String,
    pub rules_version: u32,
    pub steps_per_second: u32,
    pub map: String,
    pub map_sha256: String,
    pub setup: Setup,
    pub parent: Option<Parent>,
}

/// The record that this one was forked from, and the first decision that they do not share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parent {
    pub record: String,
    pub seq: u32,
}

/// The map's file, whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MapContent {
    Text(String),
    Base64(String),
}

/// A record's row in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub id: String,
    pub started_at_ms: u64,
    /// Null for the operator.
    pub owner: Option<String>,
    pub parent: Option<Parent>,
    /// What it takes in the store, compressed.
    pub bytes: u64,
    #[serde(flatten)]
    pub result: RunResult,
}

/// What a page needs to show a record. Seeking is a look-up in `frames`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Playback {
    pub id: String,
    pub header: Header,
    pub map_title: String,
    pub scenery_url: String,
    pub verified: bool,
    /// Why it was not verified. The frames then come from the pose track.
    pub problem: Option<String>,
    pub frames: Vec<PlaybackFrame>,
    pub layouts: Vec<Layout>,
    /// The world's hidden truth, whenever it changed; empty if it hides nothing.
    pub debug_views: Vec<PlaybackFrame>,
    pub decisions: Vec<Decision>,
    pub events: Vec<Event>,
    /// The text of each version, from 0.
    pub instructions: Vec<String>,
    pub seconds: Vec<Second>,
    pub result: RunResult,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PlaybackFrame {
    pub tick: u32,
    pub state: crate::sim::Json,
}

/// How two records relate.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Comparison {
    pub conditions: Vec<Row>,
    pub results: Vec<Row>,
    /// Requests, tokens, dollars and latency.
    pub costs: Vec<Row>,
    /// The first decisions that differ; null if there are none.
    pub parting: Option<Parting>,
    /// Whether each run had more than one brain.
    pub mixed_brains: [bool; 2],
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Row {
    pub name: String,
    pub values: [String; 2],
    pub same: bool,
}

/// Each side is null if that run had no more decisions.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Parting {
    pub decisions: [Option<Decision>; 2],
}
