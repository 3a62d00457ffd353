//! What the weather does to grip, speeds and sight, for every car alike.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const GRAVITY_MPS2: f64 = 9.81;
/// The city leaves time for a brain that takes this long to answer. Any longer delay is the brain's own.
pub const SLOWEST_ANSWER_S: f64 = 1.0;
/// From a danger appearing to the brakes going on: the answer that was on its way, the next one, and a traffic step.
pub const SLOWEST_REACTION_S: f64 = 2.0 * SLOWEST_ANSWER_S + 0.1;
/// The time that a quick driver takes from seeing a danger to braking for it.
pub const REACTION_S: f64 = 0.8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveWeather {
    #[default]
    Dry,
    Rain,
    Fog,
    Snow,
}

#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    pub weather: DriveWeather,
    /// The most that the tyres give, in any direction.
    pub grip_mps2: f64,
    pub hardest_braking_mps2: f64,
    /// What a driver plans to brake at.
    pub easy_braking_mps2: f64,
    /// The share of the limit, and of a bend's dry speed, that drivers keep to.
    pub speed_factor: f64,
    pub sight_m: f64,
}

impl Conditions {
    pub fn of(weather: DriveWeather) -> Self {
        let (grip, speed_factor, sight_m) = match weather {
            DriveWeather::Dry => (0.90, 1.00, 80.0),
            DriveWeather::Rain => (0.55, 0.88, 55.0),
            DriveWeather::Fog => (0.80, 0.80, 28.0),
            DriveWeather::Snow => (0.25, 0.62, 40.0),
        };
        let grip_mps2: f64 = grip * GRAVITY_MPS2;
        Self {
            weather,
            grip_mps2,
            hardest_braking_mps2: grip_mps2.min(8.0),
            easy_braking_mps2: (0.45 * grip_mps2).min(2.0),
            speed_factor,
            sight_m,
        }
    }

    pub fn easy_stop_m(&self, speed_mps: f64) -> f64 {
        speed_mps * speed_mps / (2.0 * self.easy_braking_mps2)
    }

    pub fn hard_stop_m(&self, speed_mps: f64) -> f64 {
        speed_mps * speed_mps / (2.0 * self.hardest_braking_mps2)
    }

    /// The speed from which the car stops within its sight: with firm braking by a quick driver, and with the hardest by
    /// the slowest.
    pub fn sight_speed_mps(&self) -> f64 {
        let stopping_within = |room_m: f64, reaction_s: f64, braking_mps2: f64| {
            let lag_mps = braking_mps2 * reaction_s;
            (lag_mps * lag_mps + 2.0 * braking_mps2 * room_m).sqrt() - lag_mps
        };
        let firm_mps = stopping_within(self.sight_m, REACTION_S, self.hardest_braking_mps2 / 2.0);
        firm_mps.min(stopping_within(self.sight_m - 1.0, SLOWEST_REACTION_S, self.hardest_braking_mps2))
    }
}
