//! A job on disk: `job.json`, its latest `result.json`, and in `out/` the folder that the command line would make.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::order::Order;
use crate::eval::write_whole;
use crate::input::known_version;
use crate::sim::Json;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredJob {
    pub version: u32,
    pub id: String,
    /// Null for the operator.
    pub owner: Option<String>,
    pub created_at_ms: u64,
    pub title: String,
    pub order: Order,
    pub state: State,
    /// Why it is stopped.
    pub message: Option<String>,
    pub share_key: Option<String>,
    /// The names of its brains, and what it has spent in all its goes.
    pub brains: Vec<String>,
    pub cost_usd: f64,
    /// What it takes on the disk.
    pub bytes: u64,
    /// For a whole gauntlet that is done: each brain's row on the leaderboard.
    pub standings: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    /// It has more to do, and can be resumed.
    Stopped,
    Done,
}

#[derive(Clone)]
pub struct JobFolder(pub PathBuf);

impl State {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl StoredJob {
    /// Takes from an evaluation's summary or a hunt's result what the lists show.
    pub fn note_result(&mut self, result: &Value) {
        let brains = result["brains"].as_object().into_iter().flatten();
        self.cost_usd = brains
            .clone()
            .map(|(_, figures)| figures)
            .chain([result])
            .filter_map(|part| part["cost_usd"].as_f64())
            .sum();
        let standing = |(brain, figures): (&String, &Value)| {
            let mut row =
                json!({ "brain": brain, "latency_ms": figures["latency_ms"]["p50"], "edition": result["gauntlet"] });
            ["kind", "index", "index_ci", "abilities", "cost_usd"]
                .into_iter()
                .for_each(|key| row[key] = figures[key].clone());
            row
        };
        let is_whole_gauntlet = result["gauntlet"]["is_whole"] == true && result["unfinished"] == 0;
        self.standings = brains.filter(|_| is_whole_gauntlet).map(standing).collect();
    }
}

impl JobFolder {
    pub fn out(&self) -> PathBuf {
        self.0.join("out")
    }

    pub fn read(&self) -> Result<StoredJob> {
        let path = self.0.join("job.json");
        let read = || -> Result<StoredJob> {
            let file: Value = serde_json::from_slice(&fs::read(&path)?)?;
            known_version(file["version"].as_u64().and_then(|version| version.try_into().ok()), FORMAT_VERSION)?;
            Ok(serde_json::from_value(file)?)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn write(&self, job: &StoredJob) -> Result<()> {
        write_whole(&self.0.join("job.json"), &serde_json::to_vec_pretty(job)?)
    }

    pub fn result(&self) -> Option<Json> {
        serde_json::from_slice(&fs::read(self.0.join("result.json")).ok()?).ok()
    }

    pub fn write_result(&self, result: &Json) -> Result<()> {
        write_whole(&self.0.join("result.json"), result.text().as_bytes())
    }

    pub fn bytes(&self) -> u64 {
        bytes_in(&self.0)
    }
}

fn bytes_in(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let bytes = |entry: fs::DirEntry| {
        entry.metadata().map_or(0, |found| if found.is_dir() { bytes_in(&entry.path()) } else { found.len() })
    };
    entries.map(bytes).sum()
}
