//! What the page is told about a flight.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::course::Course;
use super::geometry::{Block, Bounds, DRONE_RADIUS_M, Vec3};
use super::route::CHECKPOINT_RADIUS_M;
use crate::sim::{Shape, Sketch};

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

/// `checkpoints` are those still to be reached.
pub fn sketch(course: &Course, barriers: &[Block], checkpoints: &[Vec3], drone: Vec3) -> Sketch {
    let [east, north] = [course.size_m[0] / 2.0, course.size_m[1] / 2.0];
    let block = |block: &Block| {
        let Bounds { low, high } = block.into();
        Shape::rectangle(
            if (low.z..high.z).contains(&drone.z) { "#9aa8bb" } else { "#3c4a5e" },
            low.xy().into(),
            high.xy().into(),
        )
    };
    let ring = |(index, at): (usize, &Vec3)| {
        Shape::disc(if index == 0 { "#ffcd70" } else { "#6b5a35" }, at.xy().into(), CHECKPOINT_RADIUS_M)
    };
    let mut shapes = vec![Shape::rectangle("#18212e", [-east, -north], [east, north])];
    shapes.extend(course.boxes.iter().chain(barriers).map(block));
    shapes.extend(checkpoints.iter().enumerate().map(ring));
    shapes.push(Shape::disc("#5ee0ff", drone.xy().into(), DRONE_RADIUS_M));
    Sketch { centre_m: [0.0; 2], span_m: 2.0 * east.max(north), shapes }
}
