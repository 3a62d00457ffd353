//! How the car was driven, beyond the law: the figures by which a driving style is checked.

use serde::Serialize;

use super::{Drive, STEPS_PER_SECOND};
use crate::sim::rounded;

/// 10 km/h, less 1 for rounding.
const NEAR_LIMIT_MPS: f64 = 2.5;
const ARRIVAL_M: f64 = 30.0;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Manners {
    top_speed_kmh: f64,
    /// Within `ARRIVAL_M` of the destination.
    top_arrival_speed_kmh: f64,
    near_limit_s: f64,
    /// How far it drove with its middle over 0.3 m to the right of the lane's.
    kept_right_m: f64,
    remaining_m: f64,
}

impl Manners {
    pub fn after_step(self, drive: &Drive) -> Self {
        let (speed_mps, step_s) = (drive.car.speed_mps.abs(), 1.0 / f64::from(STEPS_PER_SECOND));
        let when = |holds: bool, amount: f64| if holds { amount } else { 0.0 };
        let arriving = drive.remaining_m() < ARRIVAL_M;
        Self {
            top_speed_kmh: self.top_speed_kmh.max(speed_mps * 3.6),
            top_arrival_speed_kmh: self.top_arrival_speed_kmh.max(when(arriving, speed_mps * 3.6)),
            near_limit_s: self.near_limit_s + when(speed_mps > drive.referee.limit_mps - NEAR_LIMIT_MPS, step_s),
            kept_right_m: self.kept_right_m + when(drive.place.left_m < -0.3, speed_mps * step_s),
            ..self
        }
    }

    pub fn shown(drive: &Drive) -> Self {
        let manners = drive.manners;
        Self {
            top_speed_kmh: rounded(manners.top_speed_kmh),
            top_arrival_speed_kmh: rounded(manners.top_arrival_speed_kmh),
            near_limit_s: rounded(manners.near_limit_s),
            kept_right_m: rounded(manners.kept_right_m),
            remaining_m: rounded(drive.remaining_m()),
        }
    }
}
