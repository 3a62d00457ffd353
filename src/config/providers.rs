//! The APIs that models are served by, and what is known of each provider. The rows are in `config/providers.toml`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::input::{toml_table, typed};

pub static PROVIDERS: LazyLock<Vec<Provider>> = LazyLock::new(|| {
    let table = toml_table(include_bytes!("../../config/providers.toml")).expect("the bundled providers are TOML");
    typed(&table["providers"]).expect("the bundled providers are valid")
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    #[default]
    SystemOne,
    Decisions,
    Chat,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::SystemOne, Self::Decisions, Self::Chat];

    /// The usual path, after `/v1`.
    pub fn path(self) -> &'static str {
        match self {
            Self::SystemOne => "/systemone",
            Self::Decisions => "/decisions",
            Self::Chat => "/chat/completions",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConfidenceSource {
    #[default]
    Reported,
    Probabilities,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub name: String,
    pub title: String,
    pub base_url: String,
    pub api: Api,
    pub key_env: Option<String>,
    #[serde(default)]
    pub confidence: ConfidenceSource,
    /// The field of a chat request that limits its output, if that is not `max_tokens`.
    pub output_limit_field: Option<String>,
    #[serde(default)]
    pub chat_fields: Map<String, Value>,
    #[serde(default)]
    pub by_model: Vec<ModelFamily>,
}

/// What differs for some of a provider's models.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelFamily {
    pub prefix: String,
    pub api: Option<Api>,
    pub usd_per_million_tokens: Option<f64>,
    #[serde(default)]
    pub chat_fields: Map<String, Value>,
}

impl Provider {
    /// Only letters count, so `llama.cpp`, `llama-cpp` and `LlamaCpp` are the same.
    pub fn named(name: &str) -> Option<&'static Self> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        PROVIDERS.iter().find(|provider| letters(&provider.name) == letters(name))
    }

    pub fn family_of(&self, model_id: &str) -> Option<&ModelFamily> {
        self.by_model.iter().find(|family| model_id.starts_with(&family.prefix))
    }
}
