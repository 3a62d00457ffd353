//! What the driven car can see of the road ahead: the car in its way, and the lines that it may not cross yet.

use super::Drive;
use super::body::{HALF_LENGTH_M, REACH_M, room_before};
use super::city::Stage;
use super::passing::STANDOFF_M;
use super::people::Walker;
use super::pilot::{Lead, STANDING_GAP_M};
use super::traffic::Hold;
use super::view::{DriveControl, DriveReason};
use crate::citymap::{Control, JunctionKind, Light};

/// The car aims to stop this far short of a line or a conflict.
pub const SHORT_M: f64 = 1.0;
/// Lines do not bind a car that is farther than this from its lane.
const ROADSIDE_M: f64 = 5.0;
const SAFETY_GAP_M: f64 = 2.0;
const SAFETY_TIME_S: f64 = 1.2;
/// Somebody in the road is remembered this long after being seen.
const MEMORY_S: f64 = 2.0;
/// The car stops for a crossing that it has overshot by less than this.
const OVERSHOOT_M: f64 = 0.8;
const PASSING_FROM_M: f64 = 40.0;

/// The nearest car that the course runs into.
#[derive(Clone, Copy, Debug)]
pub struct Leader {
    pub car: usize,
    pub lead: Lead,
    /// The cosine of the angle between its heading and the course's.
    pub alignment: f64,
}

/// A stop line in sight.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub stage: Stage,
    pub light: Option<Light>,
    pub wait_for: Option<DriveReason>,
}

impl Line {
    /// Where the car's centre stands when it waits there.
    pub fn stop_m(&self) -> f64 {
        self.stage.line_m - HALF_LENGTH_M - SHORT_M
    }
}

impl From<Control> for DriveControl {
    fn from(control: Control) -> Self {
        match control {
            Control::Free => Self::None,
            Control::GiveWay => Self::GiveWay,
            Control::Stop => Self::Stop,
            Control::Signal { .. } => Self::Signal,
        }
    }
}

impl Drive {
    /// Cyclists who take a car's place count as cars.
    pub(super) fn cars_within(&self, reach_m: f64) -> impl Iterator<Item = usize> {
        let centre = self.car.pose.position;
        self.traffic
            .ids()
            .filter(move |&car| (self.traffic.pose(car).position - centre).norm_squared() < reach_m * reach_m)
            .filter(|&car| !self.traffic.is_aside(car))
    }

    pub(super) fn watch_people(&mut self) {
        for id in 0..self.people.walkers.len() {
            let walker = &self.people.walkers[id];
            if walker.crossing_left_m(&self.city).is_some() && self.sees(&walker.pose) {
                self.people.walkers[id].seen_at_s = self.traffic.time_s();
            }
        }
    }

    /// Those whom the driver knows to be in a road.
    pub(super) fn people_in_road(&self) -> impl Iterator<Item = (usize, &Walker)> {
        let since_s = self.traffic.time_s() - MEMORY_S;
        self.people.walkers.iter().enumerate().filter(move |(_, walker)| walker.seen_at_s > since_s)
    }

    /// The nearest place that the car's centre may not pass until a pedestrian has gone by.
    pub(super) fn crossing_ahead_m(&self) -> Option<f64> {
        let (stages, along_m) = (&self.trip.course.stages, self.place.along_m);
        let near = &stages[..stages.partition_point(|stage| stage.start_m < along_m + self.conditions.sight_m)];
        let places_m = self.people_in_road().filter_map(|(id, _)| self.traffic.crossing_at_m(id, near, along_m));
        places_m.filter(|place_m| self.place.in_lane && along_m < place_m + OVERSHOOT_M).min_by(f64::total_cmp)
    }

    /// Whether a cyclist in sight rides beside this lane, ahead or level, with no cycle lane.
    pub(super) fn has_cyclist_to_pass(&self) -> bool {
        let (along_m, stage) = (self.place.along_m, self.trip.course.stage(self.place.along_m));
        self.traffic.riders_aside().any(|(id, theirs)| {
            theirs.lane == stage.lane
                && (-4.0..PASSING_FROM_M).contains(&(stage.start_m + self.traffic.place_on_lane(id).along_m - along_m))
                && self.city.streets().riding_kerb(stage.lane).is_some_and(|kerb| !kerb.has_cycle_lane)
                && self.sees(self.traffic.pose(id))
        })
    }

    pub(super) fn find_leader(&self) -> Option<Leader> {
        let (course, along_m) = (&self.trip.course, self.place.along_m);
        let (mut range_m, mut leader) = (self.conditions.sight_m, None);
        for car in self.cars_within(range_m + REACH_M) {
            let pose = self.traffic.pose(car);
            let Some(gap_m) = room_before(pose, range_m, 0.0, |ahead_m| course.pose(along_m + ahead_m)) else {
                continue;
            };
            let alignment = pose.direction.dot(&course.pose(along_m + gap_m + HALF_LENGTH_M).direction);
            let speed_mps = self.traffic.motion(car).speed_mps;
            let behind = gap_m == 0.0 && (pose.position - self.car.pose.position).dot(&self.car.pose.direction) < 0.0;
            // A car that crosses in its turn will be gone, or else the wait for it stops the driven car.
            let passing = alignment < 0.5 && speed_mps > 1.0 && self.traffic.guest_is_queued();
            if !behind && !passing && self.sees_car(car) {
                let standing_gap_m = if self.traffic.is_stalled(car) { STANDOFF_M } else { STANDING_GAP_M };
                let lead = Lead { touch_m: along_m + gap_m, speed_mps: speed_mps * alignment.max(0.0), standing_gap_m };
                (range_m, leader) = (gap_m, Some(Leader { car, lead, alignment }));
            }
        }
        leader
    }

    /// Whether a collision with the car or a person in the way is imminent. Lights and signs play no part.
    pub(super) fn needs_safety_brake(&self) -> bool {
        let (own, speed_mps) = (&self.car.pose, self.car.speed_mps);
        let is_in_path = |(_, walker): (usize, &Walker)| {
            let between = walker.pose.position - own.position;
            let gap_m = own.direction.dot(&between) - HALF_LENGTH_M;
            own.direction.perp(&between).abs() < 1.3 && (0.0..(speed_mps * SAFETY_TIME_S).max(1.0)).contains(&gap_m)
        };
        if speed_mps > 0.0 && self.people_in_road().any(is_in_path) {
            return true;
        }
        self.leader.is_some_and(|Leader { lead, .. }| {
            let (gap_m, closing_mps) = (lead.touch_m - self.place.along_m, self.car.speed_mps - lead.speed_mps);
            self.place.in_lane && closing_mps > 0.0 && gap_m < SAFETY_GAP_M.max(closing_mps * SAFETY_TIME_S)
        })
    }

    /// The lines in sight that have a signal or a sign, or at which the car must wait.
    pub(super) fn lines_in_sight(&self) -> impl Iterator<Item = Line> {
        let along_m = self.place.along_m;
        let ahead = self.trip.course.lines_ahead(along_m).take_while(|_| self.place.left_m.abs() < ROADSIDE_M);
        let lines =
            ahead.take_while(move |stage| stage.line_ahead_m(along_m) <= self.conditions.sight_m).map(|&stage| {
                let light = self.city.map.signal(stage.lane, self.traffic.time_s()).map(|signal| signal.light);
                Line { stage, light, wait_for: self.reason_to_wait(&stage, light) }
            });
        lines.filter(|line| line.wait_for.is_some() || line.stage.control != Control::Free)
    }

    fn reason_to_wait(&self, stage: &Stage, light: Option<Light>) -> Option<DriveReason> {
        let hold = match self.traffic.guest_frontier() {
            Some((frontier, _)) if stage.start_m < frontier.start_m => return None,
            Some((frontier, hold)) if stage.start_m == frontier.start_m => hold,
            _ => None,
        };
        match (light, hold) {
            (Some(Light::Red), _) => Some(DriveReason::RedLight),
            (Some(Light::Yellow), _) => Some(DriveReason::YellowLight),
            _ if stage.control == Control::Stop && self.place.in_lane && !self.traffic.guest_has_stopped_for(stage) => {
                Some(DriveReason::StopSign)
            }
            (_, Some(Hold::GiveWay)) => Some(DriveReason::GiveWay),
            (_, Some(Hold::NoRoom)) => Some(DriveReason::BlockedExit),
            (_, Some(Hold::Queue)) => Some(DriveReason::CarAhead),
            (_, Some(Hold::Light | Hold::StopSign) | None) => None,
        }
    }

    /// Whether a junction, a car, a person, a bend or the destination is near enough to call for quick decisions.
    pub(super) fn is_near_anything(&self) -> bool {
        let (course, along_m, speed_mps) = (&self.trip.course, self.place.along_m, self.car.speed_mps);
        let near_m = along_m + self.conditions.easy_stop_m(speed_mps) + speed_mps + 15.0;
        let is_junction = |stage: &Stage| self.city.map[stage.junction].kind != JunctionKind::Joint;
        let current = course.stage(along_m);
        !self.place.in_lane
            || course.goal_m < near_m
            || self.people_in_road().next().is_some()
            || self.passing.is_some()
            || self.has_cyclist_to_pass()
            || self.leader.is_some_and(|leader| leader.lead.touch_m < near_m)
            || self.traffic.guest_frontier().is_some_and(|(_, hold)| hold.is_some())
            || current.line_ahead_m(along_m) < 0.0 && is_junction(current)
            || course.lines_ahead(along_m).take_while(|stage| stage.line_m < near_m).any(is_junction)
            || course.speed_mps(along_m + speed_mps) < 0.8 * speed_mps
    }
}
