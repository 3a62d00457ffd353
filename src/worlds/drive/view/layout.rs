//! What changes now and then during a run: the route and the conditions.

use schemars::JsonSchema;
use serde::Serialize;

use crate::citymap::Route;
use crate::sim::{rounded, rounded_point};
use crate::worlds::drive::body::Point;
use crate::worlds::drive::car::{Car, lay_sections, section_at};
use crate::worlds::drive::city::{City, Section};
use crate::worlds::drive::scene::Scene;
use crate::worlds::drive::weather::DriveWeather;

/// A new world already has a seeded trip, so there is always a route.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveLayout {
    pub destination: Point,
    /// Empty if the street has no name.
    pub destination_street: String,
    /// The point that a person picked, which a reset keeps; null if the seed picked the destination.
    pub chosen_destination: Option<[f64; 2]>,
    pub route: DriveRoute,
    /// Up to two other ways, from where the route was planned.
    pub alternatives: Vec<DriveRoute>,
    /// The `time_s` by which the car must arrive.
    pub deadline_s: f64,
    /// How many other cars there are.
    pub cars: u32,
    pub pedestrians: u32,
    pub cyclists: u32,
    pub parked_percent: u32,
    pub weather: DriveWeather,
    /// How far a driver sees in this weather.
    pub sight_m: f64,
    /// Something to tell the user, such as that the map is too small for the cars asked for.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DriveRoute {
    /// The line along the middle of the lanes, from where it was planned to the destination.
    pub path: Vec<Point>,
    pub length_m: f64,
    /// The time that it takes at the speed limits, with no waiting.
    pub time_s: f64,
}

pub fn layout_of(scene: &Scene, car: &Car) -> DriveLayout {
    let course = &car.trip.course;
    let alternative = |route: &Route| {
        let (sections, goal_m) = lay_sections(&scene.city, 0.0, &route.connectors, route.end);
        route_view(&scene.city, &sections, route.start.along_m, goal_m, route)
    };
    DriveLayout {
        destination: rounded_point(course.pose(course.goal_m).beside(0.0)),
        destination_street: scene.city.street(car.trip.destination().lane).into(),
        chosen_destination: scene.settings.destination,
        route: route_view(&scene.city, &course.sections, car.trip.from_m, course.goal_m, &car.trip.routes[0]),
        alternatives: car.trip.routes[1..].iter().map(alternative).collect(),
        deadline_s: rounded(car.trip.deadline_s),
        cars: scene.traffic.car_ids().len() as u32,
        pedestrians: scene.people.pedestrians.len() as u32,
        cyclists: scene.traffic.cyclist_ids().len() as u32,
        parked_percent: scene.settings.parked_percent,
        weather: scene.conditions.weather,
        sight_m: scene.conditions.sight_m,
        notice: scene.notice(),
    }
}

fn route_view(city: &City, sections: &[Section], from_m: f64, to_m: f64, route: &Route) -> DriveRoute {
    let path = outline(city, sections, from_m, to_m);
    DriveRoute { path, length_m: rounded(to_m - from_m), time_s: rounded(route.time_s) }
}

/// The corners of the line that `sections` follow between two places on their odometer.
fn outline(city: &City, sections: &[Section], from_m: f64, to_m: f64) -> Vec<Point> {
    let at = |along_m: f64| section_at(sections, along_m).pose(&city.map, along_m).beside(0.0);
    let paths = sections.iter().flat_map(|s| [(s.start_m, &city.map[s.lane].path), (s.line_m, &city.map[s.exit].path)]);
    let corners = paths.flat_map(|(start_m, path)| {
        let placed = path.points().iter().zip(path.distances_m()).skip(1);
        placed.filter(move |(_, into_m)| (from_m..to_m).contains(&(start_m + *into_m))).map(|(point, _)| *point)
    });
    let mut points: Vec<Point> = [at(from_m)].into_iter().chain(corners).chain([at(to_m)]).map(rounded_point).collect();
    points.dedup();
    points
}
