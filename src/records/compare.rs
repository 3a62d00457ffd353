//! Two records side by side.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Comparison, Parting, Record, Row};
use crate::input::one_line;
use crate::sim::{Decision, DecisionStatus, Input, Json};

impl Comparison {
    pub fn new(records: [&Record; 2]) -> Self {
        let row = |name: &str, value: &dyn Fn(&Record) -> String| Row::new(name, records.map(value));
        let mut conditions = vec![
            row("world", &|r| r.header.world.clone()),
            row("rules version", &|r| r.header.rules_version.to_string()),
            Row {
                same: records[0].header.map_sha256 == records[1].header.map_sha256,
                ..row("map", &|r| format!("{} ({:.8})", r.header.map, r.header.map_sha256))
            },
            row("seed", &|r| r.header.setup.seed.to_string()),
            row("assist", &|r| text(&Json::of(&r.header.setup.assist).value())),
            row("brain", &|r| r.result.brain.clone()),
            row("model version", &|r| {
                listed(r.decisions.iter().filter_map(|d| d.model.clone()).collect::<BTreeSet<_>>())
            }),
            row("wording", &|r| {
                let hash = xxhash_rust::xxh3::xxh3_64(Json::of(&r.header.setup.wording).text().as_bytes());
                format!("{:08x}", hash as u32)
            }),
            row("instructions", &|r| listed(Some(r.header.setup.instructions.clone()).filter(|text| !text.is_empty()))),
            row("instruction edits", &|r| {
                timeline(r, |input| if let Input::SetInstructions(text) = input { Some(text) } else { None })
            }),
            row("changes of brain", &|r| {
                timeline(r, |input| {
                    if let Input::SetBrain(brain) | Input::Fork(brain) = input { Some(&brain.name) } else { None }
                })
            }),
            row("commands", &|r| {
                timeline(r, |input| if let Input::Command(command) = input { Some(command.text()) } else { None })
            }),
        ];
        conditions.extend(key_rows(records.map(|record| &*record.header.setup.settings)));
        let mut results = vec![
            row("outcome", &|r| r.result.outcome.to_string()),
            row("success", &|r| if r.result.success { "yes" } else { "no" }.into()),
            row("score", &|r| r.result.score.to_string()),
            row("simulated seconds", &|r| r.result.sim_seconds.to_string()),
            row("decisions", &|r| r.result.tally.decisions.to_string()),
            row("held", &|r| r.result.tally.held.to_string()),
            row("fallbacks to Rules", &|r| r.result.tally.fallbacks.to_string()),
        ];
        results.extend(key_rows(records.map(|record| &record.result.metrics)));
        let costs = vec![
            row("requests", &|r| r.result.tally.requests.to_string()),
            row("failed", &|r| r.result.tally.failed.to_string()),
            row("stale", &|r| r.result.tally.stale.to_string()),
            row("input tokens", &|r| r.result.tally.input_tokens.to_string()),
            row("cost (USD)", &|r| format!("{:.6}", r.result.tally.cost_usd)),
            row("median latency (ms)", &|r| latency_ms(r, 0.5)),
            row("95th percentile latency (ms)", &|r| latency_ms(r, 0.95)),
        ];
        let mixed_brains = records.map(|r| r.result.tally.brains.len() > 1 || r.result.tally.fallbacks > 0);
        Self { conditions, results, costs, parting: parting(records), mixed_brains }
    }
}

impl Row {
    fn new(name: &str, values: [String; 2]) -> Self {
        Self { name: name.into(), same: values[0] == values[1], values: values.map(|value| one_line(&value, 600)) }
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The items on one line, or "none".
fn listed(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    if items.is_empty() { "none".into() } else { items.join("; ") }
}

/// The inputs that `pick` takes, each with its time.
fn timeline(record: &Record, pick: impl Fn(&Input) -> Option<&str>) -> String {
    let picked = record.inputs.iter().filter_map(|timed| Some((timed.tick, pick(&timed.input)?)));
    listed(picked.map(|(tick, what)| format!("{:.1} s: {what}", record.header.seconds(tick))))
}

/// A row for each key that either table has.
fn key_rows(tables: [&Value; 2]) -> Vec<Row> {
    let keys: BTreeSet<&String> = tables.iter().filter_map(|table| table.as_object()).flat_map(|t| t.keys()).collect();
    keys.into_iter().map(|key| Row::new(key, tables.map(|table| text(&table[key])))).collect()
}

fn latency_ms(record: &Record, share: f64) -> String {
    let mut all: Vec<u32> = record.decisions.iter().filter_map(|decision| decision.latency_ms).collect();
    all.sort_unstable();
    let rank = (all.len() as f64 * share).ceil() as usize;
    listed(rank.checked_sub(1).map(|index| all[index].to_string()))
}

/// Only decisions that took effect count: a stale or failed one is asked again.
fn parting(records: [&Record; 2]) -> Option<Parting> {
    let took_effect = |decision: &&Decision| matches!(decision.status, DecisionStatus::Applied | DecisionStatus::Held);
    let [mut first, mut second] = records.map(|record| record.decisions.iter().filter(took_effect));
    loop {
        match [first.next(), second.next()] {
            [None, None] => return None,
            [Some(a), Some(b)] if (&a.choice, a.status) == (&b.choice, b.status) => {}
            pair => return Some(Parting { decisions: pair.map(|decision| decision.cloned()) }),
        }
    }
}
