//! TypeSafe's System One API: all the questions in one request, and probabilities in the reply.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::config::ConfidenceSource;
use crate::sim::{Json, Prompt, Question, QuestionKind, Reading, Readings};

/// Probabilities often come rounded to two decimals.
const ROUNDING: f64 = 0.005;
const MAX_SUM_ERROR: f64 = 0.1;
/// In a near tie, Jev's choice can be this far below the top probability.
const NEAR_TIE: f64 = 0.01;
const FLOAT_SLACK: f64 = 1e-6;

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    state: &'a Value,
    questions: IndexMap<&'a str, WireQuestion<'a>>,
}

#[derive(Serialize)]
struct WireQuestion<'a> {
    r#type: &'a str,
    instructions: &'a str,
    criteria: &'a IndexMap<String, String>,
}

pub fn request(model: &str, prompt: &Prompt) -> Json {
    let questions = prompt.questions.iter().map(|(&id, Question { kind, instructions, options })| {
        let r#type = if *kind == QuestionKind::YesNo { "noul" } else { "choice" };
        (id, WireQuestion { r#type, instructions, criteria: options })
    });
    Json::of(&Request { model, state: &prompt.state, questions: questions.collect() })
}

/// The error never quotes the reply, which is not ours to show.
pub fn read_answers(reply: &Value, prompt: &Prompt, confidence: ConfidenceSource) -> Result<Readings, String> {
    let read = |(&id, question): (&&str, &Question)| {
        let reading = read_answer(&reply["answers"][id], question, confidence);
        Ok((id.to_owned(), reading.map_err(|fault| format!("the answer to `{id}` {fault}"))?))
    };
    prompt.questions.iter().map(read).collect()
}

pub fn input_tokens(reply: &Value) -> Option<u64> {
    let tokens = reply["usage"]["input_tokens"].as_f64()?;
    (0.0..=1e9).contains(&tokens).then_some(tokens.ceil() as u64)
}

fn probability(value: &Value) -> Option<f64> {
    value.as_f64().filter(|p| (-FLOAT_SLACK..=1.0 + FLOAT_SLACK).contains(p)).map(|p| p.clamp(0.0, 1.0))
}

fn read_answer(answer: &Value, question: &Question, confidence: ConfidenceSource) -> Result<Reading, &'static str> {
    match (question.kind, answer["type"].as_str()) {
        _ if answer.is_null() => Err("is missing"),
        (QuestionKind::Choice, Some("choice")) => read_choice(answer, question, confidence),
        (QuestionKind::YesNo, Some("noul")) => {
            Ok(Reading::YesNo { probability: probability(&answer["noul"]).ok_or("is not a number from 0 to 1")? })
        }
        _ => Err("is of the wrong type"),
    }
}

fn read_choice(answer: &Value, question: &Question, confidence: ConfidenceSource) -> Result<Reading, &'static str> {
    let choice = answer["choice"].as_str().filter(|&choice| question.options.contains_key(choice));
    let choice = choice.ok_or("picks a move that was not on offer")?;
    let mut probabilities: BTreeMap<String, f64> = question.options.keys().map(|id| (id.clone(), 0.0)).collect();
    for (id, value) in answer["probabilities"].as_object().ok_or("has no probabilities")? {
        let slot = probabilities.get_mut(id).ok_or("gives a probability to a move that was not on offer")?;
        *slot = probability(value).ok_or("has a probability that is not a number from 0 to 1")?;
    }
    let (options, top) = (probabilities.len() as f64, probabilities.values().copied().fold(0.0, f64::max));
    if (probabilities.values().sum::<f64>() - 1.0).abs() > (ROUNDING * options).min(MAX_SUM_ERROR) + FLOAT_SLACK {
        return Err("has probabilities that do not add up to 1");
    }
    if probabilities[choice] < top - NEAR_TIE - FLOAT_SLACK {
        return Err("picks a move that is not its likeliest");
    }
    let confidence = match confidence {
        ConfidenceSource::Reported => probability(&answer["confidence"]).ok_or("has no confidence from 0 to 1")?,
        ConfidenceSource::Probabilities => ((top * options - 1.0) / (options - 1.0)).clamp(0.0, 1.0),
    };
    Ok(Reading::Choice { choice: choice.into(), probabilities, confidence })
}
