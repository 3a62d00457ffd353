//! The report as one page, with no script and nothing to fetch.

mod details;
mod gauntlet;
mod page;
mod parts;
mod verdicts;

pub use page::{document, page};
