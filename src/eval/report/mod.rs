//! What an evaluation leaves in its output folder, and the words that its reports share.

mod html;
mod junit;
mod plots;
mod runs_csv;
pub mod words;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::journal::Journal;
use super::plan::{Plan, Shard};
use super::summary::{Summary, WorstRun};
use super::trial;
use crate::brain::Brains;

const MAX_TRACK_POINTS: usize = 300;

/// Writes the worst runs' records and every report, and gives the path of the HTML one.
pub async fn write_all(
    folder: &Path,
    (plan, shard): (&Plan, Shard),
    journal: &mut Journal,
    brains: &Brains,
    summary: &mut Summary,
) -> Result<PathBuf> {
    for run in &mut summary.worst_runs {
        if let Err(error) = write_record(folder, plan, journal, brains, run).await {
            tracing::warn!("The run of {} on {}, seed {}, has no record: {error:#}", run.brain, run.map, run.seed);
        }
    }
    let path = |stem: &str, extension: &str| folder.join(format!("{stem}{}.{extension}", shard.suffix()));
    let cannot = |path: &Path| format!("cannot write {}", path.display());
    let (table, page) = (path("runs", "csv"), path("report", "html"));
    let file = File::create(&table).with_context(|| cannot(&table))?;
    runs_csv::write(BufWriter::new(file), plan, shard, journal).with_context(|| cannot(&table))?;
    let documents = [
        (path("summary", "json"), serde_json::to_string_pretty(summary)?),
        (path("junit", "xml"), junit::document(summary)),
        (page.clone(), html::page(summary)),
    ];
    documents.iter().try_for_each(|(path, text)| fs::write(path, text).with_context(|| cannot(path)))?;
    Ok(page)
}

async fn write_record(
    folder: &Path,
    plan: &Plan,
    journal: &mut Journal,
    brains: &Brains,
    run: &mut WorstRun,
) -> Result<()> {
    let row = journal.row(run.slot)?.context("its row is gone")?;
    let record = trial::record(plan, run.slot, brains, &row).await?;
    let name = format!("records/{}-{}.json", plan.contenders[run.slot.contender].brain.name, run.slot.number);
    fs::create_dir_all(folder.join("records"))?;
    fs::write(folder.join(&name), serde_json::to_vec(&record)?)?;
    let poses = record.track.iter().step_by(record.track.len().div_ceil(MAX_TRACK_POINTS).max(1));
    run.track = poses.chain(record.track.last()).map(|pose| [pose.1, pose.2]).collect();
    run.record = Some(name);
    Ok(())
}
