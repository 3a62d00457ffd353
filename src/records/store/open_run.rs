//! A run on its way to the disk. Until all of it is there, the rest is here, so it can be read even while nothing can
//! be saved.

use std::collections::VecDeque;
use std::io::{BufReader, Cursor, Read};
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use parking_lot::Mutex;

use super::compression::decoder;
use super::db::{Change, Db};
use super::runs::Pieces;
use super::tables::{Head, Table};
use crate::records::{Header, Record, Summary};
use crate::sim::{Map, RunResult};

/// A tape's JSON entries, decompressed as they are read. Reading it may wait for the disk.
pub type TapeReader = Box<dyn Read + Send>;

pub(super) struct OpenRun {
    pub id: String,
    pub header: Header,
    pub map: Arc<dyn Map>,
    /// Whose turns at the writer it uses. It stays when the run changes owner, so that its parts stay in order.
    pub account: String,
    pub head: Mutex<Head>,
    pub tape: Mutex<TapeParts>,
}

#[derive(Default)]
pub(super) struct TapeParts {
    pub stored_bytes: u64,
    /// Compressed parts that follow the stored bytes.
    pub unstored: VecDeque<Bytes>,
    pub has_ended: bool,
}

/// Reads the first `stored_bytes` of a tape from the database, and goes on with `rest`.
pub(super) fn read_tape(db: &Arc<Db>, id: &str, stored_bytes: u64, rest: Vec<u8>) -> TapeReader {
    let frames = Pieces::new(db.clone(), Table::Tape, id, stored_bytes).chain(Cursor::new(rest));
    Box::new(decoder(BufReader::new(frames)))
}

impl OpenRun {
    /// Writes one part of the tape. With a result, it is the last.
    pub fn write(&self, change: &mut Change, offset: u64, part: &[u8], result: Option<&RunResult>) -> Result<()> {
        let head = self.head.lock().clone();
        if offset == 0 {
            change.open_run(&self.id, &head, self.map.source())?;
        }
        change.put_pieces(Table::Tape, &self.id, offset, part);
        let Some(result) = result else { return Ok(()) };
        let bytes = offset + part.len() as u64;
        change.seal_run(&head, &Summary::new(&self.id, &self.header, head.owner.clone(), result.clone(), bytes))
    }

    pub fn note_part_stored(&self) {
        let mut tape = self.tape.lock();
        tape.stored_bytes += tape.unstored.pop_front().map_or(0, |part| part.len() as u64);
    }

    pub fn tape_so_far(&self, db: &Arc<Db>) -> TapeReader {
        let mut tape = self.tape.lock();
        read_tape(db, &self.id, tape.stored_bytes, tape.unstored.make_contiguous().concat())
    }

    /// `None` until the run has ended.
    pub fn record(&self, db: &Arc<Db>) -> Result<Option<Record>> {
        if !self.tape.lock().has_ended {
            return Ok(None);
        }
        let mut tape = Vec::new();
        self.tape_so_far(db).read_to_end(&mut tape)?;
        Ok(Some(Record::from_tape(&self.id, &tape, &self.map.source().bytes)?))
    }
}
