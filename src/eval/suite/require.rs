//! The `[require]` table: what each brain must achieve, and in which conditions.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::eval::scenario::fields::{Table, list, trimmed};
use crate::input::{Problem, one_line, unknown_name};
use crate::sim::Bound;

const EVERY_MODEL: &str = "*";
/// How much worse still counts as "not worse": a share of all runs, of the top score, and of the other's time.
pub const DEFAULT_MARGIN: f64 = 0.1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Requirement {
    pub brain: String,
    /// As the suite has it.
    pub text: String,
    pub test: Test,
    pub scope: Scope,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// On a `Figure`, or on the mean of one of the world's metrics.
    Within(Bound),
    BetterThan(String),
    NotWorseThan {
        other: String,
        margin: f64,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// All conditions together.
    Overall,
    /// Each of these conditions on its own.
    Each(Vec<String>),
}

#[derive(Clone, Copy, strum::EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Figure {
    SuccessRate,
    SuccessLow,
    ScoreMean,
    SimSeconds,
    ObeyedRate,
    Agreement,
    Brier,
    MoveAuc,
    ErrorRate,
    CostUsd,
    CostPerRunUsd,
    CostPerSuccessUsd,
    #[strum(serialize = "latency_p50_ms")]
    LatencyP50Ms,
    #[strum(serialize = "latency_p95_ms")]
    LatencyP95Ms,
    #[strum(serialize = "latency_p99_ms")]
    LatencyP99Ms,
    FallbackRuns,
}

/// What a suite's requirements may name.
pub struct Names<'a> {
    /// Each with whether it is a model.
    pub brains: Vec<(&'a str, bool)>,
    /// Each with whether it has bounds to obey.
    pub conditions: Vec<(&'a str, bool)>,
    pub metrics: Vec<&'a str>,
}

impl Requirement {
    pub fn read_all(table: &Table, names: &Names) -> Result<Vec<Self>, Problem> {
        let mut requirements = Vec::new();
        for (key, value) in table {
            if key != EVERY_MODEL {
                let example = "Write a line like rules = [\"success_rate >= 0.9\"]";
                names.brain(key).map_err(|problem| Problem::at(key, format!("{problem}. {example}")))?;
            }
            for text in list(key, value, trimmed)? {
                let (test, scope) = names.read(&text).map_err(|problem| problem.under(key))?;
                let is_meant = |name: &str, is_model| name == key || (key == EVERY_MODEL && is_model);
                let brains = names.brains.iter().filter(|(name, is_model)| is_meant(name, *is_model));
                let brains: Vec<_> = brains.filter(|(name, _)| test.other() != Some(name)).collect();
                if brains.is_empty() {
                    let fix = "\"*\" stands for the models, and no brain is held against itself. Add one with --brain";
                    return Err(Problem::at(key, format!("\"{}\" applies to nobody: {fix}", one_line(&text, 80))));
                }
                for &(name, _) in brains {
                    requirements.push(Self {
                        brain: name.into(),
                        text: text.clone(),
                        test: test.clone(),
                        scope: scope.clone(),
                    });
                }
            }
        }
        Ok(requirements)
    }
}

impl Test {
    /// The brain that this one is held against.
    pub fn other(&self) -> Option<&str> {
        match self {
            Self::Within(_) => None,
            Self::BetterThan(other) | Self::NotWorseThan { other, .. } => Some(other),
        }
    }
}

impl Names<'_> {
    /// A test, and then `overall`, `in CONDITION` or nothing.
    fn read(&self, text: &str) -> Result<(Test, Scope), Problem> {
        let text = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some(test) = text.strip_suffix(" overall") {
            return Ok((self.test(test)?, Scope::Overall));
        }
        let (test, wanted) = text.split_once(" in ").map_or((&*text, None), |(test, wanted)| (test, Some(wanted)));
        let test = self.test(test)?;
        let figure = if let Test::Within(bound) = &test { bound.figure.parse().ok() } else { None };
        let mut conditions = match (wanted, figure) {
            (Some(wanted), _) => self.conditions_called(wanted)?,
            // A limit on a total would be looser if each condition had it to itself.
            (None, Some(Figure::CostUsd | Figure::FallbackRuns)) => return Ok((test, Scope::Overall)),
            (None, _) => self.conditions.clone(),
        };
        conditions.retain(|&(_, has_bounds)| has_bounds || !matches!(figure, Some(Figure::ObeyedRate)));
        if conditions.is_empty() {
            return Err(Problem::new("obeyed_rate applies to no condition; add [[scenarios]] with `expect`"));
        }
        Ok((test, Scope::Each(conditions.into_iter().map(|(name, _)| name.into()).collect())))
    }

    /// `open` also stands for `open, 130 ms` and `stay_low, open`.
    fn conditions_called(&self, wanted: &str) -> Result<Vec<(&str, bool)>, Problem> {
        let has = |name: &str, part: &str| name.split(',').any(|own| own.trim().to_lowercase() == part.trim());
        let is_called = |&(name, _): &(&str, bool)| wanted.split(',').all(|part| has(name, part));
        let found: Vec<_> = self.conditions.iter().copied().filter(is_called).collect();
        let names: Vec<&str> = self.conditions.iter().map(|&(name, _)| name).collect();
        if found.is_empty() { Err(unknown_name("condition", wanted, &names)) } else { Ok(found) }
    }

    fn test(&self, text: &str) -> Result<Test, Problem> {
        match text.split(' ').collect::<Vec<_>>()[..] {
            ["better", "than", other] => Ok(Test::BetterThan(self.brain(other)?)),
            ["not" | "no", "worse", "than", other, ref rest @ ..] => {
                Ok(Test::NotWorseThan { other: self.brain(other)?, margin: margin(rest)? })
            }
            _ => self.bound(text).map(Test::Within).map_err(|problem| {
                let forms =
                    "Write \"better than BRAIN\", \"not worse than BRAIN\", or one like \"success_rate >= 0.9\"";
                Problem::new(format!("\"{}\" is not a requirement: {problem}. {forms}", one_line(text, 80)))
            }),
        }
    }

    fn bound(&self, text: &str) -> Result<Bound, Problem> {
        let bound: Bound = text.parse().map_err(|_| Problem::new("it does not compare a figure with a number"))?;
        let known = [Figure::VARIANTS, &self.metrics].concat();
        if known.contains(&&*bound.figure) { Ok(bound) } else { Err(unknown_name("figure", &bound.figure, &known)) }
    }

    fn brain(&self, name: &str) -> Result<String, Problem> {
        let names: Vec<&str> = self.brains.iter().map(|&(name, _)| name).collect();
        if names.contains(&name) { Ok(name.into()) } else { Err(unknown_name("brain", name, &names)) }
    }
}

fn margin(words: &[&str]) -> Result<f64, Problem> {
    let percent = match words {
        [] => return Ok(DEFAULT_MARGIN),
        ["by", "more", "than", amount @ ..] | ["by", amount @ ..] => amount.concat(),
        _ => String::new(),
    };
    let percent = percent.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    let margin = percent.map(|percent| percent / 100.0).filter(|&margin| 0.0 < margin && margin < 1.0);
    margin.ok_or_else(|| Problem::new("a margin is between 0% and 100%, as in \"not worse than rules by 5%\""))
}
