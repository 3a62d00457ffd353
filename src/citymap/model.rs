//! The road network: roads and their lanes, and the junctions whose connectors join them.
//!
//! A car drives lane, connector, lane, connector and so on, with its centre on the path. The importer sees to it that
//! - a lane is at least [`MIN_LANE_M`] long, and no path bends tighter than [`MIN_RADIUS_M`];
//! - a car that is wholly on a drivable lane touches no car on another drivable path, except its own queue;
//! - cars on two drivable connectors can touch only where a [`Conflict`] says so, and only within one junction.
//!
//! Fields marked `serde(skip)` are not stored: loading derives them from the others.

use serde::{Deserialize, Serialize};

use super::encoding::hundredths;
use super::{Area, Building, ConnectorId, Crossing, JunctionId, LaneId, Path, RoadId, SignalPlan};

/// The car that the geometry is made for.
pub const CAR_LENGTH_M: f64 = 4.5;
pub const CAR_WIDTH_M: f64 = 1.9;
/// A lane holds a car and the gap in front of it. Junctions with less between them are merged.
pub const MIN_LANE_M: f64 = 7.0;
/// The car's centre turns on 4.1 m at full lock.
pub const MIN_RADIUS_M: f64 = 4.5;
/// Paths at least this far apart in height pass over one another.
pub const LEVEL_M: f64 = 2.5;

/// Everything in a map. [`CityMap`](super::CityMap) dereferences to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MapData {
    /// Whom to credit wherever the map is shown; empty for a generated town.
    pub credit: String,
    /// The longitude and latitude of x = 0, y = 0.
    pub origin_deg: [f64; 2],
    pub side: Side,
    pub roads: Vec<Road>,
    pub lanes: Vec<Lane>,
    pub connectors: Vec<Connector>,
    pub junctions: Vec<Junction>,
    /// This has each conflict once. [`Connector::conflicts`] has them by connector.
    pub conflict_pairs: Vec<ConflictPair>,
    /// Runs of three or more roads that may not be driven in a row. A banned single turn just has no connector.
    pub banned_runs: Vec<Vec<RoadId>>,
    pub crossings: Vec<Crossing>,
    pub buildings: Vec<Building>,
    pub areas: Vec<Area>,
}

/// The side of the road that traffic keeps to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Left,
    #[default]
    Right,
}

impl Side {
    /// 1 if the kerb is on the driver's left and -1 if on the right, to multiply a `left_m` by.
    pub fn kerb_sign(self) -> f64 {
        if self == Side::Left { 1.0 } else { -1.0 }
    }
}

/// The kinds of road, from the least to the most important.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoadClass {
    Service,
    LivingStreet,
    Residential,
    Unclassified,
    Tertiary,
    Secondary,
    Primary,
    Trunk,
    Motorway,
}

/// One direction of a street, from one junction to the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Road {
    /// Text from the map, so escape it for display. Empty if the street has no name.
    pub name: String,
    /// The OpenStreetMap way that most of it comes from.
    pub osm_way: i64,
    pub class: RoadClass,
    pub from: JunctionId,
    pub to: JunctionId,
    /// The other direction of a two-way street. Its last lane lies against this road's last lane.
    pub opposite: Option<RoadId>,
    /// What binds traffic at the end of its lanes, which is the stop line.
    pub control: TrafficControl,
    pub roundabout: bool,
    /// Whether any of it is a bridge or a tunnel. The heights of its lanes say where.
    pub bridge: bool,
    pub tunnel: bool,
    /// What lies beside the first lane.
    pub kerbside: Roadside,
    /// What lies beside the last lane of a one-way street; nothing if there is an `opposite`.
    pub offside: Roadside,
    /// Its lanes, in order from the kerb to the middle of the street.
    #[serde(skip)]
    pub lanes: Vec<LaneId>,
}

/// What the tags put along one edge of a street. `None` means that they do not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roadside {
    pub pavement: Option<bool>,
    pub cycle_lane: Option<bool>,
    pub parking: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TrafficControl {
    /// No sign. [`Conflict::yields`] still says whom to wait for.
    Free,
    GiveWay,
    Stop,
    /// A group of the [`SignalPlan`] of the junction ahead.
    Signal {
        group: u8,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lane {
    pub road: RoadId,
    /// The centre line, in the direction of travel. A car waits with its nose at or before the end.
    pub path: Path,
    #[serde(with = "hundredths")]
    pub width_m: f64,
    #[serde(with = "hundredths")]
    pub speed_limit_mps: f64,
    /// The neighbours that run the same way, as the driver sees them.
    #[serde(skip)]
    pub left: Option<LaneId>,
    #[serde(skip)]
    pub right: Option<LaneId>,
    /// The connectors that leave its end, in id order. Those of a drivable lane include a drivable one.
    #[serde(skip)]
    pub exits: Vec<ConnectorId>,
    #[serde(skip)]
    pub entries: Vec<ConnectorId>,
    /// Whether it is in the largest part where every lane leads to every other with no change of lane.
    /// The rest, such as one-ways that leave the map, is only scenery.
    #[serde(skip)]
    pub drivable: bool,
}

/// A turn as the driver sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::enum_variant_names, reason = "it is called a U-turn")]
pub enum Turn {
    Straight,
    Left,
    Right,
    UTurn,
}

impl Turn {
    /// Whether it cuts across oncoming traffic.
    pub fn is_across(self, side: Side) -> bool {
        matches!((self, side), (Turn::UTurn, _) | (Turn::Left, Side::Right) | (Turn::Right, Side::Left))
    }
}

/// The way through a junction from the end of one lane to the start of another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Connector {
    pub from: LaneId,
    pub to: LaneId,
    pub path: Path,
    pub turn: Turn,
    /// A comfortable speed for its tightest bend, within the limits of both lanes.
    #[serde(with = "hundredths")]
    pub speed_mps: f64,
    #[serde(skip)]
    pub junction: JunctionId,
    /// Its conflicts in the order in which they begin, with at most one for each other connector.
    #[serde(skip)]
    pub conflicts: Vec<Conflict>,
    /// Whether both its lanes are drivable.
    #[serde(skip)]
    pub drivable: bool,
}

/// A range of places of a car's *centre* along a connector. The body's size is already allowed for, so it reaches from
/// half a car before the connector (nose at the stop line) to half a car past it (tail on the next lane).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    #[serde(with = "hundredths")]
    pub start_m: f64,
    #[serde(with = "hundredths")]
    pub end_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConflictKind {
    /// Different lanes at both ends. This includes paths that only come close, or share a stretch of a roundabout.
    Cross,
    /// Both end on the same lane.
    Merge,
    /// Both leave the same lane. Nobody yields: the later car follows the earlier until that is past its span.
    Diverge,
}

/// Two cars can touch only while one is within `own` and the other within `theirs`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conflict {
    pub other: ConnectorId,
    pub kind: ConflictKind,
    pub own: Span,
    pub theirs: Span,
    /// Whether this connector waits for the other when both may go. Exactly one of the two does, unless they diverge.
    /// It never runs in a circle, except in a [`JunctionKind::Roundabout`].
    pub yields: bool,
}

/// A conflict as stored: the first connector yields to the second.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ConflictPair {
    pub connectors: [ConnectorId; 2],
    pub spans: [Span; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JunctionKind {
    /// A street goes on with other lanes, another limit or another name, or leaves the map.
    Joint,
    /// The end of a two-way street, with a loop to turn round on.
    TurningLoop,
    /// Signs or the roads' rank decide who goes first.
    Priority,
    /// Every approach stops, and the first to have stopped goes first.
    AllWayStop,
    Signals,
    /// Part or all of a roundabout, or a mini-roundabout. Traffic on the ring goes first, unless signs tell it to give way.
    Roundabout,
}

/// One real junction, which may be many OpenStreetMap nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Junction {
    /// The OpenStreetMap node in it where most streets meet, or 0 if it is only where a road was cut.
    pub osm_node: i64,
    pub kind: JunctionKind,
    /// There is a plan if and only if the kind is [`JunctionKind::Signals`].
    pub signals: Option<SignalPlan>,
    /// The paved area. It covers the connectors and meets the ends of the lanes. Empty where a road just ends.
    pub surfaces: Vec<Surface>,
    #[serde(skip)]
    pub incoming: Vec<RoadId>,
    #[serde(skip)]
    pub outgoing: Vec<RoadId>,
    #[serde(skip)]
    pub connectors: Vec<ConnectorId>,
}

/// A paved polygon with heights. Each ring's last point repeats its first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surface {
    pub outline: Path,
    pub islands: Vec<Path>,
}
