//! What a run's decisions show, as sums that add up over any number of runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::bound::{Bound, fits};
use crate::input::{Problem, one_line};
use crate::sim::{Decision, Output, Reading, RunResult, Source, WorldInfo};

const CALIBRATION_BINS: f64 = 10.0;
/// A server could name a new version in every reply.
const MAX_MODEL_VERSIONS: usize = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// Decisions that came to a choice.
    pub decisions: u64,
    /// Those with a candidate on offer that code predicts to do harm, and those that picked one.
    pub risky: u64,
    pub risks_taken: u64,
    /// Those that the brain took itself among two candidates or more, and those where Rules would have done the same.
    pub free_choices: u64,
    pub agreed: u64,
    /// A model's Choices, how often it picked the option that it read first, and how often chance would have.
    pub ordered_choices: u64,
    pub first_picked: u64,
    pub first_by_chance: f64,
    /// Answers by how long they took.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub latency_ms: BTreeMap<u32, u64>,
    /// Answers by the model version that gave them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub models: BTreeMap<String, u64>,
    /// Noul answers by tenth of probability.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub nouls: BTreeMap<u8, NoulBin>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct NoulBin {
    pub answers: u64,
    pub true_count: u64,
    pub probability_sum: f64,
    pub squared_error: f64,
}

impl NoulBin {
    pub fn add(&mut self, other: &Self) {
        self.answers += other.answers;
        self.true_count += other.true_count;
        self.probability_sum += other.probability_sum;
        self.squared_error += other.squared_error;
    }
}

impl Evidence {
    pub fn add(&mut self, other: &Self) {
        self.decisions += other.decisions;
        self.risky += other.risky;
        self.risks_taken += other.risks_taken;
        self.free_choices += other.free_choices;
        self.agreed += other.agreed;
        self.ordered_choices += other.ordered_choices;
        self.first_picked += other.first_picked;
        self.first_by_chance += other.first_by_chance;
        other.latency_ms.iter().for_each(|(&ms, count)| *self.latency_ms.entry(ms).or_default() += count);
        other.models.iter().for_each(|(model, &count)| self.count_model(model, count));
        other.nouls.iter().for_each(|(&tenth, bin)| self.nouls.entry(tenth).or_default().add(bin));
    }

    fn count_model(&mut self, model: &str, count: u64) {
        let has_room = self.models.len() < MAX_MODEL_VERSIONS || self.models.contains_key(model);
        *self.models.entry(if has_room { model } else { "others" }.into()).or_default() += count;
    }

    pub fn add_noul(&mut self, probability: f64, truth: bool) {
        let tenth = (probability * CALIBRATION_BINS).min(CALIBRATION_BINS - 1.0) as u8;
        let squared_error = (probability - f64::from(truth)).powi(2);
        let answer = NoulBin { answers: 1, true_count: truth.into(), probability_sum: probability, squared_error };
        self.nouls.entry(tenth).or_default().add(&answer);
    }
}

/// Watches one run.
pub struct Witness {
    world: &'static WorldInfo,
    pub evidence: Evidence,
    pub last_error: Option<String>,
    /// Of the open question: the option that the model reads first, and how many there are.
    first_option: Option<(String, usize)>,
    choices: BTreeMap<String, u32>,
    events: BTreeMap<String, u32>,
}

impl Witness {
    pub fn new(world: &'static WorldInfo) -> Self {
        let (evidence, choices, events) = Default::default();
        Self { world, evidence, last_error: None, first_option: None, choices, events }
    }

    pub fn see(&mut self, output: &Output) {
        match output {
            Output::Ask(ask) => {
                let choice = ask.prompt.as_ref().and_then(|prompt| prompt.questions.get(self.world.choice_question));
                self.first_option = choice.and_then(|c| Some((c.options.first()?.0.clone(), c.options.len())));
            }
            Output::Decided(decision) => self.see_decision(decision),
            Output::Event(event) => *self.events.entry(event.kind.clone()).or_default() += 1,
            _ => {}
        }
    }

    fn see_decision(&mut self, decision: &Decision) {
        if decision.failure.is_some() {
            self.last_error.clone_from(&decision.reason);
        }
        let Some(choice) = &decision.choice else { return };
        *self.choices.entry(choice.clone()).or_default() += 1;
        let evidence = &mut self.evidence;
        let offered = || decision.candidates.iter().filter(|candidate| candidate.offered);
        evidence.decisions += 1;
        evidence.risky += u64::from(offered().any(|candidate| candidate.risk.is_some()));
        evidence.risks_taken +=
            u64::from(offered().any(|candidate| candidate.risk.is_some() && candidate.id == *choice));
        if decision.source != Source::Fallback && offered().count() > 1 {
            evidence.free_choices += 1;
            evidence.agreed += u64::from(*choice == decision.rules_choice);
        }
        let Some(answers) = &decision.answers else { return };
        evidence.count_model(decision.model.as_deref().unwrap_or_default(), 1);
        *evidence.latency_ms.entry(decision.latency_ms.unwrap_or_default()).or_default() += 1;
        if let Some(((first, options), reading)) =
            self.first_option.as_ref().zip(answers.get(self.world.choice_question))
        {
            evidence.ordered_choices += 1;
            evidence.first_picked += u64::from(reading.choice() == Some(first));
            evidence.first_by_chance += 1.0 / *options as f64;
        }
        for (question, &truth) in &decision.truths {
            if let Some(&Reading::YesNo { probability }) = answers.get(question) {
                evidence.add_noul(probability, truth);
            }
        }
    }

    /// Each bound that the run broke, with what was found.
    pub fn broken(&self, expect: &[Bound], result: &RunResult) -> Vec<String> {
        let count = |counts: &BTreeMap<String, u32>, pattern: &str| {
            Some(counts.iter().filter(|(name, _)| fits(pattern, name)).map(|(_, &count)| count).sum::<u32>().into())
        };
        let broken = |bound: &Bound| {
            let value = match bound.figure.split_once('.') {
                Some(("chose", pattern)) => count(&self.choices, pattern),
                Some(("events", pattern)) => count(&self.events, pattern),
                _ => result_figures(result).find(|(name, _)| *name == bound.figure).and_then(|(_, value)| value),
            };
            let found = value.map_or("not measured".into(), |value| value.to_string());
            (!bound.holds(value)).then(|| format!("{bound}, but it was {found}"))
        };
        expect.iter().filter_map(broken).collect()
    }
}

/// A metric is null while there is nothing to measure.
pub fn result_figures(result: &RunResult) -> impl Iterator<Item = (&str, Option<f64>)> {
    let metrics = result.metrics.as_object().into_iter().flatten();
    let metrics = metrics.filter(|(_, value)| value.is_number() || value.is_null());
    let shared = [("score", Some(result.score)), ("sim_seconds", Some(result.sim_seconds))];
    metrics.map(|(name, value)| (name.as_str(), value.as_f64())).chain(shared)
}

/// Refuses a figure that no run of this world will have.
pub fn check_figure(figure: &str, example: &RunResult) -> Result<(), Problem> {
    let names: Vec<&str> = result_figures(example).map(|(name, _)| name).collect();
    if names.contains(&figure) || matches!(figure.split_once('.'), Some(("chose" | "events", _))) {
        return Ok(());
    }
    let (figure, names) = (one_line(figure, 64), names.join(", "));
    Err(Problem::new(format!("there is no figure \"{figure}\"; use one of {names}, chose.MOVE or events.KIND")))
}
