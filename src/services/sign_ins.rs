//! Ties what a browser has open to its cookie, so that signing out in one tab ends access in all of them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::sha256_hex;

/// One browser's stay, from signing in to signing out. The default is a program's, which has no cookie to end.
#[derive(Clone, Default)]
pub struct SignIn(Option<Arc<AtomicBool>>);

impl SignIn {
    pub fn has_ended(&self) -> bool {
        self.0.as_ref().is_some_and(|has_ended| has_ended.load(Relaxed))
    }
}

/// The sign-ins that have a socket open, by the hash of their cookie.
#[derive(Default)]
pub struct SignIns(Mutex<HashMap<String, Weak<AtomicBool>>>);

impl SignIns {
    pub fn of(&self, cookie: &str) -> SignIn {
        let (key, mut open) = (sha256_hex(cookie), self.0.lock());
        SignIn(open.get(&key).and_then(Weak::upgrade).or_else(|| {
            let has_ended = Arc::default();
            open.retain(|_, other| other.strong_count() > 0);
            open.insert(key, Arc::downgrade(&has_ended));
            Some(has_ended)
        }))
    }

    /// False if the browser had nothing open.
    pub fn end(&self, cookie: &str) -> bool {
        let open = self.0.lock().remove(&sha256_hex(cookie)).and_then(|sign_in| sign_in.upgrade());
        open.inspect(|has_ended| has_ended.store(true, Relaxed)).is_some()
    }
}
