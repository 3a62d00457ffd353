//! Every setting, typed and checked. `config/default.toml` explains each.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::layers::{Layers, Overrides};
use super::{ModelSettings, OsmSettings, WorldConfig};
use crate::input::{Problem, typed, within, word};
use crate::sim::WorldInfo;
use crate::worlds::WORLDS;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub server: ServerSettings,
    pub storage: StorageSettings,
    pub maps: MapSettings,
    pub osm: OsmSettings,
    pub budget: BudgetSettings,
    pub log: LogSettings,
    pub models: BTreeMap<String, ModelSettings>,
    #[serde(skip)]
    worlds: BTreeMap<&'static str, WorldConfig>,
    /// All of the above as it was merged. Keys live in the environment, never here.
    #[serde(skip)]
    pub in_force: Map<String, Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServerSettings {
    #[serde(deserialize_with = "word")]
    pub host: String,
    pub port: u16,
    pub workers: usize,
    pub max_sessions: usize,
    pub resume_grace_s: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageSettings {
    pub dir: PathBuf,
    pub max_age_days: f64,
    pub max_size_mb: f64,
}

impl StorageSettings {
    /// Where imported maps go.
    pub fn maps_dir(&self) -> PathBuf {
        self.dir.join("maps")
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MapSettings {
    pub dirs: Vec<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BudgetSettings {
    pub daily_usd: f64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogSettings {
    #[serde(deserialize_with = "word")]
    pub level: String,
    #[serde(deserialize_with = "word")]
    pub format: LogFormat,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    Text,
    Json,
}

impl Settings {
    pub fn load(overrides: &Overrides) -> anyhow::Result<Self> {
        let layers = Layers::read(overrides)?;
        Self::from_tree(layers.tree()?).map_err(|problem| layers.blame(problem))
    }

    pub fn world(&self, world: &WorldInfo) -> &WorldConfig {
        &self.worlds[world.name]
    }

    pub fn replace_default_map(&mut self, world: &WorldInfo, map: &str, notice: String) {
        if let Some(config) = self.worlds.get_mut(world.name) {
            (config.map, config.map_notice) = (map.into(), Some(notice));
        }
    }

    fn from_tree(in_force: Map<String, Value>) -> Result<Self, Problem> {
        let (mut rest, mut worlds) = (in_force.clone(), BTreeMap::new());
        for kind in WORLDS {
            let name = kind.info().name;
            let config = WorldConfig::read(*kind, rest.remove(name).unwrap_or_default());
            worlds.insert(name, config.map_err(|problem| problem.under(name))?);
        }
        let settings: Self = typed(&rest.into()).map_err(|mut problem| {
            if !problem.key.contains('.') && problem.message.starts_with("unknown key") {
                worlds.keys().for_each(|name| problem.message += &format!(", `{name}`"));
            }
            problem
        })?;
        settings.validate()?;
        Ok(Self { worlds, in_force, ..settings })
    }

    fn validate(&self) -> Result<(), Problem> {
        within("server.workers", self.server.workers, 0..=256)?;
        within("server.max_sessions", self.server.max_sessions, 1..=1_000_000)?;
        within("server.resume_grace_s", self.server.resume_grace_s, 0.0..=86_400.0)?;
        within("storage.max_age_days", self.storage.max_age_days, 0.0..=36_500.0)?;
        within("storage.max_size_mb", self.storage.max_size_mb, 0.0..=1e9)?;
        self.osm.validate().map_err(|problem| problem.under("osm"))?;
        within("budget.daily_usd", self.budget.daily_usd, 0.0..=1e6)?;
        if !["off", "error", "warn", "info", "debug"].contains(&self.log.level.as_str()) {
            return Err(Problem::at("log.level", "use off, error, warn, info or debug"));
        }
        self.models.iter().try_for_each(|(name, model)| model.validate(name).map_err(|problem| problem.under("models")))
    }
}
