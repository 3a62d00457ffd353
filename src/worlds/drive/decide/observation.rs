//! A situation as numbers for a learner. Each is one that the prompt tells under the same briefing.

use super::situation::{DriveDoing, DriveLight, DriveObstacle, DriveOption, DriveSituation};
use crate::sim::{Briefing, Features, Observation};
use crate::worlds::drive::car::DriveReason;
use crate::worlds::drive::city::DriveControl;
use crate::worlds::drive::weather::DriveWeather;

const SCALE_M: f64 = 50.0;
const SCALE_MPS: f64 = 15.0;
const SIGHTINGS: usize = 4;

pub fn observation_of(situation: &DriveSituation) -> Observation {
    let mut state = Features::default();
    state.add("speed", situation.speed_mps.abs() / SCALE_MPS);
    state.add("limit", situation.limit_mps / SCALE_MPS);
    state.add("remaining", (situation.remaining_m / SCALE_M).min(3.0));
    state.flag("in_lane", situation.in_lane);
    for (name, weather) in [("rain", DriveWeather::Rain), ("fog", DriveWeather::Fog), ("snow", DriveWeather::Snow)] {
        state.flag(name, situation.weather == weather);
    }
    add_junction(&mut state, situation);
    let ahead = situation.car_ahead;
    state.flag("car_ahead", ahead.is_some());
    state.flag("car_ahead_broken_down", ahead.is_some_and(|ahead| ahead.kind == DriveObstacle::BrokenDown));
    state.add("car_ahead_gap", ahead.map_or(0.0, |ahead| ahead.gap_m / SCALE_M));
    state.add("car_ahead_speed", ahead.map_or(0.0, |ahead| ahead.speed_mps / SCALE_MPS));
    add_sightings(&mut state, situation);
    match situation.facts {
        None => state.add("target_speed", situation.target_mps / SCALE_MPS),
        Some(facts) => {
            state.flag("crossing_car", facts.crossing_car_m.is_some());
            state.add("crossing_car_distance", facts.crossing_car_m.unwrap_or_default() / SCALE_M);
            state.flag("crossing_person", facts.crossing_person_m.is_some());
            state.add("crossing_person_distance", facts.crossing_person_m.unwrap_or_default() / SCALE_M);
            state.flag("cyclist_at_kerb", facts.cyclist_at_kerb);
            state.flag("way_round_is_clear", facts.way_round_is_clear == Some(true));
            let wait_for = situation.junction.as_ref().and_then(|junction| junction.wait_for);
            state.flag("not_yet_stopped", wait_for == Some(DriveReason::StopSign));
            state.flag("others_go_first", matches!(wait_for, Some(DriveReason::GiveWay | DriveReason::CarAhead)));
            state.flag("street_beyond_is_full", wait_for == Some(DriveReason::BlockedExit));
        }
    }
    let options = situation.offered().map(|option| (option.id.id().into(), consequences(option, situation)));
    Observation { state, options: options.collect() }
}

fn add_junction(state: &mut Features, situation: &DriveSituation) {
    let junction = situation.junction.as_ref();
    state.flag("line", junction.is_some());
    state.add("line_distance", junction.map_or(0.0, |junction| junction.line_m / SCALE_M));
    for (name, light) in [("green", DriveLight::Green), ("yellow", DriveLight::Yellow), ("red", DriveLight::Red)] {
        state.flag(name, junction.is_some_and(|junction| junction.light == Some(light)));
    }
    for (name, sign) in [("stop_sign", DriveControl::Stop), ("give_way_sign", DriveControl::GiveWay)] {
        state.flag(name, junction.is_some_and(|junction| junction.control == sign));
    }
}

fn add_sightings(state: &mut Features, situation: &DriveSituation) {
    let people = situation.people.iter().map(|seen| (seen.ahead_m, seen.left_m, Some(seen.doing)));
    let mut sightings = people.chain(situation.traffic.iter().map(|seen| (seen.ahead_m, seen.left_m, None)));
    for _ in 0..SIGHTINGS {
        let sighting = sightings.next();
        let (ahead_m, left_m, doing) = sighting.unwrap_or_default();
        let is_beside = left_m.abs() > ahead_m.abs();
        state.flag("other_car", sighting.is_some() && doing.is_none());
        state.flag("other_person", doing.is_some());
        state.flag("other_is_crossing", doing == Some(DriveDoing::Crossing));
        state.add("other_distance", libm::hypot(ahead_m, left_m) / SCALE_M);
        state.add_if("other_ahead_or_behind", sighting.is_some() && !is_beside, ahead_m.signum());
        state.add_if("other_left_or_right", is_beside, left_m.signum());
    }
}

fn consequences(option: &DriveOption, situation: &DriveSituation) -> Features {
    let mut row = Features::default();
    row.flag("offered", true);
    if situation.briefing != Briefing::Scene {
        row.add("progress", option.progress_m.abs() / SCALE_M);
        row.add("end_speed", option.end_speed_mps.abs() / SCALE_MPS);
    }
    if situation.briefing == Briefing::Advice {
        let (is_harmless, pace) = (option.risk.is_none() && !option.speeds, situation.pace_of(option));
        row.flag("harmful", option.risk.is_some());
        row.flag("speeds", option.risk.is_none() && option.speeds);
        row.flag("at_target_pace", is_harmless && pace.is_eq());
        row.flag("above_target_pace", is_harmless && pace.is_gt());
        row.add_if("seconds_saved", option.risk.is_none(), option.saves_s.unwrap_or_default() / 10.0);
    }
    row
}
