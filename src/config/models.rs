//! One `[models.NAME]` table.

use serde::Deserialize;
use url::Url;

use crate::input::{Problem, plain_name, within, word};

/// Names that a decision's `brain` already uses for something that is not a model.
const RESERVED_NAMES: [&str; 4] = ["rules", "random", "local", "hand"];
const JEV_USD_PER_MILLION_TOKENS: f64 = 0.042;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    base_url: String,
    model: Option<String>,
    #[serde(default)]
    key_env: String,
    usd_per_million_tokens: Option<f64>,
    #[serde(default = "default_rate")]
    pub requests_per_minute: u32,
    pub timeout_s: Option<f64>,
    #[serde(default, deserialize_with = "word")]
    pub confidence: ConfidenceSource,
}

fn default_rate() -> u32 {
    1200
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConfidenceSource {
    #[default]
    Reported,
    Probabilities,
}

impl ModelSettings {
    pub fn endpoint(&self) -> String {
        format!("{}/v1/systemone", self.base_url.trim().trim_end_matches('/'))
    }

    /// The id that requests name; the table's own name if it gives none.
    pub fn model_id(&self, name: &str) -> String {
        self.model.as_deref().unwrap_or(name).trim().to_owned()
    }

    pub fn key_env(&self) -> Option<&str> {
        Some(self.key_env.trim()).filter(|name| !name.is_empty())
    }

    /// A model with a key and no price is not taken to be free, or budgets would not hold it.
    pub fn usd_per_million_tokens(&self) -> f64 {
        self.usd_per_million_tokens.unwrap_or(if self.key_env().is_some() { JEV_USD_PER_MILLION_TOKENS } else { 0.0 })
    }

    pub(super) fn validate(&self, name: &str) -> Result<(), Problem> {
        plain_name(name, name)?;
        if RESERVED_NAMES.contains(&name) {
            return Err(Problem::at(name, "is not a model's name to take; pick another"));
        }
        self.validate_values().map_err(|problem| problem.under(name))
    }

    /// These messages never repeat the value, which may be a key in the wrong place.
    fn validate_values(&self) -> Result<(), Problem> {
        let plain = |url: Url| {
            let bare = url.username().is_empty() && url.password().is_none() && url.query().is_none();
            bare && url.fragment().is_none() && matches!(url.scheme(), "http" | "https")
        };
        if !Url::parse(&self.endpoint()).is_ok_and(plain) || self.endpoint().parse::<awc::http::Uri>().is_err() {
            let fix = "use an http or https URL such as http://127.0.0.1:8080, with no password or query";
            return Err(Problem::at("base_url", fix));
        }
        if !self.key_env.trim().chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            let fix = "give the name of the environment variable that holds the key, not the key";
            return Err(Problem::at("key_env", fix));
        }
        if self.model.as_ref().is_some_and(|model| !(1..=200).contains(&model.trim().len())) {
            return Err(Problem::at("model", "use a model's id, of 1 to 200 characters"));
        }
        within("usd_per_million_tokens", self.usd_per_million_tokens(), 0.0..=1e6)?;
        within("requests_per_minute", self.requests_per_minute, 1..=100_000_000)?;
        self.timeout_s.map_or(Ok(()), |timeout_s| within("timeout_s", timeout_s, 0.01..=3600.0))
    }
}
