//! A situation put into words. Code does the arithmetic, and each option carries its own consequences.

use std::fmt::{self, Display};

use serde_json::json;

use super::geometry::{DRONE_RADIUS_M, Vec3};
use super::situation::{FlightObstacle, FlightOption, FlightSituation};
use crate::sim::{Prompt, Question, Wording};

pub const MOVE_QUESTION: &str = "move";
pub const BLOCKED_QUESTION: &str = "blocked";

fn metres(value: f64) -> impl Display {
    fmt::from_fn(move |formatter| write!(formatter, "{:.1}", value.abs()))
}

pub fn prompt(situation: &FlightSituation, wording: &Wording, instructions: &str) -> Prompt {
    let (position, target) = (Vec3::from(situation.position), Vec3::from(situation.checkpoint_position));
    let checkpoint = wording.fill(
        "state.checkpoint",
        &[
            ("number", &situation.checkpoint),
            ("total", &situation.checkpoints),
            ("distance", &metres((target - position).norm())),
            ("altitude", &metres(target.z)),
        ],
    );
    let mut obstacles: Vec<String> = situation.obstacles.iter().map(|o| obstacle(o, position.z, wording)).collect();
    if obstacles.is_empty() {
        obstacles.push(wording.text("obstacle.none").into());
    }
    let drone = wording.fill("state.drone", &[("altitude", &metres(position.z))]);
    let mut state = json!({ "drone": drone, "checkpoint": checkpoint, "obstacles": obstacles });
    let mut ask = wording.text("move.question").to_owned();
    if !instructions.trim().is_empty() {
        state["mission_instructions"] = instructions.into();
        ask = format!("{ask} {}", wording.text("move.with_instructions"));
    }
    let offered = situation.moves.iter().filter(|option| option.offered);
    let options = offered.map(|option| (option.id.id().to_owned(), consequences(option, situation, wording)));
    let blocked =
        Question::yes_no(wording.text("blocked.question"), wording.text("blocked.yes"), wording.text("blocked.no"));
    Prompt::new(state, [(MOVE_QUESTION, Question::choice(ask, options)), (BLOCKED_QUESTION, blocked)])
}

fn consequences(option: &FlightOption, situation: &FlightSituation, wording: &Wording) -> String {
    let action = wording.text(&["moves.", option.id.id()].concat());
    if option.clearance_m < 0.0 {
        return format!("{action} {}", wording.text("safety.collides"));
    }
    let safety = match option.clearance_m {
        _ if !option.safe => "safety.unsafe",
        ..0.6 => "safety.tight",
        _ => "safety.clear",
    };
    let gain_m = situation.remaining_m.zip(option.remaining_m).map(|(before, after)| before - after);
    let progress = match gain_m {
        _ if option.remaining_m == Some(0.0) => "progress.reaches",
        None => "progress.unknown",
        Some(2.6..) => "progress.full",
        Some(1.5..) => "progress.good",
        Some(0.05..) => "progress.little",
        Some(-0.05..) => "progress.none",
        Some(_) => "progress.backwards",
    };
    [
        action,
        &wording.fill(safety, &[("clearance", &metres(option.clearance_m))]),
        &wording.fill(progress, &[("gain", &metres(gain_m.unwrap_or_default()))]),
        &wording.fill("move.altitude", &[("altitude", &metres(option.endpoint[2]))]),
    ]
    .join(" ")
}

fn obstacle(seen: &FlightObstacle, altitude_m: f64, wording: &Wording) -> String {
    let ([right_m, left_m], [bottom_m, top_m]) = (seen.left_m, seen.altitude_m);
    let side = match () {
        _ if seen.ahead_m[1] < 0.0 => "obstacle.behind",
        _ if right_m > DRONE_RADIUS_M => "obstacle.left",
        _ if left_m < -DRONE_RADIUS_M => "obstacle.right",
        _ => "obstacle.ahead",
    };
    let height = match () {
        _ if top_m < altitude_m - DRONE_RADIUS_M => "obstacle.below",
        _ if bottom_m > altitude_m + DRONE_RADIUS_M => "obstacle.above",
        _ => "obstacle.level",
    };
    let (distance, left, right) = (metres(seen.distance_m), metres(left_m.max(0.0)), metres(right_m.min(0.0)));
    format!(
        "{} {}",
        wording.fill(side, &[("distance", &distance), ("left", &left), ("right", &right)]),
        wording.fill(height, &[("bottom", &metres(bottom_m)), ("top", &metres(top_m))]),
    )
}
