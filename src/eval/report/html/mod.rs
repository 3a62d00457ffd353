//! The report as one page, with no script and nothing to fetch.

mod details;
mod page;
mod parts;
mod verdicts;

pub use page::page;
