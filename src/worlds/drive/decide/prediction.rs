//! What the cars and people in sight will do in the next 3 s.

use crate::citymap::Pose;
use crate::worlds::drive::body::{BICYCLE, PERSON, REACH_M, Size, touch, touches_building};
use crate::worlds::drive::car::{Car, Lead, StopLine};
use crate::worlds::drive::referee::Obstacle;
use crate::worlds::drive::scene::Scene;

pub const STEPS: usize = 30;
pub const STEP_S: f64 = 0.1;
const HORIZON_S: f64 = STEPS as f64 * STEP_S;
pub const MARGIN_M: f64 = 0.05;
/// A rollout keeps one bit of a `u32` for each car, to note that it has been dealt with.
const MAX_PREDICTED_CARS: usize = 32;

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
    pub people: Vec<([Pose; STEPS], Size)>,
    /// For each car that comes near the course, its pose after each step.
    pub cars: Vec<[Pose; STEPS]>,
    /// Whether the car touches a building or a parked car already, so that only where it ends up matters.
    pub against_wall: bool,
    /// The car in the way, before each step.
    pub leads: Option<[Lead; STEPS]>,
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
}

pub fn touches_scenery(scene: &Scene, car: &Pose) -> bool {
    let mut parked = scene.sight().parked_cars(car.position, car.position, REACH_M / 2.0);
    parked.any(|(_, parked)| touch(car, parked, MARGIN_M)) || touches_building(&scene.city.map, car)
}
