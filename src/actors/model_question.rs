//! Holds a live world to a model's own time, so that queueing and the playback speed cannot change how a run ends.

use crate::brain::Stopwatch;
use crate::sim::{Input, Reply, Run, Status, Ticket, Waiting};

/// The question that a model has been asked, from the asking until its answer is due.
pub struct ModelQuestion {
    ticket: Ticket,
    asked_tick: u32,
    pub stopwatch: Stopwatch,
    /// An answer or a failure that came early, and the tick at which it is due.
    answer: Option<(u32, Input)>,
}

impl ModelQuestion {
    pub fn new(ticket: Ticket, asked_tick: u32) -> Self {
        Self { ticket, asked_tick, stopwatch: Stopwatch::default(), answer: None }
    }

    pub fn is_open(&self, run: &dyn Run) -> bool {
        run.outstanding().is_some_and(|(ticket, _)| ticket == self.ticket)
    }

    fn tick_after(&self, simulated_ms: u32, run: &dyn Run) -> u32 {
        let steps = (u64::from(simulated_ms) * u64::from(run.world().steps_per_second)).div_ceil(1000);
        self.asked_tick.saturating_add(steps as u32)
    }

    /// Keeps the input if it answers this question, and otherwise gives it back.
    pub fn keep_answer(&mut self, input: Input, run: &dyn Run) -> Option<Input> {
        let usage = match &input {
            Input::Answer { ticket, reply: Reply::Model(reply) } if *ticket == self.ticket => reply.usage,
            Input::Failure { ticket, failure } if *ticket == self.ticket => failure.usage,
            _ => return Some(input),
        };
        self.answer = Some((self.tick_after(usage.delay_ms(), run), input));
        None
    }

    /// A world that is paused, or frozen while it decides, would never reach the tick, so it takes the answer at once.
    pub fn take_answer_if_due(&mut self, run: &dyn Run) -> Option<Input> {
        self.answer.take_if(|(due, _)| *due <= run.tick() || run.status() != Status::Running).map(|(_, input)| input)
    }

    /// Whether the next step would take the world past the time that the model has used.
    pub fn holds_back(&self, run: &dyn Run) -> bool {
        self.answer.is_none() && run.tick() >= self.tick_after(self.stopwatch.simulated_ms(), run)
    }

    pub fn waiting(&self) -> Option<Waiting> {
        self.stopwatch.waiting().filter(|_| self.answer.is_none())
    }
}
