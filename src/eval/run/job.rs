//! One evaluation from its suite to its reports. All that it uses is handed in, so a command and a server run the same.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result};
use tokio::sync::watch;

use super::estimate::Estimate;
use super::workers::Workers;
use crate::brain::{Brains, Budget};
use crate::config::Settings;
use crate::eval::journal::{Journal, plan_to_go_on_with, save_plan};
use crate::eval::report::{self, Keep};
use crate::eval::stats::Summary;
use crate::eval::suite::{Plan, Shard, Suite, expand};
use crate::input::one_line;
use crate::maps::Catalogue;

pub struct Job<'a> {
    pub suite: &'a Suite,
    pub settings: &'a Settings,
    pub catalogue: &'a Catalogue,
    pub brains: &'a Brains,
    /// Each of them pays for every request.
    pub budgets: Vec<Arc<Budget>>,
    /// Where the runs and reports go. The job goes on from the runs that it holds.
    pub folder: &'a Path,
    /// Other folders whose runs are taken in, such as those of shards.
    pub merged: &'a [PathBuf],
    pub shard: Shard,
    /// The controls keep this many cores busy.
    pub control_threads: usize,
    /// How many model runs are under way at once. Their threads mostly wait.
    pub model_threads: usize,
    pub keep: Keep<'a>,
    /// Set it to stop. Runs under way are saved as far as they got, and the reports are written.
    pub stop: &'a watch::Sender<bool>,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

/// Only the runs that were left to do count.
#[derive(Clone, Copy)]
pub struct Progress {
    pub runs_done: u64,
    pub runs: u64,
}

impl Job<'_> {
    /// Asks no model and writes nothing.
    pub fn estimate(&self) -> Result<Estimate> {
        Ok(self.prepare()?.1)
    }

    /// Blocks until the reports are written. A model that cannot be used is a `Refusal`.
    pub fn run(&self) -> Result<Summary> {
        let (plan, estimate) = self.prepare()?;
        let busy_models = plan.brains.iter().filter(|variant| estimate.brains.contains_key(&variant.name));
        busy_models.into_iter().try_for_each(|variant| self.brains.named(&variant.brain.name).map(drop))?;
        let mut journal = Journal::open(self.folder, self.merged, &plan, self.shard)?;
        save_plan(self.folder, &plan).with_context(|| format!("cannot write to {}", self.folder.display()))?;

        let done = AtomicU64::new(0);
        let report = |runs_done| (self.on_progress)(Progress { runs_done, runs: estimate.runs });
        report(0);
        let left_usd = self.budgets.iter().map(|b| b.limit_usd() - b.spent_usd()).fold(f64::INFINITY, f64::min);
        let workers = Workers {
            plan: &plan,
            brains: self.brains,
            budgets: &self.budgets,
            stop: self.stop,
            on_run: &|| report(done.fetch_add(1, Relaxed) + 1),
        };
        let threads = [self.control_threads, self.model_threads.min(estimate.runs_within(left_usd))];
        workers.run(self.shard, threads, &mut journal)?;

        let mut summary = Summary::new(&plan, self.shard, &mut journal)?;
        let is_stopped = || *self.stop.borrow();
        report::write_run_files(self.folder, (&plan, self.shard), &mut journal, &mut summary, self.keep, is_stopped)?;
        report::write_reports(self.folder, (&plan, self.shard), &mut journal, &summary)?;
        Ok(summary)
    }

    fn prepare(&self) -> Result<(Plan, Estimate)> {
        let plan = expand(self.suite, self.settings, self.catalogue, self.brains)
            .with_context(|| one_line(&self.suite.path.to_string_lossy(), 200))?;
        let folders = [&[self.folder.to_owned()], self.merged].concat();
        let plan = plan_to_go_on_with(plan, !self.suite.latencies.is_empty(), &folders)?;
        let estimate = Estimate::new(&plan, self.shard, &mut Journal::read(&folders, &plan)?, self.brains)?;
        Ok((plan, estimate))
    }
}
