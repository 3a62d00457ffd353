//! The controls: plain code that answers in a model's place, to measure models against.

mod foresight;
mod matcher;
mod oracle;

use std::sync::Arc;

use rand::seq::IndexedRandom;

use crate::sim::{Ask, Input, Reply, Run, Source, Stepper, seeded_rng};
pub use foresight::Foresight;
pub use matcher::{Example, Matcher};
use oracle::Oracle;

/// Keeps Random's streams apart from the worlds' own, which count up from 0.
const RANDOM_STREAMS: u64 = 1 << 40;

/// What the controls remember during one run.
#[derive(Default)]
pub struct Control {
    oracle: Oracle,
    matcher: Option<Arc<Matcher>>,
}

impl Control {
    /// `None` if it must think first: the oracle has no plan for this state, or Matcher has yet to learn.
    pub fn answer_at_once(&mut self, ask: &Ask, run: &dyn Run) -> Option<Input> {
        let choice = match ask.source {
            Source::Oracle => self.oracle.planned(run)?,
            Source::Matcher => self.matcher.as_ref()?.pick(ask, run.world()),
            _ => return Some(answer_by_code(ask)),
        };
        Some(Input::Answer { ticket: ask.ticket, reply: Reply::Control(choice) })
    }

    /// May take seconds. `stepper` is at the question.
    pub fn answer(&mut self, ask: &Ask, stepper: &Stepper) -> Input {
        if let Some(answer) = self.answer_at_once(ask, stepper.run()) {
            return answer;
        }
        match ask.source {
            Source::Oracle => self.oracle.plan(stepper),
            _ => self.matcher = Some(Matcher::trained_for(stepper.run())),
        }
        self.answer_at_once(ask, stepper.run()).unwrap_or_else(|| answer_by_code(ask))
    }
}

/// Random's answer if it is Random that is asked, and else Rules'.
pub fn answer_by_code(ask: &Ask) -> Input {
    let offered: Vec<&String> = ask.candidates.iter().filter(|c| c.offered).map(|candidate| &candidate.id).collect();
    let choice = match ask.source {
        Source::Random => {
            offered.choose(&mut seeded_rng(ask.seed, RANDOM_STREAMS + u64::from(ask.ticket.seq))).copied()
        }
        _ => None,
    };
    Input::Answer { ticket: ask.ticket, reply: Reply::Control(choice.unwrap_or(&ask.rules_choice).clone()) }
}
