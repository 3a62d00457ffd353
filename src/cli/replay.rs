//! `jevsim replay`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::{Context, Failed};
use crate::input::read_limited;
use crate::records::{MAX_RECORD_BYTES, Record, verify};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  jevsim run flight --record flight.json && jevsim replay flight.json")]
pub struct Args {
    /// A record, from `run --record` or an export
    file: PathBuf,
}

pub fn read_record_file(path: &Path) -> Result<Vec<u8>> {
    read_limited(path, MAX_RECORD_BYTES as u64).with_context(|| format!("cannot read {}", path.display()))
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let name = args.file.display();
    let record = Record::parse(&read_record_file(&args.file)?).with_context(|| name.to_string())?;
    let unverified = |cause: String| Failed::because(format!("{name} is not verified: {cause}"));
    let map = record.load_map().map_err(|problem| unverified(problem.to_string()))?;
    context.printer.result(verify(&record, &*map).map_err(|mismatch| unverified(mismatch.0))?);
    eprintln!("Verified: the run reproduces exactly.");
    Ok(())
}
