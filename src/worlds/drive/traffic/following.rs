//! How hard a car accelerates: the Intelligent Driver Model behind other cars, and even braking for lines and bends.

use super::queues::LegId;
use super::state::{EGO, EgoCar, Traffic};
use crate::citymap::{CAR_LENGTH_M, ConflictKind};
use crate::limit::Limit;
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::city::{City, FOLLOWING_M};

const ACCELERATION_MPS2: f64 = 1.5;
const STANDING_GAP_M: f64 = 2.0;
const HEADWAY_S: f64 = 1.2;
/// Cars aim to stop this far short of a line or a conflict.
const SHORT_M: f64 = 0.5;

/// What a car must do about another that claimed the same junction before it.
pub(super) enum Precedence {
    /// The other car is this far ahead, centre to centre, on the same or a forking path.
    Follow { car: usize, ahead_m: f64 },
    /// The centre may not pass this place on the odometer yet.
    WaitAt(f64),
}

/// The least acceleration that anything seen so far allows.
struct Restraint {
    speed_mps: f64,
    easy_mps2: f64,
    /// The IDM's term for the car that matters most.
    crowding: f64,
    most_mps2: f64,
}

/// The gap that the IDM wants behind another car, over the gap that there is.
pub(super) fn crowding(speed_mps: f64, gap_m: f64, their_speed_mps: f64, easy_mps2: f64) -> f64 {
    let closing = (speed_mps - their_speed_mps) / (2.0 * (ACCELERATION_MPS2 * easy_mps2).sqrt());
    (STANDING_GAP_M + speed_mps * (HEADWAY_S + closing).at_least(0.0)) / gap_m.at_least(0.01)
}

impl Restraint {
    fn follow(&mut self, gap_m: f64, their_speed_mps: f64) {
        self.crowding = self.crowding.at_least(crowding(self.speed_mps, gap_m, their_speed_mps, self.easy_mps2));
    }

    fn slow_to(&mut self, speed_mps: f64, in_m: f64) {
        let excess = self.speed_mps * self.speed_mps - speed_mps * speed_mps;
        if excess > 1.7 * self.easy_mps2 * in_m {
            self.most_mps2 = self.most_mps2.at_most(-excess / (2.0 * in_m));
        }
    }
}

impl Traffic {
    /// A car's acceleration, and the nearest place at which it has to stop.
    pub(super) fn plan_speed(&self, city: &City, id: usize, ego: Option<&EgoCar>) -> (f64, f64) {
        let car = &self.cars[id];
        if car.halted_s > 0.0 {
            return (if car.speed_mps > 0.0 { -self.conditions.hardest_braking_mps2 } else { 0.0 }, car.along_m);
        }
        let (speed_mps, easy_mps2) = (car.speed_mps, self.conditions.easy_braking_mps2);
        let mut restraint = Restraint { speed_mps, easy_mps2, crowding: 0.0, most_mps2: ACCELERATION_MPS2 };
        let pace = car.limit_share * self.conditions.speed_factor;
        let (mut wanted_mps, mut stop_m, heeds_ego) =
            (0.0, car.lets_in_at_m.unwrap_or(f64::MAX), !self.is_reckless(id));
        for leg_id in self.queues.legs(id) {
            let leg = &self.queues[leg_id];
            let section = &leg.section;
            let mut speed_from = |from_m: f64, dry_mps: f64| match from_m - car.along_m {
                ..=0.0 => wanted_mps = car.top_mps.at_most(dry_mps * pace),
                in_m => restraint.slow_to(dry_mps * pace, in_m.at_least(2.0)),
            };
            speed_from(section.start_m, city.lane_speed_mps(section, car.along_m));
            speed_from(section.line_m, city.exit_speed_mps(section, car.along_m));
            if let Some((leader, ahead_m)) = self.leader_on_lane(leg_id) {
                restraint.follow(ahead_m - CAR_LENGTH_M, self.cars[leader].speed_mps);
            }
            stop_m = stop_m.at_most(self.closures.ahead_m(section, car.along_m) - SHORT_M);
            if !leg.claimed {
                stop_m = stop_m.at_most(section.line_m - HALF_LENGTH_M - SHORT_M);
                break;
            }
            for earlier in self.queues.claims_before(leg_id).filter(|earlier| heeds_ego || earlier.car() != EGO) {
                match self.precedence(city, leg_id, earlier) {
                    Some(Precedence::Follow { car, ahead_m }) => {
                        restraint.follow(ahead_m - CAR_LENGTH_M, self.cars[car].speed_mps);
                    }
                    Some(Precedence::WaitAt(place_m)) => stop_m = stop_m.at_most(place_m - SHORT_M),
                    None => {}
                }
            }
        }
        if car.change.is_some() {
            let old = self.queues.first_id(self.ghost(id));
            stop_m = stop_m.at_most(self.closures.ahead_m(&self.queues[old].section, car.along_m) - SHORT_M);
            if let Some((leader, ahead_m)) = self.leader_on_lane(old) {
                restraint.follow(ahead_m - CAR_LENGTH_M, self.cars[leader].speed_mps);
            }
        }
        if let Some((gap_m, their_speed_mps)) =
            ego.filter(|_| heeds_ego).and_then(|ego| self.ego_ahead(city, id, stop_m, ego))
        {
            restraint.follow(gap_m, their_speed_mps);
        }
        match stop_m - car.along_m {
            ..0.05 => restraint.most_mps2 = -speed_mps * 20.0,
            in_m => restraint.slow_to(0.0, in_m),
        }
        let haste = (speed_mps / wanted_mps) * (speed_mps / wanted_mps);
        let free_mps2 = (ACCELERATION_MPS2 * (1.0 - haste * haste)).at_least(-easy_mps2);
        let idm_mps2 = free_mps2 - ACCELERATION_MPS2 * restraint.crowding * restraint.crowding;
        (idm_mps2.at_most(restraint.most_mps2).at_least(-self.conditions.hardest_braking_mps2), stop_m)
    }

    /// The car ahead in a leg's queue, while it is on that lane. Before and after, the junctions' claims order the two.
    pub(super) fn leader_on_lane(&self, id: LegId) -> Option<(usize, f64)> {
        let ahead = self.queues[id].ahead.filter(|&ahead| self.queues.is_current(ahead))?;
        let (own, theirs) = (&self.queues[id].section, &self.queues[ahead].section);
        let their_m = self.cars[ahead.car()].along_m;
        let ahead_m = (their_m - theirs.start_m) - (self.cars[id.car()].along_m - own.start_m);
        (their_m < theirs.line_m + CAR_LENGTH_M).then_some((ahead.car(), ahead_m))
    }

    pub(super) fn precedence(&self, city: &City, id: LegId, earlier: LegId) -> Option<Precedence> {
        if earlier.car() == id.car() {
            return None;
        }
        let (own, theirs) = (&self.queues[id].section, &self.queues[earlier].section);
        let into_m = self.cars[id.car()].along_m - own.line_m;
        let their_into_m = self.cars[earlier.car()].along_m - theirs.line_m;
        let follow = |extra_m: f64| {
            let follow = Precedence::Follow { car: earlier.car(), ahead_m: their_into_m - into_m - extra_m };
            self.queues.is_current(earlier).then_some(follow)
        };
        if own.exit == theirs.exit {
            return follow(0.0);
        }
        let meeting = city.meeting(own.exit, theirs.exit)?;
        let conflict = &meeting.conflict;
        if their_into_m > conflict.theirs.end_m || into_m > conflict.own.end_m {
            return None;
        }
        let lag_m = city.lag_m(own.exit, meeting);
        match conflict.kind {
            ConflictKind::Diverge if lag_m <= FOLLOWING_M + 1.0 => follow((lag_m - FOLLOWING_M).at_least(0.0)),
            _ => Some(Precedence::WaitAt(own.line_m + conflict.own.start_m.at_least(their_into_m - lag_m))),
        }
    }
}
