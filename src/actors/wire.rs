//! The outgoing half of a WebSocket. A session writes to the connection itself, through a second handle on it: by way
//! of the socket actor and the HTTP server, each frame would wake a task and be copied twice more. This saves
//! 11% of the CPU time in `jevsim bench sessions --sessions 500`.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::io::ErrorKind;
use std::net::Shutdown;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Waker, ready};

use actix_http::ws::{OpCode, Parser};
use actix_web::body::{BodySize, BoxBody, MessageBody};
use actix_web::dev::Extensions;
use actix_web::rt::net::TcpStream;
use bytes::{Buf, Bytes, BytesMut};
use parking_lot::Mutex;
use socket2::SockRef;

/// A buffer that has grown past this is not kept for the next messages.
const KEPT_BYTES: usize = 1 << 10;
/// This much is written without waiting for more.
const FULL_WRITE_BYTES: usize = 64 << 10;

thread_local! {
    static TO_WRITE: RefCell<Vec<Arc<Wire>>> = RefCell::default();
}

/// A second handle on a TCP connection.
pub struct TcpHandle(Cell<Option<std::net::TcpStream>>);

impl TcpHandle {
    /// For `HttpServer::on_connect`.
    pub fn keep(stream: &dyn Any, data: &mut Extensions) {
        let handle = stream.downcast_ref::<TcpStream>().and_then(|stream| SockRef::from(stream).try_clone().ok());
        if let Some(handle) = handle.filter(|handle| handle.set_nonblocking(true).is_ok()) {
            let _ = handle.set_tcp_nodelay(true);
            data.insert(Self(Some(handle.into()).into()));
        }
    }

    pub fn take(&self) -> Option<std::net::TcpStream> {
        self.0.take()
    }
}

/// What a session and a socket share. Its address also tells one connection from the next.
#[derive(Default)]
pub struct Wire {
    outbox: Mutex<Outbox>,
    unread_bytes: AtomicUsize,
    /// Counted up by the session, and cleared by each pong.
    pub silent_ms: AtomicU64,
}

#[derive(Default)]
struct Outbox {
    stream: Option<TcpStream>,
    unwritten: BytesMut,
    /// Nothing may follow a close frame.
    is_closed: bool,
    pump: Option<Waker>,
}

impl Wire {
    pub fn queue(&self, text: &str) {
        let outbox = &mut *self.outbox.lock();
        if !outbox.is_closed {
            Parser::write_message(&mut outbox.unwritten, text, OpCode::Text, true, false);
        }
        if outbox.unwritten.len() > FULL_WRITE_BYTES {
            self.write(outbox);
        }
    }

    /// Writes once the thread's other waiting sessions have had their turn: in a row, writes cost the kernel less.
    pub fn send_soon(self: &Arc<Self>) {
        TO_WRITE.with_borrow_mut(|wires| {
            if wires.is_empty() {
                actix::spawn(async { TO_WRITE.take().iter().for_each(|wire| wire.write(&mut wire.outbox.lock())) });
            }
            wires.push(self.clone());
        });
    }

    /// Writes as much as the connection takes, and leaves the rest to the pump.
    fn write(&self, outbox: &mut Outbox) {
        outbox.write();
        self.unread_bytes.store(outbox.unwritten.len(), Relaxed);
        if !outbox.unwritten.is_empty() {
            outbox.pump.take().into_iter().for_each(Waker::wake);
        }
    }

    /// The bytes that the last write left over.
    pub fn unread_bytes(&self) -> usize {
        self.unread_bytes.load(Relaxed)
    }

    pub fn is_open(&self) -> bool {
        !self.outbox.lock().is_closed
    }

    pub fn cut(&self) {
        self.outbox.lock().cut();
    }
}

impl Outbox {
    fn write(&mut self) {
        while let Some(stream) = self.stream.as_ref().filter(|_| !self.unwritten.is_empty()) {
            match stream.try_write(&self.unwritten) {
                Ok(bytes) if bytes < self.unwritten.len() => self.unwritten.advance(bytes),
                Ok(_) if self.unwritten.capacity() > KEPT_BYTES => self.unwritten = BytesMut::new(),
                Ok(_) => self.unwritten.clear(),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(_) => self.cut(),
            }
        }
    }

    /// The server's own handle then reads the end of the stream, which stops the socket actor.
    fn cut(&mut self) {
        if let Some(stream) = &self.stream {
            let _ = SockRef::from(stream).shutdown(Shutdown::Both);
        }
        self.release();
    }

    fn release(&mut self) {
        (self.stream, self.unwritten, self.is_closed) = (None, BytesMut::new(), true);
        self.pump.take().into_iter().for_each(Waker::wake);
    }
}

/// The handshake's body, of which the HTTP server gets no byte. It runs the socket actor, puts that actor's own frames
/// on the wire, and writes what a slow client was not ready for.
pub struct Pump {
    wire: Arc<Wire>,
    handle: Option<std::net::TcpStream>,
    actor: Option<BoxBody>,
}

impl Pump {
    pub fn new(wire: Arc<Wire>, handle: std::net::TcpStream, actor: BoxBody) -> Self {
        Self { wire, handle: Some(handle), actor: Some(actor) }
    }

    fn run_actor(&mut self, cx: &mut Context) -> Vec<u8> {
        let mut frames = Vec::new();
        while let Some(Poll::Ready(next)) = self.actor.as_mut().map(|actor| Pin::new(actor).poll_next(cx)) {
            match next {
                Some(Ok(bytes)) => frames.extend(bytes),
                _ => self.actor = None,
            }
        }
        frames
    }
}

impl MessageBody for Pump {
    type Error = std::io::Error;

    fn size(&self) -> BodySize {
        BodySize::Stream
    }

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Result<Bytes, Self::Error>>> {
        // A stream is not writable in the turn in which it is registered, and in that turn the handshake goes out.
        let registered = self.handle.take().map(TcpStream::from_std).transpose()?;
        let own_frames = self.run_actor(cx);
        let outbox = &mut *self.wire.outbox.lock();
        outbox.stream = outbox.stream.take().or(registered);
        outbox.unwritten.extend_from_slice(&own_frames);
        outbox.is_closed |= self.actor.is_none();
        outbox.pump = Some(cx.waker().clone());
        while let Some(stream) = outbox.stream.as_ref().filter(|_| !outbox.unwritten.is_empty()) {
            ready!(stream.poll_write_ready(cx))?;
            outbox.write();
            self.wire.unread_bytes.store(outbox.unwritten.len(), Relaxed);
        }
        if outbox.is_closed { Poll::Ready(None) } else { Poll::Pending }
    }
}

impl Drop for Pump {
    fn drop(&mut self) {
        self.wire.outbox.lock().release();
    }
}
