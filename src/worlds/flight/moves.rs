//! The moves on offer, and what each would lead to.

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::course::CourseVariant;
use super::drone::{COMMAND_S, COMMAND_STEPS, Drone, TOP_SPEED_MPS};
use super::geometry::{Bounds, SAFE_CLEARANCE_M, Vec3};
use super::route::{CHECKPOINT_RADIUS_M, Way};

/// A way may run at exactly the safe clearance, and a drone that has all but settled on it is a little off it.
const SETTLING_M: f64 = 0.001;
const STEP_M: f64 = 1.0;
const COAST_SAMPLES: usize = 8;
/// A move that gains less than this share of its length is not counted as getting anywhere.
const USEFUL_GAIN: f64 = 1.0 / 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlightMove {
    Advance,
    VeerLeft,
    VeerRight,
    ClimbForward,
    DescendForward,
    Climb,
    SlideLeft,
    SlideRight,
    Hold,
    Detour,
    Descend,
    Retreat,
    StepForward,
    StepLeft,
    StepRight,
    StepUp,
    StepDown,
}

impl FlightMove {
    const USUAL: [Self; 9] = [
        Self::Advance,
        Self::VeerLeft,
        Self::VeerRight,
        Self::ClimbForward,
        Self::DescendForward,
        Self::Climb,
        Self::SlideLeft,
        Self::SlideRight,
        Self::Hold,
    ];
    /// They take the detour's place where code may not plan the way for the brain.
    const FINE: [Self; 7] = [
        Self::Descend,
        Self::Retreat,
        Self::StepForward,
        Self::StepLeft,
        Self::StepRight,
        Self::StepUp,
        Self::StepDown,
    ];

    pub fn id(self) -> &'static str {
        match self {
            Self::Advance => "advance",
            Self::VeerLeft => "veer_left",
            Self::VeerRight => "veer_right",
            Self::ClimbForward => "climb_forward",
            Self::DescendForward => "descend_forward",
            Self::Climb => "climb",
            Self::SlideLeft => "slide_left",
            Self::SlideRight => "slide_right",
            Self::Hold => "hold",
            Self::Detour => "detour",
            Self::Descend => "descend",
            Self::Retreat => "retreat",
            Self::StepForward => "step_forward",
            Self::StepLeft => "step_left",
            Self::StepRight => "step_right",
            Self::StepUp => "step_up",
            Self::StepDown => "step_down",
        }
    }
}

/// A move that is simulated in advance, up to where the drone comes to rest.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub command_mps: Vec3,
    pub endpoint: Vec3,
    pub clearance_m: f64,
    pub reaches_checkpoint: bool,
}

pub struct Prediction {
    pub kind: FlightMove,
    pub sweep: Sweep,
    pub safe: bool,
    pub remaining_m: Option<f64>,
}

/// Predicts what each move would lead to, from where the drone is now.
pub struct Predictor<'a> {
    variant: &'a CourseVariant,
    drone: Drone,
    checkpoint: usize,
    /// The level direction towards the checkpoint.
    pub forward: Vec3,
    way: OnceCell<Option<Way>>,
    nearby: Vec<Bounds>,
    hover: OnceCell<Sweep>,
}

impl<'a> Predictor<'a> {
    pub fn new(variant: &'a CourseVariant, drone: Drone, checkpoint: usize) -> Self {
        Self {
            variant,
            drone,
            checkpoint,
            forward: level_direction(drone.rest_point(), variant.checkpoints[checkpoint]),
            way: OnceCell::new(),
            nearby: variant.space.obstacles.within_reach(drone.position, reach_m(drone)),
            hover: OnceCell::new(),
        }
    }

    pub fn way(&self) -> Option<Way> {
        *self.way.get_or_init(|| self.variant.way(self.drone.rest_point(), self.checkpoint))
    }

    pub fn is_safe(&self, sweep: &Sweep) -> bool {
        // A move that is no tighter than hovering stays legal, or a drone close to a wall would be trapped.
        sweep.clearance_m >= SAFE_CLEARANCE_M - SETTLING_M || {
            let hovering_m = self.hover.get_or_init(|| self.sweep(FlightMove::Hold)).clearance_m;
            sweep.clearance_m >= (hovering_m - 1e-6).max(hovering_m.min(0.0))
        }
    }

    /// The same sixteen moves at every decision, so that being on offer says nothing of a move.
    pub fn fixed_predictions(&self) -> Vec<Prediction> {
        FlightMove::USUAL.into_iter().chain(FlightMove::FINE).map(|kind| self.prediction(kind)).collect()
    }

    /// The nine moves, and the detour when none of them safely gets anywhere.
    pub fn predictions(&self) -> Vec<Prediction> {
        let mut predictions: Vec<Prediction> =
            FlightMove::USUAL.into_iter().map(|kind| self.prediction(kind)).collect();
        let Some(way) = self.way() else { return predictions };
        let useful = |prediction: &Prediction| {
            let needed_m = USEFUL_GAIN * prediction.sweep.command_mps.norm() * COMMAND_S;
            let gains = prediction.remaining_m.is_some_and(|remaining_m| way.length_m - remaining_m > needed_m);
            prediction.safe && (gains || prediction.sweep.reaches_checkpoint)
        };
        if !predictions.iter().any(useful) {
            predictions.push(self.prediction(FlightMove::Detour));
        }
        predictions
    }

    fn prediction(&self, kind: FlightMove) -> Prediction {
        let sweep = self.sweep(kind);
        let remaining_m = match kind {
            _ if sweep.clearance_m < 0.0 => None,
            _ if sweep.reaches_checkpoint => Some(0.0),
            FlightMove::Hold => self.way().map(|way| way.length_m),
            _ => self.variant.way(sweep.endpoint, self.checkpoint).map(|way| way.length_m),
        };
        Prediction { kind, safe: self.is_safe(&sweep), sweep, remaining_m }
    }

    fn command_mps(&self, kind: FlightMove) -> Vec3 {
        let from = self.drone.rest_point();
        let to_checkpoint = self.variant.checkpoints[self.checkpoint] - from;
        let (up, left) = (Vec3::z(), Vec3::z().cross(&self.forward));
        let veer = |side: f64| (self.forward + left * side) * to_checkpoint.xy().norm() + up * to_checkpoint.z;
        let step = |direction: Vec3| direction * (STEP_M / COMMAND_S);
        let direction = match kind {
            FlightMove::Advance => to_checkpoint,
            FlightMove::VeerLeft => veer(1.0),
            FlightMove::VeerRight => veer(-1.0),
            FlightMove::ClimbForward => self.forward + up * 0.8,
            FlightMove::DescendForward => self.forward - up * 0.5,
            FlightMove::Climb => up,
            FlightMove::SlideLeft => left,
            FlightMove::SlideRight => -left,
            FlightMove::Descend => -up,
            FlightMove::Retreat => -self.forward,
            FlightMove::StepForward => return step(self.forward),
            FlightMove::StepLeft => return step(left),
            FlightMove::StepRight => return step(-left),
            FlightMove::StepUp => return step(up),
            FlightMove::StepDown => return step(-up),
            FlightMove::Hold => Vec3::zeros(),
            FlightMove::Detour => {
                let leg = self.way().map_or(Vec3::zeros(), |way| way.via - from);
                return (leg / COMMAND_S).cap_magnitude(TOP_SPEED_MPS);
            }
        };
        direction.try_normalize(1e-9).unwrap_or_default() * TOP_SPEED_MPS.min(to_checkpoint.norm() / COMMAND_S)
    }

    pub fn sweep(&self, kind: FlightMove) -> Sweep {
        let checkpoint = self.variant.checkpoints[self.checkpoint];
        let may_arrive = (self.drone.position - checkpoint).norm() < reach_m(self.drone) + 2.0 * CHECKPOINT_RADIUS_M;
        let arrived = |point: Vec3| may_arrive && (point - checkpoint).norm() <= CHECKPOINT_RADIUS_M;
        let (mut drone, command_mps) = (self.drone, self.command_mps(kind));
        let mut path = [drone.position; 1 + COMMAND_STEPS as usize + COAST_SAMPLES];
        let (flown, coasted) = path[1..].split_at_mut(COMMAND_STEPS as usize);
        let reaches_checkpoint = flown.iter_mut().any(|point| {
            drone.step(command_mps);
            *point = drone.position;
            arrived(drone.position)
        });
        let endpoint = drone.rest_point();
        for (sample, point) in (1..).zip(coasted) {
            *point = drone.position.lerp(&endpoint, f64::from(sample) / COAST_SAMPLES as f64);
        }
        let clearance_m = self.variant.space.obstacles.clearance_along(&self.nearby, &path);
        Sweep { command_mps, endpoint, clearance_m, reaches_checkpoint }
    }
}

/// No move takes the drone further than this.
fn reach_m(drone: Drone) -> f64 {
    TOP_SPEED_MPS * COMMAND_S + (drone.rest_point() - drone.position).norm()
}

/// The level direction from one point to another. It is east if `to` is straight above or below.
pub fn level_direction(from: Vec3, to: Vec3) -> Vec3 {
    (to - from).xy().push(0.0).try_normalize(1e-6).unwrap_or(Vec3::x())
}
