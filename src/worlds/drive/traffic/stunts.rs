//! Cars that are added to do something dangerous. Afterwards they are traffic like any other.

use super::following::Precedence;
use super::queues::LegId;
use super::{Car, GUEST, Traffic};
use crate::citymap::{ConflictKind, LanePosition, Light, Turn};
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::city::{City, Stage};

/// How many can be added to one run.
pub const MAX_STUNTS: usize = 12;
/// A broken-down car that nobody passes gets going again after this long.
const STALL_S: f64 = 60.0;
/// A red-light runner sets out this long before it would meet the driven car.
const RUN_UP_S: std::ops::Range<f64> = 3.0..4.5;
const SLOWEST_RUN_MPS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stunt {
    /// It brakes as hard as it can once it is this far on its odometer.
    BrakesAt(f64),
    /// It keeps to the speed that it came with up to this place.
    DawdlesUntil(f64),
    Stalled,
    /// Up to this place it heeds neither its light nor the driven car.
    RecklessUntil(f64),
}

impl Traffic {
    /// Whether a car added at `place` would have `room_m` before it, and nobody behind it but the driven car.
    pub fn has_stage_for_stunt(&self, place: LanePosition, room_m: f64) -> bool {
        let slot = self.slot(usize::MAX, place);
        slot.leader.is_none_or(|(_, gap_m)| gap_m > room_m)
            && slot.follower.is_none_or(|(leg, _)| leg.car() == GUEST && !self.queues[leg].claimed)
            && !self.closures.touch(place.lane)
    }

    /// Adds a car that is `left_m` off the middle of its lane and makes for it. Its odometer is the lane's.
    pub fn add_car(&mut self, city: &City, place: LanePosition, speed_mps: f64, left_m: f64, stunt: Stunt) -> usize {
        let (id, exit) = (self.poses.len(), self.any_exit(city, place.lane));
        let shaken_s = if stunt == Stunt::Stalled { STALL_S } else { 0.0 };
        let stop_m = if shaken_s > 0.0 { place.along_m } else { f64::MAX };
        self.cars[id] = Car {
            speed_mps,
            top_mps: speed_mps,
            left_m,
            stunt: Some(stunt),
            shaken_s,
            stop_m,
            ..Car::at(place.along_m, 1.0)
        };
        self.queues.join(id, city.stage(exit, 0.0), self.slot(id, place).follower.map(|(leg, _)| leg));
        self.poses.push(self.pose_after(city, id, 0.0));
        id
    }

    /// Sends a car over a red light, timed to meet the driven car in the junction that it has a green for.
    pub fn add_runner(&mut self, city: &City) -> Option<usize> {
        let guest = self.cars[GUEST];
        let is_green_ahead = |&id: &LegId| {
            let leg = &self.queues[id];
            leg.claimed && leg.stage.has_signal() && leg.stage.line_ahead_m(guest.along_m) > 0.0
        };
        let own = self.queues[self.queues.legs(GUEST).find(is_green_ahead)?].stage;
        let (exit, along_m, speed_mps) = city.map[own.exit].conflicts.iter().find_map(|conflict| {
            let (theirs, stage) = (&city.map[conflict.other], city.stage(conflict.other, 0.0));
            let meeting_s = (own.line_m + conflict.own.start_m + HALF_LENGTH_M - guest.along_m) / guest.speed_mps;
            let meeting_m = stage.line_m + conflict.theirs.start_m + HALF_LENGTH_M;
            let cruising_mps = stage.exit_speed_mps * self.conditions.speed_factor;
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
                && stage.line_ahead_m(along_m) > speed_mps
                && self.queues.queue_length(theirs.from) == 0
                && !self.closures.touch(theirs.from)
                && self.has_room(city, theirs.to, 1);
            suits.then_some((conflict.other, along_m, speed_mps))
        })?;
        let stage = city.stage(exit, 0.0);
        let place = LanePosition { lane: stage.lane, along_m };
        let id = self.add_car(city, place, speed_mps, 0.0, Stunt::RecklessUntil(stage.end_m));
        self.queues.redirect(id, stage);
        let next = self.any_exit(city, city.map[exit].to);
        self.grant(id, city.stage(next, stage.end_m));
        Some(id)
    }

    #[inline]
    pub(super) fn is_reckless(&self, id: usize) -> bool {
        matches!(self.cars[id].stunt, Some(Stunt::RecklessUntil(_)))
    }

    pub fn is_stalled(&self, id: usize) -> bool {
        self.cars[id].stunt == Some(Stunt::Stalled)
    }

    /// A stalled car stands for this much longer.
    pub fn stall_for(&mut self, id: usize, time_s: f64) {
        self.cars[id].shaken_s = time_s;
    }

    pub(super) fn play_stunt(&mut self, id: usize) {
        let car = &mut self.cars[id];
        let is_over = match car.stunt {
            None => return,
            Some(Stunt::BrakesAt(place_m)) if car.along_m >= place_m => {
                car.shaken_s = car.speed_mps / self.conditions.hardest_braking_mps2 + 3.0;
                true
            }
            Some(Stunt::BrakesAt(_)) => false,
            Some(Stunt::Stalled) => car.shaken_s <= 0.0,
            Some(Stunt::DawdlesUntil(place_m) | Stunt::RecklessUntil(place_m)) => car.along_m > place_m,
        };
        if is_over {
            self.end_stunt(id);
        }
    }

    pub(super) fn end_stunt(&mut self, id: usize) {
        (self.cars[id].stunt, self.cars[id].top_mps) = (None, f64::MAX);
    }

    /// The cars that will not wait for the driven car, each with the place at which it would have to wait for them.
    pub fn runners(&self, city: &City) -> impl Iterator<Item = (usize, f64)> {
        let claimed = self.queues.legs(GUEST).filter(|&id| self.queues[id].claimed);
        let claims = move |id: LegId| {
            let Stage { junction, .. } = self.queues[id].stage;
            let is_coming = |theirs: &LegId| self.is_reckless(theirs.car()) && self.cars[theirs.car()].speed_mps > 1.0;
            self.queues.claims(junction).filter(is_coming).map(move |theirs| (id, theirs))
        };
        claimed.flat_map(claims).filter_map(move |(id, theirs)| match self.precedence(city, id, theirs)? {
            Precedence::WaitAt(place_m) if place_m > self.cars[GUEST].along_m => Some((theirs.car(), place_m)),
            _ => None,
        })
    }
}
