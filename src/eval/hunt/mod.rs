//! A hunt: a search for scenarios that a brain fails and the oracle passes, each then shrunk to what it needs.

mod hunter;
mod result;
mod search;
mod shrink;
mod space;
mod stand_in;
mod trials;

pub use hunter::Hunt;
pub use result::HuntResult;
pub use search::Search;
