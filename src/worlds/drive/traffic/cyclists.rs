//! Cyclists. Through junctions and where there is no room beside the lane, one takes a car's place in the queues. On a
//! straight run it moves *aside*, out of the queues, lets the cars by, and waits at the end of the run for a gap.

use super::following::crowding;
use super::state::{EGO, EgoCar, Motion, STANDING_MPS, STEP_S, SWERVE_M, Traffic};
use crate::citymap::{CAR_LENGTH_M, LanePosition, Pose, left_of};
use crate::worlds::drive::body::{BICYCLE, overlap};
use crate::worlds::drive::city::{City, Kerb, Section};

/// How far from the middle of the lane a cyclist in the queues keeps. That is within the body of a car.
pub(super) const IN_LANE_M: f64 = 0.6;
/// Metres sideways for each metre on.
const DRIFT: f64 = 0.25;
/// The end of a run that is kept for moving back in, and the part before it in which a cyclist looks for a gap.
const RETURN_M: f64 = 7.0;
const LOOKING_M: f64 = 14.0;
const SWERVE_FROM_M: f64 = 30.0;
/// After this wait for a gap, cars stop this far behind a cyclist to make one.
const PATIENCE_S: f64 = 8.0;
const LET_IN_M: f64 = 4.5;

impl Traffic {
    pub fn cyclist_ids(&self) -> std::ops::Range<usize> {
        EGO + 1..EGO + 1 + self.cyclists.len()
    }

    #[inline]
    pub fn is_cyclist(&self, id: usize) -> bool {
        self.cyclist_ids().contains(&id)
    }

    #[inline]
    pub(super) fn aside(&self, id: usize) -> Option<&Section> {
        self.cyclists.get(id.wrapping_sub(1))?.aside.as_ref()
    }

    #[inline]
    pub fn is_aside(&self, id: usize) -> bool {
        self.aside(id).is_some()
    }

    pub fn cyclists_aside(&self) -> impl Iterator<Item = (usize, &Section)> {
        self.cyclist_ids().filter_map(|id| Some((id, self.aside(id)?)))
    }

    /// Where a cyclist really is, for the place in the middle of the lane that `pose` or `pose_after` gives.
    pub fn cyclist_pose(&self, city: &City, id: usize, in_lane: &Pose) -> Pose {
        let left_m = city.map.side.kerb_sign() * self.cyclists[id - 1].out_m;
        Pose { position: in_lane.position + left_of(in_lane.direction) * left_m, ..*in_lane }
    }

    pub fn place_on_lane(&self, id: usize) -> LanePosition {
        let section = self.section_at(id, self.cars[id].along_m);
        LanePosition { lane: section.lane, along_m: self.cars[id].along_m - section.start_m }
    }

    pub(super) fn step_cyclists(&mut self, city: &City, ego: Option<&EgoCar>) {
        for id in self.cyclist_ids() {
            let here = self.place_on_lane(id);
            let kerb = city.streets().riding_kerb(here.lane);
            match (self.cyclists[id - 1].aside, kerb) {
                (Some(section), Some(kerb)) => self.ride_aside(city, id, section, kerb, ego),
                _ => self.ride_in_lane(id, here, kerb),
            }
            if self.cyclists[id - 1].out_m > IN_LANE_M && kerb.is_some_and(|kerb| !kerb.has_cycle_lane) {
                self.make_room_for(city, here);
            }
        }
    }

    fn ride_in_lane(&mut self, id: usize, here: LanePosition, kerb: Option<&Kerb>) {
        let leg = *self.queues.first_leg(id);
        let is_free = || self.cyclists_beside(id, here).all(|(_, ahead_m)| !(-6.0..8.0).contains(&ahead_m));
        let has_run = |kerb: &&Kerb| {
            let is_worth_it = (kerb.run_m.start..kerb.run_m.end - RETURN_M - LOOKING_M - 2.0).contains(&here.along_m);
            is_worth_it && !leg.claimed && self.queues.legs(id).len() == 1 && is_free()
        };
        let wanted_m = kerb.filter(has_run).map_or(IN_LANE_M, Kerb::riding_out_m);
        let (cyclist, drift_m) = (&mut self.cyclists[id - 1], DRIFT * self.cars[id].speed_mps * STEP_S);
        cyclist.out_m += (wanted_m - cyclist.out_m).clamp(-drift_m, drift_m);
        if wanted_m > IN_LANE_M && wanted_m - cyclist.out_m < 0.01 {
            cyclist.aside = Some(leg.section);
            self.queues.finish_leg(id);
            self.cars[id].wait_cause = None;
        }
    }

    fn ride_aside(&mut self, city: &City, id: usize, section: Section, kerb: &Kerb, ego: Option<&EgoCar>) {
        let (car, here) = (self.cars[id], self.place_on_lane(id));
        let end_m = section.start_m + kerb.run_m.end - RETURN_M;
        let easy_mps2 = self.conditions.easy_braking_mps2;
        let ahead = self.cyclists_beside(id, here).filter(|(_, ahead_m)| *ahead_m > 0.0);
        let crowded =
            ahead.map(|(other, ahead_m)| crowding(car.speed_mps, ahead_m - 1.0, self.cars[other].speed_mps, easy_mps2));
        let stop_m = match car.halted_s > 0.0 || self.is_blocked(city, id, ego) {
            true => car.along_m,
            false => end_m.min(self.closures.ahead_m(&section, car.along_m) - 0.5),
        };
        let wanted_mps = (1.6 * easy_mps2 * (stop_m - car.along_m - 0.1).max(0.0)).sqrt().min(car.top_mps);
        let acceleration_mps2 = (4.0 * (wanted_mps - car.speed_mps)).min(1.0 - crowded.fold(0.0, f64::max).powi(2));
        let acceleration_mps2 = acceleration_mps2.max(-self.conditions.hardest_braking_mps2);
        let (distance_m, speed_mps) =
            Motion { speed_mps: car.speed_mps, acceleration_mps2, room_m: f64::MAX }.after(STEP_S);
        let car = &mut self.cars[id];
        (car.along_m, car.speed_mps) = (car.along_m + distance_m, speed_mps.max(0.0));
        car.standing_s = if speed_mps < STANDING_MPS { car.standing_s + STEP_S } else { 0.0 };
        (car.acceleration_mps2, car.stop_m, car.halted_s) = (acceleration_mps2, stop_m, car.halted_s - STEP_S);

        let here = self.place_on_lane(id);
        if end_m - self.cars[id].along_m > LOOKING_M || !self.may_return(city, id, here, ego) {
            return;
        }
        let gap = self.gap(id, here);
        let is_let_in =
            gap.follower.is_some_and(|(leg, gap_m)| gap_m > LET_IN_M - 1.0 && self.cars[leg.car()].speed_mps < 0.5)
                && gap.leader.is_none_or(|(_, gap_m)| gap_m > LET_IN_M);
        if is_let_in || self.fits(&gap, self.cars[id].speed_mps) {
            self.queues.join(id, section, gap.follower.map(|(leg, _)| leg));
            self.cyclists[id - 1].aside = None;
        } else if self.cars[id].standing_s > PATIENCE_S {
            self.hold_back_for(here);
        }
    }

    /// Has the cars that still can stop for a cyclist who has waited long.
    fn hold_back_for(&mut self, cyclist: LanePosition) {
        for leg in self.queues.queue(cyclist.lane) {
            let car = &mut self.cars[leg.car()];
            let stop_m = self.queues[leg].section.start_m + cyclist.along_m - CAR_LENGTH_M - LET_IN_M;
            if car.along_m + 0.7 * self.conditions.easy_stop_m(car.speed_mps) < stop_m + 0.5 {
                car.lets_in_at_m = Some(stop_m);
            }
        }
    }

    /// The other cyclists on a lane who are not in line with its cars, and how far ahead of `here` they are.
    fn cyclists_beside(&self, id: usize, here: LanePosition) -> impl Iterator<Item = (usize, f64)> {
        let out =
            self.cyclist_ids().filter(move |&other| other != id && self.cyclists[other - 1].out_m > IN_LANE_M + 0.3);
        let places =
            out.map(|other| (other, self.place_on_lane(other))).filter(move |(_, place)| place.lane == here.lane);
        places.map(move |(other, place)| (other, place.along_m - here.along_m))
    }

    /// Whether the ego car stands or drives on the strip just ahead.
    fn is_blocked(&self, city: &City, id: usize, ego: Option<&EgoCar>) -> bool {
        let Some(ego) = ego else { return false };
        let pose = self.cyclist_pose(city, id, &self.poses[id]);
        let reach_m = 1.0 + self.cars[id].speed_mps.powi(2) / self.conditions.hardest_braking_mps2;
        let ahead = |ahead_m: f64| Pose { position: pose.position + pose.direction * ahead_m, ..pose };
        [1.0, reach_m].iter().any(|&ahead_m| overlap(&ego.pose, &ahead(ahead_m), BICYCLE, 0.1))
    }

    fn may_return(&self, city: &City, id: usize, here: LanePosition, ego: Option<&EgoCar>) -> bool {
        let is_astray = |ego: &EgoCar| {
            !(ego.settled && self.ego_is_queued()) && (ego.pose.position - self.poses[id].position).norm() < 40.0
        };
        self.cyclists_beside(id, here).all(|(other, ahead_m)| ahead_m < 0.0 || !self.is_aside(other))
            && self.has_room(city, here.lane, 1)
            && !ego.is_some_and(is_astray)
    }

    /// Has the cars that are coming up to a cyclist move over.
    fn make_room_for(&mut self, city: &City, cyclist: LanePosition) {
        for leg in self.queues.queue(cyclist.lane) {
            let (is_cyclist, car) = (leg.car() <= self.cyclists.len(), &mut self.cars[leg.car()]);
            let into_m = car.along_m - self.queues[leg].section.start_m;
            if !is_cyclist && into_m > 0.0 && (-4.0..SWERVE_FROM_M).contains(&(cyclist.along_m - into_m)) {
                car.wanted_left_m = -city.map.side.kerb_sign() * SWERVE_M;
            }
        }
    }
}
