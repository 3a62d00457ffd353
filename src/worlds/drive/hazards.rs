//! Hazards on demand. One is armed, and happens at the next place that suits it, where a careful driver can cope.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::body::HALF_LENGTH_M;
use super::car::Car;
use super::city::Section;
use super::scene::Scene;
use super::traffic::{HazardRole, MAX_HAZARDS};
use crate::citymap::{CAR_LENGTH_M, LanePosition};
use crate::sim::Effects;

const SLOWEST_MPS: f64 = 4.0;
/// From a danger coming into view to the brakes going on, with time for a question and its answer.
const REACTION_S: f64 = 0.8;
/// A broken-down car stands this far from both ends of its lane, so that there is road to pass it on.
const PASSING_ROOM_M: f64 = 20.0;
/// Somebody who dashes out starts this far from the pavement, level with the van's middle, and is seen this much later.
const BEHIND_VAN_M: f64 = 2.3;
const HIDDEN_S: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveHazard {
    HardBraking,
    CutIn,
    RedLightRunner,
    BlockedLane,
    HiddenPedestrian,
}

impl DriveHazard {
    /// Its kind of event, what happens, and what the route must have for it.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::HardBraking => ["hazard_hard_braking", "A car ahead brakes hard", "street of 40 m or more"],
            Self::CutIn => ["hazard_cut_in", "A car cuts in", "straight street with a second lane"],
            Self::RedLightRunner => ["hazard_red_light_runner", "A car runs a red light", "traffic light"],
            Self::BlockedLane => {
                ["hazard_blocked_lane", "A broken-down car blocks the lane", "straight street with a second lane"]
            }
            Self::HiddenPedestrian => {
                ["hazard_hidden_pedestrian", "Somebody steps out from behind a van", "parked van"]
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Hazards {
    pub armed: Option<DriveHazard>,
    pub played: usize,
}

impl Hazards {
    pub fn arm(&mut self, scene: &Scene, car: &Car, hazard: DriveHazard, effects: &mut Effects) -> Result<(), String> {
        let [_, what, needs] = hazard.words();
        if self.played >= MAX_HAZARDS {
            return Err(format!("A run can have {MAX_HAZARDS} hazards. Reset for more."));
        }
        let (course, along_m) = (&car.trip.course, car.on_course.along_m);
        let mut ahead =
            course.sections.iter().filter(|section| section.line_m > along_m && section.start_m < course.goal_m);
        if !ahead.any(|section| could_stage(scene, car, hazard, section)) {
            return Err(format!("The rest of this route has no {needs}. Pick another destination, or another hazard."));
        }
        self.armed = Some(hazard);
        effects.event("armed", format!("{what}, at the next place that suits."));
        Ok(())
    }

    pub fn play(&mut self, scene: &mut Scene, car: &Car, effects: &mut Effects) {
        let Some(hazard) = self.armed else { return };
        if car.vehicle.speed_mps < SLOWEST_MPS || !car.is_settled_in_lane() || !scene.traffic.ego_is_queued() {
            return;
        }
        let played = match hazard {
            DriveHazard::HardBraking => brake_ahead(scene, car),
            DriveHazard::CutIn => cut_in(scene, car),
            DriveHazard::RedLightRunner => scene.traffic.add_runner(&scene.city).map(drop),
            DriveHazard::BlockedLane => block_lane(scene, car),
            DriveHazard::HiddenPedestrian => step_out(scene, car),
        };
        if played.is_some() {
            let [kind, what, _] = hazard.words();
            (self.armed, self.played) = (None, self.played + 1);
            effects.event(kind, format!("{what}."));
        }
    }
}

fn could_stage(scene: &Scene, car: &Car, hazard: DriveHazard, section: &Section) -> bool {
    let length_m = section.line_m - section.start_m;
    match hazard {
        DriveHazard::HardBraking => length_m > 2.0 * PASSING_ROOM_M,
        DriveHazard::CutIn | DriveHazard::BlockedLane => {
            length_m > 2.0 * PASSING_ROOM_M
                && scene.city.lane_to_borrow(section, section.start_m + 10.0..section.line_m - 10.0).is_some()
        }
        DriveHazard::RedLightRunner => section.has_signal() && section.line_m < car.trip.course.goal_m,
        DriveHazard::HiddenPedestrian => {
            scene.settings.parked_percent > 0 && scene.city.streets().blind_spot(section.lane).is_some()
        }
    }
}

/// How far the car goes before firm braking has taken `speed_mps` off its speed.
fn firm_stop_m(scene: &Scene, speed_mps: f64) -> f64 {
    speed_mps * REACTION_S + speed_mps * speed_mps / (1.2 * scene.conditions.hardest_braking_mps2)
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
    let (_, place) =
        free_place(scene, car, CAR_LENGTH_M + 2.0 + 1.3 * speed_mps, speed_mps + firm_stop_m(scene, speed_mps))?;
    scene.traffic.add_car(&scene.city, place, speed_mps, 0.0, HazardRole::BrakesAt(place.along_m + speed_mps));
    Some(())
}

fn cut_in(scene: &mut Scene, car: &Car) -> Option<()> {
    let (speed_mps, along_m) = (car.vehicle.speed_mps / 2.0, car.on_course.along_m);
    let ahead_m = CAR_LENGTH_M + 2.0 + firm_stop_m(scene, speed_mps + car.vehicle.acceleration_mps2.max(0.0));
    let (section, place) = free_place(scene, car, ahead_m, PASSING_ROOM_M + scene.conditions.easy_stop_m(speed_mps))?;
    let (stretch, left_m) = scene.city.lane_to_borrow(&section, along_m + ahead_m..along_m + ahead_m + 12.0)?;
    let (is_clear, role) =
        (scene.traffic.is_clear(&stretch, 4.0, false), HazardRole::DawdlesUntil(place.along_m + 30.0));
    is_clear.then(|| scene.traffic.add_car(&scene.city, place, speed_mps, left_m, role)).map(drop)
}

fn block_lane(scene: &mut Scene, car: &Car) -> Option<()> {
    let ahead_m = PASSING_ROOM_M + firm_stop_m(scene, car.vehicle.speed_mps);
    let (section, place) =
        free_place(scene, car, ahead_m, PASSING_ROOM_M).filter(|(_, place)| place.along_m > PASSING_ROOM_M)?;
    let place_m = section.start_m + place.along_m;
    scene.city.lane_to_borrow(&section, place_m - PASSING_ROOM_M..place_m + PASSING_ROOM_M)?;
    scene.traffic.add_car(&scene.city, place, 0.0, 0.0, HazardRole::Stalled);
    Some(())
}

fn step_out(scene: &mut Scene, car: &Car) -> Option<()> {
    let (speed_mps, streets) = (car.vehicle.speed_mps, scene.city.streets());
    let least_m = HALF_LENGTH_M + 2.0 + speed_mps * HIDDEN_S + firm_stop_m(scene, speed_mps);
    let spot_m = car.on_course.along_m + least_m;
    let section = car.trip.course.section(spot_m);
    let from = streets.blind_spot(section.lane).filter(|_| scene.settings.parked_percent > 0)?;
    let passage = &streets.passages[from.passage];
    let level_m = section.start_m + scene.city.map[section.lane].path.project(passage.path.points()[1].xy()).along_m;
    let zone = passage.zone(&scene.city.map).filter(|_| (0.0..0.2 * speed_mps).contains(&(level_m - spot_m)))?;
    let is_clear = zone.stretches.iter().all(|(stretch, _)| scene.traffic.is_clear(stretch, 0.0, false));
    (is_clear && level_m < car.trip.course.goal_m)
        .then(|| scene.people.dash_out(&scene.city, &mut scene.traffic, from, BEHIND_VAN_M, zone))
}
