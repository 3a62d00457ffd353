//! Every setting, typed and checked. `config/default.toml` explains each.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};
use url::{Host, Url};

use super::access::{Allowance, GUESTS, GuestSettings, UserSettings, checked_users};
use super::layers::{Layers, Overrides};
use super::{ConnectedModels, ModelSettings, ModelTable, OsmSettings, WorldConfig};
use crate::input::{Problem, one_line, typed, within, word};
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
    #[serde(rename = "models")]
    model_tables: BTreeMap<String, ModelTable>,
    /// Those of the tables, and those that were connected in the page.
    #[serde(skip)]
    pub models: BTreeMap<String, ModelSettings>,
    #[serde(default)]
    pub users: BTreeMap<String, UserSettings>,
    pub guests: GuestSettings,
    #[serde(skip)]
    worlds: BTreeMap<&'static str, WorldConfig>,
    /// All of the above as it was merged, less the tokens' hashes. Keys live in the environment, never here.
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
    pub idle_timeout_s: f64,
    pub max_lateness_ms: f64,
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
    pub trusted_proxies: Vec<IpAddr>,
}

impl ServerSettings {
    /// Writes hosts and origins as a browser sends them.
    fn normalise_sites(&mut self) -> Result<(), Problem> {
        let wrong = |key, text: &str, like| Problem::at(key, format!("\"{}\" is not like {like}", one_line(text, 80)));
        for name in &mut self.allowed_hosts {
            let host = Host::parse(name.trim()).ok().filter(|_| !name.contains('*'));
            let like = "sim.example.org, with no scheme, port or *";
            *name = host.ok_or_else(|| wrong("server.allowed_hosts", name, like))?.to_string();
        }
        for site in &mut self.allowed_origins {
            let origin = Url::parse(site).ok().map(|url| url.origin());
            let origin = origin.filter(|origin| origin.is_tuple() && !site.contains('*'));
            let like = "https://example.org, with no *";
            *site = origin.ok_or_else(|| wrong("server.allowed_origins", site, like))?.ascii_serialization();
        }
        Ok(())
    }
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

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogSettings {
    #[serde(deserialize_with = "word")]
    pub level: String,
    #[serde(deserialize_with = "word")]
    pub format: LogFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    Text,
    Json,
}

impl Settings {
    pub fn load(overrides: &Overrides) -> anyhow::Result<Self> {
        let layers = Layers::read(overrides)?;
        let mut settings = Self::from_tree(layers.tree()?).map_err(|problem| layers.blame(problem))?;
        for (name, connected) in ConnectedModels::resolved(&settings.storage.dir)? {
            settings.models.entry(name).or_insert(connected);
        }
        let model_names = settings.models.keys().map(String::as_str);
        settings.guests.validate(model_names).map_err(|problem| layers.blame(problem.under("guests")))?;
        Ok(settings)
    }

    pub fn world(&self, world: &WorldInfo) -> &WorldConfig {
        &self.worlds[world.name]
    }

    pub fn replace_default_map(&mut self, world: &WorldInfo, map: &str, notice: String) {
        if let Some(config) = self.worlds.get_mut(world.name) {
            (config.map, config.map_notice) = (map.into(), Some(notice));
        }
    }

    /// With neither users nor guests, whoever reaches the server is its operator.
    pub fn is_private(&self) -> bool {
        self.users.is_empty() && !self.guests.enabled
    }

    pub fn allowance(&self, account: &str) -> Option<Allowance> {
        match account {
            GUESTS => self.guests.enabled.then(|| self.guests.allowance()),
            name => self.users.get(name).map(|user| user.allowance(name)),
        }
    }

    /// Every account.
    pub fn allowances(&self) -> impl Iterator<Item = (&str, Allowance)> {
        let accounts = self.users.keys().map(String::as_str).chain([GUESTS]);
        accounts.filter_map(|account| Some((account, self.allowance(account)?)))
    }

    /// Puts back what a running server cannot change, and names those of them that differed.
    pub fn keep_fixed(&mut self, running: &Self) -> Vec<&'static str> {
        fn keep<T: Clone + PartialEq>(new: &mut T, running: &T) -> bool {
            std::mem::replace(new, running.clone()) != *running
        }
        let differed = [
            ("server.host", keep(&mut self.server.host, &running.server.host)),
            ("server.port", keep(&mut self.server.port, &running.server.port)),
            ("server.workers", keep(&mut self.server.workers, &running.server.workers)),
            ("storage.dir", keep(&mut self.storage.dir, &running.storage.dir)),
            ("log", keep(&mut self.log, &running.log)),
        ];
        differed.into_iter().filter_map(|(key, differed)| differed.then_some(key)).collect()
    }

    fn from_tree(mut in_force: Map<String, Value>) -> Result<Self, Problem> {
        let (mut rest, mut worlds) = (in_force.clone(), BTreeMap::new());
        for kind in WORLDS {
            let name = kind.info().name;
            let config = WorldConfig::read(*kind, rest.remove(name).unwrap_or_default());
            worlds.insert(name, config.map_err(|problem| problem.under(name))?);
        }
        let mut settings: Self = typed(&rest.into()).map_err(|mut problem| {
            if !problem.key.contains('.') && problem.message.starts_with("unknown key") {
                worlds.keys().for_each(|name| problem.message += &format!(", `{name}`"));
            }
            problem
        })?;
        settings.validate()?;
        for (name, table) in &settings.model_tables {
            settings.models.insert(name.clone(), table.resolve(name, None).map_err(|problem| problem.under("models"))?);
        }
        settings.server.normalise_sites()?;
        settings.users = checked_users(settings.users).map_err(|problem| problem.under("users"))?;
        for user in in_force.get_mut("users").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
            user.get_mut("token_sha256").into_iter().for_each(|hash| *hash = "(hidden)".into());
        }
        Ok(Self { worlds, in_force, ..settings })
    }

    fn validate(&self) -> Result<(), Problem> {
        within("server.workers", self.server.workers, 0..=256)?;
        within("server.max_sessions", self.server.max_sessions, 1..=1_000_000)?;
        within("server.resume_grace_s", self.server.resume_grace_s, 0.0..=86_400.0)?;
        within("server.idle_timeout_s", self.server.idle_timeout_s, 0.0..=1e7)?;
        within("server.max_lateness_ms", self.server.max_lateness_ms, 0.0..=60_000.0)?;
        within("storage.max_age_days", self.storage.max_age_days, 0.0..=36_500.0)?;
        within("storage.max_size_mb", self.storage.max_size_mb, 0.0..=1e9)?;
        self.osm.validate().map_err(|problem| problem.under("osm"))?;
        within("budget.daily_usd", self.budget.daily_usd, 0.0..=1e6)?;
        if !["off", "error", "warn", "info", "debug"].contains(&self.log.level.as_str()) {
            return Err(Problem::at("log.level", "use off, error, warn, info or debug"));
        }
        Ok(())
    }
}
