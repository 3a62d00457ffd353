//! A suite with every name looked up and every sweep laid out, so that each run has a number.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Latency;
use super::bound::Bound;
use super::evidence::check_figure;
use super::require::Requirement;
use super::suite::{MAX_RUNS, OptionOrder, Scenario, Seeds, Suite};
use crate::brain::Brains;
use crate::config::{Settings, WorldConfig, read_wording};
use crate::input::{Problem, one_line, within};
use crate::maps::Catalogue;
use crate::sim::{
    Assist, Brain, BrainKind, Input, Json, Map, RefusalCode, RequestCap, Setup, TimedInput, Wording, WorldInfo,
};

const MAX_CONDITIONS: usize = 256;
const MAX_CONTENDERS: usize = 16;
const MAX_MAPS: usize = 1000;

pub struct Plan {
    pub name: String,
    pub title: String,
    pub world: &'static WorldInfo,
    pub maps: Vec<Arc<dyn Map>>,
    pub seeds: Seeds,
    pub conditions: Vec<Condition>,
    /// Random, Rules, then the models. Each is compared against those before it.
    pub contenders: Vec<Contender>,
    pub requirements: Vec<Requirement>,
}

/// One combination of all that is swept and that every brain faces alike.
#[derive(Clone, Debug, Serialize)]
pub struct Condition {
    pub name: String,
    /// The name without the latency.
    #[serde(skip)]
    pub family: String,
    pub assist: Assist,
    pub latency_ms: Latency,
    pub instructions: String,
    pub expect: Vec<Bound>,
    pub must_succeed: bool,
    pub events: Vec<TimedInput>,
    pub settings: Arc<Value>,
    /// Indices into the plan's maps.
    #[serde(skip)]
    pub maps: Vec<usize>,
    #[serde(skip)]
    pub request_cap: RequestCap,
}

/// A brain with one wording and one order of options.
#[derive(Debug, Serialize)]
pub struct Contender {
    pub name: String,
    pub brain: Brain,
    pub wording: Arc<Wording>,
    pub shuffled: bool,
}

/// One run's place in a plan.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub number: u64,
    pub seed: u64,
    pub map: usize,
    pub condition: usize,
    pub contender: usize,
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

impl Contender {
    pub fn is_model(&self) -> bool {
        self.brain.kind == BrainKind::Model
    }
}

impl Plan {
    /// Finds all that is wrong with a suite, so that nothing is spent on it.
    pub fn new(suite: &Suite, settings: &Settings, brains: &Brains) -> Result<Self, Problem> {
        let world = suite.world.info();
        let config = settings.world(world);
        let mut maps = Maps { suite, catalogue: Catalogue::new(settings), found: Vec::new() };
        let conditions = conditions(suite, config, &mut maps)?;
        let contenders = contenders(suite, config, brains)?;
        let requirements = Requirement::read_all(&suite.require, &contenders).map_err(|p| p.under("require"))?;
        let (name, title, seeds) = (suite.name.clone(), suite.title.clone(), suite.seeds.clone());
        let plan = Self { name, title, world, maps: maps.found, seeds, conditions, contenders, requirements };
        let places = plan.seeds.count().saturating_mul(plan.maps.len() as u64 * plan.places_per_trial());
        if !(1..=MAX_RUNS).contains(&places) {
            return Err(Problem::new(format!("it comes to {places} runs; use fewer seeds, for 1 to {MAX_RUNS}")));
        }
        plan.conditions.iter().enumerate().try_for_each(|(index, condition)| plan.rehearse(index, condition))?;
        Ok(plan)
    }

    fn rehearse(&self, index: usize, condition: &Condition) -> Result<(), Problem> {
        for &map in &condition.maps {
            let setup = self.setup(Slot { number: 0, seed: self.seeds.nth(0), map, condition: index, contender: 0 });
            let blame = |problem| Problem::new(format!("map {}: {problem}", self.maps[map].source().name));
            let mut run = self.maps[map].episode(setup, false).map_err(blame)?;
            let result = run.result();
            let unknown = |problem: Problem| Problem::new(format!("scenario {}: {problem}", condition.name));
            condition.expect.iter().try_for_each(|bound| check_figure(&bound.figure, &result)).map_err(unknown)?;
            for event in &condition.events {
                // The world may refuse an event now and take it at its time, but not one that it cannot read.
                if let Some(refusal) =
                    run.feed(event.input.clone(), &mut Vec::new()).err().filter(|r| r.code != RefusalCode::Refused)
                {
                    return Err(Problem::at("events", refusal));
                }
            }
        }
        Ok(())
    }

    fn places_per_trial(&self) -> u64 {
        (self.conditions.len() * self.contenders.len()) as u64
    }

    /// The shard's trials. A trial is one map and seed, with every condition and contender.
    pub fn trials(&self, shard: Shard) -> impl Iterator<Item = u64> + Send + use<> {
        let count = self.seeds.count() * self.maps.len() as u64;
        (shard.number - 1..count).step_by(usize::try_from(shard.count).unwrap_or(usize::MAX))
    }

    pub fn slots_of(&self, trial: u64) -> impl Iterator<Item = Slot> + Send {
        let places = self.places_per_trial();
        (trial * places..(trial + 1) * places).filter_map(|number| self.slot(number))
    }

    pub fn slots(&self, shard: Shard) -> impl Iterator<Item = Slot> + Send {
        self.trials(shard).flat_map(|trial| self.slots_of(trial))
    }

    /// None for a number past the end, or for a scenario on a map that is not its own.
    pub fn slot(&self, number: u64) -> Option<Slot> {
        let (trial, place) = (number / self.places_per_trial(), (number % self.places_per_trial()) as usize);
        let (seed_index, map) = (trial / self.maps.len() as u64, (trial % self.maps.len() as u64) as usize);
        let (condition, contender) = (place / self.contenders.len(), place % self.contenders.len());
        let exists = seed_index < self.seeds.count() && self.conditions[condition].maps.contains(&map);
        exists.then(|| Slot { number, seed: self.seeds.nth(seed_index), map, condition, contender })
    }

    pub fn setup(&self, slot: Slot) -> Setup {
        let (condition, contender) = (&self.conditions[slot.condition], &self.contenders[slot.contender]);
        Setup {
            seed: slot.seed,
            assist: condition.assist,
            brain: contender.brain.clone(),
            instructions: condition.instructions.clone(),
            settings: condition.settings.clone(),
            wording: contender.wording.clone(),
            epoch: 0,
            // Runs that shared their shuffles would count the same evidence twice.
            shuffle_seed: contender.shuffled.then_some(slot.number),
        }
    }

    /// A hash of each part that decides what the runs are. Titles and requirements may change freely.
    pub fn fingerprint(&self) -> Value {
        let hash = |part: Value| hex::encode(&Sha256::digest(Json::of(&part).text())[..8]);
        let maps: Vec<_> = self.maps.iter().map(|map| [&map.source().name, &map.source().sha256]).collect();
        let brains: Vec<_> = self.contenders.iter().map(|c| (&c.name, &c.brain, c.shuffled)).collect();
        let models = self.contenders.iter().filter(|contender| contender.is_model());
        let conditions: Vec<_> = self.conditions.iter().map(|c| (c, &c.maps)).collect();
        json!({
            "world or its rules": hash(json!([self.world.name, self.world.rules_version])),
            "maps": hash(json!(maps)),
            "seeds": hash(json!(self.seeds)),
            "brains": hash(json!(brains)),
            "wordings": hash(json!(models.map(|contender| &contender.wording).collect::<Vec<_>>())),
            "assist, latency, instructions, events or settings": hash(json!(conditions)),
        })
    }
}

/// The maps that a suite's conditions use, each once.
struct Maps<'a> {
    suite: &'a Suite,
    catalogue: Catalogue,
    found: Vec<Arc<dyn Map>>,
}

impl Maps<'_> {
    fn indices(&mut self, names: &[String]) -> Result<Vec<usize>, Problem> {
        let mut indices = Vec::new();
        for name in names {
            let map = self.catalogue.find_or_read(Some(self.suite.world.info()), &self.suite.locate(name))?;
            let (name, known) = (&map.source().name, self.found.len());
            let index = self.found.iter().position(|found| found.source().name == *name).unwrap_or(known);
            if indices.contains(&index) || self.found.get(index).is_some_and(|found| found.source() != map.source()) {
                return Err(Problem::new(format!("two maps are called {name}; keep one, or rename a file")));
            }
            indices.push(index);
            self.found.extend((index == known).then_some(map));
            within("", self.found.len(), 1..=MAX_MAPS)?;
        }
        Ok(indices)
    }
}

fn or_default<T: Clone>(given: &[T], default: T) -> Vec<T> {
    if given.is_empty() { vec![default] } else { given.to_vec() }
}

fn conditions(suite: &Suite, config: &WorldConfig, maps: &mut Maps) -> Result<Vec<Condition>, Problem> {
    let plain = Scenario { instructions: config.instructions.clone(), ..Scenario::default() };
    let (scenarios, assists) = (or_default(&suite.scenarios, plain), or_default(&suite.assists, config.assist));
    let tables = or_default(&suite.settings, Default::default());
    let latencies = or_default(&suite.latencies, Latency::FixedMs(0.0));
    let sizes = [scenarios.len(), tables.len(), suite.schedules.len(), assists.len(), latencies.len()];
    let count = sizes.into_iter().fold(1, usize::saturating_mul);
    if count > MAX_CONDITIONS {
        return Err(Problem::new(format!("its lists combine to {count} conditions; sweep {MAX_CONDITIONS} at most")));
    }
    let suite_maps = or_default(&suite.maps, config.map.clone());
    if !suite.maps.is_empty() {
        maps.indices(&suite_maps).map_err(|problem| problem.under("maps"))?;
    }
    let mut conditions = Vec::new();
    for number in 0..count {
        let pick = |axis: usize| number / sizes[axis + 1..].iter().product::<usize>() % sizes[axis];
        let (scenario, table, schedule) = (&scenarios[pick(0)], &tables[pick(1)], &suite.schedules[pick(2)]);
        let (assist, latency) = (assists[pick(3)], latencies[pick(4)]);
        let mut merged = config.settings.as_object().cloned().unwrap_or_default();
        merged.extend(table.clone().into_iter().chain(scenario.settings.clone()));
        let (settings, request_cap) = suite.world.read_settings(&merged.into()).map_err(|p| p.under("settings"))?;
        let mut events = [&schedule[..], &scenario.events].concat();
        events.sort_by_key(|event| event.tick);
        let words = [
            (sizes[0] > 1 || !scenario.expect.is_empty()).then(|| scenario.name.clone()),
            (sizes[1] > 1).then(|| table_name(table)),
            (sizes[2] > 1).then(|| schedule_name(schedule, suite.world.info())),
            (sizes[3] > 1 || count == sizes[4]).then(|| format!("{assist:?}").to_lowercase()),
        ];
        let family = words.into_iter().flatten().collect::<Vec<_>>().join(", ");
        conditions.push(Condition {
            name: match latency {
                _ if sizes[4] == 1 => family.clone(),
                Latency::FixedMs(ms) => format!("{family}, {ms} ms"),
                Latency::Measured => format!("{family}, measured latency"),
            },
            family,
            assist,
            latency_ms: latency,
            instructions: scenario.instructions.clone(),
            expect: scenario.expect.clone(),
            must_succeed: !scenario.waives_success,
            events,
            settings: settings.into(),
            maps: (maps.indices(if scenario.maps.is_empty() { &suite_maps } else { &scenario.maps }))
                .map_err(|problem| problem.under("maps"))?,
            request_cap,
        });
    }
    distinct("conditions", conditions.iter().map(|condition| &condition.name))?;
    Ok(conditions)
}

fn table_name(table: &serde_json::Map<String, Value>) -> String {
    let pairs = table.iter().map(|(key, value)| format!("{key}={}", value.to_string().trim_matches('"')));
    if table.is_empty() { "default settings".into() } else { pairs.collect::<Vec<_>>().join(" ") }
}

fn schedule_name(events: &[TimedInput], world: &WorldInfo) -> String {
    let words = events.iter().map(|event| {
        let what = match &event.input {
            Input::SetInstructions(text) => format!("\"{}\"", one_line(text, 40)),
            Input::Command(command) => {
                let mut fields = command.value().as_object().cloned().unwrap_or_default();
                let kind = fields.remove("type").unwrap_or_default().as_str().unwrap_or_default().to_owned();
                if fields.is_empty() { kind } else { format!("{kind} {}", table_name(&fields)) }
            }
            _ => String::new(),
        };
        format!("{what} at {} s", world.seconds(event.tick))
    });
    if events.is_empty() { "no events".into() } else { words.collect::<Vec<_>>().join(" and ") }
}

fn contenders(suite: &Suite, config: &WorldConfig, brains: &Brains) -> Result<Vec<Contender>, Problem> {
    let find = |name: &String| {
        let found = brains.all().map(|(brain, _)| brain).find(|brain| brain.name.eq_ignore_ascii_case(name.trim()));
        found.map_or_else(|| brains.named(name).map_err(|refusal| Problem::at("brains", refusal)), Ok)
    };
    let mut chosen: Vec<Brain> = suite.brains.iter().map(find).collect::<Result<_, _>>()?;
    if chosen.is_empty() {
        return Err(Problem::at("brains", "is missing; add a line like brains = [\"rules\", \"random\", \"jev\"]"));
    }
    chosen.sort_by_key(|brain| (brain.kind == BrainKind::Model, brain.kind == BrainKind::Rules));
    let mut wordings = Vec::new();
    for name in &suite.wordings {
        let wording = match name.eq_ignore_ascii_case("default") {
            true => suite.world.default_wording(),
            false => read_wording(suite.world, Path::new(&suite.locate(name))).map_err(|p| p.under("wordings"))?,
        };
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        wordings.push((if wordings.is_empty() { String::new() } else { format!("/{stem}") }, Arc::new(wording)));
    }
    let wordings = or_default(&wordings, (String::new(), config.wording.clone()));
    let orders = or_default(&suite.option_orders, OptionOrder::Written);
    let mut contenders = Vec::new();
    for brain in chosen {
        // The controls read nothing, so one wording and one order do for them.
        let is_model = brain.kind == BrainKind::Model;
        let variants = wordings.iter().flat_map(|wording| orders.iter().map(move |order| (wording, order)));
        for ((suffix, wording), order) in variants.take(if is_model { usize::MAX } else { 1 }) {
            let shuffled = is_model && *order == OptionOrder::Shuffled;
            let name = format!("{}{suffix}{}", brain.name, if shuffled && orders.len() > 1 { "/shuffled" } else { "" });
            contenders.push(Contender { name, brain: brain.clone(), wording: wording.clone(), shuffled });
        }
    }
    if contenders.len() > MAX_CONTENDERS {
        let count = contenders.len();
        return Err(Problem::at(
            "brains",
            format!("with wordings and orders they are {count}; use {MAX_CONTENDERS} at most"),
        ));
    }
    distinct("brains", contenders.iter().map(|contender| &contender.name))?;
    Ok(contenders)
}

fn distinct<'a>(what: &str, mut names: impl Iterator<Item = &'a String>) -> Result<(), Problem> {
    let mut seen = BTreeSet::new();
    let twice = names.find(|name| !seen.insert(*name));
    twice.map_or(Ok(()), |name| Err(Problem::new(format!("two {what} would be called \"{name}\"; rename or drop one"))))
}
