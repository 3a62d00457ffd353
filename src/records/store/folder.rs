//! The files that jevsim keeps beside sled's own. They say what the database must hold, which a damaged one cannot.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::error::StoreError;

/// 2 compresses with a dictionary. 3 counts each owner's items, and keeps the flush mark and the list of records.
const STORE_VERSION: u32 = 3;
const VERSION_FILE: &str = "jevsim.version";
const MARK_FILE: &str = "jevsim.flushed";
const LIST_FILE: &str = "jevsim.records";
/// sled's log, which holds nearly all of the data.
pub const LOG_FILE: &str = "db";
/// Two of sled's segments: one to write in, and one for it to tidy with.
const SPARE_BYTES: u64 = 1 << 20;

/// How far sled's log went when it was last flushed. By itself, sled takes any damage for the end of its log.
#[derive(Clone, Copy)]
pub struct FlushMark {
    /// Counts all bytes that were ever logged.
    pub log_end: u64,
    pub file_bytes: u64,
}

/// The database's folder, locked against every other jevsim.
pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

fn with_checksum(text: &str) -> String {
    format!("{text} {:08x}\n", crc32fast::hash(text.as_bytes()))
}

fn checked(line: &str) -> Option<&str> {
    line.rsplit_once(' ').map(|(text, _)| text).filter(|text| with_checksum(text).trim_end() == line.trim_end())
}

fn open_to_overwrite(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

impl Folder {
    /// Refuses a store that is in use or of a later release.
    pub fn lock(path: &Path) -> Result<Self> {
        let cannot = || format!("cannot open the database in {}; check `storage.dir`", path.display());
        fs::create_dir_all(path).with_context(cannot)?;
        let lock = open_to_overwrite(&path.join("jevsim.lock")).with_context(cannot)?;
        if lock.try_lock().is_err() {
            bail!("the database in {} is locked by another jevsim; stop it, or set `storage.dir`", path.display());
        }
        let folder = Self { path: path.into(), _lock: lock };
        match folder.version() {
            Ok(version) if version > STORE_VERSION => bail!(
                "the database in {} is version {version}, newer than this jevsim reads ({STORE_VERSION}); upgrade \
                 jevsim, or if no later one has used it, write {STORE_VERSION} in {VERSION_FILE}",
                path.display()
            ),
            _ => Ok(folder),
        }
    }

    /// Empty if there is no such file.
    fn read_text(&self, name: &str) -> Result<String, String> {
        match fs::read(self.path.join(name)) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            Err(error) => Err(format!("{name} cannot be read: {error}")),
        }
    }

    /// It is in a plain file, so that a newer store is refused before sled writes to it. A new store has version 0.
    pub fn version(&self) -> Result<u32, String> {
        match self.read_text(VERSION_FILE)?.trim() {
            "" => Ok(0),
            text => text.parse().map_err(|_| format!("{VERSION_FILE} does not hold a number")),
        }
    }

    /// Keeps an older jevsim from misreading what this one adds.
    pub fn raise_version(&self) -> io::Result<()> {
        match self.version() {
            Ok(STORE_VERSION) => Ok(()),
            _ => self.replace(VERSION_FILE, &format!("{STORE_VERSION}\n")),
        }
    }

    fn replace(&self, name: &str, text: &str) -> io::Result<()> {
        let draft = self.path.join("jevsim.draft");
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, self.path.join(name)))
    }

    pub fn log_file_bytes(&self) -> u64 {
        fs::metadata(self.path.join(LOG_FILE)).map_or(0, |metadata| metadata.len())
    }

    /// sled locks its log for as long as any of its threads has it open.
    pub fn is_log_in_use(&self) -> bool {
        File::open(self.path.join(LOG_FILE)).is_ok_and(|log| log.try_lock().is_err())
    }

    /// `None` in a new store, and in versions 1 and 2.
    pub fn flush_mark(&self) -> Result<Option<FlushMark>, String> {
        let text = self.read_text(MARK_FILE)?;
        let parse = || {
            let (log_end, file_bytes) = checked(&text)?.split_once(' ')?;
            Some(FlushMark { log_end: log_end.parse().ok()?, file_bytes: file_bytes.parse().ok()? })
        };
        if text.is_empty() { Ok(None) } else { parse().map(Some).ok_or(format!("{MARK_FILE} fails its checksum")) }
    }

    /// The line has a fixed width and is written in place, so a kill leaves the old one or the new one.
    pub fn mark_flushed(&self, log_end: u64) -> io::Result<()> {
        let line = with_checksum(&format!("{log_end:020} {:020}", self.log_file_bytes()));
        open_to_overwrite(&self.path.join(MARK_FILE))?.write_all(line.as_bytes())
    }

    /// The ids of the records that were saved and not deleted since. A line that is damaged may have been a deletion,
    /// so the ids before it are forgotten.
    pub fn listed_records(&self) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        for line in self.read_text(LIST_FILE).unwrap_or_default().lines() {
            match checked(line).and_then(|text| text.split_at_checked(1)) {
                Some(("+", id)) => drop(ids.insert(id.to_owned())),
                Some(("-", id)) => drop(ids.remove(id)),
                _ => ids.clear(),
            }
        }
        ids
    }

    pub fn rewrite_list(&self, ids: &BTreeSet<String>) -> io::Result<()> {
        self.replace(LIST_FILE, &ids.iter().map(|id| with_checksum(&format!("+{id}"))).collect::<String>())
    }

    /// Call it after the records are flushed, so that the list never names one that a kill could lose.
    pub fn list(&self, ids: &[String]) -> io::Result<()> {
        self.append_to_list(&ids.iter().map(|id| with_checksum(&format!("+{id}"))).collect::<String>())
    }

    /// Call it before the record is deleted, for the same reason.
    pub fn unlist(&self, id: &str) -> io::Result<()> {
        self.append_to_list(&with_checksum(&format!("-{id}")))
    }

    fn append_to_list(&self, lines: &str) -> io::Result<()> {
        File::options().append(true).create(true).open(self.path.join(LIST_FILE))?.write_all(lines.as_bytes())
    }

    /// `u64::MAX` on a file system that does not say.
    pub fn free_bytes(&self) -> u64 {
        let stats = fs2::statvfs(&self.path).ok().filter(|stats| stats.total_space() > 0);
        stats.map_or(u64::MAX, |stats| stats.available_space())
    }

    /// sled has to be reopened after a failed write, so a write that may not fit is not tried. It logs most data twice.
    pub fn check_room(&self, bytes: u64) -> Result<(), StoreError> {
        if self.free_bytes() < 2 * bytes + SPARE_BYTES {
            return Err(io::Error::from(ErrorKind::StorageFull).into());
        }
        Ok(())
    }

    /// Writes where sled's log would grow, in a file of its own. This also finds quotas and limits on a file's size.
    pub fn try_writing(&self) -> Result<(), StoreError> {
        self.check_room(0)?;
        let mut probe = tempfile::tempfile_in(&self.path)?;
        probe.seek(SeekFrom::Start(self.log_file_bytes()))?;
        Ok(probe.write_all(&vec![1; SPARE_BYTES as usize])?)
    }
}
