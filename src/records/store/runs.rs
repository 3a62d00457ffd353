//! Writing, reading and deleting records.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::compression::compress;
use super::db::{Change, Db, Table};
use crate::records::tape::tape_ends;
use crate::records::{Header, Record, Summary};
use crate::sim::{MapSource, RunResult};

/// What is needed to find the rest of a record from its id.
#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub started_at_ms: u64,
    pub owner: Option<String>,
    pub map_sha256: String,
}

impl Head {
    pub fn new(header: &Header, owner: Option<String>) -> Self {
        Self { started_at_ms: header.started_at_ms, owner, map_sha256: header.map_sha256.clone() }
    }

    pub fn summary_key(&self, id: &str) -> Vec<u8> {
        Table::Summary.key(&[&self.started_at_ms.to_be_bytes(), id.as_bytes()])
    }
}

impl Summary {
    pub(super) fn new(id: &str, header: &Header, owner: Option<String>, result: RunResult, bytes: u64) -> Self {
        Self { id: id.into(), started_at_ms: header.started_at_ms, owner, parent: header.parent.clone(), bytes, result }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Imported {
    New,
    AlreadyThere,
    /// Another record has its id.
    Conflict,
}

/// A record made ready off the writer's thread.
pub struct Import {
    head: Head,
    summary: Summary,
    map: MapSource,
    compressed: Vec<u8>,
    checksums: [String; 2],
}

impl Import {
    pub fn new(record: Record, owner: Option<String>) -> Result<Self> {
        let (compressed, map) = (compress(&record.to_tape())?, record.map_source()?);
        let (head, checksums) =
            (Head::new(&record.header, owner.clone()), [record.computed_checksum(), record.checksum]);
        let summary = Summary::new(&record.id, &record.header, owner, record.result, compressed.len() as u64);
        Ok(Self { head, summary, map, compressed, checksums })
    }
}

impl Db {
    pub(super) fn head(&self, id: &str) -> Result<Option<Head>> {
        self.get(&Table::Head.key(&[id.as_bytes()]))
    }

    /// `None` until the record is sealed.
    pub fn summary(&self, id: &str) -> Result<Option<Summary>> {
        self.head(id)?.map_or(Ok(None), |head| self.get(&head.summary_key(id)))
    }

    pub fn share_key(&self, id: &str) -> Result<Option<String>> {
        self.get(&Table::Share.key(&[id.as_bytes()]))
    }

    pub(super) fn set_share_key(&self, id: &str, key: Option<String>) -> Result<()> {
        let (mut change, place) = (self.change(), Table::Share.key(&[id.as_bytes()]));
        match key.zip(self.head(id)?) {
            Some((key, _)) => change.put(place, &key),
            None => change.remove(place),
        }
        change.apply()
    }

    pub(super) fn record(&self, id: &str) -> Result<Option<(Record, Option<String>)>> {
        let Some((head, _)) = self.head(id)?.zip(self.summary(id)?) else { return Ok(None) };
        let (tape, map) = (self.read_pieces(Table::Tape, id)?, self.read_pieces(Table::Map, &head.map_sha256)?);
        Ok(Some((Record::from_tape(id, &tape, &map)?, head.owner)))
    }

    pub(super) fn open_run(&self, change: &mut Change, id: &str, head: &Head, map: &MapSource) -> Result<()> {
        change.put(Table::Head.key(&[id.as_bytes()]), head);
        change.mark(Table::Open.key(&[id.as_bytes()]));
        change.mark(Table::MapUse.key(&[map.sha256.as_bytes(), id.as_bytes()]));
        if !self.has_prefix(&Table::Map.key(&[map.sha256.as_bytes()]))? {
            // At once, or each run in a batch would compress it again.
            let mut first_use = self.change();
            first_use.put_pieces(Table::Map, &map.sha256, 0, &compress(&map.bytes)?);
            first_use.apply()?;
        }
        Ok(())
    }

    pub(super) fn seal_run(&self, change: &mut Change, summary: &Summary) -> Result<()> {
        change.remove(Table::Open.key(&[summary.id.as_bytes()]));
        change.grown_bytes += summary.bytes as i64;
        self.add_to_lists(change, summary)
    }

    /// Seals a run by what is stored of it, which gives `interrupted` unless its end was written.
    pub(super) fn seal_as_stored(&self, id: &str) -> Result<()> {
        let head = self.head(id)?.context("an open run has no head")?;
        let (header, result) = tape_ends(&self.read_pieces(Table::Tape, id)?)?;
        let pieces = self.tree.scan_prefix(Table::Tape.key(&[id.as_bytes()])).values().flatten();
        let bytes = pieces.map(|piece| piece.len() as u64).sum();
        let mut change = self.change();
        self.seal_run(&mut change, &Summary::new(id, &header, head.owner, result, bytes))?;
        change.apply()
    }

    pub(super) fn seal_all_open_runs(&self) -> Result<()> {
        for key in self.tree.scan_prefix(Table::Open.key(&[])).keys().collect::<Result<Vec<_>, _>>()? {
            let id = String::from_utf8_lossy(&key[1..key.len() - 1]);
            if let Err(error) = self.seal_as_stored(&id) {
                tracing::error!("cannot recover the run {id}: {error:#}");
            }
        }
        Ok(())
    }

    /// Replaces the unsealed stump of a run that could not be saved, which is the only way to know such an id.
    pub(super) fn import(&self, import: Import) -> Result<(Imported, Summary)> {
        let Import { head, summary, map, compressed, checksums } = import;
        if let Some(((stored, _), stored_summary)) = self.record(&summary.id)?.zip(self.summary(&summary.id)?) {
            let same = checksums == [stored.computed_checksum(), stored.checksum];
            return Ok((if same { Imported::AlreadyThere } else { Imported::Conflict }, stored_summary));
        }
        let mut change = self.change();
        change.remove_prefix(&Table::Tape.key(&[summary.id.as_bytes()]))?;
        self.open_run(&mut change, &summary.id, &head, &map)?;
        change.put_pieces(Table::Tape, &summary.id, 0, &compressed);
        self.seal_run(&mut change, &summary)?;
        change.apply()?;
        Ok((Imported::New, summary))
    }

    pub(super) fn delete_run(&self, id: &str) -> Result<bool> {
        let Some((head, summary)) = self.head(id)?.zip(self.summary(id)?) else { return Ok(false) };
        let (mut change, map) = (self.change(), head.map_sha256.as_bytes());
        change.remove(Table::Head.key(&[id.as_bytes()]));
        change.remove(Table::Share.key(&[id.as_bytes()]));
        change.remove_prefix(&Table::Tape.key(&[id.as_bytes()]))?;
        change.remove(Table::MapUse.key(&[map, id.as_bytes()]));
        if self.tree.scan_prefix(Table::MapUse.key(&[map])).nth(1).is_none() {
            change.remove_prefix(&Table::Map.key(&[map]))?;
        }
        change.grown_bytes -= summary.bytes as i64;
        self.remove_from_lists(&mut change, &summary);
        change.apply()?;
        Ok(true)
    }
}
