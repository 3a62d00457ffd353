//! The one trait that a world implements.

use std::sync::Arc;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Assist, Briefing, Candidate, Digest, Exercise, FailureReason, Ingredient, Observation, Outcome, Prompt, Readings,
    RequestCap, Score, Sketch, Wording, WorldInfo,
};
use crate::input::Problem;

/// The largest seed that survives a trip through JavaScript.
pub const MAX_SEED: u64 = (1 << 53) - 1;

/// A deterministic simulation that offers moves and carries out the one that is picked.
///
/// Equal maps, settings, seeds and calls must give equal states on every platform: use `libm`, `seeded_rng` and
/// ordered iteration. Coordinates are metres, x east, y north, z up; headings are radians anticlockwise from east.
pub trait World: Clone + Send + 'static {
    const INFO: WorldInfo;

    /// Read-only, loaded once and shared by every session.
    type Map: Send + Sync + 'static;
    type Settings: WorldSettings;
    /// The world's own client messages: an enum tagged by `type`.
    type Command: DeserializeOwned + JsonSchema;
    /// All that a brain may know at one decision, candidates included. Rules and the prompt see nothing else.
    type Situation: Clone + Send + Sync + Serialize + DeserializeOwned + JsonSchema;
    /// What the page draws of the map, fetched once over HTTP.
    type Scenery: Serialize + JsonSchema;
    /// What changes now and then, such as a route. Sent when `layout_revision` changes.
    type Layout: Serialize + JsonSchema;
    /// What changes all the time. It must have `position` and `heading`, as in `pose`.
    type Frame: Serialize + JsonSchema;

    /// The bytes may come from an imported record, so nothing in them is trusted.
    fn load_map(bytes: &[u8]) -> Result<Self::Map, Problem>;
    fn map_title(map: &Self::Map) -> &str;
    fn scenery(map: &Self::Map) -> Self::Scenery;
    /// What `jevsim map check` reports.
    fn check_map(map: &Arc<Self::Map>, settings: &Self::Settings) -> MapCheck;

    /// Seed 0 is the map as written; other seeds vary it and keep it solvable.
    fn new(map: &Arc<Self::Map>, settings: &Self::Settings, seed: u64, assist: Assist) -> Result<Self, Problem>;
    /// Called once, before the start. The briefing goes into each situation, and may change which moves there are.
    fn brief(&mut self, _briefing: Briefing) {}
    fn step(&mut self, effects: &mut Effects);
    /// A refusal gives the reason and must leave the world as it was. `started` is false until the run begins.
    fn command(&mut self, command: Self::Command, started: bool, effects: &mut Effects) -> Result<(), String>;
    /// Refuses a scenario's event that can never happen in this run, such as a red-light runner in a town with no
    /// lights. It is asked before the start.
    fn check_event(&self, _command: &Self::Command) -> Result<(), String> {
        Ok(())
    }
    /// The settings as its commands have left them, for a world whose commands change any. A reset keeps them.
    fn changed_settings(&self) -> Option<Self::Settings> {
        None
    }
    /// The instructions or the brain changed, so a new decision is due at the next safe moment.
    fn reconsider(&mut self) {}

    /// Called at most once a step, and only while no question is outstanding.
    fn wants_decision(&self, steps_since_asked: u32) -> bool;
    fn situation(&self) -> Self::Situation;
    /// Every candidate, the rejected ones too. At least one must be on offer.
    fn candidates(situation: &Self::Situation) -> Vec<Candidate>;
    /// What a model is asked. The options of the Choice `INFO.choice_question` are the candidates on offer.
    fn prompt(situation: &Self::Situation, wording: &Wording, instructions: &str) -> Prompt;
    /// The candidate that a model's answers amount to, for a world that combines several questions.
    fn resolve(_situation: &Self::Situation, readings: &Readings) -> Option<String> {
        Some(readings.get(Self::INFO.choice_question)?.choice()?.to_owned())
    }
    /// The true answer to each yes-or-no question, by question id, for measuring calibration.
    fn truths(_situation: &Self::Situation) -> Vec<(&'static str, bool)> {
        Vec::new()
    }
    /// The id of the offered candidate that the Rules control picks.
    fn rules(situation: &Self::Situation) -> String;
    /// Checks the offered candidate `choice` against the world as it is now, and starts it. `Err` is why it was held.
    /// Only a model has a `confidence`.
    fn apply(
        &mut self,
        situation: &Self::Situation,
        choice: &str,
        confidence: Option<f64>,
        effects: &mut Effects,
    ) -> Result<(), String>;

    /// The vehicle's position and heading.
    fn pose(&self) -> ([f64; 3], f64);
    fn frame(&self) -> Self::Frame;
    fn layout(&self) -> Self::Layout;
    fn layout_revision(&self) -> u64;
    /// The truth that a world hides from its brain and its frames, for a labelled debugging view.
    fn debug_view(&self) -> Option<Value> {
        None
    }
    /// Feeds the state to the digest. Called once a simulated second and at the end.
    fn fingerprint(&self, digest: &mut Digest);
    fn score(&self) -> Score;
    /// The first thing that cost the run its success. It is asked only of a run that failed, and `None` leaves the
    /// report to say what the outcome says, such as "ran out of time".
    fn failure(&self) -> Option<FailureReason> {
        None
    }
    /// What a command promised that has not happened, such as a hazard. A run that ends well without it is not scored.
    fn unplayed(&self) -> Option<String> {
        None
    }

    /// How far the run has got, from 0 to 1. The oracle climbs it, so the finer it is the better.
    fn progress(&self) -> f64 {
        self.score().points / 100.0
    }
    /// How near the run has come to failing so far, from 0 to 1. A hunt steers by it.
    fn closeness(&self) -> f64 {
        0.0
    }
    /// How many ordinary decisions' work one decision of this run is, so that the oracle's work stays bounded.
    fn effort(&self) -> u32 {
        1
    }
    /// What a hunt may vary, besides the seed, the latency and the order of options.
    fn ingredients() -> Vec<Ingredient> {
        Vec::new()
    }
    /// The world's part of the gauntlet. A change to it makes a new version of the gauntlet.
    fn exercises() -> Vec<Exercise> {
        Vec::new()
    }
    /// The prompt as numbers, for a learner. It holds nothing that the situation's briefing does not tell.
    fn observation(_situation: &Self::Situation) -> Observation {
        Observation::default()
    }
    /// The scene from above.
    fn sketch(&self) -> Sketch {
        Sketch::default()
    }
}

/// A world's own keys in its settings table. Records store them, so a key added later needs a serde default.
pub trait WorldSettings: Clone + Send + Serialize + DeserializeOwned {
    fn validate(&self) -> Result<(), Problem>;
    fn request_cap(&self) -> RequestCap;
}

#[derive(Debug, Default, Serialize)]
pub struct MapCheck {
    /// Why the map cannot be used; empty if it can.
    pub problems: Vec<String>,
    #[serde(flatten)]
    pub figures: serde_json::Map<String, Value>,
}

/// What a world tells its episode during a step, a command or a move.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub(super) events: Vec<(&'static str, String)>,
    pub(super) void_because: Option<&'static str>,
    pub(super) stall: Option<String>,
    pub(super) outcome: Option<Outcome>,
    pub(super) by_hand: bool,
}

impl Effects {
    /// A line for the timeline, the log and the record.
    pub fn event(&mut self, kind: &'static str, message: impl Into<String>) {
        self.events.push((kind, message.into()));
    }

    /// Makes the outstanding question stale, if there is one; it is then asked afresh.
    pub fn void_question(&mut self, because: &'static str) {
        self.void_because = Some(because);
    }

    /// Pauses a run that is getting nowhere. Headless, it ends as `stalled`.
    pub fn stall(&mut self, message: impl Into<String>) {
        self.stall = Some(message.into());
    }

    /// A person is at the controls, so the result names `hand` among its brains.
    pub fn driven_by_hand(&mut self) {
        self.by_hand = true;
    }

    pub fn end(&mut self, outcome: Outcome) {
        self.outcome = Some(outcome);
    }
}

/// A portable generator. Each `stream` of a seed is independent of the others.
pub fn seeded_rng(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(stream);
    rng
}
