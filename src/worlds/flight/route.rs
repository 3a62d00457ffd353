//! How far it is to a checkpoint by the way round, from anywhere.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

use super::free_space::FreeSpace;
use super::geometry::{Bounds, Vec3};

pub const CHECKPOINT_RADIUS_M: f64 = 1.2;
/// A way ends this close to its checkpoint or closer, which is well inside the radius.
pub const ARRIVAL_RADIUS_M: f64 = CHECKPOINT_RADIUS_M - 0.1;
/// Each turn adds this length, so that a drone that has come to a waypoint prefers the next one.
const TURN_COST_M: f64 = 0.02;

/// The rest of the way, and the first point to fly to.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub length_m: f64,
    pub via: Vec3,
}

/// The length of the way to one checkpoint from each waypoint.
pub struct Field {
    arrivals: Vec<(usize, Way)>,
    /// The lengths are worked out only once the checkpoint is out of sight.
    lengths_m: OnceLock<Vec<f64>>,
}

impl Field {
    pub fn new(space: &FreeSpace, checkpoint: Vec3) -> Self {
        let arrival = |cell: usize| {
            let via = space.cells.all[cell].nearest(checkpoint);
            (cell, Way { length_m: (via - checkpoint).norm(), via })
        };
        let arrivals = space.cells.near(checkpoint, ARRIVAL_RADIUS_M).into_iter().map(arrival).collect();
        Self { arrivals, lengths_m: OnceLock::new() }
    }

    /// Lazy Theta*: Dijkstra between waypoints that share a cell, which also tries to skip to the one after.
    fn search(&self, space: &FreeSpace) -> Vec<f64> {
        let mut search = Search::new(space);
        for &(cell, way) in &self.arrivals {
            search.targets.push(way);
            search.spread(cell, search.targets.len() - 1, None);
        }
        while let Some(Reverse(Queued { length_bits, waypoint, target, is_shortcut })) = search.queue.pop() {
            let (length_m, point) = (f64::from_bits(length_bits), space.waypoints[waypoint]);
            if search.lengths_m[waypoint].is_finite() {
                continue;
            }
            if is_shortcut && space.blocker(point, search.targets[target].via).is_some() {
                search.hoped_m[waypoint] = f64::INFINITY;
                continue;
            }
            search.lengths_m[waypoint] = length_m;
            search.targets.push(Way { length_m, via: point });
            for &cell in &space.cells_by_waypoint[waypoint] {
                search.spread(cell, search.targets.len() - 1, Some(target));
            }
        }
        search.lengths_m
    }

    /// The shortest way from a point to the checkpoint, or `None` if there is no safe one.
    pub fn way(&self, space: &FreeSpace, from: Vec3) -> Option<Way> {
        if let Some(cell) = space.cells.holding(from) {
            return self.way_from_inside(space, from, cell);
        }
        let through = |(entrance, cell): (Vec3, usize)| {
            let way = self.way_from_inside(space, entrance, cell)?;
            let step_m = (entrance - from).norm();
            // Rounding can leave the drone a hair outside the cell that it flew to.
            Some(if step_m < 1e-9 { way } else { Way { length_m: way.length_m + step_m, via: entrance } })
        };
        space.entrances(from).into_iter().filter_map(through).min_by(|a, b| a.length_m.total_cmp(&b.length_m))
    }

    /// Takes the best of all waypoints in sight. So flying towards `via` always shortens the way, and Rules cannot
    /// dither.
    fn way_from_inside(&self, space: &FreeSpace, from: Vec3, cell: usize) -> Option<Way> {
        let onward = |way: Way| Way { length_m: way.length_m + (way.via - from).norm(), via: way.via };
        let by_length = |a: &Way, b: &Way| a.length_m.total_cmp(&b.length_m);
        let arrivals = self.arrivals.iter().map(|&(_, way)| onward(way));
        let direct = arrivals.clone().min_by(by_length)?;
        if space.blocker(from, direct.via).is_none() {
            return Some(direct);
        }
        let lengths_m = self.lengths_m.get_or_init(|| self.search(space));
        let waypoint = |index: usize| onward(Way { length_m: lengths_m[index], via: space.waypoints[index] });
        let arrival_here = self.arrivals.iter().filter(|arrival| arrival.0 == cell).map(|&(_, way)| onward(way));
        let in_cell = space.waypoints_by_cell[cell].iter().map(|&index| waypoint(index)).chain(arrival_here);
        let certain = in_cell.min_by(by_length).filter(|way| way.length_m.is_finite())?;
        // This cheap test passes a little more than the exact one below, and rules out most waypoints.
        let promising = (0..lengths_m.len()).filter(|&index| {
            let spare_m = certain.length_m - lengths_m[index] + 1e-6;
            (space.waypoints[index] - from).norm_squared() < spare_m * spare_m.abs()
        });
        let all = arrivals.chain(promising.map(waypoint));
        let mut shorter: Vec<Way> = all.filter(|way| way.length_m < certain.length_m).collect();
        shorter.sort_by(by_length);
        let mut blockers: Vec<Bounds> = Vec::new();
        let in_sight = shorter.into_iter().find(|way| {
            !blockers.iter().any(|blocker| blocker.cuts(from, way.via))
                && space.blocker(from, way.via).map(|blocker| blockers.push(blocker)).is_none()
        });
        in_sight.or(Some(certain))
    }
}

struct Search<'a> {
    space: &'a FreeSpace,
    /// Points whose way is settled.
    targets: Vec<Way>,
    lengths_m: Vec<f64>,
    /// Each cell's waypoints. Those that are settled are removed when the cell is next visited.
    unsettled: Vec<Vec<usize>>,
    /// For each waypoint, the shortest queued way that is known to be clear.
    sure_m: Vec<f64>,
    /// For each waypoint, the shortest queued way whose line of sight is still to be checked.
    hoped_m: Vec<f64>,
    queue: BinaryHeap<Reverse<Queued>>,
}

/// A way to a waypoint that the search has yet to look at. The shortest is taken first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Queued {
    /// The bits of the length in metres, which sort as the lengths do because none is negative.
    length_bits: u64,
    waypoint: usize,
    target: usize,
    /// Whether the line of sight to the target is still to be checked.
    is_shortcut: bool,
}

impl<'a> Search<'a> {
    fn new(space: &'a FreeSpace) -> Self {
        let unknown = || vec![f64::INFINITY; space.waypoints.len()];
        let (targets, queue) = Default::default();
        let unsettled = space.waypoints_by_cell.clone();
        Self { space, targets, lengths_m: unknown(), unsettled, sure_m: unknown(), hoped_m: unknown(), queue }
    }

    fn spread(&mut self, cell: usize, target: usize, beyond: Option<usize>) {
        self.unsettled[cell].retain(|&waypoint| !self.lengths_m[waypoint].is_finite());
        for &waypoint in &self.unsettled[cell] {
            let length_m = |target: usize| {
                let Way { length_m, via } = self.targets[target];
                length_m + (via - self.space.waypoints[waypoint]).norm() + TURN_COST_M
            };
            let sure_m = length_m(target);
            if sure_m < self.sure_m[waypoint] {
                self.sure_m[waypoint] = sure_m;
                self.queue.push(Reverse(Queued {
                    length_bits: sure_m.to_bits(),
                    waypoint,
                    target,
                    is_shortcut: false,
                }));
            }
            if let Some((beyond, hoped_m)) = beyond.map(|beyond| (beyond, length_m(beyond)))
                && hoped_m < self.sure_m[waypoint].min(self.hoped_m[waypoint])
            {
                self.hoped_m[waypoint] = hoped_m;
                let length_bits = hoped_m.to_bits();
                self.queue.push(Reverse(Queued { length_bits, waypoint, target: beyond, is_shortcut: true }));
            }
        }
    }
}
