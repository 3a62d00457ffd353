//! The APIs that models are served by. Each turns a prompt into requests, and replies into answers.
//!
//! A new one is a file here, a line in `of`, and a variant of `config::Api`.

mod chat;
mod decisions;
mod distribution;
pub mod systemone;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::config::{Api, ModelSettings};
use crate::sim::{Json, Prompt, Readings};

pub fn of(settings: &ModelSettings) -> Box<dyn Dialect> {
    match settings.api {
        Api::SystemOne => Box::new(systemone::SystemOne),
        Api::Decisions => Box::new(decisions::Decisions),
        Api::Chat => Box::<chat::Chat>::default(),
    }
}

pub trait Dialect: Send + Sync {
    /// The prompts to send, one request each.
    fn split<'a>(&self, prompt: &'a Prompt) -> Vec<Cow<'a, Prompt>> {
        vec![Cow::Borrowed(prompt)]
    }

    fn max_options(&self) -> usize {
        255
    }

    fn request(&self, model: &ModelSettings, prompt: &Prompt) -> Request;

    fn read(&self, model: &ModelSettings, prompt: &Prompt, reply: &Value) -> Result<Answers, Unanswered>;

    /// Learns from a request that the server turned down with `complaint`, in lower case. Returns true if the same
    /// prompt would now be asked for in another way.
    fn learn_from_rejection(&self, _sent: &Request, _complaint: &str) -> bool {
        false
    }

    /// The same for a request whose output limit was used up before the answer.
    fn learn_from_cut_output(&self, _model: &ModelSettings, _sent: &Request) -> bool {
        false
    }
}

pub struct Request {
    pub body: Json,
    /// The most output that it can be billed for.
    pub max_output_tokens: u64,
}

impl Request {
    /// For an API that answers with a few numbers for each option. The request, which describes them all, is longer.
    fn with_typed_answers(body: Json) -> Self {
        Self { max_output_tokens: body.text().len() as u64, body }
    }
}

#[derive(Debug, Default)]
pub struct Answers {
    pub readings: Readings,
    /// By question, for probabilities that came from logprobs: how much the offered letters had between them.
    pub letter_mass: BTreeMap<String, f64>,
}

/// Why a reply has no usable answer. None of it quotes the reply, which is not ours to show.
#[derive(Debug, PartialEq, Eq)]
pub enum Unanswered {
    Broken(String),
    Refused,
    OutputCut,
}

impl Unanswered {
    fn broken(question_id: &str, fault: &str) -> Self {
        Self::Broken(format!("the answer to `{question_id}` {fault}"))
    }
}

/// What a reply says that it used. The APIs name the same counts differently.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReportedUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl ReportedUsage {
    pub fn of(reply: &Value) -> Self {
        let number = |name: &str| reply["usage"][name].as_f64().filter(|number| (0.0..=1e9).contains(number));
        let tokens = |names: [&str; 2]| names.into_iter().find_map(number).map(|count| count.ceil() as u64);
        Self {
            input_tokens: tokens(["input_tokens", "prompt_tokens"]),
            output_tokens: tokens(["output_tokens", "completion_tokens"]),
            usd: number("cost"),
        }
    }
}
