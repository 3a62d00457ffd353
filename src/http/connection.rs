//! A connection that mends the start of each answer before awc reads it, and knows whether it has been used before.
//!
//! Left alone, awc takes `100 Continue` for the answer, takes an HTTP/1.1 answer with no length for an empty one, and
//! reuses a connection that an HTTP/1.0 server is about to close.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use actix_web::rt::net::{ActixStream, Ready};
use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::error::Error;

/// The limit on an answer's status line and headers together.
pub const MAX_HEAD_BYTES: usize = 128 << 10;
/// As many as awc accepts.
const MAX_HEADERS: usize = 96;

/// A socket, with or without TLS.
pub trait Transport: AsyncRead + AsyncWrite + Unpin + std::fmt::Debug {}

impl<T: AsyncRead + AsyncWrite + Unpin + std::fmt::Debug> Transport for T {}

/// What an answer's status line and headers say.
pub struct Head {
    pub status: u16,
    bytes: usize,
    /// The answer is HTTP/1.0, or has a body that only the closing of the connection ends.
    is_last: bool,
    says_close: bool,
}

/// `None` until the head is whole.
pub fn parse_head(received: &[u8]) -> Result<Option<Head>, Error> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut answer = httparse::Response::new(&mut headers);
    let parsed = httparse::ParserConfig::default()
        .allow_spaces_after_header_name_in_responses(true)
        .parse_response(&mut answer, received);
    let httparse::Status::Complete(bytes) = parsed.map_err(|_| Error::NotHttp)? else { return Ok(None) };
    let header = |name: &str| answer.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
    let says_close = header("connection").is_some_and(|header| header.value.eq_ignore_ascii_case(b"close"));
    let status = answer.code.unwrap_or_default();
    let has_length = header("content-length").or(header("transfer-encoding")).is_some() || matches!(status, 204 | 304);
    Ok(Some(Head { status, bytes, is_last: answer.version == Some(0) || !has_length, says_close }))
}

#[derive(Debug)]
pub struct Connection {
    transport: Box<dyn Transport>,
    /// What has been read and not yet handed to awc.
    received: BytesMut,
    /// A request is going out or has gone, and the head of its answer has not come yet.
    awaits_head: bool,
    has_answered: bool,
}

impl Connection {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, received: BytesMut::new(), awaits_head: false, has_answered: false }
    }

    /// The error for a connection that ends while a request waits for its answer.
    fn lost(&self) -> io::Error {
        io::Error::other(if self.has_answered && self.received.is_empty() { Error::Stale } else { Error::CutOff })
    }

    /// Reads until `received` begins with the head of the final answer.
    fn poll_head(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        loop {
            match parse_head(&self.received).map_err(io::Error::other)? {
                Some(Head { status: 100..200, bytes, .. }) => self.received.advance(bytes),
                // Some servers announce with a 408 that they are closing an idle connection.
                Some(Head { status: 408, says_close: true, .. }) if self.has_answered => {
                    return Poll::Ready(Err(io::Error::other(Error::Stale)));
                }
                Some(head) => {
                    if head.is_last {
                        self.mark_as_last();
                    }
                    (self.awaits_head, self.has_answered) = (false, true);
                    return Poll::Ready(Ok(()));
                }
                None if self.received.len() > MAX_HEAD_BYTES => {
                    return Poll::Ready(Err(io::Error::other(Error::NotHttp)));
                }
                None => {
                    let mut space = [0; 4096];
                    let mut chunk = ReadBuf::new(&mut space);
                    let outcome = ready!(Pin::new(&mut self.transport).poll_read(context, &mut chunk));
                    if outcome.is_err() || chunk.filled().is_empty() {
                        return Poll::Ready(Err(self.lost()));
                    }
                    self.received.extend_from_slice(chunk.filled());
                }
            }
        }
    }

    /// Rewrites the head as HTTP/1.0 with `Connection: close`, for which awc reads to the end and keeps nothing.
    fn mark_as_last(&mut self) {
        let after_version = &self.received.trim_ascii_start()["HTTP/1.x".len()..];
        let line_bytes = after_version.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let (status, rest) = after_version.split_at(line_bytes);
        self.received = [b"HTTP/1.0", status, b"Connection: close\r\n", rest].concat()[..].into();
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.awaits_head {
            ready!(self.poll_head(context))?;
        }
        if !self.received.is_empty() {
            let count = self.received.len().min(buffer.remaining());
            buffer.put_slice(&self.received.split_to(count));
            return Poll::Ready(Ok(()));
        }
        match ready!(Pin::new(&mut self.transport).poll_read(context, buffer)) {
            // Many servers close without ending TLS first. awc still notices a body that is shorter than its length.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Poll::Ready(Ok(())),
            outcome => Poll::Ready(outcome),
        }
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.awaits_head = true;
        Pin::new(&mut self.transport).poll_write(context, bytes).map_err(|_| self.lost())
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_flush(context).map_err(|_| self.lost())
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_shutdown(context)
    }
}

/// awc asks for this trait for the sake of its own TLS, which these connections do not use.
impl ActixStream for Connection {
    fn poll_read_ready(&self, _: &mut Context) -> Poll<io::Result<Ready>> {
        Poll::Ready(Ok(Ready::READABLE))
    }

    fn poll_write_ready(&self, _: &mut Context) -> Poll<io::Result<Ready>> {
        Poll::Ready(Ok(Ready::WRITABLE))
    }
}
