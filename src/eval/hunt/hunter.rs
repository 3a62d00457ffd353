//! One hunt from its first run to its report. All that it uses is handed in, so a command and a server run the same.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use indexmap::IndexSet;
use serde_json::json;

use super::result::{FORMAT_VERSION, Find, HuntResult};
use super::search::Search;
use super::shrink::Shrinker;
use super::space::{Recipe, Space};
use super::stand_in::StandIn;
use super::trials::{Halted, Log, Trials, Verdict};
use crate::eval::explain::{Hindsight, Inquiry};
use crate::eval::journal::write_whole;
use crate::eval::run::{Estimate, Progress, Runner};
use crate::eval::scenario::{map_copy_path, scenario_toml};
use crate::eval::suite::short_hash;
use crate::input::{one_line, within};
use crate::sim::{Brain, BrainKind, Scenario, usd_from_nano};

const MAX_HUNT_RUNS: u64 = 20_000;
const MAX_CAUSES: usize = 20;
/// A model may answer otherwise another time. A control does not, and one more run shows it.
const MODEL_REPEATS: u32 = 3;

pub struct Hunt<'a> {
    /// Its map, assist, briefing, instructions and bounds hold for every run. The first run is this very scenario.
    pub start: Scenario,
    pub brain: Brain,
    /// For the search. Shrinking takes at most as many again.
    pub runs: u64,
    pub search: Search,
    pub runner: Runner<'a>,
    /// Where the runs and the report go. The hunt goes on from the runs that it holds.
    pub folder: &'a Path,
    /// How many runs are under way at once.
    pub threads: usize,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

/// Finds that have one kind and the ingredients of one shrunk recipe.
struct Cause {
    recipe: Recipe,
    kind: String,
    is_minimal: bool,
    found: u64,
    repeats: [u32; 2],
}

impl Hunt<'_> {
    /// The most that is left to do. It asks no model and writes nothing.
    pub fn estimate(&self) -> Result<Estimate> {
        let space = self.space()?;
        let samples = self
            .search
            .next(&space, &[], &mut StandIn::default(), || false)?
            .iter()
            .map(|recipe| space.scenario(recipe))
            .collect::<Result<Vec<_>, _>>()?;
        let mut estimate =
            Estimate { finished_runs: Log::finished_in(self.folder, &self.fingerprint()?)?, ..Estimate::default() };
        let runs = (2 * self.runs).saturating_sub(estimate.finished_runs);
        estimate.add(&self.brain.name, self.runner.brains.model(&self.brain.name), runs, &samples)?;
        Ok(estimate)
    }

    /// Blocks until the report is written, which it is after a stop too.
    pub fn run(&self) -> Result<HuntResult> {
        let (space, done) = (self.space()?, AtomicU64::new(0));
        let threads = self.threads.min(self.estimate()?.runs_within(self.runner.left_usd()));
        let on_run = || {
            let runs_done = done.fetch_add(1, Relaxed) + 1;
            (self.on_progress)(Progress {
                runs_done,
                runs: if runs_done <= self.runs { self.runs } else { 2 * self.runs },
            });
        };
        let log = Log::open(self.folder, &self.fingerprint()?)?.into();
        let trials = Trials { space: &space, brain: &self.brain, runner: &self.runner, threads, log, on_run: &on_run };
        let (mut tried, mut causes) = (Vec::new(), Vec::new());
        let searched = self.search(&trials, &mut tried);
        let mut shrinker = Shrinker::new(&trials, &tried, self.runs);
        let halted = match searched.and_then(|()| self.sort_out(&space, &tried, &mut shrinker, &mut causes)) {
            Ok(()) => None,
            Err(error) => Some(error.downcast::<Halted>()?.0),
        };
        add_kinds_not_shrunk(&tried, &mut causes);
        put_in_order(&space, &mut causes);

        let failed_runs = finds(&tried).count() as u64;
        let (nano_usd, requests) = trials.spent();
        let describe = |(number, cause)| self.save(&trials, number, cause, shrinker.verdict(&cause.recipe));
        let result = HuntResult {
            version: FORMAT_VERSION,
            world: self.start.world().name.into(),
            map: self.start.map.source().name.clone(),
            brain: self.brain.name.clone(),
            runs: tried.len() as u64,
            shrink_runs: self.runs - shrinker.runs_left,
            failed_runs,
            first_failed_run: tried.iter().position(|(_, verdict)| verdict.is_find).map(|index| index as u64 + 1),
            hopeless_runs: tried.iter().filter(|(_, verdict)| verdict.cause.is_some()).count() as u64 - failed_runs,
            unsorted_runs: failed_runs - causes.iter().map(|cause| cause.found).sum::<u64>(),
            requests,
            cost_usd: usd_from_nano(nano_usd),
            halted,
            failures: (1..).zip(&causes).map(describe).collect::<Result<_>>()?,
        };
        result.write(self.folder).map(|()| result)
    }

    fn space(&self) -> Result<Space> {
        within("runs", self.runs, 1..=MAX_HUNT_RUNS)?;
        self.start.check()?;
        Ok(Space::new(self.start.clone(), &self.brain)?)
    }

    fn fingerprint(&self) -> Result<String> {
        Ok(short_hash(json!([scenario_toml(&self.start)?, self.start.world().rules_version, self.brain, self.search])))
    }

    fn search(&self, trials: &Trials, tried: &mut Vec<(Recipe, Verdict)>) -> Result<()> {
        let mut stand_in = StandIn::default();
        while let left @ 1.. = self.runs as usize - tried.len() {
            // A control's own runs cost no more than rehearsals would.
            if self.brain.kind == BrainKind::Model && !self.search.is_uniform {
                stand_in.study(trials, tried.iter().map(|(recipe, _)| recipe))?;
            }
            let batch = self.search.next(trials.space, tried, &mut stand_in, || self.runner.is_stopped())?;
            let batch: Vec<_> = batch.into_iter().take(left).map(|recipe| (recipe, 0)).collect();
            let verdicts = trials.verdicts(&batch)?;
            tried.extend(batch.into_iter().map(|(recipe, _)| recipe).zip(verdicts));
        }
        Ok(())
    }

    /// Shrinks each find that no earlier cause accounts for. The kinds take turns, so that a rare one is not crowded out.
    /// The commonest goes first: a fluke needs most of its ingredients, and can use up all the runs.
    fn sort_out(
        &self,
        space: &Space,
        tried: &[(Recipe, Verdict)],
        shrinker: &mut Shrinker,
        causes: &mut Vec<Cause>,
    ) -> Result<()> {
        let (mut finds, mut seen) = (finds(tried).collect::<Vec<_>>(), HashMap::<&str, u32>::new());
        let mut counts = HashMap::<&str, u32>::new();
        finds.iter().for_each(|(_, kind)| *counts.entry(kind).or_default() += 1);
        finds.sort_by_key(|(recipe, kind)| (std::cmp::Reverse(counts[kind]), recipe.axes_in_use().len()));
        finds.sort_by_cached_key(|(_, kind)| *seen.entry(kind).and_modify(|count| *count += 1).or_default());
        let times = if self.brain.kind == BrainKind::Model { MODEL_REPEATS } else { 1 };
        for (recipe, kind) in finds {
            let accounts_for =
                |cause: &Cause| cause.is_minimal && cause.kind == kind && space.includes(recipe, &cause.recipe);
            if let Some(index) = causes.iter().position(accounts_for) {
                causes[index].found += 1;
            } else if !shrinker.has_run_out && causes.len() < MAX_CAUSES {
                let recipe = shrinker.shrink(recipe.clone(), kind)?;
                let is_minimal = !shrinker.has_run_out;
                let is_same = |cause: &Cause| cause.kind == kind && space.words(&cause.recipe) == space.words(&recipe);
                match causes.iter().position(is_same) {
                    Some(index) => causes[index].found += 1,
                    // A find that is half shrunk would only blur a cause of its kind that is clear.
                    None if !is_minimal && causes.iter().any(|cause| cause.kind == kind) => {}
                    None => {
                        let repeats = shrinker.repeat(&recipe, times)?;
                        causes.push(Cause { recipe, kind: kind.into(), is_minimal, found: 1, repeats });
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes a cause's scenario and record.
    fn save(&self, trials: &Trials, number: usize, cause: &Cause, verdict: &Verdict) -> Result<Find> {
        let (scenario, record) = (trials.space.scenario(&cause.recipe)?, trials.record(&cause.recipe)?);
        let ingredients = trials.space.words(&cause.recipe);
        let when = Vec::from_iter(ingredients.iter().map(String::as_str).collect::<IndexSet<_>>()).join(", ");
        let when = if when.is_empty() { "with nothing added" } else { &when };
        let sentence = format!("It {} {when}.", cause.kind);
        let inquiry = Inquiry { regret: false, turning_point: true };
        let (scenario_path, record_path) = (format!("finds/find-{number}.toml"), format!("records/find-{number}.json"));
        let (brain, words) = (&self.brain.name, verdict.cause.as_ref().map_or("", |cause| &cause.words));
        let heading = one_line(&format!("{brain} {words}, {when}."), 400);
        let command = format!("jevsim run {} --scenario find-{number}.toml --brain {brain}", scenario.world().name);
        let text = format!("# {heading}\n# To repeat it: {command}\n{}", scenario_toml(&scenario)?);
        let map = scenario.map.source();
        write_whole(&self.folder.join(map_copy_path(&map.name, &map.sha256)), &map.bytes)?;
        write_whole(&self.folder.join(&scenario_path), text.as_bytes())?;
        write_whole(&self.folder.join(&record_path), &serde_json::to_vec(&record)?)?;
        Ok(Find {
            kind: cause.kind.clone(),
            sentence,
            ingredients,
            seed: cause.recipe.seed,
            is_minimal: cause.is_minimal,
            found: cause.found,
            failed_again: cause.repeats[0],
            repeats: cause.repeats[1],
            turning_point: Hindsight::new(&scenario, self.brain.clone(), &record.inputs, inquiry)?.turning,
            scenario: scenario_path,
            record: record_path,
            track: record.track.iter().map(|pose| [pose.1, pose.2]).collect(),
        })
    }
}

/// Each find's recipe and kind.
fn finds(tried: &[(Recipe, Verdict)]) -> impl Iterator<Item = (&Recipe, &str)> {
    tried
        .iter()
        .filter(|(_, verdict)| verdict.is_find)
        .filter_map(|(recipe, verdict)| Some((recipe, &*verdict.cause.as_ref()?.kind)))
}

/// The commonest goes first, but a cause that only adds ingredients to another comes after those that do not.
fn put_in_order(space: &Space, causes: &mut [Cause]) {
    let roots: Vec<Recipe> = causes.iter().filter(|cause| cause.is_minimal).map(|cause| cause.recipe.clone()).collect();
    causes.sort_by_cached_key(|Cause { recipe, found, .. }| {
        let is_smaller = |root: &&Recipe| (1..recipe.axes_in_use().len()).contains(&root.axes_in_use().len());
        (roots.iter().filter(is_smaller).any(|root| space.includes(recipe, root)), std::cmp::Reverse(*found))
    });
}

/// No kind of failure goes unreported for want of runs to shrink it.
fn add_kinds_not_shrunk(tried: &[(Recipe, Verdict)], causes: &mut Vec<Cause>) {
    for (recipe, kind) in finds(tried) {
        if causes.iter().all(|cause| cause.kind != kind) {
            causes.push(Cause {
                recipe: recipe.clone(),
                kind: kind.into(),
                is_minimal: false,
                found: 1,
                repeats: [0; 2],
            });
        }
    }
}
