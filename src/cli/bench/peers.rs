//! `jevsim bench peers`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde_json::Value;
use statrs::statistics::{Data, Median};

use crate::cli::Context;
use crate::cli::output::table;
use crate::sim::rounded;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with two programs, `colyseus` and `sumo`, that print their figures as docs/performance.md describes
    folder: PathBuf,
    /// How often Colyseus and the live flights take turns. A shared machine's speed drifts, so their medians are compared
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
}

#[derive(Serialize)]
struct Row {
    work: &'static str,
    unit: &'static str,
    jevsim: f64,
    peer: f64,
    ratio: f64,
    /// What shows that the work was really done.
    beside: String,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let own = |line: &str| figures(&std::env::current_exe()?, &format!("bench --json {line}"));
    let round = |_| Ok((figures(&args.folder.join("colyseus"), "")?, own("sessions --sessions 500")?));
    let (rooms, flights): (Vec<Value>, Vec<Value>) = (0..args.rounds).map(round).collect::<Result<_>>()?;
    let sumo = figures(&args.folder.join("sumo"), "")?;
    let traffic = own("traffic --cars 1000 --seconds 100")?;
    let trips = own(
        "trips --map helsinki --set drive.cars=40 --set drive.pedestrians=0 --set drive.cyclists=0 --set drive.parked_percent=0",
    )?;
    let row = |work, unit, ours: &Value, theirs: &Value, beside: String| -> Result<Row> {
        let (jevsim, peer) =
            ours.as_f64().zip(theirs.as_f64()).with_context(|| format!("a figure for {work} is missing"))?;
        Ok(Row { work, unit, jevsim, peer, ratio: rounded(jevsim / peer), beside })
    };
    let live = |work, unit, key: &str| {
        let rounds = flights.iter().zip(&rooms).map(|(ours, theirs)| format!("{} to {}", ours[key], theirs[key]));
        let (ours_hz, theirs_hz) = (median(&flights, "tick_hz"), median(&rooms, "tick_hz"));
        let beside = format!("{ours_hz} Hz against {theirs_hz} Hz; by round, {}", Vec::from_iter(rounds).join(", "));
        row(work, unit, &median(&flights, key), &median(&rooms, key), beside)
    };
    let flow = |figures: &Value| format!("{} m/s, {} collisions", figures["mean_speed_mps"], figures["collisions"]);
    let (cpu, memory, speed) = ("cpu_us_per_session_second", "rss_kib_per_session", "simulated s per CPU s");
    let rows = [
        live("A live flight, against Colyseus", "µs of CPU a second", cpu)?,
        live("The same", "KiB", memory)?,
        row(
            "1,000 cars, against SUMO",
            speed,
            &traffic["sim_seconds_per_cpu_second"],
            &sumo["cars_1000"],
            flow(&traffic),
        )?,
        row("Whole trips, against SUMO's 40 cars", speed, &trips["with_loading"], &sumo["cars_40"], flow(&trips))?,
    ];
    context.printer.print(&rows, || {
        let head = ["Work", "Unit", "jevsim", "Peer", "Ratio", ""].map(String::from);
        let line = |row: &Row| {
            let [jevsim, peer, ratio] = [row.jevsim, row.peer, row.ratio].map(|figure| figure.to_string());
            [row.work.into(), row.unit.into(), jevsim, peer, ratio, row.beside.clone()]
        };
        table([head].into_iter().chain(rows.iter().map(line)))
    });
    Ok(())
}

/// Null unless every round has the figure.
fn median(rounds: &[Value], key: &str) -> Value {
    let figures: Option<Vec<f64>> = rounds.iter().map(|round| round[key].as_f64()).collect();
    figures.map(|figures| rounded(Data::new(figures).median())).into()
}

/// Runs a program that prints one JSON document.
fn figures(program: &Path, arguments: &str) -> Result<Value> {
    tracing::info!("running {} {arguments}", program.display());
    let output = Command::new(program).args(arguments.split_whitespace()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("{} could not be run", program.display()))?;
    ensure!(output.status.success(), "{} failed, with {}", program.display(), output.status);
    serde_json::from_slice(&output.stdout).with_context(|| format!("{} did not print JSON", program.display()))
}
