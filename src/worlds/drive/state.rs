//! One drive: a car in its scene, and the hazards that lie in wait for it.

use std::sync::Arc;

use super::car::{Car, DriveMove, Trip};
use super::city::City;
use super::decide::{DriveSituation, start_move};
use super::fairness::Fairness;
use super::hazards::Hazards;
use super::motion::advance;
use super::scene::Scene;
use super::settings::DriveSettings;
use super::weather::Conditions;
use crate::citymap::Route;
use crate::sim::{Assist, Effects};

#[derive(Clone)]
pub struct Drive {
    pub(super) scene: Scene,
    pub(super) car: Car,
    pub(super) hazards: Hazards,
    pub(super) fairness: Fairness,
    pub(super) seed: u64,
    /// The most of its brakes that the car has used, or needed for the car ahead, from 0 to 1.
    pub(super) strain: f64,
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
        Self { scene, car, hazards: Hazards::default(), fairness: Fairness::default(), seed, strain: 0.0 }
    }

    pub(super) fn take_step(&mut self, effects: &mut Effects) {
        let Self { scene, car, hazards, fairness, strain, .. } = self;
        advance(scene, car, hazards, effects);
        let needed_mps2 = car.leader.map_or(0.0, |leader| {
            let closing_mps = (car.vehicle.speed_mps - leader.lead.speed_mps).max(0.0);
            closing_mps * closing_mps / (2.0 * (leader.lead.touch_m - car.on_course.along_m).max(0.1))
        });
        *strain = strain
            .max(needed_mps2.max(-car.vehicle.acceleration_mps2) / scene.conditions.hardest_braking_mps2)
            .min(1.0);
        for incident in std::mem::take(&mut car.referee.incidents) {
            let was_avoidable = fairness.was_avoidable(scene, car, incident);
            car.referee.count(incident, was_avoidable, effects);
        }
        if let Some(outcome) = car.ending(scene) {
            hazards.give_up_all(effects);
            effects.end(outcome);
        }
    }

    /// Starts the move that a brain has picked for `situation`. `Err` is why it was held.
    pub(super) fn take_answer(
        &mut self,
        situation: &DriveSituation,
        pick: DriveMove,
        effects: &mut Effects,
    ) -> Result<(), String> {
        self.fairness.note_answer(&self.scene, &self.car, situation, pick);
        start_move(&mut self.scene, &mut self.car, pick, effects)
    }
}
