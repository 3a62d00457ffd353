//! Checks the probabilities that a server reports, and works out confidence from them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::config::ConfidenceSource;
use crate::sim::{Question, Reading};

/// Probabilities often come rounded to two decimals.
const ROUNDING: f64 = 0.005;
const MAX_SUM_ERROR: f64 = 0.1;
/// In a near tie, Jev's choice can be this far below the top probability.
const NEAR_TIE: f64 = 0.01;
const FLOAT_SLACK: f64 = 1e-6;

fn probability(value: &Value) -> Option<f64> {
    value.as_f64().filter(|p| (-FLOAT_SLACK..=1.0 + FLOAT_SLACK).contains(p)).map(|p| p.clamp(0.0, 1.0))
}

/// Jev's formula: 0 when all the options are as likely as each other, and 1 when one is certain.
pub fn confidence(top_probability: f64, options: usize) -> f64 {
    let options = options as f64;
    ((top_probability * options - 1.0) / (options - 1.0)).clamp(0.0, 1.0)
}

pub fn read_yes_no(probability_of_yes: &Value) -> Result<Reading, &'static str> {
    Ok(Reading::YesNo { probability: probability(probability_of_yes).ok_or("is not a number from 0 to 1")? })
}

/// `answer` has the `choice` and the `confidence`. `reported` is its probabilities, by option.
pub fn read_choice<'a>(
    question: &Question,
    answer: &Value,
    reported: Option<impl Iterator<Item = (&'a str, &'a Value)>>,
    source: ConfidenceSource,
) -> Result<Reading, &'static str> {
    let choice = answer["choice"].as_str().filter(|&choice| question.options.contains_key(choice));
    let choice = choice.ok_or("picks a move that was not on offer")?;
    let mut probabilities: BTreeMap<String, f64> = question.options.keys().map(|id| (id.clone(), 0.0)).collect();
    for (id, value) in reported.ok_or("has no probabilities")? {
        let slot = probabilities.get_mut(id).ok_or("gives a probability to a move that was not on offer")?;
        *slot = probability(value).ok_or("has a probability that is not a number from 0 to 1")?;
    }
    let (options, top) = (probabilities.len(), probabilities.values().copied().fold(0.0, f64::max));
    let allowed_error = (ROUNDING * options as f64).min(MAX_SUM_ERROR) + FLOAT_SLACK;
    if (probabilities.values().sum::<f64>() - 1.0).abs() > allowed_error {
        return Err("has probabilities that do not add up to 1");
    }
    if probabilities[choice] < top - NEAR_TIE - FLOAT_SLACK {
        return Err("picks a move that is not its likeliest");
    }
    let confidence = match source {
        ConfidenceSource::Reported => probability(&answer["confidence"]).ok_or("has no confidence from 0 to 1")?,
        ConfidenceSource::Probabilities => confidence(top, options),
    };
    Ok(Reading::Choice { choice: choice.into(), probabilities, confidence })
}
