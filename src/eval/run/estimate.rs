//! What a plan would take, judged from the questions that a few runs of Rules would have put to a model.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::brain::Brains;
use crate::eval::journal::Journal;
use crate::eval::suite::{Plan, RunId, Shard};
use crate::sim::{Brain, Output, Prompt, Scenario, Stepper, Turn};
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
            let variant = &plan.brains[brain];
            let total = estimate.brains.entry(variant.name.clone()).or_default();
            total.runs += runs;
            let Some(model) = brains.model(&variant.brain.name) else { continue };
            let (mut requests, mut tokens, scale) = (0.0, 0.0, runs as f64 / samples.len() as f64);
            for id in samples {
                for price in prompts(&plan.scenario(id)?)?.iter().map(|prompt| model.estimate(prompt)) {
                    requests += price.requests * scale;
                    tokens += price.input_tokens * scale;
                    total.cost_usd += price.usd * scale;
                }
            }
            total.requests += requests.round() as u64;
            total.input_tokens += tokens.round() as u64;
            total.minutes += requests / f64::from(model.settings.requests_per_minute);
        }
        estimate.runs = estimate.brains.values().map(|brain| brain.runs).sum();
        estimate.requests = estimate.brains.values().map(|brain| brain.requests).sum();
        estimate.cost_usd = estimate.brains.values().fold(0.0, |usd, brain| usd + brain.cost_usd);
        Ok(estimate)
    }

    /// How many runs can be under way at once with `usd` likely to see them all to their end.
    pub fn runs_within(&self, usd: f64) -> usize {
        let dearest_usd = self.brains.values().map(|brain| brain.cost_usd / brain.runs as f64).fold(0.0, f64::max);
        if dearest_usd == 0.0 { usize::MAX } else { ((usd / dearest_usd / 4.0) as usize).max(1) }
    }
}

/// What a model would be asked if it chose as Rules does.
fn prompts(scenario: &Scenario) -> Result<Vec<Prompt>> {
    let (world, mut prompts) = (world_named(scenario.world().name)?, Vec::new());
    let mut watch = |output: &Output| {
        let Output::Decided(decision) = output else { return };
        let situation = decision.situation.as_ref().filter(|_| decision.offered().count() > 1);
        let asked = situation.and_then(|s| world.question(&s.value(), &scenario.wording, &scenario.instructions).ok());
        prompts.extend(asked.map(|question| question.prompt.without_settled_questions()));
    };
    let mut stepper = Stepper::new(scenario, Brain::rules(), true)?;
    while let Turn::Question(ask) = stepper.advance(&mut watch) {
        stepper.answer(&ask.rules_choice)?;
    }
    prompts.truncate(world.read_settings(&scenario.settings)?.1.limit as usize);
    Ok(prompts)
}
