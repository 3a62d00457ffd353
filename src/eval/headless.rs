//! Drives an episode as fast as the CPU goes, delivering each answer after a simulated latency.

use std::collections::VecDeque;
use std::str::FromStr;

use serde::Serialize;

use crate::brain::{Brains, Spending, answer_by_code};
use crate::records::Tape;
use crate::sim::{Ask, Input, Output, PauseReason, Reply, Run, RunResult, Source, StopReason, TimedInput};

const MAX_LATENCY_MS: f64 = 60_000.0;

/// How much simulated time passes between a question and its answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Latency {
    /// As long as the model really took; none for Rules and Random.
    Measured,
    #[serde(untagged)]
    FixedMs(f64),
}

impl FromStr for Latency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse() {
            Ok(ms @ 0.0..=MAX_LATENCY_MS) => Ok(Self::FixedMs(ms)),
            _ if text.trim().eq_ignore_ascii_case("measured") => Ok(Self::Measured),
            _ => Err(format!("use milliseconds from 0 to {MAX_LATENCY_MS}, or `measured`")),
        }
    }
}

/// A model's side of one question: an `Attempt` for each request, then the `Answer` or `Failure`.
pub type Exchange = Vec<Input>;

/// What happens to a run from outside.
#[derive(Default)]
pub struct Script {
    /// In order of time. Those at tick 0 come before the start; those left at the end never happened.
    pub events: VecDeque<TimedInput>,
    /// How many events the world turned down, such as a barrier with no room.
    pub events_refused: u32,
    /// The model is asked only once these are used up, and its answers are added to them.
    pub exchanges: Vec<Exchange>,
    pub exchanges_used: usize,
}

pub struct Headless<'a> {
    pub brains: &'a Brains,
    pub spending: &'a Spending,
    pub latency: Latency,
    /// Needs an observed episode.
    pub tape: Option<&'a mut Tape>,
}

impl Headless<'_> {
    /// Runs an idle episode to its end. Nobody is there to resume it, so a pause becomes the outcome.
    pub async fn drive(self, run: &mut dyn Run, watch: impl FnMut(&Output)) -> RunResult {
        self.follow(&mut Script::default(), run, watch).await
    }

    /// The same with a script, which holds every answer so far even if the future is dropped.
    pub async fn follow(mut self, script: &mut Script, run: &mut dyn Run, mut watch: impl FnMut(&Output)) -> RunResult {
        let mut outputs = Vec::new();
        let mut now = VecDeque::from([Input::Start]);
        let mut answer: Option<(u32, Input)> = None;
        loop {
            // A request counts before an event can void its question.
            let may_interrupt = matches!(now.front(), None | Some(Input::Start));
            if let Some(event) = script.events.pop_front_if(|event| may_interrupt && event.tick <= run.tick()) {
                script.events_refused += u32::from(run.feed(event.input, &mut outputs).is_err());
            } else {
                let input = now.pop_front().or_else(|| self.reason_to_stop(run).map(Input::Stop));
                match input.or_else(|| answer.take_if(|(due, _)| *due <= run.tick()).map(|(_, input)| input)) {
                    Some(input) => run.feed(input, &mut outputs).expect("a running episode takes its driver's inputs"),
                    None => assert!(run.step(&mut outputs), "a frozen episode has an answer due"),
                }
            }
            for output in outputs.drain(..) {
                watch(&output);
                self.tape.iter_mut().for_each(|tape| tape.add(&output));
                match output {
                    Output::Ask(ask) => {
                        now.extend(self.answer(&ask, run, script).await);
                        answer = now.pop_back().map(|input| (run.tick() + self.delay_steps(&ask, &input, run), input));
                    }
                    Output::Ended(result) => return *result,
                    _ => {}
                }
            }
        }
    }

    fn reason_to_stop(&self, run: &dyn Run) -> Option<StopReason> {
        match run.pause().map(|pause| pause.reason) {
            Some(PauseReason::ModelFailed) => Some(StopReason::ModelFailed),
            Some(PauseReason::OutOfBudget) => Some(StopReason::OutOfBudget),
            Some(_) => Some(StopReason::Stalled),
            None => self.tape.as_ref().filter(|tape| tape.is_full()).map(|_| StopReason::RecordFull),
        }
    }

    async fn answer(&self, ask: &Ask, run: &dyn Run, script: &mut Script) -> Exchange {
        let Some(model) = self.brains.model(&ask.brain.name).filter(|_| ask.source == Source::Model) else {
            return vec![answer_by_code(ask)];
        };
        if script.exchanges_used == script.exchanges.len() {
            let mut exchange = Exchange::new();
            let answer = model.ask_in_turn(ask, run.world(), self.spending, |attempt| exchange.push(attempt)).await;
            exchange.push(answer);
            script.exchanges.push(exchange);
        }
        script.exchanges_used += 1;
        script.exchanges[script.exchanges_used - 1].clone()
    }

    fn delay_steps(&self, ask: &Ask, answer: &Input, run: &dyn Run) -> u32 {
        let delay_ms = match (self.latency, answer) {
            _ if ask.source == Source::Local || run.world().freezes_while_deciding => 0.0,
            (Latency::FixedMs(ms), _) => ms,
            (Latency::Measured, Input::Answer { reply: Reply::Model(reply), .. }) => reply.usage.delay_ms().into(),
            (Latency::Measured, Input::Failure { failure, .. }) => failure.usage.delay_ms().into(),
            (Latency::Measured, _) => 0.0,
        };
        (delay_ms * f64::from(run.world().steps_per_second) / 1000.0).ceil() as u32
    }
}
