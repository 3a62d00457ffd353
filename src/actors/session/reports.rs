//! What a session does with its world's reports: record, log, show and count.

use std::time::Instant;

use actix::{ActorFutureExt, AsyncContext, Context, Handler, WrapFuture};

use super::{Ending, Session, links};
use crate::actors::clock::{Grain, SetPace};
use crate::actors::protocol::{ServerMessage, tagged};
use crate::actors::world::{Feed, Report, WrittenFrame};
use crate::records::{Header, Level, Recorder};
use crate::sim::{
    BrainKind, Decision, DecisionStatus, Input, Json, Output, RunResult, Setup, Source, Status, StopReason, json_text,
};

impl Session {
    fn take_progress(&mut self, outputs: Vec<Output>, frame: Option<WrittenFrame>, ctx: &mut Context<Self>) {
        let result = if outputs.is_empty() { None } else { self.take_outputs(outputs) };
        frame.into_iter().for_each(|frame| self.show_frame(frame));
        result.into_iter().for_each(|result| self.seal(result, ctx));
    }

    /// Gives the run's result if it has ended.
    fn take_outputs(&mut self, outputs: Vec<Output>) -> Option<RunResult> {
        let (was_full, mut result) = (self.recorder.as_ref().is_some_and(Recorder::is_full), None);
        for output in outputs {
            if let Output::Decided(decision) = &output {
                self.take_decision(decision);
                continue;
            }
            self.recorder.iter_mut().for_each(|recorder| recorder.add(&output));
            match output {
                Output::Accepted(timed) => self.take_input(timed.input),
                Output::Ask(ask) if ask.source == Source::Model => {
                    let (seq, brain, candidates) = (ask.ticket.seq, &ask.brain.name, &ask.candidates);
                    self.queue(&ServerMessage::Question { seq, brain, candidates });
                }
                Output::Event(event) => {
                    self.queue(&ServerMessage::Event(&event));
                    self.log(Level::Info, &event.message);
                }
                Output::Layout(layout) => {
                    self.queue(&ServerMessage::Layout(&layout));
                    self.view.layout = layout.layout;
                }
                Output::Ended(ended) => result = Some(*ended),
                _ => {}
            }
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.write_if_large();
            if recorder.is_full() && !was_full {
                self.children.world.do_send(Feed(Input::Stop(StopReason::RecordFull)));
            }
        }
        result
    }

    fn take_input(&mut self, input: Input) {
        match input {
            Input::Start | Input::Choose(_) => self.recorder.iter_mut().for_each(Recorder::open),
            Input::Attempt { .. } => self.show_budget(),
            Input::Command(_) => self.tick_each_step(),
            Input::SetBrain(brain) => {
                if brain.kind == BrainKind::Model {
                    self.tick_each_step();
                }
                self.seat.update(|row| row.brain.clone_from(&brain.name));
                self.view.controls.brain = brain.name;
                self.show_controls();
            }
            Input::SetInstructions(text) => {
                self.view.controls.instructions = text;
                self.view.controls.instructions_version += 1;
                self.show_controls();
            }
            _ => {}
        }
    }

    fn take_decision(&mut self, decision: &Decision) {
        let metrics = &self.services.metrics;
        metrics.decisions.get_or_create(&[("status", decision.status.name())]).inc();
        if let Some(latency_ms) = decision.latency_ms {
            metrics.model_latency_s.observe(f64::from(latency_ms) / 1000.0);
        }
        // Most of what a run puts out is decisions, so each is written once, for its record and its pages.
        let text = json_text(decision);
        self.recorder.iter_mut().for_each(|recorder| recorder.add_decision(&text));
        let message = tagged("decision", &text);
        links(&mut self.link, &mut self.watchers).for_each(|link| link.queue_text(&message));
        match decision.status {
            _ if decision.failure.is_some() => self.log_loudly(Level::Error, &decision.summary()),
            DecisionStatus::Applied => self.log(Level::Info, &decision.summary()),
            _ => self.log(Level::Warn, &decision.summary()),
        }
        if let (DecisionStatus::Failed, Some(kind), Some(message)) =
            (decision.status, decision.failure, &decision.reason)
        {
            let code = if kind.is_budget() { "out_of_budget" } else { "model_failed" };
            self.queue(&ServerMessage::Error { code, message });
        }
        if decision.requests.is_some() {
            self.show_budget();
        }
    }

    fn show_budget(&mut self) {
        let budget = self.budget();
        self.seat.update(|row| row.cost_usd = budget.session_usd);
        self.queue(&ServerMessage::Budget(&budget));
    }

    pub(super) fn show_controls(&mut self) {
        links(&mut self.link, &mut self.watchers)
            .for_each(|link| link.queue(&ServerMessage::Controls(&self.view.controls)));
    }

    /// A tab that is behind misses frames, but never a change of status.
    fn show_frame(&mut self, frame: WrittenFrame) {
        let (before, status) = (std::mem::replace(&mut self.view.frame, frame).status, self.view.frame.status);
        if status != before {
            self.seat.update(|row| row.status = status.name().into());
            self.active_at = Instant::now();
            self.set_pace();
            match (before, status, &self.view.frame.pause) {
                (_, _, Some(pause)) => self.log(Level::Info, &pause.message.clone()),
                (Status::Idle | Status::Paused, Status::Running | Status::Deciding, _) => {
                    self.log(Level::Info, "Running.")
                }
                _ => {}
            }
        }
        for link in links(&mut self.link, &mut self.watchers).filter(|link| status != before || !link.is_backed_up()) {
            link.queue_text(&self.view.frame.message);
        }
    }

    pub(super) fn set_pace(&self) {
        let is_running = self.view.frame.status == Status::Running && !self.waits_for_writer;
        let speed = if is_running { self.view.controls.speed } else { 0 };
        self.children.clock.do_send(SetPace { speed, grain: self.grain });
    }

    fn tick_each_step(&mut self) {
        if std::mem::replace(&mut self.grain, Grain::Step) != Grain::Step {
            self.set_pace();
        }
    }

    /// The session takes no other message until the flush, so `ended` always comes before what a reset brings.
    fn seal(&mut self, result: RunResult, ctx: &mut Context<Self>) {
        // A fork that was only looked at leaves no record.
        let Some(recorder) = self.recorder.take().filter(|recorder| recorder.is_open() || self.closing.is_none())
        else {
            return;
        };
        let sealed = recorder.seal(result.clone()).into_actor(self).map(move |(record, outcome), session, _| {
            let saved = outcome.is_ok();
            session.services.metrics.runs.get_or_create(&[("record", if saved { "saved" } else { "unsaved" })]).inc();
            let line = format!("ended: {}, score {}, record {record}", result.outcome, result.score);
            match outcome {
                Ok(()) => session.log_loudly(Level::Info, &line),
                Err(cause) => session.log_loudly(Level::Error, &format!("{line} is unsaved for now, as {cause:#}")),
            }
            session.queue(&ServerMessage::Ended { result: &result, record: &record, saved });
            session.view.ending = Some(Ending { result, record, saved }.into());
            session.send();
        });
        ctx.wait(sealed);
    }

    fn restart(&mut self, setup: Setup, layout: Json, frame: WrittenFrame) {
        let header = Header::new(&*self.map, setup.clone(), None);
        let owner = self.visitor.owner().map(String::from);
        self.recorder = Some(Recorder::new(self.services.store.clone(), self.map.clone(), header, owner));
        self.warned_unsaved = false;
        let view = &mut self.view;
        (view.setup, view.parent, view.ending, view.controls.instructions_version) = (setup, None, None, 0);
        self.queue(&ServerMessage::Reset);
        self.log(Level::Info, "Reset.");
        self.show_controls();
        self.show_budget();
        let layout = crate::sim::Layout { tick: 0, layout };
        self.queue(&ServerMessage::Layout(&layout));
        self.view.layout = layout.layout;
        self.show_frame(frame);
    }
}

impl Handler<Report> for Session {
    type Result = ();

    fn handle(&mut self, report: Report, ctx: &mut Context<Self>) {
        match report {
            Report::Progress { outputs, frame } => self.take_progress(outputs, frame, ctx),
            Report::Refused(refusal) => self.refuse(&refusal),
            Report::Restarted { setup, layout, frame } => self.restart(*setup, layout, frame),
            Report::DebugView(view) => self.queue(&ServerMessage::DebugView { view: &view }),
        }
        self.send();
    }
}
