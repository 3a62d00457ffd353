//! The manoeuvres: what each means in the present situation, and when it is worth offering.

use super::body::{REACH_M, touch};
use super::pilot::Manoeuvre;
use super::rollout::Outlook;
use super::senses::{Line, SHORT_M};
use super::traffic::SWERVE_M;
use super::view::{DriveMove, DriveReason, DriveRisk};

const CREEP_MPS: f64 = 2.0;
const FAST_PACE: f64 = 1.25;

impl DriveMove {
    /// In the order in which a model reads them.
    pub const ALL: [Self; 20] = [
        Self::KeepLaneTarget,
        Self::StopAtLine,
        Self::GiveWay,
        Self::YieldToPedestrian,
        Self::StopAtDestination,
        Self::PassCyclist,
        Self::PassObstruction,
        Self::KeepLaneHold,
        Self::KeepLaneSlow,
        Self::KeepLaneFast,
        Self::Creep,
        Self::ChangeLeft,
        Self::ChangeRight,
        Self::LeftHalf,
        Self::RightHalf,
        Self::LeftOne,
        Self::RightOne,
        Self::KeepLaneStop,
        Self::HardBrake,
        Self::Reverse,
    ];

    /// Its id, and its label for people.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::KeepLaneTarget => ("keep_lane_target", "Drive on"),
            Self::StopAtLine => ("stop_at_line", "Stop at the line"),
            Self::GiveWay => ("give_way", "Let a car pass"),
            Self::YieldToPedestrian => ("yield_to_pedestrian", "Let a pedestrian cross"),
            Self::PassCyclist => ("pass_cyclist", "Pass the cyclist"),
            Self::PassObstruction => ("pass_obstruction", "Pass the broken-down car"),
            Self::StopAtDestination => ("stop_at_destination", "Stop at the destination"),
            Self::KeepLaneHold => ("keep_lane_hold", "Hold this speed"),
            Self::KeepLaneSlow => ("keep_lane_slow", "Slow down"),
            Self::KeepLaneFast => ("keep_lane_fast", "Hurry"),
            Self::Creep => ("creep", "Creep"),
            Self::ChangeLeft => ("change_left", "Change lane to the left"),
            Self::ChangeRight => ("change_right", "Change lane to the right"),
            Self::LeftHalf => ("left_0.5", "Shift 0.5 m left"),
            Self::RightHalf => ("right_0.5", "Shift 0.5 m right"),
            Self::LeftOne => ("left_1", "Shift 1 m left"),
            Self::RightOne => ("right_1", "Shift 1 m right"),
            Self::KeepLaneStop => ("keep_lane_stop", "Stop here"),
            Self::HardBrake => ("hard_brake", "Brake hard"),
            Self::Reverse => ("reverse", "Reverse"),
        }
    }

    pub fn id(self) -> &'static str {
        self.names().0
    }

    pub fn changes_lane(self) -> bool {
        matches!(self, Self::ChangeLeft | Self::ChangeRight)
    }

    pub fn passes(self) -> bool {
        matches!(self, Self::PassCyclist | Self::PassObstruction)
    }

    /// How far to the left of the middle of the lane it drives.
    pub fn left_m(self) -> f64 {
        match self {
            Self::LeftHalf => 0.5,
            Self::RightHalf => -0.5,
            Self::LeftOne => 1.0,
            Self::RightOne => -1.0,
            _ => 0.0,
        }
    }
}

impl DriveRisk {
    /// Its key in the wording, and its words for people.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::BlocksJunction => ("risk.blocks_junction", "blocks the junction"),
            Self::ClosePass => ("risk.close_pass", "passes a cyclist too close"),
            Self::HitsPerson => ("risk.hits_person", "hits a person"),
            Self::CutsIn => ("risk.cuts_in", "has no safe gap"),
            Self::FailsToYield => ("risk.fails_to_yield", "fails to give way"),
            Self::RunsYellow => ("risk.runs_yellow", "runs the yellow light"),
            Self::RunsStopSign => ("risk.runs_stop_sign", "runs the stop sign"),
            Self::LeavesRoad => ("risk.leaves_road", "leaves the lane"),
            Self::RunsRed => ("risk.runs_red", "runs the red light"),
            Self::Collides => ("risk.collides", "collides"),
        }
    }
}

impl Outlook<'_> {
    /// The first line at which the car must wait, or else the first with a signal or a sign.
    pub fn line(&self) -> Option<&Line> {
        self.lines.iter().find(|line| line.wait_for.is_some()).or(self.lines.first())
    }

    fn destination_m(&self) -> Option<f64> {
        let goal_m = self.drive.trip.course.goal_m;
        (goal_m - self.drive.place.along_m < self.drive.conditions.sight_m).then_some(goal_m)
    }

    /// The nearest place at which the car has to stop, why, and the manoeuvre that does.
    pub fn next_stop(&self) -> Option<(f64, DriveReason, DriveMove)> {
        let stops = [
            self.line().and_then(|line| Some((line.stop_m(), line.wait_for?, DriveMove::StopAtLine))),
            self.wait_m.map(|wait_m| (wait_m - SHORT_M, DriveReason::GiveWay, DriveMove::GiveWay)),
            self.crossing_m.map(|wait_m| (wait_m - SHORT_M, DriveReason::Pedestrian, DriveMove::YieldToPedestrian)),
            self.destination_m().map(|goal_m| (goal_m, DriveReason::Destination, DriveMove::StopAtDestination)),
        ];
        stops.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The manoeuvre that obeys everything in sight.
    pub fn careful(&self) -> Manoeuvre {
        Manoeuvre {
            kind: DriveMove::KeepLaneTarget,
            left_m: 0.0,
            most_mps: if self.drive.place.in_lane { f64::MAX } else { CREEP_MPS },
            pace: 1.0,
            stop_m: self.next_stop().map(|stop| stop.0),
            keeps_distance: true,
        }
    }

    /// `None` if what it would stop at is not in sight, or there is no lane to change to.
    pub fn manoeuvre(&self, kind: DriveMove) -> Option<Manoeuvre> {
        let careful = Manoeuvre { kind, left_m: kind.left_m(), ..self.careful() };
        let heedless = Manoeuvre { stop_m: None, keeps_distance: false, ..careful };
        let speed_mps = self.drive.car.speed_mps.max(0.0);
        Some(match kind {
            DriveMove::KeepLaneTarget => Manoeuvre { stop_m: None, ..careful },
            DriveMove::StopAtLine => Manoeuvre { stop_m: Some(self.line()?.stop_m()), ..careful },
            DriveMove::GiveWay => Manoeuvre { stop_m: self.wait_m.map(|wait_m| wait_m - SHORT_M), ..careful },
            // Once the pedestrian or the cyclist has gone, these two just drive on with care.
            DriveMove::YieldToPedestrian => careful,
            DriveMove::PassCyclist => Manoeuvre { left_m: -self.drive.city.map.side.kerb_sign() * SWERVE_M, ..careful },
            DriveMove::PassObstruction => self.drive.pass().map(|_| careful)?,
            DriveMove::StopAtDestination => Manoeuvre { stop_m: Some(self.destination_m()?), ..careful },
            DriveMove::KeepLaneHold => Manoeuvre { most_mps: speed_mps, ..heedless },
            DriveMove::KeepLaneSlow => Manoeuvre { most_mps: 0.6 * speed_mps, ..heedless },
            DriveMove::KeepLaneFast => Manoeuvre { pace: FAST_PACE, ..heedless },
            DriveMove::Creep if !self.drive.place.in_lane => careful,
            DriveMove::Creep => Manoeuvre { most_mps: CREEP_MPS, ..heedless },
            DriveMove::KeepLaneStop => Manoeuvre { most_mps: 0.0, ..careful },
            DriveMove::HardBrake | DriveMove::Reverse => heedless,
            DriveMove::ChangeLeft | DriveMove::ChangeRight => {
                Manoeuvre { left_m: self.drive.lane_change(kind)?.left_m, ..careful }
            }
            DriveMove::LeftHalf | DriveMove::RightHalf | DriveMove::LeftOne | DriveMove::RightOne => {
                Manoeuvre { most_mps: speed_mps.max(CREEP_MPS), ..heedless }
            }
        })
    }

    /// False for a manoeuvre that makes no sense here, or would only repeat another. `waiting` is a car that stands
    /// where it should.
    pub fn is_worth_offering(&self, kind: DriveMove, waiting: bool) -> bool {
        let (drive, speed_mps) = (self.drive, self.drive.car.speed_mps);
        match kind {
            DriveMove::KeepLaneStop => true,
            DriveMove::HardBrake => !drive.car.is_standing(),
            DriveMove::Creep => speed_mps < 2.0 * CREEP_MPS,
            DriveMove::Reverse => {
                let wedged = drive.leader.is_some_and(|leader| leader.lead.touch_m - drive.place.along_m < 4.0);
                let grazed =
                    || drive.cars_within(REACH_M).any(|car| touch(&drive.car.pose, drive.traffic.pose(car), 0.3));
                let too_near =
                    drive.leader.is_some_and(|leader| drive.traffic.is_stalled(leader.car)) && drive.pass().is_none();
                speed_mps < 1.0
                    && (!drive.place.in_lane || grazed() || too_near || wedged && !drive.traffic.guest_is_queued())
            }
            _ if !drive.place.in_lane => false,
            DriveMove::KeepLaneHold | DriveMove::KeepLaneFast => speed_mps > 1.0,
            DriveMove::KeepLaneSlow => speed_mps >= 2.0 * CREEP_MPS,
            DriveMove::KeepLaneTarget => {
                !waiting || drive.leader.is_none_or(|l| l.lead.touch_m - drive.place.along_m > 4.0)
            }
            DriveMove::GiveWay => !waiting && self.wait_m.is_some(),
            DriveMove::YieldToPedestrian => !waiting && self.crossing_m.is_some(),
            DriveMove::PassCyclist => !waiting && self.has_cyclist_to_pass,
            DriveMove::PassObstruction => true,
            _ => !waiting,
        }
    }
}
