//! The sums of every brain, and of every brain against every other, in one condition or over all.

use indexmap::IndexMap;

use super::contest::{Comparison, Contest, Mark};
use super::figures::{Entry, Figures, Sums};
use crate::eval::suite::BrainVariant;

/// The runs of one map and seed in one condition, by brain. `None` is a run that was never planned.
pub type Entries<'a> = Vec<Option<Entry<'a>>>;

#[derive(Clone)]
pub struct Table<'a> {
    brains: &'a [BrainVariant],
    sums: Vec<Sums>,
    /// Indexed by a brain, and then by the one that it is held against.
    contests: Vec<Vec<Contest>>,
}

impl<'a> Table<'a> {
    pub fn new(brains: &'a [BrainVariant]) -> Self {
        let count = brains.len();
        Self { brains, sums: vec![Sums::default(); count], contests: vec![vec![Contest::default(); count]; count] }
    }

    pub fn add_trial(&mut self, conditions: &[Entries]) {
        let mark = |entries: &Entries, brain: usize| {
            let row = entries[brain].as_ref()?.judged()?;
            Some(Mark { success: row.success, score: row.score, seconds: row.result.sim_seconds })
        };
        for (brain, (sums, contests)) in self.sums.iter_mut().zip(&mut self.contests).enumerate() {
            sums.add_trial(&conditions.iter().filter_map(|entries| entries[brain].as_ref()).collect::<Vec<_>>());
            for (other, contest) in contests.iter_mut().enumerate().filter(|&(other, _)| other != brain) {
                let pairs =
                    conditions.iter().filter_map(|entries| Some([mark(entries, brain)?, mark(entries, other)?]));
                contest.add_trial(&pairs.collect::<Vec<_>>());
            }
        }
    }

    /// The models in their own order, then the controls from the strongest down.
    pub fn shown_order(&self) -> Vec<usize> {
        let (models, controls): (Vec<_>, Vec<_>) = (0..self.brains.len()).partition(|&i| self.brains[i].is_model());
        models.into_iter().chain(controls.into_iter().rev()).collect()
    }

    pub fn figures(&self) -> IndexMap<String, Figures> {
        let named = |index: usize| (self.brains[index].name.clone(), self.sums[index].figures(&self.brains[index]));
        self.shown_order().into_iter().map(named).collect()
    }

    /// Empty unless the table has both brains.
    pub fn contest(&self, brain: &str, other: &str) -> Contest {
        let [brain, other] = [brain, other].map(|name| self.brains.iter().position(|variant| variant.name == name));
        brain.zip(other).map(|(brain, other)| self.contests[brain][other]).unwrap_or_default()
    }

    /// Each brain against each that comes before it.
    pub fn comparisons(&self) -> Vec<Comparison> {
        let order = self.shown_order();
        let pairs = order.iter().flat_map(|&brain| order.iter().map(move |&other| (brain, other)));
        let compare = |(brain, other): (usize, usize)| {
            self.contests[brain][other].comparison(&self.brains[brain].name, &self.brains[other].name)
        };
        pairs.filter(|(brain, other)| other < brain).map(compare).collect()
    }
}
