//! A situation as numbers for a learner. Each is one that the prompt tells under the same briefing.

use super::geometry::{DRONE_RADIUS_M, Vec3};
use super::situation::{FlightObstacle, FlightOption, FlightSituation};
use super::surroundings::FlightOutline;
use crate::sim::{Briefing, Features, Observation};

const SCALE_M: f64 = 10.0;
const MOVE_M: f64 = 3.0;
const OBSTACLES: usize = 4;
const OUTLINES: usize = 6;

pub fn observe(situation: &FlightSituation) -> Observation {
    let (position, target) = (Vec3::from(situation.position), Vec3::from(situation.checkpoint_position));
    let (mut state, around) = (Features::default(), situation.surroundings.as_ref());
    state.add("altitude", position.z / SCALE_M);
    state.add("checkpoint_distance", (target - position).norm() / SCALE_M);
    state.add("checkpoint_altitude", target.z / SCALE_M);
    state.add("checkpoints_done", (situation.checkpoint - 1) as f64 / situation.checkpoints as f64);
    match around {
        None => (0..OBSTACLES).for_each(|index| add_obstacle(&mut state, situation.obstacles.get(index))),
        Some(around) => {
            add_outline(&mut state, Some(&around.arena));
            (0..OUTLINES).for_each(|index| add_outline(&mut state, around.boxes.get(index)));
        }
    }
    let offered = situation.moves.iter().filter(|option| option.offered);
    Observation {
        state,
        options: offered.map(|option| (option.id.id().into(), consequences(option, situation))).collect(),
    }
}

fn add_obstacle(state: &mut Features, seen: Option<&FlightObstacle>) {
    let value = |read: fn(&FlightObstacle) -> f64| seen.map_or(0.0, read) / SCALE_M;
    let is = |test: fn(&FlightObstacle) -> bool| seen.is_some_and(test);
    let is_behind = is(|seen| seen.ahead_m[1] < 0.0);
    let [is_left, is_right] = [is(|seen| seen.left_m[0] > DRONE_RADIUS_M), is(|seen| seen.left_m[1] < -DRONE_RADIUS_M)];
    let is_ahead = seen.is_some() && !(is_behind || is_left || is_right);
    state.flag("box_ahead", is_ahead);
    state.flag("box_behind", is_behind);
    state.flag("box_left", is_left && !is_behind);
    state.flag("box_right", is_right && !is_behind);
    state.add("box_distance", value(|seen| seen.distance_m));
    state.add_if("box_reaches_left", is_ahead, value(|seen| seen.left_m[1].max(0.0)));
    state.add_if("box_reaches_right", is_ahead, value(|seen| -seen.left_m[0].min(0.0)));
}

fn add_outline(state: &mut Features, outline: Option<&FlightOutline>) {
    state.flag("outline_present", outline.is_some());
    for [ahead_m, left_m] in outline.map(|outline| outline.corners_m).unwrap_or_default() {
        state.add("corner_ahead", ahead_m / SCALE_M);
        state.add("corner_left", left_m / SCALE_M);
    }
    let [bottom_m, top_m] = outline.map(|outline| outline.altitude_m).unwrap_or_default();
    state.add("outline_bottom", bottom_m / SCALE_M);
    state.add("outline_top", top_m / SCALE_M);
}

fn consequences(option: &FlightOption, situation: &FlightSituation) -> Features {
    let (mut row, crashes) = (Features::default(), option.clearance_m < 0.0);
    row.flag("offered", true);
    match situation.briefing {
        Briefing::Advice => {
            let gain_m = situation.remaining_m.zip(option.remaining_m).map(|(before, after)| before - after);
            let reaches = option.remaining_m == Some(0.0);
            row.flag("crashes", crashes);
            row.flag("unsafe", !option.safe);
            row.flag("reaches_checkpoint", reaches);
            row.add_if("gain", !reaches, gain_m.unwrap_or_default() / MOVE_M);
            row.add_if("clearance", !crashes, option.clearance_m / MOVE_M);
            row.add_if("end_altitude", !crashes, option.endpoint[2] / SCALE_M);
        }
        Briefing::Forecast => {
            let distance_m = (Vec3::from(situation.checkpoint_position) - Vec3::from(option.endpoint)).norm();
            row.add("clearance", option.clearance_m.max(0.0) / MOVE_M);
            row.add("end_distance", distance_m / SCALE_M);
            row.add("end_altitude", option.endpoint[2] / SCALE_M);
        }
        Briefing::Scene => {}
    }
    row
}
