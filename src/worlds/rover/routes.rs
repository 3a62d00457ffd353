//! Cheapest routes from one cell over a given set of cells, and no others.

use std::collections::BTreeMap;

use petgraph::algo::dijkstra;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::grid::Cell;

/// Open cells, joined to their four neighbours. An edge costs what it takes to enter its far cell.
pub struct Network(DiGraphMap<Cell, u32, FxBuildHasher>);

impl Network {
    pub fn new(entry_steps: impl IntoIterator<Item = (Cell, u32)>) -> Self {
        let open: FxHashMap<Cell, u32> = entry_steps.into_iter().collect();
        let mut graph = DiGraphMap::with_capacity(open.len(), 4 * open.len());
        for &cell in open.keys() {
            graph.add_node(cell);
            for next in cell.neighbours() {
                if let Some(&steps) = open.get(&next) {
                    graph.add_edge(cell, next, steps);
                }
            }
        }
        Self(graph)
    }

    /// The cheapest routes from `start`, where entering a cell costs its steps plus its `surcharge`.
    pub fn routes_from(&self, start: Cell, surcharge: impl Fn(Cell) -> u32) -> Routes {
        let costs = dijkstra(&self.0, start, None, |(_, to, &steps)| steps + surcharge(to));
        Routes(costs.into_iter().collect())
    }

    /// The steps that it takes to reach `goal` from each cell.
    pub fn steps_to(&self, goal: Cell) -> BTreeMap<Cell, u32> {
        dijkstra(&self.0, goal, None, |(from, to, _)| self.0[(to, from)]).into_iter().collect()
    }
}

/// The cost of reaching each reachable cell.
pub struct Routes(BTreeMap<Cell, u32>);

impl Routes {
    pub fn cost(&self, cell: Cell) -> Option<u32> {
        self.0.get(&cell).copied()
    }

    pub fn reachable(&self) -> impl Iterator<Item = (Cell, u32)> {
        self.0.iter().map(|(&cell, &cost)| (cell, cost))
    }

    /// The cells from the start to `goal`, both included. Among equal routes it keeps straight on where it can.
    pub fn path_to(&self, goal: Cell) -> Vec<Cell> {
        let (mut path, mut side) = (vec![goal], None);
        let mut cell = goal;
        while self.cost(cell).is_some_and(|cost| cost > 0) {
            // Entering a cell costs the same from every side, so its cheapest neighbour comes before it.
            let before = cell.neighbours().into_iter().enumerate();
            let before = before.filter_map(|(index, next)| Some((self.cost(next)?, side != Some(index), index, next)));
            let Some((_, _, index, next)) = before.min() else { break };
            (side, cell) = (Some(index), next);
            path.push(cell);
        }
        path.reverse();
        path
    }
}

/// A path with the cells in the middle of straight runs left out.
pub fn corners(path: &[Cell]) -> Vec<Cell> {
    let turns = |index: usize| match (index.checked_sub(1).map(|before| path[before]), path.get(index + 1)) {
        (Some(before), Some(after)) => before.row != after.row && before.column != after.column,
        _ => true,
    };
    (0..path.len()).filter(|&index| turns(index)).map(|index| path[index]).collect()
}
