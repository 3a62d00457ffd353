//! Opening the database, reading it and changing it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeBounds;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sled::IVec;

use super::error::StoreError;
use super::folder::Folder;
use super::salvage::Salvage;
use super::sled_files::SEGMENT_BYTES;
use super::survey::Survey;
use super::tables::Table;
use super::usage::{Item, StorageUse};

const CACHE_BYTES: u64 = 6 << 20;
/// A server that opens this much says why it is not listening yet.
const SLOW_TO_OPEN_BYTES: u64 = 100_000_000;
const BYTES_PER_READ: usize = 256;
/// A page holds up to 20 values, and sled gives one of over 128 KiB a file of its own. Such a page escapes the cache's
/// limit, and if its file cannot be written, sled never flushes again.
pub(super) const MAX_VALUE_BYTES: usize = 6000;
/// How long a reopening waits for readers to let go of the database that failed.
const CLOSE_DEADLINE: Duration = Duration::from_secs(2);

pub(super) type Entry = (IVec, IVec);

pub struct Db {
    /// An error while sled cannot be opened again after a failure.
    tree: RwLock<Result<Arc<sled::Db>, StoreError>>,
    pub(super) usage: Mutex<StorageUse>,
    /// The records that were sealed since the last flush.
    unlisted: Mutex<Vec<String>>,
    /// The first damage that was met while reading.
    damage: Arc<OnceLock<StoreError>>,
    pub(super) folder: Folder,
}

/// Opens sled only if that will lose nothing. If it would, the files are left as they are.
fn open_sled(folder: &Folder) -> Result<(Arc<sled::Db>, StorageUse)> {
    let survey = Survey::of(folder)?;
    let lacks = |id: &String| StoreError::Damaged(format!("the record {id} is missing"));
    if let Some(damage) = survey.damage.first() {
        return Err(StoreError::Damaged(damage.clone()).into());
    }
    if survey.is_in_doubt {
        let salvage = Salvage::read(folder, &survey)?;
        folder.listed_records().iter().find(|id| !salvage.has_record(id)).map_or(Ok(()), |id| Err(lacks(id)))?;
    }
    folder.raise_version().map_err(StoreError::from)?;
    // After a kill while opening, sled would take its own half-written snapshot for a whole one.
    for entry in fs::read_dir(&folder.path)?.flatten() {
        if entry.path().extension().is_some_and(|extension| extension == "generating") {
            fs::remove_file(entry.path())?;
        }
    }
    // Replaying the log keeps one core busy, so the list is read on another.
    let (listed, opened) = std::thread::scope(|scope| {
        let listed = scope.spawn(|| folder.listed_records());
        let opened = open_and_count(folder);
        (listed.join().expect("reading the list cannot fail"), opened)
    });
    let (tree, usage, records) = opened?;
    listed.difference(&records).next().map_or(Ok(()), |id| Err(lacks(id)))?;
    drop(listed);
    folder.rewrite_list(&records).map_err(StoreError::from)?;
    Ok((tree.into(), usage))
}

/// Also gives the ids of the records.
fn open_and_count(folder: &Folder) -> Result<(sled::Db, StorageUse, BTreeSet<String>)> {
    let config = sled::Config::new().path(&folder.path).cache_capacity(CACHE_BYTES);
    let opened = catch_unwind(AssertUnwindSafe(|| config.open()));
    let tree = opened.map_err(|_| StoreError::Damaged("sled cannot open it".into()))?.map_err(StoreError::from)?;
    let (mut usage, mut records) = (StorageUse::default(), Vec::new());
    for value in tree.scan_prefix(Table::Item.key(&[])).values() {
        let item: Item = serde_json::from_slice(&value.map_err(StoreError::from)?)?;
        usage.add(&item);
        records.extend(item.is_record().then_some(item.id));
    }
    Ok((tree, usage, records.into_iter().collect()))
}

/// Keeps the first damage in `noted`, for the server's health.
fn noting(noted: &OnceLock<StoreError>, error: impl Into<StoreError>) -> anyhow::Error {
    let error = error.into();
    if matches!(error, StoreError::Damaged(_)) {
        noted.get_or_init(|| error.clone());
    }
    error.into()
}

impl Db {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let folder = Folder::lock(path)?;
        if let bytes @ SLOW_TO_OPEN_BYTES.. = folder.log_file_bytes() {
            let (size, path) = (bytesize::ByteSize(bytes).display().si(), path.display());
            tracing::info!(
                "checking and opening the {size} of records and logs in {path}, which takes some seconds for each GB"
            );
        }
        let (tree, usage) = open_sled(&folder).map_err(|error| match error.downcast_ref() {
            Some(StoreError::Damaged(damage)) => anyhow!(
                "the store in {} is damaged: {damage}. `jevsim store check` says what is lost, and `jevsim store repair` \
                 saves the rest and keeps these files",
                path.display()
            ),
            _ => error.context(format!("cannot open the database in {}", path.display())),
        })?;
        let (unlisted, damage) = Default::default();
        Ok(Self { tree: RwLock::new(Ok(tree)), usage: usage.into(), unlisted, damage, folder })
    }

    /// Once a write has failed, sled takes no more until it is opened again. What was not flushed may be gone then.
    pub(super) fn reopen(&self) -> Result<()> {
        self.folder.try_writing()?;
        let mut tree = self.tree.write();
        *tree = Err(StoreError::Unwritable("the database cannot be opened again after a failed write".into()));
        let began = Instant::now();
        while self.folder.is_log_in_use() && began.elapsed() < CLOSE_DEADLINE {
            std::thread::sleep(Duration::from_millis(10));
        }
        let (opened, usage) = open_sled(&self.folder)?;
        (*tree, *self.usage.lock()) = (Ok(opened), usage);
        self.unlisted.lock().clear();
        Ok(())
    }

    fn tree(&self) -> Result<Arc<sled::Db>> {
        Ok(self.tree.read().clone()?)
    }

    /// When a write fails in the background, sled may not wake a flush that waits for it. Another flush does.
    pub(super) fn wake_failed_flush(&self) {
        if let Some(tree) = self.tree().ok().filter(|tree| tree.context.global_error().is_err()) {
            let _ = tree.flush();
        }
    }

    pub(super) fn flush(&self) -> Result<()> {
        let tree = self.tree()?;
        tree.flush().and_then(|_| tree.context.global_error()).map_err(|error| self.failed(error))?;
        let log_end = (tree.context.pagecache.log.stable_offset() + 1) as u64;
        // If the log ends in a segment's padding, sled takes the padding back when it opens, so that is not marked.
        if !log_end.is_multiple_of(SEGMENT_BYTES) {
            self.folder.mark_flushed(log_end).map_err(StoreError::from)?;
        }
        let sealed = std::mem::take(&mut *self.unlisted.lock());
        if !sealed.is_empty() {
            self.folder.list(&sealed).map_err(StoreError::from)?;
        }
        Ok(())
    }

    /// Takes a record off the list of those that must be there, before it is deleted.
    pub(super) fn unlist(&self, id: &str) -> Result<(), StoreError> {
        self.unlisted.lock().retain(|sealed| sealed != id);
        Ok(self.folder.unlist(id)?)
    }

    fn failed(&self, error: sled::Error) -> anyhow::Error {
        noting(&self.damage, error)
    }

    pub(super) fn damaged(&self, what: String) -> anyhow::Error {
        noting(&self.damage, StoreError::Damaged(what))
    }

    pub(super) fn damage(&self) -> Option<StoreError> {
        self.damage.get().cloned()
    }

    pub(super) fn get_bytes(&self, key: &[u8]) -> Result<Option<IVec>> {
        self.tree()?.get(key).map_err(|error| self.failed(error))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>> {
        Ok(self.get_bytes(key)?.map(|value| serde_json::from_slice(&value)).transpose()?)
    }

    fn entries(&self, iter: Result<sled::Iter>) -> impl DoubleEndedIterator<Item = Result<Entry>> + use<> {
        let (iter, error) = iter.map_or_else(|error| (None, Some(Err(error))), |iter| (Some(iter), None));
        let damage = self.damage.clone();
        iter.into_iter().flatten().map(move |entry| entry.map_err(|error| noting(&damage, error))).chain(error)
    }

    pub(super) fn scan(&self, prefix: &[u8]) -> impl DoubleEndedIterator<Item = Result<Entry>> + use<> {
        self.entries(self.tree().map(|tree| tree.scan_prefix(prefix)))
    }

    pub(super) fn range<R: RangeBounds<Vec<u8>>>(
        &self,
        keys: R,
    ) -> impl DoubleEndedIterator<Item = Result<Entry>> + use<R> {
        self.entries(self.tree().map(|tree| tree.range(keys)))
    }

    /// The values under a prefix, in the order of their keys.
    pub(super) fn values<T: DeserializeOwned>(&self, prefix: &[u8]) -> impl Iterator<Item = Result<T>> + use<T> {
        self.scan(prefix).map(|entry| Ok(serde_json::from_slice(&entry?.1)?))
    }

    pub(super) fn has_several(&self, prefix: &[u8]) -> Result<bool> {
        Ok(self.scan(prefix).take(2).collect::<Result<Vec<_>>>()?.len() == 2)
    }

    pub(super) fn change(&self) -> Change<'_> {
        Change { db: self, writes: BTreeMap::new(), bytes: 0 }
    }

    /// The last day on which a budget was used, and the nano-dollars spent on it.
    pub fn spend(&self, budget: &str) -> Result<(u32, u64)> {
        Ok(self.get(&Table::Spend.key(&[budget.as_bytes()]))?.unwrap_or_default())
    }
}

/// Writes that happen together or not at all.
pub(super) struct Change<'a> {
    pub db: &'a Db,
    /// `None` removes the key.
    writes: BTreeMap<Vec<u8>, Option<IVec>>,
    pub bytes: usize,
}

impl Change<'_> {
    fn set(&mut self, key: Vec<u8>, value: Option<IVec>) {
        self.bytes += key.len() + value.as_ref().map_or(0, |value| value.len());
        self.writes.insert(key, value);
    }

    /// The value as it will be after this change.
    pub fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>> {
        match self.writes.get(key) {
            Some(value) => Ok(value.as_ref().map(|value| serde_json::from_slice(value)).transpose()?),
            None => self.db.get(key),
        }
    }

    /// Gives the bytes that it takes.
    pub fn put(&mut self, key: Vec<u8>, value: &impl Serialize) -> u64 {
        let before = self.bytes;
        self.set(key, Some(serde_json::to_vec(value).expect("our own types have string keys").into()));
        (self.bytes - before) as u64
    }

    pub fn mark(&mut self, key: Vec<u8>) {
        self.set(key, Some(IVec::default()));
    }

    pub fn remove(&mut self, key: Vec<u8>) {
        self.set(key, None);
    }

    pub fn remove_prefix(&mut self, prefix: &[u8]) -> Result<()> {
        self.db.scan(prefix).try_for_each(|entry| entry.map(|(key, _)| self.remove(key.to_vec())))
    }

    pub fn put_pieces(&mut self, table: Table, name: &str, offset: u64, compressed: &[u8]) {
        for (at, piece) in (offset..).step_by(MAX_VALUE_BYTES).zip(compressed.chunks(MAX_VALUE_BYTES)) {
            self.set(table.piece_key(name, at), Some(piece.into()));
        }
    }

    pub fn apply(self) -> Result<()> {
        let Self { db, writes, bytes } = self;
        if writes.is_empty() {
            return Ok(());
        }
        db.folder.check_room(bytes as u64)?;
        let (tree, mut batch, mut items) = (db.tree()?, sled::Batch::default(), Vec::new());
        for (key, value) in &writes {
            if Table::Item.holds(key) {
                let after = value.as_ref().map(|value| serde_json::from_slice::<Item>(value)).transpose()?;
                items.push((db.get::<Item>(key)?, after));
            }
            match value {
                Some(value) => batch.insert(&key[..], value),
                None => batch.remove(&key[..]),
            }
        }
        tree.apply_batch(batch).map_err(|error| db.failed(error))?;
        let mut usage = db.usage.lock();
        for (before, after) in items {
            before.inspect(|item| usage.remove(item));
            let added = after.inspect(|item| usage.add(item));
            db.unlisted.lock().extend(added.filter(Item::is_record).map(|item| item.id));
        }
        drop(usage);
        // sled holds a part of its cache to the limit only at every 64th use, which leaves the last minute of writes in
        // memory. Reading a key again, more often the larger its value, brings that turn forward.
        for (key, value) in &writes {
            let reads = value.as_ref().map_or(0, |value| value.len() / BYTES_PER_READ);
            (0..reads.min(64)).try_for_each(|_| tree.contains_key(key).map(drop)).map_err(|error| db.failed(error))?;
        }
        Ok(())
    }
}
