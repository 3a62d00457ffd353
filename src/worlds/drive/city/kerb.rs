//! One edge of a street, and what fits beside it. From the lane outwards: a shoulder or cycle lane, parking, a pavement.

use std::ops::Range;

use super::ground::Ground;
use crate::citymap::{LaneId, Path, Pose, Road, RoadClass, Roadside, Vec2, bounds_of};

const SHOULDER_M: f64 = 0.9;
const CYCLE_LANE_M: f64 = 1.6;
const PARKING_M: f64 = 2.1;
/// From the kerb to the line that people walk along.
const WALKING_M: f64 = 1.3;
/// A wall leaves this much room beyond that line.
const CLEAR_OF_WALL_M: f64 = 0.6;
/// A crossing at a junction lies this far beyond the ends of the lanes.
pub const PAST_LINE_M: f64 = 1.8;
const PROBE_STEP_M: f64 = 3.0;
const PROBES_PER_SEARCH: usize = 10;
/// Strips keep this far from the ends of a lane, and the pavement swings round them within it.
const TAPER_M: f64 = 5.0;
const SHORTEST_RUN_M: f64 = 18.0;
const STRAIGHT_RADIUS_M: f64 = 60.0;

pub struct Kerb {
    pub lane: LaneId,
    /// 1 if it is on the lane's left, and -1 if on its right.
    pub sign: f64,
    /// The straight part of the lane that has the strips. Empty if there is none.
    pub run_m: Range<f64>,
    pub has_cycle_lane: bool,
    pub has_parking: bool,
    has_pavement: bool,
    /// Whether traffic keeps to this side.
    is_kerbside: bool,
    /// From the middle of the lane.
    pub edge_m: f64,
}

impl Kerb {
    /// The kerb beside a road's first lane, and the one across the street.
    pub fn both(ground: &mut Ground, road: &Road) -> [Self; 2] {
        let map = ground.map;
        let far = match road.opposite {
            Some(opposite) => Self::fit(ground, map[opposite].lanes[0], map[opposite].kerbside, true),
            None => Self::fit(ground, road.lanes[road.lanes.len() - 1], road.offside, false),
        };
        [Self::fit(ground, road.lanes[0], road.kerbside, true), far]
    }

    fn fit(ground: &mut Ground, lane: LaneId, tags: Roadside, is_kerbside: bool) -> Self {
        let map = ground.map;
        let road = &map[map[lane].road];
        let in_town = road.class <= RoadClass::Primary;
        let parks = tags.parking.unwrap_or((RoadClass::LivingStreet..=RoadClass::Tertiary).contains(&road.class));
        let mut fitted = |has_parking: bool| {
            let mut kerb = Self {
                lane,
                sign: if is_kerbside { map.side.kerb_sign() } else { -map.side.kerb_sign() },
                run_m: 0.0..0.0,
                has_cycle_lane: is_kerbside && tags.cycle_lane == Some(true),
                has_parking,
                has_pavement: tags.pavement.unwrap_or(in_town),
                is_kerbside,
                edge_m: map[lane].width_m / 2.0,
            };
            if in_town && !road.roundabout && (has_parking || is_kerbside) {
                kerb.run_m = kerb.longest_run(ground);
            }
            kerb
        };
        // Parking that would take most of the cyclists' run is left out.
        let half_m = map[lane].path.length_m() / 2.0 - TAPER_M;
        let with_parking =
            parks.then(|| fitted(true)).filter(|kerb| kerb.run_m.end - kerb.run_m.start > half_m.max(0.0));
        with_parking.unwrap_or_else(|| fitted(false))
    }

    pub fn has_strips(&self) -> bool {
        !self.run_m.is_empty()
    }

    pub fn is_for_riding(&self) -> bool {
        self.is_kerbside && self.has_strips()
    }

    /// The width of the shoulder or the cycle lane.
    pub fn riding_width_m(&self) -> f64 {
        if self.has_cycle_lane { CYCLE_LANE_M } else { SHOULDER_M }
    }

    pub fn parking_width_m(&self) -> f64 {
        if self.has_parking { PARKING_M } else { 0.0 }
    }

    /// How far from the middle of the lane a cyclist rides to let cars by.
    pub fn riding_out_m(&self) -> f64 {
        self.edge_m + if self.has_cycle_lane { 0.85 } else { 0.35 }
    }

    pub fn parking_left_m(&self) -> Option<f64> {
        let out_m = self.edge_m + self.riding_width_m() + PARKING_M / 2.0;
        (self.has_parking && self.has_strips()).then_some(self.sign * out_m)
    }

    fn longest_run(&self, ground: &mut Ground) -> Range<f64> {
        let path = &ground.map[self.lane].path;
        let walking_m = self.edge_m + self.riding_width_m() + self.parking_width_m() + WALKING_M;
        let fits = |ground: &mut Ground, along_m: f64, pose: &Pose| {
            self.has_room(ground, pose, walking_m)
                && ground.is_off_road(self.point(pose, self.edge_m + SHOULDER_M))
                && path.curvature_at(along_m).abs() < 1.0 / STRAIGHT_RADIUS_M
        };
        Some(TAPER_M..path.length_m() - TAPER_M)
            .filter(|room| room.end - room.start > SHORTEST_RUN_M - 0.01)
            .map(|room| self.longest(ground, room, walking_m, fits))
            .filter(|run| run.end - run.start >= SHORTEST_RUN_M)
            .unwrap_or(0.0..0.0)
    }

    /// Whether the lane is at ground level, and somebody could walk `out_m` from its middle.
    fn has_room(&self, ground: &mut Ground, pose: &Pose, out_m: f64) -> bool {
        pose.z.abs() < 0.05
            && !ground.has_wall(pose.position, self.point(pose, out_m + CLEAR_OF_WALL_M))
            && ground.is_off_road(self.point(pose, out_m))
    }

    pub fn point(&self, on_lane: &Pose, out_m: f64) -> Vec2 {
        on_lane.beside(self.sign * out_m).xy()
    }

    /// The longest stretch of pavement that there is room for.
    pub fn walking_line(&self, ground: &mut Ground) -> Option<Path> {
        let path = self.has_pavement.then_some(&ground.map[self.lane].path)?;
        let strips_m = if self.has_strips() { self.riding_width_m() + self.parking_width_m() } else { 0.0 };
        let out_m = |along_m: f64| {
            let beyond_m = (self.run_m.start - along_m).max(along_m - self.run_m.end);
            self.edge_m + WALKING_M + strips_m * (1.0 - (beyond_m - 1.5) / (TAPER_M - 1.5)).clamp(0.0, 1.0)
        };
        let fits = |ground: &mut Ground, along_m: f64, pose: &Pose| self.has_room(ground, pose, out_m(along_m));
        let room = -PAST_LINE_M..path.length_m() + PAST_LINE_M;
        let stretch = self.longest(ground, room, self.edge_m + WALKING_M + strips_m, fits);
        let points = probes(stretch).map(|along_m| self.point(&path.pose_at(along_m), out_m(along_m)).push(0.0));
        Path::new(points.collect())
    }

    /// The longest part of `range` in which every probe `fits`. That looks for room no farther out than `widest_m`.
    fn longest(
        &self,
        ground: &mut Ground,
        range: Range<f64>,
        widest_m: f64,
        fits: impl Fn(&mut Ground, f64, &Pose) -> bool,
    ) -> Range<f64> {
        let path = &ground.map[self.lane].path;
        let probes: Vec<(f64, Pose)> = probes(range).map(|along_m| (along_m, path.pose_at(along_m))).collect();
        let (mut best, mut start_m) = (0.0..0.0, None);
        for run in probes.chunks(PROBES_PER_SEARCH) {
            let edges = run.iter().flat_map(|(_, pose)| [pose.position, self.point(pose, widest_m + CLEAR_OF_WALL_M)]);
            ground.cover(bounds_of(edges));
            for &(along_m, ref pose) in run {
                start_m = fits(ground, along_m, pose).then(|| start_m.unwrap_or(along_m));
                if let Some(start_m) = start_m.filter(|start_m| along_m - start_m > best.end - best.start) {
                    best = start_m..along_m;
                }
            }
        }
        best
    }
}

/// Evenly spaced places, with both ends.
fn probes(range: Range<f64>) -> impl Iterator<Item = f64> {
    let steps = ((range.end - range.start) / PROBE_STEP_M).ceil();
    let count = if range.is_empty() { 0 } else { steps as u32 + 1 };
    (0..count).map(move |step| range.start + (range.end - range.start) * f64::from(step) / steps)
}
