//! The runs that an output folder holds: `runs*.jsonl`, a header and then one line per run, written as each ends.
//!
//! Rows are found through an index in a temporary file, so they can be read in the plan's order, whatever order they
//! ended in and whichever shard ran them, with no memory spent per run.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::plan::{Plan, Shard, Slot};
use super::trial::{Row, Standing};
use crate::input::{known_version, one_line};

const FORMAT: &str = "jevsim-eval-runs";
const FORMAT_VERSION: u32 = 1;
const MAX_LINE_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    suite: Value,
}

/// Where a slot's row is. All zeros, as a sparse file reads, is no row.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Place {
    bytes: u64,
    offset: u64,
    file: usize,
    finished: bool,
    requests: u32,
}

/// Room for a `Place` in postcard.
const PLACE_BYTES: usize = 32;

pub struct Journal {
    paths: Vec<PathBuf>,
    /// Open only while its rows are being read, as there may be more shards than file descriptors.
    reading: Option<(usize, File)>,
    /// This command's own file, `paths[0]`, locked. None for a dry run.
    writing: Option<File>,
    index: File,
}

impl Journal {
    /// Reads what `folders` hold, and changes nothing.
    pub fn read(folders: &[PathBuf], plan: &Plan) -> Result<Self> {
        let mut journal = Self::empty()?;
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            files_in(folder)?.into_iter().try_for_each(|path| journal.load(path, plan).map(drop))?;
        }
        Ok(journal)
    }

    /// Takes `folder` for one shard's work, after copying in the runs of the `merged` folders.
    pub fn open(folder: &Path, merged: &[PathBuf], plan: &Plan, shard: Shard) -> Result<Self> {
        let cannot_write = || format!("cannot write to the folder {}", folder.display());
        fs::create_dir_all(folder).with_context(cannot_write)?;
        let own = folder.join(format!("runs{}.jsonl", shard.suffix()));
        let mut others = files_in(folder)?;
        let mut copies = Vec::new();
        for source in merged {
            let found = files_in(source)?;
            ensure!(!found.is_empty(), "{} holds no runs to merge; name the --out folder of a shard", source.display());
            copies.extend(found);
        }
        // Nothing is written to a folder that belongs to another suite.
        others.iter().chain(&copies).try_for_each(|path| open_rows(path, plan).map(drop))?;
        let mut file = File::options().append(true).create(true).open(&own).with_context(cannot_write)?;
        claim(file.try_lock(), folder)?;
        for path in copies {
            let mut source = File::open(&path)?;
            let name = hex::encode(&Sha256::digest(path.canonicalize()?.as_os_str().as_encoded_bytes())[..6]);
            let mut copy = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
            io::copy(&mut source, &mut copy).with_context(cannot_write)?;
            others.push(folder.join(format!("runs-merged-{name}.jsonl")));
            copy.persist(&others[others.len() - 1])?;
        }

        let mut journal = Self::empty()?;
        // A crash can leave half a line.
        let whole_bytes = journal.load(own.clone(), plan)?;
        file.set_len(whole_bytes)?;
        if whole_bytes == 0 {
            let header = Header { format: FORMAT.into(), version: FORMAT_VERSION, suite: plan.fingerprint() };
            file.write_all(&line(&header)?).with_context(cannot_write)?;
        }
        for path in others.into_iter().filter(|path| *path != own) {
            if shard == Shard::WHOLE {
                claim(File::open(&path)?.try_lock_shared(), folder)?;
            }
            journal.load(path, plan)?;
        }
        Ok(Self { writing: Some(file), ..journal })
    }

    fn empty() -> Result<Self> {
        let index = tempfile::tempfile().context("cannot make a temporary file")?;
        Ok(Self { paths: Vec::new(), reading: None, writing: None, index })
    }

    /// Indexes a file, and gives the length of its whole lines.
    fn load(&mut self, path: PathBuf, plan: &Plan) -> Result<u64> {
        #[derive(Deserialize)]
        struct Key {
            slot: u64,
            standing: Standing,
            requests: u32,
        }
        let (mut reader, mut offset) = open_rows(&path, plan)?;
        for number in 2.. {
            let Some(line) = whole_line(&mut reader)? else { break };
            let key = serde_json::from_slice(&line).ok().filter(|key: &Key| plan.slot(key.slot).is_some());
            let Key { slot, standing, requests } = key.ok_or_else(|| {
                anyhow!("line {number} of {} is damaged; delete that line, and its run is done again", path.display())
            })?;
            let (bytes, file) = (line.len() as u64, self.paths.len());
            self.note(slot, Place { bytes, offset, file, finished: standing.is_finished(), requests })?;
            offset += bytes;
        }
        self.paths.push(path);
        Ok(offset)
    }

    fn place(&mut self, slot: u64) -> Result<Option<Place>> {
        let mut bytes = [0; PLACE_BYTES];
        self.index.seek(SeekFrom::Start(slot * PLACE_BYTES as u64))?;
        match self.index.read_exact(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            read => Ok(read.map(|()| postcard::from_bytes(&bytes).ok().filter(|place: &Place| place.bytes > 0))?),
        }
    }

    /// Of two rows for one slot, a finished one stands, and else the one that got further.
    fn note(&mut self, slot: u64, place: Place) -> Result<()> {
        let stands = |old: Place| old.finished || (!place.finished && old.requests > place.requests);
        if !self.place(slot)?.is_some_and(stands) {
            let mut bytes = [0; PLACE_BYTES];
            postcard::to_slice(&place, &mut bytes)?;
            self.index.seek(SeekFrom::Start(slot * PLACE_BYTES as u64))?;
            self.index.write_all(&bytes)?;
        }
        Ok(())
    }

    pub fn is_finished(&mut self, slot: Slot) -> Result<bool> {
        Ok(self.place(slot.number)?.is_some_and(|place| place.finished))
    }

    pub(super) fn row(&mut self, slot: Slot) -> Result<Option<Row>> {
        let Some(place) = self.place(slot.number)? else { return Ok(None) };
        let path = &self.paths[place.file];
        let open = self.reading.take().filter(|(file, _)| *file == place.file);
        let (_, file) = self.reading.insert(open.map_or_else(|| File::open(path).map(|file| (place.file, file)), Ok)?);
        let mut line = vec![0; place.bytes as usize];
        file.seek(SeekFrom::Start(place.offset))?;
        file.read_exact(&mut line)?;
        let damaged = || format!("the line of slot {} in {} is damaged; delete it", slot.number, path.display());
        serde_json::from_slice(&line).with_context(damaged)
    }

    pub(super) fn add(&mut self, row: &Row) -> Result<()> {
        let (file, line) = (self.writing.as_mut().context("a dry run writes nothing")?, line(row)?);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&line).with_context(|| format!("cannot write {}", self.paths[0].display()))?;
        if row.paid_nano_usd > 0 {
            file.sync_data()?;
        }
        let (bytes, finished) = (line.len() as u64, row.standing.is_finished());
        self.note(row.slot, Place { bytes, offset, file: 0, finished, requests: row.requests })
    }
}

fn line(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

fn whole_line(reader: &mut BufReader<File>) -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let bytes = reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    ensure!((bytes as u64) < MAX_LINE_BYTES, "a line of the saved runs is over {} MiB", MAX_LINE_BYTES >> 20);
    Ok(line.ends_with(b"\n").then_some(line))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let is_journal = |name: &str| name.starts_with("runs") && name.ends_with(".jsonl");
    let entries = entries.flatten().filter(|entry| is_journal(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

/// A reader past the file's header, and the header's length. Refuses the runs of another suite.
fn open_rows(path: &Path, plan: &Plan) -> Result<(BufReader<File>, u64)> {
    let name = path.display();
    let mut reader = BufReader::new(File::open(path).with_context(|| format!("cannot read {name}"))?);
    let Some(line) = whole_line(&mut reader)? else { return Ok((reader, 0)) };
    let header = serde_json::from_slice(&line).ok().filter(|header: &Header| header.format == FORMAT);
    let header = header.ok_or_else(|| anyhow!("{name} is not from jevsim eval; use another --out folder"))?;
    known_version(Some(header.version), FORMAT_VERSION).with_context(|| name.to_string())?;
    let now = plan.fingerprint();
    let changed = now.as_object().into_iter().flatten().filter(|(part, hash)| header.suite[*part] != **hash);
    let changed: Vec<&str> = changed.map(|(part, _)| part.as_str()).collect();
    if !changed.is_empty() {
        bail!(
            "the suite {} has changed since {name} was written, in its {}. Undo the change, or use another --out folder",
            one_line(&plan.name, 80),
            changed.join("; and its "),
        );
    }
    Ok((reader, line.len() as u64))
}

/// A file system with no locks is used without them.
fn claim(lock: Result<(), TryLockError>, folder: &Path) -> Result<()> {
    let is_taken = matches!(lock, Err(TryLockError::WouldBlock));
    ensure!(!is_taken, "another jevsim eval is at work in {}; wait for it, or use another --out", folder.display());
    Ok(())
}
