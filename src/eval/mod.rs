//! Running worlds with no page and no clock. Each folder uses only those that come before it in this order:
//! `scenario` (one run), `suite` (which runs), `journal` (the runs on disk), `stats`, `report`, and `run` (the `Job`).

mod journal;
pub mod report;
mod run;
mod scenario;
mod snapshot;
mod stats;
mod suite;

pub use journal::Folder;
pub use run::{Estimate, Job, Progress, verify};
pub use scenario::{Player, ScenarioFile, failure_of, run, run_offline};
pub use snapshot::{CheckResult, Checked, Draft, MAX_SNAPSHOT_BYTES, SaveError, Snapshot};
pub use stats::{Comparison, Figures, Gate, Leaderboard, Rank, Summary};
pub use suite::{Seeds, Shard, Suite};
