//! Passing a broken-down car, in the next lane or the oncoming one.

use std::ops::Range;
use std::sync::Arc;

use super::course::{Course, Swing};
use super::state::{Car, Pass};
use crate::citymap::CAR_LENGTH_M;
use crate::sim::Effects;
use crate::worlds::drive::city::Stretch;
use crate::worlds::drive::scene::Scene;
use crate::worlds::drive::traffic::Owner;

/// The gap to keep behind a broken-down car, from which there is room to steer round it.
pub const STANDOFF_M: f64 = 9.0;
/// The shortest and the longest way in which the car moves over by a lane, and the way in which it moves back.
const SWING_OUT_M: Range<f64> = 9.5..20.0;
const SWING_BACK_M: f64 = 12.0;
const OFFERED_FROM_M: f64 = 30.0;
/// The way is clear if nobody in the other lane would have to brake within this time.
const CLEAR_S: f64 = 4.0;
/// A broken-down car gets going this long after it has been passed.
const RESTART_S: f64 = 3.0;

impl Car {
    /// `None` unless the car in the way is broken down, near, and has a lane beside it.
    pub fn pass(&self, scene: &Scene) -> Option<Pass> {
        let leader = self.leader.filter(|leader| scene.traffic.is_stalled(leader.car) && self.is_settled_in_lane())?;
        let (along_m, centre_m) = (self.on_course.along_m, leader.lead.touch_m + CAR_LENGTH_M);
        let (section, out_m) = (self.trip.course.section(centre_m), centre_m - 2.5);
        let from_m = along_m.max(out_m - SWING_OUT_M.end).max(section.start_m);
        let back_m = centre_m + CAR_LENGTH_M;
        let fits = out_m - from_m >= SWING_OUT_M.start && centre_m - along_m < OFFERED_FROM_M;
        let (other, left_m) = scene.city.lane_to_borrow(section, from_m..back_m + SWING_BACK_M).filter(|_| fits)?;
        let behind_m = leader.lead.touch_m - 2.0 - section.start_m;
        Some(Pass {
            car: leader.car,
            swing: Swing { out_m: [from_m, out_m], back_m: [back_m, back_m + SWING_BACK_M], left_m },
            stretches: [other, Stretch { lane: section.lane, exit: None, from_m: behind_m, to_m: behind_m }],
            is_clear: scene.traffic.is_clear(&other, CLEAR_S, false),
        })
    }

    /// Bends the course round the obstruction, and has the other traffic wait.
    pub fn begin_pass(&mut self, scene: &mut Scene, pass: Pass) {
        let Course { sections, goal_m, .. } = &*self.trip.course;
        self.trip.course =
            Arc::new(Course::new(&scene.city, &scene.conditions, sections.clone(), *goal_m, Some(pass.swing)));
        for stretch in pass.stretches {
            scene.traffic.closures.close(stretch, Owner::EgoCar, 0.0);
        }
        scene.traffic.stall_for(pass.car, 60.0);
        self.passing = Some(pass);
        self.leader = self.find_leader(scene);
    }

    pub fn follow_pass(&mut self, scene: &mut Scene, effects: &mut Effects) {
        let Some(pass) = self.passing else { return self.note_pass_by_lane_change(scene, effects) };
        if self.on_course.along_m > pass.swing.back_m[1] {
            effects.event("passed", "Passed the broken-down car.");
            self.end_pass(scene);
        } else if !self.on_course.in_lane || !scene.traffic.is_stalled(pass.car) {
            self.end_pass(scene);
        }
    }

    /// A change of lane gets round a broken-down car as well as a pass does.
    fn note_pass_by_lane_change(&self, scene: &mut Scene, effects: &mut Effects) {
        let own = &self.vehicle.pose;
        let is_passed = |&id: &usize| {
            let between = scene.traffic.pose(id).position - own.position;
            own.direction.dot(&between) < -CAR_LENGTH_M && between.norm() < 2.0 * CAR_LENGTH_M
        };
        let mut stalled = scene.traffic.car_ids().filter(|&id| scene.traffic.stall_left_s(id) > RESTART_S);
        if let Some(id) = stalled.find(is_passed) {
            scene.traffic.stall_for(id, RESTART_S);
            effects.event("passed", "Passed the broken-down car.");
        }
    }

    pub fn end_pass(&mut self, scene: &mut Scene) {
        if let Some(pass) = self.passing.take() {
            scene.traffic.closures.reopen(Owner::EgoCar, f64::MAX);
            scene.traffic.stall_for(pass.car, RESTART_S);
        }
    }
}
