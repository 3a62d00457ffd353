//! `jevsim bench`: one file per benchmark.

mod traffic;
mod trips;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::output::table;

#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  jevsim bench traffic --cars 1000 --seconds 100
  jevsim bench trips --map grid --trips 20")]
pub enum Command {
    /// Time a city's traffic alone, on one core
    Traffic(traffic::Args),
    /// Time whole drives by Rules, with traffic and every rollout, on one core
    Trips(trips::Args),
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Traffic(args) => traffic::run(&args, context),
        Command::Trips(args) => trips::run(&args, context).await,
    }
}

fn print_figures(figures: &impl Serialize, context: &Context) {
    context.printer.print(figures, || {
        let figures = serde_json::json!(figures);
        table(figures.as_object().into_iter().flatten().map(|(name, value)| [name.clone(), value.to_string()]))
    });
}
