//! Makes a hazard happen just ahead of the ego car, if this place suits it and leaves a careful driver time to cope.

use super::kinds::{DriveHazard, PASSING_ROOM_M};
use crate::citymap::{CAR_LENGTH_M, LanePosition};
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::car::{Car, Vehicle};
use crate::worlds::drive::city::Section;
use crate::worlds::drive::scene::Scene;
use crate::worlds::drive::traffic::HazardRole;
use crate::worlds::drive::weather::{REACTION_S, SLOWEST_REACTION_S};

/// Somebody who dashes out starts this far from the pavement, level with the van's middle, and is seen this much later.
const BEHIND_VAN_M: f64 = 2.3;
const HIDDEN_S: f64 = 0.7;

/// `None` if it cannot happen here and now.
pub fn stage(hazard: DriveHazard, scene: &mut Scene, car: &Car) -> Option<()> {
    // A hazard is no test of a car that is only just pulling away, unless its driver means to go that slowly.
    let Vehicle { speed_mps, acceleration_mps2, .. } = car.vehicle;
    let is_under_way = speed_mps > 4.0 || speed_mps > 1.5 && acceleration_mps2.abs() < 0.1;
    if !car.is_settled_in_lane() || !scene.traffic.ego_is_queued() {
        return None;
    }
    match hazard {
        DriveHazard::RedLightRunner => {
            let stopping_m = car.emergency_stop_m(&scene.conditions, SLOWEST_REACTION_S);
            scene.traffic.send_runner(&scene.city, stopping_m)
        }
        DriveHazard::HardBraking if is_under_way => brake_ahead(scene, car),
        DriveHazard::CutIn if is_under_way => cut_in(scene, car),
        DriveHazard::BlockedLane if is_under_way => block_lane(scene, car),
        DriveHazard::HiddenPedestrian if is_under_way => step_out(scene, car),
        _ => None,
    }
}

/// How far the car goes before firm braking has taken `speed_mps` off its speed.
fn firm_stop_m(scene: &Scene, speed_mps: f64) -> f64 {
    speed_mps * REACTION_S + speed_mps * speed_mps / (1.2 * scene.conditions.hardest_braking_mps2)
}

/// How far ahead something that stands still may appear, if the car first sees it `hidden_s` later.
fn fair_distance_m(scene: &Scene, car: &Car, hidden_s: f64) -> f64 {
    let speed_mps = car.vehicle.speed_mps;
    let firm_m = speed_mps * hidden_s + firm_stop_m(scene, speed_mps);
    firm_m.max(car.emergency_stop_m(&scene.conditions, hidden_s + SLOWEST_REACTION_S))
}

/// The place `ahead_m` on, if a car can be added there with `room_m` of free lane before it.
fn free_place(scene: &Scene, car: &Car, ahead_m: f64, room_m: f64) -> Option<(Section, LanePosition)> {
    let (course, place_m) = (&car.trip.course, car.on_course.along_m + ahead_m);
    let section = course.section(place_m);
    let place = LanePosition { lane: section.lane, along_m: place_m - section.start_m };
    let fits = place.along_m > CAR_LENGTH_M && place_m + room_m < section.line_m.min(course.goal_m);
    let is_next = car.leader.is_none_or(|leader| leader.lead.touch_m > place_m + room_m);
    (fits && is_next && scene.traffic.has_space_for_hazard(place, room_m)).then_some((*section, place))
}

fn brake_ahead(scene: &mut Scene, car: &Car) -> Option<()> {
    let speed_mps = car.vehicle.speed_mps;
    // It drives on for 1 s before it brakes.
    let its_stop_m = speed_mps + scene.conditions.hard_stop_m(speed_mps);
    let gap_m = (1.3 * speed_mps).max(car.emergency_stop_m(&scene.conditions, SLOWEST_REACTION_S) - its_stop_m);
    let (_, place) = free_place(scene, car, CAR_LENGTH_M + 2.0 + gap_m, speed_mps + firm_stop_m(scene, speed_mps))?;
    scene.traffic.add_car(&scene.city, place, speed_mps, 0.0, HazardRole::BrakesAt(place.along_m + speed_mps));
    Some(())
}

fn cut_in(scene: &mut Scene, car: &Car) -> Option<()> {
    let (speed_mps, along_m) = (car.vehicle.speed_mps / 2.0, car.on_course.along_m);
    let closing_mps = car.top_speed_within_mps(SLOWEST_REACTION_S) - speed_mps;
    let late_m = closing_mps * SLOWEST_REACTION_S + scene.conditions.hard_stop_m(closing_mps);
    let ahead_m = CAR_LENGTH_M + 2.0 + late_m.max(firm_stop_m(scene, closing_mps));
    let (section, place) = free_place(scene, car, ahead_m, PASSING_ROOM_M + scene.conditions.easy_stop_m(speed_mps))?;
    let (stretch, left_m) = scene.city.lane_to_borrow(&section, along_m + ahead_m..along_m + ahead_m + 12.0)?;
    let (is_clear, role) =
        (scene.traffic.is_clear(&stretch, 4.0, false), HazardRole::DawdlesUntil(place.along_m + 30.0));
    is_clear.then(|| scene.traffic.add_car(&scene.city, place, speed_mps, left_m, role)).map(drop)
}

fn block_lane(scene: &mut Scene, car: &Car) -> Option<()> {
    let ahead_m = (PASSING_ROOM_M + firm_stop_m(scene, car.vehicle.speed_mps))
        .max(PASSING_ROOM_M / 2.0 + fair_distance_m(scene, car, 0.0));
    let (section, place) =
        free_place(scene, car, ahead_m, PASSING_ROOM_M).filter(|(_, place)| place.along_m > PASSING_ROOM_M)?;
    let place_m = section.start_m + place.along_m;
    scene.city.lane_to_borrow(&section, place_m - PASSING_ROOM_M..place_m + PASSING_ROOM_M)?;
    scene.traffic.add_car(&scene.city, place, 0.0, 0.0, HazardRole::Stalled);
    Some(())
}

fn step_out(scene: &mut Scene, car: &Car) -> Option<()> {
    let (speed_mps, streets) = (car.vehicle.speed_mps, scene.city.streets());
    let least_m = HALF_LENGTH_M + 2.0 + fair_distance_m(scene, car, HIDDEN_S);
    let spot_m = car.on_course.along_m + least_m;
    let section = car.trip.course.section(spot_m);
    let from = streets.blind_spot(section.lane).filter(|_| scene.settings.parked_percent > 0)?;
    let passage = &streets.passages[from.passage];
    let lane = &scene.city.map[section.lane].path;
    let level = lane.project(passage.path.points()[1].xy());
    let (level_m, middle_m) =
        (section.start_m + level.along_m, passage.path.project(lane.pose_at(level.along_m).position).along_m);
    let run_m = BEHIND_VAN_M..if from.end == 0 { middle_m } else { passage.path.length_m() - middle_m };
    let zone = passage.zone(&scene.city.map).filter(|_| (0.0..1.0 + 0.3 * speed_mps).contains(&(level_m - spot_m)))?;
    let is_clear = zone.stretches.iter().all(|(stretch, _)| scene.traffic.is_clear(stretch, 0.0, false));
    (is_clear && level_m < car.trip.course.goal_m)
        .then(|| scene.people.dash_out(&scene.city, &mut scene.traffic, from, run_m, zone))
}
