//! The kinds of hazard, and the places that suit each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::citymap::{ConnectorId, Route};
use crate::worlds::drive::car::lay_sections;
use crate::worlds::drive::city::{Section, Turnoff};
use crate::worlds::drive::scene::Scene;

/// A broken-down car stands this far from both ends of its lane, so that there is road to pass it on.
pub const PASSING_ROOM_M: f64 = 20.0;
/// A place counts only if its lane ends this far before the destination, which leaves time to plan a detour.
const BEFORE_DESTINATION_M: f64 = 25.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveHazard {
    HardBraking,
    CutIn,
    RedLightRunner,
    BlockedLane,
    HiddenPedestrian,
}

impl DriveHazard {
    /// Its kind of event, and what happens.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::HardBraking => ("hazard_hard_braking", "A car ahead brakes hard"),
            Self::CutIn => ("hazard_cut_in", "A car cuts in"),
            Self::RedLightRunner => ("hazard_red_light_runner", "A car runs a red light"),
            Self::BlockedLane => ("hazard_blocked_lane", "A broken-down car blocks the lane"),
            Self::HiddenPedestrian => ("hazard_hidden_pedestrian", "Somebody steps out from behind a van"),
        }
    }

    /// What a route must have for it.
    pub fn needs(self) -> &'static str {
        match self {
            Self::HardBraking => "street of 50 m or more",
            Self::CutIn | Self::BlockedLane => "straight street with a second lane",
            Self::RedLightRunner => "traffic light with cross traffic",
            Self::HiddenPedestrian => "parked van",
        }
    }

    /// Whether it can happen to a car that drives along a lane and leaves it by `exit`, traffic permitting.
    pub fn suits(self, scene: &Scene, exit: ConnectorId) -> bool {
        let (city, section) = (&scene.city, scene.city.section(exit, 0.0));
        let has_second_lane =
            |from_m: f64| city.lane_to_borrow(&section, from_m..from_m + 2.0 * PASSING_ROOM_M).is_some();
        match self {
            Self::HardBraking => section.line_m > 2.5 * PASSING_ROOM_M,
            Self::CutIn | Self::BlockedLane => {
                let starts_m = (2..(section.line_m - 2.5 * PASSING_ROOM_M) as u32).step_by(10);
                starts_m.map(f64::from).any(has_second_lane)
            }
            Self::RedLightRunner => city.red_light_conflicts(exit).next().is_some(),
            Self::HiddenPedestrian => {
                let is_usable = |from: Turnoff| city.streets().passages[from.passage].zone(&city.map).is_some();
                scene.settings.parked_percent > 0 && city.streets().blind_spot(section.lane).is_some_and(is_usable)
            }
        }
    }

    /// Whether a lane that ends after `from_m`, and well before the destination, suits it.
    pub fn suits_ahead(self, scene: &Scene, sections: &[Section], from_m: f64, goal_m: f64) -> bool {
        let mut ahead =
            sections.iter().filter(|section| (from_m..goal_m - BEFORE_DESTINATION_M).contains(&section.line_m));
        ahead.any(|section| self.suits(scene, section.exit))
    }

    pub fn suits_route(self, scene: &Scene, route: &Route) -> bool {
        let (sections, goal_m) = lay_sections(&scene.city, 0.0, &route.connectors, route.end);
        self.suits_ahead(scene, &sections, route.start.along_m, goal_m)
    }
}
