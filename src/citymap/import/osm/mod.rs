//! OpenStreetMap's nodes, ways and relations, read from any of its file formats into one form.

mod json;
mod pbf;
mod xml;

use std::io::Read;

use super::{Element, ImportError};

/// The most that a file may hold, decompress to, or take up once read.
pub const MAX_EXPANDED_BYTES: usize = 256 << 20;
/// OpenStreetMap stores coordinates in these steps, so every format gives the same map.
const UNITS_PER_DEGREE: f64 = 1e7;
/// What one element or tag costs in memory, besides its text and members.
const OVERHEAD_BYTES: usize = 56;

/// The keys that the importer reads, up to their first colon.
const KEYS: &str = "access area barrier bridge building crossing cycleway direction except give_way height highway \
    junction landuse lanes layer leisure location locked maxspeed min_height motor_vehicle motorcar name natural oneway \
    parking priority_road ref restriction service sidewalk source stop traffic_signals tunnel turn type vehicle waterway zone";

#[derive(Clone, Debug, Default)]
pub struct Tags(Vec<(Box<str>, Box<str>)>);

impl Tags {
    /// Keeps the tag if the importer has a use for it. Keywords lose their capitals; names keep them.
    pub fn insert(&mut self, key: &str, value: &str) {
        static KNOWN: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| KEYS.split_whitespace().collect());
        let (key, value) = (key.trim(), value.trim());
        let family = key.split(':').next().unwrap_or(key);
        let unused = key == "source" || key.starts_with("name:");
        if value.is_empty() || unused || !KNOWN.iter().any(|known| known.eq_ignore_ascii_case(family)) {
            return;
        }
        let key = key.to_ascii_lowercase();
        let value = if matches!(key.as_str(), "name" | "ref") { value.into() } else { value.to_ascii_lowercase() };
        self.0.push((key.into(), value.into()));
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| **own == *key).map(|(_, value)| &**value)
    }

    /// The value of the first of `keys` that is present.
    pub fn first(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.get(key) == Some(value)
    }

    /// Whether the key is present with any value but `no`.
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value != "no")
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|(key, value)| OVERHEAD_BYTES + key.len() + value.len()).sum()
    }
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for Tags {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut tags = Self::default();
        pairs.into_iter().for_each(|(key, value)| tags.insert(key.as_ref(), value.as_ref()));
        tags
    }
}

pub struct Node {
    pub id: i64,
    units: [i32; 2],
    pub tags: Tags,
}

impl Node {
    /// Longitude and latitude.
    pub fn degrees(&self) -> [f64; 2] {
        self.units.map(|units| f64::from(units) / UNITS_PER_DEGREE)
    }
}

pub struct Way {
    pub id: i64,
    pub nodes: Vec<i64>,
    pub tags: Tags,
}

pub struct Relation {
    pub id: i64,
    /// Each with its role.
    pub members: Vec<(Element, Box<str>)>,
    pub tags: Tags,
}

/// Once [`Extract::sorted`], each table is in id order and holds an id once.
#[derive(Default)]
pub struct Extract {
    pub nodes: Vec<Node>,
    pub ways: Vec<Way>,
    pub relations: Vec<Relation>,
    bytes: usize,
}

impl Extract {
    /// Tells the format by the content, since downloads are often misnamed.
    pub fn read(file: &[u8]) -> Result<Self, ImportError> {
        let expanded;
        let plain = match file {
            [0x1f, 0x8b, ..] => {
                expanded = expand(flate2::bufread::MultiGzDecoder::new(file))?;
                &expanded
            }
            [b'B', b'Z', b'h', ..] => {
                expanded = expand(bzip2::bufread::MultiBzDecoder::new(file))?;
                &expanded
            }
            _ if file.len() > MAX_EXPANDED_BYTES => return Err(ImportError::TooLarge),
            _ => file,
        };
        let text = plain.strip_prefix("\u{feff}".as_bytes()).unwrap_or(plain).trim_ascii_start();
        let extract = match text {
            [] => return Err(ImportError::Empty),
            [0, 0, _, _, 0x0a, 9, rest @ ..] if rest.starts_with(b"OSMHeader") => pbf::read(plain)?,
            [b'<', ..] => xml::read(str::from_utf8(text).map_err(ImportError::damaged)?)?,
            [b'{', ..] => json::read(text)?,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(ImportError::Utf16),
            _ => return Err(ImportError::NotOsm),
        };
        Ok(extract.sorted())
    }

    /// Overpass repeats elements without their tags, so of two with one id the fuller stays.
    pub fn sorted(mut self) -> Self {
        use std::cmp::Reverse;
        self.nodes.sort_by_key(|node| (node.id, Reverse(node.tags.0.len())));
        self.nodes.dedup_by_key(|node| node.id);
        self.ways.sort_by_key(|way| (way.id, Reverse(way.tags.0.len())));
        self.ways.dedup_by_key(|way| way.id);
        self.relations.sort_by_key(|relation| (relation.id, Reverse(relation.tags.0.len())));
        self.relations.dedup_by_key(|relation| relation.id);
        self
    }

    pub fn node(&self, id: i64) -> Option<&Node> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok().map(|index| &self.nodes[index])
    }

    pub fn way(&self, id: i64) -> Option<&Way> {
        self.ways.binary_search_by_key(&id, |way| way.id).ok().map(|index| &self.ways[index])
    }

    pub fn add_node(&mut self, id: i64, degrees: [f64; 2], tags: Tags) -> Result<(), ImportError> {
        if !(degrees[0].abs() <= 180.0 && degrees[1].abs() <= 90.0) {
            return Err(ImportError::damaged(format!("node {id} is not on Earth")));
        }
        self.spend(OVERHEAD_BYTES + tags.bytes())?;
        self.nodes.push(Node { id, units: degrees.map(|degrees| (degrees * UNITS_PER_DEGREE).round() as i32), tags });
        Ok(())
    }

    pub fn add_way(&mut self, mut way: Way) -> Result<(), ImportError> {
        self.spend(OVERHEAD_BYTES + way.tags.bytes() + size_of_val(way.nodes.as_slice()))?;
        way.nodes.dedup();
        self.ways.push(way);
        Ok(())
    }

    pub fn add_relation(&mut self, relation: Relation) -> Result<(), ImportError> {
        self.spend(OVERHEAD_BYTES * (1 + relation.members.len()) + relation.tags.bytes())?;
        self.relations.push(relation);
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ImportError> {
        self.bytes += bytes;
        if self.bytes > MAX_EXPANDED_BYTES { Err(ImportError::TooLarge) } else { Ok(()) }
    }
}

fn expand(decoder: impl Read) -> Result<Vec<u8>, ImportError> {
    let mut plain = Vec::new();
    decoder.take(MAX_EXPANDED_BYTES as u64 + 1).read_to_end(&mut plain).map_err(ImportError::damaged)?;
    if plain.len() > MAX_EXPANDED_BYTES { Err(ImportError::TooLarge) } else { Ok(plain) }
}

fn member(kind: &str, id: i64, role: &str) -> Option<(Element, Box<str>)> {
    let element = match kind {
        "node" => Element::Node(id),
        "way" => Element::Way(id),
        _ => return None,
    };
    Some((element, role.trim().chars().take(16).collect::<String>().to_ascii_lowercase().into()))
}

/// Overpass reports a query that ran out of time or memory in a remark, beside whatever it had found by then.
fn unfinished(remark: &str) -> ImportError {
    ImportError::Unfinished(crate::input::one_line(remark.trim(), 160))
}

/// Joins runs of nodes end to end, in any order and direction, until each is closed or nothing more fits.
pub fn stitch(mut runs: Vec<Vec<i64>>) -> Vec<Vec<i64>> {
    let mut by_end = std::collections::HashMap::<i64, Vec<usize>>::new();
    for (index, run) in runs.iter().enumerate() {
        run.first().into_iter().chain(run.last()).for_each(|&end| by_end.entry(end).or_default().push(index));
    }
    let mut chains = Vec::new();
    for index in 0..runs.len() {
        let mut chain = std::mem::take(&mut runs[index]);
        for _ in ["tail", "head"] {
            while let Some(&end) = chain.last().filter(|&end| *end != chain[0])
                && let Some(next) = by_end.get_mut(&end).and_then(Vec::pop)
            {
                let mut next = std::mem::take(&mut runs[next]);
                if next.first() != Some(&end) {
                    next.reverse();
                }
                chain.extend(next.iter().skip(1));
            }
            chain.reverse();
        }
        chains.extend(Some(chain).filter(|chain| !chain.is_empty()));
    }
    chains
}
