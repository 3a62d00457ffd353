//! A suite: the file that people write, and the plan of runs that it expands to.

mod expand;
mod file;
mod plan;
mod require;

pub use expand::expand;
pub use file::{Seeds, Suite};
pub use plan::{BrainVariant, Condition, Plan, PlannedMap, RunId, Shard, short_hash};
pub use require::{DEFAULT_MARGIN, Figure, Requirement, Scope, Test};
