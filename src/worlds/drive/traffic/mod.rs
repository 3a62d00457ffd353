//! The other cars, and the cyclists.
//!
//! A car crosses a stop line only with a *claim* on the connector beyond it (`claims.rs`). Claims are ordered, and a
//! later one waits short of each conflict until the earlier has passed, so cars cannot collide. A claim is given only
//! in the order of the lane's queue and with room beyond the junction, so no wait runs in a circle.
//!
//! A step allocates nothing and searches nothing: each car finds the few that matter in two linked lists (`queues.rs`).

mod changing;
mod claims;
mod closures;
mod cyclists;
mod ego;
mod exits;
mod following;
mod hazards;
mod queues;
mod spawn;
mod state;

use super::body::HALF_LENGTH_M;
use super::city::{City, LEFT_LAMP, RIGHT_LAMP, Section, Stretch};
use crate::citymap::{Pose, left_of};
use crate::sim::Digest;
pub use changing::change_length_m;
pub use closures::Owner;
pub use hazards::MAX_HAZARDS;
pub use spawn::room_for_cars;
use state::{CUTTING_IN, EGO, Motion, STANDING_MPS};
pub use state::{EgoCar, HazardRole, STEP_S, SWERVE_M, Traffic, WaitCause};

/// The ego car has to see, ask a brain and get its answer before it brakes.
const EGO_WARNING_S: f64 = 1.2;

impl Traffic {
    /// The ids of the cyclists and the cars, which count from 1.
    pub fn ids(&self) -> std::ops::Range<usize> {
        EGO + 1..self.poses.len()
    }

    pub fn car_ids(&self) -> std::ops::Range<usize> {
        self.cyclist_ids().end..self.poses.len()
    }

    pub fn easy_stop_m(&self, speed_mps: f64) -> f64 {
        self.conditions.easy_stop_m(speed_mps)
    }

    pub fn time_s(&self) -> f64 {
        f64::from(self.steps) * STEP_S
    }

    pub fn step(&mut self, city: &City, ego: Option<&EgoCar>) {
        self.steps += 1;
        if let Some(ego) = ego {
            self.admit(ego);
            self.reclaim_from_idle_ego();
        }
        for car in self.ids() {
            if self.is_aside(car) {
                continue;
            }
            self.play_role(car, ego);
            self.consider_changing(city, car, ego);
            self.review_claims(city, car);
            if self.may_claim(city, car) {
                self.grant_and_go_on(city, car);
            } else {
                self.avoid_jam(city, car);
            }
        }
        if let Some(ego) = ego {
            self.claim_for_ego(city, ego);
        }
        for car in self.ids() {
            if !self.is_aside(car) {
                (self.cars[car].acceleration_mps2, self.cars[car].stop_m) = self.plan_speed(city, car, ego);
            }
        }
        for car in self.ids() {
            if !self.is_aside(car) {
                self.advance(car);
                self.carry_ghost(car);
            }
        }
        self.step_cyclists(city, ego);
    }

    fn advance(&mut self, id: usize) {
        let car = &mut self.cars[id];
        let motion = Motion { speed_mps: car.speed_mps, acceleration_mps2: car.acceleration_mps2, room_m: f64::MAX };
        let (distance_m, speed_mps) = motion.after(STEP_S);
        (car.halted_s, car.lets_in_at_m) = (car.halted_s - STEP_S, None);
        if car.left_m != 0.0 || car.wanted_left_m != 0.0 {
            (car.left_m, car.wanted_left_m) = (car.left_after_m(distance_m.max(0.0), car.wanted_left_m), 0.0);
        }
        self.move_to(id, self.cars[id].along_m + distance_m, speed_mps.max(0.0));
    }

    #[inline(always)]
    fn move_to(&mut self, id: usize, along_m: f64, speed_mps: f64) {
        let car = &mut self.cars[id];
        (car.along_m, car.speed_mps) = (along_m, speed_mps);
        car.standing_s = if speed_mps < STANDING_MPS { car.standing_s + STEP_S } else { 0.0 };
        while let leg = self.queues.first_leg(id)
            && leg.claimed
            && along_m >= leg.section.end_m + HALF_LENGTH_M
        {
            self.queues.finish_leg(id);
        }
    }

    /// Works out where every car is. Stepping needs that only to react to an ego car.
    pub fn locate(&mut self, city: &City) {
        for car in self.ids() {
            self.poses[car] = self.pose_after(city, car, 0.0);
        }
    }

    pub fn pose(&self, car: usize) -> &Pose {
        &self.poses[car]
    }

    /// Where a car will be once it has gone `distance_m`. For a cyclist, the middle of the lane.
    pub fn pose_after(&self, city: &City, id: usize, distance_m: f64) -> Pose {
        let (car, along_m) = (&self.cars[id], self.cars[id].along_m + distance_m);
        let pose = self.across(city, id, along_m, self.section_at(id, along_m).pose(&city.map, along_m));
        if car.left_m == 0.0 {
            return pose;
        }
        let (left, left_m) =
            (left_of(pose.direction), car.left_after_m(distance_m, car.left_m.clamp(-SWERVE_M, SWERVE_M)));
        let slope = CUTTING_IN * (left_m.clamp(-SWERVE_M, SWERVE_M) - left_m).clamp(-1.0, 1.0);
        Pose { position: pose.position + left * left_m, direction: (pose.direction + left * slope).normalize(), ..pose }
    }

    /// For a car that is cutting in, its pose in the lane that it is making for.
    pub fn pose_once_merged(&self, city: &City, id: usize) -> Option<Pose> {
        let car = &self.cars[id];
        car.is_cutting_in().then(|| self.section_at(id, car.along_m).pose(&city.map, car.along_m))
    }

    #[inline(always)]
    fn section_at(&self, car: usize, along_m: f64) -> &Section {
        if let Some(section) = self.aside(car) {
            return section;
        }
        let leg = self.queues.legs(car).map(|id| &self.queues[id]).find(|leg| along_m <= leg.section.end_m);
        &leg.unwrap_or_else(|| self.queues.last_leg(car)).section
    }

    pub fn motion(&self, id: usize) -> Motion {
        let car = &self.cars[id];
        let room_m =
            (car.stop_m - car.along_m).max(car.speed_mps.powi(2) / (2.0 * self.conditions.hardest_braking_mps2));
        Motion { speed_mps: car.speed_mps, acceleration_mps2: car.acceleration_mps2, room_m }
    }

    /// Whether nobody is in a stretch, and all who are coming could stop short of it gently after `warning_s`.
    pub fn is_clear(&self, stretch: &Stretch, warning_s: f64, counts_ego: bool) -> bool {
        let keeps_out = |id: usize, section: &Section| {
            let (into_m, speed_mps) = (self.cars[id].along_m - section.start_m, self.cars[id].speed_mps);
            let warning_s = if id == EGO { warning_s + EGO_WARNING_S } else { warning_s };
            !stretch.lies_on(section)
                || id == EGO && !counts_ego
                || into_m > stretch.to_m
                || into_m + self.easy_stop_m(speed_mps) + speed_mps * warning_s + 0.2 < stretch.from_m
        };
        self.queues.queue(stretch.lane).all(|leg| keeps_out(leg.car(), &self.queues[leg].section))
            && self.cyclists_aside().all(|(id, section)| keeps_out(id, section))
    }

    pub fn lamps(&self, city: &City, id: usize) -> u8 {
        let car = &self.cars[id];
        let braking = car.acceleration_mps2 < -0.5 || car.speed_mps < STANDING_MPS;
        if self.is_stalled(id) {
            return LEFT_LAMP + RIGHT_LAMP;
        }
        let turning = self.section_at(id, car.along_m).indicator(&city.map, car.along_m);
        u8::from(braking) + car.change.map_or(turning, |change| if change.to_left { LEFT_LAMP } else { RIGHT_LAMP })
    }

    /// Stops a car that has been hit.
    pub fn halt(&mut self, id: usize) {
        let car = &mut self.cars[id];
        (car.speed_mps, car.acceleration_mps2, car.halted_s) = (0.0, 0.0, car.halted_s.max(3.0));
        if self.is_reckless(id) {
            self.end_role(id);
        }
    }

    #[cfg(test)]
    pub fn strand(&mut self, id: usize) {
        self.cars[id].halted_s = f64::MAX;
    }

    pub fn fingerprint(&self, digest: &mut Digest) {
        digest.numbers(self.cars.iter().map(|car| &car.along_m));
    }
}
