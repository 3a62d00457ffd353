//! The whole account of one record, for `jevsim explain` and the replay's **Why?**.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::history::History;
use super::regret::{CostlyPick, costliest};
use super::turning_point::Rescue;
use crate::brain::Foresight;
use crate::eval::scenario::Cause;
use crate::input::Problem;
use crate::records::{Record, verify_within};
use crate::sim::{Map, Outcome, Prompt, Stepper, Turn, rounded_point};

/// What the oracle may try after each move, where Rules cannot finish from any.
const SEARCH_DECISIONS: u64 = 600;
const SOLVING_DECISIONS: u64 = 20_000;
/// The two paths go on for this many of the world's look-aheads.
const DRAWN_LOOKAHEADS: u32 = 2;
const POINTS_PER_SECOND: u32 = 5;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Explanation {
    pub record: String,
    pub world: String,
    pub brain: String,
    /// It takes the scenario's bounds into account.
    pub success: bool,
    /// Completes "The brain …". Null for a success.
    pub failure: Option<String>,
    /// False if no moves at all would have avoided the failure.
    pub fair: bool,
    pub turning_point: Option<TurningPoint>,
    /// For a failure that came slowly, the picks with the greatest regret.
    pub costly: Vec<CostlyPick>,
    pub sentence: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TurningPoint {
    pub seq: u32,
    pub tick: u32,
    pub at_s: f64,
    pub choice: String,
    /// The moves that would have worked.
    pub better: Vec<String>,
    /// The control that takes the run from such a move to success: `rules` or `oracle`.
    pub goes_on_with: &'static str,
    /// What a model is told at this decision.
    pub told: Option<Prompt>,
    /// Where the run went from here, and where it goes after the first of the better moves.
    pub path_taken: Vec<[f64; 3]>,
    pub better_path: Vec<[f64; 3]>,
}

impl Explanation {
    pub fn new(record: &Record, map: &dyn Map, time_limit: Duration) -> Result<Self, Problem> {
        let (deadline, result, setup) = (Instant::now().checked_add(time_limit), &record.result, &record.header.setup);
        let run = verify_within(record, map, time_limit).map_err(Problem::new)?;
        let cause = Cause::find(result, run.failure(), !setup.waives_success, &run.broken());
        let mut explanation = Self {
            record: record.id.clone(),
            world: result.world.clone(),
            brain: result.brain.clone(),
            success: cause.is_none(),
            fair: cause.as_ref().is_none_or(|cause| cause.fair),
            failure: cause.map(|cause| cause.words),
            turning_point: None,
            costly: Vec::new(),
            sentence: String::new(),
        };
        if !explanation.success && (result.outcome != Outcome::Interrupted || run.is_lost()) {
            explanation.inquire(record, &History::new(map, setup.clone(), &record.inputs)?, deadline)?;
        }
        Ok(Self { sentence: explanation.in_words(), ..explanation })
    }

    fn inquire(&mut self, record: &Record, history: &History, deadline: Option<Instant>) -> Result<(), Problem> {
        if !history.can_be_blamed() || history.picks.is_empty() {
            return Ok(());
        }
        let [by_rules, by_oracle] =
            [0, SEARCH_DECISIONS].map(|search_decisions| Rescue { history, search_decisions, deadline });
        self.turning_point = TurningPoint::find(record, &by_rules);
        if self.turning_point.is_none() && by_rules.has_time() {
            self.fair &= Foresight::new(SOLVING_DECISIONS).search(history.before(0), false).end.is_won;
            self.turning_point = self.fair.then(|| TurningPoint::find(record, &by_oracle)).flatten();
        }
        if !history.last.is_lost() || record.result.outcome == Outcome::Stranded {
            self.costly = costliest(history, || by_rules.has_time());
        }
        match by_rules.has_time() {
            true => Ok(()),
            false => Err(Problem::new("it takes too long to explain here; export it, and use `jevsim explain`")),
        }
    }

    fn in_words(&self) -> String {
        let Some(failure) = &self.failure else { return "The run succeeded, so no decision is to blame.".into() };
        let rest = match &self.turning_point {
            _ if !self.fair => {
                "The oracle finds no moves that avoid it, so the failure is not held against the brain.".into()
            }
            Some(TurningPoint { seq, at_s, choice, better, .. }) => {
                let better = better[..better.len().min(3)].join(" or ");
                format!(
                    "Its last chance was decision {seq}, at {at_s:.1} s: it picked {choice}, and {better} would have worked."
                )
            }
            None => "No one decision is to blame.".into(),
        };
        format!("{} {failure}. {rest}", self.brain)
    }
}

impl TurningPoint {
    fn find(record: &Record, rescue: &Rescue) -> Option<Self> {
        let (history, (index, first)) = (rescue.history, rescue.last_chance()?);
        let (pick, stepper, world) = (&history.picks[index], history.before(index), history.last.world());
        let last_tick = stepper.run().tick() + DRAWN_LOOKAHEADS * world.lookahead_s * world.steps_per_second;
        let taken = record.track.iter().filter(|pose| (stepper.run().tick()..=last_tick).contains(&pose.0));
        let later_moves = rescue.foresight().search_after(&stepper, &first).into_moves().map(|(_, choice)| choice);
        Some(Self {
            seq: pick.seq,
            tick: pick.asked_tick,
            at_s: world.seconds(pick.asked_tick),
            choice: pick.choice.clone(),
            better: rescue.all_that_work(index),
            goes_on_with: if rescue.search_decisions == 0 && record.header.setup.expect.is_empty() {
                "rules"
            } else {
                "oracle"
            },
            told: stepper.run().prompt(),
            path_taken: [rounded_point(stepper.run().position())]
                .into_iter()
                .chain(taken.map(|pose| [pose.1, pose.2, pose.3]))
                .collect(),
            better_path: path(stepper, [first].into_iter().chain(later_moves), last_tick),
        })
    }
}

fn path(mut stepper: Stepper, mut moves: impl Iterator<Item = String>, last_tick: u32) -> Vec<[f64; 3]> {
    let (mut path, stride) = (Vec::new(), stepper.run().world().steps_per_second / POINTS_PER_SECOND);
    for tick in (stepper.run().tick()..=last_tick).step_by(stride as usize) {
        while let Some(Turn::Question(_)) = stepper.advance_until(tick, |_| {}) {
            if moves.next().is_none_or(|choice| stepper.answer(&choice).is_err()) {
                return path;
            }
        }
        path.push(rounded_point(stepper.run().position()));
    }
    path.dedup();
    path
}
