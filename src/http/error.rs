//! Why a request got no answer.

use std::io;

use awc::error::{ConnectError, SendRequestError};

/// Each message is a clause to build a sentence from. None holds an address or a header, where keys may be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("its address or a header is not valid in HTTP")]
    BadAddress,
    #[error("its host name was not found")]
    NoSuchHost,
    #[error("the connection was refused")]
    Refused,
    #[error("the connection timed out")]
    ConnectTimeout,
    #[error("the connection failed ({0})")]
    Connect(io::ErrorKind),
    #[error("TLS failed, or its certificate did ({0})")]
    Tls(String),
    #[error("{0}")]
    Proxy(String),
    /// The server closed a kept-alive connection in place of answering. It may or may not have read the request.
    #[error("the server closed a kept-alive connection as the request went out")]
    Stale,
    #[error("the connection broke before the answer was whole")]
    CutOff,
    #[error("its answer is not HTTP")]
    NotHttp,
    #[error("its answer is over the limit on size")]
    TooLarge,
}

impl Error {
    /// Whether the error came before any of the request could leave this machine for the server.
    pub fn was_unsent(&self) -> bool {
        !matches!(self, Self::Stale | Self::CutOff | Self::NotHttp | Self::TooLarge)
    }
}

impl From<SendRequestError> for Error {
    fn from(error: SendRequestError) -> Self {
        use actix_http::error::ParseError;
        match error {
            SendRequestError::Url(_) | SendRequestError::Http(_) => Self::BadAddress,
            SendRequestError::Connect(ConnectError::Timeout) => Self::ConnectTimeout,
            // Our own errors travel through awc inside I/O errors.
            SendRequestError::Connect(ConnectError::Io(error))
            | SendRequestError::Send(error)
            | SendRequestError::Response(ParseError::Io(error)) => error.downcast().unwrap_or(Self::CutOff),
            SendRequestError::Response(ParseError::Incomplete) => Self::CutOff,
            SendRequestError::Response(_) => Self::NotHttp,
            // This includes `ConnectError::Disconnected`, which awc gives after the request has gone out.
            _ => Self::CutOff,
        }
    }
}
