//! Who answers a run's questions. With no page the world waits, so a request that fails is sent again.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;

use crate::brain::{Brains, Control, Model, Spending};
use crate::sim::{Ask, Brain, Failure, FailureKind, Input, Reply, Source, Stepper, Usage, WorldInfo};

/// A slow answer is judged at its latency and not cut off, unless the model's `timeout_s` says otherwise.
const DEADLINE: Duration = Duration::from_secs(30);
const MAX_TRIES: u32 = 8;
const MAX_TIMEOUTS: u32 = 3;
const MAX_BACKOFF_MS: u32 = 2000;
/// How long a stopped run waits for a request that is under way, so that its answer need not be bought again.
const GRACE: Duration = Duration::from_secs(2);

/// A model's side of one question: an `Attempt` for each request, and then its `Answer` or its last `Failure`.
pub type Exchange = Vec<Input>;

pub fn failure_of(exchange: &Exchange) -> Option<&Failure> {
    if let Some(Input::Failure { failure, .. }) = exchange.last() { Some(failure) } else { None }
}

pub struct Player<'a> {
    pub brain: Brain,
    model: Option<(&'a Model, &'a Spending)>,
    control: Control,
    /// The model is asked only once these are used up, and its answers are added to them. So are the oracle's, which
    /// take long to find.
    pub exchanges: Vec<Exchange>,
    exchanges_used: usize,
    /// The requests that failed, whether or not a later one made up for them.
    pub errors: BTreeMap<FailureKind, u64>,
    /// The run ends as `shut_down` once this is true.
    pub stop: Option<watch::Receiver<bool>>,
}

impl<'a> Player<'a> {
    pub fn new(brain: Brain, brains: &'a Brains, spending: &'a Spending) -> Self {
        Self { model: brains.model(&brain.name).map(|model| (&**model, spending)), ..Self::offline(brain, Vec::new()) }
    }

    /// A control, or a model's saved answers. It never reaches a model.
    pub fn offline(brain: Brain, exchanges: Vec<Exchange>) -> Self {
        Self {
            brain,
            model: None,
            control: Control::default(),
            exchanges,
            exchanges_used: 0,
            errors: BTreeMap::new(),
            stop: None,
        }
    }

    /// `None` if the player was stopped, or has run out of saved answers.
    pub(super) async fn answer(&mut self, ask: &Ask, stepper: &Stepper) -> Option<Exchange> {
        let (world, needs_answer) = (stepper.run().world(), self.exchanges_used == self.exchanges.len());
        if !matches!(ask.source, Source::Model | Source::Oracle) {
            return Some(vec![self.control.answer(ask, stepper)]);
        }
        if needs_answer && ask.source == Source::Oracle {
            self.exchanges.push(vec![self.control.answer(ask, stepper)]);
        } else if needs_answer {
            let (model, spending) = self.model.filter(|_| !self.is_stopped())?;
            let stopped = after_grace(self.stop.clone());
            let exchange = tokio::select! {
                exchange = self.ask_until_answered(model, ask, world, spending) => exchange?,
                () = stopped => return None,
            };
            self.exchanges.push(exchange);
        }
        self.exchanges_used += 1;
        Some(self.exchanges[self.exchanges_used - 1].clone())
    }

    fn is_stopped(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| *stop.borrow())
    }

    /// The answer carries the cost of every try, and the latency of its own alone.
    async fn ask_until_answered(
        &mut self,
        model: &Model,
        ask: &Ask,
        world: &WorldInfo,
        spending: &Spending,
    ) -> Option<Exchange> {
        let one_try = WorldInfo { deadline: DEADLINE, retries: 0, ..world.clone() };
        let (mut exchange, mut spent, mut tries, mut timeouts) = (Exchange::new(), Usage::default(), 0, 0);
        while !self.is_stopped() {
            let mut input = model.ask_in_turn(ask, &one_try, spending, |attempt| exchange.push(attempt)).await;
            if let Some(usage) = usage_of(&mut input) {
                usage.nano_usd = usage.nano_usd.saturating_add(spent.nano_usd);
                usage.input_tokens = usage.input_tokens.saturating_add(spent.input_tokens);
                usage.output_tokens = usage.output_tokens.saturating_add(spent.output_tokens);
                spent = *usage;
            }
            if let Input::Failure { failure, .. } = &input
                && !failure.kind.is_budget()
            {
                *self.errors.entry(failure.kind).or_default() += 1;
                tries += 1;
                timeouts += u32::from(failure.kind == FailureKind::Timeout);
                if let Some(wait) = wait_before_retry(failure, tries).filter(|_| timeouts < MAX_TIMEOUTS) {
                    sleep(wait).await;
                    continue;
                }
            }
            exchange.push(input);
            return Some(exchange);
        }
        None
    }
}

/// `None` if asking again is of no use.
fn wait_before_retry(failure: &Failure, tries: u32) -> Option<Duration> {
    let first_backoff_ms = match failure.kind {
        FailureKind::RateLimited | FailureKind::Overloaded => 200,
        // The server is up, so there is nothing to wait for.
        FailureKind::BrokenReply => 0,
        _ => 10,
    };
    let backoff_ms = (first_backoff_ms << (tries - 1)).min(MAX_BACKOFF_MS);
    let wait = Duration::from_millis(failure.retry_after_ms.unwrap_or(backoff_ms).into());
    let may_pass = failure.may_pass || matches!(failure.kind, FailureKind::BrokenReply | FailureKind::Timeout);
    (may_pass && tries < MAX_TRIES && wait <= DEADLINE).then_some(wait)
}

fn usage_of(input: &mut Input) -> Option<&mut Usage> {
    match input {
        Input::Answer { reply: Reply::Model(reply), .. } => Some(&mut reply.usage),
        Input::Failure { failure, .. } => Some(&mut failure.usage),
        _ => None,
    }
}

async fn after_grace(stop: Option<watch::Receiver<bool>>) {
    let Some(mut stop) = stop else { return std::future::pending().await };
    let _ = stop.wait_for(|&stop| stop).await;
    sleep(GRACE).await;
}
