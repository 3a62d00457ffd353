//! Runs a hunt's recipes, and keeps each run in `hunt.jsonl`.
//!
//! The search and the shrinking follow from the verdicts alone. So a hunt resumes by starting again, and taking the
//! verdicts that it has from the file.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::space::{Recipe, Space};
use crate::eval::explain::is_solvable;
use crate::eval::journal::{Row, whole_line};
use crate::eval::run::Runner;
use crate::eval::scenario::{Cause, Player, run_offline};
use crate::fair::in_parallel;
use crate::input::known_version;
use crate::records::Record;
use crate::sim::{Brain, Output};

const FILE: &str = "hunt.jsonl";
const FORMAT: &str = "jevsim-hunt-runs";
const FORMAT_VERSION: u32 = 1;

/// A recipe, and which time it is run, from 0.
pub type Attempt = (Recipe, u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub cause: Option<Cause>,
    /// It failed, and the oracle passes it.
    pub is_find: bool,
    /// How near it came to failing: the world's closeness, plus the harmful picks and those unlike Rules'.
    pub heat: f64,
}

/// The hunt cannot go on for now, and can be resumed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Halted(pub String);

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    /// A hash of the scenario that it starts from, the brain and the search.
    hunt: String,
}

#[derive(Serialize, Deserialize)]
struct Line {
    attempt: Attempt,
    /// None for a run that was cut short.
    verdict: Option<Verdict>,
    row: Row,
}

struct Entry {
    offset: u64,
    verdict: Option<Verdict>,
    paid_nano_usd: u64,
    requests: u32,
}

pub struct Log {
    path: PathBuf,
    file: File,
    entries: HashMap<Attempt, Entry>,
}

impl Log {
    pub fn open(folder: &Path, fingerprint: &str) -> Result<Self> {
        let (path, name) = (folder.join(FILE), folder.display());
        ensure!(!folder.join("runs.jsonl").exists(), "{name} holds an evaluation; use another --out folder");
        let file = fs::create_dir_all(folder).and_then(|()| File::options().append(true).create(true).open(&path));
        let mut file = file.with_context(|| format!("cannot write to the folder {name}"))?;
        ensure!(
            !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
            "another hunt is at work in {name}; use another --out"
        );
        let (entries, whole_bytes) = Self::read(&path, fingerprint)?;
        // A crash can leave half a line.
        file.set_len(whole_bytes)?;
        if whole_bytes == 0 {
            let header = Header { format: FORMAT.into(), version: FORMAT_VERSION, hunt: fingerprint.into() };
            writeln!(file, "{}", serde_json::to_string(&header)?)?;
        }
        Ok(Self { path, file, entries })
    }

    /// How many runs a folder has finished. It changes nothing.
    pub fn finished_in(folder: &Path, fingerprint: &str) -> Result<u64> {
        let entries =
            if folder.join(FILE).exists() { Self::read(&folder.join(FILE), fingerprint)?.0 } else { HashMap::new() };
        Ok(entries.values().filter(|entry| entry.verdict.is_some()).count() as u64)
    }

    fn read(path: &Path, fingerprint: &str) -> Result<(HashMap<Attempt, Entry>, u64)> {
        let (mut reader, mut entries, name) = (BufReader::new(File::open(path)?), HashMap::new(), path.display());
        let Some(first) = whole_line(&mut reader)? else { return Ok((entries, 0)) };
        let header = serde_json::from_slice(&first).ok().filter(|header: &Header| header.format == FORMAT);
        let header = header.ok_or_else(|| anyhow!("{name} is not from jevsim hunt; use another folder"))?;
        known_version(Some(header.version), FORMAT_VERSION).with_context(|| name.to_string())?;
        ensure!(
            header.hunt == fingerprint,
            "{name} is of a hunt with another brain, map or settings; use another --out folder"
        );
        let mut offset = first.len() as u64;
        for number in 2.. {
            let Some(bytes) = whole_line(&mut reader)? else { break };
            let damaged =
                |_| anyhow!("line {number} of {name} is damaged; delete that line, and its run is done again");
            let line: Line = serde_json::from_slice(&bytes).map_err(damaged)?;
            entries.insert(line.attempt.clone(), line.entry(offset));
            offset += bytes.len() as u64;
        }
        Ok((entries, offset))
    }

    fn row(&self, attempt: &Attempt) -> Result<Option<Row>> {
        let Some(entry) = self.entries.get(attempt) else { return Ok(None) };
        let mut reader = BufReader::new(File::open(&self.path)?);
        reader.seek(SeekFrom::Start(entry.offset))?;
        Ok(Some(serde_json::from_slice::<Line>(&whole_line(&mut reader)?.unwrap_or_default())?.row))
    }

    fn add(&mut self, line: &Line) -> Result<()> {
        let offset = self.file.seek(SeekFrom::End(0))?;
        let written = self.file.write_all(format!("{}\n", serde_json::to_string(line)?).as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        if line.row.paid_nano_usd > 0 {
            self.file.sync_data()?;
        }
        self.entries.insert(line.attempt.clone(), line.entry(offset));
        Ok(())
    }
}

impl Line {
    fn entry(&self, offset: u64) -> Entry {
        Entry {
            offset,
            verdict: self.verdict.clone(),
            paid_nano_usd: self.row.paid_nano_usd,
            requests: self.row.requests,
        }
    }
}

pub struct Trials<'a> {
    pub space: &'a Space,
    pub brain: &'a Brain,
    pub runner: &'a Runner<'a>,
    pub threads: usize,
    pub log: Mutex<Log>,
    pub on_run: &'a (dyn Fn() + Sync),
}

impl Trials<'_> {
    /// The attempts must all differ. The error is `Halted` if one of them could not be finished.
    pub fn verdicts(&self, attempts: &[Attempt]) -> Result<Vec<Verdict>> {
        in_parallel(attempts, self.threads, |attempt| self.verdict(attempt).inspect(|_| (self.on_run)()))
            .into_iter()
            .collect()
    }

    fn verdict(&self, attempt: &Attempt) -> Result<Verdict> {
        if let Some(verdict) = self.log.lock().entries.get(attempt).and_then(|entry| entry.verdict.clone()) {
            return Ok(verdict);
        }
        ensure!(!self.runner.is_stopped(), Halted("It was stopped.".into()));
        let (scenario, earlier) = (self.space.scenario(&attempt.0)?, self.log.lock().row(attempt)?);
        let go = actix::System::new().block_on(async {
            let go = self.runner.go(0, &scenario, self.brain.clone(), earlier).await?;
            if go.is_worth_another() {
                self.runner.go(0, &scenario, self.brain.clone(), Some(go.row)).await
            } else {
                Ok(go)
            }
        })?;
        let (row, evidence) = (&go.row, &go.row.evidence);
        let is_find =
            row.standing.is_judged() && row.cause.as_ref().is_some_and(|cause| cause.fair) && is_solvable(&scenario)?;
        let unlike_rules = 1.0 - evidence.agreed as f64 / evidence.free_choices.max(1) as f64;
        let heat = go.closeness + unlike_rules + evidence.risks_taken as f64 / (evidence.risks_taken as f64 + 3.0);
        let verdict = row.standing.has_ended().then(|| Verdict { cause: row.cause.clone(), is_find, heat });
        let why = row.error.as_ref().map_or("It was stopped.".into(), |(_, message)| message.clone());
        self.log.lock().add(&Line { attempt: attempt.clone(), verdict: verdict.clone(), row: go.row })?;
        Ok(verdict.ok_or(Halted(why))?)
    }

    /// Runs a recipe's first attempt again from its saved answers.
    pub fn replay(&self, recipe: &Recipe, recorded: bool, watch: impl FnMut(&Output)) -> Result<Option<Record>> {
        let row = self.log.lock().row(&(recipe.clone(), 0))?.context("the run is not in the journal")?;
        let player = Player::offline(self.brain.clone(), row.exchanges()?);
        Ok(run_offline(&self.space.scenario(recipe)?, player, recorded, watch)?.record)
    }

    pub fn record(&self, recipe: &Recipe) -> Result<Record> {
        self.replay(recipe, true, |_| {})?.context("the run left no record")
    }

    /// The nano-dollars and the requests of every run in the file.
    pub fn spent(&self) -> (u64, u64) {
        let log = self.log.lock();
        log.entries
            .values()
            .fold((0, 0), |(paid, requests), entry| (paid + entry.paid_nano_usd, requests + u64::from(entry.requests)))
    }
}
