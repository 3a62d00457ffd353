//! Shares of work that only a few may do at a time.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

/// An account has one turn at a time, and only the head of its line waits for a slot. Tokio's locks are first come,
/// first served, so accounts alternate however much work each has queued.
pub struct Turns {
    lines: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    slots: Arc<Semaphore>,
}

/// Ends when it is dropped.
pub struct Turn {
    _slot: OwnedSemaphorePermit,
    _head_of_line: OwnedMutexGuard<()>,
}

impl Turns {
    pub fn new(slots: usize) -> Self {
        Self { lines: Mutex::default(), slots: Semaphore::new(slots).into() }
    }

    pub async fn wait(&self, account: &str) -> Turn {
        let line = self.lines.lock().entry(account.into()).or_default().clone();
        let head_of_line = line.lock_owned().await;
        let slot = self.slots.clone().acquire_owned().await.expect("the semaphore is never closed");
        Turn { _slot: slot, _head_of_line: head_of_line }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures_util::future::join_all;

    use super::*;

    #[actix::test]
    async fn an_account_that_comes_last_goes_before_the_rest_of_a_long_line() {
        let (turns, order) = (Turns::new(1), RefCell::new(String::new()));
        let work = async |account| {
            let _turn = turns.wait(account).await;
            order.borrow_mut().push_str(account);
            tokio::task::yield_now().await;
        };
        join_all(["a", "a", "a", "a", "b", "b"].map(&work)).await;
        assert_eq!(*order.borrow(), "ababaa");
    }
}
