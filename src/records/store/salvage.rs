//! The keys and values that can still be read from a store's files, found by replaying every whole message of the log.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::{Bound, Range};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;

use super::folder::{Folder, LOG_FILE};
use super::sled_files::{
    BLOB_HEADER_BYTES, Blob, KeyRange, Message, MessageKind, SEGMENT_HEADER_BYTES, Segment, edit, leaf,
};
use super::survey::Survey;
use super::tables::{Head, Table};
use crate::records::Summary;

/// Values stay on disk, as a store may be larger than memory.
enum StoredValue {
    InFile { path: Rc<Path>, offset: u64, length: usize },
    Mended(Vec<u8>),
}

impl StoredValue {
    fn len(&self) -> usize {
        match self {
            Self::InFile { length, .. } => *length,
            Self::Mended(bytes) => bytes.len(),
        }
    }

    fn read(&self) -> Result<Vec<u8>> {
        match self {
            Self::Mended(bytes) => Ok(bytes.clone()),
            Self::InFile { path, offset, length } => {
                let (mut file, mut bytes) = (File::open(path)?, vec![0; *length]);
                file.seek(SeekFrom::Start(*offset))?;
                file.read_exact(&mut bytes)?;
                Ok(bytes)
            }
        }
    }
}

/// A message's body, and the file and offset that it is at, unless it had to be mended.
struct Body<'a> {
    bytes: &'a [u8],
    in_file: Option<(Rc<Path>, u64)>,
}

impl Body<'_> {
    fn value(&self, range: Range<usize>) -> StoredValue {
        match self.in_file.clone() {
            Some((path, start)) => {
                StoredValue::InFile { path, offset: start + range.start as u64, length: range.len() }
            }
            None => StoredValue::Mended(self.bytes[range].into()),
        }
    }
}

#[derive(Default)]
pub struct Salvage {
    values: BTreeMap<Vec<u8>, StoredValue>,
    pages: HashMap<u64, KeyRange>,
}

impl Salvage {
    pub fn read(folder: &Folder, survey: &Survey) -> Result<Self> {
        let (mut salvage, log) = (Self::default(), Rc::<Path>::from(folder.path.join(LOG_FILE)));
        for &(position, file_offset) in &survey.segments {
            let (mut segment, mut next) = (Segment::read(&File::open(&log)?, file_offset)?, Some(SEGMENT_HEADER_BYTES));
            while let Some(offset) = next {
                let as_written = segment.message_at(offset);
                let mended = if as_written.is_none() { segment.mend(offset) } else { None };
                let is_mended = mended.is_some();
                let message = as_written.or(mended).or_else(|| segment.message_from(offset));
                let Some(message) = message.filter(|message| message.segment_position == position) else { break };
                let is_torn_batch = message.kind == MessageKind::Batch && segment.number_in(&message) >= survey.log_end;
                if is_torn_batch && survey.flushed_end.is_some_and(|end| message.position() >= end) {
                    return Ok(salvage);
                }
                if message.is_in_blob {
                    salvage.replay_blob(&message, Blob::read(&folder.path, segment.number_in(&message))?);
                } else {
                    let in_file = (!is_mended).then(|| (log.clone(), file_offset + message.body.start as u64));
                    salvage.replay(&message, &Body { bytes: &segment.bytes[message.body.clone()], in_file });
                }
                next = message.next_offset();
            }
        }
        Ok(salvage)
    }

    fn replay_blob(&mut self, message: &Message, blob: Option<Blob>) {
        let Some(mut blob) = blob else { return };
        let in_file = blob.is_whole().then(|| (blob.path.as_path().into(), BLOB_HEADER_BYTES as u64));
        if in_file.is_some() || blob.mend() {
            self.replay(message, &Body { bytes: &blob.bytes[BLOB_HEADER_BYTES..], in_file });
        }
    }

    fn replay(&mut self, message: &Message, body: &Body) {
        let entries = match message.kind {
            MessageKind::Page | MessageKind::Free => {
                self.pages.remove(&message.page);
                let Some((range, entries)) = leaf(body.bytes) else { return };
                let end = if range.end.is_empty() { Bound::Unbounded } else { Bound::Excluded(range.end.clone()) };
                self.values.extract_if((Bound::Included(range.first.clone()), end), |_, _| true).for_each(drop);
                self.pages.insert(message.page, range);
                entries
            }
            MessageKind::Edit => edit(body.bytes).into_iter().collect(),
            _ => return,
        };
        for (stored_key, value) in entries {
            let Some(key) = self.pages.get(&message.page).and_then(|range| range.whole_key(stored_key)) else {
                continue;
            };
            match value {
                Some(range) => self.values.insert(key, body.value(range)),
                None => self.values.remove(&key),
            };
        }
    }

    pub fn keys<'a>(&'a self, prefix: &[u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let prefix = prefix.to_vec();
        self.values.range(prefix.clone()..).map(|(key, _)| &key[..]).take_while(move |key| key.starts_with(&prefix))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Option<T> {
        serde_json::from_slice(&self.values.get(key)?.read().ok()?).ok()
    }

    /// The pieces of a tape or a map, if they join up from the start with no gap.
    fn pieces(&self, table: Table, name: &str) -> Result<Vec<&StoredValue>> {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        for key in self.keys(&table.key(&[name.as_bytes()])) {
            ensure!(key == table.piece_key(name, offset), "a part of it is missing");
            pieces.push(&self.values[key]);
            offset += self.values[key].len() as u64;
        }
        ensure!(offset > 0, "it is missing");
        Ok(pieces)
    }

    pub fn read_pieces(&self, table: Table, name: &str) -> Result<Vec<u8>> {
        Ok(self.pieces(table, name)?.into_iter().map(StoredValue::read).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether each part of a sealed record is there. None is decoded, so this is quick.
    pub fn has_record(&self, id: &str) -> bool {
        let Some(head) = self.get::<Head>(&Table::Head.key(&[id.as_bytes()])) else { return false };
        let tape_bytes =
            self.pieces(Table::Tape, id).map_or(0, |pieces| pieces.into_iter().map(StoredValue::len).sum());
        self.get::<Summary>(&head.summary_key(id)).is_some_and(|summary| summary.bytes == tape_bytes as u64)
            && self.pieces(Table::Map, &head.map_sha256).is_ok()
    }
}
