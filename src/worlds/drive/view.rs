//! What the page is told about a drive, and what it may ask for.
//!
//! Points are `[x, y, z]` in metres east, north and up. A road's z is its surface: above 0 on a bridge and below in a
//! tunnel. Headings are radians anticlockwise from east. Names come from the map, so show them as text, never as HTML.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    SetConditions { cars: Option<u32>, weather: Option<DriveWeather> },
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

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveScenery {
    /// To be shown wherever the map is; empty for a generated town.
    pub credit: String,
    pub drives_on_left: bool,
    /// The south-west and north-east corners of the box around all lanes.
    pub bounds: [[f64; 2]; 2],
    /// The length and width of every car. A car's position is its centre.
    pub car_size_m: [f64; 2],
    pub roads: Vec<DriveRoad>,
    /// The paved areas of junctions, which meet the ends of the lanes. One junction's may overlap one another.
    pub junctions: Vec<DriveSurface>,
    pub crossings: Vec<DriveCrossing>,
    pub buildings: Vec<DriveBuilding>,
    /// Ground cover at z = 0. Areas may overlap one another and the roads.
    pub areas: Vec<DriveArea>,
}

/// One direction of a street, from one junction to the next.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveRoad {
    /// Empty if it has none.
    pub name: String,
    /// From 0 (a service road) and 2 (residential) to 6 (primary) and 8 (a motorway).
    pub rank: u8,
    /// Whether the other direction lies against the last lane, with a centre line between. If not, a kerb does.
    pub two_way: bool,
    pub bridge: bool,
    pub tunnel: bool,
    /// From the kerb to the middle of the street.
    pub lanes: Vec<DriveLane>,
    /// What stands at the end of the lanes, which is the stop line.
    pub control: DriveControl,
    /// Present exactly if `control` is `signal`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<DriveSignal>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveLane {
    /// The centre line, in the direction of travel.
    pub path: Vec<Point>,
    pub width_m: f64,
    /// False for a lane that is only scenery, such as a one-way that leaves the map.
    pub drivable: bool,
    /// The turns that leave its end, for painted arrows; empty where there is no junction to choose at.
    pub turns: Vec<DriveTurn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveControl {
    None,
    GiveWay,
    Stop,
    Signal,
}

/// A signal's timetable. With `t = (frame.time_s + offset_s) % cycle_s`, it shows green while `t < green_s`, then
/// yellow while `t < green_s + yellow_s`, then red.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveSignal {
    pub cycle_s: f64,
    pub offset_s: f64,
    pub green_s: f64,
    pub yellow_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveTurn {
    Left,
    Straight,
    Right,
    UTurn,
}

/// A paved polygon. No ring repeats its first point.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveSurface {
    pub outline: Vec<Point>,
    /// Unpaved holes, such as the middle of a roundabout.
    pub islands: Vec<Vec<Point>>,
}

/// A painted crossing, from kerb to kerb.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveCrossing {
    pub from: Point,
    pub to: Point,
}

/// The outline runs anticlockwise and the holes clockwise. No ring repeats its first point.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveBuilding {
    pub outline: Vec<[f64; 2]>,
    pub holes: Vec<Vec<[f64; 2]>>,
    /// The underside, above 0 for a canopy.
    pub base_m: f64,
    /// The roof, above the ground.
    pub height_m: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveArea {
    pub kind: DriveAreaKind,
    pub outline: Vec<[f64; 2]>,
    pub holes: Vec<Vec<[f64; 2]>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveAreaKind {
    Water,
    Park,
    Wood,
}

/// A new world already has a seeded trip, so there is always a route.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveLayout {
    pub destination: Point,
    /// Empty if the street has no name.
    pub destination_street: String,
    pub route: DriveRoute,
    /// Up to two other ways, from where the route was planned.
    pub alternatives: Vec<DriveRoute>,
    /// The `time_s` by which the car must arrive.
    pub deadline_s: f64,
    /// How many other cars there are.
    pub cars: u32,
    pub weather: DriveWeather,
    /// How far a driver sees in this weather.
    pub sight_m: f64,
    /// Something to tell the user, such as that the map is too small for the cars asked for.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DriveRoute {
    /// Along the middle of the lanes, from where it was planned to the destination.
    pub path: Vec<Point>,
    pub length_m: f64,
    /// At the speed limits, with no waiting.
    pub time_s: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveFrame {
    pub position: Point,
    pub heading: f64,
    /// The clock that signals and the deadline go by.
    pub time_s: f64,
    /// Negative in reverse.
    pub speed_mps: f64,
    /// The front wheels' angle in radians; positive to the left.
    pub steer: f64,
    /// The sum of 1 (brake lights), 2 (left indicator) and 4 (right indicator).
    pub lamps: u8,
    pub autopilot: bool,
    /// The id of the candidate being driven; null by hand and before the first decision.
    pub manoeuvre: Option<&'static str>,
    /// Whether the safety brake is acting now.
    pub safety_brake: bool,
    pub on_road: bool,
    pub limit_mps: f64,
    pub street: String,
    /// Along the route. Draw its last `remaining_m` to show only what lies ahead.
    pub remaining_m: f64,
    /// Null when the route goes straight on to the destination.
    pub next_turn: Option<DriveNextTurn>,
    pub counters: DriveCounters,
    /// The other cars; of more than 72, the nearest.
    pub cars: Vec<DriveCar>,
}

/// `[id, x, y, z, heading, lamps]`. A car keeps its id for the whole run; `lamps` is as in the frame.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveCar(pub u32, pub f64, pub f64, pub f64, pub f64, pub u8);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveNextTurn {
    pub turn: DriveTurn,
    pub in_m: f64,
    /// The street that it leads into; empty if that has no name.
    pub street: String,
}

/// What the referee has seen. The result's metrics hold these too. Rules fallbacks are in the tally.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct DriveCounters {
    /// With cars and with buildings.
    pub collisions: u32,
    /// Those that the car itself caused.
    pub collisions_at_fault: u32,
    pub red_lights: u32,
    pub stop_signs_missed: u32,
    pub unsafe_lane_changes: u32,
    pub speeding_s: f64,
    pub off_road_s: f64,
    pub safety_brakes: u32,
    pub lane_resets: u32,
    pub distance_m: f64,
}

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
    /// The nearest other cars in sight, four at most.
    pub traffic: Vec<DriveNeighbour>,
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
    StopAtDestination,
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
    FailsToYield,
    RunsYellow,
    RunsStopSign,
    LeavesRoad,
    RunsRed,
    Collides,
}
