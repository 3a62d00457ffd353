//! Whether a collision could have been avoided: once the brain was told of the other party, would some offered move
//! have done it? Where that is in doubt, each move is driven in a copy of the world from the moment of that answer.

use std::cell::LazyCell;
use std::sync::Arc;

use super::body::HALF_LENGTH_M;
use super::car::{Car, DriveMove, Driver};
use super::decide::{DriveSituation, start_move};
use super::hazards::Hazards;
use super::motion::advance;
use super::referee::{Incident, Obstacle};
use super::scene::Scene;
use super::weather::SLOWEST_ANSWER_S;
use crate::sim::Effects;

/// Somebody whom the brain has not been told of for this long is news to it again.
const FORGOTTEN_S: f64 = 4.0;
/// A brain has no excuse for what it learns of this soon after a slow answer, or a move that it was warned against.
const BLAME_S: f64 = 5.0;
/// Whoever is first known with this much room beyond the car's hardest stop can plainly be avoided.
const AMPLE_M: f64 = 12.0;
/// Nor is a collision in doubt that comes this long after the brain first knew.
const DOUBT_S: f64 = 8.0;
/// A move must keep clear for this long after the time of the collision.
const CLEAR_S: f64 = 2.0;
/// A brain that keeps up answers at least this often.
const LONGEST_SILENCE_S: f64 = SLOWEST_ANSWER_S + 0.7;

#[derive(Clone, Default)]
pub struct Fairness {
    known: Vec<Known>,
    answered_at_s: f64,
    no_excuse_until_s: f64,
}

#[derive(Clone)]
struct Known {
    who: Obstacle,
    told_at_s: f64,
    /// It is kept only while there is doubt.
    first_chance: Option<Arc<Chance>>,
}

/// The world as an answer lands, and the moves that the answer could have named.
struct Chance {
    scene: Scene,
    car: Car,
    moves: Vec<DriveMove>,
}

impl Fairness {
    /// Takes note of an answer to `situation`, before its move starts.
    pub fn note_answer(&mut self, scene: &Scene, car: &Car, situation: &DriveSituation, pick: DriveMove) {
        let now_s = scene.time_s();
        if now_s - situation.asked_at_s > SLOWEST_ANSWER_S + 0.01 {
            self.no_excuse_until_s = now_s + BLAME_S;
        }
        self.answered_at_s = now_s;
        self.known.retain(|known| now_s - known.told_at_s < FORGOTTEN_S);
        for known in &mut self.known {
            known.first_chance.take_if(|chance| now_s - chance.scene.time_s() > DOUBT_S);
        }
        let moves = || situation.offered().map(|option| option.id).collect();
        let chance = LazyCell::new(|| Arc::new(Chance { scene: scene.clone(), car: car.clone(), moves: moves() }));
        for &who in &situation.told_of {
            if let Some(known) = self.known.iter_mut().find(|known| known.who == who) {
                known.told_at_s = now_s;
            } else {
                let is_in_doubt = now_s >= self.no_excuse_until_s && is_sudden(scene, car, who);
                self.known.push(Known {
                    who,
                    told_at_s: now_s,
                    first_chance: is_in_doubt.then(|| Arc::clone(&chance)),
                });
            }
        }
        if situation.options.iter().any(|option| option.id == pick && (option.risk.is_some() || option.speeds)) {
            self.no_excuse_until_s = now_s + BLAME_S;
        }
    }

    pub fn was_avoidable(&self, scene: &Scene, car: &Car, incident: Incident) -> bool {
        let who = match incident.with {
            Obstacle::Car(id) | Obstacle::Cyclist(id) => Obstacle::Car(id),
            Obstacle::Pedestrian(id) | Obstacle::CutOff(id) => Obstacle::Pedestrian(id),
            _ => return true,
        };
        if !car.on_course.in_lane
            || !matches!(car.driver, Driver::Brain(Some(manoeuvre)) if manoeuvre.kind != DriveMove::Reverse)
        {
            return true;
        }
        let now_s = scene.time_s();
        match self.known.iter().find(|known| known.who == who) {
            Some(known) => known.first_chance.as_ref().is_none_or(|chance| {
                // The moves that brake come last, and are the likeliest to work.
                chance.moves.iter().rev().any(|&kind| chance.keeps_clear(kind, incident, now_s + CLEAR_S))
            }),
            None => now_s < self.no_excuse_until_s || now_s - self.answered_at_s > LONGEST_SILENCE_S,
        }
    }
}

/// Whether somebody has turned up so near ahead that the car may not be able to stop. Other ordinary cars wait their
/// turn, which the brain knows of without seeing them.
fn is_sudden(scene: &Scene, car: &Car, who: Obstacle) -> bool {
    let pose = match who {
        Obstacle::Pedestrian(id) => &scene.people.pedestrians[id].pose,
        Obstacle::Car(id) if scene.traffic.has_role(id) || car.leader.is_some_and(|leader| leader.car == id) => {
            scene.traffic.pose(id)
        }
        _ => return false,
    };
    let own = &car.vehicle;
    let ahead_m = own.pose.direction.dot(&(pose.position - own.pose.position));
    !own.is_standing() && (-HALF_LENGTH_M..scene.conditions.hard_stop_m(own.speed_mps) + AMPLE_M).contains(&ahead_m)
}

impl Chance {
    /// Whether the move `kind`, kept up to `until_s`, leads neither to a collision nor to `incident`.
    fn keeps_clear(&self, kind: DriveMove, incident: Incident, until_s: f64) -> bool {
        let (mut scene, mut car, mut unheard) = (self.scene.clone(), self.car.clone(), Effects::default());
        // A move that is held starts a more careful one, as it would have in the run.
        let _ = start_move(&mut scene, &mut car, kind, &mut unheard);
        let counts = |other: &Incident| other.with == incident.with || !matches!(other.with, Obstacle::CutOff(_));
        while scene.time_s() < until_s {
            advance(&mut scene, &mut car, &mut Hazards::default(), &mut unheard);
            if car.referee.incidents.iter().any(counts) {
                return false;
            }
        }
        true
    }
}
