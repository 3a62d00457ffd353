//! The room that a car's body takes as it drives along a path, and where two such sweeps touch.

use rstar::AABB;

use crate::citymap::{CAR_LENGTH_M, CAR_WIDTH_M, LEVEL_M, Path, Pose, Span, Vec2};

const STEP_M: f64 = 1.0;
/// The body, grown to cover the gap between samples and a driver who is slightly off the line.
const HALF_LENGTH_M: f64 = (CAR_LENGTH_M + STEP_M) / 2.0;
const HALF_WIDTH_M: f64 = CAR_WIDTH_M / 2.0 + 0.2;
/// Bodies whose centres are farther apart than twice this cannot touch.
const REACH_M: f64 = 3.0;
const OVERHANG_M: f64 = CAR_LENGTH_M / 2.0;

pub struct Sweep {
    poses: Vec<Pose>,
    from_m: f64,
    to_m: f64,
    pub bounds: AABB<[f64; 2]>,
}

impl Sweep {
    fn new(from_m: f64, to_m: f64, pose_at: impl Fn(f64) -> Pose) -> Self {
        let steps = ((to_m - from_m) / STEP_M).ceil().max(1.0);
        let poses: Vec<Pose> =
            (0..=steps as usize).map(|n| pose_at(from_m + (to_m - from_m) * n as f64 / steps)).collect();
        let [low, high] = crate::citymap::bounds_of(poses.iter().map(|pose| pose.position));
        let bounds = AABB::from_corners(low.add_scalar(-REACH_M).into(), high.add_scalar(REACH_M).into());
        Self { poses, from_m, to_m, bounds }
    }

    /// Of a car that is wholly on the lane.
    pub fn on_lane(lane: &Path) -> Self {
        Self::new(OVERHANG_M, lane.length_m() - OVERHANG_M, |along_m| lane.pose_at(along_m))
    }

    /// Of a car that is at least partly on the connector.
    pub fn on_connector(before: &Path, connector: &Path, after: &Path) -> Self {
        let length_m = connector.length_m();
        Self::new(-OVERHANG_M, length_m + OVERHANG_M, |along_m| match along_m {
            ..0.0 => before.pose_at(before.length_m() + along_m),
            _ if along_m > length_m => after.pose_at(along_m - length_m),
            _ => connector.pose_at(along_m),
        })
    }

    fn span(&self, [first, last]: [usize; 2]) -> Span {
        let step_m = (self.to_m - self.from_m) / (self.poses.len() - 1) as f64;
        let at_m = |sample: f64| (self.from_m + step_m * sample).clamp(self.from_m, self.to_m);
        Span { start_m: at_m(first as f64 - 0.5), end_m: at_m(last as f64 + 0.5) }
    }

    fn is_near(&self, point: Vec2) -> bool {
        let (low, high) = (self.bounds.lower(), self.bounds.upper());
        (0..2).all(|axis| (low[axis] - REACH_M..=high[axis] + REACH_M).contains(&point[axis]))
    }

    /// The stretch of each path within which the two cars can touch.
    pub fn touch(&self, other: &Sweep) -> Option<[Span; 2]> {
        let mut ranges = [[usize::MAX, 0]; 2];
        for (own_index, own) in self.poses.iter().enumerate().filter(|(_, pose)| other.is_near(pose.position)) {
            let mut index = 0;
            while let Some(theirs) = other.poses.get(index) {
                let clear_m = (theirs.position - own.position).norm() - 2.0 * REACH_M;
                if clear_m <= 0.0 && bodies_touch(own, theirs) {
                    for ([first, last], at) in ranges.iter_mut().zip([own_index, index]) {
                        (*first, *last) = (at.min(*first), at.max(*last));
                    }
                }
                index += 1 + (clear_m / STEP_M) as usize;
            }
        }
        (ranges[0][0] != usize::MAX).then(|| [self.span(ranges[0]), other.span(ranges[1])])
    }
}

/// Two equal rectangles overlap unless one of their four edge directions separates them.
fn bodies_touch(a: &Pose, b: &Pose) -> bool {
    let between = b.position - a.position;
    let (cos, sin) = (a.direction.dot(&b.direction).abs(), a.direction.perp(&b.direction).abs());
    let along_m = HALF_LENGTH_M * (1.0 + cos) + HALF_WIDTH_M * sin;
    let across_m = HALF_WIDTH_M * (1.0 + cos) + HALF_LENGTH_M * sin;
    let within = |axis: Vec2| axis.perp(&between).abs() < across_m && axis.dot(&between).abs() < along_m;
    within(a.direction) && within(b.direction) && (a.z - b.z).abs() < LEVEL_M + 0.2
}
