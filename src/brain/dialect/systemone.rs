//! TypeSafe's System One API: all the questions in one request, as a table by id.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::distribution::{read_choice, read_yes_no};
use super::{Answers, Dialect, Request, Unanswered};
use crate::config::{ConfidenceSource, ModelSettings};
use crate::sim::{Json, Prompt, Question, QuestionKind, Reading, Readings, Slots};

pub struct SystemOne;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    state: &'a Value,
    questions: IndexMap<&'a str, WireQuestion<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    observation: Option<Slots>,
}

#[derive(Serialize)]
struct WireQuestion<'a> {
    r#type: &'a str,
    instructions: &'a str,
    criteria: &'a IndexMap<String, String>,
}

impl Dialect for SystemOne {
    fn request(&self, model: &ModelSettings, prompt: &Prompt) -> Request {
        Request::with_typed_answers(body(&model.model_id, prompt, model.observation))
    }

    fn read(&self, model: &ModelSettings, prompt: &Prompt, reply: &Value) -> Result<Answers, Unanswered> {
        Ok(Answers { readings: read_answers(reply, prompt, model.confidence)?, ..Answers::default() })
    }
}

pub fn body(model: &str, prompt: &Prompt, with_observation: bool) -> Json {
    let questions = prompt.questions.iter().map(|(&id, Question { kind, instructions, options })| {
        let r#type = if *kind == QuestionKind::YesNo { "noul" } else { "choice" };
        (id, WireQuestion { r#type, instructions, criteria: options })
    });
    let observation = prompt.observation.as_deref().filter(|_| with_observation).map(|observation| observation.slots());
    Json::of(&Body { model, state: &prompt.state, questions: questions.collect(), observation })
}

pub fn read_answers(reply: &Value, prompt: &Prompt, confidence: ConfidenceSource) -> Result<Readings, Unanswered> {
    let read = |(&id, question): (&&str, &Question)| match &reply["answers"][id] {
        answer if answer["type"] == "refusal" => Err(Unanswered::Refused),
        answer => {
            let reading = read_answer(answer, question, confidence).map_err(|fault| Unanswered::broken(id, fault))?;
            Ok((id.to_owned(), reading))
        }
    };
    prompt.questions.iter().map(read).collect()
}

fn read_answer(answer: &Value, question: &Question, confidence: ConfidenceSource) -> Result<Reading, &'static str> {
    match (question.kind, answer["type"].as_str()) {
        _ if answer.is_null() => Err("is missing"),
        (QuestionKind::Choice, Some("choice")) => {
            let table = answer["probabilities"].as_object();
            read_choice(question, answer, table.map(|table| table.iter().map(|(id, p)| (id.as_str(), p))), confidence)
        }
        (QuestionKind::YesNo, Some("noul")) => read_yes_no(&answer["noul"]),
        _ => Err("is of the wrong type"),
    }
}
