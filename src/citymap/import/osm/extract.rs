//! The elements of one file, each once and in its latest version.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use super::tags::Tags;
use crate::citymap::import::error::{ImportError, MAX_EXPANDED_BYTES};
use crate::citymap::import::report::Element;

/// Ids for points that are not nodes in OpenStreetMap. Points that a file gives only by their coordinates are numbered
/// from the top, and those where the importer cuts a way from the bottom.
pub const MADE_UP_NODES: Range<i64> = i64::MIN..i64::MIN / 2;
/// No file has this node, so it stands for a point with neither id nor coordinates.
const MISSING_NODE: i64 = MADE_UP_NODES.start;
/// OpenStreetMap stores coordinates in these steps, so every format gives the same map.
const UNITS_PER_DEGREE: f64 = 1e7;
/// What one element or tag costs in memory, besides its text and members.
const OVERHEAD_BYTES: usize = 56;
const MAX_ROLE_CHARS: usize = 16;

pub struct Node {
    pub id: i64,
    version: u32,
    units: [i32; 2],
    pub tags: Tags,
}

impl Node {
    /// Its longitude and latitude.
    pub fn degrees(&self) -> [f64; 2] {
        self.units.map(|units| f64::from(units) / UNITS_PER_DEGREE)
    }
}

pub struct Way {
    pub id: i64,
    version: u32,
    pub nodes: Vec<i64>,
    pub tags: Tags,
}

pub struct Relation {
    pub id: i64,
    version: u32,
    /// Each member comes with its role.
    pub members: Vec<(Element, Box<str>)>,
    pub tags: Tags,
}

/// Each table is in id order and holds an id once.
#[derive(Default)]
pub struct Extract {
    pub nodes: Vec<Node>,
    pub ways: Vec<Way>,
    pub relations: Vec<Relation>,
    /// Whether the file had several versions of some element.
    pub has_history: bool,
}

impl Extract {
    pub fn node(&self, id: i64) -> Option<&Node> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok().map(|index| &self.nodes[index])
    }

    pub fn way(&self, id: i64) -> Option<&Way> {
        self.ways.binary_search_by_key(&id, |way| way.id).ok().map(|index| &self.ways[index])
    }
}

/// One version of a node, way or relation, as a file gives it.
pub struct RawElement {
    pub element: Element,
    /// The version is 0 if the file does not give one.
    pub version: u32,
    pub deleted: bool,
    pub tags: Tags,
    /// A node's longitude and latitude.
    pub degrees: Option<[f64; 2]>,
    pub points: Vec<WayPoint>,
    pub members: Vec<Member>,
}

impl RawElement {
    pub fn new(element: Element) -> Self {
        let (tags, points, members) = Default::default();
        Self { element, version: 0, deleted: false, tags, degrees: None, points, members }
    }
}

/// A way names its nodes by id, by coordinates, or by both.
pub struct WayPoint {
    pub id: Option<i64>,
    pub degrees: Option<[f64; 2]>,
}

impl WayPoint {
    /// Pairs a way's node ids with its coordinates. Either list may be empty.
    pub fn pairs(ids: &[i64], line: &[Option<[f64; 2]>]) -> Vec<Self> {
        let point = |index: usize| Self { id: ids.get(index).copied(), degrees: line.get(index).copied().flatten() };
        (0..ids.len().max(line.len())).map(point).collect()
    }
}

pub struct Member {
    /// `None` for a kind that OpenStreetMap does not have.
    element: Option<Element>,
    role: Box<str>,
    /// Overpass's `out geom` gives a member's coordinates here, and may leave the member itself out of the file.
    pub geometry: Vec<Option<[f64; 2]>>,
}

impl Member {
    pub fn new(element: Option<Element>, role: &str, geometry: Vec<Option<[f64; 2]>>) -> Self {
        let role = role.trim().chars().take(MAX_ROLE_CHARS).collect::<String>().to_ascii_lowercase().into();
        Self { element, role, geometry }
    }
}

/// Takes a file's elements in any order, and holds them to the limit on memory.
#[derive(Default)]
pub struct ExtractBuilder {
    extract: Extract,
    /// Ways that are known only from the geometry of a relation's members.
    member_ways: Vec<Way>,
    /// The latest version in which each element is deleted.
    deletions: HashMap<Element, u32>,
    /// The ids made up for points that have only coordinates.
    unnamed_nodes: HashMap<[i32; 2], i64>,
    bytes: usize,
}

impl ExtractBuilder {
    pub fn add(&mut self, raw: RawElement) -> Result<(), ImportError> {
        let RawElement { element, version, tags, .. } = raw;
        let text_bytes: usize = tags.iter().map(|(key, value)| key.len() + value.len()).sum();
        self.spend(OVERHEAD_BYTES * (1 + tags.iter().len() + raw.members.len()) + text_bytes)?;
        match element {
            _ if raw.deleted => {
                let latest = self.deletions.entry(element).or_default();
                *latest = version.max(*latest);
            }
            Element::Node(id) => {
                if let Some(degrees) = raw.degrees {
                    self.extract.nodes.push(Node { id, version, units: units(id, degrees)?, tags });
                }
            }
            Element::Way(id) => {
                let nodes = self.node_ids(raw.points)?;
                self.extract.ways.push(Way { id, version, nodes, tags });
            }
            Element::Relation(id) => {
                raw.members.iter().try_for_each(|member| self.add_geometry(member))?;
                let members = raw.members.into_iter().filter_map(|one| Some((one.element?, one.role))).collect();
                self.extract.relations.push(Relation { id, version, members, tags });
            }
        }
        Ok(())
    }

    fn add_geometry(&mut self, member: &Member) -> Result<(), ImportError> {
        match (member.element, &member.geometry[..]) {
            (Some(Element::Node(id)), &[Some(degrees)]) => self.add_bare_node(id, degrees)?,
            (Some(Element::Way(id)), line @ [_, ..]) => {
                let nodes = self.node_ids(WayPoint::pairs(&[], line))?;
                self.member_ways.push(Way { id, version: 0, nodes, tags: Tags::default() });
            }
            _ => {}
        }
        Ok(())
    }

    fn add_bare_node(&mut self, id: i64, degrees: [f64; 2]) -> Result<(), ImportError> {
        self.add(RawElement { degrees: Some(degrees), ..RawElement::new(Element::Node(id)) })
    }

    /// Adds the nodes whose coordinates come with the way.
    fn node_ids(&mut self, points: Vec<WayPoint>) -> Result<Vec<i64>, ImportError> {
        self.spend(points.len() * size_of::<i64>())?;
        let mut ids = Vec::with_capacity(points.len());
        for point in points {
            let id = match (point.id, point.degrees) {
                (Some(id), _) => id,
                (None, Some(degrees)) => {
                    let spare_id = MADE_UP_NODES.end - 1 - self.unnamed_nodes.len() as i64;
                    *self.unnamed_nodes.entry(units(0, degrees)?).or_insert(spare_id)
                }
                (None, None) => MISSING_NODE,
            };
            point.degrees.map_or(Ok(()), |degrees| self.add_bare_node(id, degrees))?;
            ids.push(id);
        }
        ids.dedup();
        Ok(ids)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ImportError> {
        self.bytes += bytes;
        if self.bytes > MAX_EXPANDED_BYTES { Err(ImportError::TooLarge) } else { Ok(()) }
    }

    pub fn finish(self) -> Extract {
        let Extract { mut nodes, mut ways, mut relations, .. } = self.extract;
        ways.extend(self.member_ways);
        let has_history = keep_latest(&mut nodes, &self.deletions, |n| (Element::Node(n.id), n.version, &n.tags))
            | keep_latest(&mut ways, &self.deletions, |w| (Element::Way(w.id), w.version, &w.tags))
            | keep_latest(&mut relations, &self.deletions, |r| (Element::Relation(r.id), r.version, &r.tags));
        // A point that has only coordinates is the node that lies there, if the file has one.
        let named = nodes.iter().filter(|node| !MADE_UP_NODES.contains(&node.id));
        let real_ids: HashMap<i64, i64> =
            named.filter_map(|node| Some((*self.unnamed_nodes.get(&node.units)?, node.id))).collect();
        for id in ways.iter_mut().flat_map(|way| &mut way.nodes) {
            *id = real_ids.get(id).copied().unwrap_or(*id);
        }
        Extract { nodes, ways, relations, has_history }
    }
}

fn units(node: i64, degrees: [f64; 2]) -> Result<[i32; 2], ImportError> {
    if !is_on_earth(&degrees) {
        return Err(ImportError::damaged(format!("node {node} is not on Earth")));
    }
    Ok(degrees.map(|degrees| (degrees * UNITS_PER_DEGREE).round() as i32))
}

pub fn is_on_earth([longitude, latitude]: &[f64; 2]) -> bool {
    longitude.abs() <= 180.0 && latitude.abs() <= 90.0
}

/// Sorts a table by id and keeps the latest version of each element, unless that deletes it. Of two copies of one version
/// the fuller stays, because Overpass repeats elements without their tags. Returns whether it met an older version.
fn keep_latest<T>(
    table: &mut Vec<T>,
    deletions: &HashMap<Element, u32>,
    describe: impl Fn(&T) -> (Element, u32, &Tags),
) -> bool {
    table.sort_by_key(|item| {
        let (element, version, tags) = describe(item);
        (element, Reverse((version, tags.iter().len())))
    });
    let (mut has_history, mut previous) = (false, None);
    table.retain(|item| {
        let (element, version, _) = describe(item);
        let kept = previous.replace((element, version)).filter(|earlier| earlier.0 == element).map(|earlier| earlier.1);
        let newer = kept.or(deletions.get(&element).copied().filter(|&deleted_in| deleted_in >= version));
        has_history |= version > 0 && newer > Some(version);
        newer.is_none()
    });
    has_history
}
