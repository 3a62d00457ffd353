//! Turns a manoeuvre, or a person's keys, into pedals and steering.

use super::course::Course;
use super::moves::DriveMove;
use super::vehicle::{FULL_LOCK, Pedals, REAR_AXLE_M, Vehicle, WHEELBASE_M};
use crate::citymap::left_of;
use crate::limit::Limit;
use crate::worlds::drive::weather::Conditions;

pub const ACCELERATION_MPS2: f64 = 2.0;
const JERK_MPS3: f64 = 3.0;
/// How long the car takes to close a gap in speed, which is also how far ahead it reads the course's speed.
const RESPONSE_S: f64 = 0.8;
pub const STANDING_GAP_M: f64 = 2.5;
pub const HEADWAY_S: f64 = 1.3;
const REVERSING_MPS: f64 = 1.5;
/// The fastest that the car moves across the road.
const SIDEWAYS_MPS: f64 = 1.3;
const TOP_SPEED_MPS: f64 = 40.0;

/// What the car does until the next answer lands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Manoeuvre {
    pub kind: DriveMove,
    pub left_m: f64,
    /// The car drives at the lesser of this and `pace` times the course's speed, so it always slows for bends.
    pub most_mps: f64,
    pub pace: f64,
    /// Where on the course its centre comes to rest.
    pub stop_m: Option<f64>,
    pub keeps_distance: bool,
}

/// The car in the way, as the pilot needs it.
#[derive(Clone, Copy, Debug)]
pub struct Lead {
    /// Where on the course the ego car's centre would be when the two touch.
    pub touch_m: f64,
    pub speed_mps: f64,
    pub standing_gap_m: f64,
}

impl Manoeuvre {
    /// Whether the two differ only in name. The pilot goes by the name only to brake hard, reverse or change lane.
    pub fn drives_as(&self, other: &Self) -> bool {
        let is_plain =
            |kind: DriveMove| !matches!(kind, DriveMove::HardBrake | DriveMove::Reverse) && !kind.changes_lane();
        is_plain(self.kind) && is_plain(other.kind) && *self == Self { kind: self.kind, ..*other }
    }

    #[inline(always)]
    pub fn pedals(
        &self,
        car: &Vehicle,
        along_m: f64,
        course: &Course,
        lead: Option<Lead>,
        conditions: &Conditions,
        step_s: f64,
    ) -> Pedals {
        let steer = self.steering(car, along_m, course);
        let (acceleration_mps2, steer, reverse) = match self.kind {
            DriveMove::Reverse => ((-REVERSING_MPS - car.speed_mps) / RESPONSE_S, -steer, true),
            _ if car.speed_mps < 0.0 => (ACCELERATION_MPS2, -steer, false),
            DriveMove::HardBrake => (-conditions.hardest_braking_mps2, steer, false),
            _ => {
                let wanted_mps2 = self.acceleration_mps2(car.speed_mps, along_m, course, lead, conditions);
                let (now_mps2, change_mps2) = (car.acceleration_mps2, JERK_MPS3 * step_s);
                let urgent = wanted_mps2 < -1.4 * conditions.easy_braking_mps2;
                let least_mps2 = if urgent { wanted_mps2 } else { now_mps2 - change_mps2 };
                (wanted_mps2.at_most(now_mps2.at_least(-3.0) + change_mps2).at_least(least_mps2), steer, false)
            }
        };
        Pedals { acceleration_mps2, steer, reverse }
    }

    /// Sends a point on the car's axis along the course, closing any offset within a look-ahead of 0.8 s. At low speed
    /// that point is the centre, so that no corner is cut; at speed it moves forward, which calms the steering.
    #[inline(always)]
    fn steering(&self, car: &Vehicle, along_m: f64, course: &Course) -> f64 {
        let lever_m = (0.3 * car.speed_mps).at_least(REAR_AXLE_M);
        let ahead_m = lever_m - REAR_AXLE_M;
        let guide = course.pose(along_m + ahead_m);
        let left_m = guide.direction.perp(&(car.pose.position + car.pose.direction * ahead_m - guide.position));
        let closing = (self.left_m - left_m) / (0.8 * car.speed_mps).clamp(4.0, 15.0);
        let steepest = SIDEWAYS_MPS / car.speed_mps.at_least(SIDEWAYS_MPS);
        let wanted = guide.direction + left_of(guide.direction) * closing.at_most(steepest).at_least(-steepest);
        let (across, along) = (car.pose.direction.perp(&wanted), car.pose.direction.dot(&wanted));
        if along > 0.1 { WHEELBASE_M * across / (lever_m * along) } else { FULL_LOCK.copysign(across) }
    }

    #[inline(always)]
    fn acceleration_mps2(
        &self,
        speed_mps: f64,
        along_m: f64,
        course: &Course,
        lead: Option<Lead>,
        conditions: &Conditions,
    ) -> f64 {
        let easy_mps2 = conditions.easy_braking_mps2;
        let course_mps = course.speed_mps(along_m).at_most(course.speed_mps(along_m + speed_mps * RESPONSE_S));
        let mut least_mps2 = match (self.pace * course_mps).at_most(self.most_mps) {
            0.0 => -1.25 * easy_mps2,
            wanted_mps => {
                ((wanted_mps - speed_mps) / RESPONSE_S).at_most(ACCELERATION_MPS2).at_least(-1.25 * easy_mps2)
            }
        };
        if let Some(stop_m) = self.stop_m {
            least_mps2 = least_mps2.at_most(stopping_mps2(speed_mps, stop_m - along_m, 0.9 * easy_mps2));
        }
        if let Some(lead) = lead.filter(|_| self.keeps_distance) {
            let closing = (speed_mps - lead.speed_mps) / (2.0 * (ACCELERATION_MPS2 * easy_mps2).sqrt());
            let crowding = (lead.standing_gap_m + speed_mps * (HEADWAY_S + closing).at_least(0.0))
                / (lead.touch_m - along_m).at_least(0.01);
            least_mps2 = least_mps2.at_most(ACCELERATION_MPS2 * (1.0 - crowding * crowding));
        }
        least_mps2
    }
}

/// Eases onto the curve of even braking that ends `in_m` ahead, and stays on it.
#[inline]
fn stopping_mps2(speed_mps: f64, in_m: f64, braking_mps2: f64) -> f64 {
    if in_m < 0.15 {
        return -braking_mps2.at_least(2.5 * speed_mps);
    }
    match (2.0 * braking_mps2 * in_m).sqrt() {
        curve_mps if speed_mps < curve_mps => curve_mps - speed_mps - braking_mps2 * speed_mps / curve_mps,
        _ => -speed_mps * speed_mps / (2.0 * in_m),
    }
}

/// A person's keys or touch controls.
#[derive(Clone, Copy, Debug, Default)]
pub struct ManualInput {
    pub throttle: f64,
    pub steer: f64,
    pub brake: bool,
}

impl ManualInput {
    pub fn pedals(&self, car: &Vehicle) -> Pedals {
        let speed_mps = car.speed_mps;
        let against_motion = |braking_mps2: f64| if speed_mps < 0.0 { braking_mps2 } else { -braking_mps2 };
        let acceleration_mps2 = match self.throttle {
            _ if self.brake => against_motion(8.0),
            0.0 => against_motion(0.6),
            throttle if throttle * speed_mps < 0.0 => 5.0 * throttle,
            throttle @ 0.0.. => 3.0 * throttle * (1.0 - speed_mps / TOP_SPEED_MPS),
            throttle => 2.0 * throttle * (1.0 + speed_mps / 5.0),
        };
        // A key is all or nothing, so at speed it turns the wheel only as far as a brisk bend needs.
        let lock = FULL_LOCK.min(5.0 * WHEELBASE_M / (speed_mps * speed_mps));
        Pedals { acceleration_mps2, steer: self.steer * lock, reverse: self.throttle < 0.0 && !self.brake }
    }
}
