//! What traffic consists of: the cars and cyclists, and what each is doing.

use rand_chacha::ChaCha8Rng;

use super::closures::Closures;
use super::queues::Queues;
use crate::citymap::{ConnectorId, Pose, Vec2};
use crate::limit::Limit;
use crate::worlds::drive::city::Section;
use crate::worlds::drive::weather::Conditions;

pub const STEP_S: f64 = 0.1;
/// The ego car's place among the cars. It queues and claims like the rest, but moves by itself.
pub(super) const EGO: usize = 0;
pub(super) const STANDING_MPS: f64 = 0.1;
/// Metres sideways for each metre on, as a car makes room for a cyclist and as one cuts in.
const SWERVING: f64 = 0.05;
pub(super) const CUTTING_IN: f64 = 0.25;
/// How far a car moves over to pass a cyclist who has no cycle lane.
pub const SWERVE_M: f64 = 0.5;

#[derive(Clone)]
pub struct Traffic {
    /// The ego car, the cyclists, the cars, room for those that hazards add, and then a ghost for each (`changing.rs`).
    pub(super) cars: Vec<TrafficCar>,
    pub(super) cyclists: Vec<Cyclist>,
    pub closures: Closures,
    pub(super) queues: Queues,
    pub(super) conditions: Conditions,
    pub(super) steps: u32,
    pub lane_changes: u32,
    pub(super) rng: ChaCha8Rng,
    /// Cars that stray farther than the radius from the centre tend to turn back.
    pub(super) home: Option<(Vec2, f64)>,
    /// Each car's pose, as of the last `locate`.
    pub(super) poses: Vec<Pose>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TrafficCar {
    /// The centre's place on the odometer that its sections are measured on.
    pub along_m: f64,
    pub speed_mps: f64,
    pub acceleration_mps2: f64,
    /// The share of the limit that it likes to drive at.
    pub limit_share: f64,
    pub top_mps: f64,
    /// How far left of the middle of its lane it is, and how far left it wants to be in this step.
    pub left_m: f64,
    pub wanted_left_m: f64,
    /// Whether it has put off cutting in, because the ego car is alongside.
    pub keeps_aside: bool,
    pub role: Option<HazardRole>,
    /// Where it stops for a cyclist, for this step.
    pub lets_in_at_m: Option<f64>,
    /// The nearest place at which it has to stop, as things stand.
    pub stop_m: f64,
    pub wait_cause: Option<WaitCause>,
    /// The time since other cars first kept it from its next claim.
    pub waited_s: f64,
    pub standing_s: f64,
    /// The line of the last stop sign that it has stopped at.
    pub stopped_for_m: Option<f64>,
    /// How long the ego car has held a claim.
    pub unused_claim_s: f64,
    /// How long it still stands after a crash.
    pub halted_s: f64,
    /// The exit that it would like to take from this road, which may leave another lane.
    pub wish: Option<ConnectorId>,
    pub change: Option<Change>,
}

impl TrafficCar {
    pub(super) fn at(along_m: f64, limit_share: f64) -> Self {
        Self { along_m, stop_m: along_m, limit_share, top_mps: f64::MAX, ..Self::default() }
    }

    pub(super) fn is_cutting_in(&self) -> bool {
        self.left_m.abs() > SWERVE_M
    }

    /// Where it is across its lane after `distance_m`, if it makes for `wanted_m`.
    pub(super) fn left_after_m(&self, distance_m: f64, wanted_m: f64) -> f64 {
        if self.keeps_aside {
            return self.left_m;
        }
        let most_m = distance_m * if self.is_cutting_in() { CUTTING_IN } else { SWERVING };
        self.left_m + (wanted_m - self.left_m).clamp(-most_m, most_m)
    }
}

/// A change of lane that is under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub from_m: f64,
    pub length_m: f64,
    pub to_left: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cyclist {
    /// How far from the middle of the lane it rides, towards the kerb.
    pub out_m: f64,
    /// The section whose queue it has left to ride beside the lane, if it has.
    pub aside: Option<Section>,
}

/// The dangerous thing that a car was added to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HazardRole {
    /// It brakes as hard as it can once it is this far on its odometer.
    BrakesAt(f64),
    /// It keeps to the speed that it came with up to this place.
    DawdlesUntil(f64),
    Stalled,
    /// Up to this place it heeds neither its light nor the ego car.
    RecklessUntil(f64),
}

/// The car that the brain drives, as traffic sees it.
pub struct EgoCar<'a> {
    pub pose: Pose,
    pub speed_mps: f64,
    /// Its place on the odometer of `sections`, while it is in their lanes.
    pub along_m: Option<f64>,
    /// False while it is changing lane, or out of its lane.
    pub settled: bool,
    pub sections: &'a [Section],
    /// It claims nothing beyond this place.
    pub goal_m: f64,
}

/// Why a car that is near a line has no claim to cross it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCause {
    Light,
    StopSign,
    /// The car in front has none yet.
    Queue,
    NoRoom,
    GiveWay,
}

/// How another car is moving, from which its next seconds are predicted.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    pub speed_mps: f64,
    pub(super) acceleration_mps2: f64,
    /// How far it can go before a place at which it has to stop.
    pub(super) room_m: f64,
}

impl Motion {
    /// The distance covered and the speed after `time_s`.
    pub fn after(&self, time_s: f64) -> (f64, f64) {
        let (speed, acceleration) = (self.speed_mps, self.acceleration_mps2);
        let moving_s = if acceleration < 0.0 { time_s.at_most(speed / -acceleration) } else { time_s };
        let distance_m = (speed + acceleration * moving_s / 2.0) * moving_s;
        if distance_m < self.room_m { (distance_m, speed + acceleration * moving_s) } else { (self.room_m, 0.0) }
    }
}
