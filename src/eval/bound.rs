//! `figure <= number`, as scenarios, requirements and snapshots write it.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::input::{Problem, one_line};

/// Longer signs come first, so that `<=` is not read as `<`.
const SIGNS: [&str; 7] = ["<=", ">=", "==", "!=", "<", ">", "="];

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

/// Whether `name` is `pattern` in any letter case. A `*` at the pattern's end stands for anything.
pub fn fits(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start)),
        None => name.eq_ignore_ascii_case(pattern),
    }
}
