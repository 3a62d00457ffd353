//! One decision, as it is shown, logged and recorded.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FailureKind, Json, Readings, WorldInfo};

/// Whoever answers a run's questions: a model, or one of the controls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Brain {
    pub name: String,
    pub kind: BrainKind,
    /// The model id that requests name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BrainKind {
    Model,
    Rules,
    Random,
    Matcher,
    Oracle,
}

impl BrainKind {
    /// From the weakest to the strongest, as reports hold each brain against those before it.
    pub fn order(self) -> u8 {
        match self {
            Self::Random => 0,
            Self::Matcher => 1,
            Self::Rules => 2,
            Self::Oracle => 3,
            Self::Model => 4,
        }
    }
}

impl Brain {
    pub fn rules() -> Self {
        Self { name: "rules".into(), kind: BrainKind::Rules, model: None }
    }

    pub fn random() -> Self {
        Self { name: "random".into(), kind: BrainKind::Random, model: None }
    }

    pub fn matcher() -> Self {
        Self { name: "matcher".into(), kind: BrainKind::Matcher, model: None }
    }

    pub fn oracle() -> Self {
        Self { name: "oracle".into(), kind: BrainKind::Oracle, model: None }
    }

    pub fn controls() -> [Self; 4] {
        [Self::rules(), Self::random(), Self::matcher(), Self::oracle()]
    }
}

/// Where a choice came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Model,
    Rules,
    Random,
    Matcher,
    Oracle,
    /// Only one candidate was on offer, so nobody was asked.
    Local,
    /// Rules took the decision after the model failed.
    Fallback,
    /// A person picked it.
    Hand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecisionStatus {
    Applied,
    /// The recheck failed or the confidence was too low.
    Held,
    /// The question was voided before its answer came.
    Stale,
    Failed,
}

impl DecisionStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Held => "held",
            Self::Stale => "stale",
            Self::Failed => "failed",
        }
    }
}

/// A move, in the terms that every world shares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    pub id: String,
    /// A few words for people.
    pub label: String,
    /// Where it would take the vehicle.
    pub path: Vec<[f64; 3]>,
    /// The harm that code predicts, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk: Option<String>,
    /// False if the assist kept it from the brain, because of `risk`.
    pub offered: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// Counts from 1 in each run.
    pub seq: u32,
    pub asked_tick: u32,
    /// The tick at which it was applied, held or given up.
    pub tick: u32,
    pub brain: String,
    pub source: Source,
    pub status: DecisionStatus,
    pub choice: Option<String>,
    /// Why it was held, stale, failed or a fallback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailureKind>,
    /// What Rules would have picked.
    pub rules_choice: String,
    /// How many times the instructions had been edited.
    pub instructions_version: u32,
    pub candidates: Arc<[Candidate]>,
    /// All that the brain could know, in the world's own shape.
    pub situation: Option<Json>,
    /// The true answer to each yes-or-no question.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub truths: BTreeMap<String, bool>,
    /// The model version that answered, in its own words. This and the rest come from a model only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// A model that has `answers` but none of these gave no probabilities, so no confidence floor applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probabilities: Option<BTreeMap<String, f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The answers to every question, the Choice among candidates included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answers: Option<Readings>,
    /// By question, for probabilities that came from logprobs: how much the offered letters had between them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub letter_mass: BTreeMap<String, f64>,
    /// The model's own time, with no queueing. A question that was never sent has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<u32>,
    /// What the answer counted as, if the world waited for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulated_latency_ms: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// The exact body of the request that was sent, or a list if it took several. It is evidence: replay does not rebuild it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Json>,
    /// The exact body of a valid reply, or a list of them. Error bodies are never kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Json>,
}

impl Decision {
    pub fn offered(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.offered)
    }

    /// The harm that code predicted of the move that was picked.
    pub fn risk(&self) -> Option<&str> {
        self.offered().find(|candidate| Some(&candidate.id) == self.choice.as_ref())?.risk.as_deref()
    }

    /// The probability that a model gave its pick. There is none if its answer to another question overruled it.
    pub fn probability(&self, world: &WorldInfo) -> Option<f64> {
        let pick = self.answers.as_ref()?.get(world.choice_question)?.choice()?;
        self.probabilities.as_ref()?.get(pick).copied().filter(|_| Some(pick) == self.choice.as_deref())
    }

    /// The line for a session's log.
    pub fn summary(&self) -> String {
        let choice = self.choice.as_deref().unwrap_or("none");
        let mut line =
            format!("decision seq={} brain={} status={} choice={choice}", self.seq, self.brain, self.status.name());
        line.extend(self.confidence.map(|confidence| format!(" confidence={confidence:.2}")));
        if self.answers.is_some() && self.probabilities.is_none() {
            line += " probabilities=none";
        }
        line.extend(self.latency_ms.map(|latency_ms| format!(" latency_ms={latency_ms}")));
        line.extend(self.reason.as_ref().map(|reason| format!(": {reason}")));
        line
    }
}
