//! The manoeuvres: what each means in the present situation, and when it is worth offering.

use super::prediction::Prediction;
use crate::worlds::drive::body::{REACH_M, touch};
use crate::worlds::drive::car::{DriveMove, DriveReason, Manoeuvre, SHORT_M, StopLine};
use crate::worlds::drive::traffic::SWERVE_M;

const CREEP_MPS: f64 = 2.0;
const FAST_PACE: f64 = 1.25;

impl Prediction<'_> {
    /// The first line at which the car must wait, or else the first with a signal or a sign.
    pub fn line(&self) -> Option<&StopLine> {
        self.lines.iter().find(|line| line.wait_for.is_some()).or(self.lines.first())
    }

    fn destination_m(&self) -> Option<f64> {
        let goal_m = self.car.trip.course.goal_m;
        // A car that is far off its lane would stand level with the destination, and never arrive.
        let is_near_lane = self.car.on_course.in_lane || self.car.is_at_destination();
        (is_near_lane && goal_m - self.car.on_course.along_m < self.scene.conditions.sight_m).then_some(goal_m)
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
            most_mps: if self.car.on_course.in_lane { f64::MAX } else { CREEP_MPS },
            pace: 1.0,
            stop_m: self.next_stop().map(|stop| stop.0),
            keeps_distance: true,
        }
    }

    /// What most moves start from. Under `advice` it makes every stop that is due. Under the other briefings a move
    /// does only what it says, or always picking one move would obey everything.
    pub fn driving_on(&self) -> Manoeuvre {
        let careful = self.careful();
        Manoeuvre { stop_m: careful.stop_m.filter(|_| self.car.briefing.is_advice()), ..careful }
    }

    /// Where every move is always on offer, one that has nothing to act on just drives on.
    pub fn manoeuvre(&self, kind: DriveMove) -> Option<Manoeuvre> {
        self.apt_manoeuvre(kind).or_else(|| (!self.car.briefing.is_advice()).then(|| self.driving_on()))
    }

    /// `None` if what it would stop at is not in sight, or there is no lane to change to.
    pub fn apt_manoeuvre(&self, kind: DriveMove) -> Option<Manoeuvre> {
        let careful = Manoeuvre { kind, left_m: kind.left_m(), ..self.driving_on() };
        let heedless = Manoeuvre { stop_m: None, keeps_distance: false, ..careful };
        let speed_mps = self.car.vehicle.speed_mps.max(0.0);
        Some(match kind {
            DriveMove::KeepLaneTarget => Manoeuvre { stop_m: None, ..careful },
            DriveMove::StopAtLine => Manoeuvre { stop_m: Some(self.line()?.stop_m()), ..careful },
            // Once the car, the pedestrian or the cyclist has gone, these three just drive on with care.
            DriveMove::GiveWay => {
                self.wait_m.map_or(careful, |wait_m| Manoeuvre { stop_m: Some(wait_m - SHORT_M), ..careful })
            }
            DriveMove::YieldToPedestrian => {
                Manoeuvre { stop_m: careful.stop_m.or(self.crossing_m.map(|wait_m| wait_m - SHORT_M)), ..careful }
            }
            DriveMove::PassCyclist => Manoeuvre { left_m: -self.scene.city.map.side.kerb_sign() * SWERVE_M, ..careful },
            DriveMove::PassObstruction => self.car.pass(self.scene).map(|_| careful)?,
            DriveMove::StopAtDestination => Manoeuvre { stop_m: Some(self.destination_m()?), ..careful },
            DriveMove::KeepLaneHold => Manoeuvre { most_mps: speed_mps, ..heedless },
            DriveMove::KeepLaneSlow => Manoeuvre { most_mps: 0.6 * speed_mps, ..heedless },
            DriveMove::KeepLaneFast => Manoeuvre { pace: FAST_PACE, ..heedless },
            DriveMove::Creep if !self.car.on_course.in_lane => careful,
            DriveMove::Creep => Manoeuvre { most_mps: CREEP_MPS, ..heedless },
            DriveMove::KeepLaneStop => Manoeuvre { most_mps: 0.0, ..careful },
            DriveMove::HardBrake | DriveMove::Reverse => heedless,
            DriveMove::ChangeLeft | DriveMove::ChangeRight => {
                Manoeuvre { left_m: self.car.lane_change(self.scene, kind)?.left_m, ..careful }
            }
            DriveMove::LeftHalf | DriveMove::RightHalf | DriveMove::LeftOne | DriveMove::RightOne => {
                Manoeuvre { most_mps: speed_mps.max(CREEP_MPS), ..heedless }
            }
        })
    }

    /// False for a manoeuvre that makes no sense here, or would only repeat another. `waiting` is a car that stands
    /// where it should.
    pub fn is_worth_offering(&self, kind: DriveMove, waiting: bool) -> bool {
        let (scene, car, speed_mps) = (self.scene, self.car, self.car.vehicle.speed_mps);
        match kind {
            DriveMove::KeepLaneStop => true,
            DriveMove::HardBrake => !car.vehicle.is_standing(),
            DriveMove::Creep => speed_mps < 2.0 * CREEP_MPS,
            DriveMove::Reverse => {
                let wedged = car.leader.is_some_and(|leader| leader.lead.touch_m - car.on_course.along_m < 4.0);
                let grazed =
                    || car.cars_within(scene, REACH_M).any(|id| touch(&car.vehicle.pose, scene.traffic.pose(id), 0.3));
                let too_near =
                    car.leader.is_some_and(|leader| scene.traffic.is_stalled(leader.car)) && car.pass(scene).is_none();
                speed_mps < 1.0
                    && (!car.on_course.in_lane || grazed() || too_near || wedged && !scene.traffic.ego_is_queued())
            }
            _ if !car.on_course.in_lane => false,
            // Without `advice` these do not stop for anything, so they must wait until no stop is due.
            DriveMove::PassCyclist | DriveMove::ChangeLeft | DriveMove::ChangeRight
                if !car.briefing.is_advice() && self.next_stop().is_some() =>
            {
                false
            }
            DriveMove::KeepLaneHold | DriveMove::KeepLaneFast => speed_mps > 1.0,
            DriveMove::KeepLaneSlow => speed_mps >= 2.0 * CREEP_MPS,
            DriveMove::KeepLaneTarget => {
                !waiting || car.leader.is_none_or(|l| l.lead.touch_m - car.on_course.along_m > 4.0)
            }
            DriveMove::GiveWay => !waiting && self.wait_m.is_some(),
            DriveMove::YieldToPedestrian => !waiting && self.crossing_m.is_some(),
            DriveMove::PassCyclist => !waiting && self.has_cyclist_to_pass,
            DriveMove::PassObstruction => true,
            _ => !waiting,
        }
    }
}
