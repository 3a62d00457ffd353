//! How the driven car treats people on foot and on bicycles.

use super::{Obstacle, Referee, Sighting};
use crate::sim::Effects;
use crate::worlds::drive::body::{BICYCLE, HALF_LENGTH_M, PERSON, overlap, side_gap_m};

/// Somebody who walks or rides into a slower car than this has not been hit by it.
const HITTING_MPS: f64 = 0.3;
/// A cyclist is passed with this much room, by a car that goes faster than this.
const PASSING_GAP_M: f64 = 1.0;
const PASSING_MPS: f64 = 4.2;
/// The car yields when it is slower than this, with somebody crossing this near ahead.
const YIELDING_MPS: f64 = 2.0;
const YIELDING_M: f64 = 12.0;
/// It fails to when it goes by this near in front of somebody who is crossing.
const CUTTING_OFF_M: f64 = 2.0;

impl Referee {
    /// Whether the car, as of the last look, runs into a pedestrian.
    pub fn hits_pedestrian(&mut self, id: usize, person: Sighting, is_in_road: bool, effects: &mut Effects) -> bool {
        let car = self.last;
        let between = person.pose.position - car.pose.position;
        let (ahead_m, left_m) = (car.pose.direction.dot(&between), car.pose.direction.perp(&between));
        let nearing = ahead_m > 0.0 && car.pose.direction.perp(&person.pose.direction) * left_m.signum() < -0.5;
        let hits = car.speed_mps.abs() > HITTING_MPS && overlap(&car.pose, &person.pose, PERSON, 0.0);
        let cuts_off =
            nearing && side_gap_m(&car.pose, &person.pose, PERSON).is_some_and(|gap_m| gap_m < CUTTING_OFF_M);
        if hits && self.is_new_contact(Obstacle::Pedestrian(id)) {
            self.counters.pedestrians_hit += 1;
            self.blame("Hit a pedestrian: at fault.", effects);
        } else if !hits
            && is_in_road
            && car.speed_mps > YIELDING_MPS
            && cuts_off
            && self.is_new_contact(Obstacle::CutOff(id))
        {
            self.counters.yield_failures += 1;
            effects.event("yield_failure", "Did not give way to a pedestrian.");
        }
        let in_front = (HALF_LENGTH_M..YIELDING_M).contains(&ahead_m) && left_m.abs() < 3.0;
        let yields = is_in_road && in_front && car.speed_mps < YIELDING_MPS && (car.pose.z - person.pose.z).abs() < 1.0;
        self.counters.pedestrian_yields += u32::from(yields && self.is_new_contact(Obstacle::Yielded(id)));
        hits
    }

    /// The same for a cyclist.
    pub fn hits_cyclist(&mut self, id: usize, rider: Sighting, effects: &mut Effects) -> bool {
        let car = self.last;
        let hits = car.speed_mps.abs() > HITTING_MPS && overlap(&car.pose, &rider.pose, BICYCLE, 0.0);
        let passes =
            car.speed_mps > PASSING_MPS.max(rider.speed_mps) && car.pose.direction.dot(&rider.pose.direction) > 0.9;
        let is_close = side_gap_m(&car.pose, &rider.pose, BICYCLE).is_some_and(|gap_m| gap_m < PASSING_GAP_M);
        if hits && self.is_new_contact(Obstacle::Car(id)) {
            self.counters.cyclists_hit += 1;
            self.blame("Hit a cyclist: at fault.", effects);
        } else if !hits && passes && is_close && self.is_new_contact(Obstacle::CutClose(id)) {
            self.counters.close_passes += 1;
            effects.event("close_pass", format!("Passed a cyclist with less than {PASSING_GAP_M} m of room."));
        }
        hits
    }
}
