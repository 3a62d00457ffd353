//! Running worlds with no page and no clock: single runs, suites with their statistics and reports, and snapshots.

mod bound;
mod estimate;
mod evidence;
mod expectation;
mod headless;
mod journal;
mod plan;
pub mod report;
mod require;
mod runner;
mod snapshot;
mod stats;
mod suite;
mod summary;
#[cfg(test)]
mod tests;
mod trial;

pub use estimate::Estimate;
pub use headless::{Headless, Latency};
pub use journal::Journal;
pub use plan::{Plan, Shard};
pub use runner::Runner;
pub use snapshot::{Checked, Draft, MAX_SNAPSHOT_BYTES, SaveError, Snapshot, Verdict};
pub use suite::{Seeds, Suite};
pub use summary::{Comparison, Figures, Summary};
