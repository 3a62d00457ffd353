//! The sled store: records, logs and the spend ledger. Anyone may read it; one thread writes.

mod compression;
mod db;
mod error;
mod folder;
mod import;
mod listing;
mod logs;
mod names;
mod open_run;
mod owners;
mod recorder;
mod repair;
mod retention;
mod runs;
mod salvage;
mod sled_files;
mod survey;
mod tables;
mod usage;
mod writer;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::rt::task::spawn_blocking;
use anyhow::{Context, Result};
use parking_lot::Mutex;

pub use db::Db;
pub use error::StoreError;
pub use import::Imported;
pub use listing::Filter;
pub use logs::SessionLog;
pub use names::NameHolder;
pub use open_run::TapeReader;
pub use owners::Shares;
pub use recorder::Recorder;
pub use repair::{Findings, check, repair};

use super::Record;
use crate::config::StorageSettings;
use crate::fair::Pool;
use import::WholeRecord;
use open_run::OpenRun;
use tables::Table;
use writer::{Writer, log_failure};

/// The memory for what waits to be written, which accounts share. Tapes wait compressed.
const QUEUED_TAPE_BYTES: u64 = 128 << 20;
const QUEUED_LOG_BYTES: u64 = 32 << 20;
/// How long a server that is stopping gives a failed disk to come back.
const LAST_TRY: Duration = Duration::from_secs(3);

pub struct Store {
    pub db: Arc<Db>,
    writer: Writer,
    queued_tapes: Arc<Pool>,
    queued_logs: Arc<Pool>,
    /// By id, the runs that are not yet sealed on disk.
    open_runs: Arc<Mutex<HashMap<String, Arc<OpenRun>>>>,
    /// By budget.
    spend: Arc<Mutex<HashMap<String, LatestSpend>>>,
}

struct LatestSpend {
    day: u32,
    nano_usd: u64,
    /// Whether a task that will write it has yet to take its turn.
    is_queued: bool,
}

impl Store {
    pub fn open(storage_dir: &Path) -> Result<Arc<Self>> {
        repair::finish_repair(storage_dir)?;
        let db = Arc::new(Db::open(&storage_dir.join(repair::DB_FOLDER))?);
        let ready = db.complete_items().and_then(|()| db.seal_open_runs()).and_then(|()| db.flush());
        ready.with_context(|| format!("cannot open the database in {}", db.folder.path.display()))?;
        let (queued_tapes, queued_logs) = (Pool::new(QUEUED_TAPE_BYTES), Pool::new(QUEUED_LOG_BYTES));
        let (open_runs, spend) = Default::default();
        Ok(Arc::new(Self { writer: Writer::start(db.clone())?, db, queued_tapes, queued_logs, open_runs, spend }))
    }

    pub fn queued_bytes(&self) -> u64 {
        self.queued_tapes.total() + self.queued_logs.total()
    }

    /// What the sealed records, their maps and the logs take, as `storage.max_size_mb` counts it.
    pub fn stored_bytes(&self) -> u64 {
        self.db.usage.lock().total_bytes()
    }

    /// False while the account has filled its share of the writer's queue, and should add no more to it.
    pub fn has_room(&self, account: &str) -> bool {
        self.queued_tapes.has_room(account, 1)
    }

    /// What keeps the store from saving or reading all that it should.
    pub fn trouble(&self) -> Option<String> {
        let unwritable = self.writer.outage().or_else(|| self.db.folder.check_room(0).err());
        match self.db.damage().or(unwritable)? {
            StoreError::Unwritable(cause) => Some(format!("{cause}, so runs wait in memory until they can be saved")),
            damaged => Some(damaged.to_string()),
        }
    }

    /// Waits until all that was handed over before is on disk.
    pub async fn flush(&self) -> Result<()> {
        self.writer.flush().await
    }

    /// The last flush of a server that is stopping. Its error says how many runs are lost.
    pub async fn close(&self) -> Result<()> {
        let began = Instant::now();
        loop {
            match self.flush().await {
                Err(_) if began.elapsed() < LAST_TRY => tokio::time::sleep(Duration::from_millis(100)).await,
                flushed => {
                    return flushed.with_context(|| format!("{} runs are not saved", self.open_runs.lock().len()));
                }
            }
        }
    }

    /// Waits until the log lines and session rows that were handed over before can be read, unless the disk has failed.
    pub async fn catch_up(&self) {
        let _ = self.writer.durably(|_| Ok(())).await;
    }

    fn open_run(&self, id: &str) -> Option<Arc<OpenRun>> {
        self.open_runs.lock().get(id).cloned()
    }

    /// `None` if no run has this id, be it sealed or open.
    pub fn owner_of(&self, id: &str) -> Result<Option<Option<String>>> {
        match self.open_run(id) {
            Some(run) => Ok(Some(run.head.lock().owner.clone())),
            None => Ok(self.db.head(id)?.map(|head| head.owner)),
        }
    }

    pub async fn set_share_key(&self, id: String, key: Option<String>) -> Result<()> {
        self.writer.durably(move |db| db.set_share_key(&id, key)).await
    }

    /// A run that has ended, whether it is saved yet or not.
    pub fn record(&self, id: &str) -> Result<Option<Record>> {
        self.open_run(id).map_or_else(|| self.db.record(id), |run| run.record(&self.db))
    }

    /// The tape of any run, as far as its recorder has handed it over.
    pub fn tape(&self, id: &str) -> Result<Option<TapeReader>> {
        match self.open_run(id) {
            Some(run) => Ok(Some(run.tape_so_far(&self.db))),
            None => {
                Ok(self.db.summary(id)?.map(|summary| open_run::read_tape(&self.db, id, summary.bytes, Vec::new())))
            }
        }
    }

    pub async fn import(
        self: &Arc<Self>,
        record: Record,
        owner: Option<String>,
        settings: &StorageSettings,
    ) -> Result<Imported> {
        // A run that waits for the disk may be this very record, exported during an outage.
        if self.open_run(&record.id).is_some() {
            self.flush().await?;
        }
        let store = self.clone();
        let prepare = move || -> Result<_> {
            if let Some((stored, summary)) = store.db.record(&record.id)?.zip(store.db.summary(&record.id)?) {
                let is_same =
                    record.checksum == stored.checksum && record.computed_checksum() == stored.computed_checksum();
                return Ok(Err(if is_same { Imported::AlreadyThere(summary) } else { Imported::Conflict }));
            }
            let map = record.map_source()?;
            let map_bytes = compression::compress(&map.bytes).len() as u64;
            Ok(Ok((WholeRecord::new(record, owner), map, map_bytes)))
        };
        let limit_bytes = retention::limit_bytes(settings);
        match spawn_blocking(prepare).await?? {
            Ok((record, map, map_bytes)) => {
                self.writer.durably(move |db| db.import(record, &map, map_bytes, limit_bytes)).await
            }
            Err(known) => Ok(known),
        }
    }

    /// False if there is no such record.
    pub async fn delete(&self, id: String) -> Result<bool> {
        // In its account's queue, a run that is still being sealed is deleted after that.
        let queue = self.open_run(&id).map(|run| run.account.clone());
        self.writer.durably_in(queue, move |db| db.delete_run(&id)).await
    }

    /// Deletes what the settings say is too old or too much, a little at a time so that runs keep being written.
    pub async fn enforce_retention(&self, settings: &StorageSettings) -> Result<()> {
        let mut has_more =
            (settings.max_age_days > 0.0 || settings.max_size_mb > 0.0) && self.writer.outage().is_none();
        while has_more {
            let settings = settings.clone();
            has_more = self.writer.durably(move |db| db.delete_some_expired(&settings)).await?;
        }
        Ok(())
    }

    /// A budget has at most one task in the queue, so this is never refused. It is flushed at once, so that killing the
    /// server does not refill a budget.
    pub fn note_spend(&self, budget: &str, day: u32, nano_usd: u64) {
        let latest = LatestSpend { day, nano_usd, is_queued: true };
        if self.spend.lock().insert(budget.into(), latest).is_some_and(|before| before.is_queued) {
            return;
        }
        let (spend, budget) = (self.spend.clone(), budget.to_owned());
        let write = move |change: &mut db::Change| {
            if let Some(latest) = spend.lock().get_mut(&budget) {
                change.put(Table::Spend.key(&[budget.as_bytes()]), &(latest.day, latest.nano_usd));
                latest.is_queued = false;
            }
            Ok(())
        };
        self.writer.soon(None, write, log_failure);
        self.writer.hurry();
    }
}
