//! One run of one world, as a pure state machine. The live actors, the headless driver and replay all feed this.

mod inputs;
mod prospect;
mod questions;
mod setup;

use serde::Serialize;
use serde_json::Value;

use super::{
    Ask, Digest, Effects, Event, FailureReason, Frame, Input, Json, Layout, Observation, Outcome, Output, Pause,
    PauseReason, Pose, Prompt, Refusal, RefusalCode, RunResult, Second, Sketch, Source, Status, Tally, Ticket,
    TimedInput, Waiting, World, WorldInfo, json_text, rounded, rounded_point,
};
pub use prospect::Prospect;
use questions::Outstanding;
pub use setup::{MAX_INSTRUCTION_CHARS, Setup, check_instructions};

pub const MAX_SIM_SECONDS: u32 = 30 * 60;
const POSES_PER_SECOND: u32 = 5;

/// An episode of any world.
pub trait Run: Send {
    fn feed(&mut self, input: Input, out: &mut Vec<Output>) -> Result<(), Refusal>;
    /// Advances one fixed step. Returns false, having done nothing, unless time is passing.
    fn step(&mut self, out: &mut Vec<Output>) -> bool;

    fn world(&self) -> &'static WorldInfo;
    /// The conditions as they are now: after any change of brain, instructions or epoch.
    fn setup(&self) -> &Setup;
    fn instructions_version(&self) -> u32;
    fn tick(&self) -> u32;
    fn status(&self) -> Status;
    fn pause(&self) -> Option<&Pause>;
    /// The open question, and who is to answer it.
    fn outstanding(&self) -> Option<(Ticket, Source)>;
    fn frame(&self) -> Json;
    /// The whole `frame` message, written in one pass.
    fn frame_message(&self, waiting: Option<Waiting>) -> String;
    fn layout(&self) -> Json;
    fn debug_view(&self) -> Option<Value>;
    /// The result so far; its outcome is `running` until the end.
    fn result(&self) -> RunResult;
    /// What cost the run its success, if the world can say more than the outcome does.
    fn failure(&self) -> Option<FailureReason>;
    /// What a command promised that has not happened.
    fn unplayed(&self) -> Option<String>;
    /// Refuses a scenario's event that this run can never take. Nothing changes.
    fn check_event(&self, input: &Input) -> Result<(), Refusal>;
    fn cloned(&self) -> Box<dyn Run>;

    /// A copy to try moves on, with its open question. It is running, nobody watches it, and Rules has it.
    fn branch(&self) -> (Box<dyn Run>, Option<Ask>);
    /// Tells one state of the world from another.
    fn state_key(&self) -> Digest;
    /// Each bound of the scenario that does not hold now, with what was found.
    fn broken(&self) -> Vec<String>;
    fn prospect(&self) -> Prospect;
    /// The same as `prospect().is_lost`, and cheaper.
    fn is_lost(&self) -> bool;
    fn closeness(&self) -> f64;
    fn effort(&self) -> u32;
    fn position(&self) -> [f64; 3];
    /// The open question as a model reads it, and as a learner does.
    fn prompt(&self) -> Option<Prompt>;
    fn observation(&self) -> Option<Observation>;
    fn sketch(&self) -> Sketch;
}

impl Clone for Box<dyn Run> {
    fn clone(&self) -> Self {
        self.cloned()
    }
}

#[derive(Clone, Debug)]
enum Phase {
    Idle,
    Running,
    Paused(Pause),
    Ended(Outcome),
}

#[derive(Clone)]
pub struct Episode<W: World> {
    world: W,
    map_name: String,
    setup: Setup,
    /// Whether a record or a page is watching, which needs poses, frames and situations too.
    observed: bool,
    phase: Phase,
    tick: u32,
    digest: Digest,
    tally: Tally,
    spent_nano_usd: u64,
    last_seq: u32,
    last_asked_tick: Option<u32>,
    outstanding: Option<Outstanding<W>>,
    /// The last question got no usable answer, so it is asked again whatever the world's pacing says.
    must_ask: bool,
    fallbacks_in_a_row: u32,
    instructions_version: u32,
    /// For each of the setup's bounds, the picks or events that it has counted.
    counts: Vec<u32>,
    commands: u32,
    command_bytes: usize,
    /// The revision of the layout that was last put out.
    shown_layout: Option<u64>,
    effects: Effects,
}

impl<W: World> Episode<W> {
    pub fn new(world: W, map_name: String, setup: Setup, observed: bool) -> Self {
        Self {
            world,
            map_name,
            counts: vec![0; setup.expect.len()],
            setup,
            observed,
            phase: Phase::Idle,
            tick: 0,
            digest: Digest::default(),
            tally: Tally::default(),
            spent_nano_usd: 0,
            last_seq: 0,
            last_asked_tick: None,
            outstanding: None,
            must_ask: false,
            fallbacks_in_a_row: 0,
            instructions_version: 0,
            commands: 0,
            command_bytes: 0,
            shown_layout: None,
            effects: Effects::default(),
        }
    }

    fn event(&mut self, kind: &str, message: String, out: &mut Vec<Output>) {
        self.count("events", kind);
        out.push(Output::Event(Event { tick: self.tick, kind: kind.into(), message }));
    }

    fn pause_for(&mut self, reason: PauseReason, message: impl Into<String>) {
        self.phase = Phase::Paused(Pause { reason, message: message.into() });
    }

    /// Acts on what the world has just said, then asks the next question if one is due.
    fn settle(&mut self, out: &mut Vec<Output>) {
        let effects = std::mem::take(&mut self.effects);
        for (kind, message) in effects.events {
            debug_assert!(W::INFO.events.contains(&kind), "add {kind} to the world's `INFO.events`");
            self.event(kind, message, out);
        }
        if effects.by_hand && !self.tally.brains.iter().any(|brain| brain == "hand") {
            self.tally.brains.push("hand".into());
        }
        if self.observed && self.shown_layout != Some(self.world.layout_revision()) {
            self.shown_layout = Some(self.world.layout_revision());
            out.push(Output::Layout(Layout { tick: self.tick, layout: self.layout() }));
        }
        if let Some(outcome) = effects.outcome {
            return self.end(outcome, out);
        }
        if let Some(because) = effects.void_because {
            self.void_question(because, out);
        }
        if let Some(message) = effects.stall {
            self.event("stalled", message.clone(), out);
            self.pause_for(PauseReason::Stalled, message);
        }
        self.ask_if_due(out);
    }

    fn end(&mut self, outcome: Outcome, out: &mut Vec<Output>) {
        self.void_question("the run ended", out);
        self.phase = Phase::Ended(outcome);
        for bound in self.unmet_bounds() {
            self.event("unmet", format!("The scenario expects {bound}."), out);
        }
        self.digest.integer(self.tick.into());
        self.world.fingerprint(&mut self.digest);
        if !self.tick.is_multiple_of(W::INFO.steps_per_second / POSES_PER_SECOND) {
            self.mark_pose(out);
        }
        out.push(Output::Ended(Box::new(self.result())));
    }

    fn mark_pose(&self, out: &mut Vec<Output>) {
        if self.observed {
            let (position, heading) = self.world.pose();
            let [x, y, z] = rounded_point(position);
            out.push(Output::Pose(Pose(self.tick, x, y, z, rounded(heading))));
        }
    }

    fn mark_time(&mut self, out: &mut Vec<Output>) {
        if self.tick.is_multiple_of(W::INFO.steps_per_second / POSES_PER_SECOND) {
            self.mark_pose(out);
        }
        if !self.tick.is_multiple_of(W::INFO.steps_per_second) {
            return;
        }
        self.world.fingerprint(&mut self.digest);
        if self.observed {
            let score = self.world.score();
            out.push(Output::Second(Box::new(Second {
                tick: self.tick,
                digest: self.digest.hex(),
                score: score.points,
                metrics: score.metrics,
                tally: self.tally.clone(),
                state: self.frame(),
            })));
        }
    }
}

impl<W: World> Run for Episode<W> {
    fn feed(&mut self, input: Input, out: &mut Vec<Output>) -> Result<(), Refusal> {
        if !self.takes_effect(&input)? {
            return Ok(());
        }
        let (first_output, accepted) = (out.len(), self.observed.then(|| input.recorded()));
        self.take(input, out)?;
        if let Some(input) = accepted {
            // Cause before effect, so that a record cut at any point replays to all that it holds.
            out.insert(first_output, Output::Accepted(TimedInput { tick: self.tick, input }));
        }
        self.settle(out);
        Ok(())
    }

    fn step(&mut self, out: &mut Vec<Output>) -> bool {
        let frozen = W::INFO.freezes_while_deciding && self.outstanding.is_some();
        if frozen || !matches!(self.phase, Phase::Running) {
            return false;
        }
        self.world.step(&mut self.effects);
        self.tick += 1;
        if self.tick >= MAX_SIM_SECONDS * W::INFO.steps_per_second {
            self.effects.outcome.get_or_insert(Outcome::Timeout);
        }
        self.mark_time(out);
        self.settle(out);
        true
    }

    fn world(&self) -> &'static WorldInfo {
        const { &W::INFO }
    }

    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn instructions_version(&self) -> u32 {
        self.instructions_version
    }

    fn tick(&self) -> u32 {
        self.tick
    }

    fn status(&self) -> Status {
        let waits_for_model = matches!(self.outstanding(), Some((_, Source::Model)));
        match self.phase {
            Phase::Idle => Status::Idle,
            Phase::Running if W::INFO.freezes_while_deciding && waits_for_model => Status::Deciding,
            Phase::Running => Status::Running,
            Phase::Paused(_) => Status::Paused,
            Phase::Ended(_) => Status::Ended,
        }
    }

    fn pause(&self) -> Option<&Pause> {
        if let Phase::Paused(pause) = &self.phase { Some(pause) } else { None }
    }

    fn outstanding(&self) -> Option<(Ticket, Source)> {
        self.outstanding.as_ref().map(|question| (question.ticket, question.source))
    }

    fn frame(&self) -> Json {
        Json::of(&self.world.frame())
    }

    fn frame_message(&self, waiting: Option<Waiting>) -> String {
        #[derive(Serialize)]
        #[serde(tag = "type", rename_all = "snake_case")]
        enum Message<State> {
            Frame(Frame<State>),
        }
        let (tick, status, pause) = (self.tick, self.status(), self.pause().cloned());
        json_text(&Message::Frame(Frame { tick, status, state: self.world.frame(), pause, waiting }))
    }

    fn layout(&self) -> Json {
        Json::of(&self.world.layout())
    }

    fn debug_view(&self) -> Option<Value> {
        self.world.debug_view()
    }

    fn result(&self) -> RunResult {
        let score = self.world.score();
        RunResult {
            world: W::INFO.name.into(),
            map: self.map_name.clone(),
            brain: self.tally.brain_label(&self.setup.brain),
            seed: self.setup.seed,
            assist: self.setup.assist,
            outcome: if let Phase::Ended(outcome) = &self.phase { outcome.clone() } else { Outcome::Running },
            success: score.success,
            score: score.points,
            sim_seconds: W::INFO.seconds(self.tick),
            tally: self.tally.clone(),
            digest: self.digest.hex(),
            metrics: score.metrics.value(),
        }
    }

    fn failure(&self) -> Option<FailureReason> {
        self.world.failure()
    }

    fn unplayed(&self) -> Option<String> {
        self.world.unplayed()
    }

    fn check_event(&self, input: &Input) -> Result<(), Refusal> {
        match input {
            Input::SetInstructions(text) => Self::check_length(text),
            Input::Command(command) => (self.world.check_event(&Self::read_command(command)?))
                .map_err(|reason| Refusal::new(RefusalCode::Refused, reason)),
            _ => Err(Refusal::new(RefusalCode::BadMessage, "An event is a world's command, or new instructions.")),
        }
    }

    fn cloned(&self) -> Box<dyn Run> {
        Box::new(self.clone())
    }

    fn branch(&self) -> (Box<dyn Run>, Option<Ask>) {
        let mut branch = Self { observed: false, ..self.clone() };
        let ask = branch.hand_to_rules();
        (Box::new(branch), ask)
    }

    fn state_key(&self) -> Digest {
        let mut key = Digest::default();
        key.integer(self.tick.into());
        self.world.fingerprint(&mut key);
        key
    }

    fn broken(&self) -> Vec<String> {
        self.unmet_bounds()
    }

    fn prospect(&self) -> Prospect {
        self.present_prospect()
    }

    fn is_lost(&self) -> bool {
        self.has_lost()
    }

    fn closeness(&self) -> f64 {
        self.world.closeness()
    }

    fn effort(&self) -> u32 {
        self.world.effort()
    }

    fn position(&self) -> [f64; 3] {
        self.world.pose().0
    }

    fn prompt(&self) -> Option<Prompt> {
        self.outstanding.as_ref().map(|question| self.prompt_of(question))
    }

    fn observation(&self) -> Option<Observation> {
        self.outstanding.as_ref().map(|question| self.observer_of(question)())
    }

    fn sketch(&self) -> Sketch {
        self.world.sketch()
    }
}
