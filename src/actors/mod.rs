//! The live driver. Each tab has a session actor, which owns a world, a clock and a decision actor.

mod children;
mod clock;
mod decision;
mod link;
mod load;
mod metrics;
mod metronome;
mod model_question;
pub mod protocol;
mod registry;
mod services;
mod session;
mod socket;
mod visitor;
mod wire;
mod world;

pub use services::Services;
pub use session::{Close, Closure, Opening, PauseFromOutside, Session, WriteLog};
pub use socket::{check_handshake, upgrade};
pub use visitor::{Sharable, ShareKey, Visitor, new_secret, sha256_hex};
pub use wire::Connection;
