//! The other cars, and the cyclists.
//!
//! A car crosses a stop line only with a *claim* on the connector beyond it (`claims.rs`). Claims are ordered, and a
//! later one waits short of each conflict until the earlier has passed, so cars cannot collide. A claim is given only
//! in the order of the lane's queue and with room beyond the junction, so no wait runs in a circle.
//!
//! A step allocates nothing and searches nothing: each car finds the few that matter in two linked lists (`queues.rs`).

mod audit;
mod changing;
mod claims;
mod closures;
mod following;
mod guest;
mod queues;
mod riders;
mod spawn;
mod stunts;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::body::HALF_LENGTH_M;
use super::city::{City, LEFT_LAMP, RIGHT_LAMP, Stage};
use super::weather::Conditions;
use crate::citymap::{ConnectorId, LaneId, Pose, RoadClass, Vec2, left_of};
use crate::sim::Digest;
pub use audit::{STUCK_S, TrafficReport, audit};
use changing::Change;
pub use changing::change_length_m;
use closures::Closures;
pub use closures::{Owner, Stretch};
pub use guest::Guest;
use queues::Queues;
use riders::Rider;
pub use riders::SWERVE_M;
pub use spawn::room_for_cars;
pub use stunts::{MAX_STUNTS, Stunt};

pub const STEP_S: f64 = 0.1;
/// The driven car's place among the cars. It queues and claims like the rest, but moves by itself.
const GUEST: usize = 0;
const STANDING_MPS: f64 = 0.1;
/// Metres sideways for each metre on, as a car makes room for a cyclist and as one cuts in.
const SWERVING: f64 = 0.05;
const CUTTING_IN: f64 = 0.25;

#[derive(Clone)]
pub struct Traffic {
    /// The guest, the cyclists, the cars, room for stunts, and then a ghost for each of them (`changing.rs`).
    cars: Vec<Car>,
    riders: Vec<Rider>,
    closures: Closures,
    queues: Queues,
    conditions: Conditions,
    steps: u32,
    lane_changes: u32,
    rng: ChaCha8Rng,
    /// Cars that stray farther than the radius from the centre tend to turn back.
    home: Option<(Vec2, f64)>,
    /// By car, as of the last `locate`.
    poses: Vec<Pose>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Car {
    /// The centre's place on the odometer that its stages are measured on.
    along_m: f64,
    speed_mps: f64,
    acceleration_mps2: f64,
    /// The share of the limit that it likes to drive at.
    keenness: f64,
    top_mps: f64,
    /// From the middle of its lane, and where it is making for in this step.
    left_m: f64,
    wanted_left_m: f64,
    stunt: Option<Stunt>,
    /// Where it stops for a cyclist, for this step.
    lets_in_at_m: Option<f64>,
    /// The nearest place at which it has to stop, as things stand.
    stop_m: f64,
    hold: Option<Hold>,
    /// The time since other cars first kept it from its next claim.
    waited_s: f64,
    standing_s: f64,
    /// The line of the last stop sign that it has stopped at.
    stopped_for_m: Option<f64>,
    /// How long the guest has held a claim.
    unused_claim_s: f64,
    /// How long it still stands after a crash.
    shaken_s: f64,
    /// The exit that it would like to take from this road, which may leave another lane.
    wish: Option<ConnectorId>,
    change: Option<Change>,
}

impl Car {
    fn at(along_m: f64, keenness: f64) -> Self {
        Self { along_m, stop_m: along_m, keenness, top_mps: f64::MAX, ..Self::default() }
    }

    /// Where it is across its lane after `distance_m`, if it makes for `wanted_m`.
    fn left_after_m(&self, distance_m: f64, wanted_m: f64) -> f64 {
        let most_m = distance_m * if self.left_m.abs() > SWERVE_M { CUTTING_IN } else { SWERVING };
        self.left_m + (wanted_m - self.left_m).clamp(-most_m, most_m)
    }
}

/// Why a car that is near a line has no claim to cross it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Light,
    StopSign,
    /// The car in front has none yet.
    Queue,
    NoRoom,
    GiveWay,
}

/// How another car is moving, from which its next seconds are predicted.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    pub speed_mps: f64,
    acceleration_mps2: f64,
    /// How far it can go before a place at which it has to stop.
    room_m: f64,
}

impl Motion {
    /// The distance covered and the speed after `time_s`.
    pub fn after(&self, time_s: f64) -> (f64, f64) {
        let (speed, acceleration) = (self.speed_mps, self.acceleration_mps2);
        let moving_s = if acceleration < 0.0 { time_s.min(speed / -acceleration) } else { time_s };
        let distance_m = (speed + acceleration * moving_s / 2.0) * moving_s;
        if distance_m < self.room_m { (distance_m, speed + acceleration * moving_s) } else { (self.room_m, 0.0) }
    }
}

impl Traffic {
    /// The ids of the cyclists and the cars, which count from 1.
    pub fn ids(&self) -> std::ops::Range<usize> {
        GUEST + 1..self.poses.len()
    }

    pub fn car_ids(&self) -> std::ops::Range<usize> {
        self.rider_ids().end..self.poses.len()
    }

    pub fn easy_stop_m(&self, speed_mps: f64) -> f64 {
        self.conditions.easy_stop_m(speed_mps)
    }

    pub fn time_s(&self) -> f64 {
        f64::from(self.steps) * STEP_S
    }

    pub fn step(&mut self, city: &City, guest: Option<&Guest>) {
        self.steps += 1;
        if let Some(guest) = guest {
            self.admit(guest);
            self.reclaim_from_idle_guest();
        }
        for car in self.ids() {
            if self.is_aside(car) {
                continue;
            }
            self.play_stunt(car);
            self.consider_changing(city, car, guest);
            self.review_claims(city, car);
            if self.may_claim(city, car) {
                let last = self.queues.last_leg(car).stage;
                let exit = self.exit_for(city, car, city.map[last.exit].to);
                self.grant(car, city.stage(exit, last.end_m));
            } else {
                self.avoid_jam(city, car);
            }
        }
        if let Some(guest) = guest {
            self.claim_for_guest(city, guest);
        }
        for car in self.ids() {
            if !self.is_aside(car) {
                (self.cars[car].acceleration_mps2, self.cars[car].stop_m) = self.plan_speed(city, car, guest);
            }
        }
        for car in self.ids() {
            if !self.is_aside(car) {
                self.advance(car);
                self.carry_ghost(car);
            }
        }
        self.step_riders(city, guest);
    }

    fn advance(&mut self, id: usize) {
        let car = &mut self.cars[id];
        let motion = Motion { speed_mps: car.speed_mps, acceleration_mps2: car.acceleration_mps2, room_m: f64::MAX };
        let (distance_m, speed_mps) = motion.after(STEP_S);
        (car.shaken_s, car.lets_in_at_m) = (car.shaken_s - STEP_S, None);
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
            && along_m >= leg.stage.end_m + HALF_LENGTH_M
        {
            self.queues.finish_leg(id);
        }
    }

    fn any_exit(&mut self, city: &City, lane: LaneId) -> ConnectorId {
        self.pick_exit(city, city.drivable_exits(lane), |_, _| true).expect("a drivable lane has an exit")
    }

    /// A cyclist keeps to the kerb lanes of town streets where there is the choice.
    fn exit_for(&mut self, city: &City, id: usize, lane: LaneId) -> ConnectorId {
        let suits = |_: &Self, exit: ConnectorId| suits_cyclists(city, city.map[exit].to);
        let preferred = self.is_rider(id).then(|| self.pick_exit(city, city.drivable_exits(lane), suits)).flatten();
        preferred.unwrap_or_else(|| self.any_exit(city, lane))
    }

    /// A weighted draw among those of `exits` that are `open`.
    fn pick_exit(
        &mut self,
        city: &City,
        exits: impl Iterator<Item = ConnectorId> + Clone,
        open: impl Fn(&Self, ConnectorId) -> bool,
    ) -> Option<ConnectorId> {
        let draw: f64 = self.rng.random();
        let end_of = |lane: LaneId| city.map[lane].path.points().last().map_or(Vec2::zeros(), |point| point.xy());
        let weight = |exit: ConnectorId| {
            let strays = self.home.is_some_and(|(centre, radius_m)| {
                let from_home_m = |lane| (end_of(lane) - centre).norm();
                from_home_m(city.map[exit].to) > radius_m.max(from_home_m(city.map[exit].from))
            });
            let jammed = self.queues.queue_length(city.map[exit].to) > city.capacity(city.map[exit].to) / 2 + 1;
            city.appeal(exit) * if strays || jammed { 0.1 } else { 1.0 }
        };
        let exits = exits.filter(|&exit| open(self, exit));
        let mut left = draw * exits.clone().map(weight).sum::<f64>();
        let drawn = exits.clone().find(|&exit| {
            left -= weight(exit);
            left < 0.0
        });
        drawn.or_else(|| exits.last())
    }

    /// Works out where every car is. Stepping needs that only to react to a guest.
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
        let pose = self.across(city, id, along_m, self.stage_at(id, along_m).pose(&city.map, along_m));
        if car.left_m == 0.0 {
            return pose;
        }
        let (left, left_m) =
            (left_of(pose.direction), car.left_after_m(distance_m, car.left_m.clamp(-SWERVE_M, SWERVE_M)));
        let slope = CUTTING_IN * (left_m.clamp(-SWERVE_M, SWERVE_M) - left_m).clamp(-1.0, 1.0);
        Pose { position: pose.position + left * left_m, direction: (pose.direction + left * slope).normalize(), ..pose }
    }

    fn stage_at(&self, car: usize, along_m: f64) -> &Stage {
        if let Some(stage) = self.aside(car) {
            return stage;
        }
        let leg = self.queues.legs(car).map(|id| &self.queues[id]).find(|leg| along_m <= leg.stage.end_m);
        &leg.unwrap_or_else(|| self.queues.last_leg(car)).stage
    }

    pub fn motion(&self, id: usize) -> Motion {
        let car = &self.cars[id];
        let room_m =
            (car.stop_m - car.along_m).max(car.speed_mps.powi(2) / (2.0 * self.conditions.hardest_braking_mps2));
        Motion { speed_mps: car.speed_mps, acceleration_mps2: car.acceleration_mps2, room_m }
    }

    pub fn lamps(&self, city: &City, id: usize) -> u8 {
        let car = &self.cars[id];
        let braking = car.acceleration_mps2 < -0.5 || car.speed_mps < STANDING_MPS;
        if self.is_stalled(id) {
            return LEFT_LAMP + RIGHT_LAMP;
        }
        let turning = self.stage_at(id, car.along_m).indicator(&city.map, car.along_m);
        u8::from(braking) + car.change.map_or(turning, |change| if change.to_left { LEFT_LAMP } else { RIGHT_LAMP })
    }

    /// Stops a car that has been hit.
    pub fn halt(&mut self, id: usize) {
        let car = &mut self.cars[id];
        (car.speed_mps, car.acceleration_mps2, car.shaken_s) = (0.0, 0.0, car.shaken_s.max(3.0));
        if self.is_reckless(id) {
            self.end_stunt(id);
        }
    }

    #[cfg(test)]
    pub fn strand(&mut self, id: usize) {
        self.cars[id].shaken_s = f64::MAX;
    }

    pub fn fingerprint(&self, digest: &mut Digest) {
        digest.numbers(self.cars.iter().map(|car| &car.along_m));
    }
}

fn suits_cyclists(city: &City, lane: LaneId) -> bool {
    let road = &city.map[city.map[lane].road];
    road.class <= RoadClass::Primary && !road.tunnel && road.lanes[0] == lane
}
