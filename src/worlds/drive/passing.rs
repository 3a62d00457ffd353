//! Passing a broken-down car, in the next lane or the oncoming one.

use std::ops::Range;
use std::sync::Arc;

use super::Drive;
use super::city::Stage;
use super::course::{Course, Swing};
use super::traffic::{Owner, Stretch};
use crate::citymap::CAR_LENGTH_M;
use crate::sim::Effects;

/// The gap to keep behind a broken-down car, from which there is room to steer round it.
pub const STANDOFF_M: f64 = 9.0;
/// The shortest and the longest way in which the car moves over by a lane, and the way in which it moves back.
const SWING_OUT_M: Range<f64> = 9.5..20.0;
const SWING_BACK_M: f64 = 12.0;
const OFFERED_FROM_M: f64 = 30.0;
/// The way is clear if nobody in the other lane would have to brake within this time.
const CLEAR_S: f64 = 4.0;
const STRAIGHT_RADIUS_M: f64 = 50.0;

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    car: usize,
    pub swing: Swing,
    /// The other lane, and the own one behind the obstruction.
    stretches: [Stretch; 2],
    pub is_clear: bool,
}

impl Drive {
    /// The lane that lies against a straight part of a stage's, and how far to the left it is.
    pub(super) fn lane_to_borrow(&self, stage: &Stage, part_m: Range<f64>) -> Option<(Stretch, f64)> {
        let (map, own) = (&self.city.map, &self.city.map[stage.lane]);
        let [from_m, to_m] = [part_m.start, part_m.end].map(|along_m| along_m - stage.start_m);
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

    /// `None` unless the car in the way is broken down, near, and has a lane beside it.
    pub(super) fn pass(&self) -> Option<Pass> {
        let leader = self.leader.filter(|leader| self.traffic.is_stalled(leader.car) && self.is_settled_in_lane())?;
        let (along_m, centre_m) = (self.place.along_m, leader.lead.touch_m + CAR_LENGTH_M);
        let (stage, out_m) = (self.trip.course.stage(centre_m), centre_m - 2.5);
        let from_m = along_m.max(out_m - SWING_OUT_M.end).max(stage.start_m);
        let back_m = centre_m + CAR_LENGTH_M;
        let fits = out_m - from_m >= SWING_OUT_M.start && centre_m - along_m < OFFERED_FROM_M;
        let (other, left_m) = self.lane_to_borrow(stage, from_m..back_m + SWING_BACK_M).filter(|_| fits)?;
        let behind_m = leader.lead.touch_m - 2.0 - stage.start_m;
        Some(Pass {
            car: leader.car,
            swing: Swing { out_m: [from_m, out_m], back_m: [back_m, back_m + SWING_BACK_M], left_m },
            stretches: [other, Stretch { lane: stage.lane, exit: None, from_m: behind_m, to_m: behind_m }],
            is_clear: self.traffic.is_clear(&other, CLEAR_S, false),
        })
    }

    /// Bends the course round the obstruction, and has the other traffic wait.
    pub(super) fn begin_pass(&mut self, pass: Pass) {
        let Course { stages, goal_m, .. } = &*self.trip.course;
        self.trip.course =
            Arc::new(Course::new(&self.city, &self.conditions, stages.clone(), *goal_m, Some(pass.swing)));
        for stretch in pass.stretches {
            self.traffic.close(stretch, Owner::Guest, 0.0);
        }
        self.traffic.stall_for(pass.car, 60.0);
        self.passing = Some(pass);
        self.leader = self.find_leader();
    }

    pub(super) fn follow_pass(&mut self, effects: &mut Effects) {
        let Some(pass) = self.passing else { return };
        if self.place.along_m > pass.swing.back_m[1] {
            effects.event("passed", "Passed the broken-down car.");
            self.end_pass();
        } else if !self.place.in_lane || !self.traffic.is_stalled(pass.car) {
            self.end_pass();
        }
    }

    pub(super) fn end_pass(&mut self) {
        if let Some(pass) = self.passing.take() {
            self.traffic.reopen(Owner::Guest, f64::MAX);
            self.traffic.stall_for(pass.car, 3.0);
        }
    }
}
