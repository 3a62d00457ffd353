//! A drive as it is shown and scored, and the check of a map.

use serde::Serialize;

use super::city::{City, LEFT_LAMP, RIGHT_LAMP};
use super::manners::Manners;
use super::passing::Pass;
use super::people::People;
use super::settings::DriveSettings;
use super::traffic::{STUCK_S, Traffic, audit, room_for_cars};
use super::trip::seeded_route;
use super::view::{DriveCar, DriveCounters, DriveCyclist, DriveFrame, DriveLayout, DrivePedestrian};
use super::weather::Conditions;
use super::{Drive, Driver, STEPS_PER_SECOND};
use crate::citymap::Pose;
use crate::sim::{Json, MapCheck, Score, rounded, rounded_point};

/// These keep a frame under 4 KB. People take the place of cars.
const MAX_CARS_IN_FRAME: usize = 72;
const MAX_PEOPLE_IN_FRAME: usize = 32;
const PEOPLE_SHOWN_WITHIN_M: f64 = 200.0;
const CHECK_S: u32 = 600;

#[derive(Serialize)]
struct Metrics {
    #[serde(flatten)]
    counters: DriveCounters,
    lane_changes: u32,
    route_done_percent: f64,
    /// The share of the time within the bounds of comfort.
    comfort_percent: f64,
    #[serde(flatten)]
    manners: Manners,
    manual_s: f64,
    cars: usize,
}

fn too_small_notice(city: &City, cars: u32) -> Option<String> {
    let room = room_for_cars(city);
    (cars > room).then(|| format!("This map has room for {room} other cars, so it has that many and not {cars}."))
}

impl Drive {
    pub(super) fn notice(&self) -> Option<String> {
        too_small_notice(&self.city, self.settings.cars)
    }

    fn counters(&self) -> DriveCounters {
        let counters = self.referee.counters;
        let [speeding_s, off_road_s, distance_m] =
            rounded_point([counters.speeding_s, counters.off_road_s, counters.distance_m]);
        DriveCounters { speeding_s, off_road_s, distance_m, ..counters }
    }

    pub(super) fn frame_view(&self) -> DriveFrame {
        let (car, course, along_m) = (&self.car, &self.trip.course, self.place.along_m);
        let (people, cyclists) = self.people_view();
        let most_cars = MAX_CARS_IN_FRAME - (people.len() + cyclists.len()) * 7 / 8;
        let mut ids: Vec<usize> = self.traffic.car_ids().collect();
        if ids.len() > most_cars {
            ids.sort_by_cached_key(|&id| (self.traffic.pose(id).position - car.pose.position).norm_squared() as u64);
            ids.truncate(most_cars);
        }
        let other = |id: usize| {
            let pose = self.traffic.pose(id);
            let [x, y, z] = rounded_point(pose.beside(0.0));
            DriveCar(id as u32, x, y, z, rounded(pose.heading()), self.traffic.lamps(&self.city, id))
        };
        let manoeuvre = if let Driver::Brain(manoeuvre) = self.driver { manoeuvre } else { None };
        let braking = car.is_standing() || car.acceleration_mps2 * car.speed_mps.signum() < -0.7;
        let towards = |left_m: f64| if left_m > 0.0 { LEFT_LAMP } else { RIGHT_LAMP };
        let indicator = match manoeuvre {
            Some(_) if let Some(Pass { swing, .. }) = self.passing => {
                towards(if along_m < swing.back_m[0] { swing.left_m } else { -swing.left_m })
            }
            Some(_) if !self.is_settled_in_lane() => towards(-self.place.left_m),
            Some(_) if course.stage(along_m).line_m < course.goal_m => {
                course.stage(along_m).indicator(&self.city.map, along_m)
            }
            _ => 0,
        };
        DriveFrame {
            position: rounded_point(car.pose.beside(0.0)),
            heading: rounded(car.pose.heading()),
            time_s: rounded(self.time_s()),
            speed_mps: rounded(car.speed_mps),
            steer: rounded(libm::atan(car.steer)),
            lamps: u8::from(braking) + indicator,
            autopilot: matches!(self.driver, Driver::Brain(_)),
            manoeuvre: manoeuvre.map(|manoeuvre| manoeuvre.kind.id()),
            safety_brake: self.safety_brake_step.is_some_and(|step| self.steps - step < 3),
            on_road: self.referee.on_road,
            limit_mps: rounded(self.referee.limit_mps),
            street: self.city.street(self.referee.lane).into(),
            remaining_m: rounded(self.remaining_m()),
            next_turn: course.next_turn(&self.city, along_m),
            counters: self.counters(),
            cars: ids.into_iter().map(other).collect(),
            people,
            cyclists,
            hazard: self.armed,
        }
    }

    fn people_view(&self) -> (Vec<DrivePedestrian>, Vec<DriveCyclist>) {
        let (traffic, walkers) = (&self.traffic, &self.people.walkers);
        let riders = || traffic.rider_ids().map(|id| (id, traffic.rider_pose(&self.city, id, traffic.pose(id))));
        let distance_m = |pose: &Pose| (pose.position - self.car.pose.position).norm();
        let poses = walkers.iter().map(|walker| walker.pose).chain(riders().map(|(_, pose)| pose));
        let mut distances_m: Vec<f64> = poses.map(|pose| distance_m(&pose)).collect();
        distances_m.sort_unstable_by(f64::total_cmp);
        let reach_m = distances_m.get(MAX_PEOPLE_IN_FRAME).map_or(f64::MAX, |&first_left_out| first_left_out);
        let is_shown = |pose: &Pose| distance_m(pose) < reach_m.min(PEOPLE_SHOWN_WITHIN_M);
        let people = walkers.iter().zip(0..).filter(|(walker, _)| is_shown(&walker.pose)).map(|(walker, id)| {
            let [x, y] = rounded_point(walker.pose.position);
            let state = if walker.is_down() { 2 } else { u8::from(walker.speed_mps > 0.0) };
            DrivePedestrian(id, x, y, rounded(walker.pose.heading()), state)
        });
        let cyclists = riders().filter(|(_, pose)| is_shown(pose)).map(|(id, pose)| {
            let [x, y, z] = rounded_point(pose.beside(0.0));
            DriveCyclist(id as u32, x, y, z, rounded(pose.heading()))
        });
        (people.collect(), cyclists.collect())
    }

    pub(super) fn layout_view(&self) -> DriveLayout {
        let course = &self.trip.course;
        DriveLayout {
            destination: rounded_point(course.pose(course.goal_m).beside(0.0)),
            destination_street: self.city.street(self.trip.destination().lane).into(),
            route: self.trip.route_view(&self.city),
            alternatives: self.trip.alternative_views(&self.city),
            deadline_s: rounded(self.trip.deadline_s),
            cars: self.traffic.car_ids().len() as u32,
            pedestrians: self.people.walkers.len() as u32,
            cyclists: self.traffic.rider_ids().len() as u32,
            parked_percent: self.settings.parked_percent,
            weather: self.conditions.weather,
            sight_m: self.conditions.sight_m,
            notice: self.notice(),
        }
    }

    pub(super) fn standing(&self) -> Score {
        let done =
            if self.arrived { 1.0 } else { (1.0 - self.remaining_m() / self.trip.length_m.max(1.0)).clamp(0.0, 1.0) };
        Score {
            success: self.arrived && self.time_s() <= self.trip.deadline_s && self.referee.is_clean(),
            points: rounded(100.0 * done * self.referee.penalty_factor()),
            metrics: Json::of(&Metrics {
                counters: self.counters(),
                lane_changes: self.referee.lane_changes,
                route_done_percent: rounded(100.0 * done),
                comfort_percent: rounded(100.0 * (1.0 - self.referee.uncomfortable_s / self.time_s().max(0.1))),
                manners: Manners::shown(self),
                manual_s: rounded(f64::from(self.hand_steps) / f64::from(STEPS_PER_SECOND)),
                cars: self.traffic.car_ids().len(),
            }),
        }
    }
}

pub fn check_map(city: &City, settings: &DriveSettings) -> MapCheck {
    let traffic = Traffic::new(city, [settings.cars, settings.cyclists], Conditions::of(settings.weather), 0, None);
    let report = audit(city, traffic, People::new(city, settings.pedestrians, 0, &[]), CHECK_S);
    let mut problems = Vec::new();
    if let Some([x, y]) = report.first_collision_at {
        problems.push(format!("traffic has {} collisions, the first at x = {x}, y = {y}", report.collisions));
    }
    if let Some([x, y]) = report.first_stuck_at {
        let stuck = report.stuck_cars + report.stuck_people;
        problems.push(format!(
            "{stuck} cars or people do not move for {STUCK_S} s, the first at x = {x}, y = {y}; try fewer cars"
        ));
    }
    if seeded_route(city, 0).is_none() {
        problems.push(super::NO_TRIP.into());
    }
    let mut figures = Json::of(&report).value().as_object().cloned().unwrap_or_default();
    figures.insert("warnings".into(), too_small_notice(city, settings.cars).into_iter().collect());
    MapCheck { problems, figures }
}
