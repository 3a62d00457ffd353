//! A route laid out for driving: its sections on one odometer, and a table by the metre that is looked up with no search.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::citymap::{ConnectorId, JunctionKind, LanePosition, Pose, Turn, Vec2, left_of};
use crate::limit::Limit;
use crate::sim::rounded;
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::city::{CORNERING_MPS2, City, DriveTurn, Section};
use crate::worlds::drive::weather::Conditions;

/// The course goes on this far past the destination, for a car that overshoots.
const RUN_OUT_M: f64 = 60.0;
/// A car whose centre is farther from the middle of the lane than this has left it.
pub const LANE_REACH_M: f64 = 1.5;

pub struct Course {
    pub sections: Vec<Section>,
    pub goal_m: f64,
    /// From the start of the first section to the end of the last.
    span_m: Range<f64>,
    /// There is a mark for each metre of that.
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DriveNextTurn {
    pub turn: DriveTurn,
    pub in_m: f64,
    /// The street that it leads into; empty if that has no name.
    pub street: String,
}

/// Where a car is on a course.
#[derive(Clone, Copy, Debug)]
pub struct CoursePosition {
    pub along_m: f64,
    pub left_m: f64,
    pub z: f64,
    pub in_lane: bool,
    /// How far from the middle still counts as in the lane. It is wide in a change of lane, and only ever narrows.
    pub reach_m: f64,
}

/// The sections that lead from `start_m` by `turns` to `end` and a little beyond, and where `end` lies on them.
pub fn lay_sections(city: &City, mut start_m: f64, turns: &[ConnectorId], end: LanePosition) -> (Vec<Section>, f64) {
    let mut sections = Vec::with_capacity(turns.len() + 2);
    for &turn in turns {
        sections.push(city.section(turn, start_m));
        start_m = sections[sections.len() - 1].end_m;
    }
    let furthest_m = city.map[end.lane].path.length_m() - HALF_LENGTH_M - 1.5;
    let goal_m = start_m + end.along_m.min(furthest_m).max(HALF_LENGTH_M + 0.5);
    let mut lane = end.lane;
    while start_m < goal_m + RUN_OUT_M {
        let exit = city.drivable_exits(lane).max_by(|&a, &b| city.appeal(a).total_cmp(&city.appeal(b)));
        let section = city.section(exit.expect("a drivable lane has an exit"), start_m);
        (lane, start_m) = (city.map[section.exit].to, section.end_m);
        sections.push(section);
    }
    (sections, goal_m)
}

pub fn section_at(sections: &[Section], along_m: f64) -> &Section {
    &sections[sections[1..].partition_point(|section| section.start_m <= along_m)]
}

impl Course {
    pub fn new(
        city: &City,
        conditions: &Conditions,
        sections: Vec<Section>,
        goal_m: f64,
        swing: Option<Swing>,
    ) -> Self {
        let span_m = sections[0].start_m..sections[sections.len() - 1].end_m;
        let metres = (span_m.end - span_m.start) as usize;
        let mark = |metre: usize| {
            let along_m = span_m.start + metre as f64;
            let section = section_at(&sections, along_m);
            let next_mps = city.map[city.map[section.exit].to].speed_limit_mps;
            let limit_mps = if along_m < section.line_m { section.limit_mps } else { section.limit_mps.min(next_mps) };
            let in_lane = section.pose(&city.map, along_m);
            Mark {
                pose: swing.map_or(in_lane, |swing| swing.bend(in_lane, along_m)),
                speed_mps: 0.0,
                limit_mps: limit_mps as f32,
            }
        };
        let mut marks: Vec<Mark> = (0..=metres).map(mark).collect();

        let sight_mps = conditions.sight_speed_mps();
        let mut speed_mps = sight_mps;
        for metre in (0..=metres).rev() {
            let [before, after] = [metre.saturating_sub(2), (metre + 2).min(metres)].map(|m| marks[m].pose.direction);
            let bend_mps = (CORNERING_MPS2 * 4.0 / (after - before).norm()).sqrt();
            let here_mps = bend_mps.min(marks[metre].limit_mps.into()) * conditions.speed_factor;
            speed_mps =
                (speed_mps * speed_mps + 1.5 * conditions.easy_braking_mps2).sqrt().min(here_mps).min(sight_mps);
            marks[metre].speed_mps = speed_mps as f32;
        }
        Self { sections, goal_m, span_m, marks }
    }

    #[inline]
    fn metre(&self, along_m: f64) -> usize {
        ((along_m - self.span_m.start) as u32 as usize).min(self.marks.len() - 2)
    }

    /// Past either end the course goes straight on.
    #[inline]
    pub fn pose(&self, along_m: f64) -> Pose {
        let metre = self.metre(along_m);
        let (from, to) = (&self.marks[metre].pose, &self.marks[metre + 1].pose);
        let share = along_m - self.span_m.start - metre as f64;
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

    /// Finds a car that is near `guess_m`. Going by the guess keeps it apart from other passes of the course.
    #[inline(always)]
    pub fn locate(&self, car: &Pose, guess_m: f64, reach_m: f64) -> CoursePosition {
        let near = self.pose(guess_m);
        let from_near: Vec2 = car.position - near.position;
        let (ahead_m, left_m) = (from_near.dot(&near.direction), near.direction.perp(&from_near));
        let in_lane = left_m.abs() <= reach_m && ahead_m.abs() < 2.0 && near.direction.dot(&car.direction) > 0.5;
        let reach_m = reach_m.at_most(left_m.abs() + 0.7).at_least(LANE_REACH_M);
        CoursePosition {
            reach_m,
            along_m: (guess_m + ahead_m.clamp(-2.0, 2.0)).at_least(self.span_m.start).at_most(self.span_m.end),
            left_m,
            z: near.z,
            in_lane,
        }
    }

    pub fn section(&self, along_m: f64) -> &Section {
        section_at(&self.sections, along_m)
    }

    /// The sections before the destination whose lines a car at `along_m` has yet to cross.
    pub fn lines_ahead(&self, along_m: f64) -> impl Iterator<Item = &Section> {
        let first = self.sections.partition_point(|section| section.line_ahead_m(along_m) < 0.0);
        self.sections[first..].iter().take_while(|section| section.line_m < self.goal_m)
    }

    pub fn next_turn(&self, city: &City, along_m: f64) -> Option<DriveNextTurn> {
        let first = self.sections.partition_point(|section| section.end_m < along_m);
        let mut ahead = self.sections[first..].iter().take_while(|section| section.line_m < self.goal_m);
        let section = ahead.find(|section| {
            city.map[section.exit].turn != Turn::Straight && city.map[section.junction].kind != JunctionKind::Joint
        })?;
        let exit = &city.map[section.exit];
        let in_m = rounded(section.line_ahead_m(along_m).max(0.0));
        Some(DriveNextTurn { turn: exit.turn.into(), in_m, street: city.street(exit.to).into() })
    }
}
