//! The pieces of road that cars drive along, wait at and keep out of.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::turns::LaneNode;
use crate::citymap::{CityMap, ConnectorId, JunctionId, LaneId, Pose, TrafficControl, Turn};
use crate::worlds::drive::body::HALF_LENGTH_M;

/// The indicators, as in a frame's `lamps`.
pub const LEFT_LAMP: u8 = 2;
pub const RIGHT_LAMP: u8 = 4;
/// A lane and the connector by which a car leaves it, placed on that car's odometer.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub lane: LaneId,
    pub node: LaneNode,
    pub exit: ConnectorId,
    pub junction: JunctionId,
    pub control: TrafficControl,
    /// Whether the speed varies along the lane or the connector.
    pub has_bends: bool,
    pub start_m: f64,
    /// The end of the lane, which is the stop line.
    pub line_m: f64,
    pub end_m: f64,
    pub limit_mps: f64,
    pub exit_speed_mps: f64,
}

impl Section {
    /// From the front bumper of a car whose centre is at `along_m`.
    pub fn line_ahead_m(&self, along_m: f64) -> f64 {
        self.line_m - HALF_LENGTH_M - along_m
    }

    pub fn has_signal(&self) -> bool {
        matches!(self.control, TrafficControl::Signal { .. })
    }

    pub fn pose(&self, map: &CityMap, along_m: f64) -> Pose {
        if along_m <= self.line_m {
            map[self.lane].path.pose_at(along_m - self.start_m)
        } else {
            map[self.exit].path.pose_at(along_m - self.line_m)
        }
    }

    /// The indicator that a car at `along_m` shows.
    pub fn indicator(&self, map: &CityMap, along_m: f64) -> u8 {
        if self.line_ahead_m(along_m) > 30.0 {
            return 0;
        }
        match map[self.exit].turn {
            Turn::Straight => 0,
            Turn::Left => LEFT_LAMP,
            Turn::UTurn if map.side.kerb_sign() < 0.0 => LEFT_LAMP,
            Turn::Right | Turn::UTurn => RIGHT_LAMP,
        }
    }
}

/// Places of a car's centre, measured from the start of `lane`. With an `exit`, they are on that connector.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub lane: LaneId,
    pub exit: Option<ConnectorId>,
    pub from_m: f64,
    pub to_m: f64,
}

impl Stretch {
    pub fn lies_on(&self, section: &Section) -> bool {
        self.lane == section.lane && self.exit.is_none_or(|exit| exit == section.exit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveControl {
    None,
    GiveWay,
    Stop,
    Signal,
}

impl From<TrafficControl> for DriveControl {
    fn from(control: TrafficControl) -> Self {
        match control {
            TrafficControl::Free => Self::None,
            TrafficControl::GiveWay => Self::GiveWay,
            TrafficControl::Stop => Self::Stop,
            TrafficControl::Signal { .. } => Self::Signal,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveTurn {
    Left,
    Straight,
    Right,
    UTurn,
}

impl From<Turn> for DriveTurn {
    fn from(turn: Turn) -> Self {
        match turn {
            Turn::Straight => Self::Straight,
            Turn::Left => Self::Left,
            Turn::Right => Self::Right,
            Turn::UTurn => Self::UTurn,
        }
    }
}
