//! Curves that a car can steer.

use std::f64::consts::TAU;

use geo::Simplify;

use crate::citymap::{Path, Pose, Vec2, Vec3, left_of, turn_angle};

/// A little over [`MIN_RADIUS_M`](crate::citymap::MIN_RADIUS_M), since curves are stored as straight pieces.
pub const DESIGN_RADIUS_M: f64 = 4.9;
/// Turning that a curve may add to what its ends require, in radians: a slight wiggle, or a swing out and back.
pub const WIGGLE: f64 = 0.5;
pub const SWING: f64 = 4.0;
const THINNING_TOLERANCE_M: f64 = 0.015;

/// Draws lines and arcs, each tangent to the last.
struct Pen {
    position: Vec2,
    direction: Vec2,
    points: Vec<Vec2>,
}

impl Pen {
    fn at(pose: Pose) -> Self {
        Self { position: pose.position, direction: pose.direction, points: vec![pose.position] }
    }

    fn line(&mut self, length_m: f64) -> &mut Self {
        if length_m > 1e-6 {
            self.position += self.direction * length_m;
            self.points.push(self.position);
        }
        self
    }

    /// Draws an arc, which turns left for a positive angle.
    fn arc(&mut self, angle: f64, radius_m: f64) -> &mut Self {
        let steps = (angle.abs() * radius_m / (0.15 * radius_m).min(2.0)).ceil();
        let (sin, cos) = libm::sincos(angle / steps / 2.0);
        let turn_half = |direction: Vec2| direction * cos + left_of(direction) * sin;
        for _ in 0..steps as usize {
            self.direction = turn_half(self.direction);
            self.line(2.0 * radius_m * sin.abs());
            self.direction = turn_half(self.direction);
        }
        self
    }
}

/// How far ahead of `from`, and how far behind `to`, their lines cross.
pub fn legs_m(from: Pose, to: Pose) -> Option<[f64; 2]> {
    let (sin, chord) = (from.direction.perp(&to.direction), to.position - from.position);
    (sin.abs() > 0.02).then(|| [chord.perp(&to.direction) / sin, from.direction.perp(&chord) / sin])
}

/// A curve between two poses, no tighter than `radius_m`. One that has to turn away first may turn `max_turning` in all.
pub fn curve(from: Pose, to: Pose, radius_m: f64, max_turning: f64) -> Option<Vec<Vec2>> {
    let gentlest = [corner(from, to), cubic(from, to)].into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0));
    match gentlest {
        Some((tightest_m, points)) if tightest_m >= radius_m => Some(points),
        _ => dubins(from, to, radius_m, max_turning),
    }
}

/// The widest arc that fits in the corner where the poses' lines cross, with its radius.
fn corner(from: Pose, to: Pose) -> Option<(f64, Vec<Vec2>)> {
    let [before_m, after_m] = legs_m(from, to)?;
    let (angle, leg_m) = (turn_angle(from.direction, to.direction), before_m.min(after_m));
    if leg_m <= 0.0 || angle.abs() > 2.7 {
        return None;
    }
    let radius_m = leg_m / libm::tan(angle.abs() / 2.0);
    let mut pen = Pen::at(from);
    pen.line(before_m - leg_m).arc(angle, radius_m).line(after_m - leg_m);
    Some((radius_m, pen.points))
}

fn cubic(from: Pose, to: Pose) -> Option<(f64, Vec<Vec2>)> {
    let chord = to.position - from.position;
    if chord.dot(&(from.direction + to.direction)) < -0.2 * chord.norm() {
        return None;
    }
    // These handles make the curve a circular arc wherever one fits.
    let handle_m = chord.norm() / (3.0 * libm::cos(turn_angle(from.direction, to.direction) / 4.0).powi(2));
    let [a, b, c, d] =
        [from.position, from.position + from.direction * handle_m, to.position - to.direction * handle_m, to.position];
    let steps = (handle_m * 3.0).clamp(4.0, 48.0).ceil();
    let mut points = Vec::with_capacity(steps as usize + 1);
    let mut tightest_m = f64::INFINITY;
    for t in (0..=steps as usize).map(|step| step as f64 / steps) {
        let (ab, bc, cd) = (a.lerp(&b, t), b.lerp(&c, t), c.lerp(&d, t));
        let (abc, bcd) = (ab.lerp(&bc, t), bc.lerp(&cd, t));
        let (velocity, acceleration) = ((bcd - abc) * 3.0, (ab - bc * 2.0 + cd) * 6.0);
        tightest_m = tightest_m.min(velocity.norm().powi(3) / velocity.perp(&acceleration).abs());
        points.push(abc.lerp(&bcd, t));
    }
    let doubles_back = points.windows(3).any(|three| (three[1] - three[0]).dot(&(three[2] - three[1])) <= 0.0);
    (!doubles_back).then_some((tightest_m, points))
}

/// Of the paths made of two arcs and a line or a third arc between them, the one that turns least.
fn dubins(from: Pose, to: Pose, radius_m: f64, max_turning: f64) -> Option<Vec<Vec2>> {
    let sweep = |a: Vec2, b: Vec2, hand: f64| hand * ((hand * turn_angle(a, b) + 1e-6).rem_euclid(TAU) - 1e-6);
    let mut options: Vec<([f64; 3], f64)> = Vec::new();
    for (first, last) in [(1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0)] {
        let start = from.position + left_of(from.direction) * first * radius_m;
        let end = to.position + left_of(to.direction) * last * radius_m;
        let (apart_m, aside_m) = ((end - start).norm(), (last - first) * radius_m);
        let Some(across) = (end - start).try_normalize(1e-9) else { continue };
        if apart_m >= aside_m.abs() {
            let line_m = (apart_m * apart_m - aside_m * aside_m).sqrt();
            let along = (across * line_m - left_of(across) * aside_m) / apart_m;
            options.push(([sweep(from.direction, along, first), 0.0, sweep(along, to.direction, last)], line_m));
        }
        if first == last && apart_m < 4.0 * radius_m {
            let rise_m = (4.0 * radius_m * radius_m - apart_m * apart_m / 4.0).sqrt();
            for middle in [1.0, -1.0].map(|side| (start + end) / 2.0 + left_of(across) * rise_m * side) {
                let [onto, off] = [start, end].map(|centre| left_of(middle - centre) * first);
                let arcs =
                    [sweep(from.direction, onto, first), sweep(onto, off, -first), sweep(off, to.direction, first)];
                options.push((arcs, 0.0));
            }
        }
    }
    let turning = |option: &([f64; 3], f64)| option.0.iter().map(|angle| angle.abs()).sum::<f64>();
    let (arcs, line_m) =
        options.into_iter().filter(|o| turning(o) <= max_turning).min_by(|a, b| turning(a).total_cmp(&turning(b)))?;
    let mut pen = Pen::at(from);
    pen.arc(arcs[0], radius_m).arc(arcs[1], radius_m).line(line_m).arc(arcs[2], radius_m);
    Some(pen.points)
}

pub fn flat(points: impl IntoIterator<Item = Vec2>) -> Option<Path> {
    Path::new(points.into_iter().map(|point| point.push(0.0)).collect())
}

/// Gives points about a metre apart along a line.
fn by_the_metre(points: &[Vec2]) -> Vec<Vec2> {
    let Some(path) = flat(points.iter().copied()) else { return points.to_vec() };
    path.poses(0.0, path.length_m(), 1.0).map(|pose| pose.position).collect()
}

fn kept_indices(points: impl Iterator<Item = Vec2>, tolerance_m: f64) -> Vec<usize> {
    points.map(|point| (point.x, point.y)).collect::<geo::LineString>().simplify_idx(tolerance_m)
}

/// The same line with only the points that shape it, on the plan or in height.
pub fn thinned(points: &[Vec3]) -> Option<Path> {
    let mut kept = kept_indices(points.iter().map(|point| point.xy()), THINNING_TOLERANCE_M);
    if points.iter().any(|point| point.z != points[0].z) {
        kept.extend(kept_indices(
            points.iter().zip(0..).map(|(point, index)| Vec2::new(f64::from(index), point.z)),
            0.05,
        ));
        kept.sort_unstable();
    }
    Path::new(kept.into_iter().map(|index| points[index]).collect())
}

/// A mapped line with its corners rounded to at least `radius_m` where that can be done, as points a metre apart.
pub fn rounded(mapped: &[Vec2], radius_m: f64) -> Vec<Vec2> {
    const MAX_CUT_M: f64 = 0.6;
    const MAX_LEG_M: f64 = 15.0;
    let corners: Vec<Vec2> = kept_indices(mapped.iter().copied(), 0.2).into_iter().map(|index| mapped[index]).collect();
    let mut points = vec![corners[0]];
    for three in corners.windows(3) {
        let (before, after) = (three[1] - three[0], three[2] - three[1]);
        let angle = turn_angle(before, after);
        let leg_per_radius = libm::tan(angle.abs() / 2.0);
        let wanted_m = (MAX_CUT_M / libm::tan(angle.abs() / 4.0)).min(MAX_LEG_M).max(radius_m * leg_per_radius);
        let leg_m = wanted_m.min(before.norm() / 2.0).min(after.norm() / 2.0);
        match before.try_normalize(1e-9) {
            Some(direction) if (1e-3..3.1).contains(&angle.abs()) => {
                let mut pen = Pen::at(Pose { position: three[1] - direction * leg_m, z: 0.0, direction });
                points.append(&mut pen.arc(angle, leg_m / leg_per_radius).points);
            }
            _ => points.push(three[1]),
        }
    }
    points.extend(corners.last());
    eased(by_the_metre(&points), radius_m)
}

/// Redraws each bend that is tighter than `radius_m`, in points a metre apart, over the shortest stretch that allows it.
pub fn eased(mut points: Vec<Vec2>, radius_m: f64) -> Vec<Vec2> {
    let step = |points: &[Vec2], index: usize| points[index + 1] - points[index];
    let bend = |points: &[Vec2], index: usize| turn_angle(step(points, index - 1), step(points, index)).abs();
    let mut index = 1;
    while index + 1 < points.len() {
        let (before, after) = (step(&points, index - 1), step(&points, index));
        let turn = before.perp(&after).abs() / (before.norm() * after.norm());
        if before.dot(&after) > 0.0 && turn * radius_m * 0.95 <= (before.norm() + after.norm()) / 2.0 {
            index += 1;
            continue;
        }
        let last = points.len() - 1;
        let pose = |at: usize| {
            let direction = (points[(at + 1).min(last)] - points[at.saturating_sub(1)]).try_normalize(1e-9)?;
            Some(Pose { position: points[at], z: 0.0, direction })
        };
        let redraw = |(back, slack): (usize, f64)| {
            [back, back + 4, back + 10].into_iter().find_map(|on| {
                let (from, to) = (index.saturating_sub(back), (index + on).min(last));
                let turning: f64 = (from + 1..to).map(|at| bend(&points, at)).sum();
                Some((from, to, curve(pose(from)?, pose(to)?, radius_m, turning + slack)?))
            })
        };
        let tries = [WIGGLE, 1.5, SWING].into_iter().flat_map(|slack| [2, 4, 6, 9, 13].map(|back| (back, slack)));
        match { tries }.find_map(redraw) {
            Some((from, to, curve)) => {
                let after_it = last - to;
                points.splice(from..=to, by_the_metre(&curve));
                index = points.len() - after_it;
            }
            None => index += 1,
        }
    }
    points
}
