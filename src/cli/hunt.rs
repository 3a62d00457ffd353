//! `jevsim hunt`.

use anyhow::Result;

use super::long_job::{JobArgs, LongJob};
use super::run::usable_brain;
use super::scenario_args::ScenarioArgs;
use super::summary_text::{paragraphs, titled};
use super::{Context, Failed};
use crate::eval::report::words::count;
use crate::eval::{Hunt, HuntResult, Search};
use crate::fair::cores;
use crate::sim::BrainKind;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim hunt drive --brain jev --runs 100 --assist open --dry-run
  jevsim hunt drive --brain jev --runs 100 --assist open --out hunt   run it again to go on
  jevsim eval hunt/suite.toml                                         the finds, as regression tests")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// A model in the settings, or a control
    #[arg(long, value_name = "B", default_value = "rules")]
    brain: String,
    /// How many scenarios to try; shrinking what is found takes at most as many runs again
    #[arg(long, value_name = "N", default_value_t = 100)]
    runs: u64,
    /// Another number tries other scenarios
    #[arg(long, value_name = "N", default_value_t = 0)]
    search_seed: u64,
    /// Draw every scenario at random, with no steering, to measure how common a failure is
    #[arg(long)]
    uniform: bool,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (start, long) = (args.scenario.read(context).await?, LongJob::new(&args.job, "hunt", context)?);
    // A model with no key can still be estimated.
    let listed =
        long.brains.all().map(|(brain, _)| brain).find(|brain| brain.name.eq_ignore_ascii_case(args.brain.trim()));
    let brain = listed.filter(|_| args.job.dry_run).map_or_else(|| usable_brain(&long.brains, &args.brain), Ok)?;
    let hunt = Hunt {
        start,
        threads: usize::from(args.job.jobs).min(if brain.kind == BrainKind::Model { usize::MAX } else { cores() }),
        brain,
        runs: args.runs,
        search: Search { seed: args.search_seed, is_uniform: args.uniform },
        runner: long.runner(),
        folder: &long.folder,
        on_progress: &|progress| long.show(progress),
    };
    if args.job.dry_run {
        let estimate = hunt.estimate()?;
        context.printer.print(&estimate, || long.estimate_text(&estimate));
        return Ok(());
    }
    let mut result = long.run(|| hunt.run())?;
    for file in result.failures.iter_mut().flat_map(|find| [&mut find.scenario, &mut find.record]) {
        *file = long.folder.join(&*file).to_string_lossy().into();
    }
    context.printer.print(&result, || text(&result));
    long.sign_off(&long.folder.join("report.html"));
    result.halted.map_or(Ok(()), |why| {
        Err(Failed::after_report(format!("{why}\nThe same command{} goes on from here.", long.flag_to_go_on)))
    })
}

fn text(result: &HuntResult) -> String {
    let rows = result.failures.iter().map(|find| {
        let sentence = format!("{}{}", find.sentence, if find.is_minimal { "" } else { " (Not fully shrunk.)" });
        [sentence, find.found.to_string(), find.repeatability(), find.scenario.clone()]
    });
    let HuntResult { brain, failed_runs, world, map, .. } = result;
    let heading = format!("{brain} failed {failed_runs} of {} in {world}, on {map}.", count(result.runs, "run"));
    paragraphs([
        super::output::table([[heading]]),
        titled(["cause", "runs", "shrunk, it", "scenario"], rows),
        result.remarks().join("\n"),
    ])
}
