//! Where the car is going, by which way, and by when.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::course::{Course, lay_sections};
use crate::citymap::{LanePosition, Route, Vec2};
use crate::sim::seeded_rng;
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::city::{City, Section};
use crate::worlds::drive::weather::Conditions;

pub const NO_TRIP: &str = "the map's streets leave no trip to make; import a larger area";
const TRIP_STREAM: u64 = 0;
const TRIP_M: std::ops::RangeInclusive<f64> = 350.0..=1400.0;
const DRAWS: usize = 200;
const SHORTEST_DEADLINE_S: f64 = 120.0;
const DEADLINE_MPS: f64 = 2.5;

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
    /// Whether a person picked the route among the alternatives.
    pub chosen: bool,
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
        Self {
            course: Arc::new(Course::new(city, conditions, [branch.kept, &sections].concat(), goal_m, None)),
            routes: routes.into(),
            from_m: branch.car_m,
            chosen: false,
            length_m,
            deadline_s: now_s + (length_m / DEADLINE_MPS).max(SHORTEST_DEADLINE_S) / conditions.speed_factor,
        }
    }

    pub fn destination(&self) -> LanePosition {
        self.routes[0].end
    }
}

/// The nearest place to `position` at which a car stands wholly on the lane.
pub fn wholly_on_lane(city: &City, position: LanePosition) -> LanePosition {
    let last_m = city.map[position.lane].path.length_m() - HALF_LENGTH_M - 1.0;
    LanePosition { along_m: position.along_m.min(last_m).max(HALF_LENGTH_M), ..position }
}

/// A seed's route: 350 to 1,400 m long, or as near to that as the map allows.
pub fn seeded_route(city: &City, seed: u64) -> Option<Route> {
    let (map, mut rng) = (&city.map, seeded_rng(seed, TRIP_STREAM));
    let miss_m = |route: &Route| (route.length_m - route.length_m.clamp(*TRIP_M.start(), *TRIP_M.end())).abs();
    let mut best: Option<Route> = None;
    for _ in 0..DRAWS {
        let lane = *map.drivable_lanes().choose(&mut rng)?;
        let start =
            wholly_on_lane(city, LanePosition { lane, along_m: map[lane].path.length_m() * rng.random::<f64>() });
        let away = Vec2::new(rng.random_range(-700.0..700.0), rng.random_range(-700.0..700.0));
        let point = map.pose(start).position + away;
        // A point off the map would snap to its rim, so on a small map any lane will do instead.
        let other = *map.drivable_lanes().choose(&mut rng)?;
        let anywhere = LanePosition { lane: other, along_m: map[other].path.length_m() / 2.0 };
        let near = (map.pose(anywhere).position - map.pose(start).position).norm() < *TRIP_M.end();
        let Some(goal) = map.snap(point, 100.0).or(near.then_some(anywhere)) else { continue };
        let Some(route) = map.route(start, wholly_on_lane(city, goal)) else { continue };
        if miss_m(&route) == 0.0 {
            return Some(route);
        }
        best = best.filter(|best| miss_m(best) <= miss_m(&route)).or(Some(route));
    }
    best
}
