//! Checks a model's reply against the questions that were asked.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::config::ConfidenceSource;
use crate::sim::{Question, QuestionKind, Reading, Readings, Request};

/// Probabilities often come rounded to two decimals.
const ROUNDING: f64 = 0.005;
const MAX_SUM_ERROR: f64 = 0.1;
/// In a near tie, Jev's choice can be this far below the top probability.
const NEAR_TIE: f64 = 0.01;
const FLOAT_SLACK: f64 = 1e-6;

/// The error never quotes the reply, which is not ours to show.
pub fn read_answers(reply: &Value, request: &Request, confidence: ConfidenceSource) -> Result<Readings, String> {
    let read = |(&id, question): (&&str, &Question)| {
        let reading = read_answer(&reply["answers"][id], question, confidence);
        Ok((id.to_owned(), reading.map_err(|fault| format!("the answer to `{id}` {fault}"))?))
    };
    request.questions.iter().map(read).collect()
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
        (QuestionKind::Noul, Some("noul")) => {
            Ok(Reading::Noul { noul: probability(&answer["noul"]).ok_or("is not a number from 0 to 1")? })
        }
        _ => Err("is of the wrong type"),
    }
}

fn read_choice(answer: &Value, question: &Question, confidence: ConfidenceSource) -> Result<Reading, &'static str> {
    let choice = answer["choice"].as_str().filter(|&choice| question.criteria.contains_key(choice));
    let choice = choice.ok_or("picks a move that was not on offer")?;
    let mut probabilities: BTreeMap<String, f64> = question.criteria.keys().map(|id| (id.clone(), 0.0)).collect();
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
