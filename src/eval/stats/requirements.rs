//! Holds a brain to a requirement, in each condition that it covers.

use indexmap::IndexMap;
use serde::Serialize;

use super::contest::{Contest, Doubt, Gate, Measure};
use super::figures::Figures;
use super::ranking::count;
use super::table::Table;
use crate::eval::suite::{Figure, Requirement, Test};

#[derive(Serialize)]
pub struct Finding {
    pub brain: String,
    pub requirement: String,
    pub met: bool,
    /// These three are those of the condition where it stands worst.
    pub status: Gate,
    pub found: String,
    pub seeds_needed: Option<u64>,
    /// The margin of a `not worse than`.
    pub margin: Option<f64>,
    pub conditions: Vec<Check>,
}

#[derive(Clone, Serialize)]
pub struct Check {
    pub condition: String,
    pub status: Gate,
    pub found: String,
    /// About how many seeds in all would settle it, if it is inconclusive and they went as these did.
    pub seeds_needed: Option<u64>,
}

/// A condition, or all of them together.
pub struct Part<'a> {
    pub name: &'a str,
    pub table: &'a Table<'a>,
    pub brains: &'a IndexMap<String, Figures>,
}

impl Finding {
    /// `None` if the requirement covers no part.
    pub fn new(requirement: &Requirement, parts: &[Part], seeds: u64) -> Option<Self> {
        let conditions: Vec<Check> = parts.iter().map(|part| check(requirement, part, seeds)).collect();
        let most_seeds_first = |check: &Check| std::cmp::Reverse(check.seeds_needed.unwrap_or(u64::MAX));
        let worst = conditions.iter().min_by_key(|check| (check.status, most_seeds_first(check)))?.clone();
        let unmet = conditions.iter().filter(|check| check.status != Gate::Met).count();
        Some(Self {
            brain: requirement.brain.clone(),
            requirement: requirement.text.clone(),
            met: worst.status == Gate::Met,
            status: worst.status,
            found: match (conditions.len(), unmet) {
                (1, _) => worst.found,
                (all, 0) => format!("met in each of the {all} conditions"),
                (_, 1) => format!("{} (under {})", worst.found, worst.condition),
                (_, unmet) => format!("{} (under {}; {unmet} conditions miss it)", worst.found, worst.condition),
            },
            seeds_needed: worst.seeds_needed,
            margin: if let Test::NotWorseThan { margin, .. } = requirement.test { Some(margin) } else { None },
            conditions,
        })
    }
}

fn check(Requirement { brain, test, .. }: &Requirement, part: &Part, seeds: u64) -> Check {
    let involved = [Some(brain.as_str()), test.other()].into_iter().flatten().filter_map(|name| part.brains.get(name));
    let unfinished: u64 = involved.map(|figures| figures.apart.unfinished()).sum();
    let contest = part.table.contest(brain, test.other().unwrap_or_default());
    let (status, found, growth) = match test {
        // The runs that are missing may be the very ones that it would fail.
        _ if unfinished > 0 => {
            (Gate::Inconclusive, format!("inconclusive: {} still to do", count(unfinished, "run")), None)
        }
        Test::Within(bound) => {
            let value = part.brains.get(brain).and_then(|figures| read(&bound.figure, figures));
            let found = value.map_or("not measured".into(), |value| ((value * 1e6).round() / 1e6).to_string());
            (if bound.holds(value) { Gate::Met } else { Gate::NotMet }, found, None)
        }
        _ if contest.pairs() == 0 => (Gate::Inconclusive, "inconclusive: no runs to compare".into(), None),
        Test::BetterThan(_) => {
            let (status, verdict) = (contest.better_than(), contest.verdict().0);
            let prefix = if status == Gate::Inconclusive { "inconclusive: " } else { "" };
            (status, format!("{prefix}{verdict}"), contest.growth_to_settle(Contest::better_than))
        }
        &Test::NotWorseThan { margin, .. } => {
            let (status, doubt) = contest.not_worse_than(margin);
            let found = doubt
                .map_or(format!("no worse, within the margin of {}%", round(margin * 100.0)), |d| words(status, &d));
            (status, found, contest.growth_to_settle(|grown| grown.not_worse_than(margin).0))
        }
    };
    let is_open = status == Gate::Inconclusive && unfinished == 0;
    let seeds_needed = growth.filter(|_| is_open).map(|growth| (seeds as f64 * growth - 1e-9).ceil() as u64);
    let found = match seeds_needed {
        Some(seeds) => format!("{found}; about {seeds} seeds would settle it"),
        None if is_open => format!("{found}; more seeds are unlikely to settle it"),
        None => found,
    };
    Check { condition: part.name.into(), status, found, seeds_needed }
}

fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn words(status: Gate, doubt: &Doubt) -> String {
    let amount = |loss: f64| match doubt.measure {
        Measure::Success => format!("{} points", round(loss * 100.0)),
        Measure::Score => round(loss).to_string(),
        Measure::Time => format!("{} s", round(loss)),
    };
    let (measure, margin) = (doubt.measure, amount(doubt.allowed_loss));
    match status {
        Gate::NotMet => format!("worse by {} in {measure}, against a margin of {margin}", amount(doubt.mean_loss)),
        _ if doubt.greatest_loss.is_infinite() => format!("inconclusive: too few runs to compare in {measure}"),
        _ => format!(
            "inconclusive: it may be up to {} worse in {measure}, against a margin of {margin}",
            amount(doubt.greatest_loss)
        ),
    }
}

fn read(name: &str, figures: &Figures) -> Option<f64> {
    let Ok(figure) = name.parse() else { return figures.metric_means.get(name).copied().flatten() };
    match figure {
        Figure::SuccessRate => figures.success_rate,
        Figure::SuccessLow => (figures.runs > 0).then_some(figures.success_ci[0]),
        Figure::ScoreMean => figures.score_mean,
        Figure::SimSeconds => figures.sim_seconds,
        Figure::ObeyedRate => figures.obeyed_rate,
        Figure::Agreement => figures.agreement,
        Figure::Brier => Some(figures.calibration.as_ref()?.brier),
        Figure::MoveAuc => figures.move_calibration.as_ref()?.auc,
        Figure::ErrorRate => figures.error_rate,
        Figure::CostUsd => Some(figures.cost_usd),
        Figure::CostPerRunUsd => figures.cost_per_run_usd,
        Figure::CostPerSuccessUsd => figures.cost_per_success_usd,
        Figure::LatencyP50Ms => Some(figures.latency_ms?.p50.into()),
        Figure::LatencyP95Ms => Some(figures.latency_ms?.p95.into()),
        Figure::LatencyP99Ms => Some(figures.latency_ms?.p99.into()),
        Figure::FallbackRuns => Some(figures.apart.fallback as f64),
    }
}
