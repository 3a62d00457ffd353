//! The `[flight]` table.

use serde::{Deserialize, Serialize};

use crate::input::{Problem, within};
use crate::sim::{RequestCap, WorldSettings};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FlightSettings {
    pub max_requests: u32,
    pub min_confidence: f64,
    pub max_holds: u32,
}

impl WorldSettings for FlightSettings {
    fn validate(&self) -> Result<(), Problem> {
        within("max_requests", self.max_requests, 0..=1_000_000)?;
        within("min_confidence", self.min_confidence, 0.0..=1.0)?;
        within("max_holds", self.max_holds, 1..=1000)
    }

    fn request_cap(&self) -> RequestCap {
        RequestCap { limit: self.max_requests, key: "flight.max_requests", cleared_by_reset: false }
    }
}
