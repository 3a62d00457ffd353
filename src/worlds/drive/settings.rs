//! The `[drive]` table.

use serde::{Deserialize, Serialize};

use super::weather::DriveWeather;
use crate::input::{Problem, within, word};
use crate::sim::{RequestCap, WorldSettings};

const MAX_CARS: u32 = 2000;
const MAX_PEDESTRIANS: u32 = 500;
const MAX_CYCLISTS: u32 = 200;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DriveSettings {
    pub cars: u32,
    pub pedestrians: u32,
    pub cyclists: u32,
    pub parked_percent: u32,
    #[serde(deserialize_with = "word")]
    pub weather: DriveWeather,
    pub max_requests: u32,
    /// Metres east and north. Without it the seed picks the destination.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<[f64; 2]>,
    /// The seed picks a trip of about this length.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trip_m: Option<f64>,
    /// The time between questions, whatever is near.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision_ms: Option<u32>,
}

impl WorldSettings for DriveSettings {
    fn validate(&self) -> Result<(), Problem> {
        within("cars", self.cars, 0..=MAX_CARS)?;
        within("pedestrians", self.pedestrians, 0..=MAX_PEDESTRIANS)?;
        within("cyclists", self.cyclists, 0..=MAX_CYCLISTS)?;
        within("parked_percent", self.parked_percent, 0..=100)?;
        self.trip_m.map_or(Ok(()), |trip_m| within("trip_m", trip_m, 50.0..=3000.0))?;
        // The city leaves time for a brain that answers once a second, and no more.
        self.decision_ms.map_or(Ok(()), |decision_ms| within("decision_ms", decision_ms, 100..=1000))?;
        within("max_requests", self.max_requests, 0..=1_000_000)
    }

    fn request_cap(&self) -> RequestCap {
        RequestCap { limit: self.max_requests, key: "drive.max_requests", cleared_by_reset: true }
    }
}
