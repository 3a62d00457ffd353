//! Changes of lane: MOBIL, with a push towards the lane for the next turn.
//!
//! A car that is changing is in both queues. It joins the new one at once, and leaves a *ghost* in the old one, which
//! moves with it and which the cars behind follow, until it is across.

use super::following::crowding;
use super::queues::LegId;
use super::state::{Change, EGO, EgoCar, Traffic};
use crate::citymap::{CAR_LENGTH_M, ConnectorId, LaneId, LanePosition, Pose, left_of};
use crate::worlds::drive::city::City;

/// Each car considers a change of lane once in this many steps.
const STEPS_PER_REVIEW: usize = 10;
const POLITENESS: f64 = 0.3;
/// The least gain that is worth a change, the push towards a turn's lane, and the most braking that a change may cause.
/// All are shares of a car's best acceleration, as the crowding term of the Intelligent Driver Model is.
const WORTHWHILE: f64 = 0.2;
const TURN_BIAS: f64 = 1.0;
const BEARABLE: f64 = 1.0;
const LEAST_GAP_M: f64 = 3.0;
/// A change keeps this far from both ends of a lane.
const CLEAR_OF_ENDS_M: f64 = 8.0;
/// Nobody changes lane this near to an ego car that is not settled in one.
const CLEAR_OF_EGO_M: f64 = 50.0;

/// The cars in a lane's queue just ahead of and behind a place, with the gaps to them.
pub(super) struct Gap {
    pub leader: Option<(usize, f64)>,
    pub follower: Option<(LegId, f64)>,
}

/// How far a change of lane takes.
pub fn change_length_m(speed_mps: f64) -> f64 {
    (3.0 * speed_mps).max(14.0)
}

impl Traffic {
    pub(super) fn ghost(&self, car: usize) -> usize {
        car + self.cars.len() / 2
    }

    pub(super) fn consider_changing(&mut self, city: &City, id: usize, ego: Option<&EgoCar>) {
        let car = &self.cars[id];
        if !(self.steps as usize + id).is_multiple_of(STEPS_PER_REVIEW)
            || car.change.is_some()
            || car.left_m != 0.0
            || car.role.is_some()
            || self.is_cyclist(id)
        {
            return;
        }
        let (section, along_m, speed_mps) = (self.queues.first_leg(id).section, car.along_m, car.speed_mps);
        let lane = &city.map[section.lane];
        let here = LanePosition { lane: section.lane, along_m: along_m - section.start_m };
        let wary = |ego: &EgoCar| {
            !(ego.settled && self.ego_is_queued())
                && (ego.pose.position - self.poses[id].position).norm() < CLEAR_OF_EGO_M
        };
        // A car that is part of the way through a banned run of roads has its exits for this lane only.
        let is_restricted = section.node != section.lane.into();
        if lane.left.or(lane.right).is_none()
            || is_restricted
            || !self.may_leave_lane(city, id)
            || ego.is_some_and(wary)
        {
            return;
        }
        let wish = self.wish(city, id, section.lane);
        let towards_wish = |lane: LaneId| {
            let wished_road = city.map[city.map[wish].to].road;
            city.drivable_exits(lane).find(|&exit| city.map[city.map[exit].to].road == wished_road)
        };
        let own_exit = towards_wish(section.lane);
        if let Some(exit) = own_exit {
            self.queues.redirect(id, city.section(exit, section.start_m));
        }
        let lanes_from_wish = |lane: LaneId| {
            let rank = |lane: LaneId| city.map[city.map[lane].road].lanes.binary_search(&lane).unwrap_or_default();
            rank(lane).abs_diff(rank(city.map[wish].from))
        };
        for (side, to_left) in [(lane.left, true), (lane.right, false)] {
            let Some(side) = side.filter(|&side| city.map[side].drivable) else { continue };
            let bias = match (own_exit, towards_wish(side)) {
                (Some(_), Some(_)) => 0.0,
                (None, _) if lanes_from_wish(side) < lanes_from_wish(section.lane) => TURN_BIAS,
                _ => continue,
            };
            let Some(there) = city.beside(here, side) else { continue };
            let (old, new) = (self.gap(id, here), self.gap(id, there));
            if self.gain(&old, &new, speed_mps) + bias > WORTHWHILE && self.is_safe(city, there, &new, speed_mps) {
                let exit = towards_wish(side).unwrap_or_else(|| self.any_exit(city, side.into()));
                let ghost = self.ghost(id);
                self.queues.join(ghost, section, Some(self.queues.first_id(id)));
                self.queues.finish_leg(id);
                self.queues.join(id, city.section(exit, along_m - there.along_m), new.follower.map(|behind| behind.0));
                (self.cars[ghost].along_m, self.cars[ghost].speed_mps) = (along_m, speed_mps);
                self.cars[id].change = Some(Change { from_m: along_m, length_m: change_length_m(speed_mps), to_left });
                self.lane_changes += 1;
                return;
            }
        }
    }

    /// The exit that a car would like to take, from whichever lane of its road.
    fn wish(&mut self, city: &City, id: usize, lane: LaneId) -> ConnectorId {
        let lanes = city.map[city.map[lane].road].lanes.iter().filter(|&&lane| city.map[lane].drivable);
        let exits = lanes.flat_map(|&lane| city.drivable_exits(lane));
        let wish = self.cars[id].wish.or_else(|| self.pick_exit(city, exits, |_, _| true));
        *self.cars[id].wish.insert(wish.expect("a drivable lane has an exit"))
    }

    /// Whether a car is clear of both junctions, with a straight run and the room to get across.
    pub(super) fn may_leave_lane(&self, city: &City, id: usize) -> bool {
        let (car, leg) = (&self.cars[id], self.queues.first_leg(id));
        let here = LanePosition { lane: leg.section.lane, along_m: car.along_m - leg.section.start_m };
        !leg.claimed
            && !self.closures.touch(leg.section.lane)
            && city.lane_speed_mps(&leg.section, car.along_m) > 0.9 * leg.section.limit_mps
            && self.has_run(
                city,
                here,
                self.leader_on_lane(self.queues.first_id(id)).map(|(car, ahead_m)| (car, ahead_m - CAR_LENGTH_M)),
                car.speed_mps,
            )
    }

    fn has_run(&self, city: &City, from: LanePosition, leader: Option<(usize, f64)>, speed_mps: f64) -> bool {
        let needed_m = change_length_m(speed_mps);
        let leaves_room = |(car, gap_m): (usize, f64)| {
            gap_m > LEAST_GAP_M
                && gap_m + self.conditions.easy_stop_m(self.cars[car].speed_mps) > needed_m + LEAST_GAP_M
        };
        from.along_m > CLEAR_OF_ENDS_M
            && from.along_m + needed_m + CLEAR_OF_ENDS_M < city.map[from.lane].path.length_m()
            && leader.is_none_or(leaves_room)
    }

    pub(super) fn gap(&self, id: usize, place: LanePosition) -> Gap {
        let mut gap = Gap { leader: None, follower: None };
        for leg in self.queues.queue(place.lane).filter(|leg| leg.car() != id) {
            let ahead_m = self.cars[leg.car()].along_m - self.queues[leg].section.start_m - place.along_m;
            if ahead_m >= 0.0 {
                gap.leader = Some((leg.car(), ahead_m - CAR_LENGTH_M));
                break;
            }
            gap.follower = Some((leg, -ahead_m - CAR_LENGTH_M));
        }
        gap
    }

    /// How hard a car at `speed_mps` brakes in a gap, and how hard it makes the one behind brake.
    fn strains(&self, gap: &Gap, speed_mps: f64) -> (f64, f64) {
        let strain =
            |own_mps, gap_m, their_mps| crowding(own_mps, gap_m, their_mps, self.conditions.easy_braking_mps2).powi(2);
        (
            gap.leader.map_or(0.0, |(car, gap_m)| strain(speed_mps, gap_m, self.cars[car].speed_mps)),
            gap.follower.map_or(0.0, |(leg, gap_m)| strain(self.cars[leg.car()].speed_mps, gap_m, speed_mps)),
        )
    }

    fn gain(&self, old: &Gap, new: &Gap, speed_mps: f64) -> f64 {
        let ((own_now, behind_now), (own_then, behind_then)) =
            (self.strains(old, speed_mps), self.strains(new, speed_mps));
        own_now - own_then + POLITENESS * (behind_now - behind_then)
    }

    /// Whether a car can take a gap with no hard braking by it or the one behind.
    pub(super) fn fits(&self, gap: &Gap, speed_mps: f64) -> bool {
        let (own, behind) = self.strains(gap, speed_mps);
        // The ego car sees a car only once it is in the way, so it needs more warning.
        let yields = |(leg, gap_m): (LegId, f64)| {
            gap_m > LEAST_GAP_M && !self.queues[leg].claimed && behind < if leg.car() == EGO { 0.3 } else { BEARABLE }
        };
        own < BEARABLE && gap.follower.is_none_or(yields)
    }

    pub(super) fn is_safe(&self, city: &City, there: LanePosition, gap: &Gap, speed_mps: f64) -> bool {
        self.fits(gap, speed_mps)
            && !self.closures.touch(there.lane)
            && self.has_run(city, there, gap.leader, speed_mps)
            && self.has_room(city, there.lane, 1)
    }

    /// Moves a changing car's ghost up with it, until it is across.
    pub(super) fn carry_ghost(&mut self, id: usize) {
        let (car, ghost) = (self.cars[id], self.ghost(id));
        let Some(change) = car.change else { return };
        (self.cars[ghost].along_m, self.cars[ghost].speed_mps) = (car.along_m, car.speed_mps);
        if car.along_m >= change.from_m + change.length_m {
            self.queues.finish_leg(ghost);
            self.cars[id].change = None;
        }
    }

    /// Where a car that will be at `settled` in its new lane really is.
    pub(super) fn across(&self, city: &City, id: usize, along_m: f64, settled: Pose) -> Pose {
        let Some(change) = self.cars[id].change.filter(|change| along_m < change.from_m + change.length_m) else {
            return settled;
        };
        let from = self.queues.first_leg(self.ghost(id)).section.pose(&city.map, along_m);
        let (share, between) = ((along_m - change.from_m) / change.length_m, settled.position - from.position);
        let slope = settled.direction.perp(&between) * 6.0 * share * (1.0 - share) / change.length_m;
        let direction = (settled.direction + left_of(settled.direction) * slope).normalize();
        Pose { position: from.position + between * share * share * (3.0 - 2.0 * share), direction, ..settled }
    }
}
