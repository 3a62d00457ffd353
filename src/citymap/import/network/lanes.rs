//! How many lanes cars have in each direction, and the arrows painted on them.
//!
//! `lanes` counts bus lanes too, and mappers mark those in three ways: by count (`lanes:bus`), by the side of the street
//! (`busway:left`), and lane by lane (`bus:lanes`, `motor_vehicle:lanes`).

use super::access::{Access, CAR_CLASSES, Directions, parse_access};
use super::tag_reader::{BACKWARD, FORWARD, SUFFIXES, TagReader};
use crate::citymap::Side;
use crate::citymap::import::osm::Tags;
use crate::citymap::import::units;
use crate::citymap::validate::MAX_LANES_PER_ROAD;

/// The classes of traffic whose own lanes are counted in `lanes` and closed to cars.
const RESERVING_CLASSES: [&str; 4] = ["bus", "psv", "taxi", "hov"];
/// A greater count is a mistake.
const MAX_TAGGED_LANES: usize = 24;

/// The arrows painted on a lane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Arrows {
    pub left: bool,
    pub through: bool,
    pub right: bool,
}

/// The lanes that cars may use, by direction.
pub struct CarLanes {
    pub counts: [usize; 2],
    /// The arrows on each lane, from the driver's left to right. A list is empty if they are not tagged.
    pub arrows: [Vec<Arrows>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum LaneUse {
    Cars,
    Reserved,
    /// Lists of lanes include cycle lanes, but `lanes` does not count them.
    Bicycles,
}

/// The lanes of one direction that are reserved by count or by side.
#[derive(Clone, Copy, Default)]
struct Reserved {
    /// From `lanes:bus` and the like. These can close one direction of a two-way street to cars.
    counted: usize,
    /// From `busway`, at the driver's left and right. Mappers do not always count these in `lanes`.
    at_edge: [bool; 2],
}

impl Reserved {
    fn total(self) -> usize {
        self.counted.max(self.at_edge.iter().filter(|&&reserved| reserved).count())
    }
}

struct Street<'a> {
    tags: &'a Tags,
    side: Side,
    /// The direction of a one-way street.
    one_way: Option<usize>,
    /// Whether buses may drive against it.
    has_contraflow: bool,
}

fn parse_count(text: &str) -> Option<usize> {
    units::count(text).map(|count| count as usize).filter(|&count| count <= MAX_TAGGED_LANES)
}

/// `default` is the number of lanes each way where the tags give none.
pub fn read(reader: &mut TagReader, directions: &Directions, default: usize, side: Side) -> CarLanes {
    let tags = reader.tags;
    let one_way = directions.painted.iter().position(|&painted| !painted).map(|closed| 1 - closed);
    let has_contraflow = ["oneway:bus", "oneway:psv"].iter().any(|key| tags.is(key, "no"));
    let street = Street { tags, side, one_way, has_contraflow };
    let (reserved, unplaced) = street.reserved(reader);
    let mut painted = street.painted_lanes(reader, reserved, unplaced);
    // A road for buses alone has an access tag. Where counts alone leave cars no lane, `lanes` has left the bus lanes out.
    let is_all_reserved =
        |direction: usize| painted[direction].is_some_and(|lanes| lanes <= reserved[direction].counted);
    let open = || [FORWARD, BACKWARD].into_iter().filter(|&direction| directions.for_cars[direction]);
    if open().all(|direction| reserved[direction].counted > 0 && is_all_reserved(direction)) {
        reader.guessed("lane counts, taken not to include the bus lanes");
        open().for_each(|direction| painted[direction] = painted[direction].map(|n| n + reserved[direction].counted));
    }
    let mut lanes = CarLanes { counts: [0; 2], arrows: Default::default() };
    for direction in open() {
        let listed = street.listed_uses(direction, painted);
        let uses = listed.or_else(|| Some(street.uses_by_count(painted[direction]?, reserved[direction])));
        let uses = uses.unwrap_or_else(|| {
            reader.guessed("lane counts, from the road's class");
            vec![LaneUse::Cars; default]
        });
        if uses.contains(&LaneUse::Reserved) {
            reader.notes.dropped(reader.element, "lanes that cars may not use");
        }
        let for_cars = uses.iter().filter(|&&lane| lane == LaneUse::Cars).count();
        lanes.counts[direction] = for_cars.min(MAX_LANES_PER_ROAD);
        lanes.arrows[direction] = street.arrows(direction, painted, &uses);
    }
    lanes
}

impl Street<'_> {
    /// The reserved lanes by direction, and the number that a two-way street has in a direction that is not given.
    fn reserved(&self, reader: &mut TagReader) -> ([Reserved; 2], usize) {
        let mut count = |suffix: &str| {
            let [bus, psv, taxi, hov] = RESERVING_CLASSES
                .map(|class| reader.parse(&format!("lanes:{class}{suffix}"), parse_count).unwrap_or(0));
            // Buses and taxis share their lanes.
            bus.max(psv).max(taxi) + hov
        };
        let mut reserved = SUFFIXES.map(|suffix| Reserved { counted: count(suffix), ..Reserved::default() });
        let mut unplaced = count("").saturating_sub(reserved[FORWARD].counted + reserved[BACKWARD].counted);
        for (edge, direction) in self.busways() {
            reserved[direction].at_edge[if direction == FORWARD { edge } else { 1 - edge }] = true;
        }
        if let Some(own) = self.one_way {
            let against = &mut reserved[1 - own];
            if against.counted == 0 && (self.has_contraflow || against.total() > 0) {
                (against.counted, unplaced) = (1, unplaced.saturating_sub(1));
            }
            reserved[own].counted += std::mem::take(&mut unplaced);
        } else if reserved.iter().all(|lanes| lanes.total() == 0) {
            reserved.iter_mut().for_each(|lanes| lanes.counted = unplaced / 2);
            unplaced %= 2;
        } else {
            unplaced = 0;
        }
        (reserved, unplaced)
    }

    /// Each bus lane that is tagged by side, as its edge (0 is left, looking forward) and its direction.
    fn busways(&self) -> Vec<(usize, usize)> {
        let kerb_of = |direction: usize| usize::from((self.side == Side::Right) == (direction == FORWARD));
        let own = self.one_way.unwrap_or(FORWARD);
        let mut busways = Vec::new();
        for (key, lane) in [("busway", "lane"), ("cycleway", "share_busway")] {
            for (edge, name) in ["left", "right"].into_iter().enumerate() {
                let on_edge = self.tags.first(&[&format!("{key}:{name}"), &format!("{key}:both")]);
                let Some(value) = on_edge.or(self.tags.get(key)) else { continue };
                let is_offside = edge != kerb_of(own);
                let is_opposite = value.strip_prefix("opposite_") == Some(lane);
                let runs_against = match (value == lane, is_opposite) {
                    (true, _) if self.one_way.is_none() || self.has_contraflow => is_offside,
                    // With no side named, a one-way street has one such lane, at the kerb of its direction.
                    (true, _) if on_edge.is_some() || !is_offside => false,
                    (_, true) if on_edge.is_some() || is_offside => true,
                    _ => continue,
                };
                busways.push((edge, if runs_against { 1 - own } else { own }));
            }
        }
        busways
    }

    /// The lanes for motor traffic in each direction, reserved ones included. `None` where the tags do not say.
    fn painted_lanes(&self, reader: &mut TagReader, reserved: [Reserved; 2], unplaced: usize) -> [Option<usize>; 2] {
        let total = reader.parse("lanes", |text| parse_count(text).filter(|&count| count > 0));
        let middle = reader.parse("lanes:both_ways", parse_count).unwrap_or(0);
        let mut tagged = SUFFIXES.map(|suffix| {
            let counted = |uses: Vec<LaneUse>| uses.iter().filter(|&&lane| lane != LaneUse::Bicycles).count();
            let listed = || lane_uses(|key| self.list(&format!("{key}{suffix}"))).map(counted);
            reader.parse(&format!("lanes{suffix}"), parse_count).or_else(listed)
        });
        if let Some(against) = self.one_way.map(|own| 1 - own) {
            tagged[against] = tagged[against].or(Some(reserved[against].total()));
        }
        let Some(shared) = total.map(|total| total.saturating_sub(middle)) else { return tagged };
        let own = reserved.map(Reserved::total);
        match tagged {
            [Some(_), Some(_)] => tagged,
            [Some(forward), None] => [Some(forward), Some(shared.saturating_sub(forward))],
            [None, Some(backward)] => [Some(shared.saturating_sub(backward)), Some(backward)],
            _ if unplaced == 0 && shared % 2 == 0 && (shared == 2 || own.iter().all(|&own| own < shared / 2)) => {
                [Some(shared / 2); 2]
            }
            _ => {
                let general = shared.saturating_sub(own[FORWARD] + own[BACKWARD] + unplaced);
                if general % 2 == 1 {
                    reader.guessed("two-way roads with an odd lane count, split evenly");
                }
                own.map(|own| Some(own + (general / 2).max(1)))
            }
        }
    }

    /// The entries of a key such as `bus:lanes`, from left to right.
    fn list(&self, key: &str) -> Option<Vec<&str>> {
        Some(self.tags.get(key)?.split('|').take(MAX_TAGGED_LANES).map(str::trim).collect())
    }

    /// One direction's entries of a list, from the driver's left to right.
    fn list_for(&self, key: &str, direction: usize, painted: [Option<usize>; 2]) -> Option<Vec<&str>> {
        self.list(&format!("{key}{}", SUFFIXES[direction])).or_else(|| {
            let mut entries = self.list(key)?;
            let [own, oncoming] = [direction, 1 - direction].map(|direction| painted[direction].unwrap_or(0));
            if oncoming == 0 || entries.len() != own + oncoming {
                return (self.one_way == Some(direction)).then_some(entries);
            }
            // The list runs across the whole street, oncoming lanes included.
            if direction != self.one_way.unwrap_or(FORWARD) {
                entries.reverse();
            }
            Some(if self.side == Side::Right { entries[oncoming..].into() } else { entries[..own].into() })
        })
    }

    /// What each lane is for, if the tags say so lane by lane.
    fn listed_uses(&self, direction: usize, painted: [Option<usize>; 2]) -> Option<Vec<LaneUse>> {
        let mut uses = lane_uses(|key| self.list_for(key, direction, painted))?;
        // A list that is longer than the count has lanes in it that are not for motor traffic.
        let mut allowed = painted[direction].unwrap_or(usize::MAX).max(1);
        for lane in uses.iter_mut().filter(|lane| **lane == LaneUse::Cars) {
            if allowed == 0 {
                *lane = LaneUse::Bicycles;
            }
            allowed = allowed.saturating_sub(1);
        }
        Some(uses)
    }

    /// Puts the reserved lanes at the edges that are named, and otherwise at the kerb.
    fn uses_by_count(&self, lanes: usize, reserved: Reserved) -> Vec<LaneUse> {
        let is_closed = reserved.counted >= lanes.max(1);
        let for_cars = if is_closed { 0 } else { lanes.saturating_sub(reserved.total()).max(1) };
        let closed = lanes.saturating_sub(for_cars);
        let on_left = match self.side {
            Side::Right => closed.min(reserved.at_edge[0].into()),
            Side::Left => closed.saturating_sub(reserved.at_edge[1].into()),
        };
        [vec![LaneUse::Reserved; on_left], vec![LaneUse::Cars; for_cars], vec![LaneUse::Reserved; closed - on_left]]
            .concat()
    }

    fn arrows(&self, direction: usize, painted: [Option<usize>; 2], uses: &[LaneUse]) -> Vec<Arrows> {
        let mut marks = self.list_for("turn:lanes", direction, painted).unwrap_or_default();
        if marks.len() == uses.len() {
            marks = marks.into_iter().zip(uses).filter(|lane| *lane.1 == LaneUse::Cars).map(|lane| lane.0).collect();
        }
        let lane = |marks: &str| {
            let mut arrows = Arrows::default();
            for mark in marks.split(';').map(str::trim) {
                match mark {
                    "left" | "slight_left" | "sharp_left" => arrows.left = true,
                    "right" | "slight_right" | "sharp_right" => arrows.right = true,
                    "reverse" if self.side == Side::Right => arrows.left = true,
                    "reverse" => arrows.right = true,
                    _ => arrows.through = true,
                }
            }
            arrows
        };
        marks.into_iter().map(lane).collect()
    }
}

/// What each lane is for, from the lists that `list` gives for keys such as `bus:lanes`. `None` if they restrict nothing.
fn lane_uses<'a>(list: impl Fn(&str) -> Option<Vec<&'a str>>) -> Option<Vec<LaneUse>> {
    let lists = |classes: &[&str]| Vec::from_iter(classes.iter().filter_map(|class| list(&format!("{class}:lanes"))));
    let (for_cars, for_others, for_bicycles) = (lists(&CAR_CLASSES), lists(&RESERVING_CLASSES), lists(&["bicycle"]));
    let lanes = for_cars.iter().chain(&for_others).map(Vec::len).max()?;
    let lane_use = |lane: usize| {
        let designated = |lists: &[Vec<&str>]| lists.iter().any(|list| list.get(lane) == Some(&"designated"));
        match for_cars.iter().find_map(|list| parse_access(list.get(lane)?)) {
            Some(Access::Open | Access::Local) => LaneUse::Cars,
            _ if designated(&for_others) => LaneUse::Reserved,
            Some(Access::Closed) if designated(&for_bicycles) => LaneUse::Bicycles,
            Some(Access::Closed) => LaneUse::Reserved,
            None => LaneUse::Cars,
        }
    };
    let uses: Vec<LaneUse> = (0..lanes).map(lane_use).collect();
    (!for_cars.is_empty() || uses.contains(&LaneUse::Reserved)).then_some(uses)
}
