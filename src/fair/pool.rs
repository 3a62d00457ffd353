//! Shares of something that cannot be taken back once it is given, such as memory.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

/// An account may hold as much as it leaves free, so there is always room for the next one: alone it gets half, and
/// `n` hungry accounts get one part in `n + 1` each. An account that holds nothing may have one claim of any size.
pub struct Pool {
    capacity: u64,
    holdings: Mutex<Holdings>,
    freed: Notify,
}

#[derive(Default)]
struct Holdings {
    by_account: HashMap<String, u64>,
    total: u64,
}

/// A part of a pool, given back when this is dropped.
pub struct Claim {
    pool: Arc<Pool>,
    account: String,
    amount: u64,
}

impl Holdings {
    fn of(&self, account: &str) -> u64 {
        self.by_account.get(account).copied().unwrap_or(0)
    }

    fn allow(&self, account: &str, amount: u64, capacity: u64) -> bool {
        match self.of(account) {
            0 => self.total < capacity,
            held => held + amount <= capacity.saturating_sub(self.total + amount),
        }
    }

    fn change(&mut self, account: &str, before: u64, after: u64) {
        self.total = self.total - before + after;
        match self.of(account) - before + after {
            0 => self.by_account.remove(account),
            held => self.by_account.insert(account.into(), held),
        };
    }
}

impl Pool {
    pub fn new(capacity: u64) -> Arc<Self> {
        Arc::new(Self { capacity, holdings: Mutex::default(), freed: Notify::new() })
    }

    /// Whether the account could claim this much more now.
    pub fn has_room(&self, account: &str, amount: u64) -> bool {
        self.holdings.lock().allow(account, amount, self.capacity)
    }

    /// `None` if it would take the account past its share.
    pub fn try_claim(self: &Arc<Self>, account: &str, amount: u64) -> Option<Claim> {
        let mut holdings = self.holdings.lock();
        holdings.allow(account, amount, self.capacity).then(|| {
            holdings.change(account, 0, amount);
            Claim { pool: self.clone(), account: account.into(), amount }
        })
    }

    /// Waits until it fits in the account's share.
    pub async fn claim(self: &Arc<Self>, account: &str, amount: u64) -> Claim {
        loop {
            let freed = self.freed.notified();
            match self.try_claim(account, amount) {
                Some(claim) => return claim,
                None => freed.await,
            }
        }
    }

    /// For what is already there and cannot be refused. It counts against the account's next claim.
    pub fn charge(self: &Arc<Self>, account: &str, amount: u64) -> Claim {
        self.holdings.lock().change(account, 0, amount);
        Claim { pool: self.clone(), account: account.into(), amount }
    }

    pub fn total(&self) -> u64 {
        self.holdings.lock().total
    }
}

impl Claim {
    /// Like `Pool::charge`, this is never refused.
    pub fn resize(&mut self, amount: u64) {
        let before = std::mem::replace(&mut self.amount, amount);
        if amount != before {
            self.pool.holdings.lock().change(&self.account, before, amount);
        }
        if amount < before {
            self.pool.freed.notify_waiters();
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.resize(0);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn each_hungry_account_leaves_room_for_the_next_and_waits_for_its_own_claims() {
        let pool = Pool::new(100);
        let fill = |account| std::iter::from_fn(|| pool.try_claim(account, 5)).collect::<Vec<_>>();
        let (mut first, second) = (fill("ada"), fill("bob"));
        assert_eq!((first.len(), second.len(), pool.total()), (10, 5, 75));
        assert!(pool.has_room("eve", 1000) && !pool.has_room("ada", 1));

        let mut waiting = Box::pin(pool.claim("ada", 5));
        assert!((&mut waiting).now_or_never().is_none());
        first.truncate(2);
        assert!(waiting.now_or_never().is_some());
        drop((first, second));
        assert_eq!(pool.total(), 0);
    }
}
