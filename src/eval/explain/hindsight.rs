//! What an evaluation finds by going over one of its runs again: its regret, and where a failure turned.

use serde::{Deserialize, Serialize};

use super::history::History;
use super::regret;
use super::turning_point::Rescue;
use crate::brain::Foresight;
use crate::input::Problem;
use crate::sim::{Brain, Scenario, Stepper, TimedInput, rounded};

const REGRETS_PER_RUN: usize = 4;
/// Enough for the oracle to pass nearly all that it passes with its full allowance.
const SOLVING_DECISIONS: u64 = 20_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hindsight {
    /// How many picks were weighed, and their regrets in all.
    pub weighed: u32,
    pub regret: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turning: Option<Turning>,
    /// The oracle fails the scenario too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_hopeless: bool,
}

/// A turning point in brief, with one of the moves that would have worked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turning {
    pub seq: u32,
    pub at_s: f64,
    pub choice: String,
    pub better: String,
}

/// What to look for.
#[derive(Clone, Copy)]
pub struct Inquiry {
    pub regret: bool,
    pub turning_point: bool,
}

impl Hindsight {
    pub fn new(scenario: &Scenario, brain: Brain, inputs: &[TimedInput], inquiry: Inquiry) -> Result<Self, Problem> {
        let (history, mut found) = (History::new(&*scenario.map, scenario.setup(brain), inputs)?, Self::default());
        if inquiry.regret {
            let regrets = regret::sampled(&history, REGRETS_PER_RUN);
            (found.weighed, found.regret) = (regrets.len() as u32, rounded(regrets.iter().sum()));
        }
        if inquiry.turning_point && history.can_be_blamed() {
            let chance = Rescue { history: &history, search_decisions: 0, deadline: None }.last_chance();
            found.turning = chance.map(|(index, better)| {
                let pick = &history.picks[index];
                Turning {
                    seq: pick.seq,
                    at_s: scenario.world().seconds(pick.asked_tick),
                    choice: pick.choice.clone(),
                    better,
                }
            });
            // Rules fails most instructions, so there the lack of a turning point hints at nothing.
            found.is_hopeless = found.turning.is_none() && scenario.expect.is_empty() && !is_solvable(scenario)?;
        }
        Ok(found)
    }
}

/// Whether the oracle passes it.
pub fn is_solvable(scenario: &Scenario) -> Result<bool, Problem> {
    Ok(Foresight::new(SOLVING_DECISIONS).search(Stepper::new(scenario, Brain::rules(), false)?, false).end.is_won)
}
