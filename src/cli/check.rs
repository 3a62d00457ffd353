//! `jevsim check`.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::table;
use super::run::{budget, usable_brain};
use super::{Context, Failed};
use crate::brain::{Brains, Spending};
use crate::config::Settings;
use crate::eval::report::words;
use crate::eval::{CheckResult, Checked, Snapshot};
use crate::input::one_line;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim check                                            every bundled and saved snapshot
  jevsim check drive --set drive.wording=my_words.toml    one world's, with another wording
  jevsim check red_light_at_line my/snapshot.json --brain rules")]
pub struct Args {
    /// Names, worlds, files or folders [default: the bundled snapshots and those in data/snapshots]
    #[arg(value_name = "SNAPSHOT")]
    snapshots: Vec<String>,
    /// rules, random, or a model in the settings
    #[arg(long, default_value = "jev")]
    brain: String,
    /// Stop before spending more than this [default: budget.daily_usd]
    #[arg(long, value_name = "X")]
    max_usd: Option<f64>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (settings, brains) = (&context.settings, Brains::new(&context.settings));
    let (snapshots, budget) = (chosen(&args.snapshots, settings)?, budget(args.max_usd, context)?);
    let brain = usable_brain(&brains, &args.brain)?;
    let mut rows = Vec::new();
    for snapshot in snapshots {
        let spending = Spending::new(vec![budget.clone()], settings.world(snapshot.world).request_cap);
        rows.push(snapshot.check(&brain, &brains, &spending).await);
    }
    let verdicts = [CheckResult::Pass, CheckResult::Fail, CheckResult::Skipped, CheckResult::Error];
    let [passed, failed, skipped, errors] = verdicts.map(|v| rows.iter().filter(|row| row.verdict == v).count());
    let model = rows.iter().find_map(|row| row.model.as_ref());
    let document = json!({
        "brain": brain.name, "model": model, "passed": passed, "failed": failed, "skipped": skipped, "errors": errors,
        "cost_usd": budget.spent_usd(), "snapshots": rows,
    });
    context.printer.print(&document, || {
        let titles = ["result", "snapshot", "expected", "found"].map(String::from);
        let who = model.map_or(brain.name.clone(), |model| format!("{} ({model})", brain.name));
        format!(
            "{}\n\n{who}: {passed} passed, {failed} failed, {skipped} skipped, {errors} unanswered, for {}.",
            table([titles].into_iter().chain(rows.iter().map(cells))),
            words::usd(Some(budget.spent_usd())),
        )
    });
    match rows.iter().find(|row| row.verdict == CheckResult::Error) {
        Some(unanswered) => Err(Failed::after_report(&unanswered.found)),
        None if failed > 0 => Err(Failed::after_report(format!("{failed} of {} snapshots failed", rows.len()))),
        None => Ok(()),
    }
}

fn cells(row: &Checked) -> [String; 4] {
    let result = match row.verdict {
        CheckResult::Pass => "pass",
        CheckResult::Fail => "FAIL",
        CheckResult::Skipped => "skip",
        CheckResult::Error => "ERROR",
    };
    [result, &row.snapshot, &row.expect, &row.found].map(String::from)
}

fn chosen(names: &[String], settings: &Settings) -> Result<Vec<Snapshot>> {
    if names.is_empty() {
        return Ok(Snapshot::all(settings)?);
    }
    let (paths, names): (Vec<_>, Vec<_>) = names.iter().partition(|name| Path::new(name).exists());
    let mut chosen = if names.is_empty() { Vec::new() } else { Snapshot::all(settings)? };
    let is_named = |snapshot: &Snapshot, name: &str| {
        snapshot.id.split('/').chain([&*snapshot.id]).any(|part| part.eq_ignore_ascii_case(name.trim()))
    };
    for name in &names {
        let ids = || one_line(&chosen.iter().map(|snapshot| &*snapshot.id).collect::<Vec<_>>().join(", "), 1500);
        let is_known = chosen.iter().any(|snapshot| is_named(snapshot, name));
        ensure!(is_known, "there is no snapshot, world or file \"{}\"; use one of {}", one_line(name, 200), ids());
    }
    chosen.retain(|snapshot| names.iter().any(|name| is_named(snapshot, name)));
    for path in paths {
        let found = Snapshot::read(Path::new(path), settings)?;
        ensure!(!found.is_empty(), "the folder {path} has no .json files");
        chosen.extend(found);
    }
    Ok(chosen)
}
