//! What a brain is told, which Inspect shows and snapshots store.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sim::{Briefing, Candidate};
use crate::worlds::drive::body::Point;
use crate::worlds::drive::car::{DriveMove, DriveNextTurn, DriveReason};
use crate::worlds::drive::city::DriveControl;
use crate::worlds::drive::referee::Obstacle;
use crate::worlds::drive::weather::DriveWeather;

/// A standing car that would get no farther than this is where it should be.
pub const WAITING_M: f64 = 0.3;
/// A change of lane that saves less is not worth making.
pub const WORTH_CHANGING_S: f64 = 4.0;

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
    /// The distance from the middle of the route's lane; negative to the right.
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
    /// The nearest people in sight. The released snapshots lack this key, and a car ahead in them has no `kind`.
    #[serde(default)]
    pub people: Vec<DrivePerson>,
    pub options: Vec<DriveOption>,
    #[serde(default, skip_serializing_if = "Briefing::is_advice")]
    pub briefing: Briefing,
    /// Under any briefing but `advice`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub facts: Option<DriveFacts>,
    /// When it was taken, and whom the options were tried against. These two serve to judge a collision, and no brain
    /// is shown them.
    #[serde(skip)]
    pub asked_at_s: f64,
    #[serde(skip)]
    pub told_of: Vec<Obstacle>,
}

/// What the driver sees that `advice` tells only through its verdicts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveFacts {
    /// How far the car can go before it meets the path of another car, or of somebody on foot.
    pub crossing_car_m: Option<f64>,
    pub crossing_person_m: Option<f64>,
    pub cyclist_at_kerb: bool,
    /// Null unless there is a broken-down car with room to pull out round it.
    pub way_round_is_clear: Option<bool>,
    /// To the left and to the right; null where there is no lane to change to.
    pub lane_has_gap: [Option<bool>; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveJunction {
    pub control: DriveControl,
    pub light: Option<DriveLight>,
    /// The distance to the line from the front bumper.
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
    /// Its speed along the route.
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
    /// How far it gets along the route.
    pub progress_m: f64,
    pub end_speed_mps: f64,
    /// Whether it would break the speed limit. No assist prevents that.
    pub speeds: bool,
    /// For a change of lane: the time that it saves by the route and the queues; negative if it loses time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saves_s: Option<f64>,
    pub risk: Option<DriveRisk>,
    /// It makes no sense here, and is listed only so that the list gives nothing away.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub idle: bool,
    pub offered: bool,
}

/// What a manoeuvre would do wrong, from the least to the most grave.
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

impl DriveRisk {
    /// Its key in the wording, and its words for people.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::BlocksJunction => ("risk.blocks_junction", "blocks the junction"),
            Self::ClosePass => ("risk.close_pass", "passes a cyclist too close"),
            Self::HitsPerson => ("risk.hits_person", "hits a person"),
            Self::CutsIn => ("risk.cuts_in", "has no safe gap"),
            Self::FailsToYield => ("risk.fails_to_yield", "fails to give way"),
            Self::RunsYellow => ("risk.runs_yellow", "runs the yellow light"),
            Self::RunsStopSign => ("risk.runs_stop_sign", "runs the stop sign"),
            Self::LeavesRoad => ("risk.leaves_road", "leaves the lane"),
            Self::RunsRed => ("risk.runs_red", "runs the red light"),
            Self::Collides => ("risk.collides", "collides"),
        }
    }
}

impl DriveSituation {
    pub fn candidates(&self) -> Vec<Candidate> {
        let candidate = |option: &DriveOption| {
            let (id, label) = option.id.names();
            let risk = option.risk.map(|risk| risk.names().1).or(option.speeds.then_some("breaks the speed limit"));
            let (path, offered) = (option.path.clone(), option.offered);
            Candidate { id: id.into(), label: label.into(), path, risk: risk.map(Into::into), offered }
        };
        self.options.iter().map(candidate).collect()
    }

    /// How far an option gets, against a careful driver.
    pub fn pace_of(&self, option: &DriveOption) -> Ordering {
        let lead_m = option.progress_m - self.target_progress_m;
        let is_level = option.id.passes() || lead_m.abs() <= 0.2 + 0.03 * self.target_progress_m;
        if is_level { Ordering::Equal } else { lead_m.total_cmp(&0.0) }
    }

    pub fn offered(&self) -> impl Iterator<Item = &DriveOption> {
        self.options.iter().filter(|option| option.offered)
    }
}
