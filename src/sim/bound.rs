//! `figure <= number`, as scenarios, requirements and snapshots write it.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{RunResult, WorldInfo};
use crate::input::{Problem, one_line, unknown_name};

/// Longer signs come first, so that `<=` is not read as `<`.
const SIGNS: [&str; 7] = ["<=", ">=", "==", "!=", "<", ">", "="];
/// The events that an episode adds to its world's own, in a run with no page.
const EPISODE_EVENTS: [&str; 2] = ["instructions", "stalled"];
/// Missing a bound by a hair is still this much worse than meeting it.
const LEAST_SHORTFALL: f64 = 0.05;

#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// In lower case.
    pub figure: String,
    sign: &'static str,
    pub limit: f64,
}

impl Bound {
    /// A figure that could not be measured meets no bound.
    pub fn holds(&self, value: Option<f64>) -> bool {
        value.is_some_and(|value| match self.sign {
            "<=" => value <= self.limit,
            ">=" => value >= self.limit,
            "<" => value < self.limit,
            ">" => value > self.limit,
            "!=" => value != self.limit,
            _ => value == self.limit,
        })
    }

    /// How far the value is from meeting it, from 0 to 1.
    pub fn shortfall(&self, value: Option<f64>) -> f64 {
        let share = |value: f64| (value - self.limit).abs() / self.limit.abs().max(value.abs()).max(1.0);
        if self.holds(value) { 0.0 } else { value.map_or(1.0, |value| (LEAST_SHORTFALL + share(value)).min(1.0)) }
    }

    /// Whether a run can break it for good before its end, because the figure only ever moves away from it.
    pub fn is_limit(&self, world: &WorldInfo) -> bool {
        self.sign != "!="
            && (self.rises(world) && !self.sign.starts_with('>') || self.falls(world) && !self.sign.starts_with('<'))
    }

    pub fn is_broken_for_good(&self, value: Option<f64>, world: &WorldInfo) -> bool {
        let is_past = |value: f64| if self.rises(world) { value >= self.limit } else { value <= self.limit };
        self.is_limit(world) && !self.holds(value) && value.is_some_and(is_past)
    }

    fn rises(&self, world: &WorldInfo) -> bool {
        self.is_count() || self.figure == "sim_seconds" || world.rising_metrics.contains(&&*self.figure)
    }

    fn falls(&self, world: &WorldInfo) -> bool {
        world.falling_metrics.contains(&&*self.figure)
    }

    /// Whether it is on a number of picks or of events.
    pub fn is_count(&self) -> bool {
        self.figure.contains('.')
    }

    /// Refuses a move, event or metric that the world does not have: `chose.slide_rihgt = 0` would always be met.
    pub fn check_name(&self, world: &WorldInfo, example: &RunResult) -> Result<(), Problem> {
        let check = |what: &str, name: &str, known: Vec<&str>| {
            let is_known = known.iter().any(|known| fits(known, name) || fits(name, known));
            if is_known { Ok(()) } else { Err(unknown_name(what, name, &known)) }
        };
        let metrics: Vec<&str> = example.figures().map(|(name, _)| name).collect();
        match self.figure.split_once('.') {
            Some(("chose", name)) => check("move", name, world.moves.into()),
            Some(("events", name)) => check("event", name, [world.events, &EPISODE_EVENTS].concat()),
            _ if metrics.contains(&self.figure.as_str()) => Ok(()),
            _ => Err(unknown_name("figure", &self.figure, &[&metrics[..], &["chose.MOVE", "events.KIND"]].concat())),
        }
    }
}

impl FromStr for Bound {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parsed = SIGNS.into_iter().find_map(|sign| {
            let (figure, limit) = text.split_once(sign)?;
            let limit = limit.trim().parse().ok().filter(|limit: &f64| limit.is_finite())?;
            Some(Self { figure: figure.trim().to_lowercase(), sign, limit })
        });
        parsed.filter(|bound| !bound.figure.is_empty()).ok_or_else(|| {
            Problem::new(format!("\"{}\" is not a name, one of < <= = != >= >, and a number", one_line(text, 80)))
        })
    }
}

impl Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.figure, self.sign, self.limit)
    }
}

impl Serialize for Bound {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Bound {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// Whether `name` is `pattern` in any letter case. A `*` at the pattern's end stands for anything.
pub fn fits(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start)),
        None => name.eq_ignore_ascii_case(pattern),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_reads_every_sign_and_fails_on_what_was_not_measured() {
        let holds =
            |text: &str| [3.0, 4.0, 5.0].map(|value| u8::from(text.parse::<Bound>().unwrap().holds(Some(value))));
        let found = ["x<4", "x <= 4", " X = 4.0 ", "x == 4", "x != 4", "x >= 4", "x > 4"].map(holds);
        assert_eq!(found, [[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [0, 0, 1]]);
        assert!(!"x != 4".parse::<Bound>().unwrap().holds(None));
        assert!(["", "x", "< 4", "x < four", "x < nan", "x < 4 m"].iter().all(|text| text.parse::<Bound>().is_err()));
    }
}
