//! The part of a session that goes when its tab changes map, seed or world: the children, the record and the spending.

use std::rc::Rc;
use std::sync::Arc;

use actix::Addr;

use super::Session;
use crate::actors::children::Children;
use crate::actors::clock::Grain;
use crate::actors::inbox::Opening;
use crate::actors::protocol::{BudgetView, Choices};
use crate::actors::world::{Stage, WrittenFrame};
use crate::brain::Spending;
use crate::fair::Claim;
use crate::records::{Parent, Recorder};
use crate::services::{Services, Visitor};
use crate::sim::{Json, Latency, MAX_EVENTS, Map, RunResult, Scenario, Setup, Status, TimedInput};

pub struct Simulation {
    pub map: Arc<dyn Map>,
    pub children: Children,
    pub spending: Rc<Spending>,
    pub grain: Grain,
    pub recorder: Option<Recorder>,
    pub warned_unsaved: bool,
    pub warned_slowed: bool,
    pub waits_for_writer: bool,
    pub view: View,
    /// The events that this run has had, up to one more than a scenario holds.
    pub past_events: Vec<TimedInput>,
    schedule: Arc<[TimedInput]>,
    /// Covers `own_map_bytes` and what the recorder holds.
    memory: Claim,
    own_map_bytes: u64,
}

/// What a page that attaches must be told.
pub struct View {
    pub setup: Setup,
    pub choices: Choices,
    pub budget: BudgetView,
    pub layout: Json,
    pub frame: WrittenFrame,
    pub parent: Option<Parent>,
    pub notices: Vec<String>,
    pub ending: Option<Box<Ending>>,
}

pub struct Ending {
    pub result: RunResult,
    pub record: String,
    pub saved: bool,
}

impl Simulation {
    pub fn start(
        Opening { map, setup, run, recorder, parent, past_events, schedule, own_map_bytes, notices }: Opening,
        session: &Addr<Session>,
        generation: u32,
        services: &Arc<Services>,
        visitor: &Visitor,
    ) -> Self {
        let (now, spending) = (run.setup(), Rc::new(services.spending(visitor, map.world())));
        let choices = Choices {
            brain: now.brain.name.clone(),
            speed: 1,
            instructions: now.instructions.clone(),
            instructions_version: run.instructions_version(),
        };
        let (budget, layout, frame) = (BudgetView::of(&spending), run.layout(), WrittenFrame::of(&*run));
        let schedule = Arc::<[TimedInput]>::from(schedule);
        let stage = Stage { map: map.clone(), run, schedule: schedule.clone() };
        Self {
            children: Children::start(session, generation, services, stage, &spending, visitor),
            past_events,
            schedule,
            memory: services.memory.charge(visitor.account(), own_map_bytes + recorder.held_bytes() as u64),
            recorder: Some(recorder),
            warned_unsaved: false,
            warned_slowed: false,
            waits_for_writer: false,
            view: View { setup, choices, budget, layout, frame, parent, notices, ending: None },
            map,
            spending,
            grain: Grain::Frame,
            own_map_bytes,
        }
    }

    pub fn description(&self) -> String {
        let (world, map, view) = (self.map.world().name, &self.map.source().name, &self.view);
        format!("{world} on {map}, seed {}, with {}", view.setup.seed, view.choices.brain)
    }

    pub fn note_event(&mut self, event: &TimedInput) {
        if event.input.is_event() && self.past_events.len() <= MAX_EVENTS {
            self.past_events.push(event.clone());
        }
    }

    /// The present run's conditions, with the events that it has had and those that it has yet to.
    pub fn scenario(&self) -> Scenario {
        let coming = self.schedule.iter().filter(|event| !self.past_events.contains(event));
        let mut events: Vec<_> = self.past_events.iter().chain(coming).cloned().collect();
        events.sort_by_key(|event| event.tick);
        Scenario::of_run(self.map.clone(), &self.view.setup, events, Latency::NONE)
    }

    pub fn write_record(&mut self) {
        self.recorder.iter_mut().for_each(Recorder::write);
        self.memory.resize(self.own_map_bytes + self.recorder.as_ref().map_or(0, Recorder::held_bytes) as u64);
    }

    pub fn is_slowed(&self) -> bool {
        self.view.frame.status == Status::Running && self.children.load.worker_time.is_slowed()
    }
}
