//! Intervals and tests, from sums that take the same room for any number of runs.

use std::collections::BTreeMap;

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

pub const CONFIDENCE: f64 = 0.95;
/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

pub type Interval = [f64; 2];

pub fn ratio(part: f64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part / whole as f64)
}

/// Wilson's interval for a share that was seen in `count` independent tries.
pub fn wilson(share: f64, count: f64) -> Interval {
    let reach = Z * (count * share * (1.0 - share) + Z * Z / 4.0).sqrt();
    let end = |reach: f64| (count * share + Z * Z / 2.0 + reach) / (count + Z * Z);
    [if share == 0.0 { 0.0 } else { end(-reach) }, if share == 1.0 || count == 0.0 { 1.0 } else { end(reach) }]
}

/// Tango's score interval for a paired difference in success, from the shares of `pairs` that were won and lost.
/// Unlike Wald's, it keeps its level when few pairs differ, which is the usual case here.
pub fn tango(won: f64, lost: f64, pairs: f64) -> Interval {
    let is_plausible = |difference: f64| {
        // The likeliest share of lost pairs, were this the true difference, is the root of a quadratic.
        let (b, c) = ((2.0 - won + lost) * difference - won - lost, -lost * difference * (1.0 - difference));
        let likeliest_lost = ((b * b - 8.0 * c).max(0.0).sqrt() - b) / 4.0;
        let variance = 2.0 * likeliest_lost + difference * (1.0 - difference);
        pairs * (won - lost - difference).powi(2) <= Z * Z * variance
    };
    [-1.0, 1.0].map(|mut outside: f64| {
        let mut inside = won - lost;
        for _ in 0..50 {
            let middle = inside.midpoint(outside);
            if is_plausible(middle) { inside = middle } else { outside = middle }
        }
        inside
    })
}

/// Two-sided and exact; for successes it is McNemar's test.
pub fn sign_test_p(wins: u64, losses: u64) -> f64 {
    let coin = Binomial::new(0.5, wins + losses).expect("0.5 is a probability");
    (2.0 * coin.cdf(wins.min(losses))).min(1.0)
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

/// The mean of values that come in groups, such as the runs of one seed. Only the groups count as independent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub groups: f64,
    /// The first value. The sums are of distances from it, so that equal values have no spread at all.
    origin: f64,
    size: f64,
    total: f64,
    size_squares: f64,
    total_squares: f64,
    size_by_total: f64,
}

impl Sample {
    pub fn add_group(&mut self, values: &[f64]) {
        let Some(&first) = values.first() else { return };
        if self.groups == 0.0 {
            self.origin = first;
        }
        let (size, total) = (values.len() as f64, values.iter().map(|value| value - self.origin).sum::<f64>());
        self.groups += 1.0;
        self.size += size;
        self.total += total;
        self.size_squares += size * size;
        self.total_squares += total * total;
        self.size_by_total += size * total;
    }

    /// The sample that `factor` times as many groups of the same kind would give.
    pub fn scaled(mut self, factor: f64) -> Self {
        let Self { groups, size, total, size_squares, total_squares, size_by_total, .. } = &mut self;
        [groups, size, total, size_squares, total_squares, size_by_total].into_iter().for_each(|sum| *sum *= factor);
        self
    }

    pub fn mean(&self) -> Option<f64> {
        (self.groups > 0.0).then(|| self.origin + self.total / self.size)
    }

    pub fn mean_group_size(&self) -> usize {
        (self.size / self.groups).round() as usize
    }

    /// How many independent values it is worth if those of a group are all alike: Kish's effective size.
    pub fn effective_size(&self) -> f64 {
        if self.groups > 0.0 { self.size * self.size / self.size_squares } else { 0.0 }
    }

    /// Student's interval for the mean, with a cluster-robust error; none for fewer than two groups.
    pub fn interval(&self, confidence: f64) -> Option<Interval> {
        let (freedom, offset) = (self.groups - 1.0, self.total / self.size);
        let t = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.5 + confidence / 2.0);
        let squares = self.total_squares - 2.0 * offset * self.size_by_total + offset * offset * self.size_squares;
        let reach = t * (squares.max(0.0) * self.groups / freedom).sqrt() / self.size;
        Some([self.mean()? - reach, self.mean()? + reach])
    }
}
