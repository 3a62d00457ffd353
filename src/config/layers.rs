//! Merges the sources of settings, remembering where each value came from.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use config::{Config, ConfigError, Map, Source, ValueKind};
use serde_json::Value;

use crate::input::{Problem, json_from_toml, one_line, read_limited, toml_table};

pub const DEFAULTS: &str = include_str!("../../config/default.toml");
const LOCAL_FILE: &str = "config/local.toml";
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_KEY_DEPTH: usize = 8;
const SDK_VARIABLES: [(&str, &str); 2] =
    [("TYPESAFE_BASE_URL", "models.jev.base_url"), ("TYPESAFE_DEFAULT_MODEL", "models.jev.model")];
/// Keys that hold text in tables that users name, where no default shows the type.
const TEXT_KEYS: [&str; 5] = ["base_url", "url", "model", "key_env", "token_sha256"];

/// What the command line says about settings.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Overrides {
    /// Read settings from this file in place of config/local.toml
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Change one setting, such as server.port=9000; repeatable
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

pub struct Layers {
    merged: Config,
}

impl Layers {
    pub fn read(overrides: &Overrides) -> Result<Self> {
        let defaults = Value::Object(toml_table(DEFAULTS.as_bytes())?);
        let mut layers = vec![Layer { origin: "the default settings".into(), tree: defaults.clone() }];
        layers.extend(file_layer(overrides.config.as_deref())?);
        for (name, key) in SDK_VARIABLES {
            let text = std::env::var(name).ok().filter(|text| !text.trim().is_empty());
            layers.extend(text.map(|text| Layer::assignment(name.into(), key, &text, &defaults)).transpose()?);
        }
        for (name, text) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if let Some(key) = name.strip_prefix("JEVSIM_").filter(|key| key.contains("__")) {
                let key = key.replace("__", ".");
                layers.push(Layer::assignment(name.to_string(), &key, &text.to_string_lossy(), &defaults)?);
            }
        }
        for assignment in &overrides.set {
            let Some((key, text)) = assignment.split_once('=') else {
                bail!("--set takes KEY=VALUE, such as server.port=9000");
            };
            layers.push(Layer::assignment("--set".into(), key, text, &defaults)?);
        }
        Ok(Self { merged: layers.into_iter().fold(Config::builder(), |all, layer| all.add_source(layer)).build()? })
    }

    pub fn tree(&self) -> Result<serde_json::Map<String, Value>> {
        Ok(self.merged.clone().try_deserialize()?)
    }

    /// The problem, with the file or variable that gave the value at fault.
    pub fn blame(&self, problem: Problem) -> anyhow::Error {
        let mut value = &self.merged.cache;
        for part in problem.key.split(['.', '[']) {
            match &value.kind {
                ValueKind::Table(table) if table.contains_key(part) => value = &table[part],
                _ => break,
            }
        }
        anyhow!("{}: {problem}", origin(value).unwrap_or("settings"))
    }
}

fn origin(value: &config::Value) -> Option<&str> {
    match &value.kind {
        ValueKind::Table(table) => table.values().filter_map(origin).min().or(value.origin()),
        _ => value.origin(),
    }
}

fn file_layer(named: Option<&Path>) -> Result<Option<Layer>> {
    let path = named.unwrap_or(Path::new(LOCAL_FILE));
    let bytes = match read_limited(path, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => return Ok(None),
        read => read.with_context(|| format!("cannot read the settings file {}", path.display()))?,
    };
    let origin = path.display().to_string();
    Ok(Some(Layer { tree: toml_table(&bytes).context(origin.clone())?.into(), origin }))
}

#[derive(Clone, Debug)]
struct Layer {
    origin: String,
    tree: Value,
}

impl Layer {
    /// One value given as bare text. The default's type says how to read it, so `007` stays a name.
    fn assignment(origin: String, key: &str, text: &str, defaults: &Value) -> Result<Self> {
        let path: Vec<String> = key.split('.').map(|part| part.trim().to_lowercase()).collect();
        if path.len() > MAX_KEY_DEPTH || path.iter().any(String::is_empty) {
            bail!("{origin}: \"{}\" is not a key; write one like server.port", one_line(key, 80));
        }
        let default = path.iter().fold(defaults, |value, part| &value[part]);
        let wants_text = default.is_string() || path.last().is_some_and(|last| TEXT_KEYS.contains(&last.as_str()));
        let text = text.trim();
        let as_toml = |text: &str| json_from_toml(text.parse().ok()?).ok();
        let as_list = || as_toml(&format!("[{text}]")).filter(|_| text.contains(','));
        let value =
            match as_toml(text).or_else(as_list).or_else(|| Some(text.to_lowercase().parse::<bool>().ok()?.into())) {
                Some(value) if default.is_array() && !value.is_array() => vec![value].into(),
                Some(value) if value.is_string() || !wants_text => value,
                None if default.is_array() => text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect(),
                _ => text.into(),
            };
        let tree =
            path.into_iter().rev().fold(value, |inner, part| Value::Object([(part, inner)].into_iter().collect()));
        Ok(Self { origin, tree })
    }

    fn value(&self, value: &Value) -> config::Value {
        let kind = match value {
            Value::Null => ValueKind::Nil,
            Value::Bool(flag) => (*flag).into(),
            Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), ValueKind::from),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => ValueKind::Array(items.iter().map(|item| self.value(item)).collect()),
            Value::Object(table) => ValueKind::Table(table.iter().map(|(k, v)| (k.clone(), self.value(v))).collect()),
        };
        config::Value::new(Some(&self.origin), kind)
    }
}

impl Source for Layer {
    fn clone_into_box(&self) -> Box<dyn Source + Send + Sync> {
        Box::new(self.clone())
    }

    fn collect(&self) -> Result<Map<String, config::Value>, ConfigError> {
        self.value(&self.tree).into_table()
    }
}
