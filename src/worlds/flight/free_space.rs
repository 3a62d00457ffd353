//! The space that is safe to fly in, cut into boxes. Unlike a grid, this finds a gap of any width, at any offset.

use petgraph::unionfind::UnionFind;

use super::geometry::{Bounds, BoundsTree, DRONE_RADIUS_M, Obstacles, SAFE_CLEARANCE_M, Vec3};
use crate::input::Problem;

/// This much slack keeps a gap of exactly the needed width open, whatever the rounding.
const SLACK_M: f64 = 1e-6;
const KEEP_OUT_M: f64 = DRONE_RADIUS_M + SAFE_CLEARANCE_M - SLACK_M;
/// The drone cuts corners at speed, so a way keeps this much further out where there is room.
const CORNER_ROOM_M: f64 = 0.35;
const MAX_CELLS: usize = 20_000;
const EDGE_SPACING_M: f64 = 2.5;
const EDGE_SAMPLES: f64 = 3000.0;

pub struct FreeSpace {
    pub obstacles: Obstacles,
    /// The boxes that make up the free space. Each is convex, so any two points in one see each other.
    pub cells: BoundsTree,
    /// A number for each cell, which is the same for cells that are connected.
    regions: Vec<usize>,
    /// Where a way may turn: along the boxes' edges, where short ways bend, and on each face that two cells share.
    pub waypoints: Vec<Vec3>,
    pub cells_by_waypoint: Vec<Vec<usize>>,
    pub waypoints_by_cell: Vec<Vec<usize>>,
}

impl FreeSpace {
    pub fn new(obstacles: Obstacles) -> Result<Self, Problem> {
        let cells = BoundsTree::new(carve(&obstacles)?);
        let mut regions = UnionFind::new(cells.all.len());
        let mut waypoints = edge_points(&obstacles, &cells);
        for (index, cell) in cells.all.iter().enumerate() {
            let mut neighbours: Vec<usize> = cells.touching(*cell).filter(|&other| other > index).collect();
            neighbours.sort_unstable();
            for other in neighbours {
                let face = cell.shared_with(&cells.all[other]);
                if face.extent().iter().filter(|&&side| side > 0.0).count() == 2 {
                    regions.union(index, other);
                    waypoints.push((face.low + face.high) / 2.0);
                }
            }
        }
        let cells_by_waypoint: Vec<_> = waypoints.iter().map(|&point| cells.near(point, 0.0)).collect();
        let mut waypoints_by_cell = vec![Vec::new(); cells.all.len()];
        for (waypoint, homes) in cells_by_waypoint.iter().enumerate() {
            homes.iter().for_each(|&cell| waypoints_by_cell[cell].push(waypoint));
        }
        Ok(Self { obstacles, cells, regions: regions.into_labeling(), waypoints, cells_by_waypoint, waypoints_by_cell })
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.cells.holding(point).is_some()
    }

    /// What is in the way between two points of the free space.
    pub fn blocker(&self, from: Vec3, to: Vec3) -> Option<Bounds> {
        self.obstacles.blocker(from, to, KEEP_OUT_M - SLACK_M)
    }

    /// The points of the free space, with their cells, that a drone at `point` can go straight to without getting
    /// closer to anything. It is the point itself unless the drone is in the margin around a box or the arena.
    pub fn entrances(&self, point: Vec3) -> Vec<(Vec3, usize)> {
        if let Some(cell) = self.cells.holding(point) {
            return vec![(point, cell)];
        }
        let least_m = self.obstacles.clearance(point).min(SAFE_CLEARANCE_M) - 2.0 * SLACK_M;
        let keeps_clear =
            |to: Vec3| (1..8).all(|step| self.obstacles.clearance(point.lerp(&to, f64::from(step) / 8.0)) >= least_m);
        let nearby = self.cells.near(point, 1.0).into_iter().map(|cell| (self.cells.all[cell].nearest(point), cell));
        nearby.filter(|&(entrance, _)| keeps_clear(entrance)).collect()
    }

    /// Whether a drone at `from` can get to within `radius_m` of `to`.
    pub fn connects(&self, from: Vec3, to: Vec3, radius_m: f64) -> bool {
        let ends = self.cells.near(to, radius_m);
        self.entrances(from).iter().any(|&(_, start)| ends.iter().any(|&end| self.regions[end] == self.regions[start]))
    }
}

fn carve(obstacles: &Obstacles) -> Result<Vec<Bounds>, Problem> {
    let mut cells = vec![obstacles.airspace.grown(SLACK_M - SAFE_CLEARANCE_M)];
    for solid in obstacles.boxes.all.iter().map(|bounds| bounds.grown(KEEP_OUT_M)) {
        let cut: Vec<Bounds> = cells.extract_if(.., |cell| cell.shared_with(&solid).extent().min() > 0.0).collect();
        for mut rest in cut {
            for axis in 0..3 {
                let (mut below, mut above) = (rest, rest);
                (below.high[axis], above.low[axis]) = (solid.low[axis], solid.high[axis]);
                cells.extend([below, above].into_iter().filter(|piece| piece.extent()[axis] > 0.0));
                (rest.low[axis], rest.high[axis]) =
                    (rest.low[axis].max(solid.low[axis]), rest.high[axis].min(solid.high[axis]));
            }
        }
        if cells.len() > MAX_CELLS {
            let message = format!("they cut the arena into more than {MAX_CELLS} pieces; use fewer that cross");
            return Err(Problem::at("boxes", message));
        }
    }
    Ok(cells)
}

fn edge_points(obstacles: &Obstacles, cells: &BoundsTree) -> Vec<Vec3> {
    let room = obstacles.airspace.grown(-SAFE_CLEARANCE_M);
    let solids: Vec<Bounds> = obstacles.boxes.all.iter().map(|bounds| bounds.grown(KEEP_OUT_M)).collect();
    let edges_m: f64 =
        solids.iter().map(|solid| 4.0 * solid.shared_with(&room).extent().map(|m| m.max(0.0)).sum()).sum();
    let spacing_m = EDGE_SPACING_M.max(edges_m / EDGE_SAMPLES);
    let mut points = Vec::new();
    for solid in solids {
        let inside = solid.shared_with(&room);
        for along in (0..3).filter(|_| inside.extent().min() >= 0.0) {
            let samples = (inside.extent()[along] / spacing_m).ceil().max(1.0);
            for sides in [[false, false], [false, true], [true, false], [true, true]] {
                let (mut point, mut outwards) = (Vec3::zeros(), Vec3::zeros());
                for (axis, high) in [(along + 1) % 3, (along + 2) % 3].into_iter().zip(sides) {
                    (point[axis], outwards[axis]) =
                        if high { (solid.high[axis], 1.0) } else { (solid.low[axis], -1.0) };
                }
                for sample in 0..samples as usize {
                    point[along] = inside.low[along] + inside.extent()[along] * (sample as f64 + 0.5) / samples;
                    let places = [point + outwards * CORNER_ROOM_M, point];
                    points.extend(places.into_iter().find(|&place| cells.holding(place).is_some()));
                }
            }
        }
    }
    points
}
