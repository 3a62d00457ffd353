//! What a brain knows at one decision, and what Rules makes of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::course::CourseVariant;
use super::drone::Drone;
use super::geometry::{Bounds, DRONE_RADIUS_M, Vec3};
use super::moves::{FlightMove, Predictor};
use super::surroundings::FlightSurroundings;
use crate::sim::{Assist, Briefing, Candidate, rounded, rounded_point};

const MAX_OBSTACLES: usize = 4;
const SIGHT_M: f64 = 12.0;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FlightSituation {
    pub position: [f64; 3],
    /// The number of the next checkpoint, from 1.
    pub checkpoint: usize,
    pub checkpoints: usize,
    pub checkpoint_position: [f64; 3],
    /// The length of the way round to it; null if there is none.
    pub remaining_m: Option<f64>,
    /// Whether flying straight at it would hit something. A model is asked this, not told.
    pub blocked: bool,
    pub obstacles: Vec<FlightObstacle>,
    pub moves: Vec<FlightOption>,
    #[serde(default, skip_serializing_if = "Briefing::is_advice")]
    pub briefing: Briefing,
    /// What the brain plans its own way from, under any briefing but `advice`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surroundings: Option<FlightSurroundings>,
}

/// A box as seen when facing the checkpoint. Each span is `[least, most]`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FlightObstacle {
    pub distance_m: f64,
    pub ahead_m: [f64; 2],
    pub left_m: [f64; 2],
    pub altitude_m: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FlightOption {
    pub id: FlightMove,
    pub endpoint: [f64; 3],
    /// The least clearance along the move, up to 3 m. It is negative in a collision.
    pub clearance_m: f64,
    /// The length of the way to the checkpoint from where the move ends, or 0 if the move reaches it.
    pub remaining_m: Option<f64>,
    pub safe: bool,
    pub offered: bool,
}

impl FlightSituation {
    pub fn observe(
        variant: &CourseVariant,
        drone: Drone,
        checkpoint: usize,
        assist: Assist,
        briefing: Briefing,
    ) -> Self {
        let predictor = Predictor::new(variant, drone, checkpoint);
        let (obstacles, target) = (&variant.space.obstacles, variant.checkpoints[checkpoint]);
        let predictions = if briefing.is_advice() { predictor.predictions() } else { predictor.fixed_predictions() };
        let moves = predictions.into_iter().map(|prediction| FlightOption {
            id: prediction.kind,
            endpoint: rounded_point(prediction.sweep.endpoint),
            // Rounding down keeps a graze negative.
            clearance_m: rounded((prediction.sweep.clearance_m * 100.0 + 1e-3).floor() / 100.0),
            remaining_m: prediction.remaining_m.map(rounded),
            safe: prediction.safe,
            offered: prediction.safe || assist == Assist::Open,
        });
        let blocker = first_in_the_way(variant, drone.position, target);
        let mut seen = obstacles.boxes.near(drone.position, SIGHT_M);
        let distance_m = |index: &usize| obstacles.boxes.all[*index].distance(drone.position);
        seen.retain(|&index| Some(index) != blocker);
        seen.sort_by(|a, b| distance_m(a).total_cmp(&distance_m(b)));
        seen.truncate(MAX_OBSTACLES - usize::from(blocker.is_some()));
        seen.extend(blocker);
        seen.sort_by(|a, b| distance_m(a).total_cmp(&distance_m(b)));
        let describe =
            |index: usize| FlightObstacle::new(&obstacles.boxes.all[index], drone.position, predictor.forward);
        Self {
            position: rounded_point(drone.position),
            checkpoint: checkpoint + 1,
            checkpoints: variant.checkpoints.len(),
            checkpoint_position: rounded_point(target),
            remaining_m: predictor.way().map(|way| rounded(way.length_m)),
            blocked: blocker.is_some(),
            obstacles: seen.into_iter().map(describe).collect(),
            moves: moves.collect(),
            briefing,
            surroundings: (!briefing.is_advice())
                .then(|| FlightSurroundings::new(obstacles, drone.rest_point(), target, blocker)),
        }
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        let candidate = |option: &FlightOption| {
            let mut label = option.id.id().replace('_', " ");
            label[..1].make_ascii_uppercase();
            let risk = match option.clearance_m {
                _ if option.safe => None,
                ..0.0 => Some("collides".into()),
                clearance_m => Some(format!("passes only {clearance_m:.2} m from an obstacle")),
            };
            let path = vec![self.position, option.endpoint];
            Candidate { id: option.id.id().into(), label, path, risk, offered: option.offered }
        };
        self.moves.iter().map(candidate).collect()
    }

    /// The safe move that leaves the shortest way. A detour that is unsafe becomes safe once the drone has stopped.
    pub fn by_rules(&self) -> FlightMove {
        if let Some(detour) = self.moves.iter().find(|option| option.id == FlightMove::Detour) {
            return if detour.safe { FlightMove::Detour } else { FlightMove::Hold };
        }
        let ways = self.moves.iter().filter(|option| option.safe).filter_map(|o| Some((o.id, o.remaining_m?)));
        ways.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(FlightMove::Hold, |(id, _)| id)
    }
}

/// The nearest box that the drone's body would touch on the straight line.
fn first_in_the_way(variant: &CourseVariant, from: Vec3, to: Vec3) -> Option<usize> {
    let boxes = &variant.space.obstacles.boxes;
    let touches = |bounds: &Bounds| {
        // The distance to a box is convex along a line, so a ternary search finds its least.
        let (mut low, mut high) = (0.0, 1.0);
        let distance_m = |share: f64| bounds.distance(from.lerp(&to, share));
        for _ in 0..30 {
            let (a, b) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
            if distance_m(a) <= distance_m(b) { high = b } else { low = a }
        }
        distance_m(low) < DRONE_RADIUS_M
    };
    let around = boxes.touching(Bounds::spanning(from, to).grown(DRONE_RADIUS_M));
    let hit =
        around.filter(|&index| boxes.all[index].grown(DRONE_RADIUS_M).cuts(from, to) && touches(&boxes.all[index]));
    hit.min_by(|&a, &b| boxes.all[a].distance(from).total_cmp(&boxes.all[b].distance(from)).then(a.cmp(&b)))
}

impl FlightObstacle {
    fn new(bounds: &Bounds, from: Vec3, forward: Vec3) -> Self {
        let span = |axis: Vec3| {
            let middle_m = ((bounds.low + bounds.high) / 2.0 - from).dot(&axis);
            let half_m = bounds.extent().dot(&axis.abs()) / 2.0;
            rounded_point([middle_m - half_m, middle_m + half_m])
        };
        Self {
            distance_m: rounded(bounds.distance(from)),
            ahead_m: span(forward),
            left_m: span(Vec3::z().cross(&forward)),
            altitude_m: rounded_point([bounds.low.z.max(0.0), bounds.high.z]),
        }
    }
}
