//! Polylines that are looked up by distance along them.

use std::ops::Range;

use nalgebra::{Vector2, Vector3};

use crate::limit::Limit;

/// Metres east and north of the map's origin.
pub type Vec2 = Vector2<f64>;
/// Metres east, north and up.
pub type Vec3 = Vector3<f64>;

/// The heading turns from one segment's to the next's within this distance of a vertex.
const BLEND_M: f64 = 1.5;
/// Closer points count as one, so that every segment has a direction.
const SHORTEST_SEGMENT_M: f64 = 0.02;

/// `direction` turned a quarter turn anticlockwise.
pub fn left_of(direction: Vec2) -> Vec2 {
    Vec2::new(-direction.y, direction.x)
}

/// The angle from one direction to another in radians, from -π to π; a left turn is positive.
pub fn turn_angle(from: Vec2, to: Vec2) -> f64 {
    libm::atan2(from.perp(&to), from.dot(&to))
}

/// A place on a path and the way that the path runs there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub position: Vec2,
    pub z: f64,
    /// The direction of travel, as a unit vector.
    pub direction: Vec2,
}

impl Pose {
    /// The heading in radians, anticlockwise from east.
    pub fn heading(&self) -> f64 {
        libm::atan2(self.direction.y, self.direction.x)
    }

    /// The point `left_m` to the left; a negative distance is to the right.
    #[inline]
    pub fn beside(&self, left_m: f64) -> Vec3 {
        (self.position + left_of(self.direction) * left_m).push(self.z)
    }
}

/// Where a point lies relative to a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    /// The distance along the path of its nearest point.
    pub along_m: f64,
    /// How far the point is to the left of the path; negative to the right.
    pub left_m: f64,
    /// The distance to the nearest point, which exceeds `left_m.abs()` past either end.
    pub distance_m: f64,
}

/// The straight line from one point of a path to the next.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    from: Vec2,
    direction: Vec2,
    length_m: f64,
}

impl Segment {
    #[inline]
    pub fn is_within(&self, point: Vec2, reach_m: f64) -> bool {
        let relative = point - self.from;
        let into_m = relative.dot(&self.direction).at_least(0.0).at_most(self.length_m);
        (relative - self.direction * into_m).norm_squared() <= reach_m * reach_m
    }
}

/// A line of at least two points. Distances are measured on the ground plan, so slopes add nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    points: Vec<Vec3>,
    distances_m: Vec<f64>,
    directions: Vec<Vec2>,
}

impl Path {
    /// Gives `None` unless there are at least two distinct points.
    pub fn new(mut points: Vec<Vec3>) -> Option<Self> {
        points.dedup_by(|next, kept| (next.xy() - kept.xy()).norm_squared() < SHORTEST_SEGMENT_M * SHORTEST_SEGMENT_M);
        if points.len() < 2 {
            return None;
        }
        let mut distances_m = Vec::with_capacity(points.len());
        let mut directions = Vec::with_capacity(points.len() - 1);
        let mut total_m = 0.0;
        distances_m.push(total_m);
        for pair in points.windows(2) {
            let step = pair[1].xy() - pair[0].xy();
            let length_m = step.norm();
            total_m += length_m;
            distances_m.push(total_m);
            directions.push(step / length_m);
        }
        Some(Self { points, distances_m, directions })
    }

    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// The distance along the path of each point.
    pub fn distances_m(&self) -> &[f64] {
        &self.distances_m
    }

    #[inline]
    pub fn length_m(&self) -> f64 {
        self.distances_m[self.distances_m.len() - 1]
    }

    pub fn start(&self) -> Pose {
        self.pose_at(0.0)
    }

    pub fn end(&self) -> Pose {
        self.pose_at(self.length_m())
    }

    /// The pose `along_m` from the start. Its direction changes smoothly, and past either end the path goes straight on.
    pub fn pose_at(&self, along_m: f64) -> Pose {
        let last = self.directions.len() - 1;
        let segment = self.distances_m[1..=last].partition_point(|&distance| distance <= along_m);
        let (from, to) = (self.points[segment], self.points[segment + 1]);
        let length_m = self.distances_m[segment + 1] - self.distances_m[segment];
        let into_m = along_m - self.distances_m[segment];
        let own = self.directions[segment];
        let blend_m = BLEND_M.min(length_m / 2.0);
        let towards = |other: Vec2, from_vertex_m: f64| {
            let share = 0.5 * (1.0 - from_vertex_m / blend_m);
            (other * share + own * (1.0 - share)).try_normalize(1e-9).unwrap_or(own)
        };
        let direction = if segment > 0 && into_m < blend_m {
            towards(self.directions[segment - 1], into_m)
        } else if segment < last && length_m - into_m < blend_m {
            towards(self.directions[segment + 1], length_m - into_m)
        } else {
            own
        };
        let z = from.z + (to.z - from.z) * (into_m / length_m).clamp(0.0, 1.0);
        Pose { position: from.xy() + own * into_m, z, direction }
    }

    /// One over the radius of the bend in the 4 m around `along_m`; positive to the left.
    pub fn curvature_at(&self, along_m: f64) -> f64 {
        turn_angle(self.pose_at(along_m - 2.0).direction, self.pose_at(along_m + 2.0).direction) / 4.0
    }

    /// The radius of the tightest bend, which is infinite for a straight line.
    pub fn tightest_radius_m(&self) -> f64 {
        let inner = &self.distances_m[1..self.distances_m.len() - 1];
        1.0 / inner.iter().map(|&along_m| self.curvature_at(along_m).abs()).fold(0.0, f64::max)
    }

    #[inline]
    pub(super) fn segment(&self, index: usize) -> Segment {
        let length_m = self.distances_m[index + 1] - self.distances_m[index];
        Segment { from: self.points[index].xy(), direction: self.directions[index], length_m }
    }

    pub fn project(&self, point: Vec2) -> Projection {
        // A point that is not a number is within no reach.
        self.project_within(0..self.directions.len(), point, f64::INFINITY)
            .unwrap_or_else(|| self.project_on_segment(0, point))
    }

    /// The nearest place on some of the segments, if it is within `reach_m`. A tie goes to the earlier segment.
    #[inline]
    pub(super) fn project_within(&self, segments: Range<usize>, point: Vec2, reach_m: f64) -> Option<Projection> {
        let mut nearest: Option<Projection> = None;
        for segment in segments {
            // Most segments are ruled out by their line alone. The centimetre allows for rounding.
            let limit_m = nearest.map_or(reach_m, |nearest| nearest.distance_m);
            if self.directions[segment].perp(&(point - self.points[segment].xy())).abs() > limit_m + 0.01 {
                continue;
            }
            let place = self.project_on_segment(segment, point);
            if nearest.map_or(place.distance_m <= reach_m, |nearest| place.distance_m < nearest.distance_m) {
                nearest = Some(place);
            }
        }
        nearest
    }

    #[inline(always)]
    pub(super) fn project_on_segment(&self, segment: usize, point: Vec2) -> Projection {
        let (direction, relative) = (self.directions[segment], point - self.points[segment].xy());
        let into_m = relative.dot(&direction).clamp(0.0, self.distances_m[segment + 1] - self.distances_m[segment]);
        Projection {
            along_m: self.distances_m[segment] + into_m,
            left_m: direction.perp(&relative),
            distance_m: (relative - direction * into_m).norm(),
        }
    }

    /// Evenly spaced poses from `from_m` to `to_m`, both included, at most `step_m` apart. `to_m` may be the smaller.
    pub fn poses(&self, from_m: f64, to_m: f64, step_m: f64) -> impl DoubleEndedIterator<Item = Pose> + '_ {
        let steps = ((to_m - from_m).abs() / step_m).ceil().max(1.0) as usize;
        (0..=steps).map(move |step| self.pose_at(from_m + (to_m - from_m) * step as f64 / steps as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corner() -> Path {
        Path::new(vec![Vec3::zeros(), Vec3::new(10.0, 0.0, 2.0), Vec3::new(10.0, 10.0, 2.0)]).unwrap()
    }

    #[test]
    fn poses_follow_the_line_and_go_straight_on_past_its_ends() {
        let path = corner();
        assert_eq!(path.length_m(), 20.0);
        assert_eq!(path.pose_at(5.0), Pose { position: Vec2::new(5.0, 0.0), z: 1.0, direction: Vec2::x() });
        assert_eq!(path.pose_at(-3.0), Pose { position: Vec2::new(-3.0, 0.0), z: 0.0, direction: Vec2::x() });
        assert_eq!(path.pose_at(22.0).position, Vec2::new(10.0, 12.0));
        assert!((path.pose_at(10.0).heading() - std::f64::consts::FRAC_PI_4).abs() < 1e-9);
    }

    #[test]
    fn a_projection_tells_left_from_right() {
        assert_eq!(corner().project(Vec2::new(4.0, 1.0)), Projection { along_m: 4.0, left_m: 1.0, distance_m: 1.0 });
        assert_eq!(corner().project(Vec2::new(12.0, 5.0)).left_m, -2.0);
    }

    #[test]
    fn one_point_is_no_path() {
        assert!(Path::new(vec![Vec3::zeros(), Vec3::z()]).is_none());
    }
}

/// The south-west and north-east corners of the box around the points.
pub fn bounds_of(points: impl Iterator<Item = Vec2>) -> [Vec2; 2] {
    let nothing = [Vec2::repeat(f64::INFINITY), Vec2::repeat(f64::NEG_INFINITY)];
    points.fold(nothing, |[low, high], point| [low.inf(&point), high.sup(&point)])
}

/// Whether the box round a line touches the box with these south-west and north-east corners.
#[inline]
pub fn may_enter([a, b]: [Vec2; 2], low: Vec2, high: Vec2) -> bool {
    (0..2).all(|axis| a[axis].at_most(b[axis]) <= high[axis] && a[axis].at_least(b[axis]) >= low[axis])
}

/// A closed line of at least three corners. The first is not repeated at the end.
#[derive(Clone, Debug, PartialEq)]
pub struct Ring(pub Vec<Vec2>);
