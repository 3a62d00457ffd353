//! One `[models.NAME]` table, and what it comes to once its provider has filled it in.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::providers::{Api, ConfidenceSource, PROVIDERS, Provider};
use crate::input::{Problem, plain_name, within, word};

/// Names that a decision's `brain` already uses for something that is not a model.
const RESERVED_NAMES: [&str; 3] = ["rules", "random", "hand"];
const DEFAULT_REQUESTS_PER_MINUTE: u32 = 1200;
/// The deadline of a model that the world waits for, unless it has a `timeout_s`.
pub const PATIENT_DEADLINE: Duration = Duration::from_secs(120);

/// The table as it was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelTable {
    pub provider: Option<String>,
    #[serde(deserialize_with = "optional_word")]
    pub api: Option<Api>,
    pub base_url: Option<String>,
    pub url: Option<String>,
    pub model: Option<String>,
    pub key_env: Option<String>,
    pub usd_per_million_tokens: Option<f64>,
    pub usd_per_million_output_tokens: Option<f64>,
    pub max_output_tokens: Option<u32>,
    pub requests_per_minute: Option<u32>,
    pub timeout_s: Option<f64>,
    pub simulated_latency_ms: Option<u32>,
    #[serde(deserialize_with = "optional_word")]
    pub confidence: Option<ConfidenceSource>,
    pub chat_fields: Map<String, Value>,
    pub observation: Option<bool>,
}

fn optional_word<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned>(from: D) -> Result<Option<T>, D::Error> {
    use serde::de::IntoDeserializer;
    Option::<String>::deserialize(from)?.map(|text| word(text.into_deserializer())).transpose()
}

/// An API key. Its `Debug` form hides it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(String);

impl Key {
    /// `None` if the text could not be a key, as it could not go in a header.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())).then(|| Self(text.into()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(hidden)")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeySource {
    None,
    /// The name of an environment variable.
    Variable(String),
    /// It was typed into the page, for this model's address.
    Typed(Key),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelSettings {
    pub api: Api,
    pub url: Url,
    /// The id that requests name.
    pub model_id: String,
    pub key: KeySource,
    pub usd_per_million_tokens: f64,
    pub usd_per_million_output_tokens: f64,
    pub max_output_tokens: Option<u32>,
    pub requests_per_minute: u32,
    /// Replaces each world's deadline.
    pub deadline: Option<Duration>,
    /// If set, the world waits for each answer and counts it as this long.
    pub simulated_latency_ms: Option<u32>,
    pub confidence: ConfidenceSource,
    pub output_limit_field: Option<&'static str>,
    pub chat_fields: Map<String, Value>,
    /// Whether System One requests carry the situation as numbers too.
    pub observation: bool,
}

impl ModelSettings {
    /// The address with no query, which may hold a secret.
    pub fn shown_url(&self) -> &str {
        &self.url[..url::Position::AfterPath]
    }
}

/// Where the server that answers at `url` lists its models.
pub fn listing_url(url: &Url) -> String {
    match split_api_path(&url[..url::Position::AfterPath]) {
        (root, Some(_)) => format!("{root}/models"),
        _ => format!("{}/v1/models", url.origin().ascii_serialization()),
    }
}

/// Takes an API's usual path off the end of an address.
fn split_api_path(address: &str) -> (&str, Option<Api>) {
    let address = address.trim().trim_end_matches('/');
    let split = Api::ALL.into_iter().find_map(|api| Some((address.strip_suffix(api.path())?, Some(api))));
    split.unwrap_or((address, None))
}

impl ModelTable {
    /// No message here repeats a text value, which may be a key in the wrong place.
    pub fn resolve(&self, name: &str, typed_key: Option<Key>) -> Result<ModelSettings, Problem> {
        plain_name(name, name)?;
        if RESERVED_NAMES.contains(&name) {
            return Err(Problem::at(name, "is not a model's name to take; pick another"));
        }
        self.filled_in(name, typed_key).map_err(|problem| problem.under(name))
    }

    fn filled_in(&self, name: &str, typed_key: Option<Key>) -> Result<ModelSettings, Problem> {
        self.check_ranges()?;
        let provider = self.known_provider()?;
        let model_id = self.model.as_deref().unwrap_or(name).trim().to_owned();
        let family = provider.and_then(|provider| provider.family_of(&model_id));
        let (api, url) = self.endpoint(family.and_then(|family| family.api))?;
        let key = typed_key.map_or_else(|| self.key_variable(provider), |key| Ok(KeySource::Typed(key)))?;

        // A model that takes a key is billed, and budgets hold only if they know at what price.
        let price = |setting, price: Option<f64>, is_billed| match price {
            None if is_billed && key != KeySource::None => Err(Problem::at(
                setting,
                "is required for a model with a key; give the provider's price in dollars, or 0 if it is free",
            )),
            price => within(setting, price.unwrap_or(0.0), 0.0..=1e6).map(|()| price.unwrap_or(0.0)),
        };
        let input_price = self.usd_per_million_tokens.or(family.and_then(|family| family.usd_per_million_tokens));
        let usd_per_million_tokens = price("usd_per_million_tokens", input_price, true)?;
        let usd_per_million_output_tokens =
            price("usd_per_million_output_tokens", self.usd_per_million_output_tokens, api == Api::Chat)?;

        let chat_fields = [provider.map(|p| &p.chat_fields), family.map(|f| &f.chat_fields), Some(&self.chat_fields)];
        let patience = self.simulated_latency_ms.map(|_| PATIENT_DEADLINE);
        Ok(ModelSettings {
            api,
            url,
            model_id,
            key,
            usd_per_million_tokens,
            usd_per_million_output_tokens,
            max_output_tokens: self.max_output_tokens,
            requests_per_minute: self.requests_per_minute.unwrap_or(DEFAULT_REQUESTS_PER_MINUTE),
            deadline: self.timeout_s.map(Duration::from_secs_f64).or(patience),
            simulated_latency_ms: self.simulated_latency_ms,
            confidence: self.confidence.or(provider.map(|provider| provider.confidence)).unwrap_or_default(),
            output_limit_field: provider.and_then(|provider| provider.output_limit_field.as_deref()),
            chat_fields: chat_fields.into_iter().flatten().flat_map(Map::clone).collect(),
            observation: self.observation.unwrap_or_default(),
        })
    }

    pub fn known_provider(&self) -> Result<Option<&'static Provider>, Problem> {
        let Some(name) = self.provider.as_deref().filter(|name| !name.trim().is_empty()) else { return Ok(None) };
        let provider = Provider::named(name).ok_or_else(|| {
            let names: Vec<&str> = PROVIDERS.iter().map(|provider| provider.name.as_str()).collect();
            Problem::at(
                "provider",
                format!("use one of {}; or leave it out, and give `api` and `url`", names.join(", ")),
            )
        })?;
        // The default `[models.jev]` has an address and a key of its own, which would win in silence.
        let is_rival = |other: &&Provider| other.key_env.is_some() && other.name != provider.name;
        match PROVIDERS.iter().filter(is_rival).find(|other| self.base_url.as_ref() == Some(&other.base_url)) {
            Some(other) => {
                let fix = "give this model a table with a name of its own";
                Err(Problem::at("provider", format!("does not fit `base_url`, which is {}'s; {fix}", other.title)))
            }
            None => Ok(Some(provider)),
        }
    }

    /// A `base_url` may be pasted with `/v1` or with a whole path, which then names the API if nothing else does.
    pub fn endpoint(&self, family_api: Option<Api>) -> Result<(Api, Url), Problem> {
        let provider = self.known_provider()?;
        let api_or = |by_path: Option<Api>| {
            self.api.or(by_path).or(family_api).or(provider.map(|provider| provider.api)).unwrap_or_default()
        };
        if let Some(url) = &self.url {
            // Some servers take System One's body at `/decisions`, so only chat's path is a sure sign.
            let by_path = split_api_path(url).1.filter(|&api| api == Api::Chat);
            let fix =
                "use a whole http or https URL such as http://127.0.0.1:8080/v1/chat/completions, with no password";
            return Ok((api_or(by_path), plain_url(url).ok_or(Problem::at("url", fix))?));
        }
        let base_url = self.base_url.as_ref().or(provider.map(|provider| &provider.base_url));
        let base_url = base_url.ok_or(Problem::at("base_url", "is missing; give it, `url` or a `provider`"))?;
        let (root, by_path) = split_api_path(base_url);
        let (api, version) = (api_or(by_path), if by_path.is_some() || root.ends_with("/v1") { "" } else { "/v1" });
        let url = plain_url(root).and_then(|_| plain_url(&format!("{root}{version}{}", api.path())));
        let fix = "use an http or https URL such as http://127.0.0.1:8080, with no password or query";
        Ok((api, url.filter(|url| url.query().is_none()).ok_or(Problem::at("base_url", fix))?))
    }

    fn key_variable(&self, provider: Option<&Provider>) -> Result<KeySource, Problem> {
        match self.key_env.as_ref().or(provider.and_then(|provider| provider.key_env.as_ref())).map(|name| name.trim())
        {
            None | Some("") => Ok(KeySource::None),
            Some(name) if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                Ok(KeySource::Variable(name.into()))
            }
            Some(_) => {
                Err(Problem::at("key_env", "give the name of the environment variable that holds the key, not the key"))
            }
        }
    }

    fn check_ranges(&self) -> Result<(), Problem> {
        if self.model.as_ref().is_some_and(|model| !(1..=200).contains(&model.trim().len())) {
            return Err(Problem::at("model", "use a model's id, of 1 to 200 characters"));
        }
        // Each of these would change what a request costs, or how its reply is read.
        let ours = ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"];
        if let Some(field) = ours.iter().find(|&&field| self.chat_fields.contains_key(field)) {
            let fix = "is jevsim's to set; leave it out, and limit the output with `max_output_tokens`";
            return Err(Problem::at(format!("chat_fields.{field}"), fix));
        }
        within("max_output_tokens", self.max_output_tokens.unwrap_or(1), 1..=100_000)?;
        within("requests_per_minute", self.requests_per_minute.unwrap_or(1), 1..=100_000_000)?;
        within("simulated_latency_ms", self.simulated_latency_ms.unwrap_or(0), 0..=60_000)?;
        within("timeout_s", self.timeout_s.unwrap_or(1.0), 0.01..=3600.0)
    }
}

fn plain_url(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| {
        let is_bare = url.username().is_empty() && url.password().is_none() && url.fragment().is_none();
        is_bare && matches!(url.scheme(), "http" | "https") && url.as_str().parse::<awc::http::Uri>().is_ok()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::input::typed;

    fn resolved(table: Value) -> Result<ModelSettings, Problem> {
        typed::<ModelTable>(&table)?.resolve("m", None)
    }

    #[test]
    fn an_address_may_be_pasted_in_any_form() {
        let cases = [
            (json!({ "base_url": "http://h/gate/" }), Api::SystemOne, "http://h/gate/v1/systemone"),
            (json!({ "base_url": " http://h/v1/ " }), Api::SystemOne, "http://h/v1/systemone"),
            (json!({ "base_url": "http://h/v1/systemone" }), Api::SystemOne, "http://h/v1/systemone"),
            (json!({ "base_url": "http://h/beta/chat/completions" }), Api::Chat, "http://h/beta/chat/completions"),
            (json!({ "base_url": "http://h/v1/systemone", "api": "Chat" }), Api::Chat, "http://h/v1/chat/completions"),
            (json!({ "url": "http://h/v1/decisions?v=1" }), Api::SystemOne, "http://h/v1/decisions?v=1"),
            (json!({ "provider": "LlamaCpp" }), Api::Chat, "http://127.0.0.1:8080/v1/chat/completions"),
            (
                json!({ "provider": "ollama", "model": "clef:4b" }),
                Api::SystemOne,
                "http://127.0.0.1:11434/v1/systemone",
            ),
            (
                json!({ "provider": "openrouter", "model": "jev-latest" }),
                Api::SystemOne,
                "https://openrouter.ai/api/v1/systemone",
            ),
        ];
        for (table, api, url) in cases {
            let settings = resolved(table).unwrap();
            assert_eq!((settings.api, settings.url.as_str()), (api, url));
        }
    }

    #[test]
    fn a_table_that_cannot_work_names_its_key() {
        let cases = [
            (json!({}), "base_url"),
            (json!({ "base_url": "http://" }), "base_url"),
            (json!({ "url": "http://me:secret@h/" }), "url"),
            (json!({ "provider": "secret" }), "provider"),
            (json!({ "provider": "openrouter", "base_url": "https://api.typesafe.ai" }), "provider"),
            (json!({ "base_url": "http://h", "key_env": "KEY" }), "usd_per_million_tokens"),
            (json!({ "provider": "openai", "usd_per_million_tokens": 1 }), "usd_per_million_output_tokens"),
            (json!({ "provider": "vllm", "chat_fields": { "n": 9 } }), "chat_fields.n"),
        ];
        for (table, key) in cases {
            let problem = resolved(table).unwrap_err();
            assert_eq!(problem.key, format!("m.{key}"));
            assert!(!problem.message.contains("secret"));
        }
    }
}
