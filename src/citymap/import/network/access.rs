//! Where cars may go: access tags, one-ways and barriers.

use super::tag_reader::{BACKWARD, FORWARD, SUFFIXES, TagReader};
use crate::citymap::import::osm::Tags;
use crate::citymap::import::units;

/// The classes of traffic that a car belongs to, from the most specific, which wins.
pub const CAR_CLASSES: [&str; 4] = ["motorcar", "motor_vehicle", "vehicle", "access"];
/// The one-way keys, each with the index of its class. Plain `oneway` is for all vehicles.
const ONE_WAY_KEYS: [(&str, usize); 4] =
    [("oneway:motorcar", 0), ("oneway:motor_vehicle", 1), ("oneway:vehicle", 2), ("oneway", 2)];

const OPEN: &str = "yes permissive designated official public discouraged";
const LOCAL: &str = "destination customers";
const CLOSED: &str = "no private permit delivery agricultural forestry emergency military psv bus taxi hgv goods hov \
    disabled residents restricted license licence employees service foot bicycle";

/// Barriers that a car passes unless a tag says otherwise. Any other barrier stops it.
const GATES: &str = "gate lift_gate swing_gate sliding_gate sliding_beam bump_gate hampshire_gate";
const OPENINGS: &str = "no entrance cattle_grid toll_booth border_control checkpoint sally_port arch coupure \
    height_restrictor";
/// Barriers that can be taken away for those who have access. On the rest, plain `access` is about people on foot.
const REMOVABLE: &str = "yes bollard chain rope bar spikes";
const CAR_HEIGHT_M: f64 = 1.8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Closed,
    /// For cars that have business there.
    Local,
    Open,
}

fn among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|known| known == word.trim())
}

/// Of a list such as `delivery;destination`, the most generous value counts.
pub fn parse_access(values: &str) -> Option<Access> {
    let kinds = [(OPEN, Access::Open), (LOCAL, Access::Local), (CLOSED, Access::Closed)];
    kinds.into_iter().find(|(words, _)| values.split([';', ',']).any(|value| among(words, value))).map(|kind| kind.1)
}

/// What the most specific tag says of cars that drive in `direction`, and the index of its class.
fn access(reader: &mut TagReader, direction: usize) -> Option<(Access, usize)> {
    CAR_CLASSES.iter().zip(0..).find_map(|(class, rank)| {
        let keys = [format!("{class}{}", SUFFIXES[direction]), class.to_string(), format!("access:{class}")];
        Some((keys.iter().find_map(|key| reader.parse(key, parse_access))?, rank))
    })
}

/// Which ways traffic runs on a street, each by direction.
pub struct Directions {
    pub for_cars: [bool; 2],
    /// The directions that the street's ordinary lanes are painted for, though cars may be kept out of one.
    pub painted: [bool; 2],
}

fn parse_one_way(value: &str) -> Option<[bool; 2]> {
    match value {
        "yes" | "true" | "1" => Some([true, false]),
        "-1" | "reverse" => Some([false, true]),
        "no" | "false" | "0" | "alternating" => Some([true, true]),
        "reversible" => Some([false, false]),
        _ => None,
    }
}

/// `Err` says why the road is left out.
pub fn directions(reader: &mut TagReader, implied_one_way: bool) -> Result<Directions, &'static str> {
    let [motorcar, motor_vehicle, vehicle, plain] = ONE_WAY_KEYS.map(|(key, _)| reader.parse(key, parse_one_way));
    let implied = [true, !implied_one_way];
    let tagged = [motorcar, motor_vehicle, vehicle, plain].into_iter().zip(ONE_WAY_KEYS);
    let (one_way, one_way_rank) =
        { tagged }.find_map(|(value, (_, rank))| Some((value?, rank))).unwrap_or((implied, ONE_WAY_KEYS[3].1));
    if one_way == [false; 2] {
        return Err("roads whose direction changes with the hour");
    }
    let for_cars = [FORWARD, BACKWARD].map(|direction| {
        let Some((access, rank)) = access(reader, direction) else { return one_way[direction] };
        // `motorcar:backward=yes` is more specific than `oneway=yes`, but `motorcar=yes` says nothing of direction.
        let names_direction = reader.tags.get(&format!("{}{}", CAR_CLASSES[rank], SUFFIXES[direction])).is_some();
        let exempt = access == Access::Open && names_direction && rank < one_way_rank;
        let open = access != Access::Closed && (one_way[direction] || exempt);
        if open && access == Access::Local {
            reader.guessed("roads for local traffic, opened to all");
        }
        open
    });
    if for_cars == [false; 2] {
        return Err("roads closed to cars");
    }
    let for_all = plain.filter(|&plain| plain == [true; 2]).or(motor_vehicle).or(vehicle).or(plain).unwrap_or(implied);
    Ok(Directions { for_cars, painted: [FORWARD, BACKWARD].map(|direction| for_all[direction] || for_cars[direction]) })
}

/// Whether a node's barrier, if it has one, stops cars.
pub fn blocks_cars(reader: &mut TagReader) -> bool {
    let tags = reader.tags;
    let Some(barriers) = tags.get("barrier") else { return false };
    let too_low = tags.get("maxheight").and_then(units::length_m).is_some_and(|height_m| height_m < CAR_HEIGHT_M);
    if tags.is("locked", "yes") || too_low {
        return true;
    }
    let all = |test: &dyn Fn(&str) -> bool| barriers.split(';').all(test);
    let passable = all(&|barrier| among(GATES, barrier) || among(OPENINGS, barrier) || is_low_kerb(barrier, tags));
    match CAR_CLASSES.iter().find_map(|&class| Some((class, reader.parse(class, parse_access)?))) {
        Some((_, Access::Closed)) => true,
        Some(("access", _)) => !passable && !all(&|barrier| among(REMOVABLE, barrier)),
        Some(_) => false,
        None => {
            if all(&|barrier| among(GATES, barrier)) {
                reader.guessed("gates with no access tag, taken to be open");
            }
            !passable
        }
    }
}

/// A kerb on a crossing's node is the pavement's, and does not lie across the road.
fn is_low_kerb(barrier: &str, tags: &Tags) -> bool {
    let is_low = matches!(tags.get("kerb"), Some("lowered" | "flush" | "rolled" | "no"));
    barrier == "kerb" && (is_low || tags.is("highway", "crossing"))
}

/// Whether a rule for cars holds only at some times. Such rules are not read.
pub fn has_conditions(tags: &Tags) -> bool {
    let is_for_cars = |part: &str| CAR_CLASSES.contains(&part) || among("oneway maxspeed forward backward lanes", part);
    tags.iter().filter_map(|(key, _)| key.strip_suffix(":conditional")).any(|key| key.split(':').all(is_for_cars))
}
