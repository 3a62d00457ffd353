//! A session's end of a socket, with all that keeps a client that has stopped reading from costing anything.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use actix::{Arbiter, Message, Recipient};
use actix_http::ws::CloseCode;

use super::protocol::ServerMessage;
use super::wire::Wire;
use crate::sim::json_text;

/// Past this, frames are left out.
const BACKED_UP_BYTES: usize = 64 << 10;
/// Past this, the connection is cut, which pauses the session. Decisions are never left out.
const MAX_QUEUED_BYTES: usize = 4 << 20;
const PING_EVERY_MS: u64 = 10_000;
const MAX_SILENCE_MS: u64 = 30_000;
const CLOSE_GRACE: Duration = Duration::from_secs(2);

#[derive(Message)]
#[rtype("()")]
pub enum ToSocket {
    Ping,
    /// With the code and message of a last `error`.
    Close(CloseCode, &'static str, &'static str),
    #[cfg(test)]
    Panic,
}

pub struct Connection {
    pub(super) socket: Recipient<ToSocket>,
    pub wire: Arc<Wire>,
    /// Live messages that wait while the client is told what it missed, and their size.
    held: Option<(Vec<String>, usize)>,
    has_unsent: bool,
    /// Nothing has been sent since the last call of `keep_alive`.
    is_quiet: bool,
    since_ping_ms: u64,
    /// What the client is told when this is dropped.
    farewell: (CloseCode, &'static str, &'static str),
}

impl Connection {
    pub fn new(socket: Recipient<ToSocket>, wire: Arc<Wire>) -> Self {
        // A session that closes while this is on its way drops it unread.
        let farewell = (CloseCode::Normal, "session_gone", "That session has just ended. Any run is in Records.");
        Self { socket, wire, held: None, has_unsent: false, is_quiet: false, since_ping_ms: 0, farewell }
    }

    /// From now on, a session that goes without saying why has failed.
    pub fn note_attached(&mut self) {
        self.farewell = (CloseCode::Error, "internal", "This session hit an internal error. Reload to begin another.");
    }

    /// Waits for `send`, so that messages that fall due together take one write.
    pub fn queue(&mut self, message: &ServerMessage) {
        self.queue_text(&json_text(message));
    }

    pub fn queue_text(&mut self, text: &str) {
        // Only what came before counts, as one large message is no sign of a slow client.
        if self.unread_bytes() > MAX_QUEUED_BYTES {
            self.held = None;
            self.wire.cut();
        }
        if let Some((texts, bytes)) = &mut self.held {
            texts.push(text.into());
            *bytes += text.len();
        } else {
            self.wire.queue(text);
            self.has_unsent = true;
        }
    }

    /// Keeps later messages back until `release`, so that others can be put on the wire before them.
    pub fn hold(&mut self) {
        self.held.get_or_insert_default();
    }

    pub fn release(&mut self) {
        for text in self.held.take().unwrap_or_default().0 {
            self.wire.queue(&text);
            self.has_unsent = true;
        }
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    fn unread_bytes(&self) -> usize {
        self.wire.unread_bytes() + self.held.as_ref().map_or(0, |(_, bytes)| *bytes)
    }

    pub fn is_backed_up(&self) -> bool {
        self.is_held() || self.wire.unread_bytes() > BACKED_UP_BYTES
    }

    pub fn send(&mut self) {
        if std::mem::take(&mut self.has_unsent) {
            self.is_quiet = false;
            self.wire.send_soon();
        }
    }

    /// False once the client has stopped reading or answering pings.
    pub fn keep_alive(&mut self, elapsed: Duration) -> bool {
        // A page cannot see pings, so it needs messages to tell a quiet session from a dead network.
        if std::mem::replace(&mut self.is_quiet, true) {
            self.wire.queue(&json_text(&ServerMessage::Heartbeat));
            self.wire.send_soon();
        }
        let elapsed_ms = elapsed.as_millis() as u64;
        self.since_ping_ms += elapsed_ms;
        if self.since_ping_ms >= PING_EVERY_MS {
            self.since_ping_ms = 0;
            self.socket.do_send(ToSocket::Ping);
        }
        self.wire.silent_ms.fetch_add(elapsed_ms, Relaxed) < MAX_SILENCE_MS && self.unread_bytes() <= MAX_QUEUED_BYTES
    }

    /// Closes with a last `error` that says why.
    pub fn close(mut self, close: CloseCode, code: &'static str, message: &'static str) {
        self.farewell = (close, code, message);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let (close, code, message) = self.farewell;
        // What is still queued goes out before the close.
        self.release();
        self.socket.do_send(ToSocket::Close(close, code, message));
        let wire = self.wire.clone();
        let cut_if_unread = async move {
            tokio::time::sleep(CLOSE_GRACE).await;
            wire.cut();
        };
        Arbiter::try_current().map(|arbiter| arbiter.spawn(cut_if_unread));
    }
}
