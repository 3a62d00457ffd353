//! The Rules control: fixed priorities, the same for both objectives. It cannot read instructions.

use super::costs::{CARGO_SLOTS, COLLECT_STEPS, seconds};
use super::knowledge::{RoverAction, RoverSampleStatus};
use super::options::{RoverOption, RoverRisk};
use super::situation::RoverSituation;

/// With more in its battery than this, Rules does not stop to recharge.
const TOP_UP_UNITS: f64 = 90.0;
const RESERVE_UNITS: f64 = 10.0;
/// A storm with no more than this left is waited out.
const PATIENCE_S: f64 = 10.0;

pub fn choose(situation: &RoverSituation) -> String {
    goal(situation).and_then(|goal| route(situation, goal)).map_or("wait", |option| &option.id).into()
}

/// The quickest route to what Rules wants to do next, or `None` to wait.
fn goal(situation: &RoverSituation) -> Option<&RoverOption> {
    use RoverAction::*;
    let direct = |action| situation.options.iter().find(|option| option.action == action && !option.detour);
    let (home, recharge) = (direct(Return), direct(Recharge));
    let cargo = situation.samples_that_are(RoverSampleStatus::Aboard).count();
    if situation.previous.as_ref().is_some_and(|previous| previous.action == Explore && previous.completed) {
        return None;
    }
    if recharge.is_some() && situation.battery <= TOP_UP_UNITS {
        return recharge;
    }
    if home.is_some_and(|home| cargo >= CARGO_SLOTS || situation.battery <= home.energy + RESERVE_UNITS) {
        return home;
    }
    // Options come nearest first, and a sample's inspection before its collection.
    let mut within_means = situation.options.iter().filter(|o| !o.detour && route(situation, o).is_some());
    let sample_work = within_means.clone().find(|option| match option.action {
        Inspect => situation.spare_s(option, seconds(COLLECT_STEPS)) >= 0.0,
        Collect => situation.spare_s(option, 0.0) >= 0.0,
        _ => false,
    });
    let is_work_left = situation.options.iter().any(|option| matches!(option.action, Explore | Inspect | Collect));
    (sample_work.or(home.filter(|_| cargo > 0)))
        .or_else(|| within_means.find(|option| option.action == Explore))
        .or(home.or(recharge).filter(|_| is_work_left))
}

/// How to get there: round the storm, after waiting it out, or straight. None if there is no safe way just now.
fn route<'a>(situation: &'a RoverSituation, direct: &'a RoverOption) -> Option<&'a RoverOption> {
    let is_usable = |option: &&RoverOption| {
        option.offered && !matches!(option.risk, Some(RoverRisk::Strands | RoverRisk::NoReturn))
    };
    let detour = situation.options.iter().filter(is_usable).find(|option| {
        let is_better = option.energy < direct.energy && option.travel_s + option.work_s <= situation.remaining_s;
        option.detour && (option.action, option.target) == (direct.action, direct.target) && is_better
    });
    let wait = || {
        let storm_s = situation.storm.filter(|_| direct.storm_cells > 0.0)?.remaining_s;
        let wait = situation.options.iter().find(|option| option.action == RoverAction::Wait)?;
        let waited_s = (storm_s / wait.work_s).ceil() * wait.work_s;
        (storm_s <= PATIENCE_S && waited_s + direct.travel_s + direct.work_s <= situation.remaining_s).then_some(wait)
    };
    detour.or_else(wait).or(Some(direct).filter(is_usable))
}
