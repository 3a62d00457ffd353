//! Writing, reading and deleting records.

use std::io::{self, Read};
use std::ops::Deref;

use anyhow::{Context, Result};
use sled::IVec;

use super::compression::{compress, decompress};
use super::db::{Change, Db};
use super::error::StoreError;
use super::tables::{Head, Table, name_in};
use super::usage::{Item, ItemKind};
use crate::clock::now_ms;
use crate::records::tape::tape_ends;
use crate::records::{Header, Record, Summary};
use crate::sim::{Json, MapSource, RunResult};

/// What a record's keys, head and item take, roughly.
const INDEX_BYTES: u64 = 700;

impl Head {
    pub(super) fn new(header: &Header, owner: Option<String>) -> Self {
        let (started_at_ms, map_sha256) = (header.started_at_ms, header.map_sha256.clone());
        Self { started_at_ms, stored_at_ms: Some(now_ms()), owner, map_sha256 }
    }

    pub(super) fn item(&self, summary: &Summary, map_bytes: u64) -> Item {
        Item {
            id: summary.id.clone(),
            owner: self.owner.clone(),
            stored_at_ms: self.stored_at_ms.unwrap_or(self.started_at_ms),
            bytes: summary.bytes + Json::of(summary).text().len() as u64 + INDEX_BYTES,
            kind: ItemKind::Record { map_sha256: self.map_sha256.clone(), map_bytes },
        }
    }
}

impl Summary {
    pub(super) fn new(id: &str, header: &Header, owner: Option<String>, result: RunResult, bytes: u64) -> Self {
        Self { id: id.into(), started_at_ms: header.started_at_ms, owner, parent: header.parent.clone(), bytes, result }
    }
}

/// Reads what `Change::put_pieces` wrote, a piece at a time. A piece that is missing is an error.
pub(super) struct Pieces<D> {
    db: D,
    table: Table,
    name: String,
    unread: std::ops::Range<u64>,
    piece: io::Cursor<IVec>,
}

impl<D> Pieces<D> {
    pub fn new(db: D, table: Table, name: &str, bytes: u64) -> Self {
        Self { db, table, name: name.into(), unread: 0..bytes, piece: io::Cursor::default() }
    }
}

impl<D: Deref<Target = Db>> Pieces<D> {
    fn next_piece(&mut self) -> Result<IVec> {
        let piece = self.db.get_bytes(&self.table.piece_key(&self.name, self.unread.start))?;
        let piece = piece.ok_or_else(|| StoreError::Damaged(format!("a part of {} is missing", self.name)))?;
        self.unread.start += piece.len() as u64;
        Ok(piece)
    }

    pub fn join(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while !self.unread.is_empty() {
            bytes.extend_from_slice(&self.next_piece()?);
        }
        Ok(bytes)
    }
}

impl<D: Deref<Target = Db>> Read for Pieces<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.position() == self.piece.get_ref().len() as u64 && !self.unread.is_empty() {
            self.piece = io::Cursor::new(self.next_piece().map_err(io::Error::other)?);
        }
        self.piece.read(buffer)
    }
}

impl Change<'_> {
    pub(super) fn open_run(&mut self, id: &str, head: &Head, map: &MapSource) -> Result<()> {
        if self.db.get_bytes(&Table::Map.piece_key(&map.sha256, 0))?.is_none() {
            // The map is written at once, or each run in a batch would compress it again.
            let mut first_use = self.db.change();
            first_use.put_pieces(Table::Map, &map.sha256, 0, &compress(&map.bytes));
            first_use.mark(Table::MapUse.key(&[map.sha256.as_bytes(), id.as_bytes()]));
            first_use.apply()?;
        }
        self.put(Table::Head.key(&[id.as_bytes()]), head);
        self.mark(Table::Open.key(&[id.as_bytes()]));
        self.mark(Table::MapUse.key(&[map.sha256.as_bytes(), id.as_bytes()]));
        Ok(())
    }

    pub(super) fn seal_run(&mut self, head: &Head, summary: &Summary) -> Result<()> {
        let item = head.item(summary, self.db.stored_bytes(Table::Map, &head.map_sha256)?);
        self.add_to_lists(summary)?;
        self.put(item.key(), &item);
        self.put(Table::Head.key(&[summary.id.as_bytes()]), head);
        self.remove(Table::Open.key(&[summary.id.as_bytes()]));
        Ok(())
    }

    /// Takes a record out of the lists and of its owner's usage.
    pub(super) fn unseal_run(&mut self, head: &Head, summary: &Summary) -> Result<()> {
        self.remove(head.item(summary, 0).key());
        self.remove_from_lists(summary)
    }
}

impl Db {
    pub(super) fn head(&self, id: &str) -> Result<Option<Head>> {
        self.get(&Table::Head.key(&[id.as_bytes()]))
    }

    /// `None` until the record is sealed.
    pub(super) fn sealed(&self, id: &str) -> Result<Option<(Head, Summary)>> {
        // A run is sealed, and deleted, in one batch. In this order of reads, neither can be mistaken for damage.
        let Some(head) = self.head(id)? else { return Ok(None) };
        let is_open = self.get_bytes(&Table::Open.key(&[id.as_bytes()]))?.is_some();
        match self.get(&head.summary_key(id))? {
            Some(summary) => Ok(Some((head, summary))),
            None if is_open || self.head(id)?.is_none() => Ok(None),
            None => Err(self.damaged(format!("the result of the record {id} is missing"))),
        }
    }

    /// `None` until the record is sealed.
    pub fn summary(&self, id: &str) -> Result<Option<Summary>> {
        Ok(self.sealed(id)?.map(|(_, summary)| summary))
    }

    pub fn share_key(&self, id: &str) -> Result<Option<String>> {
        self.get(&Table::Share.key(&[id.as_bytes()]))
    }

    pub(super) fn set_share_key(&self, id: &str, key: Option<String>) -> Result<()> {
        let (mut change, row) = (self.change(), Table::Share.key(&[id.as_bytes()]));
        match key.zip(self.head(id)?) {
            Some((key, _)) => drop(change.put(row, &key)),
            None => change.remove(row),
        }
        change.apply()
    }

    /// The length of a tape or a map, compressed.
    pub(super) fn stored_bytes(&self, table: Table, name: &str) -> Result<u64> {
        let Some((key, piece)) = self.scan(&table.key(&[name.as_bytes()])).next_back().transpose()? else {
            return Ok(0);
        };
        let offset = key[..key.len() - 1].last_chunk().context("a piece's key ends with its offset")?;
        Ok(u64::from_be_bytes(*offset) + piece.len() as u64)
    }

    pub(super) fn record(&self, id: &str) -> Result<Option<Record>> {
        let Some((head, summary)) = self.sealed(id)? else { return Ok(None) };
        let read = || -> Result<Record> {
            let map_bytes = self.stored_bytes(Table::Map, &head.map_sha256)?;
            let map = decompress(&Pieces::new(self, Table::Map, &head.map_sha256, map_bytes).join()?)?;
            let map = MapSource::new(&summary.result.map, map);
            anyhow::ensure!(map.sha256 == head.map_sha256, "its map has changed");
            let tape = decompress(&Pieces::new(self, Table::Tape, id, summary.bytes).join()?)?;
            Ok(Record::from_tape(id, &tape, &map.bytes)?)
        };
        read().map(Some).or_else(|error| match error.downcast_ref() {
            Some(StoreError::Unwritable(_)) => Err(error),
            // It was deleted while it was being read.
            _ if self.head(id)?.is_none() => Ok(None),
            Some(StoreError::Damaged(what)) => Err(self.damaged(format!("the record {id} cannot be read: {what}"))),
            None => Err(self.damaged(format!("the record {id} cannot be read: {error:#}"))),
        })
    }

    /// Seals the runs that a kill left open. Each is `interrupted`, unless its end was written.
    pub(super) fn seal_open_runs(&self) -> Result<()> {
        for (key, _) in self.scan(&Table::Open.key(&[])).collect::<Result<Vec<_>>>()? {
            let (id, mut change) = (name_in(&key), self.change());
            let mut seal = || {
                let (head, bytes) = (self.head(&id)?.context("it has no head")?, self.stored_bytes(Table::Tape, &id)?);
                let (header, result) = tape_ends(&decompress(&Pieces::new(self, Table::Tape, &id, bytes).join()?)?)?;
                change.seal_run(&head, &Summary::new(&id, &header, head.owner.clone(), result, bytes))
            };
            match seal() {
                Ok(()) => change.apply()?,
                Err(error) => tracing::error!("{}", self.damaged(format!("the run {id} cannot be read: {error:#}"))),
            }
        }
        Ok(())
    }

    pub(super) fn delete_run(&self, id: &str) -> Result<bool> {
        let Some((head, summary)) = self.sealed(id)? else { return Ok(false) };
        let (mut change, map) = (self.change(), head.map_sha256.as_bytes());
        change.unseal_run(&head, &summary)?;
        change.remove(Table::Head.key(&[id.as_bytes()]));
        change.remove(Table::Share.key(&[id.as_bytes()]));
        change.remove_prefix(&Table::Tape.key(&[id.as_bytes()]))?;
        change.remove(Table::MapUse.key(&[map, id.as_bytes()]));
        if !self.has_several(&Table::MapUse.key(&[map]))? {
            change.remove_prefix(&Table::Map.key(&[map]))?;
        }
        self.unlist(id)?;
        change.apply()?;
        Ok(true)
    }
}
