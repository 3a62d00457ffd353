//! What each way of failing means, and the fix. The messages are our own: a server's may repeat the request or the key.

use std::time::Duration;

use bytes::Bytes;

use super::complaint::Complaint;
use super::transport::{NoResponse, Response};
use crate::config::KeySource;
use crate::http;
use crate::sim::FailureKind::{self, *};
use crate::sim::RetryOn;

const QUOTA_SPENT: [&str; 9] = [
    "insufficient_quota",
    "billing_hard_limit",
    "spend limit",
    "spending limit",
    "spend_limit",
    "api usage limit",
    "credit balance",
    "daily free allocation",
    "daily allowance",
];
const TOO_LONG: [&str; 7] = [
    "max_tokens_exceeded",
    "context_length_exceeded",
    "context length",
    "context size",
    "prompt is too long",
    "too large to process",
    "exceed_context_size",
];
const MODERATED: [&str; 4] = ["moderation", "flagged", "content_filter", "content_policy"];

/// One request that gave no usable answer.
#[derive(Debug)]
pub struct Fault {
    pub kind: FailureKind,
    pub message: String,
    pub fate: Fate,
    /// The narrowest policy under which it is tried again.
    pub retry_on: Option<RetryOn>,
    pub retry_after: Option<Duration>,
    /// The cause is already mended, so the request goes again at once, and that is not one of the world's retries.
    pub resend: bool,
    /// What the server itself said. It never goes into a record, a log or a user's page.
    pub complaint: Option<Box<Complaint>>,
}

/// What became of a request, which decides whether it is paid for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    NeverSent,
    /// The server said that it would not do the work.
    TurnedDown,
    /// The server may have done the work, and billed it.
    Unknown,
}

impl Fault {
    pub fn new(kind: FailureKind, message: String) -> Self {
        Self { kind, message, fate: Fate::Unknown, retry_on: None, retry_after: None, resend: false, complaint: None }
    }

    pub fn quoting(self, complaint: Complaint) -> Self {
        Self { complaint: Some(complaint.into()), ..self }
    }

    /// Servers reject a field that they do not take with all manner of statuses.
    pub fn may_be_about_a_field(&self) -> bool {
        matches!(self.kind, BadRequest | NotFound | BadKey | ServerError | ErrorInReply)
    }
}

/// What the messages need to know of the model that was asked.
#[derive(Clone, Copy)]
pub struct Addressee<'a> {
    pub name: &'a str,
    pub key: &'a KeySource,
    pub deadline: Duration,
    pub instruction_chars: usize,
}

impl Addressee<'_> {
    pub fn broken(&self, why: &str) -> Fault {
        let name = self.name;
        let fix = format!("Retry, or check that `models.{name}.api` is the API that the server speaks");
        Fault::new(BrokenReply, format!("{name} sent a broken reply: {why}. {fix}."))
    }

    pub fn refused(&self) -> Fault {
        let fix = "The same question would be refused again, so reword the instructions or use another model";
        Fault::new(Refused, format!("{} refused to answer. {fix}.", self.name))
    }

    pub fn output_cut(&self, tokens: u64) -> Fault {
        let name = self.name;
        let fix = format!("Raise `models.{name}.max_output_tokens`, or turn its reasoning off");
        Fault::new(
            BrokenReply,
            format!("{name} used up its limit of {tokens} output tokens before it answered. {fix}."),
        )
    }

    pub fn timed_out(&self, may_have_arrived: bool) -> Fault {
        let (name, seconds) = (self.name, self.deadline.as_secs_f64());
        let fix =
            format!("Retry, raise `models.{name}.timeout_s`, or set `.simulated_latency_ms` so that the world waits");
        let message = format!("{name} timed out: no answer in {seconds} s. {fix}.");
        let fate = if may_have_arrived { Fate::Unknown } else { Fate::NeverSent };
        Fault { fate, retry_on: Some(RetryOn::Transient), ..Fault::new(Timeout, message) }
    }

    fn unreachable(&self, error: &http::Error) -> Fault {
        let name = self.name;
        let (fate, message) = match error {
            http::Error::TooLarge => return self.broken("it is over the limit of 1 MiB"),
            http::Error::NotHttp => return self.broken("it is not HTTP"),
            _ if error.was_unsent() => {
                let fix = format!("Check that its server is running, and `models.{name}.base_url` and the network");
                (Fate::NeverSent, format!("Cannot reach {name}: {error}. {fix}."))
            }
            _ => (Fate::Unknown, format!("The connection to {name} broke before its reply was whole. Retry.")),
        };
        let resend = *error == http::Error::Stale;
        Fault { fate, resend, retry_on: Some(RetryOn::Transient), ..Fault::new(Unreachable, message) }
    }

    /// The body of a success.
    pub fn body_of(&self, response: Result<Response, NoResponse>, key: Option<&str>) -> Result<Bytes, Fault> {
        match response {
            Err(NoResponse::TimedOut { may_have_arrived }) => Err(self.timed_out(may_have_arrived)),
            Err(NoResponse::Failed(error)) => Err(self.unreachable(&error)),
            Ok(Response { status: 200..300, body, .. }) => body.map_err(|error| self.unreachable(&error)),
            Ok(response) => Err(self.turned_down(response, key)),
        }
    }

    fn turned_down(&self, Response { status, retry_after, should_retry, body }: Response, key: Option<&str>) -> Fault {
        let complaint = Complaint::read(&body.unwrap_or_default(), key);
        let (kind, message) = self.explain(status, &complaint);
        let retry_on = match should_retry {
            Some(true) if !kind.is_lasting() => Some(RetryOn::Busy),
            Some(false) => None,
            _ if status == 409 => Some(RetryOn::Transient),
            _ => retry_policy(kind),
        };
        // Any other server error may have come after the work was done.
        let fate = if status < 500 || [501, 503, 529].contains(&status) { Fate::TurnedDown } else { Fate::Unknown };
        let fault = Fault::new(kind, format!("{message} (HTTP {status})"));
        Fault { fate, retry_on, retry_after, ..fault }.quoting(complaint)
    }

    /// For an error in the body of a success. The work had begun by then, so it is not taken to be free.
    pub fn error_in_reply(&self, complaint: Complaint) -> Fault {
        let name = self.name;
        let by_words = [("rate_limit", 429), ("overloaded", 529), ("server_error", 500), ("unexpected endpoint", 404)];
        let by_words = by_words.iter().find(|(words, _)| complaint.mentions(&[words])).map(|&(_, status)| status);
        let status = complaint.status.filter(|status| (400..600).contains(status)).or(by_words);
        let fault = match self.explain(status.unwrap_or(400), &complaint) {
            (kind, message) if kind.is_lasting() || kind == Refused => Fault::new(kind, message),
            (kind, message) => {
                let advice = if status.is_some() { message } else { format!("`jevsim model test {name}` shows it.") };
                let message = format!("{name} sent an error in place of an answer. {advice}");
                Fault { retry_on: retry_policy(kind), ..Fault::new(ErrorInReply, message) }
            }
        };
        fault.quoting(complaint)
    }

    fn explain(&self, status: u16, complaint: &Complaint) -> (FailureKind, String) {
        let name = self.name;
        match status {
            402 => (NoCredit, format!("The account behind {name} is out of credit. Add credit, or use Rules.")),
            400..=499 if complaint.mentions(&QUOTA_SPENT) => {
                (QuotaSpent, format!("The account behind {name} has spent its quota. Raise it there, or use Rules."))
            }
            403 if complaint.words.starts_with('<') => (
                Firewall,
                format!("A firewall in front of {name} blocked the request's text. Reword the instructions."),
            ),
            400 | 403 if complaint.mentions(&MODERATED) => (Refused, self.refused().message),
            401 | 403 => (BadKey, self.bad_key()),
            300..=399 => {
                (NotFound, format!("{name} redirects, which jevsim never follows. Correct `models.{name}.base_url`."))
            }
            404 | 405 => (
                NotFound,
                format!("{name} has no such path or model. Check `models.{name}.base_url`, `.api` and `.model`."),
            ),
            429 => (
                RateLimited,
                format!("{name} is over its rate limit. Retry, or lower `models.{name}.requests_per_minute`."),
            ),
            _ if status == 413 || complaint.mentions(&TOO_LONG) => (TooManyTokens, self.too_long()),
            408 => (Timeout, format!("{name} timed out while reading the request. Retry.")),
            422 => {
                (BadRequest, format!("{name} found the request's shape invalid. Check its limits on options and text."))
            }
            501 => (
                BadRequest,
                format!(
                    "{name} does not serve this model by this API. For a chat model, set `models.{name}.api` to chat."
                ),
            ),
            503 | 529 => (Overloaded, format!("{name} is overloaded. Retry in a moment.")),
            400..=499 => (
                BadRequest,
                format!(
                    "{name} turned the request down. Check `models.{name}.model`; `jevsim model test {name}` says more."
                ),
            ),
            _ => (ServerError, format!("{name} had a server error. Retry.")),
        }
    }

    fn bad_key(&self) -> String {
        let name = self.name;
        match self.key {
            KeySource::Variable(variable) => {
                format!("{name} did not accept the API key. Correct {variable} in .env and restart.")
            }
            KeySource::Typed(_) => format!("{name} did not accept the API key. Connect it again with the right key."),
            KeySource::None => {
                format!(
                    "{name} wants an API key. Connect it with one, or name its variable in `models.{name}.key_env`."
                )
            }
        }
    }

    fn too_long(&self) -> String {
        let fix = match self.instruction_chars {
            0 => "Shorten the wording, or give the model a longer context".into(),
            chars => format!("Shorten the instructions, which have {chars} characters"),
        };
        format!("The request is over {}'s token limit. {fix}.", self.name)
    }
}

fn retry_policy(kind: FailureKind) -> Option<RetryOn> {
    match kind {
        RateLimited | Overloaded => Some(RetryOn::Busy),
        Timeout | ServerError => Some(RetryOn::Transient),
        _ => None,
    }
}
