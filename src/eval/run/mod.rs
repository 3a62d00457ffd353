//! A whole evaluation: estimating it, running it, and verifying its folder.

mod estimate;
mod job;
mod verify;
mod workers;

pub use estimate::Estimate;
pub use job::{Job, Progress};
pub use verify::verify;
