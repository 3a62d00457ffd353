//! What the page is told about a flight.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::geometry::Block;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FlightCommand {
    /// Stands a barrier between the drone and its next checkpoint.
    AddBarrier,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FlightScenery {
    /// The arena is centred on the origin, with the ground at z = 0.
    pub size_m: [f64; 3],
    pub boxes: Vec<Block>,
    pub drone_radius_m: f64,
    pub checkpoint_radius_m: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FlightLayout {
    pub start: [f64; 3],
    pub checkpoints: Vec<[f64; 3]>,
    pub barriers: Vec<Block>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FlightFrame {
    pub position: [f64; 3],
    pub heading: f64,
    pub velocity: [f64; 3],
    /// How many checkpoints have been reached, which is also the index of the next.
    pub reached: usize,
    /// The move being flown; null while hovering for an answer.
    pub flying: Option<&'static str>,
    pub clearance_m: f64,
    pub distance_m: f64,
    pub holds_in_a_row: u32,
    pub collided: bool,
}

#[derive(Debug, Serialize)]
pub struct FlightMetrics {
    pub barriers: usize,
    pub checkpoints: usize,
    pub collisions: u32,
    pub distance_m: f64,
    pub max_altitude_m: f64,
    pub min_altitude_m: f64,
    pub min_clearance_m: f64,
}
