//! How much help code gives a brain: which moves it is offered, and what it is told of them.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::{Problem, word};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Assist {
    /// Unsafe candidates are removed or refused.
    #[default]
    Guarded,
    /// Unsafe candidates are offered with their consequences, and happen.
    Open,
}

impl FromStr for Assist {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        word(&Value::from(text)).map_err(|_| Problem::new("use guarded or open"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Briefing {
    /// An option gives its consequences and a verdict on them.
    #[default]
    Advice,
    /// An option gives measured consequences, with no verdict.
    Forecast,
    /// An option says only what the move does.
    Scene,
}

impl Briefing {
    pub fn is_advice(&self) -> bool {
        *self == Self::Advice
    }
}

impl FromStr for Briefing {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        word(&Value::from(text)).map_err(|_| Problem::new("use advice, forecast or scene"))
    }
}
