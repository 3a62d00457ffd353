//! Takes ingredients out of a find for as long as it still fails in the same way.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexSet;

use super::space::Recipe;
use super::trials::{Attempt, Trials, Verdict};

pub struct Shrinker<'a> {
    trials: &'a Trials<'a>,
    known: HashMap<Attempt, Verdict>,
    pub runs_left: u64,
    /// Whether it has wanted a run that it had none left for.
    pub has_run_out: bool,
}

impl<'a> Shrinker<'a> {
    pub fn new(trials: &'a Trials<'a>, tried: &[(Recipe, Verdict)], runs: u64) -> Self {
        let known = tried.iter().map(|(recipe, verdict)| ((recipe.clone(), 0), verdict.clone())).collect();
        Self { trials, known, runs_left: runs, has_run_out: false }
    }

    pub fn verdict(&self, recipe: &Recipe) -> &Verdict {
        &self.known[&(recipe.clone(), 0)]
    }

    pub fn shrink(&mut self, mut recipe: Recipe, kind: &str) -> Result<Recipe> {
        let bare = Recipe { levels: vec![0; recipe.levels.len()], ..recipe };
        if let Some(bare) = self.still_failing(vec![bare], kind)?.pop() {
            recipe = bare;
        }
        loop {
            let simpler = match self.without_some(&recipe, kind)? {
                Some(simpler) => Some(simpler),
                None => self.still_failing(self.milder(&recipe), kind)?.into_iter().next(),
            };
            match simpler {
                Some(simpler) => recipe = simpler,
                None => return Ok(recipe),
            }
        }
    }

    /// Leaves out halves of the ingredients, then quarters and so on, because most of a harsh recipe is needless.
    fn without_some(&mut self, recipe: &Recipe, kind: &str) -> Result<Option<Recipe>> {
        let (mut simpler, mut size) = (recipe.clone(), recipe.axes_in_use().len());
        loop {
            size = size.min(simpler.axes_in_use().len()).div_ceil(2).max(1);
            for axes in simpler.axes_in_use().rchunks(size) {
                let without = axes.iter().fold(simpler.clone(), |recipe, &axis| recipe.with(axis, 0));
                simpler = self.still_failing(vec![without], kind)?.pop().unwrap_or(simpler);
            }
            if size == 1 {
                return Ok((simpler != *recipe).then_some(simpler));
            }
        }
    }

    /// The recipe on the map as it is written, and with each ingredient at each milder level.
    fn milder(&self, recipe: &Recipe) -> Vec<Recipe> {
        let graded = recipe.axes_in_use().into_iter().filter(|&axis| !self.trials.space.is_event(axis));
        let milder = graded.flat_map(|axis| (1..recipe.levels[axis]).map(move |level| recipe.with(axis, level)));
        milder.chain((recipe.seed != 0).then(|| Recipe { seed: 0, ..recipe.clone() })).collect()
    }

    /// Those that the brain fails for the same reason, and the oracle passes.
    fn still_failing(&mut self, recipes: Vec<Recipe>, kind: &str) -> Result<Vec<Recipe>> {
        let possible = recipes.into_iter().map(|recipe| Ok((self.trials.space.possible(recipe)?, 0)));
        let attempts = Vec::from_iter(possible.collect::<Result<IndexSet<_>>>()?);
        self.run(&attempts)?;
        let fails =
            |verdict: &Verdict| verdict.is_find && verdict.cause.as_ref().is_some_and(|cause| cause.kind == kind);
        Ok(attempts
            .into_iter()
            .filter(|attempt| self.known.get(attempt).is_some_and(fails))
            .map(|(recipe, _)| recipe)
            .collect())
    }

    /// Runs it up to `times` more. Gives how many of those runs failed, and how many there were.
    pub fn repeat(&mut self, recipe: &Recipe, times: u32) -> Result<[u32; 2]> {
        let attempts: Vec<Attempt> = (1..=times).map(|number| (recipe.clone(), number)).collect();
        self.run(&attempts)?;
        let verdicts = attempts.iter().filter_map(|attempt| self.known.get(attempt));
        Ok([verdicts.clone().filter(|verdict| verdict.cause.is_some()).count() as u32, verdicts.count() as u32])
    }

    fn run(&mut self, attempts: &[Attempt]) -> Result<()> {
        let mut new: Vec<Attempt> =
            attempts.iter().filter(|attempt| !self.known.contains_key(attempt)).cloned().collect();
        self.has_run_out |= new.len() as u64 > self.runs_left;
        new.truncate(self.runs_left as usize);
        let verdicts = self.trials.verdicts(&new)?;
        self.runs_left -= new.len() as u64;
        self.known.extend(new.into_iter().zip(verdicts));
        Ok(())
    }
}
