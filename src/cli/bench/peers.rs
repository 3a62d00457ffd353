//! `jevsim bench peers`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde_json::Value;

use crate::cli::Context;
use crate::cli::output::table;
use crate::sim::rounded;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with two programs, `colyseus` and `sumo`, that print their figures as docs/performance.md describes
    folder: PathBuf,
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
    let (colyseus, sumo) = (figures(&args.folder.join("colyseus"), "")?, figures(&args.folder.join("sumo"), "")?);
    let flights = own("sessions --sessions 500")?;
    let traffic = own("traffic --cars 1000 --seconds 100")?;
    let trips = own(
        "trips --map helsinki --set drive.cars=40 --set drive.pedestrians=0 --set drive.cyclists=0 --set drive.parked_percent=0",
    )?;
    let row = |work, unit, ours: &Value, theirs: &Value, beside: String| -> Result<Row> {
        let (jevsim, peer) =
            ours.as_f64().zip(theirs.as_f64()).with_context(|| format!("a figure for {work} is missing"))?;
        Ok(Row { work, unit, jevsim, peer, ratio: rounded(jevsim / peer), beside })
    };
    let rates = || format!("{} Hz against {} Hz", flights["tick_hz"], colyseus["tick_hz"]);
    let flow = |figures: &Value| format!("{} m/s, {} collisions", figures["mean_speed_mps"], figures["collisions"]);
    let (cpu, memory, speed) = ("cpu_us_per_session_second", "rss_kib_per_session", "simulated s per CPU s");
    let rows = [
        row("A live flight, against Colyseus", "µs of CPU a second", &flights[cpu], &colyseus[cpu], rates())?,
        row("The same", "KiB", &flights[memory], &colyseus[memory], rates())?,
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

/// Runs a program that prints one JSON document.
fn figures(program: &Path, arguments: &str) -> Result<Value> {
    tracing::info!("running {} {arguments}", program.display());
    let output = Command::new(program).args(arguments.split_whitespace()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("{} could not be run", program.display()))?;
    ensure!(output.status.success(), "{} failed, with {}", program.display(), output.status);
    serde_json::from_slice(&output.stdout).with_context(|| format!("{} did not print JSON", program.display()))
}
