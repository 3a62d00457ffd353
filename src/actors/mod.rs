//! The live driver. Each tab has a session actor, which owns a world, a clock and a decision actor.

mod children;
mod clock;
mod decision;
mod link;
mod metrics;
pub mod protocol;
mod registry;
mod services;
mod session;
mod socket;
mod world;

pub use link::Connection;
pub use services::Services;
pub use session::{Opening, Session, WriteLog};
pub use socket::{check_handshake, upgrade};
