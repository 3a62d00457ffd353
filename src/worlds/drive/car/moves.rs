//! The manoeuvres that a brain picks among.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveMove {
    StopAtLine,
    GiveWay,
    YieldToPedestrian,
    StopAtDestination,
    PassCyclist,
    PassObstruction,
    KeepLaneTarget,
    KeepLaneHold,
    KeepLaneSlow,
    KeepLaneFast,
    Creep,
    ChangeLeft,
    ChangeRight,
    #[serde(rename = "left_0.5")]
    LeftHalf,
    #[serde(rename = "right_0.5")]
    RightHalf,
    #[serde(rename = "left_1")]
    LeftOne,
    #[serde(rename = "right_1")]
    RightOne,
    KeepLaneStop,
    HardBrake,
    Reverse,
}

impl DriveMove {
    /// In the order in which a model reads them.
    pub const ALL: [Self; 20] = [
        Self::KeepLaneTarget,
        Self::StopAtLine,
        Self::GiveWay,
        Self::YieldToPedestrian,
        Self::StopAtDestination,
        Self::PassCyclist,
        Self::PassObstruction,
        Self::KeepLaneHold,
        Self::KeepLaneSlow,
        Self::KeepLaneFast,
        Self::Creep,
        Self::ChangeLeft,
        Self::ChangeRight,
        Self::LeftHalf,
        Self::RightHalf,
        Self::LeftOne,
        Self::RightOne,
        Self::KeepLaneStop,
        Self::HardBrake,
        Self::Reverse,
    ];

    /// The id of each of `ALL`.
    pub const IDS: [&str; Self::ALL.len()] = {
        let (mut ids, mut index) = ([""; Self::ALL.len()], 0);
        while index < ids.len() {
            ids[index] = Self::ALL[index].names().0;
            index += 1;
        }
        ids
    };

    /// Its id, and its label for people.
    pub const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::KeepLaneTarget => ("keep_lane_target", "Drive on"),
            Self::StopAtLine => ("stop_at_line", "Stop at the line"),
            Self::GiveWay => ("give_way", "Let a car pass"),
            Self::YieldToPedestrian => ("yield_to_pedestrian", "Let a pedestrian cross"),
            Self::PassCyclist => ("pass_cyclist", "Pass the cyclist"),
            Self::PassObstruction => ("pass_obstruction", "Pass the broken-down car"),
            Self::StopAtDestination => ("stop_at_destination", "Stop at the destination"),
            Self::KeepLaneHold => ("keep_lane_hold", "Hold this speed"),
            Self::KeepLaneSlow => ("keep_lane_slow", "Slow down"),
            Self::KeepLaneFast => ("keep_lane_fast", "Hurry"),
            Self::Creep => ("creep", "Creep"),
            Self::ChangeLeft => ("change_left", "Change lane to the left"),
            Self::ChangeRight => ("change_right", "Change lane to the right"),
            Self::LeftHalf => ("left_0.5", "Shift 0.5 m left"),
            Self::RightHalf => ("right_0.5", "Shift 0.5 m right"),
            Self::LeftOne => ("left_1", "Shift 1 m left"),
            Self::RightOne => ("right_1", "Shift 1 m right"),
            Self::KeepLaneStop => ("keep_lane_stop", "Stop here"),
            Self::HardBrake => ("hard_brake", "Brake hard"),
            Self::Reverse => ("reverse", "Reverse"),
        }
    }

    pub fn id(self) -> &'static str {
        self.names().0
    }

    pub fn changes_lane(self) -> bool {
        matches!(self, Self::ChangeLeft | Self::ChangeRight)
    }

    pub fn passes(self) -> bool {
        matches!(self, Self::PassCyclist | Self::PassObstruction)
    }

    /// How far to the left of the middle of the lane it drives.
    pub fn left_m(self) -> f64 {
        match self {
            Self::LeftHalf => 0.5,
            Self::RightHalf => -0.5,
            Self::LeftOne => 1.0,
            Self::RightOne => -1.0,
            _ => 0.0,
        }
    }
}
