//! The live driver. Each tab has a session actor, which owns a world, a clock and a decision actor.

mod child;
mod children;
mod clock;
mod connection;
mod decision;
mod history;
mod inbox;
mod metronome;
mod model_question;
pub mod protocol;
mod registry;
mod session;
mod socket;
mod wire;
mod worker_time;
mod world;

pub use inbox::{Closure, Opening, Role, ToSession};
pub use registry::Registry;
pub use session::{Session, check_share};
pub use socket::{check_handshake, upgrade};
pub use wire::TcpHandle;
