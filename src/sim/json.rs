//! JSON that is written once and then only passed along.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A serialised value. It keeps the order of keys, which matters for a question's options, and clones for free.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Arc<RawValue>);

impl Json {
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("our own types have string keys").into())
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    /// `Null` for a value that is nested too deeply to read.
    pub fn value(&self) -> serde_json::Value {
        serde_json::from_str(self.text()).unwrap_or_default()
    }
}

pub fn json_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our own types have string keys")
}

/// Equal as data: spacing, key order and `5` for `5.0` make no difference.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        let canonical = |json: &Self| serde_json_canonicalizer::to_vec(&json.value()).ok();
        self.text() == other.text() || canonical(self) == canonical(other)
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}

/// Two decimals, for what is shown and sent. The simulation itself never rounds.
pub fn rounded(value: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    (value * 100.0).round() / 100.0 + 0.0
}

pub fn rounded_point<const N: usize>(point: impl Into<[f64; N]>) -> [f64; N] {
    point.into().map(rounded)
}
