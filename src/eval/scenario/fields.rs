//! The keys that scenario files and suites share, as people write them.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::config::read_wording;
use crate::input::{Problem, one_line, typed, within, word};
use crate::maps::names_a_file;
use crate::sim::{Input, Json, MAX_SIM_SECONDS, TimedInput, Wording, WorldInfo, WorldKind};
use crate::worlds::world_named;

pub const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_LIST_ITEMS: usize = 1000;

pub type Table = Map<String, Value>;

/// One value or a list of them.
pub fn items<T>(key: &str, value: &Value, read: impl Fn(&Value) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) if items.len() > MAX_LIST_ITEMS => {
            Err(Problem::at(key, format!("has {} entries; use {MAX_LIST_ITEMS} at most", items.len())))
        }
        Value::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| read(item).map_err(|problem| problem.under(&format!("{key}[{index}]"))))
            .collect(),
        one => Ok(vec![read(one).map_err(|problem| problem.under(key))?]),
    }
}

/// The same for values to sweep. A value given twice would count the same runs twice, and none would leave no runs.
pub fn list<T: PartialEq>(
    key: &str,
    value: &Value,
    read: impl Fn(&Value) -> Result<T, Problem>,
) -> Result<Vec<T>, Problem> {
    let values = items(key, value, read)?;
    match (0..values.len()).find(|&index| values[..index].contains(&values[index])) {
        Some(index) => Err(Problem::at(format!("{key}[{index}]"), "is given twice; keep one")),
        None if values.is_empty() && value.is_array() => {
            Err(Problem::at(key, "is empty; give a value, or leave it out"))
        }
        None => Ok(values),
    }
}

pub fn trimmed(value: &Value) -> Result<String, Problem> {
    Ok(typed::<String>(value)?.trim().to_owned())
}

pub fn keyword<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    word(value).map_err(|error| Problem::new(error.to_string().replace("unknown variant", "unknown value")))
}

pub fn world(name: &str) -> Result<&'static dyn WorldKind, Problem> {
    if name.trim().is_empty() {
        return Err(Problem::at("world", "is missing; begin the file with a line like world = \"NAME\""));
    }
    world_named(name).map_err(|problem| problem.under("world"))
}

/// A file that another file names is looked for beside it, and then from the working directory.
pub fn locate(folder: &Path, name: &str) -> String {
    let beside = folder.join(name);
    if beside.is_file() { beside.to_string_lossy().into() } else { name.into() }
}

pub fn no_map_file(key: &str, map: &str) -> Result<(), Problem> {
    let problem = Problem::at(key, "cannot be a file here; give the name of one of the server's maps");
    if names_a_file(map.trim()) { Err(problem) } else { Ok(()) }
}

pub fn no_wording_file(key: &str, wording: &str) -> Result<(), Problem> {
    let problem = Problem::at(key, "cannot be a file here; use \"default\", or leave it out");
    if wording.trim().eq_ignore_ascii_case("default") { Ok(()) } else { Err(problem) }
}

/// `default`, or a file.
pub fn wording(world: &dyn WorldKind, folder: &Path, name: &str) -> Result<Wording, Problem> {
    if name.eq_ignore_ascii_case("default") {
        return Ok(world.default_wording());
    }
    read_wording(world, Path::new(&locate(folder, name)))
}

/// The settings in force, with the keys of each table replacing theirs.
pub fn settings(world: &dyn WorldKind, in_force: &Value, tables: &[&Table]) -> Result<Value, Problem> {
    let mut merged = in_force.as_object().cloned().unwrap_or_default();
    tables.iter().for_each(|&table| merged.extend(table.clone()));
    Ok(world.read_settings(&merged.into()).map_err(|problem| problem.under("settings"))?.0)
}

/// `at_s`, and one of the messages that a page could send.
pub fn event(value: &Value, world: &WorldInfo) -> Result<TimedInput, Problem> {
    #[derive(Deserialize)]
    struct Event {
        at_s: f64,
        #[serde(rename = "type", deserialize_with = "word")]
        kind: String,
        #[serde(flatten)]
        fields: Table,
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
    Ok(TimedInput { tick: (at_s * f64::from(world.steps_per_second)).round() as u32, input })
}

/// The table that `event` reads.
pub fn event_table(event: &TimedInput, world: &WorldInfo) -> Table {
    let mut table = match &event.input {
        Input::SetInstructions(text) => {
            Table::from_iter([("type".into(), "set_instructions".into()), ("text".into(), text.as_str().into())])
        }
        Input::Command(command) => command.value().as_object().cloned().unwrap_or_default(),
        _ => Table::new(),
    };
    table.insert("at_s".into(), world.seconds(event.tick).into());
    table
}
