//! One evaluation from its suite to its reports. All that it uses is handed in, so a command and a server run the same.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use super::estimate::Estimate;
use super::runner::Runner;
use super::workers::Workers;
use crate::config::Settings;
use crate::eval::journal::{Journal, plan_to_go_on_with, save_plan};
use crate::eval::report::{self, Keep};
use crate::eval::stats::Summary;
use crate::eval::suite::{Gauntlet, Plan, Shard, Suite, expand};
use crate::input::one_line;
use crate::maps::Catalogue;

/// A summary of the runs so far is made no more often than this, and takes at most a tenth of the time.
const INTERIM_EVERY: Duration = Duration::from_secs(1);
const REST_PER_INTERIM_TIME: u32 = 10;

/// What a job is to run.
pub enum Assignment {
    Suite(Box<Suite>),
    Gauntlet(Gauntlet),
}

pub struct Job<'a> {
    pub assignment: &'a Assignment,
    pub settings: &'a Settings,
    pub catalogue: &'a Catalogue,
    pub runner: Runner<'a>,
    /// Where the runs and reports go. The job goes on from the runs that it holds.
    pub folder: &'a Path,
    /// Other folders whose runs are taken in, such as those of shards.
    pub merged: &'a [PathBuf],
    pub shard: Shard,
    /// A plan with more runs than this is refused.
    pub max_runs: u64,
    /// The controls keep this many cores busy.
    pub control_threads: usize,
    /// How many model runs are under way at once. Their threads mostly wait.
    pub model_threads: usize,
    pub keep: Keep<'a>,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
    pub on_interim: Option<&'a (dyn Fn(&Summary) + Sync)>,
}

/// The runs that were finished before a resume count too.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub runs_done: u64,
    pub runs: u64,
}

impl Job<'_> {
    /// Asks no model and writes nothing.
    pub fn estimate(&self) -> Result<Estimate> {
        Ok(self.prepare()?.1)
    }

    /// Blocks until the reports are written, which they are after a stop too. A model that cannot be used is a `Refusal`.
    pub fn run(&self) -> Result<Summary> {
        let (plan, estimate) = self.prepare()?;
        let busy_models = plan.brains.iter().filter(|variant| estimate.brains.contains_key(&variant.name));
        busy_models.into_iter().try_for_each(|variant| self.runner.brains.named(&variant.brain.name).map(drop))?;
        let mut journal = Journal::open(self.folder, self.merged, &plan, self.shard)?;
        save_plan(self.folder, &plan).with_context(|| format!("cannot write to {}", self.folder.display()))?;

        let (done, interim_due) = (AtomicU64::new(0), Mutex::new(Instant::now()));
        let (before, left) = (estimate.finished_runs, estimate.runs);
        let report = |now| (self.on_progress)(Progress { runs_done: before + now, runs: before + left });
        let on_run = |journal: &mut Journal| {
            report(done.fetch_add(1, Relaxed) + 1);
            self.show_interim(&plan, journal, &mut interim_due.lock());
        };
        report(0);
        let threads = [self.control_threads, self.model_threads.min(estimate.runs_within(self.runner.left_usd()))];
        Workers { plan: &plan, runner: &self.runner, on_run: &on_run }.run(self.shard, threads, &mut journal)?;

        let mut summary = Summary::new(&plan, self.shard, &mut journal)?;
        let is_stopped = || self.runner.is_stopped();
        report::write_run_files(self.folder, (&plan, self.shard), &mut journal, &mut summary, self.keep, is_stopped)?;
        report::write_reports(self.folder, (&plan, self.shard), &mut journal, &summary)?;
        Ok(summary)
    }

    fn show_interim(&self, plan: &Plan, journal: &mut Journal, due: &mut Instant) {
        let began = Instant::now();
        if let Some(show) = self.on_interim.filter(|_| began >= *due) {
            Summary::new(plan, self.shard, journal).iter().for_each(show);
            *due = Instant::now() + INTERIM_EVERY.max(began.elapsed() * REST_PER_INTERIM_TIME);
        }
    }

    fn prepare(&self) -> Result<(Plan, Estimate)> {
        let (folders, brains) = ([&[self.folder.to_owned()], self.merged].concat(), self.runner.brains);
        let plan = match self.assignment {
            Assignment::Gauntlet(gauntlet) => gauntlet.plan(brains, self.control_threads)?,
            Assignment::Suite(suite) => {
                let plan = expand(suite, self.settings, self.catalogue, brains)
                    .with_context(|| one_line(&suite.path.to_string_lossy(), 200))?;
                plan_to_go_on_with(plan, !suite.latencies.is_empty(), &folders)?
            }
        };
        ensure!(
            plan.size() <= self.max_runs,
            "it comes to {} runs; use fewer seeds, for {} at most",
            plan.size(),
            self.max_runs
        );
        let estimate = Estimate::new(&plan, self.shard, &mut Journal::read(&folders, &plan)?, brains)?;
        Ok((plan, estimate))
    }
}
