//! `jevsim bench eval`.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;
use cpu_time::ProcessTime;
use serde_json::json;

use super::print_figures;
use crate::brain::Brains;
use crate::cli::Context;
use crate::eval::report::Keep;
use crate::eval::{Assignment, Job, Progress, Runner, Shard, Suite};
use crate::fair::cores;
use crate::maps::Catalogue;
use crate::sim::rounded;
use crate::worlds::{WORLDS, world_named};

/// Memory is looked at this often, in runs.
const LOOK_EVERY: u64 = 50;

#[derive(clap::Args)]
pub struct Args {
    /// The world to evaluate, on its default map
    #[arg(long, default_value = WORLDS[0].info().name)]
    world: String,
    #[arg(long, default_value_t = 10_000)]
    runs: u64,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (began, cpu, folder) = (Instant::now(), ProcessTime::now(), tempfile::tempdir()?);
    let (settings, world) = (&context.settings, world_named(&args.world)?.info().name);
    let suite = format!("world = '{world}'\nbrains = 'rules'\nseeds = {}", args.runs);
    let peak_bytes = AtomicUsize::new(0);
    let look = || peak_bytes.fetch_max(memory_stats::memory_stats().map_or(0, |m| m.physical_mem), Ordering::Relaxed);
    let on_progress = |progress: Progress| {
        if progress.runs_done.is_multiple_of(LOOK_EVERY) {
            look();
        }
    };
    let (brains, stop) = (Brains::new(settings), tokio::sync::watch::Sender::new(false));
    let job = Job {
        assignment: &Assignment::Suite(Suite::parse(suite.as_bytes(), Path::new("bench"))?.into()),
        settings,
        catalogue: &Catalogue::new(settings),
        runner: Runner { brains: &brains, budgets: Vec::new(), account: "", stop: &stop },
        max_runs: u64::MAX,
        folder: folder.path(),
        merged: &[],
        shard: Shard::WHOLE,
        control_threads: cores(),
        model_threads: 0,
        keep: Keep::default(),
        on_interim: None,
        on_progress: &on_progress,
    };
    let summary = job.run()?;
    look();
    let figures = json!({
        "runs": summary.brains["rules"].runs,
        "successes": summary.brains["rules"].successes,
        "seconds": rounded(began.elapsed().as_secs_f64()),
        "cpu_seconds": rounded(cpu.elapsed().as_secs_f64()),
        "peak_memory_mb": rounded(peak_bytes.into_inner() as f64 / 1e6),
    });
    print_figures(&figures, context);
    Ok(())
}
