//! `jevsim snapshot`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::Context;
use super::replay::read_record_file;
use crate::eval::{Draft, Snapshot};
use crate::records::Record;
use crate::sim::Input;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  jevsim snapshot flight.json --seq 7 --name wall_ahead --expect 'blocked = true, p > 0.5'"
)]
pub struct Args {
    /// A record, from `run --record`, an evaluation or an export
    record: PathBuf,
    /// The decision's number, from 1
    #[arg(long)]
    seq: u32,
    /// The file's name under data/snapshots
    #[arg(long)]
    name: String,
    /// What a right answer is, such as "motion = stop, p > 0.5"
    #[arg(long)]
    expect: String,
    /// What is going on, for whoever reads the file
    #[arg(long, default_value = "")]
    note: String,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let name = args.record.display();
    let record = Record::parse(&read_record_file(&args.record)?).with_context(|| name.to_string())?;
    let last = record.decisions.last().map_or(0, |decision| decision.seq);
    let decision = record.decisions.iter().find(|decision| decision.seq == args.seq);
    let found = decision.and_then(|decision| Some((decision.situation.clone()?, decision.instructions_version)));
    let (situation, version) = found.with_context(|| format!("{name} has decisions 1 to {last}, not {}", args.seq))?;
    let edits = record.inputs.iter().filter_map(|timed| match &timed.input {
        Input::SetInstructions(text) => Some(text),
        _ => None,
    });
    let instructions = [&record.header.setup.instructions].into_iter().chain(edits).nth(version as usize);
    let (world, instructions) = (record.header.world.clone(), instructions.cloned().unwrap_or_default());
    let draft = Draft { version: None, world, expect: args.expect, note: args.note, instructions, situation };
    let path = Snapshot::save(&args.name, draft, &context.settings)?;
    context.printer.print(&json!({ "path": path.to_string_lossy() }), || format!("Saved {}", path.display()));
    Ok(())
}
