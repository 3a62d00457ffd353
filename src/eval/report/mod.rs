//! What an evaluation leaves in its output folder, and the words that its reports share.

mod html;
mod junit;
mod plots;
mod reports;
mod run_files;
mod runs_csv;
pub mod words;

pub use html::document;
pub use plots::track;
pub use reports::{page_path, write_reports};
pub use run_files::{Keep, Records, write_run_files};
