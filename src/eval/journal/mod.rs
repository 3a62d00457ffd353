//! What an evaluation's folder keeps of its runs: the plan, its maps, and a journal with a row for each run.

mod files;
mod folder;
mod row;
mod version_1;

pub use files::{Journal, whole_line};
pub use folder::{Folder, save_plan, write_whole};
pub use row::{Row, Standing};
pub use version_1::plan_to_go_on_with;
