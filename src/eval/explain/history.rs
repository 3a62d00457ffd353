//! A finished run, which can be taken up again at any of its decisions.

use crate::input::Problem;
use crate::sim::{Input, Map, Outcome, Output, Run, Setup, Stepper, StopReason, TimedInput};

/// Past this many, every other one is dropped, so a long run takes no more memory than a short one.
const MAX_CHECKPOINTS: usize = 64;

pub struct History<'a> {
    inputs: &'a [TimedInput],
    checkpoints: Vec<Cursor>,
    /// The decisions that came to a move, up to the point at which the run was lost.
    pub picks: Vec<Pick>,
    /// The run at that point, or else at its end.
    pub last: Box<dyn Run>,
}

pub struct Pick {
    pub seq: u32,
    pub asked_tick: u32,
    pub choice: String,
    pub rules_choice: String,
    pub moves_offered: usize,
    /// The index of the input that brought it.
    input: usize,
}

#[derive(Clone)]
struct Cursor {
    run: Box<dyn Run>,
    next_input: usize,
}

impl Cursor {
    fn due<'a>(&self, inputs: &'a [TimedInput]) -> Option<&'a Input> {
        inputs.get(self.next_input).filter(|next| next.tick <= self.run.tick()).map(|next| &next.input)
    }

    /// Takes one input or one step. False once there is neither.
    fn advance(&mut self, inputs: &[TimedInput], outputs: &mut Vec<Output>) -> bool {
        outputs.clear();
        let Some(input) = self.due(inputs) else { return self.run.step(outputs) };
        // What the run refused the first time, it refuses again.
        let _ = self.run.feed(input.clone(), outputs);
        self.next_input += 1;
        true
    }
}

impl<'a> History<'a> {
    pub fn new(map: &dyn Map, setup: Setup, inputs: &'a [TimedInput]) -> Result<Self, Problem> {
        let mut cursor = Cursor { run: map.episode(setup, false)?, next_input: 0 };
        let (mut checkpoints, mut picks, mut outputs) = (vec![cursor.clone()], Vec::new(), Vec::new());
        let mut stride = 1;
        loop {
            let is_answer = matches!(cursor.due(inputs), Some(Input::Answer { .. } | Input::Choose(_)));
            if is_answer && cursor.run.is_lost() {
                break;
            }
            if is_answer && picks.len().is_multiple_of(stride) {
                checkpoints.push(cursor.clone());
            }
            if checkpoints.len() > MAX_CHECKPOINTS {
                (checkpoints, stride) = (checkpoints.into_iter().step_by(2).collect(), 2 * stride);
            }
            let input = cursor.next_input;
            if !cursor.advance(inputs, &mut outputs) {
                break;
            }
            picks.extend(outputs.iter().filter_map(|output| Pick::of(output, input)));
        }
        Ok(Self { inputs, checkpoints, picks, last: cursor.run })
    }

    /// False for a run that was ended from outside while it could still have succeeded.
    pub fn can_be_blamed(&self) -> bool {
        let was_cut_short = matches!(self.last.result().outcome, Outcome::Stopped(why) if why != StopReason::Stalled);
        self.last.is_lost() || !was_cut_short
    }

    /// The run just as the pick was about to land, with its question open and the later events still to come.
    pub fn before(&self, index: usize) -> Stepper {
        let input = self.picks[index].input;
        let checkpoint = self.checkpoints.iter().rev().find(|checkpoint| checkpoint.next_input <= input);
        let (mut cursor, mut outputs) = (checkpoint.expect("the first is at the start").clone(), Vec::new());
        while cursor.next_input < input || cursor.due(self.inputs).is_none() {
            cursor.advance(self.inputs, &mut outputs);
        }
        Stepper::branch_of(&*cursor.run, self.inputs[input..].iter().filter(|later| later.input.is_event()).cloned())
    }
}

impl Pick {
    fn of(output: &Output, input: usize) -> Option<Self> {
        let Output::Decided(decision) = output else { return None };
        Some(Self {
            seq: decision.seq,
            asked_tick: decision.asked_tick,
            choice: decision.choice.clone()?,
            rules_choice: decision.rules_choice.clone(),
            moves_offered: decision.offered().count(),
            input,
        })
    }
}

/// The moves on offer at a stepper's question: Rules' first, and then the harmless ones.
pub fn offered(stepper: &Stepper) -> Vec<&str> {
    let Some(ask) = stepper.question() else { return Vec::new() };
    let mut moves: Vec<_> = ask.candidates.iter().filter(|candidate| candidate.offered).collect();
    moves.sort_by_key(|candidate| (candidate.id != ask.rules_choice, candidate.risk.is_some()));
    moves.into_iter().map(|candidate| &*candidate.id).collect()
}
