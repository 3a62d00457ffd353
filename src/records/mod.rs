mod format;
mod log;

pub use format::*;
pub use log::Level;
