//! The room that a car's body takes as it drives along a path, and where two such sweeps touch.

use rstar::AABB;

use crate::citymap::{CAR_LENGTH_M, CAR_WIDTH_M, LEVEL_M, Path, Pose, Span, Vec2};

const STEP_M: f64 = 1.0;
/// Two cars cannot touch if their centres are farther apart than twice this.
const REACH_M: f64 = 3.0;
/// Samples are first compared in runs of this many.
const RUN: usize = 5;
const RUN_REACH_M: f64 = REACH_M + STEP_M * (RUN / 2) as f64;
const OVERHANG_M: f64 = CAR_LENGTH_M / 2.0;

#[derive(Clone, Copy)]
pub struct Body {
    half_length_m: f64,
    half_width_m: f64,
}

impl Body {
    pub const EXACT: Self = Self { half_length_m: CAR_LENGTH_M / 2.0, half_width_m: CAR_WIDTH_M / 2.0 };
    /// A car that is enlarged to cover the gap between samples, and a driver who is slightly off the line.
    pub const WITH_MARGIN: Self =
        Self { half_length_m: (CAR_LENGTH_M + STEP_M) / 2.0, half_width_m: CAR_WIDTH_M / 2.0 + 0.2 };

    /// Two equal rectangles overlap unless one of their four edge directions separates them.
    fn overlaps(self, a: &Pose, b: &Pose) -> bool {
        let between = b.position - a.position;
        let (cos, sin) = (a.direction.dot(&b.direction).abs(), a.direction.perp(&b.direction).abs());
        let along_m = self.half_length_m * (1.0 + cos) + self.half_width_m * sin;
        let across_m = self.half_width_m * (1.0 + cos) + self.half_length_m * sin;
        let within = |axis: Vec2| axis.perp(&between).abs() < across_m && axis.dot(&between).abs() < along_m;
        within(a.direction) && within(b.direction) && (a.z - b.z).abs() < LEVEL_M + 0.2
    }
}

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

    /// The sweep of a car for as long as it is wholly on the lane.
    pub fn on_lane(lane: &Path) -> Self {
        Self::new(OVERHANG_M, lane.length_m() - OVERHANG_M, |along_m| lane.pose_at(along_m))
    }

    /// The sweep of a car for as long as any of it is on the connector.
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

    pub fn turns_back(&self) -> bool {
        self.poses.iter().any(|pose| pose.direction.dot(&self.poses[0].direction) < 0.0)
    }

    /// The runs of samples that come near `bounds`, each with the index of its first.
    fn runs_near(&self, bounds: AABB<[f64; 2]>) -> impl Iterator<Item = (usize, &[Pose])> {
        let runs = self.poses.chunks(RUN).enumerate().map(|(index, run)| (index * RUN, run));
        runs.filter(move |(_, run)| bounds.distance_2(&middle(run).into()) <= RUN_REACH_M.powi(2))
    }

    /// The stretch of each path within which the two cars can touch.
    pub fn touch(&self, other: &Sweep, body: Body) -> Option<[Span; 2]> {
        let mut ranges = [[usize::MAX, 0]; 2];
        let their_runs: Vec<_> = other.runs_near(self.bounds).collect();
        for (own_start, own_run) in self.runs_near(other.bounds) {
            for &(their_start, their_run) in &their_runs {
                let known = |[first, last]: [usize; 2], start: usize| first <= start && start + RUN - 1 <= last;
                let adds_nothing = known(ranges[0], own_start) && known(ranges[1], their_start);
                if adds_nothing || (middle(own_run) - middle(their_run)).norm_squared() > (2.0 * RUN_REACH_M).powi(2) {
                    continue;
                }
                for (own, own_index) in own_run.iter().zip(own_start..) {
                    for (_, index) in
                        their_run.iter().zip(their_start..).filter(|(theirs, _)| body.overlaps(own, theirs))
                    {
                        for ([first, last], at) in ranges.iter_mut().zip([own_index, index]) {
                            (*first, *last) = (at.min(*first), at.max(*last));
                        }
                    }
                }
            }
        }
        (ranges[0][0] != usize::MAX).then(|| [self.span(ranges[0]), other.span(ranges[1])])
    }
}

fn middle(run: &[Pose]) -> Vec2 {
    run[run.len() / 2].position
}
