//! The street graph that the tags describe, before it has any lane geometry.

mod access;
mod edges;
mod graph;
mod lanes;
mod links;
pub mod profile;
mod restrictions;
mod signs;
mod speeds;
mod tag_reader;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use graph::arms_of;
pub use graph::{Flow, Link};
pub use lanes::Arrows;
pub use profile::Profile;
pub use signs::{Sign, Signs, is_signalled_crossing};
pub use tag_reader::{BACKWARD, FORWARD, TagReader};

use super::{ImportError, Notes, Site};
use crate::citymap::Vec2;

const MAX_LANE_KM: f64 = 3000.0;
const MAX_LINKS: usize = 30_000;
const MAX_STREETS_AT_A_NODE: usize = 12;
/// The layout's work grows with the square of the number of streets in one place, so each square cell of the map has a
/// limit on its lanes. The limit would pave the cell about four deep.
const CELL_M: f64 = 50.0;
const MAX_LANE_M_IN_A_CELL: f64 = 3000.0;

pub struct Network {
    pub links: Vec<Link>,
    /// For each node that ends a link, the flows away from it, whether or not they have lanes.
    pub arms: BTreeMap<i64, Vec<Flow>>,
    pub signs: Signs,
    /// Where a dual carriageway is cut off: the node where traffic would leave, and the node where it comes back.
    pub turning_places: Vec<[i64; 2]>,
    /// Each ban is a list of flows that may not be driven in a row.
    pub bans: BTreeSet<Vec<Flow>>,
    /// How many relations the bans come from.
    pub restrictions: usize,
}

impl Network {
    pub fn new(site: &Site, notes: &mut Notes) -> Result<Self, ImportError> {
        let pieces = links::cut_ways(site, notes);
        check_size(&pieces)?;
        let banned_walks = restrictions::read(site.extract, &pieces, notes);
        let mut links = links::simplify(pieces, &restrictions::banned_turns(&banned_walks), notes);
        edges::drop_stubs(&mut links, notes);
        let turning_places = edges::pair_carriageways(&mut links, notes);
        let links = signs::split_at_pedestrian_lights(site, links);
        let arms = arms_of(&links);
        let signs = signs::read(site, &links, &arms, notes);
        let (bans, restrictions) = restrictions::on_links(&banned_walks, &links, notes);
        Ok(Self { links, arms, signs, turning_places, bans, restrictions })
    }

    pub fn profile(&self, flow: Flow) -> &Profile {
        &self.links[flow.link].profile
    }

    pub fn lanes(&self, flow: Flow) -> usize {
        self.profile(flow).lanes[flow.direction]
    }

    pub fn source(&self, flow: Flow) -> i64 {
        self.links[flow.link].end(flow.direction).0
    }

    pub fn target(&self, flow: Flow) -> i64 {
        self.source(flow.reversed())
    }

    pub fn place(&self, node: i64) -> Vec2 {
        let arm = self.arms[&node][0];
        self.links[arm.link].end(arm.direction).1
    }
}

fn check_size(pieces: &[Link]) -> Result<(), ImportError> {
    let lanes = |link: &Link| link.profile.lanes.iter().sum::<usize>() as f64;
    let lane_km = pieces.iter().map(|link| link.length_m() * lanes(link)).sum::<f64>() / 1000.0;
    if lane_km > MAX_LANE_KM || pieces.len() > MAX_LINKS {
        return Err(ImportError::TooWide(format!(
            "it has {lane_km:.0} km of lanes on {} stretches of road, and the limit is {MAX_LANE_KM} km on {MAX_LINKS}",
            pieces.len()
        )));
    }
    if let Some(arms) = arms_of(pieces).into_values().find(|arms| arms.len() > MAX_STREETS_AT_A_NODE) {
        return Err(ImportError::Heap(pieces[arms[0].link].way));
    }
    let mut cells_m = HashMap::<[i32; 2], f64>::new();
    for link in pieces {
        for pair in link.nodes.windows(2) {
            let length_m = (pair[1].1 - pair[0].1).norm();
            let parts = (length_m / (CELL_M / 4.0)).ceil();
            for place in (0..parts as u32).map(|part| pair[0].1.lerp(&pair[1].1, f64::from(part) / parts)) {
                let cell_m = cells_m.entry(place.map(|m| (m / CELL_M).floor() as i32).into()).or_default();
                *cell_m += lanes(link) * length_m / parts;
                if *cell_m > MAX_LANE_M_IN_A_CELL {
                    return Err(ImportError::Heap(link.way));
                }
            }
        }
    }
    Ok(())
}
