//! Intervals and tests, all at 95%, from sums that take the same room for any number of runs.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

const ALPHA: f64 = 0.05;
/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;
/// With fewer pairs that differ, no exact test reaches 5%, however narrow the t interval is.
const FEWEST_DIFFERING: u64 = 6;

pub type Interval = [f64; 2];

pub fn wilson(successes: u64, runs: u64) -> Interval {
    let (hits, n) = (successes as f64, runs as f64);
    let reach = Z * (hits * (n - hits) / n.max(1.0) + Z * Z / 4.0).sqrt();
    let end = |reach: f64| (hits + Z * Z / 2.0 + reach) / (n + Z * Z);
    [if successes == 0 { 0.0 } else { end(-reach) }, if successes == runs { 1.0 } else { end(reach) }]
}

pub fn ratio(part: f64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part / whole as f64)
}

/// The least value that at least `percent` of all are at or below.
pub fn percentile(counts: &BTreeMap<u32, u64>, percent: u64) -> Option<u32> {
    let rank = (counts.values().sum::<u64>() * percent).div_ceil(100);
    let mut seen = 0;
    counts.iter().find_map(|(&value, count)| {
        seen += count;
        (seen >= rank).then_some(value)
    })
}

/// A running mean and spread, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: u64,
    mean: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// Student's interval for the mean; none for fewer than two values.
    pub fn interval(&self) -> Option<Interval> {
        let freedom = self.count as f64 - 1.0;
        let t = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(1.0 - ALPHA / 2.0);
        Some(self.around(t * (self.squares / freedom / self.count as f64).sqrt()))
    }

    fn around(&self, reach: f64) -> Interval {
        [self.mean - reach, self.mean + reach]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Verdict {
    #[serde(rename = "better")]
    Better,
    #[serde(rename = "worse")]
    Worse,
    /// Better by one measure and worse by the other.
    #[serde(rename = "mixed")]
    Mixed,
    #[serde(rename = "no clear difference")]
    Unclear,
}

impl Verdict {
    fn of(interval: Option<Interval>, has_evidence: bool) -> Self {
        match interval {
            Some([low, _]) if has_evidence && low > 0.0 => Self::Better,
            Some([_, high]) if has_evidence && high < 0.0 => Self::Worse,
            _ => Self::Unclear,
        }
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unclear, verdict) | (verdict, Self::Unclear) => verdict,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Mixed => "mixed",
            Self::Unclear => "no clear difference",
        }
    }
}

/// One measure's differences between two brains, one for each map and seed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paired {
    pub moments: Moments,
    wins: u64,
    losses: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub mean: Option<f64>,
    pub ci: Option<Interval>,
    pub wins: u64,
    pub losses: u64,
    /// Two-sided and exact; for successes it is McNemar's test.
    pub sign_test_p: f64,
    pub verdict: Verdict,
}

impl Paired {
    pub fn add(&mut self, difference: f64) {
        self.moments.add(difference);
        self.wins += u64::from(difference > 0.0);
        self.losses += u64::from(difference < 0.0);
    }

    /// Bonett and Price's interval: Wald's, after adding one win and one loss. It never shrinks to a point.
    pub fn of_success(&self) -> Difference {
        let mut padded = self.moments;
        padded.add(1.0);
        padded.add(-1.0);
        let ci = padded.around(Z * padded.squares.sqrt() / padded.count as f64).map(|end| end.clamp(-1.0, 1.0));
        self.difference((self.moments.count > 0).then_some(ci), self.sign_test_p() < ALPHA)
    }

    pub fn of_score(&self) -> Difference {
        self.difference(self.moments.interval(), self.wins + self.losses >= FEWEST_DIFFERING)
    }

    fn difference(&self, ci: Option<Interval>, has_evidence: bool) -> Difference {
        let (mean, verdict) = (self.moments.mean(), Verdict::of(ci, has_evidence));
        Difference { mean, ci, wins: self.wins, losses: self.losses, sign_test_p: self.sign_test_p(), verdict }
    }

    fn sign_test_p(&self) -> f64 {
        let coin = Binomial::new(0.5, self.wins + self.losses).expect("0.5 is a probability");
        (2.0 * coin.cdf(self.wins.min(self.losses))).min(1.0)
    }
}
