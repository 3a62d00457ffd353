//! Running worlds with no page and no clock. Each folder uses only those that come before it in this order:
//! `scenario` (one run), `explain` (why it failed), `suite` (which runs), `journal` (the runs on disk), `stats`,
//! `report`, `run` (the `Job`) and `hunt`. `gym` steps episodes for another process.

mod explain;
mod gym;
mod hunt;
mod journal;
pub mod report;
mod run;
mod scenario;
mod snapshot;
mod stats;
mod suite;

pub use explain::Explanation;
pub use gym::Gym;
pub use hunt::{Hunt, HuntResult, Search};
pub use journal::{Folder, write_whole};
pub use run::{Assignment, Estimate, Job, Progress, Runner, verify};
pub use scenario::{Player, ScenarioFile, failure_of, run, run_offline, scenario_toml};
pub use snapshot::{CheckResult, Checked, Draft, MAX_SNAPSHOT_BYTES, SaveError, Snapshot};
pub use stats::{Comparison, Figures, Gate, Leaderboard, Rank, Summary};
#[cfg(test)]
pub use suite::expand;
pub use suite::{GAUNTLET, GAUNTLET_VERSION, Gauntlet, Seeds, Shard, Suite};
