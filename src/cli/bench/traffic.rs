//! `jevsim bench traffic`.

use anyhow::Result;

use super::print_figures;
use crate::citymap::{CityMap, import};
use crate::cli::Context;
use crate::input::within;
use crate::maps::{Catalogue, city_world};
use crate::sim::MAX_SEED;
use crate::worlds::bench_traffic;

/// Blocks of 150 m hold about this many cars for each junction, as in a 10 by 10 grid with 1,000 cars.
const CARS_PER_JUNCTION: u32 = 10;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "N", default_value_t = 1000)]
    cars: u32,
    #[arg(long, value_name = "N", default_value_t = 0)]
    cyclists: u32,
    #[arg(long, value_name = "N", default_value_t = 0)]
    pedestrians: u32,
    /// How many seconds to simulate
    #[arg(long, value_name = "S", default_value_t = 600)]
    seconds: u32,
    /// A city's name or file [default: a grid of 10 by 10 signals, larger for more than 1,000 cars]
    #[arg(long, value_name = "NAME|FILE")]
    map: Option<String>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    within("--cars", args.cars, 1..=30_000)?;
    within("--cyclists", args.cyclists, 0..=1000)?;
    within("--pedestrians", args.pedestrians, 0..=10_000)?;
    within("--seconds", args.seconds, 1..=86_400)?;
    within("--seed", args.seed, 0..=MAX_SEED)?;
    let map = match &args.map {
        Some(name) => {
            let city = Catalogue::new(&context.settings).find_or_read(Some(city_world()), name)?;
            CityMap::from_pack(&city.source().bytes)?
        }
        None => import::generate_signal_grid((args.cars.div_ceil(CARS_PER_JUNCTION) - 1).isqrt().max(9) + 1)?.map,
    };
    let bench = bench_traffic(map, [args.cars, args.cyclists, args.pedestrians], args.seconds, args.seed);
    if bench.report.cars < args.cars as usize {
        tracing::warn!("this map has room for {} cars, not {}", bench.report.cars, args.cars);
    }
    print_figures(&bench, context);
    Ok(())
}
