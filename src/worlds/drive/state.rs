//! One drive: a car in its scene, and the hazards that lie in wait for it.

use std::sync::Arc;

use super::car::{Car, Trip};
use super::city::City;
use super::hazards::Hazards;
use super::scene::Scene;
use super::settings::DriveSettings;
use super::weather::Conditions;
use crate::citymap::Route;
use crate::sim::Assist;

#[derive(Clone)]
pub struct Drive {
    pub(super) scene: Scene,
    pub(super) car: Car,
    pub(super) hazards: Hazards,
    pub(super) seed: u64,
}

impl Drive {
    /// The car at rest at the start of the first of `routes`, with traffic round about.
    pub(super) fn at_start(
        city: Arc<City>,
        settings: DriveSettings,
        seed: u64,
        assist: Assist,
        routes: Vec<Route>,
    ) -> Self {
        let mut car = Car::new(&city, &Conditions::of(settings.weather), assist, routes);
        let Trip { course, routes, from_m, length_m, .. } = &car.trip;
        let scene =
            Scene::new(city, settings, seed, &routes[0], *length_m, |gone_m| course.pose(from_m + gone_m).position);
        car.leader = car.find_leader(&scene);
        Self { scene, car, hazards: Hazards::default(), seed }
    }
}
