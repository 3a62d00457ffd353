//! Boxes, and how much room the drone has among them.

use nalgebra::Vector3;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

    pub fn grown(self, by_m: f64) -> Self {
        Self { low: self.low.add_scalar(-by_m), high: self.high.add_scalar(by_m) }
    }

    /// Inside out on any axis where the two are apart.
    pub fn shared_with(&self, other: &Self) -> Self {
        Self { low: self.low.sup(&other.low), high: self.high.inf(&other.high) }
    }

    pub fn extent(&self) -> Vec3 {
        self.high - self.low
    }

    pub fn nearest(&self, point: Vec3) -> Vec3 {
        point.sup(&self.low).inf(&self.high)
    }

    pub fn distance(&self, point: Vec3) -> f64 {
        (point - self.nearest(point)).norm()
    }

    /// How far a point is from the nearest face; negative outside.
    pub fn depth(&self, point: Vec3) -> f64 {
        (point - self.low).min().min((self.high - point).min())
    }

    /// Whether the segment passes through the inside. Running along a face does not count.
    pub fn cuts(&self, from: Vec3, to: Vec3) -> bool {
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for axis in 0..3 {
            let (below, above, travel) =
                (self.low[axis] - from[axis], self.high[axis] - from[axis], to[axis] - from[axis]);
            if travel != 0.0 {
                let (a, b) = (below / travel, above / travel);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            } else if below >= 0.0 || above <= 0.0 {
                return false;
            }
        }
        enter < leave
    }
}

/// Boxes by place.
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

    /// The indices of the boxes within `radius_m` of a point, ascending.
    pub fn near(&self, point: Vec3, radius_m: f64) -> Vec<usize> {
        let around = self.touching(Bounds::spanning(point, point).grown(radius_m));
        let mut near: Vec<usize> = around.filter(|&index| self.all[index].distance(point) <= radius_m).collect();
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
        self.clearance_among(self.within_reach(point, 0.0), point)
    }

    /// The boxes that matter to the clearance of any point within `reach_m`.
    pub fn within_reach(&self, point: Vec3, reach_m: f64) -> impl Iterator<Item = &Bounds> {
        let region = Bounds::spanning(point, point).grown(reach_m + DRONE_RADIUS_M + Self::AMPLE_CLEARANCE_M);
        self.boxes.touching(region).map(|index| &self.boxes.all[index])
    }

    pub fn clearance_among<'a>(&self, boxes: impl IntoIterator<Item = &'a Bounds>, point: Vec3) -> f64 {
        let squared = boxes.into_iter().map(|bounds| (point - bounds.nearest(point)).norm_squared());
        let to_box_m = squared.fold(f64::INFINITY, f64::min).sqrt() - DRONE_RADIUS_M;
        to_box_m.min(self.airspace.depth(point)).min(Self::AMPLE_CLEARANCE_M)
    }

    /// A box that the segment cuts once the box is grown by `margin_m`.
    pub fn blocker(&self, from: Vec3, to: Vec3, margin_m: f64) -> Option<Bounds> {
        let around = self.boxes.touching(Bounds::spanning(from, to).grown(margin_m));
        around.map(|index| self.boxes.all[index].grown(margin_m)).find(|grown| grown.cuts(from, to))
    }
}
