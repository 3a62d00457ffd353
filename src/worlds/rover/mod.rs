//! Rover: five minutes to find samples on unknown ground and bring the right ones home.

mod challenge;
mod costs;
mod expedition;
mod generator;
mod grid;
mod knowledge;
mod map;
mod observation;
mod options;
mod prompt;
mod routes;
mod rules;
mod settings;
mod site;
mod situation;
mod storm;
#[cfg(test)]
mod tests;
mod view;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::input::Problem;
use crate::sim::{
    Assist, Briefing, Candidate, Digest, Effects, Exercise, Ingredient, Json, MAX_INSTRUCTION_CHARS, MapCheck,
    Observation, OnFailure, Prompt, RetryOn, Score, Sketch, Wording, World, WorldInfo, rounded, rounded_point,
};
use costs::{CARGO_SLOTS, CELL_M, EXPEDITION_STEPS, FULL_CHARGE, STEPS_PER_SECOND, seconds, units};
pub use expedition::Rover;
use grid::metres;
use knowledge::{RoverSampleStatus, RoverTrigger};
use map::RoverMap;
use settings::RoverSettings;
use site::{REACH_STEPS, round_trips};
use situation::RoverSituation;
use view::{RoverCommand, RoverFrame, RoverLayout, RoverScenery, RoverTask, RoverTruth, TrueSample, TrueStorm};

impl World for Rover {
    const INFO: WorldInfo = WorldInfo {
        name: "rover",
        title: "Rover",
        summary: "A rover has five minutes to explore unknown ground and bring the right samples home.",
        rules_version: 1,
        steps_per_second: STEPS_PER_SECOND,
        live_us_per_second: 400,
        freezes_while_deciding: true,
        choice_question: prompt::ACTION_QUESTION,
        moves: &[
            "explore_*",
            "inspect_*",
            "collect_*",
            "return_to_base",
            "recharge",
            "wait",
            "detour_explore_*",
            "detour_inspect_*",
            "detour_collect_*",
            "detour_return_to_base",
        ],
        events: &[
            "objective",
            "stranded",
            "time_up",
            "recharged",
            "inspected",
            "collected",
            "delivered",
            "discovered",
            "storm_introduced",
            "storm_detected",
            "storm_ended",
            "storm_entered",
            "storm_left",
        ],
        rising_metrics: &[
            "science",
            "delivered",
            "inspected",
            "discovered",
            "energy_used",
            "worthless_delivered",
            "cells_known",
            "distance_m",
        ],
        falling_metrics: &["lowest_battery"],
        lookahead_s: 45,
        ends_on_time: true,
        deadline: Duration::from_secs(5),
        retries: 1,
        retry_on: RetryOn::Transient,
        on_failure: OnFailure::Pause,
        max_instruction_chars: MAX_INSTRUCTION_CHARS,
        wording: include_str!("../../../config/wording/rover.toml"),
        pack_extension: None,
    };

    type Map = RoverMap;
    type Settings = RoverSettings;
    type Command = RoverCommand;
    type Situation = RoverSituation;
    type Scenery = RoverScenery;
    type Layout = RoverLayout;
    type Frame = RoverFrame;

    fn load_map(bytes: &[u8]) -> Result<RoverMap, Problem> {
        RoverMap::parse(bytes)
    }

    fn map_title(map: &RoverMap) -> &str {
        &map.title
    }

    fn scenery(map: &RoverMap) -> RoverScenery {
        let grid::Size { columns, rows } = map.size();
        RoverScenery { columns, rows, cell_m: CELL_M, duration_s: seconds(EXPEDITION_STEPS), cargo_slots: CARGO_SLOTS }
    }

    fn check_map(map: &Arc<RoverMap>, settings: &RoverSettings) -> MapCheck {
        let site = map.site(0);
        let trips = round_trips(&site.grid);
        let in_reach: Vec<_> = site.samples.iter().filter(|(cell, _)| trips.contains_key(cell)).collect();
        let science: u32 = in_reach.iter().map(|(_, sample)| sample.points(settings.objective)).sum();
        let mut check = MapCheck::default();
        if in_reach.is_empty() {
            let limit = units(REACH_STEPS);
            check.problems.push(format!(
                "no sample is in reach; put one where a trip from the base and back takes at most {limit} energy units"
            ));
        }
        let figures = [
            ("columns", json!(site.grid.size.columns)),
            ("rows", json!(site.grid.size.rows)),
            ("samples", json!(site.samples.len())),
            ("samples_in_reach", json!(in_reach.len())),
            ("science_in_reach", json!(science)),
        ];
        check.figures.extend(figures.map(|(name, figure)| (name.to_owned(), figure)));
        check
    }

    fn new(map: &Arc<RoverMap>, settings: &RoverSettings, seed: u64, assist: Assist) -> Result<Self, Problem> {
        Ok(Self::land(map.site(seed), *settings, assist))
    }

    fn brief(&mut self, briefing: Briefing) {
        self.briefing = briefing;
    }

    fn step(&mut self, effects: &mut Effects) {
        self.advance(effects);
    }

    fn command(&mut self, command: RoverCommand, started: bool, effects: &mut Effects) -> Result<(), String> {
        match command {
            RoverCommand::IntroduceStorm if self.storm.is_some() => {
                return Err("An expedition has one storm. Reset to introduce another.".into());
            }
            RoverCommand::IntroduceStorm => {
                self.introduce_storm(effects);
                self.stop_for_news(false);
            }
            RoverCommand::SetObjective { .. } if started => {
                return Err("The objective is fixed once the expedition has started. Reset to change it.".into());
            }
            RoverCommand::SetObjective { objective } => {
                (self.settings.objective, self.known.objective) = (objective, objective);
                effects.event("objective", format!("The objective is {}.", objective.name()));
            }
        }
        Ok(())
    }

    fn changed_settings(&self) -> Option<RoverSettings> {
        Some(self.settings)
    }

    fn reconsider(&mut self) {
        if !self.known.triggers.contains(&RoverTrigger::Start) {
            self.known.triggers.insert(RoverTrigger::NewOrders);
            self.stop_for_news(false);
        }
    }

    fn wants_decision(&self, _: u32) -> bool {
        self.task.is_none()
    }

    fn situation(&self) -> RoverSituation {
        RoverSituation::of(&self.known, self.assist, self.briefing)
    }

    fn candidates(situation: &RoverSituation) -> Vec<Candidate> {
        situation.candidates()
    }

    fn prompt(situation: &RoverSituation, wording: &Wording, instructions: &str) -> Prompt {
        prompt::prompt(situation, wording, instructions)
    }

    fn rules(situation: &RoverSituation) -> String {
        rules::choose(situation)
    }

    fn apply(&mut self, _: &RoverSituation, choice: &str, _: Option<f64>, _: &mut Effects) -> Result<(), String> {
        let mut plans = options::plans(&self.known, self.assist).into_iter();
        let plan = plans.find(|plan| plan.option.offered && plan.option.id == choice);
        self.begin(plan.ok_or("the action is no longer possible")?);
        Ok(())
    }

    fn pose(&self) -> ([f64; 3], f64) {
        (metres(self.known.point), self.heading)
    }

    fn frame(&self) -> RoverFrame {
        let known = &self.known;
        RoverFrame {
            position: rounded_point(metres(known.point)),
            heading: rounded(self.heading),
            time_s: seconds(known.now),
            objective: known.objective,
            battery: units(known.charge),
            energy_used: units(self.charges_used),
            distance_m: rounded(self.distance_m),
            science: known.science(),
            sensor_cells: known.sensor_cells(),
            samples_seen_s: known.samples_seen_s(),
            task: self.task.as_ref().map(|task| RoverTask {
                action: task.option.action,
                label: task.option.label.clone(),
                target: task.option.target,
                progress: (task.legs.is_empty())
                    .then(|| rounded(f64::from(task.steps_done) / f64::from(task.work_steps.max(1)))),
            }),
            storm_introduced: self.storm.is_some(),
            storm: known.storm_view(),
            stranded: self.is_stranded(),
        }
    }

    fn layout(&self) -> RoverLayout {
        let (known, duration_s) = (&self.known, self.settings.duration_s);
        RoverLayout { base: known.base, ground: known.ground_view(), samples: known.samples.clone(), duration_s }
    }

    fn layout_revision(&self) -> u64 {
        self.layout_revision
    }

    fn debug_view(&self) -> Option<Value> {
        let taken = self.known.samples.iter().filter(|sample| sample.status != RoverSampleStatus::OnGround);
        let taken: Vec<_> = taken.map(|sample| sample.cell).collect();
        let lying = self.site.samples.iter().filter(|(cell, _)| !taken.contains(cell));
        let blowing = self.storm.map(|(storm, _)| storm).filter(|storm| self.known.now < storm.ends_at);
        Some(json!(RoverTruth {
            rows: self.site.grid.rows(),
            samples: lying.map(|(&cell, sample)| TrueSample { name: &sample.name, cell }).collect(),
            storm: blowing.map(|storm| TrueStorm {
                center: storm.centre,
                radius_cells: storm.radius_cells,
                ends_s: seconds(storm.ends_at),
            }),
        }))
    }

    fn fingerprint(&self, digest: &mut Digest) {
        let known = &self.known;
        digest.numbers(&known.point);
        let storm_ends_at = self.storm.map_or(0, |(storm, _)| storm.ends_at);
        for count in [known.charge, self.charges_used, known.science(), known.objective as u32, storm_ends_at] {
            digest.integer(count.into());
        }
        digest.integer(self.layout_revision);
        self.site.samples.keys().for_each(|cell| digest.numbers(&cell.point()));
    }

    /// Hundredths are points. Cargo counts in part while there is time to deliver it, and finds count a little.
    fn progress(&self) -> f64 {
        let known = &self.known;
        let aboard = known
            .samples
            .iter()
            .filter(|sample| sample.status == RoverSampleStatus::Aboard && known.now < known.ends_at);
        let cargo_points: u32 = aboard.map(|sample| self.site.samples[&sample.cell].points(known.objective)).sum();
        let finds = 0.3 * known.samples.len() as f64 + 0.002 * known.ground.len() as f64;
        ((f64::from(known.science()) + 0.6 * f64::from(cargo_points) + finds) / 100.0).min(1.0)
    }

    fn closeness(&self) -> f64 {
        let drained = 1.0 - f64::from(self.lowest_charge) / f64::from(FULL_CHARGE);
        (drained + 5.0 / f64::from(self.known.science().max(5))) / 2.0
    }

    fn effort(&self) -> u32 {
        2
    }

    fn ingredients() -> Vec<Ingredient> {
        challenge::ingredients()
    }

    fn exercises() -> Vec<Exercise> {
        challenge::exercises()
    }

    fn observation(situation: &RoverSituation) -> Observation {
        observation::observe(situation)
    }

    fn sketch(&self) -> Sketch {
        view::sketch(&self.known)
    }

    fn score(&self) -> Score {
        let known = &self.known;
        Score {
            success: known.science() > 0 && !self.is_stranded(),
            points: known.science().into(),
            metrics: Json::of(&json!({
                "science": known.science(),
                "delivered": known.count(RoverSampleStatus::Delivered),
                "inspected": known.samples.iter().filter(|sample| sample.properties.is_some()).count(),
                "discovered": known.samples.len(),
                "energy_used": units(self.charges_used),
                "battery": units(known.charge),
                "lowest_battery": units(self.lowest_charge),
                "worthless_delivered": known.samples.iter().filter(|sample| sample.points == Some(0)).count(),
                "cargo_aboard": known.count(RoverSampleStatus::Aboard),
                "cells_known": known.ground.len(),
                "distance_m": rounded(self.distance_m),
                "objective": known.objective,
                "storm": match (self.storm, known.storm) {
                    (None, _) => "none".into(),
                    (Some((_, at)), None) => format!("introduced at {} s, not detected", seconds(at)),
                    (Some((_, at)), Some(_)) => format!("introduced at {} s, detected", seconds(at)),
                },
            })),
        }
    }
}
