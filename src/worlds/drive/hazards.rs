//! Hazards on demand. One is armed, and happens at the next place that suits it, where a careful driver can cope.

use super::Drive;
use super::body::HALF_LENGTH_M;
use super::city::Stage;
use super::traffic::{MAX_STUNTS, Stunt};
use super::view::DriveHazard;
use crate::citymap::{CAR_LENGTH_M, LanePosition};
use crate::sim::Effects;

const SLOWEST_MPS: f64 = 4.0;
/// From a danger coming into view to the brakes going on, with time for a question and its answer.
const REACTION_S: f64 = 0.8;
/// A broken-down car stands this far from both ends of its lane, so that there is road to pass it on.
const PASSING_ROOM_M: f64 = 20.0;
/// Somebody who dashes out starts this far from the pavement, level with the van's middle, and is seen this much later.
const BEHIND_VAN_M: f64 = 2.3;
const HIDDEN_S: f64 = 0.7;

impl DriveHazard {
    /// Its kind of event, what happens, and what the route must have for it.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::HardBraking => ["hazard_hard_braking", "A car ahead brakes hard", "street of 40 m or more"],
            Self::CutIn => ["hazard_cut_in", "A car cuts in", "straight street with a second lane"],
            Self::RedLightRunner => ["hazard_red_light_runner", "A car runs a red light", "traffic light"],
            Self::BlockedLane => {
                ["hazard_blocked_lane", "A broken-down car blocks the lane", "straight street with a second lane"]
            }
            Self::HiddenPedestrian => {
                ["hazard_hidden_pedestrian", "Somebody steps out from behind a van", "parked van"]
            }
        }
    }
}

impl Drive {
    pub(super) fn arm(&mut self, hazard: DriveHazard, effects: &mut Effects) -> Result<(), String> {
        let [_, what, needs] = hazard.words();
        if self.hazards_played >= MAX_STUNTS {
            return Err(format!("A run can have {MAX_STUNTS} hazards. Reset for more."));
        }
        let (course, along_m) = (&self.trip.course, self.place.along_m);
        let mut ahead = course.stages.iter().filter(|stage| stage.line_m > along_m && stage.start_m < course.goal_m);
        if !ahead.any(|stage| self.could_stage(hazard, stage)) {
            return Err(format!("The rest of this route has no {needs}. Pick another destination, or another hazard."));
        }
        self.armed = Some(hazard);
        effects.event("armed", format!("{what}, at the next place that suits."));
        Ok(())
    }

    fn could_stage(&self, hazard: DriveHazard, stage: &Stage) -> bool {
        let length_m = stage.line_m - stage.start_m;
        match hazard {
            DriveHazard::HardBraking => length_m > 2.0 * PASSING_ROOM_M,
            DriveHazard::CutIn | DriveHazard::BlockedLane => {
                length_m > 2.0 * PASSING_ROOM_M
                    && self.lane_to_borrow(stage, stage.start_m + 10.0..stage.line_m - 10.0).is_some()
            }
            DriveHazard::RedLightRunner => stage.has_signal() && stage.line_m < self.trip.course.goal_m,
            DriveHazard::HiddenPedestrian => {
                self.settings.parked_percent > 0 && self.city.streets().blind_spot(stage.lane).is_some()
            }
        }
    }

    pub(super) fn play_hazard(&mut self, effects: &mut Effects) {
        let Some(hazard) = self.armed else { return };
        if self.car.speed_mps < SLOWEST_MPS || !self.is_settled_in_lane() || !self.traffic.guest_is_queued() {
            return;
        }
        let played = match hazard {
            DriveHazard::HardBraking => self.brake_ahead(),
            DriveHazard::CutIn => self.cut_in(),
            DriveHazard::RedLightRunner => self.traffic.add_runner(&self.city).map(drop),
            DriveHazard::BlockedLane => self.block_lane(),
            DriveHazard::HiddenPedestrian => self.step_out(),
        };
        if played.is_some() {
            let [kind, what, _] = hazard.words();
            (self.armed, self.hazards_played) = (None, self.hazards_played + 1);
            effects.event(kind, format!("{what}."));
        }
    }

    /// How far the car goes before firm braking has taken `speed_mps` off its speed.
    fn firm_stop_m(&self, speed_mps: f64) -> f64 {
        speed_mps * REACTION_S + speed_mps * speed_mps / (1.2 * self.conditions.hardest_braking_mps2)
    }

    /// The place `ahead_m` on, if a car can be added there with `room_m` of free lane before it.
    fn free_place(&self, ahead_m: f64, room_m: f64) -> Option<(&Stage, LanePosition)> {
        let (course, place_m) = (&self.trip.course, self.place.along_m + ahead_m);
        let stage = course.stage(place_m);
        let place = LanePosition { lane: stage.lane, along_m: place_m - stage.start_m };
        let fits = place.along_m > CAR_LENGTH_M && place_m + room_m < stage.line_m.min(course.goal_m);
        let is_next = self.leader.is_none_or(|leader| leader.lead.touch_m > place_m + room_m);
        (fits && is_next && self.traffic.has_stage_for_stunt(place, room_m)).then_some((stage, place))
    }

    fn brake_ahead(&mut self) -> Option<()> {
        let speed_mps = self.car.speed_mps;
        let (_, place) =
            self.free_place(CAR_LENGTH_M + 2.0 + 1.3 * speed_mps, speed_mps + self.firm_stop_m(speed_mps))?;
        self.traffic.add_car(&self.city, place, speed_mps, 0.0, Stunt::BrakesAt(place.along_m + speed_mps));
        Some(())
    }

    fn cut_in(&mut self) -> Option<()> {
        let (speed_mps, along_m) = (self.car.speed_mps / 2.0, self.place.along_m);
        let ahead_m = CAR_LENGTH_M + 2.0 + self.firm_stop_m(speed_mps + self.car.acceleration_mps2.max(0.0));
        let (stage, place) = self.free_place(ahead_m, PASSING_ROOM_M + self.conditions.easy_stop_m(speed_mps))?;
        let (stretch, left_m) = self.lane_to_borrow(stage, along_m + ahead_m..along_m + ahead_m + 12.0)?;
        let (is_clear, stunt) =
            (self.traffic.is_clear(&stretch, 4.0, false), Stunt::DawdlesUntil(place.along_m + 30.0));
        is_clear.then(|| self.traffic.add_car(&self.city, place, speed_mps, left_m, stunt)).map(drop)
    }

    fn block_lane(&mut self) -> Option<()> {
        let ahead_m = PASSING_ROOM_M + self.firm_stop_m(self.car.speed_mps);
        let (stage, place) =
            self.free_place(ahead_m, PASSING_ROOM_M).filter(|(_, place)| place.along_m > PASSING_ROOM_M)?;
        let place_m = stage.start_m + place.along_m;
        self.lane_to_borrow(stage, place_m - PASSING_ROOM_M..place_m + PASSING_ROOM_M)?;
        self.traffic.add_car(&self.city, place, 0.0, 0.0, Stunt::Stalled);
        Some(())
    }

    fn step_out(&mut self) -> Option<()> {
        let (speed_mps, streets) = (self.car.speed_mps, self.city.streets());
        let least_m = HALF_LENGTH_M + 2.0 + speed_mps * HIDDEN_S + self.firm_stop_m(speed_mps);
        let spot_m = self.place.along_m + least_m;
        let stage = self.trip.course.stage(spot_m);
        let from = streets.blind_spot(stage.lane).filter(|_| self.settings.parked_percent > 0)?;
        let passage = &streets.passages[from.passage];
        let level_m = stage.start_m + self.city.map[stage.lane].path.project(passage.path.points()[1].xy()).along_m;
        let reach = passage.reach(&self.city.map).filter(|_| (0.0..0.2 * speed_mps).contains(&(level_m - spot_m)))?;
        let is_clear = reach.stretches.iter().all(|(stretch, _)| self.traffic.is_clear(stretch, 0.0, false));
        (is_clear && level_m < self.trip.course.goal_m)
            .then(|| self.people.dash_out(&self.city, &mut self.traffic, from, BEHIND_VAN_M, reach))
    }
}
