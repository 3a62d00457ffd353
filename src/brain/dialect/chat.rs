//! Chat completions: one question a request, answered with a letter. Probabilities come from that letter's logprobs.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::distribution::confidence;
use super::{Answers, Dialect, Request, Unanswered};
use crate::config::ModelSettings;
use crate::sim::{Json, Prompt, Question, QuestionKind, Reading};

const SYSTEM_MESSAGE: &str = "You are given a question, a state in JSON, and options. Answer with the letter of the best option and nothing else.";
/// The most that servers agree on giving. With fewer, none of the offered letters may be among them.
const ALTERNATIVES: u32 = 20;
/// Enough for a letter with some white space or markup around it.
const SHORT_OUTPUT_TOKENS: u32 = 16;
const REASONING_OUTPUT_TOKENS: u32 = 4096;
/// OpenAI's way of saying that a token is not among the alternatives.
const ABSENT_LOGPROB: f64 = -9999.0;
/// With less than this on the offered letters, a token was meant to be something other than the answer.
const MEANT_AS_ANSWER: f64 = 0.5;
/// The fields that a request can do without, and the words with which servers reject each. OpenRouter names no field.
const OPTIONAL_FIELDS: [(&str, &[&str]); 6] = [
    ("logprobs", &["logprob", "requested parameters"]),
    ("temperature", &["temperature", "requested parameters"]),
    ("reasoning_effort", &["reasoning_effort", "reasoning effort", "think value"]),
    ("chat_template_kwargs", &["chat_template_kwargs"]),
    (
        "max_tokens",
        &["use 'max_completion_tokens'", "'max_tokens' is not supported", "unsupported parameter: max_tokens"],
    ),
    ("max_completion_tokens", &["max_completion_tokens"]),
];
const END_OF_REASONING: &str = "</think>";

/// Holds what has been learnt about one server.
#[derive(Default)]
pub struct Chat {
    rejected_fields: Mutex<BTreeSet<&'static str>>,
    needs_long_output: AtomicBool,
}

impl Dialect for Chat {
    fn split<'a>(&self, prompt: &'a Prompt) -> Vec<Cow<'a, Prompt>> {
        let alone =
            |(&id, question): (&&'static str, &Question)| Prompt::new(prompt.state.clone(), [(id, question.clone())]);
        prompt.questions.iter().map(alone).map(Cow::Owned).collect()
    }

    fn max_options(&self) -> usize {
        26
    }

    fn request(&self, model: &ModelSettings, prompt: &Prompt) -> Request {
        let usual_limit =
            if self.needs_long_output.load(Relaxed) { REASONING_OUTPUT_TOKENS } else { SHORT_OUTPUT_TOKENS };
        let (limit, rejected) = (model.max_output_tokens.unwrap_or(usual_limit), self.rejected_fields.lock());
        let mut body = Map::from_iter([
            ("model".into(), json!(model.model_id)),
            ("logprobs".into(), json!(true)),
            ("top_logprobs".into(), json!(ALTERNATIVES)),
            ("temperature".into(), json!(0)),
        ]);
        body.extend(model.chat_fields.clone());
        body.retain(|field, _| !rejected.contains(field.as_str()));
        if body.get("logprobs") != Some(&Value::Bool(true)) {
            body.retain(|field, _| !field.ends_with("logprobs"));
        }
        // A request always has a limit, under one name or the other, or its price would have no bound.
        let limit_field = match model.output_limit_field.unwrap_or("max_tokens") {
            "max_tokens" if rejected.contains("max_tokens") => "max_completion_tokens",
            usual if rejected.contains(usual) => "max_tokens",
            usual => usual,
        };
        body.insert(limit_field.into(), json!(limit));
        let user_message = user_message(&prompt.state, &prompt.questions[0]);
        let messages =
            json!([{ "role": "system", "content": SYSTEM_MESSAGE }, { "role": "user", "content": user_message }]);
        body.insert("messages".into(), messages);
        Request { body: Json::of(&body), max_output_tokens: limit.into() }
    }

    fn read(&self, _: &ModelSettings, prompt: &Prompt, reply: &Value) -> Result<Answers, Unanswered> {
        let (&id, question) = prompt.questions.first().expect("a split prompt has one question");
        let completion = &reply["choices"][0];
        if !completion["message"].is_object() {
            return Err(Unanswered::broken(id, "is missing"));
        }
        let has_refusal = completion["message"]["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty());
        if has_refusal || completion["finish_reason"] == "content_filter" {
            return Err(Unanswered::Refused);
        }
        let output = Output::of(completion, question.options.len());
        let (reading, letter_mass) = match (output.letter_weights(), output.written_letter()) {
            (Some(weights), _) => (weighed(question, &weights), Some(weights.iter().sum::<f64>().min(1.0))),
            (None, Some(index)) => {
                let (choice, _) = question.options.get_index(index).expect("the letter is one that was offered");
                (Reading::ChoiceOnly { choice: choice.clone() }, None)
            }
            (None, None) if output.is_cut => return Err(Unanswered::OutputCut),
            (None, None) => return Err(Unanswered::broken(id, "is none of the offered letters")),
        };
        let letter_mass = letter_mass.map(|mass| (id.into(), mass)).into_iter().collect();
        Ok(Answers { readings: [(id.into(), reading)].into(), letter_mass })
    }

    fn learn_from_rejection(&self, sent: &Request, complaint: &str) -> bool {
        let sent = sent.body.value();
        let is_named = |(field, words): &&(&str, &[&str])| {
            sent.get(field).is_some() && words.iter().any(|word| complaint.contains(word))
        };
        let Some(&(field, _)) = OPTIONAL_FIELDS.iter().find(is_named) else { return false };
        let mut rejected = self.rejected_fields.lock();
        rejected.insert(field);
        !(field.starts_with("max_") && rejected.contains("max_tokens") && rejected.contains("max_completion_tokens"))
    }

    fn learn_from_cut_output(&self, model: &ModelSettings, sent: &Request) -> bool {
        self.needs_long_output.store(true, Relaxed);
        model.max_output_tokens.is_none() && sent.max_output_tokens < REASONING_OUTPUT_TOKENS.into()
    }
}

/// What changes least comes first, so that a server's prefix cache is of use.
fn user_message(state: &Value, question: &Question) -> String {
    let mut message = format!("Question: {}\n\nState: {state}\n\nOptions:\n", question.instructions);
    for (letter, (id, description)) in ('A'..='Z').zip(&question.options) {
        let name = match (question.kind, id.as_str()) {
            (QuestionKind::YesNo, "true") => "yes",
            (QuestionKind::YesNo, _) => "no",
            (QuestionKind::Choice, id) => id,
        };
        writeln!(message, "{letter}. {name}: {description}").expect("a string takes any text");
    }
    message + "\nAnswer with one letter."
}

/// The likeliest letter is the choice, whichever one the server happened to write.
fn weighed(question: &Question, weights: &[f64]) -> Reading {
    let total: f64 = weights.iter().sum();
    if question.kind == QuestionKind::YesNo {
        return Reading::YesNo { probability: weights[0] / total };
    }
    let probabilities = question.options.keys().cloned().zip(weights.iter().map(|weight| weight / total));
    let likeliest = probabilities.clone().reduce(|best, next| if next.1 > best.1 { next } else { best });
    let (choice, top) = likeliest.expect("a question has options");
    Reading::Choice { choice, probabilities: probabilities.collect(), confidence: confidence(top, weights.len()) }
}

/// What a model wrote.
struct Output<'a> {
    /// The text after any reasoning.
    answer: &'a str,
    /// Every token with its alternatives. Servers include the reasoning's tokens.
    tokens: &'a [Value],
    has_reasoning: bool,
    is_cut: bool,
    options: usize,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A token or word without the white space and markup around it. `▁` and `Ġ` are how tokenizers write a space.
fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| c.is_whitespace() || "*`\"()[]{}.,:!$▁Ġ".contains(c))
}

impl<'a> Output<'a> {
    fn of(completion: &'a Value, options: usize) -> Self {
        let message = &completion["message"];
        let content = message["content"].as_str().unwrap_or_else(|| text(&message["content"][0]["text"]));
        let answer = match content.rsplit_once(END_OF_REASONING) {
            Some((_, answer)) => answer,
            None if content.contains("<think>") => "",
            None => content,
        };
        let has_reasoning_field =
            ["reasoning", "reasoning_content"].iter().any(|field| !text(&message[field]).is_empty());
        Self {
            answer: answer.trim(),
            tokens: completion["logprobs"]["content"].as_array().map_or(&[], Vec::as_slice),
            has_reasoning: has_reasoning_field || answer.len() < content.len(),
            is_cut: completion["finish_reason"] == "length",
            options,
        }
    }

    /// The index of the option that a word or token names, in either case.
    fn letter(&self, word: &str) -> Option<usize> {
        let &[letter] = bare(word).as_bytes() else { return None };
        letter
            .to_ascii_uppercase()
            .checked_sub(b'A')
            .map(usize::from)
            .filter(|&index| index < self.options && letter.is_ascii_alphabetic())
    }

    /// The letter that the answer begins with, as in `B` or `B. climb`. An answer in prose must end with its letter or
    /// name only one, and must be whole, as a model that is thinking aloud names letters that it goes on to reject.
    fn written_letter(&self) -> Option<usize> {
        let first_line = self.answer.lines().next()?;
        let label = first_line.split_inclusive(['.', ':', ')']).next().and_then(|label| self.letter(label));
        if label.is_some() || self.is_cut {
            return label;
        }
        let words: Vec<&str> = self.answer.split_whitespace().collect();
        let capital = |word: &str| self.letter(word).filter(|_| !word.contains(char::is_lowercase));
        // Followed by another word, `A` and `I` are plain English.
        let named: BTreeSet<usize> =
            words.iter().filter(|word| !["A", "I"].contains(word)).filter_map(|word| capital(word)).collect();
        capital(words.last()?).or(named.first().copied().filter(|_| named.len() == 1))
    }

    /// Each offered letter's probability at the token that gives the answer, if the server sent a distribution there.
    fn letter_weights(&self) -> Option<Vec<f64>> {
        let is_word = |token: &&Value| !bare(text(&token["token"])).is_empty();
        let end_of_reasoning = self.tokens.iter().rposition(|token| text(&token["token"]).contains(END_OF_REASONING));
        let tokens = &self.tokens[end_of_reasoning.map_or(0, |index| index + 1)..];
        let knows_start = !self.answer.is_empty() && (!self.has_reasoning || end_of_reasoning.is_some());
        let at_start = tokens.iter().find(is_word).filter(|_| knows_start).and_then(|token| self.weights_at(token));
        if at_start.as_ref().is_some_and(|weights| weights.iter().sum::<f64>() >= MEANT_AS_ANSWER) {
            return at_start;
        }
        let Some(written) = self.written_letter() else { return at_start };
        let spells_it = |token: &&Value| self.letter(text(&token["token"])) == Some(written);
        // The same letter may stand in the reasoning, so it is looked for from the end, and only within the answer.
        let mut answer_bytes = self.answer.split_whitespace().map(str::len).sum::<usize>();
        let within_answer = |token: &&Value| {
            let (word, is_within) = (text(&token["token"]).trim(), answer_bytes > 0);
            answer_bytes = answer_bytes.saturating_sub(if self.answer.contains(word) { word.len() } else { 0 });
            is_within
        };
        let is_capital_or_alone =
            |token: &&Value| self.letter(self.answer).is_some() || !text(&token["token"]).contains(char::is_lowercase);
        self.weights_at(tokens.iter().rev().take_while(within_answer).filter(is_capital_or_alone).find(spells_it)?)
    }

    fn weights_at(&self, token: &Value) -> Option<Vec<f64>> {
        let alternatives = token["top_logprobs"].as_array()?.iter().filter_map(|alternative| {
            let logprob =
                alternative["logprob"].as_f64().filter(|&logprob| logprob > ABSENT_LOGPROB && logprob < 1e-3)?;
            Some((self.letter(text(&alternative["token"])), libm::exp(logprob)))
        });
        let mut weights = vec![0.0; self.options];
        for (index, probability) in alternatives.clone().filter_map(|(letter, p)| Some((letter?, p))) {
            weights[index] += probability;
        }
        // One token with no alternatives is not a distribution, and would read as certainty.
        (alternatives.count() > 1 && weights.iter().sum::<f64>() > 0.0).then_some(weights)
    }
}
