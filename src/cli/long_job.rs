//! What `eval` and `hunt` share: a folder, a budget, a progress bar and a way to stop.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::watch;

use super::run::budget;
use super::signals::stop_on_signal;
use super::summary_text::titled;
use super::{Context, Failed};
use crate::brain::{Brains, Budget};
use crate::eval::report::words::{count, usd};
use crate::eval::{Estimate, Progress, Runner};
use crate::sim::Refusal;

#[derive(clap::Args)]
pub struct JobArgs {
    /// Keep runs and reports here, and go on from those it holds [default: a new folder under data/evals]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Never spend more than this in one go [default: budget.daily_usd]
    #[arg(long, value_name = "X")]
    max_usd: Option<f64>,
    /// Estimate requests and dollars; ask no model and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Model runs under way at once; use 1 for a server that answers one at a time, or its queue counts as latency
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: u16,
}

pub struct LongJob {
    pub folder: PathBuf,
    /// What the same command needs besides, to go on from this folder.
    pub flag_to_go_on: String,
    pub brains: Brains,
    budget: Arc<Budget>,
    stop: watch::Sender<bool>,
    bar: ProgressBar,
}

impl LongJob {
    /// `name` begins the name of a new folder.
    pub fn new(args: &JobArgs, name: &str, context: &Context) -> Result<Self> {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        let folder = args
            .out
            .clone()
            .unwrap_or_else(|| context.settings.storage.dir.join("evals").join(format!("{name}-{now}")));
        let style = ProgressStyle::with_template("{bar:32.cyan/blue} {pos}/{len} runs, {msg}, {eta} left");
        Ok(Self {
            flag_to_go_on: if args.out.is_some() { String::new() } else { format!(" with --out {}", folder.display()) },
            folder,
            brains: Brains::new(&context.settings),
            budget: budget(args.max_usd, context)?,
            stop: watch::Sender::new(false),
            bar: ProgressBar::new(0).with_style(style.expect("the template is valid")),
        })
    }

    pub fn runner(&self) -> Runner<'_> {
        Runner { brains: &self.brains, budgets: vec![self.budget.clone()], account: "", stop: &self.stop }
    }

    pub fn show(&self, Progress { runs_done, runs }: Progress) {
        self.bar.set_message(format!(
            "{} of {}",
            usd(Some(self.budget.spent_usd())),
            usd(Some(self.budget.limit_usd()))
        ));
        let is_first = self.bar.length() == Some(0);
        self.bar.set_length(runs);
        self.bar.set_position(runs_done);
        // The runs from before a resume took no time.
        if is_first {
            self.bar.reset_eta();
        }
    }

    /// Shows the bar while `work` runs, and lets a signal stop it.
    pub fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        stop_on_signal(&self.stop)?;
        self.bar.enable_steady_tick(Duration::from_millis(250));
        let outcome = work();
        self.bar.finish_and_clear();
        outcome.map_err(|error| if error.is::<Refusal>() { Failed::because(error) } else { error })
    }

    pub fn sign_off(&self, report: &Path) {
        // After a hang-up there may be no terminal to write to.
        let _ = writeln!(
            std::io::stderr(),
            "\nSpent {} in this go. Report: {}",
            usd(Some(self.budget.spent_usd())),
            report.display()
        );
    }

    pub fn estimate_text(&self, estimate: &Estimate) -> String {
        let rows = estimate.brains.iter().map(|(brain, left)| {
            let [runs, requests, tokens] =
                [left.runs, left.requests, left.input_tokens].map(|number| number.to_string());
            let most = format!("{} for {}", left.most_requests, usd(Some(left.most_cost_usd)));
            [brain.clone(), runs, requests, tokens, usd(Some(left.cost_usd)), format!("{:.1}", left.minutes), most]
        });
        format!(
            "{}\n\n{} to do and {} done: about {} and {}, {} the limit of {}.\n\
             This supposes that a model takes as many decisions as Rules. One that wanders takes more, up to the last column.",
            titled(["brain", "runs", "requests", "tokens", "cost", "least minutes", "most requests"], rows),
            count(estimate.runs, "run"),
            estimate.finished_runs,
            count(estimate.requests, "request"),
            usd(Some(estimate.cost_usd)),
            if estimate.cost_usd > self.budget.limit_usd() { "over" } else { "within" },
            usd(Some(self.budget.limit_usd())),
        )
    }
}
