//! Limits on numbers, for the loops that a simulation spends its time in.

/// These take one instruction, where `f64::min` and `f64::max` take several. A NaN gives the limit, as it does there,
/// but the limit itself must not be NaN.
pub trait Limit {
    fn at_most(self, most: Self) -> Self;
    fn at_least(self, least: Self) -> Self;
}

impl Limit for f64 {
    #[inline]
    fn at_most(self, most: f64) -> f64 {
        if self < most { self } else { most }
    }

    #[inline]
    fn at_least(self, least: f64) -> f64 {
        if self > least { self } else { least }
    }
}
