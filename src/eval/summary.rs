//! The figures of an evaluation, folded from its journal in the plan's order, so that shards change nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::evidence::{Evidence, NoulBin, result_figures};
use super::journal::Journal;
use super::plan::{Condition, Contender, Plan, Shard, Slot};
use super::require::Finding;
use super::stats::{Difference, Interval, Moments, Paired, Verdict, percentile, ratio, wilson};
use super::trial::{Row, Standing};
use crate::sim::{BrainKind, usd_from_nano};

const FORMAT_VERSION: u32 = 1;
const WORST_PER_BRAIN: usize = 3;

#[derive(Serialize)]
pub struct Summary {
    pub version: u32,
    pub suite: String,
    pub title: String,
    pub world: &'static str,
    pub maps: Vec<String>,
    pub seeds: u64,
    pub shard: Option<Shard>,
    /// Runs that are still to do.
    pub unfinished: u64,
    /// Over all conditions, models first.
    pub brains: IndexMap<String, Figures>,
    pub comparisons: Vec<Comparison>,
    pub conditions: Vec<ConditionSummary>,
    pub requirements: Vec<Finding>,
    pub worst_runs: Vec<WorstRun>,
}

#[derive(Serialize)]
pub struct ConditionSummary {
    #[serde(flatten)]
    pub condition: Condition,
    pub brains: IndexMap<String, Figures>,
    pub comparisons: Vec<Comparison>,
}

/// Null is "nothing to measure it from". Only cost, requests and `apart` count runs that are not judged.
#[derive(Serialize)]
pub struct Figures {
    pub kind: BrainKind,
    pub runs: u64,
    pub successes: u64,
    pub success_rate: Option<f64>,
    pub success_ci: Interval,
    pub score_mean: Option<f64>,
    pub score_ci: Option<Interval>,
    /// Of the runs under a scenario, the share that broke none of its constraints.
    pub obeyed_rate: Option<f64>,
    pub cost_usd: f64,
    pub cost_per_run_usd: Option<f64>,
    pub cost_per_success_usd: Option<f64>,
    pub requests: u64,
    pub decisions: u64,
    pub latency_ms: Option<Percentiles>,
    pub agreement: Option<f64>,
    pub risky_share: Option<f64>,
    pub risks_taken: u64,
    pub first_option: Option<FirstOption>,
    pub calibration: Option<Calibration>,
    /// Answers by the model version that gave them.
    pub models: BTreeMap<String, u64>,
    pub outcomes: BTreeMap<String, u64>,
    pub request_cap_runs: u64,
    pub events_missed: u64,
    pub metric_means: BTreeMap<String, Option<f64>>,
    pub apart: Apart,
    pub last_error: Option<String>,
}

/// Runs that are credited to nobody.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Apart {
    pub fallback: u64,
    pub model_error: u64,
    pub out_of_budget: u64,
    pub interrupted: u64,
    pub not_started: u64,
}

impl Apart {
    pub fn unfinished(self) -> u64 {
        self.model_error + self.out_of_budget + self.interrupted + self.not_started
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Percentiles {
    pub p50: u32,
    pub p95: u32,
    pub p99: u32,
}

/// With options shuffled, a model that ignores their order picks the first at the rate of `chance`.
#[derive(Serialize)]
pub struct FirstOption {
    pub choices: u64,
    pub rate: f64,
    pub ci: Interval,
    pub chance: f64,
    pub swayed: bool,
}

#[derive(Serialize)]
pub struct Calibration {
    pub answers: u64,
    pub brier: f64,
    /// What always answering with the share of true cases would score.
    pub base_rate_brier: f64,
    pub bins: Vec<Reliability>,
}

#[derive(Serialize)]
pub struct Reliability {
    pub answers: u64,
    pub mean_probability: f64,
    pub true_rate: f64,
    pub true_ci: Interval,
}

/// `brain` less `against`, over the maps and seeds on which both were judged.
#[derive(Serialize)]
pub struct Comparison {
    pub brain: String,
    pub against: String,
    pub pairs: u64,
    pub success: Difference,
    pub score: Difference,
    pub verdict: Verdict,
}

#[derive(Serialize)]
pub struct WorstRun {
    pub brain: String,
    pub condition: String,
    pub map: String,
    pub seed: u64,
    pub outcome: String,
    pub success: bool,
    pub score: f64,
    pub sim_seconds: f64,
    pub broken: Vec<String>,
    /// The record's file, from the output folder.
    pub record: Option<String>,
    #[serde(skip)]
    pub slot: Slot,
    /// The way that it took, from above.
    #[serde(skip)]
    pub track: Vec<[f64; 2]>,
}

#[derive(Clone, Default)]
struct Sums {
    successes: u64,
    score: Moments,
    obeyed: Moments,
    paid_nano_usd: u64,
    judged_nano_usd: u64,
    requests: u64,
    request_cap_runs: u64,
    events_missed: u64,
    evidence: Evidence,
    outcomes: BTreeMap<String, u64>,
    metrics: BTreeMap<String, Moments>,
    apart: Apart,
    last_error: Option<String>,
}

/// The sums of one condition, or of all.
#[derive(Clone)]
struct Table {
    brains: Vec<Sums>,
    /// Success and score, for each contender against each before it.
    pairs: BTreeMap<(usize, usize), [Paired; 2]>,
}

/// A judged run's success, as 0 or 1, and its score.
type Marks = Option<[f64; 2]>;

impl Summary {
    pub fn new(plan: &Plan, shard: Shard, journal: &mut Journal) -> Result<Self> {
        let (mut all, mut worst) = (Table::new(plan), Vec::<WorstRun>::new());
        let mut tables = vec![all.clone(); plan.conditions.len()];
        for trial in plan.trials(shard) {
            let mut marks = vec![vec![None; plan.contenders.len()]; plan.conditions.len()];
            for slot in plan.slots_of(trial) {
                let (row, condition) = (journal.row(slot)?, &plan.conditions[slot.condition]);
                all.brains[slot.contender].add(row.as_ref(), condition);
                tables[slot.condition].brains[slot.contender].add(row.as_ref(), condition);
                if let Some(row) = row.filter(|row| row.standing.is_judged()) {
                    marks[slot.condition][slot.contender] = Some([row.success.into(), row.score]);
                    keep_if_among_worst(&mut worst, WorstRun::new(plan, slot, row));
                }
            }
            all.pair(&marks);
            tables.iter_mut().zip(marks.chunks(1)).for_each(|(table, marks)| table.pair(marks));
        }
        worst.sort_by_key(|run| Table::shown_order(plan).position(|contender| contender == run.slot.contender));
        let condition_summary = |(table, condition): (&Table, &Condition)| ConditionSummary {
            condition: condition.clone(),
            brains: table.figures(plan),
            comparisons: table.comparisons(plan),
        };
        let mut summary = Self {
            version: FORMAT_VERSION,
            suite: plan.name.clone(),
            title: plan.title.clone(),
            world: plan.world.name,
            maps: plan.maps.iter().map(|map| map.source().name.clone()).collect(),
            seeds: plan.seeds.count(),
            shard: (shard != Shard::WHOLE).then_some(shard),
            unfinished: all.brains.iter().map(|sums| sums.apart.unfinished()).sum(),
            brains: all.figures(plan),
            comparisons: all.comparisons(plan),
            conditions: tables.iter().zip(&plan.conditions).map(condition_summary).collect(),
            requirements: Vec::new(),
            worst_runs: worst,
        };
        // A shard is a part of the evidence, so only the whole is held to the requirements.
        if shard == Shard::WHOLE {
            summary.requirements = plan.requirements.iter().map(|requirement| requirement.judge(&summary)).collect();
        }
        Ok(summary)
    }

    /// How `brain` stands against `other` over all conditions; none if they have no judged trial in common.
    pub fn verdict(&self, brain: &str, other: &str) -> Option<Verdict> {
        self.comparisons.iter().filter(|comparison| comparison.pairs > 0).find_map(|c| match c.verdict {
            verdict if (&*c.brain, &*c.against) == (brain, other) => Some(verdict),
            _ if (&*c.brain, &*c.against) != (other, brain) => None,
            Verdict::Better => Some(Verdict::Worse),
            Verdict::Worse => Some(Verdict::Better),
            verdict => Some(verdict),
        })
    }
}

impl WorstRun {
    fn new(plan: &Plan, slot: Slot, row: Row) -> Self {
        Self {
            brain: plan.contenders[slot.contender].name.clone(),
            condition: plan.conditions[slot.condition].name.clone(),
            map: row.result.map,
            seed: slot.seed,
            outcome: if row.standing == Standing::RequestCap {
                "request_cap".into()
            } else {
                row.result.outcome.to_string()
            },
            success: row.success,
            score: row.score,
            sim_seconds: row.result.sim_seconds,
            broken: row.broken,
            record: None,
            slot,
            track: Vec::new(),
        }
    }
}

/// Failures first, then the lowest score. Of failures the quickest is the worst, and of successes the slowest.
fn keep_if_among_worst(worst: &mut Vec<WorstRun>, run: WorstRun) {
    let rank = |run: &WorstRun| {
        (run.slot.contender, run.success, run.score, if run.success { -run.sim_seconds } else { run.sim_seconds })
    };
    let contender = run.slot.contender;
    worst.insert(worst.partition_point(|kept| rank(kept) <= rank(&run)), run);
    let last = worst.partition_point(|kept| kept.slot.contender < contender) + WORST_PER_BRAIN;
    if worst.get(last).is_some_and(|kept| kept.slot.contender == contender) {
        worst.remove(last);
    }
}

impl Table {
    fn new(plan: &Plan) -> Self {
        let count = plan.contenders.len();
        let pairs = (0..count).flat_map(|brain| (0..brain).map(move |against| ((brain, against), Default::default())));
        Self { brains: vec![Sums::default(); count], pairs: pairs.collect() }
    }

    /// Adds one trial. Its conditions share a map and seed, so they are averaged into one pair, not counted as several.
    fn pair(&mut self, conditions: &[Vec<Marks>]) {
        for (&(brain, against), measures) in &mut self.pairs {
            for (measure, paired) in measures.iter_mut().enumerate() {
                let gaps =
                    conditions.iter().filter_map(|marks| Some(marks[brain]?[measure] - marks[against]?[measure]));
                let (sum, count) = gaps.fold((0.0, 0), |(sum, count), gap| (sum + gap, count + 1));
                ratio(sum, count).into_iter().for_each(|gap| paired.add(gap));
            }
        }
    }

    /// Models in the suite's order, then Rules, then Random.
    fn shown_order(plan: &Plan) -> impl Iterator<Item = usize> {
        let (models, controls): (Vec<_>, Vec<_>) =
            (0..plan.contenders.len()).partition(|&i| plan.contenders[i].is_model());
        models.into_iter().chain(controls.into_iter().rev())
    }

    fn figures(&self, plan: &Plan) -> IndexMap<String, Figures> {
        let named =
            |index: usize| (plan.contenders[index].name.clone(), self.brains[index].figures(&plan.contenders[index]));
        Self::shown_order(plan).map(named).collect()
    }

    fn comparisons(&self, plan: &Plan) -> Vec<Comparison> {
        let compare = |(brain, against): (usize, usize)| {
            let [success, score] = self.pairs.get(&(brain, against))?;
            let (pairs, success, score) = (score.moments.count, success.of_success(), score.of_score());
            let [brain, against] = [brain, against].map(|index| plan.contenders[index].name.clone());
            Some(Comparison { brain, against, pairs, verdict: success.verdict.and(score.verdict), success, score })
        };
        let pairs = Self::shown_order(plan).flat_map(|brain| Self::shown_order(plan).map(move |other| (brain, other)));
        pairs.filter_map(compare).collect()
    }
}

impl Sums {
    fn add(&mut self, row: Option<&Row>, condition: &Condition) {
        let Some(row) = row else { return self.apart.not_started += 1 };
        self.paid_nano_usd += row.paid_nano_usd;
        self.requests += u64::from(row.requests);
        self.last_error = row.error.clone().map(|(_, message)| message).or(self.last_error.take());
        match row.standing {
            Standing::Fallback => return self.apart.fallback += 1,
            Standing::ModelError => return self.apart.model_error += 1,
            Standing::OutOfBudget => return self.apart.out_of_budget += 1,
            Standing::Interrupted => return self.apart.interrupted += 1,
            Standing::RequestCap => self.request_cap_runs += 1,
            Standing::Judged => *self.outcomes.entry(row.result.outcome.to_string()).or_default() += 1,
        }
        self.successes += u64::from(row.success);
        self.score.add(row.score);
        if !condition.expect.is_empty() {
            self.obeyed.add(row.broken.is_empty().into());
        }
        self.judged_nano_usd += row.paid_nano_usd;
        self.events_missed += u64::from(row.events_missed);
        self.evidence.add(&row.evidence);
        for (name, value) in result_figures(&row.result).filter_map(|(name, value)| Some((name, value?))) {
            self.metrics.entry(name.into()).or_default().add(value);
        }
    }

    fn figures(&self, contender: &Contender) -> Figures {
        let (runs, evidence, judged_usd) = (self.score.count, &self.evidence, usd_from_nano(self.judged_nano_usd));
        let at = |percent| percentile(&evidence.latency_ms, percent);
        Figures {
            kind: contender.brain.kind,
            runs,
            successes: self.successes,
            success_rate: ratio(self.successes as f64, runs),
            success_ci: wilson(self.successes, runs),
            score_mean: self.score.mean(),
            score_ci: self.score.interval(),
            obeyed_rate: self.obeyed.mean(),
            cost_usd: usd_from_nano(self.paid_nano_usd),
            cost_per_run_usd: ratio(judged_usd, runs),
            cost_per_success_usd: ratio(judged_usd, self.successes),
            requests: self.requests,
            decisions: evidence.decisions,
            latency_ms: at(50).zip(at(95)).zip(at(99)).map(|((p50, p95), p99)| Percentiles { p50, p95, p99 }),
            agreement: ratio(evidence.agreed as f64, evidence.free_choices),
            risky_share: ratio(evidence.risky as f64, evidence.decisions),
            risks_taken: evidence.risks_taken,
            first_option: FirstOption::new(evidence).filter(|_| contender.shuffled),
            calibration: Calibration::new(evidence),
            models: evidence.models.clone(),
            outcomes: self.outcomes.clone(),
            request_cap_runs: self.request_cap_runs,
            events_missed: self.events_missed,
            metric_means: self.metrics.iter().map(|(name, moments)| (name.clone(), moments.mean())).collect(),
            apart: self.apart,
            last_error: self.last_error.clone(),
        }
    }
}

impl FirstOption {
    fn new(evidence: &Evidence) -> Option<Self> {
        let (choices, picked) = (evidence.ordered_choices, evidence.first_picked);
        let (ci, chance) = (wilson(picked, choices), ratio(evidence.first_by_chance, choices)?);
        Some(Self {
            choices,
            rate: ratio(picked as f64, choices)?,
            ci,
            chance,
            swayed: chance < ci[0] || chance > ci[1],
        })
    }
}

impl Calibration {
    pub fn new(evidence: &Evidence) -> Option<Self> {
        let mut all = NoulBin::default();
        evidence.nouls.values().for_each(|bin| all.add(bin));
        let reliability = |bin: &NoulBin| {
            Some(Reliability {
                answers: bin.answers,
                mean_probability: ratio(bin.probability_sum, bin.answers)?,
                true_rate: ratio(bin.true_count as f64, bin.answers)?,
                true_ci: wilson(bin.true_count, bin.answers),
            })
        };
        let base_rate = reliability(&all)?.true_rate;
        Some(Self {
            answers: all.answers,
            brier: ratio(all.squared_error, all.answers)?,
            base_rate_brier: base_rate * (1.0 - base_rate),
            bins: evidence.nouls.values().filter_map(reliability).collect(),
        })
    }
}
