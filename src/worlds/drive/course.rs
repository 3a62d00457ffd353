//! A route laid out for driving: its stages on one odometer, and a table by the metre that is looked up with no search.

use super::body::HALF_LENGTH_M;
use super::city::{CORNERING_MPS2, City, Stage};
use super::view::{DriveNextTurn, DriveTurn, Point};
use super::weather::Conditions;
use crate::citymap::{ConnectorId, JunctionKind, LanePosition, Pose, Turn, Vec2, left_of};
use crate::sim::{rounded, rounded_point};

/// The course goes on this far past the destination, for a car that overshoots.
const RUN_OUT_M: f64 = 60.0;
/// A car whose centre is farther from the middle of the lane than this has left it.
pub const LANE_REACH_M: f64 = 1.5;
/// From seeing something to braking for it.
const REACTION_S: f64 = 0.8;

pub struct Course {
    pub stages: Vec<Stage>,
    pub goal_m: f64,
    /// One for each metre from the start of the first stage.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy)]
struct Mark {
    pose: Pose,
    /// The speed that allows for the limits, the weather and the bends ahead.
    speed_mps: f32,
    limit_mps: f32,
}

/// A stretch on which a course runs to one side of its lane.
#[derive(Clone, Copy, Debug)]
pub struct Swing {
    /// Where it begins and finishes moving out, and moving back.
    pub out_m: [f64; 2],
    pub back_m: [f64; 2],
    pub left_m: f64,
}

impl Swing {
    fn left_at_m(&self, along_m: f64) -> f64 {
        let eased = |[from_m, to_m]: [f64; 2]| {
            let share = ((along_m - from_m) / (to_m - from_m)).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        };
        self.left_m * (eased(self.out_m) - eased(self.back_m))
    }

    fn bend(&self, pose: Pose, along_m: f64) -> Pose {
        let (left, slope) = (left_of(pose.direction), self.left_at_m(along_m + 0.5) - self.left_at_m(along_m - 0.5));
        let direction = (pose.direction + left * slope).normalize();
        Pose { position: pose.position + left * self.left_at_m(along_m), direction, ..pose }
    }
}

/// Where a car is on a course.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub along_m: f64,
    pub left_m: f64,
    pub z: f64,
    pub in_lane: bool,
    /// How far from the middle still counts as in the lane. It is wide in a change of lane, and only ever narrows.
    pub reach_m: f64,
}

/// The stages that lead from `start_m` by `turns` to `end` and a little beyond, and where `end` lies on them.
pub fn lay_stages(city: &City, mut start_m: f64, turns: &[ConnectorId], end: LanePosition) -> (Vec<Stage>, f64) {
    let mut stages = Vec::with_capacity(turns.len() + 2);
    for &turn in turns {
        stages.push(city.stage(turn, start_m));
        start_m = stages[stages.len() - 1].end_m;
    }
    let furthest_m = city.map[end.lane].path.length_m() - HALF_LENGTH_M - 1.5;
    let goal_m = start_m + end.along_m.min(furthest_m).max(HALF_LENGTH_M + 0.5);
    let mut lane = end.lane;
    while start_m < goal_m + RUN_OUT_M {
        let exit = city.drivable_exits(lane).max_by(|&a, &b| city.appeal(a).total_cmp(&city.appeal(b)));
        let stage = city.stage(exit.expect("a drivable lane has an exit"), start_m);
        (lane, start_m) = (city.map[stage.exit].to, stage.end_m);
        stages.push(stage);
    }
    (stages, goal_m)
}

/// The corners of the line that `stages` follow between two places on their odometer.
pub fn outline(city: &City, stages: &[Stage], from_m: f64, to_m: f64) -> Vec<Point> {
    let at = |along_m: f64| stage_at(stages, along_m).pose(&city.map, along_m).beside(0.0);
    let paths = stages.iter().flat_map(|s| [(s.start_m, &city.map[s.lane].path), (s.line_m, &city.map[s.exit].path)]);
    let corners = paths.flat_map(|(start_m, path)| {
        let placed = path.points().iter().zip(path.distances_m()).skip(1);
        placed.filter(move |(_, into_m)| (from_m..to_m).contains(&(start_m + *into_m))).map(|(point, _)| *point)
    });
    let mut points: Vec<Point> = [at(from_m)].into_iter().chain(corners).chain([at(to_m)]).map(rounded_point).collect();
    points.dedup();
    points
}

fn stage_at(stages: &[Stage], along_m: f64) -> &Stage {
    &stages[stages[1..].partition_point(|stage| stage.start_m <= along_m)]
}

impl From<Turn> for DriveTurn {
    fn from(turn: Turn) -> Self {
        match turn {
            Turn::Straight => Self::Straight,
            Turn::Left => Self::Left,
            Turn::Right => Self::Right,
            Turn::UTurn => Self::UTurn,
        }
    }
}

impl Course {
    pub fn new(city: &City, conditions: &Conditions, stages: Vec<Stage>, goal_m: f64, swing: Option<Swing>) -> Self {
        let origin_m = stages[0].start_m;
        let metres = (stages[stages.len() - 1].end_m - origin_m) as usize;
        let mark = |metre: usize| {
            let along_m = origin_m + metre as f64;
            let stage = stage_at(&stages, along_m);
            let next_mps = city.map[city.map[stage.exit].to].speed_limit_mps;
            let limit_mps = if along_m < stage.line_m { stage.limit_mps } else { stage.limit_mps.min(next_mps) };
            let in_lane = stage.pose(&city.map, along_m);
            Mark {
                pose: swing.map_or(in_lane, |swing| swing.bend(in_lane, along_m)),
                speed_mps: 0.0,
                limit_mps: limit_mps as f32,
            }
        };
        let mut marks: Vec<Mark> = (0..=metres).map(mark).collect();

        // The speed from which firm braking stops the car within what the driver can see.
        let firm_mps = conditions.hardest_braking_mps2 / 2.0 * REACTION_S;
        let sight_mps = (firm_mps * firm_mps + conditions.hardest_braking_mps2 * conditions.sight_m).sqrt() - firm_mps;
        let mut speed_mps = sight_mps;
        for metre in (0..=metres).rev() {
            let [before, after] = [metre.saturating_sub(2), (metre + 2).min(metres)].map(|m| marks[m].pose.direction);
            let bend_mps = (CORNERING_MPS2 * 4.0 / (after - before).norm()).sqrt();
            let here_mps = bend_mps.min(marks[metre].limit_mps.into()) * conditions.speed_factor;
            speed_mps =
                (speed_mps * speed_mps + 1.5 * conditions.easy_braking_mps2).sqrt().min(here_mps).min(sight_mps);
            marks[metre].speed_mps = speed_mps as f32;
        }
        Self { stages, goal_m, marks }
    }

    #[inline]
    fn metre(&self, along_m: f64) -> usize {
        ((along_m - self.stages[0].start_m) as usize).min(self.marks.len() - 2)
    }

    /// Past either end the course goes straight on.
    #[inline]
    pub fn pose(&self, along_m: f64) -> Pose {
        let metre = self.metre(along_m);
        let (from, to) = (&self.marks[metre].pose, &self.marks[metre + 1].pose);
        let share = along_m - self.stages[0].start_m - metre as f64;
        let direction = from.direction + (to.direction - from.direction) * share.clamp(0.0, 1.0);
        Pose { position: from.position + (to.position - from.position) * share, z: from.z, direction }
    }

    #[inline]
    pub fn speed_mps(&self, along_m: f64) -> f64 {
        self.marks[self.metre(along_m)].speed_mps.into()
    }

    #[inline]
    pub fn limit_mps(&self, along_m: f64) -> f64 {
        self.marks[self.metre(along_m)].limit_mps.into()
    }

    /// The place of a car that is near `guess_m`. Going by the guess keeps it apart from other passes of the course.
    #[inline]
    pub fn place(&self, car: &Pose, guess_m: f64, reach_m: f64) -> Place {
        let near = self.pose(guess_m);
        let from_near: Vec2 = car.position - near.position;
        let (ahead_m, left_m) = (from_near.dot(&near.direction), near.direction.perp(&from_near));
        let in_lane = left_m.abs() <= reach_m && ahead_m.abs() < 2.0 && near.direction.dot(&car.direction) > 0.5;
        let ends_m = (self.stages[0].start_m, self.stages[self.stages.len() - 1].end_m);
        let reach_m = reach_m.min(left_m.abs() + 0.7).max(LANE_REACH_M);
        Place {
            reach_m,
            along_m: (guess_m + ahead_m.clamp(-2.0, 2.0)).max(ends_m.0).min(ends_m.1),
            left_m,
            z: near.z,
            in_lane,
        }
    }

    pub fn stage(&self, along_m: f64) -> &Stage {
        stage_at(&self.stages, along_m)
    }

    /// The stages before the destination whose lines a car at `along_m` has yet to cross.
    pub fn lines_ahead(&self, along_m: f64) -> impl Iterator<Item = &Stage> {
        let first = self.stages.partition_point(|stage| stage.line_ahead_m(along_m) < 0.0);
        self.stages[first..].iter().take_while(|stage| stage.line_m < self.goal_m)
    }

    pub fn next_turn(&self, city: &City, along_m: f64) -> Option<DriveNextTurn> {
        let first = self.stages.partition_point(|stage| stage.end_m < along_m);
        let mut ahead = self.stages[first..].iter().take_while(|stage| stage.line_m < self.goal_m);
        let stage = ahead.find(|stage| {
            city.map[stage.exit].turn != Turn::Straight && city.map[stage.junction].kind != JunctionKind::Joint
        })?;
        let exit = &city.map[stage.exit];
        let in_m = rounded(stage.line_ahead_m(along_m).max(0.0));
        Some(DriveNextTurn { turn: exit.turn.into(), in_m, street: city.street(exit.to).into() })
    }
}
