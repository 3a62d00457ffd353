//! A situation put into words with no verdict in them, for the `forecast` and `scene` briefings.
//!
//! There is one question, which is the same at every decision, and no target speed.

use super::prompt::{VECTOR_QUESTION, kmh, metres, surroundings};
use super::situation::{DriveFacts, DriveJunction, DriveObstacle, DriveOption, DriveSituation};
use crate::sim::{Briefing, Prompt, Question, Wording};
use crate::worlds::drive::car::DriveReason;
use crate::worlds::drive::city::DriveControl;

pub fn write_scene_prompt(
    situation: &DriveSituation,
    facts: DriveFacts,
    wording: &Wording,
    instructions: &str,
) -> Prompt {
    let mut state = surroundings(situation, wording, instructions);
    let moving = if situation.standing_s > 0.0 { "scene.standing" } else { "scene.moving" };
    let values = [("speed", &kmh(situation.speed_mps) as _), ("seconds", &situation.standing_s.floor() as _)];
    state["car"] = wording.fill(moving, &values).into();

    let at = |key: &str, distance_m: f64| wording.fill(key, &[("distance", &metres(distance_m))]);
    let text = |key: &str| wording.text(key).to_owned();
    let is_blocked = situation.car_ahead.is_some_and(|ahead| ahead.kind == DriveObstacle::BrokenDown);
    let way_round = match facts.way_round_is_clear {
        Some(true) => "scene.way_round.clear",
        Some(false) => "scene.way_round.busy",
        None => "scene.way_round.none",
    };
    let lane = |side: &str, has_gap: bool| {
        wording.fill(if has_gap { "scene.lane.gap" } else { "scene.lane.full" }, &[("side", &wording.text(side))])
    };
    let seen = [
        situation.junction.as_ref().and_then(at_the_line).map(text),
        facts.crossing_car_m.map(|distance_m| at("scene.crossing_car", distance_m)),
        facts.crossing_person_m.map(|distance_m| at("scene.crossing_person", distance_m)),
        facts.cyclist_at_kerb.then(|| text("scene.cyclist")),
        is_blocked.then(|| text(way_round)),
        facts.lane_has_gap[0].map(|has_gap| lane("place.left", has_gap)),
        facts.lane_has_gap[1].map(|has_gap| lane("place.right", has_gap)),
    ];
    if seen.iter().any(Option::is_some) {
        state["seen"] = seen.into_iter().flatten().collect();
    }
    let options = situation.offered().map(|option| (option.id.id().to_owned(), describe(option, situation, wording)));
    Prompt::new(state, [(VECTOR_QUESTION, Question::choice(wording.text("scene.question"), options))])
}

/// The key of what there is to know about the next line, besides its sign or light.
fn at_the_line(junction: &DriveJunction) -> Option<&'static str> {
    match junction.wait_for {
        Some(DriveReason::StopSign) => Some("scene.line.not_stopped"),
        Some(DriveReason::GiveWay) => Some("scene.line.priority"),
        Some(DriveReason::BlockedExit) => Some("scene.line.full"),
        Some(DriveReason::CarAhead) => Some("scene.line.queue"),
        None if junction.control == DriveControl::Stop => Some("scene.line.stopped"),
        _ => None,
    }
}

fn describe(option: &DriveOption, situation: &DriveSituation, wording: &Wording) -> String {
    let action = wording.text(&format!("scene.moves.{}", option.id.id().replace("0.5", "half")));
    let outcome = [("progress", &metres(option.progress_m) as _), ("speed", &kmh(option.end_speed_mps) as _)];
    match situation.briefing {
        Briefing::Forecast => format!("{action} {}", wording.fill("vector.outcome", &outcome)),
        _ => action.into(),
    }
}
