//! The ego car among the traffic. While it keeps to its lane and waits its turn, it queues and claims like any other.
//! Whatever it does, the others also brake for its body.

use super::following::Precedence;
use super::queues::LegId;
use super::state::{EGO, EgoCar, STEP_S, Traffic, WaitCause};
use crate::citymap::{LanePosition, Pose};
use crate::worlds::drive::body::{HALF_LENGTH_M, REACH_M, room_before};
use crate::worlds::drive::city::{City, Section};

/// An ego car that leaves a claim unused this long goes to the back of the junction's order.
const IDLE_S: f64 = 3.0;
/// The ego car loses its claim in a junction in which nobody has moved for this long.
const JAMMED_S: f64 = 20.0;
/// Where an ego car that is out of the queues will be after these times is kept clear too.
const FORESIGHT_S: [f64; 3] = [0.0, 0.7, 1.4];

impl Traffic {
    pub fn ego_is_queued(&self) -> bool {
        self.queues.legs(EGO).len() > 0
    }

    /// The first section whose line the ego car has no claim to cross, and why, once it is near enough to have asked.
    pub fn ego_frontier(&self) -> Option<(&Section, Option<WaitCause>)> {
        self.ego_is_queued().then(|| (&self.queues.last_leg(EGO).section, self.cars[EGO].wait_cause))
    }

    pub fn ego_has_stopped_for(&self, section: &Section) -> bool {
        self.cars[EGO].stopped_for_m == Some(section.line_m)
    }

    /// The nearest place that the ego car's centre may not pass until a car with an earlier claim has gone by.
    pub fn ego_waits_at_m(&self, city: &City) -> Option<f64> {
        let claimed = self.queues.legs(EGO).filter(|&id| self.queues[id].claimed);
        let pairs = claimed.flat_map(|id| self.queues.claims_before(id).map(move |earlier| (id, earlier)));
        let places = pairs.filter_map(|(id, earlier)| match self.precedence(city, id, earlier)? {
            Precedence::WaitAt(place_m) => Some(place_m),
            Precedence::Follow { .. } => None,
        });
        places.min_by(f64::total_cmp)
    }

    pub fn ego_may_leave_lane(&self, city: &City) -> bool {
        self.ego_is_queued() && self.may_leave_lane(city, EGO)
    }

    pub fn has_gap_for_ego(&self, city: &City, there: LanePosition) -> bool {
        self.is_safe(city, there, &self.gap(EGO, there), self.cars[EGO].speed_mps)
    }

    /// How many cars in sight beyond a place on its lane go at less than two thirds of the ego car's speed.
    pub fn slow_cars_ahead(&self, place: LanePosition) -> u32 {
        let holds_up = |&id: &LegId| {
            let car = &self.cars[id.car()];
            let ahead_m = car.along_m - self.queues[id].section.start_m - place.along_m;
            (0.0..self.conditions.sight_m).contains(&ahead_m) && 1.5 * car.speed_mps < self.cars[EGO].speed_mps
        };
        self.queues.queue(place.lane).filter(holds_up).count() as u32
    }

    /// The ego car now leaves the lane of `section` by that section's exit. Its odometer up to there is unchanged.
    pub fn redirect_ego(&mut self, section: Section) {
        if let Some(leg) = self.queues.legs(EGO).find(|&id| self.queues[id].section.start_m == section.start_m) {
            self.queues.revoke(leg);
            self.queues.redirect(EGO, section);
            self.cars[EGO].wait_cause = None;
        }
    }

    pub fn dismiss_ego(&mut self) {
        while self.ego_is_queued() {
            self.queues.finish_leg(EGO);
        }
        self.cars[EGO] = Default::default();
    }

    /// Moves the ego car along the queues, out of them if it has left its lane or jumped a line, and back in when it can.
    pub(super) fn admit(&mut self, ego: &EgoCar) {
        let Some(along_m) = ego.along_m else { return self.dismiss_ego() };
        if self.ego_is_queued() {
            self.move_to(EGO, along_m, ego.speed_mps.max(0.0));
            let backed_out = along_m < self.queues.first_leg(EGO).section.start_m;
            // Left behind a car that it has passed, it would wait for that car, which waits for it.
            let overtook = self.leader_on_lane(self.queues.first_id(EGO)).is_some_and(|(_, ahead_m)| ahead_m < 0.0);
            // A car that waits for its claim may stand in its way. Without the claim, each goes by what it sees.
            let section = &self.queues.first_leg(EGO).section;
            let is_stuck = |id: usize| self.cars[id].standing_s > JAMMED_S;
            let is_jammed = is_stuck(EGO)
                && section.line_ahead_m(along_m) < 0.0
                && self.queues.claims(section.junction).all(|leg| is_stuck(leg.car()));
            if backed_out || overtook || is_jammed || self.queues.last_leg(EGO).section.line_ahead_m(along_m) < -0.3 {
                self.dismiss_ego();
            }
            return;
        }
        let section = ego.sections.get(ego.sections.partition_point(|section| section.line_ahead_m(along_m) < 0.0));
        let Some(&section) = section.filter(|section| along_m >= section.start_m + HALF_LENGTH_M) else { return };
        let gap = self.gap(EGO, LanePosition { lane: section.lane, along_m: along_m - section.start_m });
        self.queues.join(EGO, section, gap.follower.map(|behind| behind.0));
        self.move_to(EGO, along_m, ego.speed_mps.max(0.0));
    }

    pub(super) fn claim_for_ego(&mut self, city: &City, ego: &EgoCar) {
        if !self.ego_is_queued() {
            return;
        }
        self.review_claims(city, EGO);
        let last = self.queues.last_leg(EGO).section;
        let next = ego.sections.get(ego.sections.partition_point(|section| section.start_m <= last.start_m));
        match next.filter(|_| last.line_m < ego.goal_m) {
            Some(&next) if self.may_claim(city, EGO) => self.grant(EGO, next),
            Some(_) => {}
            None => self.cars[EGO].wait_cause = None,
        }
    }

    /// Called before the others claim, so that they get the turn that the ego car has let pass.
    pub(super) fn reclaim_from_idle_ego(&mut self) {
        let car = &self.cars[EGO];
        let unused = |&id: &_| self.queues[id].section.line_ahead_m(car.along_m) > 0.0;
        if car.standing_s > IDLE_S
            && car.unused_claim_s > IDLE_S
            && let Some(leg) = self.queues.legs(EGO).find(unused)
        {
            self.queues.revoke(leg);
        }
        let claiming = self.queues.legs(EGO).len() > 1;
        let car = &mut self.cars[EGO];
        car.unused_claim_s = if claiming { car.unused_claim_s + STEP_S } else { 0.0 };
    }

    /// The gap to the ego car and its speed along a car's way, if that car would run into it before `stop_m`.
    pub(super) fn ego_ahead(&self, city: &City, id: usize, stop_m: f64, ego: &EgoCar) -> Option<(f64, f64)> {
        let (car, pose) = (&self.cars[id], &self.poses[id]);
        let range_m =
            (self.conditions.easy_stop_m(car.speed_mps) + 1.5 * car.speed_mps + 6.0).min(stop_m - car.along_m);
        let foresight = if self.ego_is_queued() || ego.speed_mps.abs() < 0.5 { 1 } else { FORESIGHT_S.len() };
        let between = ego.pose.position - pose.position;
        let chasing = between.dot(&pose.direction) < 0.0 && between.dot(&ego.pose.direction) < 0.0;
        let gaps = FORESIGHT_S[..if chasing { 1 } else { foresight }].iter().filter_map(|time_s| {
            let position = ego.pose.position + ego.pose.direction * ego.speed_mps * *time_s;
            if (position - pose.position).norm() > range_m + REACH_M {
                return None;
            }
            let body = Pose { position, ..ego.pose };
            let gap_m = room_before(&body, range_m, 0.05, |distance_m| self.pose_after(city, id, distance_m))?;
            // A car that has been hit from behind or on the tail can drive on.
            (gap_m > 0.0 || (position - pose.position).dot(&pose.direction) > 0.0).then_some(gap_m)
        });
        let gap_m = gaps.min_by(f64::total_cmp)?;
        let aligned = ego.pose.direction.dot(&self.pose_after(city, id, gap_m).direction);
        Some((gap_m, ego.speed_mps * aligned))
    }
}
