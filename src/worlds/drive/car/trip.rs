//! Where the car is going, by which way, and by when.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::course::{Course, lay_sections};
use crate::citymap::{LanePosition, Route, TrafficControl, Vec2};
use crate::input::Problem;
use crate::sim::seeded_rng;
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::city::{City, Section};
use crate::worlds::drive::weather::Conditions;

const NO_TRIP: &str = "the map's streets leave no trip to make; import a larger area";
const TRIP_STREAM: u64 = 0;
const TRIP_M: std::ops::RangeInclusive<f64> = 350.0..=1400.0;
/// How far from a street a destination may be picked.
const DESTINATION_REACH_M: f64 = 150.0;
const SHORTEST_TRIP_M: f64 = 10.0;
const DRAWS: usize = 200;
const SHORTEST_DEADLINE_S: f64 = 120.0;
const DEADLINE_MPS: f64 = 2.5;
/// The deadline allows this many times the time that the route takes with nothing in the way.
pub const TRAFFIC_FACTOR: f64 = 1.5;
/// What it allows for slowing down and pulling away again, at each signal or sign and at the ends of the trip.
const STOP_S: f64 = 10.0;

#[derive(Clone)]
pub struct Trip {
    pub course: Arc<Course>,
    /// The route that is being driven, then the alternatives.
    pub routes: Arc<[Route]>,
    /// Where on the course the car was when it was planned.
    pub from_m: f64,
    /// The length that progress and the deadline are measured by. A detour does not change it.
    pub length_m: f64,
    pub deadline_s: f64,
    pub kind: RouteKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteKind {
    Quickest,
    /// A person picked it among the alternatives.
    Chosen,
    /// It leads by a place where an armed hazard can happen.
    Detour,
}

/// The point at which a new route takes over from what the car is doing.
pub struct Branch<'a> {
    /// The sections that the car is on and can no longer turn off.
    pub kept: &'a [Section],
    /// Where on the odometer the lane that the new route begins on starts.
    pub lane_start_m: f64,
    pub car_m: f64,
}

impl Trip {
    /// `skipped` is how many of the first route's lanes come before the branch.
    pub fn new(
        city: &City,
        conditions: &Conditions,
        branch: &Branch,
        routes: Vec<Route>,
        skipped: usize,
        now_s: f64,
    ) -> Self {
        let (sections, goal_m) =
            lay_sections(city, branch.lane_start_m, &routes[0].connectors[skipped..], routes[0].end);
        let length_m = goal_m - branch.car_m;
        let course = Course::new(city, conditions, [branch.kept, &sections].concat(), goal_m, None);
        let by_length_s = (length_m / DEADLINE_MPS).max(SHORTEST_DEADLINE_S) / conditions.speed_factor;
        let allowed_s = by_length_s.max(slowest_lawful_s(city, &course, branch.car_m));
        Self {
            course: Arc::new(course),
            routes: routes.into(),
            from_m: branch.car_m,
            kind: RouteKind::Quickest,
            length_m,
            deadline_s: now_s + allowed_s,
        }
    }

    pub fn destination(&self) -> LanePosition {
        self.routes[0].end
    }
}

/// How long the rest of a course takes in traffic, if every light on it has just stopped being green.
fn slowest_lawful_s(city: &City, course: &Course, from_m: f64) -> f64 {
    let driving_s: f64 = (from_m as u32..course.goal_m as u32).map(|metre| 1.0 / course.speed_mps(metre.into())).sum();
    let waiting_s = |section: &Section| match (section.control, &city.map[section.junction].signals) {
        (TrafficControl::Signal { group }, Some(plan)) => {
            STOP_S + plan.cycle_s() - plan.phases[usize::from(group)].green_s
        }
        (TrafficControl::Free, _) => 0.0,
        _ => STOP_S,
    };
    TRAFFIC_FACTOR * driving_s + STOP_S + course.lines_ahead(from_m).map(waiting_s).sum::<f64>()
}

/// `route`, and then up to two other ways to its end.
pub fn with_alternatives(city: &City, route: Route) -> Vec<Route> {
    Some(city.map.routes(route.start, route.end)).filter(|routes| !routes.is_empty()).unwrap_or_else(|| vec![route])
}

/// The routes to the street nearest to `point`, or why there are none.
pub fn routes_to(city: &City, from: LanePosition, point: Vec2) -> Result<Vec<Route>, String> {
    let goal = city.map.snap(point, DESTINATION_REACH_M).ok_or_else(|| {
        format!("That place cannot be reached: no street within {DESTINATION_REACH_M} m of it joins the car's.")
    })?;
    let routes = city.map.routes(from, wholly_on_lane(city, goal));
    match routes.first() {
        None => Err("That place cannot be reached: one-ways and turn bans leave no way there.".into()),
        Some(route) if route.length_m < SHORTEST_TRIP_M => Err("The car is already there.".into()),
        Some(_) => Ok(routes),
    }
}

/// The routes of a new run: from the seed's start, to `destination` if there is one and else to the seed's.
pub fn first_routes(
    city: &City,
    seed: u64,
    trip_m: Option<f64>,
    destination: Option<[f64; 2]>,
) -> Result<Vec<Route>, Problem> {
    let route = seeded_route(city, seed, trip_m, |_| true).ok_or_else(|| Problem::new(NO_TRIP))?;
    match destination {
        None => Ok(with_alternatives(city, route)),
        Some(point) => routes_to(city, route.start, point.into()).map_err(|why| Problem::at("destination", why)),
    }
}

/// The nearest place to `position` at which a car stands wholly on the lane.
pub fn wholly_on_lane(city: &City, position: LanePosition) -> LanePosition {
    let last_m = city.map[position.lane].path.length_m() - HALF_LENGTH_M - 1.0;
    LanePosition { along_m: position.along_m.min(last_m).max(HALF_LENGTH_M), ..position }
}

/// A seed's first route that `suits`: about `trip_m` long or else 350 to 1,400 m, or as near to that as the map allows.
pub fn seeded_route(city: &City, seed: u64, trip_m: Option<f64>, suits: impl Fn(&Route) -> bool) -> Option<Route> {
    let (map, mut rng) = (&city.map, seeded_rng(seed, TRIP_STREAM));
    let (shortest_m, longest_m) = trip_m.map_or(TRIP_M, |trip_m| 0.75 * trip_m..=1.25 * trip_m).into_inner();
    let miss_m = |route: &Route| (route.length_m - route.length_m.clamp(shortest_m, longest_m)).abs();
    let reach_m = longest_m / 2.0;
    let mut best: Option<Route> = None;
    for _ in 0..DRAWS {
        let lane = *map.drivable_lanes().choose(&mut rng)?;
        let start =
            wholly_on_lane(city, LanePosition { lane, along_m: map[lane].path.length_m() * rng.random::<f64>() });
        let away = Vec2::new(rng.random_range(-reach_m..reach_m), rng.random_range(-reach_m..reach_m));
        let point = map.pose(start).position + away;
        // A point off the map would snap to its rim, so on a small map any lane will do instead.
        let other = *map.drivable_lanes().choose(&mut rng)?;
        let anywhere = LanePosition { lane: other, along_m: map[other].path.length_m() / 2.0 };
        let near = (map.pose(anywhere).position - map.pose(start).position).norm() < longest_m;
        let Some(goal) = map.snap(point, 100.0).or(near.then_some(anywhere)) else { continue };
        let Some(route) = map.route(start, wholly_on_lane(city, goal)).filter(&suits) else { continue };
        if miss_m(&route) == 0.0 {
            return Some(route);
        }
        best = best.filter(|best| miss_m(best) <= miss_m(&route)).or(Some(route));
    }
    best
}
