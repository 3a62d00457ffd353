//! The server's jobs: who has which, which run now, and which are deleted.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::order::{Order, Outcome, Work};
use super::stored::{FORMAT_VERSION, JobFolder, State, StoredJob};
use crate::clock::{MS_PER_DAY, now_ms};
use crate::config::StorageSettings;
use crate::eval::Progress;
use crate::fair::{self, Turn, Turns, account_of, in_background};
use crate::input::one_line;
use crate::records::new_id;
use crate::services::Services;
use crate::sim::{Json, Refusal, RefusalCode};

/// An account runs one job at a time, and the server this many.
const RUNNING_AT_ONCE: usize = 2;
const MAX_ACTIVE: usize = 32;
const MAX_ACTIVE_PER_ACCOUNT: usize = 4;
const MAX_KEPT_PER_ACCOUNT: usize = 500;

pub struct Jobs {
    folder: PathBuf,
    /// By id, and so from the oldest.
    entries: Mutex<BTreeMap<String, Entry>>,
    running: Turns,
    /// For estimating, comparing and the like, which take seconds.
    pub reading: Turns,
}

#[derive(Clone)]
pub struct Entry {
    pub job: StoredJob,
    /// Of the go that is under way.
    pub progress: Progress,
    pub spent_usd: f64,
    pub interim: Option<Json>,
    stop: watch::Sender<bool>,
}

impl Entry {
    fn new(job: StoredJob) -> Self {
        Self { job, progress: Progress::default(), spent_usd: 0.0, interim: None, stop: watch::Sender::new(false) }
    }

    fn account(&self) -> &str {
        account_of(self.job.owner.as_deref())
    }
}

impl Jobs {
    /// A job that the last server left unfinished spends nothing until somebody resumes it.
    pub fn open(storage: &StorageSettings) -> Self {
        let (folder, mut entries) = (storage.dir.join("jobs"), BTreeMap::new());
        for found in fs::read_dir(&folder).into_iter().flatten().flatten() {
            match JobFolder(found.path()).read() {
                Ok(mut job) => {
                    if job.state.is_active() {
                        (job.state, job.message) = (State::Stopped, Some("The server stopped while it ran.".into()));
                    }
                    entries.insert(job.id.clone(), Entry::new(job));
                }
                Err(error) => tracing::warn!("{error:#}; that job is left out"),
            }
        }
        Self { folder, entries: entries.into(), running: Turns::new(RUNNING_AT_ONCE), reading: Turns::new(2) }
    }

    pub fn folder(&self, id: &str) -> JobFolder {
        JobFolder(self.folder.join(id))
    }

    pub fn find(&self, id: &str) -> Option<Entry> {
        self.entries.lock().get(id).cloned()
    }

    /// The newest first.
    pub fn all(&self) -> Vec<Entry> {
        self.entries.lock().values().rev().cloned().collect()
    }

    /// A job that is not on the list yet.
    pub fn draft(
        &self,
        owner: Option<&str>,
        title: String,
        order: Order,
        brains: Vec<String>,
    ) -> Result<StoredJob, Refusal> {
        if self.entries.lock().values().filter(|entry| entry.account() == account_of(owner)).count()
            >= MAX_KEPT_PER_ACCOUNT
        {
            let message = format!("You have {MAX_KEPT_PER_ACCOUNT} evaluations, which is the limit. Delete some.");
            return Err(Refusal::new(RefusalCode::OverShare, message));
        }
        Ok(StoredJob {
            version: FORMAT_VERSION,
            id: new_id(),
            owner: owner.map(String::from),
            created_at_ms: now_ms(),
            title,
            order,
            state: State::Stopped,
            message: None,
            share_key: None,
            brains,
            cost_usd: 0.0,
            bytes: 0,
            standings: Vec::new(),
        })
    }

    pub fn add(&self, job: StoredJob) -> Result<()> {
        self.folder(&job.id).write(&job)?;
        self.entries.lock().insert(job.id.clone(), Entry::new(job));
        Ok(())
    }

    /// The change holds in memory even if the disk refuses it.
    pub fn change(&self, id: &str, change: impl FnOnce(&mut StoredJob)) -> Result<()> {
        let mut entries = self.entries.lock();
        let Some(entry) = entries.get_mut(id) else { return Ok(()) };
        change(&mut entry.job);
        self.folder(id).write(&entry.job)
    }

    /// Puts a stopped job in line.
    pub fn enqueue(self: &Arc<Self>, id: &str, services: Arc<Services>) -> Result<(), Refusal> {
        let mut entries = self.entries.lock();
        let active: Vec<String> =
            entries.values().filter(|entry| entry.job.state.is_active()).map(|entry| entry.account().into()).collect();
        let stopped = entries.get_mut(id).filter(|entry| entry.job.state == State::Stopped);
        let entry = stopped
            .ok_or_else(|| Refusal::new(RefusalCode::WrongStatus, "Only a stopped evaluation can be resumed."))?;
        if active.iter().filter(|account| *account == entry.account()).count() >= MAX_ACTIVE_PER_ACCOUNT {
            let message =
                format!("You have {MAX_ACTIVE_PER_ACCOUNT} evaluations running or waiting. Let one end, or stop it.");
            return Err(Refusal::new(RefusalCode::OverShare, message));
        }
        if active.len() >= MAX_ACTIVE {
            return Err(Refusal::new(
                RefusalCode::ServerFull,
                "The queue of evaluations is full. Try again when one has ended.",
            ));
        }
        *entry = Entry::new(StoredJob { state: State::Queued, message: None, ..entry.job.clone() });
        actix::spawn(self.clone().wait_and_run(entry.clone(), services));
        Ok(())
    }

    async fn wait_and_run(self: Arc<Self>, entry: Entry, services: Arc<Services>) {
        let (id, mut stop) = (entry.job.id.clone(), entry.stop.subscribe());
        let turn = tokio::select! {
            turn = self.running.wait(entry.account()) => Some(turn),
            _ = stop.wait_for(|&stop| stop) => None,
        };
        let jobs = self.clone();
        let ended = in_background(move || {
            let outcome = turn.map(|turn| jobs.run(&entry, &services, turn));
            jobs.finish(&entry.job.id, outcome.unwrap_or_else(|| Err(anyhow!("It was stopped before its turn came"))));
        });
        if ended.await.is_none() {
            self.finish(&id, Err(anyhow!("It met a fault in jevsim. The server's log says more")));
        }
    }

    fn run(&self, entry: &Entry, services: &Services, _turn: Turn) -> Result<Outcome> {
        let (id, update) = (&entry.job.id, |change: &dyn Fn(&mut Entry)| {
            self.entries.lock().get_mut(&entry.job.id).map_or((), change)
        });
        self.change(id, |job| job.state = State::Running)?;
        let work = Work {
            order: &entry.job.order,
            services,
            account: entry.account(),
            folder: &self.folder(id).out(),
            stop: &entry.stop,
            on_progress: &|progress, spent_usd| {
                update(&|entry| (entry.progress, entry.spent_usd) = (progress, spent_usd))
            },
            on_interim: &|summary| update(&|entry| entry.interim = Some(summary.clone())),
        };
        let outcome = work.run()?;
        self.folder(id).write_result(&outcome.result).map(|()| outcome)
    }

    fn finish(&self, id: &str, outcome: Result<Outcome>) {
        let (bytes, result) = (self.folder(id).bytes(), outcome.as_ref().ok().map(|outcome| outcome.result.value()));
        let halted =
            outcome.map_or_else(|error| Some(format!("{}.", self.without_paths(&error))), |outcome| outcome.halted);
        // First, so that a job that is over never shows figures from before its end.
        self.entries.lock().get_mut(id).into_iter().for_each(|entry| entry.interim = None);
        let saved = self.change(id, |job| {
            result.iter().for_each(|result| job.note_result(result));
            (job.state, job.message, job.bytes) =
                (if halted.is_some() { State::Stopped } else { State::Done }, halted, bytes);
        });
        saved.unwrap_or_else(|error| tracing::error!("{error:#}"));
    }

    /// An error as a user may see it, who has no business knowing where the server keeps its files.
    pub fn without_paths(&self, error: &anyhow::Error) -> String {
        one_line(format!("{error:#}").replace(&*self.folder.to_string_lossy(), "jobs").trim_end_matches('.'), 1500)
    }

    /// Stops those of the active jobs that `is_meant` picks.
    pub fn stop_where(&self, is_meant: impl Fn(&StoredJob) -> bool) {
        self.entries
            .lock()
            .values()
            .filter(|entry| is_meant(&entry.job))
            .for_each(|entry| _ = entry.stop.send_replace(true));
    }

    pub fn any_active(&self, is_meant: impl Fn(&StoredJob) -> bool) -> bool {
        self.entries.lock().values().any(|entry| entry.job.state.is_active() && is_meant(&entry.job))
    }

    /// False if it is active.
    pub fn delete(&self, id: &str) -> Result<bool> {
        let mut entries = self.entries.lock();
        if entries.get(id).is_none_or(|entry| entry.job.state.is_active()) {
            return Ok(false);
        }
        entries.remove(id);
        drop(entries);
        Ok(fs::remove_dir_all(self.folder(id).0).map(|()| true)?)
    }

    /// Gives one owner's jobs to another, and revokes their links.
    pub fn move_owner(&self, from: &str, to: &str) -> Result<()> {
        let mut owned = self.all().into_iter().filter(|entry| entry.job.owner.as_deref() == Some(from));
        owned.try_for_each(|entry| {
            self.change(&entry.job.id, |job| (job.owner, job.share_key) = (Some(to.into()), None))
        })
    }

    /// Deletes the jobs that are too old, and then the oldest of each account that is over its share. An account's
    /// newest job is spared by the limit on size, so that a result can always be seen.
    pub fn enforce_retention(&self, storage: &StorageSettings) -> Result<()> {
        let (all, mut totals, mut kept) = (self.all(), BTreeMap::<&str, u64>::new(), BTreeMap::<&str, u64>::new());
        all.iter().for_each(|entry| *totals.entry(entry.account()).or_default() += entry.job.bytes);
        let limit_bytes = Some((storage.max_size_mb * 1e6) as u64).filter(|&limit| limit > 0);
        let share_bytes =
            limit_bytes.and_then(|limit| fair::share(limit, totals.values().copied())).unwrap_or(u64::MAX);
        let max_age_ms =
            Some((storage.max_age_days * MS_PER_DAY as f64) as u64).filter(|&age| age > 0).unwrap_or(u64::MAX);
        for entry in &all {
            let newer_bytes = kept.get(entry.account()).copied();
            let is_over_share = newer_bytes.is_some_and(|newer_bytes| newer_bytes + entry.job.bytes > share_bytes);
            kept.insert(entry.account(), newer_bytes.unwrap_or(0) + entry.job.bytes);
            if is_over_share || now_ms().saturating_sub(entry.job.created_at_ms) > max_age_ms {
                self.delete(&entry.job.id)?;
            }
        }
        Ok(())
    }
}
