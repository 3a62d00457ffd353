//! Drives manoeuvres 3 s ahead, with the real car and pilot, against predicted traffic.

use super::prediction::{MARGIN_M, Prediction, STEP_S, STEPS, touches_scenery};
use super::situation::DriveRisk;
use crate::citymap::{Light, Pose};
use crate::worlds::drive::body::{BICYCLE, HALF_LENGTH_M, Point, overlap, side_gap_m, touch};
use crate::worlds::drive::car::{CoursePosition, DriveMove, DriveReason, Manoeuvre, Pedals, StopLine, Vehicle};

const STEPS_PER_POINT: usize = 6;
const CLEAR_OF_PEOPLE_M: f64 = 0.15;
/// A little more room than the law asks for, from a little less speed.
const PASSING_GAP_M: f64 = 1.04;
const PASSING_MPS: f64 = 3.8;

#[derive(Clone, Debug)]
pub struct Rollout {
    pub path: [Point; STEPS / STEPS_PER_POINT + 1],
    pub progress_m: f64,
    pub end_speed_mps: f64,
    pub speeds: bool,
    pub risk: Option<DriveRisk>,
}

/// A copy of the car, part of the way through a rollout.
struct Rolling {
    manoeuvre: Manoeuvre,
    changes_lane: bool,
    pedals: Pedals,
    vehicle: Vehicle,
    on_course: CoursePosition,
    path: [Point; STEPS / STEPS_PER_POINT + 1],
    risk: Option<DriveRisk>,
    lines_crossed: usize,
    /// A bit for each predicted car that has been dealt with.
    cars_met: u32,
}

impl Prediction<'_> {
    /// One rollout for each manoeuvre. A pass has a course of its own, so it is rolled out in a copy of the world.
    pub fn try_out(&self, manoeuvres: &[Manoeuvre]) -> Vec<Rollout> {
        let mut rollouts = self.roll_out(manoeuvres);
        let passing = manoeuvres.iter().position(|manoeuvre| manoeuvre.kind == DriveMove::PassObstruction);
        if let Some(index) = passing
            && let Some(pass) = self.car.pass(self.scene)
        {
            let (mut scene, mut car) = (self.scene.clone(), self.car.clone());
            car.begin_pass(&mut scene, pass);
            let rollout = Prediction::new(&scene, &car).roll_out(&[manoeuvres[index]]).remove(0);
            let risk = rollout.risk.max((!pass.is_clear).then_some(DriveRisk::CutsIn));
            rollouts[index] = Rollout { risk, ..rollout };
        }
        rollouts
    }

    /// Each part of a step waits on the divisions of the part before. So all the copies take one part in turn, which
    /// lets the processor overlap them.
    fn roll_out(&self, manoeuvres: &[Manoeuvre]) -> Vec<Rollout> {
        let (conditions, course, start) = (&self.scene.conditions, &*self.car.trip.course, &self.car.on_course);
        let mut copies: Vec<Rolling> = Vec::with_capacity(manoeuvres.len());
        let copy_for = |&manoeuvre: &Manoeuvre| {
            copies.iter().position(|copy| copy.manoeuvre.drives_as(&manoeuvre)).unwrap_or_else(|| {
                copies.push(self.set_off(manoeuvre));
                copies.len() - 1
            })
        };
        let places: Vec<usize> = manoeuvres.iter().map(copy_for).collect();
        for step in 0..STEPS {
            let lead = self.leads.as_ref().map(|leads| leads[step]);
            for Rolling { manoeuvre, pedals, vehicle, on_course, .. } in &mut copies {
                *pedals = manoeuvre.pedals(vehicle, on_course.along_m, course, lead, conditions, STEP_S);
            }
            for Rolling { pedals, vehicle, .. } in &mut copies {
                vehicle.drive(*pedals, conditions, STEP_S);
            }
            for Rolling { vehicle, on_course, .. } in &mut copies {
                let guess_m = on_course.along_m + vehicle.speed_mps * STEP_S;
                *on_course = course.locate(&vehicle.pose, guess_m, start.reach_m);
                if start.in_lane {
                    vehicle.pose.z = on_course.z;
                }
            }
            for copy in &mut copies {
                self.watch_road(copy, step);
                self.watch_others(copy, step);
            }
        }
        places.into_iter().map(|place| self.result(&copies[place])).collect()
    }

    fn set_off(&self, manoeuvre: Manoeuvre) -> Rolling {
        let (vehicle, change) = (self.car.vehicle, self.car.lane_change(self.scene, manoeuvre.kind));
        Rolling {
            manoeuvre,
            changes_lane: change.is_some(),
            pedals: Pedals::default(),
            vehicle,
            on_course: self.car.on_course,
            path: [vehicle.pose.beside(0.0).into(); STEPS / STEPS_PER_POINT + 1],
            risk: change.filter(|change| !change.has_gap).map(|_| DriveRisk::CutsIn),
            lines_crossed: 0,
            cars_met: 0,
        }
    }

    #[inline]
    fn watch_road(&self, copy: &mut Rolling, step: usize) {
        let Rolling { vehicle, on_course, risk, .. } = copy;
        let start = &self.car.on_course;
        if let Some(line) = self.lines.get(copy.lines_crossed)
            && line.section.line_ahead_m(on_course.along_m) < 0.0
        {
            copy.lines_crossed += 1;
            *risk = (*risk).max(self.risk_of_crossing(line, (step + 1) as f64 * STEP_S));
        }
        if start.in_lane && on_course.left_m.abs() > start.reach_m && !copy.changes_lane {
            *risk = (*risk).max(Some(DriveRisk::LeavesRoad));
        }
        if (step + 1).is_multiple_of(STEPS_PER_POINT) {
            copy.path[(step + 1) / STEPS_PER_POINT] = vehicle.pose.beside(0.0).into();
            let counts = !start.in_lane && !vehicle.is_standing() && (!self.against_wall || step + 1 == STEPS);
            if counts && touches_scenery(self.scene, &vehicle.pose) {
                *risk = (*risk).max(Some(DriveRisk::Collides));
            }
        }
    }

    #[inline]
    fn watch_others(&self, Rolling { manoeuvre, vehicle, risk, cars_met, .. }: &mut Rolling, step: usize) {
        let (own, origin) = (&vehicle.pose, self.car.vehicle.pose.position);
        let backwards = if manoeuvre.kind == DriveMove::Reverse { -1.0 } else { 1.0 };
        let is_ahead = |other: &Pose| (other.position - own.position).dot(&own.direction) * backwards > -HALF_LENGTH_M;
        for (index, poses) in self.cars.iter().enumerate() {
            let other = &poses[step];
            // After a collision the two still touch, and the way out must not count as another.
            let closer = || (other.position - own.position).norm() < (poses[0].position - origin).norm() - MARGIN_M;
            if touch(own, other, MARGIN_M) && *cars_met & 1 << index == 0 && closer() {
                // A car that comes up from behind is left to brake for itself.
                *risk = (*risk).max(is_ahead(other).then_some(DriveRisk::Collides));
                *cars_met |= 1 << index;
            }
        }
        for (poses, size) in &self.people {
            let other = &poses[step];
            if overlap(own, other, *size, CLEAR_OF_PEOPLE_M) && is_ahead(other) && !vehicle.is_standing() {
                *risk = Some(DriveRisk::HitsPerson);
            } else if *size == BICYCLE && vehicle.speed_mps > PASSING_MPS {
                let is_close = side_gap_m(own, other, BICYCLE).is_some_and(|gap_m| gap_m < PASSING_GAP_M);
                *risk = (*risk).max(is_close.then_some(DriveRisk::ClosePass));
            }
        }
    }

    fn result(&self, Rolling { vehicle, on_course, path, risk, .. }: &Rolling) -> Rollout {
        let (start_m, end_m) = (self.car.on_course.along_m, on_course.along_m);
        let overruns = self.wait_m.into_iter().chain(self.crossing_m).any(|wait_m| end_m > wait_m.max(start_m + 0.5));
        Rollout {
            path: *path,
            progress_m: end_m - start_m,
            end_speed_mps: vehicle.speed_mps,
            speeds: vehicle.speed_mps > 1.05 * self.car.trip.course.limit_mps(end_m),
            risk: (*risk).max(overruns.then_some(DriveRisk::FailsToYield)),
        }
    }

    fn risk_of_crossing(&self, line: &StopLine, after_s: f64) -> Option<DriveRisk> {
        let then = self.scene.city.map.signal(line.section.lane, self.scene.traffic.time_s() + after_s);
        if line.light == Some(Light::Yellow) && then.is_some_and(|signal| signal.light == Light::Red) {
            return Some(DriveRisk::RunsRed);
        }
        Some(match line.wait_for? {
            DriveReason::RedLight => DriveRisk::RunsRed,
            DriveReason::YellowLight => DriveRisk::RunsYellow,
            DriveReason::StopSign => DriveRisk::RunsStopSign,
            DriveReason::GiveWay => DriveRisk::FailsToYield,
            _ => DriveRisk::BlocksJunction,
        })
    }
}
