//! Questions for a model, and its answers, in no vendor's words. A dialect in `brain/` puts them on the wire.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Slots;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Prompt {
    pub state: Value,
    #[schemars(with = "BTreeMap<String, Question>")]
    pub questions: IndexMap<&'static str, Question>,
    /// The same situation as numbers, for a model that asks for them.
    #[serde(skip)]
    pub observation: Option<Arc<dyn Observe>>,
}

/// Gives a situation as numbers. Few models ask for them, so they are worked out only then.
pub trait Observe: Send + Sync {
    fn slots(&self) -> Slots;
}

impl<F: Fn() -> Slots + Send + Sync> Observe for F {
    fn slots(&self) -> Slots {
        self()
    }
}

impl fmt::Debug for dyn Observe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.slots().fmt(formatter)
    }
}

impl Prompt {
    pub fn new(state: Value, questions: impl Into<IndexMap<&'static str, Question>>) -> Self {
        Self { state, questions: questions.into(), observation: None }
    }

    /// Leaves out each question that has only one option: it needs no model, and some servers refuse it.
    pub fn without_settled_questions(mut self) -> Self {
        self.questions.retain(|_, question| question.options.len() > 1);
        self
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Question {
    pub kind: QuestionKind,
    pub instructions: String,
    /// Descriptions by option, in the order in which the model reads them.
    #[schemars(with = "BTreeMap<String, String>")]
    pub options: IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QuestionKind {
    Choice,
    /// Its options are `true` and then `false`.
    YesNo,
}

impl Question {
    pub fn choice(instructions: impl Into<String>, options: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { kind: QuestionKind::Choice, instructions: instructions.into(), options: options.into_iter().collect() }
    }

    pub fn yes_no(instructions: &str, when_true: &str, when_false: &str) -> Self {
        let options = [("true".into(), when_true.into()), ("false".into(), when_false.into())].into();
        Self { kind: QuestionKind::YesNo, instructions: instructions.into(), options }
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
    #[serde(rename = "noul")]
    YesNo {
        /// The probability of yes.
        #[serde(rename = "noul")]
        probability: f64,
    },
    /// The model gave no probabilities. For a yes-or-no question, the choice is `true` or `false`.
    ChoiceOnly {
        choice: String,
    },
}

impl Reading {
    pub fn choice(&self) -> Option<&str> {
        match self {
            Self::Choice { choice, .. } | Self::ChoiceOnly { choice } => Some(choice),
            Self::YesNo { .. } => None,
        }
    }
}
