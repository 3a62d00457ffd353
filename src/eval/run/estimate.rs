//! What a plan would take, judged from the questions that a few runs of Rules would have put to a model.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::brain::{Brains, Model};
use crate::eval::journal::Journal;
use crate::eval::suite::{Plan, RunId, Shard};
use crate::sim::{Brain, Prompt, Scenario, Stepper, Turn};
use crate::worlds::world_named;

/// For each model variant and condition.
const SAMPLED_RUNS: usize = 3;

/// Only what is left to do counts.
#[derive(Debug, Default, Serialize)]
pub struct Estimate {
    pub runs: u64,
    pub finished_runs: u64,
    pub requests: u64,
    pub cost_usd: f64,
    pub brains: BTreeMap<String, BrainEstimate>,
}

#[derive(Debug, Default, Serialize)]
pub struct BrainEstimate {
    pub runs: u64,
    pub requests: u64,
    pub input_tokens: u64,
    pub cost_usd: f64,
    /// What its requests and cost would be if every run used all that its world allows.
    pub most_requests: u64,
    pub most_cost_usd: f64,
    /// The least that the rate limit allows.
    pub minutes: f64,
}

impl Estimate {
    pub fn new(plan: &Plan, shard: Shard, journal: &mut Journal, brains: &Brains) -> Result<Self> {
        let mut estimate = Self::default();
        // By brain and condition: how many runs are left, and the first few of them.
        let mut left = BTreeMap::<_, (u64, Vec<RunId>)>::new();
        for id in plan.runs(shard) {
            if journal.is_final(id)? {
                estimate.finished_runs += 1;
                continue;
            }
            let (runs, samples) = left.entry((id.brain, id.condition)).or_default();
            *runs += 1;
            // The first trials cover every map.
            samples.extend((samples.len() < SAMPLED_RUNS.max(plan.conditions[id.condition].maps.len())).then_some(id));
        }
        for ((brain, _), (runs, samples)) in left {
            let samples = samples.into_iter().map(|id| plan.scenario(id)).collect::<Result<Vec<_>, _>>()?;
            estimate.add(&plan.brains[brain].name, brains.model(&plan.brains[brain].brain.name), runs, &samples)?;
        }
        Ok(estimate)
    }

    /// Adds `runs` that are like the samples. A control has no model, and costs nothing.
    pub fn add(&mut self, name: &str, model: Option<&Arc<Model>>, runs: u64, samples: &[Scenario]) -> Result<()> {
        let total = self.brains.entry(name.into()).or_default();
        (total.runs, self.runs) = (total.runs + runs, self.runs + runs);
        let Some(model) = model else { return Ok(()) };
        let (mut requests, mut most_requests, mut tokens, mut usd) = (0.0, 0.0, 0.0, 0.0);
        let scale = runs as f64 / samples.len() as f64;
        for scenario in samples {
            let cap = world_named(scenario.world().name)?.read_settings(&scenario.settings)?.1.limit;
            most_requests += f64::from(cap) * scale;
            for price in prompts(scenario, cap)?.iter().map(|prompt| model.estimate(prompt)) {
                requests += price.requests * scale;
                tokens += price.input_tokens * scale;
                usd += price.usd * scale;
            }
        }
        total.requests += requests.round() as u64;
        total.most_requests += most_requests.round() as u64;
        total.input_tokens += tokens.round() as u64;
        total.cost_usd += usd;
        total.most_cost_usd += usd * most_requests / requests.max(1.0);
        total.minutes += requests / f64::from(model.settings.requests_per_minute);
        self.requests += requests.round() as u64;
        self.cost_usd += usd;
        Ok(())
    }

    /// How many runs can be under way at once with `usd` likely to see them all to their end.
    pub fn runs_within(&self, usd: f64) -> usize {
        let dearest_usd = self.brains.values().map(|brain| brain.cost_usd / brain.runs as f64).fold(0.0, f64::max);
        if dearest_usd == 0.0 { usize::MAX } else { ((usd / dearest_usd / 4.0) as usize).max(1) }
    }
}

/// What a model would be asked if it chose as Rules does.
fn prompts(scenario: &Scenario, most: u32) -> Result<Vec<Prompt>> {
    let (mut stepper, mut prompts) = (Stepper::new(scenario, Brain::rules(), false)?, Vec::new());
    while prompts.len() < most as usize
        && let Turn::Question(ask) = stepper.advance(|_| {})
    {
        prompts.extend(
            stepper.run().prompt().filter(|prompt| prompt.questions.contains_key(scenario.world().choice_question)),
        );
        stepper.answer(&ask.rules_choice)?;
    }
    Ok(prompts)
}
