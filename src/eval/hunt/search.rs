//! Chooses the recipes to try next: harsh ones, and changes to those that came nearest to failing.

use anyhow::{Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::space::{Recipe, Scale, Space};
use super::stand_in::{Aim, StandIn};
use super::trials::{Halted, Verdict};
use crate::sim::seeded_rng;

/// This share of recipes owe nothing to earlier ones, so that the search does not stay in one place.
const FRESH_SHARE: f64 = 0.5;
/// The chance that an ingredient is made as harsh as it can be, while the brain passes everything. One run then tries
/// many ingredients, and shrinking sorts them out. The other levels still come up, as one ingredient can mask another.
const HARSH_CHANCE: f64 = 0.75;
/// Harsh scenarios are few, and some things happen only in mild ones. After this many runs, only every other one leans.
const LEANING_RUNS: usize = 16;
/// Only this many of the latest runs steer the search, so that a near miss that leads nowhere is given up.
const RECENT_RUNS: usize = 32;
/// How many of the hottest recipes are changed, and the chance that a change touches an ingredient.
const PARENTS: usize = 3;
const CHANGE_CHANCE: f64 = 0.3;
/// Once a kind of failure has been found this often, the search is no longer drawn to it.
const ENOUGH_OF_A_KIND: usize = 3;
/// A stand-in chooses one recipe in this many for its danger, and the rest for their novelty.
const DANGER_EVERY: usize = 4;
/// Novelty is chosen among fresh recipes, of which only one in this many leans, so that they differ.
const LEANING_REHEARSAL_EVERY: usize = 4;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    pub seed: u64,
    /// Every level of every ingredient is as likely as any other, whatever has been seen. It is there to compare with.
    pub is_uniform: bool,
}

/// Draws one recipe's levels.
struct Draw<'a> {
    space: &'a Space,
    /// The recipes that have been run or are about to be.
    earlier: Vec<&'a Recipe>,
    harsh_chance: f64,
    rng: ChaCha8Rng,
}

impl Search {
    /// The next batch. It grows with the runs made, and never depends on how many are to come or run at once.
    pub fn next(
        self,
        space: &Space,
        tried: &[(Recipe, Verdict)],
        stand_in: &mut StandIn,
        is_stopped: impl Fn() -> bool,
    ) -> Result<Vec<Recipe>> {
        let (parents, mut batch) = (hottest(tried), Vec::<Recipe>::new());
        let failed = recent(tried).iter().filter(|(_, verdict)| verdict.cause.is_some()).count();
        let harsh_chance = HARSH_CHANCE * (1.0 - failed as f64 / recent(tried).len().max(1) as f64);
        for number in tried.len()..tried.len() + (tried.len() / 4).clamp(4, 32) {
            let earlier = tried.iter().map(|(recipe, _)| recipe).chain(&batch).collect();
            let mut draw = Draw { space, earlier, harsh_chance, rng: seeded_rng(self.seed, number as u64) };
            let (count, mut recipes) = (stand_in.rehearsals(), Vec::new());
            ensure!(count == 1 || !is_stopped(), Halted("It was stopped.".into()));
            let aim = if number % DANGER_EVERY == DANGER_EVERY - 1 { Aim::Danger } else { Aim::Novelty };
            for turn in number..number + count {
                let (leans, parents) = match aim {
                    Aim::Novelty if count > 1 => (turn.is_multiple_of(LEANING_REHEARSAL_EVERY), &[][..]),
                    _ => (number < LEANING_RUNS || turn.is_multiple_of(2), &parents[..]),
                };
                draw.harsh_chance = if leans { harsh_chance } else { 0.0 };
                recipes.push(self.draw_recipe(number, parents, &mut draw)?);
            }
            let recipe = stand_in.choose(space, recipes, aim)?;
            batch.push(recipe);
        }
        Ok(batch)
    }

    fn draw_recipe(self, number: usize, parents: &[&Recipe], draw: &mut Draw) -> Result<Recipe> {
        let mut recipe = draw.space.possible(match number {
            _ if self.is_uniform => draw.recipe(Draw::any_level),
            0 => draw.space.start.clone(),
            _ if parents.is_empty() || draw.rng.random_bool(FRESH_SHARE) => draw.recipe(Draw::telling_level),
            _ => draw.child_of(parents),
        })?;
        while draw.earlier.contains(&&recipe) {
            recipe.seed = Space::any_seed(&mut draw.rng);
        }
        Ok(recipe)
    }
}

impl Draw<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count as u32) as usize
    }

    fn recipe(&mut self, level: fn(&mut Self, usize) -> usize) -> Recipe {
        Recipe {
            seed: Space::any_seed(&mut self.rng),
            levels: (0..self.space.axes()).map(|axis| level(self, axis)).collect(),
        }
    }

    fn any_level(&mut self, axis: usize) -> usize {
        self.below(self.space.levels(axis))
    }

    /// A level that is likely to show something new.
    fn telling_level(&mut self, axis: usize) -> usize {
        match self.space.scale(axis) {
            Scale::Kinds => self.least_tried_level(axis),
            _ if !self.rng.random_bool(self.harsh_chance) => self.any_level(axis),
            Scale::Amount { harshest } => harshest,
            Scale::Times => 1 + self.below(self.space.levels(axis) - 1),
        }
    }

    /// The mildest kind is tried half as often as each of the others.
    fn least_tried_level(&mut self, axis: usize) -> usize {
        let mut tries = vec![0; self.space.levels(axis)];
        self.earlier.iter().for_each(|recipe| tries[recipe.levels[axis]] += 1);
        tries[0] *= 2;
        let first = self.any_level(axis);
        (first..tries.len()).chain(0..first).min_by_key(|&level| tries[level]).unwrap_or(first)
    }

    fn child_of(&mut self, parents: &[&Recipe]) -> Recipe {
        let (parent, mut child) = (parents[self.below(parents.len())], self.recipe(Self::telling_level));
        if self.rng.random() {
            child.seed = parent.seed;
        }
        for (level, &kept) in child.levels.iter_mut().zip(&parent.levels) {
            if !self.rng.random_bool(CHANGE_CHANCE) {
                *level = kept;
            }
        }
        child
    }
}

fn recent(tried: &[(Recipe, Verdict)]) -> &[(Recipe, Verdict)] {
    &tried[tried.len().saturating_sub(RECENT_RUNS)..]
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
    let mut promising: Vec<_> = recent(tried).iter().filter(|(_, verdict)| is_promising(verdict)).collect();
    promising.sort_by(|(_, a), (_, b)| b.is_find.cmp(&a.is_find).then(b.heat.total_cmp(&a.heat)));
    promising.into_iter().take(PARENTS).map(|(recipe, _)| recipe).collect()
}
