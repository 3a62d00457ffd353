//! Cyclists. Through junctions and where there is no room beside the lane, one takes a car's place in the queues. On a
//! straight run it moves *aside*, out of the queues, lets the cars by, and waits at the end of the run for a gap.

use super::following::crowding;
use super::{GUEST, Guest, Motion, STANDING_MPS, STEP_S, Traffic};
use crate::citymap::{CAR_LENGTH_M, LanePosition, Pose, left_of};
use crate::worlds::drive::body::{BICYCLE, overlap};
use crate::worlds::drive::city::{City, Stage};
use crate::worlds::drive::streets::Kerb;

/// How far from the middle of the lane a cyclist in the queues keeps. That is within the body of a car.
pub(super) const IN_LANE_M: f64 = 0.6;
/// How far a car moves over to pass a cyclist who has no cycle lane.
pub const SWERVE_M: f64 = 0.5;
/// Metres sideways for each metre on.
const DRIFT: f64 = 0.25;
/// The end of a run that is kept for moving back in, and the part before it in which a cyclist looks for a gap.
const RETURN_M: f64 = 7.0;
const LOOKING_M: f64 = 14.0;
const SWERVE_FROM_M: f64 = 30.0;
/// After this wait for a gap, cars stop this far behind a cyclist to make one.
const PATIENCE_S: f64 = 8.0;
const LET_IN_M: f64 = 4.5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rider {
    /// From the middle of the lane, towards the kerb.
    pub out_m: f64,
    /// The stage that it has left the queue of.
    pub aside: Option<Stage>,
}

impl Traffic {
    pub fn rider_ids(&self) -> std::ops::Range<usize> {
        GUEST + 1..GUEST + 1 + self.riders.len()
    }

    #[inline]
    pub fn is_rider(&self, id: usize) -> bool {
        self.rider_ids().contains(&id)
    }

    #[inline]
    pub(super) fn aside(&self, id: usize) -> Option<&Stage> {
        self.riders.get(id.wrapping_sub(1))?.aside.as_ref()
    }

    #[inline]
    pub fn is_aside(&self, id: usize) -> bool {
        self.aside(id).is_some()
    }

    pub fn riders_aside(&self) -> impl Iterator<Item = (usize, &Stage)> {
        self.rider_ids().filter_map(|id| Some((id, self.aside(id)?)))
    }

    /// Where a cyclist really is, for the place in the middle of the lane that `pose` or `pose_after` gives.
    pub fn rider_pose(&self, city: &City, id: usize, in_lane: &Pose) -> Pose {
        let left_m = city.map.side.kerb_sign() * self.riders[id - 1].out_m;
        Pose { position: in_lane.position + left_of(in_lane.direction) * left_m, ..*in_lane }
    }

    pub fn place_on_lane(&self, id: usize) -> LanePosition {
        let stage = self.stage_at(id, self.cars[id].along_m);
        LanePosition { lane: stage.lane, along_m: self.cars[id].along_m - stage.start_m }
    }

    pub(super) fn step_riders(&mut self, city: &City, guest: Option<&Guest>) {
        for id in self.rider_ids() {
            let here = self.place_on_lane(id);
            let kerb = city.streets().riding_kerb(here.lane);
            match (self.riders[id - 1].aside, kerb) {
                (Some(stage), Some(kerb)) => self.ride_aside(city, id, stage, kerb, guest),
                _ => self.ride_in_lane(id, here, kerb),
            }
            if self.riders[id - 1].out_m > IN_LANE_M && kerb.is_some_and(|kerb| !kerb.has_cycle_lane) {
                self.make_room_for(city, here);
            }
        }
    }

    fn ride_in_lane(&mut self, id: usize, here: LanePosition, kerb: Option<&Kerb>) {
        let leg = *self.queues.first_leg(id);
        let is_free = || self.riders_beside(id, here).all(|(_, ahead_m)| !(-6.0..8.0).contains(&ahead_m));
        let has_run = |kerb: &&Kerb| {
            let is_worth_it = (kerb.run_m.start..kerb.run_m.end - RETURN_M - LOOKING_M - 2.0).contains(&here.along_m);
            is_worth_it && !leg.claimed && self.queues.legs(id).len() == 1 && is_free()
        };
        let wanted_m = kerb.filter(has_run).map_or(IN_LANE_M, Kerb::riding_out_m);
        let (rider, drift_m) = (&mut self.riders[id - 1], DRIFT * self.cars[id].speed_mps * STEP_S);
        rider.out_m += (wanted_m - rider.out_m).clamp(-drift_m, drift_m);
        if wanted_m > IN_LANE_M && wanted_m - rider.out_m < 0.01 {
            rider.aside = Some(leg.stage);
            self.queues.finish_leg(id);
            self.cars[id].hold = None;
        }
    }

    fn ride_aside(&mut self, city: &City, id: usize, stage: Stage, kerb: &Kerb, guest: Option<&Guest>) {
        let (car, here) = (self.cars[id], self.place_on_lane(id));
        let end_m = stage.start_m + kerb.run_m.end - RETURN_M;
        let easy_mps2 = self.conditions.easy_braking_mps2;
        let ahead = self.riders_beside(id, here).filter(|(_, ahead_m)| *ahead_m > 0.0);
        let crowded =
            ahead.map(|(other, ahead_m)| crowding(car.speed_mps, ahead_m - 1.0, self.cars[other].speed_mps, easy_mps2));
        let stop_m = match car.shaken_s > 0.0 || self.is_blocked(city, id, guest) {
            true => car.along_m,
            false => end_m.min(self.closures.ahead_m(&stage, car.along_m) - 0.5),
        };
        let wanted_mps = (1.6 * easy_mps2 * (stop_m - car.along_m - 0.1).max(0.0)).sqrt().min(car.top_mps);
        let acceleration_mps2 = (4.0 * (wanted_mps - car.speed_mps)).min(1.0 - crowded.fold(0.0, f64::max).powi(2));
        let acceleration_mps2 = acceleration_mps2.max(-self.conditions.hardest_braking_mps2);
        let (distance_m, speed_mps) =
            Motion { speed_mps: car.speed_mps, acceleration_mps2, room_m: f64::MAX }.after(STEP_S);
        let car = &mut self.cars[id];
        (car.along_m, car.speed_mps) = (car.along_m + distance_m, speed_mps.max(0.0));
        car.standing_s = if speed_mps < STANDING_MPS { car.standing_s + STEP_S } else { 0.0 };
        (car.acceleration_mps2, car.stop_m, car.shaken_s) = (acceleration_mps2, stop_m, car.shaken_s - STEP_S);

        let here = self.place_on_lane(id);
        if end_m - self.cars[id].along_m > LOOKING_M || !self.may_return(city, id, here, guest) {
            return;
        }
        let slot = self.slot(id, here);
        let is_let_in =
            slot.follower.is_some_and(|(leg, gap_m)| gap_m > LET_IN_M - 1.0 && self.cars[leg.car()].speed_mps < 0.5)
                && slot.leader.is_none_or(|(_, gap_m)| gap_m > LET_IN_M);
        if is_let_in || self.fits(&slot, self.cars[id].speed_mps) {
            self.queues.join(id, stage, slot.follower.map(|(leg, _)| leg));
            self.riders[id - 1].aside = None;
        } else if self.cars[id].standing_s > PATIENCE_S {
            self.hold_back_for(here);
        }
    }

    /// Has the cars that still can stop for a cyclist who has waited long.
    fn hold_back_for(&mut self, rider: LanePosition) {
        for leg in self.queues.queue(rider.lane) {
            let car = &mut self.cars[leg.car()];
            let stop_m = self.queues[leg].stage.start_m + rider.along_m - CAR_LENGTH_M - LET_IN_M;
            if car.along_m + 0.7 * self.conditions.easy_stop_m(car.speed_mps) < stop_m + 0.5 {
                car.lets_in_at_m = Some(stop_m);
            }
        }
    }

    /// The other cyclists on a lane who are not in line with its cars, and how far ahead of `here` they are.
    fn riders_beside(&self, id: usize, here: LanePosition) -> impl Iterator<Item = (usize, f64)> {
        let out = self.rider_ids().filter(move |&other| other != id && self.riders[other - 1].out_m > IN_LANE_M + 0.3);
        let places =
            out.map(|other| (other, self.place_on_lane(other))).filter(move |(_, place)| place.lane == here.lane);
        places.map(move |(other, place)| (other, place.along_m - here.along_m))
    }

    /// Whether the driven car stands or drives on the strip just ahead.
    fn is_blocked(&self, city: &City, id: usize, guest: Option<&Guest>) -> bool {
        let Some(guest) = guest else { return false };
        let pose = self.rider_pose(city, id, &self.poses[id]);
        let reach_m = 1.0 + self.cars[id].speed_mps.powi(2) / self.conditions.hardest_braking_mps2;
        let ahead = |ahead_m: f64| Pose { position: pose.position + pose.direction * ahead_m, ..pose };
        [1.0, reach_m].iter().any(|&ahead_m| overlap(&guest.pose, &ahead(ahead_m), BICYCLE, 0.1))
    }

    fn may_return(&self, city: &City, id: usize, here: LanePosition, guest: Option<&Guest>) -> bool {
        let is_astray = |guest: &Guest| {
            !(guest.settled && self.guest_is_queued()) && (guest.pose.position - self.poses[id].position).norm() < 40.0
        };
        self.riders_beside(id, here).all(|(other, ahead_m)| ahead_m < 0.0 || !self.is_aside(other))
            && self.has_room(city, here.lane, 1)
            && !guest.is_some_and(is_astray)
    }

    /// Has the cars that are coming up to a cyclist move over.
    fn make_room_for(&mut self, city: &City, rider: LanePosition) {
        for leg in self.queues.queue(rider.lane) {
            let (is_rider, car) = (leg.car() <= self.riders.len(), &mut self.cars[leg.car()]);
            let into_m = car.along_m - self.queues[leg].stage.start_m;
            if !is_rider && into_m > 0.0 && (-4.0..SWERVE_FROM_M).contains(&(rider.along_m - into_m)) {
                car.wanted_left_m = -city.map.side.kerb_sign() * SWERVE_M;
            }
        }
    }
}
