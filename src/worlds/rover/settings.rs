//! The rover's own keys in `[rover]`.

use serde::{Deserialize, Serialize};

use super::costs::{EXPEDITION_STEPS, seconds};
use super::site::RoverObjective;
use crate::input::{Problem, within, word};
use crate::sim::{RequestCap, WorldSettings};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoverSettings {
    pub max_attempts: u32,
    #[serde(deserialize_with = "word")]
    pub objective: RoverObjective,
    /// Introduces the storm at this time, for runs that nobody watches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storm_at_s: Option<f64>,
    /// Ends the expedition before the usual five minutes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_s: Option<f64>,
    /// The units that it lands with, if it is not full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_battery: Option<u32>,
}

impl WorldSettings for RoverSettings {
    fn validate(&self) -> Result<(), Problem> {
        within("max_attempts", self.max_attempts, 0..=1_000_000)?;
        within("duration_s", self.duration_s.unwrap_or(10.0), 10.0..=seconds(EXPEDITION_STEPS))?;
        within("start_battery", self.start_battery.unwrap_or(1), 1..=100)?;
        within("storm_at_s", self.storm_at_s.unwrap_or_default(), 0.0..=seconds(EXPEDITION_STEPS))
    }

    fn request_cap(&self) -> RequestCap {
        RequestCap { limit: self.max_attempts, key: "rover.max_attempts", cleared_by_reset: true }
    }
}
