//! Why a request was turned down, for people and for programs.

use std::fmt::Display;

/// Whatever was asked has not happened, and nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: RefusalCode,
    pub message: String,
}

impl Refusal {
    pub fn new(code: RefusalCode, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }
}

/// Clients get it as the `code` of an error, in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum RefusalCode {
    BadMessage,
    WrongStatus,
    /// The world understood the command, and cannot carry it out as things are.
    Refused,
    InstructionsTooLong,
    TooManyCommands,
    TooFast,
    UnknownBrain,
    BrainUnavailable,
    TooManySessions,
    /// The account already takes all of its share of the server.
    OverShare,
    ServerFull,
    Overloaded,
    ShuttingDown,
}
