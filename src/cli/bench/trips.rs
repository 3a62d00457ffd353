//! `jevsim bench trips`.

use anyhow::Result;
use cpu_time::ThreadTime;
use serde_json::json;

use super::print_figures;
use crate::cli::Context;
use crate::eval::{Player, run_offline};
use crate::input::within;
use crate::maps::{Catalogue, city_world};
use crate::sim::{Brain, Latency, Scenario, rounded};

/// Each decision is delayed by Jev's published median latency.
const LATENCY: Latency = Latency::FixedMs(130.0);

#[derive(clap::Args)]
pub struct Args {
    /// How many to run, with the seeds 0 to N - 1
    #[arg(long, value_name = "N", default_value_t = 50)]
    trips: u64,
    /// A city's name or file [default: the world's `map` setting]
    #[arg(long, value_name = "NAME|FILE")]
    map: Option<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    within("--trips", args.trips, 1..=100_000)?;
    let (settings, world) = (&context.settings, city_world());
    let config = settings.world(world);
    let started = ThreadTime::now();
    let map = Catalogue::new(settings).find_or_read(Some(world), args.map.as_ref().unwrap_or(&config.map))?;
    let loading_s = started.elapsed().as_secs_f64();
    let (mut sim_seconds, mut successes, mut decisions) = (0.0, 0, 0);
    let (mut distance_m, mut collisions) = (0.0, 0);
    for seed in 0..args.trips {
        let scenario = Scenario { seed, latency: LATENCY, ..config.scenario(map.clone()) };
        let result = run_offline(&scenario, Player::offline(Brain::rules(), Vec::new()), false, |_| {})?.result;
        sim_seconds += result.sim_seconds;
        successes += u64::from(result.success);
        let metrics = &result.metrics;
        distance_m += metrics["distance_m"].as_f64().unwrap_or_default();
        collisions += metrics["collisions"].as_u64().unwrap_or_default();
        decisions += u64::from(result.tally.decisions);
    }
    let driving_s = started.elapsed().as_secs_f64() - loading_s;
    let figures = json!({
        "map": map.source().name,
        "trips": args.trips,
        "successes": successes,
        "collisions": collisions,
        "mean_speed_mps": rounded(distance_m / sim_seconds),
        "decisions": decisions,
        "sim_seconds": rounded(sim_seconds),
        "map_load_ms": rounded(loading_s * 1000.0),
        "sim_seconds_per_cpu_second": (sim_seconds / driving_s).round(),
        // This figure counts the map's loading once for every trip.
        "with_loading": (sim_seconds / (driving_s + loading_s * args.trips as f64)).round(),
    });
    print_figures(&figures, context);
    Ok(())
}
