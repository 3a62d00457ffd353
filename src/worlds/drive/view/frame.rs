//! What changes all the time during a run.

use schemars::JsonSchema;
use serde::Serialize;

use crate::citymap::Pose;
use crate::sim::{rounded, rounded_point};
use crate::worlds::drive::body::Point;
use crate::worlds::drive::car::{Car, DriveNextTurn, Driver, Pass};
use crate::worlds::drive::city::{LEFT_LAMP, RIGHT_LAMP};
use crate::worlds::drive::hazards::{DriveHazard, Hazards};
use crate::worlds::drive::referee::DriveCounters;
use crate::worlds::drive::scene::Scene;

/// These keep a frame under 4 KB. People take the place of cars.
const MAX_CARS_IN_FRAME: usize = 72;
const MAX_PEOPLE_IN_FRAME: usize = 32;
const PEOPLE_SHOWN_WITHIN_M: f64 = 200.0;

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveFrame {
    pub position: Point,
    pub heading: f64,
    /// The clock that signals and the deadline go by.
    pub time_s: f64,
    /// Negative in reverse.
    pub speed_mps: f64,
    /// The front wheels' angle in radians; positive to the left.
    pub steer: f64,
    /// The sum of 1 (brake lights), 2 (left indicator) and 4 (right indicator).
    pub lamps: u8,
    pub autopilot: bool,
    /// The id of the candidate being driven; null by hand and before the first decision.
    pub manoeuvre: Option<&'static str>,
    /// Whether the safety brake is acting now.
    pub safety_brake: bool,
    pub on_road: bool,
    pub limit_mps: f64,
    pub street: String,
    /// The distance left along the route. Draw its last `remaining_m` to show only what lies ahead.
    pub remaining_m: f64,
    /// Null when the route goes straight on to the destination.
    pub next_turn: Option<DriveNextTurn>,
    pub counters: DriveCounters,
    /// The nearest other cars: up to 72, or 44 among a crowd of people.
    pub cars: Vec<DriveCar>,
    /// Pedestrians and cyclists together are the nearest 32 within 200 m.
    pub people: Vec<DrivePedestrian>,
    pub cyclists: Vec<DriveCyclist>,
    /// The hazards that are armed and have not happened yet, in the order of their arming.
    pub hazards: Vec<DriveHazard>,
    /// The first of `hazards`.
    pub hazard: Option<DriveHazard>,
}

/// `[id, x, y, heading, state]`, at z = 0. The state is 0 standing, 1 walking or 2 knocked down.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DrivePedestrian(pub u32, pub f64, pub f64, pub f64, pub u8);

/// `[id, x, y, z, heading]`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveCyclist(pub u32, pub f64, pub f64, pub f64, pub f64);

/// `[id, x, y, z, heading, lamps]`. A car keeps its id for the whole run; `lamps` is as in the frame, and both
/// indicators mean hazard lights.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveCar(pub u32, pub f64, pub f64, pub f64, pub f64, pub u8);

pub fn frame_of(scene: &Scene, car: &Car, hazards: &Hazards) -> DriveFrame {
    let (vehicle, course, along_m) = (&car.vehicle, &car.trip.course, car.on_course.along_m);
    let (people, cyclists) = people_near(scene, car);
    let most_cars = MAX_CARS_IN_FRAME - (people.len() + cyclists.len()) * 7 / 8;
    let mut ids: Vec<usize> = scene.traffic.car_ids().collect();
    if ids.len() > most_cars {
        ids.sort_by_cached_key(|&id| (scene.traffic.pose(id).position - vehicle.pose.position).norm_squared() as u64);
        ids.truncate(most_cars);
    }
    let other = |id: usize| {
        let pose = scene.traffic.pose(id);
        let [x, y, z] = rounded_point(pose.beside(0.0));
        DriveCar(id as u32, x, y, z, rounded(pose.heading()), scene.traffic.lamps(&scene.city, id))
    };
    let manoeuvre = if let Driver::Brain(manoeuvre) = car.driver { manoeuvre } else { None };
    let braking = vehicle.is_standing() || vehicle.acceleration_mps2 * vehicle.speed_mps.signum() < -0.7;
    let towards = |left_m: f64| if left_m > 0.0 { LEFT_LAMP } else { RIGHT_LAMP };
    let indicator = match manoeuvre {
        Some(_) if let Some(Pass { swing, .. }) = car.passing => {
            towards(if along_m < swing.back_m[0] { swing.left_m } else { -swing.left_m })
        }
        Some(_) if !car.is_settled_in_lane() => towards(-car.on_course.left_m),
        Some(_) if course.section(along_m).line_m < course.goal_m => {
            course.section(along_m).indicator(&scene.city.map, along_m)
        }
        _ => 0,
    };
    DriveFrame {
        position: rounded_point(vehicle.pose.beside(0.0)),
        heading: rounded(vehicle.pose.heading()),
        time_s: rounded(scene.time_s()),
        speed_mps: rounded(vehicle.speed_mps),
        steer: rounded(libm::atan(vehicle.steer)),
        lamps: u8::from(braking) + indicator,
        autopilot: matches!(car.driver, Driver::Brain(_)),
        manoeuvre: manoeuvre.map(|manoeuvre| manoeuvre.kind.id()),
        safety_brake: car.safety_brake_step.is_some_and(|step| scene.steps - step < 3),
        on_road: car.referee.on_road,
        limit_mps: rounded(car.referee.limit_mps),
        street: scene.city.street(car.referee.lane).into(),
        remaining_m: rounded(car.remaining_m()),
        next_turn: course.next_turn(&scene.city, along_m),
        counters: car.referee.rounded_counters(),
        cars: ids.into_iter().map(other).collect(),
        people,
        cyclists,
        hazards: hazards.armed().collect(),
        hazard: hazards.armed().next(),
    }
}

fn people_near(scene: &Scene, car: &Car) -> (Vec<DrivePedestrian>, Vec<DriveCyclist>) {
    let (traffic, pedestrians) = (&scene.traffic, &scene.people.pedestrians);
    let cyclists = || traffic.cyclist_ids().map(|id| (id, traffic.cyclist_pose(&scene.city, id, traffic.pose(id))));
    let distance_m = |pose: &Pose| (pose.position - car.vehicle.pose.position).norm();
    let poses = pedestrians.iter().map(|pedestrian| pedestrian.pose).chain(cyclists().map(|(_, pose)| pose));
    let mut distances_m: Vec<f64> = poses.map(|pose| distance_m(&pose)).collect();
    distances_m.sort_unstable_by(f64::total_cmp);
    let reach_m = distances_m.get(MAX_PEOPLE_IN_FRAME).map_or(f64::MAX, |&first_left_out| first_left_out);
    let is_shown = |pose: &Pose| distance_m(pose) < reach_m.min(PEOPLE_SHOWN_WITHIN_M);
    let people =
        pedestrians.iter().zip(0..).filter(|(pedestrian, _)| is_shown(&pedestrian.pose)).map(|(pedestrian, id)| {
            let [x, y] = rounded_point(pedestrian.pose.position);
            let state = if pedestrian.is_down() { 2 } else { u8::from(pedestrian.speed_mps > 0.0) };
            DrivePedestrian(id, x, y, rounded(pedestrian.pose.heading()), state)
        });
    let cyclists = cyclists().filter(|(_, pose)| is_shown(pose)).map(|(id, pose)| {
        let [x, y, z] = rounded_point(pose.beside(0.0));
        DriveCyclist(id as u32, x, y, z, rounded(pose.heading()))
    });
    (people.collect(), cyclists.collect())
}
