//! `jevsim bench map`.

use std::hint::black_box;
use std::path::PathBuf;

use anyhow::Result;
use cpu_time::ProcessTime;
use rand::seq::IndexedRandom;
use serde_json::json;

use super::print_figures;
use crate::citymap::import::{Options, generate_grid};
use crate::citymap::{CityMap, LanePosition};
use crate::cli::Context;
use crate::cli::map_import::import_file;
use crate::input::within;
use crate::sim::seeded_rng;

const ROUTES: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// An OpenStreetMap file [default: a generated town of 20 by 20 blocks]
    file: Option<PathBuf>,
    /// How often to import and load it
    #[arg(long, value_name = "N", default_value_t = 5)]
    runs: usize,
}

/// The CPU time of each of `runs` calls, least first, and the last result.
fn timed<T>(runs: usize, mut work: impl FnMut() -> Result<T>) -> Result<(Vec<f64>, T)> {
    let mut times_ms = Vec::new();
    loop {
        let began = ProcessTime::now();
        let result = black_box(work()?);
        times_ms.push(began.elapsed().as_micros() as f64 / 1000.0);
        if times_ms.len() == runs {
            times_ms.sort_by(f64::total_cmp);
            return Ok((times_ms, result));
        }
    }
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    within("--runs", args.runs, 1..=1000)?;
    let (import_ms, imported) = timed(args.runs, || match &args.file {
        Some(file) => import_file(file, Options::default()),
        None => Ok(generate_grid("20x20".parse().map_err(anyhow::Error::msg)?, None)?),
    })?;
    let (load_ms, map) = timed(args.runs, || Ok(CityMap::from_pack(&imported.pack)?))?;
    let mut rng = seeded_rng(0, 0);
    let mut place = || {
        let lane = *map.drivable_lanes().choose(&mut rng).expect("a loaded map has a drivable lane");
        LanePosition { lane, along_m: map[lane].path.length_m() / 2.0 }
    };
    let (route_ms, _) = timed(ROUTES, || Ok(map.route(place(), place())))?;
    let (alternatives_ms, _) = timed(ROUTES, || Ok(map.routes(place(), place())))?;
    let median = |times_ms: &[f64]| times_ms[times_ms.len() / 2];
    let figures = json!({
        "lanes": map.lanes.len(),
        "pack_bytes": imported.pack.len(),
        "import_cpu_ms": median(&import_ms),
        "load_cpu_ms": median(&load_ms),
        "route_cpu_ms": median(&route_ms),
        "route_p99_cpu_ms": route_ms[ROUTES * 99 / 100],
        "alternatives_cpu_ms": median(&alternatives_ms),
    });
    print_figures(&figures, context);
    Ok(())
}
