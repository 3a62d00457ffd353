//! Sessions' logs.

use std::ops::Bound::Excluded;
use std::sync::Arc;

use anyhow::Result;

use super::Store;
use super::db::{Change, Db, MAX_VALUE_BYTES};
use super::tables::Table;
use super::usage::{Item, ItemKind};
use super::writer::log_failure;
use crate::clock::now_ms;
use crate::fair::account_of;
use crate::records::{Level, LogLine, SessionRow};

/// Older lines are dropped. The longest run makes about half as many.
const MAX_LINES: u64 = 20_000;
/// What a line takes as JSON besides its message, roughly.
const LINE_BYTES: usize = 70;
/// What a session's row and item take, roughly.
const ROW_BYTES: u64 = 500;
/// The more sessions are open, the longer routine lines are gathered before they are written. Only a killed server
/// loses them, and the record has their decisions.
const INFO_WAIT_PER_SESSION_MS: u64 = 20;
const MAX_INFO_WAIT_MS: u64 = 10_000;

fn lines_key(session: &str, last_line: u64) -> Vec<u8> {
    Table::Log.key(&[session.as_bytes(), &last_line.to_be_bytes()])
}

fn row_key(session: &str) -> Vec<u8> {
    Table::Session.key(&[session.as_bytes()])
}

/// The item of a log that has no lines yet.
pub(super) fn log_item(row: &SessionRow) -> Item {
    let (id, owner, stored_at_ms) = (row.id.clone(), row.owner.clone(), row.started_at_ms);
    Item { id, owner, stored_at_ms, bytes: ROW_BYTES, kind: ItemKind::Log { last_line_at_ms: stored_at_ms } }
}

/// One session's log. Lines are written in batches, and when this is dropped.
pub struct SessionLog {
    store: Arc<Store>,
    row: Arc<SessionRow>,
    last_line: u64,
    unwritten: Vec<LogLine>,
    unwritten_bytes: usize,
}

impl SessionLog {
    pub fn new(store: Arc<Store>, row: &SessionRow) -> Self {
        let mut log = Self { store, row: row.clone().into(), last_line: 0, unwritten: Vec::new(), unwritten_bytes: 0 };
        log.keep_row(row);
        log
    }

    /// The stored row is the one that shows once the session is gone, however it went.
    pub fn keep_row(&mut self, row: &SessionRow) {
        self.row = SessionRow { status: "closed".into(), connected: false, ..row.clone() }.into();
        let row = self.row.clone();
        self.queue(0, move |change| {
            let item = change.item_of(&row)?;
            change.put(row_key(&row.id), &SessionRow { owner: item.owner.clone(), ..SessionRow::clone(&row) });
            change.put(item.key(), &item);
            Ok(())
        });
    }

    /// The id of the latest line, which is also how many there have been.
    pub fn last_line(&self) -> u64 {
        self.last_line
    }

    pub fn add(&mut self, level: Level, message: String) {
        if self.unwritten_bytes + message.len() + LINE_BYTES > MAX_VALUE_BYTES {
            self.write();
        }
        self.last_line += 1;
        self.unwritten_bytes += message.len() + LINE_BYTES;
        self.unwritten.push(LogLine { id: self.last_line, at_ms: now_ms(), level, message });
    }

    pub fn write_if_due(&mut self, open_sessions: usize) {
        let (now_ms, wait_ms) = (now_ms(), MAX_INFO_WAIT_MS.min(open_sessions as u64 * INFO_WAIT_PER_SESSION_MS));
        if self.unwritten.iter().any(|line| line.level != Level::Info || line.at_ms.abs_diff(now_ms) >= wait_ms) {
            self.write();
        }
    }

    pub fn write(&mut self) {
        let (lines, bytes) = (std::mem::take(&mut self.unwritten), std::mem::take(&mut self.unwritten_bytes));
        let row = self.row.clone();
        if !lines.is_empty() {
            self.queue(bytes, move |change| change.add_lines(&row, &lines));
        }
    }

    /// An account that has filled its share of the queue loses lines, which shows as a gap in their ids.
    fn queue(&self, bytes: usize, write: impl Fn(&mut Change) -> Result<()> + Send + 'static) {
        let account = account_of(self.row.owner.as_deref());
        if let Some(claim) = self.store.queued_logs.try_claim(account, bytes as u64 + ROW_BYTES) {
            self.store.writer.soon(None, write, move |written| {
                drop(claim);
                log_failure(written);
            });
        }
    }
}

impl Drop for SessionLog {
    fn drop(&mut self) {
        self.write();
    }
}

impl Change<'_> {
    /// The log's item as it is stored, whose owner may have changed since the session opened. If the log was deleted
    /// to make room, it begins again.
    fn item_of(&mut self, row: &SessionRow) -> Result<Item> {
        let Some(stored) = self.get::<SessionRow>(&row_key(&row.id))? else {
            self.put(row_key(&row.id), row);
            return Ok(log_item(row));
        };
        let empty = log_item(&stored);
        Ok(self.get(&empty.key())?.unwrap_or(empty))
    }

    fn add_lines(&mut self, row: &SessionRow, lines: &[LogLine]) -> Result<()> {
        let (mut item, Some(last)) = (self.item_of(row)?, lines.last()) else { return Ok(()) };
        let key = lines_key(&row.id, last.id);
        // A write that is repeated after a failure of the disk must not count twice.
        if self.db.get_bytes(&key)?.is_none() {
            item.bytes += self.put(key, &lines);
        }
        if let Some(oldest_kept) = last.id.checked_sub(MAX_LINES) {
            for entry in self.db.range(lines_key(&row.id, 0)..lines_key(&row.id, oldest_kept)) {
                let (key, old_lines) = entry?;
                if self.get::<serde::de::IgnoredAny>(&key)?.is_some() {
                    item.bytes = item.bytes.saturating_sub((key.len() + old_lines.len()) as u64);
                    self.remove(key.to_vec());
                }
            }
        }
        item.kind = ItemKind::Log { last_line_at_ms: last.at_ms };
        self.put(item.key(), &item);
        Ok(())
    }
}

impl Db {
    pub fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        self.get(&row_key(id))
    }

    /// Newest first, from the one before `before`.
    pub fn sessions(&self, before: Option<&str>) -> impl Iterator<Item = Result<SessionRow>> + use<> {
        let end = Table::Session.key(&[before.map_or(&[u8::MAX], str::as_bytes)]);
        self.range(Table::Session.key(&[])..end).rev().map(|entry| Ok(serde_json::from_slice(&entry?.1)?))
    }

    /// Oldest first, from the line after `after`.
    pub fn log(&self, session: &str, after: u64, limit: usize) -> Result<Vec<LogLine>> {
        let mut lines = Vec::new();
        let batches = (Excluded(lines_key(session, after.min(u64::MAX - 1))), Excluded(lines_key(session, u64::MAX)));
        for batch in self.range(batches) {
            lines.extend(serde_json::from_slice::<Vec<LogLine>>(&batch?.1)?.into_iter().filter(|line| line.id > after));
            if lines.len() >= limit {
                break;
            }
        }
        lines.truncate(limit);
        Ok(lines)
    }

    pub(super) fn delete_log(&self, item: &Item) -> Result<()> {
        let mut change = self.change();
        change.remove(row_key(&item.id));
        change.remove(item.key());
        change.remove_prefix(&Table::Log.key(&[item.id.as_bytes()]))?;
        change.apply()
    }
}
