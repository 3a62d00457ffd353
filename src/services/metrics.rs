//! What `/metrics` reports.

use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

const LATENESS_BUCKETS_MS: [f64; 14] = [1., 2., 3., 4., 5., 7.5, 10., 15., 25., 50., 100., 250., 1000., 5000.];

type Label = [(&'static str, &'static str); 1];
type Amount = Gauge<f64, AtomicU64>;

pub struct Metrics {
    pub registry: Registry,
    pub sessions: Gauge,
    pub overloaded: Gauge,
    actors: Family<Label, Gauge>,
    pub lateness_s: Histogram,
    pub skipped_ticks: Counter,
    pub decisions: Family<Label, Counter>,
    pub model_latency_s: Histogram,
    pub runs: Family<Label, Counter>,
    pub spent_today_usd: Amount,
    pub writer_queue_bytes: Gauge,
    pub stored_bytes: Gauge,
    pub cpu_s: Counter<f64, AtomicU64>,
    pub resident_bytes: Gauge,
}

fn listed<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("jevsim");
        let r = &mut registry;
        let lateness = Histogram::new(LATENESS_BUCKETS_MS.map(|ms| ms / 1000.0));
        let latency = Histogram::new(exponential_buckets(0.0125, 2.0, 12));
        Self {
            sessions: listed(r, "sessions", "Open sessions", Gauge::default()),
            overloaded: listed(r, "overloaded", "1 while lateness keeps new sessions out", Gauge::default()),
            actors: listed(r, "actors", "Living actors, by kind", Family::default()),
            lateness_s: listed(r, "tick_lateness_seconds", "From a tick's due time to its world's step", lateness),
            skipped_ticks: listed(r, "skipped_ticks", "Ticks too late to catch up on", Counter::default()),
            decisions: listed(r, "decisions", "Decisions, by status", Family::default()),
            model_latency_s: listed(r, "model_latency_seconds", "From a question to a model's answer", latency),
            runs: listed(r, "runs", "Ended runs, by whether their record was saved", Family::default()),
            spent_today_usd: listed(r, "spent_today_usd", "Spent or reserved this UTC day", Amount::default()),
            writer_queue_bytes: listed(r, "writer_queue_bytes", "Waiting to be written to sled", Gauge::default()),
            stored_bytes: listed(r, "stored_bytes", "What records, their maps and logs take", Gauge::default()),
            cpu_s: listed(r, "cpu_seconds", "The process's user and system time", Counter::default()),
            resident_bytes: listed(r, "resident_bytes", "The process's resident memory", Gauge::default()),
            registry,
        }
    }

    pub fn actors(&self, kind: &'static str) -> Gauge {
        self.actors.get_or_create(&[("kind", kind)]).clone()
    }

    /// Counts an actor for as long as it holds the result.
    pub fn count_actor(&self, kind: &'static str) -> Counted {
        self.actors(kind).inc();
        Counted(self.actors(kind))
    }
}

pub struct Counted(Gauge);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
