//! `jevsim replay`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::summary_text::summary_text;
use super::{Context, Failed};
use crate::eval::report::words::count;
use crate::eval::{self, Folder};
use crate::fair::cores;
use crate::input::read_limited;
use crate::maps::Catalogue;
use crate::records::{MAX_RECORD_BYTES, Record, verify};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim run flight --record flight.json && jevsim replay flight.json
  jevsim eval flight-quick --out results && jevsim replay results")]
pub struct Args {
    /// A record, from `run --record` or an export; or an evaluation's output folder
    #[arg(value_name = "FILE|DIR")]
    file: PathBuf,
}

pub fn read_record_file(path: &Path) -> Result<Vec<u8>> {
    read_limited(path, MAX_RECORD_BYTES as u64).with_context(|| format!("cannot read {}", path.display()))
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let name = args.file.display();
    let unverified = |cause: String| Failed::because(format!("{name} is not verified: {cause}"));
    if args.file.is_dir() {
        let folder = Folder::read(&args.file, &Catalogue::new(&context.settings));
        // A folder that holds an evaluation but cannot be read has been edited or damaged.
        let is_evaluation = ["summary.json", "runs.jsonl"].iter().any(|file| args.file.join(file).exists());
        let mut folder =
            folder.map_err(|error| if is_evaluation { unverified(format!("{error:#}")) } else { error })?;
        let summary = eval::verify(&mut folder, cores()).map_err(|error| unverified(format!("{error:#}")))?;
        context.printer.print(&summary, || summary_text(&summary));
        let runs = count(summary.brains.values().map(|figures| figures.runs).sum(), "run");
        eprintln!("\nVerified: {runs} reproduce exactly, and the figures follow from them.");
        return Ok(());
    }
    let record = Record::parse(&read_record_file(&args.file)?).with_context(|| name.to_string())?;
    let map = record.load_map().map_err(|problem| unverified(problem.to_string()))?;
    context.printer.result(verify(&record, &*map).map_err(|mismatch| unverified(mismatch.0))?);
    eprintln!("Verified: the run reproduces exactly.");
    Ok(())
}
