//! A whole evaluation: estimating it, running it, and verifying its folder.

mod estimate;
mod job;
mod runner;
mod verify;
mod workers;

pub use estimate::Estimate;
pub use job::{Assignment, Job, Progress};
pub use runner::Runner;
pub use verify::verify;
