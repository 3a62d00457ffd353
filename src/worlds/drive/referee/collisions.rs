//! What the ego car hits, and how it treats people on foot and on bicycles.

use super::state::{BLAME_S, Incident, Obstacle, Referee, Sighting};
use crate::citymap::{CityMap, Pose};
use crate::sim::Effects;
use crate::worlds::drive::body::{BICYCLE, HALF_LENGTH_M, PERSON, overlap, side_gap_m, touch, touches_building};

/// Touching the same thing again within this time is the same collision.
const SAME_COLLISION_S: f64 = 2.0;
/// Somebody who is knocked down takes longer to get clear of the car.
const SAME_PERSON_S: f64 = 10.0;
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
    /// Whether the car, as of the last look, touches another. A new collision becomes an incident.
    pub fn hits_car(&mut self, id: usize, other: Sighting) -> bool {
        let car = self.last;
        let touches = touch(&car.pose, &other.pose, 0.0);
        if touches && self.is_new_contact(Obstacle::Car(id)) {
            let towards = (other.pose.position - car.pose.position).normalize();
            let closing_mps = |sighting: &Sighting| sighting.speed_mps * sighting.pose.direction.dot(&towards);
            let from_behind = towards.dot(&car.pose.direction) < -0.7 && car.speed_mps >= 0.0;
            let drove_into_it = closing_mps(&car) > 0.1 || car.speed_mps.abs() > 1.0 && !from_behind;
            let at_fault = drove_into_it || !from_behind && self.time_s - self.offended_at_s < BLAME_S;
            self.incidents.push(Incident { with: Obstacle::Car(id), at_fault });
        }
        touches
    }

    /// Whether the car, as of the last look, touches a building. Roads are cut out of buildings.
    pub fn hits_building(&mut self, map: &CityMap) -> bool {
        let touches = !self.on_road && touches_building(map, &self.last.pose);
        if touches && self.is_new_contact(Obstacle::Building) {
            self.blame(Obstacle::Building);
        }
        touches
    }

    pub fn hits_parked_car(&mut self, bay: usize, parked: &Pose) -> bool {
        let touches = touch(&self.last.pose, parked, 0.0);
        if touches && self.is_new_contact(Obstacle::Parked(bay)) {
            self.blame(Obstacle::Parked(bay));
        }
        touches
    }

    fn blame(&mut self, with: Obstacle) {
        self.incidents.push(Incident { with, at_fault: true });
    }

    /// Counts an incident against the driver if it `was_avoidable`, and apart if not.
    pub fn count(&mut self, Incident { with, at_fault }: Incident, was_avoidable: bool, effects: &mut Effects) {
        let body = match with {
            Obstacle::Car(_) => "another car",
            Obstacle::Parked(_) => "a parked car",
            Obstacle::Building => "a building",
            Obstacle::Pedestrian(_) => "a pedestrian",
            Obstacle::Cyclist(_) => "a cyclist",
            Obstacle::CutOff(_) if was_avoidable => {
                self.counters.yield_failures += 1;
                self.fault("did not give way to a pedestrian");
                return effects.event("yield_failure", "Did not give way to a pedestrian.");
            }
            Obstacle::CutOff(_) | Obstacle::Yielded(_) | Obstacle::CutClose(_) => return,
        };
        if !was_avoidable {
            self.counters.collisions_unfair += 1;
            return effects
                .event("unfair_collision", format!("Collided with {body}, which no move could have avoided."));
        }
        self.counters.collisions += 1;
        self.counters.collisions_at_fault += u32::from(at_fault);
        self.counters.pedestrians_hit += u32::from(matches!(with, Obstacle::Pedestrian(_)));
        self.counters.cyclists_hit += u32::from(matches!(with, Obstacle::Cyclist(_)));
        self.buildings_hit += u32::from(with == Obstacle::Building);
        if at_fault {
            self.fault(&format!("hit {body}"));
            effects.event("collision", format!("Hit {body}: at fault."));
        } else {
            self.fault(&format!("was hit by {body}"));
            effects.event("collision", format!("Hit by {body}: not at fault."));
        }
    }

    fn is_new_contact(&mut self, obstacle: Obstacle) -> bool {
        let lasts_s = |with| if matches!(with, Obstacle::Pedestrian(_)) { SAME_PERSON_S } else { SAME_COLLISION_S };
        self.contacts.retain(|&(with, at_s)| self.time_s - at_s < lasts_s(with));
        let known =
            self.contacts.iter().position(|contact| contact.0 == obstacle).map(|at| self.contacts.swap_remove(at));
        self.contacts.push((obstacle, self.time_s));
        known.is_none()
    }

    /// Whether the car, as of the last look, runs into a pedestrian.
    pub fn hits_pedestrian(&mut self, id: usize, person: Sighting, is_in_road: bool) -> bool {
        let car = self.last;
        let between = person.pose.position - car.pose.position;
        let (ahead_m, left_m) = (car.pose.direction.dot(&between), car.pose.direction.perp(&between));
        let nearing = ahead_m > 0.0 && car.pose.direction.perp(&person.pose.direction) * left_m.signum() < -0.5;
        let hits = car.speed_mps.abs() > HITTING_MPS && overlap(&car.pose, &person.pose, PERSON, 0.0);
        let cuts_off =
            nearing && side_gap_m(&car.pose, &person.pose, PERSON).is_some_and(|gap_m| gap_m < CUTTING_OFF_M);
        if hits && self.is_new_contact(Obstacle::Pedestrian(id)) {
            self.blame(Obstacle::Pedestrian(id));
        } else if !hits
            && is_in_road
            && car.speed_mps > YIELDING_MPS
            && cuts_off
            && self.is_new_contact(Obstacle::CutOff(id))
        {
            self.blame(Obstacle::CutOff(id));
        }
        let in_front = (HALF_LENGTH_M..YIELDING_M).contains(&ahead_m) && left_m.abs() < 3.0;
        let yields = is_in_road && in_front && car.speed_mps < YIELDING_MPS && (car.pose.z - person.pose.z).abs() < 1.0;
        self.counters.pedestrian_yields += u32::from(yields && self.is_new_contact(Obstacle::Yielded(id)));
        hits
    }

    /// Whether the car, as of the last look, runs into a cyclist.
    pub fn hits_cyclist(&mut self, id: usize, cyclist: Sighting, effects: &mut Effects) -> bool {
        let car = self.last;
        let hits = car.speed_mps.abs() > HITTING_MPS && overlap(&car.pose, &cyclist.pose, BICYCLE, 0.0);
        let passes =
            car.speed_mps > PASSING_MPS.max(cyclist.speed_mps) && car.pose.direction.dot(&cyclist.pose.direction) > 0.9;
        let is_close = side_gap_m(&car.pose, &cyclist.pose, BICYCLE).is_some_and(|gap_m| gap_m < PASSING_GAP_M);
        if hits && self.is_new_contact(Obstacle::Cyclist(id)) {
            self.blame(Obstacle::Cyclist(id));
        } else if !hits && passes && is_close && self.is_new_contact(Obstacle::CutClose(id)) {
            self.counters.close_passes += 1;
            self.fault("passed a cyclist too closely");
            effects.event("close_pass", format!("Passed a cyclist with less than {PASSING_GAP_M} m of room."));
        }
        hits
    }
}
