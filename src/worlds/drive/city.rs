//! A lane map with the tables that driving needs at every step, worked out once and shared.

use std::sync::OnceLock;

use crate::citymap::{
    CityMap, Conflict, ConflictKind, ConnectorId, Control, JunctionId, LaneId, LanePosition, Path, Pose, RoadClass,
    SignalState, SignalTiming, Turn,
};

use super::body::{HALF_LENGTH_M, room_before};
use super::streets::Streets;

/// The sideways acceleration at which bends are taken in the dry.
pub const CORNERING_MPS2: f64 = 2.2;
/// A queue's first car with its distance from the line, and each further car with its gap, with some slack.
const FIRST_CAR_M: f64 = 6.2;
pub const QUEUED_CAR_M: f64 = 6.8;
/// Centre to centre, cars that queue on one path keep at least this far apart, which is enough in the tightest bend.
pub const FOLLOWING_M: f64 = 6.0;
/// Only conflicts between these lengths are measured for their lag.
const SHARED_STRETCH_M: f64 = 16.0;
const LONGEST_STRETCH_M: f64 = 300.0;
/// The indicators, as in a frame's `lamps`.
pub const LEFT_LAMP: u8 = 2;
pub const RIGHT_LAMP: u8 = 4;
const LONG_CONNECTOR_M: f64 = 30.0;
const BEND_CELL_M: f64 = 4.0;
const BEND_BRAKING_MPS2: f64 = 1.0;

pub struct City {
    pub map: CityMap,
    lanes: Vec<LaneFacts>,
    /// By connector, as for a lane; empty for a short one, which has one speed throughout.
    exit_speeds_mps: Vec<Vec<f32>>,
    /// By junction: its drivable incoming lanes.
    approaches: Vec<Vec<LaneId>>,
    /// Each connector's conflicts in turn, sorted by the other connector.
    meetings: Vec<Meeting>,
    /// Those other connectors alone. Most searches find nothing, and so read little.
    met: Vec<ConnectorId>,
    /// By connector, and one more: where its own begin.
    first_meetings: Vec<u32>,
    /// By lane. In the map, a lane's signal is four scattered reads away.
    signals: Vec<Option<SignalTiming>>,
    /// Laid out on first use: a city with cars alone needs none of it.
    streets: OnceLock<Streets>,
}

/// A conflict, and how closely one car may trail another through it.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    pub conflict: Conflict,
    /// A car cannot touch the other while it is at least this much less far into its connector than that is into its
    /// own. It lets cars share a long stretch, such as a roundabout, where waiting for all of it to clear would jam.
    pub lag_m: f64,
}

struct LaneFacts {
    capacity: u32,
    /// The speed that allows for the bends ahead, by cell; empty if no bend is slower than the limit.
    bend_speeds_mps: Vec<f32>,
}

/// A lane and the connector by which a car leaves it, placed on that car's odometer.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub lane: LaneId,
    pub exit: ConnectorId,
    pub junction: JunctionId,
    pub control: Control,
    /// Whether the speed varies along the lane or the connector.
    has_bends: bool,
    pub start_m: f64,
    /// The end of the lane, which is the stop line.
    pub line_m: f64,
    pub end_m: f64,
    pub limit_mps: f64,
    pub exit_speed_mps: f64,
}

impl Stage {
    /// From the front bumper of a car whose centre is at `along_m`.
    pub fn line_ahead_m(&self, along_m: f64) -> f64 {
        self.line_m - HALF_LENGTH_M - along_m
    }

    pub fn has_signal(&self) -> bool {
        matches!(self.control, Control::Signal { .. })
    }

    pub fn pose(&self, map: &CityMap, along_m: f64) -> Pose {
        if along_m <= self.line_m {
            map[self.lane].path.pose_at(along_m - self.start_m)
        } else {
            map[self.exit].path.pose_at(along_m - self.line_m)
        }
    }

    /// The indicator that a car at `along_m` shows.
    pub fn indicator(&self, map: &CityMap, along_m: f64) -> u8 {
        if self.line_ahead_m(along_m) > 30.0 {
            return 0;
        }
        match map[self.exit].turn {
            Turn::Straight => 0,
            Turn::Left => LEFT_LAMP,
            Turn::UTurn if map.side.kerb_sign() < 0.0 => LEFT_LAMP,
            Turn::Right | Turn::UTurn => RIGHT_LAMP,
        }
    }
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
            let meeting = |&conflict: &Conflict| Meeting {
                conflict,
                lag_m: lag_m(&connector.path, &map[conflict.other].path, &conflict),
            };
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
            streets: OnceLock::new(),
            map,
        }
    }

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

    /// The signal at the end of a stage's lane, if it has one.
    pub fn signal(&self, stage: &Stage, time_s: f64) -> Option<SignalState> {
        Some(stage.has_signal().then(|| self.signals[stage.lane.index()])??.state(time_s))
    }

    /// The dry speed for a place on the lane of `stage`: its limit, or less in and before a bend.
    pub fn lane_speed_mps(&self, stage: &Stage, along_m: f64) -> f64 {
        if !stage.has_bends {
            return stage.limit_mps;
        }
        let cell = ((along_m - stage.start_m) / BEND_CELL_M) as usize;
        self.lanes[stage.lane.index()].bend_speeds_mps.get(cell).map_or(stage.limit_mps, |&speed| speed.into())
    }

    /// The same for a place on its connector.
    pub fn exit_speed_mps(&self, stage: &Stage, along_m: f64) -> f64 {
        if !stage.has_bends {
            return stage.exit_speed_mps;
        }
        let cell = ((along_m - stage.line_m) / BEND_CELL_M) as usize;
        self.exit_speeds_mps[stage.exit.index()].get(cell).map_or(stage.exit_speed_mps, |&speed| speed.into())
    }

    pub fn stage(&self, exit: ConnectorId, start_m: f64) -> Stage {
        let connector = &self.map[exit];
        let lane = &self.map[connector.from];
        let line_m = start_m + lane.path.length_m();
        Stage {
            lane: connector.from,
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

    /// A drivable lane has at least one.
    pub fn drivable_exits(&self, lane: LaneId) -> impl Iterator<Item = ConnectorId> + Clone {
        self.map[lane].exits.iter().copied().filter(|&exit| self.map[self.map[exit].to].drivable)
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

    pub fn street(&self, lane: LaneId) -> &str {
        &self.map[self.map[lane].road].name
    }
}

fn lag_m(own: &Path, theirs: &Path, conflict: &Conflict) -> f64 {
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
