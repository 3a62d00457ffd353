//! Cars that are added to do something dangerous. Afterwards they are traffic like any other.

use super::following::Precedence;
use super::queues::LegId;
use super::state::{EGO, EgoCar, HazardRole, STANDING_MPS, Traffic, TrafficCar};
use crate::citymap::{Conflict, ConnectorId, LanePosition, Light};
use crate::worlds::drive::body::{HALF_LENGTH_M, REACH_M};
use crate::worlds::drive::city::{City, Section};

/// How many hazards a run can have, and so how many cars they can add.
pub const MAX_HAZARDS: usize = 12;
/// A broken-down car that nobody passes gets going again after this long.
const STALL_S: f64 = 60.0;
/// A red-light runner sets out this long before it would meet the ego car, or earlier if that could not stop.
const RUN_UP_S: f64 = 4.5;
const SLOWEST_RUN_MPS: f64 = 2.0;

enum Runner {
    /// The first car at the light, which sets out after a delay.
    First { id: usize, delay_s: f64 },
    /// A car to be added at this place, at this speed.
    Added(LanePosition, f64),
}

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
        let (id, exit) = (self.poses.len(), self.any_exit(city, place.lane.into()));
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

    /// Sends a car over a red light, timed to meet the ego car in the junction that it has a green for, while the ego
    /// car still has `stopping_m` to stop in. The first car at that light does it, or else one is added.
    pub fn send_runner(&mut self, city: &City, stopping_m: f64) -> Option<()> {
        let ego = self.cars[EGO];
        let is_green_ahead = |&id: &LegId| {
            let leg = &self.queues[id];
            leg.claimed && leg.section.has_signal() && leg.section.line_ahead_m(ego.along_m) > 0.0
        };
        let leg = self.queues.legs(EGO).find(is_green_ahead)?;
        let own = self.queues[leg].section;
        // A car that has stood until this very step knows of the runner before it can be told to move.
        let stopping_m = if ego.speed_mps == 0.0 && ego.unused_claim_s == 0.0 { 0.0 } else { stopping_m };
        let (exit, runner) = city.red_light_conflicts(own.exit).find_map(|conflict| {
            let theirs = &city.map[conflict.other];
            let meeting_s = self.time_to(leg, conflict.own.start_m + HALF_LENGTH_M);
            let signal = city.map.signal(theirs.from, self.time_s())?;
            let spare_m = own.line_m + conflict.own.start_m - ego.along_m - stopping_m;
            let is_time = meeting_s < RUN_UP_S || spare_m < 2.0 + ego.speed_mps;
            let suits = signal.light == Light::Red
                && signal.remaining_s > meeting_s
                && spare_m > 0.5
                && is_time
                && !self.closures.touch(theirs.from)
                && self.has_room(city, theirs.to, 1)
                && self.has_clear_run(city, conflict.other, leg, meeting_s);
            Some((conflict.other, suits.then(|| self.find_runner(city, conflict, meeting_s))??))
        })?;
        let id = match runner {
            Runner::First { id, delay_s } => {
                self.cars[id].halted_s = delay_s;
                id
            }
            Runner::Added(place, speed_mps) => {
                self.add_car(city, place, speed_mps, 0.0, HazardRole::RecklessUntil(0.0))
            }
        };
        let section = city.section(exit, self.queues.last_leg(id).section.start_m);
        self.cars[id].role = Some(HazardRole::RecklessUntil(section.end_m));
        self.queues.redirect(id, section);
        self.grant_and_go_on(city, id);
        Some(())
    }

    /// A car that can be on the other side of `conflict` in `meeting_s`.
    fn find_runner(&self, city: &City, conflict: &Conflict, meeting_s: f64) -> Option<Runner> {
        let (section, into_m) = (city.section(conflict.other, 0.0), conflict.theirs.start_m + HALF_LENGTH_M);
        let cruising_mps = section.exit_speed_mps * self.conditions.speed_factor;
        let speed_mps = cruising_mps.min((section.line_m + into_m - HALF_LENGTH_M - 1.0) / meeting_s);
        let place = LanePosition { lane: section.lane, along_m: section.line_m + into_m - speed_mps * meeting_s };
        let gap = self.gap(usize::MAX, place);
        let has_road = speed_mps > SLOWEST_RUN_MPS && section.line_ahead_m(place.along_m) > 1.0;
        if has_road && gap.leader.is_none() && self.fits(&gap, speed_mps) {
            return Some(Runner::Added(place, speed_mps));
        }
        let first = self.queues.queue(section.lane).last()?;
        let (id, leg) = (first.car(), &self.queues[first]);
        let (car, early_s) = (&self.cars[id], meeting_s - self.time_to(first, into_m));
        let is_free = self.car_ids().contains(&id) && car.role.is_none() && car.change.is_none() && car.halted_s <= 0.0;
        let may_turn = !leg.claimed
            && self.queues.is_current(first)
            && city.node_after(leg.section.node, conflict.other).is_some();
        let delay_s = if car.speed_mps < STANDING_MPS { early_s.max(0.0) } else { 0.0 };
        (is_free && may_turn && (early_s - delay_s).abs() < 1.0).then_some(Runner::First { id, delay_s })
    }

    /// Whether no other claim would hold up a runner on `exit`. One that comes after the ego car's claim always would:
    /// the runner would wait for it, it for the ego car, and the ego car for the runner.
    fn has_clear_run(&self, city: &City, exit: ConnectorId, ego: LegId, meeting_s: f64) -> bool {
        self.queues.claims(city.map[exit].junction).filter(|&other| other != ego).all(|other| {
            city.meeting(exit, self.queues[other].section.exit).is_none_or(|meeting| {
                self.queues.claims_before(ego).any(|earlier| earlier == other)
                    && self.time_to(other, meeting.conflict.theirs.end_m) < meeting_s - 2.0
            })
        })
    }

    /// Whether a hazard added this car, and it has yet to become ordinary traffic.
    pub fn has_role(&self, id: usize) -> bool {
        self.cars[id].role.is_some()
    }

    #[inline]
    pub fn is_reckless(&self, id: usize) -> bool {
        matches!(self.cars[id].role, Some(HazardRole::RecklessUntil(_)))
    }

    pub fn is_stalled(&self, id: usize) -> bool {
        self.cars[id].role == Some(HazardRole::Stalled)
    }

    /// How much longer a broken-down car stands; 0 for any other.
    pub fn stall_left_s(&self, id: usize) -> f64 {
        if self.is_stalled(id) { self.cars[id].halted_s } else { 0.0 }
    }

    /// A stalled car stands for this much longer.
    pub fn stall_for(&mut self, id: usize, time_s: f64) {
        self.cars[id].halted_s = time_s;
    }

    pub(super) fn play_role(&mut self, id: usize, ego: Option<&EgoCar>) {
        let car = &mut self.cars[id];
        // If it went on moving over, it would have to stop for the ego car, which has stopped for it.
        let is_alongside = |ego: &EgoCar| (ego.pose.position - self.poses[id].position).norm() < REACH_M;
        car.keeps_aside = car.is_cutting_in() && ego.is_some_and(is_alongside);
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
            let is_coming = |theirs: &LegId| self.is_reckless(theirs.car());
            self.queues.claims(junction).filter(is_coming).map(move |theirs| (id, theirs))
        };
        claimed.flat_map(claims).filter_map(move |(id, theirs)| match self.precedence(city, id, theirs)? {
            Precedence::WaitAt(place_m) if place_m > self.cars[EGO].along_m => Some((theirs.car(), place_m)),
            _ => None,
        })
    }
}
