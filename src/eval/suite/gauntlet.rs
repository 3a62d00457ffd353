//! The gauntlet: every world's exercises, drawn afresh from a number, at `open` assist under the `scene` briefing.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use xxhash_rust::xxh3::xxh3_64;

use super::expand::brains_named;
use super::file::Seeds;
use super::plan::{BrainVariant, Case, Condition, Edition, Plan, PlannedMap};
use crate::brain::{Brains, Foresight};
use crate::config::WorldConfig;
use crate::eval::scenario::fields;
use crate::fair::in_parallel;
use crate::input::{Problem, within};
use crate::maps::Catalogue;
use crate::sim::{
    Assist, Brain, BrainKind, Briefing, Exercise, ExerciseMap, Latency, MAX_SEED, Map, MapSource, Scenario, Side,
    Stepper, Turn, WorldKind, seeded_rng,
};
use crate::worlds::WORLDS;

pub const GAUNTLET: &str = "gauntlet";
/// Raise it with any change to an exercise, to the words of the `scene` briefing or to a world's rules.
pub const GAUNTLET_VERSION: u32 = 1;
/// The oracle must pass a puzzle with this much of its allowance, and this share of a model's requests.
const ORACLE_DECISIONS: u64 = 4000;
const MOST_OF_THE_REQUESTS: f64 = 0.8;
const MAX_TRIES: usize = 300;
/// A draw takes seconds, and a server estimates one before it runs it.
const DRAWS_KEPT: usize = 3;

/// A draw's number, and the most puzzles that it has of each exercise.
type DrawKey = (u64, u64);
static RECENT: Mutex<VecDeque<(DrawKey, Arc<Draw>)>> = Mutex::new(VecDeque::new());

pub struct Gauntlet {
    pub draw: u64,
    /// Sets only this many puzzles of each exercise.
    pub puzzles: Option<u64>,
    pub brains: Vec<String>,
    pub with_controls: bool,
}

#[derive(Default)]
struct Draw {
    maps: Vec<PlannedMap>,
    conditions: Vec<Condition>,
    is_whole: bool,
}

/// One world, with all that its puzzles start from.
struct Setter {
    world: &'static dyn WorldKind,
    config: WorldConfig,
    bundled: Vec<Arc<dyn Map>>,
}

impl Gauntlet {
    pub fn plan(&self, brains: &Brains, threads: usize) -> Result<Plan, Problem> {
        within("draw", self.draw, 0..=MAX_SEED)?;
        within("seeds", self.puzzles.unwrap_or(1), 1..=MAX_SEED)?;
        let controls =
            brains.all().map(|(brain, _)| brain).filter(|brain| self.with_controls && brain.kind != BrainKind::Model);
        let names = controls.map(|brain| brain.name).chain(self.brains.iter().map(|name| name.trim().to_lowercase()));
        let chosen = brains_named(&Vec::from_iter(names.collect::<indexmap::IndexSet<_>>()), brains)?;
        if chosen.is_empty() {
            return Err(Problem::at("brains", "there is none; name one with --brain"));
        }
        let variant = |brain: Brain| {
            let shuffled = brain.kind == BrainKind::Model;
            BrainVariant { name: brain.name.clone(), brain, wording: Arc::default(), shuffled }
        };
        let draw = Draw::cached(self.draw, self.puzzles.unwrap_or(u64::MAX), threads)?;
        let plan = Plan {
            name: GAUNTLET.into(),
            title: "The gauntlet".into(),
            world: GAUNTLET.into(),
            rules_version: GAUNTLET_VERSION,
            gauntlet: Some(Edition { version: GAUNTLET_VERSION, draw: self.draw, is_whole: draw.is_whole }),
            maps: draw.maps.clone(),
            seeds: Seeds::Count(draw.conditions.iter().map(|condition| condition.cases.len()).max().unwrap_or(0) as u64),
            conditions: draw.conditions.clone(),
            brains: chosen.into_iter().map(variant).collect(),
            requirements: Vec::new(),
        };
        plan.check_size().map(|()| plan)
    }

    /// Whether the plan has the very puzzles that its edition says, and not easier ones.
    pub fn is_drawn(plan: &Plan, edition: Edition, threads: usize) -> Result<bool, Problem> {
        let draw = Draw::cached(edition.draw, if edition.is_whole { u64::MAX } else { plan.seeds.count() }, threads)?;
        let drawn = Plan { maps: draw.maps.clone(), conditions: draw.conditions.clone(), ..plan.clone() };
        Ok(edition.version == GAUNTLET_VERSION && drawn.fingerprint() == plan.fingerprint())
    }
}

impl Draw {
    fn cached(number: u64, most_puzzles: u64, threads: usize) -> Result<Arc<Self>, Problem> {
        let key = (number, most_puzzles);
        if let Some((_, draw)) = RECENT.lock().iter().find(|(kept, _)| *kept == key) {
            return Ok(draw.clone());
        }
        let (draw, mut recent) = (Arc::new(Self::new(number, most_puzzles, threads)?), RECENT.lock());
        recent.push_front((key, draw.clone()));
        recent.truncate(DRAWS_KEPT);
        Ok(draw)
    }

    fn new(number: u64, most_puzzles: u64, threads: usize) -> Result<Self, Problem> {
        let mut draw = Self { is_whole: true, ..Self::default() };
        for &world in WORLDS {
            let setter = Setter { world, config: WorldConfig::built_in(world), bundled: Catalogue::bundled(world) };
            for exercise in world.exercises() {
                draw.is_whole &= most_puzzles >= exercise.puzzles.into();
                let names: Vec<String> =
                    (1..=most_puzzles.min(exercise.puzzles.into())).map(|n| format!("{}-{n}", exercise.name)).collect();
                let set =
                    |name: &String| setter.puzzle(&exercise, name, &mut seeded_rng(number, xxh3_64(name.as_bytes())));
                let puzzles = in_parallel(&names, threads, set).into_iter().collect::<Result<Vec<_>, _>>()?;
                draw.add(&exercise, &puzzles);
            }
        }
        Ok(draw)
    }

    /// Each puzzle is its sides' scenarios.
    fn add(&mut self, exercise: &Exercise, puzzles: &[Vec<Scenario>]) {
        for (side, first) in puzzles[0].iter().enumerate() {
            let family = format!("{}: {}", first.world().name, exercise.name.replace('_', " "));
            let name = exercise.pair.get(side).map_or(family.clone(), |side| format!("{family}, {side}"));
            let cases = puzzles.iter().map(|sides| Case::of(&sides[side], self.index_of(&sides[side].map))).collect();
            self.conditions.push(Condition {
                family,
                ability: Some(exercise.ability),
                cases,
                ..Condition::listing(name, first)
            });
        }
    }

    fn index_of(&mut self, map: &Arc<dyn Map>) -> usize {
        self.maps.iter().position(|known| known.name == map.source().name).unwrap_or_else(|| {
            self.maps.push(PlannedMap { world: Some(map.world().name.into()), ..map.clone().into() });
            self.maps.len() - 1
        })
    }
}

impl Setter {
    /// The first puzzle drawn that the oracle passes, and that the exercise's habit does not.
    fn puzzle(&self, exercise: &Exercise, name: &str, rng: &mut ChaCha8Rng) -> Result<Vec<Scenario>, Problem> {
        for _ in 0..MAX_TRIES {
            let (puzzle, shuffle_seed) = ((exercise.draw)(rng), rng.random::<u32>().into());
            let map = match puzzle.map {
                ExerciseMap::Bundled(name) => {
                    self.bundled.iter().find(|map| map.source().name == name).expect("it is bundled").clone()
                }
                ExerciseMap::Toml(text) => self.world.load_map(MapSource::new(name, text.into_bytes()))?,
            };
            let plain = Scenario { seed: puzzle.seed, shuffle_seed: Some(shuffle_seed), ..self.config.scenario(map) };
            let sides =
                puzzle.sides.into_iter().map(|side| self.scenario(side, &plain)).collect::<Result<Vec<_>, _>>()?;
            let defeats_habit =
                || exercise.habit.is_none_or(|habit| sides.iter().all(|side| fails_by_habit(side, habit)));
            if defeats_habit() && sides.iter().all(|side| self.is_passable(side)) {
                return Ok(sides);
            }
        }
        Err(Problem::new(format!("no fair puzzle turned up for {name}; use another draw")))
    }

    fn scenario(&self, side: Side, plain: &Scenario) -> Result<Scenario, Problem> {
        let info = self.world.info();
        Ok(Scenario {
            assist: Assist::Open,
            briefing: Briefing::Scene,
            latency: Latency::default_for(info),
            instructions: side.instructions,
            settings: self.world.read_settings(&side.settings)?.0.into(),
            events: side.events.iter().map(|event| fields::event(event, info)).collect::<Result<_, _>>()?,
            expect: side.expect.iter().map(|bound| bound.parse()).collect::<Result<_, _>>()?,
            ..plain.clone()
        })
    }

    /// Whether the oracle passes it with requests to spare, and meets all that it stages.
    fn is_passable(&self, scenario: &Scenario) -> bool {
        let Ok(mut stepper) = Stepper::new(scenario, Brain::rules(), false) else { return false };
        let cap = self.world.read_settings(&scenario.settings).map_or(0, |(_, cap)| cap.limit);
        let line = Foresight::new(ORACLE_DECISIONS).search(stepper.clone(), false);
        // Where time stands still, a brain must fill the task's time whatever it does.
        let share = if scenario.world().ends_on_time { 1.0 } else { MOST_OF_THE_REQUESTS };
        if !line.end.is_won || line.decisions() as f64 > share * f64::from(cap) {
            return false;
        }
        let mut moves = line.into_moves();
        while let (Turn::Question(_), Some((_, choice))) = (stepper.advance(|_| {}), moves.next()) {
            stepper.answer(&choice).expect("the oracle's moves are on offer");
        }
        stepper.events_missed() == 0 && stepper.run().unplayed().is_none()
    }
}

fn fails_by_habit(scenario: &Scenario, habit: &str) -> bool {
    let Ok(mut stepper) = Stepper::new(scenario, Brain::rules(), false) else { return false };
    while matches!(stepper.advance(|_| {}), Turn::Question(_))
        && !stepper.run().is_lost()
        && stepper.answer(habit).is_ok()
    {}
    !stepper.run().prospect().is_won
}
