//! OpenAI's Decisions API: all the questions in one request, as a list, and answers in the same order.

use serde_json::{Value, json};

use super::distribution::{read_choice, read_yes_no};
use super::{Answers, Dialect, Request, Unanswered};
use crate::config::{ConfidenceSource, ModelSettings};
use crate::sim::{Json, Prompt, Question, QuestionKind, Reading};

pub struct Decisions;

impl Dialect for Decisions {
    fn request(&self, model: &ModelSettings, prompt: &Prompt) -> Request {
        let questions: Value = prompt.questions.iter().map(|(id, question)| wire_question(id, question)).collect();
        let body = json!({ "model": model.model_id, "input": prompt.state.to_string(), "questions": questions });
        Request::with_typed_answers(Json::of(&body))
    }

    fn read(&self, model: &ModelSettings, prompt: &Prompt, reply: &Value) -> Result<Answers, Unanswered> {
        let mut answers = Answers::default();
        for (index, (&id, question)) in prompt.questions.iter().enumerate() {
            let named = reply["answers"].as_array().into_iter().flatten().find(|answer| answer["name"] == id);
            let answer = named.or(reply["answers"].get(index).filter(|answer| answer["name"].is_null()));
            let answer = answer.ok_or_else(|| Unanswered::broken(id, "is missing"))?;
            if answer["type"] == "refusal" {
                return Err(Unanswered::Refused);
            }
            let reading = read_answer(answer, question, model.confidence);
            answers.readings.insert(id.into(), reading.map_err(|fault| Unanswered::broken(id, fault))?);
        }
        Ok(answers)
    }
}

fn wire_question(id: &str, Question { kind, instructions, options }: &Question) -> Value {
    match kind {
        QuestionKind::Choice => {
            let choices: Value = options
                .iter()
                .map(|(value, description)| json!({ "value": value, "description": description }))
                .collect();
            json!({ "type": "choice", "name": id, "instructions": instructions, "choices": choices })
        }
        // A predicate has no field for what its two answers mean.
        QuestionKind::YesNo => {
            let instructions = format!("{instructions}\nTrue: {}\nFalse: {}", options["true"], options["false"]);
            json!({ "type": "predicate", "name": id, "instructions": instructions })
        }
    }
}

fn read_answer(answer: &Value, question: &Question, confidence: ConfidenceSource) -> Result<Reading, &'static str> {
    match (question.kind, answer["type"].as_str()) {
        (QuestionKind::Choice, Some("choice")) => {
            let reported = answer["probabilities"].as_array().map(|list| {
                list.iter().map(|entry| (entry["value"].as_str().unwrap_or_default(), &entry["probability"]))
            });
            read_choice(question, answer, reported, confidence)
        }
        (QuestionKind::YesNo, Some("predicate")) => read_yes_no(&answer["probability"]),
        _ => Err("is of the wrong type"),
    }
}
