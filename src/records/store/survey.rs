//! Tests every checksum in a store's files, and that the log reaches its flush mark. It changes nothing.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::folder::{Folder, LOG_FILE};
use super::sled_files::{Blob, Message, MessageKind, SEGMENT_BYTES, SEGMENT_HEADER_BYTES, Segment, ends_with_checksum};

const READERS: usize = 4;

#[derive(Default)]
pub struct Survey {
    /// What is wrong, as clauses.
    pub damage: Vec<String>,
    /// A whole segment may be gone. sled frees segments itself, so only looking for each record can tell.
    pub is_in_doubt: bool,
    /// The position in the log and the offset in the file of each segment that holds anything, in the log's order.
    pub segments: Vec<(u64, u64)>,
    /// The position after the last whole message.
    pub log_end: u64,
    /// What lies past this position may be torn by a kill, which is no damage. Versions 1 and 2 have no such mark.
    pub flushed_end: Option<u64>,
    /// sled replays its log from here on, and stops at a missing segment.
    replay_start: u64,
    /// Each with its position. They are damage only if that had been flushed.
    flaws: Vec<(u64, String)>,
    /// For each page, the position of its latest version, and whether that is in a blob that is gone.
    pages: FxHashMap<u64, (u64, bool)>,
}

impl Survey {
    pub fn of(folder: &Folder) -> Result<Self> {
        let (mut survey, file_bytes) = (Self::default(), folder.log_file_bytes());
        survey.damage.extend(folder.version().err());
        let mark = folder.flush_mark().unwrap_or_else(|flaw| {
            survey.damage.push(flaw);
            None
        });
        survey.flushed_end = mark.map(|mark| mark.log_end);
        survey.is_in_doubt = mark.is_some_and(|mark| file_bytes < mark.file_bytes);
        let snapshot_end = survey.read_small_files(folder)?;
        survey.replay_start = snapshot_end;
        if file_bytes > 0 {
            survey.read_log(folder, file_bytes, snapshot_end)?;
        }
        survey.segments.sort_unstable();
        survey.judge(survey.flushed_end.unwrap_or(survey.log_end).max(snapshot_end));
        Ok(survey)
    }

    /// Reading takes far longer than checking, unless the file is in the system's cache. So several threads each read a part.
    fn read_log(&mut self, folder: &Folder, file_bytes: u64, snapshot_end: u64) -> Result<()> {
        let (sender, segments) = mpsc::sync_channel(READERS);
        let part_bytes = file_bytes.div_ceil(READERS as u64).next_multiple_of(SEGMENT_BYTES);
        for start in (0..file_bytes).step_by(part_bytes as usize) {
            let (file, sender) = (File::open(folder.path.join(LOG_FILE))?, sender.clone());
            let mut offsets = (start..file_bytes.min(start + part_bytes)).step_by(SEGMENT_BYTES as usize);
            thread::Builder::new()
                .spawn(move || offsets.try_for_each(|offset| sender.send((offset, Segment::read(&file, offset)))))?;
        }
        drop(sender);
        for (file_offset, segment) in segments {
            match segment {
                Ok(mut segment) => self.read_segment(folder, &mut segment, snapshot_end)?,
                Err(error) => self.damage.push(format!("{LOG_FILE} cannot be read at byte {file_offset}: {error}")),
            }
        }
        Ok(())
    }

    /// Gives the position that sled's latest snapshot of its pages was taken at.
    fn read_small_files(&mut self, folder: &Folder) -> Result<u64> {
        let mut snapshot_end = 0;
        for entry in fs::read_dir(&folder.path)? {
            let (name, path) = entry.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))?;
            let snapshot = name.strip_prefix("snap.").and_then(|hex| u64::from_str_radix(hex, 16).ok());
            let is_whole = match snapshot {
                Some(_) => ends_with_checksum(&fs::read(path)?, 8),
                // sled writes its settings before it logs anything.
                None if name == "conf" && folder.log_file_bytes() > 0 => ends_with_checksum(&fs::read(path)?, 0),
                None => true,
            };
            if !is_whole {
                self.damage.push(format!("{name} fails its checksum"));
            }
            snapshot_end = snapshot_end.max(snapshot.unwrap_or(0));
        }
        Ok(snapshot_end)
    }

    fn read_segment(&mut self, folder: &Folder, segment: &mut Segment, snapshot_end: u64) -> Result<()> {
        let file_offset = segment.file_offset;
        let flaw_at = |offset: usize| format!("{LOG_FILE} is cut or changed at byte {}", file_offset + offset as u64);
        let Some(header) = segment.header() else {
            if segment.bytes.iter().all(|&byte| byte == 0) {
                return Ok(());
            }
            let position = segment.message_from(SEGMENT_HEADER_BYTES).map(|message| message.segment_position);
            // sled frees a segment by zeroing it from the start, so a kill can leave the rest of an old one.
            let is_zeroed = segment.bytes.iter().take(SEGMENT_HEADER_BYTES).all(|&byte| byte == 0);
            let flaw = position.filter(|position| !is_zeroed || position + SEGMENT_BYTES > snapshot_end);
            self.flaws.extend(flaw.map(|position| (position, flaw_at(0))));
            self.segments.extend(position.map(|position| (position, segment.file_offset)));
            self.is_in_doubt = true;
            return Ok(());
        };
        self.segments.push((header.position, segment.file_offset));
        self.replay_start = self.replay_start.max(header.stable_position);
        let mut next = Some(SEGMENT_HEADER_BYTES);
        while let Some(offset) = next {
            let position = header.position + offset as u64;
            let is_past_mark = self.flushed_end.is_some_and(|end| position >= end);
            let message = if is_past_mark { segment.message_at(offset) } else { segment.message_from(offset) };
            // A kill can also leave a freed segment with its second write as a new one, and not its first.
            if message.as_ref().is_some_and(|message| message.segment_position > header.position) {
                break;
            }
            let message = message.filter(|message| message.segment_position == header.position);
            if message.as_ref().is_none_or(|message| message.offset != offset) {
                self.flaws.push((position, flaw_at(offset)));
                // With no mark, a bad last message is put down to a kill, unless a kill cannot leave one like it.
                if self.flushed_end.is_none() && (segment.is_cut_within(offset) || segment.mend(offset).is_some()) {
                    self.log_end = self.log_end.max(position + 1);
                }
            }
            let Some(message) = message else { break };
            self.read_message(folder, segment, &message)?;
            next = message.next_offset();
        }
        Ok(())
    }

    fn read_message(&mut self, folder: &Folder, segment: &Segment, message: &Message) -> Result<()> {
        self.log_end = self.log_end.max(message.segment_position + message.body.end as u64);
        let mut is_gone = false;
        if message.is_in_blob {
            let number = segment.number_in(message);
            match Blob::read(&folder.path, number)? {
                Some(blob) if blob.is_whole() => {}
                Some(_) => self.flaws.push((message.position(), format!("blobs/{number} fails its checksum"))),
                None => is_gone = true,
            }
        }
        if matches!(message.kind, MessageKind::Page | MessageKind::Free) {
            let latest = self.pages.entry(message.page).or_default();
            *latest = (message.position(), is_gone).max(*latest);
        }
        Ok(())
    }

    fn judge(&mut self, flushed_end: u64) {
        let without_blob = std::mem::take(&mut self.pages).into_values().filter(|&(_, is_gone)| is_gone);
        self.flaws.extend(without_blob.map(|(position, _)| (position, "a file in blobs is missing".into())));
        let first_replayed = self.replay_start / SEGMENT_BYTES * SEGMENT_BYTES;
        let is_missing =
            |position: &u64| self.segments.binary_search_by_key(position, |&(position, _)| position).is_err();
        if (first_replayed..flushed_end).step_by(SEGMENT_BYTES as usize).any(|position| is_missing(&position)) {
            self.damage.push(format!("a part of {LOG_FILE} is missing"));
        }
        let flushed = self.flaws.drain(..).filter(|&(position, _)| position < flushed_end);
        self.damage.extend(flushed.map(|(_, flaw)| flaw).collect::<BTreeSet<_>>());
    }
}
