//! Counts what the ego car does wrong. It goes by poses and the map alone: it knows nothing of the route, the claims,
//! the rollouts or who is driving, so a fault in those cannot hide a fault on the road.

mod collisions;
mod state;
mod style;

use super::body::HALF_LENGTH_M;
use crate::citymap::{CAR_LENGTH_M, CityMap, LEVEL_M, Light, Pose, Track, TrafficControl, turn_angle};
use crate::sim::Effects;
use state::JERK_LOOKS;
pub use state::{DriveCounters, Incident, Obstacle, Referee, Sighting};
pub use style::StyleMetrics;

/// A car is judged by the lane or connector that runs its way, if one is this near.
const TRACK_REACH_M: f64 = 5.0;
/// Junctions are paved between their connectors too.
const JUNCTION_REACH_M: f64 = 3.0;
const STOPPED_MPS: f64 = 0.2;
const STOPPED_S: f64 = 0.7;
const STOPPED_WITHIN_M: f64 = 6.0;
/// This much time in all, off the road or over the limit, costs a run its success.
const TOLERATED_OFF_ROAD_S: f64 = 1.0;
const TOLERATED_SPEEDING_S: f64 = 2.0;
const CUT_IN_M: f64 = 2.0;
const CUT_IN_S: f64 = 2.0;
/// The bounds of comfort are those of the nuPlan benchmark.
const COMFORTABLE_MPS2: std::ops::RangeInclusive<f64> = -4.05..=2.40;
const COMFORTABLE_LATERAL_MPS2: f64 = 4.89;
const COMFORTABLE_JERK_MPS3: f64 = 4.13;

impl Referee {
    /// Judges the car's movement since the last look.
    pub fn look(&mut self, map: &CityMap, car: Sighting, time_s: f64, effects: &mut Effects) {
        let step_s = time_s - std::mem::replace(&mut self.time_s, time_s);
        let moved_m = (car.pose.position - self.last.pose.position).norm();
        self.counters.distance_m += moved_m;
        // A car that stands off the road may have been pushed back onto it by a collision.
        if moved_m > 0.0 || !self.on_road {
            self.find_road(map, &car.pose, effects);
        }
        self.counters.off_road_s += if self.on_road { 0.0 } else { step_s };
        self.judge_line(map, &car, step_s, effects);
        let was_speeding = std::mem::replace(&mut self.speeding, car.speed_mps.abs() > 1.1 * self.limit_mps + 0.3);
        self.counters.speeding_s += if self.speeding { step_s } else { 0.0 };
        if self.speeding && !was_speeding {
            effects.event("speeding", format!("Speeding where the limit is {:.0} km/h.", self.limit_mps * 3.6));
        }
        if self.counters.off_road_s >= TOLERATED_OFF_ROAD_S {
            self.fault("left the road");
        }
        if self.counters.speeding_s >= TOLERATED_SPEEDING_S {
            self.fault("broke the speed limit");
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
        if matches!(road.control, TrafficControl::Free | TrafficControl::GiveWay) {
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
            self.fault("ran a red light");
            self.offended_at_s = self.time_s;
            effects.event("red_light", format!("Ran a red light{on_street}."));
        } else if road.control == TrafficControl::Stop && self.stopped_on.take() != Some(self.lane) {
            self.counters.stop_signs_missed += 1;
            self.fault("ran a stop sign");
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
            self.fault("changed lane with too little room");
            self.offended_at_s = self.time_s;
            effects.event("lane_change", "Changed lane with too little room.");
        }
    }
}
