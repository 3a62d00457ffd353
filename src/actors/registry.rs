//! The open sessions, by id.

use std::collections::BTreeMap;
use std::sync::Arc;

use actix::Addr;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::session::{Close, Session};
use crate::records::SessionRow;
use crate::sim::{Refusal, StopReason};

#[derive(Default)]
pub struct Registry(Mutex<Sessions>);

#[derive(Default)]
struct Sessions {
    by_id: BTreeMap<String, Entry>,
    shutting_down: bool,
}

struct Entry {
    address: Addr<Session>,
    /// Hashed, so that comparing it takes a time that gives nothing away.
    resume_sha256: [u8; 32],
    row: SessionRow,
}

/// A session's place in the registry, given up when this is dropped.
pub struct Seat {
    registry: Arc<Registry>,
    pub id: String,
    pub resume: String,
}

impl Registry {
    pub fn check_room(&self, max_sessions: usize) -> Result<(), Refusal> {
        self.0.lock().check_room(max_sessions)
    }

    pub fn seat(
        self: &Arc<Self>,
        row: SessionRow,
        address: Addr<Session>,
        max_sessions: usize,
    ) -> Result<Seat, Refusal> {
        let (id, mut sessions) = (row.id.clone(), self.0.lock());
        sessions.check_room(max_sessions)?;
        let resume = format!("{id}-{}", uuid::Uuid::new_v4().simple());
        sessions.by_id.insert(id.clone(), Entry { address, resume_sha256: Sha256::digest(&resume).into(), row });
        Ok(Seat { registry: self.clone(), id, resume })
    }

    pub fn count(&self) -> usize {
        self.0.lock().by_id.len()
    }

    pub fn find(&self, id: &str) -> Option<(Addr<Session>, SessionRow)> {
        self.0.lock().by_id.get(id).map(|entry| (entry.address.clone(), entry.row.clone()))
    }

    pub fn resumable(&self, secret: &str) -> Option<(Addr<Session>, SessionRow)> {
        let (id, hash) = (secret.split_once('-')?.0, <[u8; 32]>::from(Sha256::digest(secret)));
        let is_right = self.0.lock().by_id.get(id)?.resume_sha256 == hash;
        self.find(id).filter(|_| is_right)
    }

    /// Newest first, from the one before `before`.
    pub fn rows(&self, before: Option<&str>, limit: usize) -> Vec<SessionRow> {
        let sessions = self.0.lock();
        let rows = sessions.by_id.values().rev().map(|entry| &entry.row);
        rows.filter(|row| before.is_none_or(|before| row.id.as_str() < before)).take(limit).cloned().collect()
    }

    /// Closes every session and takes no more.
    pub fn shut_down(&self) {
        let mut sessions = self.0.lock();
        sessions.shutting_down = true;
        sessions.by_id.values().for_each(|entry| entry.address.do_send(Close(StopReason::ShutDown)));
    }
}

impl Sessions {
    fn check_room(&self, max_sessions: usize) -> Result<(), Refusal> {
        if self.shutting_down {
            return Err(Refusal::new("shutting_down", "The server is shutting down."));
        }
        if self.by_id.len() >= max_sessions {
            let fix = "Close a tab, try again later, or raise `server.max_sessions`";
            return Err(Refusal::new(
                "server_full",
                format!("The server is full, with {max_sessions} sessions. {fix}."),
            ));
        }
        Ok(())
    }
}

impl Seat {
    pub fn update<T>(&self, change: impl FnOnce(&mut SessionRow) -> T) -> Option<T> {
        self.registry.0.lock().by_id.get_mut(&self.id).map(|entry| change(&mut entry.row))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.registry.0.lock().by_id.remove(&self.id);
    }
}
