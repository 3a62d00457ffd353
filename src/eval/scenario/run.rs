//! Runs one scenario with one brain, as fast as the CPU goes, and judges the run.

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Observer};
use super::player::Player;
use crate::input::Problem;
use crate::records::{Header, Record, Tape, new_id};
use crate::sim::{FailureReason, Outcome, Output, RunResult, Scenario, Stepper, StopReason, TimedInput, Turn};

pub struct JudgedRun {
    /// The world's own view of the run.
    pub result: RunResult,
    /// The world's score, or 0 if the run broke a bound.
    pub score: f64,
    /// Each bound of the scenario that the run broke, with what was found.
    pub broken: Vec<String>,
    /// `None` for a success.
    pub cause: Option<Cause>,
    /// What the scenario staged that never happened, in a run that reached its goal.
    pub unplayed: Option<String>,
    pub events_missed: u32,
    pub evidence: Evidence,
    pub record: Option<Record>,
    /// All that the episode was given, from which the run can be gone over again.
    pub inputs: Vec<TimedInput>,
    pub closeness: f64,
}

/// Why a run failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    /// What failures are grouped by, such as "ran a red light".
    pub kind: String,
    /// This run's own case of it, such as "ran a red light at 41 s".
    pub words: String,
    /// False if no offered move would have avoided it.
    pub fair: bool,
}

impl Cause {
    /// `reason` is the world's own, if it gave one. A crash also explains the bounds that it broke, so it comes first.
    pub fn find(
        result: &RunResult,
        reason: Option<FailureReason>,
        must_succeed: bool,
        broken: &[String],
    ) -> Option<Self> {
        let of_outcome = || FailureReason::of_outcome(&result.outcome, result.sim_seconds);
        let was_cut_short = matches!(result.outcome, Outcome::Stopped(why) if why != StopReason::Stalled);
        let reason = match broken.first() {
            // A drive goes on after a fault, which says more than the limit that ended it.
            _ if was_cut_short => reason.filter(|_| must_succeed).unwrap_or_else(of_outcome),
            _ if must_succeed && !result.success => reason.unwrap_or_else(of_outcome),
            None => return None,
            Some(broken) => {
                let bound = broken.split(',').next().unwrap_or_default();
                return Some(Self { kind: format!("broke {bound}"), words: format!("broke {broken}"), fair: true });
            }
        };
        Some(Self { words: reason.to_string(), kind: reason.what, fair: reason.fair })
    }
}

/// `watch` sees all that the episode puts out. That includes situations and poses only if the run is `recorded`.
pub async fn run(
    scenario: &Scenario,
    player: &mut Player<'_>,
    recorded: bool,
    mut watch: impl FnMut(&Output),
) -> Result<JudgedRun, Problem> {
    let mut stepper = Stepper::new(scenario, player.brain.clone(), recorded)?.logged();
    let (mut observer, mut tape) = (Observer::new(scenario.world()), recorded.then(Tape::default));
    if let Some(tape) = &mut tape {
        tape.add_header(&Header::new(&*scenario.map, scenario.setup(player.brain.clone()), None));
    }
    let result = loop {
        let turn = stepper.advance(|output| {
            observer.see(output);
            tape.iter_mut().for_each(|tape| tape.add(output));
            watch(output);
        });
        match turn {
            Turn::Ended(result) => break *result,
            Turn::Question(_) if tape.as_ref().is_some_and(Tape::is_full) => stepper.stop(StopReason::RecordFull),
            // Only an answer that is not on offer gets this far, and Rules' work is not the model's.
            Turn::Question(_) if observer.saw_fallback => stepper.stop(StopReason::ModelFailed),
            Turn::Question(ask) => match player.answer(&ask, &stepper).await {
                Some(exchange) => stepper.deliver(exchange),
                None => stepper.stop(StopReason::ShutDown),
            },
        }
    };
    let broken = stepper.run().broken();
    let record = tape.map(|mut tape| Record::from_tape(&new_id(), &tape.take(), &scenario.map.source().bytes));
    Ok(JudgedRun {
        score: if broken.is_empty() { result.score } else { 0.0 },
        cause: Cause::find(&result, stepper.run().failure(), scenario.must_succeed, &broken),
        unplayed: stepper.run().unplayed().filter(|_| result.success),
        events_missed: stepper.events_missed(),
        evidence: observer.evidence,
        record: record.transpose()?,
        closeness: stepper.run().closeness(),
        inputs: stepper.take_inputs(),
        broken,
        result,
    })
}

/// The same for a player made by `Player::offline`, which never has to wait.
pub fn run_offline(
    scenario: &Scenario,
    mut player: Player<'_>,
    recorded: bool,
    watch: impl FnMut(&Output),
) -> Result<JudgedRun, Problem> {
    run(scenario, &mut player, recorded, watch).now_or_never().expect("an offline player does not wait")
}
