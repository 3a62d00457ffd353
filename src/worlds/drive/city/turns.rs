//! The turns that traffic may take, which depend on the roads behind it where a ban spans several roads.

use petgraph::visit::EdgeRef;

use crate::citymap::{CityMap, ConnectorId, LaneId};

/// A lane, with as much of the way to it as a ban on a run of roads needs: a node of the map's lane graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneNode(u32);

impl From<LaneId> for LaneNode {
    /// The node of a car that has begun no banned run.
    fn from(lane: LaneId) -> Self {
        Self(lane.index() as u32)
    }
}

/// By node: each exit that a car may take without being led into a banned turn later, and the node beyond it.
pub fn open_turns(map: &CityMap) -> Vec<Vec<(ConnectorId, LaneNode)>> {
    let graph = map.lane_graph();
    let mut leads_on: Vec<bool> =
        graph.node_indices().map(|node| map.lanes.get(node.index()).is_some_and(|lane| lane.drivable)).collect();
    let in_runs = || graph.node_indices().skip(map.lanes.len()).filter(|&node| map[graph[node]].drivable);
    loop {
        let found: Vec<_> = in_runs()
            .filter(|&node| !leads_on[node.index()] && graph.neighbors(node).any(|next| leads_on[next.index()]))
            .collect();
        if found.is_empty() {
            break;
        }
        found.into_iter().for_each(|node| leads_on[node.index()] = true);
    }
    let turns = graph.node_indices().map(|node| {
        let open = graph.edges(node).filter(|edge| leads_on[edge.target().index()]);
        let mut turns: Vec<_> = open.map(|edge| (*edge.weight(), LaneNode(edge.target().index() as u32))).collect();
        if turns.is_empty() {
            // On a map whose every loop is part of a banned run, traffic must still go somewhere.
            let exits = map[graph[node]].exits.iter().filter(|&&exit| map[map[exit].to].drivable);
            turns.extend(exits.map(|&exit| (exit, map[exit].to.into())));
        }
        turns.sort_unstable_by_key(|(exit, _)| *exit);
        turns
    });
    turns.collect()
}

impl LaneNode {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}
