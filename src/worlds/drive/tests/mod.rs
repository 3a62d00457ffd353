mod commands;
mod decisions;
mod extracts;
mod fairness;
mod hazards;
mod lanes;
mod people;
mod referee;
mod traffic;

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::audit::{TrafficReport, audit};
use super::car::DriveMove;
use super::city::City;
use super::decide::DriveSituation;
use super::people::People;
use super::scene::STEPS_PER_SECOND;
use super::settings::DriveSettings;
use super::state::Drive;
use super::traffic::Traffic;
use super::weather::{Conditions, DriveWeather};
use crate::input::typed;
use crate::sim::{Assist, Effects, World};

static GRID: LazyLock<Arc<City>> = LazyLock::new(|| load(include_bytes!("../../../../maps/grid.citymap")));
static HELSINKI: LazyLock<Arc<City>> = LazyLock::new(|| load(include_bytes!("../../../../maps/helsinki.citymap")));

fn load(pack: &[u8]) -> Arc<City> {
    Arc::new(Drive::load_map(pack).unwrap())
}

fn settings(cars: u32) -> DriveSettings {
    DriveSettings {
        cars,
        pedestrians: 0,
        cyclists: 0,
        parked_percent: 0,
        weather: DriveWeather::Dry,
        max_requests: 0,
        destination: None,
        trip_m: None,
        decision_ms: None,
    }
}

/// The default densities.
fn full_city(weather: DriveWeather) -> DriveSettings {
    DriveSettings { pedestrians: 30, cyclists: 10, parked_percent: 50, weather, ..settings(40) }
}

fn watch(city: &City, settings: DriveSettings, seed: u64, seconds: u32) -> TrafficReport {
    let traffic = Traffic::new(city, [settings.cars, settings.cyclists], Conditions::of(settings.weather), seed, None);
    audit(city, traffic, People::new(city, settings.pedestrians, seed, &[]), seconds)
}

/// A drive with its decision loop, open to inspection between steps. Answers take 130 ms unless a test says not.
struct Ride {
    drive: Drive,
    effects: Effects,
    latency_steps: u32,
    since_asked: u32,
    answer: Option<(DriveSituation, DriveMove)>,
}

impl Ride {
    fn new(city: &Arc<City>, settings: DriveSettings, seed: u64, assist: Assist) -> Self {
        let drive = Drive::new(city, &settings, seed, assist).unwrap();
        Self { drive, effects: Effects::default(), latency_steps: 4, since_asked: u32::MAX / 2, answer: None }
    }

    fn guarded(city: &Arc<City>, cars: u32, seed: u64) -> Self {
        Self::new(city, settings(cars), seed, Assist::Guarded)
    }

    /// Until `done`, the end, or `seconds` more have passed. Returns whether it was `done`.
    fn until(
        &mut self,
        seconds: u32,
        mut pick: impl FnMut(&DriveSituation) -> DriveMove,
        mut done: impl FnMut(&Drive) -> bool,
    ) -> bool {
        for _ in 0..seconds * STEPS_PER_SECOND {
            if self.drive.car.ending(&self.drive.scene).is_some() || done(&self.drive) {
                break;
            }
            if self.answer.is_none() && self.drive.wants_decision(self.since_asked) {
                let situation = self.drive.situation();
                let choice = pick(&situation);
                (self.answer, self.since_asked) = (Some((situation, choice)), 0);
            }
            if let Some((situation, choice)) = self.answer.take_if(|_| self.since_asked >= self.latency_steps) {
                let _ = self.drive.apply(&situation, choice.id(), None, &mut self.effects);
            }
            self.drive.step(&mut self.effects);
            self.since_asked += 1;
        }
        done(&self.drive)
    }

    fn wait(&mut self, seconds: u32) {
        self.until(seconds, DriveSituation::by_rules, |_| false);
    }

    fn finish(mut self, pick: impl FnMut(&DriveSituation) -> DriveMove) -> Drive {
        self.until(1800, pick, |_| false);
        self.drive
    }

    fn command(&mut self, command: Value) -> Result<(), String> {
        self.drive.command(typed(&command).unwrap(), self.drive.scene.steps > 0, &mut self.effects)
    }

    fn add_hazard(&mut self, kind: &str) -> Result<(), String> {
        self.command(json!({ "type": "add_hazard", "kind": kind }))
    }
}

/// `kind` whenever it is on offer, and otherwise driving on.
fn always(kind: DriveMove) -> impl FnMut(&DriveSituation) -> DriveMove {
    move |situation| {
        let offered = |kind: &DriveMove| situation.offered().any(|option| option.id == *kind);
        [kind, DriveMove::KeepLaneTarget].into_iter().find(offered).unwrap_or_else(|| situation.by_rules())
    }
}

fn at_random(seed: u64) -> impl FnMut(&DriveSituation) -> DriveMove {
    use rand::seq::IndexedRandom;
    let mut rng = crate::sim::seeded_rng(seed, 99);
    move |situation| situation.offered().collect::<Vec<_>>().choose(&mut rng).unwrap().id
}

fn successes(city: &Arc<City>, settings: DriveSettings, seeds: u64) -> u64 {
    let passes =
        |&seed: &u64| Ride::new(city, settings, seed, Assist::Guarded).finish(DriveSituation::by_rules).score().success;
    (0..seeds).filter(passes).count() as u64
}
