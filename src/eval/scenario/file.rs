//! A scenario as a small TOML file. Every key but `world` may be left out, and the settings in force then fill it in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{self, MAX_FILE_BYTES, Table};
use crate::config::Settings;
use crate::input::{Problem, known_version, one_line, read_limited, read_toml, typed};
use crate::maps::Catalogue;
use crate::sim::{Latency, Map, MapSource, Scenario, Wording, WorldKind};
use crate::worlds::world_named;

const FORMAT_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ScenarioFile {
    version: Option<u32>,
    pub world: String,
    map: Option<String>,
    /// With it, no other map of the same name will do.
    map_sha256: Option<String>,
    seed: u64,
    assist: Option<String>,
    briefing: Option<String>,
    latency_ms: Option<Latency>,
    instructions: Option<String>,
    shuffle_seed: Option<u64>,
    expect: Option<Value>,
    must_succeed: Option<bool>,
    /// `default`, a file, or a table of the texts that replace the default ones.
    wording: Option<Value>,
    events: Option<Value>,
    settings: Table,
    #[serde(skip)]
    folder: PathBuf,
}

impl ScenarioFile {
    /// A file that names its world and nothing else.
    pub fn of_world(world: &str) -> Self {
        Self { world: world.into(), ..Self::default() }
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let file = Self::parse(&read_limited(path, MAX_FILE_BYTES).map_err(Problem::new)?)?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Self { map: file.map.map(|map| fields::locate(&folder, map.trim())), folder, ..file })
    }

    /// For a file from someone who may not read the server's disk.
    pub fn uploaded(bytes: &[u8]) -> Result<Self, Problem> {
        let file = Self::parse(bytes)?;
        file.map.iter().try_for_each(|map| fields::no_map_file("map", map))?;
        let wording = file.wording.as_ref().and_then(Value::as_str);
        wording.into_iter().try_for_each(|wording| fields::no_wording_file("wording", wording))?;
        Ok(file)
    }

    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let file: Self = read_toml(bytes)?;
        known_version(file.version, FORMAT_VERSION)?;
        Ok(Self { world: fields::world(&file.world)?.info().name.into(), ..file })
    }

    pub fn set_map(&mut self, name_or_path: &str) {
        (self.map, self.map_sha256) = (Some(name_or_path.into()), None);
    }

    /// Leaves one of the world's keys to the settings in force.
    pub fn forget(&mut self, key: &str) {
        match key {
            "map" | "bbox" => (self.map, self.map_sha256) = (None, None),
            "assist" => self.assist = None,
            "briefing" => self.briefing = None,
            "instructions" => self.instructions = None,
            "wording" => self.wording = None,
            _ => drop(self.settings.remove(key)),
        }
    }

    /// The map's name or file.
    pub fn map<'a>(&'a self, settings: &'a Settings) -> Result<&'a str, Problem> {
        Ok(self.map.as_deref().unwrap_or(&settings.world(fields::world(&self.world)?.info()).map))
    }

    pub fn scenario(&self, settings: &Settings, catalogue: &Catalogue) -> Result<Scenario, Problem> {
        let world = fields::world(&self.world)?;
        let plain = settings.world(world.info()).scenario(self.load_map(world, self.map(settings)?, catalogue)?);
        let assist = self.assist.as_deref().map(str::parse).transpose().map_err(|p: Problem| p.under("assist"))?;
        let briefing =
            self.briefing.as_deref().map(str::parse).transpose().map_err(|p: Problem| p.under("briefing"))?;
        let wording = self.wording.as_ref().map(|value| self.read_wording(world, value)).transpose();
        let [expect, events] = [&self.expect, &self.events].map(|value| value.as_ref().unwrap_or(&Value::Null));
        let mut events = fields::items("events", events, |event| fields::event(event, world.info()))?;
        events.sort_by_key(|event| event.tick);
        Ok(Scenario {
            seed: self.seed,
            assist: assist.unwrap_or(plain.assist),
            briefing: briefing.unwrap_or(plain.briefing),
            instructions: self.instructions.clone().unwrap_or(plain.instructions),
            settings: fields::settings(world, &plain.settings, &[&self.settings])?.into(),
            wording: wording.map_err(|problem| problem.under("wording"))?.map_or(plain.wording, Arc::new),
            shuffle_seed: self.shuffle_seed,
            latency: self.latency_ms.unwrap_or(plain.latency),
            events,
            expect: fields::items("expect", expect, typed)?,
            must_succeed: self.must_succeed.unwrap_or(plain.must_succeed),
            map: plain.map,
        })
    }

    fn read_wording(&self, world: &dyn WorldKind, value: &Value) -> Result<Wording, Problem> {
        match value {
            Value::Object(texts) => world.default_wording().overridden_by(Wording::from_table(texts.clone())?),
            name => fields::wording(world, &self.folder, &fields::trimmed(name)?),
        }
    }

    /// A scenario in an evaluation's folder can also use the copy of its map that is kept there.
    fn load_map(&self, world: &dyn WorldKind, name: &str, catalogue: &Catalogue) -> Result<Arc<dyn Map>, Problem> {
        let found = catalogue.find_or_read(Some(world.info()), name);
        let Some(sha256) = self.map_sha256.as_ref().map(|sha256| sha256.trim().to_lowercase()) else { return found };
        let copy = || {
            let bytes = read_limited(&self.folder.join("..").join(map_copy_path(name, &sha256)), MapSource::MAX_BYTES);
            world.load_map(MapSource::new(name, bytes.ok()?)).ok()
        };
        let is_meant = |map: &Arc<dyn Map>| map.source().sha256 == sha256;
        match found {
            Ok(map) if is_meant(&map) => Ok(map),
            other => copy().filter(is_meant).ok_or_else(|| {
                let fix = "delete this line to run it on the map as it is now";
                let changed = format!("the map {} has changed since the scenario was saved; {fix}", one_line(name, 80));
                other.err().unwrap_or(Problem::at("map_sha256", changed))
            }),
        }
    }
}

/// Where an evaluation's folder keeps its copy of a map. The name is hashed, as it may come from anyone's file.
pub fn map_copy_path(name: &str, sha256: &str) -> String {
    format!("maps/{:016x}.map", xxhash_rust::xxh3::xxh3_64(format!("{name} {sha256}").as_bytes()))
}

/// The file of a scenario. It leaves nothing to the settings in force.
pub fn scenario_toml(scenario: &Scenario) -> Result<String, Problem> {
    let (world, source) = (scenario.world(), scenario.map.source());
    let unless_empty = |items: Vec<Value>| (!items.is_empty()).then(|| items.into());
    let changes = scenario.wording.changes_from(&world_named(world.name)?.default_wording());
    let mut settings = scenario.settings.as_object().cloned().unwrap_or_default();
    // TOML has no null.
    settings.retain(|_, value| !value.is_null());
    let file = ScenarioFile {
        version: Some(FORMAT_VERSION),
        world: world.name.into(),
        map: Some(source.name.clone()),
        map_sha256: Some(source.sha256.clone()),
        seed: scenario.seed,
        assist: Some(scenario.assist.to_string()),
        briefing: Some(scenario.briefing.to_string()),
        latency_ms: Some(scenario.latency),
        instructions: Some(scenario.instructions.clone()),
        shuffle_seed: scenario.shuffle_seed,
        expect: unless_empty(scenario.expect.iter().map(|bound| bound.to_string().into()).collect()),
        must_succeed: (!scenario.must_succeed).then_some(false),
        wording: Some(if changes.is_empty() { "default".into() } else { changes.into() }),
        events: unless_empty(scenario.events.iter().map(|event| fields::event_table(event, world).into()).collect()),
        settings,
        folder: PathBuf::new(),
    };
    toml::to_string(&file).map_err(Problem::new)
}
