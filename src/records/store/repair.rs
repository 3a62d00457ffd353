//! Checking a stopped server's store, and saving what can be read of it into a new one.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::compression::decompress;
use super::db::Db;
use super::folder::Folder;
use super::import::WholeRecord;
use super::salvage::Salvage;
use super::survey::Survey;
use super::tables::{Head, Table, name_in};
use super::usage::Item;
use crate::records::tape::tape_ends;
use crate::records::{Header, Summary};
use crate::sim::{MapSource, Outcome};

/// The database's folder in `storage.dir`.
pub(super) const DB_FOLDER: &str = "db";
/// A repair builds the new store here, and then swaps it in.
const DRAFT_FOLDER: &str = "db.repairing";
/// The tables that hold records, or are made from them and from logs. A repair copies all others as they are.
const REBUILT: [Table; 10] = {
    use Table::*;
    [Tape, Head, Open, Summary, Group, Member, Map, MapUse, Item, ItemsComplete]
};

#[derive(Default, Serialize)]
pub struct Findings {
    /// What is wrong with the files.
    pub damage: Vec<String>,
    /// How many records and logs can be read.
    pub records: usize,
    pub logs: usize,
    pub lost: Vec<LostRecord>,
    /// The sessions whose logs cannot be read.
    pub lost_logs: BTreeSet<String>,
    /// Where a repair has put the damaged files.
    pub original: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct LostRecord {
    pub id: String,
    pub reason: String,
}

impl Findings {
    pub fn is_sound(&self) -> bool {
        self.damage.is_empty() && self.lost.is_empty() && self.lost_logs.is_empty()
    }
}

/// Finds a record's map outside the store, for when the stored one is damaged.
pub type FindMap<'a> = &'a dyn Fn(&Header) -> Option<MapSource>;

/// Reads every record and log, and changes nothing.
pub fn check(storage_dir: &Path, find_map: FindMap) -> Result<Findings> {
    read_store(&lock(storage_dir)?, find_map, None)
}

/// Leaves a sound store as it is.
pub fn repair(storage_dir: &Path, find_map: FindMap) -> Result<Findings> {
    let folder = lock(storage_dir)?;
    let findings = read_store(&folder, find_map, None)?;
    if findings.is_sound() {
        return Ok(findings);
    }
    let draft = storage_dir.join(DRAFT_FOLDER);
    let build = || {
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        let db = Db::open(&draft)?;
        read_store(&folder, find_map, Some(&db))?;
        db.complete_items()?;
        db.flush()
    };
    build()
        .inspect_err(|_| drop(fs::remove_dir_all(&draft)))
        .context("cannot write the new store, so nothing is changed")?;
    let names = (1..).map(|number| storage_dir.join(format!("db.damaged-{number}")));
    let original = names.into_iter().find(|path| !path.exists()).expect("the numbers never run out");
    fs::rename(&folder.path, &original).with_context(|| format!("cannot move the store to {}", original.display()))?;
    finish_repair(storage_dir)?;
    Ok(Findings { original: Some(original), ..findings })
}

/// Swaps the new store in. A server does this too, in case a repair was killed between its two renames.
pub(super) fn finish_repair(storage_dir: &Path) -> Result<()> {
    let (draft, db) = (storage_dir.join(DRAFT_FOLDER), storage_dir.join(DB_FOLDER));
    if draft.exists() && !db.exists() {
        fs::rename(&draft, &db).with_context(|| format!("cannot move {} to {}", draft.display(), db.display()))?;
    }
    Ok(())
}

fn lock(storage_dir: &Path) -> Result<Folder> {
    finish_repair(storage_dir)?;
    let path = storage_dir.join(DB_FOLDER);
    ensure!(path.is_dir(), "there is no store in {}; set `storage.dir` as the server has it", storage_dir.display());
    Folder::lock(&path)
}

/// With `into`, it also writes all that it can read there.
fn read_store(folder: &Folder, find_map: FindMap, into: Option<&Db>) -> Result<Findings> {
    let survey = Survey::of(folder)?;
    let salvage = Salvage::read(folder, &survey)?;
    let mut findings = Findings { damage: survey.damage, ..Findings::default() };
    let mut records = Records::new(&salvage, folder.listed_records(), find_map);
    let mut saved = BTreeSet::new();
    for id in records.ids() {
        match records.read(&id) {
            Ok((record, map)) => {
                into.map(|db| db.put_record(&record, map)).transpose()?;
                saved.insert(id);
            }
            Err(error) => findings.lost.push(LostRecord { id, reason: format!("{error:#}") }),
        }
    }
    let sessions: BTreeSet<String> = salvage.keys(&Table::Session.key(&[])).map(name_in).collect();
    for key in salvage.keys(&[]).filter(|key| !REBUILT.iter().any(|table| table.holds(key))) {
        if Table::Log.holds(key) && !sessions.contains(&name_in(key)) {
            findings.lost_logs.insert(name_in(key));
        } else if let Some((db, value)) = into.zip(salvage.get::<Value>(key))
            && (!Table::Share.holds(key) || saved.contains(&name_in(key)))
        {
            let mut change = db.change();
            change.put(key.into(), &value);
            change.apply()?;
        }
    }
    Ok(Findings { records: saved.len(), logs: sessions.len(), ..findings })
}

/// Puts records together again. Each has its tape and its map once, and all else more than once.
struct Records<'a> {
    salvage: &'a Salvage,
    listed: BTreeSet<String>,
    summary_keys: HashMap<String, &'a [u8]>,
    items: HashMap<String, Item>,
    maps: HashMap<String, Option<MapSource>>,
    find_map: FindMap<'a>,
}

impl<'a> Records<'a> {
    fn new(salvage: &'a Salvage, listed: BTreeSet<String>, find_map: FindMap<'a>) -> Self {
        let summaries = salvage.keys(&Table::Summary.key(&[]));
        let summary_keys = summaries.filter_map(|key| Some((salvage.get::<Summary>(key)?.id, key))).collect();
        let items = salvage.keys(&Table::Item.key(&[])).filter_map(|key| salvage.get(key)).filter(Item::is_record);
        let items = items.map(|item| (item.id.clone(), item)).collect();
        Self { salvage, listed, summary_keys, items, maps: HashMap::new(), find_map }
    }

    /// Every record that there is a trace of.
    fn ids(&self) -> BTreeSet<String> {
        let with_head = self.salvage.keys(&Table::Head.key(&[])).map(name_in);
        with_head.chain(self.listed.iter().chain(self.summary_keys.keys()).cloned()).collect()
    }

    fn read(&mut self, id: &str) -> Result<(WholeRecord, &MapSource)> {
        let salvage = self.salvage;
        let tape = salvage.read_pieces(Table::Tape, id)?;
        let (header, result) = tape_ends(&decompress(&tape).context("a part of it is missing or changed")?)?;
        let summary = self.summary_keys.get(id).and_then(|key| salvage.get::<Summary>(key));
        let is_whole = match &summary {
            Some(summary) => summary.bytes == tape.len() as u64,
            None => result.outcome != Outcome::Interrupted || !self.listed.contains(id),
        };
        ensure!(is_whole, "its end is missing");
        let item = self.items.get(id);
        let head = salvage.get(&Table::Head.key(&[id.as_bytes()])).unwrap_or_else(|| {
            let owner = summary.map(|summary| summary.owner).or(item.map(|item| item.owner.clone())).flatten();
            Head { stored_at_ms: item.map(|item| item.stored_at_ms), ..Head::new(&header, owner) }
        });
        let map = self.maps.entry(header.map_sha256.clone()).or_insert_with(|| {
            let stored = salvage.read_pieces(Table::Map, &header.map_sha256).ok().and_then(|map| decompress(&map).ok());
            let is_right = |map: &MapSource| map.sha256 == header.map_sha256;
            let stored = stored.map(|bytes| MapSource::new(&header.map, bytes)).filter(is_right);
            stored.or_else(|| (self.find_map)(&header).filter(is_right))
        });
        let summary = Summary::new(id, &header, head.owner.clone(), result, tape.len() as u64);
        Ok((WholeRecord { head, summary, tape }, map.as_ref().context("its map is missing")?))
    }
}
