//! The ego car: a kinematic bicycle. Real steps and rollouts both move it with `drive`.

use crate::citymap::{Pose, left_of};
use crate::limit::Limit;
use crate::worlds::drive::weather::Conditions;

pub const WHEELBASE_M: f64 = 2.7;
/// The centre is midway between the axles.
pub const REAR_AXLE_M: f64 = WHEELBASE_M / 2.0;
/// The tangent of 35 degrees.
pub const FULL_LOCK: f64 = 0.700_207_538_209_709_7;
const STEERING_RAD_PER_S: f64 = std::f64::consts::FRAC_PI_2;
const MOST_ACCELERATION_MPS2: f64 = 3.0;
const STANDING_MPS: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub struct Vehicle {
    pub pose: Pose,
    /// Negative in reverse.
    pub speed_mps: f64,
    pub acceleration_mps2: f64,
    /// The tangent of the front wheels' angle, which spares a step any trigonometry. Positive is to the left.
    pub steer: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pedals {
    pub acceleration_mps2: f64,
    pub steer: f64,
    /// Whether a negative acceleration backs a standing car, rather than holding it.
    pub reverse: bool,
}

impl Vehicle {
    pub fn at_rest(pose: Pose) -> Self {
        Self { pose, speed_mps: 0.0, acceleration_mps2: 0.0, steer: 0.0 }
    }

    pub fn is_standing(&self) -> bool {
        self.speed_mps.abs() < STANDING_MPS
    }

    #[inline(always)]
    pub fn drive(&mut self, pedals: Pedals, conditions: &Conditions, step_s: f64) {
        let most_mps2 = MOST_ACCELERATION_MPS2.at_most(conditions.grip_mps2);
        let acceleration_mps2 = pedals.acceleration_mps2.at_most(most_mps2).at_least(-conditions.hardest_braking_mps2);
        let (before_mps, unchecked_mps) = (self.speed_mps, self.speed_mps + acceleration_mps2 * step_s);
        let stops = before_mps * unchecked_mps < 0.0 || before_mps == 0.0 && unchecked_mps < 0.0 && !pedals.reverse;
        (self.speed_mps, self.acceleration_mps2) = if stops { (0.0, 0.0) } else { (unchecked_mps, acceleration_mps2) };

        let turn = STEERING_RAD_PER_S * step_s * (1.0 + self.steer * self.steer);
        let lock = FULL_LOCK.at_most(conditions.grip_mps2 * WHEELBASE_M / (before_mps * before_mps));
        self.steer = pedals.steer.at_most(self.steer + turn).at_least(self.steer - turn).at_most(lock).at_least(-lock);

        // The rear axle moves along the chord of its arc.
        let distance_m = (before_mps + self.speed_mps) / 2.0 * step_s;
        let before = self.pose.direction;
        let after = (before + left_of(before) * (distance_m * self.steer / WHEELBASE_M)).normalize();
        self.pose.position += (before + after) * (distance_m / 2.0) + (after - before) * REAR_AXLE_M;
        self.pose.direction = after;
    }
}
