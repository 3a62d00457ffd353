//! Sessions' logs.

use std::ops::Bound::Excluded;
use std::sync::Arc;

use anyhow::Result;

use super::Store;
use super::db::{Change, Db, Table};
use super::writer::log_failure;
use crate::clock::now_ms;
use crate::records::{Level, LogLine, SessionRow};

/// Older lines are dropped. The longest run makes about half as many.
const MAX_LINES: u64 = 20_000;
const LINES_PER_WRITE: usize = 32;
/// On a busy server, routine lines wait for company. Only a killed server loses them, and the record has their decisions.
const INFO_WAIT_PER_SESSION_MS: u64 = 20;
const MAX_INFO_WAIT_MS: u64 = 10_000;

fn lines_key(session: &str, last_line: u64) -> Vec<u8> {
    Table::Log.key(&[session.as_bytes(), &last_line.to_be_bytes()])
}

/// One session's log. Lines are written in batches, and when this is dropped.
pub struct SessionLog {
    store: Arc<Store>,
    session: String,
    last_line: u64,
    unwritten: Vec<LogLine>,
}

impl SessionLog {
    pub fn new(store: Arc<Store>, row: &SessionRow) -> Self {
        let log = Self { store, session: row.id.clone(), last_line: 0, unwritten: Vec::new() };
        log.keep_row(row);
        log
    }

    /// The stored row is the one that shows once the session is gone, however it went.
    pub fn keep_row(&self, row: &SessionRow) {
        let row = SessionRow { status: "closed".into(), connected: false, ..row.clone() };
        self.store.writer.soon(0, move |db| Ok(db.keep_row(&row)), log_failure);
    }

    pub fn add(&mut self, level: Level, message: String) {
        self.last_line += 1;
        self.unwritten.push(LogLine { id: self.last_line, at_ms: now_ms(), level, message });
        if self.unwritten.len() >= LINES_PER_WRITE {
            self.write();
        }
    }

    pub fn write_if_due(&mut self, open_sessions: usize) {
        let (now_ms, wait_ms) = (now_ms(), MAX_INFO_WAIT_MS.min(open_sessions as u64 * INFO_WAIT_PER_SESSION_MS));
        if self.unwritten.iter().any(|line| line.level != Level::Info || line.at_ms.abs_diff(now_ms) >= wait_ms) {
            self.write();
        }
    }

    /// While the writer is behind, records come first and lines are dropped, which shows as a gap in their ids.
    pub fn write(&mut self) {
        let (lines, session, last_line) = (std::mem::take(&mut self.unwritten), self.session.clone(), self.last_line);
        if lines.is_empty() || self.store.writer.is_behind() {
            return;
        }
        let bytes = lines.iter().map(|line| line.message.len()).sum();
        self.store.writer.soon(bytes, move |db| db.add_lines(&session, last_line, &lines), log_failure);
    }
}

impl Drop for SessionLog {
    fn drop(&mut self) {
        self.write();
    }
}

impl Db {
    fn keep_row(&self, row: &SessionRow) -> Change<'_> {
        let mut change = self.change();
        change.put(Table::Session.key(&[row.id.as_bytes()]), row);
        change
    }

    fn add_lines(&self, session: &str, last_line: u64, lines: &[LogLine]) -> Result<Change<'_>> {
        let mut change = self.change();
        change.put(lines_key(session, last_line), &lines);
        if let Some(oldest_kept) = last_line.checked_sub(MAX_LINES) {
            for key in self.tree.range(lines_key(session, 0)..lines_key(session, oldest_kept)).keys() {
                change.remove(key?.to_vec());
            }
        }
        Ok(change)
    }

    pub fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        self.get(&Table::Session.key(&[id.as_bytes()]))
    }

    /// Newest first, from the one before `before`.
    pub fn sessions(&self, before: Option<&str>) -> impl Iterator<Item = Result<SessionRow>> + use<> {
        let end = Table::Session.key(&[before.map_or(&[u8::MAX], str::as_bytes)]);
        self.tree.range(Table::Session.key(&[])..end).values().rev().map(|row| Ok(serde_json::from_slice(&row?)?))
    }

    /// Oldest first, from the line after `after`.
    pub fn log(&self, session: &str, after: u64, limit: usize) -> Result<Vec<LogLine>> {
        let mut lines = Vec::new();
        let batches = (Excluded(lines_key(session, after.min(u64::MAX - 1))), Excluded(lines_key(session, u64::MAX)));
        for batch in self.tree.range(batches).values() {
            lines.extend(serde_json::from_slice::<Vec<LogLine>>(&batch?)?.into_iter().filter(|line| line.id > after));
            if lines.len() >= limit {
                break;
            }
        }
        lines.truncate(limit);
        Ok(lines)
    }
}
