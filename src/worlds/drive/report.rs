//! A drive as it is shown and scored, and the check of a map.

use serde::Serialize;

use super::city::{City, LEFT_LAMP, RIGHT_LAMP};
use super::manners::Manners;
use super::settings::DriveSettings;
use super::traffic::{STUCK_S, Traffic, audit, room_for_cars};
use super::trip::seeded_route;
use super::view::{DriveCar, DriveCounters, DriveFrame, DriveLayout};
use super::weather::Conditions;
use super::{Drive, Driver, STEPS_PER_SECOND};
use crate::sim::{Json, MapCheck, Score, rounded, rounded_point};

/// Keeps a frame under 4 KB.
const MAX_CARS_IN_FRAME: usize = 72;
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
        let mut ids: Vec<usize> = self.traffic.ids().collect();
        if ids.len() > MAX_CARS_IN_FRAME {
            ids.sort_by_cached_key(|&id| (self.traffic.pose(id).position - car.pose.position).norm_squared() as u64);
            ids.truncate(MAX_CARS_IN_FRAME);
        }
        let other = |id: usize| {
            let pose = self.traffic.pose(id);
            let [x, y, z] = rounded_point(pose.beside(0.0));
            DriveCar(id as u32, x, y, z, rounded(pose.heading()), self.traffic.lamps(&self.city, id))
        };
        let manoeuvre = if let Driver::Brain(manoeuvre) = self.driver { manoeuvre } else { None };
        let braking = car.is_standing() || car.acceleration_mps2 * car.speed_mps.signum() < -0.7;
        let indicator = match manoeuvre {
            Some(_) if !self.is_settled_in_lane() => {
                if self.place.left_m < 0.0 {
                    LEFT_LAMP
                } else {
                    RIGHT_LAMP
                }
            }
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
        }
    }

    pub(super) fn layout_view(&self) -> DriveLayout {
        let course = &self.trip.course;
        DriveLayout {
            destination: rounded_point(course.pose(course.goal_m).beside(0.0)),
            destination_street: self.city.street(self.trip.destination().lane).into(),
            route: self.trip.route_view(&self.city),
            alternatives: self.trip.alternative_views(&self.city),
            deadline_s: rounded(self.trip.deadline_s),
            cars: self.traffic.ids().len() as u32,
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
                cars: self.traffic.ids().len(),
            }),
        }
    }
}

pub fn check_map(city: &City, settings: &DriveSettings) -> MapCheck {
    let report = audit(city, Traffic::new(city, settings.cars, Conditions::of(settings.weather), 0, None), CHECK_S);
    let mut problems = Vec::new();
    if let Some([x, y]) = report.first_collision_at {
        problems.push(format!("traffic has {} collisions, the first at x = {x}, y = {y}", report.collisions));
    }
    if let Some([x, y]) = report.first_stuck_at {
        let stuck = report.stuck_cars;
        problems
            .push(format!("{stuck} cars do not move for {STUCK_S} s, the first at x = {x}, y = {y}; try fewer cars"));
    }
    if seeded_route(city, 0).is_none() {
        problems.push(super::NO_TRIP.into());
    }
    let mut figures = Json::of(&report).value().as_object().cloned().unwrap_or_default();
    figures.insert("warnings".into(), too_small_notice(city, settings.cars).into_iter().collect());
    MapCheck { problems, figures }
}
