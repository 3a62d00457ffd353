//! The files about single runs: each failure's scenario, the records that are kept, and every decision.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::words;
use crate::eval::journal::{Journal, Row};
use crate::eval::scenario::scenario_toml;
use crate::eval::stats::{ShownRun, Summary};
use crate::eval::suite::{Plan, RunId, Shard};
use crate::input::one_line;
use crate::records::Record;
use crate::sim::{Decision, Output, WorldInfo};

const MAX_TRACK_POINTS: usize = 300;

#[derive(Clone, Copy, Default)]
pub struct Keep<'a> {
    pub records: Records,
    /// A file for every decision, as JSON Lines.
    pub decisions: Option<&'a Path>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Records {
    /// Each brain's three worst runs.
    #[default]
    Worst,
    Failed,
    All,
}

/// Records and decisions come from running again, which takes a while. Once `is_stopped`, only the worst are done.
pub fn write_run_files(
    folder: &Path,
    (plan, shard): (&Plan, Shard),
    journal: &mut Journal,
    summary: &mut Summary,
    keep: Keep,
    is_stopped: impl Fn() -> bool,
) -> Result<()> {
    let create = |path: &Path| File::create(path).with_context(|| format!("cannot write {}", path.display()));
    let mut decisions_file = keep.decisions.map(create).transpose()?.map(BufWriter::new);
    for id in plan.runs(shard) {
        let Some(row) = journal.row(id)?.filter(|row| row.standing.is_judged()) else { continue };
        let scenario_path = ShownRun::scenario_path(plan, id);
        match row.failure(&plan.conditions[id.condition]) {
            Some(cause) => write(folder, &scenario_path, scenario_file(plan, id, &row, &cause.words)?.as_bytes())?,
            // An earlier go may have failed it for want of an answer.
            None if !row.errors.is_empty() => drop(fs::remove_file(folder.join(scenario_path))),
            None => {}
        }
        let is_worst = summary.worst_runs.iter().any(|run| run.id.number == id.number);
        let is_kept = match keep.records {
            Records::Worst => is_worst,
            Records::Failed => !row.success,
            Records::All => true,
        };
        let recorded = is_kept && (is_worst || !is_stopped());
        let decisions_file = decisions_file.as_mut().filter(|_| !is_stopped());
        if !recorded && decisions_file.is_none() {
            continue;
        }
        let (mut lines, world) = (String::new(), plan.world_of(&plan.maps[id.map])?.info());
        let watch = |output: &Output| {
            if let (Output::Decided(decision), Some(_)) = (output, &decisions_file) {
                lines += &format!("{}\n", decision_line(plan, id, &row, decision, world));
            }
        };
        match row.replay(plan, id, recorded, watch) {
            Ok(run) => run.record.iter().try_for_each(|record| keep_record(folder, plan, id, record, summary))?,
            Err(error) => tracing::warn!("The run of {} has no record or decisions: {error:#}", plan.describe(id)),
        }
        decisions_file.into_iter().try_for_each(|file| file.write_all(lines.as_bytes())).context("--decisions")?;
    }
    decisions_file.iter_mut().try_for_each(Write::flush).context("--decisions")
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let path = folder.join(name);
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn scenario_file(plan: &Plan, id: RunId, row: &Row, reason: &str) -> Result<String> {
    let (world, variant) = (&row.result.world, &plan.brains[id.brain]);
    let command = format!("jevsim run {world} --scenario {}.toml --brain {}", plan.file_stem(id), variant.brain.name);
    let heading = one_line(
        format!("{} {reason}. {}", variant.name, row.turning().map(words::turning).unwrap_or_default()).trim_end(),
        500,
    );
    Ok(format!("# {heading}\n# To repeat it: {command}\n{}", scenario_toml(&plan.scenario(id)?)?))
}

fn keep_record(folder: &Path, plan: &Plan, id: RunId, record: &Record, summary: &mut Summary) -> Result<()> {
    let name = format!("records/{}.json", plan.file_stem(id));
    write(folder, &name, &serde_json::to_vec(record)?)?;
    let examples = summary.failures.iter_mut().flat_map(|group| &mut group.examples);
    for run in summary.worst_runs.iter_mut().chain(examples).filter(|run| run.id.number == id.number) {
        let poses = record.track.iter().step_by(record.track.len().div_ceil(MAX_TRACK_POINTS).max(1));
        run.track = poses.chain(record.track.last()).map(|pose| [pose.1, pose.2]).collect();
        run.record = Some(name.clone());
    }
    Ok(())
}

/// Every line has the same keys, and none that depends on the moves, so that the file reads as one table.
fn decision_line(plan: &Plan, id: RunId, row: &Row, decision: &Decision, world: &WorldInfo) -> Value {
    let probability = |id: &String| decision.probabilities.as_ref().and_then(|all| all.get(id));
    let options = decision.offered().map(|c| json!({ "id": c.id, "risk": c.risk, "probability": probability(&c.id) }));
    json!({
        "run": id.number,
        "brain": plan.brains[id.brain].name,
        "map": plan.maps[id.map].name,
        "seed": id.seed,
        "condition": plan.conditions[id.condition].name,
        "success": row.success,
        "seq": decision.seq,
        "at_s": world.seconds(decision.asked_tick),
        "source": decision.source,
        "status": decision.status,
        "choice": decision.choice,
        "rules_choice": decision.rules_choice,
        "risk": decision.risk(),
        "probability": decision.probability(world),
        "confidence": decision.confidence,
        "options": options.collect::<Value>(),
        "latency_ms": decision.latency_ms,
        "requests": decision.requests,
        "cost_usd": decision.cost_usd,
        "model": decision.model,
    })
}
