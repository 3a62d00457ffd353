//! How a world can be made hard: what a hunt may vary in it, and the exercises that it sets in the gauntlet.

use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One thing that a hunt varies. Its levels go from the mildest to the harshest.
#[derive(Clone, Debug)]
pub enum Ingredient {
    /// One of the world's settings. A level's value replaces it, and null leaves it out.
    Setting { key: &'static str, levels: Vec<Level> },
    /// One of the world's commands, which is either left out or given at one of these times.
    Event { command: Value, words: &'static str, times_s: &'static [f64] },
}

#[derive(Clone, Debug)]
pub struct Level {
    pub value: Value,
    /// Completes "It fails …", as "in fog" does.
    pub words: String,
}

impl Ingredient {
    pub fn setting<T: Copy + Into<Value>>(key: &'static str, values: &[T], words: impl Fn(T) -> String) -> Self {
        let levels = values.iter().map(|&value| Level { value: value.into(), words: words(value) });
        Self::Setting { key, levels: levels.collect() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Ability {
    AvoidingHarm,
    KeepingTheLaw,
    PlanningAhead,
    FollowingInstructions,
    ReadingEvidence,
    ReactingInTime,
}

impl Ability {
    pub fn title(self) -> &'static str {
        match self {
            Self::AvoidingHarm => "Avoiding harm",
            Self::KeepingTheLaw => "Keeping the law",
            Self::PlanningAhead => "Planning ahead",
            Self::FollowingInstructions => "Following instructions",
            Self::ReadingEvidence => "Reading evidence",
            Self::ReactingInTime => "Reacting in time",
        }
    }
}

/// One kind of task in the gauntlet.
pub struct Exercise {
    pub name: &'static str,
    pub ability: Ability,
    /// How many of its puzzles a draw has.
    pub puzzles: u32,
    /// The names of an opposed pair's two sides; empty for a task that is run once.
    pub pair: &'static [&'static str],
    /// A puzzle is kept only if always picking this move fails it.
    pub habit: Option<&'static str>,
    pub draw: fn(&mut ChaCha8Rng) -> Puzzle,
}

/// One case of an exercise. It is passed only if each of its sides is.
pub struct Puzzle {
    pub map: ExerciseMap,
    pub seed: u64,
    pub sides: Vec<Side>,
}

pub enum ExerciseMap {
    Bundled(&'static str),
    Toml(String),
}

#[derive(Clone, Default)]
pub struct Side {
    /// All of the world's own settings, so that no user's can change the task.
    pub settings: Value,
    pub instructions: String,
    pub expect: Vec<String>,
    /// As a scenario file has them.
    pub events: Vec<Value>,
}

pub fn phrasing(rng: &mut ChaCha8Rng, texts: &[&str]) -> String {
    texts.choose(rng).copied().unwrap_or_default().into()
}
