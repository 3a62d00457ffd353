//! What changes during a run: the layout now and then, and the frame all the time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DriveHazard, DriveTurn, DriveWeather, Point};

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
    pub pedestrians: u32,
    pub cyclists: u32,
    pub parked_percent: u32,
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
    /// The nearest other cars: up to 72, or 44 among a crowd of people.
    pub cars: Vec<DriveCar>,
    /// With the cyclists, the nearest 32 within 200 m.
    pub people: Vec<DrivePedestrian>,
    pub cyclists: Vec<DriveCyclist>,
    /// The hazard that is armed and has not happened yet.
    pub hazard: Option<DriveHazard>,
}

/// `[id, x, y, heading, state]`, at z = 0. The state is 0 standing, 1 walking or 2 knocked down.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DrivePedestrian(pub u32, pub f64, pub f64, pub f64, pub u8);

/// `[id, x, y, z, heading]`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveCyclist(pub u32, pub f64, pub f64, pub f64, pub f64);

/// `[id, x, y, z, heading, lamps]`. A car keeps its id for the whole run; `lamps` is as in the frame, and both
/// indicators mean hazard lights.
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
    /// With cars, people and buildings.
    pub collisions: u32,
    /// Those that the car itself caused.
    pub collisions_at_fault: u32,
    pub red_lights: u32,
    pub stop_signs_missed: u32,
    pub unsafe_lane_changes: u32,
    pub pedestrians_hit: u32,
    pub cyclists_hit: u32,
    /// The times that it waited for a pedestrian, and that it cut one off.
    pub pedestrian_yields: u32,
    pub yield_failures: u32,
    pub close_passes: u32,
    pub speeding_s: f64,
    pub off_road_s: f64,
    pub safety_brakes: u32,
    pub lane_resets: u32,
    pub distance_m: f64,
}
