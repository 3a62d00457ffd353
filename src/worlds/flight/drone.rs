//! How the drone moves. Predictions and the flight itself both use this, so a prediction is exact.

use super::geometry::Vec3;

pub const STEPS_PER_SECOND: u32 = 30;
pub const STEP_S: f64 = 1.0 / STEPS_PER_SECOND as f64;
/// The whole number of steps that covers 1.15 s.
pub const COMMAND_STEPS: u32 = 35;
pub const COMMAND_S: f64 = COMMAND_STEPS as f64 * STEP_S;
pub const TOP_SPEED_MPS: f64 = 2.7;
/// `1 - exp(-7 / 30)`: the share of the gap to the commanded velocity that one step closes, at a rate of 7/s.
const RESPONSE: f64 = 0.208_110_433_663_218_35;

#[derive(Clone, Copy, Debug)]
pub struct Drone {
    pub position: Vec3,
    pub velocity: Vec3,
}

impl Drone {
    pub fn step(&mut self, command_mps: Vec3) {
        self.velocity += (command_mps - self.velocity) * RESPONSE;
        // A long hover would otherwise decay into subnormal numbers, which are slow.
        if self.velocity.norm_squared() < 1e-24 {
            self.velocity = Vec3::zeros();
        }
        self.position += self.velocity * STEP_S;
    }

    /// Where it would coast to. A command moves this point in a straight line, so moves are aimed from it.
    pub fn rest_point(&self) -> Vec3 {
        self.position + self.velocity * (STEP_S * (1.0 - RESPONSE) / RESPONSE)
    }
}
