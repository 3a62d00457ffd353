//! Checks a finished evaluation with no model: each run from its saved answers, and then the figures from the runs.

use std::thread;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::eval::journal::{Folder, Row, Standing};
use crate::eval::stats::{Summary, count};
use crate::eval::suite::{GAUNTLET_VERSION, Gauntlet, Plan, RunId, Shard};
use crate::sim::{Input, Json, Reply};
use crate::worlds::world_named;

/// What a summary of version 1 works out as this one does, for each condition and brain.
const UNCHANGED_FIGURES: [&str; 7] =
    ["runs", "successes", "success_rate", "success_ci", "score_mean", "score_ci", "cost_usd"];

/// Gives the summary as the journal has it. The error says what does not reproduce.
pub fn verify(Folder { path, plan, journal }: &mut Folder, threads: usize) -> Result<Summary> {
    let rules_version =
        if plan.gauntlet.is_some() { GAUNTLET_VERSION } else { world_named(&plan.world)?.info().rules_version };
    ensure!(
        plan.rules_version == rules_version,
        "it was made under version {} of the {} rules, and this jevsim has version {rules_version}; \
         the jevsim that made it can run it again",
        plan.rules_version,
        plan.world,
    );
    if let Some(edition) = plan.gauntlet {
        ensure!(Gauntlet::is_drawn(plan, edition, threads)?, "its puzzles are not those of draw {}", edition.draw);
    }
    let summary = Summary::new(plan, Shard::WHOLE, journal)?;
    let set_apart: u64 = summary.brains.values().map(|figures| figures.apart.fallback).sum();
    let missing = summary.unfinished - set_apart;
    ensure!(
        missing == 0,
        "its journal lacks the end of {}; finish or merge it with jevsim eval",
        count(missing, "run")
    );

    let rows = Mutex::new(plan.runs(Shard::WHOLE).map(|id| journal.row(id).map(|row| (id, row))));
    let work = || -> Result<()> {
        loop {
            let Some((id, row)) = rows.lock().next().transpose()? else { return Ok(()) };
            let row = row.filter(|row| row.standing != Standing::Fallback);
            row.iter().try_for_each(|row| verify_run(plan, id, row)).with_context(|| plan.describe(id))?;
        }
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;

    let published: Value = serde_json::from_slice(&Folder::json(path, "summary.json")?).context("summary.json")?;
    let found = Json::of(&summary).value();
    let difference = match published["version"].as_u64() {
        Some(1) => first_difference(&unchanged_figures(&published), &unchanged_figures(&found)),
        _ => first_difference(&published, &found),
    };
    match difference {
        Some(key) => bail!(
            "its runs reproduce, but summary.json does not follow from them, at `{}`",
            key.trim_start_matches('.')
        ),
        None => Ok(summary),
    }
}

fn verify_run(plan: &Plan, id: RunId, row: &Row) -> Result<()> {
    let exchanges = row.exchanges()?;
    let mut run = row.replay(plan, id, false, |_| {})?;
    let inputs = std::mem::take(&mut run.inputs);
    let mut again = Row::new(id.number, run, &exchanges)?;
    if again.standing == Standing::ModelError {
        again.standing = Standing::Unanswered;
    }
    // A row of version 1 has none of these.
    if row.hindsight.is_some() {
        again.look_back(plan, id, &inputs)?;
    }
    again.cause = again.cause.filter(|_| row.cause.is_some());
    again.evidence.picks.retain(|_, _| !row.evidence.picks.is_empty());
    let derived = |row: &Row| {
        let Row { standing, success, score, broken, cause, events_missed, result, evidence, hindsight, .. } = row;
        json!({
            "standing": standing, "success": success, "score": score, "broken": broken, "cause": cause,
            "events_missed": events_missed, "result": result, "evidence": evidence, "hindsight": hindsight,
        })
    };
    if let Some(key) = first_difference(&derived(row), &derived(&again)) {
        bail!("its `{}` is not what the run gives; the journal was edited or damaged", key.trim_start_matches('.'));
    }
    let cost = |input: &Input| match input {
        Input::Answer { reply: Reply::Model(reply), .. } => reply.usage.nano_usd,
        _ => 0,
    };
    let answers_nano_usd = exchanges.iter().flatten().map(cost).fold(0, u64::saturating_add);
    let covers_answers = row.paid_nano_usd >= answers_nano_usd && row.requests >= again.result.tally.requests;
    ensure!(covers_answers, "it claims less cost than its answers had; the journal was edited or damaged");
    Ok(())
}

fn unchanged_figures(summary: &Value) -> Value {
    let of_brain = |(name, figures): (&String, &Value)| {
        (name.clone(), UNCHANGED_FIGURES.into_iter().map(|key| (key, figures[key].clone())).collect::<Value>())
    };
    let of_condition = |part: &Value| part["brains"].as_object().into_iter().flatten().map(of_brain).collect::<Value>();
    json!({ "conditions": summary["conditions"].as_array().into_iter().flatten().map(of_condition).collect::<Value>() })
}

/// The path to it. The last digits of a number may differ between platforms, and which records were kept is free.
fn first_difference(a: &Value, b: &Value) -> Option<String> {
    match (a, b) {
        (Value::Object(left), Value::Object(right)) => (left.keys().chain(right.keys()).filter(|key| *key != "record"))
            .find_map(|key| Some(format!(".{key}{}", first_difference(&a[key], &b[key])?))),
        (Value::Array(left), Value::Array(right)) => (0..left.len().max(right.len()))
            .find_map(|index| Some(format!("[{index}]{}", first_difference(&a[index], &b[index])?))),
        _ => match a.as_f64().zip(b.as_f64()) {
            Some((a, b)) => ((a - b).abs() > 1e-9 * a.abs().max(1.0)).then(String::new),
            None => (a != b).then(String::new),
        },
    }
}
