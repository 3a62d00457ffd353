//! A suite: the file that people write or the gauntlet, and the plan of runs that it expands to.

mod expand;
mod file;
mod gauntlet;
mod plan;
mod require;

pub use expand::expand;
pub use file::{Seeds, Suite};
pub use gauntlet::{GAUNTLET, GAUNTLET_VERSION, Gauntlet};
pub use plan::{BrainVariant, Case, Condition, Edition, Plan, PlannedMap, RunId, Shard, short_hash};
pub use require::{DEFAULT_MARGIN, Figure, Requirement, Scope, Test};
