//! Ties a session and each of its children together, so that neither outlives the other, even in a panic.

use actix::{Message, Recipient};

use crate::services::Counted;

/// A child with a timer would keep running after its address is dropped, so it is told to stop.
#[derive(Message)]
#[rtype("()")]
pub struct Halt;

#[derive(Clone, Copy, Message)]
#[rtype("()")]
pub struct ChildGone {
    pub kind: &'static str,
    /// How many times the session had replaced its children when this one started.
    pub generation: u32,
}

/// Held by a child. It tells the session when the child is dropped, for whatever reason.
pub struct ExitGuard {
    pub session: Recipient<ChildGone>,
    pub notice: ChildGone,
    pub _counted: Counted,
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        self.session.do_send(self.notice);
    }
}
