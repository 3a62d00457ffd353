//! One line per run, for a spreadsheet or a notebook.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use crate::eval::journal::Journal;
use crate::eval::stats::ShownRun;
use crate::eval::suite::{Plan, Shard};
use crate::records::inert;
use crate::sim::usd_from_nano;

pub fn write(file: impl Write, plan: &Plan, shard: Shard, journal: &mut Journal) -> Result<()> {
    let (mut table, mut metrics) = (csv::Writer::from_writer(file), None);
    for id in plan.runs(shard) {
        let Some(row) = journal.row(id)? else { continue };
        let (condition, result) = (&plan.conditions[id.condition], &row.result);
        let cause = row.failure(condition);
        let cells = [
            ("brain", json!(plan.brains[id.brain].name)),
            ("map", json!(result.map)),
            ("seed", json!(id.seed)),
            ("condition", json!(condition.name)),
            ("assist", json!(condition.assist)),
            ("latency_ms", json!(condition.latency_ms)),
            ("standing", json!(row.standing)),
            ("outcome", json!(result.outcome)),
            ("success", json!(row.success)),
            ("score", json!(row.score)),
            ("broken", json!(row.broken.join("; "))),
            ("sim_seconds", json!(result.sim_seconds)),
            ("decisions", json!(result.tally.decisions)),
            ("risky_decisions", json!(row.evidence.risky)),
            ("fallbacks", json!(result.tally.fallbacks)),
            ("requests", json!(row.requests)),
            ("input_tokens", json!(result.tally.input_tokens)),
            ("cost_usd", json!(usd_from_nano(row.paid_nano_usd))),
            ("model", json!(row.evidence.models.keys().cloned().collect::<Vec<_>>().join("; "))),
            ("digest", json!(result.digest)),
            ("run", json!(id.number)),
            ("errors", json!(row.errors.values().sum::<u64>())),
            ("reason", json!(cause.as_ref().map(|cause| &cause.words))),
            ("fair", json!(cause.as_ref().map(|cause| cause.fair))),
            ("turning_seq", json!(row.turning().map(|turning| turning.seq))),
            ("turning_choice", json!(row.turning().map(|turning| &turning.choice))),
            ("better_choice", json!(row.turning().map(|turning| &turning.better))),
            ("world", json!(result.world)),
            ("briefing", json!(condition.briefing)),
            ("scenario", json!(cause.map(|_| ShownRun::scenario_path(plan, id)))),
        ];
        if metrics.is_none() {
            // The gauntlet's worlds have no metrics in common.
            let names: Vec<String> = result
                .metrics
                .as_object()
                .filter(|_| plan.gauntlet.is_none())
                .into_iter()
                .flatten()
                .map(|m| m.0.clone())
                .collect();
            table.write_record(cells.iter().map(|(name, _)| *name).chain(names.iter().map(String::as_str)))?;
            metrics = Some(names);
        }
        let values =
            cells.iter().map(|(_, value)| value).chain(metrics.iter().flatten().map(|name| &result.metrics[name]));
        table.write_record(values.map(|value| match value {
            Value::Null => String::new(),
            Value::String(text) => inert(text).into(),
            other => other.to_string(),
        }))?;
    }
    Ok(table.flush()?)
}
