//! A way from one pavement to another, and the traffic that it meets.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use super::kerb::Kerb;
use super::section::Stretch;
use crate::citymap::{CityMap, CrossingKind, JunctionId, LaneId, Light, Path, Pose, Track, Turn};
use crate::worlds::drive::body::{PERSON, overlap, wall_between};

/// Cars keep this far from the line that people cross on.
const MARGIN_M: f64 = 0.6;
const SAMPLE_M: f64 = 0.5;
/// No car whose path is farther than this from a point comes within the margin of it.
const NEAR_M: f64 = 4.0;
/// A crossing is left out if a pavement ends farther than this from it.
const LONGEST_APPROACH_M: f64 = 7.0;
/// People set out only with this much of the traffic's red left.
const LEAST_RED_S: f64 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassageKind {
    /// It crosses no road.
    Corner,
    /// People have priority.
    Marked,
    /// People wait for a gap.
    Unmarked,
    /// Only the bold cross here, and they do not wait for a gap.
    MidBlock,
}

impl From<CrossingKind> for PassageKind {
    fn from(kind: CrossingKind) -> Self {
        if kind == CrossingKind::Unmarked { Self::Unmarked } else { Self::Marked }
    }
}

pub struct Pavement {
    /// The line that people walk along.
    pub path: Path,
    pub turnoffs: Vec<Turnoff>,
}

/// One end of a passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turnoff {
    pub passage: usize,
    pub end: usize,
}

/// A place on a pavement.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub pavement: usize,
    pub along_m: f64,
}

pub struct Passage {
    pub path: Path,
    pub ends: [Spot; 2],
    pub kind: PassageKind,
    junction: Option<JunctionId>,
    /// Worked out when somebody first wants to use it. `None` if nobody can.
    zone: OnceLock<Option<CrossingZone>>,
}

/// The parts of the road that a passage crosses, and the signals that protect it.
pub struct CrossingZone {
    /// Where cars would touch somebody on it, each with the part of the passage on which they would.
    pub stretches: Vec<(Stretch, Range<f64>)>,
    /// The lanes whose signals must show red for people to cross.
    signals: Vec<LaneId>,
}

impl CrossingZone {
    pub fn has_signals(&self) -> bool {
        !self.signals.is_empty()
    }

    pub fn shows_walk(&self, map: &CityMap, time_s: f64) -> bool {
        all_red(map, &self.signals, time_s)
    }
}

fn all_red(map: &CityMap, lanes: &[LaneId], time_s: f64) -> bool {
    let mut signals = lanes.iter().filter_map(|&lane| map.signal(lane, time_s));
    signals.all(|signal| signal.light == Light::Red && signal.remaining_s >= LEAST_RED_S)
}

impl Passage {
    pub fn new(path: Path, ends: [Spot; 2], kind: PassageKind, junction: Option<JunctionId>) -> Self {
        Self { path, ends, kind, junction, zone: OnceLock::new() }
    }

    /// Square across a street, `along_m` into the lane of its first kerb. Its four points are pavement, kerb, kerb, pavement.
    pub fn across(
        map: &CityMap,
        kerbs: &[Kerb; 2],
        along_m: f64,
        sides: [usize; 2],
        pavements: &[Pavement],
        kind: PassageKind,
        junction: Option<JunctionId>,
    ) -> Option<Self> {
        let near = map[kerbs[0].lane].path.pose_at(along_m);
        let far_lane = &map[kerbs[1].lane].path;
        let far_left_m =
            near.direction.perp(&(far_lane.pose_at(far_lane.project(near.position).along_m).position - near.position));
        let far_out_m = far_left_m.abs() + kerbs[1].edge_m + 0.5;
        let edges = [kerbs[0].edge_m + 0.5, -far_out_m].map(|out_m| kerbs[0].point(&near, out_m));
        let [from, to] = [0, 1].map(|side| {
            let path = &pavements[sides[side]].path;
            let nearest = path.project(edges[side]);
            let spot = Spot { pavement: sides[side], along_m: nearest.along_m };
            (nearest.distance_m < LONGEST_APPROACH_M).then(|| (spot, path.pose_at(nearest.along_m).position))
        });
        let ((from, start), (to, end)) = (from?, to?);
        let path = Path::new([start, edges[0], edges[1], end].map(|point| point.push(0.0)).into())?;
        (near.z.abs() < 0.05 && path.points().len() == 4).then(|| Self::new(path, [from, to], kind, junction))
    }

    pub fn zone(&self, map: &CityMap) -> Option<&CrossingZone> {
        self.zone.get_or_init(|| self.survey(map)).as_ref()
    }

    fn survey(&self, map: &CityMap) -> Option<CrossingZone> {
        if self.path.points().windows(2).any(|pair| wall_between(map, pair[0].xy(), pair[1].xy())) {
            return None;
        }
        let (mut tracks, mut found) = (BTreeSet::new(), Vec::new());
        for pose in self.path.poses(0.0, self.path.length_m(), 2.0) {
            map.tracks_near(pose.position, NEAR_M, &mut found);
            tracks.extend(found.iter().map(|(track, _)| *track));
        }
        let steps = (self.path.length_m() / SAMPLE_M) as u32;
        let places = (0..=steps).map(|step| f64::from(step) * SAMPLE_M);
        let people: Vec<(f64, Pose)> = places.map(|along_m| (along_m, self.path.pose_at(along_m))).collect();
        let stretches: Vec<_> = tracks.into_iter().filter_map(|track| meet(map, track, &people)).collect();
        let usable = self.kind != PassageKind::Corner || stretches.is_empty();
        usable.then(|| CrossingZone { signals: self.signals(map, &stretches), stretches })
    }

    /// The lanes whose signals protect it: those of all traffic that goes straight over it, or if those are never all red
    /// together, those of the street that it crosses.
    fn signals(&self, map: &CityMap, stretches: &[(Stretch, Range<f64>)]) -> Vec<LaneId> {
        let Some(plan) = self.junction.and_then(|junction| map[junction].signals.as_ref()) else { return Vec::new() };
        let lanes = |straight_too: bool| -> Vec<LaneId> {
            let binds = |stretch: &&Stretch| {
                Some(map[map[stretch.lane].road].to) == self.junction
                    && stretch.exit.is_none_or(|exit| straight_too && map[exit].turn == Turn::Straight)
            };
            stretches.iter().map(|(stretch, _)| stretch).filter(binds).map(|stretch| stretch.lane).collect()
        };
        let has_turn =
            |lanes: &Vec<LaneId>| (0..plan.cycle_s() as u32).any(|second| all_red(map, lanes, second.into()));
        [lanes(true), lanes(false)].into_iter().find(has_turn).unwrap_or_default()
    }
}

/// Where a car on `track` would come too near to any of `people`, and to which of them.
fn meet(map: &CityMap, track: Track, people: &[(f64, Pose)]) -> Option<(Stretch, Range<f64>)> {
    let (lane, exit, before_m) = match track {
        Track::Lane(lane) => (lane, None, 0.0),
        Track::Connector(exit) => (map[exit].from, Some(exit), map[map[exit].from].path.length_m()),
    };
    let (path, middle) = (map.path(track), people[people.len() / 2].1.position);
    let near_m = people.len() as f64 * SAMPLE_M / 2.0 + NEAR_M;
    let nothing = f64::MAX..f64::MIN;
    let (mut driven_m, mut walked_m, mut along_m) = (nothing.clone(), nothing, 0.0);
    while along_m < path.length_m() + SAMPLE_M {
        let car = path.pose_at(along_m.min(path.length_m()));
        for (person_m, _) in people.iter().filter(|(_, person)| overlap(&car, person, PERSON, MARGIN_M)) {
            driven_m = driven_m.start.min(along_m)..along_m;
            walked_m = walked_m.start.min(*person_m)..walked_m.end.max(*person_m);
        }
        along_m += ((car.position - middle).norm() - near_m).max(SAMPLE_M);
    }
    let stretch =
        Stretch { lane, exit, from_m: before_m + driven_m.start - SAMPLE_M, to_m: before_m + driven_m.end + SAMPLE_M };
    (map[lane].drivable && driven_m.start <= driven_m.end).then_some((stretch, walked_m))
}
