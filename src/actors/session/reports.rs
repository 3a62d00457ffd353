//! What a session does with its world's reports: record, log, show and count.

use std::time::Instant;

use actix::{ActorFutureExt, AsyncContext, Context, Handler, WrapFuture};

use super::Session;
use super::simulation::Ending;
use crate::actors::clock::{Grain, SetPace};
use crate::actors::protocol::{BudgetView, ServerMessage, tagged};
use crate::actors::world::{Feed, Report, WrittenFrame};
use crate::records::{Level, Recorder};
use crate::sim::{
    Decision, DecisionStatus, Input, Json, Output, RunResult, Setup, Source, Status, StopReason, json_text,
};

impl Session {
    fn take_progress(&mut self, outputs: Vec<Output>, frame: Option<WrittenFrame>, ctx: &mut Context<Self>) {
        let result = if outputs.is_empty() { None } else { self.take_outputs(outputs) };
        frame.into_iter().for_each(|frame| self.show_frame(frame));
        result.into_iter().for_each(|result| self.seal(result, ctx));
    }

    /// Gives the run's result if it has ended.
    fn take_outputs(&mut self, outputs: Vec<Output>) -> Option<RunResult> {
        let (was_full, mut result) = (self.sim.recorder.as_ref().is_some_and(Recorder::is_full), None);
        for output in outputs {
            if let Output::Decided(decision) = &output {
                self.take_decision(decision);
                continue;
            }
            self.sim.recorder.iter_mut().for_each(|recorder| recorder.add(&output));
            match output {
                Output::Accepted(timed) => {
                    self.sim.note_event(&timed);
                    self.take_input(timed.input);
                }
                Output::Ask(ask) if ask.source == Source::Model => {
                    let (seq, brain, candidates) = (ask.ticket.seq, &ask.brain.name, &ask.candidates);
                    self.clients.queue(&ServerMessage::Question { seq, brain, candidates });
                }
                Output::Event(event) => {
                    self.clients.queue(&ServerMessage::Event(&event));
                    self.log(Level::Info, &event.message);
                }
                Output::Layout(layout) => {
                    self.clients.queue(&ServerMessage::Layout(&layout));
                    self.sim.view.layout = layout.layout;
                }
                Output::Ended(ended) => result = Some(*ended),
                _ => {}
            }
        }
        if let Some(recorder) = &mut self.sim.recorder {
            recorder.write_if_large();
            if recorder.is_full() && !was_full {
                self.sim.children.world.do_send(Feed(Input::Stop(StopReason::RecordFull)));
            }
        }
        result
    }

    fn take_input(&mut self, input: Input) {
        match input {
            Input::Start | Input::Choose(_) => self.sim.recorder.iter_mut().for_each(Recorder::open),
            Input::Attempt { .. } => self.show_budget(),
            Input::Command(_) => self.tick_each_step(),
            Input::SetBrain(brain) => {
                self.registration.update(|row| row.brain.clone_from(&brain.name));
                self.sim.view.choices.brain = brain.name;
                self.show_choices();
            }
            Input::SetInstructions(text) => {
                self.sim.view.choices.instructions = text;
                self.sim.view.choices.instructions_version += 1;
                self.show_choices();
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
        self.sim.recorder.iter_mut().for_each(|recorder| recorder.add_decision(&text));
        let message = tagged("decision", &text);
        self.clients.all().for_each(|connection| connection.queue_text(&message));
        match decision.status {
            _ if decision.failure.is_some() => self.log_loudly(Level::Error, &decision.summary()),
            DecisionStatus::Applied => self.log(Level::Info, &decision.summary()),
            _ => self.log(Level::Warn, &decision.summary()),
        }
        if let (DecisionStatus::Failed, Some(kind), Some(message)) =
            (decision.status, decision.failure, &decision.reason)
        {
            let code = if kind.is_budget() { "out_of_budget" } else { "model_failed" };
            self.clients.queue(&ServerMessage::Error { code, message });
        }
        if decision.requests.is_some() {
            self.show_budget();
        }
    }

    fn show_budget(&mut self) {
        let budget = BudgetView::of(&self.sim.spending);
        self.registration.update(|row| row.cost_usd = self.earlier_usd + budget.session_usd);
        self.clients.queue(&ServerMessage::Budget(&budget));
        self.sim.view.budget = budget;
    }

    pub(super) fn show_budget_if_changed(&mut self) {
        if BudgetView::of(&self.sim.spending) != self.sim.view.budget {
            self.show_budget();
        }
    }

    pub(super) fn show_choices(&mut self) {
        self.clients.queue(&ServerMessage::Controls(&self.sim.view.choices));
    }

    /// A tab that is behind misses frames, but never a change of status.
    fn show_frame(&mut self, frame: WrittenFrame) {
        let (before, status) = (std::mem::replace(&mut self.sim.view.frame, frame).status, self.sim.view.frame.status);
        if status != before {
            self.registration.update(|row| row.status = status.name().into());
            self.active_at = Instant::now();
            self.set_pace();
            match (before, status, &self.sim.view.frame.pause) {
                (_, _, Some(pause)) => self.log(Level::Info, &pause.message.clone()),
                (Status::Idle | Status::Paused, Status::Running | Status::Deciding, _) => {
                    self.log(Level::Info, "Running.")
                }
                _ => {}
            }
        }
        for connection in self.clients.all().filter(|connection| status != before || !connection.is_backed_up()) {
            connection.queue_text(&self.sim.view.frame.message);
        }
    }

    pub(super) fn set_pace(&self) {
        let is_running = self.sim.view.frame.status == Status::Running && !self.sim.waits_for_writer;
        let speed = if is_running { self.sim.view.choices.speed } else { 0 };
        self.sim.children.clock.do_send(SetPace { speed, grain: self.sim.grain });
    }

    fn tick_each_step(&mut self) {
        if std::mem::replace(&mut self.sim.grain, Grain::Step) != Grain::Step {
            self.set_pace();
        }
    }

    /// The session takes no other message until the flush, so `ended` always comes before what a reset brings.
    fn seal(&mut self, result: RunResult, ctx: &mut Context<Self>) {
        // A fork that was only looked at leaves no record.
        let Some(recorder) = self.sim.recorder.take().filter(|recorder| recorder.is_open() || self.leaving.is_none())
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
            session.clients.queue(&ServerMessage::Ended { result: &result, record: &record, saved });
            session.sim.view.ending = Some(Ending { result, record, saved }.into());
            session.clients.send();
        });
        ctx.wait(sealed);
    }

    fn restart(&mut self, setup: Setup, layout: Json, frame: WrittenFrame) {
        self.sim.recorder = Some(self.services.recorder(&self.sim.map, setup.clone(), None, &self.visitor));
        self.sim.warned_unsaved = false;
        self.sim.past_events.clear();
        let view = &mut self.sim.view;
        (view.setup, view.parent, view.ending, view.choices.instructions_version) = (setup, None, None, 0);
        self.clients.queue(&ServerMessage::Reset);
        self.log(Level::Info, "Reset.");
        self.show_choices();
        self.show_budget();
        let layout = crate::sim::Layout { tick: 0, layout };
        self.clients.queue(&ServerMessage::Layout(&layout));
        self.sim.view.layout = layout.layout;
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
            Report::DebugView(view) => self.clients.queue(&ServerMessage::DebugView { view: &view }),
        }
        self.clients.send();
    }
}
