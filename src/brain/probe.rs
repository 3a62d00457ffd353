//! Tries a model out before it is relied on: one real exchange, and the list of models that its server has.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::budget::{Budget, Spending};
use super::call::{Call, Policy};
use super::complaint::{Complaint, without_key};
use super::failures::{Addressee, Fault};
use super::model::Model;
use super::stopwatch::Stopwatch;
use super::transport::{NoResponse, Response};
use crate::config::{Api, PATIENT_DEADLINE, listing_url};
use crate::http;
use crate::input::one_line;
use crate::sim::{FailureKind, Prompt, Question, Reading, Readings, RequestCap, RetryOn, Ticket, Usage, usd_from_nano};
use crate::worlds::WORLDS;

const QUESTION: &str = "move";
const RIGHT_ANSWER: &str = "turn_left";
/// Learning what a chat server takes can need several requests for each question.
const REQUEST_CAP: RequestCap = RequestCap { limit: 20, key: "a test's own cap", cleared_by_reset: true };
const LISTING_DEADLINE: Duration = Duration::from_secs(15);
const MAX_LISTING_BYTES: usize = 8 << 20;
const MAX_LISTED_MODELS: usize = 2000;

/// What came of one real exchange.
#[derive(Debug, Default, Serialize)]
pub struct TestReport {
    pub name: String,
    pub ok: bool,
    pub api: Api,
    pub url: String,
    /// The version that answered, in the server's words.
    pub model: Option<String>,
    pub choice: Option<String>,
    pub right_choice: &'static str,
    /// Null if the server gave none.
    pub probabilities: Option<BTreeMap<String, f64>>,
    pub answers: Readings,
    /// For probabilities from logprobs: how much the offered letters had between them.
    pub letter_mass: Option<f64>,
    pub latency_ms: Option<u32>,
    /// It took more than half the time that the most hurried world gives a model.
    pub slow: bool,
    pub requests: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
    pub error: Option<ProbeError>,
}

#[derive(Debug, Serialize)]
pub struct ProbeError {
    pub code: FailureKind,
    /// Our own words, with what to change.
    pub message: String,
    /// The server's own words, with the key taken out.
    pub server_said: Option<String>,
}

impl From<Fault> for ProbeError {
    fn from(fault: Fault) -> Self {
        let server_said = fault.complaint.map(|complaint| complaint.words).filter(|words| !words.is_empty());
        Self { code: fault.kind, message: fault.message, server_said }
    }
}

#[derive(Debug, Serialize)]
pub struct ListedModel {
    pub id: String,
    /// The prices are null unless the server lists them.
    pub usd_per_million_tokens: Option<f64>,
    pub usd_per_million_output_tokens: Option<f64>,
}

/// About as long as a world's prompts, so that the latency says something about a run.
fn test_prompt() -> Prompt {
    let state = json!({
        "vehicle": "Moving at 2 m/s along a corridor, 3 m above the floor, with a full battery.",
        "goal": "The goal is 14 m away, at the end of a side passage that opens to the left, 2 m from here.",
        "obstacles": [
            "A wall is straight ahead, 4 m away, and closes the corridor from floor to ceiling.",
            "A stack of crates is off to the right, 1 m away, and reaches the ceiling.",
            "A beam crosses the corridor behind, 6 m away, at the vehicle's height.",
        ],
    });
    let options = [
        ("go_straight", "Keep going straight ahead. It crashes into the wall, which ends the run."),
        ("turn_right", "Turn to the right. Unsafe: it passes only 0.1 m from the crates, and gains no ground."),
        (RIGHT_ANSWER, "Turn into the side passage. Safe, with 2 m to spare. The way to the goal gets 3 m shorter."),
        ("climb", "Rise straight up. Safe but tight, with 0.6 m to spare. It makes no progress."),
        ("descend", "Sink straight down. Safe, with 1.5 m to spare. It makes no progress."),
        ("reverse", "Go back along the corridor. Safe, with 3 m to spare. The way to the goal gets 3 m longer."),
        ("wait", "Stay in place. Right only when no other move is safe and useful."),
    ];
    let instructions =
        "Pick the vehicle's next move. The right move is safe and makes the most progress to the `goal`.";
    let choice = Question::choice(instructions, options.map(|(id, description)| (id.into(), description.into())));
    let blocked = Question::yes_no(
        "Is the way straight ahead blocked by one of the `obstacles`?",
        "Something stands straight ahead, nearer than the goal.",
        "The way straight ahead is free.",
    );
    Prompt::new(state, [(QUESTION, choice), ("blocked", blocked)])
}

impl Model {
    /// Asks one fixed prompt, with no retries, and pays for it from `budgets`.
    pub async fn test(&self, budgets: Vec<Arc<Budget>>) -> TestReport {
        let (name, api, url) = (self.name.clone(), self.settings.api, self.settings.shown_url().into());
        let report = TestReport { name, api, url, right_choice: RIGHT_ANSWER, ..TestReport::default() };
        if let Err(error) = self.check_key() {
            return TestReport { error: Some(error), ..report };
        }
        let spending = Spending::new(budgets, REQUEST_CAP);
        let deadline = self.settings.deadline.unwrap_or(PATIENT_DEADLINE);
        let mut call = Call {
            model: self,
            ticket: Ticket { epoch: 0, seq: 1 },
            policy: Policy { deadline, retries: 0, retry_on: RetryOn::Busy },
            instruction_chars: 0,
            spending: &spending,
            stopwatch: &Stopwatch::default(),
            report: &mut drop,
            usage: Usage::default(),
        };
        let outcome = call.run(&test_prompt()).await;
        let Usage { latency_ms, input_tokens, output_tokens, nano_usd, .. } = call.usage;
        let (requests, cost_usd) = (spending.requests(), usd_from_nano(nano_usd));
        let report = TestReport { latency_ms, requests, input_tokens, output_tokens, cost_usd, ..report };
        let reply = match outcome {
            Ok(reply) => reply,
            Err(fault) => return TestReport { error: Some(fault.into()), ..report },
        };
        let shortest_deadline = WORLDS.iter().map(|kind| kind.info().deadline).min().unwrap_or_default();
        let reading = &reply.answers[QUESTION];
        TestReport {
            ok: true,
            model: Some(reply.model),
            choice: reading.choice().map(Into::into),
            probabilities: if let Reading::Choice { probabilities, .. } = reading {
                Some(probabilities.clone())
            } else {
                None
            },
            letter_mass: reply.letter_mass.get(QUESTION).copied(),
            slow: Duration::from_millis(latency_ms.unwrap_or(0).into()) > shortest_deadline / 2,
            answers: reply.answers,
            ..report
        }
    }

    fn check_key(&self) -> Result<(), ProbeError> {
        self.unavailable().map_or(Ok(()), |why| Err(Fault::new(FailureKind::BadKey, why.into()).into()))
    }

    /// The models that the server says it has.
    pub async fn list_siblings(&self) -> Result<Vec<ListedModel>, ProbeError> {
        self.check_key()?;
        let to =
            Addressee { name: &self.name, key: &self.settings.key, deadline: LISTING_DEADLINE, instruction_chars: 0 };
        let request = http::Request::get(&listing_url(&self.settings.url)).bearer(self.key());
        let fetch =
            async { Ok(Response::read(request.send().await.map_err(NoResponse::Failed)?, MAX_LISTING_BYTES).await) };
        let response = timeout(LISTING_DEADLINE, fetch).await;
        let body = to.body_of(response.unwrap_or(Err(NoResponse::TimedOut { may_have_arrived: true })), self.key())?;
        let listing: Value = serde_json::from_slice(&body).unwrap_or_default();
        let Some(entries) = listing.get("data").or(listing.get("models")) else {
            return Err(to.broken("it is not a list of models").quoting(Complaint::read(&body, self.key())).into());
        };
        // Ollama gives null for an empty list.
        let entries = entries.as_array().into_iter().flatten();
        Ok(entries.filter_map(|entry| self.listed(entry)).take(MAX_LISTED_MODELS).collect())
    }

    fn listed(&self, entry: &Value) -> Option<ListedModel> {
        let id = entry["id"].as_str().or(entry["name"].as_str())?;
        // OpenRouter gives dollars a token, as text, and -1 for a price that varies.
        let price = |of: &str| {
            let usd_per_token = entry["pricing"][of].as_str()?.parse::<f64>().ok()?;
            (0.0..=1.0).contains(&usd_per_token).then(|| (usd_per_token * 1e12).round() / 1e6)
        };
        Some(ListedModel {
            id: one_line(&without_key(id, self.key()), 200),
            usd_per_million_tokens: price("prompt"),
            usd_per_million_output_tokens: price("completion"),
        })
    }
}
