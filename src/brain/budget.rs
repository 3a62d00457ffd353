//! Money and request caps. A request is paid for at its upper bound before it is sent, so nothing can overshoot.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::clock::utc_day;
use crate::sim::{FailureKind, RequestCap, usd_from_nano};

/// Saves the day and all that has been spent on it, each time that changes.
type Ledger = Box<dyn Fn(u32, u64) + Send + Sync>;

/// A limit in dollars that many callers share.
pub struct Budget {
    limit_nano_usd: AtomicU64,
    /// What sets the limit, to name in the error.
    setting: String,
    /// Only a daily budget has a ledger.
    ledger: Option<Ledger>,
    spent: Mutex<Spent>,
}

#[derive(Clone, Copy, Default)]
struct Spent {
    day: u32,
    nano_usd: u64,
}

impl Budget {
    /// A budget for one command, which never refills.
    pub fn once(limit_usd: f64, setting: &str) -> Self {
        let budget = Self { limit_nano_usd: 0.into(), setting: setting.into(), ledger: None, spent: Mutex::default() };
        budget.set_limit(limit_usd);
        budget
    }

    /// Refills at midnight, UTC. `opening` is the ledger's last day and what was spent on it.
    pub fn daily(limit_usd: f64, setting: &str, (day, nano_usd): (u32, u64), ledger: Ledger) -> Self {
        Self { ledger: Some(ledger), spent: Mutex::new(Spent { day, nano_usd }), ..Self::once(limit_usd, setting) }
    }

    pub fn set_limit(&self, limit_usd: f64) {
        self.limit_nano_usd.store((limit_usd * 1e9).round() as u64, Relaxed);
    }

    pub fn limit_usd(&self) -> f64 {
        usd_from_nano(self.limit_nano_usd.load(Relaxed))
    }

    pub fn spent_usd(&self) -> f64 {
        usd_from_nano(self.update(|spent| spent.nano_usd))
    }

    fn update<T>(&self, change: impl FnOnce(&mut Spent) -> T) -> T {
        let mut spent = self.spent.lock();
        if self.ledger.is_some() && utc_day() > spent.day {
            *spent = Spent { day: utc_day(), nano_usd: 0 };
        }
        let before = spent.nano_usd;
        let outcome = change(&mut spent);
        if let Some(ledger) = self.ledger.as_ref().filter(|_| spent.nano_usd != before) {
            ledger(spent.day, spent.nano_usd);
        }
        outcome
    }

    /// Returns the day that was charged, so that a refund after midnight is not taken off the next day.
    fn reserve(&self, nano_usd: u64) -> Result<u32, String> {
        self.update(|spent| {
            let total = spent.nano_usd.saturating_add(nano_usd);
            let limit_nano_usd = self.limit_nano_usd.load(Relaxed);
            if nano_usd > 0 && total > limit_nano_usd {
                let (limit, left) = (self.limit_usd(), usd_from_nano(limit_nano_usd.saturating_sub(spent.nano_usd)));
                let wait = if self.ledger.is_some() { ", wait until midnight UTC" } else { "" };
                return Err(format!(
                    "The budget of ${limit} is used up: ${left:.6} is left, and a request needs up to ${:.6}. \
                     Raise `{}`{wait}, or use Rules.",
                    usd_from_nano(nano_usd),
                    self.setting,
                ));
            }
            spent.nano_usd = total;
            Ok(spent.day)
        })
    }

    fn settle(&self, day: u32, reserved_nano_usd: u64, nano_usd: u64) {
        self.update(|spent| {
            if spent.day == day {
                spent.nano_usd = spent.nano_usd.saturating_sub(reserved_nano_usd).saturating_add(nano_usd);
            }
        });
    }
}

/// What one session, or one headless run, may spend.
pub struct Spending {
    budgets: Vec<Arc<Budget>>,
    /// The account in whose line its requests wait at a rate limiter.
    pub(super) account: String,
    pub cap: RequestCap,
    requests: Cell<u32>,
    nano_usd: Cell<u64>,
}

/// A request that is paid for. Dropping this leaves it paid in full, as its fate is unknown.
pub struct Reservation {
    pub nano_usd: u64,
    days: Vec<u32>,
}

impl Spending {
    pub fn new(budgets: Vec<Arc<Budget>>, cap: RequestCap) -> Self {
        Self { budgets, account: String::new(), cap, requests: Cell::new(0), nano_usd: Cell::new(0) }
    }

    pub fn of_account(self, account: &str) -> Self {
        Self { account: account.into(), ..self }
    }

    /// What has been spent from the budget that has the least left, and its limit.
    pub fn tightest_usd(&self) -> (f64, f64) {
        let budgets = self.budgets.iter().map(|budget| (budget.spent_usd(), budget.limit_usd()));
        budgets.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0))).unwrap_or_default()
    }

    pub fn requests(&self) -> u32 {
        self.requests.get()
    }

    pub fn spent_usd(&self) -> f64 {
        usd_from_nano(self.nano_usd.get())
    }

    pub fn note_reset(&self) {
        if self.cap.cleared_by_reset {
            self.requests.set(0);
        }
    }

    /// Whether this many more requests are allowed.
    pub fn check_cap(&self, requests: u32) -> Result<(), (FailureKind, String)> {
        let RequestCap { limit, key, cleared_by_reset } = self.cap;
        if self.requests() + requests <= limit {
            return Ok(());
        }
        let scope = if cleared_by_reset { "run" } else { "session" };
        let message =
            format!("This {scope} has used its {limit} requests. Begin a new {scope}, raise `{key}`, or use Rules.");
        Err((FailureKind::RequestCap, message))
    }

    pub fn reserve(&self, nano_usd: u64) -> Result<Reservation, (FailureKind, String)> {
        let mut reservation = Reservation { nano_usd, days: Vec::new() };
        self.nano_usd.update(|spent| spent.saturating_add(nano_usd));
        for budget in &self.budgets {
            match budget.reserve(nano_usd) {
                Ok(day) => reservation.days.push(day),
                Err(message) => {
                    self.settle(reservation, 0);
                    return Err((FailureKind::OverBudget, message));
                }
            }
        }
        self.requests.update(|requests| requests + 1);
        Ok(reservation)
    }

    /// Pays for all of the requests or for none, as the answers to only some are of no use.
    pub fn reserve_all(&self, prices: impl Iterator<Item = u64>) -> Result<Vec<Reservation>, (FailureKind, String)> {
        let mut reservations = Vec::new();
        for nano_usd in prices {
            match self.reserve(nano_usd) {
                Ok(reservation) => reservations.push(reservation),
                Err(over_budget) => {
                    self.requests.update(|requests| requests - reservations.len() as u32);
                    reservations.into_iter().for_each(|reservation| self.settle(reservation, 0));
                    return Err(over_budget);
                }
            }
        }
        Ok(reservations)
    }

    pub fn settle(&self, reservation: Reservation, nano_usd: u64) {
        for (budget, day) in self.budgets.iter().zip(reservation.days) {
            budget.settle(day, reservation.nano_usd, nano_usd);
        }
        self.nano_usd.update(|spent| spent.saturating_sub(reservation.nano_usd).saturating_add(nano_usd));
    }
}
