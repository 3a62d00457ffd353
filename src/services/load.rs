//! How late the clock runs, which decides whether the server takes new sessions, and the last hour of its load.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use parking_lot::Mutex;
use serde::Serialize;

use super::Services;
use crate::clock::now_ms;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// One late second is a hiccup, such as a laptop waking.
const LATE_LOOKS_TO_REFUSE: u32 = 2;
const LOOKS_PER_SAMPLE: u32 = 5;
const SAMPLES_KEPT: usize = 720;

/// How late ticks come. It is a mean over steps, not ticks: a thread that is behind has few ticks, and must not be outvoted by one that is not.
#[derive(Default)]
pub struct Lateness {
    total_us: AtomicU64,
    steps: AtomicU64,
}

impl Lateness {
    pub fn add(&self, late: Duration, steps: u32) {
        self.total_us.fetch_add(late.as_micros() as u64 * u64::from(steps), Relaxed);
        self.steps.fetch_add(steps.into(), Relaxed);
    }

    /// The mean since the last call, or 0 if no time has passed in a world.
    pub fn take_mean_ms(&self) -> f64 {
        (self.total_us.swap(0, Relaxed) / self.steps.swap(0, Relaxed).max(1)) as f64 / 1000.0
    }
}

#[derive(Clone, Serialize)]
pub struct Sample {
    at_ms: u64,
    sessions: i64,
    /// The mean of the worst second since the sample before.
    lateness_ms: f64,
    cpu_cores: f64,
    today_usd: f64,
}

#[derive(Default)]
pub struct Load {
    pub lateness: Lateness,
    late_looks: AtomicU32,
    samples: Mutex<VecDeque<Sample>>,
}

impl Load {
    pub fn is_overloaded(&self) -> bool {
        self.late_looks.load(Relaxed) >= LATE_LOOKS_TO_REFUSE
    }

    /// Oldest first.
    pub fn samples(&self) -> Vec<Sample> {
        self.samples.lock().iter().cloned().collect()
    }

    /// Gives the last second's lateness.
    fn look(&self, limit_ms: f64) -> f64 {
        let (lateness_ms, was_overloaded) = (self.lateness.take_mean_ms(), self.is_overloaded());
        let is_late = limit_ms > 0.0 && lateness_ms > limit_ms;
        self.late_looks.store(if is_late { self.late_looks.load(Relaxed) + 1 } else { 0 }, Relaxed);
        match (was_overloaded, self.is_overloaded()) {
            (false, true) => tracing::warn!("the clock is {lateness_ms:.0} ms late, so new sessions are refused"),
            (true, false) => tracing::info!("the clock has caught up, so new sessions are taken again"),
            _ => {}
        }
        lateness_ms
    }
}

impl Services {
    /// Samples the load for as long as the server runs.
    pub async fn watch_load(&self) {
        loop {
            let (began, cpu, mut lateness_ms) = (Instant::now(), ProcessTime::now(), 0.0);
            for _ in 0..LOOKS_PER_SAMPLE {
                tokio::time::sleep(LOOK_EVERY).await;
                lateness_ms = self.load.look(self.settings().server.max_lateness_ms).max(lateness_ms);
            }
            let (sessions, today_usd) = (self.metrics.sessions.get(), self.budget.spent_usd());
            let cpu_cores = cpu.elapsed().div_duration_f64(began.elapsed());
            let mut samples = self.load.samples.lock();
            if samples.len() == SAMPLES_KEPT {
                samples.pop_front();
            }
            samples.push_back(Sample { at_ms: now_ms(), sessions, lateness_ms, cpu_cores, today_usd });
        }
    }
}
