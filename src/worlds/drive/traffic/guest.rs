//! The driven car among the traffic. While it keeps to its lane and waits its turn, it queues and claims like any other.
//! Whatever it does, the others also brake for its body.

use super::following::Precedence;
use super::queues::LegId;
use super::{GUEST, Hold, Traffic};
use crate::citymap::{LanePosition, Pose};
use crate::worlds::drive::body::{HALF_LENGTH_M, REACH_M, room_before};
use crate::worlds::drive::city::{City, Stage};

/// A guest that leaves a claim unused this long goes to the back of the junction's order.
const IDLE_S: f64 = 3.0;
/// Where a guest that is out of the queues will be after these times is kept clear too.
const FORESIGHT_S: [f64; 3] = [0.0, 0.7, 1.4];

pub struct Guest<'a> {
    pub pose: Pose,
    pub speed_mps: f64,
    /// Its place on the odometer of `stages`, while it is in their lanes.
    pub along_m: Option<f64>,
    /// False while it is changing lane, or out of its lane.
    pub settled: bool,
    pub stages: &'a [Stage],
    /// It claims nothing beyond this place.
    pub goal_m: f64,
}

impl Traffic {
    pub fn guest_is_queued(&self) -> bool {
        self.queues.legs(GUEST).len() > 0
    }

    /// The first stage whose line the guest has no claim to cross, and why, once it is near enough to have asked.
    pub fn guest_frontier(&self) -> Option<(&Stage, Option<Hold>)> {
        self.guest_is_queued().then(|| (&self.queues.last_leg(GUEST).stage, self.cars[GUEST].hold))
    }

    pub fn guest_has_stopped_for(&self, stage: &Stage) -> bool {
        self.cars[GUEST].stopped_for_m == Some(stage.line_m)
    }

    /// The nearest place that the guest's centre may not pass until a car with an earlier claim has gone by.
    pub fn guest_waits_at_m(&self, city: &City) -> Option<f64> {
        let claimed = self.queues.legs(GUEST).filter(|&id| self.queues[id].claimed);
        let pairs = claimed.flat_map(|id| self.queues.claims_before(id).map(move |earlier| (id, earlier)));
        let places = pairs.filter_map(|(id, earlier)| match self.precedence(city, id, earlier)? {
            Precedence::WaitAt(place_m) => Some(place_m),
            Precedence::Follow { .. } => None,
        });
        places.min_by(f64::total_cmp)
    }

    pub fn guest_may_leave_lane(&self, city: &City) -> bool {
        self.guest_is_queued() && self.may_leave_lane(city, GUEST)
    }

    pub fn has_gap_for_guest(&self, city: &City, there: LanePosition) -> bool {
        self.is_safe(city, there, &self.slot(GUEST, there), self.cars[GUEST].speed_mps)
    }

    /// How many cars in sight beyond a place on its lane go at less than two thirds of the guest's speed.
    pub fn slow_cars_ahead(&self, place: LanePosition) -> u32 {
        let holds_up = |&id: &LegId| {
            let car = &self.cars[id.car()];
            let ahead_m = car.along_m - self.queues[id].stage.start_m - place.along_m;
            (0.0..self.conditions.sight_m).contains(&ahead_m) && 1.5 * car.speed_mps < self.cars[GUEST].speed_mps
        };
        self.queues.queue(place.lane).filter(holds_up).count() as u32
    }

    /// The guest now leaves the lane of `stage` by that stage's exit. Its odometer up to there is unchanged.
    pub fn redirect_guest(&mut self, stage: Stage) {
        if let Some(leg) = self.queues.legs(GUEST).find(|&id| self.queues[id].stage.start_m == stage.start_m) {
            self.queues.revoke(leg);
            self.queues.redirect(GUEST, stage);
            self.cars[GUEST].hold = None;
        }
    }

    pub fn dismiss_guest(&mut self) {
        while self.guest_is_queued() {
            self.queues.finish_leg(GUEST);
        }
        self.cars[GUEST] = Default::default();
    }

    /// Moves the guest along the queues, out of them if it has left its lane or jumped a line, and back in when it can.
    pub(super) fn admit(&mut self, guest: &Guest) {
        let Some(along_m) = guest.along_m else { return self.dismiss_guest() };
        if self.guest_is_queued() {
            self.move_to(GUEST, along_m, guest.speed_mps.max(0.0));
            let backed_out = along_m < self.queues.first_leg(GUEST).stage.start_m;
            let overtook = self
                .leader_on_lane(self.queues.first_id(GUEST))
                .is_some_and(|(car, ahead_m)| ahead_m < 0.0 && self.is_stalled(car));
            if backed_out || overtook || self.queues.last_leg(GUEST).stage.line_ahead_m(along_m) < -0.3 {
                self.dismiss_guest();
            }
            return;
        }
        let stage = guest.stages.get(guest.stages.partition_point(|stage| stage.line_ahead_m(along_m) < 0.0));
        let Some(&stage) = stage.filter(|stage| along_m >= stage.start_m + HALF_LENGTH_M) else { return };
        let slot = self.slot(GUEST, LanePosition { lane: stage.lane, along_m: along_m - stage.start_m });
        self.queues.join(GUEST, stage, slot.follower.map(|behind| behind.0));
        self.move_to(GUEST, along_m, guest.speed_mps.max(0.0));
    }

    pub(super) fn claim_for_guest(&mut self, city: &City, guest: &Guest) {
        if !self.guest_is_queued() {
            return;
        }
        self.review_claims(city, GUEST);
        let last = self.queues.last_leg(GUEST).stage;
        let next = guest.stages.get(guest.stages.partition_point(|stage| stage.start_m <= last.start_m));
        match next.filter(|_| last.line_m < guest.goal_m) {
            Some(&next) if self.may_claim(city, GUEST) => self.grant(GUEST, next),
            Some(_) => {}
            None => self.cars[GUEST].hold = None,
        }
    }

    /// Called before the others claim, so that they get the turn that the guest has let pass.
    pub(super) fn reclaim_from_idle_guest(&mut self) {
        let car = &self.cars[GUEST];
        let unused = |&id: &_| self.queues[id].stage.line_ahead_m(car.along_m) > 0.0;
        if car.standing_s > IDLE_S
            && car.unused_claim_s > IDLE_S
            && let Some(leg) = self.queues.legs(GUEST).find(unused)
        {
            self.queues.revoke(leg);
        }
        let claiming = self.queues.legs(GUEST).len() > 1;
        let car = &mut self.cars[GUEST];
        car.unused_claim_s = if claiming { car.unused_claim_s + super::STEP_S } else { 0.0 };
    }

    /// The gap to the guest and its speed along a car's way, if that car would run into it before `stop_m`.
    pub(super) fn guest_ahead(&self, city: &City, id: usize, stop_m: f64, guest: &Guest) -> Option<(f64, f64)> {
        let (car, pose) = (&self.cars[id], &self.poses[id]);
        let range_m =
            (self.conditions.easy_stop_m(car.speed_mps) + 1.5 * car.speed_mps + 6.0).min(stop_m - car.along_m);
        let foresight = if self.guest_is_queued() || guest.speed_mps.abs() < 0.5 { 1 } else { FORESIGHT_S.len() };
        let between = guest.pose.position - pose.position;
        let chasing = between.dot(&pose.direction) < 0.0 && between.dot(&guest.pose.direction) < 0.0;
        let gaps = FORESIGHT_S[..if chasing { 1 } else { foresight }].iter().filter_map(|time_s| {
            let position = guest.pose.position + guest.pose.direction * guest.speed_mps * *time_s;
            if (position - pose.position).norm() > range_m + REACH_M {
                return None;
            }
            let body = Pose { position, ..guest.pose };
            let gap_m = room_before(&body, range_m, 0.05, |distance_m| self.pose_after(city, id, distance_m))?;
            // A car that has been hit from behind or on the tail can drive on.
            (gap_m > 0.0 || (position - pose.position).dot(&pose.direction) > 0.0).then_some(gap_m)
        });
        let gap_m = gaps.min_by(f64::total_cmp)?;
        let aligned = guest.pose.direction.dot(&self.pose_after(city, id, gap_m).direction);
        Some((gap_m, guest.speed_mps * aligned))
    }
}
