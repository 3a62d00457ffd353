//! Opening the database, and how its keys are laid out. All is in one tree, so that any change is one atomic batch.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::compression::decompress;

/// 2 compresses with a dictionary.
const STORE_VERSION: u32 = 2;
const CACHE_BYTES: u64 = 6 << 20;
const BYTES_PER_READ: usize = 256;
/// Larger values escape sled's cache limit.
const MAX_VALUE_BYTES: usize = 16 << 10;

/// The first byte of a key. The rest is its parts, each ended by a zero; numbers are big-endian, so that they sort.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Table {
    /// Record id, number: a piece of its tape, which is a series of zstd frames.
    Tape = b'c',
    /// Record id: `Head`.
    Head = b'h',
    /// Record id: nothing, while it is unsealed.
    Open = b'o',
    /// Start time, record id: `Summary`.
    Summary = b's',
    /// Group: `Facets`. A group is the records that no filter can tell apart.
    Group = b'G',
    /// Group, start time, record id: nothing.
    Member = b'g',
    /// Map hash, number: a piece of the compressed map.
    Map = b'm',
    /// Map hash, record id: nothing.
    MapUse = b'u',
    /// Session id: `SessionRow`.
    Session = b'n',
    /// Session id, number of its last line: a list of `LogLine`.
    Log = b'l',
    /// Record id: the key of its read-only link.
    Share = b'k',
    /// Budget: a day and the nano-dollars spent on it.
    Spend = b'p',
    /// The bytes that all sealed records take.
    TotalBytes = b't',
}

impl Table {
    pub fn key(self, parts: &[&[u8]]) -> Vec<u8> {
        let ended = parts.iter().flat_map(|part| part.iter().copied().chain([0]));
        [self as u8].into_iter().chain(ended).collect()
    }
}

pub struct Db {
    pub(super) tree: sled::Db,
    _lock: File,
}

impl Db {
    pub(super) fn open(dir: &Path) -> Result<Self> {
        let cannot = || format!("cannot open the database in {}; check `storage.dir`", dir.display());
        fs::create_dir_all(dir).with_context(cannot)?;
        let is_current = has_current_version(dir)?;
        let lock = File::create(dir.join("jevsim.lock")).with_context(cannot)?;
        if lock.try_lock().is_err() {
            bail!("the database in {} is locked by another jevsim; stop it, or set `storage.dir`", dir.display());
        }
        // An older store needs only its number raised, which keeps an older jevsim from misreading what is added.
        if !is_current {
            fs::write(dir.join("jevsim.version"), format!("{STORE_VERSION}\n")).with_context(cannot)?;
        }
        // After a kill while opening, sled would take its own half-written snapshot for a whole one.
        for entry in fs::read_dir(dir).with_context(cannot)?.flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(entry.path()).with_context(cannot)?;
            }
        }
        Ok(Self {
            tree: sled::Config::new().path(dir).cache_capacity(CACHE_BYTES).open().with_context(cannot)?,
            _lock: lock,
        })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>> {
        Ok(self.tree.get(key)?.map(|value| serde_json::from_slice(&value)).transpose()?)
    }

    pub(super) fn has_prefix(&self, prefix: &[u8]) -> Result<bool> {
        Ok(self.tree.scan_prefix(prefix).next().transpose()?.is_some())
    }

    /// Joins and decompresses what `Change::put_pieces` wrote.
    pub(super) fn read_pieces(&self, table: Table, name: &str) -> Result<Vec<u8>> {
        let pieces = self.tree.scan_prefix(table.key(&[name.as_bytes()])).values().collect::<Result<Vec<_>, _>>()?;
        decompress(&pieces.concat())
    }

    pub(super) fn change(&self) -> Change<'_> {
        Change { db: self, writes: Vec::new(), grown_bytes: 0 }
    }

    pub(super) fn total_bytes(&self) -> Result<u64> {
        Ok(self.get(&Table::TotalBytes.key(&[]))?.unwrap_or(0))
    }

    /// The last day on which a budget was used, and the nano-dollars spent on it.
    pub fn spend(&self, budget: &str) -> Result<(u32, u64)> {
        Ok(self.get(&Table::Spend.key(&[budget.as_bytes()]))?.unwrap_or_default())
    }

    pub(super) fn set_spend(&self, budget: &str, spend: (u32, u64)) -> Result<()> {
        self.tree.insert(Table::Spend.key(&[budget.as_bytes()]), serde_json::to_vec(&spend)?)?;
        Ok(())
    }
}

/// The version is in a plain file, so that a newer store is refused before sled writes to it.
fn has_current_version(dir: &Path) -> Result<bool> {
    let path = dir.join("jevsim.version");
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    match text.trim().parse::<u32>() {
        Ok(STORE_VERSION) => Ok(true),
        Ok(1..STORE_VERSION) => Ok(false),
        Err(_) if text.is_empty() => Ok(false),
        Ok(version) if version > STORE_VERSION => bail!(
            "the database in {} is version {version}, newer than this jevsim reads ({STORE_VERSION}); upgrade jevsim",
            dir.display()
        ),
        _ => bail!("{} is damaged: it should hold the number {STORE_VERSION}", path.display()),
    }
}

/// Writes that happen together or not at all.
pub(super) struct Change<'a> {
    db: &'a Db,
    /// `None` removes the key.
    writes: Vec<(Vec<u8>, Option<sled::IVec>)>,
    /// Added to `Table::TotalBytes` as it stands when this is applied.
    pub grown_bytes: i64,
}

impl Change<'_> {
    pub fn put(&mut self, key: Vec<u8>, value: &impl Serialize) {
        self.writes.push((key, Some(serde_json::to_vec(value).expect("our own types have string keys").into())));
    }

    pub fn mark(&mut self, key: Vec<u8>) {
        self.writes.push((key, Some(sled::IVec::default())));
    }

    pub fn remove(&mut self, key: Vec<u8>) {
        self.writes.push((key, None));
    }

    pub fn remove_prefix(&mut self, prefix: &[u8]) -> Result<()> {
        self.db.tree.scan_prefix(prefix).keys().try_for_each(|key| key.map(|key| self.remove(key.to_vec())))?;
        Ok(())
    }

    /// Each piece is numbered by its offset.
    pub fn put_pieces(&mut self, table: Table, name: &str, offset: u64, compressed: &[u8]) {
        for (at, piece) in (offset..).step_by(MAX_VALUE_BYTES).zip(compressed.chunks(MAX_VALUE_BYTES)) {
            self.writes.push((table.key(&[name.as_bytes(), &at.to_be_bytes()]), Some(piece.into())));
        }
    }

    pub fn append(&mut self, later: Self) {
        self.writes.extend(later.writes);
        self.grown_bytes += later.grown_bytes;
    }

    pub fn apply(mut self) -> Result<()> {
        if self.grown_bytes != 0 {
            self.put(Table::TotalBytes.key(&[]), &self.db.total_bytes()?.saturating_add_signed(self.grown_bytes));
        }
        if self.writes.is_empty() {
            return Ok(());
        }
        let mut batch = sled::Batch::default();
        for (key, value) in &self.writes {
            match value {
                Some(value) => batch.insert(&key[..], value),
                None => batch.remove(&key[..]),
            }
        }
        self.db.tree.apply_batch(batch)?;
        // sled holds a part of its cache to the limit only at every 64th use, which leaves the last minute of writes in
        // memory. Reading a key again, more often the larger its value, brings that turn forward.
        for (key, value) in &self.writes {
            let reads = value.as_ref().map_or(0, |value| value.len() / BYTES_PER_READ).min(64);
            (0..reads).try_for_each(|_| self.db.tree.contains_key(key).map(drop))?;
        }
        Ok(())
    }
}
