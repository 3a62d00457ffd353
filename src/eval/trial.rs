//! One run of a plan, from its slot to its row in the journal.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::Headless;
use super::evidence::{Evidence, Witness};
use super::headless::{Exchange, Script};
use super::plan::{Plan, Slot};
use crate::brain::{Brains, Budget, Spending};
use crate::records::{Header, MAX_RECORD_BYTES, Record, Tape, new_id};
use crate::sim::{FailureKind, Input, Outcome, RequestCap, RunResult, StopReason};

/// What a run counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The brain's own work, to the end.
    Judged,
    /// It used up the world's requests without finishing. That is the brain's doing, so it is judged, as a failure.
    RequestCap,
    /// Rules took some of its decisions.
    Fallback,
    ModelError,
    OutOfBudget,
    Interrupted,
}

impl Standing {
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Judged | Self::RequestCap)
    }

    pub fn is_finished(self) -> bool {
        self.is_judged() || self == Self::Fallback
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub slot: u64,
    pub standing: Standing,
    /// These two take the scenario's constraints into account; those in `result` are the world's own.
    pub success: bool,
    pub score: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
    /// Over every sitting, answers that were thrown away included.
    pub paid_nano_usd: u64,
    pub requests: u32,
    pub events_missed: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<(FailureKind, String)>,
    pub result: RunResult,
    pub evidence: Evidence,
    /// The model's answers, as JSON in zstd in base64. They give the run's record, or the rest of a cut run, for free.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    answers: String,
}

impl Row {
    fn exchanges(&self) -> Result<Vec<Exchange>> {
        if self.answers.is_empty() {
            return Ok(Vec::new());
        }
        let packed = BASE64_STANDARD.decode(&self.answers)?;
        let json = std::io::Read::take(zstd::Decoder::new(&packed[..])?, MAX_RECORD_BYTES as u64);
        let exchanges: Vec<Exchange> = serde_json::from_reader(std::io::BufReader::new(json))?;
        let is_whole = |exchange: &Exchange| match exchange.split_last() {
            Some((Input::Answer { .. } | Input::Failure { .. }, attempts)) => {
                attempts.iter().all(|input| matches!(input, Input::Attempt { .. }))
            }
            _ => false,
        };
        ensure!(exchanges.iter().all(is_whole), "the saved answers of run {} are damaged", self.slot);
        Ok(exchanges)
    }
}

fn packed(exchanges: &[Exchange]) -> Result<String> {
    if exchanges.is_empty() {
        return Ok(String::new());
    }
    Ok(BASE64_STANDARD.encode(zstd::bulk::compress(&serde_json::to_vec(exchanges)?, 0)?))
}

fn failure_of(exchange: &Exchange) -> Option<FailureKind> {
    if let Some(Input::Failure { failure, .. }) = exchange.last() { Some(failure.kind) } else { None }
}

pub fn script(plan: &Plan, slot: Slot, exchanges: Vec<Exchange>) -> Script {
    Script { events: plan.conditions[slot.condition].events.clone().into(), exchanges, ..Script::default() }
}

/// Runs `slot` until it ends or `interrupt` comes. The answers in an `earlier`, unfinished row are not bought again.
pub async fn run(
    plan: &Plan,
    slot: Slot,
    (brains, budget): (&Brains, &Arc<Budget>),
    earlier: Option<&Row>,
    interrupt: impl Future,
) -> Result<Row> {
    let (condition, map) = (&plan.conditions[slot.condition], &plan.maps[slot.map]);
    let mut known = earlier.map(Row::exchanges).transpose()?.unwrap_or_default();
    while known.pop_if(|exchange| failure_of(exchange).is_some()).is_some() {}
    let requests_used: u32 = known.iter().map(|exchange| exchange.len() as u32 - 1).sum();
    let limit = condition.request_cap.limit.saturating_sub(requests_used);
    let spending = Spending::new(vec![budget.clone()], RequestCap { limit, ..condition.request_cap });
    let episode = map.episode(plan.setup(slot), false);
    let mut episode = episode.with_context(|| format!("map {}, seed {}", map.source().name, slot.seed))?;
    let (mut script, mut witness) = (script(plan, slot, known), Witness::new(plan.world));
    let headless = Headless { brains, spending: &spending, latency: condition.latency_ms, tape: None };
    let ended = tokio::select! {
        biased;
        result = headless.follow(&mut script, &mut *episode, |output| witness.see(output)) => Some(result),
        _ = interrupt => None,
    };

    let failure = script.exchanges.iter().rev().find_map(failure_of);
    let standing = match ended.as_ref().map(|result| (&result.outcome, result.tally.fallbacks)) {
        None => Standing::Interrupted,
        Some((Outcome::Stopped(StopReason::ModelFailed), _)) => Standing::ModelError,
        Some((Outcome::Stopped(StopReason::OutOfBudget), fallbacks)) => match failure {
            Some(FailureKind::RequestCap) if fallbacks == 0 => Standing::RequestCap,
            Some(FailureKind::RequestCap) => Standing::Fallback,
            _ => Standing::OutOfBudget,
        },
        Some((_, 0)) => Standing::Judged,
        Some(_) => Standing::Fallback,
    };
    let result = ended.unwrap_or_else(|| episode.result());
    let broken = witness.broken(&condition.expect, &result);
    Ok(Row {
        slot: slot.number,
        standing,
        success: standing == Standing::Judged && broken.is_empty() && (result.success || !condition.must_succeed),
        score: if broken.is_empty() { result.score } else { 0.0 },
        broken,
        paid_nano_usd: earlier.map_or(0, |row| row.paid_nano_usd) + (spending.spent_usd() * 1e9).round() as u64,
        requests: earlier.map_or(0, |row| row.requests) + spending.requests(),
        events_missed: script.events_refused + script.events.len() as u32,
        error: failure.zip(witness.last_error).filter(|_| standing != Standing::RequestCap),
        result,
        evidence: witness.evidence,
        answers: packed(&script.exchanges)?,
    })
}

/// A finished run's record, made by running it again from its saved answers.
pub async fn record(plan: &Plan, slot: Slot, brains: &Brains, row: &Row) -> Result<Record> {
    let (condition, map, setup) = (&plan.conditions[slot.condition], &plan.maps[slot.map], plan.setup(slot));
    // With no requests allowed, not even a run that has gone astray can reach the model.
    let spending = Spending::new(Vec::new(), RequestCap { limit: 0, ..condition.request_cap });
    let (mut episode, mut tape) = (map.episode(setup.clone(), true)?, Tape::default());
    tape.add_header(&Header::new(&**map, setup, None));
    let headless = Headless { brains, spending: &spending, latency: condition.latency_ms, tape: Some(&mut tape) };
    let result = headless.follow(&mut script(plan, slot, row.exchanges()?), &mut *episode, |_| {}).await;
    ensure!(result.digest == row.result.digest, "it does not run the same again");
    Ok(Record::from_tape(&new_id(), &tape.take(), &map.source().bytes)?)
}
