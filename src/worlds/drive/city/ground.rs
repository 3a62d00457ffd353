//! The walls and roads in a small area, so that one search of the map serves a run of probes. That takes 7 to 10% off
//! the time of `jevsim run drive`.

use crate::citymap::{CityMap, LEVEL_M, Projection, Segment, Track, Vec2};
use crate::worlds::drive::body::{Wall, blocks, walls_within};

/// A person this far from the middle of a lane or connector is clear of a car in its tightest bend.
const CLEAR_OF_TRACK_M: f64 = 2.3;
const ROUNDING_M: f64 = 0.01;

pub struct Ground<'a> {
    pub map: &'a CityMap,
    walls: Vec<Wall>,
    roads: Vec<Segment>,
    tracks: Vec<(Track, Projection)>,
}

impl<'a> Ground<'a> {
    pub fn new(map: &'a CityMap) -> Self {
        Self { map, walls: Vec::new(), roads: Vec::new(), tracks: Vec::new() }
    }

    /// Until the next call, it answers for the points in the box with these south-west and north-east corners.
    pub fn cover(&mut self, [low, high]: [Vec2; 2]) {
        walls_within(self.map, low.add_scalar(-ROUNDING_M), high.add_scalar(ROUNDING_M), &mut self.walls);
        let reach_m = CLEAR_OF_TRACK_M + ROUNDING_M;
        self.map.segments_within(low.add_scalar(-reach_m), high.add_scalar(reach_m), &mut self.roads);
    }

    pub fn has_wall(&self, from: Vec2, to: Vec2) -> bool {
        self.walls.iter().any(|wall| blocks(wall, from, to))
    }

    /// A road that passes overhead does not count.
    pub fn is_off_road(&mut self, point: Vec2) -> bool {
        if !self.roads.iter().any(|road| road.is_within(point, CLEAR_OF_TRACK_M + ROUNDING_M)) {
            return true;
        }
        self.map.tracks_near(point, CLEAR_OF_TRACK_M, &mut self.tracks);
        self.tracks.iter().all(|(track, on_track)| self.map.path(*track).pose_at(on_track.along_m).z >= LEVEL_M)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::citymap::bounds_of;
    use crate::worlds::drive::body::wall_between;

    #[test]
    fn it_gives_the_same_answers_as_a_search_of_the_whole_map() {
        let map = CityMap::from_pack(include_bytes!("../../../../maps/helsinki.citymap")).unwrap();
        let (mut ground, mut tracks) = (Ground::new(&map), Vec::new());
        let mut answers = std::collections::HashSet::new();
        for (lane, out_m) in map.lanes.iter().zip([-9.0, -2.4, 2.2, 5.0].into_iter().cycle()) {
            let poses = lane.path.poses(0.0, lane.path.length_m(), 3.0);
            let probes: Vec<_> = poses.map(|pose| [pose.position, pose.beside(out_m).xy()]).collect();
            ground.cover(bounds_of(probes.iter().flatten().copied()));
            for [from, to] in probes {
                map.tracks_near(to, CLEAR_OF_TRACK_M, &mut tracks);
                let is_off_road = tracks.iter().all(|(track, at)| map.path(*track).pose_at(at.along_m).z >= LEVEL_M);
                let answer = (ground.has_wall(from, to), ground.is_off_road(to));
                assert_eq!(answer, (wall_between(&map, from, to), is_off_road), "from {from} to {to}");
                answers.insert(answer);
            }
        }
        assert!(answers.len() >= 3, "{answers:?}");
    }
}
