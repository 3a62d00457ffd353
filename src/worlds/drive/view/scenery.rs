//! The map, which a page fetches once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Point;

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
    pub strips: Vec<DriveStrip>,
    pub bays: Vec<DriveBay>,
}

/// Paving against the outer edge of a street, at z = 0. Parking lies beyond a shoulder or a cycle lane.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveStrip {
    pub kind: DriveStripKind,
    /// The centre line, in the direction of travel.
    pub path: Vec<Point>,
    pub width_m: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveStripKind {
    Shoulder,
    CycleLane,
    Parking,
}

/// A parking place: `[x, y, heading, rank, is_van]`. It is taken if `rank` is below the layout's `parked_percent`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveBay(pub f64, pub f64, pub f64, pub u8, pub bool);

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
