//! What a model might well send in each dialect: valid, with choices at random.

use std::sync::LazyLock;

use rand::RngExt;
use serde_json::{Value, json};

use super::{Dice, settings};
use crate::brain::Model;
use crate::config::Api;
use crate::sim::{Prompt, QuestionKind};

/// One for each dialect, and for each source of confidence. Nothing is ever sent to their address.
pub static MODELS: LazyLock<[Model; 4]> = LazyLock::new(|| {
    ["api=systemone", "confidence=probabilities", "api=chat", "api=decisions"].map(|key| {
        let settings = settings(&["models.m.base_url=http://127.0.0.1:9", &format!("models.m.{key}")]);
        Model::new("m", &settings.models["m"])
    })
});

pub fn valid_reply(model: &Model, prompt: &Prompt, input_tokens: u64, dice: &mut Dice) -> Vec<u8> {
    let mut answers = prompt.questions.iter().map(|(&id, question)| {
        let index = dice.random_range(0..question.options.len());
        let choice = (question.kind == QuestionKind::Choice).then(|| question.options.get_index(index).unwrap().0);
        (id, index, choice, dice.random_range(0.01..0.99))
    });
    let usage = json!({ "input_tokens": input_tokens });
    let reply = match model.settings.api {
        Api::SystemOne => {
            let answers: Value = answers.map(|(id, _, choice, share)| (id, system_one(choice, share))).collect();
            json!({ "model": "script-1", "answers": answers, "usage": usage })
        }
        Api::Decisions => {
            let answers: Value = answers.map(|(id, _, choice, share)| decision(id, choice, share)).collect();
            json!({ "model": "script-1", "answers": answers, "usage": usage })
        }
        Api::Chat => {
            let (_, index, _, share) = answers.next().unwrap();
            json!({ "model": "script-1", "choices": [completion(index, share)], "usage": usage })
        }
    };
    reply.to_string().into()
}

fn system_one(choice: Option<&String>, share: f64) -> Value {
    match choice {
        Some(choice) => {
            json!({ "type": "choice", "choice": choice, "probabilities": { choice: 1 }, "confidence": share })
        }
        None => json!({ "type": "noul", "noul": share }),
    }
}

fn decision(id: &str, choice: Option<&String>, share: f64) -> Value {
    let Some(choice) = choice else { return json!({ "type": "predicate", "name": id, "probability": share }) };
    let probabilities = json!([{ "value": choice, "probability": 1 }]);
    json!({ "type": "choice", "name": id, "choice": choice, "probabilities": probabilities, "confidence": share })
}

/// It reasons first, so that the letter has to be looked for among the tokens.
fn completion(index: usize, share: f64) -> Value {
    let letter = char::from(b'A' + index as u8).to_string();
    let words = ["<think>", "Not A.", "</think>", "\n", &letter];
    let token = |word: &&str| {
        let alternatives = json!([{ "token": word, "logprob": share.ln() }, { "token": "B", "logprob": -9.0 }]);
        json!({ "token": word, "top_logprobs": alternatives })
    };
    let tokens: Value = words.iter().map(token).collect();
    json!({ "message": { "content": words.concat() }, "logprobs": { "content": tokens }, "finish_reason": "stop" })
}
