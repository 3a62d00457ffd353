//! Hazards on demand. One is armed, and happens at the next place that suits it. If the route has no such place left, it
//! takes a detour by one.

mod detour;
mod kinds;
mod staging;

use super::car::{Car, Driver, RouteKind, TRAFFIC_FACTOR};
use super::scene::Scene;
use super::traffic::MAX_HAZARDS;
use crate::citymap::LaneId;
use crate::sim::{Effects, MAX_SIM_SECONDS};
use detour::find_detour;
pub use kinds::DriveHazard;
use staging::stage;

/// One hazard follows another no sooner than this, so that each leaves the time that it was staged with.
const APART_S: f64 = 10.0;
/// A hazard is given up after this many detours.
const MOST_DETOURS: usize = 12;
/// What the deadline allows for a hazard: the time for which a broken-down car can block the way.
const DELAY_S: f64 = 60.0;

#[derive(Clone, Default)]
pub struct Hazards {
    armed: Vec<Armed>,
    pub played: usize,
    next_from_s: f64,
    /// Why the first hazard that was given up did not happen.
    missed: Option<String>,
}

#[derive(Clone)]
struct Armed {
    hazard: DriveHazard,
    /// The lanes that detours have led by for it.
    tried: Vec<LaneId>,
}

impl Hazards {
    pub fn armed(&self) -> impl Iterator<Item = DriveHazard> {
        self.armed.iter().map(|armed| armed.hazard)
    }

    /// Says why `hazard` cannot be armed on any route.
    pub fn check(&self, scene: &Scene, hazard: DriveHazard) -> Result<(), String> {
        let mut exits = scene.city.map.drivable_lanes().iter().flat_map(|&lane| scene.city.drivable_exits(lane));
        if self.played + self.armed.len() >= MAX_HAZARDS {
            Err(format!("A run can have {MAX_HAZARDS} hazards. Reset for more."))
        } else if hazard == DriveHazard::HiddenPedestrian && scene.settings.parked_percent == 0 {
            Err("There is no parked van to step out from. Set the share of parked cars above 0.".into())
        } else if !exits.any(|exit| hazard.suits(scene, exit)) {
            Err(format!("This map has no {}. Pick another map, or another hazard.", hazard.needs()))
        } else {
            Ok(())
        }
    }

    pub fn arm(
        &mut self,
        scene: &mut Scene,
        car: &mut Car,
        hazard: DriveHazard,
        effects: &mut Effects,
    ) -> Result<(), String> {
        let mut armed = Armed { hazard, tried: Vec::new() };
        // Only the first hazard in line may change the route. Another gets its detour when its turn comes.
        if self.armed.is_empty() {
            armed.bring_within_reach(scene, car, effects).map_err(|why| format!("That cannot happen: {why}."))?;
        }
        self.armed.push(armed);
        effects.event("armed", format!("{}, at the next place that suits.", hazard.words().1));
        Ok(())
    }

    pub fn play(&mut self, scene: &mut Scene, car: &mut Car, effects: &mut Effects) {
        if scene.time_s() < self.next_from_s {
            return;
        }
        if let Some(index) = self.armed.iter().position(|armed| stage(armed.hazard, scene, car).is_some()) {
            let (kind, what) = self.armed.remove(index).hazard.words();
            (self.played, self.next_from_s) = (self.played + 1, scene.time_s() + APART_S);
            car.trip.deadline_s += DELAY_S;
            car.route_revision += 1;
            effects.event(kind, format!("{what}."));
        }
    }

    /// Sees to it that a place for the first armed hazard lies ahead, or else gives that hazard up and says why.
    pub fn keep_within_reach(&mut self, scene: &mut Scene, car: &mut Car, effects: &mut Effects) {
        let Some(armed) = self.armed.first_mut().filter(|_| car.is_settled_in_lane()) else { return };
        if let Err(why) = armed.bring_within_reach(scene, car, effects) {
            self.give_up_first(&why, effects);
        }
    }

    /// Tells of the hazards that are still armed as the trip ends.
    pub fn give_up_all(&mut self, effects: &mut Effects) {
        while !self.armed.is_empty() {
            self.give_up_first("the trip ended first", effects);
        }
    }

    fn give_up_first(&mut self, why: &str, effects: &mut Effects) {
        let message = format!("\"{}\" did not happen: {why}.", self.armed.remove(0).hazard.words().1);
        effects.event("hazard_missed", message.clone());
        self.missed.get_or_insert(message);
    }

    /// Why a hazard that was armed has not happened, if there is one.
    pub fn unplayed(&self) -> Option<String> {
        let waiting = || self.armed().next().map(|hazard| format!("\"{}\" has not happened yet.", hazard.words().1));
        self.missed.clone().or_else(waiting)
    }
}

impl Armed {
    /// Takes a detour if no place ahead suits the hazard. `Err` is why it cannot.
    fn bring_within_reach(&mut self, scene: &mut Scene, car: &mut Car, effects: &mut Effects) -> Result<(), String> {
        let (course, needs) = (&car.trip.course, self.hazard.needs());
        if self.hazard.suits_ahead(scene, &course.sections, car.on_course.along_m, course.goal_m) {
            return Ok(());
        }
        if car.trip.kind == RouteKind::Chosen || matches!(car.driver, Driver::Person(_)) {
            return Err(format!("the rest of this route has no {needs}, and a person is choosing the way"));
        }
        if self.tried.len() >= MOST_DETOURS {
            return Err(format!("at every {needs} so far, the car's speed or other traffic left no room for it"));
        }
        let (from, branch_section) = car.branch(scene);
        let (route, lane) = find_detour(scene, self.hazard, from, car.trip.destination(), &self.tried)
            .ok_or_else(|| format!("no way to the destination passes a {needs}"))?;
        let takes_s = TRAFFIC_FACTOR * route.time_s / scene.conditions.speed_factor + DELAY_S;
        if scene.time_s() + takes_s > MAX_SIM_SECONDS.into() {
            return Err(format!("the way by another {needs} takes longer than a run may last"));
        }
        self.tried.push(lane);
        car.take_detour(scene, route, branch_section, effects);
        effects.event("route", format!("Going by {}, for its {needs}.", scene.city.street_in_words(lane)));
        Ok(())
    }
}
