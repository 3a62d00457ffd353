//! Single decisions, saved with what is expected of them.

mod expectation;
mod saved;

pub use saved::{CheckResult, Checked, Draft, MAX_SNAPSHOT_BYTES, SaveError, Snapshot};
