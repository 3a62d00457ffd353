//! `jevsim bench explain`.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde_json::json;

use super::print_figures;
use crate::cli::Context;
use crate::eval::{Explanation, Player, run_offline};
use crate::maps::Catalogue;
use crate::sim::{Assist, Brain, Scenario, rounded};
use crate::worlds::WORLDS;

#[derive(clap::Args)]
pub struct Args {
    /// For each world and assist
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=10_000))]
    runs: u64,
}

/// Random's failures are sudden under `open`, and slow under `guarded`.
pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (catalogue, mut figures) = (Catalogue::new(&context.settings), json!({}));
    for (world, assist) in
        WORLDS.iter().flat_map(|world| [Assist::Open, Assist::Guarded].map(|assist| (world.info(), assist)))
    {
        let (config, mut seconds, mut turning_points) = (context.settings.world(world), Vec::new(), 0);
        let plain = config.scenario(catalogue.find_or_read(Some(world), &config.map)?);
        for seed in 0..args.runs {
            let player = Player::offline(Brain::random(), Vec::new());
            let run = run_offline(&Scenario { seed, assist, ..plain.clone() }, player, true, |_| {})?;
            let (record, began) = (run.record.context("the run left no record")?, Instant::now());
            if run.cause.is_some() {
                turning_points +=
                    u32::from(Explanation::new(&record, &*plain.map, Duration::MAX)?.turning_point.is_some());
                seconds.push(rounded(began.elapsed().as_secs_f64()));
            }
        }
        seconds.sort_by(f64::total_cmp);
        figures[format!("{} {assist}", world.name)] = json!({
            "failures": seconds.len(), "turning_points": turning_points, "median_s": seconds.get(seconds.len() / 2), "most_s": seconds.last(),
        });
    }
    print_figures(&figures, context);
    Ok(())
}
