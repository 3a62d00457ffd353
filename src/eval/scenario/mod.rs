//! One scenario: its file, and running it with a brain.

mod evidence;
pub mod fields;
mod file;
mod player;
mod run;

pub use evidence::{Evidence, YesNoBin};
pub use file::{ScenarioFile, map_copy_path, scenario_toml};
pub use player::{Exchange, Player, failure_of};
pub use run::{Cause, JudgedRun, run, run_offline};
