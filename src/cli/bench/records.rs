//! `jevsim bench records`.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::join_all;
use indicatif::ProgressIterator;
use serde_json::json;

use super::child::ChildServer;
use super::print_figures;
use crate::cli::Context;
use crate::cli::remote::{Page, Remote};
use crate::eval::{Player, run_offline};
use crate::maps::Catalogue;
use crate::records::{Header, Recorder, Store, Summary};
use crate::sim::{Assist, Brain, Scenario, rounded};
use crate::worlds::WORLDS;

const RUNS_PER_FLUSH: usize = 100;
const PAGES_PER_FILTER: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// How many runs to store. Each takes about 15 KB in the temporary folder
    #[arg(long, default_value_t = 100_000)]
    runs: usize,
}

pub async fn run(args: &Args, context: &Context) -> Result<()> {
    let storage = tempfile::tempdir()?;
    fill(storage.path(), args.runs, context).await?;
    let began = Instant::now();
    let server = ChildServer::start(context, storage.path(), 1)?;
    let (start_ms, remote) = (began.elapsed().as_secs_f64() * 1000.0, Remote::at(&server.url)?);
    let mut page_ms = Vec::new();
    // The lists have no filter, one filter, two that often match together, and two that never do.
    for [brain, outcome] in [["", ""], ["random", ""], ["rules", "completed"], ["rules", "collision"]] {
        let mut after = None;
        for _ in 0..PAGES_PER_FILTER {
            let given = |text: &'static str| Some(text).filter(|text| !text.is_empty());
            let (query, began) =
                ([("brain", given(brain)), ("outcome", given(outcome)), ("after", after.as_deref())], Instant::now());
            let page: Page<Summary> = remote.get(&["api", "records"], &query).await?;
            page_ms.push(began.elapsed().as_secs_f64() * 1000.0);
            after = page.next;
        }
    }
    page_ms.sort_by(f64::total_cmp);
    let disk_bytes = std::fs::metadata(storage.path().join("db/db"))?.len();
    let resident_bytes = server.metrics().await?["resident_bytes"];
    // sled reads all that was written since it was last opened, so only the first start pays for the filling.
    drop(server);
    let began = Instant::now();
    let _restarted = ChildServer::start(context, storage.path(), 1)?;
    let restart_ms = began.elapsed().as_secs_f64() * 1000.0;
    let figures = json!({
        "runs": args.runs,
        "start_ms": start_ms.round(),
        "restart_ms": restart_ms.round(),
        "page_median_ms": rounded(page_ms[page_ms.len() / 2]),
        "page_slowest_ms": rounded(page_ms[page_ms.len() - 1]),
        "rss_mb": (resident_bytes / 1e6).round(),
        "disk_mb": (disk_bytes as f64 / 1e6).round(),
    });
    print_figures(&figures, context);
    Ok(())
}

/// Stores whole runs of the first world through the server's own recorder: mostly Rules, and some Random that crash.
async fn fill(storage: &Path, runs: usize, context: &Context) -> Result<()> {
    let (settings, world) = (&context.settings, WORLDS[0].info());
    let config = settings.world(world);
    let map = Catalogue::new(settings).find_or_read(Some(world), &config.map)?;
    let mut samples = Vec::new();
    for seed in 0..20 {
        let (brain, assist) =
            if seed % 5 == 0 { (Brain::random(), Assist::Open) } else { (Brain::rules(), config.assist) };
        let (scenario, mut outputs) = (Scenario { seed, assist, ..config.scenario(map.clone()) }, Vec::new());
        let player = Player::offline(brain.clone(), Vec::new());
        let run = run_offline(&scenario, player, true, |output| outputs.push(output.clone()))?;
        samples.push((scenario.setup(brain), outputs, run.result));
    }
    let store = Store::open(storage)?;
    for first in (0..runs).step_by(RUNS_PER_FLUSH).progress() {
        let seals = (first..runs.min(first + RUNS_PER_FLUSH)).map(|index| {
            let (setup, outputs, result) = &samples[index % samples.len()];
            let mut recorder = Recorder::new(store.clone(), map.clone(), Header::new(&*map, setup.clone(), None), None);
            outputs.iter().for_each(|output| recorder.add(output));
            recorder.seal(result.clone())
        });
        join_all(seals).await.into_iter().try_for_each(|(_, saved)| saved)?;
    }
    // The server can open the database only once the writer's thread has let go of it.
    let db = store.db.clone();
    drop(store);
    while Arc::strong_count(&db) > 1 {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(())
}
