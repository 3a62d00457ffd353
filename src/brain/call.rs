//! Gets one prompt answered: turns at the limiter, payment, requests and retries.
//!
//! It goes in rounds. A round sends together the requests that have no answer yet, and only the time that they are
//! out is the model's.

use std::borrow::Cow;
use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::sleep;

use super::budget::{Reservation, Spending};
use super::dialect::Request;
use super::failures::{Addressee, Fate, Fault};
use super::model::Model;
use super::reply::{Answered, Asked, Received};
use super::stopwatch::Stopwatch;
use super::transport::{Post, send_all};
use crate::config::Key;
use crate::sim::{
    Ask, Failure, FailureKind, Input, Json, ModelReply, Prompt, Reply, RetryOn, Ticket, Usage, WaitReason, Waiting,
    WorldInfo,
};

const FIRST_BACKOFF: Duration = Duration::from_millis(400);

/// What a call tells its caller before it has an answer.
pub enum Progress {
    /// A request has left. This is an `Input::Attempt`.
    Attempt(Input),
    /// The call is held up, and its stopwatch says why.
    HeldUp,
}

/// How hard a call tries.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    /// For the model's own time and the waits between retries, but not for the limiter's queue.
    pub deadline: Duration,
    pub retries: u32,
    pub retry_on: RetryOn,
}

pub(super) struct Call<'a> {
    pub model: &'a Model,
    pub ticket: Ticket,
    pub policy: Policy,
    pub instruction_chars: usize,
    pub spending: &'a Spending,
    pub stopwatch: &'a Stopwatch,
    pub report: &'a mut dyn FnMut(Progress),
    pub usage: Usage,
}

/// The share of a prompt that one request asks.
struct Part<'a> {
    prompt: Cow<'a, Prompt>,
    /// The body of its latest request.
    sent: Option<Json>,
    needs_new_connection: bool,
    answered: Option<Answered>,
}

impl Model {
    /// Gives an `Answer` or a `Failure`. Dropping the future cancels its requests, which stay paid for.
    pub async fn ask(
        &self,
        ask: &Ask,
        world: &WorldInfo,
        spending: &Spending,
        stopwatch: &Stopwatch,
        mut report: impl FnMut(Progress),
    ) -> Input {
        let (ticket, deadline) = (ask.ticket, self.settings.deadline.unwrap_or(world.deadline));
        let mut call = Call {
            model: self,
            ticket,
            policy: Policy { deadline, retries: world.retries, retry_on: world.retry_on },
            instruction_chars: ask.instruction_chars,
            spending,
            stopwatch,
            report: &mut report,
            usage: Usage::default(),
        };
        match call.run(ask.prompt.as_ref().expect("a question for a model has a prompt")).await {
            Ok(reply) => Input::Answer { ticket, reply: Reply::Model(reply.into()) },
            Err(Fault { kind, message, retry_on, retry_after, .. }) => {
                let retry_after_ms = retry_after.map(|wait| wait.as_millis().try_into().unwrap_or(u32::MAX));
                let failure =
                    Failure { kind, message, usage: call.usage, may_pass: retry_on.is_some(), retry_after_ms };
                Input::Failure { ticket, failure }
            }
        }
    }

    /// The same for a run with no clock. `attempted` is handed an `Attempt` for each request.
    pub async fn ask_in_turn(
        &self,
        ask: &Ask,
        world: &WorldInfo,
        spending: &Spending,
        mut attempted: impl FnMut(Input),
    ) -> Input {
        let report = |progress| {
            if let Progress::Attempt(attempt) = progress {
                attempted(attempt);
            }
        };
        self.ask(ask, world, spending, &Stopwatch::default(), report).await
    }
}

impl<'a> Call<'a> {
    pub async fn run(&mut self, prompt: &Prompt) -> Result<ModelReply, Fault> {
        let (model, name) = (self.model, &self.model.name);
        let max_options = model.dialect.max_options();
        if prompt.questions.values().any(|question| question.options.len() > max_options) {
            let message = format!("The API of {name} takes at most {max_options} options, and this question has more.");
            return Err(Fault::new(FailureKind::BadRequest, message));
        }
        if let Some(ms) = model.settings.simulated_latency_ms {
            let message = format!("The world waits for {name}. Each answer counts as {ms} ms.");
            self.stopwatch.limit_to(Duration::from_millis(ms.into()), Waiting { reason: WaitReason::Model, message });
        }
        let part = |prompt| Part { prompt, sent: None, needs_new_connection: false, answered: None };
        let mut parts: Vec<Part> = model.dialect.split(prompt).into_iter().map(part).collect();
        let (mut retries, mut backed_off) = (0, Duration::ZERO);
        while parts.iter().any(|part| part.answered.is_none()) {
            let faults = self.round(&mut parts, self.time_left(backed_off)).await?;
            let may_retry =
                |fault: &Fault| fault.retry_on.is_some_and(|on| on == RetryOn::Busy || on == self.policy.retry_on);
            // Jitter keeps sessions that failed together from coming back together.
            let jitter = 1.0 - f64::from(self.stopwatch.elapsed().subsec_nanos() % 256) / 1024.0;
            let wait = |fault: &Fault| fault.retry_after.unwrap_or((FIRST_BACKOFF * (1 << retries)).mul_f64(jitter));
            for fault in faults.iter().filter(|fault| fault.kind == FailureKind::RateLimited) {
                model.limiter.pause(wait(fault));
            }
            let gravity = |fault: &Fault| (fault.kind.is_lasting(), !may_retry(fault), wait(fault));
            let Some(fault) = faults.into_iter().max_by_key(gravity) else { continue };
            let wait = wait(&fault);
            if !may_retry(&fault) || retries == self.policy.retries || wait >= self.time_left(backed_off) {
                return Err(fault);
            }
            (retries, backed_off) = (retries + 1, backed_off + wait);
            self.hold_up(WaitReason::Retry, format!("{name} could not answer. The world waits to ask it again."));
            sleep(wait).await;
        }
        Ok(joined(parts.into_iter().filter_map(|part| part.answered).collect(), self.usage))
    }

    fn time_left(&self, backed_off: Duration) -> Duration {
        self.policy.deadline.saturating_sub(self.stopwatch.elapsed() + backed_off)
    }

    fn hold_up(&mut self, reason: WaitReason, message: String) {
        self.stopwatch.hold_up(Waiting { reason, message });
        (self.report)(Progress::HeldUp);
    }

    fn addressee(&self) -> Addressee<'a> {
        let (model, deadline) = (self.model, self.policy.deadline);
        Addressee { name: &model.name, key: &model.settings.key, deadline, instruction_chars: self.instruction_chars }
    }

    /// Gives the faults that are not mended by simply sending again. `Err` means that nothing was sent.
    async fn round(&mut self, parts: &mut [Part<'_>], time_left: Duration) -> Result<Vec<Fault>, Fault> {
        let (model, addressee) = (self.model, self.addressee());
        if time_left.is_zero() {
            return Err(addressee.timed_out(false));
        }
        let open: Vec<usize> = (0..parts.len()).filter(|&index| parts[index].answered.is_none()).collect();
        let over_limit = |(kind, message)| Fault::new(kind, message);
        self.spending.check_cap(open.len() as u32).map_err(over_limit)?;
        self.wait_turn(open.len()).await;
        // The dialect may have learnt something since the last round, or from another session in the meantime.
        let requests: Vec<Request> =
            open.iter().map(|&index| model.dialect.request(&model.settings, &parts[index].prompt)).collect();
        let prices = requests.iter().map(|request| model.most_nano_usd(request));
        let reservations = self.spending.reserve_all(prices).map_err(over_limit)?;

        self.stopwatch.end_hold_up();
        open.iter().zip(&requests).for_each(|(&index, request)| parts[index].sent = Some(request.body.clone()));
        let mut request = evidence(parts.iter().map(|part| part.sent.clone()).collect());
        for reservation in &reservations {
            let (ticket, reserved_nano_usd) = (self.ticket, reservation.nano_usd);
            (self.report)(Progress::Attempt(Input::Attempt { ticket, reserved_nano_usd, request: request.take() }));
        }
        let post = |(&index, request): (&usize, &Request)| Post {
            url: model.settings.url.as_str().into(),
            key: model.key().and_then(Key::new),
            body: request.body.text().into(),
            needs_new_connection: parts[index].needs_new_connection,
        };
        let responses = send_all(open.iter().zip(&requests).map(post).collect(), time_left, self.stopwatch).await;

        let mut faults = Vec::new();
        for (((index, request), reservation), response) in
            open.into_iter().zip(&requests).zip(reservations).zip(responses)
        {
            let part = &mut parts[index];
            let received = Asked { model, addressee, prompt: &part.prompt, request }.receive(response);
            self.account_for(request, reservation, &received);
            match received.outcome {
                Ok(answered) => part.answered = Some(answered),
                Err(fault) if fault.resend => part.needs_new_connection |= fault.kind == FailureKind::Unreachable,
                Err(fault) => faults.push(fault),
            }
        }
        Ok(faults)
    }

    async fn wait_turn(&mut self, requests: usize) {
        let (model, spending) = (self.model, self.spending);
        let mut turn = pin!(model.limiter.wait_turn(&spending.account, requests));
        if (&mut turn).now_or_never().is_none() {
            let (name, rate) = (&model.name, model.settings.requests_per_minute);
            let limit = format!("{name}'s rate limit (`requests_per_minute` is {rate}, for all sessions together)");
            self.hold_up(
                WaitReason::RateLimit,
                format!("The world stands still while its question is queued at {limit}."),
            );
            turn.await;
        }
    }

    /// Only a request that provably was not sent, or was turned down, is refunded.
    fn account_for(&mut self, request: &Request, reservation: Reservation, received: &Received) {
        let fault = received.outcome.as_ref().err();
        let fate = fault.map_or(Fate::Unknown, |fault| fault.fate);
        let billed = if fate == Fate::Unknown { self.model.billed_nano_usd(request, received.usage) } else { Some(0) };
        let (usage, nano_usd) = (&mut self.usage, billed.unwrap_or(reservation.nano_usd));
        self.spending.settle(reservation, nano_usd);
        usage.nano_usd = usage.nano_usd.saturating_add(nano_usd);
        usage.input_tokens += received.usage.input_tokens.unwrap_or(0);
        usage.output_tokens += received.usage.output_tokens.unwrap_or(0);
        if fate != Fate::NeverSent || fault.is_some_and(|fault| fault.kind == FailureKind::Timeout) {
            usage.latency_ms = Some(self.stopwatch.elapsed().as_millis() as u32);
            usage.simulated_latency_ms = self.model.settings.simulated_latency_ms;
        }
    }
}

/// One body as it is, or several as a list.
fn evidence(mut bodies: Vec<Option<Json>>) -> Option<Json> {
    match bodies.len() {
        1 => bodies.pop()?,
        _ => bodies.iter().any(Option::is_some).then(|| Json::of(&bodies)),
    }
}

fn joined(parts: Vec<Answered>, usage: Usage) -> ModelReply {
    let (mut reply, mut bodies) = (ModelReply { usage, ..ModelReply::default() }, Vec::new());
    for Answered { answers, model, body } in parts {
        reply.model = model;
        reply.answers.extend(answers.readings);
        reply.letter_mass.extend(answers.letter_mass);
        bodies.push(body);
    }
    ModelReply { body: evidence(bodies), ..reply }
}
