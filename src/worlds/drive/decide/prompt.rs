//! A situation put into words. Code does the arithmetic, and each option carries its own consequences.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::situation::{
    DriveNeighbour, DriveObstacle, DriveOption, DrivePerson, DriveSituation, WAITING_M, WORTH_CHANGING_S,
};
use crate::input::one_line;
use crate::sim::{Prompt, Question, Readings, Wording};
use crate::worlds::drive::car::{DriveMove, DriveReason};
use crate::worlds::drive::city::DriveControl;

pub const MOTION_QUESTION: &str = "motion";
pub const VECTOR_QUESTION: &str = "vector";
/// With these two limits a request stays within 1,800 tokens.
pub const MAX_STYLE_CHARS: usize = 400;
const MAX_STREET_CHARS: usize = 30;

/// The key of the text for an enum's value.
fn key(table: &str, value: &impl serde::Serialize) -> String {
    format!("{table}.{}", json!(value).as_str().unwrap_or_default())
}

pub(super) fn kmh(speed_mps: f64) -> i64 {
    (speed_mps.abs() * 3.6).round() as i64
}

pub(super) fn metres(value: f64) -> i64 {
    value.abs().round() as i64
}

/// The part of the state that is the same under every briefing.
pub(super) fn surroundings(situation: &DriveSituation, wording: &Wording, instructions: &str) -> Value {
    let style = Some(instructions.trim()).filter(|style| !style.is_empty()).unwrap_or(wording.text("state.style"));
    let mut state = json!({
        "driving_style": style,
        "road": road(situation, wording),
        "nav": navigation(situation, wording),
    });
    if let Some(junction) = &situation.junction {
        let control = junction.light.map_or_else(|| key("control", &junction.control), |light| key("light", &light));
        let values = [("control", &wording.text(&control) as _), ("distance", &metres(junction.line_m) as _)];
        state["intersection"] = wording.fill("state.intersection", &values).into();
    }
    if let Some(ahead) = situation.car_ahead {
        let text = match ahead.kind {
            DriveObstacle::Cyclist => "state.cyclist_ahead",
            DriveObstacle::BrokenDown => "state.broken_down_ahead",
            DriveObstacle::Car if ahead.crossing => "state.car_across",
            DriveObstacle::Car => "state.car_ahead",
        };
        state["car_ahead"] =
            wording.fill(text, &[("gap", &metres(ahead.gap_m)), ("speed", &kmh(ahead.speed_mps))]).into();
    }
    if !situation.traffic.is_empty() {
        state["traffic"] = situation.traffic.iter().map(|car| neighbour(car, wording)).collect();
    }
    if !situation.people.is_empty() {
        state["people"] = situation.people.iter().map(|seen| person(seen, wording)).collect();
    }
    state
}

pub fn write_prompt(situation: &DriveSituation, wording: &Wording, instructions: &str) -> Prompt {
    let mut state = surroundings(situation, wording, instructions);
    state["car"] = car(situation, wording).into();
    let clause = wording.text(&clause(situation));
    let motions = ["drive", "stop"].map(|id| (id.to_owned(), wording.text(&format!("motion.{id}")).to_owned()));
    let vectors =
        situation.offered().map(|option| (option.id.id().to_owned(), consequences(option, situation, wording)));
    let questions = [
        (MOTION_QUESTION, Question::choice(wording.fill("motion.question", &[("situation", &clause)]), motions)),
        (VECTOR_QUESTION, Question::choice(wording.fill("vector.question", &[("situation", &clause)]), vectors)),
    ];
    Prompt::new(state, questions)
}

/// The manoeuvre that the two answers amount to. A `motion` of `stop` overrules one that keeps moving.
pub fn resolve_answers(situation: &DriveSituation, readings: &Readings) -> Option<String> {
    let vector = readings.get(VECTOR_QUESTION)?.choice()?;
    let offered = |kind: &DriveMove| situation.offered().any(|option| option.id == *kind);
    let moves_on = situation.offered().any(|option| option.id.id() == vector && option.id != DriveMove::HardBrake);
    let halt = [DriveMove::KeepLaneStop, DriveMove::HardBrake].into_iter().find(offered);
    let overruled = halt.filter(|_| moves_on && readings.get(MOTION_QUESTION).and_then(|r| r.choice()) == Some("stop"));
    Some(overruled.map_or(vector, |kind| kind.id()).to_owned())
}

/// The key of the one clause that says what matters now.
fn clause(situation: &DriveSituation) -> String {
    let waiting = situation.speed_mps.abs() < 0.5 && situation.target_progress_m < WAITING_M;
    let junction = situation.junction.as_ref();
    let stop_for = match situation.stop_with {
        Some(DriveMove::StopAtLine) => junction.and_then(|junction| junction.wait_for),
        Some(DriveMove::GiveWay) => Some(DriveReason::GiveWay),
        Some(DriveMove::YieldToPedestrian) => Some(DriveReason::Pedestrian),
        Some(_) => Some(DriveReason::Destination),
        None => None,
    };
    let can = |kind| situation.options.iter().any(|option| option.id == kind && option.risk.is_none());
    match (situation.target_reason, stop_for) {
        (DriveReason::OffLane, _) => "clause.off_lane".into(),
        _ if can(DriveMove::PassObstruction) => "clause.obstruction".into(),
        (_, None) if can(DriveMove::PassCyclist) => "clause.cyclist".into(),
        (reason, _) if waiting && situation.target_mps < 1.0 => key("wait", &reason),
        (DriveReason::CarAhead, None) => "approach.car_ahead".into(),
        (_, Some(reason)) => key("approach", &reason),
        _ if junction.is_some_and(|junction| junction.control != DriveControl::None) => "clause.may_cross".into(),
        _ => "clause.open_road".into(),
    }
}

fn car(situation: &DriveSituation, wording: &Wording) -> String {
    let verdict = match situation.speed_mps - situation.target_mps {
        ..-1.0 => "speed.below",
        1.0.. => "speed.above",
        _ => "speed.at",
    };
    wording.fill(
        "state.car",
        &[
            ("speed", &kmh(situation.speed_mps)),
            ("verdict", &wording.text(verdict)),
            ("target", &kmh(situation.target_mps)),
            ("reason", &wording.text(&key("reason", &situation.target_reason))),
        ],
    )
}

fn street(name: &str, wording: &Wording) -> String {
    if name.is_empty() { wording.text("state.unnamed").into() } else { one_line(name, MAX_STREET_CHARS) }
}

fn road(situation: &DriveSituation, wording: &Wording) -> String {
    let position = match situation.left_of_lane_m {
        _ if !situation.in_lane => "position.off_lane",
        0.3.. => "position.left",
        ..-0.3 => "position.right",
        _ => "position.centred",
    };
    wording.fill(
        "state.road",
        &[
            ("street", &street(&situation.street, wording)),
            ("limit", &kmh(situation.limit_mps)),
            ("weather", &wording.text(&key("weather", &situation.weather))),
            ("position", &wording.text(position)),
        ],
    )
}

fn navigation(situation: &DriveSituation, wording: &Wording) -> String {
    let remaining = metres(situation.remaining_m);
    let Some(next) = &situation.next_turn else { return wording.fill("state.no_turn", &[("remaining", &remaining)]) };
    wording.fill(
        "state.next_turn",
        &[
            ("turn", &wording.text(&key("turn", &next.turn))),
            ("distance", &metres(next.in_m)),
            ("street", &street(&next.street, wording)),
            ("remaining", &remaining),
        ],
    )
}

/// Something in the driver's frame, and the key of what it is doing.
fn sighting(ahead_m: f64, left_m: f64, doing: &str, wording: &Wording) -> String {
    let place = match (ahead_m, left_m) {
        (ahead_m, left_m) if left_m > ahead_m.abs() => "place.left",
        (ahead_m, left_m) if -left_m > ahead_m.abs() => "place.right",
        (0.0.., _) => "place.ahead",
        _ => "place.behind",
    };
    let distance = metres(libm::hypot(ahead_m, left_m));
    let values =
        [("distance", &distance as _), ("place", &wording.text(place) as _), ("doing", &wording.text(doing) as _)];
    wording.fill("state.neighbour", &values)
}

fn person(person: &DrivePerson, wording: &Wording) -> String {
    sighting(person.ahead_m, person.left_m, &key("person", &person.doing), wording)
}

fn neighbour(car: &DriveNeighbour, wording: &Wording) -> String {
    let doing = match car.heading.abs() {
        _ if car.speed_mps < 0.3 => "doing.standing",
        ..0.8 => "doing.same_way",
        2.4.. => "doing.oncoming",
        _ => "doing.crossing",
    };
    sighting(car.ahead_m, car.left_m, doing, wording)
}

fn consequences(option: &DriveOption, situation: &DriveSituation, wording: &Wording) -> String {
    let action = wording.text(&format!("moves.{}", option.id.id().replace("0.5", "half")));
    let verdict = match (option.risk, situation.pace_of(option)) {
        (Some(risk), _) => risk.names().0,
        _ if option.speeds => "risk.speeds",
        (_, Ordering::Greater) => "pace.above",
        (_, Ordering::Less) => "pace.below",
        (_, Ordering::Equal) => "pace.at",
    };
    if let Some(saves_s) = option.saves_s.filter(|_| option.risk.is_none()) {
        let worth = if saves_s >= WORTH_CHANGING_S {
            "change.saves"
        } else if saves_s > -1.0 {
            "change.even"
        } else {
            "change.loses"
        };
        return format!("{action} {}", wording.fill(worth, &[("seconds", &saves_s.abs().round())]));
    }
    let outcome = [("progress", &metres(option.progress_m) as _), ("speed", &kmh(option.end_speed_mps) as _)];
    format!("{action} {} {}", wording.text(verdict), wording.fill("vector.outcome", &outcome))
}
