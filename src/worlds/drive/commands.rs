//! What a person can do to a drive.

use schemars::JsonSchema;
use serde::Deserialize;

use super::car::{ARRIVED_WITHIN_M, Car, Driver, ManualInput, wholly_on_lane};
use super::hazards::DriveHazard;
use super::settings::DriveSettings;
use super::state::Drive;
use super::weather::DriveWeather;
use crate::citymap::{Route, Vec2};
use crate::input::within;
use crate::sim::{Effects, WorldSettings};

/// How far from a street a destination may be picked.
const DESTINATION_REACH_M: f64 = 150.0;
const SHORTEST_TRIP_M: f64 = 2.0 * ARRIVED_WITHIN_M;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum DriveCommand {
    /// Routes to the street nearest to a point, before or during a run. Refused, with the reason, if there is no way.
    SetDestination { x: f64, y: f64 },
    /// Takes `alternatives[index]` of the layout in place of the route.
    ChooseRoute { index: usize },
    /// ManualInput the wheel to the brain, or takes it.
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
    /// Arms a hazard, in place of any that is armed. It happens at the next place that suits it. Refused, with the
    /// reason, if the route has none.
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
            DriveCommand::AddHazard { kind } => self.hazards.arm(&self.scene, &self.car, kind, effects),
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
        self.car = Car { driver: self.car.driver, route_revision: self.car.route_revision + 1, ..fresh.car };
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
        let goal = self.scene.city.map.snap(point, DESTINATION_REACH_M).ok_or_else(|| {
            format!("That place cannot be reached: no street within {DESTINATION_REACH_M} m of it joins the car's.")
        })?;
        let (from, branch_section) = self.car.branch(&self.scene);
        let routes = self.scene.city.map.routes(from, wholly_on_lane(&self.scene.city, goal));
        match routes.first() {
            None => return Err("That place cannot be reached: one-ways and turn bans leave no way there.".into()),
            Some(route) if route.length_m < SHORTEST_TRIP_M => return Err("The car is already there.".into()),
            Some(_) if started => self.car.follow(&mut self.scene, routes, 0, branch_section, effects),
            Some(_) => self.start_over(self.scene.settings, routes),
        }
        let street =
            Some(self.scene.city.street(goal.lane)).filter(|name| !name.is_empty()).unwrap_or("an unnamed street");
        effects.event("destination", format!("New destination on {street}, {:.0} m away.", self.car.trip.length_m));
        Ok(())
    }
}
