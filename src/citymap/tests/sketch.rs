//! Small maps drawn in metres and written as OSM XML.

use std::fmt::Write;

use super::soundness::assert_sound;
use crate::citymap::import::{Extract, ImportError, Imported, Options, Reasons, import};
use crate::citymap::*;

/// East and north.
pub type Metres = (i32, i32);

/// On the equator, in the open sea, where traffic keeps right.
const M_PER_DEGREE: [f64; 2] = [111_319.49, 110_574.27];

#[derive(Default)]
pub struct Sketch {
    nodes: Vec<(Metres, String)>,
    ways: Vec<String>,
    relations: Vec<String>,
}

/// From `key=value` pairs with spaces between them.
fn tags(pairs: &str) -> String {
    let tag = |pair: &str| {
        let (key, value) = pair.split_once('=').unwrap();
        format!("<tag k='{key}' v='{}'/>", quick_xml::escape::escape(value.replace('~', " ")))
    };
    pairs.split_whitespace().map(tag).collect()
}

impl Sketch {
    /// Two two-way streets that cross at (0, 0), as four ways drawn towards it: 1 `W`, 2 `E`, 3 `S` and 4 `N`.
    pub fn crossroads(east_west: &str, north_south: &str) -> Self {
        let mut sketch = Self::default();
        for (name, (x, y), tags) in [
            ("W", (-1, 0), east_west),
            ("E", (1, 0), east_west),
            ("S", (0, -1), north_south),
            ("N", (0, 1), north_south),
        ] {
            sketch.way(&[(150 * x, 150 * y), (15 * x, 15 * y), (0, 0)], &format!("{tags} name={name}"));
        }
        sketch
    }

    /// Way 1, `Chord`, from west to east through (0, 0), across a ring road that makes it drivable.
    pub fn chord(tags: &str) -> Self {
        let mut sketch = Self::default();
        sketch.way(&[(-100, 0), (0, 0), (100, 0)], &format!("{tags} name=Chord"));
        let ring = [(-100, 0), (-100, 80), (100, 80), (100, 0), (100, -80), (-100, -80), (-100, 0)];
        sketch.way(&ring, "highway=residential");
        sketch
    }

    /// The id of the node at `place`, with these tags added to it.
    pub fn node(&mut self, place: Metres, pairs: &str) -> usize {
        let index = self.nodes.iter().position(|node| node.0 == place).unwrap_or_else(|| {
            self.nodes.push((place, String::new()));
            self.nodes.len() - 1
        });
        self.nodes[index].1 += &tags(pairs);
        index + 1
    }

    pub fn way(&mut self, places: &[Metres], pairs: &str) -> usize {
        let nodes: String = places.iter().map(|&place| format!("<nd ref='{}'/>", self.node(place, ""))).collect();
        self.ways.push(nodes + &tags(pairs));
        self.ways.len()
    }

    pub fn relation(&mut self, members: &[(&str, usize, &str)], pairs: &str) {
        let member =
            |(kind, id, role): &(&str, usize, &str)| format!("<member type='{kind}' ref='{id}' role='{role}'/>");
        self.relations.push(members.iter().map(member).collect::<String>() + &tags(pairs));
    }

    pub fn xml(&self) -> String {
        let mut xml = String::from("<?xml version='1.0'?>\n<osm version='0.6'>\n");
        for (((x, y), tags), id) in self.nodes.iter().zip(1..) {
            let (lon, lat) = (f64::from(*x) / M_PER_DEGREE[0], f64::from(*y) / M_PER_DEGREE[1]);
            writeln!(xml, "<node id='{id}' lon='{lon:.7}' lat='{lat:.7}'>{tags}</node>").unwrap();
        }
        for (kind, bodies) in [("way", &self.ways), ("relation", &self.relations)] {
            bodies.iter().zip(1..).for_each(|(body, id)| writeln!(xml, "<{kind} id='{id}'>{body}</{kind}>").unwrap());
        }
        xml + "</osm>\n"
    }

    pub fn import_with(&self, options: Options) -> Result<Imported, ImportError> {
        import(&Extract::read(self.xml().as_bytes())?, options).inspect(|imported| assert_sound(&imported.map))
    }

    pub fn import(&self) -> Imported {
        self.import_with(Options::default()).unwrap()
    }

    pub fn map(&self) -> CityMap {
        self.import().map
    }
}

/// A sketch's place on the map made from it.
pub fn at(map: &CityMap, (x, y): Metres) -> Vec2 {
    Vec2::new(f64::from(x) - map.origin_deg[0] * M_PER_DEGREE[0], f64::from(y) - map.origin_deg[1] * M_PER_DEGREE[1])
}

/// The chord's lanes that run east, and those that run west.
pub fn chord_lanes(map: &CityMap) -> [Vec<&Lane>; 2] {
    let on_chord = || map.lanes.iter().filter(|lane| map[lane.road].name == "Chord");
    [1.0, -1.0].map(|east| on_chord().filter(|lane| lane.path.start().direction.x * east > 0.0).collect())
}

/// Whether a reason that has `words` in it lists the element, which is written like `way/1`.
pub fn lists(reasons: &Reasons, words: &str, element: &str) -> bool {
    reasons.iter().any(|(reason, elements)| reason.contains(words) && elements.iter().any(|e| e.to_string() == element))
}

pub fn junction_near(map: &CityMap, place: Metres) -> &Junction {
    let distance_m = |connector: &&Connector| connector.path.project(at(map, place)).distance_m;
    &map[map.connectors.iter().min_by(|a, b| distance_m(a).total_cmp(&distance_m(b))).unwrap().junction]
}

/// The road of this name that leads into `junction`.
pub fn approach<'a>(map: &'a CityMap, junction: &Junction, name: &str) -> &'a Road {
    junction.incoming.iter().map(|&road| &map[road]).find(|road| road.name == name).unwrap()
}

pub fn turns(map: &CityMap, junction: &Junction, from: &str, to: &str) -> Vec<ConnectorId> {
    let name = |lane: LaneId| &map[map[lane].road].name;
    junction.connectors.iter().copied().filter(|&id| name(map[id].from) == from && name(map[id].to) == to).collect()
}

/// Whether the first movement waits for the second, each given as the names of its roads.
pub fn yields(map: &CityMap, junction: &Junction, own: [&str; 2], other: [&str; 2]) -> bool {
    let [own, other] = [own, other].map(|[from, to]| turns(map, junction, from, to));
    let mut conflicts = own.iter().flat_map(|&id| &map[id].conflicts);
    conflicts.find(|conflict| other.contains(&conflict.other)).expect("the movements conflict").yields
}

/// The names of the roads on a route, with repeats left out.
pub fn streets(map: &CityMap, route: &Route) -> Vec<String> {
    let mut names: Vec<String> = route.lanes.iter().map(|&lane| map[map[lane].road].name.clone()).collect();
    names.dedup();
    names
}
