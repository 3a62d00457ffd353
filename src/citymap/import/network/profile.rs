//! What a way's tags say about the street: who may use it, which way, in how many lanes and how fast.

use super::lanes::{self, Arrows};
use super::tag_reader::{BACKWARD, FORWARD, TagReader};
use super::{access, speeds};
use crate::citymap::import::osm::{Tags, Way};
use crate::citymap::import::{Element, Notes, Site};
use crate::citymap::validate::MAX_NAME_CHARS;
use crate::citymap::{RoadClass, Roadside};

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    pub class: RoadClass,
    /// Whether it is a slip road.
    pub ramp: bool,
    pub priority_road: bool,
    /// Whether it is part of a ring, at a roundabout or at a circular junction.
    pub roundabout: bool,
    /// A circular junction is a ring on which traffic need not have priority.
    pub circular: bool,
    pub lanes: [usize; 2],
    pub speed_mps: [f64; 2],
    /// The arrows on each lane, from the driver's left to right. A list is empty if they are not tagged.
    pub arrows: [Vec<Arrows>; 2],
    /// What lies along the left and the right edge, looking forward.
    pub sides: [Roadside; 2],
}

impl Profile {
    pub fn reverse(&mut self) {
        self.lanes.reverse();
        self.speed_mps.reverse();
        self.arrows.reverse();
        self.sides.reverse();
    }

    pub fn lane_width_m(&self) -> f64 {
        if self.class >= RoadClass::Trunk { 3.5 } else { 3.2 }
    }

    pub fn half_width_m(&self) -> f64 {
        (self.lanes[FORWARD] + self.lanes[BACKWARD]) as f64 * self.lane_width_m() / 2.0
    }

    /// The street with the greater rank goes first, and is the one kept if only one of two can be.
    pub fn rank(&self) -> (bool, bool, RoadClass, bool) {
        (self.roundabout, self.priority_road, self.class, !self.ramp)
    }
}

/// Where a way lies relative to those that cross it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Level {
    pub layer: i8,
    pub bridge: bool,
    pub tunnel: bool,
}

/// The class of a way that is a road, whether or not cars may use it.
pub fn class(tags: &Tags) -> Option<RoadClass> {
    let class = match tags.get("highway")?.trim_end_matches("_link") {
        "motorway" => RoadClass::Motorway,
        "trunk" => RoadClass::Trunk,
        "primary" => RoadClass::Primary,
        "secondary" => RoadClass::Secondary,
        "tertiary" => RoadClass::Tertiary,
        "unclassified" | "road" => RoadClass::Unclassified,
        "residential" => RoadClass::Residential,
        "living_street" => RoadClass::LivingStreet,
        "service" => RoadClass::Service,
        _ => return None,
    };
    (!tags.is("area", "yes")).then_some(class)
}

/// Why a service road is not part of the map, if it is not.
fn service_exclusion(tags: &Tags) -> Option<&'static str> {
    match tags.get("service") {
        Some("emergency_access") => Some("roads closed to cars"),
        _ if !tags.is("highway", "service") => None,
        Some("driveway" | "parking_aisle" | "drive-through") => Some("driveways and parking aisles"),
        _ => tags.get("layer").filter(|layer| layer.starts_with('-')).map(|_| "underground service roads"),
    }
}

/// `Err` says why the road is left out.
pub fn read(way: &Way, class: RoadClass, site: &Site, notes: &mut Notes) -> Result<(Profile, Level), &'static str> {
    let tags = &way.tags;
    service_exclusion(tags).map_or(Ok(()), Err)?;
    let reader = &mut TagReader { tags, element: Element::Way(way.id), notes };
    let roundabout = matches!(tags.get("junction"), Some("roundabout" | "circular"));
    let ramp = tags.get("highway").is_some_and(|highway| highway.ends_with("_link"));
    let directions = access::directions(reader, roundabout || class == RoadClass::Motorway)?;
    let lanes = lanes::read(reader, &directions, if class == RoadClass::Motorway && !ramp { 2 } else { 1 }, site.side);
    if lanes.counts == [0; 2] {
        return Err("roads closed to cars");
    }
    if access::has_conditions(tags) {
        reader.guessed("roads with rules for certain times, which are ignored");
    }
    let name = tags.first(&["name", "ref"]).unwrap_or_default();
    let profile = Profile {
        name: name.chars().filter(|c| !c.is_control()).take(MAX_NAME_CHARS).collect(),
        class,
        ramp,
        priority_road: matches!(tags.get("priority_road"), Some("designated" | "yes" | "yes_unposted")),
        roundabout,
        circular: tags.is("junction", "circular"),
        lanes: lanes.counts,
        speed_mps: speeds::read(reader, class, ramp, lanes.counts.map(|count| count > 0), &site.regions),
        arrows: lanes.arrows,
        sides: ["left", "right"].map(|edge| roadside(tags, edge)),
    };
    Ok((profile, level(reader)))
}

fn level(reader: &mut TagReader) -> Level {
    let bridge = reader.tags.has("bridge");
    let tunnel = reader.tags.has("tunnel") && !reader.tags.is("tunnel", "building_passage");
    let layer = reader.parse("layer", |text| text.parse::<i8>().ok().filter(|layer| (-5..=5).contains(layer)));
    Level { layer: layer.unwrap_or(i8::from(bridge) - i8::from(tunnel)), bridge, tunnel }
}

fn roadside(tags: &Tags, edge: &str) -> Roadside {
    let on_edge = |key: &str| tags.first(&[&format!("{key}:{edge}"), &format!("{key}:both"), key]);
    let pavement = on_edge("sidewalk").map(|value| value == edge || matches!(value, "yes" | "both" | "separate"));
    let parking = on_edge("parking").or_else(|| on_edge("parking:lane"));
    Roadside {
        pavement,
        cycle_lane: on_edge("cycleway").map(|value| matches!(value, "lane" | "opposite_lane")),
        parking: parking.map(|value| !value.starts_with("no") && !matches!(value, "separate" | "fire_lane")),
    }
}
