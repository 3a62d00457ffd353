//! What the runs show: figures with their intervals, verdicts between brains, and whether requirements are met.

mod calibration;
mod contest;
mod figures;
#[cfg(test)]
mod gate_simulation;
mod index;
mod intervals;
mod leaderboard;
mod ranking;
mod requirements;
mod summary;
mod table;
#[cfg(test)]
mod tests;

pub use calibration::{Calibration, MoveCalibration, Reliability};
pub use contest::{Comparison, Difference, Gate, Measure, Verdict};
pub use figures::{Figures, FirstOption};
pub use index::Index;
pub use intervals::Interval;
pub use leaderboard::Leaderboard;
pub use ranking::{Rank, count};
pub use summary::{ConditionSummary, FailureGroup, ShownRun, Summary};
