//! Stands the cars and cyclists on the map at the start. None is moved or removed after that.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::closures::Closures;
use super::cyclists::IN_LANE_M;
use super::exits::suits_cyclists;
use super::hazards::MAX_HAZARDS;
use super::queues::Queues;
use super::state::{Cyclist, Traffic, TrafficCar};
use crate::citymap::{LaneId, LanePosition, Vec2};
use crate::sim::seeded_rng;
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::city::{City, QUEUED_CAR_M};
use crate::worlds::drive::weather::Conditions;

const TRAFFIC_STREAM: u64 = 1;
/// A map takes one car for this many places in its queues.
const PLACES_PER_CAR: u32 = 12;
/// On a large map the cars share about this much lane each, round the trip.
const LANE_PER_CAR_M: f64 = 200.0;
const CLEAR_OF_EGO_M: f64 = 12.0;
/// A map takes one cyclist for this many cars that it has room for.
const CARS_PER_CYCLIST: u32 = 4;

/// How many cars a map can take and still flow.
pub fn room_for_cars(city: &City) -> u32 {
    city.map.drivable_lanes().iter().map(|&lane| city.capacity(lane)).sum::<u32>() / PLACES_PER_CAR
}

impl Traffic {
    /// At most [`room_for_cars`] cars, at rest. With a `trip`, its start and its destination, they keep near it.
    pub fn new(
        city: &City,
        [cars, cyclists]: [u32; 2],
        conditions: Conditions,
        seed: u64,
        trip: Option<(LanePosition, Vec2)>,
    ) -> Self {
        let cars = cars.min(room_for_cars(city)) as usize;
        let mut lanes = city.map.drivable_lanes().to_vec();
        let home = trip.map(|(start, goal)| keep_nearest(city, &mut lanes, cars, city.map.pose(start).position, goal));
        let mut places: Vec<LanePosition> = lanes.iter().flat_map(|&lane| places_on(city, lane)).collect();
        if let Some((start, _)) = trip {
            places.retain(|place| place.lane != start.lane || (place.along_m - start.along_m).abs() > CLEAR_OF_EGO_M);
        }
        let mut rng = seeded_rng(seed, TRAFFIC_STREAM);
        let (for_cars, rest) = places.partial_shuffle(&mut rng, cars);
        let cyclists = cyclists.min(room_for_cars(city) / CARS_PER_CYCLIST) as usize;
        let mut by_kerb: Vec<LanePosition> =
            rest.iter().filter(|place| cyclists > 0 && suits_cyclists(city, place.lane)).copied().collect();
        let (for_cyclists, _) = by_kerb.partial_shuffle(&mut rng, cyclists);
        let mut places: Vec<(LanePosition, usize)> = for_cyclists.iter().chain(&*for_cars).copied().zip(1..).collect();
        places.sort_by(|(a, _), (b, _)| a.lane.cmp(&b.lane).then(b.along_m.total_cmp(&a.along_m)));

        let slots = 2 * (places.len() + MAX_HAZARDS) + 1;
        let mut traffic = Self {
            cars: vec![TrafficCar::default(); slots],
            cyclists: vec![Cyclist { out_m: IN_LANE_M, aside: None }; for_cyclists.len()],
            closures: Closures::new(city.map.lanes.len()),
            queues: Queues::new(city, slots),
            conditions,
            steps: 0,
            lane_changes: 0,
            rng,
            home,
            poses: vec![city.map[lanes[0]].path.start(); places.len() + 1],
        };
        for (place, id) in places {
            traffic.cars[id] = TrafficCar::at(place.along_m, traffic.rng.random_range(0.85..1.05));
            if traffic.is_cyclist(id) {
                traffic.cars[id].top_mps = traffic.rng.random_range(4.5..6.0) * conditions.speed_factor;
            }
            let exit = traffic.exit_for(city, id, place.lane.into());
            traffic.queues.join(id, city.section(exit, 0.0), None);
        }
        traffic.locate(city);
        traffic
    }
}

fn places_on(city: &City, lane: LaneId) -> impl Iterator<Item = LanePosition> {
    let first_m = (city.map[lane].path.length_m() - HALF_LENGTH_M - 0.5).max(HALF_LENGTH_M);
    (0..city.capacity(lane)).map(move |place| LanePosition { lane, along_m: first_m - f64::from(place) * QUEUED_CAR_M })
}

/// Cuts `lanes` down to those of a circle round the trip that has room for the cars, and returns that circle.
fn keep_nearest(city: &City, lanes: &mut Vec<LaneId>, cars: usize, start: Vec2, goal: Vec2) -> (Vec2, f64) {
    let centre = (start + goal) / 2.0;
    let distance_m = |lane: LaneId| (city.map[lane].path.end().position - centre).norm();
    lanes.sort_by_cached_key(|&lane| distance_m(lane) as u64);
    let (mut length_m, mut radius_m) = (0.0, (goal - centre).norm() + 100.0);
    lanes.retain(|&lane| {
        if length_m <= cars as f64 * LANE_PER_CAR_M {
            radius_m = radius_m.max(distance_m(lane));
        }
        length_m += city.map[lane].path.length_m();
        distance_m(lane) <= radius_m
    });
    (centre, radius_m)
}
