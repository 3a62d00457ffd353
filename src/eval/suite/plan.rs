//! A suite with every name looked up and every sweep laid out, so that each run has a number and a scenario.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::file::{MAX_RUNS, Seeds};
use super::require::Requirement;
use crate::input::{Problem, one_line, within};
use crate::sim::{Assist, Bound, Brain, BrainKind, Json, Latency, Map, Scenario, TimedInput, Wording};

pub const MAX_CONDITIONS: usize = 256;
pub const MAX_BRAINS: usize = 16;
pub const MAX_MAPS: usize = 1000;

/// An evaluation's folder keeps its plan, so that it can be verified and compared without its suite.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    pub title: String,
    pub world: String,
    pub rules_version: u32,
    pub maps: Vec<PlannedMap>,
    pub seeds: Seeds,
    pub conditions: Vec<Condition>,
    /// Random, Rules, then the models. Each is compared against those before it.
    pub brains: Vec<BrainVariant>,
    pub requirements: Vec<Requirement>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlannedMap {
    pub name: String,
    pub sha256: String,
    /// Comparing a folder's runs needs no map; running them again does.
    #[serde(skip)]
    pub loaded: Option<Arc<dyn Map>>,
}

/// One combination of all that is swept and that every brain faces alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Condition {
    pub name: String,
    /// The name without the latency.
    #[serde(default)]
    pub family: String,
    #[serde(default)]
    pub maps: Vec<String>,
    pub assist: Assist,
    pub latency_ms: Latency,
    pub instructions: String,
    pub expect: Vec<Bound>,
    pub must_succeed: bool,
    pub events: Vec<TimedInput>,
    pub settings: Arc<Value>,
}

/// A brain with one wording and one order of options.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrainVariant {
    pub name: String,
    pub brain: Brain,
    pub wording: Arc<Wording>,
    pub shuffled: bool,
}

/// One run of a plan: its number, its seed, and its indices into the plan's lists.
#[derive(Clone, Copy, Debug)]
pub struct RunId {
    pub number: u64,
    pub seed: u64,
    pub map: usize,
    pub condition: usize,
    pub brain: usize,
}

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Shard {
    pub number: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// For file names, so that shards can share a folder.
    pub fn suffix(self) -> String {
        if self == Self::WHOLE { String::new() } else { format!("-{}-of-{}", self.number, self.count) }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("use K/N with K from 1 to N, such as 2/4".into()),
        }
    }
}

impl BrainVariant {
    pub fn is_model(&self) -> bool {
        self.brain.kind == BrainKind::Model
    }
}

impl From<Arc<dyn Map>> for PlannedMap {
    fn from(map: Arc<dyn Map>) -> Self {
        Self { name: map.source().name.clone(), sha256: map.source().sha256.clone(), loaded: Some(map) }
    }
}

impl Plan {
    pub fn check_size(&self) -> Result<(), Problem> {
        within("maps", self.maps.len(), 1..=MAX_MAPS)?;
        within("conditions", self.conditions.len(), 1..=MAX_CONDITIONS)?;
        within("brains", self.brains.len(), 1..=MAX_BRAINS)?;
        match self.seeds.count().saturating_mul(self.maps.len() as u64 * self.runs_per_trial()) {
            1..=MAX_RUNS => Ok(()),
            runs => Err(Problem::new(format!("it comes to {runs} runs; use fewer seeds, for 1 to {MAX_RUNS}"))),
        }
    }

    fn runs_per_trial(&self) -> u64 {
        (self.conditions.len() * self.brains.len()) as u64
    }

    /// The shard's trials. A trial is one map and seed, with every condition and brain.
    pub fn trials(&self, shard: Shard) -> impl Iterator<Item = u64> + Send + use<> {
        let count = self.seeds.count() * self.maps.len() as u64;
        (shard.number - 1..count).step_by(usize::try_from(shard.count).unwrap_or(usize::MAX))
    }

    pub fn trial_at(&self, map: usize, seed: u64) -> Option<u64> {
        Some(self.seeds.index_of(seed)? * self.maps.len() as u64 + map as u64)
    }

    pub fn runs_of(&self, trial: u64) -> impl Iterator<Item = RunId> + Send {
        let runs = self.runs_per_trial();
        (trial * runs..(trial + 1) * runs).filter_map(|number| self.run(number))
    }

    pub fn runs(&self, shard: Shard) -> impl Iterator<Item = RunId> + Send {
        self.trials(shard).flat_map(|trial| self.runs_of(trial))
    }

    /// None for a number past the end, or for a condition on a map that is not its own.
    pub fn run(&self, number: u64) -> Option<RunId> {
        let (trial, offset) = (number / self.runs_per_trial(), (number % self.runs_per_trial()) as usize);
        let (seed_index, map) = (trial / self.maps.len() as u64, (trial % self.maps.len() as u64) as usize);
        let (condition, brain) = (offset / self.brains.len(), offset % self.brains.len());
        let exists = seed_index < self.seeds.count() && self.conditions[condition].maps.contains(&self.maps[map].name);
        exists.then(|| RunId { number, seed: self.seeds.nth(seed_index), map, condition, brain })
    }

    pub fn scenario(&self, id: RunId) -> Result<Scenario, Problem> {
        let (map, condition, brain) = (&self.maps[id.map], &self.conditions[id.condition], &self.brains[id.brain]);
        let gone = || Problem::new(format!("the map {} is missing or has changed", one_line(&map.name, 80)));
        Ok(Scenario {
            map: map.loaded.clone().ok_or_else(gone)?,
            seed: id.seed,
            assist: condition.assist,
            instructions: condition.instructions.clone(),
            settings: condition.settings.clone(),
            wording: brain.wording.clone(),
            // Runs that shared their shuffles would count the same evidence twice.
            shuffle_seed: brain.shuffled.then_some(id.number),
            latency: condition.latency_ms,
            events: condition.events.clone(),
            expect: condition.expect.clone(),
            must_succeed: condition.must_succeed,
        })
    }

    /// The run as messages name it.
    pub fn describe(&self, id: RunId) -> String {
        let (brain, map) = (&self.brains[id.brain].name, &self.maps[id.map].name);
        format!("{brain} on {map}, seed {}, {}", id.seed, self.conditions[id.condition].name)
    }

    /// What a run's scenario file and record are called.
    pub fn file_stem(&self, id: RunId) -> String {
        format!("{}-{}", self.brains[id.brain].brain.name, id.number)
    }

    /// A hash of each part that decides what the runs are. Titles and requirements may change freely. Journals store
    /// these, so what goes into them cannot change.
    pub fn fingerprint(&self) -> Value {
        let maps: Vec<_> = self.maps.iter().map(|map| [&map.name, &map.sha256]).collect();
        let brains: Vec<_> = self.brains.iter().map(|b| (&b.name, &b.brain, b.shuffled)).collect();
        let wordings: Vec<_> = self.brains.iter().filter(|b| b.is_model()).map(|model| &model.wording).collect();
        let conditions: Vec<_> = self.conditions.iter().map(|condition| self.hashed_form(condition)).collect();
        json!({
            "world or its rules": short_hash(json!([self.world, self.rules_version])),
            "maps": short_hash(json!(maps)),
            "seeds": short_hash(json!(self.seeds)),
            "brains": short_hash(json!(brains)),
            "wordings": short_hash(json!(wordings)),
            "assist, latency, instructions, events or settings": short_hash(json!(conditions)),
        })
    }

    fn hashed_form(&self, condition: &Condition) -> Value {
        let Condition { name, assist, instructions, expect, must_succeed, events, settings, .. } = condition;
        let latency = match condition.latency_ms {
            Latency::FixedMs(ms) => json!(ms),
            Latency::Measured { floor_ms: 0.0 } => json!("measured"),
            Latency::Measured { floor_ms } => json!({ "measured_from": floor_ms }),
        };
        let index = |name: &String| self.maps.iter().position(|map| map.name == *name);
        let parts = json!({
            "name": name, "assist": assist, "latency_ms": latency, "instructions": instructions, "expect": expect,
            "must_succeed": must_succeed, "events": events, "settings": settings,
        });
        json!([parts, condition.maps.iter().map(index).collect::<Vec<_>>()])
    }
}

pub fn short_hash(part: Value) -> String {
    hex::encode(&Sha256::digest(Json::of(&part).text())[..8])
}
