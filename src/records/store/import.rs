//! Storing a record that is already whole.

use anyhow::Result;

use super::compression::compress;
use super::db::Db;
use super::tables::{Head, Table};
use crate::records::{Record, Summary};
use crate::sim::MapSource;

pub enum Imported {
    New(Summary),
    AlreadyThere(Summary),
    /// Another record has its id.
    Conflict,
    /// Its owner's account would take `wanted_bytes`, and may have `share_bytes`.
    OverShare {
        wanted_bytes: u64,
        share_bytes: u64,
    },
}

/// A record made ready off the writer's thread.
pub(super) struct WholeRecord {
    pub head: Head,
    pub summary: Summary,
    /// Compressed.
    pub tape: Vec<u8>,
}

impl WholeRecord {
    pub fn new(record: Record, owner: Option<String>) -> Self {
        let (tape, head) = (compress(&record.to_tape()), Head::new(&record.header, owner.clone()));
        Self { summary: Summary::new(&record.id, &record.header, owner, record.result, tape.len() as u64), head, tape }
    }
}

impl Db {
    pub(super) fn put_record(&self, WholeRecord { head, summary, tape }: &WholeRecord, map: &MapSource) -> Result<()> {
        let mut change = self.change();
        change.open_run(&summary.id, head, map)?;
        change.put_pieces(Table::Tape, &summary.id, 0, tape);
        change.seal_run(head, summary)?;
        change.apply()
    }

    /// Stores the record if its id is free and it fits. `map_bytes` is the size of its map, compressed.
    pub(super) fn import(
        &self,
        record: WholeRecord,
        map: &MapSource,
        map_bytes: u64,
        limit_bytes: u64,
    ) -> Result<Imported> {
        if self.head(&record.summary.id)?.is_some() {
            return Ok(Imported::Conflict);
        }
        let (item, usage) = (record.head.item(&record.summary, map_bytes), self.usage.lock());
        let wanted_bytes = usage.account_bytes_with(&item);
        // With or without a limit, no account's imports take more of the disk than they leave to the others.
        let of_disk = Some(self.folder.free_bytes()).filter(|&free| item.owner.is_some() && wanted_bytes > free);
        if let Some(share_bytes) = usage.share_passed_by(&item, limit_bytes).or(of_disk) {
            return Ok(Imported::OverShare { wanted_bytes, share_bytes });
        }
        drop(usage);
        self.put_record(&record, map)?;
        Ok(Imported::New(record.summary))
    }
}
