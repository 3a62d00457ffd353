//! The street graph that the tags describe, before it has any lane geometry.

mod edges;
mod links;
pub mod profile;
mod restrictions;
mod signs;

use std::collections::{BTreeMap, BTreeSet};

pub use links::{Link, MADE_UP_NODES};
pub use profile::{BACKWARD, FORWARD, Profile};
pub use signs::{Sign, Signs};

use super::{ImportError, Notes, Site};
use crate::citymap::Vec2;

const MAX_STREET_KM: f64 = 1500.0;
const MAX_LINKS: usize = 30_000;
const MAX_STREETS_AT_A_NODE: usize = 12;

/// One direction of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flow {
    pub link: usize,
    /// [`FORWARD`] or [`BACKWARD`]. It is also the end of the link that the flow starts from.
    pub direction: usize,
}

impl Flow {
    pub fn reversed(self) -> Self {
        Self { link: self.link, direction: 1 - self.direction }
    }
}

pub struct Network {
    pub links: Vec<Link>,
    /// For each node that ends a link, the flows away from it, whether or not they have lanes.
    pub arms: BTreeMap<i64, Vec<Flow>>,
    pub signs: Signs,
    /// Where a dual carriageway is cut off: the node where traffic would leave, and the node where it comes back.
    pub turning_places: Vec<[i64; 2]>,
    /// Flows that may not be driven in a row.
    pub bans: BTreeSet<Vec<Flow>>,
    /// How many relations the bans come from.
    pub restrictions: usize,
}

impl Network {
    pub fn new(site: &Site, notes: &mut Notes) -> Result<Self, ImportError> {
        let pieces = links::cut_ways(site, notes);
        let length_km = pieces.iter().map(Link::length_m).sum::<f64>() / 1000.0;
        if length_km > MAX_STREET_KM || pieces.len() > MAX_LINKS {
            return Err(ImportError::TooWide(format!(
                "it has {length_km:.0} km of streets in {} pieces, and the limit is {MAX_STREET_KM} km in {MAX_LINKS}",
                pieces.len()
            )));
        }
        if let Some((node, _)) = arms_of(&pieces).iter().find(|(_, arms)| arms.len() > MAX_STREETS_AT_A_NODE) {
            return Err(ImportError::damaged(format!("more than {MAX_STREETS_AT_A_NODE} streets meet at node {node}")));
        }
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

fn arms_of(links: &[Link]) -> BTreeMap<i64, Vec<Flow>> {
    let mut arms = BTreeMap::<_, Vec<_>>::new();
    for (index, link) in links.iter().enumerate() {
        for direction in [FORWARD, BACKWARD] {
            arms.entry(link.end(direction).0).or_default().push(Flow { link: index, direction });
        }
    }
    arms
}
