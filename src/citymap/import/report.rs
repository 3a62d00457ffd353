//! What an import built, dropped and guessed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Serialize, Serializer};

use crate::citymap::{CityMap, Side, TrafficControl};
use crate::input::one_line;

const MAX_WARNINGS: usize = 200;

/// A node, way or relation. It is shown as `way/123`, which is also its path on openstreetmap.org.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Element {
    Node(i64),
    Way(i64),
    Relation(i64),
}

impl Element {
    /// The variant for a word such as `way`.
    pub fn kind(word: &str) -> Option<fn(i64) -> Self> {
        let kinds = [("node", Self::Node as fn(i64) -> Self), ("way", Self::Way), ("relation", Self::Relation)];
        kinds.into_iter().find(|kind| kind.0.eq_ignore_ascii_case(word.trim())).map(|kind| kind.1)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Element::Node(id) => write!(formatter, "node/{id}"),
            Element::Way(id) => write!(formatter, "way/{id}"),
            Element::Relation(id) => write!(formatter, "relation/{id}"),
        }
    }
}

impl Serialize for Element {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// For each reason in the report, the elements that it applies to.
pub type Reasons = BTreeMap<&'static str, BTreeSet<Element>>;

#[derive(Debug, Default, Serialize)]
pub struct Notes {
    /// Tag values that could not be understood, and anything else that the user should read.
    pub warnings: Vec<String>,
    pub dropped: Reasons,
    pub guessed: Reasons,
}

impl Notes {
    pub fn dropped(&mut self, element: Element, reason: &'static str) {
        self.dropped.entry(reason).or_default().insert(element);
    }

    pub fn guessed(&mut self, element: Element, guess: &'static str) {
        self.guessed.entry(guess).or_default().insert(element);
    }

    pub fn odd_value(&mut self, element: Element, key: &str, value: &str) {
        let warning = format!("{element}: {key}=\"{}\" is not understood; using the default", one_line(value, 40));
        match self.warnings.len() {
            _ if self.warnings.contains(&warning) => {}
            ..MAX_WARNINGS => self.warnings.push(warning),
            _ => self.guessed(element, "further tag values that are not understood"),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub side: Side,
    pub lanes: usize,
    pub junctions: usize,
    /// Junctions with a signal controller.
    pub signals: usize,
    /// Approaches with a stop sign.
    pub stops: usize,
    pub give_ways: usize,
    pub crossings: usize,
    pub buildings: usize,
    /// Restriction relations that bind cars on the map's roads.
    pub restrictions: usize,
    /// The length of all lanes, and of those that cars can both reach and leave.
    pub lane_km: f64,
    pub drivable_km: f64,
    #[serde(flatten)]
    pub notes: Notes,
}

impl Report {
    pub(super) fn new(map: &CityMap, restrictions: usize, mut notes: Notes) -> Self {
        let approaches = |control| map.roads.iter().filter(|road| road.control == control).count();
        let km = |metres: f64| (metres / 10.0).round() / 100.0;
        let (lane_m, drivable_m) = (map.lanes.iter().map(|lane| lane.path.length_m()).sum(), map.drivable_length_m());
        for road in map.roads.iter().filter(|road| road.lanes.iter().all(|&lane| !map[lane].drivable)) {
            notes.dropped(Element::Way(road.osm_way), "roads kept only as scenery: no way in or no way back");
        }
        if drivable_m < lane_m / 2.0 {
            let percent = 100.0 * drivable_m / lane_m;
            let warning = format!("only {percent:.0}% of the lanes lead to one another; a larger area would join more");
            notes.warnings.insert(0, warning);
        }
        Self {
            side: map.side,
            lanes: map.lanes.len(),
            junctions: map.junctions.len(),
            signals: map.junctions.iter().filter(|junction| junction.signals.is_some()).count(),
            stops: approaches(TrafficControl::Stop),
            give_ways: approaches(TrafficControl::GiveWay),
            crossings: map.crossings.len(),
            buildings: map.buildings.len(),
            restrictions,
            lane_km: km(lane_m),
            drivable_km: km(drivable_m),
            notes,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const EXAMPLES: usize = 3;
        const WARNINGS: usize = 10;
        let Self { lanes, junctions, signals, stops, give_ways, crossings, buildings, restrictions, .. } = self;
        let side = if self.side == Side::Left { "left" } else { "right" };
        writeln!(out, "Built, for traffic on the {side}:")?;
        writeln!(out, "  {lanes} lanes, {} km, of which {} km are drivable", self.lane_km, self.drivable_km)?;
        writeln!(out, "  {junctions} junctions, {signals} with signals; {stops} stop signs, {give_ways} give-ways")?;
        writeln!(out, "  {restrictions} turn restrictions, {crossings} crossings, {buildings} buildings")?;
        for (title, reasons) in [("Dropped", &self.notes.dropped), ("Guessed", &self.notes.guessed)] {
            if !reasons.is_empty() {
                writeln!(out, "{title}:")?;
            }
            for (reason, elements) in reasons {
                let examples: Vec<String> = elements.iter().take(EXAMPLES).map(Element::to_string).collect();
                let more = if elements.len() > EXAMPLES { ", …" } else { "" };
                writeln!(out, "{:>7} {reason} ({}{more})", elements.len(), examples.join(", "))?;
            }
        }
        for warning in self.notes.warnings.iter().take(WARNINGS) {
            writeln!(out, "warning: {warning}")?;
        }
        match self.notes.warnings.len().saturating_sub(WARNINGS) {
            0 => Ok(()),
            more => writeln!(out, "and {more} more warnings, which --json lists"),
        }
    }
}
