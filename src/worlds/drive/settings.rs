//! The `[drive]` table.

use serde::{Deserialize, Serialize};

use super::view::DriveWeather;
use crate::input::{Problem, within, word};
use crate::sim::{RequestCap, WorldSettings};

const MAX_CARS: u32 = 2000;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DriveSettings {
    pub cars: u32,
    #[serde(deserialize_with = "word")]
    pub weather: DriveWeather,
    pub max_requests: u32,
}

impl WorldSettings for DriveSettings {
    fn validate(&self) -> Result<(), Problem> {
        within("cars", self.cars, 0..=MAX_CARS)?;
        within("max_requests", self.max_requests, 0..=1_000_000)
    }

    fn request_cap(&self) -> RequestCap {
        RequestCap { limit: self.max_requests, key: "drive.max_requests", cleared_by_reset: true }
    }
}
