//! The socket actor: frames in, pings and goodbyes out, and the limits on what a client may send.

use std::cell::Cell;
use std::io::ErrorKind;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, Handler, Recipient, StreamHandler};
use actix_http::ws::{CloseCode, Item};
use actix_web::error::PayloadError;
use actix_web::{HttpRequest, HttpResponse, web};
use actix_web_actors::ws::{self, WebsocketContext, WsResponseBuilder};
use futures_util::StreamExt;

use super::connection::{Connection, ToSocket};
use super::inbox::{Client, Role, ToSession};
use super::protocol::{ClientMessage, ServerMessage};
use super::wire::{Pump, TcpHandle, Wire};
use crate::services::{Counted, Services, SignIn, Visitor};

const MAX_MESSAGE_BYTES: usize = 256 << 10;
/// The codec holds a frame whole before it checks the size, so the bytes are counted on the way in too.
const MAX_UNDECODED_BYTES: usize = 4 * MAX_MESSAGE_BYTES;
/// 100 messages a second, with a burst of five seconds' worth. Each 8 KB counts as one more message.
const TIME_PER_MESSAGE: Duration = Duration::from_millis(10);
const BURST: Duration = Duration::from_secs(5);
const BYTES_PER_MESSAGE: usize = 8 << 10;

pub struct Socket {
    session: Recipient<ToSession>,
    wire: Arc<Wire>,
    fragments: Vec<u8>,
    fragments_are_text: bool,
    inflow: Rc<Inflow>,
    /// Each message moves this on. A client that gets it too far ahead of the clock is sending too fast.
    paid_until: Instant,
    /// The client said goodbye or broke a rule, so it is not waited for.
    is_final: bool,
    _counted: Counted,
}

/// What is known of the bytes before the codec has them.
#[derive(Default)]
struct Inflow {
    undecoded_bytes: Cell<usize>,
    has_broken: Cell<bool>,
}

pub fn check_handshake(request: &HttpRequest) -> bool {
    ws::handshake(request).is_ok()
}

/// Answers the handshake, and attaches the socket to the session.
pub fn upgrade(
    request: &HttpRequest,
    payload: web::Payload,
    (session, role): (Recipient<ToSession>, Role),
    (visitor, sign_in): (Visitor, SignIn),
    services: &Services,
) -> actix_web::Result<HttpResponse> {
    let handle = request.conn_data().and_then(TcpHandle::take).ok_or(ws::HandshakeError::NoConnectionUpgrade)?;
    let (wire, inflow) = (Arc::new(Wire::default()), Rc::<Inflow>::default());
    let socket = Socket {
        session: session.clone(),
        wire: wire.clone(),
        fragments: Vec::new(),
        fragments_are_text: false,
        inflow: inflow.clone(),
        paid_until: Instant::now(),
        is_final: false,
        _counted: services.metrics.count_actor("socket"),
    };
    let counted = payload.map(move |chunk| {
        inflow.has_broken.set(chunk.is_err());
        inflow.undecoded_bytes.update(|bytes| bytes + chunk.as_ref().map_or(0, |chunk| chunk.len()));
        if inflow.undecoded_bytes.get() > MAX_UNDECODED_BYTES { Err(PayloadError::Overflow) } else { chunk }
    });
    let (socket, response) =
        WsResponseBuilder::new(socket, request, counted).frame_size(MAX_MESSAGE_BYTES).start_with_addr()?;
    let connection = Connection::new(socket.recipient(), wire.clone());
    session.do_send(ToSession::Attach(Client { connection, visitor, sign_in }.into(), role));
    Ok(response.map_body(|_, actor| Pump::new(wire, handle, actor)).map_into_boxed_body())
}

impl Socket {
    fn close(close: CloseCode, code: &str, message: &str, ctx: &mut WebsocketContext<Self>) {
        ctx.text(serde_json::to_string(&ServerMessage::Error { code, message }).unwrap_or_default());
        // A page gives up on a close that has a reason, and resumes after one that has none.
        ctx.close(Some(if close == CloseCode::Again { close.into() } else { (close, message).into() }));
        ctx.stop();
    }

    fn expel(&mut self, close: CloseCode, code: &str, message: &str, ctx: &mut WebsocketContext<Self>) {
        if !std::mem::replace(&mut self.is_final, true) {
            Self::close(close, code, message, ctx);
        }
    }

    fn expel_for_size(&mut self, ctx: &mut WebsocketContext<Self>) {
        self.expel(CloseCode::Size, "too_large", "A message may have up to 256 KB. Send a shorter one.", ctx);
    }

    fn expel_for_encoding(&mut self, ctx: &mut WebsocketContext<Self>) {
        self.expel(CloseCode::Invalid, "bad_frame", "A text frame must be UTF-8.", ctx);
    }

    /// False if the client has been sent away.
    fn pay_for(&mut self, bytes: usize, ctx: &mut WebsocketContext<Self>) -> bool {
        let now = Instant::now();
        self.paid_until = self.paid_until.max(now) + TIME_PER_MESSAGE * (1 + bytes / BYTES_PER_MESSAGE) as u32;
        if self.paid_until > now + BURST {
            self.expel(CloseCode::Policy, "too_fast", "Too many messages. Send up to 100 a second.", ctx);
        }
        !self.is_final
    }

    fn pass_on(&mut self, text: &[u8], ctx: &mut WebsocketContext<Self>) {
        if self.pay_for(text.len(), ctx) {
            self.session
                .do_send(ToSession::FromClient { wire: self.wire.clone(), message: ClientMessage::parse(text) });
        }
    }

    fn take_fragment(&mut self, item: Item, ctx: &mut WebsocketContext<Self>) {
        let (Item::FirstText(bytes) | Item::FirstBinary(bytes) | Item::Continue(bytes) | Item::Last(bytes)) = &item;
        if self.fragments.len() + bytes.len() > MAX_MESSAGE_BYTES {
            return self.expel_for_size(ctx);
        }
        self.fragments.extend_from_slice(bytes);
        self.fragments_are_text |= matches!(item, Item::FirstText(_));
        if matches!(item, Item::Last(_)) {
            let whole = std::mem::take(&mut self.fragments);
            if std::mem::take(&mut self.fragments_are_text) && str::from_utf8(&whole).is_err() {
                return self.expel_for_encoding(ctx);
            }
            self.pass_on(&whole, ctx);
        } else if bytes.is_empty() {
            self.pay_for(0, ctx);
        }
    }
}

impl Actor for Socket {
    type Context = WebsocketContext<Self>;
}

impl StreamHandler<Result<ws::Message, ws::ProtocolError>> for Socket {
    fn handle(&mut self, item: Result<ws::Message, ws::ProtocolError>, ctx: &mut Self::Context) {
        let overflowed = self.inflow.undecoded_bytes.take() > MAX_UNDECODED_BYTES;
        match item {
            _ if self.is_final => ctx.stop(),
            Ok(ws::Message::Text(text)) => self.pass_on(text.as_bytes(), ctx),
            Ok(ws::Message::Binary(bytes)) => self.pass_on(&bytes, ctx),
            Ok(ws::Message::Continuation(item)) => self.take_fragment(item, ctx),
            Ok(ws::Message::Ping(bytes)) if self.pay_for(0, ctx) => ctx.pong(&bytes),
            Ok(ws::Message::Pong(_)) if self.pay_for(0, ctx) => self.wire.silent_ms.store(0, Relaxed),
            Ok(ws::Message::Close(_)) => {
                self.is_final = true;
                ctx.close(Some(CloseCode::Normal.into()));
                ctx.stop();
            }
            Ok(_) => {}
            Err(ws::ProtocolError::Overflow) => self.expel_for_size(ctx),
            Err(ws::ProtocolError::Io(_)) if overflowed => self.expel_for_size(ctx),
            Err(ws::ProtocolError::Io(_)) if self.inflow.has_broken.get() => ctx.stop(),
            // actix gives this kind to a broken connection and to text that is not UTF-8, and to nothing else.
            Err(ws::ProtocolError::Io(error)) if error.kind() == ErrorKind::Other => self.expel_for_encoding(ctx),
            // An error that is ignored repeats without end.
            Err(_) => self.expel(CloseCode::Protocol, "bad_frame", "That is not a valid WebSocket frame.", ctx),
        }
    }
}

impl Handler<ToSocket> for Socket {
    type Result = ();

    fn handle(&mut self, delivery: ToSocket, ctx: &mut Self::Context) {
        match delivery {
            _ if self.is_final => {}
            ToSocket::Ping => ctx.ping(b""),
            ToSocket::Close(close, code, message) => Self::close(close, code, message, ctx),
            #[cfg(test)]
            ToSocket::Panic => panic!("the test makes a socket actor panic"),
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.session.do_send(ToSession::Detached { wire: self.wire.clone(), is_final: self.is_final });
    }
}
