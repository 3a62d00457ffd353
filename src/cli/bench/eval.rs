//! `jevsim bench eval`.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;
use cpu_time::ProcessTime;
use serde_json::json;

use super::print_figures;
use crate::brain::{Brains, Budget};
use crate::cli::Context;
use crate::eval::{Journal, Plan, Runner, Shard, Suite, Summary, report};
use crate::sim::rounded;
use crate::worlds::{WORLDS, world_named};

/// Memory is looked at this often, in runs.
const LOOK_EVERY: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// The world to evaluate, on its default map
    #[arg(long, default_value = WORLDS[0].info().name)]
    world: String,
    #[arg(long, default_value_t = 10_000)]
    runs: u64,
}

pub async fn run(args: &Args, context: &Context) -> Result<()> {
    let (began, cpu, folder) = (Instant::now(), ProcessTime::now(), tempfile::tempdir()?);
    let (world, brains) = (world_named(&args.world)?.info().name, Brains::new(&context.settings));
    let suite = format!("world = '{world}'\nbrains = 'rules'\nseeds = {}", args.runs);
    let plan = Plan::new(&Suite::parse(suite.as_bytes(), Path::new("bench"))?, &context.settings, &brains)?;
    let mut journal = Journal::open(folder.path(), &[], &plan, Shard::WHOLE)?;
    let (done, peak_bytes) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let look = || peak_bytes.fetch_max(memory_stats::memory_stats().map_or(0, |m| m.physical_mem), Ordering::Relaxed);
    let on_run = || {
        if done.fetch_add(1, Ordering::Relaxed).is_multiple_of(LOOK_EVERY) {
            look();
        }
    };
    let (budget, stop) = (Budget::once(0.0, "").into(), &tokio::sync::watch::Sender::new(false));
    Runner { plan: &plan, shard: Shard::WHOLE, brains: &brains, budget, model_jobs: 0, stop, on_run: &on_run }
        .run(&mut journal)?;
    let mut summary = Summary::new(&plan, Shard::WHOLE, &mut journal)?;
    report::write_all(folder.path(), (&plan, Shard::WHOLE), &mut journal, &brains, &mut summary).await?;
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
