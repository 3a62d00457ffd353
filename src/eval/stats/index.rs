//! The gauntlet's index: the mean, over the abilities, of the share of puzzles passed, from 0 to 100.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::intervals::{Interval, wilson};
use crate::sim::Ability;

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

#[derive(Clone, Serialize)]
pub struct Index {
    pub index: f64,
    pub index_ci: Interval,
    pub abilities: BTreeMap<Ability, AbilityScore>,
}

#[derive(Clone, Serialize)]
pub struct AbilityScore {
    pub score: f64,
    pub ci: Interval,
    pub passed: u64,
    pub puzzles: u64,
}

/// By ability: how many puzzles were passed, and how many were set.
#[derive(Clone, Default)]
pub struct Puzzles(BTreeMap<Ability, [u64; 2]>);

impl Puzzles {
    pub fn add(&mut self, ability: Ability, is_passed: bool) {
        let [passed, set] = self.0.entry(ability).or_default();
        (*passed, *set) = (*passed + u64::from(is_passed), *set + 1);
    }

    /// `None` until every ability has a puzzle. The interval is Price and Bonett's for a sum of proportions, which
    /// shares two made-up passes and two failures among them.
    pub fn index(&self) -> Option<Index> {
        let count = Some(self.0.len()).filter(|&count| count == Ability::VARIANTS.len())? as f64;
        let (mut index, mut centre, mut variance, mut abilities) = (0.0, 0.0, 0.0, BTreeMap::new());
        for (&ability, &[passed, puzzles]) in &self.0 {
            let (share, padded) = (passed as f64 / puzzles as f64, puzzles as f64 + 4.0 / count);
            let padded_share = (passed as f64 + 2.0 / count) / padded;
            index += 100.0 * share / count;
            centre += 100.0 * padded_share / count;
            variance += padded_share * (1.0 - padded_share) / padded;
            let ci = wilson(share, puzzles as f64).map(|end| 100.0 * end);
            abilities.insert(ability, AbilityScore { score: 100.0 * share, ci, passed, puzzles });
        }
        let (index, reach) = (f64::min(index, 100.0), 100.0 * Z * f64::sqrt(variance) / count);
        Some(Index {
            index,
            index_ci: [(centre - reach).clamp(0.0, index), (centre + reach).clamp(index, 100.0)],
            abilities,
        })
    }
}

impl Index {
    /// It treats the two as independent, which makes it cautious where they ran the same puzzles.
    pub fn is_clearly_above(&self, other: &Self) -> bool {
        self.index - other.index > f64::hypot(self.index - self.index_ci[0], other.index_ci[1] - other.index)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::sim::seeded_rng;

    #[test]
    fn the_interval_holds_the_true_index_about_nineteen_times_in_twenty() {
        let mut rng = seeded_rng(1, 0);
        for chances in [[0.5; 6], [0.95, 0.9, 0.6, 0.2, 0.05, 1.0], [0.03; 6]] {
            let truth = 100.0 * chances.iter().sum::<f64>() / 6.0;
            let holds = |_: &u32| {
                let mut puzzles = Puzzles::default();
                for (&ability, chance) in Ability::VARIANTS.iter().zip(chances) {
                    (0..45).for_each(|_| puzzles.add(ability, rng.random_bool(chance)));
                }
                let [low, high] = puzzles.index().unwrap().index_ci;
                (low..=high).contains(&truth)
            };
            let held = (0..2000).filter(holds).count();
            assert!((1860..=1970).contains(&held), "{chances:?}: {held}");
        }
    }
}
