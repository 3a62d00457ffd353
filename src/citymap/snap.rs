//! Finding lanes, connectors and buildings by place. Ties go to the lower id, so results do not depend on tree order.

use rstar::PointDistance;
use rstar::primitives::Line;

use super::spatial_index::{Boxes, Piece, Track, index_tracks};
use super::{Building, CityMap, LEVEL_M, LaneId, Path, Pose, Projection, Segment, Vec2, bounds_of, may_enter};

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
        let mut best: Option<((f64, LaneId, usize), LanePosition)> = None;
        self.index.drivable_lanes.visit_nearest(point, |piece, to_box_2| {
            let Track::Lane(lane) = piece.track else { return true };
            let path = &self[lane].path;
            for segment in piece.segments.clone() {
                let [from, to]: [[f64; 2]; 2] = [segment, segment + 1].map(|index| path.points()[index].xy().into());
                let key = (Line::new(from, to).distance_2(&point.into()), lane, segment);
                if key.0 <= limit && best.is_none_or(|(best, _)| key < best) {
                    let position = LanePosition { lane, along_m: path.project_on_segment(segment, point).along_m };
                    if suits(self.pose(position)) {
                        (best, limit) = (Some((key, position)), key.0);
                    }
                }
            }
            to_box_2 <= limit
        });
        best.map(|(_, position)| position)
    }

    /// Replaces `found` with every lane and connector, drivable or not and at any height, whose centre line passes
    /// within `reach_m` of `point`: each once, in id order. The caller keeps the buffer, so a step need not allocate.
    pub fn tracks_near(&self, point: Vec2, reach_m: f64, found: &mut Vec<(Track, Projection)>) {
        found.clear();
        let (low, high) = (point.add_scalar(-reach_m), point.add_scalar(reach_m));
        self.track_pieces().any_within(low, high, |Piece { track, segments }| {
            if let Some(nearest) = self.path(*track).project_within(segments.clone(), point, reach_m) {
                found.push((*track, nearest));
            }
            false
        });
        found.sort_unstable_by(|(a, on_a), (b, on_b)| {
            a.cmp(b).then(on_a.distance_m.total_cmp(&on_b.distance_m)).then(on_a.along_m.total_cmp(&on_b.along_m))
        });
        found.dedup_by_key(|(track, _)| *track);
    }

    /// Replaces `found` with the segments of lanes and connectors that may enter the box from `low` to `high`.
    pub fn segments_within(&self, low: Vec2, high: Vec2, found: &mut Vec<Segment>) {
        found.clear();
        self.track_pieces().any_within(low, high, |Piece { track, segments }| {
            let path = self.path(*track);
            for index in segments.clone() {
                if may_enter([path.points()[index].xy(), path.points()[index + 1].xy()], low, high) {
                    found.push(path.segment(index));
                }
            }
            false
        });
    }

    fn track_pieces(&self) -> &Boxes<Piece> {
        self.index.tracks.get_or_init(|| {
            let tracks = self.lane_ids().map(Track::Lane).chain(self.connector_ids().map(Track::Connector));
            index_tracks(tracks.map(|track| (track, self.path(track))))
        })
    }

    /// Whether `test` holds for a building whose bounding box touches the box that two points span.
    pub fn any_building_within(&self, a: Vec2, b: Vec2, mut test: impl FnMut(&Building) -> bool) -> bool {
        let tree = self.index.buildings.get_or_init(|| {
            let outlines = self.buildings.iter().map(|building| building.footprint.outline.0.iter().copied());
            Boxes::new(outlines.map(bounds_of).zip(0..))
        });
        tree.any_within(a, b, |&index| test(&self.buildings[index]))
    }
}
