//! `jevsim eval`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::watch;

use super::output::table;
use super::run::{budget, usable_brain};
use super::serve::stop_signal;
use super::{Context, Failed};
use crate::brain::{Brains, Budget};
use crate::eval::report::{self, words};
use crate::eval::{Comparison, Estimate, Figures, Journal, Plan, Runner, Seeds, Shard, Suite, Summary};
use crate::input::one_line;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim eval flight-quick                                 Rules against Random, for free
  jevsim eval flight-quick --brain jev --dry-run           what adding Jev would cost
  jevsim eval my_suite.toml --out results --max-usd 0.50   run it again to go on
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
    /// Do only part K of N, from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Take in the runs of other output folders, such as those of shards
    #[arg(long, value_name = "DIR", num_args = 1..)]
    merge: Vec<PathBuf>,
    /// Model runs under way at once; use 1 for a local server that answers one at a time
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (settings, shard) = (&context.settings, args.shard.unwrap_or(Shard::WHOLE));
    let (brains, budget) = (Brains::new(settings), budget(args.max_usd, context)?);
    let plan = plan(&args, context, &brains).await.with_context(|| one_line(&args.suite, 200))?;
    let mut held = Journal::read(&[args.out.as_slice(), &args.merge].concat(), &plan)?;
    let estimate = Estimate::new(&plan, shard, &mut held, settings).await?;
    if args.dry_run {
        context.printer.print(&estimate, || estimate_text(&estimate, &budget));
        return Ok(());
    }
    estimate.models(&plan).into_iter().try_for_each(|model| usable_brain(&brains, model).map(drop))?;
    let folder = args.out.clone().unwrap_or_else(|| {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        settings.storage.dir.join("evals").join(format!("{}-{now}", plan.name))
    });
    let mut journal = Journal::open(&folder, &args.merge, &plan, shard)?;

    let (bar, stop) = (progress_bar(&estimate), stop_on_signal());
    let on_run = || {
        bar.set_message(format!(
            "{} of {}",
            words::usd(Some(budget.spent_usd())),
            words::usd(Some(budget.limit_usd()))
        ));
        bar.inc(1);
    };
    let model_jobs = estimate.runs_within(budget.limit_usd()).min(args.jobs.into());
    let runner = Runner {
        plan: &plan,
        shard,
        brains: &brains,
        budget: budget.clone(),
        model_jobs,
        stop: &stop,
        on_run: &on_run,
    };
    let outcome = runner.run(&mut journal);
    bar.finish_and_clear();
    outcome?;

    let mut summary = Summary::new(&plan, shard, &mut journal)?;
    let page = report::write_all(&folder, (&plan, shard), &mut journal, &brains, &mut summary).await?;
    context.printer.print(&summary, || summary_text(&summary));
    eprintln!("\nSpent {} in this go. Report: {}", words::usd(Some(budget.spent_usd())), page.display());
    verdict(&summary, args.out.is_none().then_some(&folder))
}

async fn plan(args: &Args, context: &Context, brains: &Brains) -> Result<Plan> {
    let mut suite = Suite::load(&args.suite)?;
    for brain in args.brain.iter().map(|brain| brain.trim().to_lowercase()) {
        if !suite.brains.contains(&brain) {
            suite.brains.push(brain);
        }
    }
    suite.seeds = args.seeds.map_or(suite.seeds, Seeds::Count);
    let world = suite.world.info();
    let default_map = suite.maps.is_empty().then(|| &context.settings.world(world).map);
    for map in suite.maps.iter().chain(default_map) {
        crate::maps::download_if_missing(&context.settings, world, map).await?;
    }
    Ok(Plan::new(&suite, &context.settings, brains)?)
}

fn progress_bar(estimate: &Estimate) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:32.cyan/blue} {pos}/{len} runs, {msg}, {eta} left");
    let bar = ProgressBar::new(estimate.runs).with_style(style.expect("the template is valid")).with_message("$0");
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

/// The first Ctrl-C or SIGTERM saves the runs under way and reports. A second ends the program at once.
fn stop_on_signal() -> watch::Sender<bool> {
    let stop = watch::Sender::new(false);
    let sender = stop.clone();
    std::thread::spawn(move || {
        actix::System::new().block_on(async {
            while let Ok(signal) = stop_signal() {
                signal.await;
                if sender.send_replace(true) {
                    std::process::exit(1);
                }
            }
        })
    });
    stop
}

fn verdict(summary: &Summary, unnamed_folder: Option<&Path>) -> Result<()> {
    if summary.unfinished > 0 {
        let flag = unnamed_folder.map_or(String::new(), |folder| format!(" with --out {}", folder.display()));
        let mut unfinished = summary.brains.values().filter(|figures| figures.apart.unfinished() > 0);
        let cause =
            unfinished.find_map(|figures| figures.last_error.as_ref()).map_or(String::new(), |e| format!("\n{e}"));
        let runs = words::count(summary.unfinished, "run");
        return Err(Failed::after_report(format!(
            "{runs} still to do. The same command{flag} goes on from here.{cause}"
        )));
    }
    let unmet = summary.requirements.iter().filter(|finding| !finding.met);
    let unmet: Vec<String> = unmet.map(|f| format!("{} misses \"{}\": {}", f.brain, f.requirement, f.found)).collect();
    if unmet.is_empty() { Ok(()) } else { Err(Failed::after_report(unmet.join("\n"))) }
}

fn estimate_text(estimate: &Estimate, budget: &Budget) -> String {
    let rows = estimate.brains.iter().map(|(brain, share)| {
        let [runs, requests, tokens] =
            [share.runs, share.requests, share.input_tokens].map(|number| number.to_string());
        [brain.clone(), runs, requests, tokens, words::usd(Some(share.cost_usd)), format!("{:.1}", share.minutes)]
    });
    format!(
        "{}\n\n{} to do and {} done: about {} and {}, {} the limit of {}.\n\
         This supposes that a model takes as many decisions as Rules. One that wanders takes more.",
        titled(["brain", "runs", "requests", "tokens", "cost", "least minutes"], rows),
        words::count(estimate.runs, "run"),
        estimate.finished_runs,
        words::count(estimate.requests, "request"),
        words::usd(Some(estimate.cost_usd)),
        if estimate.cost_usd > budget.limit_usd() { "over" } else { "within" },
        words::usd(Some(budget.limit_usd())),
    )
}

/// Empty if there are no rows.
fn titled<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut rows = rows.peekable();
    if rows.peek().is_none() { String::new() } else { table([titles.map(String::from)].into_iter().chain(rows)) }
}

fn summary_text(summary: &Summary) -> String {
    let parts = summary.conditions.iter().map(|part| (part.condition.name.as_str(), &part.brains, &part.comparisons));
    let overall = (summary.conditions.len() > 1).then_some(("all", &summary.brains, &summary.comparisons));
    let parts: Vec<_> = parts.chain(overall).collect();
    let brains = parts.iter().flat_map(|&(name, brains, _)| brains.iter().map(move |(b, f)| brain_row(name, b, f)));
    let comparisons = parts.iter().flat_map(|&(name, _, all)| all.iter().map(move |c| comparison_row(name, c)));
    let models = summary.brains.iter().filter(|(_, figures)| figures.requests > 0).map(|(brain, figures)| {
        let [spent, per_run, per_success] =
            [Some(figures.cost_usd), figures.cost_per_run_usd, figures.cost_per_success_usd].map(words::usd);
        [brain.clone(), spent, per_run, per_success, words::latency(figures), words::models(figures)]
    });
    let requirements = summary.requirements.iter().map(|finding| {
        let result = if finding.met { "met" } else { "NOT MET" };
        [&finding.brain, &finding.requirement, &finding.found, result].map(String::from)
    });
    let notes =
        summary.brains.iter().flat_map(|(brain, figures)| notes(figures).map(move |note| [format!("{brain}:"), note]));
    let shard = summary.shard.map_or(String::new(), |shard| format!(", shard {} of {}", shard.number, shard.count));
    let (maps, seeds) = (summary.maps.join(", "), words::count(summary.seeds, "seed"));
    let blocks = [
        one_line(&format!("{}: {} on {maps}, {seeds}{shard}", summary.title, summary.world), 600),
        titled(["condition", "brain", "success", "95% interval", "score", "time", "as Rules", "could fail"], brains),
        titled(["condition", "brain", "against", "pairs", "success, % points", "score", "verdict"], comparisons),
        titled(["model", "spent", "per run", "per success", "p50/p95/p99", "answered by"], models),
        table(notes),
        titled(["brain", "requirement", "found", "result"], requirements),
    ];
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn brain_row(condition: &str, brain: &str, figures: &Figures) -> [String; 8] {
    let [agreement, risky] = [figures.agreement, figures.risky_share].map(words::percent);
    let (successes, range, score) = (words::successes(figures), words::success_range(figures), words::score(figures));
    [condition.into(), brain.into(), successes, range, score, words::duration(figures), agreement, risky]
}

fn comparison_row(condition: &str, comparison: &Comparison) -> [String; 7] {
    let Comparison { brain, against, pairs, success, score, .. } = comparison;
    let (success, score) = (words::difference(success, 100.0), words::difference(score, 1.0));
    [condition, brain, against, &pairs.to_string(), &success, &score, words::verdict(comparison)].map(String::from)
}

fn notes(figures: &Figures) -> impl Iterator<Item = String> {
    let brier = figures.calibration.as_ref().map(|c| {
        format!("Brier score {:.3} over {} answers; the base rate scores {:.3}", c.brier, c.answers, c.base_rate_brier)
    });
    brier.into_iter().chain(figures.first_option.as_ref().map(words::order_effect)).chain(words::caveats(figures))
}
