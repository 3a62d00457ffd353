//! Finds the last decision at which another move would have saved a run.

use std::time::Instant;

use super::history::{History, offered};
use crate::brain::Foresight;
use crate::sim::Stepper;

/// This many decisions before a crash or a fault are each tried with every move.
const NEAR_DECISIONS: usize = 12;
/// The other moves may still work for this many decisions after Rules' own has stopped working.
const FURTHER_DECISIONS: usize = 32;

pub struct Rescue<'a> {
    pub history: &'a History<'a>,
    /// How much searching may follow a move. With none, Rules goes on from it, as it does in a fork.
    pub search_decisions: u64,
    /// Once this is past, nothing more is tried.
    pub deadline: Option<Instant>,
}

impl Rescue<'_> {
    /// The index of the pick, and a move that works in its place.
    pub fn last_chance(&self) -> Option<(usize, String)> {
        let last = self.history.picks.len().checked_sub(1)?;
        let latest_up_to = |end: usize| {
            let near = (end.saturating_sub(NEAR_DECISIONS)..=end).rev();
            near.into_iter().find_map(|index| Some((index, self.first_that_works(index)?)))
        };
        let is_sudden = self.history.last.is_lost() && self.search_decisions == 0;
        is_sudden.then(|| latest_up_to(last)).flatten().or_else(|| {
            let is_savable =
                |index| self.has_time() && self.foresight().search(self.history.before(index), false).end.is_won;
            let savable = last_where(last, is_savable)?;
            let beyond = (savable + FURTHER_DECISIONS).min(last) + 1;
            latest_up_to(bisect(savable, beyond, |index| self.first_that_works(index).is_some()))
        })
    }

    /// Every move that works in place of the pick.
    pub fn all_that_work(&self, index: usize) -> Vec<String> {
        let stepper = self.history.before(index);
        self.that_work(&stepper, index).collect()
    }

    fn first_that_works(&self, index: usize) -> Option<String> {
        let stepper = self.history.before(index);
        self.that_work(&stepper, index).next()
    }

    fn that_work(&self, stepper: &Stepper, index: usize) -> impl Iterator<Item = String> {
        let others = offered(stepper).into_iter().filter(move |&choice| choice != self.history.picks[index].choice);
        others
            .filter(|choice| self.has_time() && self.foresight().search_after(stepper, choice).end.is_won)
            .map(Into::into)
    }

    pub fn foresight(&self) -> Foresight {
        Foresight::new(self.search_decisions)
    }

    pub fn has_time(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }
}

/// Goes back from `last` in growing strides to an index that passes the test, and then finds where passing ends.
fn last_where(last: usize, passes: impl Fn(usize) -> bool) -> Option<usize> {
    let (mut failing, mut stride) = (last + 1, 1);
    while failing > 0 {
        let index = failing.saturating_sub(stride);
        if passes(index) {
            return Some(bisect(index, failing, passes));
        }
        (failing, stride) = (index, 2 * stride);
    }
    None
}

/// An index from `passing` on that passes the test while the next does not, given that `failing` does not.
fn bisect(mut passing: usize, mut failing: usize, passes: impl Fn(usize) -> bool) -> usize {
    while failing - passing > 1 {
        let middle = passing.midpoint(failing);
        *(if passes(middle) { &mut passing } else { &mut failing }) = middle;
    }
    passing
}
