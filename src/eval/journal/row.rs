//! One run's line in the journal.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::eval::explain::{Hindsight, Inquiry, Turning};
use crate::eval::scenario::{Cause, Evidence, Exchange, JudgedRun, Player, failure_of, run_offline};
use crate::eval::suite::{Condition, Plan, RunId};
use crate::records::MAX_RECORD_BYTES;
use crate::sim::{BrainKind, FailureKind, Input, Outcome, Output, RunResult, StopReason, TimedInput};

/// Regret is measured in about this many runs of each brain, and in at least two of each condition.
const REGRET_RUNS: u64 = 20;
/// Random and Matcher fail all the time, so only their first trials are explained.
const EXPLAINED_TRIALS_OF_WEAK_CONTROLS: u64 = 2;

/// What a run counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The brain's own work, to the end.
    Judged,
    /// It used up the world's requests without finishing. That is the brain's doing, so it is a failure.
    RequestCap,
    /// The model could not answer one question, however often it was asked. That is a failure too.
    Unanswered,
    /// It reached its goal, but what the scenario staged never happened, so it shows nothing.
    Unplayed,
    /// Rules took some of its decisions. Only a journal of version 1 has these.
    Fallback,
    ModelError,
    OutOfBudget,
    Interrupted,
}

impl Standing {
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Judged | Self::RequestCap | Self::Unanswered)
    }

    /// A finished evaluation has no other runs.
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::ModelError | Self::OutOfBudget | Self::Interrupted)
    }

    /// Any other run is taken up again when the evaluation goes on.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Judged | Self::RequestCap | Self::Unplayed)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    /// The run's number in the plan.
    #[serde(rename = "slot")]
    pub number: u64,
    pub standing: Standing,
    /// Success and score take the scenario's bounds into account; those in `result` are the world's own.
    pub success: bool,
    pub score: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unplayed: Option<String>,
    /// The cost, requests and errors cover every go at the run, answers that were thrown away included.
    pub paid_nano_usd: u64,
    pub requests: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub errors: BTreeMap<FailureKind, u64>,
    pub events_missed: u32,
    /// The failure that ended the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<(FailureKind, String)>,
    pub result: RunResult,
    pub evidence: Evidence,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hindsight: Option<Hindsight>,
    /// The model's answers, as JSON in zstd in base64. They give the run's record, or the rest of a cut run, for free.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    answers: String,
}

impl Row {
    /// The row of a run that has cost nothing.
    pub fn new(number: u64, run: JudgedRun, exchanges: &[Exchange]) -> Result<Self> {
        let error = exchanges.last().and_then(failure_of).map(|failure| (failure.kind, failure.message.clone()));
        let standing = match (&run.result.outcome, &error) {
            (Outcome::Stopped(StopReason::OutOfBudget), Some((FailureKind::RequestCap, _))) => Standing::RequestCap,
            (Outcome::Stopped(StopReason::ShutDown), _) => Standing::Interrupted,
            (Outcome::Stopped(StopReason::ModelFailed), _) => Standing::ModelError,
            (Outcome::Stopped(StopReason::OutOfBudget), _) => Standing::OutOfBudget,
            _ if run.unplayed.is_some() => Standing::Unplayed,
            _ => Standing::Judged,
        };
        let answers = match exchanges {
            [] => String::new(),
            _ => BASE64_STANDARD.encode(zstd::bulk::compress(&serde_json::to_vec(exchanges)?, 0)?),
        };
        let JudgedRun { result, score, broken, cause, unplayed, events_missed, evidence, .. } = run;
        Ok(Self {
            number,
            standing,
            success: standing == Standing::Judged && cause.is_none(),
            score,
            broken,
            cause,
            unplayed,
            paid_nano_usd: 0,
            requests: 0,
            errors: BTreeMap::new(),
            events_missed,
            error: error.filter(|_| matches!(standing, Standing::ModelError | Standing::OutOfBudget)),
            result,
            evidence,
            hindsight: None,
            answers,
        })
    }

    /// Goes over the run again, if it failed or is one of the first. `inputs` are what its episode was given.
    pub fn look_back(&mut self, plan: &Plan, id: RunId, inputs: &[TimedInput]) -> Result<()> {
        let (trial, brain) = (plan.trial_of(id), &plan.brains[id.brain].brain);
        let is_weak = matches!(brain.kind, BrainKind::Random | BrainKind::Matcher);
        let inquiry = Inquiry {
            regret: trial < (REGRET_RUNS / plan.conditions.len() as u64).max(2),
            turning_point: !self.success && (!is_weak || trial < EXPLAINED_TRIALS_OF_WEAK_CONTROLS),
        };
        if self.standing.is_judged() && (inquiry.regret || inquiry.turning_point) {
            let hindsight = Hindsight::new(&plan.scenario(id)?, brain.clone(), inputs, inquiry)?;
            self.cause.iter_mut().for_each(|cause| cause.fair &= !hindsight.is_hopeless);
            self.hindsight = Some(hindsight);
        }
        Ok(())
    }

    /// Why the run failed, if it was judged and did. A row of version 1 has only its outcome and bounds to say so.
    pub fn failure(&self, condition: &Condition) -> Option<Cause> {
        let derived = || Cause::find(&self.result, None, condition.must_succeed, &self.broken);
        (self.standing.is_judged() && !self.success).then(|| self.cause.clone().or_else(derived))?
    }

    pub fn turning(&self) -> Option<&Turning> {
        self.hindsight.as_ref()?.turning.as_ref()
    }

    pub fn exchanges(&self) -> Result<Vec<Exchange>> {
        if self.answers.is_empty() {
            return Ok(Vec::new());
        }
        let packed = BASE64_STANDARD.decode(&self.answers)?;
        let json = zstd::Decoder::new(&packed[..])?.take(MAX_RECORD_BYTES as u64);
        let exchanges: Vec<Exchange> = serde_json::from_reader(BufReader::new(json))?;
        let is_whole = |exchange: &Exchange| match exchange.split_last() {
            Some((Input::Answer { .. } | Input::Failure { .. }, attempts)) => {
                attempts.iter().all(|input| matches!(input, Input::Attempt { .. }))
            }
            _ => false,
        };
        ensure!(exchanges.iter().all(is_whole), "the saved answers of run {} are damaged", self.number);
        Ok(exchanges)
    }

    /// Runs it again from its saved answers, with no model.
    pub fn replay(&self, plan: &Plan, id: RunId, recorded: bool, watch: impl FnMut(&Output)) -> Result<JudgedRun> {
        let player = Player::offline(plan.brains[id.brain].brain.clone(), self.exchanges()?);
        let run = run_offline(&plan.scenario(id)?, player, recorded, watch)?;
        ensure!(run.result.digest == self.result.digest, "it does not run the same again");
        Ok(run)
    }
}
