//! Flight: a drone flies through checkpoints among boxes.

mod barrier;
mod challenge;
mod course;
mod drone;
mod free_space;
mod geometry;
mod moves;
mod observation;
mod prompt;
mod route;
mod scene_prompt;
mod settings;
mod situation;
mod surroundings;
#[cfg(test)]
mod tests;
mod view;

use std::sync::Arc;
use std::time::Duration;

use crate::input::Problem;
use crate::sim::{
    Assist, Briefing, Candidate, Digest, Effects, Exercise, Ingredient, Json, MAX_INSTRUCTION_CHARS, MapCheck,
    Observation, OnFailure, Outcome, Prompt, RetryOn, Score, Sketch, Wording, World, WorldInfo, rounded, rounded_point,
};
use course::{Course, CourseVariant};
use drone::{COMMAND_STEPS, Drone, STEPS_PER_SECOND};
use geometry::{Block, DRONE_RADIUS_M, Vec3};
use moves::{FlightMove, Predictor, level_direction};
use route::CHECKPOINT_RADIUS_M;
use settings::FlightSettings;
use situation::FlightSituation;
use view::{FlightCommand, FlightFrame, FlightLayout, FlightMetrics, FlightScenery};

const TIME_LIMIT_S: u32 = 300;
/// A drone may start at exactly no clearance, which rounding must not turn into a collision.
const GRAZE_M: f64 = 2e-6;

#[derive(Clone)]
pub struct Flight {
    course: Arc<Course>,
    variant: Arc<CourseVariant>,
    settings: FlightSettings,
    assist: Assist,
    briefing: Briefing,
    barriers: Vec<Block>,
    drone: Drone,
    command: Option<Command>,
    steps: u32,
    reached: usize,
    holds_in_a_row: u32,
    clearance_m: f64,
    least_clearance_m: f64,
    distance_m: f64,
    altitude_range_m: [f64; 2],
}

#[derive(Clone, Copy)]
struct Command {
    kind: FlightMove,
    velocity_mps: Vec3,
    steps_left: u32,
}

impl Flight {
    /// The index of the checkpoint to fly to; the last one once all are reached.
    fn next_checkpoint(&self) -> usize {
        self.reached.min(self.variant.checkpoints.len() - 1)
    }

    fn collided(&self) -> bool {
        self.clearance_m < -GRAZE_M
    }

    fn is_complete(&self) -> bool {
        self.reached == self.variant.checkpoints.len()
    }

    fn pass_checkpoints(&mut self, effects: &mut Effects) {
        let total = self.variant.checkpoints.len();
        while !self.is_complete()
            && (self.variant.checkpoints[self.reached] - self.drone.position).norm() <= CHECKPOINT_RADIUS_M
        {
            self.reached += 1;
            self.command = None;
            effects.event("checkpoint", format!("Reached checkpoint {} of {total}.", self.reached));
            effects.void_question("a checkpoint was reached");
        }
    }

    fn fly(&mut self, kind: FlightMove, velocity_mps: Vec3, effects: &mut Effects) {
        self.command = Some(Command { kind, velocity_mps, steps_left: COMMAND_STEPS });
        self.holds_in_a_row = if kind == FlightMove::Hold { self.holds_in_a_row + 1 } else { 0 };
        if self.holds_in_a_row >= self.settings.max_holds {
            let holds = std::mem::take(&mut self.holds_in_a_row);
            effects.stall(format!("The flight stalled after {holds} holds in a row. Resume, or try another brain."));
        }
    }

    fn fly_by_rules(&mut self) {
        let mut effects = Effects::default();
        while !(self.is_complete() || self.collided()) && self.steps < TIME_LIMIT_S * STEPS_PER_SECOND {
            if self.command.is_none() {
                let situation = self.situation();
                let _ = self.apply(&situation, situation.by_rules().id(), None, &mut effects);
            }
            self.step(&mut effects);
        }
    }
}

impl World for Flight {
    const INFO: WorldInfo = WorldInfo {
        name: "flight",
        title: "Flight",
        summary: "A drone threads a course of checkpoints, one short move at a time.",
        rules_version: 1,
        steps_per_second: STEPS_PER_SECOND,
        live_us_per_second: 180,
        freezes_while_deciding: false,
        choice_question: prompt::MOVE_QUESTION,
        moves: &[
            "advance",
            "veer_left",
            "veer_right",
            "climb_forward",
            "descend_forward",
            "climb",
            "slide_left",
            "slide_right",
            "hold",
            "detour",
            "descend",
            "retreat",
            "step_forward",
            "step_left",
            "step_right",
            "step_up",
            "step_down",
        ],
        events: &["checkpoint", "collision", "barrier"],
        rising_metrics: &["barriers", "checkpoints", "collisions", "distance_m", "max_altitude_m"],
        falling_metrics: &["min_altitude_m", "min_clearance_m"],
        lookahead_s: 4,
        ends_on_time: false,
        deadline: Duration::from_secs(10),
        retries: 2,
        retry_on: RetryOn::Busy,
        on_failure: OnFailure::Pause,
        max_instruction_chars: MAX_INSTRUCTION_CHARS,
        wording: include_str!("../../../config/wording/flight.toml"),
        pack_extension: None,
    };

    type Map = Course;
    type Settings = FlightSettings;
    type Command = FlightCommand;
    type Situation = FlightSituation;
    type Scenery = FlightScenery;
    type Layout = FlightLayout;
    type Frame = FlightFrame;

    fn load_map(bytes: &[u8]) -> Result<Course, Problem> {
        Course::parse(bytes)
    }

    fn map_title(course: &Course) -> &str {
        &course.title
    }

    fn scenery(course: &Course) -> FlightScenery {
        FlightScenery {
            size_m: course.size_m,
            boxes: course.boxes.clone(),
            drone_radius_m: DRONE_RADIUS_M,
            checkpoint_radius_m: CHECKPOINT_RADIUS_M,
        }
    }

    fn check_map(course: &Arc<Course>, settings: &FlightSettings) -> MapCheck {
        let mut check = MapCheck { problems: course.problems.clone(), ..MapCheck::default() };
        if let Ok(mut flight) = Self::new(course, settings, 0, Assist::Guarded) {
            flight.fly_by_rules();
            if !flight.score().success {
                let (reached, total) = (flight.reached, flight.variant.checkpoints.len());
                check.problems.push(format!(
                    "Rules reaches only {reached} of {total} checkpoints in the {TIME_LIMIT_S} s allowed; shorten it"
                ));
            }
            check.figures.insert("sim_seconds".into(), Self::INFO.seconds(flight.steps).into());
            check.figures.insert("distance_m".into(), rounded(flight.distance_m).into());
        }
        check.figures.insert("flyable".into(), check.problems.is_empty().into());
        check.figures.insert("checkpoints".into(), course.variant(0).checkpoints.len().into());
        check.figures.insert("boxes".into(), course.boxes.len().into());
        check
    }

    fn new(course: &Arc<Course>, settings: &FlightSettings, seed: u64, assist: Assist) -> Result<Self, Problem> {
        if let Some(problem) = course.problems.first() {
            return Err(Problem::new(format!("the course cannot be flown: {problem}")));
        }
        let variant = course.variant(seed);
        let clearance_m = variant.space.obstacles.clearance(variant.start);
        Ok(Self {
            course: course.clone(),
            settings: *settings,
            assist,
            briefing: Briefing::Advice,
            barriers: Vec::new(),
            drone: Drone { position: variant.start, velocity: Vec3::zeros() },
            command: None,
            steps: 0,
            reached: 0,
            holds_in_a_row: 0,
            clearance_m,
            least_clearance_m: clearance_m,
            distance_m: 0.0,
            altitude_range_m: [variant.start.z; 2],
            variant,
        })
    }

    fn brief(&mut self, briefing: Briefing) {
        self.briefing = briefing;
    }

    fn step(&mut self, effects: &mut Effects) {
        let before = self.drone.position;
        self.drone.step(self.command.map_or(Vec3::zeros(), |command| command.velocity_mps));
        self.command = self.command.map(|command| Command { steps_left: command.steps_left - 1, ..command });
        self.command.take_if(|command| command.steps_left == 0);
        let position = self.drone.position;
        self.steps += 1;
        self.distance_m += (position - before).norm();
        self.altitude_range_m = [self.altitude_range_m[0].min(position.z), self.altitude_range_m[1].max(position.z)];
        self.clearance_m = self.variant.space.obstacles.clearance(position);
        self.least_clearance_m = self.least_clearance_m.min(self.clearance_m);
        if self.collided() {
            (self.command, self.drone.velocity) = (None, Vec3::zeros());
            effects.event("collision", "The drone hit something.");
            return effects.end(Outcome::Collision);
        }
        self.pass_checkpoints(effects);
        if self.is_complete() {
            effects.end(Outcome::Completed);
        } else if self.steps >= TIME_LIMIT_S * STEPS_PER_SECOND {
            effects.end(Outcome::Timeout);
        }
    }

    fn command(
        &mut self,
        FlightCommand::AddBarrier: FlightCommand,
        _: bool,
        effects: &mut Effects,
    ) -> Result<(), String> {
        let (block, variant) = barrier::place(&self.course, &self.variant, &self.barriers, self.drone, self.reached)?;
        self.barriers.push(block);
        self.variant = Arc::new(variant);
        self.command = None;
        effects.event("barrier", format!("Barrier {} stands in the way.", self.barriers.len()));
        effects.void_question("a barrier was added");
        Ok(())
    }

    fn wants_decision(&self, _: u32) -> bool {
        self.command.is_none()
    }

    fn situation(&self) -> FlightSituation {
        let mut situation =
            FlightSituation::observe(&self.variant, self.drone, self.next_checkpoint(), self.assist, self.briefing);
        if let Some(around) = &mut situation.surroundings {
            around.highest_m = around.highest_m.max(rounded(self.altitude_range_m[1]));
        }
        situation
    }

    fn candidates(situation: &FlightSituation) -> Vec<Candidate> {
        situation.candidates()
    }

    fn prompt(situation: &FlightSituation, wording: &Wording, instructions: &str) -> Prompt {
        match &situation.surroundings {
            Some(around) => scene_prompt::prompt(situation, around, wording, instructions),
            None => prompt::prompt(situation, wording, instructions),
        }
    }

    fn truths(situation: &FlightSituation) -> Vec<(&'static str, bool)> {
        vec![(prompt::BLOCKED_QUESTION, situation.blocked)]
    }

    fn rules(situation: &FlightSituation) -> String {
        situation.by_rules().id().into()
    }

    fn apply(
        &mut self,
        situation: &FlightSituation,
        choice: &str,
        confidence: Option<f64>,
        effects: &mut Effects,
    ) -> Result<(), String> {
        let kind = situation.moves.iter().map(|option| option.id).find(|kind| kind.id() == choice);
        let kind = kind.ok_or("it is not a move")?;
        let predictor = Predictor::new(&self.variant, self.drone, self.next_checkpoint());
        let (sweep, floor) = (predictor.sweep(kind), self.settings.min_confidence);
        let reason = match confidence {
            Some(confidence) if confidence < floor => format!("confidence {confidence:.3} is under {floor}"),
            _ if self.assist == Assist::Guarded && !predictor.is_safe(&sweep) => "the move is no longer safe".into(),
            _ => {
                self.fly(kind, sweep.command_mps, effects);
                return Ok(());
            }
        };
        self.fly(FlightMove::Hold, Vec3::zeros(), effects);
        Err(reason)
    }

    fn pose(&self) -> ([f64; 3], f64) {
        let facing = level_direction(self.drone.position, self.variant.checkpoints[self.next_checkpoint()]);
        (self.drone.position.into(), libm::atan2(facing.y, facing.x))
    }

    fn frame(&self) -> FlightFrame {
        let (position, heading) = self.pose();
        FlightFrame {
            position: rounded_point(position),
            heading: rounded(heading),
            velocity: rounded_point(self.drone.velocity),
            reached: self.reached,
            flying: self.command.map(|command| command.kind.id()),
            clearance_m: rounded(self.clearance_m),
            distance_m: rounded(self.distance_m),
            holds_in_a_row: self.holds_in_a_row,
            collided: self.collided(),
        }
    }

    fn layout(&self) -> FlightLayout {
        FlightLayout {
            start: rounded_point(self.variant.start),
            checkpoints: self.variant.checkpoints.iter().map(|&checkpoint| rounded_point(checkpoint)).collect(),
            barriers: self.barriers.iter().map(|&b| Block { center: rounded_point(b.center), ..b }).collect(),
        }
    }

    fn layout_revision(&self) -> u64 {
        self.barriers.len() as u64
    }

    fn fingerprint(&self, digest: &mut Digest) {
        digest.numbers(self.drone.position.iter().chain(&self.drone.velocity));
        digest.numbers(self.barriers.iter().flat_map(|barrier| &barrier.center));
        digest.integer(self.reached as u64);
    }

    fn progress(&self) -> f64 {
        let (variant, next) = (&self.variant, self.next_checkpoint());
        let left_m =
            |from: Vec3| variant.way(from, next).map_or((variant.checkpoints[next] - from).norm(), |way| way.length_m);
        let leg_m = left_m(next.checked_sub(1).map_or(variant.start, |last| variant.checkpoints[last]));
        let of_leg = if self.is_complete() { 0.0 } else { 1.0 - left_m(self.drone.position) / leg_m.max(1.0) };
        (self.reached as f64 + of_leg) / variant.checkpoints.len() as f64
    }

    fn closeness(&self) -> f64 {
        let time_used = f64::from(self.steps) / f64::from(TIME_LIMIT_S * STEPS_PER_SECOND);
        (1.0 - self.least_clearance_m.clamp(0.0, 1.0) + time_used) / 2.0
    }

    fn ingredients() -> Vec<Ingredient> {
        challenge::ingredients()
    }

    fn exercises() -> Vec<Exercise> {
        challenge::exercises()
    }

    fn observation(situation: &FlightSituation) -> Observation {
        observation::observe(situation)
    }

    fn sketch(&self) -> Sketch {
        view::sketch(&self.course, &self.barriers, &self.variant.checkpoints[self.reached..], self.drone.position)
    }

    fn score(&self) -> Score {
        Score {
            success: self.is_complete() && !self.collided(),
            points: rounded(100.0 * self.reached as f64 / self.variant.checkpoints.len() as f64),
            metrics: Json::of(&FlightMetrics {
                barriers: self.barriers.len(),
                checkpoints: self.reached,
                collisions: self.collided().into(),
                distance_m: rounded(self.distance_m),
                max_altitude_m: rounded(self.altitude_range_m[1]),
                min_altitude_m: rounded(self.altitude_range_m[0]),
                min_clearance_m: rounded(self.least_clearance_m),
            }),
        }
    }
}
