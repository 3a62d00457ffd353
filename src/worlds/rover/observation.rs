//! A situation as numbers for a learner. Each is one that the prompt tells under the same briefing.
//!
//! What an inspection finds is words, which have no number. A learner that is to use them must read the prompt.

use super::knowledge::{RoverAction, RoverSampleStatus};
use super::options::{RoverOption, RoverRisk};
use super::site::RoverObjective;
use super::situation::RoverSituation;
use crate::sim::{Briefing, Features, Observation};

const SCALE_S: f64 = 100.0;
const SCALE_UNITS: f64 = 100.0;
const SCALE_CELLS: f64 = 10.0;

pub fn observe(situation: &RoverSituation) -> Observation {
    let (mut state, count) = (Features::default(), |status| situation.samples_that_are(status).count() as f64);
    let points = situation.samples.iter().filter_map(|sample| sample.points).sum::<u32>();
    let storm = situation.storm.filter(|storm| storm.remaining_s > 0.0);
    state.flag("objective_is_water", situation.objective == RoverObjective::Water);
    state.add("time_left", situation.remaining_s / SCALE_S);
    state.add("battery", situation.battery / SCALE_UNITS);
    state.add("base_distance", (situation.base.point() - situation.cell.point()).norm() / SCALE_CELLS);
    state.add("cargo", count(RoverSampleStatus::Aboard) / 2.0);
    state.add("samples_on_the_ground", count(RoverSampleStatus::OnGround) / 4.0);
    state.add("points", f64::from(points) / 20.0);
    state.add("storm_left", storm.map_or(0.0, |storm| storm.remaining_s / SCALE_S));
    state.flag("inside_storm", storm.is_some_and(|storm| storm.rover_inside));
    let offered = situation.options.iter().filter(|option| option.offered);
    Observation { state, options: offered.map(|option| (option.id.clone(), consequences(option, situation))).collect() }
}

fn consequences(option: &RoverOption, situation: &RoverSituation) -> Features {
    use RoverAction::*;
    let mut row = Features::default();
    row.flag("offered", true);
    let actions = [
        ("explore", Explore),
        ("inspect", Inspect),
        ("collect", Collect),
        ("return", Return),
        ("recharge", Recharge),
        ("wait", Wait),
    ];
    actions.into_iter().for_each(|(name, action)| row.flag(name, option.action == action));
    row.flag("detour", option.detour);
    row.flag("inspected", option.sample.is_some_and(|index| situation.samples[index].properties.is_some()));
    row.add("drive_time", option.travel_s / SCALE_S);
    row.add("storm_cells", option.storm_cells / SCALE_CELLS);
    if situation.briefing != Briefing::Scene {
        row.add("energy", option.energy / SCALE_UNITS);
    }
    if situation.briefing == Briefing::Advice {
        row.add_if("reveals", option.action == Explore, option.reveals_cells as f64 / SCALE_CELLS);
        row.flag("battery_too_low", matches!(option.risk, Some(RoverRisk::Strands | RoverRisk::NoReturn)));
        row.flag("too_late", situation.spare_s(option, 0.0) < 0.0);
    } else {
        row.add("home_time", option.home_s / SCALE_S);
    }
    row
}
