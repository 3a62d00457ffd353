//! Drives a manoeuvre 3 s ahead, with the real car and pilot, against predicted traffic.

use super::situation::DriveRisk;
use crate::citymap::{Light, Pose};
use crate::worlds::drive::body::{
    BICYCLE, HALF_LENGTH_M, PERSON, Point, REACH_M, Size, overlap, side_gap_m, touch, touches_building,
};
use crate::worlds::drive::car::{Car, DriveMove, DriveReason, Lead, Manoeuvre, StopLine};
use crate::worlds::drive::referee::Obstacle;
use crate::worlds::drive::scene::Scene;

const STEPS: usize = 30;
const STEP_S: f64 = 0.1;
const HORIZON_S: f64 = STEPS as f64 * STEP_S;
const STEPS_PER_POINT: usize = 6;
const MARGIN_M: f64 = 0.05;
/// A rollout keeps one bit of a `u32` for each car, to note that it has been dealt with.
const MAX_PREDICTED_CARS: usize = 32;
const CLEAR_OF_PEOPLE_M: f64 = 0.15;
/// A little more room than the law asks for, from a little less speed.
const PASSING_GAP_M: f64 = 1.04;
const PASSING_MPS: f64 = 3.8;

/// The next seconds as all of one decision's rollouts share them.
pub struct Prediction<'a> {
    pub scene: &'a Scene,
    pub car: &'a Car,
    pub lines: Vec<StopLine>,
    /// Where the car's centre must wait for another car to pass.
    pub wait_m: Option<f64>,
    /// Where it must wait for a pedestrian.
    pub crossing_m: Option<f64>,
    pub has_cyclist_to_pass: bool,
    /// Everybody whom the rollouts take account of. A cyclist is listed as a car.
    pub known: Vec<Obstacle>,
    /// Pedestrians who could get in the way, and cyclists who ride aside.
    people: Vec<([Pose; STEPS], Size)>,
    /// For each car that comes near the course, its pose after each step.
    cars: Vec<[Pose; STEPS]>,
    /// Whether the car touches a building or a parked car already, so that only where it ends up matters.
    against_wall: bool,
    /// The car in the way, before each step.
    leads: Option<[Lead; STEPS]>,
}

#[derive(Clone, Debug)]
pub struct Rollout {
    pub path: [Point; STEPS / STEPS_PER_POINT + 1],
    pub progress_m: f64,
    pub end_speed_mps: f64,
    pub speeds: bool,
    pub risk: Option<DriveRisk>,
}

impl<'a> Prediction<'a> {
    pub fn new(scene: &'a Scene, car: &'a Car) -> Self {
        let (traffic, own) = (&scene.traffic, &car.vehicle);
        let own_reach_m = (own.speed_mps.abs() + HORIZON_S) * HORIZON_S + REACH_M;
        let distance_m = |id: usize| (traffic.pose(id).position - own.pose.position).norm();
        let mut near: Vec<usize> = car.cars_within(scene, scene.conditions.sight_m).collect();
        near.retain(|&id| {
            distance_m(id) < own_reach_m + traffic.motion(id).after(HORIZON_S).0 && car.sees_car(scene, id)
        });
        near.sort_by(|&a, &b| distance_m(a).total_cmp(&distance_m(b)));
        let predict = |&id: &usize| match traffic.motion(id) {
            motion if motion.after(HORIZON_S).0 < 0.01 => [*traffic.pose(id); STEPS],
            motion => std::array::from_fn(|step| {
                traffic.pose_after(&scene.city, id, motion.after((step + 1) as f64 * STEP_S).0)
            }),
        };
        let leads = car.leader.map(|leader| {
            let (motion, share) = (traffic.motion(leader.car), leader.alignment.max(0.0));
            std::array::from_fn(|step| {
                let (gone_m, speed_mps) = motion.after(step as f64 * STEP_S);
                Lead { touch_m: leader.lead.touch_m + gone_m * share, speed_mps: speed_mps * share, ..leader.lead }
            })
        });
        let is_near = |pose: &Pose| (pose.position - own.pose.position).norm() < own_reach_m + 5.0;
        let astray = scene
            .people
            .pedestrians
            .iter()
            .filter(|w| !car.on_course.in_lane && is_near(&w.pose) && car.sees(scene, &w.pose));
        let pedestrians = scene
            .people_in_road()
            .map(|(_, pedestrian)| pedestrian)
            .filter(|pedestrian| is_near(&pedestrian.pose))
            .chain(astray);
        let on_foot = pedestrians.map(|pedestrian| {
            (std::array::from_fn(|step| pedestrian.pose_after(&scene.city, (step + 1) as f64 * STEP_S)), PERSON)
        });
        let aside = traffic.cyclists_aside().map(|(id, _)| id);
        let cyclists: Vec<usize> =
            aside.filter(|&id| is_near(traffic.pose(id)) && car.sees(scene, traffic.pose(id))).collect();
        let riding =
            cyclists.iter().map(|id| (predict(id).map(|pose| traffic.cyclist_pose(&scene.city, *id, &pose)), BICYCLE));
        let runners_m = traffic.runners(&scene.city).map(|(_, wait_m)| wait_m);
        let others =
            car.leader.map(|leader| leader.car).into_iter().chain(traffic.runners(&scene.city).map(|(id, _)| id));
        let known = near.iter().chain(&cyclists).copied().chain(others).map(Obstacle::Car);
        Self {
            scene,
            car,
            lines: car.lines_in_sight(scene).collect(),
            wait_m: runners_m.chain(traffic.ego_waits_at_m(&scene.city)).min_by(f64::total_cmp),
            crossing_m: car.crossing_ahead_m(scene),
            has_cyclist_to_pass: car.has_cyclist_to_pass(scene),
            known: known.chain(scene.people_in_road().map(|(id, _)| Obstacle::Pedestrian(id))).collect(),
            people: on_foot.chain(riding).collect(),
            cars: near.iter().take(MAX_PREDICTED_CARS).map(predict).collect(),
            against_wall: !car.on_course.in_lane && touches_scenery(scene, &own.pose),
            leads,
        }
    }

    /// A pass has a course of its own, so it is rolled out in a copy of the world.
    pub fn try_out(&self, manoeuvre: &Manoeuvre) -> Rollout {
        let Some(pass) = (manoeuvre.kind == DriveMove::PassObstruction).then(|| self.car.pass(self.scene)).flatten()
        else {
            return self.roll_out(manoeuvre);
        };
        let (mut scene, mut car) = (self.scene.clone(), self.car.clone());
        car.begin_pass(&mut scene, pass);
        let rollout = Prediction::new(&scene, &car).roll_out(manoeuvre);
        Rollout { risk: rollout.risk.max((!pass.is_clear).then_some(DriveRisk::CutsIn)), ..rollout }
    }

    pub fn roll_out(&self, manoeuvre: &Manoeuvre) -> Rollout {
        let (conditions, start) = (&self.scene.conditions, &self.car.on_course);
        let (course, mut vehicle, mut on_course) = (&*self.car.trip.course, self.car.vehicle, *start);
        let mut path = [vehicle.pose.beside(0.0).into(); STEPS / STEPS_PER_POINT + 1];
        let change = self.car.lane_change(self.scene, manoeuvre.kind);
        let cuts_in = change.filter(|change| !change.has_gap).map(|_| DriveRisk::CutsIn);
        let (mut risk, mut lines, mut let_pass) = (cuts_in, self.lines.iter().peekable(), 0u32);
        let origin = vehicle.pose.position;
        let backwards = if manoeuvre.kind == DriveMove::Reverse { -1.0 } else { 1.0 };
        for step in 0..STEPS {
            let lead = self.leads.as_ref().map(|leads| leads[step]);
            vehicle.drive(
                manoeuvre.pedals(&vehicle, on_course.along_m, course, lead, conditions, STEP_S),
                conditions,
                STEP_S,
            );
            on_course = course.locate(&vehicle.pose, on_course.along_m + vehicle.speed_mps * STEP_S, start.reach_m);
            if start.in_lane {
                vehicle.pose.z = on_course.z;
            }
            if let Some(line) = lines.next_if(|line| line.section.line_ahead_m(on_course.along_m) < 0.0) {
                risk = risk.max(self.risk_of_crossing(line, (step + 1) as f64 * STEP_S));
            }
            if start.in_lane && on_course.left_m.abs() > start.reach_m && change.is_none() {
                risk = risk.max(Some(DriveRisk::LeavesRoad));
            }
            for (index, poses) in self.cars.iter().enumerate() {
                let other = &poses[step];
                // After a collision the two still touch, and the way out must not count as another.
                let closer =
                    || (other.position - vehicle.pose.position).norm() < (poses[0].position - origin).norm() - MARGIN_M;
                if let_pass & 1 << index == 0 && touch(&vehicle.pose, other, MARGIN_M) && closer() {
                    // A car that comes up from behind is left to brake for itself.
                    let ahead_m = (other.position - vehicle.pose.position).dot(&vehicle.pose.direction) * backwards;
                    risk = risk.max((ahead_m > -HALF_LENGTH_M).then_some(DriveRisk::Collides));
                    let_pass |= 1 << index;
                }
            }
            for (poses, size) in &self.people {
                let other = &poses[step];
                let is_ahead =
                    (other.position - vehicle.pose.position).dot(&vehicle.pose.direction) * backwards > -HALF_LENGTH_M;
                if is_ahead && !vehicle.is_standing() && overlap(&vehicle.pose, other, *size, CLEAR_OF_PEOPLE_M) {
                    risk = Some(DriveRisk::HitsPerson);
                } else if *size == BICYCLE && vehicle.speed_mps > PASSING_MPS {
                    let is_close = side_gap_m(&vehicle.pose, other, BICYCLE).is_some_and(|gap_m| gap_m < PASSING_GAP_M);
                    risk = risk.max(is_close.then_some(DriveRisk::ClosePass));
                }
            }
            if (step + 1) % STEPS_PER_POINT == 0 {
                path[(step + 1) / STEPS_PER_POINT] = vehicle.pose.beside(0.0).into();
                let counts = !start.in_lane && !vehicle.is_standing() && (!self.against_wall || step + 1 == STEPS);
                if counts && touches_scenery(self.scene, &vehicle.pose) {
                    risk = risk.max(Some(DriveRisk::Collides));
                }
            }
        }
        if self
            .wait_m
            .into_iter()
            .chain(self.crossing_m)
            .any(|wait_m| on_course.along_m > wait_m.max(start.along_m + 0.5))
        {
            risk = risk.max(Some(DriveRisk::FailsToYield));
        }
        let speeds = vehicle.speed_mps > 1.05 * course.limit_mps(on_course.along_m);
        Rollout { path, progress_m: on_course.along_m - start.along_m, end_speed_mps: vehicle.speed_mps, speeds, risk }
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

fn touches_scenery(scene: &Scene, car: &Pose) -> bool {
    let mut parked = scene.sight().parked_cars(car.position, car.position, REACH_M / 2.0);
    parked.any(|(_, parked)| touch(car, parked, MARGIN_M)) || touches_building(&scene.city.map, car)
}
