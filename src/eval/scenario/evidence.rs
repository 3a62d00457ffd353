//! What a run's decisions show, as sums that add up over any number of runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::sim::{Decision, Output, Reading, Readings, Source, WorldInfo};

/// A server could name a new version in every reply.
const MAX_MODEL_VERSIONS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// Decisions that came to a choice.
    pub decisions: u64,
    /// Decisions that offered a move that code predicts to do harm.
    pub risky: u64,
    /// Decisions that picked such a move.
    pub risks_taken: u64,
    /// Decisions among two moves or more.
    pub free_choices: u64,
    /// Free choices where Rules would have picked the same.
    pub agreed: u64,
    /// A model's choices among moves that it read in a known order.
    pub ordered_choices: u64,
    /// Ordered choices that picked the option that came first.
    pub first_picked: u64,
    /// How many of them chance would have given.
    pub first_by_chance: f64,
    /// A model's answers that came with no probabilities.
    pub without_probabilities: u64,
    /// The latency that the model's settings put in place of the real one, if they did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulated_latency_ms: Option<u32>,
    /// Answers by how long they took.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub latency_ms: BTreeMap<u32, u64>,
    /// Answers by the model version that gave them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub models: BTreeMap<String, u64>,
    /// Yes-or-no answers by tenth of probability.
    #[serde(rename = "nouls", skip_serializing_if = "BTreeMap::is_empty")]
    pub yes_no: BTreeMap<u8, YesNoBin>,
    /// Harmless and harmful picks, by the percent that the model gave its pick, where both kinds were on offer.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub picks: BTreeMap<u8, [u64; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct YesNoBin {
    pub answers: u64,
    pub true_count: u64,
    pub probability_sum: f64,
    pub squared_error: f64,
}

impl YesNoBin {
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
        self.without_probabilities += other.without_probabilities;
        self.simulated_latency_ms = self.simulated_latency_ms.or(other.simulated_latency_ms);
        other.latency_ms.iter().for_each(|(&ms, count)| *self.latency_ms.entry(ms).or_default() += count);
        other.models.iter().for_each(|(model, &count)| self.count_model(model, count));
        other.yes_no.iter().for_each(|(&tenth, bin)| self.yes_no.entry(tenth).or_default().add(bin));
        for (&percent, [harmless, harmful]) in &other.picks {
            let picks = self.picks.entry(percent).or_default();
            *picks = [picks[0] + harmless, picks[1] + harmful];
        }
    }

    fn count_model(&mut self, model: &str, count: u64) {
        let has_room = self.models.len() < MAX_MODEL_VERSIONS || self.models.contains_key(model);
        *self.models.entry(if has_room { model } else { "others" }.into()).or_default() += count;
    }

    pub fn add_yes_no(&mut self, probability: f64, truth: bool) {
        let tenth = (probability * 10.0).min(9.0) as u8;
        let squared_error = (probability - f64::from(truth)).powi(2);
        let answer = YesNoBin { answers: 1, true_count: truth.into(), probability_sum: probability, squared_error };
        self.yes_no.entry(tenth).or_default().add(&answer);
    }

    pub fn add_pick(&mut self, probability: f64, is_harmful: bool) {
        self.picks.entry((probability * 100.0).round() as u8).or_default()[usize::from(is_harmful)] += 1;
    }
}

/// Gathers the evidence of one run.
pub struct Observer {
    world: &'static WorldInfo,
    pub evidence: Evidence,
    pub saw_fallback: bool,
    /// The option of the open question that the model reads first, and how many options it has.
    first_option: Option<(String, usize)>,
}

impl Observer {
    pub fn new(world: &'static WorldInfo) -> Self {
        Self { world, evidence: Evidence::default(), saw_fallback: false, first_option: None }
    }

    pub fn see(&mut self, output: &Output) {
        match output {
            Output::Ask(ask) => {
                let choice = ask.prompt.as_ref().and_then(|prompt| prompt.questions.get(self.world.choice_question));
                self.first_option = choice.and_then(|c| Some((c.options.first()?.0.clone(), c.options.len())));
            }
            Output::Decided(decision) => self.see_decision(decision),
            _ => {}
        }
    }

    fn see_decision(&mut self, decision: &Decision) {
        let Some(choice) = &decision.choice else { return };
        self.saw_fallback |= decision.source == Source::Fallback;
        let offered = decision.offered().count();
        let harmful = decision.offered().filter(|candidate| candidate.risk.is_some()).count();
        let evidence = &mut self.evidence;
        evidence.decisions += 1;
        evidence.risky += u64::from(harmful > 0);
        evidence.risks_taken += u64::from(decision.risk().is_some());
        if offered > 1 {
            evidence.free_choices += 1;
            evidence.agreed += u64::from(*choice == decision.rules_choice);
        }
        if let Some(probability) = decision.probability(self.world).filter(|_| (1..offered).contains(&harmful)) {
            evidence.add_pick(probability, decision.risk().is_some());
        }
        decision.answers.iter().for_each(|answers| self.see_answers(decision, answers));
    }

    fn see_answers(&mut self, decision: &Decision, answers: &Readings) {
        let (evidence, pick) = (&mut self.evidence, answers.get(self.world.choice_question));
        evidence.count_model(decision.model.as_deref().unwrap_or_default(), 1);
        evidence.without_probabilities += u64::from(pick.is_some() && decision.probabilities.is_none());
        evidence.simulated_latency_ms = evidence.simulated_latency_ms.or(decision.simulated_latency_ms);
        *evidence.latency_ms.entry(decision.latency_ms.unwrap_or_default()).or_default() += 1;
        if let Some(((first, options), pick)) = self.first_option.as_ref().zip(pick) {
            evidence.ordered_choices += 1;
            evidence.first_picked += u64::from(pick.choice() == Some(first));
            evidence.first_by_chance += 1.0 / *options as f64;
        }
        for (question, &truth) in &decision.truths {
            if let Some(&Reading::YesNo { probability }) = answers.get(question) {
                evidence.add_yes_no(probability, truth);
            }
        }
    }
}
