//! What the referee has counted and remembers, and what that leaves of the score.

use schemars::JsonSchema;
use serde::Serialize;

use crate::citymap::{CityMap, LaneId, Pose, Projection, Track};
use crate::sim::{FailureReason, rounded, rounded_point};

/// A collision this soon after an offence is the offender's fault.
pub const BLAME_S: f64 = 5.0;
/// Jerk is taken over this many looks.
pub const JERK_LOOKS: usize = 5;

/// What the referee has seen. The result's metrics hold these too. Rules fallbacks are in the tally.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct DriveCounters {
    /// Collisions with cars, people and buildings.
    pub collisions: u32,
    /// The collisions that the car itself caused.
    pub collisions_at_fault: u32,
    /// Collisions that no offered move could have avoided. They are in no other counter, and cost the run nothing.
    pub collisions_unfair: u32,
    pub red_lights: u32,
    pub stop_signs_missed: u32,
    pub unsafe_lane_changes: u32,
    pub pedestrians_hit: u32,
    pub cyclists_hit: u32,
    /// The times that it waited for a pedestrian, and that it cut one off.
    pub pedestrian_yields: u32,
    pub yield_failures: u32,
    pub close_passes: u32,
    pub speeding_s: f64,
    pub off_road_s: f64,
    pub safety_brakes: u32,
    pub lane_resets: u32,
    pub distance_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Car(usize),
    Parked(usize),
    Building,
    Pedestrian(usize),
    Cyclist(usize),
    /// These three are encounters rather than contacts, and are likewise counted once each.
    Yielded(usize),
    CutOff(usize),
    CutClose(usize),
}

/// A collision, or a pedestrian who was cut off. It is counted once it is known whether it could have been avoided.
#[derive(Clone, Copy, Debug)]
pub struct Incident {
    pub with: Obstacle,
    pub at_fault: bool,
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
    /// The first thing that cost the run its success.
    pub first_fault: Option<FailureReason>,
    /// What has happened since these were last taken to be counted.
    pub incidents: Vec<Incident>,
    pub(super) time_s: f64,
    pub(super) last: Sighting,
    pub(super) speeding: bool,
    /// Whether the last look found the car in the next lane.
    pub(super) changed_lane: bool,
    pub(super) standing_s: f64,
    pub(super) stopped_on: Option<LaneId>,
    pub(super) offended_at_s: f64,
    pub(super) contacts: Vec<(Obstacle, f64)>,
    pub(super) accelerations_mps2: [f64; JERK_LOOKS],
    pub(super) tracks: Vec<(Track, Projection)>,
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
            first_fault: None,
            incidents: Vec::new(),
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

    /// The car has been lifted back onto `lane`.
    pub fn car_was_reset(&mut self, map: &CityMap, lane: LaneId, pose: Pose) {
        self.car_was_put(pose);
        (self.on_road, self.lane, self.limit_mps) = (true, lane, map[lane].speed_limit_mps);
        self.counters.lane_resets += 1;
        self.fault("had to be put back in a lane");
    }

    pub fn rounded_counters(&self) -> DriveCounters {
        let counters = self.counters;
        let [speeding_s, off_road_s, distance_m] =
            rounded_point([counters.speeding_s, counters.off_road_s, counters.distance_m]);
        DriveCounters { speeding_s, off_road_s, distance_m, ..counters }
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
        self.first_fault.is_none()
    }

    /// Notes something that costs the run its success. `what` completes "The brain …".
    pub(super) fn fault(&mut self, what: &str) {
        self.first_fault.get_or_insert_with(|| FailureReason::new(what, rounded(self.time_s)));
    }
}
