//! What the ego car can see of the road ahead: the car in its way, and the lines that it may not cross yet.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::passing::STANDOFF_M;
use super::pilot::{Lead, STANDING_GAP_M};
use super::state::{Car, Leader};
use crate::citymap::{JunctionKind, Light, Pose, TrafficControl};
use crate::worlds::drive::body::{HALF_LENGTH_M, REACH_M, room_before};
use crate::worlds::drive::city::{Section, Turnoff};
use crate::worlds::drive::people::{Pedestrian, SLOWEST_PACE_MPS};
use crate::worlds::drive::scene::Scene;
use crate::worlds::drive::sight::Sight;
use crate::worlds::drive::traffic::WaitCause;
use crate::worlds::drive::weather::{Conditions, SLOWEST_REACTION_S};

/// The car aims to stop this far short of a line or a conflict.
pub const SHORT_M: f64 = 1.0;
/// Lines do not bind a car that is farther than this from its lane.
const ROADSIDE_M: f64 = 5.0;
const SAFETY_GAP_M: f64 = 2.0;
const SAFETY_TIME_S: f64 = 1.2;
/// The car stops for a crossing that it has overshot by less than this.
const OVERSHOOT_M: f64 = 0.8;
/// Somebody who sets out this far along the route is across before the car comes.
const FARTHEST_CROSSING_M: f64 = 300.0;
/// The longest that somebody who leaves a pavement stays hidden by parked cars.
const LONGEST_HIDDEN_S: f64 = 3.0;
const PASSING_FROM_M: f64 = 40.0;

/// What sets the car's speed, or keeps it waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveReason {
    SpeedLimit,
    Weather,
    Bend,
    CarAhead,
    RedLight,
    YellowLight,
    StopSign,
    GiveWay,
    /// There is no room beyond the junction.
    BlockedExit,
    Destination,
    Pedestrian,
    OffLane,
}

/// A stop line in sight.
#[derive(Clone, Copy, Debug)]
pub struct StopLine {
    pub section: Section,
    pub light: Option<Light>,
    pub wait_for: Option<DriveReason>,
}

impl StopLine {
    /// Where the car's centre stands when it waits there.
    pub fn stop_m(&self) -> f64 {
        self.section.line_m - HALF_LENGTH_M - SHORT_M
    }
}

impl Car {
    pub fn sees(&self, scene: &Scene, target: &Pose) -> bool {
        scene.sight().is_visible(&self.vehicle.pose, target)
    }

    /// A car is seen if either of its ends is. One that runs a red light sounds its horn, and so is known even if not.
    pub fn sees_car(&self, scene: &Scene, car: usize) -> bool {
        let pose = scene.traffic.pose(car);
        let end = |ahead_m: f64| Pose { position: pose.position + pose.direction * ahead_m, ..*pose };
        scene.traffic.is_reckless(car)
            || self.sees(scene, &end(-HALF_LENGTH_M))
            || self.sees(scene, &end(HALF_LENGTH_M))
    }

    /// The other cars within `reach_m`. Cyclists who take a car's place in a queue count as cars.
    pub fn cars_within(&self, scene: &Scene, reach_m: f64) -> impl Iterator<Item = usize> {
        let centre = self.vehicle.pose.position;
        scene
            .traffic
            .ids()
            .filter(move |&car| (scene.traffic.pose(car).position - centre).norm_squared() < reach_m * reach_m)
            .filter(|&car| !scene.traffic.is_aside(car))
    }

    pub fn watch_people(&mut self, scene: &mut Scene) {
        for id in 0..scene.people.pedestrians.len() {
            let pedestrian = &scene.people.pedestrians[id];
            if pedestrian.crossing_left_m(&scene.city).is_some() && self.sees(scene, &pedestrian.pose) {
                scene.people.pedestrians[id].seen_at_s = scene.traffic.time_s();
            }
        }
    }

    /// The nearest place that the car's centre may not pass until a pedestrian has gone by.
    pub fn crossing_ahead_m(&self, scene: &Scene) -> Option<f64> {
        let (sections, along_m) = (&self.trip.course.sections, self.on_course.along_m);
        let near =
            &sections[..sections.partition_point(|section| section.start_m < along_m + scene.conditions.sight_m)];
        let places_m =
            scene.people_in_road().filter_map(|(id, _)| scene.traffic.closures.crossing_at_m(id, near, along_m));
        places_m.filter(|place_m| self.on_course.in_lane && along_m < place_m + OVERSHOOT_M).min_by(f64::total_cmp)
    }

    /// Whether the car could stop for somebody who set out across a road now, counted from when it would see them.
    pub fn can_stop_for(&self, sight: &Sight, conditions: &Conditions, from: Turnoff, waits_at_light: bool) -> bool {
        let (course, along_m) = (&self.trip.course, self.on_course.along_m);
        let passage = &sight.city.streets().passages[from.passage];
        let near = course.sections.iter().take_while(|section| section.start_m < along_m + FARTHEST_CROSSING_M);
        let stretches = passage.zone(&sight.city.map).map_or(&[][..], |zone| &zone.stretches);
        let mut meetings = near.flat_map(|section| {
            let ahead = stretches
                .iter()
                .filter(|(stretch, _)| stretch.lies_on(section) && along_m < section.start_m + stretch.to_m);
            ahead.map(|(stretch, walked_m)| (section.start_m + stretch.from_m, walked_m))
        });
        let Some((place_m, walked_m)) = meetings.next() else { return true };
        if waits_at_light && self.vehicle.is_standing() {
            return true;
        }
        let length_m = passage.path.length_m();
        let (start_m, entry_m) = if from.end == 0 { (0.0, walked_m.start) } else { (length_m, walked_m.end) };
        let is_seen = sight.is_visible(&self.vehicle.pose, &passage.path.pose_at(start_m));
        let hidden_s = if is_seen { 0.0 } else { ((entry_m - start_m).abs() / SLOWEST_PACE_MPS).min(LONGEST_HIDDEN_S) };
        if place_m - along_m < self.emergency_stop_m(conditions, SLOWEST_REACTION_S + hidden_s) {
            return false;
        }
        // Round a blind corner, people cross only if they will be over before the car can come.
        let speed_mps = course.speed_mps(place_m).max(course.speed_mps(place_m - 15.0));
        let last_chance_m = place_m - speed_mps * SLOWEST_REACTION_S - conditions.hard_stop_m(speed_mps);
        let in_clear_air = Sight { range_m: f64::MAX, ..*sight };
        in_clear_air.is_visible(&course.pose(last_chance_m.max(along_m)), &passage.path.pose_at(entry_m))
            || last_chance_m - along_m > course.limit_mps(along_m) * length_m / SLOWEST_PACE_MPS
    }

    /// Whether a cyclist in sight rides beside this lane, ahead or level, with no cycle lane.
    pub fn has_cyclist_to_pass(&self, scene: &Scene) -> bool {
        let (along_m, section) = (self.on_course.along_m, self.trip.course.section(self.on_course.along_m));
        scene.traffic.cyclists_aside().any(|(id, theirs)| {
            theirs.lane == section.lane
                && (-4.0..PASSING_FROM_M)
                    .contains(&(section.start_m + scene.traffic.place_on_lane(id).along_m - along_m))
                && scene.city.streets().riding_kerb(section.lane).is_some_and(|kerb| !kerb.has_cycle_lane)
                && self.sees(scene, scene.traffic.pose(id))
        })
    }

    pub fn find_leader(&self, scene: &Scene) -> Option<Leader> {
        let (course, along_m) = (&self.trip.course, self.on_course.along_m);
        let (mut range_m, mut leader) = (scene.conditions.sight_m, None);
        // A car that is cutting in is in the way in both lanes.
        let poses = |car| {
            [Some(*scene.traffic.pose(car)), scene.traffic.pose_once_merged(&scene.city, car)]
                .into_iter()
                .flatten()
                .map(move |pose| (car, pose))
        };
        for (car, ref pose) in self.cars_within(scene, range_m + REACH_M).flat_map(poses) {
            let Some(gap_m) = room_before(pose, range_m, 0.0, |ahead_m| course.pose(along_m + ahead_m)) else {
                continue;
            };
            let alignment = pose.direction.dot(&course.pose(along_m + gap_m + HALF_LENGTH_M).direction);
            let speed_mps = scene.traffic.motion(car).speed_mps;
            let behind =
                gap_m == 0.0 && (pose.position - self.vehicle.pose.position).dot(&self.vehicle.pose.direction) < 0.0;
            // A car that crosses in its turn will be gone, or else the wait for it stops the ego car.
            let passing = alignment < 0.5 && speed_mps > 1.0 && scene.traffic.ego_is_queued();
            if !behind && !passing && self.sees_car(scene, car) {
                let standing_gap_m = if scene.traffic.is_stalled(car) { STANDOFF_M } else { STANDING_GAP_M };
                let lead = Lead { touch_m: along_m + gap_m, speed_mps: speed_mps * alignment.max(0.0), standing_gap_m };
                (range_m, leader) = (gap_m, Some(Leader { car, lead, alignment }));
            }
        }
        leader
    }

    /// Whether a collision with the car or a person in the way is imminent. Lights and signs play no part.
    pub fn needs_safety_brake(&self, scene: &Scene) -> bool {
        let (own, speed_mps) = (&self.vehicle.pose, self.vehicle.speed_mps);
        let is_in_path = |(_, pedestrian): (usize, &Pedestrian)| {
            let between = pedestrian.pose.position - own.position;
            let gap_m = own.direction.dot(&between) - HALF_LENGTH_M;
            own.direction.perp(&between).abs() < 1.3 && (0.0..(speed_mps * SAFETY_TIME_S).max(1.0)).contains(&gap_m)
        };
        if speed_mps > 0.0 && scene.people_in_road().any(is_in_path) {
            return true;
        }
        self.leader.is_some_and(|Leader { lead, .. }| {
            let (gap_m, closing_mps) = (lead.touch_m - self.on_course.along_m, self.vehicle.speed_mps - lead.speed_mps);
            self.on_course.in_lane && closing_mps > 0.0 && gap_m < SAFETY_GAP_M.max(closing_mps * SAFETY_TIME_S)
        })
    }

    /// The lines in sight that have a signal or a sign, or at which the car must wait.
    pub fn lines_in_sight(&self, scene: &Scene) -> impl Iterator<Item = StopLine> {
        let along_m = self.on_course.along_m;
        let ahead = self.trip.course.lines_ahead(along_m).take_while(|_| self.on_course.left_m.abs() < ROADSIDE_M);
        let lines = ahead.take_while(move |section| section.line_ahead_m(along_m) <= scene.conditions.sight_m).map(
            |&section| {
                let light = scene.city.map.signal(section.lane, scene.traffic.time_s()).map(|signal| signal.light);
                StopLine { section, light, wait_for: self.reason_to_wait(scene, &section, light) }
            },
        );
        lines.filter(|line| line.wait_for.is_some() || line.section.control != TrafficControl::Free)
    }

    fn reason_to_wait(&self, scene: &Scene, section: &Section, light: Option<Light>) -> Option<DriveReason> {
        let wait_cause = match scene.traffic.ego_frontier() {
            Some((frontier, _)) if section.start_m < frontier.start_m => return None,
            Some((frontier, wait_cause)) if section.start_m == frontier.start_m => wait_cause,
            _ => None,
        };
        match (light, wait_cause) {
            (Some(Light::Red), _) => Some(DriveReason::RedLight),
            (Some(Light::Yellow), _) => Some(DriveReason::YellowLight),
            _ if section.control == TrafficControl::Stop
                && self.on_course.in_lane
                && !scene.traffic.ego_has_stopped_for(section) =>
            {
                Some(DriveReason::StopSign)
            }
            (_, Some(WaitCause::GiveWay)) => Some(DriveReason::GiveWay),
            (_, Some(WaitCause::NoRoom)) => Some(DriveReason::BlockedExit),
            (_, Some(WaitCause::Queue)) => Some(DriveReason::CarAhead),
            (_, Some(WaitCause::Light | WaitCause::StopSign) | None) => None,
        }
    }

    /// Whether a junction, a car, a person, a bend or the destination is near enough to call for quick decisions.
    pub fn is_near_anything(&self, scene: &Scene) -> bool {
        let (course, along_m, speed_mps) = (&self.trip.course, self.on_course.along_m, self.vehicle.speed_mps);
        let near_m = along_m + scene.conditions.easy_stop_m(speed_mps) + speed_mps + 15.0;
        let is_junction = |section: &Section| scene.city.map[section.junction].kind != JunctionKind::Joint;
        let current = course.section(along_m);
        !self.on_course.in_lane
            || course.goal_m < near_m
            || scene.people_in_road().next().is_some()
            || self.passing.is_some()
            || self.has_cyclist_to_pass(scene)
            || self.leader.is_some_and(|leader| leader.lead.touch_m < near_m)
            || scene.traffic.ego_frontier().is_some_and(|(_, wait_cause)| wait_cause.is_some())
            || current.line_ahead_m(along_m) < 0.0 && is_junction(current)
            || course.lines_ahead(along_m).take_while(|section| section.line_m < near_m).any(is_junction)
            || course.speed_mps(along_m + speed_mps) < 0.8 * speed_mps
    }
}
