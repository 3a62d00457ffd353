//! How the car was driven, beyond the law: the figures by which a driving style is checked.

use serde::Serialize;

use crate::sim::rounded;

/// 10 km/h, less 1 for rounding.
const NEAR_LIMIT_MPS: f64 = 2.5;
const ARRIVAL_M: f64 = 30.0;

#[derive(Clone, Copy, Default, Serialize)]
pub struct StyleMetrics {
    top_speed_kmh: f64,
    /// The top speed within `ARRIVAL_M` of the destination.
    top_arrival_speed_kmh: f64,
    near_limit_s: f64,
    /// How far it drove with its middle over 0.3 m to the right of the lane's.
    kept_right_m: f64,
}

impl StyleMetrics {
    pub fn add_step(&mut self, step_s: f64, speed_mps: f64, limit_mps: f64, left_m: f64, remaining_m: f64) {
        self.top_speed_kmh = self.top_speed_kmh.max(speed_mps * 3.6);
        if remaining_m < ARRIVAL_M {
            self.top_arrival_speed_kmh = self.top_arrival_speed_kmh.max(speed_mps * 3.6);
        }
        if speed_mps > limit_mps - NEAR_LIMIT_MPS {
            self.near_limit_s += step_s;
        }
        if left_m < -0.3 {
            self.kept_right_m += speed_mps * step_s;
        }
    }

    pub fn rounded(self) -> Self {
        Self {
            top_speed_kmh: rounded(self.top_speed_kmh),
            top_arrival_speed_kmh: rounded(self.top_arrival_speed_kmh),
            near_limit_s: rounded(self.near_limit_s),
            kept_right_m: rounded(self.kept_right_m),
        }
    }
}
