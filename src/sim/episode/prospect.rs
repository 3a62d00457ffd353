//! How a run stands against its world's goal and its scenario's bounds, while it is still going.

use std::cell::LazyCell;

use super::{Episode, Phase};
use crate::sim::{Bound, Outcome, World, fits};

#[derive(Clone, Copy, Debug)]
pub struct Prospect {
    /// The world's own measure, from 0 to 1.
    pub progress: f64,
    /// How far the bounds are from being met, summed; 0 if they all hold.
    pub shortfall: f64,
    /// Something has happened that no later move can make good. Running out of time is not such a thing.
    pub is_lost: bool,
    /// It has ended, and did all that was asked.
    pub is_won: bool,
}

impl<W: World> Episode<W> {
    /// Counts a pick or an event towards the bounds that name it. `table` is `chose` or `events`.
    pub(super) fn count(&mut self, table: &str, name: &str) {
        for (bound, count) in self.setup.expect.iter().zip(&mut self.counts) {
            let pattern = bound.figure.split_once('.').filter(|(own, _)| *own == table);
            *count += u32::from(pattern.is_some_and(|(_, pattern)| fits(pattern, name)));
        }
    }

    /// Each bound, with the present value of its figure.
    fn bounds(&self) -> Vec<(&Bound, Option<f64>)> {
        let score = LazyCell::new(|| self.world.score());
        let metrics = LazyCell::new(|| score.metrics.value());
        let value = |bound: &Bound, count: u32| match bound.figure.as_str() {
            _ if bound.is_count() => Some(count.into()),
            "sim_seconds" => Some(W::INFO.seconds(self.tick)),
            "score" => Some(score.points),
            metric => metrics[metric].as_f64(),
        };
        self.setup.expect.iter().zip(&self.counts).map(|(bound, &count)| (bound, value(bound, count))).collect()
    }

    pub(super) fn unmet_bounds(&self) -> Vec<String> {
        let unmet = self.bounds().into_iter().filter(|(bound, value)| !bound.holds(*value));
        let found = |value: Option<f64>| value.map_or("not measured".into(), |value| value.to_string());
        unmet.map(|(bound, value)| format!("{bound}, but it was {}", found(value))).collect()
    }

    pub(super) fn has_lost(&self) -> bool {
        let has_fault = || match &self.phase {
            Phase::Ended(Outcome::Collision | Outcome::Stranded) => true,
            Phase::Ended(Outcome::Timeout) => false,
            _ => self.world.failure().is_some(),
        };
        !self.setup.waives_success && has_fault()
            || self.bounds().iter().any(|(bound, value)| bound.is_broken_for_good(*value, &W::INFO))
    }

    pub(super) fn present_prospect(&self) -> Prospect {
        let shortfall = self.bounds().iter().map(|(bound, value)| bound.shortfall(*value)).sum();
        let meets_goal = || self.setup.waives_success || self.world.score().success;
        let is_won = matches!(self.phase, Phase::Ended(_)) && shortfall == 0.0 && meets_goal();
        Prospect { progress: self.world.progress(), shortfall, is_lost: self.has_lost(), is_won }
    }
}
