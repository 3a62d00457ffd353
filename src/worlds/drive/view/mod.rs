//! What the page is told about a drive, and what it may ask for.
//!
//! Points are `[x, y, z]` in metres east, north and up. A road's z is its surface: above 0 on a bridge and below in a
//! tunnel. Headings are radians anticlockwise from east. Names come from the map, so show them as text, never as HTML.

mod frame;
mod scenery;
mod situation;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use frame::*;
pub use scenery::*;
pub use situation::*;

pub type Point = [f64; 3];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum DriveCommand {
    /// Routes to the street nearest to a point, before or during a run. Refused, with the reason, if there is no way.
    SetDestination { x: f64, y: f64 },
    /// Takes `alternatives[index]` of the layout in place of the route.
    ChooseRoute { index: usize },
    /// Hands the wheel to the brain, or takes it.
    SetAutopilot { on: bool },
    /// Takes the wheel. The controls stay as set, so send this only when a key goes down or up.
    Drive {
        /// From -1 to 1. Below 0 it brakes, then reverses.
        throttle: f64,
        /// From -1 (right) to 1 (left).
        steer: f64,
        #[serde(default)]
        brake: bool,
    },
    /// Stands the car on the nearest free piece of lane. It is counted, and the trip is no longer a success.
    ResetToLane,
    /// Changes the city before the run starts. What is left out stays as it is.
    SetConditions {
        cars: Option<u32>,
        pedestrians: Option<u32>,
        cyclists: Option<u32>,
        parked_percent: Option<u32>,
        weather: Option<DriveWeather>,
    },
    /// Arms a hazard, in place of any that is armed. It happens at the next place that suits it. Refused, with the
    /// reason, if the route has none.
    AddHazard { kind: DriveHazard },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveHazard {
    HardBraking,
    CutIn,
    RedLightRunner,
    BlockedLane,
    HiddenPedestrian,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveWeather {
    #[default]
    Dry,
    Rain,
    Fog,
    Snow,
}
