//! The open sessions, by id.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use actix::Addr;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::session::{Close, Closure, Recheck, Session};
use super::visitor::{ShareKey, Visitor};
use crate::config::Settings;
use crate::fair::account_of;
use crate::records::SessionRow;
use crate::sim::{Refusal, RefusalCode};

#[derive(Default)]
pub struct Registry(Mutex<Sessions>);

#[derive(Default)]
struct Sessions {
    by_id: BTreeMap<String, Entry>,
    count_by_account: HashMap<String, usize>,
    shutting_down: bool,
}

struct Entry {
    address: Addr<Session>,
    /// Hashed, so that comparing it takes a time that gives nothing away.
    resume_sha256: [u8; 32],
    share: Option<ShareKey>,
    row: SessionRow,
}

/// A session's place in the registry, given up when this is dropped.
pub struct Seat {
    registry: Arc<Registry>,
    pub id: String,
    pub resume: String,
}

impl Registry {
    pub(super) fn check_room(&self, account: &str, settings: &Settings) -> Result<(), Refusal> {
        self.0.lock().check_room(account, settings)
    }

    pub fn seat(
        self: &Arc<Self>,
        row: SessionRow,
        address: Addr<Session>,
        settings: &Settings,
    ) -> Result<Seat, Refusal> {
        let (id, account, mut sessions) = (row.id.clone(), account_of(row.owner.as_deref()), self.0.lock());
        sessions.check_room(account, settings)?;
        *sessions.count_by_account.entry(account.into()).or_default() += 1;
        let resume = format!("{id}-{}", uuid::Uuid::new_v4().simple());
        let resume_sha256 = Sha256::digest(&resume).into();
        sessions.by_id.insert(id.clone(), Entry { address, resume_sha256, share: None, row });
        Ok(Seat { registry: self.clone(), id, resume })
    }

    pub fn count(&self) -> usize {
        self.0.lock().by_id.len()
    }

    pub fn count_of(&self, account: &str) -> usize {
        self.0.lock().count_of(account)
    }

    pub fn find(&self, id: &str) -> Option<(Addr<Session>, SessionRow)> {
        self.0.lock().by_id.get(id).map(|entry| (entry.address.clone(), entry.row.clone()))
    }

    /// The secret works only for the account that opened the session, which is the one that pays for it.
    pub fn resumable(&self, secret: &str, visitor: &Visitor) -> Option<Addr<Session>> {
        let (id, hash) = (secret.split_once('-')?.0, <[u8; 32]>::from(Sha256::digest(secret)));
        let sessions = self.0.lock();
        let entry = sessions.by_id.get(id).filter(|entry| entry.resume_sha256 == hash)?;
        (account_of(entry.row.owner.as_deref()) == visitor.account()).then(|| entry.address.clone())
    }

    /// Those that the visitor controls, newest first, from the one before `before`.
    pub fn rows(&self, visitor: &Visitor, before: Option<&str>, limit: usize) -> Vec<SessionRow> {
        let sessions = self.0.lock();
        let older =
            sessions.by_id.range::<str, _>((Bound::Unbounded, before.map_or(Bound::Unbounded, Bound::Excluded)));
        let rows = older.rev().map(|(_, entry)| &entry.row);
        rows.filter(|row| visitor.controls(row.owner.as_deref())).take(limit).cloned().collect()
    }

    pub fn share(&self, id: &str) -> Option<ShareKey> {
        self.0.lock().by_id.get(id)?.share.clone()
    }

    /// Whoever watches by an earlier key is sent away.
    pub fn set_share(&self, id: &str, key: Option<ShareKey>) {
        if let Some(entry) = self.0.lock().by_id.get_mut(id) {
            entry.share = key;
            entry.address.do_send(Recheck);
        }
    }

    pub(super) fn recheck_all(&self) {
        self.0.lock().by_id.values().for_each(|entry| entry.address.do_send(Recheck));
    }

    /// Closes every session and takes no more.
    pub fn shut_down(&self) {
        let mut sessions = self.0.lock();
        sessions.shutting_down = true;
        sessions.by_id.values().for_each(|entry| entry.address.do_send(Close(Closure::ShutDown)));
    }
}

impl Sessions {
    fn count_of(&self, account: &str) -> usize {
        self.count_by_account.get(account).copied().unwrap_or(0)
    }

    fn check_room(&self, account: &str, settings: &Settings) -> Result<(), Refusal> {
        if self.shutting_down {
            return Err(Refusal::new(RefusalCode::ShuttingDown, "The server is shutting down."));
        }
        if let Some(allowance) = settings.allowance(account)
            && let Some(limit) = allowance.max_sessions.filter(|&limit| self.count_of(account) >= limit)
        {
            let fix = format!("Close a tab, end one under Sessions, or raise `{}.max_sessions`", allowance.table);
            let message = format!("The account {account} may have {limit} open sessions, and has them. {fix}.");
            return Err(Refusal::new(RefusalCode::TooManySessions, message));
        }
        let max_sessions = settings.server.max_sessions;
        if self.by_id.len() >= max_sessions {
            let fix = "Close a tab, try again later, or raise `server.max_sessions`";
            return Err(Refusal::new(
                RefusalCode::ServerFull,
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
        let mut sessions = self.registry.0.lock();
        if let Some(Entry { row, .. }) = sessions.by_id.remove(&self.id) {
            sessions.count_by_account.entry(account_of(row.owner.as_deref()).into()).and_modify(|count| *count -= 1);
        }
    }
}
