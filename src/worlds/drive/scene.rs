//! All that is around the ego car: the city, its traffic and people, the weather and the time.

use std::sync::Arc;

use super::city::City;
use super::people::{Pedestrian, People};
use super::settings::DriveSettings;
use super::sight::Sight;
use super::traffic::{Traffic, room_for_cars};
use super::weather::Conditions;
use crate::citymap::{Route, Vec2};

pub const STEPS_PER_SECOND: u32 = 30;
/// Somebody in the road is remembered this long after being seen.
const MEMORY_S: f64 = 2.0;
/// People start near points that lie this far apart along the route.
const ROUTE_MARK_M: f64 = 20.0;

#[derive(Clone)]
pub struct Scene {
    pub city: Arc<City>,
    pub settings: DriveSettings,
    pub conditions: Conditions,
    pub traffic: Traffic,
    pub people: People,
    pub steps: u32,
}

impl Scene {
    /// Traffic and people round about a trip. `point_after` gives the point at any distance along it.
    pub fn new(
        city: Arc<City>,
        settings: DriveSettings,
        seed: u64,
        route: &Route,
        length_m: f64,
        point_after: impl Fn(f64) -> Vec2,
    ) -> Self {
        let (conditions, goal) = (Conditions::of(settings.weather), city.map.pose(route.end).position);
        let marks: Vec<_> =
            (0..(length_m / ROUTE_MARK_M) as u32).map(|mark| point_after(f64::from(mark) * ROUTE_MARK_M)).collect();
        let traffic =
            Traffic::new(&city, [settings.cars, settings.cyclists], conditions, seed, Some((route.start, goal)));
        let people = People::new(&city, settings.pedestrians, seed, &marks);
        Self { city, settings, conditions, traffic, people, steps: 0 }
    }

    pub fn time_s(&self) -> f64 {
        f64::from(self.steps) / f64::from(STEPS_PER_SECOND)
    }

    pub fn sight(&self) -> Sight<'_> {
        Sight { city: &self.city, range_m: self.conditions.sight_m, parked_percent: self.settings.parked_percent }
    }

    /// The pedestrians whom the driver knows to be in a road.
    pub fn people_in_road(&self) -> impl Iterator<Item = (usize, &Pedestrian)> {
        let since_s = self.traffic.time_s() - MEMORY_S;
        self.people.pedestrians.iter().enumerate().filter(move |(_, pedestrian)| pedestrian.seen_at_s > since_s)
    }

    /// Tells the user when the map has no room for all the cars that the settings ask for.
    pub fn notice(&self) -> Option<String> {
        too_small_notice(&self.city, self.settings.cars)
    }
}

pub fn too_small_notice(city: &City, cars: u32) -> Option<String> {
    let room = room_for_cars(city);
    (cars > room).then(|| format!("This map has room for {room} other cars, so it has that many and not {cars}."))
}
