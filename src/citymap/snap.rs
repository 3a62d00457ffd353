//! Finding lanes, connectors and buildings by place. Ties go to the lower id, so results do not depend on tree order.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::spatial_index::{Track, index_segments};
use super::{Building, CityMap, LEVEL_M, LaneId, Path, Pose, Projection, Vec2};

/// A place on a lane's centre line.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct LanePosition {
    pub lane: LaneId,
    pub along_m: f64,
}

impl CityMap {
    pub fn pose(&self, position: LanePosition) -> Pose {
        self[position.lane].path.pose_at(position.along_m)
    }

    pub fn path(&self, track: Track) -> &Path {
        match track {
            Track::Lane(id) => &self[id].path,
            Track::Connector(id) => &self[id].path,
        }
    }

    /// The nearest place on a drivable lane, at any height, within `reach_m`.
    pub fn snap(&self, point: Vec2, reach_m: f64) -> Option<LanePosition> {
        self.snap_where(point, reach_m, |_| true)
    }

    /// The nearest place within `reach_m` on a drivable lane that is at the level of `pose` and runs its way.
    pub fn snap_pose(&self, pose: Pose, reach_m: f64) -> Option<LanePosition> {
        let suits = |lane: Pose| (lane.z - pose.z).abs() < LEVEL_M && lane.direction.dot(&pose.direction) > 0.0;
        self.snap_where(pose.position, reach_m, suits)
    }

    fn snap_where(&self, point: Vec2, reach_m: f64, suits: impl Fn(Pose) -> bool) -> Option<LanePosition> {
        if !point.norm_squared().is_finite() {
            return None;
        }
        let mut limit = reach_m * reach_m;
        let mut best: Option<((LaneId, u32), LanePosition)> = None;
        for (segment, distance_2) in self.index.drivable_lanes.nearest_neighbor_iter_with_distance_2(point.into()) {
            if distance_2 > limit {
                break;
            }
            let (lane, index) = segment.data;
            let along_m = self[lane].path.project_on_segment(index as usize, point).along_m;
            let position = LanePosition { lane, along_m };
            if suits(self.pose(position)) && best.is_none_or(|(key, _)| segment.data < key) {
                (best, limit) = (Some((segment.data, position)), distance_2);
            }
        }
        best.map(|(_, position)| position)
    }

    /// Replaces `found` with every lane and connector, drivable or not and at any height, whose centre line passes
    /// within `reach_m` of `point`: each once, in id order. The caller keeps the buffer, so a step need not allocate.
    pub fn tracks_near(&self, point: Vec2, reach_m: f64, found: &mut Vec<(Track, Projection)>) {
        let tree = self.index.tracks.get_or_init(|| {
            let tracks = self.lane_ids().map(Track::Lane).chain(self.connector_ids().map(Track::Connector));
            index_segments(tracks.map(|track| (track, self.path(track))))
        });
        found.clear();
        found.extend(tree.locate_within_distance(point.into(), reach_m * reach_m).map(|segment| {
            let (track, index) = segment.data;
            (track, self.path(track).project_on_segment(index as usize, point))
        }));
        found.sort_unstable_by(|(a, on_a), (b, on_b)| {
            a.cmp(b).then(on_a.distance_m.total_cmp(&on_b.distance_m)).then(on_a.along_m.total_cmp(&on_b.along_m))
        });
        found.dedup_by_key(|(track, _)| *track);
    }

    /// The buildings whose bounding boxes come within `reach_m` of `point` along both axes, in no particular order.
    pub fn buildings_near(&self, point: Vec2, reach_m: f64) -> impl Iterator<Item = &Building> {
        self.buildings_within(point.add_scalar(-reach_m), point.add_scalar(reach_m))
    }

    /// The buildings whose bounding boxes touch the box that two points span.
    pub fn buildings_within(&self, a: Vec2, b: Vec2) -> impl Iterator<Item = &Building> {
        let tree = self.index.buildings.get_or_init(|| {
            let boxes = self.buildings.iter().enumerate().map(|(index, building)| {
                let [low, high] = super::bounds_of(building.footprint.outline.0.iter().copied());
                GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), index)
            });
            RTree::bulk_load(boxes.collect())
        });
        let around = AABB::from_corners(a.into(), b.into());
        tree.locate_in_envelope_intersecting(around).map(|found| &self.buildings[found.data])
    }
}
