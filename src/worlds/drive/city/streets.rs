//! What lies beside the lanes: room to cycle and to park, pavements, and the ways between pavements.
//!
//! A map has only lanes and tags, so all of this is fitted into the free ground between lanes and buildings.

use super::ground::Ground;
use super::kerb::{Kerb, PAST_LINE_M};
use super::passage::{Passage, PassageKind, Pavement, Spot, Turnoff};
use crate::citymap::{Boxes, CityMap, Crossing, JunctionId, JunctionKind, LaneId, Path, Pose, Road, RoadId, Vec2};
use crate::worlds::drive::body::REACH_M;

/// A parking place is this long.
const BAY_M: f64 = 6.0;
/// Nobody parks this near to a crossing.
const CLEAR_OF_CROSSING_M: f64 = 6.0;
/// Pavements whose ends are this near are joined round the corner.
const CORNER_M: f64 = 16.0;
/// A shorter street has no place at which people cross mid-block.
const SHORTEST_BLOCK_M: f64 = 36.0;

#[derive(Default)]
pub struct Streets {
    pub kerbs: Vec<Kerb>,
    pub pavements: Vec<Pavement>,
    pub passages: Vec<Passage>,
    pub bays: Vec<Bay>,
    /// By lane: the kerb that cyclists keep to.
    riding: Vec<Option<u32>>,
    /// By lane: the way across it that begins behind a parked van.
    blind_spots: Vec<Option<Turnoff>>,
    bay_index: Boxes<usize>,
}

pub struct Bay {
    pub pose: Pose,
    /// From 0 to 99. It holds a car if this is below `drive.parked_percent`.
    pub rank: u8,
    pub is_van: bool,
}

impl Streets {
    pub fn new(map: &CityMap) -> Self {
        let lanes = map.lanes.len();
        let mut streets = Self { riding: vec![None; lanes], blind_spots: vec![None; lanes], ..Self::default() };
        let mut mapped = vec![Vec::new(); map.roads.len()];
        let first_of = |road: RoadId| map[road].opposite.map_or(road, |opposite| opposite.min(road));
        map.crossings.iter().for_each(|crossing| mapped[first_of(crossing.road).index()].push(crossing));
        let (mut corners, mut ground) = (vec![Vec::new(); map.junctions.len()], Ground::new(map));
        for (index, road) in map.roads.iter().enumerate() {
            let is_driven = |road: &Road| road.lanes.iter().any(|&lane| map[lane].drivable);
            let driven = is_driven(road) || road.opposite.is_some_and(|opposite| is_driven(&map[opposite]));
            if driven && first_of(RoadId::new(index)).index() == index {
                streets.add_street(&mut ground, road, &mapped[index], &mut corners);
            }
        }
        corners.iter().for_each(|ends| streets.join_corners(ends));
        streets.bay_index = Boxes::new(streets.bays.iter().map(|bay| [bay.pose.position; 2]).zip(0..));
        streets
    }

    pub fn riding_kerb(&self, lane: LaneId) -> Option<&Kerb> {
        Some(&self.kerbs[self.riding[lane.index()]? as usize])
    }

    pub fn blind_spot(&self, lane: LaneId) -> Option<Turnoff> {
        self.blind_spots[lane.index()]
    }

    /// The parked cars that could reach into the box that two points span, in no particular order.
    pub fn parked(&self, a: Vec2, b: Vec2, reach_m: f64, percent: u32) -> impl Iterator<Item = (usize, &Pose)> {
        let margin = Vec2::repeat(reach_m + REACH_M / 2.0);
        let ids = self.bay_index.within(a.inf(&b) - margin, a.sup(&b) + margin).copied();
        ids.filter(move |&id| u32::from(self.bays[id].rank) < percent).map(|id| (id, &self.bays[id].pose))
    }

    fn add_street(&mut self, ground: &mut Ground, road: &Road, mapped: &[&Crossing], corners: &mut [Vec<Spot>]) {
        let (map, kerbs) = (ground.map, Kerb::both(ground, road));
        let pavements = [0, 1].map(|side| {
            let path = kerbs[side].walking_line(ground)?;
            let (pavement, own) = (self.pavements.len(), &map[map[kerbs[side].lane].road]);
            let inset_m = PAST_LINE_M.min(path.length_m() / 2.0);
            for (junction, along_m) in [(own.from, inset_m), (own.to, path.length_m() - inset_m)] {
                corners[junction.index()].push(Spot { pavement, along_m });
            }
            self.pavements.push(Pavement { path, turnoffs: Vec::new() });
            Some(pavement)
        });
        let first_passage = self.passages.len();
        if let [Some(near), Some(far)] = pavements {
            for (along_m, kind, junction) in crossing_places(map, road, &kerbs[0], mapped) {
                let across = Passage::across(map, &kerbs, along_m, [near, far], &self.pavements, kind, junction);
                across.into_iter().for_each(|passage| self.add_passage(passage));
            }
        }
        for (end, kerb) in kerbs.into_iter().enumerate() {
            self.add_bays(map, &kerb, end, first_passage);
            if kerb.is_for_riding() {
                self.riding[kerb.lane.index()] = Some(self.kerbs.len() as u32);
            }
            self.kerbs.extend(Some(kerb).filter(Kerb::has_strips));
        }
    }

    fn add_passage(&mut self, passage: Passage) {
        for (end, spot) in passage.ends.iter().enumerate() {
            self.pavements[spot.pavement].turnoffs.push(Turnoff { passage: self.passages.len(), end });
        }
        self.passages.push(passage);
    }

    /// Lays the bays out from the mid-block crossing, so that it passes between two of them.
    fn add_bays(&mut self, map: &CityMap, kerb: &Kerb, end: usize, first_passage: usize) {
        let Some(left_m) = kerb.parking_left_m() else { return };
        let path = &map[kerb.lane].path;
        let level_m = |id: usize| path.project(self.passages[id].path.points()[1 + end].xy()).along_m;
        let (mid_block, others): (Vec<usize>, Vec<usize>) =
            (first_passage..self.passages.len()).partition(|&id| self.passages[id].kind == PassageKind::MidBlock);
        let origin_m = mid_block.first().map_or(kerb.run_m.start, |&id| level_m(id));
        let crossings_m: Vec<f64> = others.into_iter().map(level_m).collect();
        let [first, last] = [kerb.run_m.start, kerb.run_m.end].map(|along_m| (along_m - origin_m) / BAY_M);
        for slot in first.ceil() as i32..last.floor() as i32 {
            let along_m = origin_m + (f64::from(slot) + 0.5) * BAY_M;
            if crossings_m.iter().any(|crossing_m| (crossing_m - along_m).abs() < CLEAR_OF_CROSSING_M) {
                continue;
            }
            let hiding = mid_block.first().filter(|_| slot == -1);
            if let Some(&passage) = hiding {
                self.blind_spots[kerb.lane.index()] = Some(Turnoff { passage, end });
            }
            let (on_lane, luck) =
                (path.pose_at(along_m), xxhash_rust::xxh3::xxh3_64(&(self.bays.len() as u64).to_le_bytes()));
            self.bays.push(Bay {
                pose: Pose { position: on_lane.beside(left_m).xy(), ..on_lane },
                rank: if hiding.is_some() { 0 } else { (luck % 100) as u8 },
                is_van: hiding.is_some(),
            });
        }
    }

    fn join_corners(&mut self, ends: &[Spot]) {
        for (index, &from) in ends.iter().enumerate() {
            for &to in ends[..index].iter().filter(|to| to.pavement != from.pavement) {
                let points =
                    [from, to].map(|spot| self.pavements[spot.pavement].path.pose_at(spot.along_m).beside(0.0));
                if let Some(path) = Path::new(points.into()).filter(|path| path.length_m() < CORNER_M) {
                    self.add_passage(Passage::new(path, [from, to], PassageKind::Corner, None));
                }
            }
        }
    }
}

/// Where along a street's first lane people cross: where it is mapped, at its corners, and once mid-block.
fn crossing_places(
    map: &CityMap,
    road: &Road,
    kerb: &Kerb,
    mapped: &[&Crossing],
) -> Vec<(f64, PassageKind, Option<JunctionId>)> {
    let path = &map[kerb.lane].path;
    let end_m = |junction| if junction == road.to { path.length_m() + PAST_LINE_M } else { -PAST_LINE_M };
    let mut places: Vec<_> = mapped
        .iter()
        .map(|crossing| {
            let along_m = crossing.junction.map_or_else(|| path.project(crossing.path.start().position).along_m, end_m);
            (along_m, crossing.kind.into(), crossing.junction)
        })
        .collect();
    let is_corner = |junction: &JunctionId| {
        matches!(map[*junction].kind, JunctionKind::Priority | JunctionKind::AllWayStop | JunctionKind::Signals)
    };
    let corners = [road.from, road.to].into_iter().filter(is_corner);
    let middle_m = (kerb.run_m.start + kerb.run_m.end) / 2.0;
    let mid_block = (kerb.run_m.end - kerb.run_m.start > SHORTEST_BLOCK_M).then_some(middle_m);
    let implied = corners.map(|junction| (end_m(junction), PassageKind::Unmarked, Some(junction)));
    for place in implied.chain(mid_block.map(|along_m| (along_m, PassageKind::MidBlock, None))) {
        if places.iter().all(|other| (other.0 - place.0).abs() > 2.0 * CLEAR_OF_CROSSING_M) {
            places.push(place);
        }
    }
    places
}
