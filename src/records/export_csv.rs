//! A record's decisions as a table.

use std::borrow::Cow;
use std::io::Write;

use serde::Serialize;

use super::Record;
use crate::sim::{Decision, DecisionStatus, Json, Source, rounded};

const COLUMNS: &str = "seq,asked_s,settled_s,brain,source,status,choice,rules_choice,offered,probability,confidence,\
latency_ms,requests,input_tokens,cost_usd,model,instructions_version,reason,probabilities\n";

#[derive(Serialize)]
struct Line<'a> {
    seq: u32,
    asked_s: f64,
    settled_s: f64,
    brain: Cow<'a, str>,
    source: Source,
    status: DecisionStatus,
    choice: Option<Cow<'a, str>>,
    rules_choice: Cow<'a, str>,
    offered: usize,
    probability: Option<f64>,
    confidence: Option<f64>,
    latency_ms: Option<u32>,
    requests: Option<u32>,
    input_tokens: Option<u64>,
    cost_usd: Option<f64>,
    model: Option<Cow<'a, str>>,
    instructions_version: u32,
    reason: Option<Cow<'a, str>>,
    probabilities: Option<String>,
}

/// Text that a spreadsheet will not take for a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

pub fn decisions_csv(record: &Record, file: &mut dyn Write) -> anyhow::Result<()> {
    file.write_all(COLUMNS.as_bytes())?;
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(file);
    for decision in &record.decisions {
        table.serialize(line(record, decision))?;
    }
    Ok(table.flush()?)
}

fn line<'a>(record: &Record, decision: &'a Decision) -> Line<'a> {
    let probabilities = decision.probabilities.as_ref();
    Line {
        seq: decision.seq,
        asked_s: rounded(record.header.seconds(decision.asked_tick)),
        settled_s: rounded(record.header.seconds(decision.tick)),
        brain: inert(&decision.brain),
        source: decision.source,
        status: decision.status,
        choice: decision.choice.as_deref().map(inert),
        rules_choice: inert(&decision.rules_choice),
        offered: decision.candidates.iter().filter(|candidate| candidate.offered).count(),
        probability: probabilities.zip(decision.choice.as_ref()).and_then(|(all, choice)| all.get(choice).copied()),
        confidence: decision.confidence,
        latency_ms: decision.latency_ms,
        requests: decision.requests,
        input_tokens: decision.input_tokens,
        cost_usd: decision.cost_usd,
        model: decision.model.as_deref().map(inert),
        instructions_version: decision.instructions_version,
        reason: decision.reason.as_deref().map(inert),
        probabilities: probabilities.map(|all| Json::of(all).text().into()),
    }
}
