//! One brain's figures, in one condition or over all of them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::calibration::{Calibration, MoveCalibration};
use super::index::{Index, Puzzles};
use super::intervals::{CONFIDENCE, Interval, Sample, percentile, ratio, wilson};
use crate::eval::journal::{Journal, Row, Standing};
use crate::eval::scenario::Evidence;
use crate::eval::suite::{BrainVariant, Condition, Plan, RunId};
use crate::sim::{BrainKind, FailureKind, usd_from_nano};

/// Null is "nothing to measure it from". Only cost, requests, errors and `apart` count runs that are not judged.
#[derive(Serialize)]
pub struct Figures {
    pub kind: BrainKind,
    /// Only over a whole gauntlet.
    #[serde(flatten)]
    pub gauntlet: Option<Index>,
    pub runs: u64,
    pub successes: u64,
    pub success_rate: Option<f64>,
    pub success_ci: Interval,
    pub score_mean: Option<f64>,
    pub score_ci: Option<Interval>,
    /// The mean time of the successes. A quick crash must not count as quick.
    pub sim_seconds: Option<f64>,
    /// Of the runs with bounds to obey, the share that broke none.
    pub obeyed_rate: Option<f64>,
    /// Failed runs by the kind of their reason.
    pub failures: BTreeMap<String, u64>,
    /// Failed runs that no offered move would have saved.
    pub unfair_failures: u64,
    pub cost_usd: f64,
    pub cost_per_run_usd: Option<f64>,
    pub cost_per_success_usd: Option<f64>,
    pub requests: u64,
    /// Requests that failed, by kind, whether or not a later one made up for them.
    pub errors: BTreeMap<FailureKind, u64>,
    pub error_rate: Option<f64>,
    pub decisions: u64,
    pub latency_ms: Option<Percentiles>,
    /// The model's settings put this in place of the latency that was measured.
    pub simulated_latency_ms: Option<u32>,
    pub agreement: Option<f64>,
    pub risky_share: Option<f64>,
    pub risks_taken: u64,
    /// How much worse a pick was than the best on offer, on average over `regret_decisions` of them.
    pub regret: Option<f64>,
    pub regret_decisions: u64,
    pub first_option: Option<FirstOption>,
    pub calibration: Option<Calibration>,
    pub move_calibration: Option<MoveCalibration>,
    /// Calibration does not apply to these.
    pub answers_without_probabilities: u64,
    /// Answers by the model version that gave them.
    pub models: BTreeMap<String, u64>,
    pub outcomes: BTreeMap<String, u64>,
    pub request_cap_runs: u64,
    pub unanswered_runs: u64,
    pub events_missed: u64,
    pub metric_means: BTreeMap<String, Option<f64>>,
    pub apart: Apart,
    pub last_error: Option<String>,
    /// What the last of the unplayed runs lacked.
    pub last_unplayed: Option<String>,
}

/// Runs that are credited to nobody.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Apart {
    pub unplayed: u64,
    pub fallback: u64,
    pub model_error: u64,
    pub out_of_budget: u64,
    pub interrupted: u64,
    pub not_started: u64,
}

impl Apart {
    pub fn unfinished(self) -> u64 {
        self.fallback + self.model_error + self.out_of_budget + self.interrupted + self.not_started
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

impl FirstOption {
    fn new(evidence: &Evidence) -> Option<Self> {
        let choices = evidence.ordered_choices;
        let (rate, chance) = (ratio(evidence.first_picked as f64, choices)?, ratio(evidence.first_by_chance, choices)?);
        let ci = wilson(rate, choices as f64);
        Some(Self { choices, rate, ci, chance, swayed: chance < ci[0] || chance > ci[1] })
    }
}

/// One run of a trial, with its row if it has been started.
pub struct Entry<'a> {
    pub id: RunId,
    pub condition: &'a Condition,
    pub row: Option<Row>,
}

impl<'a> Entry<'a> {
    pub fn read(plan: &'a Plan, id: RunId, journal: &mut Journal) -> anyhow::Result<Self> {
        Ok(Self { id, condition: &plan.conditions[id.condition], row: journal.row(id)? })
    }

    pub fn judged(&self) -> Option<&Row> {
        self.row.as_ref().filter(|row| row.standing.is_judged())
    }
}

/// What a brain's figures are worked out from.
#[derive(Clone, Default)]
pub struct Sums {
    runs: u64,
    successes: u64,
    score: Sample,
    success_seconds: Sample,
    obeyed: Sample,
    puzzles: Puzzles,
    regret: f64,
    regret_decisions: u64,
    failures: BTreeMap<String, u64>,
    unfair_failures: u64,
    paid_nano_usd: u64,
    judged_nano_usd: u64,
    requests: u64,
    errors: BTreeMap<FailureKind, u64>,
    request_cap_runs: u64,
    unanswered_runs: u64,
    events_missed: u64,
    evidence: Evidence,
    outcomes: BTreeMap<String, u64>,
    metrics: BTreeMap<String, Sample>,
    apart: Apart,
    last_error: Option<String>,
    last_unplayed: Option<String>,
}

impl Sums {
    /// The brain's runs on one map and seed.
    pub fn add_trial(&mut self, entries: &[&Entry]) {
        self.score.add_group(&entries.iter().filter_map(|entry| Some(entry.judged()?.score)).collect::<Vec<_>>());
        for entry in entries {
            match &entry.row {
                Some(row) => self.add_started(row),
                None => self.apart.not_started += 1,
            }
            entry.judged().into_iter().for_each(|row| self.add_judged(row, entry.condition));
        }
        for sides in entries.chunk_by(|a, b| a.condition.family == b.condition.family) {
            let rows = sides.iter().map(|side| side.judged()).collect::<Option<Vec<_>>>();
            if let Some((ability, rows)) = sides[0].condition.ability.zip(rows) {
                self.puzzles.add(ability, rows.iter().all(|row| row.success));
            }
        }
    }

    fn add_started(&mut self, row: &Row) {
        self.paid_nano_usd += row.paid_nano_usd;
        self.requests += u64::from(row.requests);
        row.errors.iter().for_each(|(&kind, count)| *self.errors.entry(kind).or_default() += count);
        self.last_error = row.error.clone().map(|(_, message)| message).or(self.last_error.take());
        self.last_unplayed = row.unplayed.clone().or(self.last_unplayed.take());
        *match row.standing {
            Standing::Judged => self.outcomes.entry(row.result.outcome.to_string()).or_default(),
            Standing::RequestCap => &mut self.request_cap_runs,
            Standing::Unanswered => &mut self.unanswered_runs,
            Standing::Unplayed => &mut self.apart.unplayed,
            Standing::Fallback => &mut self.apart.fallback,
            Standing::ModelError => &mut self.apart.model_error,
            Standing::OutOfBudget => &mut self.apart.out_of_budget,
            Standing::Interrupted => &mut self.apart.interrupted,
        } += 1;
    }

    fn add_judged(&mut self, row: &Row, condition: &Condition) {
        self.runs += 1;
        if row.success {
            self.successes += 1;
            self.success_seconds.add_group(&[row.result.sim_seconds]);
        }
        if let Some(cause) = row.failure(condition) {
            self.unfair_failures += u64::from(!cause.fair);
            *self.failures.entry(cause.kind).or_default() += 1;
        }
        if !condition.expect.is_empty() {
            self.obeyed.add_group(&[row.broken.is_empty().into()]);
        }
        if let Some(hindsight) = &row.hindsight {
            self.regret += hindsight.regret;
            self.regret_decisions += u64::from(hindsight.weighed);
        }
        self.judged_nano_usd += row.paid_nano_usd;
        self.events_missed += u64::from(row.events_missed);
        self.evidence.add(&row.evidence);
        for (name, value) in row.result.figures().filter_map(|(name, value)| Some((name, value?))) {
            self.metrics.entry(name.into()).or_default().add_group(&[value]);
        }
    }

    pub fn figures(&self, variant: &BrainVariant) -> Figures {
        let (runs, evidence, judged_usd) = (self.runs, &self.evidence, usd_from_nano(self.judged_nano_usd));
        let (success_rate, at) = (ratio(self.successes as f64, runs), |p| percentile(&evidence.latency_ms, p));
        Figures {
            kind: variant.brain.kind,
            gauntlet: self.puzzles.index(),
            regret: ratio(self.regret, self.regret_decisions),
            regret_decisions: self.regret_decisions,
            runs,
            successes: self.successes,
            success_rate,
            success_ci: wilson(success_rate.unwrap_or_default(), self.score.effective_size()),
            score_mean: self.score.mean(),
            score_ci: self.score.interval(CONFIDENCE),
            sim_seconds: self.success_seconds.mean(),
            obeyed_rate: self.obeyed.mean(),
            failures: self.failures.clone(),
            unfair_failures: self.unfair_failures,
            cost_usd: usd_from_nano(self.paid_nano_usd),
            cost_per_run_usd: ratio(judged_usd, runs),
            cost_per_success_usd: ratio(judged_usd, self.successes),
            requests: self.requests,
            errors: self.errors.clone(),
            error_rate: ratio(self.errors.values().sum::<u64>() as f64, self.requests),
            decisions: evidence.decisions,
            latency_ms: at(50).zip(at(95)).zip(at(99)).map(|((p50, p95), p99)| Percentiles { p50, p95, p99 }),
            simulated_latency_ms: evidence.simulated_latency_ms,
            agreement: ratio(evidence.agreed as f64, evidence.free_choices),
            risky_share: ratio(evidence.risky as f64, evidence.decisions),
            risks_taken: evidence.risks_taken,
            first_option: FirstOption::new(evidence).filter(|_| variant.shuffled),
            calibration: Calibration::new(evidence),
            move_calibration: MoveCalibration::new(evidence),
            answers_without_probabilities: evidence.without_probabilities,
            models: evidence.models.clone(),
            outcomes: self.outcomes.clone(),
            request_cap_runs: self.request_cap_runs,
            unanswered_runs: self.unanswered_runs,
            events_missed: self.events_missed,
            metric_means: self.metrics.iter().map(|(name, sample)| (name.clone(), sample.mean())).collect(),
            apart: self.apart,
            last_error: self.last_error.clone(),
            last_unplayed: self.last_unplayed.clone(),
        }
    }
}
