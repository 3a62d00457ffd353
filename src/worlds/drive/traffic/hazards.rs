//! Cars that are added to do something dangerous. Afterwards they are traffic like any other.

use super::following::Precedence;
use super::queues::LegId;
use super::state::{EGO, HazardRole, Traffic, TrafficCar};
use crate::citymap::{ConflictKind, LanePosition, Light, Turn};
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::city::{City, Section};

/// How many can be added to one run.
pub const MAX_HAZARDS: usize = 12;
/// A broken-down car that nobody passes gets going again after this long.
const STALL_S: f64 = 60.0;
/// A red-light runner sets out this long before it would meet the ego car.
const RUN_UP_S: std::ops::Range<f64> = 3.0..4.5;
const SLOWEST_RUN_MPS: f64 = 4.0;

impl Traffic {
    /// Whether a car added at `place` would have `room_m` before it, and nobody behind it but the ego car.
    pub fn has_space_for_hazard(&self, place: LanePosition, room_m: f64) -> bool {
        let gap = self.gap(usize::MAX, place);
        gap.leader.is_none_or(|(_, gap_m)| gap_m > room_m)
            && gap.follower.is_none_or(|(leg, _)| leg.car() == EGO && !self.queues[leg].claimed)
            && !self.closures.touch(place.lane)
    }

    /// Adds a car that is `left_m` off the middle of its lane and makes for it. Its odometer is the lane's.
    pub fn add_car(
        &mut self,
        city: &City,
        place: LanePosition,
        speed_mps: f64,
        left_m: f64,
        role: HazardRole,
    ) -> usize {
        let (id, exit) = (self.poses.len(), self.any_exit(city, place.lane));
        let halted_s = if role == HazardRole::Stalled { STALL_S } else { 0.0 };
        let stop_m = if halted_s > 0.0 { place.along_m } else { f64::MAX };
        self.cars[id] = TrafficCar {
            speed_mps,
            top_mps: speed_mps,
            left_m,
            role: Some(role),
            halted_s,
            stop_m,
            ..TrafficCar::at(place.along_m, 1.0)
        };
        self.queues.join(id, city.section(exit, 0.0), self.gap(id, place).follower.map(|(leg, _)| leg));
        self.poses.push(self.pose_after(city, id, 0.0));
        id
    }

    /// Sends a car over a red light, timed to meet the ego car in the junction that it has a green for.
    pub fn add_runner(&mut self, city: &City) -> Option<usize> {
        let ego = self.cars[EGO];
        let is_green_ahead = |&id: &LegId| {
            let leg = &self.queues[id];
            leg.claimed && leg.section.has_signal() && leg.section.line_ahead_m(ego.along_m) > 0.0
        };
        let own = self.queues[self.queues.legs(EGO).find(is_green_ahead)?].section;
        let (exit, along_m, speed_mps) = city.map[own.exit].conflicts.iter().find_map(|conflict| {
            let (theirs, section) = (&city.map[conflict.other], city.section(conflict.other, 0.0));
            let meeting_s = (own.line_m + conflict.own.start_m + HALF_LENGTH_M - ego.along_m) / ego.speed_mps;
            let meeting_m = section.line_m + conflict.theirs.start_m + HALF_LENGTH_M;
            let cruising_mps = section.exit_speed_mps * self.conditions.speed_factor;
            let speed_mps = cruising_mps.min((meeting_m - HALF_LENGTH_M - 1.0) / meeting_s);
            let along_m = meeting_m - speed_mps * meeting_s;
            let signal = city.map.signal(theirs.from, self.time_s())?;
            // In a merge it could end up ahead of a car that is ahead of it in the next lane's queue.
            let suits = conflict.kind == ConflictKind::Cross
                && theirs.to != city.map[own.exit].to
                && theirs.drivable
                && theirs.turn == Turn::Straight
                && signal.light == Light::Red
                && signal.remaining_s > meeting_s
                && RUN_UP_S.contains(&meeting_s)
                && speed_mps > SLOWEST_RUN_MPS
                && section.line_ahead_m(along_m) > speed_mps
                && self.queues.queue_length(theirs.from) == 0
                && !self.closures.touch(theirs.from)
                && self.has_room(city, theirs.to, 1);
            suits.then_some((conflict.other, along_m, speed_mps))
        })?;
        let section = city.section(exit, 0.0);
        let place = LanePosition { lane: section.lane, along_m };
        let id = self.add_car(city, place, speed_mps, 0.0, HazardRole::RecklessUntil(section.end_m));
        self.queues.redirect(id, section);
        let next = self.any_exit(city, city.map[exit].to);
        self.grant(id, city.section(next, section.end_m));
        Some(id)
    }

    #[inline]
    pub(super) fn is_reckless(&self, id: usize) -> bool {
        matches!(self.cars[id].role, Some(HazardRole::RecklessUntil(_)))
    }

    pub fn is_stalled(&self, id: usize) -> bool {
        self.cars[id].role == Some(HazardRole::Stalled)
    }

    /// A stalled car stands for this much longer.
    pub fn stall_for(&mut self, id: usize, time_s: f64) {
        self.cars[id].halted_s = time_s;
    }

    pub(super) fn play_role(&mut self, id: usize) {
        let car = &mut self.cars[id];
        let is_over = match car.role {
            None => return,
            Some(HazardRole::BrakesAt(place_m)) if car.along_m >= place_m => {
                car.halted_s = car.speed_mps / self.conditions.hardest_braking_mps2 + 3.0;
                true
            }
            Some(HazardRole::BrakesAt(_)) => false,
            Some(HazardRole::Stalled) => car.halted_s <= 0.0,
            Some(HazardRole::DawdlesUntil(place_m) | HazardRole::RecklessUntil(place_m)) => car.along_m > place_m,
        };
        if is_over {
            self.end_role(id);
        }
    }

    pub(super) fn end_role(&mut self, id: usize) {
        (self.cars[id].role, self.cars[id].top_mps) = (None, f64::MAX);
    }

    /// The cars that will not wait for the ego car, each with the place at which it would have to wait for them.
    pub fn runners(&self, city: &City) -> impl Iterator<Item = (usize, f64)> {
        let claimed = self.queues.legs(EGO).filter(|&id| self.queues[id].claimed);
        let claims = move |id: LegId| {
            let Section { junction, .. } = self.queues[id].section;
            let is_coming = |theirs: &LegId| self.is_reckless(theirs.car()) && self.cars[theirs.car()].speed_mps > 1.0;
            self.queues.claims(junction).filter(is_coming).map(move |theirs| (id, theirs))
        };
        claimed.flat_map(claims).filter_map(move |(id, theirs)| match self.precedence(city, id, theirs)? {
            Precedence::WaitAt(place_m) if place_m > self.cars[EGO].along_m => Some((theirs.car(), place_m)),
            _ => None,
        })
    }
}
