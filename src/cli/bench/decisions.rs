//! `jevsim bench decisions`.

use anyhow::Result;
use cpu_time::ThreadTime;
use serde_json::json;

use super::print_figures;
use crate::brain::request_bytes;
use crate::cli::Context;
use crate::input::within;
use crate::maps::Catalogue;
use crate::sim::{Brain, BrainKind, Scenario, Stepper, Turn, rounded};
use crate::worlds::{WORLDS, world_named};

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = WORLDS[0].info().name)]
    world: String,
    /// How many to run, with the seeds 0 to N - 1
    #[arg(long, value_name = "N", default_value_t = 20)]
    runs: u64,
    /// A map's name or file [default: the world's `map` setting]
    #[arg(long, value_name = "NAME|FILE")]
    map: Option<String>,
}

/// Times each step that ends in a question: the situation, the candidates and the request's body. Nothing is sent,
/// and the run goes on with Rules' choice.
pub fn run(args: &Args, context: &Context) -> Result<()> {
    within("--runs", args.runs, 1..=10_000)?;
    let world = world_named(&args.world)?.info();
    let config = context.settings.world(world);
    let map = Catalogue::new(&context.settings).find_or_read(Some(world), args.map.as_ref().unwrap_or(&config.map))?;
    let unasked = Brain { name: "bench".into(), kind: BrainKind::Model, model: Some("jev-latest".into()) };
    let (mut times, mut most_bytes, mut most_candidates, mut most_in_a_run) = (Vec::new(), 0, 0, 0);
    for seed in 0..args.runs {
        let mut stepper = Stepper::new(&Scenario { seed, ..config.scenario(map.clone()) }, unasked.clone(), false)?;
        let earlier = times.len();
        loop {
            let started = ThreadTime::now();
            match stepper.advance_until(stepper.run().tick() + 1, |_| {}) {
                Some(Turn::Question(ask)) => {
                    let bytes = ask.prompt.as_ref().map_or(0, request_bytes);
                    times.push(started.elapsed());
                    most_bytes = most_bytes.max(bytes);
                    most_candidates = most_candidates.max(ask.candidates.len());
                    stepper.answer(&ask.rules_choice)?;
                }
                None if stepper.run().pause().is_none() => {}
                _ => break,
            }
        }
        most_in_a_run = most_in_a_run.max(times.len() - earlier);
    }
    times.sort();
    let ms_at = |percent: usize| {
        times.get(times.len().saturating_sub(1) * percent / 100).map(|time| rounded(time.as_secs_f64() * 1000.0))
    };
    let figures = json!({
        "map": map.source().name,
        "runs": args.runs,
        "decisions": times.len(),
        "most_decisions_in_a_run": most_in_a_run,
        "most_candidates": most_candidates,
        "most_request_bytes": most_bytes,
        "prepare_ms_p50": ms_at(50),
        "prepare_ms_p99": ms_at(99),
        "prepare_ms_max": ms_at(100),
    });
    print_figures(&figures, context);
    Ok(())
}
