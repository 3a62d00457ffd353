//! Counts what the driven car does wrong. It goes by poses and the map alone: it knows nothing of the route, the claims,
//! the rollouts or who is driving, so a fault in those cannot hide a fault on the road.

mod passers_by;

use super::body::{HALF_LENGTH_M, touch, touches_building};
use super::view::DriveCounters;
use crate::citymap::{CAR_LENGTH_M, CityMap, Control, LEVEL_M, LaneId, Light, Pose, Projection, Track, turn_angle};
use crate::sim::Effects;

/// A car is judged by the lane or connector that runs its way, if one is this near.
const TRACK_REACH_M: f64 = 5.0;
/// Junctions are paved between their connectors too.
const JUNCTION_REACH_M: f64 = 3.0;
const STOPPED_MPS: f64 = 0.2;
const STOPPED_S: f64 = 0.7;
const STOPPED_WITHIN_M: f64 = 6.0;
const CUT_IN_M: f64 = 2.0;
const CUT_IN_S: f64 = 2.0;
/// Touching the same thing again within this time is the same collision.
const SAME_COLLISION_S: f64 = 2.0;
/// A collision this soon after an offence is the offender's fault.
const BLAME_S: f64 = 5.0;
/// nuPlan's bounds.
const COMFORTABLE_MPS2: std::ops::RangeInclusive<f64> = -4.05..=2.40;
const COMFORTABLE_LATERAL_MPS2: f64 = 4.89;
const COMFORTABLE_JERK_MPS3: f64 = 4.13;
/// Jerk is taken over this many looks.
const JERK_LOOKS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Car(usize),
    Parked(usize),
    Building,
    Pedestrian(usize),
    /// These three are encounters rather than contacts, and are likewise counted once each.
    Yielded(usize),
    CutOff(usize),
    CutClose(usize),
}

/// A car as the referee sees it.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub pose: Pose,
    pub speed_mps: f64,
}

#[derive(Clone)]
pub struct Referee {
    pub counters: DriveCounters,
    pub buildings_hit: u32,
    pub lane_changes: u32,
    pub uncomfortable_s: f64,
    pub on_road: bool,
    /// The height of the road under the car, or of the last one.
    pub ground_m: f64,
    /// The lane that the car is on or last was on.
    pub lane: LaneId,
    pub limit_mps: f64,
    time_s: f64,
    last: Sighting,
    speeding: bool,
    /// Whether the last look found the car in the next lane.
    changed_lane: bool,
    standing_s: f64,
    stopped_on: Option<LaneId>,
    offended_at_s: f64,
    contacts: Vec<(Obstacle, f64)>,
    accelerations_mps2: [f64; JERK_LOOKS],
    tracks: Vec<(Track, Projection)>,
}

impl Referee {
    pub fn new(map: &CityMap, lane: LaneId, pose: Pose) -> Self {
        Self {
            counters: DriveCounters::default(),
            buildings_hit: 0,
            lane_changes: 0,
            uncomfortable_s: 0.0,
            on_road: true,
            ground_m: pose.z,
            lane,
            limit_mps: map[lane].speed_limit_mps,
            time_s: 0.0,
            last: Sighting { pose, speed_mps: 0.0 },
            speeding: false,
            changed_lane: false,
            standing_s: 0.0,
            stopped_on: None,
            offended_at_s: -BLAME_S,
            contacts: Vec::new(),
            accelerations_mps2: [0.0; JERK_LOOKS],
            tracks: Vec::new(),
        }
    }

    /// Where the car was at the last look.
    pub fn last_pose(&self) -> Pose {
        self.last.pose
    }

    /// The car has been put somewhere, and did not drive there.
    pub fn car_was_put(&mut self, pose: Pose) {
        (self.last, self.ground_m) = (Sighting { pose, speed_mps: 0.0 }, pose.z);
    }

    /// Judges the car's movement since the last look.
    pub fn look(&mut self, map: &CityMap, car: Sighting, time_s: f64, effects: &mut Effects) {
        let step_s = time_s - std::mem::replace(&mut self.time_s, time_s);
        let moved_m = (car.pose.position - self.last.pose.position).norm();
        self.counters.distance_m += moved_m;
        if moved_m > 0.0 {
            self.find_road(map, &car.pose, effects);
        }
        self.counters.off_road_s += if self.on_road { 0.0 } else { step_s };
        self.judge_line(map, &car, step_s, effects);
        let was_speeding = std::mem::replace(&mut self.speeding, car.speed_mps.abs() > 1.1 * self.limit_mps + 0.3);
        self.counters.speeding_s += if self.speeding { step_s } else { 0.0 };
        if self.speeding && !was_speeding {
            effects.event("speeding", format!("Speeding where the limit is {:.0} km/h.", self.limit_mps * 3.6));
        }
        self.judge_comfort(&car, step_s);
        self.last = car;
    }

    fn find_road(&mut self, map: &CityMap, car: &Pose, effects: &mut Effects) {
        map.tracks_near(car.position, TRACK_REACH_M, &mut self.tracks);
        let (mut on_road, mut nearest_m, mut driven) = (false, f64::MAX, None::<(f64, Track)>);
        for &(track, on_track) in &self.tracks {
            let road = map.path(track).pose_at(on_track.along_m);
            if (road.z - car.z).abs() >= LEVEL_M {
                continue;
            }
            let (half_width_m, drivable) = match track {
                Track::Lane(lane) => (map[lane].width_m / 2.0 + 0.1, map[lane].drivable),
                Track::Connector(connector) => (JUNCTION_REACH_M, map[connector].drivable),
            };
            on_road |= on_track.distance_m <= half_width_m;
            if on_track.distance_m < nearest_m {
                (nearest_m, self.ground_m) = (on_track.distance_m, road.z);
            }
            // Lanes that are only scenery may overlap the ones that are driven.
            let remoteness_m = on_track.distance_m + if drivable { 0.0 } else { 1.5 };
            if road.direction.dot(&car.direction) > 0.7 && driven.is_none_or(|(least_m, _)| remoteness_m < least_m) {
                driven = Some((remoteness_m, track));
            }
        }
        if std::mem::replace(&mut self.on_road, on_road) && !on_road {
            effects.event("off_road", "Left the road.");
        }
        match driven {
            Some((_, Track::Lane(lane))) => {
                self.changed_lane = [map[lane].left, map[lane].right].contains(&Some(self.lane));
                (self.lane, self.limit_mps) = (lane, map[lane].speed_limit_mps);
            }
            Some((_, Track::Connector(connector))) => {
                self.limit_mps = map[map[connector].from].speed_limit_mps.max(map[map[connector].to].speed_limit_mps);
            }
            None => {}
        }
    }

    fn judge_line(&mut self, map: &CityMap, car: &Sighting, step_s: f64, effects: &mut Effects) {
        let (lane, road) = (&map[self.lane], &map[map[self.lane].road]);
        if matches!(road.control, Control::Free | Control::GiveWay) {
            return;
        }
        let line = lane.path.end();
        let nose = |pose: &Pose| pose.position + pose.direction * HALF_LENGTH_M - line.position;
        let [was_past_m, past_m] = [&self.last.pose, &car.pose].map(|pose| nose(pose).dot(&line.direction));
        let at_line = nose(&car.pose).norm() <= STOPPED_WITHIN_M;
        self.standing_s = if at_line && car.speed_mps.abs() < STOPPED_MPS { self.standing_s + step_s } else { 0.0 };
        if self.standing_s >= STOPPED_S - 1e-6 {
            self.stopped_on = Some(self.lane);
        }
        if !(at_line && was_past_m <= 0.0 && past_m > 0.0) {
            return;
        }
        let on_street = if road.name.is_empty() { String::new() } else { format!(" on {}", road.name) };
        if map.signal(self.lane, self.time_s).is_some_and(|signal| signal.light == Light::Red) {
            self.counters.red_lights += 1;
            self.offended_at_s = self.time_s;
            effects.event("red_light", format!("Ran a red light{on_street}."));
        } else if road.control == Control::Stop && self.stopped_on.take() != Some(self.lane) {
            self.counters.stop_signs_missed += 1;
            self.offended_at_s = self.time_s;
            effects.event("stop_sign", format!("Did not stop at the sign{on_street}."));
        }
    }

    fn judge_comfort(&mut self, car: &Sighting, step_s: f64) {
        let acceleration_mps2 = (car.speed_mps - self.last.speed_mps) / step_s;
        let lateral_mps2 = car.speed_mps * turn_angle(self.last.pose.direction, car.pose.direction) / step_s;
        let earlier_mps2 = std::mem::replace(&mut self.accelerations_mps2[0], acceleration_mps2);
        self.accelerations_mps2.rotate_left(1);
        let comfortable = COMFORTABLE_MPS2.contains(&acceleration_mps2)
            && lateral_mps2.abs() <= COMFORTABLE_LATERAL_MPS2
            && (acceleration_mps2 - earlier_mps2).abs() <= COMFORTABLE_JERK_MPS3 * JERK_LOOKS as f64 * step_s;
        self.uncomfortable_s += if comfortable { 0.0 } else { step_s };
    }

    /// Counts a change of lane that the last look saw. It is unsafe if a car in the new lane is near, or soon will be.
    pub fn judge_lane_change(
        &mut self,
        map: &CityMap,
        mut others: impl Iterator<Item = Sighting>,
        effects: &mut Effects,
    ) {
        if !std::mem::take(&mut self.changed_lane) {
            return;
        }
        let (lane, car) = (&map[self.lane], self.last);
        let own_m = lane.path.project(car.pose.position).along_m;
        let cuts_off = |other: Sighting| {
            let on_lane = lane.path.project(other.pose.position);
            let ahead_m = on_lane.along_m - own_m;
            let closing_mps = (car.speed_mps - other.speed_mps) * ahead_m.signum();
            on_lane.distance_m < lane.width_m / 2.0
                && (other.pose.z - car.pose.z).abs() < LEVEL_M
                && ahead_m.abs() - CAR_LENGTH_M < CUT_IN_M.max(closing_mps * CUT_IN_S)
        };
        self.lane_changes += 1;
        if others.any(cuts_off) {
            self.counters.unsafe_lane_changes += 1;
            self.offended_at_s = self.time_s;
            effects.event("lane_change", "Changed lane with too little room.");
        }
    }

    /// Whether the car, as of the last look, touches another. A new collision is counted, and blamed.
    pub fn hits_car(&mut self, id: usize, other: Sighting, effects: &mut Effects) -> bool {
        let car = self.last;
        let touches = touch(&car.pose, &other.pose, 0.0);
        if touches && self.is_new_contact(Obstacle::Car(id)) {
            let towards = (other.pose.position - car.pose.position).normalize();
            let closing_mps = |sighting: &Sighting| sighting.speed_mps * sighting.pose.direction.dot(&towards);
            let from_behind = towards.dot(&car.pose.direction) < -0.7 && car.speed_mps >= 0.0;
            let drove_into_it = closing_mps(&car) > 0.1 || car.speed_mps.abs() > 1.0 && !from_behind;
            let at_fault = drove_into_it || !from_behind && self.time_s - self.offended_at_s < BLAME_S;
            self.counters.collisions += 1;
            self.counters.collisions_at_fault += u32::from(at_fault);
            let message = if at_fault { "Hit another car: at fault." } else { "Hit by another car: not at fault." };
            effects.event("collision", message);
        }
        touches
    }

    /// Whether the car, as of the last look, touches a building. Roads are cut out of buildings.
    pub fn hits_building(&mut self, map: &CityMap, effects: &mut Effects) -> bool {
        let touches = !self.on_road && touches_building(map, &self.last.pose);
        if touches && self.is_new_contact(Obstacle::Building) {
            self.buildings_hit += 1;
            self.blame("Hit a building: at fault.", effects);
        }
        touches
    }

    pub fn hits_parked_car(&mut self, bay: usize, parked: &Pose, effects: &mut Effects) -> bool {
        let touches = touch(&self.last.pose, parked, 0.0);
        if touches && self.is_new_contact(Obstacle::Parked(bay)) {
            self.blame("Hit a parked car: at fault.", effects);
        }
        touches
    }

    fn blame(&mut self, message: &str, effects: &mut Effects) {
        self.counters.collisions += 1;
        self.counters.collisions_at_fault += 1;
        effects.event("collision", message);
    }

    fn is_new_contact(&mut self, obstacle: Obstacle) -> bool {
        self.contacts.retain(|&(_, at_s)| self.time_s - at_s < SAME_COLLISION_S);
        let known =
            self.contacts.iter().position(|contact| contact.0 == obstacle).map(|at| self.contacts.swap_remove(at));
        self.contacts.push((obstacle, self.time_s));
        known.is_none()
    }

    /// What the infractions leave of the score, after the CARLA leaderboard.
    pub fn penalty_factor(&self) -> f64 {
        let counters = &self.counters;
        let people_hit = counters.pedestrians_hit + counters.cyclists_hit;
        let penalties = [
            (0.50, people_hit),
            (0.60, counters.collisions - self.buildings_hit - people_hit),
            (0.65, self.buildings_hit),
            (0.70, counters.red_lights),
            (0.80, counters.stop_signs_missed),
        ];
        penalties.iter().map(|&(factor, times)| libm::pow(factor, times.into())).product()
    }

    pub fn is_clean(&self) -> bool {
        let counters = &self.counters;
        counters.collisions
            + counters.red_lights
            + counters.stop_signs_missed
            + counters.unsafe_lane_changes
            + counters.yield_failures
            + counters.close_passes
            + counters.lane_resets
            == 0
            && counters.off_road_s < 1.0
            && counters.speeding_s < 2.0
    }
}
