//! Drive: a car finds its way through the traffic of a city.
//!
//! A [`Scene`](scene::Scene) holds the `city`, its `traffic` and its `people`. The ego `car` moves through it, watched by
//! the `referee`. `decide` turns the two into a question and carries out the answer, and `view` shows them to a page.

mod audit;
mod bench;
mod body;
mod car;
mod challenge;
mod check;
mod city;
mod commands;
mod decide;
mod fairness;
mod hazards;
mod motion;
mod people;
mod referee;
mod scene;
mod settings;
mod sight;
mod state;
#[cfg(test)]
mod tests;
mod traffic;
mod view;
mod weather;

use std::sync::Arc;
use std::time::Duration;

use crate::citymap::{CityMap, PACK_EXTENSION};
use crate::input::Problem;
use crate::sim::{
    Assist, Briefing, Candidate, Digest, Effects, Exercise, FailureReason, Ingredient, MapCheck, Observation,
    OnFailure, Prompt, Readings, RetryOn, Score, Sketch, Wording, World, WorldInfo,
};
pub use bench::bench_traffic;
use car::{DriveMove, first_routes};
use check::check_city;
use city::City;
use commands::DriveCommand;
use decide::{
    DriveSituation, MAX_STYLE_CHARS, VECTOR_QUESTION, is_due, observation_of, resolve_answers, write_prompt,
    write_scene_prompt,
};
use scene::STEPS_PER_SECOND;
use settings::DriveSettings;
pub use state::Drive;
use view::{DriveFrame, DriveLayout, DriveScenery, failure_of, frame_of, layout_of, scenery_of, score_of, sketch_of};

impl World for Drive {
    const INFO: WorldInfo = WorldInfo {
        name: "drive",
        title: "Drive",
        summary: "A car crosses a real city, through traffic, signals and signs.",
        rules_version: 3,
        steps_per_second: STEPS_PER_SECOND,
        live_us_per_second: 1200,
        freezes_while_deciding: false,
        choice_question: VECTOR_QUESTION,
        moves: &DriveMove::IDS,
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
            "unfair_collision",
            "armed",
            "hazard_missed",
            "hazard_hard_braking",
            "hazard_cut_in",
            "hazard_red_light_runner",
            "hazard_blocked_lane",
            "hazard_hidden_pedestrian",
        ],
        rising_metrics: &[
            "collisions",
            "collisions_at_fault",
            "collisions_unfair",
            "red_lights",
            "stop_signs_missed",
            "unsafe_lane_changes",
            "pedestrians_hit",
            "cyclists_hit",
            "pedestrian_yields",
            "yield_failures",
            "close_passes",
            "speeding_s",
            "off_road_s",
            "safety_brakes",
            "lane_resets",
            "distance_m",
            "lane_changes",
            "top_speed_kmh",
            "top_arrival_speed_kmh",
            "near_limit_s",
            "kept_right_m",
        ],
        falling_metrics: &["remaining_m"],
        lookahead_s: 5,
        ends_on_time: false,
        deadline: Duration::from_millis(1500),
        retries: 0,
        retry_on: RetryOn::Busy,
        on_failure: OnFailure::RulesFallback { max_in_a_row: 10 },
        max_instruction_chars: MAX_STYLE_CHARS,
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
        scenery_of(city)
    }

    fn check_map(city: &Arc<City>, settings: &DriveSettings) -> MapCheck {
        check_city(city, settings)
    }

    fn new(city: &Arc<City>, settings: &DriveSettings, seed: u64, assist: Assist) -> Result<Self, Problem> {
        let routes = first_routes(city, seed, settings.trip_m, settings.destination)?;
        Ok(Self::at_start(city.clone(), *settings, seed, assist, routes))
    }

    fn brief(&mut self, briefing: Briefing) {
        self.car.briefing = briefing;
    }

    fn step(&mut self, effects: &mut Effects) {
        self.take_step(effects);
    }

    fn command(&mut self, command: DriveCommand, started: bool, effects: &mut Effects) -> Result<(), String> {
        self.obey(command, started, effects)
    }

    fn check_event(&self, command: &DriveCommand) -> Result<(), String> {
        if let DriveCommand::AddHazard { kind } = command { self.hazards.check(&self.scene, *kind) } else { Ok(()) }
    }

    fn changed_settings(&self) -> Option<DriveSettings> {
        Some(self.scene.settings)
    }

    fn reconsider(&mut self) {
        self.car.must_reconsider = true;
    }

    fn wants_decision(&self, steps_since_asked: u32) -> bool {
        is_due(&self.scene, &self.car, steps_since_asked)
    }

    fn situation(&self) -> DriveSituation {
        DriveSituation::observe(&self.scene, &self.car)
    }

    fn candidates(situation: &DriveSituation) -> Vec<Candidate> {
        situation.candidates()
    }

    fn prompt(situation: &DriveSituation, wording: &Wording, instructions: &str) -> Prompt {
        match situation.facts {
            Some(facts) => write_scene_prompt(situation, facts, wording, instructions),
            None => write_prompt(situation, wording, instructions),
        }
    }

    fn resolve(situation: &DriveSituation, readings: &Readings) -> Option<String> {
        resolve_answers(situation, readings)
    }

    fn rules(situation: &DriveSituation) -> String {
        situation.by_rules().id().into()
    }

    fn apply(
        &mut self,
        situation: &DriveSituation,
        choice: &str,
        _: Option<f64>,
        effects: &mut Effects,
    ) -> Result<(), String> {
        let kind = DriveMove::ALL.into_iter().find(|kind| kind.id() == choice).ok_or("it is not a manoeuvre")?;
        self.take_answer(situation, kind, effects)
    }

    fn pose(&self) -> ([f64; 3], f64) {
        (self.car.vehicle.pose.beside(0.0).into(), self.car.vehicle.pose.heading())
    }

    fn frame(&self) -> DriveFrame {
        frame_of(&self.scene, &self.car, &self.hazards)
    }

    fn layout(&self) -> DriveLayout {
        layout_of(&self.scene, &self.car)
    }

    fn layout_revision(&self) -> u64 {
        self.car.route_revision
    }

    fn fingerprint(&self, digest: &mut Digest) {
        let car = &self.car.vehicle;
        digest.numbers(car.pose.position.iter().chain([&car.speed_mps, &car.steer, &self.car.trip.course.goal_m]));
        self.scene.traffic.fingerprint(digest);
        self.scene.people.fingerprint(digest);
    }

    fn score(&self) -> Score {
        score_of(&self.scene, &self.car)
    }

    fn failure(&self) -> Option<FailureReason> {
        failure_of(&self.scene, &self.car)
    }

    fn unplayed(&self) -> Option<String> {
        self.hazards.unplayed()
    }

    fn progress(&self) -> f64 {
        self.car.share_done()
    }

    fn closeness(&self) -> f64 {
        self.strain.max(self.scene.time_s() / self.car.trip.deadline_s).min(1.0)
    }

    fn effort(&self) -> u32 {
        1 + (self.scene.traffic.car_ids().len() + self.scene.people.pedestrians.len()) as u32 / 100
    }

    fn ingredients() -> Vec<Ingredient> {
        challenge::ingredients()
    }

    fn exercises() -> Vec<Exercise> {
        challenge::exercises()
    }

    fn observation(situation: &DriveSituation) -> Observation {
        observation_of(situation)
    }

    fn sketch(&self) -> Sketch {
        sketch_of(&self.scene, &self.car)
    }
}
