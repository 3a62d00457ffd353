//! The suite file, as people write it. Every key but `world` may be left out, and most take one value or a list.

use std::path::{Path, PathBuf};

use rust_embed::Embed;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::eval::scenario::fields::{self, MAX_FILE_BYTES, Table, keyword, list, trimmed};
use crate::input::{Problem, known_version, plain_name, read_limited, read_toml, typed, within};
use crate::sim::{
    Assist, Bound, Briefing, Latency, MAX_INSTRUCTION_CHARS, MAX_SEED, TimedInput, WorldInfo, WorldKind,
    check_instructions,
};

const FORMAT_VERSION: u32 = 1;
pub const MAX_RUNS: u64 = 10_000_000;
const DEFAULT_SEEDS: u64 = 20;

#[derive(Embed)]
#[folder = "config/suites"]
struct Bundled;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct SuiteFile {
    version: Option<u32>,
    title: String,
    world: String,
    #[serde(alias = "map")]
    maps: Value,
    #[serde(alias = "brain")]
    brains: Value,
    seeds: Value,
    #[serde(alias = "wording")]
    wordings: Value,
    option_order: Value,
    assist: Value,
    briefing: Value,
    latency_ms: Value,
    instructions: Value,
    events: Value,
    settings: Value,
    scenarios: Value,
    scenario_files: Value,
    require: Table,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct TaskTable {
    name: String,
    instructions: String,
    expect: Value,
    must_succeed: Option<bool>,
    #[serde(alias = "map")]
    maps: Value,
    events: Value,
    settings: Table,
}

/// An empty list means that the suite does not say.
pub struct Suite {
    /// Its file, or its name if it is bundled.
    pub path: PathBuf,
    pub name: String,
    pub title: String,
    pub world: &'static dyn WorldKind,
    pub maps: Vec<String>,
    pub brains: Vec<String>,
    pub seeds: Seeds,
    pub wordings: Vec<String>,
    pub option_orders: Vec<OptionOrder>,
    pub assists: Vec<Assist>,
    pub briefings: Vec<Briefing>,
    pub latencies: Vec<Latency>,
    pub schedules: Vec<Vec<TimedInput>>,
    pub settings: Vec<Table>,
    /// Plain instructions come first, as tasks that expect nothing.
    pub tasks: Vec<Task>,
    /// Whole scenarios, each run once. They take the place of every sweep.
    pub scenario_files: Vec<String>,
    pub require: Table,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Seeds {
    /// From 0.
    Count(u64),
    Listed(Vec<u64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OptionOrder {
    Written,
    Shuffled,
}

/// One of a suite's `[[scenarios]]`: an instruction, and what code checks to see that it was followed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub name: String,
    pub instructions: String,
    pub expect: Vec<Bound>,
    /// True where obeying means giving up the world's own goal.
    pub waives_success: bool,
    pub maps: Vec<String>,
    pub events: Vec<TimedInput>,
    pub settings: Table,
}

impl Seeds {
    pub fn count(&self) -> u64 {
        match self {
            Self::Count(count) => *count,
            Self::Listed(seeds) => seeds.len() as u64,
        }
    }

    pub fn nth(&self, index: u64) -> u64 {
        match self {
            Self::Count(_) => index,
            Self::Listed(seeds) => seeds[index as usize],
        }
    }

    pub fn index_of(&self, seed: u64) -> Option<u64> {
        match self {
            Self::Count(count) => (seed < *count).then_some(seed),
            Self::Listed(seeds) => seeds.iter().position(|&listed| listed == seed).map(|index| index as u64),
        }
    }

    fn read(value: &Value) -> Result<Self, Problem> {
        let seed = |value: &Value| typed(value).and_then(|seed| within("", seed, 0..=MAX_SEED).map(|()| seed));
        match value {
            Value::Null => Ok(Self::Count(DEFAULT_SEEDS)),
            Value::Array(_) => list("seeds", value, seed).map(Self::Listed),
            _ => {
                let count = typed(value).map_err(|problem| problem.under("seeds"))?;
                within("seeds", count, 1..=MAX_RUNS).map(|()| Self::Count(count))
            }
        }
    }
}

impl Suite {
    pub fn bundled_names() -> Vec<String> {
        Bundled::iter().map(|file| file.trim_end_matches(".toml").to_owned()).collect()
    }

    /// A file if there is one of that name, and else a bundled suite.
    pub fn load(name_or_path: &str) -> Result<Self, Problem> {
        let path = Path::new(name_or_path);
        match Self::bundled(name_or_path) {
            Ok(bundled) if !path.is_file() => Ok(bundled),
            Err(unknown) if !path.exists() => Err(unknown),
            _ => Self::parse(&read_limited(path, MAX_FILE_BYTES).map_err(Problem::new)?, path),
        }
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self, Problem> {
        let file: SuiteFile = read_toml(bytes)?;
        known_version(file.version, FORMAT_VERSION)?;
        within("title (its length)", file.title.chars().count(), 0..=200)?;
        let sweeps = [
            &file.maps,
            &file.seeds,
            &file.wordings,
            &file.option_order,
            &file.assist,
            &file.briefing,
            &file.latency_ms,
            &file.instructions,
            &file.events,
            &file.settings,
            &file.scenarios,
        ];
        if !file.scenario_files.is_null() && sweeps.iter().any(|sweep| !sweep.is_null()) {
            return Err(Problem::at(
                "scenario_files",
                "set all of a run; keep only world, title, brains and require beside them",
            ));
        }
        let world = fields::world(&file.world)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut tasks = list("instructions", &file.instructions, plain_instructions)?;
        for (index, plain) in tasks.iter_mut().enumerate() {
            plain.name = format!("instructions {}", index + 1);
        }
        tasks.extend(list("scenarios", &file.scenarios, |value| task(value, world.info()))?);
        let is_swept = file.events.as_array().is_some_and(|items| items.first().is_some_and(Value::is_array));
        Ok(Self {
            path: path.into(),
            title: if file.title.trim().is_empty() { name.clone() } else { file.title.trim().into() },
            name,
            world,
            maps: list("maps", &file.maps, trimmed)?,
            brains: list("brains", &file.brains, keyword)?,
            seeds: Seeds::read(&file.seeds)?,
            wordings: list("wordings", &file.wordings, trimmed)?,
            option_orders: list("option_order", &file.option_order, keyword)?,
            assists: list("assist", &file.assist, keyword)?,
            briefings: list("briefing", &file.briefing, keyword)?,
            scenario_files: list("scenario_files", &file.scenario_files, trimmed)?,
            latencies: list("latency_ms", &file.latency_ms, typed)?,
            schedules: match is_swept {
                true => list("events", &file.events, |events| schedule("", events, world.info()))?,
                false => vec![schedule("events", &file.events, world.info())?],
            },
            settings: list("settings", &file.settings, typed)?,
            tasks,
            require: file.require,
        })
    }

    /// For a file from someone who may not read the server's disk.
    pub fn uploaded(bytes: &[u8]) -> Result<Self, Problem> {
        let suite = Self::parse(bytes, Path::new("suite"))?;
        let mut maps = suite.maps.iter().chain(suite.tasks.iter().flat_map(|task| &task.maps));
        maps.try_for_each(|map| fields::no_map_file("maps", map))?;
        suite.wordings.iter().try_for_each(|wording| fields::no_wording_file("wordings", wording))?;
        if !suite.scenario_files.is_empty() {
            return Err(Problem::at("scenario_files", "cannot be used here; run this suite with `jevsim eval`"));
        }
        Ok(suite)
    }

    pub fn bundled(name: &str) -> Result<Self, Problem> {
        let name = name.trim().to_lowercase().replace('_', "-");
        let file = Self::bundled_names().contains(&name).then(|| Bundled::get(&format!("{name}.toml"))).flatten();
        let unknown = || {
            format!(
                "there is no such file or suite; the bundled suites are gauntlet, {}",
                Self::bundled_names().join(", ")
            )
        };
        Self::parse(&file.ok_or_else(|| Problem::new(unknown()))?.data, Path::new(&name))
    }

    /// Adds those of the brains that it does not have.
    pub fn add_brains(&mut self, names: &[String]) {
        for name in names.iter().map(|name| name.trim().to_lowercase()) {
            if !self.brains.contains(&name) {
                self.brains.push(name);
            }
        }
    }

    /// Where the files that it names are looked for first.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

fn plain_instructions(value: &Value) -> Result<Task, Problem> {
    let instructions = trimmed(value)?;
    check_instructions(&instructions, MAX_INSTRUCTION_CHARS).map_err(|problem| Problem::new(problem.message))?;
    Ok(Task { instructions, ..Task::default() })
}

fn task(value: &Value, world: &WorldInfo) -> Result<Task, Problem> {
    let table: TaskTable = typed(value)?;
    plain_name("name", table.name.trim())?;
    check_instructions(&table.instructions, world.max_instruction_chars)?;
    let expect = list("expect", &table.expect, typed)?;
    if expect.is_empty() {
        return Err(Problem::at("expect", "is missing; give what code should check, such as \"sim_seconds <= 60\""));
    }
    Ok(Task {
        name: table.name.trim().into(),
        instructions: table.instructions.trim().into(),
        expect,
        waives_success: table.must_succeed == Some(false),
        maps: list("maps", &table.maps, trimmed)?,
        events: schedule("events", &table.events, world)?,
        settings: table.settings,
    })
}

fn schedule(key: &str, value: &Value, world: &WorldInfo) -> Result<Vec<TimedInput>, Problem> {
    fields::items(key, value, |event| fields::event(event, world))
}
