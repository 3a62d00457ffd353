//! `jevsim eval`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::long_job::{JobArgs, LongJob};
use super::output::PendingFile;
use super::summary_text::summary_text;
use super::{Context, Failed};
use crate::config::Settings;
use crate::eval::report::words::count;
use crate::eval::report::{Keep, Records, page_path};
use crate::eval::{Assignment, GAUNTLET, Gauntlet, Job, Seeds, Shard, Suite, Summary};
use crate::fair::cores;
use crate::input::one_line;
use crate::maps::Catalogue;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim eval gauntlet --brain jev --dry-run               what the benchmark would cost
  jevsim eval gauntlet --brain jev --draw 7                a model's index, between the controls
  jevsim eval flight-quick                                 Rules against Random, for free
  jevsim eval my_suite.toml --out results --max-usd 0.50   run it again to go on
  jevsim eval drive-quick --records failed --decisions decisions.jsonl
  jevsim eval drive-full --shard 2/4 --out part2           a quarter of the work
  jevsim eval drive-full --out all --merge part1 part2 part3 part4

Each world has the bundled suites WORLD-quick, WORLD-full and WORLD-instructions.")]
pub struct Args {
    /// `gauntlet`, a bundled suite's name, or a TOML file
    suite: String,
    /// Add this brain to the suite's; repeatable
    #[arg(long, value_name = "B")]
    brain: Vec<String>,
    /// Use seeds 0 to N-1 in place of the suite's; of the gauntlet, only the first N puzzles of each exercise
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// Which draw of the gauntlet: each has other maps, seeds and phrasings [default: 0]
    #[arg(long, value_name = "N")]
    draw: Option<u64>,
    /// Run only the brains that --brain names
    #[arg(long)]
    alone: bool,
    #[command(flatten)]
    job: JobArgs,
    /// Which runs' records to keep; `worst` is three for each brain
    #[arg(long, value_name = "all|failed|worst", default_value = "worst", value_parser = records)]
    records: Records,
    /// Write every decision to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    /// Do only part K of N, from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Take in the runs of other output folders, such as those of shards
    #[arg(long, value_name = "DIR", num_args = 1..)]
    merge: Vec<PathBuf>,
}

fn records(text: &str) -> Result<Records, &'static str> {
    text.trim().parse().map_err(|_| "use all, failed or worst")
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (settings, shard) = (&context.settings, args.shard.unwrap_or(Shard::WHOLE));
    let assignment = assignment(&args, settings).await.with_context(|| one_line(&args.suite, 200))?;
    let name = if let Assignment::Suite(suite) = &assignment { &suite.name } else { GAUNTLET };
    let long = LongJob::new(&args.job, name, context)?;
    let job = Job {
        assignment: &assignment,
        settings,
        catalogue: &Catalogue::new(settings),
        runner: long.runner(),
        folder: &long.folder,
        merged: &args.merge,
        shard,
        max_runs: u64::MAX,
        control_threads: cores(),
        model_threads: args.job.jobs.into(),
        keep: Keep { records: args.records, decisions: args.decisions.as_deref() },
        on_progress: &|progress| long.show(progress),
        on_interim: None,
    };
    if args.job.dry_run {
        let estimate = job.estimate()?;
        context.printer.print(&estimate, || long.estimate_text(&estimate));
        return Ok(());
    }
    // A bad path is found before any work is done. The output folder itself is yet to be made.
    let mut elsewhere = args.decisions.iter().filter(|path| path.parent() != Some(&long.folder));
    elsewhere.try_for_each(|path| PendingFile::new(path).map(drop))?;
    let summary = long.run(|| job.run())?;
    context.printer.print(&summary, || summary_text(&summary));
    long.sign_off(&page_path(&long.folder, shard));
    let lacks_files = job.runner.is_stopped() && (args.decisions.is_some() || args.records != Records::Worst);
    verdict(&summary, lacks_files, &long.flag_to_go_on)
}

async fn assignment(args: &Args, settings: &Settings) -> Result<Assignment> {
    if args.suite.trim().eq_ignore_ascii_case(GAUNTLET) && !Path::new(&args.suite).is_file() {
        let (draw, brains) = (args.draw.unwrap_or(0), args.brain.clone());
        return Ok(Assignment::Gauntlet(Gauntlet { draw, puzzles: args.seeds, brains, with_controls: !args.alone }));
    }
    ensure!(args.draw.is_none(), "only the gauntlet has draws; leave out --draw");
    let mut suite = Suite::load(&args.suite)?;
    suite.brains.retain(|_| !args.alone);
    suite.add_brains(&args.brain);
    suite.seeds = args.seeds.map_or(suite.seeds, Seeds::Count);
    let world = suite.world.info();
    let default_map = (suite.maps.is_empty() && suite.scenario_files.is_empty()).then(|| &settings.world(world).map);
    for map in suite.maps.iter().chain(default_map) {
        crate::maps::download_if_missing(settings, world, map).await?;
    }
    Ok(Assignment::Suite(suite.into()))
}

/// The exit status, with what is wrong if it is not 0.
fn verdict(summary: &Summary, lacks_files: bool, flag: &str) -> Result<()> {
    let mut problems = Vec::new();
    if summary.unfinished > 0 {
        problems.push(format!(
            "{} still to do. The same command{flag} goes on from here.",
            count(summary.unfinished, "run")
        ));
        let unfinished = summary.brains.values().filter(|figures| figures.apart.unfinished() > 0);
        problems.extend(unfinished.filter_map(|figures| figures.last_error.clone()).take(1));
    } else if lacks_files {
        problems.push(format!(
            "Stopped before all records and decisions were written. The same command{flag} writes them."
        ));
    } else {
        let silent =
            summary.brains.iter().filter(|(_, figures)| figures.unanswered_runs > 0 && figures.models.is_empty());
        problems.extend(silent.map(|(brain, figures)| {
            format!("{brain} gave no answer at all. {}", figures.last_error.as_deref().unwrap_or_default())
        }));
        let unmet = summary.requirements.iter().filter(|finding| !finding.met);
        problems.extend(unmet.map(|f| format!("{} misses \"{}\": {}", f.brain, f.requirement, f.found)));
    }
    if problems.is_empty() { Ok(()) } else { Err(Failed::after_report(problems.join("\n"))) }
}
