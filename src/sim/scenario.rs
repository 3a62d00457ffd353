//! All that sets one run apart from another, bar the brain.

use std::sync::Arc;

use serde_json::Value;

use super::{Assist, Bound, Brain, Briefing, Latency, Map, Run, Setup, TimedInput, Wording, WorldInfo};
use crate::input::Problem;

/// As many as a file may list.
pub const MAX_EVENTS: usize = 1000;

#[derive(Clone)]
pub struct Scenario {
    /// The map also says which world this is.
    pub map: Arc<dyn Map>,
    pub seed: u64,
    pub assist: Assist,
    pub briefing: Briefing,
    pub instructions: String,
    /// The world's own settings.
    pub settings: Arc<Value>,
    pub wording: Arc<Wording>,
    /// Shuffles the order in which a model reads the options.
    pub shuffle_seed: Option<u64>,
    /// For a run with no clock. In a live session an answer comes when it comes.
    pub latency: Latency,
    /// In order of time. Those at tick 0 come before the start.
    pub events: Vec<TimedInput>,
    /// A run that breaks one of these fails.
    pub expect: Vec<Bound>,
    /// False where obeying the instructions means giving up the world's own goal.
    pub must_succeed: bool,
}

impl Scenario {
    pub fn world(&self) -> &'static WorldInfo {
        self.map.world()
    }

    /// The part that an episode and a record's header hold. The events and delays reach both as inputs.
    pub fn setup(&self, brain: Brain) -> Setup {
        Setup {
            seed: self.seed,
            assist: self.assist,
            brain,
            instructions: self.instructions.clone(),
            settings: self.settings.clone(),
            wording: self.wording.clone(),
            epoch: 0,
            shuffle_seed: self.shuffle_seed,
            briefing: self.briefing,
            expect: self.expect.clone(),
            waives_success: !self.must_succeed,
        }
    }

    /// The scenario that an episode with this setup is a run of, if these inputs came to it at these times.
    pub fn of_run(map: Arc<dyn Map>, setup: &Setup, events: Vec<TimedInput>, latency: Latency) -> Self {
        let Setup { seed, assist, briefing, shuffle_seed, .. } = *setup;
        let Setup { instructions, settings, wording, expect, .. } = setup.clone();
        let must_succeed = !setup.waives_success;
        Self {
            map,
            seed,
            assist,
            briefing,
            instructions,
            settings,
            wording,
            shuffle_seed,
            latency,
            events,
            expect,
            must_succeed,
        }
    }

    /// An idle episode. Only an `observed` one puts out what a record or a page needs.
    pub fn episode(&self, brain: Brain, observed: bool) -> Result<Box<dyn Run>, Problem> {
        self.map.episode(self.setup(brain), observed)
    }

    /// Refuses an event that can never happen, and a bound on something that no run has.
    pub fn check(&self) -> Result<(), Problem> {
        let run = self.episode(Brain::rules(), false)?;
        self.events.iter().try_for_each(|event| run.check_event(&event.input)).map_err(|r| Problem::at("events", r))?;
        let result = run.result();
        self.expect.iter().try_for_each(|bound| bound.check_name(self.world(), &result)).map_err(|p| p.under("expect"))
    }
}
