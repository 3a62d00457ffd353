//! Drives a manoeuvre 3 s ahead, with the real car and pilot, against predicted traffic.

use super::Drive;
use super::body::{BICYCLE, HALF_LENGTH_M, PERSON, REACH_M, Size, overlap, side_gap_m, touch, touches_building};
use super::pilot::{Lead, Manoeuvre};
use super::senses::Line;
use super::view::{DriveMove, DriveReason, DriveRisk, Point};
use crate::citymap::{Light, Pose};

const STEPS: usize = 30;
const STEP_S: f64 = 0.1;
const HORIZON_S: f64 = STEPS as f64 * STEP_S;
const STEPS_PER_POINT: usize = 6;
const MARGIN_M: f64 = 0.05;
/// One bit each in a rollout's set of cars that it has let pass.
const MAX_PREDICTED_CARS: usize = 32;
const CLEAR_OF_PEOPLE_M: f64 = 0.15;
/// A little more room than the law asks for, from a little less speed.
const PASSING_GAP_M: f64 = 1.04;
const PASSING_MPS: f64 = 3.8;

/// The next seconds as all of one decision's rollouts share them.
pub struct Outlook<'a> {
    pub drive: &'a Drive,
    pub lines: Vec<Line>,
    /// Where the car's centre must wait for another car to pass.
    pub wait_m: Option<f64>,
    /// Where it must wait for a pedestrian.
    pub crossing_m: Option<f64>,
    pub has_cyclist_to_pass: bool,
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

impl<'a> Outlook<'a> {
    pub fn new(drive: &'a Drive) -> Self {
        let (traffic, own) = (&drive.traffic, &drive.car);
        let own_reach_m = (own.speed_mps.abs() + HORIZON_S) * HORIZON_S + REACH_M;
        let distance_m = |car: usize| (traffic.pose(car).position - own.pose.position).norm();
        let mut near: Vec<usize> = drive.cars_within(drive.conditions.sight_m).collect();
        near.retain(|&car| {
            distance_m(car) < own_reach_m + traffic.motion(car).after(HORIZON_S).0 && drive.sees_car(car)
        });
        near.sort_by(|&a, &b| distance_m(a).total_cmp(&distance_m(b)));
        let predict = |&car: &usize| match traffic.motion(car) {
            motion if motion.after(HORIZON_S).0 < 0.01 => [*traffic.pose(car); STEPS],
            motion => std::array::from_fn(|step| {
                traffic.pose_after(&drive.city, car, motion.after((step + 1) as f64 * STEP_S).0)
            }),
        };
        let leads = drive.leader.map(|leader| {
            let (motion, share) = (traffic.motion(leader.car), leader.alignment.max(0.0));
            std::array::from_fn(|step| {
                let (gone_m, speed_mps) = motion.after(step as f64 * STEP_S);
                Lead { touch_m: leader.lead.touch_m + gone_m * share, speed_mps: speed_mps * share, ..leader.lead }
            })
        });
        let is_near = |pose: &Pose| (pose.position - own.pose.position).norm() < own_reach_m + 5.0;
        let astray =
            drive.people.walkers.iter().filter(|w| !drive.place.in_lane && is_near(&w.pose) && drive.sees(&w.pose));
        let walkers =
            drive.people_in_road().map(|(_, walker)| walker).filter(|walker| is_near(&walker.pose)).chain(astray);
        let on_foot = walkers.map(|walker| {
            (std::array::from_fn(|step| walker.pose_after(&drive.city, (step + 1) as f64 * STEP_S)), PERSON)
        });
        let riders =
            traffic.riders_aside().filter(|(id, _)| is_near(traffic.pose(*id)) && drive.sees(traffic.pose(*id)));
        let riding =
            riders.map(|(id, _)| (predict(&id).map(|pose| traffic.rider_pose(&drive.city, id, &pose)), BICYCLE));
        let runners_m = traffic.runners(&drive.city).filter(|(car, _)| drive.sees_car(*car)).map(|(_, wait_m)| wait_m);
        Self {
            drive,
            lines: drive.lines_in_sight().collect(),
            wait_m: runners_m.chain(traffic.guest_waits_at_m(&drive.city)).min_by(f64::total_cmp),
            crossing_m: drive.crossing_ahead_m(),
            has_cyclist_to_pass: drive.has_cyclist_to_pass(),
            people: on_foot.chain(riding).collect(),
            cars: near.iter().take(MAX_PREDICTED_CARS).map(predict).collect(),
            against_wall: !drive.place.in_lane && touches_scenery(drive, &own.pose),
            leads,
        }
    }

    /// A pass has a course of its own, so it is rolled out in a copy of the world.
    pub fn try_out(&self, manoeuvre: &Manoeuvre) -> Rollout {
        let Some(pass) = (manoeuvre.kind == DriveMove::PassObstruction).then(|| self.drive.pass()).flatten() else {
            return self.roll_out(manoeuvre);
        };
        let mut passing = self.drive.clone();
        passing.begin_pass(pass);
        let rollout = Outlook::new(&passing).roll_out(manoeuvre);
        Rollout { risk: rollout.risk.max((!pass.is_clear).then_some(DriveRisk::CutsIn)), ..rollout }
    }

    pub fn roll_out(&self, manoeuvre: &Manoeuvre) -> Rollout {
        let Drive { conditions, trip, place: start, .. } = self.drive;
        let (course, mut car, mut place) = (&*trip.course, self.drive.car, *start);
        let mut path = [car.pose.beside(0.0).into(); STEPS / STEPS_PER_POINT + 1];
        let change = self.drive.lane_change(manoeuvre.kind);
        let cuts_in = change.filter(|change| !change.has_gap).map(|_| DriveRisk::CutsIn);
        let (mut risk, mut lines, mut let_pass) = (cuts_in, self.lines.iter().peekable(), 0u32);
        let origin = car.pose.position;
        let backwards = if manoeuvre.kind == DriveMove::Reverse { -1.0 } else { 1.0 };
        for step in 0..STEPS {
            let lead = self.leads.as_ref().map(|leads| leads[step]);
            car.drive(manoeuvre.controls(&car, place.along_m, course, lead, conditions, STEP_S), conditions, STEP_S);
            place = course.place(&car.pose, place.along_m + car.speed_mps * STEP_S, start.reach_m);
            if start.in_lane {
                car.pose.z = place.z;
            }
            if let Some(line) = lines.next_if(|line| line.stage.line_ahead_m(place.along_m) < 0.0) {
                risk = risk.max(self.risk_of_crossing(line, (step + 1) as f64 * STEP_S));
            }
            if start.in_lane && place.left_m.abs() > start.reach_m && change.is_none() {
                risk = risk.max(Some(DriveRisk::LeavesRoad));
            }
            for (index, poses) in self.cars.iter().enumerate() {
                let other = &poses[step];
                // After a collision the two still touch, and the way out must not count as another.
                let closer =
                    || (other.position - car.pose.position).norm() < (poses[0].position - origin).norm() - MARGIN_M;
                if let_pass & 1 << index == 0 && touch(&car.pose, other, MARGIN_M) && closer() {
                    // A car that comes up from behind is left to brake for itself.
                    let ahead_m = (other.position - car.pose.position).dot(&car.pose.direction) * backwards;
                    risk = risk.max((ahead_m > -HALF_LENGTH_M).then_some(DriveRisk::Collides));
                    let_pass |= 1 << index;
                }
            }
            for (poses, size) in &self.people {
                let other = &poses[step];
                let is_ahead =
                    (other.position - car.pose.position).dot(&car.pose.direction) * backwards > -HALF_LENGTH_M;
                if is_ahead && !car.is_standing() && overlap(&car.pose, other, *size, CLEAR_OF_PEOPLE_M) {
                    risk = Some(DriveRisk::HitsPerson);
                } else if *size == BICYCLE && car.speed_mps > PASSING_MPS {
                    let is_close = side_gap_m(&car.pose, other, BICYCLE).is_some_and(|gap_m| gap_m < PASSING_GAP_M);
                    risk = risk.max(is_close.then_some(DriveRisk::ClosePass));
                }
            }
            if (step + 1) % STEPS_PER_POINT == 0 {
                path[(step + 1) / STEPS_PER_POINT] = car.pose.beside(0.0).into();
                let counts = !start.in_lane && !car.is_standing() && (!self.against_wall || step + 1 == STEPS);
                if counts && touches_scenery(self.drive, &car.pose) {
                    risk = risk.max(Some(DriveRisk::Collides));
                }
            }
        }
        if self.wait_m.into_iter().chain(self.crossing_m).any(|wait_m| place.along_m > wait_m.max(start.along_m + 0.5))
        {
            risk = risk.max(Some(DriveRisk::FailsToYield));
        }
        let speeds = car.speed_mps > 1.05 * course.limit_mps(place.along_m);
        Rollout { path, progress_m: place.along_m - start.along_m, end_speed_mps: car.speed_mps, speeds, risk }
    }

    fn risk_of_crossing(&self, line: &Line, after_s: f64) -> Option<DriveRisk> {
        let then = self.drive.city.map.signal(line.stage.lane, self.drive.traffic.time_s() + after_s);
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

fn touches_scenery(drive: &Drive, car: &Pose) -> bool {
    let mut parked = drive.parked_cars(car.position, car.position, REACH_M / 2.0);
    parked.any(|(_, parked)| touch(car, parked, MARGIN_M)) || touches_building(&drive.city.map, car)
}
