//! Runs an episode with no clock, from one question to the next. The caller owns the loop, and may clone it anywhere.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{
    Ask, Brain, Input, Latency, Output, PauseReason, Refusal, RefusalCode, Reply, Run, RunResult, Scenario, Source,
    Status, StopReason, TimedInput,
};
use crate::input::{Problem, one_line};

pub enum Turn {
    Question(Arc<Ask>),
    Ended(Box<RunResult>),
}

#[derive(Clone)]
pub struct Stepper {
    run: Box<dyn Run>,
    latency: Latency,
    /// The scenario's events that are still to come.
    events: VecDeque<TimedInput>,
    events_refused: u32,
    /// Inputs that the episode gets before time goes on.
    queued: VecDeque<Input>,
    /// The question that the caller has yet to answer.
    question: Option<Arc<Ask>>,
    /// An answer that is waiting out its latency.
    delayed: Option<TimedInput>,
    /// All that the episode has been given, if the caller wants it kept.
    log: Option<Vec<TimedInput>>,
}

impl Stepper {
    /// Only an `observed` run puts out what a record needs.
    pub fn new(scenario: &Scenario, brain: Brain, observed: bool) -> Result<Self, Problem> {
        let stepper = Self::resume(scenario.episode(brain, observed)?, None, scenario.latency);
        Ok(Self { events: scenario.events.clone().into(), queued: [Input::Start].into(), ..stepper })
    }

    /// Takes over an episode that has started, with its open question if it has one.
    pub fn resume(run: Box<dyn Run>, question: Option<Ask>, latency: Latency) -> Self {
        let (events, queued, question) = (VecDeque::new(), VecDeque::new(), question.map(Arc::new));
        Self { run, latency, events, events_refused: 0, queued, question, delayed: None, log: None }
    }

    /// A copy of `run` to try moves on, with the events that are still to come to it. Answers take no time.
    pub fn branch_of(run: &dyn Run, events: impl IntoIterator<Item = TimedInput>) -> Self {
        let (run, question) = run.branch();
        Self { events: events.into_iter().collect(), ..Self::resume(run, question, Latency::NONE) }
    }

    /// A copy at the open question to try moves on. Its answers take as long as a control's.
    pub fn branch(&self) -> Self {
        Self { latency: self.latency, ..Self::branch_of(&*self.run, self.events.iter().cloned()) }
    }

    /// From now on it keeps each input, for `take_inputs`.
    pub fn logged(self) -> Self {
        Self { log: Some(Vec::new()), ..self }
    }

    pub fn take_inputs(&mut self) -> Vec<TimedInput> {
        self.log.take().unwrap_or_default()
    }

    pub fn question(&self) -> Option<&Arc<Ask>> {
        self.question.as_ref()
    }

    fn feed(&mut self, input: Input, outputs: &mut Vec<Output>) -> Result<(), Refusal> {
        let tick = self.run.tick();
        self.log.iter_mut().for_each(|log| log.push(TimedInput { tick, input: input.clone() }));
        self.run.feed(input, outputs)
    }

    pub fn run(&self) -> &dyn Run {
        &*self.run
    }

    /// The scenario's events that the world refused, and those that have not come yet.
    pub fn events_missed(&self) -> u32 {
        self.events_refused + self.events.len() as u32
    }

    /// Goes on to the next question or the end. Nobody is there to resume the run, so a pause ends it.
    pub fn advance(&mut self, mut watch: impl FnMut(&Output)) -> Turn {
        loop {
            if let Some(turn) = self.advance_until(u32::MAX, &mut watch) {
                return turn;
            }
            self.stop(match self.run.pause().map(|pause| pause.reason) {
                Some(PauseReason::ModelFailed) => StopReason::ModelFailed,
                Some(PauseReason::OutOfBudget) => StopReason::OutOfBudget,
                _ => StopReason::Stalled,
            });
        }
    }

    /// The same, but gives `None` if the run pauses or reaches `last_tick` first.
    pub fn advance_until(&mut self, last_tick: u32, mut watch: impl FnMut(&Output)) -> Option<Turn> {
        let mut outputs = Vec::new();
        while self.question.is_none() && self.run.status() != Status::Ended {
            if !self.feed_next(&mut outputs) && (self.run.tick() >= last_tick || !self.run.step(&mut outputs)) {
                return None;
            }
            for output in outputs.drain(..) {
                watch(&output);
                if let Output::Ask(ask) = output {
                    self.question = Some(Arc::new(ask));
                }
            }
        }
        Some(self.question.clone().map_or_else(|| Turn::Ended(Box::new(self.run.result())), Turn::Question))
    }

    /// Gives the episode one input, if one is due.
    fn feed_next(&mut self, outputs: &mut Vec<Output>) -> bool {
        let (tick, is_paused) = (self.run.tick(), self.run.pause().is_some());
        // A request must be counted before an event can void its question.
        let may_interrupt = matches!(self.queued.front(), None | Some(Input::Start));
        if let Some(event) = self.events.pop_front_if(|event| may_interrupt && event.tick <= tick) {
            self.events_refused += u32::from(self.feed(event.input, outputs).is_err());
            return true;
        }
        let is_due = |answer: &mut TimedInput| answer.tick <= tick && !is_paused;
        let Some(input) = self.queued.pop_front().or_else(|| Some(self.delayed.take_if(is_due)?.input)) else {
            return false;
        };
        self.feed(input, outputs).expect("a running episode takes its driver's inputs");
        true
    }

    /// Picks one of the moves on offer. A question that was meant for a model is recorded as answered by hand.
    pub fn answer(&mut self, choice: &str) -> Result<(), Refusal> {
        let offers = |ask: &&Arc<Ask>| ask.candidates.iter().any(|option| option.offered && option.id == choice);
        let not_offered =
            || Refusal::new(RefusalCode::Refused, format!("\"{}\" is not on offer.", one_line(choice, 60)));
        let ask = self.question.as_ref().filter(offers).ok_or_else(not_offered)?;
        if ask.source == Source::Model {
            self.question = None;
            self.queued.push_back(Input::Choose(choice.into()));
        } else {
            self.deliver(vec![Input::Answer { ticket: ask.ticket, reply: Reply::Control(choice.into()) }]);
        }
        Ok(())
    }

    /// Takes a brain's side of the open question: an `Attempt` for each request, and then its answer or failure.
    /// A failure ends the run, as Rules must not do a model's work.
    pub fn deliver(&mut self, mut inputs: Vec<Input>) {
        let Some((ask, input)) = self.question.take().zip(inputs.pop()) else { return };
        let world = self.run.world();
        let delay_ms = match &input {
            _ if ask.source == Source::Local || world.freezes_while_deciding => 0.0,
            Input::Answer { reply: Reply::Model(reply), .. } => self.latency.delay_ms(reply.usage.delay_ms().into()),
            _ => self.latency.delay_ms(0.0),
        };
        let input = match input {
            Input::Failure { ticket, failure } => Input::GiveUp { ticket, failure },
            answer => answer,
        };
        let delay_steps = (delay_ms * f64::from(world.steps_per_second) / 1000.0).ceil() as u32;
        self.queued.extend(inputs);
        self.delayed = Some(TimedInput { tick: self.run.tick().saturating_add(delay_steps), input });
    }

    /// Ends the run at the next `advance`.
    pub fn stop(&mut self, reason: StopReason) {
        self.question = None;
        self.queued.push_back(Input::Stop(reason));
    }
}
