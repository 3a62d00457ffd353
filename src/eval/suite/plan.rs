//! A suite with every name looked up and every sweep laid out, so that each run has a number and a scenario.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::file::{MAX_RUNS, Seeds};
use super::require::Requirement;
use crate::input::{Problem, one_line, within};
use crate::sim::{
    Ability, Assist, Bound, Brain, BrainKind, Briefing, Json, Latency, Map, Scenario, TimedInput, Wording, WorldKind,
};
use crate::worlds::world_named;

pub const MAX_CONDITIONS: usize = 256;
pub const MAX_BRAINS: usize = 16;
pub const MAX_MAPS: usize = 1000;

/// An evaluation's folder keeps its plan, so that it can be verified and compared without its suite.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    pub title: String,
    /// For the gauntlet, which spans the worlds, these two are `gauntlet` and its version.
    pub world: String,
    pub rules_version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gauntlet: Option<Edition>,
    pub maps: Vec<PlannedMap>,
    pub seeds: Seeds,
    pub conditions: Vec<Condition>,
    /// The controls from the weakest up, then the models. Each is compared against those before it.
    pub brains: Vec<BrainVariant>,
    pub requirements: Vec<Requirement>,
}

/// Which gauntlet a plan is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition {
    pub version: u32,
    pub draw: u64,
    /// False if only the first puzzles of each exercise were set.
    pub is_whole: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlannedMap {
    pub name: String,
    pub sha256: String,
    /// Only if it is not the plan's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub world: Option<String>,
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
    #[serde(default, skip_serializing_if = "Briefing::is_advice")]
    pub briefing: Briefing,
    /// What it tests, in the gauntlet. The two sides of a pair have one `family`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ability: Option<Ability>,
    /// A condition with cases runs each of them once, and not the plan's maps and seeds. All of a plan's have some, or none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
}

/// One scenario of a condition that lists them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    /// An index into the plan's maps.
    pub map: usize,
    pub seed: u64,
    pub shuffle_seed: Option<u64>,
    pub instructions: String,
    pub expect: Vec<Bound>,
    pub events: Vec<TimedInput>,
    pub settings: Arc<Value>,
    /// Without it, the world's default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wording: Option<Arc<Wording>>,
}

impl Case {
    pub fn of(scenario: &Scenario, map: usize) -> Self {
        let Scenario { seed, shuffle_seed, instructions, expect, events, settings, .. } = scenario.clone();
        Self { map, seed, shuffle_seed, instructions, expect, events, settings, wording: None }
    }
}

impl Condition {
    /// A condition with no cases yet, which shares all that it can with `like`.
    pub fn listing(name: String, like: &Scenario) -> Self {
        Self {
            family: name.clone(),
            name,
            maps: Vec::new(),
            assist: like.assist,
            briefing: like.briefing,
            latency_ms: like.latency,
            instructions: String::new(),
            expect: Vec::new(),
            must_succeed: like.must_succeed,
            events: Vec::new(),
            settings: Arc::new(json!({})),
            ability: None,
            cases: Vec::new(),
        }
    }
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
        Self { name: map.source().name.clone(), sha256: map.source().sha256.clone(), world: None, loaded: Some(map) }
    }
}

impl Plan {
    pub fn check_size(&self) -> Result<(), Problem> {
        within("maps", self.maps.len(), 1..=MAX_MAPS)?;
        within("conditions", self.conditions.len(), 1..=MAX_CONDITIONS)?;
        within("brains", self.brains.len(), 1..=MAX_BRAINS)?;
        if self.conditions.iter().flat_map(|condition| &condition.cases).any(|case| case.map >= self.maps.len()) {
            return Err(Problem::at("cases", "one of them names a map that is not listed"));
        }
        match self.size() {
            0 => Err(Problem::at("seeds", "there are none; use 1 or more")),
            1..=MAX_RUNS => Ok(()),
            runs => Err(Problem::new(format!("it comes to {runs} runs; use fewer seeds, for {MAX_RUNS} at most"))),
        }
    }

    /// The most runs that it can have.
    pub fn size(&self) -> u64 {
        self.seeds.count().saturating_mul(self.trials_per_seed() * self.runs_per_trial())
    }

    pub fn lists_cases(&self) -> bool {
        self.conditions.iter().any(|condition| !condition.cases.is_empty())
    }

    pub fn world_of(&self, map: &PlannedMap) -> Result<&'static dyn WorldKind, Problem> {
        world_named(map.world.as_ref().unwrap_or(&self.world))
    }

    pub fn trial_of(&self, id: RunId) -> u64 {
        id.number / self.runs_per_trial()
    }

    fn trials_per_seed(&self) -> u64 {
        if self.lists_cases() { 1 } else { self.maps.len() as u64 }
    }

    fn runs_per_trial(&self) -> u64 {
        (self.conditions.len() * self.brains.len()) as u64
    }

    /// The shard's trials. A trial is one map and seed, or each condition's nth case, with every condition and brain.
    pub fn trials(&self, shard: Shard) -> impl Iterator<Item = u64> + Send + use<> {
        let count = self.seeds.count() * self.trials_per_seed();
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
        let (condition, brain) = (offset / self.brains.len(), offset % self.brains.len());
        if self.lists_cases() {
            let case = self.conditions[condition].cases.get(usize::try_from(trial).ok()?)?;
            return Some(RunId { number, seed: case.seed, map: case.map, condition, brain });
        }
        let (seed_index, map) = (trial / self.maps.len() as u64, (trial % self.maps.len() as u64) as usize);
        let exists = seed_index < self.seeds.count() && self.conditions[condition].maps.contains(&self.maps[map].name);
        exists.then(|| RunId { number, seed: self.seeds.nth(seed_index), map, condition, brain })
    }

    pub fn scenario(&self, id: RunId) -> Result<Scenario, Problem> {
        let (map, condition, brain) = (&self.maps[id.map], &self.conditions[id.condition], &self.brains[id.brain]);
        let gone = || Problem::new(format!("the map {} is missing or has changed", one_line(&map.name, 80)));
        let swept = Scenario {
            map: map.loaded.clone().ok_or_else(gone)?,
            seed: id.seed,
            assist: condition.assist,
            briefing: condition.briefing,
            instructions: condition.instructions.clone(),
            settings: condition.settings.clone(),
            wording: brain.wording.clone(),
            // Runs that shared their shuffles would count the same evidence twice.
            shuffle_seed: brain.shuffled.then_some(id.number),
            latency: condition.latency_ms,
            events: condition.events.clone(),
            expect: condition.expect.clone(),
            must_succeed: condition.must_succeed,
        };
        let Some(case) = condition.cases.get(self.trial_of(id) as usize) else { return Ok(swept) };
        let Case { shuffle_seed, instructions, expect, events, settings, wording, .. } = case.clone();
        let wording = wording.map_or_else(|| self.world_of(map).map(|world| world.default_wording().into()), Ok)?;
        Ok(Scenario { shuffle_seed, instructions, expect, events, settings, wording, ..swept })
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
        let is_advice = self.conditions.iter().all(|condition| condition.briefing.is_advice());
        let in_use = |wording: &Wording| if is_advice { wording.for_advice() } else { wording.clone() };
        let wordings: Vec<_> =
            self.brains.iter().filter(|b| b.is_model()).map(|model| in_use(&model.wording)).collect();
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
        let mut parts = json!({
            "name": name, "assist": assist, "latency_ms": latency, "instructions": instructions, "expect": expect,
            "must_succeed": must_succeed, "events": events, "settings": settings,
        });
        if !condition.briefing.is_advice() || !condition.cases.is_empty() {
            parts["briefing and cases"] =
                json!([condition.briefing, condition.ability, condition.family, condition.cases]);
        }
        json!([parts, condition.maps.iter().map(index).collect::<Vec<_>>()])
    }
}

pub fn short_hash(part: Value) -> String {
    hex::encode(&Sha256::digest(Json::of(&part).text())[..8])
}
