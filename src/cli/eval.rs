//! `jevsim eval`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::watch;

use super::output::PendingFile;
use super::run::{budget, cores};
use super::summary_text::{summary_text, titled};
use super::{Context, Failed};
use crate::brain::{Brains, Budget};
use crate::config::Settings;
use crate::eval::report::words::{count, usd};
use crate::eval::report::{Keep, Records, page_path};
use crate::eval::{Estimate, Job, Progress, Seeds, Shard, Suite, Summary};
use crate::input::one_line;
use crate::maps::Catalogue;
use crate::sim::Refusal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim eval flight-quick                                 Rules against Random, for free
  jevsim eval flight-quick --brain jev --dry-run           what adding Jev would cost
  jevsim eval my_suite.toml --out results --max-usd 0.50   run it again to go on
  jevsim eval drive-quick --records failed --decisions decisions.jsonl
  jevsim eval drive-full --shard 2/4 --out part2           a quarter of the work
  jevsim eval drive-full --out all --merge part1 part2 part3 part4

Each world has the bundled suites WORLD-quick, WORLD-full and WORLD-instructions.")]
pub struct Args {
    /// A bundled suite's name, or a TOML file
    suite: String,
    /// Keep runs and reports here, and go on from those it holds [default: a new folder under data/evals]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Add this brain to the suite's; repeatable
    #[arg(long, value_name = "B")]
    brain: Vec<String>,
    /// Use seeds 0 to N-1 in place of the suite's
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// Never spend more than this in one go [default: budget.daily_usd]
    #[arg(long, value_name = "X")]
    max_usd: Option<f64>,
    /// Estimate requests and dollars; ask no model and write nothing
    #[arg(long)]
    dry_run: bool,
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
    /// Model runs under way at once; use 1 for a server that answers one at a time, or its queue counts as latency
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
}

fn records(text: &str) -> Result<Records, &'static str> {
    text.trim().parse().map_err(|_| "use all, failed or worst")
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (settings, shard) = (&context.settings, args.shard.unwrap_or(Shard::WHOLE));
    let budget = budget(args.max_usd, context)?;
    let suite = suite(&args, settings).await.with_context(|| one_line(&args.suite, 200))?;
    let folder = args.out.clone().unwrap_or_else(|| {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        settings.storage.dir.join("evals").join(format!("{}-{now}", suite.name))
    });
    let (bar, stop) = (progress_bar(), watch::Sender::new(false));
    let on_progress = |Progress { runs_done, runs }| {
        bar.set_message(format!("{} of {}", usd(Some(budget.spent_usd())), usd(Some(budget.limit_usd()))));
        bar.set_length(runs);
        bar.set_position(runs_done);
    };
    let job = Job {
        suite: &suite,
        settings,
        catalogue: &Catalogue::new(settings),
        brains: &Brains::new(settings),
        budgets: vec![budget.clone()],
        folder: &folder,
        merged: &args.merge,
        shard,
        control_threads: cores(),
        model_threads: args.jobs.into(),
        keep: Keep { records: args.records, decisions: args.decisions.as_deref() },
        stop: &stop,
        on_progress: &on_progress,
    };
    if args.dry_run {
        let estimate = job.estimate()?;
        context.printer.print(&estimate, || estimate_text(&estimate, &budget));
        return Ok(());
    }
    // A bad path is found before any work is done. The output folder itself is yet to be made.
    args.decisions
        .iter()
        .filter(|path| path.parent() != Some(&folder))
        .try_for_each(|p| PendingFile::new(p).map(drop))?;
    super::signals::stop_on_signal(&stop)?;
    bar.enable_steady_tick(Duration::from_millis(250));
    let summary = job.run();
    bar.finish_and_clear();
    let summary = summary.map_err(|error| if error.is::<Refusal>() { Failed::because(error) } else { error })?;
    context.printer.print(&summary, || summary_text(&summary));
    // After a hang-up there may be no terminal to write to.
    let (spent, page) = (usd(Some(budget.spent_usd())), page_path(&folder, shard));
    let _ = writeln!(std::io::stderr(), "\nSpent {spent} in this go. Report: {}", page.display());
    let lacks_files = *stop.borrow() && (args.decisions.is_some() || args.records != Records::Worst);
    verdict(&summary, lacks_files, args.out.is_none().then_some(&folder))
}

async fn suite(args: &Args, settings: &Settings) -> Result<Suite> {
    let mut suite = Suite::load(&args.suite)?;
    for brain in args.brain.iter().map(|brain| brain.trim().to_lowercase()) {
        if !suite.brains.contains(&brain) {
            suite.brains.push(brain);
        }
    }
    suite.seeds = args.seeds.map_or(suite.seeds, Seeds::Count);
    let world = suite.world.info();
    let default_map = suite.maps.is_empty().then(|| &settings.world(world).map);
    for map in suite.maps.iter().chain(default_map) {
        crate::maps::download_if_missing(settings, world, map).await?;
    }
    Ok(suite)
}

fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:32.cyan/blue} {pos}/{len} runs, {msg}, {eta} left");
    ProgressBar::new(0).with_style(style.expect("the template is valid"))
}

/// The exit status, with what is wrong if it is not 0.
fn verdict(summary: &Summary, lacks_files: bool, unnamed_folder: Option<&Path>) -> Result<()> {
    let flag = unnamed_folder.map_or(String::new(), |folder| format!(" with --out {}", folder.display()));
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

fn estimate_text(estimate: &Estimate, budget: &Budget) -> String {
    let rows = estimate.brains.iter().map(|(brain, left)| {
        let [runs, requests, tokens] = [left.runs, left.requests, left.input_tokens].map(|number| number.to_string());
        [brain.clone(), runs, requests, tokens, usd(Some(left.cost_usd)), format!("{:.1}", left.minutes)]
    });
    format!(
        "{}\n\n{} to do and {} done: about {} and {}, {} the limit of {}.\n\
         This supposes that a model takes as many decisions as Rules. One that wanders takes more.",
        titled(["brain", "runs", "requests", "tokens", "cost", "least minutes"], rows),
        count(estimate.runs, "run"),
        estimate.finished_runs,
        count(estimate.requests, "request"),
        usd(Some(estimate.cost_usd)),
        if estimate.cost_usd > budget.limit_usd() { "over" } else { "within" },
        usd(Some(budget.limit_usd())),
    )
}
