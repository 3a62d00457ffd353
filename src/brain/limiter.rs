//! One model's rate limit, shared by all sessions, because a provider's limit is per organisation.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::fair::Turns;

/// One provider's hint must not stop every session for long; the decision that got it still waits it out.
const MAX_SHARED_PAUSE: Duration = Duration::from_secs(2);
const FIRST_GAP: Duration = Duration::from_millis(50);
const MAX_GAP: Duration = Duration::from_millis(500);
const GAP_HALF_LIFE: Duration = Duration::from_secs(10);

/// Accounts take turns however many sessions each has, and so do an account's sessions, which have one question each.
pub struct Limiter {
    turns: Turns,
    rate: DefaultDirectRateLimiter,
    brake: Mutex<Brake>,
}

/// After a 429 requests are spaced out, or all that had waited would go at once and be refused again.
struct Brake {
    next_turn: Instant,
    paused_until: Instant,
    /// The space between requests when the last pause ended. It halves as time goes by.
    gap: Duration,
}

impl Brake {
    fn gap(&self) -> Duration {
        let gap = self.gap.mul_f64(0.5_f64.powf(self.paused_until.elapsed().div_duration_f64(GAP_HALF_LIFE)));
        // Timers are no finer than a millisecond.
        if gap < Duration::from_millis(1) { Duration::ZERO } else { gap }
    }
}

impl Limiter {
    /// Bursts are one second's worth.
    pub fn new(requests_per_minute: u32) -> Self {
        let at_least_one = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        let quota = Quota::per_minute(at_least_one(requests_per_minute));
        let rate = RateLimiter::direct(quota.allow_burst(at_least_one(requests_per_minute / 60)));
        let brake = Brake { next_turn: Instant::now(), paused_until: Instant::now(), gap: Duration::ZERO };
        Self { turns: Turns::new(1), rate, brake: brake.into() }
    }

    /// Waits until this many requests may be sent together.
    pub async fn wait_turn(&self, account: &str, requests: usize) {
        let _turn = self.turns.wait(account).await;
        for _ in 0..requests {
            self.wait_for_room().await;
        }
    }

    async fn wait_for_room(&self) {
        loop {
            let braked = self.brake.lock().next_turn.checked_duration_since(Instant::now());
            match braked.or_else(|| Some(self.rate.check().err()?.wait_time_from(self.rate.clock().now()))) {
                Some(wait) => sleep(wait).await,
                None => break,
            }
        }
        let mut brake = self.brake.lock();
        brake.next_turn = brake.next_turn.max(Instant::now() + brake.gap());
    }

    /// The provider says that there are too many requests, so everyone waits, and then goes slower for a while.
    pub fn pause(&self, wait: Duration) {
        let (mut brake, now) = (self.brake.lock(), Instant::now());
        // Requests that were refused together count once.
        if now >= brake.paused_until {
            brake.gap = (brake.gap() * 2).clamp(FIRST_GAP, MAX_GAP);
        }
        brake.paused_until = brake.paused_until.max(now + wait.clamp(FIRST_GAP, MAX_SHARED_PAUSE));
        brake.next_turn = brake.next_turn.max(brake.paused_until);
    }
}
