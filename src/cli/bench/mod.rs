//! `jevsim bench`: one file per benchmark.

mod child;
mod decisions;
mod eval;
mod explain;
mod map;
mod records;
mod sessions;
mod traffic;
mod trips;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::output::table;

#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  jevsim bench sessions --sessions 500
  jevsim bench map town.osm.pbf
  jevsim bench traffic --cars 1000 --seconds 100
  jevsim bench trips --map grid --trips 20
  jevsim bench decisions --runs 5")]
pub enum Command {
    /// Hold many live sessions on Rules over real sockets, and report the server's CPU, memory and lateness
    Sessions(sessions::Args),
    /// Fill a store with runs, and time a server's start and its lists
    Records(records::Args),
    /// Time a city's import, the loading of its pack, and routes on it
    Map(map::Args),
    /// Time a city's traffic alone, on one core
    Traffic(traffic::Args),
    /// Time whole city trips by Rules, with traffic and every rollout, on one core
    Trips(trips::Args),
    /// Time the preparing of decisions, and report the largest request
    Decisions(decisions::Args),
    /// Time an evaluation of Rules on every core, reports included, and watch its memory
    Eval(eval::Args),
    /// Time `explain` on failures of Random's in each world
    Explain(explain::Args),
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Sessions(args) => sessions::run(&args, context).await,
        Command::Records(args) => records::run(&args, context).await,
        Command::Map(args) => map::run(&args, context),
        Command::Traffic(args) => traffic::run(&args, context),
        Command::Decisions(args) => decisions::run(&args, context),
        Command::Eval(args) => eval::run(&args, context),
        Command::Explain(args) => explain::run(&args, context),
        Command::Trips(args) => trips::run(&args, context),
    }
}

fn print_figures(figures: &impl Serialize, context: &Context) {
    context.printer.print(figures, || {
        let figures = serde_json::json!(figures);
        table(figures.as_object().into_iter().flatten().map(|(name, value)| [name.clone(), value.to_string()]))
    });
}
