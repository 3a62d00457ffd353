//! One model's rate limit, shared by all sessions, because a provider's limit is per organisation.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::sleep;

/// One provider's hint must not stop every session for long; the decision that got it still waits it out.
const MAX_SHARED_PAUSE: Duration = Duration::from_secs(2);

pub struct Limiter {
    /// Tokio's lock is first come, first served, and a session has one question at a time, so none is starved.
    rate: tokio::sync::Mutex<DefaultDirectRateLimiter>,
    paused_until: parking_lot::Mutex<Instant>,
}

impl Limiter {
    /// Bursts are one second's worth.
    pub fn new(requests_per_minute: u32) -> Self {
        let at_least_one = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        let quota = Quota::per_minute(at_least_one(requests_per_minute));
        let rate = RateLimiter::direct(quota.allow_burst(at_least_one(requests_per_minute / 60)));
        Self { rate: rate.into(), paused_until: Instant::now().into() }
    }

    pub async fn wait_turn(&self) {
        let rate = self.rate.lock().await;
        loop {
            let pause = self.paused_until.lock().checked_duration_since(Instant::now());
            match pause.or_else(|| Some(rate.check().err()?.wait_time_from(rate.clock().now()))) {
                Some(wait) => sleep(wait).await,
                None => return,
            }
        }
    }

    /// The provider says that there are too many requests, so everyone waits.
    pub fn pause(&self, wait: Duration) {
        let mut paused_until = self.paused_until.lock();
        *paused_until = (*paused_until).max(Instant::now() + wait.min(MAX_SHARED_PAUSE));
    }
}
