//! The boxes and the walls as exact outlines, from which a brain can work out where each move leads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::geometry::{Bounds, DRONE_RADIUS_M, Obstacles, Vec3};
use super::moves::level_direction;
use crate::sim::{rounded, rounded_point};

pub const MAX_OUTLINES: usize = 10;
const SIGHT_M: f64 = 40.0;

/// All of it is measured from where the drone would come to rest, which is where each move is aimed from.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FlightSurroundings {
    pub altitude_m: f64,
    /// The highest that it has flown so far, without which a reader could not tell that an order to climb is met.
    #[serde(default)]
    pub highest_m: f64,
    pub checkpoint_ahead_m: f64,
    pub arena: FlightOutline,
    /// The nearest first.
    pub boxes: Vec<FlightOutline>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FlightOutline {
    /// Each is `[ahead, left]`, facing the checkpoint. They go round anticlockwise.
    pub corners_m: [[f64; 2]; 4],
    pub altitude_m: [f64; 2],
}

impl FlightSurroundings {
    /// The box that is in the way is always listed.
    pub fn new(obstacles: &Obstacles, from: Vec3, checkpoint: Vec3, in_the_way: Option<usize>) -> Self {
        let (forward, boxes) = (level_direction(from, checkpoint).xy(), &obstacles.boxes);
        let outline = |&Bounds { low, high }: &Bounds| FlightOutline {
            corners_m: [[low.x, low.y], [high.x, low.y], [high.x, high.y], [low.x, high.y]].map(|[x, y]| {
                let offset = (Vec3::new(x, y, 0.0) - from).xy();
                rounded_point([forward.dot(&offset), forward.perp(&offset)])
            }),
            altitude_m: rounded_point([low.z.max(0.0), high.z]),
        };
        let mut seen = boxes.near(from, SIGHT_M);
        seen.retain(|&index| Some(index) != in_the_way);
        let by_distance = |a: &usize, b: &usize| boxes.all[*a].distance(from).total_cmp(&boxes.all[*b].distance(from));
        seen.sort_by(by_distance);
        seen.truncate(MAX_OUTLINES - usize::from(in_the_way.is_some()));
        seen.extend(in_the_way);
        seen.sort_by(by_distance);
        Self {
            altitude_m: rounded(from.z),
            highest_m: rounded(from.z),
            checkpoint_ahead_m: rounded((checkpoint - from).xy().norm()),
            arena: outline(&obstacles.airspace.grown(DRONE_RADIUS_M)),
            boxes: seen.iter().map(|&index| outline(&boxes.all[index])).collect(),
        }
    }
}
