//! Decisions: when one is due, what the brain is told, and how its pick is checked and started.
//!
//! Taking a situation reads the scene and the car, and changes neither.

mod observation;
mod observe;
mod options;
mod prediction;
mod prompt;
mod rollout;
mod rules;
mod scene_prompt;
mod situation;

use super::car::{Car, DriveMove, Driver, Manoeuvre};
use super::scene::{STEPS_PER_SECOND, Scene};
use crate::sim::{Assist, Effects};
pub use observation::observation_of;
use prediction::Prediction;
pub use prompt::{MAX_STYLE_CHARS, VECTOR_QUESTION, resolve_answers, write_prompt};
pub use scene_prompt::write_scene_prompt;
pub use situation::DriveSituation;
#[cfg(test)]
pub use situation::{DriveDoing, DriveRisk};

/// The time between questions near anything of interest, and on the open road.
const ALERT_MS: u32 = 250;
const CRUISING_MS: u32 = 650;
/// Reversing is left to run, or the car would rock to and fro on the spot.
const REVERSING_MS: u32 = 2500;

pub fn is_due(scene: &Scene, car: &Car, steps_since_asked: u32) -> bool {
    let Driver::Brain(manoeuvre) = car.driver else { return false };
    let waited = |ms: u32| steps_since_asked >= (ms * STEPS_PER_SECOND).div_ceil(1000);
    match manoeuvre.filter(|_| !car.must_reconsider).map(|manoeuvre| manoeuvre.kind) {
        None => true,
        Some(DriveMove::Reverse) => waited(REVERSING_MS),
        Some(_) => match scene.settings.decision_ms {
            Some(steady_ms) => waited(steady_ms),
            None => waited(CRUISING_MS) || waited(ALERT_MS) && car.is_near_anything(scene),
        },
    }
}

/// The manoeuvre to drive for a pick, checked against the world as it is now; and if it is another, why.
pub fn recheck(scene: &Scene, car: &Car, kind: DriveMove) -> (Manoeuvre, Result<(), String>) {
    let prediction = Prediction::new(scene, car);
    let halt = Manoeuvre { kind: DriveMove::KeepLaneStop, most_mps: 0.0, ..prediction.careful() };
    // A change of lane or a pass that is called off is no reason to stop.
    let instead = if kind.changes_lane() || kind.passes() { prediction.careful() } else { halt };
    let Some(manoeuvre) = prediction.manoeuvre(kind) else {
        return (instead, Err("the place for it has gone by".into()));
    };
    let trusted = car.assist == Assist::Open || matches!(kind, DriveMove::HardBrake | DriveMove::KeepLaneStop);
    match (!trusted).then(|| prediction.try_out(&[manoeuvre])[0].risk).flatten() {
        Some(risk) => (instead, Err(format!("by now it {}", risk.names().1))),
        None => (manoeuvre, Ok(())),
    }
}

/// Starts the manoeuvre that a brain has picked. `Err` is why a more careful one was started instead.
pub fn start_move(scene: &mut Scene, car: &mut Car, kind: DriveMove, effects: &mut Effects) -> Result<(), String> {
    if matches!(car.driver, Driver::Person(_)) {
        return Err("a person has the wheel".into());
    }
    let (mut manoeuvre, verdict) = recheck(scene, car, kind);
    if let Some(change) = car.lane_change(scene, manoeuvre.kind) {
        car.begin_change(scene, change, effects);
        manoeuvre = Manoeuvre { kind, ..Prediction::new(scene, car).driving_on() };
    }
    if let Some(pass) = car.pass(scene).filter(|_| manoeuvre.kind == DriveMove::PassObstruction) {
        car.begin_pass(scene, pass);
    }
    (car.driver, car.must_reconsider) = (Driver::Brain(Some(manoeuvre)), false);
    verdict
}
