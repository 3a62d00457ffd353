//! The shapes of the streets and junctions, as they stand between one round of repairs and the next.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;

use super::sweep::Sweep;
use crate::citymap::import::network::{Flow, Network};
use crate::citymap::import::{Element, Notes};
use crate::citymap::{Path, Side, Turn};

/// In a maze of lanes with no room between junctions, merging stops at this size and streets are dropped instead.
pub const MAX_BRANCHES: usize = 22;

/// A movement that turns by more than this many radians goes back the way it came.
pub const REVERSAL: f64 = 150.0 * std::f64::consts::PI / 180.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It has lanes of its own.
    Road,
    /// It lies inside a junction.
    Inner,
    Dropped,
}

/// The shape of a link.
pub struct Street {
    pub role: Role,
    pub centre: Option<Path>,
    /// How far short of its first and last node the lanes stop.
    pub setback_m: [f64; 2],
    /// How often each setback has been raised.
    pub(super) retreats: [u8; 2],
    /// The lanes of each direction, in order from the kerb.
    pub(super) lanes: [Vec<LaneShape>; 2],
    /// Whether `lanes` is out of date.
    pub(super) stale: bool,
}

pub struct LaneShape {
    pub path: Path,
    pub(super) sweep: Sweep,
}

/// One legal way through a junction, from one road to another.
pub struct Movement {
    /// The road in, the links inside the junction, and the road out.
    pub flows: Vec<Flow>,
    /// How far it turns, in radians. A left turn is positive.
    pub angle: f64,
    pub turn: Turn,
    /// Whether it is the only way on from a road that would otherwise end.
    pub turns_round: bool,
    /// Pairs of a lane in and a lane out, each counted from the kerb.
    pub lanes: Vec<[usize; 2]>,
}

impl Movement {
    pub fn entry(&self) -> Flow {
        self.flows[0]
    }

    pub fn exit(&self) -> Flow {
        self.flows[self.flows.len() - 1]
    }

    pub fn inner(&self) -> &[Flow] {
        &self.flows[1..self.flows.len() - 1]
    }

    /// Whether it goes back the way it came.
    pub fn reverses(&self) -> bool {
        self.angle.abs() > REVERSAL
    }
}

pub struct ConnectorShape {
    /// The index of its movement among the junction's.
    pub movement: usize,
    pub lanes: [usize; 2],
    pub path: Path,
    pub sweep: Sweep,
}

pub struct JunctionShape {
    pub nodes: Vec<i64>,
    pub movements: Vec<Movement>,
    pub connectors: Vec<ConnectorShape>,
}

pub struct Layout<'a> {
    pub network: &'a Network,
    pub side: Side,
    /// There is one street for each of the network's links.
    pub streets: Vec<Street>,
    /// The junctions, under the numbers that [`Layout::junction_of`] gives.
    pub junctions: BTreeMap<usize, JunctionShape>,
    pub(super) node_numbers: BTreeMap<i64, usize>,
    pub(super) clusters: UnionFind<usize>,
    /// For each junction, how many streets branch off at its nodes. Two at each node only go on, and are not counted.
    pub(super) branches: Vec<usize>,
    /// Where a dual carriageway is cut off: the half that leaves the map, and the half that comes back.
    pub(super) return_flows: BTreeMap<Flow, Flow>,
    /// Connectors that cannot be built, as a lane in and a lane out.
    pub(super) given_up: BTreeSet<[(Flow, usize); 2]>,
    /// Nodes whose junction must be built again.
    pub(super) stale_nodes: BTreeSet<i64>,
}

impl Layout<'_> {
    pub fn junction_of(&self, node: i64) -> usize {
        self.clusters.find(self.node_numbers[&node])
    }

    pub fn lanes(&self, flow: Flow) -> &[LaneShape] {
        &self.streets[flow.link].lanes[flow.direction]
    }

    pub fn is_road(&self, flow: Flow) -> bool {
        self.streets[flow.link].role == Role::Road && self.network.lanes(flow) > 0
    }

    /// The flows away from `node` on links that have not been dropped.
    pub fn arms(&self, node: i64) -> impl Iterator<Item = Flow> + '_ {
        self.network.arms[&node].iter().copied().filter(|arm| self.streets[arm.link].role != Role::Dropped)
    }

    pub fn degree(&self, node: i64) -> usize {
        self.arms(node).count()
    }

    /// The roads that lead to these nodes.
    pub fn entries(&self, nodes: &[i64]) -> Vec<Flow> {
        nodes.iter().flat_map(|&node| self.arms(node)).map(Flow::reversed).filter(|&flow| self.is_road(flow)).collect()
    }

    pub(super) fn ends(&self, link: usize) -> [i64; 2] {
        [0, 1].map(|end| self.network.links[link].end(end).0)
    }

    /// The length left for lanes.
    pub(super) fn room_m(&self, link: usize) -> f64 {
        let street = &self.streets[link];
        street.centre.as_ref().map_or(0.0, Path::length_m) - street.setback_m[0] - street.setback_m[1]
    }

    pub(super) fn retire(&mut self, link: usize, role: Role) {
        let ends = self.ends(link);
        (self.streets[link].role, self.streets[link].lanes) = (role, Default::default());
        self.stale_nodes.extend(ends);
        if role == Role::Inner {
            let branches = self.branches_if_merged(link);
            self.clusters.union(self.node_numbers[&ends[0]], self.node_numbers[&ends[1]]);
            let merged = self.junction_of(ends[0]);
            self.branches[merged] = branches;
        }
    }

    pub(super) fn branches_if_merged(&self, link: usize) -> usize {
        let [a, b] = self.ends(link).map(|node| self.junction_of(node));
        self.branches[a] + if a == b { 0 } else { self.branches[b] }
    }

    pub(super) fn drop_street(&mut self, link: usize, reason: &'static str, notes: &mut Notes) {
        self.retire(link, Role::Dropped);
        self.network.links[link].steps.iter().for_each(|step| notes.dropped(Element::Way(step.way), reason));
    }

    pub(super) fn absorb(&mut self, link: usize, notes: &mut Notes) {
        if self.ends(link).iter().any(|&node| self.degree(node) == 1) {
            self.drop_street(link, "dead ends too short for a car", notes);
        } else if self.branches_if_merged(link) > MAX_BRANCHES {
            self.drop_street(link, "roads with no room between their junctions", notes);
        } else {
            self.retire(link, Role::Inner);
        }
    }
}
