//! Gives the network a shape that cars fit in.
//!
//! Each link's lanes stop short of its nodes, and connectors bridge the gaps. Then, until nothing changes: wherever a
//! car could not steer a path, or could touch a car that no junction rule keeps away, a stop line moves back; a link
//! left too short for a car becomes part of one larger junction; and what neither cures is dropped.

mod centre_lines;
mod connectors;
mod curves;
mod heights;
mod movements;
mod repairs;
mod setbacks;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};

pub use movements::Movement;
use petgraph::unionfind::UnionFind;
use repairs::Repair;
pub use sweep::{Body, Sweep};

use super::network::{BACKWARD, FORWARD, Flow, Network};
use super::{Element, Notes};
use crate::citymap::{MIN_LANE_M, Path, Side};

/// In a maze of lanes with no room between junctions, merging stops at this size and streets are dropped instead.
const MAX_BRANCHES: usize = 22;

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
    retreats: [u8; 2],
    /// By direction, from the kerb.
    lanes: [Vec<LaneShape>; 2],
    /// Whether `lanes` is out of date.
    stale: bool,
}

pub struct LaneShape {
    pub path: Path,
    sweep: Sweep,
}

pub struct ConnectorShape {
    /// Indexes the junction's movements.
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
    /// By link.
    pub streets: Vec<Street>,
    /// By the number that [`Layout::junction_of`] gives.
    pub junctions: BTreeMap<usize, JunctionShape>,
    node_numbers: BTreeMap<i64, usize>,
    clusters: UnionFind<usize>,
    /// By junction: the streets at its nodes beyond the two at each that only go on.
    branches: Vec<usize>,
    /// Where a dual carriageway is cut off: the half that leaves the map, and the half that comes back.
    return_flows: BTreeMap<Flow, Flow>,
    /// Connectors that cannot be built, as a lane in and a lane out.
    given_up: BTreeSet<[(Flow, usize); 2]>,
    /// Nodes whose junction must be built again.
    stale_nodes: BTreeSet<i64>,
}

impl<'a> Layout<'a> {
    pub fn new(network: &'a Network, side: Side, notes: &mut Notes) -> Self {
        let street = |centre: Option<Path>| Street {
            role: Role::Road,
            centre,
            setback_m: [0.0; 2],
            retreats: [0; 2],
            lanes: Default::default(),
            stale: true,
        };
        let mut layout = Self {
            network,
            side,
            streets: centre_lines::draw(network, notes).into_iter().map(street).collect(),
            junctions: BTreeMap::new(),
            node_numbers: network.arms.keys().copied().zip(0..).collect(),
            clusters: UnionFind::new(network.arms.len()),
            branches: network.arms.values().map(|arms| arms.len().saturating_sub(2)).collect(),
            return_flows: BTreeMap::new(),
            given_up: BTreeSet::new(),
            stale_nodes: network.arms.keys().copied().collect(),
        };
        layout.set_back();
        layout.join_turning_places();
        layout.merge_signalled_neighbours();
        // Every repair uses up a retreat, a link or a connector, so this ends.
        loop {
            layout.absorb_short_streets(notes);
            let new_streets = layout.build_lanes();
            let (new_junctions, mut repairs) = layout.build_junctions();
            repairs.extend(layout.inspect(&new_streets, &new_junctions));
            if repairs.is_empty() {
                return layout;
            }
            layout.repair(repairs, notes);
        }
    }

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

    fn ends(&self, link: usize) -> [i64; 2] {
        [0, 1].map(|end| self.network.links[link].end(end).0)
    }

    /// The length left for lanes.
    fn room_m(&self, link: usize) -> f64 {
        let street = &self.streets[link];
        street.centre.as_ref().map_or(0.0, Path::length_m) - street.setback_m[0] - street.setback_m[1]
    }

    fn retire(&mut self, link: usize, role: Role) {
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

    fn branches_if_merged(&self, link: usize) -> usize {
        let [a, b] = self.ends(link).map(|node| self.junction_of(node));
        self.branches[a] + if a == b { 0 } else { self.branches[b] }
    }

    fn drop_street(&mut self, link: usize, reason: &'static str, notes: &mut Notes) {
        self.retire(link, Role::Dropped);
        self.network.links[link].steps.iter().for_each(|step| notes.dropped(Element::Way(step.way), reason));
    }

    fn absorb_short_streets(&mut self, notes: &mut Notes) {
        for link in 0..self.streets.len() {
            if self.streets[link].role == Role::Road && self.room_m(link) < MIN_LANE_M + 0.1 {
                self.absorb(link, notes);
            }
        }
    }

    fn absorb(&mut self, link: usize, notes: &mut Notes) {
        if self.ends(link).iter().any(|&node| self.degree(node) == 1) {
            self.drop_street(link, "dead ends too short for a car", notes);
        } else if self.branches_if_merged(link) > MAX_BRANCHES {
            self.drop_street(link, "roads with no room between their junctions", notes);
        } else {
            self.retire(link, Role::Inner);
        }
    }

    /// Returns, by link, whether its lanes are new.
    fn build_lanes(&mut self) -> Vec<bool> {
        let mut rebuilt = vec![false; self.streets.len()];
        for (link, rebuilt) in rebuilt.iter_mut().enumerate() {
            if self.streets[link].role == Role::Road && std::mem::take(&mut self.streets[link].stale) {
                self.streets[link].lanes =
                    [FORWARD, BACKWARD].map(|direction| self.draw_lanes(Flow { link, direction }));
                *rebuilt = true;
            }
        }
        rebuilt
    }

    fn draw_lanes(&self, flow: Flow) -> Vec<LaneShape> {
        let (from_m, room_m) = (self.streets[flow.link].setback_m[flow.direction], self.room_m(flow.link));
        let steps = room_m.ceil();
        let draw = |lane: usize| {
            let poses =
                (0..=steps as u32).filter_map(|n| self.lane_pose(flow, lane, from_m + room_m * f64::from(n) / steps));
            let points: Vec<_> = poses.map(|pose| pose.beside(0.0)).collect();
            // A link that folds back on itself gets a stand-in, which inspection then finds too short.
            let stand_in = || Path::new(vec![points[0], points[0].add_scalar(1.0)]).expect("the points differ");
            let path = curves::thinned(&points).unwrap_or_else(stand_in);
            LaneShape { sweep: Sweep::on_lane(&path), path }
        };
        (0..self.network.lanes(flow)).map(draw).collect()
    }

    /// Returns the junctions that are new, and what must change for their missing connectors to fit.
    fn build_junctions(&mut self) -> (BTreeSet<usize>, Vec<Repair>) {
        let stale: BTreeSet<usize> =
            std::mem::take(&mut self.stale_nodes).iter().map(|&node| self.junction_of(node)).collect();
        self.junctions.retain(|id, _| self.clusters.find(*id) == *id && !stale.contains(id));
        let mut members = BTreeMap::<usize, Vec<i64>>::new();
        for (&node, &number) in &self.node_numbers {
            let id = self.clusters.find_mut(number);
            if stale.contains(&id) {
                members.entry(id).or_default().push(node);
            }
        }
        let mut repairs = Vec::new();
        for (id, nodes) in members {
            let movements = self.movements(&self.entries(&nodes));
            let mut connectors = Vec::new();
            for (index, movement) in movements.iter().enumerate() {
                let (entry, exit) = (movement.entry(), movement.exit());
                for &lanes in &movement.lanes {
                    if self.given_up.contains(&[(entry, lanes[0]), (exit, lanes[1])]) {
                        continue;
                    }
                    match self.fit_connector(movement, lanes) {
                        Ok(path) => {
                            let (before, after) = (&self.lanes(entry)[lanes[0]].path, &self.lanes(exit)[lanes[1]].path);
                            let sweep = Sweep::on_connector(before, &path, after);
                            connectors.push(ConnectorShape { movement: index, lanes, path, sweep });
                        }
                        Err(needed) => repairs.extend(needed),
                    }
                }
            }
            self.junctions.insert(id, JunctionShape { nodes, movements, connectors });
        }
        (stale, repairs)
    }
}
