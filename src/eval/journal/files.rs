//! The journal's files: `runs*.jsonl`, a header and then one line per run, written as each ends.
//!
//! Rows are found through an index in a temporary file, so they can be read in the plan's order, whatever order they
//! ended in and whichever shard ran them, with no memory spent per run.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::row::{Row, Standing};
use crate::eval::suite::{Plan, RunId, Shard};
use crate::input::{known_version, one_line};

const FORMAT: &str = "jevsim-eval-runs";
const FORMAT_VERSION: u32 = 2;
const MAX_LINE_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub struct Header {
    format: String,
    pub version: u32,
    /// The plan's fingerprint.
    pub suite: Value,
}

/// Where a run's row is. All zeros, as a sparse file reads, is no row.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct IndexEntry {
    bytes: u64,
    offset: u64,
    file: usize,
    is_final: bool,
    requests: u32,
}

/// Room for an `IndexEntry` in postcard.
const ENTRY_BYTES: usize = 32;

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
        let paths = files_in_all(folders)?;
        paths.iter().try_for_each(|path| check_suite(path, plan))?;
        Self::read_unchecked(paths, plan)
    }

    /// For a plan that was pieced together from these very files.
    pub(super) fn read_unchecked(paths: Vec<PathBuf>, plan: &Plan) -> Result<Self> {
        let mut journal = Self::empty()?;
        paths.into_iter().try_for_each(|path| journal.load(path, plan).map(drop))?;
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
        others.iter().chain(&copies).try_for_each(|path| check_suite(path, plan))?;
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
        let (_, mut reader, mut offset) = open_rows(&path)?;
        for number in 2.. {
            let Some(line) = whole_line(&mut reader)? else { break };
            let key = serde_json::from_slice(&line).ok().filter(|key: &Key| plan.run(key.slot).is_some());
            let Key { slot, standing, requests } = key.ok_or_else(|| {
                anyhow!("line {number} of {} is damaged; delete that line, and its run is done again", path.display())
            })?;
            let (bytes, file) = (line.len() as u64, self.paths.len());
            self.note(slot, IndexEntry { bytes, offset, file, is_final: standing.is_final(), requests })?;
            offset += bytes;
        }
        self.paths.push(path);
        Ok(offset)
    }

    fn entry(&mut self, number: u64) -> Result<Option<IndexEntry>> {
        let mut bytes = [0; ENTRY_BYTES];
        self.index.seek(SeekFrom::Start(number * ENTRY_BYTES as u64))?;
        match self.index.read_exact(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            read => Ok(read.map(|()| postcard::from_bytes(&bytes).ok().filter(|entry: &IndexEntry| entry.bytes > 0))?),
        }
    }

    /// Of two rows for one run, a final one stands, and else the one that got further.
    fn note(&mut self, number: u64, entry: IndexEntry) -> Result<()> {
        let stands = |old: IndexEntry| old.is_final || (!entry.is_final && old.requests > entry.requests);
        if !self.entry(number)?.is_some_and(stands) {
            let mut bytes = [0; ENTRY_BYTES];
            postcard::to_slice(&entry, &mut bytes)?;
            self.index.seek(SeekFrom::Start(number * ENTRY_BYTES as u64))?;
            self.index.write_all(&bytes)?;
        }
        Ok(())
    }

    pub fn is_final(&mut self, id: RunId) -> Result<bool> {
        Ok(self.entry(id.number)?.is_some_and(|entry| entry.is_final))
    }

    pub fn row(&mut self, id: RunId) -> Result<Option<Row>> {
        let Some(entry) = self.entry(id.number)? else { return Ok(None) };
        let path = &self.paths[entry.file];
        let open = self.reading.take().filter(|(file, _)| *file == entry.file);
        let (_, file) = self.reading.insert(open.map_or_else(|| File::open(path).map(|file| (entry.file, file)), Ok)?);
        let mut line = vec![0; entry.bytes as usize];
        file.seek(SeekFrom::Start(entry.offset))?;
        file.read_exact(&mut line)?;
        let damaged = || format!("the line of slot {} in {} is damaged; delete it", id.number, path.display());
        serde_json::from_slice(&line).with_context(damaged)
    }

    pub fn add(&mut self, row: &Row) -> Result<()> {
        let (file, line) = (self.writing.as_mut().context("a dry run writes nothing")?, line(row)?);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&line).with_context(|| format!("cannot write {}", self.paths[0].display()))?;
        if row.paid_nano_usd > 0 {
            file.sync_data()?;
        }
        let (bytes, is_final) = (line.len() as u64, row.standing.is_final());
        self.note(row.number, IndexEntry { bytes, offset, file: 0, is_final, requests: row.requests })
    }
}

fn line(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

pub fn whole_line(reader: &mut BufReader<File>) -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let bytes = reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    ensure!((bytes as u64) < MAX_LINE_BYTES, "a line of the saved runs is over {} MiB", MAX_LINE_BYTES >> 20);
    Ok(line.ends_with(b"\n").then_some(line))
}

/// The journal's files in those of `folders` that exist.
pub fn files_in_all(folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = folders.iter().filter(|folder| folder.is_dir()).map(|folder| files_in(folder));
    Ok(files.collect::<Result<Vec<_>>>()?.concat())
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let is_journal = |name: &str| name.starts_with("runs") && name.ends_with(".jsonl");
    let entries = entries.flatten().filter(|entry| is_journal(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

/// The file's header, a reader past it, and its length. A crash can leave a file with no header.
pub fn open_rows(path: &Path) -> Result<(Option<Header>, BufReader<File>, u64)> {
    let name = path.display();
    let mut reader = BufReader::new(File::open(path).with_context(|| format!("cannot read {name}"))?);
    let Some(line) = whole_line(&mut reader)? else { return Ok((None, reader, 0)) };
    let header = serde_json::from_slice(&line).ok().filter(|header: &Header| header.format == FORMAT);
    let header = header.ok_or_else(|| anyhow!("{name} is not from jevsim eval; use another folder"))?;
    known_version(Some(header.version), FORMAT_VERSION).with_context(|| name.to_string())?;
    Ok((Some(header), reader, line.len() as u64))
}

/// Refuses the runs of another suite.
fn check_suite(path: &Path, plan: &Plan) -> Result<()> {
    let (Some(header), ..) = open_rows(path)? else { return Ok(()) };
    let now = plan.fingerprint();
    let changed = now.as_object().into_iter().flatten().filter(|(part, hash)| header.suite[*part] != **hash);
    let changed: Vec<&str> = changed.map(|(part, _)| part.as_str()).collect();
    ensure!(
        changed.is_empty(),
        "the suite {} has changed since {} was written, in its {}. Undo the change, or use another --out folder; \
         `jevsim compare` can set the two side by side",
        one_line(&plan.name, 80),
        path.display(),
        changed.join("; and its "),
    );
    Ok(())
}

/// A file system with no locks is used without them.
fn claim(lock: Result<(), TryLockError>, folder: &Path) -> Result<()> {
    let is_taken = matches!(lock, Err(TryLockError::WouldBlock));
    ensure!(!is_taken, "another jevsim eval is at work in {}; wait for it, or use another --out", folder.display());
    Ok(())
}
