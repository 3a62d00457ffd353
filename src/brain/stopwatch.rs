//! How much of a question's wait has been the model's own time, which is all that counts as simulated time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::sim::Waiting;

/// A call runs it, and the world that waits for the call reads it.
#[derive(Clone, Default)]
pub struct Stopwatch(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    counted: Duration,
    running_since: Option<Instant>,
    /// Why it is stopped, if the call is held up by something other than the model.
    held_up: Option<Waiting>,
    /// The simulated latency of a model that the world waits for, and what to say once that has passed.
    limit: Option<(Duration, Waiting)>,
}

impl State {
    fn elapsed(&self) -> Duration {
        self.counted + self.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Stopwatch {
    /// How much simulated time may have passed since the question was asked.
    pub fn simulated_ms(&self) -> u32 {
        let state = self.0.lock();
        state.limit.as_ref().map_or(state.elapsed(), |(limit, _)| state.elapsed().min(*limit)).as_millis() as u32
    }

    /// Why simulated time is not passing, if it is not.
    pub fn waiting(&self) -> Option<Waiting> {
        let state = self.0.lock();
        let past_limit = state.limit.as_ref().filter(|(limit, _)| state.elapsed() > *limit);
        state.held_up.as_ref().or(past_limit.map(|(_, waiting)| waiting)).cloned()
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.0.lock().elapsed()
    }

    pub(super) fn limit_to(&self, limit: Duration, waiting: Waiting) {
        self.0.lock().limit = Some((limit, waiting));
    }

    pub(super) fn hold_up(&self, waiting: Waiting) {
        self.0.lock().held_up = Some(waiting);
    }

    pub(super) fn end_hold_up(&self) {
        self.0.lock().held_up = None;
    }

    pub(super) fn start(&self) {
        self.0.lock().running_since = Some(Instant::now());
    }

    pub(super) fn stop(&self) {
        let mut state = self.0.lock();
        (state.counted, state.running_since) = (state.elapsed(), None);
    }
}
