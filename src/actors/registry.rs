//! The open sessions, by id.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use actix::Recipient;
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use sha2::{Digest, Sha256};

use super::inbox::{Closure, ToSession};
use crate::config::Settings;
use crate::fair::account_of;
use crate::records::SessionRow;
use crate::services::{Services, ShareKey, Visitor};
use crate::sim::{Refusal, RefusalCode};

const LOOK_EVERY: Duration = Duration::from_millis(10);

pub struct Registry {
    sessions: Mutex<Sessions>,
    count: Gauge,
}

#[derive(Default)]
struct Sessions {
    by_id: BTreeMap<String, Entry>,
    count_by_account: HashMap<String, usize>,
    shutting_down: bool,
}

struct Entry {
    inbox: Recipient<ToSession>,
    /// Hashed, so that comparing it takes a time that gives nothing away.
    resume_sha256: [u8; 32],
    share: Option<ShareKey>,
    row: SessionRow,
}

/// A session's entry in the registry, which is removed when this is dropped.
pub struct Registration {
    registry: Arc<Registry>,
    pub id: String,
    pub resume: String,
}

impl Registry {
    pub fn new(services: &Services) -> Arc<Self> {
        Arc::new(Self { sessions: Mutex::default(), count: services.metrics.sessions.clone() })
    }

    /// Whether the account could open one more session now.
    pub fn check_room(&self, account: &str, services: &Services) -> Result<(), Refusal> {
        let sessions = self.sessions.lock();
        sessions.check_room(account, &services.settings())?;
        // An account that has fewer sessions than another is not the cause of the load, and is still let in.
        let has_fewer = || sessions.count_by_account.values().any(|&other| other > sessions.count_of(account) + 1);
        if services.load.is_overloaded() && !has_fewer() {
            let message =
                "The server is too busy to keep its simulations on time, so it takes no new ones. Try again soon.";
            return Err(Refusal::new(RefusalCode::Overloaded, message));
        }
        Ok(())
    }

    pub(super) fn register(
        self: &Arc<Self>,
        row: SessionRow,
        inbox: Recipient<ToSession>,
        settings: &Settings,
    ) -> Result<Registration, Refusal> {
        let (id, account, mut sessions) = (row.id.clone(), account_of(row.owner.as_deref()), self.sessions.lock());
        sessions.check_room(account, settings)?;
        *sessions.count_by_account.entry(account.into()).or_default() += 1;
        let resume = format!("{id}-{}", uuid::Uuid::new_v4().simple());
        let resume_sha256 = Sha256::digest(&resume).into();
        sessions.by_id.insert(id.clone(), Entry { inbox, resume_sha256, share: None, row });
        self.count.inc();
        Ok(Registration { registry: self.clone(), id, resume })
    }

    pub fn count(&self) -> usize {
        self.sessions.lock().by_id.len()
    }

    pub fn count_of(&self, account: &str) -> usize {
        self.sessions.lock().count_of(account)
    }

    pub fn find(&self, id: &str) -> Option<(Recipient<ToSession>, SessionRow)> {
        self.sessions.lock().by_id.get(id).map(|entry| (entry.inbox.clone(), entry.row.clone()))
    }

    /// The secret works only for the account that opened the session, which is the one that pays for it.
    pub fn resumable(&self, secret: &str, visitor: &Visitor) -> Option<Recipient<ToSession>> {
        let (id, hash) = (secret.split_once('-')?.0, <[u8; 32]>::from(Sha256::digest(secret)));
        let sessions = self.sessions.lock();
        let entry = sessions.by_id.get(id).filter(|entry| entry.resume_sha256 == hash)?;
        (account_of(entry.row.owner.as_deref()) == visitor.account()).then(|| entry.inbox.clone())
    }

    /// Those that the visitor controls, newest first, from the one before `before`.
    pub fn rows(&self, visitor: &Visitor, before: Option<&str>, limit: usize) -> Vec<SessionRow> {
        let sessions = self.sessions.lock();
        let older =
            sessions.by_id.range::<str, _>((Bound::Unbounded, before.map_or(Bound::Unbounded, Bound::Excluded)));
        let rows = older.rev().map(|(_, entry)| &entry.row);
        rows.filter(|row| visitor.controls(row.owner.as_deref())).take(limit).cloned().collect()
    }

    pub fn share(&self, id: &str) -> Option<ShareKey> {
        self.sessions.lock().by_id.get(id)?.share.clone()
    }

    /// Whoever watches by an earlier key is sent away.
    pub fn set_share(&self, id: &str, key: Option<ShareKey>) {
        if let Some(entry) = self.sessions.lock().by_id.get_mut(id) {
            entry.share = key;
            entry.inbox.do_send(ToSession::Recheck);
        }
    }

    pub fn revoke_shares_by(&self, account: &str) {
        for entry in self.sessions.lock().by_id.values_mut() {
            if entry.share.take_if(|key| key.account() == account).is_some() {
                entry.inbox.do_send(ToSession::Recheck);
            }
        }
    }

    /// Closes all of one owner's sessions, and waits until their records and logs are with the writer.
    pub async fn close_all_of(&self, owner: &str, closure: Closure) {
        loop {
            let is_theirs = |entry: &&Entry| entry.row.owner.as_deref() == Some(owner);
            let close = |entry: &Entry| entry.inbox.do_send(ToSession::Close(closure));
            if self.sessions.lock().by_id.values().filter(is_theirs).map(close).count() == 0 {
                return;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    pub fn recheck_all(&self) {
        self.sessions.lock().by_id.values().for_each(|entry| entry.inbox.do_send(ToSession::Recheck));
    }

    /// Closes every session and takes no more.
    pub fn shut_down(&self) {
        let mut sessions = self.sessions.lock();
        sessions.shutting_down = true;
        sessions.by_id.values().for_each(|entry| entry.inbox.do_send(ToSession::Close(Closure::ShutDown)));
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

impl Registration {
    pub fn share(&self) -> Option<ShareKey> {
        self.registry.share(&self.id)
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut SessionRow) -> T) -> Option<T> {
        self.registry.sessions.lock().by_id.get_mut(&self.id).map(|entry| change(&mut entry.row))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut sessions = self.registry.sessions.lock();
        if let Some(Entry { row, .. }) = sessions.by_id.remove(&self.id) {
            self.registry.count.dec();
            sessions.count_by_account.entry(account_of(row.owner.as_deref()).into()).and_modify(|count| *count -= 1);
        }
    }
}
