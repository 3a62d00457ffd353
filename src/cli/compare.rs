//! `jevsim compare`.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::summary_text::leaderboard_text;
use crate::eval::{Folder, Leaderboard};
use crate::maps::Catalogue;

#[derive(clap::Args)]
#[command(after_help = "Example:
  jevsim eval flight-quick --brain jev --out last_week
  jevsim eval flight-quick --brain jev --out today
  jevsim compare last_week today")]
pub struct Args {
    /// The output folders of finished evaluations, oldest first
    #[arg(value_name = "DIR", num_args = 2.., required = true)]
    folders: Vec<PathBuf>,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let catalogue = Catalogue::new(&context.settings);
    let mut folders = args.folders.iter().map(|path| Folder::read(path, &catalogue)).collect::<Result<Vec<_>>>()?;
    let leaderboard = Leaderboard::new(&mut folders)?;
    context.printer.print(&leaderboard, || leaderboard_text(&leaderboard));
    Ok(())
}
