//! Boxes, and how much room the drone has among them.

use std::ops::ControlFlow;

use nalgebra::Vector3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limit::Limit;

pub type Vec3 = Vector3<f64>;

pub const DRONE_RADIUS_M: f64 = 0.65;
/// The drone is flatter than it is wide, so it can fly lower than its radius.
pub const LOWEST_ALTITUDE_M: f64 = 0.25;
pub const SAFE_CLEARANCE_M: f64 = 0.15;

/// A box as a map writes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub center: [f64; 3],
    pub size: [f64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl From<&Block> for Bounds {
    fn from(block: &Block) -> Self {
        let (center, half) = (Vec3::from(block.center), Vec3::from(block.size) / 2.0);
        Self { low: center - half, high: center + half }
    }
}

impl Bounds {
    pub fn spanning(a: Vec3, b: Vec3) -> Self {
        Self { low: a.inf(&b), high: a.sup(&b) }
    }

    #[inline]
    pub fn grown(self, by_m: f64) -> Self {
        Self { low: self.low.add_scalar(-by_m), high: self.high.add_scalar(by_m) }
    }

    /// The overlap of two boxes. Its low end is above its high end on any axis where the two are apart.
    #[inline]
    pub fn shared_with(&self, other: &Self) -> Self {
        Self { low: self.low.sup(&other.low), high: self.high.inf(&other.high) }
    }

    pub fn extent(&self) -> Vec3 {
        self.high - self.low
    }

    #[inline]
    pub fn nearest(&self, point: Vec3) -> Vec3 {
        point.zip_map(&self.low, f64::at_least).zip_map(&self.high, f64::at_most)
    }

    pub fn distance(&self, point: Vec3) -> f64 {
        self.squared_distance(point).sqrt()
    }

    #[inline]
    fn squared_distance(&self, point: Vec3) -> f64 {
        (point - self.nearest(point)).norm_squared()
    }

    /// The square of the least distance between two boxes.
    fn squared_gap(&self, other: &Self) -> f64 {
        self.shared_with(other).extent().inf(&Vec3::zeros()).norm_squared()
    }

    fn with(self, point: &Vec3) -> Self {
        Self { low: self.low.zip_map(point, f64::at_most), high: self.high.zip_map(point, f64::at_least) }
    }

    /// How far a point is from the nearest face; negative outside.
    pub fn depth(&self, point: Vec3) -> f64 {
        (point - self.low).min().min((self.high - point).min())
    }

    /// Whether the segment passes through the inside. Running along a face does not count.
    #[inline]
    pub fn cuts(&self, from: Vec3, to: Vec3) -> bool {
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for axis in 0..3 {
            let (below, above, travel) =
                (self.low[axis] - from[axis], self.high[axis] - from[axis], to[axis] - from[axis]);
            if travel != 0.0 {
                let (a, b) = (below / travel, above / travel);
                (enter, leave) = (enter.at_least(a.at_most(b)), leave.at_most(a.at_least(b)));
            } else if below >= 0.0 || above <= 0.0 {
                return false;
            }
        }
        enter < leave
    }
}

/// A list of boxes, with an index for finding those in a region.
pub struct BoundsTree {
    pub all: Vec<Bounds>,
    tree: RTree<GeomWithData<Rectangle<[f64; 3]>, usize>>,
}

impl BoundsTree {
    pub fn new(all: Vec<Bounds>) -> Self {
        let entry = |(index, bounds): (usize, &Bounds)| {
            GeomWithData::new(Rectangle::from_corners(bounds.low.into(), bounds.high.into()), index)
        };
        Self { tree: RTree::bulk_load(all.iter().enumerate().map(entry).collect()), all }
    }

    /// The indices of the boxes that touch `region`, in no set order.
    pub fn touching(&self, region: Bounds) -> impl Iterator<Item = usize> {
        let envelope = AABB::from_corners(region.low.into(), region.high.into());
        self.tree.locate_in_envelope_intersecting(envelope).map(|entry| entry.data)
    }

    /// Visits the boxes that touch `region` until the visitor gives a value. It is faster than `touching`.
    fn find<T>(&self, region: Bounds, mut visitor: impl FnMut(usize, &Bounds) -> Option<T>) -> Option<T> {
        let envelope = AABB::from_corners(region.low.into(), region.high.into());
        let visit = |entry: &GeomWithData<_, usize>| {
            visitor(entry.data, &self.all[entry.data]).map_or(ControlFlow::Continue(()), ControlFlow::Break)
        };
        self.tree.locate_in_envelope_intersecting_int(envelope, visit).break_value()
    }

    fn visit(&self, region: Bounds, mut visitor: impl FnMut(usize, &Bounds)) {
        self.find(region, |index, bounds| {
            visitor(index, bounds);
            None::<()>
        });
    }

    /// The lowest index of the boxes that hold a point.
    pub fn holding(&self, point: Vec3) -> Option<usize> {
        let mut first = None;
        self.visit(Bounds::spanning(point, point), |index, _| first = Some(index.min(first.unwrap_or(index))));
        first
    }

    /// The indices of the boxes within `radius_m` of a point, ascending.
    pub fn near(&self, point: Vec3, radius_m: f64) -> Vec<usize> {
        let (mut near, region) = (Vec::new(), Bounds::spanning(point, point).grown(radius_m));
        self.visit(region, |index, bounds| near.extend((bounds.distance(point) <= radius_m).then_some(index)));
        near.sort_unstable();
        near
    }
}

/// The arena and what stands in it.
pub struct Obstacles {
    /// Where the drone's centre can be without touching the ground, a wall or the ceiling.
    pub airspace: Bounds,
    pub boxes: BoundsTree,
}

impl Obstacles {
    /// Clearance is not measured past this, so that only nearby boxes need a look.
    pub const AMPLE_CLEARANCE_M: f64 = 3.0;

    pub fn new<'a>(size_m: [f64; 3], blocks: impl IntoIterator<Item = &'a Block>) -> Self {
        let (x, y) = (size_m[0] / 2.0 - DRONE_RADIUS_M, size_m[1] / 2.0 - DRONE_RADIUS_M);
        let airspace =
            Bounds { low: Vec3::new(-x, -y, LOWEST_ALTITUDE_M), high: Vec3::new(x, y, size_m[2] - DRONE_RADIUS_M) };
        Self { airspace, boxes: BoundsTree::new(blocks.into_iter().map(Bounds::from).collect()) }
    }

    /// The gap between the drone at `point` and anything else; negative in a collision.
    pub fn clearance(&self, point: Vec3) -> f64 {
        let mut squared_m2 = f64::INFINITY;
        self.boxes
            .visit(Self::reach(point, 0.0), |_, bounds| squared_m2 = squared_m2.min(bounds.squared_distance(point)));
        Self::least_gap(squared_m2, self.airspace.depth(point))
    }

    /// The boxes that matter to the clearance of any point within `reach_m`.
    pub fn within_reach(&self, point: Vec3, reach_m: f64) -> Vec<Bounds> {
        let mut nearby = Vec::new();
        self.boxes.visit(Self::reach(point, reach_m), |_, bounds| nearby.push(*bounds));
        nearby
    }

    fn reach(point: Vec3, reach_m: f64) -> Bounds {
        Bounds::spanning(point, point).grown(reach_m + DRONE_RADIUS_M + Self::AMPLE_CLEARANCE_M)
    }

    /// The least clearance at any of the points, of which there is at least one.
    pub fn clearance_along(&self, boxes: &[Bounds], points: &[Vec3]) -> f64 {
        let hull = points.iter().fold(Bounds::spanning(points[0], points[0]), |hull, point| hull.with(point));
        let mut squared_m2 = (DRONE_RADIUS_M + Self::AMPLE_CLEARANCE_M + 1e-6).powi(2);
        for bounds in boxes {
            if hull.squared_gap(bounds) < squared_m2 {
                squared_m2 = points.iter().map(|&point| bounds.squared_distance(point)).fold(squared_m2, f64::at_most);
            }
        }
        Self::least_gap(squared_m2, self.airspace.depth(hull.low).min(self.airspace.depth(hull.high)))
    }

    fn least_gap(to_box_squared_m2: f64, depth_m: f64) -> f64 {
        (to_box_squared_m2.sqrt() - DRONE_RADIUS_M).min(depth_m).min(Self::AMPLE_CLEARANCE_M)
    }

    /// A box that the segment cuts once the box is grown by `margin_m`.
    pub fn blocker(&self, from: Vec3, to: Vec3, margin_m: f64) -> Option<Bounds> {
        let cut = |_, bounds: &Bounds| Some(bounds.grown(margin_m)).filter(|grown| grown.cuts(from, to));
        self.boxes.find(Bounds::spanning(from, to).grown(margin_m), cut)
    }
}
