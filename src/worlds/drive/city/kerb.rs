//! One edge of a street, and what fits beside it. From the lane outwards: a shoulder or cycle lane, parking, a pavement.

use std::ops::Range;

use crate::citymap::{CityMap, LEVEL_M, LaneId, Path, Pose, Projection, Road, RoadClass, Roadside, Track, Vec2};
use crate::worlds::drive::body::wall_between;

const SHOULDER_M: f64 = 0.9;
const CYCLE_LANE_M: f64 = 1.6;
const PARKING_M: f64 = 2.1;
/// From the kerb to the line that people walk along.
const WALKING_M: f64 = 1.3;
/// A person this far from the middle of a lane or connector is clear of a car in its tightest bend.
const CLEAR_OF_TRACK_M: f64 = 2.3;
/// A crossing at a junction lies this far beyond the ends of the lanes.
pub const PAST_LINE_M: f64 = 1.8;
const PROBE_STEP_M: f64 = 3.0;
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
    pub fn both(map: &CityMap, road: &Road) -> [Self; 2] {
        let kerbside = |road: &Road| Self::fit(map, road.lanes[0], road.kerbside, true);
        let offside = || Self::fit(map, road.lanes[road.lanes.len() - 1], road.offside, false);
        [kerbside(road), road.opposite.map_or_else(offside, |opposite| kerbside(&map[opposite]))]
    }

    fn fit(map: &CityMap, lane: LaneId, tags: Roadside, is_kerbside: bool) -> Self {
        let road = &map[map[lane].road];
        let in_town = road.class <= RoadClass::Primary;
        let parks = tags.parking.unwrap_or((RoadClass::LivingStreet..=RoadClass::Tertiary).contains(&road.class));
        let fitted = |has_parking: bool| {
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
                kerb.run_m = kerb.longest_run(map);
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

    fn longest_run(&self, map: &CityMap) -> Range<f64> {
        let (path, mut tracks) = (&map[self.lane].path, Vec::new());
        if path.length_m() < SHORTEST_RUN_M + 2.0 * TAPER_M - 0.01 {
            return 0.0..0.0;
        }
        let walking_m = self.edge_m + self.riding_width_m() + self.parking_width_m() + WALKING_M;
        let fits = |along_m: f64| {
            let pose = path.pose_at(along_m);
            path.curvature_at(along_m).abs() < 1.0 / STRAIGHT_RADIUS_M
                && self.reaches(map, &pose, walking_m)
                && [self.edge_m + SHOULDER_M, walking_m]
                    .iter()
                    .all(|&out_m| self.is_off_road(map, &pose, out_m, &mut tracks))
        };
        Some(longest(TAPER_M..path.length_m() - TAPER_M, fits))
            .filter(|run| run.end - run.start >= SHORTEST_RUN_M)
            .unwrap_or(0.0..0.0)
    }

    /// Whether the lane is at ground level, with no wall out to `out_m`.
    fn reaches(&self, map: &CityMap, pose: &Pose, out_m: f64) -> bool {
        pose.z.abs() < 0.05 && !wall_between(map, pose.position, self.point(pose, out_m + 0.6))
    }

    fn is_off_road(&self, map: &CityMap, pose: &Pose, out_m: f64, tracks: &mut Vec<(Track, Projection)>) -> bool {
        map.tracks_near(self.point(pose, out_m), CLEAR_OF_TRACK_M, tracks);
        tracks.iter().all(|(track, on_track)| map.path(*track).pose_at(on_track.along_m).z >= LEVEL_M)
    }

    pub fn point(&self, on_lane: &Pose, out_m: f64) -> Vec2 {
        on_lane.beside(self.sign * out_m).xy()
    }

    /// The longest stretch of pavement that there is room for.
    pub fn walking_line(&self, map: &CityMap) -> Option<Path> {
        let (path, mut tracks) = (&map[self.lane].path, Vec::new());
        let strips_m = if self.has_strips() { self.riding_width_m() + self.parking_width_m() } else { 0.0 };
        let out_m = |along_m: f64| {
            let beyond_m = (self.run_m.start - along_m).max(along_m - self.run_m.end);
            self.edge_m + WALKING_M + strips_m * (1.0 - (beyond_m - 1.5) / (TAPER_M - 1.5)).clamp(0.0, 1.0)
        };
        let fits = |along_m: f64| {
            let pose = path.pose_at(along_m);
            self.has_pavement
                && self.reaches(map, &pose, out_m(along_m))
                && self.is_off_road(map, &pose, out_m(along_m), &mut tracks)
        };
        let stretch = longest(-PAST_LINE_M..path.length_m() + PAST_LINE_M, fits);
        let points = probes(stretch).map(|along_m| self.point(&path.pose_at(along_m), out_m(along_m)).push(0.0));
        Path::new(points.collect())
    }
}

/// Evenly spaced places, with both ends.
fn probes(range: Range<f64>) -> impl Iterator<Item = f64> {
    let steps = ((range.end - range.start) / PROBE_STEP_M).ceil();
    let count = if range.is_empty() { 0 } else { steps as u32 + 1 };
    (0..count).map(move |step| range.start + (range.end - range.start) * f64::from(step) / steps)
}

/// The longest part of `range` in which every probe `fits`.
fn longest(range: Range<f64>, mut fits: impl FnMut(f64) -> bool) -> Range<f64> {
    let (mut best, mut start_m) = (0.0..0.0, None);
    for along_m in probes(range) {
        start_m = fits(along_m).then(|| start_m.unwrap_or(along_m));
        if let Some(start_m) = start_m.filter(|start_m| along_m - start_m > best.end - best.start) {
            best = start_m..along_m;
        }
    }
    best
}
