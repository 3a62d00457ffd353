//! All the scenarios that a hunt can try: a seed, and a level of each ingredient.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::Problem;
use crate::sim::{Brain, BrainKind, Ingredient, Input, Json, Latency, Level, Scenario, TimedInput};
use crate::worlds::world_named;

const LATENCIES_MS: [f64; 4] = [0.0, 130.0, 500.0, 1000.0];
/// Short enough to read out.
const SEEDS: u64 = 100_000;

/// One scenario of a hunt.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Recipe {
    pub seed: u64,
    /// For each axis. Level 0 is the mildest, and counts as leaving the ingredient out.
    pub levels: Vec<usize>,
}

pub struct Space {
    base: Scenario,
    axes: Vec<Axis>,
    /// The scenario that the hunt was given.
    pub start: Recipe,
}

struct Axis {
    choices: Vec<Choice>,
    scale: Scale,
}

/// How the levels of an axis relate to one another.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// More or less of one thing, such as traffic.
    Amount { harshest: usize },
    /// Different things, such as rain and fog. One is no stand-in for another.
    Kinds,
    /// An event's times, of which none is milder than another.
    Times,
}

struct Choice {
    change: Change,
    words: String,
}

enum Change {
    Nothing,
    Setting(&'static str, Value),
    Event(TimedInput),
    Latency(Latency),
    Shuffle,
}

impl Recipe {
    pub fn with(&self, axis: usize, level: usize) -> Self {
        let mut recipe = self.clone();
        recipe.levels[axis] = level;
        recipe
    }

    pub fn axes_in_use(&self) -> Vec<usize> {
        (0..self.levels.len()).filter(|&axis| self.levels[axis] > 0).collect()
    }
}

impl Space {
    pub fn new(base: Scenario, brain: &Brain) -> Result<Self, Problem> {
        let (world, latency, is_shuffled) = (base.world(), base.latency, base.shuffle_seed.is_some());
        let mut space = Self { start: Recipe { seed: base.seed, levels: Vec::new() }, axes: Vec::new(), base };
        for ingredient in world_named(world.name)?.ingredients() {
            match ingredient {
                Ingredient::Setting { key, levels } => space.add_setting(key, levels),
                Ingredient::Event { command, words, times_s } => {
                    let at = |at_s: &f64| {
                        let tick = (at_s * f64::from(world.steps_per_second)) as u32;
                        Choice::new(
                            Change::Event(TimedInput { tick, input: Input::Command(Json::of(&command)) }),
                            words,
                        )
                    };
                    let choices = [Choice::new(Change::Nothing, "")].into_iter().chain(times_s.iter().map(at));
                    space.add(choices.collect(), Scale::Times, 0);
                }
            }
        }
        if !world.freezes_while_deciding {
            let mut latencies = LATENCIES_MS.map(Latency::FixedMs).to_vec();
            let start = position_or_add(&mut latencies, |known| *known == latency, || latency);
            let choice = |latency: Latency| {
                Choice::new(Change::Latency(latency), format!("when answers take {} ms", latency.delay_ms(0.0)))
            };
            let scale = Scale::Amount { harshest: LATENCIES_MS.len() - 1 };
            space.add(latencies.into_iter().map(choice).collect(), scale, start);
        }
        if matches!(brain.kind, BrainKind::Model | BrainKind::Matcher) {
            let choices =
                vec![Choice::new(Change::Nothing, ""), Choice::new(Change::Shuffle, "when the options are shuffled")];
            space.add(choices, Scale::Amount { harshest: 1 }, is_shuffled.into());
        }
        Ok(space)
    }

    fn add(&mut self, choices: Vec<Choice>, scale: Scale, start: usize) {
        self.axes.push(Axis { choices, scale });
        self.start.levels.push(start);
    }

    /// The value in force is a level too, whether or not the world lists it.
    fn add_setting(&mut self, key: &'static str, mut levels: Vec<Level>) {
        let has_names = levels.iter().any(|level| level.value.is_string());
        let scale = if has_names { Scale::Kinds } else { Scale::Amount { harshest: levels.len() - 1 } };
        let in_force = &self.base.settings[key];
        let is_in_force = |level: &Level| {
            level.value == *in_force || level.value.is_number() && level.value.as_f64() == in_force.as_f64()
        };
        let start = position_or_add(&mut levels, is_in_force, || Level {
            value: in_force.clone(),
            words: format!("with {key} = {in_force}"),
        });
        self.add(
            levels.into_iter().map(|level| Choice::new(Change::Setting(key, level.value), level.words)).collect(),
            scale,
            start,
        );
    }

    pub fn axes(&self) -> usize {
        self.axes.len()
    }

    pub fn levels(&self, axis: usize) -> usize {
        self.axes[axis].choices.len()
    }

    pub fn scale(&self, axis: usize) -> Scale {
        self.axes[axis].scale
    }

    pub fn is_event(&self, axis: usize) -> bool {
        self.scale(axis) == Scale::Times
    }

    pub fn any_seed(rng: &mut ChaCha8Rng) -> u64 {
        rng.random_range(0..SEEDS)
    }

    /// The same recipe without the events that cannot happen in it, such as a hidden pedestrian with no parked van.
    pub fn possible(&self, mut recipe: Recipe) -> Result<Recipe, Problem> {
        let run = self.scenario(&recipe)?.episode(Brain::rules(), false)?;
        for (Axis { choices, .. }, level) in self.axes.iter().zip(&mut recipe.levels) {
            if matches!(&choices[*level].change, Change::Event(event) if run.check_event(&event.input).is_err()) {
                *level = 0;
            }
        }
        Ok(recipe)
    }

    pub fn scenario(&self, recipe: &Recipe) -> Result<Scenario, Problem> {
        let mut scenario = Scenario { seed: recipe.seed, shuffle_seed: None, ..self.base.clone() };
        let mut settings = (*scenario.settings).clone();
        for choice in self.chosen(recipe) {
            match &choice.change {
                Change::Nothing => {}
                Change::Setting(key, value) => settings[key] = value.clone(),
                Change::Event(event) => scenario.events.push(event.clone()),
                Change::Latency(latency) => scenario.latency = *latency,
                Change::Shuffle => scenario.shuffle_seed = Some(self.base.shuffle_seed.unwrap_or(recipe.seed)),
            }
        }
        scenario.events.sort_by_key(|event| event.tick);
        Ok(Scenario { settings: world_named(scenario.world().name)?.read_settings(&settings)?.0.into(), ..scenario })
    }

    /// The words of each ingredient that the recipe has.
    pub fn words(&self, recipe: &Recipe) -> Vec<String> {
        self.chosen(recipe)
            .zip(&recipe.levels)
            .filter(|(_, level)| **level > 0)
            .map(|(choice, _)| choice.words.clone())
            .collect()
    }

    /// Whether `recipe` has every ingredient of `part`.
    pub fn includes(&self, recipe: &Recipe, part: &Recipe) -> bool {
        let has =
            |axis: usize| recipe.levels[axis] == part.levels[axis] || self.is_event(axis) && recipe.levels[axis] > 0;
        part.axes_in_use().into_iter().all(has)
    }

    fn chosen(&self, recipe: &Recipe) -> impl Iterator<Item = &Choice> {
        self.axes.iter().zip(&recipe.levels).map(|(axis, &level)| &axis.choices[level])
    }
}

impl Choice {
    fn new(change: Change, words: impl Into<String>) -> Self {
        Self { change, words: words.into() }
    }
}

fn position_or_add<T>(items: &mut Vec<T>, is_it: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> usize {
    items.iter().position(is_it).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    })
}
