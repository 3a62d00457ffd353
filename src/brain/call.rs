//! Asks a model one question, within one deadline that covers the limiter, the retries and the reply's body.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use awc::error::PayloadError;
use awc::http::Version;
use bytes::Bytes;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::Spending;
use super::dialect::systemone::{self, input_tokens, read_answers};
use super::failures::{Asked, Fault};
use super::limiter::Limiter;
use crate::config::ModelSettings;
use crate::http::http_client;
use crate::input::one_line;
use crate::sim::{
    Ask, Brain, BrainKind, Failure, FailureKind, Input, Json, ModelReply, Prompt, Reply, RetryOn, Usage, WorldInfo,
};

/// What the provider adds to every request, with room to spare.
const OVERHEAD_TOKENS: u64 = 300;
const MAX_REPLY_BYTES: usize = 1 << 20;
/// A longer or deeper reply is used, but only its answers are recorded.
const MAX_KEPT_BYTES: usize = 16 << 10;
const MAX_KEPT_DEPTH: usize = 32;
const FIRST_BACKOFF: Duration = Duration::from_millis(400);

pub struct Model {
    name: String,
    pub(super) settings: ModelSettings,
    /// `Err` says why there is none, when one is needed.
    key: Result<Option<String>, String>,
    limiter: Limiter,
    /// awc would reuse a connection that an HTTP/1.0 server is about to close, so none is kept until 1.1 is seen.
    keeps_alive: AtomicBool,
}

/// One question's progress, kept outside its future so that a timeout can still account for it.
struct Call<'a> {
    ask: &'a Ask,
    spending: &'a Spending,
    usage: Usage,
    began: Instant,
    deadline: Duration,
    at_limiter: bool,
    /// The first request has already had its turn at the limiter.
    has_turn: bool,
}

impl Model {
    pub(super) fn new(name: &str, settings: &ModelSettings) -> Self {
        let read_key = |variable: &str| match std::env::var(variable).unwrap_or_default().trim() {
            "" => Err(format!("{name} needs an API key: put {variable}=... in a file named .env and restart.")),
            key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(key.to_owned()),
            _ => Err(format!("{variable} has spaces or odd characters in it. Paste {name}'s key again and restart.")),
        };
        let (key, limiter) = (settings.key_env().map(read_key).transpose(), Limiter::new(settings.requests_per_minute));
        Self { name: name.into(), settings: settings.clone(), key, limiter, keeps_alive: false.into() }
    }

    pub fn brain(&self) -> Brain {
        Brain { name: self.name.clone(), kind: BrainKind::Model, model: Some(self.settings.model_id(&self.name)) }
    }

    pub fn unavailable(&self) -> Option<&str> {
        self.key.as_ref().err().map(String::as_str)
    }

    fn key(&self) -> Option<&str> {
        self.key.as_ref().ok()?.as_deref()
    }

    /// Gives an `Answer` or a `Failure`, and hands `attempted` an `Attempt` for each request. Dropping the future
    /// cancels the request.
    pub async fn ask(&self, ask: &Ask, world: &WorldInfo, spending: &Spending, attempted: impl FnMut(Input)) -> Input {
        self.call(ask, world, spending, false, attempted).await
    }

    /// For a run with no clock, where queueing at the limiter must count against neither deadline nor latency.
    pub async fn ask_in_turn(
        &self,
        ask: &Ask,
        world: &WorldInfo,
        spending: &Spending,
        attempted: impl FnMut(Input),
    ) -> Input {
        self.limiter.wait_turn(&spending.account).await;
        self.call(ask, world, spending, true, attempted).await
    }

    async fn call(
        &self,
        ask: &Ask,
        world: &WorldInfo,
        spending: &Spending,
        has_turn: bool,
        attempted: impl FnMut(Input),
    ) -> Input {
        let deadline = self.settings.timeout_s.map_or(world.deadline, Duration::from_secs_f64);
        let mut call = Call {
            ask,
            spending,
            usage: Usage::default(),
            began: Instant::now(),
            deadline,
            at_limiter: false,
            has_turn,
        };
        let outcome = timeout(deadline, self.ask_with_retries(&mut call, world, attempted)).await;
        let usage = Usage { latency_ms: call.began.elapsed().as_millis() as u32, ..call.usage };
        match outcome.unwrap_or_else(|_| Err(self.too_slow(&call))) {
            Ok(reply) => {
                Input::Answer { ticket: ask.ticket, reply: Reply::Model(ModelReply { usage, ..reply }.into()) }
            }
            Err(Fault { kind, message, .. }) => {
                Input::Failure { ticket: ask.ticket, failure: Failure { kind, message, usage } }
            }
        }
    }

    fn too_slow(&self, call: &Call) -> Fault {
        let (name, seconds) = (&self.name, call.deadline.as_secs_f64());
        if call.at_limiter {
            let fix = format!("Raise `models.{name}.requests_per_minute`, or run fewer sessions");
            return Fault::new(
                FailureKind::RateLimited,
                format!("The rate limit gave {name} no turn in {seconds} s. {fix}."),
            );
        }
        let message = format!("{name} timed out: no answer in {seconds} s. Retry, or raise `models.{name}.timeout_s`.");
        Fault::new(FailureKind::Timeout, message)
    }

    async fn ask_with_retries(
        &self,
        call: &mut Call<'_>,
        world: &WorldInfo,
        mut attempted: impl FnMut(Input),
    ) -> Result<ModelReply, Fault> {
        let mut retries = 0;
        loop {
            let fault = match self.attempt(call, &mut attempted).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            // Jitter keeps sessions that failed together from coming back together.
            let jitter = 1.0 - f64::from(call.began.elapsed().subsec_nanos() % 256) / 1024.0;
            let wait = fault.retry_after.unwrap_or((FIRST_BACKOFF * (1 << retries)).mul_f64(jitter));
            if fault.kind == FailureKind::RateLimited {
                self.limiter.pause(wait);
            }
            let may_pass = fault.retry_on.is_some_and(|on| on == RetryOn::Busy || on == world.retry_on);
            if !may_pass || retries == world.retries || wait >= call.deadline.saturating_sub(call.began.elapsed()) {
                return Err(fault);
            }
            retries += 1;
            sleep(wait).await;
        }
    }

    async fn attempt(&self, call: &mut Call<'_>, attempted: &mut impl FnMut(Input)) -> Result<ModelReply, Fault> {
        let refused = |(kind, message)| Fault::new(kind, message);
        let prompt = call.ask.prompt.as_ref().expect("a question for a model has a prompt");
        let request = systemone::request(&self.settings.model_id(&self.name), prompt);
        call.spending.check_cap().map_err(refused)?;
        call.at_limiter = true;
        if !std::mem::take(&mut call.has_turn) {
            self.limiter.wait_turn(&call.spending.account).await;
        }
        call.at_limiter = false;
        // A token is never less than a byte.
        let reservation = call.spending.reserve(self.price(request.text().len() as u64 + OVERHEAD_TOKENS));
        let reservation = reservation.map_err(refused)?;
        call.usage.nano_usd += reservation.nano_usd;
        attempted(Input::Attempt {
            ticket: call.ask.ticket,
            reserved_nano_usd: reservation.nano_usd,
            request: Some(request.clone()),
        });
        let reply = self.post(call.ask, &request).await.and_then(|body| {
            let value = serde_json::from_slice(&body).map_err(|_| Fault::broken(&self.name, "it is not JSON"))?;
            Ok((value, body))
        });
        let tokens = match &reply {
            Ok((value, _)) => input_tokens(value),
            Err(fault) => fault.free.then_some(0),
        };
        if let Some(tokens) = tokens {
            call.usage.input_tokens += tokens;
            call.usage.nano_usd = (call.usage.nano_usd - reservation.nano_usd).saturating_add(self.price(tokens));
            call.spending.settle(reservation, self.price(tokens));
        }
        reply.and_then(|(value, body)| self.read(&value, &body, prompt))
    }

    fn price(&self, tokens: u64) -> u64 {
        (tokens as f64 * self.settings.usd_per_million_tokens() * 1000.0).round() as u64
    }

    async fn post(&self, ask: &Ask, request: &Json) -> Result<Bytes, Fault> {
        let name = &self.name;
        let mut post = http_client().post(self.settings.endpoint()).content_type("application/json");
        post = post.insert_header(("Accept", "application/json"));
        if !self.keeps_alive.load(Relaxed) {
            post = post.force_close();
        }
        if let Some(key) = self.key() {
            post = post.bearer_auth(key);
        }
        let mut response = post.send_body(request.text().to_owned()).await.map_err(|e| Fault::unsent(name, &e))?;
        self.keeps_alive.store(response.version() >= Version::HTTP_11, Relaxed);
        let body = response.body().limit(MAX_REPLY_BYTES).await;
        if !response.status().is_success() {
            let asked = Asked { name, key_env: self.settings.key_env(), instruction_chars: ask.instruction_chars };
            return Err(Fault::from_status(&asked, response.status(), response.headers(), &body.unwrap_or_default()));
        }
        body.map_err(|error| match error {
            PayloadError::Overflow => Fault::broken(name, "it is over the limit of 1 MiB"),
            _ => Fault::cut_off(name),
        })
    }

    fn read(&self, value: &Value, body: &[u8], prompt: &Prompt) -> Result<ModelReply, Fault> {
        let answers =
            read_answers(value, prompt, self.settings.confidence).map_err(|fault| Fault::broken(&self.name, &fault))?;
        let shows_key = |text: &str| self.key().is_some_and(|key| text.contains(key));
        let fit_to_keep =
            body.len() <= MAX_KEPT_BYTES && depth(value) <= MAX_KEPT_DEPTH && !shows_key(&value.to_string());
        let body = fit_to_keep.then(|| serde_json::from_slice::<Json>(body).ok()).flatten();
        let model = value["model"].as_str().filter(|model| !shows_key(model)).unwrap_or("unnamed");
        let body = body.filter(|body| !shows_key(body.text()));
        Ok(ModelReply { model: one_line(model, 100), answers, body, usage: Usage::default() })
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(table) => 1 + table.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
