//! The suite file, as people write it. Every key but `world` may be left out, and most take one value or a list.

use std::path::{Path, PathBuf};

use rust_embed::Embed;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Latency;
use super::bound::Bound;
use crate::input::{Problem, known_version, one_line, plain_name, read_limited, read_toml, typed, within, word};
use crate::sim::{
    Assist, Input, Json, MAX_INSTRUCTION_CHARS, MAX_SEED, MAX_SIM_SECONDS, TimedInput, WorldKind, check_instructions,
};
use crate::worlds::world_named;

const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_LIST_ITEMS: usize = 1000;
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
    latency_ms: Value,
    instructions: Value,
    events: Value,
    settings: Value,
    scenarios: Value,
    require: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct ScenarioTable {
    name: String,
    instructions: String,
    expect: Value,
    must_succeed: Option<bool>,
    #[serde(alias = "map")]
    maps: Value,
    events: Value,
    settings: Map<String, Value>,
}

/// An empty list means that the suite does not say.
pub struct Suite {
    pub name: String,
    pub title: String,
    pub world: &'static dyn WorldKind,
    pub maps: Vec<String>,
    pub brains: Vec<String>,
    pub seeds: Seeds,
    pub wordings: Vec<String>,
    pub option_orders: Vec<OptionOrder>,
    pub assists: Vec<Assist>,
    pub latencies: Vec<Latency>,
    pub schedules: Vec<Vec<TimedInput>>,
    pub settings: Vec<Map<String, Value>>,
    /// Plain instructions come first, as scenarios that expect nothing.
    pub scenarios: Vec<Scenario>,
    pub require: Map<String, Value>,
    folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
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

/// An instruction, and what code checks to see that it was followed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub name: String,
    pub instructions: String,
    pub expect: Vec<Bound>,
    /// True where obeying means giving up the world's own goal.
    pub waives_success: bool,
    pub maps: Vec<String>,
    pub events: Vec<TimedInput>,
    pub settings: Map<String, Value>,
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
        let (path, name) = (Path::new(name_or_path), name_or_path.trim().to_lowercase().replace('_', "-"));
        let bundled = Self::bundled_names().contains(&name).then(|| Bundled::get(&format!("{name}.toml"))).flatten();
        let (path, bytes) = match bundled.filter(|_| !path.is_file()) {
            Some(file) => (Path::new(&name), file.data.into_owned()),
            None if path.exists() => (path, read_limited(path, MAX_FILE_BYTES).map_err(Problem::new)?),
            None => {
                let names = Self::bundled_names().join(", ");
                return Err(Problem::new(format!("there is no such file or suite; the bundled suites are {names}")));
            }
        };
        Self::parse(&bytes, path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self, Problem> {
        let file: SuiteFile = read_toml(bytes)?;
        known_version(file.version, FORMAT_VERSION)?;
        within("title (its length)", file.title.chars().count(), 0..=200)?;
        if file.world.trim().is_empty() {
            return Err(Problem::at("world", "is missing; begin the file with a line like world = \"flight\""));
        }
        let world = world_named(&file.world).map_err(|problem| problem.under("world"))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut scenarios = list("instructions", &file.instructions, plain_instructions)?;
        for (index, plain) in scenarios.iter_mut().enumerate() {
            plain.name = format!("instructions {}", index + 1);
        }
        scenarios.extend(list("scenarios", &file.scenarios, |value| scenario(value, world))?);
        let is_swept = file.events.as_array().is_some_and(|items| items.first().is_some_and(Value::is_array));
        Ok(Self {
            title: if file.title.trim().is_empty() { name.clone() } else { file.title.trim().into() },
            name,
            world,
            maps: list("maps", &file.maps, trimmed)?,
            brains: list("brains", &file.brains, keyword)?,
            seeds: Seeds::read(&file.seeds)?,
            wordings: list("wordings", &file.wordings, trimmed)?,
            option_orders: list("option_order", &file.option_order, keyword)?,
            assists: list("assist", &file.assist, keyword)?,
            latencies: list("latency_ms", &file.latency_ms, latency)?,
            schedules: match is_swept {
                true => list("events", &file.events, |events| schedule("", events, world))?,
                false => vec![schedule("events", &file.events, world)?],
            },
            settings: list("settings", &file.settings, typed)?,
            scenarios,
            require: file.require,
            folder: path.parent().unwrap_or(Path::new("")).into(),
        })
    }

    /// A file that the suite names is looked for beside it, and then from the working directory.
    pub fn locate(&self, name: &str) -> String {
        let beside = self.folder.join(name);
        if beside.is_file() { beside.to_string_lossy().into() } else { name.into() }
    }
}

/// One value or a list of them. A value given twice would count the same runs twice.
pub fn list<T: PartialEq>(
    key: &str,
    value: &Value,
    read: impl Fn(&Value) -> Result<T, Problem>,
) -> Result<Vec<T>, Problem> {
    let items = match value {
        Value::Null => return Ok(Vec::new()),
        Value::Array(items) => items,
        one => return Ok(vec![read(one).map_err(|problem| problem.under(key))?]),
    };
    if !(1..=MAX_LIST_ITEMS).contains(&items.len()) {
        return Err(Problem::at(key, format!("has {} entries; use 1 to {MAX_LIST_ITEMS}", items.len())));
    }
    let mut values = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let key = format!("{key}[{index}]");
        let value = read(item).map_err(|problem| problem.under(&key))?;
        if values.contains(&value) {
            return Err(Problem::at(key, "is given twice; keep one"));
        }
        values.push(value);
    }
    Ok(values)
}

fn trimmed(value: &Value) -> Result<String, Problem> {
    Ok(typed::<String>(value)?.trim().to_owned())
}

fn keyword<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    word(value).map_err(|error| Problem::new(error.to_string().replace("unknown variant", "unknown value")))
}

fn latency(value: &Value) -> Result<Latency, Problem> {
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(Problem::new)
}

fn plain_instructions(value: &Value) -> Result<Scenario, Problem> {
    let instructions = trimmed(value)?;
    check_instructions(&instructions, MAX_INSTRUCTION_CHARS).map_err(|problem| Problem::new(problem.message))?;
    Ok(Scenario { instructions, ..Scenario::default() })
}

fn scenario(value: &Value, world: &dyn WorldKind) -> Result<Scenario, Problem> {
    let table: ScenarioTable = typed(value)?;
    plain_name("name", table.name.trim())?;
    check_instructions(&table.instructions, world.info().max_instruction_chars)?;
    let expect = list("expect", &table.expect, |value| trimmed(value)?.parse())?;
    if expect.is_empty() {
        return Err(Problem::at("expect", "is missing; give what code should check, such as \"max_altitude_m <= 4\""));
    }
    Ok(Scenario {
        name: table.name.trim().into(),
        instructions: table.instructions.trim().into(),
        expect,
        waives_success: table.must_succeed == Some(false),
        maps: list("maps", &table.maps, trimmed)?,
        events: schedule("events", &table.events, world)?,
        settings: table.settings,
    })
}

fn schedule(key: &str, value: &Value, world: &dyn WorldKind) -> Result<Vec<TimedInput>, Problem> {
    if value.as_array().is_some_and(Vec::is_empty) {
        return Ok(Vec::new());
    }
    list(key, value, |event| timed_event(event, world.info().steps_per_second))
}

/// `at_s`, and one of the messages that a page could send.
fn timed_event(value: &Value, steps_per_second: u32) -> Result<TimedInput, Problem> {
    #[derive(Deserialize)]
    struct Event {
        at_s: f64,
        #[serde(rename = "type", deserialize_with = "word")]
        kind: String,
        #[serde(flatten)]
        fields: Map<String, Value>,
    }
    let Event { at_s, kind, mut fields } = typed(value)?;
    within("at_s", at_s, 0.0..=MAX_SIM_SECONDS.into())?;
    let input = match (kind.as_str(), fields.get("text")) {
        ("set_instructions", Some(Value::String(text))) => Input::SetInstructions(text.clone()),
        ("set_instructions", _) => return Err(Problem::at("text", "is missing; give the instructions in quotes")),
        _ => {
            fields.insert("type".into(), one_line(&kind, 64).into());
            Input::Command(Json::of(&fields))
        }
    };
    Ok(TimedInput { tick: (at_s * f64::from(steps_per_second)).round() as u32, input })
}
