//! A session's end of its socket. A socket actor freezes when its client stops reading, so all that keeps such a
//! client from costing anything is on this side.

use std::any::Any;
use std::net::Shutdown;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use actix::{Addr, Arbiter};
use actix_http::ws::CloseCode;
use actix_web::dev::Extensions;
use actix_web::rt::net::TcpStream;

use super::protocol::ServerMessage;
use super::socket::{Delivery, Socket};
use crate::sim::json_text;

/// Past this, frames are left out.
const BACKED_UP_BYTES: usize = 64 << 10;
/// Past this, the connection is cut, which pauses the session. Decisions are never left out.
const MAX_QUEUED_BYTES: usize = 4 << 20;
const PING_EVERY_MS: u64 = 10_000;
const MAX_SILENCE_MS: u64 = 30_000;
const CLOSE_GRACE: Duration = Duration::from_secs(2);

/// A second handle on a TCP connection, with which it can be cut from outside.
#[derive(Clone)]
pub struct Connection(Arc<socket2::Socket>);

impl Connection {
    /// For `HttpServer::on_connect`.
    pub fn keep(stream: &dyn Any, data: &mut Extensions) {
        let handle =
            stream.downcast_ref::<TcpStream>().and_then(|stream| socket2::SockRef::from(stream).try_clone().ok());
        if let Some(handle) = handle {
            let _ = handle.set_tcp_nodelay(true);
            data.insert(Self(handle.into()));
        }
    }
}

/// What the two ends share. Its address also tells one connection from the next.
#[derive(Default)]
pub struct Wire {
    pub queued_bytes: AtomicUsize,
    /// Counted up by the session, and cleared by each pong.
    pub silent_ms: AtomicU64,
}

pub struct Link {
    pub(super) socket: Addr<Socket>,
    pub wire: Arc<Wire>,
    connection: Weak<socket2::Socket>,
    unsent: Vec<String>,
    since_ping_ms: u64,
    farewell: (CloseCode, &'static str, &'static str),
}

impl Link {
    pub fn new(socket: Addr<Socket>, wire: Arc<Wire>, connection: Option<&Connection>) -> Self {
        let connection = connection.map(|connection| Arc::downgrade(&connection.0)).unwrap_or_default();
        // A session that closes while this is on its way drops it unread.
        let farewell = (CloseCode::Normal, "session_gone", "That session has just ended. Any run is in Records.");
        Self { socket, wire, connection, unsent: Vec::new(), since_ping_ms: 0, farewell }
    }

    /// From now on, a session that goes without saying why has failed.
    pub fn note_attached(&mut self) {
        self.farewell = (CloseCode::Error, "internal", "This session hit an internal error. Reload to begin another.");
    }

    /// Waits for `send`, so that messages that fall due together take one write.
    pub fn queue(&mut self, message: &ServerMessage) {
        self.unsent.push(json_text(message));
    }

    pub fn is_backed_up(&self) -> bool {
        self.wire.queued_bytes.load(Relaxed) > BACKED_UP_BYTES
    }

    pub fn send(&mut self) {
        let texts = std::mem::take(&mut self.unsent);
        let bytes: usize = texts.iter().map(String::len).sum();
        if self.wire.queued_bytes.fetch_add(bytes, Relaxed) > MAX_QUEUED_BYTES {
            cut(&self.connection);
        } else if bytes > 0 {
            self.socket.do_send(Delivery::Texts(texts));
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
            && self.wire.queued_bytes.load(Relaxed) <= MAX_QUEUED_BYTES
    }

    /// Closes with a last `error` that says why.
    pub fn close(mut self, close: CloseCode, code: &'static str, message: &'static str) {
        self.farewell = (close, code, message);
    }
}

fn cut(connection: &Weak<socket2::Socket>) {
    if let Some(connection) = connection.upgrade() {
        let _ = connection.shutdown(Shutdown::Both);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let (close, code, message) = self.farewell;
        self.send();
        self.socket.do_send(Delivery::Close(close, code, message));
        let connection = self.connection.clone();
        let cut_if_frozen = async move {
            tokio::time::sleep(CLOSE_GRACE).await;
            cut(&connection);
        };
        Arbiter::try_current().map(|arbiter| arbiter.spawn(cut_if_frozen));
    }
}
