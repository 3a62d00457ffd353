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
}

impl WorldSettings for RoverSettings {
    fn validate(&self) -> Result<(), Problem> {
        within("max_attempts", self.max_attempts, 0..=1_000_000)?;
        within("storm_at_s", self.storm_at_s.unwrap_or_default(), 0.0..=seconds(EXPEDITION_STEPS))
    }

    fn request_cap(&self) -> RequestCap {
        RequestCap { limit: self.max_attempts, key: "rover.max_attempts", cleared_by_reset: true }
    }
}
