//! What a plan would take, judged from the questions that a few runs of Rules would have put to a model.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::headless::Headless;
use super::journal::Journal;
use super::plan::{Plan, Shard, Slot};
use super::trial::script;
use crate::brain::{Brains, Spending, request_bytes};
use crate::config::Settings;
use crate::sim::{Brain, Output, Setup};
use crate::worlds::world_named;

/// For each model variant and condition.
const SAMPLED_RUNS: usize = 3;
/// English in JSON. The provider's tokenizer is not public.
const BYTES_PER_TOKEN: f64 = 3.5;
const OVERHEAD_TOKENS: f64 = 260.0;

/// Only what is left to do counts.
#[derive(Debug, Default, Serialize)]
pub struct Estimate {
    pub runs: u64,
    pub finished_runs: u64,
    pub requests: u64,
    pub cost_usd: f64,
    pub brains: BTreeMap<String, Share>,
}

#[derive(Debug, Default, Serialize)]
pub struct Share {
    pub runs: u64,
    pub requests: u64,
    pub input_tokens: u64,
    pub cost_usd: f64,
    /// The least that the rate limit allows.
    pub minutes: f64,
}

#[derive(Default)]
struct Cell {
    runs: u64,
    samples: Vec<Slot>,
}

impl Estimate {
    pub async fn new(plan: &Plan, shard: Shard, journal: &mut Journal, settings: &Settings) -> Result<Self> {
        let (mut estimate, mut cells) = (Self::default(), BTreeMap::<_, Cell>::new());
        for slot in plan.slots(shard) {
            if journal.is_finished(slot)? {
                estimate.finished_runs += 1;
                continue;
            }
            let cell = cells.entry((slot.contender, slot.condition)).or_default();
            cell.runs += 1;
            // The first trials cover every map.
            let wanted = SAMPLED_RUNS.max(plan.conditions[slot.condition].maps.len());
            cell.samples.extend((cell.samples.len() < wanted).then_some(slot));
        }
        let brains = Brains::new(settings);
        for ((contender, _), Cell { runs, samples }) in cells {
            let contender = &plan.contenders[contender];
            let share = estimate.brains.entry(contender.name.clone()).or_default();
            share.runs += runs;
            let Some(model) = settings.models.get(&contender.brain.name) else { continue };
            let (mut requests, mut tokens, scale) = (0.0, 0.0, runs as f64 / samples.len() as f64);
            for slot in samples {
                let sizes = request_tokens(plan, slot, &brains).await?;
                requests += sizes.len() as f64 * scale;
                tokens += sizes.iter().sum::<f64>() * scale;
            }
            share.requests += requests.round() as u64;
            share.input_tokens += tokens.round() as u64;
            share.cost_usd += tokens * model.usd_per_million_tokens / 1e6;
            share.minutes += requests / f64::from(model.requests_per_minute);
        }
        estimate.runs = estimate.brains.values().map(|share| share.runs).sum();
        estimate.requests = estimate.brains.values().map(|share| share.requests).sum();
        estimate.cost_usd = estimate.brains.values().fold(0.0, |usd, share| usd + share.cost_usd);
        Ok(estimate)
    }

    /// The models that have runs to do.
    pub fn models<'a>(&self, plan: &'a Plan) -> BTreeSet<&'a str> {
        let busy = plan.contenders.iter().filter(|c| c.is_model() && self.brains.contains_key(&c.name));
        busy.map(|contender| contender.brain.name.as_str()).collect()
    }

    /// How many runs can be under way at once with `usd` likely to see them all to their end.
    pub fn runs_within(&self, usd: f64) -> usize {
        let dearest_usd = self.brains.values().map(|share| share.cost_usd / share.runs as f64).fold(0.0, f64::max);
        if dearest_usd == 0.0 { usize::MAX } else { ((usd / dearest_usd / 4.0) as usize).max(1) }
    }
}

/// The size of each request that the slot's model would be sent if it chose as Rules does.
async fn request_tokens(plan: &Plan, slot: Slot, brains: &Brains) -> Result<Vec<f64>> {
    let (condition, world) = (&plan.conditions[slot.condition], world_named(plan.world.name)?);
    let setup = Setup { brain: Brain::rules(), ..plan.setup(slot) };
    let mut episode = plan.maps[slot.map].episode(setup.clone(), true)?;
    let (spending, mut sizes) = (Spending::new(Vec::new(), condition.request_cap), Vec::new());
    let watch = |output: &Output| {
        let Output::Decided(decision) = output else { return };
        let has_choice = decision.candidates.iter().filter(|candidate| candidate.offered).count() > 1;
        let situation = decision.situation.as_ref().filter(|_| has_choice);
        let question = situation.and_then(|s| world.question(&s.value(), &setup.wording, &setup.instructions).ok());
        let bytes = question.map(|question| request_bytes(&question.prompt.without_settled_questions()));
        sizes.extend(bytes.map(|bytes| bytes as f64 / BYTES_PER_TOKEN + OVERHEAD_TOKENS));
    };
    let headless = Headless { brains, spending: &spending, latency: condition.latency_ms, tape: None };
    headless.follow(&mut script(plan, slot, Vec::new()), &mut *episode, watch).await;
    sizes.truncate(condition.request_cap.limit as usize);
    Ok(sizes)
}
