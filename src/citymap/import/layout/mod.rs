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
mod shapes;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;
use repairs::Repair;
pub use shapes::{ConnectorShape, JunctionShape, Layout, Movement, Role};
use shapes::{LaneShape, MAX_BRANCHES, Street};
pub use sweep::{Body, Sweep};

use super::Notes;
use super::network::{BACKWARD, FORWARD, Flow, Network};
use crate::citymap::{MIN_LANE_M, Path, Side};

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

    fn absorb_short_streets(&mut self, notes: &mut Notes) {
        for link in 0..self.streets.len() {
            if self.streets[link].role == Role::Road && self.room_m(link) < MIN_LANE_M + 0.1 {
                self.absorb(link, notes);
            }
        }
    }

    /// Draws the lanes that are out of date, and says for each link whether it did.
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
