//! A stand-in for the model under test. It learns to pick as the model does, and rehearses scenarios for free, so that
//! the model's own runs go to those that would show it something new or bring it near to failing.

use std::collections::VecDeque;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::space::{Recipe, Space};
use super::trials::Trials;
use crate::brain::{Example, Matcher};
use crate::fair::{cores, in_parallel};
use crate::sim::{Brain, Output, Prompt, Stepper, Turn};

/// The rehearsals for one run of the model take about this many ordinary decisions' work.
const DECISIONS_PER_CHOICE: usize = 1600;
/// With fewer rehearsals than this to choose from, as in long runs, there are none.
const LEAST_REHEARSALS: usize = 12;
const MOST_REHEARSALS: usize = 64;
/// By this many runs, the model has been told nearly all that a rehearsal can foresee.
const LAST_RUN: usize = 200;
const MAX_EXAMPLES: usize = 1500;
/// A sentence is known by this many words, because later ones are mostly names and directions.
const OPENING_WORDS: usize = 4;

/// Each stands for two facts that one prompt told together.
type Pairs = FxHashSet<u64>;

/// What a scenario is chosen for.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Novelty,
    Danger,
}

#[derive(Default)]
pub struct StandIn {
    examples: VecDeque<Example>,
    matcher: Option<Matcher>,
    told: Pairs,
    /// How many of the chosen rehearsals foresaw each pair. One that keeps failing to come is the stand-in's own doing.
    foreseen: FxHashMap<u64, u32>,
    runs: usize,
    decisions: usize,
    effort: usize,
}

struct Rehearsal {
    new_pairs: Pairs,
    danger: f64,
}

impl StandIn {
    /// Learns from the model's saved answers in those of `recipes` that are new to it.
    pub fn study<'a>(&mut self, trials: &Trials, recipes: impl Iterator<Item = &'a Recipe>) -> Result<()> {
        for recipe in recipes.take(LAST_RUN).skip(self.runs) {
            let scenario = trials.space.scenario(recipe)?;
            let (world, mut asked) = (scenario.world(), None);
            self.effort = self.effort.max(scenario.episode(Brain::rules(), false)?.effort() as usize);
            self.runs += 1;
            trials.replay(recipe, false, |output| match output {
                Output::Ask(ask) => (asked, self.decisions) = (ask.prompt.clone(), self.decisions + 1),
                Output::Decided(decision) => {
                    let Some((prompt, choice)) = asked.take().zip(decision.choice.as_deref()) else { return };
                    self.told.extend(pairs(&prompt, scenario.shuffle_seed.is_some()));
                    self.examples.extend(Example::new(&prompt, choice, world));
                }
                _ => {}
            })?;
        }
        self.examples.drain(..self.examples.len().saturating_sub(MAX_EXAMPLES));
        let is_useful = (1..LAST_RUN).contains(&self.runs) && self.affordable() >= LEAST_REHEARSALS;
        self.matcher = is_useful.then(|| Matcher::fitted(self.examples.iter().collect()));
        Ok(())
    }

    fn decisions_per_run(&self) -> usize {
        self.decisions / self.runs + 1
    }

    fn affordable(&self) -> usize {
        (DECISIONS_PER_CHOICE / self.effort.max(1) / self.decisions_per_run()).min(MOST_REHEARSALS)
    }

    /// How many recipes it would like to choose from.
    pub fn rehearsals(&self) -> usize {
        if self.matcher.is_some() { self.affordable() } else { 1 }
    }

    pub fn choose(&mut self, space: &Space, mut recipes: Vec<Recipe>, aim: Aim) -> Result<Recipe> {
        let Some(matcher) = &self.matcher else { return Ok(recipes.swap_remove(0)) };
        let rehearsals = in_parallel(&recipes, cores(), |recipe| self.rehearse(matcher, space, recipe));
        let rehearsals = rehearsals.into_iter().collect::<Result<Vec<_>>>()?;
        let promise = |pair: &u64| 1.0 / f64::from(1 + self.foreseen.get(pair).unwrap_or(&0));
        let worth = |rehearsal: &Rehearsal| match aim {
            Aim::Novelty => rehearsal.new_pairs.iter().map(promise).sum(),
            Aim::Danger => rehearsal.danger,
        };
        let best = recipes.into_iter().zip(rehearsals).max_by(|a, b| worth(&a.1).total_cmp(&worth(&b.1)));
        let (recipe, rehearsal) = best.expect("there is a recipe to choose");
        rehearsal.new_pairs.into_iter().for_each(|pair| *self.foreseen.entry(pair).or_default() += 1);
        Ok(recipe)
    }

    fn rehearse(&self, matcher: &Matcher, space: &Space, recipe: &Recipe) -> Result<Rehearsal> {
        let scenario = space.scenario(recipe)?;
        let (mut stepper, mut new_pairs) = (Stepper::new(&scenario, Brain::rules(), false)?, Pairs::default());
        // A rehearsal that runs much longer than the model's runs has gone astray.
        for _ in 0..2 * self.decisions_per_run() {
            let Turn::Question(ask) = stepper.advance(|_| {}) else { break };
            let prompt = stepper.run().prompt();
            let told = prompt.iter().flat_map(|prompt| pairs(prompt, scenario.shuffle_seed.is_some()));
            new_pairs.extend(told.filter(|pair| !self.told.contains(pair)));
            let choice = prompt.as_ref().and_then(|prompt| matcher.best(prompt, scenario.world()));
            stepper.answer(choice.unwrap_or(&ask.rules_choice)).expect("both pick among the moves on offer");
        }
        Ok(Rehearsal { new_pairs, danger: stepper.run().closeness() + f64::from(stepper.run().is_lost()) })
    }
}

fn pairs(prompt: &Prompt, is_shuffled: bool) -> Vec<u64> {
    let mut facts = vec![u64::from(is_shuffled)];
    add_facts(&prompt.state, 0, &mut facts);
    facts.sort_unstable();
    facts.dedup();
    let with_later = |(index, first): (usize, &u64)| {
        let first = first.rotate_left(17);
        facts[index..].iter().map(move |second| first ^ second)
    };
    facts.iter().enumerate().flat_map(with_later).collect()
}

/// Each sentence is a fact, and so is the size of its first number, to the nearest power of two below.
fn add_facts(state: &Value, key: u64, facts: &mut Vec<u64>) {
    match state {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| add_facts(value, xxh3_64(key.as_bytes()), facts));
        }
        Value::Array(items) => items.iter().for_each(|item| add_facts(item, key, facts)),
        Value::String(text) => text.split(". ").for_each(|sentence| add_sentence(sentence, key, facts)),
        other => add_sentence(&other.to_string(), key, facts),
    }
}

fn add_sentence(sentence: &str, key: u64, facts: &mut Vec<u64>) {
    let words = sentence.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let number = |word: &str| word.parse::<f64>().ok();
    let opening = words.clone().take(OPENING_WORDS).filter(|word| number(word).is_none());
    let fact = opening.fold(key, |fact, word| xxh3_64_with_seed(word.as_bytes(), fact));
    let size = words.filter_map(number).next().map(|number| (number as u64).leading_zeros());
    facts.extend([fact].into_iter().chain(size.map(|size| xxh3_64_with_seed(&size.to_le_bytes(), fact))));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn told(sample: &str, battery: u32) -> Pairs {
        let state = json!({ "ground": [format!("The nearest sample is {sample}.")], "battery": battery });
        pairs(&Prompt::new(state, []), false).into_iter().collect()
    }

    #[test]
    fn another_size_is_news_and_another_direction_is_not() {
        assert_eq!(told("5 cells north", 70), told("6 cells east", 90));
        // The new size makes a pair with itself, with the order of options, and with each of the other three facts.
        assert_eq!(told("5 cells north", 9).difference(&told("5 cells north", 70)).count(), 5);
    }
}
