//! The sled store: records, logs and the spend ledger. Anyone may read it; one thread writes.

mod compression;
mod db;
mod listing;
mod logs;
mod recorder;
mod retention;
mod runs;
mod writer;

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

pub use db::Db;
pub use listing::Filter;
pub use logs::SessionLog;
pub use recorder::Recorder;
pub use runs::Imported;

use super::{Record, Summary};
use crate::config::StorageSettings;
use recorder::Unsaved;
use writer::Writer;

pub struct Store {
    pub db: Arc<Db>,
    writer: Writer,
    /// Runs that the store could not take, newest last.
    unsaved: Mutex<VecDeque<Arc<Unsaved>>>,
    /// Spending that is still to be written, by budget.
    unwritten_spend: Arc<Mutex<HashMap<String, (u32, u64)>>>,
}

impl Store {
    pub fn open(dir: &Path) -> Result<Arc<Self>> {
        let db = Arc::new(Db::open(&dir.join("db"))?);
        db.seal_all_open_runs()?;
        let (unsaved, unwritten_spend) = Default::default();
        Ok(Arc::new(Self { writer: Writer::start(db.clone())?, db, unsaved, unwritten_spend }))
    }

    pub fn queued_bytes(&self) -> usize {
        self.writer.queued_bytes()
    }

    /// Waits until all that was handed over before is on disk.
    pub async fn flush(&self) -> Result<()> {
        self.writer.durably(|_| Ok(())).await
    }

    /// Waits until all that was handed over before can be read.
    pub async fn catch_up(&self) {
        // What could not be written is missing from what is read, and has been logged.
        let _ = self.flush().await;
    }

    /// `None` if no run has this id, be it sealed, open or unsaved.
    pub fn owner_of(&self, id: &str) -> Result<Option<Option<String>>> {
        let unsaved = self.unsaved.lock().iter().find(|unsaved| unsaved.id == id).map(|unsaved| unsaved.owner.clone());
        unsaved.map_or_else(|| Ok(self.db.head(id)?.map(|head| head.owner)), |owner| Ok(Some(owner)))
    }

    pub async fn set_share_key(&self, id: String, key: Option<String>) -> Result<()> {
        self.writer.durably(move |db| db.set_share_key(&id, key)).await
    }

    /// A sealed or unsaved record, and its owner.
    pub fn record(&self, id: &str) -> Result<Option<(Record, Option<String>)>> {
        let unsaved = self.unsaved.lock().iter().find(|unsaved| unsaved.id == id).cloned();
        match unsaved {
            Some(unsaved) => Ok(Some((unsaved.regenerate()?, unsaved.owner.clone()))),
            None => self.db.record(id),
        }
    }

    pub async fn import(&self, record: Record, owner: Option<String>) -> Result<(Imported, Summary)> {
        let id = record.id.clone();
        let prepared = actix_web::rt::task::spawn_blocking(move || runs::Import::new(record, owner)).await??;
        let imported = self.writer.durably(move |db| db.import(prepared)).await?;
        self.unsaved.lock().retain(|unsaved| unsaved.id != id);
        Ok(imported)
    }

    /// False if there is no such record.
    pub async fn delete(&self, id: String) -> Result<bool> {
        self.unsaved.lock().retain(|unsaved| unsaved.id != id);
        self.writer.durably(move |db| db.delete_run(&id)).await
    }

    /// Deletes what the settings say is too old or too much, a little at a time so that runs keep being written.
    pub async fn enforce_retention(&self, settings: &StorageSettings) -> Result<()> {
        if settings.max_age_days == 0.0 && settings.max_size_mb == 0.0 {
            return Ok(());
        }
        loop {
            let settings = settings.clone();
            if !self.writer.durably(move |db| db.delete_some_expired(&settings)).await? {
                return Ok(());
            }
        }
    }

    /// Only the latest figure of each budget waits in the queue, so this is never refused. It is flushed at once, so
    /// that killing the server does not refill a budget.
    pub fn note_spend(&self, budget: &str, day: u32, nano_usd: u64) {
        if self.unwritten_spend.lock().insert(budget.into(), (day, nano_usd)).is_none() {
            let (unwritten, budget) = (self.unwritten_spend.clone(), budget.to_owned());
            drop(self.writer.durably(move |db| {
                let spend = unwritten.lock().remove(&budget);
                let written = spend.map_or(Ok(()), |spend| db.set_spend(&budget, spend));
                written.inspect_err(|error| tracing::error!("cannot write the day's spending: {error:#}"))
            }));
        }
    }
}
