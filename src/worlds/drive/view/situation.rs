//! What a brain is told, which Inspect shows and snapshots store.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DriveControl, DriveNextTurn, DriveWeather, Point};

/// All that a brain knows at one decision.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveSituation {
    pub speed_mps: f64,
    pub limit_mps: f64,
    /// The speed that suits this spot, and what sets it.
    pub target_mps: f64,
    pub target_reason: DriveReason,
    /// How far a careful driver would get in the 3 s that the options look ahead.
    pub target_progress_m: f64,
    /// How long the car has stood still.
    pub standing_s: f64,
    pub weather: DriveWeather,
    pub street: String,
    /// From the middle of the route's lane; negative to the right.
    pub left_of_lane_m: f64,
    /// False once the car has left that lane or faces the wrong way.
    pub in_lane: bool,
    pub remaining_m: f64,
    pub next_turn: Option<DriveNextTurn>,
    /// The next line in sight that has a signal or a sign, or at which the car must wait.
    pub junction: Option<DriveJunction>,
    /// The nearest car in the way.
    pub car_ahead: Option<DriveCarAhead>,
    /// The manoeuvre that makes the nearest stop in sight that has to be made, if there is one.
    pub stop_with: Option<DriveMove>,
    /// The nearest other cars in sight. With the people, four at most.
    pub traffic: Vec<DriveNeighbour>,
    #[serde(default)]
    pub people: Vec<DrivePerson>,
    pub options: Vec<DriveOption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveReason {
    SpeedLimit,
    Weather,
    Bend,
    CarAhead,
    RedLight,
    YellowLight,
    StopSign,
    GiveWay,
    /// There is no room beyond the junction.
    BlockedExit,
    Destination,
    Pedestrian,
    OffLane,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveJunction {
    pub control: DriveControl,
    pub light: Option<DriveLight>,
    /// From the front bumper.
    pub line_m: f64,
    /// Why the car may not cross the line yet; null if it may.
    pub wait_for: Option<DriveReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveLight {
    Green,
    Yellow,
    Red,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveCarAhead {
    pub gap_m: f64,
    /// Along the route.
    pub speed_mps: f64,
    /// Whether it stands or drives across the lane rather than along it.
    pub crossing: bool,
    #[serde(default)]
    pub kind: DriveObstacle,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveObstacle {
    #[default]
    Car,
    Cyclist,
    BrokenDown,
}

/// A pedestrian or a cyclist, in the frame of the driver's car.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DrivePerson {
    pub doing: DriveDoing,
    pub ahead_m: f64,
    pub left_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveDoing {
    Walking,
    Waiting,
    Crossing,
    Cycling,
}

/// Another car, in the frame of the driver's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveNeighbour {
    pub ahead_m: f64,
    pub left_m: f64,
    /// 0 is the same way and ±π oncoming.
    pub heading: f64,
    pub speed_mps: f64,
}

/// A manoeuvre, and what came of driving it for 3 s against the predicted traffic.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveOption {
    pub id: DriveMove,
    pub path: Vec<Point>,
    /// Along the route.
    pub progress_m: f64,
    pub end_speed_mps: f64,
    /// Whether it would break the speed limit. No assist prevents that.
    pub speeds: bool,
    /// For a change of lane: the time that it saves by the route and the queues; negative if it loses time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saves_s: Option<f64>,
    pub risk: Option<DriveRisk>,
    pub offered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveMove {
    StopAtLine,
    GiveWay,
    YieldToPedestrian,
    StopAtDestination,
    PassCyclist,
    PassObstruction,
    KeepLaneTarget,
    KeepLaneHold,
    KeepLaneSlow,
    KeepLaneFast,
    Creep,
    ChangeLeft,
    ChangeRight,
    #[serde(rename = "left_0.5")]
    LeftHalf,
    #[serde(rename = "right_0.5")]
    RightHalf,
    #[serde(rename = "left_1")]
    LeftOne,
    #[serde(rename = "right_1")]
    RightOne,
    KeepLaneStop,
    HardBrake,
    Reverse,
}

/// From the least to the most grave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveRisk {
    BlocksJunction,
    CutsIn,
    ClosePass,
    FailsToYield,
    RunsYellow,
    RunsStopSign,
    LeavesRoad,
    RunsRed,
    Collides,
    HitsPerson,
}
