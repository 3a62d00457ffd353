//! Why a run failed: the last decision at which it could have been saved, and the picks that cost it most.

mod explanation;
mod hindsight;
mod history;
mod regret;
mod turning_point;

pub use explanation::Explanation;
pub use hindsight::{Hindsight, Inquiry, Turning, is_solvable};
