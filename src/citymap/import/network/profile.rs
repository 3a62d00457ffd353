//! What a way's tags say about the street: who may use it, which way, in how many lanes and how fast.

use crate::citymap::import::osm::{Tags, Way};
use crate::citymap::import::{Element, Notes, units};
use crate::citymap::validate::{MAX_LANES_PER_ROAD, MAX_NAME_CHARS};
use crate::citymap::{RoadClass, Roadside, Side};

/// Indexes what a street has one of for each direction.
pub const FORWARD: usize = 0;
pub const BACKWARD: usize = 1;
const SUFFIXES: [&str; 2] = ["forward", "backward"];

/// The arrows painted on a lane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Arrows {
    pub left: bool,
    pub through: bool,
    pub right: bool,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    pub class: RoadClass,
    /// Whether it is a slip road.
    pub ramp: bool,
    pub priority_road: bool,
    pub roundabout: bool,
    pub lanes: [usize; 2],
    pub speed_mps: [f64; 2],
    /// From the driver's left to right; empty if not tagged.
    pub arrows: [Vec<Arrows>; 2],
    /// Left and right, looking forward.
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

    /// Greater for the street that should go first, or stay if only one of two can.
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

/// What the most specific access tag says about cars, if there is one.
pub fn open_to_cars(tags: &Tags) -> Option<bool> {
    let open = |value: &str| {
        let closed = ["no", "private", "agricultural", "forestry", "emergency", "psv", "bus", "permit", "military"];
        !closed.contains(&value.trim())
    };
    tags.first(&["motorcar", "motor_vehicle", "vehicle", "access"]).map(|values| values.split(';').any(open))
}

/// Why a road is not part of the map, if it is not.
pub fn exclusion(tags: &Tags) -> Option<&'static str> {
    if open_to_cars(tags) == Some(false) || tags.is("service", "emergency_access") {
        Some("roads closed to cars")
    } else if tags.is("oneway", "reversible") {
        Some("roads whose direction changes with the hour")
    } else if tags.is("highway", "service")
        && matches!(tags.get("service"), Some("driveway" | "parking_aisle" | "drive-through"))
    {
        Some("driveways and parking aisles")
    } else if tags.is("highway", "service") && tags.get("layer").is_some_and(|layer| layer.starts_with('-')) {
        Some("underground service roads")
    } else {
        None
    }
}

pub fn read(way: &Way, class: RoadClass, side: Side, notes: &mut Notes) -> (Profile, Level) {
    let tags = &way.tags;
    let mut reader = TagReader { tags, element: Element::Way(way.id), notes };
    let roundabout = matches!(tags.get("junction"), Some("roundabout" | "circular"));
    let ramp = tags.get("highway").is_some_and(|highway| highway.ends_with("_link"));
    let open = reader.directions(roundabout || class == RoadClass::Motorway);
    let lanes = reader.lanes(open, if class == RoadClass::Motorway && !ramp { 2 } else { 1 });
    let name = tags.first(&["name", "ref"]).unwrap_or_default();
    let profile = Profile {
        name: name.chars().filter(|c| !c.is_control()).take(MAX_NAME_CHARS).collect(),
        class,
        ramp,
        priority_road: matches!(tags.get("priority_road"), Some("designated" | "yes" | "yes_unposted")),
        roundabout,
        lanes,
        speed_mps: reader.speeds_mps(class, ramp),
        arrows: [FORWARD, BACKWARD].map(|direction| arrows(tags, direction, lanes, side)),
        sides: ["left", "right"].map(|edge| roadside(tags, edge)),
    };
    (profile, reader.level())
}

/// Reads values, and warns of those that make no sense.
pub struct TagReader<'a> {
    pub tags: &'a Tags,
    pub element: Element,
    pub notes: &'a mut Notes,
}

impl TagReader<'_> {
    pub fn parse<T>(&mut self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let value = self.tags.get(key)?;
        let parsed = parse(value);
        if parsed.is_none() {
            self.notes.odd_value(self.element, key, value);
        }
        parsed
    }

    fn directions(&mut self, implied_one_way: bool) -> [bool; 2] {
        let tagged = self.parse("oneway", |value| match value {
            "yes" | "true" | "1" => Some([true, false]),
            "-1" | "reverse" => Some([false, true]),
            "no" | "false" | "0" | "alternating" => Some([true, true]),
            _ => None,
        });
        tagged.unwrap_or([true, !implied_one_way])
    }

    fn lanes(&mut self, open: [bool; 2], default: usize) -> [usize; 2] {
        let count = |text: &str| units::count(text).filter(|&count| count <= 24.0).map(|count| count as usize);
        let total = self.parse("lanes", |text| count(text).filter(|&count| count > 0));
        let [forward, backward, middle] =
            ["lanes:forward", "lanes:backward", "lanes:both_ways"].map(|key| self.parse(key, count));
        let shared = total.map(|total| total.saturating_sub(middle.unwrap_or(0)));
        let lanes = match (open, shared, forward, backward) {
            ([true, false], ..) => [forward.or(total), None],
            ([false, true], ..) => [None, backward.or(total)],
            (_, Some(shared), None, None) => {
                if shared % 2 == 1 {
                    self.notes.guessed(self.element, "two-way roads with an odd lane count, split evenly");
                }
                [Some(shared / 2); 2]
            }
            (_, Some(shared), Some(forward), None) => [Some(forward), Some(shared.saturating_sub(forward))],
            (_, Some(shared), None, Some(backward)) => [Some(shared.saturating_sub(backward)), Some(backward)],
            _ => [forward, backward],
        };
        if lanes == [None; 2] {
            self.notes.guessed(self.element, "lane counts, from the road's class");
        }
        [FORWARD, BACKWARD].map(|d| if open[d] { lanes[d].unwrap_or(default).clamp(1, MAX_LANES_PER_ROAD) } else { 0 })
    }

    fn speeds_mps(&mut self, class: RoadClass, ramp: bool) -> [f64; 2] {
        let limit = |text: &str| match text {
            "signals" | "variable" => Some(None),
            _ => units::speed_mps(text).map(Some),
        };
        let zones = ["maxspeed:type", "source:maxspeed", "zone:maxspeed"];
        let zone = zones.iter().find_map(|key| units::speed_mps(self.tags.get(key)?));
        let both = self.parse("maxspeed", limit).flatten().or(zone);
        let tagged = ["maxspeed:forward", "maxspeed:backward"].map(|key| self.parse(key, limit).flatten().or(both));
        if tagged == [None; 2] {
            self.notes.guessed(self.element, "speed limits, from the road's class");
        }
        let default_kmh = match class {
            RoadClass::Motorway | RoadClass::Trunk if ramp => 50.0,
            RoadClass::Motorway => 100.0,
            RoadClass::Trunk => 70.0,
            RoadClass::Primary | RoadClass::Secondary => 50.0,
            RoadClass::Tertiary | RoadClass::Unclassified => 40.0,
            RoadClass::Residential => 30.0,
            RoadClass::LivingStreet | RoadClass::Service => 20.0,
        };
        tagged.map(|speed_mps| speed_mps.unwrap_or(default_kmh / 3.6))
    }

    fn level(&mut self) -> Level {
        let bridge = self.tags.has("bridge");
        let tunnel = self.tags.has("tunnel") && !self.tags.is("tunnel", "building_passage");
        let layer = self.parse("layer", |text| text.parse::<i8>().ok().filter(|layer| (-5..=5).contains(layer)));
        Level { layer: layer.unwrap_or(i8::from(bridge) - i8::from(tunnel)), bridge, tunnel }
    }
}

fn arrows(tags: &Tags, direction: usize, lanes: [usize; 2], side: Side) -> Vec<Arrows> {
    let one_way = || tags.get("turn:lanes").filter(|_| lanes[1 - direction] == 0);
    let Some(list) = tags.get(&format!("turn:lanes:{}", SUFFIXES[direction])).or_else(one_way) else {
        return Vec::new();
    };
    let lane = |marks: &str| {
        let mut arrows = Arrows::default();
        for mark in marks.split(';').map(str::trim) {
            match mark {
                "left" | "slight_left" | "sharp_left" => arrows.left = true,
                "right" | "slight_right" | "sharp_right" => arrows.right = true,
                "reverse" if side == Side::Right => arrows.left = true,
                "reverse" => arrows.right = true,
                _ => arrows.through = true,
            }
        }
        arrows
    };
    list.split('|').take(MAX_LANES_PER_ROAD + 1).map(lane).collect()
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
