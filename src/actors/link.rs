//! A session's end of its socket, with all that keeps a client that has stopped reading from costing anything.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use actix::{Addr, Arbiter};
use actix_http::ws::CloseCode;

use super::protocol::ServerMessage;
use super::socket::{Delivery, Socket};
use super::wire::Wire;
use crate::sim::json_text;

/// Past this, frames are left out.
const BACKED_UP_BYTES: usize = 64 << 10;
/// Past this, the connection is cut, which pauses the session. Decisions are never left out.
const MAX_QUEUED_BYTES: usize = 4 << 20;
const PING_EVERY_MS: u64 = 10_000;
const MAX_SILENCE_MS: u64 = 30_000;
const CLOSE_GRACE: Duration = Duration::from_secs(2);

pub struct Link {
    pub(super) socket: Addr<Socket>,
    pub wire: Arc<Wire>,
    has_unsent: bool,
    since_ping_ms: u64,
    farewell: (CloseCode, &'static str, &'static str),
}

impl Link {
    pub fn new(socket: Addr<Socket>, wire: Arc<Wire>) -> Self {
        // A session that closes while this is on its way drops it unread.
        let farewell = (CloseCode::Normal, "session_gone", "That session has just ended. Any run is in Records.");
        Self { socket, wire, has_unsent: false, since_ping_ms: 0, farewell }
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
        // By what came before, as one large message is no sign of a slow client.
        if self.wire.unread_bytes() > MAX_QUEUED_BYTES {
            self.wire.cut();
        }
        self.wire.queue(text);
        self.has_unsent = true;
    }

    pub fn is_backed_up(&self) -> bool {
        self.wire.unread_bytes() > BACKED_UP_BYTES
    }

    pub fn send(&mut self) {
        if std::mem::take(&mut self.has_unsent) {
            self.wire.send_soon();
        }
    }

    /// False once the client has stopped reading or answering pings.
    pub fn keep_alive(&mut self, elapsed: Duration) -> bool {
        let elapsed_ms = elapsed.as_millis() as u64;
        self.since_ping_ms += elapsed_ms;
        if self.since_ping_ms >= PING_EVERY_MS {
            self.since_ping_ms = 0;
            self.socket.do_send(Delivery::Ping);
        }
        self.wire.silent_ms.fetch_add(elapsed_ms, Relaxed) < MAX_SILENCE_MS
            && self.wire.unread_bytes() <= MAX_QUEUED_BYTES
    }

    /// Closes with a last `error` that says why.
    pub fn close(mut self, close: CloseCode, code: &'static str, message: &'static str) {
        self.farewell = (close, code, message);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let (close, code, message) = self.farewell;
        // What is still queued goes out before the close.
        self.socket.do_send(Delivery::Close(close, code, message));
        let wire = self.wire.clone();
        let cut_if_unread = async move {
            tokio::time::sleep(CLOSE_GRACE).await;
            wire.cut();
        };
        Arbiter::try_current().map(|arbiter| arbiter.spawn(cut_if_unread));
    }
}
