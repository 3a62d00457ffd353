//! The score and the metrics of a drive so far.

use serde::Serialize;

use crate::sim::{FailureReason, Json, Score, rounded};
use crate::worlds::drive::audit::STUCK_S;
use crate::worlds::drive::car::Car;
use crate::worlds::drive::referee::{DriveCounters, StyleMetrics};
use crate::worlds::drive::scene::{STEPS_PER_SECOND, Scene};

#[derive(Serialize)]
struct Metrics {
    #[serde(flatten)]
    counters: DriveCounters,
    lane_changes: u32,
    route_done_percent: f64,
    /// The share of the time within the bounds of comfort.
    comfort_percent: f64,
    #[serde(flatten)]
    style: StyleMetrics,
    remaining_m: f64,
    manual_s: f64,
    cars: usize,
}

pub fn score_of(scene: &Scene, car: &Car) -> Score {
    let done = car.share_done();
    Score {
        success: car.arrived && scene.time_s() <= car.trip.deadline_s && car.referee.is_clean(),
        points: rounded(100.0 * done * car.referee.penalty_factor()),
        metrics: Json::of(&Metrics {
            counters: car.referee.rounded_counters(),
            lane_changes: car.referee.lane_changes,
            route_done_percent: rounded(100.0 * done),
            comfort_percent: rounded(100.0 * (1.0 - car.referee.uncomfortable_s / scene.time_s().max(0.1))),
            style: car.style.rounded(),
            remaining_m: rounded(car.remaining_m()),
            manual_s: rounded(f64::from(car.hand_steps) / f64::from(STEPS_PER_SECOND)),
            cars: scene.traffic.car_ids().len(),
        }),
    }
}

/// What cost the run its success. `None` leaves that to the outcome, as for a car that was just too slow.
pub fn failure_of(scene: &Scene, car: &Car) -> Option<FailureReason> {
    let (now_s, standing_s) = (scene.time_s(), car.standing_s());
    car.referee.first_fault.clone().or_else(|| match now_s > car.trip.deadline_s {
        true if car.arrived => Some(FailureReason::new("arrived after the deadline", rounded(car.trip.deadline_s))),
        true if standing_s > STUCK_S => {
            Some(FailureReason::new("stood still until time ran out", rounded(now_s - standing_s)))
        }
        _ => None,
    })
}
