//! What the driven car can see of the road ahead: the car in its way, and the lines that it may not cross yet.

use super::Drive;
use super::body::{HALF_LENGTH_M, REACH_M, room_before};
use super::city::Stage;
use super::pilot::Lead;
use super::traffic::Hold;
use super::view::{DriveControl, DriveReason};
use crate::citymap::{Control, JunctionKind, Light};

/// The car aims to stop this far short of a line or a conflict.
pub const SHORT_M: f64 = 1.0;
/// Lines do not bind a car that is farther than this from its lane.
const ROADSIDE_M: f64 = 5.0;
const SAFETY_GAP_M: f64 = 2.0;
const SAFETY_TIME_S: f64 = 1.2;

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
    pub(super) fn cars_within(&self, reach_m: f64) -> impl Iterator<Item = usize> {
        let centre = self.car.pose.position;
        self.traffic
            .ids()
            .filter(move |&car| (self.traffic.pose(car).position - centre).norm_squared() < reach_m * reach_m)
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
            if !behind && !passing {
                let lead = Lead { touch_m: along_m + gap_m, speed_mps: speed_mps * alignment.max(0.0) };
                (range_m, leader) = (gap_m, Some(Leader { car, lead, alignment }));
            }
        }
        leader
    }

    /// Whether a collision with the car in the way is imminent. Lights and signs play no part.
    pub(super) fn needs_safety_brake(&self) -> bool {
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

    /// Whether a junction, a car, a bend or the destination is near enough to call for quick decisions.
    pub(super) fn is_near_anything(&self) -> bool {
        let (course, along_m, speed_mps) = (&self.trip.course, self.place.along_m, self.car.speed_mps);
        let near_m = along_m + self.conditions.easy_stop_m(speed_mps) + speed_mps + 15.0;
        let is_junction = |stage: &Stage| self.city.map[stage.junction].kind != JunctionKind::Joint;
        let current = course.stage(along_m);
        !self.place.in_lane
            || course.goal_m < near_m
            || self.leader.is_some_and(|leader| leader.lead.touch_m < near_m)
            || self.traffic.guest_frontier().is_some_and(|(_, hold)| hold.is_some())
            || current.line_ahead_m(along_m) < 0.0 && is_junction(current)
            || course.lines_ahead(along_m).take_while(|stage| stage.line_m < near_m).any(is_junction)
            || course.speed_mps(along_m + speed_mps) < 0.8 * speed_mps
    }
}
