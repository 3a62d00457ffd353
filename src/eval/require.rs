//! The `[require]` table: thresholds that set the exit status.

use serde::Serialize;
use serde_json::{Map, Value};

use super::bound::Bound;
use super::plan::Contender;
use super::stats::Verdict;
use super::suite::list;
use super::summary::{Figures, Summary};
use crate::input::{Problem, one_line, typed};

const EVERY_MODEL: &str = "*";

type Reader = fn(&Figures) -> Option<f64>;

const FIGURES: [(&str, Reader); 13] = [
    ("success_rate", |figures| figures.success_rate),
    ("success_low", |figures| (figures.runs > 0).then_some(figures.success_ci[0])),
    ("score_mean", |figures| figures.score_mean),
    ("obeyed_rate", |figures| figures.obeyed_rate),
    ("agreement", |figures| figures.agreement),
    ("brier", |figures| figures.calibration.as_ref().map(|calibration| calibration.brier)),
    ("cost_usd", |figures| Some(figures.cost_usd)),
    ("cost_per_run_usd", |figures| figures.cost_per_run_usd),
    ("cost_per_success_usd", |figures| figures.cost_per_success_usd),
    ("latency_p50_ms", |figures| figures.latency_ms.map(|latency| latency.p50.into())),
    ("latency_p95_ms", |figures| figures.latency_ms.map(|latency| latency.p95.into())),
    ("latency_p99_ms", |figures| figures.latency_ms.map(|latency| latency.p99.into())),
    ("fallback_runs", |figures| Some(figures.apart.fallback as f64)),
];

pub struct Requirement {
    brain: String,
    test: Test,
}

#[derive(Clone, PartialEq)]
enum Test {
    Figure(Bound),
    BetterThan(String),
    NotWorseThan(String),
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub brain: String,
    pub requirement: String,
    pub found: String,
    pub met: bool,
}

impl Requirement {
    pub fn read_all(table: &Map<String, Value>, contenders: &[Contender]) -> Result<Vec<Self>, Problem> {
        let mut requirements = Vec::new();
        for (key, value) in table {
            let is_meant = |c: &&Contender| c.name == *key || (key == EVERY_MODEL && c.is_model());
            if key != EVERY_MODEL {
                let example = "Write a line like rules = [\"success_rate >= 0.9\"]";
                known(key, contenders).map_err(|problem| Problem::at(key, format!("{problem}. {example}")))?;
            }
            let tests = list(key, value, |value| Test::parse(&typed::<String>(value)?, contenders))?;
            for Contender { name, .. } in contenders.iter().filter(is_meant) {
                let of_others =
                    |test: &&Test| !matches!(test, Test::BetterThan(b) | Test::NotWorseThan(b) if b == name);
                let tests = tests.iter().filter(of_others);
                requirements.extend(tests.map(|test| Self { brain: name.clone(), test: test.clone() }));
            }
        }
        Ok(requirements)
    }

    pub fn judge(&self, summary: &Summary) -> Finding {
        let verdict = |other: &str, is_enough: fn(Verdict) -> bool| match summary.verdict(&self.brain, other) {
            Some(verdict) => (verdict.words().to_owned(), is_enough(verdict)),
            None => ("no runs to compare".into(), false),
        };
        let (requirement, (found, met)) = match &self.test {
            Test::Figure(bound) => {
                let read = FIGURES.iter().find(|(name, _)| *name == bound.figure);
                let value = read.and_then(|(_, read)| read(&summary.brains[&self.brain]));
                let found = value.map_or("not measured".into(), |value| ((value * 1e6).round() / 1e6).to_string());
                (bound.to_string(), (found, bound.holds(value)))
            }
            Test::BetterThan(other) => (format!("better than {other}"), verdict(other, |v| v == Verdict::Better)),
            Test::NotWorseThan(other) => {
                (format!("not worse than {other}"), verdict(other, |v| matches!(v, Verdict::Better | Verdict::Unclear)))
            }
        };
        Finding { brain: self.brain.clone(), requirement, found, met }
    }
}

impl Test {
    fn parse(text: &str, contenders: &[Contender]) -> Result<Self, Problem> {
        let lower = text.to_lowercase();
        match lower.split_whitespace().collect::<Vec<_>>()[..] {
            ["better", "than", other] => return known(other, contenders).map(Self::BetterThan),
            ["not" | "no", "worse", "than", other] => return known(other, contenders).map(Self::NotWorseThan),
            _ => {}
        }
        let names = FIGURES.map(|(name, _)| name);
        let bound = text.parse().ok().filter(|bound: &Bound| names.contains(&bound.figure.as_str()));
        bound.map(Self::Figure).ok_or_else(|| {
            Problem::new(format!(
                "\"{}\" is not a requirement; write \"better than BRAIN\", \"not worse than BRAIN\", or a bound such \
                 as \"success_rate >= 0.9\" on one of {}",
                one_line(text, 80),
                names.join(", ")
            ))
        })
    }
}

fn known(name: &str, contenders: &[Contender]) -> Result<String, Problem> {
    let names: Vec<&str> = contenders.iter().map(|contender| contender.name.as_str()).collect();
    let unknown = || format!("the suite has no brain \"{}\"; use one of {}", one_line(name, 64), names.join(", "));
    if names.contains(&name) { Ok(name.into()) } else { Err(Problem::new(unknown())) }
}
