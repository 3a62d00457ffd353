//! A situation put into words with no verdict in them, for the `forecast` and `scene` briefings.

use serde_json::json;

use super::geometry::Vec3;
use super::prompt::MOVE_QUESTION;
use super::situation::{FlightOption, FlightSituation};
use super::surroundings::{FlightOutline, FlightSurroundings};
use crate::sim::{Briefing, Prompt, Question, Wording};

fn metres(value: f64) -> String {
    // Adding zero turns a negative zero into a plain one.
    format!("{:.1}", (value * 10.0).round() / 10.0 + 0.0)
}

pub fn prompt(
    situation: &FlightSituation,
    around: &FlightSurroundings,
    wording: &Wording,
    instructions: &str,
) -> Prompt {
    let outline = |key: &str, outline: &FlightOutline| {
        let corners =
            outline.corners_m.map(|[ahead, left]| format!("({}, {})", metres(ahead), metres(left))).join(", ");
        let [bottom, top] = outline.altitude_m.map(metres);
        wording.fill(key, &[("corners", &corners), ("bottom", &bottom), ("top", &top)])
    };
    let checkpoint = wording.fill(
        "scene.checkpoint",
        &[
            ("number", &situation.checkpoint),
            ("total", &situation.checkpoints),
            ("ahead", &metres(around.checkpoint_ahead_m)),
            ("altitude", &metres(situation.checkpoint_position[2])),
        ],
    );
    let mut state = json!({
        "about": wording.text("scene.about"),
        "drone": wording.fill("scene.drone", &[("altitude", &metres(around.altitude_m)), ("highest", &metres(around.highest_m))]),
        "checkpoint": checkpoint,
        "arena": outline("scene.arena", &around.arena),
        "obstacles": around.boxes.iter().map(|seen| outline("scene.box", seen)).collect::<Vec<_>>(),
    });
    let mut ask = wording.text("scene.question").to_owned();
    if !instructions.trim().is_empty() {
        state["mission_instructions"] = instructions.into();
        ask = format!("{ask} {}", wording.text("move.with_instructions"));
    }
    let offered = situation.moves.iter().filter(|option| option.offered);
    let options = offered.map(|option| (option.id.id().to_owned(), describe(option, situation, wording)));
    Prompt::new(state, [(MOVE_QUESTION, Question::choice(ask, options))])
}

fn describe(option: &FlightOption, situation: &FlightSituation, wording: &Wording) -> String {
    // An edited snapshot may offer the detour, which these briefings have no words for.
    let id = option.id.id();
    let action = wording.text(&if id == "detour" { "moves.detour".into() } else { format!("scene.moves.{id}") });
    if situation.briefing != Briefing::Forecast {
        return action.into();
    }
    let distance_m = (Vec3::from(situation.checkpoint_position) - Vec3::from(option.endpoint)).norm();
    let [clearance, distance, altitude] = [option.clearance_m.max(0.0), distance_m, option.endpoint[2]].map(metres);
    let values = [("clearance", &clearance as _), ("distance", &distance as _), ("altitude", &altitude as _)];
    format!("{action} {}", wording.fill("forecast.outcome", &values))
}
