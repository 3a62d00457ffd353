//! What the ego car consists of: the vehicle, its trip, its driver and its referee.

use super::course::{CoursePosition, LANE_REACH_M, Swing};
use super::pilot::{ACCELERATION_MPS2, Lead, Manoeuvre, ManualInput};
use super::trip::{Branch, Trip};
use super::vehicle::Vehicle;
use crate::citymap::{LaneId, Route};
use crate::sim::{Assist, Briefing, Outcome};
use crate::worlds::drive::city::{City, Stretch};
use crate::worlds::drive::referee::{Referee, StyleMetrics};
use crate::worlds::drive::scene::{STEPS_PER_SECOND, Scene};
use crate::worlds::drive::weather::Conditions;

pub const ARRIVED_WITHIN_M: f64 = 5.0;

#[derive(Clone)]
pub struct Car {
    pub vehicle: Vehicle,
    pub trip: Trip,
    pub on_course: CoursePosition,
    /// It rises with every change of route, so that a page is sent the new one.
    pub route_revision: u64,
    pub driver: Driver,
    pub assist: Assist,
    pub briefing: Briefing,
    pub leader: Option<Leader>,
    pub shortcuts: Option<Shortcuts>,
    pub passing: Option<Pass>,
    pub referee: Referee,
    pub style: StyleMetrics,
    pub standing_steps: u32,
    /// How many steps a person has driven.
    pub hand_steps: u32,
    /// The last step at which the safety brake acted.
    pub safety_brake_step: Option<u32>,
    /// Whether the brain is asked again at once.
    pub must_reconsider: bool,
    pub arrived: bool,
}

#[derive(Clone, Copy)]
pub enum Driver {
    /// The brain drives the manoeuvre that it last picked, if any.
    Brain(Option<Manoeuvre>),
    Person(ManualInput),
}

/// The nearest car that the course runs into.
#[derive(Clone, Copy, Debug)]
pub struct Leader {
    pub car: usize,
    pub lead: Lead,
    /// The cosine of the angle between its heading and the course's.
    pub alignment: f64,
}

/// How much sooner the destination is reached from the lanes to the left and right of `lane`; `None` if not at all.
/// Routing is too dear to repeat for every decision.
#[derive(Clone, Copy, Debug)]
pub struct Shortcuts {
    pub lane: LaneId,
    pub revision: u64,
    pub saved_s: [Option<f64>; 2],
}

/// A way round a broken-down car.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub car: usize,
    pub swing: Swing,
    /// Traffic keeps out of these: the borrowed lane, and the own lane behind the obstruction.
    pub stretches: [Stretch; 2],
    pub is_clear: bool,
}

impl Car {
    /// At rest at the start of the first of `routes`.
    pub fn new(city: &City, conditions: &Conditions, assist: Assist, routes: Vec<Route>) -> Self {
        let start = routes[0].start;
        let (pose, branch) = (city.map.pose(start), Branch { kept: &[], lane_start_m: 0.0, car_m: start.along_m });
        let trip = Trip::new(city, conditions, &branch, routes, 0, 0.0);
        Self {
            vehicle: Vehicle::at_rest(pose),
            on_course: trip.course.locate(&pose, start.along_m, LANE_REACH_M),
            trip,
            route_revision: 0,
            driver: Driver::Brain(None),
            assist,
            briefing: Briefing::Advice,
            leader: None,
            shortcuts: None,
            passing: None,
            referee: Referee::new(&city.map, start.lane, pose),
            style: StyleMetrics::default(),
            standing_steps: 0,
            hand_steps: 0,
            safety_brake_step: None,
            must_reconsider: false,
            arrived: false,
        }
    }

    pub fn remaining_m(&self) -> f64 {
        let along_route_m = (self.trip.course.goal_m - self.on_course.along_m).max(0.0);
        if self.on_course.in_lane { along_route_m } else { along_route_m.max(self.to_flag_m()) }
    }

    pub fn share_done(&self) -> f64 {
        if self.arrived { 1.0 } else { (1.0 - self.remaining_m() / self.trip.length_m.max(1.0)).clamp(0.0, 1.0) }
    }

    /// The straight distance to the destination.
    fn to_flag_m(&self) -> f64 {
        (self.trip.course.pose(self.trip.course.goal_m).beside(0.0) - self.vehicle.pose.beside(0.0)).norm()
    }

    /// A brain that keeps to its route has not arrived where that only passes near the destination.
    pub fn is_at_destination(&self) -> bool {
        let is_on_route = self.on_course.in_lane && matches!(self.driver, Driver::Brain(_));
        let along_route_m = (self.trip.course.goal_m - self.on_course.along_m).abs();
        (if is_on_route { along_route_m } else { self.to_flag_m() }) <= ARRIVED_WITHIN_M
    }

    /// The speed that the car can have after `time_s`, if it drives on within the limit.
    pub fn top_speed_within_mps(&self, time_s: f64) -> f64 {
        let (course, along_m, now_mps) = (&self.trip.course, self.on_course.along_m, self.vehicle.speed_mps.max(0.0));
        let allowed_mps = course.speed_mps(along_m).max(course.speed_mps(along_m + now_mps * time_s));
        allowed_mps.clamp(now_mps, now_mps + ACCELERATION_MPS2 * time_s)
    }

    /// How far the car goes if it drives on for `reaction_s`, gaining speed where it may, and then brakes hard.
    pub fn emergency_stop_m(&self, conditions: &Conditions, reaction_s: f64) -> f64 {
        let then_mps = self.top_speed_within_mps(reaction_s);
        let gain_mps = then_mps - self.vehicle.speed_mps.max(0.0);
        then_mps * reaction_s - gain_mps * gain_mps / (2.0 * ACCELERATION_MPS2) + conditions.hard_stop_m(then_mps)
    }

    pub fn is_settled_in_lane(&self) -> bool {
        self.on_course.in_lane && self.on_course.reach_m <= LANE_REACH_M && self.passing.is_none()
    }

    /// How long the car has stood still.
    pub fn standing_s(&self) -> f64 {
        f64::from(self.standing_steps) / f64::from(STEPS_PER_SECOND)
    }

    /// How the trip has ended, if it has.
    pub fn ending(&self, scene: &Scene) -> Option<Outcome> {
        // Someone who drives for themselves may take as long as they like.
        let late = scene.time_s() > self.trip.deadline_s && self.hand_steps == 0;
        if self.arrived { Some(Outcome::Arrived) } else { late.then_some(Outcome::Timeout) }
    }
}
