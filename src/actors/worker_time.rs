//! Shares of a worker's time. An account whose simulations want more than its share has them run slower than real
//! time, which changes no result, so that the other accounts on that thread keep their frame rate.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::fair;

const WINDOW: Duration = Duration::from_millis(200);
/// The part of a worker's time that stepping may take. Sockets, records and requests need the rest.
const STEPPING_PART: f64 = 0.5;
/// An account that was slowed this recently still counts as over its share.
const SLOWED_FOR: Duration = Duration::from_secs(2);
/// Being slowed by less than this is a passing hiccup that nobody needs to hear of.
const NOTICEABLE_PACE: f64 = 0.6;
/// Some commands take milliseconds. An account's commands get a fifth of a worker at most.
const REST_PER_COMMAND_TIME: u32 = 5;
const MAX_REST_OWED: Duration = Duration::from_secs(3);

thread_local! {
    static WORKER: RefCell<Worker> = RefCell::new(Worker { accounts: HashMap::new(), window_began: Instant::now() });
}

struct Worker {
    accounts: HashMap<String, Rc<WorkerTime>>,
    window_began: Instant,
}

/// What one account takes of this thread.
pub struct WorkerTime {
    /// Time spent stepping in this window.
    busy: Cell<Duration>,
    /// The part of their steps that its simulations get.
    pace: Cell<f64>,
    /// How many windows in a row have ended with it noticeably slowed, and when the last of them did.
    slowed: Cell<(u32, Instant)>,
    /// When the time that its commands took will have been made up for.
    rested_at: Cell<Instant>,
}

impl WorkerTime {
    /// A server with no accounts has nobody to be fair to, so there each session stands alone and is never slowed.
    pub fn of(account: &str) -> Rc<Self> {
        let now = Instant::now();
        let new = || {
            Rc::new(Self { busy: Cell::default(), pace: 1.0.into(), slowed: (0, now).into(), rested_at: now.into() })
        };
        if account.is_empty() {
            return new();
        }
        WORKER.with_borrow_mut(|worker| worker.accounts.entry(account.into()).or_insert_with(new).clone())
    }

    pub fn pace(&self) -> f64 {
        self.pace.get()
    }

    /// Whether it has lately been slowed for a second on end.
    pub fn is_slowed(&self) -> bool {
        let (windows, at) = self.slowed.get();
        WINDOW * windows >= Duration::from_secs(1) && at.elapsed() < SLOWED_FOR
    }

    /// Charges the time since `began`.
    pub fn note_stepping(&self, began: Instant) {
        let now = Instant::now();
        self.busy.update(|busy| busy + (now - began));
        WORKER.with_borrow_mut(|worker| {
            if now - worker.window_began >= WINDOW {
                worker.divide(now);
            }
        });
    }

    /// `None`, without doing the work, if the account's commands have had more than their part.
    pub fn ration<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let began = Instant::now();
        (self.rested_at.get() <= began + MAX_REST_OWED).then(|| {
            let (cpu, outcome) = (cpu_time::ThreadTime::now(), work());
            self.rested_at.update(|rested_at| rested_at.max(began) + cpu.elapsed() * REST_PER_COMMAND_TIME);
            outcome
        })
    }

    /// What its simulations would have taken in this window, had they not been slowed.
    fn wanted_us(&self) -> u64 {
        (self.busy.get().as_micros() as f64 / self.pace()) as u64
    }
}

impl Worker {
    fn divide(&mut self, now: Instant) {
        let window = now - std::mem::replace(&mut self.window_began, now);
        self.accounts.retain(|_, account| Rc::strong_count(account) > 1 || account.rested_at.get() > now);
        let capacity_us = window.mul_f64(STEPPING_PART).as_micros() as u64;
        let share_us = fair::share(capacity_us, self.accounts.values().map(|account| account.wanted_us()));
        for account in self.accounts.values() {
            let fitting =
                share_us.map_or(1.0, |share_us| (share_us.max(1) as f64 / account.wanted_us() as f64).min(1.0));
            // A window in which a much slowed account happened to take no step must not set it loose.
            account.pace.update(|pace| fitting.min(pace * 2.0));
            account.busy.take();
            account.slowed.update(|(windows, _)| (if account.pace() < NOTICEABLE_PACE { windows + 1 } else { 0 }, now));
        }
    }
}
