//! The result of an evaluation, folded from its journal in the plan's order, so that shards change nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::contest::Comparison;
use super::figures::{Entry, Figures};
use super::ranking::{Rank, ranking};
use super::requirements::{Finding, Part};
use super::table::{Entries, Table};
use crate::eval::explain::Turning;
use crate::eval::journal::{Journal, Row, Standing};
use crate::eval::scenario::Cause;
use crate::eval::suite::{Condition, Edition, Plan, Requirement, RunId, Scope, Shard};

const FORMAT_VERSION: u32 = 2;
const WORST_PER_BRAIN: usize = 3;
const EXAMPLES_PER_GROUP: usize = 5;

#[derive(Serialize)]
pub struct Summary {
    pub version: u32,
    pub suite: String,
    pub title: String,
    pub world: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gauntlet: Option<Edition>,
    pub maps: Vec<String>,
    pub seeds: u64,
    pub shard: Option<Shard>,
    /// Runs that are still to do.
    pub unfinished: u64,
    pub ranking: Vec<Rank>,
    /// Over all conditions, models first.
    pub brains: IndexMap<String, Figures>,
    pub comparisons: Vec<Comparison>,
    /// Each condition's share of the runs, which is its weight in the figures over all conditions.
    pub weights: IndexMap<String, f64>,
    pub conditions: Vec<ConditionSummary>,
    pub requirements: Vec<Finding>,
    pub failures: Vec<FailureGroup>,
    pub worst_runs: Vec<ShownRun>,
}

#[derive(Serialize)]
pub struct ConditionSummary {
    #[serde(flatten)]
    pub condition: Condition,
    pub brains: IndexMap<String, Figures>,
    pub comparisons: Vec<Comparison>,
}

/// The runs that one brain failed for one kind of reason. `runs.csv` lists them all.
#[derive(Default, Serialize)]
pub struct FailureGroup {
    pub brain: String,
    pub reason: String,
    pub fair: bool,
    pub runs: u64,
    pub by_condition: IndexMap<String, u64>,
    pub examples: Vec<ShownRun>,
}

/// A run that the report names.
#[derive(Clone, Serialize)]
pub struct ShownRun {
    /// Its number in the plan.
    pub run: u64,
    pub world: String,
    pub brain: String,
    pub condition: String,
    pub map: String,
    pub seed: u64,
    pub outcome: String,
    pub success: bool,
    pub reason: Option<String>,
    pub score: f64,
    pub sim_seconds: f64,
    pub broken: Vec<String>,
    pub turning_point: Option<Turning>,
    /// Its files, from the output folder. Only a failure has a scenario file.
    pub scenario: Option<String>,
    pub record: Option<String>,
    #[serde(skip)]
    pub id: RunId,
    /// The way that it took, from above.
    #[serde(skip)]
    pub track: Vec<[f64; 2]>,
}

impl Summary {
    pub fn new(plan: &Plan, shard: Shard, journal: &mut Journal) -> Result<Self> {
        let (mut all, mut notable) = (Table::new(&plan.brains), Notable::default());
        let mut tables = vec![all.clone(); plan.conditions.len()];
        for trial in plan.trials(shard) {
            let unplanned = |_| plan.brains.iter().map(|_| None).collect();
            let mut entries: Vec<Entries> = plan.conditions.iter().map(unplanned).collect();
            for id in plan.runs_of(trial) {
                let entry = Entry::read(plan, id, journal)?;
                entry.judged().into_iter().for_each(|row| notable.add(plan, id, row));
                entries[id.condition][id.brain] = Some(entry);
            }
            all.add_trial(&entries);
            tables.iter_mut().zip(entries.chunks(1)).for_each(|(table, entries)| table.add_trial(entries));
        }
        let summarise = |(table, condition): (&Table, &Condition)| ConditionSummary {
            condition: Condition { cases: Vec::new(), ..condition.clone() },
            brains: table.figures(),
            comparisons: table.comparisons(),
        };
        let (brains, conditions): (_, Vec<_>) =
            (all.figures(), tables.iter().zip(&plan.conditions).map(summarise).collect());
        let judge = |requirement: &Requirement| {
            let parts = match &requirement.scope {
                Scope::Overall => vec![Part { name: "overall", table: &all, brains: &brains }],
                Scope::Each(names) => (conditions.iter().zip(&tables))
                    .filter(|(part, _)| names.contains(&part.condition.name))
                    .map(|(part, table)| Part { name: &part.condition.name, table, brains: &part.brains })
                    .collect(),
            };
            Finding::new(requirement, &parts, plan.seeds.count())
        };
        let size = |condition: &Condition| (condition.maps.len() + condition.cases.len()) as f64;
        let total: f64 = plan.conditions.iter().map(size).sum();
        let weight = |condition: &Condition| (condition.name.clone(), size(condition) / total);
        let (mut failures, mut worst_runs): (Vec<_>, _) = (notable.failures.into_values().collect(), notable.worst);
        failures.sort_by_key(|group| (brains.get_index_of(&group.brain), Reverse(group.runs)));
        worst_runs.sort_by_key(|run| brains.get_index_of(&run.brain));
        Ok(Self {
            version: FORMAT_VERSION,
            suite: plan.name.clone(),
            title: plan.title.clone(),
            world: plan.world.clone(),
            gauntlet: plan.gauntlet,
            maps: plan.maps.iter().map(|map| map.name.clone()).collect(),
            seeds: plan.seeds.count(),
            shard: (shard != Shard::WHOLE).then_some(shard),
            unfinished: brains.values().map(|figures| figures.apart.unfinished()).sum(),
            ranking: ranking(&all, &brains),
            comparisons: all.comparisons(),
            weights: plan.conditions.iter().map(weight).collect(),
            // A shard is a part of the evidence, so only the whole is held to the requirements.
            requirements: plan.requirements.iter().filter(|_| shard == Shard::WHOLE).filter_map(judge).collect(),
            brains,
            conditions,
            failures,
            worst_runs,
        })
    }
}

impl ShownRun {
    pub fn scenario_path(plan: &Plan, id: RunId) -> String {
        format!("scenarios/{}.toml", plan.file_stem(id))
    }

    fn new(plan: &Plan, id: RunId, row: &Row, cause: Option<&Cause>) -> Self {
        let is_capped = row.standing == Standing::RequestCap;
        Self {
            run: id.number,
            world: row.result.world.clone(),
            turning_point: row.turning().cloned(),
            brain: plan.brains[id.brain].name.clone(),
            condition: plan.conditions[id.condition].name.clone(),
            map: plan.maps[id.map].name.clone(),
            seed: id.seed,
            outcome: if is_capped { "request_cap".into() } else { row.result.outcome.to_string() },
            success: row.success,
            reason: cause.map(|cause| cause.words.clone()),
            score: row.score,
            sim_seconds: row.result.sim_seconds,
            broken: row.broken.clone(),
            scenario: cause.map(|_| Self::scenario_path(plan, id)),
            record: None,
            id,
            track: Vec::new(),
        }
    }

    /// Failures come first, then the lowest score. Of failures the quickest is the worst, and of successes the slowest.
    fn badness_order(&self) -> (usize, bool, f64, f64) {
        (self.id.brain, self.success, self.score, if self.success { -self.sim_seconds } else { self.sim_seconds })
    }
}

/// The few runs that the report names, however many there are.
#[derive(Default)]
struct Notable {
    failures: BTreeMap<(usize, String, bool), FailureGroup>,
    /// By brain, and then from the worst.
    worst: Vec<ShownRun>,
}

impl Notable {
    fn add(&mut self, plan: &Plan, id: RunId, row: &Row) {
        let cause = row.failure(&plan.conditions[id.condition]);
        let run = ShownRun::new(plan, id, row, cause.as_ref());
        if let Some(Cause { kind, fair, .. }) = cause {
            let new = FailureGroup { brain: run.brain.clone(), reason: kind.clone(), fair, ..FailureGroup::default() };
            let group = self.failures.entry((id.brain, kind, fair)).or_insert(new);
            group.runs += 1;
            *group.by_condition.entry(run.condition.clone()).or_default() += 1;
            group.examples.extend((group.examples.len() < EXAMPLES_PER_GROUP).then(|| run.clone()));
        }
        let worst = &mut self.worst;
        worst.insert(worst.partition_point(|kept| kept.badness_order() <= run.badness_order()), run);
        let surplus = worst.partition_point(|kept| kept.id.brain < id.brain) + WORST_PER_BRAIN;
        if worst.get(surplus).is_some_and(|kept| kept.id.brain == id.brain) {
            worst.remove(surplus);
        }
    }
}
