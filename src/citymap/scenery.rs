//! What stands and lies beside the roads.

use serde::{Deserialize, Serialize};

use super::encoding::hundredths;
use super::{JunctionId, Path, Ring, RoadId};

/// The outline runs anticlockwise, and the holes clockwise.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Footprint {
    pub outline: Ring,
    pub holes: Vec<Ring>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Building {
    /// The ground plan, whose holes are courtyards. Roads at ground level are cut out of it.
    pub footprint: Footprint,
    /// The height of the underside, which is above 0 for a canopy or an overhang.
    #[serde(with = "hundredths")]
    pub base_m: f64,
    /// The height of the roof above the ground.
    #[serde(with = "hundredths")]
    pub height_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AreaKind {
    Water,
    Park,
    Wood,
}

/// Ground cover. Areas may overlap one another and the roads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Area {
    pub kind: AreaKind,
    pub footprint: Footprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CrossingKind {
    Unmarked,
    Marked,
    Signalled,
}

/// A place for pedestrians to cross a street.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crossing {
    pub kind: CrossingKind,
    /// The line that people walk along, from kerb to kerb.
    pub path: Path,
    /// A road of the street that it crosses; it crosses the road's `opposite` too.
    pub road: RoadId,
    /// The junction that it lies in, just past the ends of that street's lanes. `None` if it lies on the lanes.
    pub junction: Option<JunctionId>,
}
