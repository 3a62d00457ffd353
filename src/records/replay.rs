//! Runs a record's inputs through an episode again, and holds all that comes out against the record.

use std::slice::Iter;
use std::time::{Duration, Instant};

use super::Record;
use super::tape::interrupted_result;
use crate::input::one_line;
use crate::sim::{
    Decision, Event, Input, Json, Layout, Map, Outcome, Output, Pose, Run, RunResult, Second, Source, Status,
    TimedInput,
};

/// Why a record does not reproduce.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(pub String);

pub struct Replay<'a> {
    record: &'a Record,
    pub run: Box<dyn Run>,
    /// What the last call of `advance` put out.
    pub outputs: Vec<Output>,
    inputs: Iter<'a, TimedInput>,
    decisions: Iter<'a, Decision>,
    events: Iter<'a, Event>,
    layouts: Iter<'a, Layout>,
    track: Iter<'a, Pose>,
    seconds: Iter<'a, Second>,
    began: Instant,
    time_limit: Duration,
}

impl<'a> Replay<'a> {
    pub fn new(record: &'a Record, map: &dyn Map, time_limit: Duration) -> Result<Self, Mismatch> {
        let (header, world) = (&record.header, map.world());
        if (header.rules_version, header.steps_per_second) != (world.rules_version, world.steps_per_second) {
            return Err(Mismatch(format!(
                "it was made under version {} of the {} rules, and this jevsim has version {}; jevsim {} can verify it",
                header.rules_version,
                world.name,
                world.rules_version,
                one_line(&header.jevsim_version, 20),
            )));
        }
        let run = map.episode(header.setup.clone(), true);
        Ok(Self {
            record,
            run: run.map_err(|problem| {
                Mismatch(format!("its settings cannot be used: {}", one_line(&problem.to_string(), 300)))
            })?,
            outputs: Vec::new(),
            inputs: record.inputs.iter(),
            decisions: record.decisions.iter(),
            events: record.events.iter(),
            layouts: record.layouts.iter(),
            track: record.track.iter(),
            seconds: record.seconds.iter(),
            began: Instant::now(),
            time_limit,
        })
    }

    /// Whether the run has had all its inputs for the tick that it is at.
    pub fn tick_is_over(&self) -> bool {
        self.inputs.as_slice().first().is_none_or(|next| next.tick > self.run.tick())
    }

    /// Takes one input or one step. False at the end, once the whole record is verified.
    pub fn advance(&mut self) -> Result<bool, Mismatch> {
        if self.began.elapsed() > self.time_limit {
            let seconds = self.time_limit.as_secs();
            return Err(Mismatch(format!("it takes over {seconds} s to run again; verify it with `jevsim replay`")));
        }
        let mut outputs = std::mem::take(&mut self.outputs);
        outputs.clear();
        let was_cut = self.record.result.outcome == Outcome::Interrupted;
        if self.run.status() == Status::Ended || was_cut && self.left_over().is_none() {
            return self.finish(was_cut).map(|()| false);
        }
        let went_on = match self.inputs.as_slice().first().filter(|_| !self.tick_is_over()) {
            Some(next) => self.run.feed(next.input.clone(), &mut outputs).is_ok() && !outputs.is_empty(),
            None => self.run.step(&mut outputs),
        };
        if !went_on {
            return Err(self.differs("an input"));
        }
        outputs.iter_mut().try_for_each(|output| self.expect(output).map_err(|part| self.differs(part)))?;
        self.outputs = outputs;
        Ok(true)
    }

    fn expect(&mut self, output: &mut Output) -> Result<(), &'static str> {
        // A request is evidence that the episode cannot derive. The checksum shows an edit to it.
        if let (Output::Decided(decision), Some(recorded)) = (&mut *output, self.decisions.as_slice().first()) {
            decision.request.clone_from(&recorded.request);
        }
        let (same, part) = match &*output {
            Output::Accepted(input) => (self.inputs.next() == Some(input), "an input"),
            Output::Decided(decision) => (self.decisions.next() == Some(decision), "a decision"),
            Output::Event(event) => (self.events.next() == Some(event), "an event"),
            Output::Layout(layout) => (self.layouts.next() == Some(layout), "the layout"),
            Output::Pose(pose) => (self.track.next() == Some(pose), "the position"),
            Output::Second(second) => (self.seconds.next() == Some(second), "the digest or the state"),
            Output::Ended(result) => (Json::of(result) == Json::of(&self.record.result), "the result"),
            Output::Ask(_) | Output::Cancel => (true, ""),
        };
        same.then_some(()).ok_or(part)
    }

    /// The first part of the record that the run has not yet put out in full.
    fn left_over(&self) -> Option<&'static str> {
        let counts = [
            (self.inputs.len(), "an input"),
            (self.decisions.len(), "a decision"),
            (self.events.len(), "an event"),
            (self.layouts.len(), "the layout"),
            (self.track.len(), "the position"),
            (self.seconds.len(), "the digest or the state"),
        ];
        counts.into_iter().find(|&(count, _)| count > 0).map(|(_, part)| part)
    }

    fn finish(&self, was_cut: bool) -> Result<(), Mismatch> {
        let record = self.record;
        if let Some(part) = self.left_over() {
            return Err(self.differs(part));
        }
        if was_cut && Json::of(&record.result) != Json::of(&interrupted_result(&record.header, record.seconds.last())) {
            return Err(self.differs("the result"));
        }
        if record.checksum != record.computed_checksum() {
            return Err(Mismatch("it runs the same, but its checksum shows that it was edited".into()));
        }
        Ok(())
    }

    fn is_about_to_decide(&self, seq: u32) -> bool {
        match self.inputs.as_slice().first().filter(|_| !self.tick_is_over()).map(|next| &next.input) {
            // A fork takes its parent's question back, and comes to the same decision with its own brain.
            Some(Input::Fork(_)) => false,
            // A pick by hand may first void a question that a model has not answered.
            Some(Input::Choose(_)) => {
                let picked = self.decisions.clone().take(2).find(|decision| decision.source == Source::Hand);
                picked.is_some_and(|decision| decision.seq == seq) || self.is_open(seq)
            }
            _ => self.is_open(seq),
        }
    }

    fn is_open(&self, seq: u32) -> bool {
        self.run.outstanding().is_some_and(|(ticket, _)| ticket.seq == seq)
    }

    fn differs(&self, part: &str) -> Mismatch {
        let (tick, header) = (self.run.tick(), &self.record.header);
        let second = tick.div_ceil(header.steps_per_second);
        Mismatch(format!("it first differs at second {second} (tick {tick}), in {part}; it was edited or damaged"))
    }
}

pub fn verify<'a>(record: &'a Record, map: &dyn Map) -> Result<&'a RunResult, Mismatch> {
    verify_within(record, map, Duration::MAX).map(|_| &record.result)
}

/// Gives the run as it ended.
pub fn verify_within(record: &Record, map: &dyn Map, time_limit: Duration) -> Result<Box<dyn Run>, Mismatch> {
    let mut replay = Replay::new(record, map, time_limit)?;
    while replay.advance()? {}
    Ok(replay.run)
}

/// The record's run at the moment when decision `seq` was asked or about to be picked by hand, and all that it had put out until then.
pub fn run_until(
    record: &Record,
    map: &dyn Map,
    seq: u32,
    time_limit: Duration,
) -> Result<(Box<dyn Run>, Vec<Output>), Mismatch> {
    let (mut replay, mut history) = (Replay::new(record, map, time_limit)?, Vec::new());
    while replay.advance()? {
        history.append(&mut replay.outputs);
        if replay.is_about_to_decide(seq) {
            return Ok((replay.run, history));
        }
    }
    let last = record.decisions.last().map_or(0, |decision| decision.seq);
    Err(Mismatch(format!("it has no decision {seq}; its decisions are 1 to {last}")))
}
