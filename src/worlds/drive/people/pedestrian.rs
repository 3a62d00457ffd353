//! One person on foot: where they are going, and each step on the way.

use crate::citymap::{Path, Pose, Vec2, left_of};
use crate::worlds::drive::body::{PERSON, overlap};
use crate::worlds::drive::city::{City, PassageKind, Spot, Turnoff};
use crate::worlds::drive::traffic::{EgoCar, STEP_S};

#[derive(Clone, Debug)]
pub struct Pedestrian {
    pub pose: Pose,
    pub speed_mps: f64,
    /// When the driver last saw them in the road.
    pub seen_at_s: f64,
    pub(super) pace_mps: f64,
    pub(super) is_bold: bool,
    pub(super) activity: Activity,
    /// How far they are along the pavement or the passage that `activity` names.
    pub(super) along_m: f64,
    pub(super) pause_s: f64,
    pub(super) down_s: f64,
    /// Where on the passage somebody who has dashed out stops in fright.
    pub(super) freezes_at_m: Option<f64>,
    /// How far off the line they walk by habit, and how far they have stepped round the ego car.
    pub(super) habit: Vec2,
    pub(super) dodge: Vec2,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Activity {
    Walking { to: Spot, then: Option<Turnoff> },
    Waiting { at: Turnoff, waited_s: f64 },
    Crossing { from: Turnoff },
}

impl Pedestrian {
    pub fn is_down(&self) -> bool {
        self.down_s > 0.0
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.activity, Activity::Waiting { .. })
    }

    /// How much of a way across a road is left.
    #[inline]
    pub fn crossing_left_m(&self, city: &City) -> Option<f64> {
        let Activity::Crossing { from } = self.activity else { return None };
        let passage = &city.streets().passages[from.passage];
        let left_m = if from.end == 0 { passage.path.length_m() - self.along_m } else { self.along_m };
        (passage.kind != PassageKind::Corner).then_some(left_m)
    }

    /// The line that they are on, and the place on it that they are making for.
    fn way<'a>(&self, city: &'a City) -> (&'a Path, f64) {
        let streets = city.streets();
        let passage = |turnoff: Turnoff| &streets.passages[turnoff.passage].path;
        match self.activity {
            Activity::Walking { to, .. } => (&streets.pavements[to.pavement].path, to.along_m),
            Activity::Waiting { at: from, .. } | Activity::Crossing { from } => {
                (passage(from), if from.end == 0 { passage(from).length_m() } else { 0.0 })
            }
        }
    }

    /// The end of the pavement or the passage that they are making for.
    pub fn goal(&self, city: &City) -> Pose {
        let (path, goal_m) = self.way(city);
        path.pose_at(goal_m)
    }

    /// Where they will be if they go on as they are.
    pub fn pose_after(&self, city: &City, time_s: f64) -> Pose {
        let (path, goal_m) = self.way(city);
        let (left_m, stride_m) = (goal_m - self.along_m, self.speed_mps * time_s);
        let on_line = path.pose_at(self.along_m + left_m.clamp(-stride_m, stride_m));
        let direction = if left_m < 0.0 { -on_line.direction } else { on_line.direction };
        Pose { position: on_line.position + self.habit + self.dodge, z: 0.0, direction }
    }

    /// Takes a step, or a step round a standing car. Returns whether they are where they were making for.
    pub(super) fn walk(&mut self, city: &City, ego: Option<&EgoCar>) -> bool {
        self.speed_mps = self.pace_mps;
        let (next, stride_m) = (self.pose_after(city, STEP_S), self.pace_mps * STEP_S);
        let near = ego.filter(|ego| ego.speed_mps.abs() < 1.0 && overlap(&ego.pose, &next, PERSON, 1.0));
        if let Some(ego) = near.filter(|ego| overlap(&ego.pose, &next, PERSON, 0.3)) {
            let left = left_of(next.direction);
            let sidestep = left * stride_m.copysign(left.dot(&(next.position - ego.pose.position)));
            self.dodge += sidestep;
            self.pose.position += sidestep;
            return false;
        }
        if near.is_none() && self.dodge != Vec2::zeros() {
            self.dodge -= self.dodge.cap_magnitude(stride_m / 2.0);
        }
        let left_m = self.way(city).1 - self.along_m;
        (self.pose, self.along_m) = (next, self.along_m + left_m.clamp(-stride_m, stride_m));
        left_m.abs() <= stride_m
    }

    pub(super) fn wait_at(&mut self, city: &City, at: Turnoff) {
        let length_m = city.streets().passages[at.passage].path.length_m();
        (self.activity, self.speed_mps) = (Activity::Waiting { at, waited_s: 0.0 }, 0.0);
        self.along_m = if at.end == 0 { 0.0 } else { length_m };
        self.pose = self.pose_after(city, 0.0);
    }
}
