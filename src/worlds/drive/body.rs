//! The rectangle that a car covers, what it touches, and the walls that block a view.

use crate::citymap::{Building, CAR_LENGTH_M, CAR_WIDTH_M, CityMap, LEVEL_M, Pose, Ring, Vec2, left_of, may_enter};

pub const HALF_LENGTH_M: f64 = CAR_LENGTH_M / 2.0;
const HALF_WIDTH_M: f64 = CAR_WIDTH_M / 2.0;
/// Cars whose centres are farther apart than this do not touch, with a margin of up to 0.3 m.
pub const REACH_M: f64 = 5.3;
const ROOF_M: f64 = 1.5;
const EYE_HEIGHT_M: f64 = 1.2;

pub type Point = [f64; 3];

/// Half the length and half the width of something smaller than a car.
pub type Size = [f64; 2];
pub const PERSON: Size = [0.25, 0.25];
pub const BICYCLE: Size = [0.9, 0.3];

/// Whether a car comes within `margin_m` of a smaller body.
#[inline]
pub fn overlap(car: &Pose, other: &Pose, [length_m, width_m]: Size, margin_m: f64) -> bool {
    let between = other.position - car.position;
    if between.norm_squared() > REACH_M * REACH_M || (car.z - other.z).abs() >= LEVEL_M {
        return false;
    }
    let (cos, sin) = (car.direction.dot(&other.direction).abs(), car.direction.perp(&other.direction).abs());
    car.direction.dot(&between).abs() < HALF_LENGTH_M + length_m * cos + width_m * sin + margin_m
        && car.direction.perp(&between).abs() < HALF_WIDTH_M + length_m * sin + width_m * cos + margin_m
        && other.direction.dot(&between).abs() < length_m + HALF_LENGTH_M * cos + HALF_WIDTH_M * sin + margin_m
        && other.direction.perp(&between).abs() < width_m + HALF_LENGTH_M * sin + HALF_WIDTH_M * cos + margin_m
}

/// The room between the side of a car and a smaller body, if that is level with it.
#[inline]
pub fn side_gap_m(car: &Pose, other: &Pose, [length_m, width_m]: Size) -> Option<f64> {
    let between = other.position - car.position;
    let is_level = car.direction.dot(&between).abs() < HALF_LENGTH_M + length_m && (car.z - other.z).abs() < LEVEL_M;
    is_level.then(|| car.direction.perp(&between).abs() - HALF_WIDTH_M - width_m)
}

/// Whether two cars, each centred on its pose, come within `margin_m` of each other.
#[inline]
pub fn touch(a: &Pose, b: &Pose, margin_m: f64) -> bool {
    let between = b.position - a.position;
    if between.norm_squared() > REACH_M * REACH_M || (a.z - b.z).abs() >= LEVEL_M {
        return false;
    }
    let (cos, sin) = (a.direction.dot(&b.direction).abs(), a.direction.perp(&b.direction).abs());
    let lengthwise_m = HALF_LENGTH_M * (1.0 + cos) + HALF_WIDTH_M * sin + margin_m;
    let sideways_m = HALF_WIDTH_M * (1.0 + cos) + HALF_LENGTH_M * sin + margin_m;
    [a.direction, b.direction]
        .iter()
        .all(|axis| axis.dot(&between).abs() < lengthwise_m && axis.perp(&between).abs() < sideways_m)
}

/// How far a car can go, of `range_m`, before it touches `other`. `pose_after` gives its pose after any distance.
pub fn room_before(other: &Pose, range_m: f64, margin_m: f64, pose_after: impl Fn(f64) -> Pose) -> Option<f64> {
    const STRIDE_M: f64 = 0.75;
    let (mut clear_m, mut tried_m) = (0.0, 0.0);
    loop {
        let pose = pose_after(tried_m);
        if touch(&pose, other, margin_m) {
            break;
        }
        clear_m = tried_m;
        tried_m += ((other.position - pose.position).norm() - REACH_M).max(STRIDE_M);
        if tried_m > range_m {
            return None;
        }
    }
    while tried_m - clear_m > 0.03 {
        let middle_m = (clear_m + tried_m) / 2.0;
        if touch(&pose_after(middle_m), other, margin_m) { tried_m = middle_m } else { clear_m = middle_m }
    }
    Some(clear_m)
}

pub fn touches_building(map: &CityMap, car: &Pose) -> bool {
    let reach = Vec2::repeat(REACH_M / 2.0);
    map.any_building_within(car.position - reach, car.position + reach, |building| {
        let is_level = building.base_m < car.z + ROOF_M && car.z > -1.0 && car.z < building.height_m;
        is_level && rings(building).any(|ring| cuts(ring, car))
    })
}

fn rings(building: &Building) -> impl Iterator<Item = &Ring> {
    std::iter::once(&building.footprint.outline).chain(&building.footprint.holes)
}

/// Whether any wall passes through the car.
fn cuts(ring: &Ring, car: &Pose) -> bool {
    ring.0.iter().zip(ring.0.iter().cycle().skip(1)).any(|(from, to)| crosses(car, *from, *to))
}

/// Whether the line between two points passes through a car.
pub fn crosses(car: &Pose, from: Vec2, to: Vec2) -> bool {
    let local = |corner: Vec2| {
        let from_car = corner - car.position;
        Vec2::new(from_car.dot(&car.direction), from_car.dot(&left_of(car.direction)))
    };
    let half = Vec2::new(HALF_LENGTH_M, HALF_WIDTH_M);
    let (middle, reach) = ((local(from) + local(to)) / 2.0, (local(to) - local(from)) / 2.0);
    middle.x.abs() < half.x + reach.x.abs()
        && middle.y.abs() < half.y + reach.y.abs()
        && middle.perp(&reach).abs() < half.dot(&reach.yx().abs())
}

/// From one corner of a building to the next.
pub type Wall = [Vec2; 2];

/// Whether `test` holds for a wall at eye height, of a building whose box touches the box that two points span.
#[inline]
fn any_wall(map: &CityMap, a: Vec2, b: Vec2, mut test: impl FnMut(&Wall) -> bool) -> bool {
    let mut has_wall = |Ring(corners): &Ring| {
        let mut last = corners[corners.len() - 1];
        corners.iter().any(|&corner| test(&[std::mem::replace(&mut last, corner), corner]))
    };
    map.any_building_within(a, b, |building| building.base_m < EYE_HEIGHT_M && rings(building).any(&mut has_wall))
}

/// Replaces `found` with the walls at eye height that may enter the box from `low` to `high`.
pub fn walls_within(map: &CityMap, low: Vec2, high: Vec2, found: &mut Vec<Wall>) {
    found.clear();
    any_wall(map, low, high, |&wall| {
        if may_enter(wall, low, high) {
            found.push(wall);
        }
        false
    });
}

#[inline]
pub fn blocks([a, b]: &Wall, from: Vec2, to: Vec2) -> bool {
    let ray = to - from;
    ray.perp(&(a - from)) * ray.perp(&(b - from)) < 0.0 && (b - a).perp(&(from - a)) * (b - a).perp(&(to - a)) < 0.0
}

/// Whether a wall at eye height stands between two points on the ground.
pub fn wall_between(map: &CityMap, from: Vec2, to: Vec2) -> bool {
    any_wall(map, from, to, |wall| blocks(wall, from, to))
}
