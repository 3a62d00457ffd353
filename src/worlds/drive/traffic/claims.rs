//! Who may cross a stop line: signals, signs, room beyond the junction, priority and gaps.

use super::queues::{LegId, MAX_LEGS};
use super::state::{EGO, STEP_S, Traffic, WaitCause};
use crate::citymap::{Conflict, ConflictKind, LaneId, Light, SignalState, TrafficControl};
use crate::worlds::drive::city::{City, Section};

/// A stop at a sign lasts this long, within this distance of the line.
const STOP_S: f64 = 1.0;
const STOP_WITHIN_M: f64 = 5.0;
/// The time that a driver wants between clearing a conflict and the arrival of a car with priority.
const GAP_MARGIN_S: f64 = 1.0;
/// After this wait a car is let in, whatever its priority.
const PATIENCE_S: f64 = 12.0;
/// After this wait a car's way and its place on the next lane are kept free even while its light is red.
const STARVING_S: f64 = 20.0;
/// After this wait for room a car takes another exit.
const DETOUR_AFTER_S: f64 = 6.0;
const PULLING_AWAY_MPS2: f64 = 1.2;

impl Traffic {
    /// The ego car has to ask a brain before it acts, so it looks farther ahead.
    fn reaction_s(car: usize) -> f64 {
        if car == EGO { 0.5 } else { 0.0 }
    }

    /// Takes back a claim at a light that is no longer green, if the car can still stop.
    #[inline(always)]
    pub(super) fn review_claims(&mut self, city: &City, car: usize) {
        let must_stop = |&id: &LegId| {
            let leg = &self.queues[id];
            leg.claimed
                && leg.section.line_ahead_m(self.cars[car].along_m) > 0.0
                && self.stop_signal(city, &leg.section).is_some_and(|signal| self.stops_for(car, &leg.section, signal))
        };
        if let Some(leg) = self.queues.legs(car).find(must_stop).filter(|_| !self.is_reckless(car)) {
            self.queues.revoke(leg);
            // A car that never got to use its green has still been kept waiting.
            self.cars[car].waited_s = self.cars[car].standing_s;
        }
    }

    /// The signal at the end of a section's lane, unless it is green.
    fn stop_signal(&self, city: &City, section: &Section) -> Option<SignalState> {
        city.signal(section, self.time_s()).filter(|signal| signal.light != Light::Green)
    }

    fn stops_for(&self, id: usize, section: &Section, signal: SignalState) -> bool {
        let (speed_mps, to_line_m) = (self.cars[id].speed_mps, section.line_ahead_m(self.cars[id].along_m));
        let room_m = to_line_m - speed_mps * Self::reaction_s(id);
        if room_m <= 0.0 {
            return false;
        }
        let braking_mps2 = speed_mps * speed_mps / (2.0 * room_m);
        let mean_mps = (speed_mps + speed_mps.min(section.exit_speed_mps * self.conditions.speed_factor)) / 2.0;
        let in_time = signal.light == Light::Yellow && to_line_m < mean_mps * (signal.remaining_s - 0.4);
        let bearable_mps2 =
            if in_time { 1.25 * self.conditions.easy_braking_mps2 } else { 0.9 * self.conditions.hardest_braking_mps2 };
        braking_mps2 <= bearable_mps2
    }

    /// Whether a car gets the claim for its last leg now. If not, its `hold` says why.
    #[inline(always)]
    pub(super) fn may_claim(&mut self, city: &City, id: usize) -> bool {
        let section = &self.queues.last_leg(id).section;
        let car = &mut self.cars[id];
        let to_line_m = section.line_ahead_m(car.along_m);
        let notice_m = (0.5 + 2.0 * Self::reaction_s(id)) * (car.speed_mps + 4.0) + STOP_WITHIN_M / 2.0;
        if to_line_m > self.conditions.easy_stop_m(car.speed_mps) + notice_m.max(STOP_WITHIN_M) {
            car.wait_cause = None;
            return false;
        }
        if car.standing_s >= STOP_S && to_line_m < STOP_WITHIN_M {
            car.stopped_for_m = Some(section.line_m);
        }
        let wait_cause = self.objection(city, id);
        let car = &mut self.cars[id];
        car.wait_cause = wait_cause;
        if matches!(wait_cause, Some(WaitCause::NoRoom | WaitCause::GiveWay)) || car.waited_s > 0.0 {
            car.waited_s += STEP_S;
        }
        wait_cause.is_none()
    }

    pub(super) fn grant(&mut self, car: usize, next: Section) {
        (self.cars[car].waited_s, self.cars[car].wish) = (0.0, None);
        self.queues.claim(car, next);
    }

    fn objection(&self, city: &City, car: usize) -> Option<WaitCause> {
        let id = self.queues.last_id(car);
        let section = &self.queues[id].section;
        if self.queues.next_up(section.lane) != Some(id) || self.queues.legs(car).len() == MAX_LEGS {
            return Some(WaitCause::Queue);
        }
        if self.stop_signal(city, section).is_some() {
            return Some(WaitCause::Light);
        }
        if section.control == TrafficControl::Stop && self.cars[car].stopped_for_m != Some(section.line_m) {
            return Some(WaitCause::StopSign);
        }
        if !self.has_room(city, city.map[section.exit].to, 1) {
            return Some(WaitCause::NoRoom);
        }
        let conflict_with = |other: LegId| {
            let conflict = &city.meeting(section.exit, self.queues[other].section.exit)?.conflict;
            (conflict.kind != ConflictKind::Diverge && other.car() != car).then_some((other, conflict))
        };
        let in_the_way = |(other, conflict): (LegId, &Conflict)| {
            conflict.yields
                && self.cars[car].waited_s <= PATIENCE_S
                && self.time_to(other, conflict.theirs.end_m) > self.time_to(id, conflict.own.start_m) + 1.0
        };
        let rivals = city.approaches(section.junction).iter().filter_map(|&lane| self.queues.next_up(lane));
        let waits = self.queues.claims(section.junction).filter_map(conflict_with).any(in_the_way)
            || rivals.filter_map(conflict_with).any(|(rival, conflict)| self.lets_go_first(city, id, rival, conflict));
        waits.then_some(WaitCause::GiveWay)
    }

    /// Whether `own` waits for a `rival` that has no claim yet either.
    fn lets_go_first(&self, city: &City, own: LegId, rival: LegId, conflict: &Conflict) -> bool {
        let (section, their_section) = (&self.queues[own].section, &self.queues[rival].section);
        let (car, other) = (&self.cars[own.car()], &self.cars[rival.car()]);
        let waited_longer = |than_s: f64| other.waited_s > car.waited_s.max(than_s);
        let merges = conflict.kind == ConflictKind::Merge;
        match other.wait_cause {
            Some(WaitCause::GiveWay)
                if section.control == TrafficControl::Stop && their_section.control == TrafficControl::Stop =>
            {
                waited_longer(0.0)
            }
            Some(WaitCause::GiveWay) => waited_longer(PATIENCE_S),
            Some(WaitCause::NoRoom) => merges && waited_longer(PATIENCE_S),
            _ if their_section.control == TrafficControl::Stop => false,
            _ if let Some(signal) = self.stop_signal(city, their_section) => {
                let takes_its_place = || merges && !self.has_room(city, city.map[section.exit].to, 2);
                let eats_its_green = || {
                    signal.light == Light::Red
                        && self.time_to(own, conflict.own.end_m) > signal.remaining_s + GAP_MARGIN_S
                };
                waited_longer(STARVING_S) && (takes_its_place() || eats_its_green())
            }
            _ => {
                conflict.yields
                    && car.waited_s <= PATIENCE_S
                    && self.time_to(rival, conflict.theirs.start_m)
                        < self.time_to(own, conflict.own.end_m) + GAP_MARGIN_S
            }
        }
    }

    /// Roughly how long a car needs to get its centre `into_m` along the connector of a leg.
    pub(super) fn time_to(&self, id: LegId, into_m: f64) -> f64 {
        let (car, section) = (&self.cars[id.car()], &self.queues[id].section);
        let distance_m = (section.line_m + into_m - car.along_m).max(0.0);
        let reachable_mps = (car.speed_mps * car.speed_mps + 2.0 * PULLING_AWAY_MPS2 * distance_m).sqrt();
        let final_mps = reachable_mps.min(section.exit_speed_mps * self.conditions.speed_factor);
        let speeding_up_s = ((final_mps - car.speed_mps) / PULLING_AWAY_MPS2).max(0.0);
        let mean_mps = (car.speed_mps + final_mps) / 2.0;
        speeding_up_s + (distance_m - mean_mps * speeding_up_s).max(0.0) / mean_mps.max(final_mps).max(0.1)
    }

    /// Whether `cars` more can queue on a lane. Those that are sure to leave it do not count.
    pub(super) fn has_room(&self, city: &City, lane: LaneId, cars: u32) -> bool {
        let may_stay = |&id: &LegId| {
            let leg = &self.queues[id];
            !leg.claimed || leg.section.has_signal() && leg.section.line_ahead_m(self.cars[id.car()].along_m) > 0.0
        };
        let fit = |staying: u32| staying + cars <= city.capacity(lane);
        fit(self.queues.queue_length(lane)) || fit(self.queues.queue(lane).filter(may_stay).count() as u32)
    }

    /// Turns a car that waits for a full lane towards one with room. Every lane leads to every other, so some car in a
    /// ring of full lanes can always get out.
    pub(super) fn avoid_jam(&mut self, city: &City, id: usize) {
        let car = &self.cars[id];
        if car.wait_cause != Some(WaitCause::NoRoom) || car.waited_s < DETOUR_AFTER_S {
            return;
        }
        let section = self.queues.last_leg(id).section;
        if let Some(exit) =
            self.pick_exit(city, city.exits(section.node), |traffic, exit| traffic.has_room(city, city.map[exit].to, 1))
        {
            self.queues.redirect(id, Section { node: section.node, ..city.section(exit, section.start_m) });
        }
    }
}
