//! One step of a drive: the driven car at every step, and traffic and the referee at every third.

use super::body::{REACH_M, touch};
use super::referee::Sighting;
use super::traffic::Guest;
use super::vehicle::{Controls, Vehicle};
use super::{ARRIVED_WITHIN_M, Drive, Driver, STEPS_PER_SECOND};
use crate::citymap::Pose;
use crate::sim::{Assist, Effects, Outcome};

const STEP_S: f64 = 1.0 / STEPS_PER_SECOND as f64;
const STEPS_PER_TRAFFIC_STEP: u32 = 3;
const ARRIVED_MPS: f64 = 0.5;
/// The referee is shown everybody who is this near.
const WATCHED_M: f64 = 13.0;
/// Somebody with less than this left of a crossing is off the road.
const LAST_STEPS_M: f64 = 2.5;
/// The safety brake has to let go for this long before its next action counts as another.
const SAME_BRAKING_STEPS: u32 = STEPS_PER_SECOND;

impl Drive {
    pub(super) fn advance(&mut self, effects: &mut Effects) {
        if self.steps == 0 {
            self.notice().into_iter().for_each(|notice| effects.event("notice", notice));
        }
        self.steps += 1;
        let controls = self.controls(effects);
        self.car.drive(controls, &self.conditions, STEP_S);
        self.place = self.trip.course.place(
            &self.car.pose,
            self.place.along_m + self.car.speed_mps * STEP_S,
            self.place.reach_m,
        );
        self.car.pose.z = if self.place.in_lane { self.place.z } else { self.referee.ground_m };
        self.standing_steps = if self.car.is_standing() { self.standing_steps + 1 } else { 0 };
        if let Some(leader) = &mut self.leader {
            leader.lead.touch_m += leader.lead.speed_mps * STEP_S;
        }
        if self.steps.is_multiple_of(STEPS_PER_TRAFFIC_STEP) {
            self.move_traffic();
            self.judge(effects);
            self.follow_pass(effects);
            self.play_hazard(effects);
            self.watch_people();
            self.leader = self.find_leader();
            self.look_for_shortcuts();
        }
        if self.steps.is_multiple_of(STEPS_PER_SECOND) {
            self.navigate(effects);
        }
        let at_goal = self.place.in_lane && (self.trip.course.goal_m - self.place.along_m).abs() <= ARRIVED_WITHIN_M;
        self.arrived = at_goal && self.car.speed_mps.abs() < ARRIVED_MPS;
        self.ending().into_iter().for_each(|outcome| effects.end(outcome));
    }

    pub(super) fn ending(&self) -> Option<Outcome> {
        // Someone who drives for themselves may take as long as they like.
        let late = self.time_s() > self.trip.deadline_s && self.hand_steps == 0;
        if self.arrived { Some(Outcome::Arrived) } else { late.then_some(Outcome::Timeout) }
    }

    fn controls(&mut self, effects: &mut Effects) -> Controls {
        let braking = Controls {
            acceleration_mps2: -self.conditions.hardest_braking_mps2,
            steer: self.car.steer,
            reverse: false,
        };
        let wanted = match &self.driver {
            Driver::Person(hands) => {
                self.hand_steps += 1;
                effects.driven_by_hand();
                return hands.controls(&self.car);
            }
            // Until its first answer the car coasts.
            Driver::Brain(None) => Controls { acceleration_mps2: -self.car.speed_mps.clamp(-1.0, 1.0), ..braking },
            Driver::Brain(Some(manoeuvre)) => {
                let lead = self.leader.map(|leader| leader.lead);
                manoeuvre.controls(&self.car, self.place.along_m, &self.trip.course, lead, &self.conditions, STEP_S)
            }
        };
        if self.assist == Assist::Open || !self.needs_safety_brake() {
            return wanted;
        }
        if self.safety_brake_step.replace(self.steps).is_none_or(|last| self.steps - last > SAME_BRAKING_STEPS) {
            self.referee.counters.safety_brakes += 1;
            effects.event("safety_brake", "The safety brake acted to prevent a collision.");
        }
        Controls { steer: wanted.steer, ..braking }
    }

    pub(super) fn move_traffic(&mut self) {
        let guest = Guest {
            pose: self.car.pose,
            speed_mps: self.car.speed_mps,
            along_m: self.place.in_lane.then_some(self.place.along_m),
            settled: self.is_settled_in_lane(),
            stages: &self.trip.course.stages,
            goal_m: self.trip.course.goal_m,
        };
        self.traffic.step(&self.city, Some(&guest));
        self.traffic.locate(&self.city);
        self.people.step(&self.city, &mut self.traffic, Some(&guest));
    }

    /// Shows the referee the car, and stops whatever has collided.
    fn judge(&mut self, effects: &mut Effects) {
        let (before, now) = (self.referee.last_pose(), self.car.pose);
        let sighting = Sighting { pose: now, speed_mps: self.car.speed_mps };
        self.referee.look(&self.city.map, sighting, self.traffic.time_s(), effects);
        let other = |car| Sighting { pose: *self.traffic.pose(car), speed_mps: self.traffic.motion(car).speed_mps };
        let in_lanes = self.traffic.ids().filter(|&car| !self.traffic.is_aside(car));
        self.referee.judge_lane_change(&self.city.map, in_lanes.map(other), effects);
        let mut blocked = self.referee.hits_building(&self.city.map, effects);
        // The car may drive out of a collision, but not farther in.
        let nears = |pose: &Pose| (pose.position - now.position).norm() < (pose.position - before.position).norm();
        let touched = |(_, pose): &(usize, &Pose)| touch(&now, pose, 0.0);
        let parked =
            self.parked_cars(now.position, now.position, REACH_M / 2.0).filter(touched).min_by_key(|bay| bay.0);
        if let Some((bay, pose)) = parked.map(|(bay, pose)| (bay, *pose)) {
            blocked |= self.referee.hits_parked_car(bay, &pose, effects) && nears(&pose);
        }
        for id in 0..self.people.walkers.len() {
            let walker = &self.people.walkers[id];
            if (walker.pose.position - now.position).norm_squared() > WATCHED_M * WATCHED_M {
                continue;
            }
            let is_in_road = walker.crossing_left_m(&self.city).is_some_and(|left_m| left_m > LAST_STEPS_M);
            let person = Sighting { pose: walker.pose, speed_mps: walker.speed_mps };
            if self.referee.hits_pedestrian(id, person, is_in_road, effects) && nears(&person.pose) {
                self.people.knock_down(id);
                blocked = true;
            }
        }
        for car in self.traffic.ids() {
            let pose = *self.traffic.pose(car);
            if (pose.position - now.position).norm_squared() > WATCHED_M * WATCHED_M {
                continue;
            }
            let speed_mps = self.traffic.motion(car).speed_mps;
            if self.traffic.is_rider(car) {
                let pose = self.traffic.rider_pose(&self.city, car, &pose);
                if self.referee.hits_cyclist(car, Sighting { pose, speed_mps }, effects) {
                    blocked |= nears(&pose);
                    self.traffic.halt(car);
                }
            } else if self.referee.hits_car(car, Sighting { pose, speed_mps }, effects) {
                blocked |= nears(&pose);
                if speed_mps * pose.direction.dot(&(now.position - pose.position)) > 0.0 {
                    self.traffic.halt(car);
                }
            }
        }
        if blocked {
            self.car = Vehicle { steer: self.car.steer, ..Vehicle::at_rest(before) };
            self.referee.car_was_put(before);
            self.place =
                self.trip.course.place(&before, self.place.along_m - sighting.speed_mps * 0.1, self.place.reach_m);
        }
    }
}
