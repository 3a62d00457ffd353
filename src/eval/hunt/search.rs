//! Chooses the recipes to try next: mostly changes to those that came nearest to failing.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::space::{Recipe, Space};
use super::trials::Verdict;
use crate::input::Problem;
use crate::sim::seeded_rng;

/// This share of recipes owe nothing to earlier ones, so that the search does not stay in one place.
const FRESH_SHARE: f64 = 0.25;
/// How many of the hottest recipes are changed, and the chance that a change touches an ingredient.
const PARENTS: usize = 3;
const CHANGE_CHANCE: f64 = 0.3;
/// Once a kind of failure has been found this often, the search is no longer drawn to it.
const ENOUGH_OF_A_KIND: usize = 3;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    pub seed: u64,
    /// Every level of every ingredient is as likely as any other, whatever has been seen. It is there to compare with.
    pub is_uniform: bool,
}

impl Search {
    /// The next batch. It grows with the runs made, and never depends on how many are to come or run at once.
    pub fn next(self, space: &Space, tried: &[(Recipe, Verdict)]) -> Result<Vec<Recipe>, Problem> {
        let (parents, mut batch) = (hottest(tried), Vec::<Recipe>::new());
        for number in tried.len()..tried.len() + (tried.len() / 4).clamp(4, 32) {
            let mut rng = seeded_rng(self.seed, number as u64);
            let mut recipe = space.possible(match number {
                0 if !self.is_uniform => space.start.clone(),
                _ if self.is_uniform || parents.is_empty() || rng.random_bool(FRESH_SHARE) => {
                    self.fresh(space, &mut rng)
                }
                _ => self.changed(space, parents[rng.random_range(0..parents.len() as u32) as usize], &mut rng),
            })?;
            while batch.iter().chain(tried.iter().map(|(earlier, _)| earlier)).any(|earlier| *earlier == recipe) {
                recipe.seed = Space::any_seed(&mut rng);
            }
            batch.push(recipe);
        }
        Ok(batch)
    }

    /// A steered search takes the harsher of two draws. One run then tries many ingredients, and shrinking sorts them out.
    fn level(self, space: &Space, axis: usize, rng: &mut ChaCha8Rng) -> usize {
        let mut draw = || rng.random_range(0..space.levels(axis) as u32) as usize;
        match draw() {
            first if self.is_uniform || space.is_event(axis) && first > 0 => first,
            first => first.max(draw()),
        }
    }

    fn fresh(self, space: &Space, rng: &mut ChaCha8Rng) -> Recipe {
        Recipe {
            seed: Space::any_seed(rng),
            levels: (0..space.axes()).map(|axis| self.level(space, axis, rng)).collect(),
        }
    }

    fn changed(self, space: &Space, parent: &Recipe, rng: &mut ChaCha8Rng) -> Recipe {
        let mut child = self.fresh(space, rng);
        if rng.random() {
            child.seed = parent.seed;
        }
        for (level, &kept) in child.levels.iter_mut().zip(&parent.levels) {
            if !rng.random_bool(CHANGE_CHANCE) {
                *level = kept;
            }
        }
        child
    }
}

fn hottest(tried: &[(Recipe, Verdict)]) -> Vec<&Recipe> {
    let mut found = std::collections::HashMap::<&str, usize>::new();
    tried
        .iter()
        .filter_map(|(_, verdict)| verdict.cause.as_ref())
        .for_each(|cause| *found.entry(&cause.kind).or_default() += 1);
    let is_promising = |verdict: &Verdict| {
        verdict.cause.as_ref().is_none_or(|cause| verdict.is_find && found[&*cause.kind] < ENOUGH_OF_A_KIND)
    };
    let mut promising: Vec<_> = tried.iter().filter(|(_, verdict)| is_promising(verdict)).collect();
    promising.sort_by(|(_, a), (_, b)| b.is_find.cmp(&a.is_find).then(b.heat.total_cmp(&a.heat)));
    promising.into_iter().take(PARENTS).map(|(recipe, _)| recipe).collect()
}
