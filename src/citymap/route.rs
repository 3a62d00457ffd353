//! Quickest routes within the drivable part, by A* over lanes.

use petgraph::graph::{EdgeReference, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};

use super::{CityMap, ConnectorId, LaneId, LanePosition};

pub const MAX_ROUTES: usize = 3;
/// Each search for an alternative makes the roads already used this much dearer.
const REUSE_FACTOR: f64 = 1.5;
const MAX_SHARED_LENGTH: f64 = 0.75;
const MAX_SLOWDOWN: f64 = 1.6;

/// A way to drive that needs no change of lane: `lanes[0]`, `connectors[0]`, `lanes[1]` and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub start: LanePosition,
    /// The route ends level with the destination that was asked for, on whichever lane of that road is quickest to
    /// reach.
    pub end: LanePosition,
    /// One more than there are connectors.
    pub lanes: Vec<LaneId>,
    pub connectors: Vec<ConnectorId>,
    /// The distance to drive from `start` to `end`.
    pub length_m: f64,
    /// The time that it takes at the speed limits, with a penalty for each turn.
    pub time_s: f64,
}

impl CityMap {
    /// The quickest route that breaks no one-way or restriction. `None` if there is none within the drivable part;
    /// `from` itself may lie outside it, if it leads in.
    pub fn route(&self, from: LanePosition, to: LanePosition) -> Option<Route> {
        self.search(from, to, |_| 1.0)
    }

    /// The quickest route, then those that differ enough from it and are not much slower: [`MAX_ROUTES`] at most.
    pub fn routes(&self, from: LanePosition, to: LanePosition) -> Vec<Route> {
        let Some(mut latest) = self.route(from, to) else { return Vec::new() };
        let mut routes = vec![latest.clone()];
        let mut factors = vec![1.0; self.roads.len()];
        for _ in 0..2 * MAX_ROUTES {
            for &lane in &latest.lanes {
                factors[self[lane].road.index()] *= REUSE_FACTOR;
            }
            let Some(next) = self.search(from, to, |lane| factors[self[lane].road.index()]) else { break };
            latest = next;
            let distinct = routes.iter().all(|route| self.shared_length(&latest, route) <= MAX_SHARED_LENGTH);
            if distinct && latest.time_s <= routes[0].time_s * MAX_SLOWDOWN {
                routes.push(latest.clone());
            }
            if routes.len() == MAX_ROUTES {
                break;
            }
        }
        routes[1..].sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
        routes
    }

    /// The share of `route` that runs on roads of `other`.
    fn shared_length(&self, route: &Route, other: &Route) -> f64 {
        let length_m = |lane: &LaneId| self[*lane].path.length_m();
        let shared = route.lanes.iter().filter(|&&lane| other.lanes.iter().any(|&o| self[o].road == self[lane].road));
        shared.map(length_m).sum::<f64>() / route.lanes.iter().map(length_m).sum::<f64>()
    }

    fn search(&self, from: LanePosition, to: LanePosition, factor: impl Fn(LaneId) -> f64) -> Option<Route> {
        let goal_road = self[to.lane].road;
        let level_with_goal = |lane: LaneId| {
            let along_m =
                if lane == to.lane { to.along_m } else { self[lane].path.project(self.pose(to).position).along_m };
            LanePosition { lane, along_m }
        };
        if self[from.lane].road == goal_road && level_with_goal(from.lane).along_m >= from.along_m {
            return Some(self.measure(from, level_with_goal(from.lane), Vec::new()));
        }

        // A node stands for the end of its lane. The search stops one turn short of the goal's road, which also sends
        // it round the block for a goal just behind the start.
        let graph = &self.graph;
        let drivable = EdgeFiltered::from_fn(graph, |edge| self[graph[edge.target()]].drivable);
        let last_turn = |node: NodeIndex| {
            let turns = graph.edges(node).filter(|edge| {
                let lane = &self[graph[edge.target()]];
                lane.road == goal_road && lane.drivable
            });
            turns.map(|edge| *edge.weight()).min_by_key(|&turn| (self[turn].to != to.lane, turn))
        };
        let entrance = self[to.lane].path.start().position;
        let ends: Vec<_> = (self[self[goal_road].from].incoming.iter())
            .flat_map(|&road| &self[road].lanes)
            .map(|&lane| (self.lane_ends[lane.index()] - entrance).norm())
            .collect();
        let reach_m = ends.into_iter().fold(0.0, f64::max);
        let cost = |edge: EdgeReference<ConnectorId>| {
            let turn = *edge.weight();
            let last_s = last_turn(edge.target()).map_or(0.0, |last| self.turn_times_s[last.index()]);
            (self.turn_times_s[turn.index()] + self.lane_time_s(self[turn].to)) * factor(self[turn].to) + last_s
        };
        let estimate = |node: NodeIndex| {
            ((self.lane_ends[graph[node].index()] - entrance).norm() - reach_m).max(0.0) / self.top_speed_mps
        };
        let start = NodeIndex::new(from.lane.index());
        let (_, nodes) = petgraph::algo::astar(&drivable, start, |node| last_turn(node).is_some(), cost, estimate)?;

        let last = last_turn(*nodes.last()?)?;
        let turns = nodes.windows(2).filter_map(|pair| graph.find_edge(pair[0], pair[1])).map(|edge| graph[edge]);
        Some(self.measure(from, level_with_goal(self[last].to), turns.chain([last]).collect()))
    }

    /// The route that takes `connectors` in turn.
    pub fn measure(&self, start: LanePosition, end: LanePosition, connectors: Vec<ConnectorId>) -> Route {
        let lanes: Vec<LaneId> = std::iter::once(start.lane).chain(connectors.iter().map(|&id| self[id].to)).collect();
        let mut length_m: f64 = connectors.iter().map(|&id| self[id].path.length_m()).sum();
        let mut time_s: f64 = connectors.iter().map(|id| self.turn_times_s[id.index()]).sum();
        for (index, &lane) in lanes.iter().enumerate() {
            let from_m = if index == 0 { start.along_m } else { 0.0 };
            let to_m = if index == connectors.len() { end.along_m } else { self[lane].path.length_m() };
            length_m += to_m - from_m;
            time_s += (to_m - from_m) / self[lane].speed_limit_mps;
        }
        Route { start, end, lanes, connectors, length_m, time_s }
    }

    fn lane_time_s(&self, lane: LaneId) -> f64 {
        self[lane].path.length_m() / self[lane].speed_limit_mps
    }
}
