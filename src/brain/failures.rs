//! What each way of failing means, and the fix. The words are ours: a provider's may echo the request or the key.

use std::io::ErrorKind;
use std::time::Duration;

use awc::error::{ConnectError, SendRequestError};
use awc::http::StatusCode;
use awc::http::header::HeaderMap;

use crate::http::retry_after;
use crate::sim::{FailureKind, RetryOn};

/// One attempt that gave no usable answer.
pub struct Fault {
    pub kind: FailureKind,
    pub message: String,
    /// Whether the request certainly cost nothing.
    pub free: bool,
    /// The narrowest policy under which it is tried again.
    pub retry_on: Option<RetryOn>,
    pub retry_after: Option<Duration>,
}

impl Fault {
    pub fn new(kind: FailureKind, message: String) -> Self {
        Self { kind, message, free: false, retry_on: None, retry_after: None }
    }

    pub fn broken(name: &str, fault: &str) -> Self {
        let fix = "Retry, or check that the server speaks the System One API";
        Self::new(FailureKind::BrokenReply, format!("{name} sent a broken reply: {fault}. {fix}."))
    }

    pub fn cut_off(name: &str) -> Self {
        let message = format!("The connection to {name} broke before its reply was whole. Retry.");
        Self { retry_on: Some(RetryOn::Transient), ..Self::new(FailureKind::Unreachable, message) }
    }

    pub fn unsent(name: &str, error: &SendRequestError) -> Self {
        let SendRequestError::Connect(error) = error else { return Self::cut_off(name) };
        let cause = match error {
            ConnectError::Resolver(_) | ConnectError::NoRecords => "its host name was not found",
            ConnectError::Timeout => "the connection timed out",
            ConnectError::Io(error) if error.kind() == ErrorKind::ConnectionRefused => "the connection was refused",
            ConnectError::Io(error) if error.kind() == ErrorKind::InvalidData => "TLS failed, or its certificate did",
            _ => "the connection failed",
        };
        let message = format!("Cannot reach {name}: {cause}. Check `models.{name}.base_url` and the network.");
        Self { free: true, message, ..Self::cut_off(name) }
    }

    pub fn from_status(asked: &Asked, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        use FailureKind::*;
        let (name, code, body) = (asked.name, status.as_u16(), String::from_utf8_lossy(body));
        let (kind, message) = match code {
            403 if body.trim_start().starts_with('<') => (
                Firewall,
                format!("A firewall in front of {name} blocked the request's text. Reword the instructions."),
            ),
            401 | 403 => (BadKey, asked.bad_key()),
            402 => (NoCredit, format!("The account behind {name} is out of credit. Add credit, or use Rules.")),
            300..=399 => {
                (NotFound, format!("{name} redirects, which jevsim never follows. Correct `models.{name}.base_url`."))
            }
            404 | 405 => {
                (NotFound, format!("{name} has no such path or model. Check `models.{name}.base_url` and `.model`."))
            }
            _ if code == 413 || code < 500 && body.contains("max_tokens_exceeded") => (TooManyTokens, asked.too_long()),
            408 => (Timeout, format!("{name} timed out while reading the request. Retry.")),
            422 => {
                (BadRequest, format!("{name} found the request's shape invalid. Check its limits on options and text."))
            }
            429 => (
                RateLimited,
                format!("{name} is over its rate limit. Retry, or lower `models.{name}.requests_per_minute`."),
            ),
            503 | 529 => (Overloaded, format!("{name} is overloaded. Retry in a moment.")),
            400..=499 => {
                (BadRequest, format!("{name} refused the request. Check that it knows `models.{name}.model`."))
            }
            _ => (ServerError, format!("{name} had a server error. Retry.")),
        };
        let retry_on = match kind {
            RateLimited | Overloaded => Some(RetryOn::Busy),
            Timeout | ServerError => Some(RetryOn::Transient),
            _ => None,
        };
        let message = format!("{message} (HTTP {code})");
        Self { kind, message, free: kind != ServerError, retry_on, retry_after: retry_after(headers) }
    }
}

/// What the messages need to know of a request.
pub struct Asked<'a> {
    pub name: &'a str,
    pub key_env: Option<&'a str>,
    pub instruction_chars: usize,
}

impl Asked<'_> {
    fn bad_key(&self) -> String {
        let name = self.name;
        match self.key_env {
            Some(variable) => format!("{name} did not accept the API key. Correct {variable} in .env and restart."),
            None => format!("{name} wants an API key. Name the variable that holds it in `models.{name}.key_env`."),
        }
    }

    fn too_long(&self) -> String {
        let fix = match self.instruction_chars {
            0 => "Shorten the wording, or use a model that takes more".into(),
            chars => format!("Shorten the instructions, which have {chars} characters"),
        };
        format!("The request is over {}'s token limit. {fix}.", self.name)
    }
}
