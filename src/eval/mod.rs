//! Running worlds with no page and no clock.

mod headless;

pub use headless::{Headless, Latency};
