//! Questions for a model, and its answers.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Json;

#[derive(Clone, Debug)]
pub struct Prompt {
    pub state: Value,
    pub questions: IndexMap<&'static str, Question>,
}

/// Serialises as the System One API expects.
#[derive(Clone, Debug, Serialize)]
pub struct Question {
    #[serde(rename = "type")]
    pub kind: QuestionKind,
    pub instructions: String,
    /// Descriptions by option, in the order in which the model reads them.
    pub criteria: IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum QuestionKind {
    Choice,
    Noul,
}

impl Question {
    pub fn choice(instructions: impl Into<String>, options: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { kind: QuestionKind::Choice, instructions: instructions.into(), criteria: options.into_iter().collect() }
    }

    pub fn noul(instructions: &str, when_true: &str, when_false: &str) -> Self {
        let criteria = [("true".into(), when_true.into()), ("false".into(), when_false.into())].into();
        Self { kind: QuestionKind::Noul, instructions: instructions.into(), criteria }
    }
}

/// A prompt ready to send: the exact body, and the questions that the reply must answer.
#[derive(Clone, Debug)]
pub struct Request {
    pub body: Json,
    pub questions: IndexMap<&'static str, Question>,
}

impl Prompt {
    /// A Choice with one option is left out: it needs no model, and some servers refuse it.
    pub fn into_request(mut self, model: &str) -> Request {
        #[derive(Serialize)]
        struct Body<'a> {
            model: &'a str,
            state: &'a Value,
            questions: &'a IndexMap<&'static str, Question>,
        }
        self.questions.retain(|_, question| question.criteria.len() > 1);
        let body = Json::of(&Body { model, state: &self.state, questions: &self.questions });
        Request { body, questions: self.questions }
    }
}

/// A model's validated answers, by question id.
pub type Readings = BTreeMap<String, Reading>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Reading {
    Choice {
        choice: String,
        probabilities: BTreeMap<String, f64>,
        confidence: f64,
    },
    /// `noul` is the probability of yes.
    Noul {
        noul: f64,
    },
}

impl Reading {
    pub fn choice(&self) -> Option<&str> {
        match self {
            Self::Choice { choice, .. } => Some(choice),
            Self::Noul { .. } => None,
        }
    }
}
