//! A lane map with the tables that driving needs at every step, worked out once and shared.

mod ground;
mod kerb;
mod passage;
mod section;
mod streets;
mod turns;

use std::ops::Range;
use std::sync::OnceLock;

use super::body::room_before;
use crate::citymap::{
    CAR_LENGTH_M, CityMap, Conflict, ConflictKind, ConnectorId, JunctionId, LaneId, LanePosition, Path, RoadClass,
    SignalState, SignalTiming, TrafficControl, Turn,
};
pub use kerb::Kerb;
pub use passage::{CrossingZone, PassageKind, Spot, Turnoff};
pub use section::{DriveControl, DriveTurn, LEFT_LAMP, RIGHT_LAMP, Section, Stretch};
use streets::Streets;
pub use turns::LaneNode;
use turns::open_turns;

/// The sideways acceleration at which bends are taken in the dry.
pub const CORNERING_MPS2: f64 = 2.2;
/// The length of lane that a queue's first car takes up, and that each further car does, gaps included.
const FIRST_CAR_M: f64 = 6.2;
pub const QUEUED_CAR_M: f64 = 6.8;
/// Centre to centre, cars that queue on one path keep at least this far apart, which is enough in the tightest bend.
pub const FOLLOWING_M: f64 = 6.0;
/// Only conflicts between these lengths are measured for their lag.
const SHARED_STRETCH_M: f64 = 16.0;
const LONGEST_STRETCH_M: f64 = 300.0;
const LONG_CONNECTOR_M: f64 = 30.0;
/// A car steers round another only where the lane bends less than this.
const STRAIGHT_RADIUS_M: f64 = 50.0;
const BEND_CELL_M: f64 = 4.0;
const BEND_BRAKING_MPS2: f64 = 1.0;

pub struct City {
    pub map: CityMap,
    lanes: Vec<LaneFacts>,
    /// By connector: the speed that allows for its bends, by cell. A short one has one speed throughout, and no cells.
    exit_speeds_mps: Vec<Vec<f32>>,
    /// By junction: its drivable incoming lanes.
    approaches: Vec<Vec<LaneId>>,
    /// Each connector's conflicts in turn, sorted by the other connector.
    meetings: Vec<Meeting>,
    /// The other connector of each meeting. Searching this list reads far less memory than searching the meetings.
    met: Vec<ConnectorId>,
    /// By connector: the index of its first meeting. A last entry marks the end.
    first_meetings: Vec<u32>,
    /// By lane: its signal, which the map would take four scattered reads to find.
    signals: Vec<Option<SignalTiming>>,
    turns: Vec<Vec<(ConnectorId, LaneNode)>>,
    /// Laid out on first use: a city with cars alone needs none of it.
    streets: OnceLock<Streets>,
}

/// A conflict between two drivable connectors.
#[derive(Debug)]
pub struct Meeting {
    pub conflict: Conflict,
    /// Worked out when two cars first meet there. For a whole city, that would take longer than the rest of its loading.
    lag_m: OnceLock<f64>,
}

struct LaneFacts {
    capacity: u32,
    /// The speed that allows for the bends ahead, by cell; empty if no bend is slower than the limit.
    bend_speeds_mps: Vec<f32>,
}

impl City {
    pub fn new(map: CityMap) -> Self {
        let facts = map.lanes.iter().map(|lane| LaneFacts {
            capacity: 1 + ((lane.path.length_m() - FIRST_CAR_M) / QUEUED_CAR_M) as u32,
            bend_speeds_mps: if lane.drivable { bend_speeds(&lane.path, lane.speed_limit_mps) } else { Vec::new() },
        });
        let mut approaches = vec![Vec::new(); map.junctions.len()];
        for &lane in map.drivable_lanes() {
            approaches[map[map[lane].road].to.index()].push(lane);
        }
        let (mut meetings, mut first_meetings) = (Vec::new(), vec![0]);
        for connector in &map.connectors {
            let conflicts =
                connector.conflicts.iter().filter(|conflict| connector.drivable && map[conflict.other].drivable);
            let meeting = |&conflict: &Conflict| Meeting { conflict, lag_m: OnceLock::new() };
            let first = meetings.len();
            meetings.extend(conflicts.map(meeting));
            meetings[first..].sort_unstable_by_key(|meeting| meeting.conflict.other);
            first_meetings.push(meetings.len() as u32);
        }
        let exit_speeds = map.connectors.iter().map(|connector| {
            let limit_mps = map[connector.from].speed_limit_mps.min(map[connector.to].speed_limit_mps);
            let varies = connector.drivable && connector.path.length_m() > LONG_CONNECTOR_M;
            if varies { bend_speeds(&connector.path, limit_mps) } else { Vec::new() }
        });
        Self {
            lanes: facts.collect(),
            exit_speeds_mps: exit_speeds.collect(),
            approaches,
            met: meetings.iter().map(|meeting| meeting.conflict.other).collect(),
            meetings,
            first_meetings,
            signals: (0..map.lanes.len()).map(|lane| map.signal_timing(LaneId::new(lane))).collect(),
            turns: open_turns(&map),
            streets: OnceLock::new(),
            map,
        }
    }

    #[inline]
    pub fn streets(&self) -> &Streets {
        self.streets.get_or_init(|| Streets::new(&self.map))
    }

    /// How many cars can queue wholly on a lane.
    pub fn capacity(&self, lane: LaneId) -> u32 {
        self.lanes[lane.index()].capacity
    }

    pub fn approaches(&self, junction: JunctionId) -> &[LaneId] {
        &self.approaches[junction.index()]
    }

    pub fn meeting(&self, own: ConnectorId, other: ConnectorId) -> Option<&Meeting> {
        let [first, end] = [own.index(), own.index() + 1].map(|index| self.first_meetings[index] as usize);
        Some(&self.meetings[first + self.met[first..end].binary_search(&other).ok()?])
    }

    /// A car on `own` cannot touch the other while it is at least this much less far into its connector than that is
    /// into its own. It lets cars share a long stretch, such as a roundabout, where waiting for all of it would jam.
    pub fn lag_m(&self, own: ConnectorId, Meeting { conflict, lag_m }: &Meeting) -> f64 {
        *lag_m.get_or_init(|| measure_lag_m(&self.map[own].path, &self.map[conflict.other].path, conflict))
    }

    /// The signal at the end of a section's lane, if it has one.
    #[inline]
    pub fn signal(&self, section: &Section, time_s: f64) -> Option<SignalState> {
        Some(section.has_signal().then(|| self.signals[section.lane.index()])??.state(time_s))
    }

    /// The dry speed for a place on the lane of `section`: its limit, or less in and before a bend.
    #[inline]
    pub fn lane_speed_mps(&self, section: &Section, along_m: f64) -> f64 {
        if !section.has_bends {
            return section.limit_mps;
        }
        let cell = ((along_m - section.start_m) / BEND_CELL_M) as usize;
        self.lanes[section.lane.index()].bend_speeds_mps.get(cell).map_or(section.limit_mps, |&speed| speed.into())
    }

    /// The dry speed for a place on the connector of `section`.
    #[inline]
    pub fn exit_speed_mps(&self, section: &Section, along_m: f64) -> f64 {
        if !section.has_bends {
            return section.exit_speed_mps;
        }
        let cell = ((along_m - section.line_m) / BEND_CELL_M) as usize;
        self.exit_speeds_mps[section.exit.index()].get(cell).map_or(section.exit_speed_mps, |&speed| speed.into())
    }

    pub fn section(&self, exit: ConnectorId, start_m: f64) -> Section {
        let connector = &self.map[exit];
        let lane = &self.map[connector.from];
        let line_m = start_m + lane.path.length_m();
        Section {
            lane: connector.from,
            node: connector.from.into(),
            exit,
            junction: connector.junction,
            control: self.map[lane.road].control,
            has_bends: !self.lanes[connector.from.index()].bend_speeds_mps.is_empty()
                || !self.exit_speeds_mps[exit.index()].is_empty(),
            start_m,
            line_m,
            end_m: line_m + connector.path.length_m(),
            limit_mps: lane.speed_limit_mps,
            exit_speed_mps: connector.speed_mps,
        }
    }

    /// The connectors that a car may take from `lane` if it has begun no banned run. A drivable lane has at least one.
    pub fn drivable_exits(&self, lane: LaneId) -> impl Iterator<Item = ConnectorId> + Clone {
        self.exits(lane.into())
    }

    pub fn exits(&self, node: LaneNode) -> impl Iterator<Item = ConnectorId> + Clone {
        self.turns[node.index()].iter().map(|(exit, _)| *exit)
    }

    /// Where `exit` leads from `node`; `None` if it is banned from there.
    pub fn node_after(&self, node: LaneNode, exit: ConnectorId) -> Option<LaneNode> {
        self.turns[node.index()].iter().find(|turn| turn.0 == exit).map(|(_, next)| *next)
    }

    /// The conflicts of `exit` with the paths that cross it from lanes that have red while it has green.
    pub fn red_light_conflicts(&self, exit: ConnectorId) -> impl Iterator<Item = &Conflict> {
        let control = |exit: ConnectorId| self.map[self.map[self.map[exit].from].road].control;
        self.map[exit].conflicts.iter().filter(move |conflict| {
            let theirs = &self.map[conflict.other];
            // In a merge a car could end up ahead of one that is ahead of it in the next lane's queue.
            conflict.kind == ConflictKind::Cross
                && theirs.to != self.map[exit].to
                && theirs.drivable
                && matches!([control(exit), control(conflict.other)], [TrafficControl::Signal { group: own }, TrafficControl::Signal { group }] if own != group)
        })
    }

    /// How likely a car with nowhere to go is to take an exit: mostly straight on, and seldom into a yard or back.
    pub fn appeal(&self, exit: ConnectorId) -> f64 {
        let connector = &self.map[exit];
        let of_turn = match connector.turn {
            Turn::Straight => 2.0,
            Turn::Left | Turn::Right => 1.0,
            Turn::UTurn => 0.05,
        };
        let minor = self.map[self.map[connector.to].road].class < RoadClass::Residential;
        if minor { of_turn / 5.0 } else { of_turn }
    }

    /// The place on `side` that is level with `here`, if the two lanes lie against each other there.
    pub fn beside(&self, here: LanePosition, side: LaneId) -> Option<LanePosition> {
        let level = self.map[side].path.project(self.map.pose(here).position);
        let apart_m = (self.map[here.lane].width_m + self.map[side].width_m) / 2.0;
        ((level.distance_m - apart_m).abs() < 0.5).then_some(LanePosition { lane: side, along_m: level.along_m })
    }

    /// The lane that lies against a straight part of a section's, and how far to the left it is.
    pub fn lane_to_borrow(&self, section: &Section, part_m: Range<f64>) -> Option<(Stretch, f64)> {
        let (map, own) = (&self.map, &self.map[section.lane]);
        let [from_m, to_m] = [part_m.start, part_m.end].map(|along_m| along_m - section.start_m);
        let mut places_m = (0..=((to_m - from_m) / 4.0) as u32).map(|step| from_m + 4.0 * f64::from(step));
        if places_m.any(|along_m| own.path.curvature_at(along_m).abs() > 1.0 / STRAIGHT_RADIUS_M) {
            return None;
        }
        let oncoming = map[own.road].opposite.and_then(|opposite| map[opposite].lanes.last().copied());
        let [offside, kerbside] =
            if map.side.kerb_sign() < 0.0 { [own.left, own.right] } else { [own.right, own.left] };
        [offside, kerbside, oncoming].into_iter().flatten().find_map(|lane| {
            let ends = [from_m, to_m].map(|along_m| own.path.pose_at(along_m));
            let [from, to] = ends.map(|pose| map[lane].path.project(pose.position));
            let apart_m = (own.width_m + map[lane].width_m) / 2.0;
            let side = ends[0].direction.perp(&(map[lane].path.pose_at(from.along_m).position - ends[0].position));
            let (from_m, to_m) =
                (from.along_m.min(to.along_m) - CAR_LENGTH_M - 2.0, from.along_m.max(to.along_m) + CAR_LENGTH_M);
            let lies_against = [from, to].iter().all(|level| (level.distance_m - apart_m).abs() < 0.5);
            lies_against.then_some((Stretch { lane, exit: None, from_m, to_m }, apart_m.copysign(side)))
        })
    }

    pub fn street(&self, lane: LaneId) -> &str {
        &self.map[self.map[lane].road].name
    }

    /// The name of a lane's street, for use in a sentence.
    pub fn street_in_words(&self, lane: LaneId) -> &str {
        Some(self.street(lane)).filter(|name| !name.is_empty()).unwrap_or("an unnamed street")
    }
}

fn measure_lag_m(own: &Path, theirs: &Path, conflict: &Conflict) -> f64 {
    let (from_m, range_m) = (conflict.own.start_m, conflict.own.end_m - conflict.own.start_m);
    let their_range_m = conflict.theirs.end_m - conflict.theirs.start_m;
    let whole_m = conflict.theirs.end_m - from_m;
    match conflict.kind {
        ConflictKind::Diverge if range_m.max(their_range_m) < SHARED_STRETCH_M => return FOLLOWING_M,
        _ if !(SHARED_STRETCH_M..LONGEST_STRETCH_M).contains(&range_m.max(their_range_m)) => return whole_m,
        _ => {}
    }
    let lags_m = (0..=their_range_m as u32).filter_map(|metre| {
        let their_m = conflict.theirs.start_m + f64::from(metre);
        let room_m = room_before(&theirs.pose_at(their_m), range_m, 0.3, |ahead_m| own.pose_at(from_m + ahead_m))?;
        // The other car may be up to a metre past this sample.
        Some(their_m + 1.0 - (from_m + room_m))
    });
    lags_m.max_by(f64::total_cmp).map_or(whole_m, |lag_m| lag_m.min(whole_m))
}

fn bend_speeds(path: &Path, limit_mps: f64) -> Vec<f32> {
    if path.points().len() == 2 {
        return Vec::new();
    }
    let mut speeds = vec![0.0; (path.length_m() / BEND_CELL_M) as usize + 1];
    let mut speed_mps = limit_mps;
    for (cell, speed) in speeds.iter_mut().enumerate().rev() {
        let curvature = path.curvature_at((cell as f64 + 0.5) * BEND_CELL_M).abs();
        let braking_mps = (speed_mps * speed_mps + 2.0 * BEND_BRAKING_MPS2 * BEND_CELL_M).sqrt();
        speed_mps = (CORNERING_MPS2 / curvature).sqrt().min(braking_mps).min(limit_mps);
        *speed = speed_mps as f32;
    }
    if speeds.iter().all(|&speed| speed == limit_mps as f32) { Vec::new() } else { speeds }
}
