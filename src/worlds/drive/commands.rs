//! What a person can do to a drive.

use schemars::JsonSchema;
use serde::Deserialize;

use super::car::{Car, Driver, ManualInput, RouteKind, Trip, first_routes, routes_to, seeded_route, with_alternatives};
use super::hazards::DriveHazard;
use super::settings::DriveSettings;
use super::state::Drive;
use super::weather::DriveWeather;
use crate::citymap::{Route, Vec2};
use crate::input::within;
use crate::sim::{Effects, WorldSettings};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum DriveCommand {
    /// Routes to the street nearest to a point, before or during a run. Refused, with the reason, if there is no way.
    SetDestination { x: f64, y: f64 },
    /// Takes `alternatives[index]` of the layout in place of the route.
    ChooseRoute { index: usize },
    /// Hands the wheel to the brain, or takes it.
    SetAutopilot { on: bool },
    /// Takes the wheel. The controls stay as set, so send this only when a key goes down or up.
    Drive {
        /// From -1 to 1. Below 0 it brakes, then reverses.
        throttle: f64,
        /// From -1 (right) to 1 (left).
        steer: f64,
        #[serde(default)]
        brake: bool,
    },
    /// Stands the car on the nearest free piece of lane. It is counted, and the trip is no longer a success.
    ResetToLane,
    /// Changes the city before the run starts. What is left out stays as it is.
    SetConditions {
        cars: Option<u32>,
        pedestrians: Option<u32>,
        cyclists: Option<u32>,
        parked_percent: Option<u32>,
        weather: Option<DriveWeather>,
    },
    /// Arms a hazard, beside any that are armed. It happens at the next place that suits it, and the route changes to
    /// pass such a place if need be. Refused, with the reason, if there is none.
    AddHazard { kind: DriveHazard },
}

impl Drive {
    pub(super) fn obey(&mut self, command: DriveCommand, started: bool, effects: &mut Effects) -> Result<(), String> {
        match command {
            DriveCommand::SetDestination { x, y } => self.set_destination(Vec2::new(x, y), started, effects),
            DriveCommand::ChooseRoute { index } => self.car.choose_route(&mut self.scene, index, effects),
            DriveCommand::SetAutopilot { on: true } => {
                if matches!(self.car.driver, Driver::Person(_)) {
                    self.car.driver = Driver::Brain(None);
                    self.car.find_way_back(&mut self.scene, effects);
                    effects.event("autopilot", "The autopilot has the wheel.");
                }
                Ok(())
            }
            DriveCommand::SetAutopilot { on: false } => self.take_wheel(ManualInput::default(), effects),
            DriveCommand::Drive { throttle, steer, brake } => {
                self.take_wheel(ManualInput { throttle, steer, brake }, effects)
            }
            DriveCommand::ResetToLane if !started => Err("The car is in its lane: the run has not started.".into()),
            DriveCommand::ResetToLane => self.car.reset_to_lane(&mut self.scene, effects),
            DriveCommand::AddHazard { kind } => self.add_hazard(kind, started, effects),
            DriveCommand::SetConditions { .. } if started => {
                Err("The traffic and the weather are set before a run starts. Reset first.".into())
            }
            DriveCommand::SetConditions { cars, pedestrians, cyclists, parked_percent, weather } => {
                let old = self.scene.settings;
                let settings = DriveSettings {
                    cars: cars.unwrap_or(old.cars),
                    pedestrians: pedestrians.unwrap_or(old.pedestrians),
                    cyclists: cyclists.unwrap_or(old.cyclists),
                    parked_percent: parked_percent.unwrap_or(old.parked_percent),
                    weather: weather.unwrap_or(old.weather),
                    ..old
                };
                settings.validate().map_err(|problem| problem.to_string())?;
                self.start_over(settings, self.car.trip.routes.to_vec());
                Ok(())
            }
        }
    }

    /// Sets the scene again before the run has started.
    fn start_over(&mut self, settings: DriveSettings, routes: Vec<Route>) {
        let fresh = Self::at_start(self.scene.city.clone(), settings, self.seed, self.car.assist, routes);
        let Car { driver, briefing, route_revision, .. } = self.car;
        self.car = Car { driver, briefing, route_revision: route_revision + 1, ..fresh.car };
        self.scene = fresh.scene;
    }

    fn take_wheel(&mut self, input: ManualInput, effects: &mut Effects) -> Result<(), String> {
        let checked = within("throttle", input.throttle, -1.0..=1.0).and(within("steer", input.steer, -1.0..=1.0));
        checked.map_err(|problem| problem.to_string())?;
        if matches!(std::mem::replace(&mut self.car.driver, Driver::Person(input)), Driver::Brain(_)) {
            effects.event("autopilot", "A person has the wheel.");
        }
        Ok(())
    }

    fn set_destination(&mut self, point: Vec2, started: bool, effects: &mut Effects) -> Result<(), String> {
        let (from, branch_section) = self.car.branch(&self.scene);
        let routes = routes_to(&self.scene.city, from, point)?;
        if started {
            self.car.follow(&mut self.scene, routes, 0, branch_section, effects);
        } else {
            self.start_over(self.scene.settings, routes);
        }
        // A reset keeps the destination, unless there is no trip to it from where the run began.
        let (city, trip_m) = (&self.scene.city, self.scene.settings.trip_m);
        self.scene.settings.destination =
            Some(point.into()).filter(|&kept| first_routes(city, self.seed, trip_m, Some(kept)).is_ok());
        let Trip { length_m, .. } = self.car.trip;
        let street = city.street_in_words(self.car.trip.destination().lane);
        effects.event("destination", format!("New destination on {street}, {length_m:.0} m away."));
        Ok(())
    }

    /// Before the start, a trip that the seed chose gives way to the seed's next one that suits every armed hazard.
    fn add_hazard(&mut self, hazard: DriveHazard, started: bool, effects: &mut Effects) -> Result<(), String> {
        self.hazards.check(&self.scene, hazard)?;
        let (scene, trip) = (&self.scene, &self.car.trip);
        let suits = |route: &Route| self.hazards.armed().chain([hazard]).all(|kind| kind.suits_route(scene, route));
        let may_redraw = !started && scene.settings.destination.is_none() && trip.kind != RouteKind::Chosen;
        if may_redraw
            && !suits(&trip.routes[0])
            && let Some(route) = seeded_route(&scene.city, self.seed, scene.settings.trip_m, suits)
        {
            self.start_over(scene.settings, with_alternatives(&scene.city, route));
            effects.event("route", format!("That trip had no {}, so this is another.", hazard.needs()));
        }
        self.hazards.arm(&mut self.scene, &mut self.car, hazard, effects)
    }
}
