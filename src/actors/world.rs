//! The world actor: holds the episode, and reports to the session what comes of each input and tick.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use actix::{Actor, ActorContext, Addr, Context, Handler, Message, Recipient};
use serde_json::Value;

use super::child::{ExitGuard, Halt};
use super::decision::{Decider, FromDecider, ToDecider};
use super::model_question::ModelQuestion;
use super::worker_time::WorkerTime;
use crate::services::{Lateness, Services};
use crate::sim::{
    Ask, Input, Json, Map, Output, Pause, Refusal, RefusalCode, Run, Setup, Source, Status, Stepper, StopReason,
    TimedInput, WaitReason, Waiting,
};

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

/// What a world notes of its load, for its session to read.
pub struct WorldLoad {
    pub lateness: Lateness,
    pub worker_time: Rc<WorkerTime>,
}

/// What a world actor begins with.
pub struct Stage {
    pub map: Arc<dyn Map>,
    pub run: Box<dyn Run>,
    /// A scenario's events, which each run is given at their times.
    pub schedule: Arc<[TimedInput]>,
}

pub struct WorldActor {
    map: Arc<dyn Map>,
    run: Box<dyn Run>,
    schedule: Arc<[TimedInput]>,
    events_given: usize,
    session: Recipient<Report>,
    decider: Addr<Decider>,
    /// What the run has put out since the last report.
    outputs: Vec<Output>,
    owed_steps: u32,
    /// What is left of a step when a slowed tick has been rounded down.
    step_fraction: f64,
    owes_frame: bool,
    model_question: Option<ModelQuestion>,
    /// What the last frame said: the status, and why the world stood still.
    shown: (Status, Option<WaitReason>),
    services: Arc<Services>,
    load: Rc<WorldLoad>,
    _guard: ExitGuard,
}

/// A frame as it is sent, with what its session needs to know of it.
pub struct WrittenFrame {
    pub message: String,
    pub status: Status,
    pub pause: Option<Pause>,
}

impl WrittenFrame {
    pub(super) fn of(run: &dyn Run) -> Self {
        Self::while_waiting(run, None)
    }

    fn while_waiting(run: &dyn Run, waiting: Option<Waiting>) -> Self {
        Self { message: run.frame_message(waiting), status: run.status(), pause: run.pause().cloned() }
    }
}

impl WorldActor {
    pub fn new(
        Stage { map, run, schedule }: Stage,
        session: Recipient<Report>,
        decider: Addr<Decider>,
        services: Arc<Services>,
        load: Rc<WorldLoad>,
        guard: ExitGuard,
    ) -> Self {
        Self {
            shown: (run.status(), None),
            session,
            map,
            run,
            schedule,
            events_given: 0,
            decider,
            outputs: Vec::new(),
            owed_steps: 0,
            step_fraction: 0.0,
            owes_frame: false,
            model_question: None,
            services,
            load,
            _guard: guard,
        }
    }

    fn report(&self, report: Report) {
        self.session.do_send(report);
    }

    fn feed(&mut self, input: Input) {
        let input = match &mut self.model_question {
            Some(question) => question.keep_answer(input, &*self.run),
            None => Some(input),
        };
        if let Some(input) = input {
            self.feed_now(input);
        }
        self.go_on();
    }

    fn feed_now(&mut self, input: Input) {
        let first_new = self.outputs.len();
        match self.run.feed(input, &mut self.outputs) {
            Ok(()) => self.pass_on_questions(first_new),
            Err(refusal) => self.report(Report::Refused(refusal)),
        }
    }

    /// Tells the decision actor of the questions that the newest outputs open or void.
    fn pass_on_questions(&mut self, first_new: usize) {
        self.model_question.take_if(|question| !question.is_open(&*self.run));
        for output in &mut self.outputs[first_new..] {
            match output {
                Output::Ask(ask) if matches!(ask.source, Source::Oracle | Source::Matcher) => {
                    let branch = Stepper::branch_of(&*self.run, self.schedule[self.events_given..].iter().cloned());
                    self.decider.do_send(ToDecider::Think(Box::new(ask.clone()), branch.into()));
                }
                Output::Ask(ask) => {
                    let question = ModelQuestion::new(ask.ticket, self.run.tick());
                    // The session has no use for the prompt.
                    let whole = Ask { prompt: ask.prompt.take(), ..ask.clone() };
                    self.decider.do_send(ToDecider::Ask(whole.into(), question.stopwatch.clone()));
                    self.model_question = (ask.source == Source::Model).then_some(question);
                }
                Output::Cancel => self.decider.do_send(ToDecider::Cancel),
                _ => {}
            }
        }
    }

    /// Code answers at once, so time waits for it, and a live run by Rules is the same run as a headless one.
    fn waits_for_code(&self) -> bool {
        self.run.outstanding().is_some_and(|(_, source)| source != Source::Model)
    }

    fn waits_for_model(&self) -> bool {
        self.model_question.as_ref().is_some_and(|question| question.holds_back(&*self.run))
    }

    fn give_due_events(&mut self) {
        let is_due = |event: &&TimedInput, run: &dyn Run| event.tick <= run.tick() && run.status() != Status::Ended;
        while let Some(event) = self.schedule.get(self.events_given).filter(|event| is_due(event, &*self.run)).cloned()
        {
            self.events_given += 1;
            self.feed_now(event.input);
        }
    }

    /// Takes the steps that are owed, as far as the open question allows, and reports.
    fn go_on(&mut self) {
        loop {
            self.give_due_events();
            let question = self.model_question.as_mut();
            if let Some(answer) = question.and_then(|question| question.take_answer_if_due(&*self.run)) {
                self.feed_now(answer);
            }
            if self.owed_steps == 0 || self.waits_for_code() || self.waits_for_model() {
                break;
            }
            let first_new = self.outputs.len();
            self.owed_steps = if self.run.step(&mut self.outputs) { self.owed_steps - 1 } else { 0 };
            self.pass_on_questions(first_new);
        }
        self.report_progress();
    }

    fn report_progress(&mut self) {
        let status = self.run.status();
        let is_live = matches!(status, Status::Running | Status::Deciding);
        let waiting = self.model_question.as_ref().and_then(ModelQuestion::waiting).filter(|_| is_live);
        let shown = (status, waiting.as_ref().map(|waiting| waiting.reason));
        let changed = shown != self.shown || status != Status::Running && !self.outputs.is_empty();
        // The report waits for code's answer, so that a decision and its frame take one write.
        if !changed && status == Status::Running && self.waits_for_code() {
            return;
        }
        let has_caught_up = self.owed_steps == 0 || self.model_question.is_some();
        let frame = (changed || self.owes_frame && has_caught_up).then(|| {
            (self.shown, self.owes_frame) = (shown, false);
            WrittenFrame::while_waiting(&*self.run, waiting)
        });
        if frame.is_some() || self.outputs.iter().any(cannot_wait_for_frame) {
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
        (self.run, self.owed_steps, self.shown) = (fresh, 0, (Status::Idle, None));
        self.decider.do_send(ToDecider::NoteReset);
        self.report(Report::Restarted {
            setup: setup.into(),
            layout: self.run.layout(),
            frame: WrittenFrame::of(&*self.run),
        });
        self.events_given = 0;
        self.go_on();
    }

    fn rationed(&mut self, work: impl FnOnce(&mut Self)) {
        if self.load.clone().worker_time.ration(|| work(self)).is_none() {
            self.report(Report::Refused(Refusal::new(RefusalCode::TooFast, "Too many heavy commands. Wait a moment.")));
        }
    }

    /// Charges the work to the account's share of this worker.
    fn charged(&mut self, work: impl FnOnce(&mut Self)) {
        let began = Instant::now();
        work(self);
        self.load.worker_time.note_stepping(began);
    }

    /// The steps of a tick that fit in the account's share.
    fn paced(&mut self, steps: u32) -> u32 {
        let allowed = f64::from(steps) * self.load.worker_time.pace() + self.step_fraction;
        self.step_fraction = allowed.fract();
        allowed as u32
    }
}

/// What a person did is confirmed at once. A model's requests and answers go out with the next frame, in one write.
fn cannot_wait_for_frame(output: &Output) -> bool {
    matches!(output, Output::Accepted(timed) if !matches!(timed.input, Input::Attempt { .. } | Input::Answer { .. }))
}

impl Actor for WorldActor {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        self.go_on();
    }
}

impl Handler<Tick> for WorldActor {
    type Result = ();

    fn handle(&mut self, tick: Tick, _: &mut Context<Self>) {
        let late = tick.due.elapsed();
        self.services.metrics.lateness_s.observe(late.as_secs_f64());
        self.services.load.lateness.add(late, tick.steps);
        self.load.lateness.add(late, tick.steps);
        if self.run.status() != Status::Running {
            return;
        }
        self.owes_frame |= tick.shows_frame;
        if let steps @ 1.. = self.paced(tick.steps) {
            // A question can come in the middle of a tick's steps, and the rest are then taken later. Beyond that, and a
            // moment of the oracle's thinking, time that was spent standing still is not made up for.
            let kept_steps = if self.waits_for_code() { self.run.world().steps_per_second } else { steps };
            self.owed_steps = steps + self.owed_steps.min(kept_steps);
            self.charged(Self::go_on);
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

impl Handler<FromDecider> for WorldActor {
    type Result = ();

    fn handle(&mut self, message: FromDecider, _: &mut Context<Self>) {
        self.charged(|world| match message {
            FromDecider::Input(input) => world.feed(input),
            FromDecider::HeldUp => world.report_progress(),
        });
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
