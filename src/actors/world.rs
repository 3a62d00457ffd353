//! The world actor: holds the episode, and reports to the session what comes of each input and tick.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, Addr, Context, Handler, Message};
use serde_json::Value;

use super::Services;
use super::children::{Halt, Lifeline};
use super::decision::{Decider, Errand};
use super::load::Lateness;
use crate::sim::{Input, Json, Map, Output, Pause, Refusal, RefusalCode, Run, Setup, Source, Status, StopReason};

/// Some commands take milliseconds, on a thread that many sessions share. One tab gets a fifth of it at most.
const REST_PER_WORK: u32 = 5;
const MAX_REST_OWED: Duration = Duration::from_secs(3);

#[derive(Message)]
#[rtype("()")]
pub struct Tick {
    pub steps: u32,
    pub due: Instant,
    pub shows_frame: bool,
}

#[derive(Message)]
#[rtype("()")]
pub struct Feed(pub Input);

#[derive(Message)]
#[rtype("()")]
pub enum Order {
    Reset,
    ShowDebugView,
    /// Ends the run if one is going, then stops the actor.
    Finish(StopReason),
}

#[derive(Message)]
#[rtype("()")]
pub enum Report {
    Progress { outputs: Vec<Output>, frame: Option<WrittenFrame> },
    Refused(Refusal),
    Restarted { setup: Box<Setup>, layout: Json, frame: WrittenFrame },
    DebugView(Option<Value>),
}

pub struct WorldActor {
    map: Arc<dyn Map>,
    run: Box<dyn Run>,
    decider: Addr<Decider>,
    /// What the run has put out since the last report.
    outputs: Vec<Output>,
    owed_steps: u32,
    owes_frame: bool,
    shown_status: Status,
    rested_at: Instant,
    services: Arc<Services>,
    lateness: Rc<Lateness>,
    lifeline: Lifeline,
}

/// A frame as it is sent, with what its session needs to know of it.
pub struct WrittenFrame {
    pub message: String,
    pub status: Status,
    pub pause: Option<Pause>,
}

impl WrittenFrame {
    pub(super) fn of(run: &dyn Run) -> Self {
        Self { message: run.frame_message(), status: run.status(), pause: run.pause().cloned() }
    }
}

impl WorldActor {
    pub fn new(
        map: Arc<dyn Map>,
        run: Box<dyn Run>,
        decider: Addr<Decider>,
        services: Arc<Services>,
        lateness: Rc<Lateness>,
        lifeline: Lifeline,
    ) -> Self {
        let (shown_status, rested_at) = (run.status(), Instant::now());
        Self {
            map,
            run,
            decider,
            outputs: Vec::new(),
            owed_steps: 0,
            owes_frame: false,
            shown_status,
            rested_at,
            services,
            lateness,
            lifeline,
        }
    }

    fn report(&self, report: Report) {
        self.lifeline.session.do_send(report);
    }

    fn feed(&mut self, input: Input) {
        let first_new = self.outputs.len();
        match self.run.feed(input, &mut self.outputs) {
            Ok(()) => self.go_on(first_new),
            Err(refusal) => self.report(Report::Refused(refusal)),
        }
    }

    /// Takes the steps that are owed. Code answers at once, so time waits for it, and a live run by Rules is the same
    /// run as a headless one. The report waits too, so that a decision and its frame take one write.
    fn go_on(&mut self, first_new: usize) {
        let waits_for_code = |run: &dyn Run| run.outstanding().is_some_and(|(_, source)| source != Source::Model);
        while self.owed_steps > 0 && !waits_for_code(&*self.run) {
            self.owed_steps = if self.run.step(&mut self.outputs) { self.owed_steps - 1 } else { 0 };
        }
        for output in &self.outputs[first_new..] {
            match output {
                Output::Ask(ask) => self.decider.do_send(Errand::Ask(Box::new(ask.clone()))),
                Output::Cancel => self.decider.do_send(Errand::Cancel),
                _ => {}
            }
        }
        let status = self.run.status();
        let changed = status != self.shown_status || status != Status::Running && !self.outputs.is_empty();
        if !changed && status == Status::Running && waits_for_code(&*self.run) {
            return;
        }
        let frame = (changed || self.owes_frame && self.owed_steps == 0).then(|| {
            (self.shown_status, self.owes_frame) = (status, false);
            WrittenFrame::of(&*self.run)
        });
        if frame.is_some() || !self.outputs.is_empty() {
            let outputs = std::mem::take(&mut self.outputs);
            self.report(Report::Progress { outputs, frame });
        }
    }

    fn stop_run(&mut self, reason: StopReason) {
        if !matches!(self.run.status(), Status::Idle | Status::Ended) {
            self.feed(Input::Stop(reason));
        }
    }

    fn reset(&mut self) {
        let setup = Setup { epoch: self.run.setup().epoch.wrapping_add(2), ..self.run.setup().clone() };
        let fresh = match self.map.episode(setup.clone(), true) {
            Ok(fresh) => fresh,
            Err(problem) => return self.report(Report::Refused(Refusal::new(RefusalCode::Refused, problem))),
        };
        self.stop_run(StopReason::Stopped);
        (self.run, self.owed_steps, self.shown_status) = (fresh, 0, Status::Idle);
        self.decider.do_send(Errand::NoteReset);
        self.report(Report::Restarted {
            setup: setup.into(),
            layout: self.run.layout(),
            frame: WrittenFrame::of(&*self.run),
        });
    }

    fn rationed(&mut self, work: impl FnOnce(&mut Self)) {
        let began = Instant::now();
        if self.rested_at > began + MAX_REST_OWED {
            return self.report(Report::Refused(Refusal::new(
                RefusalCode::TooFast,
                "Too many heavy commands. Wait a moment.",
            )));
        }
        let cpu = cpu_time::ThreadTime::now();
        work(self);
        self.rested_at = self.rested_at.max(began) + cpu.elapsed() * REST_PER_WORK;
    }
}

impl Actor for WorldActor {
    type Context = Context<Self>;
}

impl Handler<Tick> for WorldActor {
    type Result = ();

    fn handle(&mut self, tick: Tick, _: &mut Context<Self>) {
        let late = tick.due.elapsed();
        self.services.metrics.lateness_s.observe(late.as_secs_f64());
        self.services.load.lateness.add(late, tick.steps);
        self.lateness.add(late, tick.steps);
        if self.run.status() == Status::Running {
            self.owed_steps += tick.steps;
            self.owes_frame |= tick.shows_frame;
            self.go_on(self.outputs.len());
        }
    }
}

impl Handler<Feed> for WorldActor {
    type Result = ();

    fn handle(&mut self, Feed(input): Feed, _: &mut Context<Self>) {
        match input {
            Input::Command(_) | Input::SetBrain(_) | Input::SetInstructions(_) | Input::Choose(_) => {
                self.rationed(|world| world.feed(input));
            }
            _ => self.feed(input),
        }
    }
}

impl Handler<Order> for WorldActor {
    type Result = ();

    fn handle(&mut self, order: Order, ctx: &mut Context<Self>) {
        match order {
            Order::Reset => self.rationed(Self::reset),
            Order::ShowDebugView => self.rationed(|world| world.report(Report::DebugView(world.run.debug_view()))),
            Order::Finish(reason) => {
                self.stop_run(reason);
                ctx.stop();
            }
        }
    }
}

impl Handler<Halt> for WorldActor {
    type Result = ();

    fn handle(&mut self, _: Halt, ctx: &mut Context<Self>) {
        ctx.stop();
    }
}
