//! All that a session can be told from outside: by its sockets, by the HTTP routes, and by the registry.

use std::sync::Arc;

use actix::Message;
use actix_http::ws::CloseCode;
use serde_json::Value;
use tokio::sync::oneshot;

use super::connection::Connection;
use super::protocol::ClientMessage;
use super::wire::Wire;
use crate::records::{Parent, Recorder};
use crate::services::{SignIn, Visitor};
use crate::sim::{Map, Refusal, Run, Scenario, Setup, StopReason, TimedInput};

#[derive(Message)]
#[rtype("()")]
pub enum ToSession {
    Attach(Box<Client>, Role),
    /// `is_final` if the client is not coming back.
    Detached {
        wire: Arc<Wire>,
        is_final: bool,
    },
    FromClient {
        wire: Arc<Wire>,
        message: Result<(ClientMessage, Value), Refusal>,
    },
    /// Ends the run and takes another set-up. The sender is dropped unused if the session closes first.
    Replace(Box<Opening>, oneshot::Sender<()>),
    /// With the name of who paused it.
    Pause(String),
    Close(Closure),
    /// Asks for the present run as a scenario.
    Describe(oneshot::Sender<Scenario>),
    /// The users, the sign-ins or the session's share link have changed.
    Recheck,
    /// Hands the log's latest lines to the writer, for someone who is about to read them.
    WriteLog,
    /// With the kind of the session's actor that is to panic.
    #[cfg(test)]
    Panic(&'static str),
}

/// Someone at the other end of a socket.
pub struct Client {
    pub connection: Connection,
    pub visitor: Visitor,
    pub sign_in: SignIn,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The tab that has just asked for this set-up.
    Opener,
    Resumer,
    Watcher,
}

/// What a session begins with.
pub struct Opening {
    pub map: Arc<dyn Map>,
    /// What `run` was made from.
    pub setup: Setup,
    pub run: Box<dyn Run>,
    /// In a fork, it has all that the run has put out so far.
    pub recorder: Recorder,
    pub parent: Option<Parent>,
    /// The commands and changes of instructions that a fork has had, and those that a scenario gives each run.
    pub past_events: Vec<TimedInput>,
    pub schedule: Vec<TimedInput>,
    /// The memory that its map takes, if that was loaded from a record and so is not shared with other sessions.
    pub own_map_bytes: u64,
    pub notices: Vec<String>,
}

/// Why a session closes, or why one of its clients is sent away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closure {
    Abandoned,
    Idle,
    EndedFromOutside,
    AccessLost,
    SignedOut,
    ShutDown,
}

impl Closure {
    pub(super) fn stop_reason(self) -> StopReason {
        match self {
            Self::Abandoned | Self::Idle | Self::AccessLost | Self::SignedOut => StopReason::Abandoned,
            Self::EndedFromOutside => StopReason::Stopped,
            Self::ShutDown => StopReason::ShutDown,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Abandoned => "abandoned",
            Self::Idle => "idle",
            Self::EndedFromOutside => "stopped",
            Self::AccessLost => "access_lost",
            Self::SignedOut => "signed_out",
            Self::ShutDown => "shut_down",
        }
    }

    pub(super) fn tell(self, connection: Connection) {
        let (close, code, message) = match self {
            Self::Abandoned => (CloseCode::Normal, "closed", "The tab that ran this session has left."),
            Self::Idle => (CloseCode::Normal, "idle", "This session was idle for too long. Any run is in Records."),
            Self::EndedFromOutside => (CloseCode::Normal, "closed", "The operator or its owner ended this session."),
            Self::AccessLost => (CloseCode::Policy, "access_lost", "Access to this session was taken back."),
            Self::SignedOut => {
                (CloseCode::Policy, "signed_out", "Its browser signed out or in. Any run is in Records.")
            }
            Self::ShutDown => (CloseCode::Away, "shutting_down", "The server is shutting down."),
        };
        connection.close(close, code, message);
    }
}
