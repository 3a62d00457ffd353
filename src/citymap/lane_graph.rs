//! The graph that routes are found in. Its nodes are lanes, so turns are edges and can have costs.
//!
//! A lane that lies part of the way through a banned run of roads has an extra node for each such history, which lacks
//! the edge that would complete the run.

use std::collections::{HashMap, HashSet};

use petgraph::graph::{DiGraph, NodeIndex};

use super::{Connector, ConnectorId, LaneId, MapData, RoadId, Turn};

/// A route counts each turn as this much slower than its length alone makes it.
const KERB_TURN_S: f64 = 2.0;
const ACROSS_TURN_S: f64 = 4.0;
const U_TURN_S: f64 = 20.0;

/// Node `i` is lane `i` with no history.
pub type LaneGraph = DiGraph<LaneId, ConnectorId>;

pub fn build(map: &MapData) -> LaneGraph {
    let banned: HashSet<&[RoadId]> = map.banned_runs.iter().map(Vec::as_slice).collect();
    let beginnings: HashSet<&[RoadId]> =
        map.banned_runs.iter().flat_map(|run| (2..run.len()).map(|length| &run[..length])).collect();
    let first_roads: HashSet<RoadId> = map.banned_runs.iter().map(|run| run[0]).collect();

    let mut graph = LaneGraph::with_capacity(map.lanes.len(), map.connectors.len());
    let mut histories: Vec<&[RoadId]> = Vec::new();
    for (index, lane) in map.lanes.iter().enumerate() {
        graph.add_node(LaneId::new(index));
        histories.push(std::slice::from_ref(&lane.road));
    }
    let mut extra_nodes = HashMap::new();
    let mut next = 0;
    while let Some(&history) = histories.get(next) {
        let node = NodeIndex::new(next);
        next += 1;
        for &exit in &map.lanes[graph[node].index()].exits {
            let lane = map.connectors[exit.index()].to;
            let mut target = NodeIndex::new(lane.index());
            if first_roads.contains(&history[0]) {
                let run = [history, &[map.lanes[lane.index()].road]].concat();
                let mut endings = (0..run.len()).map(|start| &run[start..]);
                if endings.clone().any(|ending| banned.contains(ending)) {
                    continue;
                }
                if let Some(&begun) = endings.find_map(|ending| beginnings.get(ending)) {
                    target = *extra_nodes.entry((lane, begun)).or_insert_with(|| {
                        histories.push(begun);
                        graph.add_node(lane)
                    });
                }
            }
            graph.add_edge(node, target, exit);
        }
    }
    graph
}

/// The lanes of the longest strongly connected part, in id order; none if the graph has no loop.
pub fn largest_loop(map: &MapData, graph: &LaneGraph) -> Vec<LaneId> {
    let loops = petgraph::algo::kosaraju_scc(graph)
        .into_iter()
        .filter(|part| part.len() > 1 || graph.contains_edge(part[0], part[0]));
    let measured = loops.map(|part| {
        let mut lanes: Vec<LaneId> = part.into_iter().map(|node| graph[node]).collect();
        lanes.sort_unstable();
        lanes.dedup();
        (lanes.iter().map(|lane| map.lanes[lane.index()].path.length_m()).sum::<f64>(), lanes)
    });
    measured.max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1))).map(|(_, lanes)| lanes).unwrap_or_default()
}

/// The time to drive each connector, with its penalty.
pub(super) fn turn_times_s(map: &MapData) -> Vec<f64> {
    let time_s = |connector: &Connector| {
        let penalty_s = match connector.turn {
            Turn::Straight => 0.0,
            Turn::UTurn => U_TURN_S,
            turn if turn.is_across(map.side) => ACROSS_TURN_S,
            _ => KERB_TURN_S,
        };
        connector.path.length_m() / connector.speed_mps + penalty_s
    };
    map.connectors.iter().map(time_s).collect()
}
