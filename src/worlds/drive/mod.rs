//! Drive: a car finds its way through the traffic of a city.

mod bench;
mod body;
mod city;
mod commands;
mod course;
mod hazards;
mod lanes;
mod manners;
mod motion;
mod moves;
mod passing;
mod people;
mod pilot;
mod prompt;
mod referee;
mod report;
mod rollout;
mod scenery;
mod senses;
mod settings;
mod sight;
mod situation;
mod streets;
#[cfg(test)]
mod tests;
mod traffic;
mod trip;
mod vehicle;
mod view;
mod weather;

use std::sync::Arc;
use std::time::Duration;

use crate::citymap::{CityMap, PACK_EXTENSION, Route};
use crate::input::Problem;
use crate::sim::{
    Assist, Candidate, Digest, Effects, MapCheck, OnFailure, Prompt, Readings, RetryOn, Score, Wording, World,
    WorldInfo,
};
pub use bench::bench_traffic;
use city::City;
use course::{LANE_REACH_M, Place};
use lanes::Shortcuts;
use passing::Pass;
use people::People;
use pilot::{Hands, Manoeuvre};
use referee::Referee;
use rollout::Outlook;
use senses::Leader;
use settings::DriveSettings;
use traffic::Traffic;
use trip::{Fork, Trip};
use vehicle::Vehicle;
use view::{DriveCommand, DriveFrame, DriveHazard, DriveLayout, DriveMove, DriveScenery, DriveSituation};
use weather::Conditions;

const STEPS_PER_SECOND: u32 = 30;
/// The time between questions near anything of interest, and on the open road.
const ALERT_MS: u32 = 250;
const CRUISING_MS: u32 = 650;
/// Reversing is left to run, or the car would rock to and fro on the spot.
const REVERSING_MS: u32 = 2500;
const ARRIVED_WITHIN_M: f64 = 5.0;
const ROUTE_MARK_M: f64 = 20.0;
const NO_TRIP: &str = "the map's streets leave no trip to make; import a larger area";

#[derive(Clone)]
pub struct Drive {
    city: Arc<City>,
    settings: DriveSettings,
    seed: u64,
    assist: Assist,
    conditions: Conditions,
    traffic: Traffic,
    people: People,
    trip: Trip,
    car: Vehicle,
    place: Place,
    driver: Driver,
    leader: Option<Leader>,
    shortcuts: Option<Shortcuts>,
    passing: Option<Pass>,
    armed: Option<DriveHazard>,
    hazards_played: usize,
    referee: Referee,
    manners: manners::Manners,
    steps: u32,
    standing_steps: u32,
    hand_steps: u32,
    /// The last step at which the safety brake acted.
    safety_brake_step: Option<u32>,
    must_reconsider: bool,
    arrived: bool,
    revision: u64,
}

#[derive(Clone, Copy)]
enum Driver {
    /// With the manoeuvre that it last picked.
    Brain(Option<Manoeuvre>),
    Person(Hands),
}

impl Drive {
    /// The car at rest at the start of the first of `routes`, with traffic round about.
    fn at_start(city: Arc<City>, settings: DriveSettings, seed: u64, assist: Assist, routes: Vec<Route>) -> Self {
        let conditions = Conditions::of(settings.weather);
        let (start, goal) = (routes[0].start, city.map.pose(routes[0].end).position);
        let (pose, fork) = (city.map.pose(start), Fork { kept: &[], lane_start_m: 0.0, car_m: start.along_m });
        let trip = Trip::new(&city, &conditions, &fork, routes, 0, 0.0);
        let marks =
            (0..(trip.length_m / ROUTE_MARK_M) as u32).map(|mark| start.along_m + f64::from(mark) * ROUTE_MARK_M);
        let route: Vec<_> = marks.map(|along_m| trip.course.pose(along_m).position).collect();
        let mut drive = Self {
            settings,
            seed,
            assist,
            conditions,
            traffic: Traffic::new(&city, [settings.cars, settings.cyclists], conditions, seed, Some((start, goal))),
            people: People::new(&city, settings.pedestrians, seed, &route),
            car: Vehicle::at_rest(pose),
            place: trip.course.place(&pose, start.along_m, LANE_REACH_M),
            trip,
            driver: Driver::Brain(None),
            leader: None,
            shortcuts: None,
            passing: None,
            armed: None,
            hazards_played: 0,
            referee: Referee::new(&city.map, start.lane, pose),
            manners: Default::default(),
            steps: 0,
            standing_steps: 0,
            hand_steps: 0,
            safety_brake_step: None,
            must_reconsider: false,
            arrived: false,
            revision: 0,
            city,
        };
        drive.leader = drive.find_leader();
        drive
    }

    fn time_s(&self) -> f64 {
        f64::from(self.steps) / f64::from(STEPS_PER_SECOND)
    }

    fn remaining_m(&self) -> f64 {
        (self.trip.course.goal_m - self.place.along_m).max(0.0)
    }

    /// The manoeuvre to drive for a pick, checked against the world as it is now; and if it is another, why.
    fn recheck(&self, kind: DriveMove) -> (Manoeuvre, Result<(), String>) {
        let outlook = Outlook::new(self);
        let halt = Manoeuvre { kind: DriveMove::KeepLaneStop, most_mps: 0.0, ..outlook.careful() };
        // A change of lane or a pass that is called off is no reason to stop.
        let instead = if kind.changes_lane() || kind.passes() { outlook.careful() } else { halt };
        let Some(manoeuvre) = outlook.manoeuvre(kind) else {
            return (instead, Err("the place for it has gone by".into()));
        };
        let trusted = self.assist == Assist::Open || matches!(kind, DriveMove::HardBrake | DriveMove::KeepLaneStop);
        match (!trusted).then(|| outlook.try_out(&manoeuvre).risk).flatten() {
            Some(risk) => (instead, Err(format!("by now it {}", risk.names().1))),
            None => (manoeuvre, Ok(())),
        }
    }
}

impl World for Drive {
    const INFO: WorldInfo = WorldInfo {
        name: "drive",
        title: "Drive",
        summary: "A car crosses a real city, through traffic, signals and signs.",
        rules_version: 2,
        steps_per_second: STEPS_PER_SECOND,
        live_us_per_second: 1200,
        freezes_while_deciding: false,
        choice_question: prompt::VECTOR_QUESTION,
        moves: &[
            "keep_lane_target",
            "stop_at_line",
            "give_way",
            "yield_to_pedestrian",
            "pass_cyclist",
            "pass_obstruction",
            "stop_at_destination",
            "keep_lane_hold",
            "keep_lane_slow",
            "keep_lane_fast",
            "creep",
            "change_left",
            "change_right",
            "left_0.5",
            "right_0.5",
            "left_1",
            "right_1",
            "keep_lane_stop",
            "hard_brake",
            "reverse",
            "risk.blocks_junction",
            "risk.close_pass",
            "risk.hits_person",
            "risk.cuts_in",
            "risk.fails_to_yield",
            "risk.runs_yellow",
            "risk.runs_stop_sign",
            "risk.leaves_road",
            "risk.runs_red",
            "risk.collides",
        ],
        events: &[
            "autopilot",
            "destination",
            "route",
            "lane_reset",
            "passed",
            "notice",
            "safety_brake",
            "yield_failure",
            "close_pass",
            "speeding",
            "off_road",
            "red_light",
            "stop_sign",
            "lane_change",
            "collision",
            "armed",
            "hazard_hard_braking",
            "hazard_cut_in",
            "hazard_red_light_runner",
            "hazard_blocked_lane",
            "hazard_hidden_pedestrian",
        ],
        deadline: Duration::from_millis(1500),
        retries: 0,
        retry_on: RetryOn::Busy,
        on_failure: OnFailure::RulesFallback { max_in_a_row: 10 },
        max_instruction_chars: prompt::MAX_STYLE_CHARS,
        wording: include_str!("../../../config/wording/drive.toml"),
        pack_extension: Some(PACK_EXTENSION),
    };

    type Map = City;
    type Settings = DriveSettings;
    type Command = DriveCommand;
    type Situation = DriveSituation;
    type Scenery = DriveScenery;
    type Layout = DriveLayout;
    type Frame = DriveFrame;

    fn load_map(bytes: &[u8]) -> Result<City, Problem> {
        CityMap::from_pack(bytes).map(City::new).map_err(Problem::new)
    }

    fn map_title(_: &City) -> &str {
        ""
    }

    fn scenery(city: &City) -> DriveScenery {
        scenery::scenery(city)
    }

    fn check_map(city: &Arc<City>, settings: &DriveSettings) -> MapCheck {
        report::check_map(city, settings)
    }

    fn new(city: &Arc<City>, settings: &DriveSettings, seed: u64, assist: Assist) -> Result<Self, Problem> {
        let route = trip::seeded_route(city, seed).ok_or_else(|| Problem::new(NO_TRIP))?;
        let routes = Some(city.map.routes(route.start, route.end)).filter(|routes| !routes.is_empty());
        Ok(Self::at_start(city.clone(), *settings, seed, assist, routes.unwrap_or_else(|| vec![route])))
    }

    fn step(&mut self, effects: &mut Effects) {
        self.advance(effects);
        self.manners = self.manners.after_step(self);
    }

    fn command(&mut self, command: DriveCommand, started: bool, effects: &mut Effects) -> Result<(), String> {
        self.obey(command, started, effects)
    }

    fn changed_settings(&self) -> Option<DriveSettings> {
        Some(self.settings)
    }

    fn reconsider(&mut self) {
        self.must_reconsider = true;
    }

    fn wants_decision(&self, steps_since_asked: u32) -> bool {
        let Driver::Brain(manoeuvre) = self.driver else { return false };
        let waited = |ms: u32| steps_since_asked >= (ms * STEPS_PER_SECOND).div_ceil(1000);
        match manoeuvre.filter(|_| !self.must_reconsider).map(|manoeuvre| manoeuvre.kind) {
            None => true,
            Some(DriveMove::Reverse) => waited(REVERSING_MS),
            Some(_) => waited(CRUISING_MS) || waited(ALERT_MS) && self.is_near_anything(),
        }
    }

    fn situation(&self) -> DriveSituation {
        DriveSituation::observe(self)
    }

    fn candidates(situation: &DriveSituation) -> Vec<Candidate> {
        situation.candidates()
    }

    fn prompt(situation: &DriveSituation, wording: &Wording, instructions: &str) -> Prompt {
        prompt::prompt(situation, wording, instructions)
    }

    fn resolve(situation: &DriveSituation, readings: &Readings) -> Option<String> {
        prompt::resolve(situation, readings)
    }

    fn rules(situation: &DriveSituation) -> String {
        situation.by_rules().id().into()
    }

    fn apply(&mut self, _: &DriveSituation, choice: &str, _: Option<f64>, effects: &mut Effects) -> Result<(), String> {
        let kind = DriveMove::ALL.into_iter().find(|kind| kind.id() == choice).ok_or("it is not a manoeuvre")?;
        if matches!(self.driver, Driver::Person(_)) {
            return Err("a person has the wheel".into());
        }
        let (mut manoeuvre, verdict) = self.recheck(kind);
        if let Some(change) = self.lane_change(manoeuvre.kind) {
            self.begin_change(change, effects);
            manoeuvre = Manoeuvre { kind, ..Outlook::new(self).careful() };
        }
        if let Some(pass) = self.pass().filter(|_| manoeuvre.kind == DriveMove::PassObstruction) {
            self.begin_pass(pass);
        }
        (self.driver, self.must_reconsider) = (Driver::Brain(Some(manoeuvre)), false);
        verdict
    }

    fn pose(&self) -> ([f64; 3], f64) {
        (self.car.pose.beside(0.0).into(), self.car.pose.heading())
    }

    fn frame(&self) -> DriveFrame {
        self.frame_view()
    }

    fn layout(&self) -> DriveLayout {
        self.layout_view()
    }

    fn layout_revision(&self) -> u64 {
        self.revision
    }

    fn fingerprint(&self, digest: &mut Digest) {
        let car = &self.car;
        digest.numbers(car.pose.position.iter().chain([&car.speed_mps, &car.steer, &self.trip.course.goal_m]));
        self.traffic.fingerprint(digest);
        self.people.fingerprint(digest);
    }

    fn score(&self) -> Score {
        self.standing()
    }
}
