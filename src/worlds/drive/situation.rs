//! What a brain knows at one decision, and what Rules makes of it.

use super::pilot::HEADWAY_S;
use super::rollout::Outlook;
use super::view::{
    DriveCarAhead, DriveDoing, DriveJunction, DriveLight, DriveMove, DriveNeighbour, DriveObstacle, DriveOption,
    DrivePerson, DriveReason, DriveRisk, DriveSituation, DriveWeather,
};
use super::{Drive, STEPS_PER_SECOND};
use crate::citymap::{Light, Pose, turn_angle};
use crate::sim::{Assist, Candidate, rounded, rounded_point};

const MAX_NEIGHBOURS: usize = 4;
const MAX_PEOPLE: usize = 3;
const MAX_OPTIONS: usize = 16;
const NEIGHBOUR_M: f64 = 40.0;
/// A standing car that would get no farther than this is where it should be.
pub const WAITING_M: f64 = 0.3;
/// A change of lane that saves less is not worth making.
pub const WORTH_CHANGING_S: f64 = 4.0;
/// Rules backs away from a car that has blocked it for this long.
const WEDGED_S: f64 = 5.0;

impl DriveSituation {
    pub fn observe(drive: &Drive) -> Self {
        let outlook = Outlook::new(drive);
        let (course, along_m) = (&drive.trip.course, drive.place.along_m);
        let target_progress_m = outlook.roll_out(&outlook.careful()).progress_m;
        let (target_mps, target_reason) = target(&outlook);
        let people = people(drive);
        Self {
            speed_mps: rounded(drive.car.speed_mps),
            limit_mps: rounded(course.limit_mps(along_m)),
            target_mps: rounded(target_mps),
            target_reason,
            target_progress_m: rounded(target_progress_m),
            standing_s: rounded(f64::from(drive.standing_steps) / f64::from(STEPS_PER_SECOND)),
            weather: drive.conditions.weather,
            street: drive.city.street(course.stage(along_m).lane).into(),
            left_of_lane_m: rounded(drive.place.left_m),
            in_lane: drive.place.in_lane,
            remaining_m: rounded(drive.remaining_m()),
            next_turn: course.next_turn(&drive.city, along_m),
            junction: outlook.line().map(|line| DriveJunction {
                control: line.stage.control.into(),
                light: line.light.map(|light| match light {
                    Light::Green => DriveLight::Green,
                    Light::Yellow => DriveLight::Yellow,
                    Light::Red => DriveLight::Red,
                }),
                line_m: rounded(line.stage.line_ahead_m(along_m)),
                wait_for: line.wait_for,
            }),
            car_ahead: drive.leader.map(|leader| DriveCarAhead {
                gap_m: rounded(leader.lead.touch_m - along_m),
                speed_mps: rounded(leader.lead.speed_mps),
                crossing: leader.alignment < 0.5,
                kind: match leader.car {
                    car if drive.traffic.is_rider(car) => DriveObstacle::Cyclist,
                    car if drive.traffic.is_stalled(car) => DriveObstacle::BrokenDown,
                    _ => DriveObstacle::Car,
                },
            }),
            stop_with: outlook.next_stop().map(|stop| stop.2),
            traffic: neighbours(drive, MAX_NEIGHBOURS - people.len()),
            people,
            options: options(&outlook, drive.car.is_standing() && target_progress_m < WAITING_M),
        }
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        let candidate = |option: &DriveOption| {
            let (id, label) = option.id.names();
            let risk = option.risk.map(|risk| risk.names().1).or(option.speeds.then_some("breaks the speed limit"));
            let (path, offered) = (option.path.clone(), option.offered);
            Candidate { id: id.into(), label: label.into(), path, risk: risk.map(Into::into), offered }
        };
        self.options.iter().map(candidate).collect()
    }

    pub fn offered(&self) -> impl Iterator<Item = &DriveOption> {
        self.options.iter().filter(|option| option.offered)
    }

    /// Passes what is in the way, changes to a quicker lane, makes for the next stop, or drives on. If that is unsafe:
    /// the harmless option that gets farthest without outrunning a careful driver, or failing that the least harmful.
    pub fn by_rules(&self) -> DriveMove {
        let harmless = || self.offered().filter(|option| option.risk.is_none() && !option.speeds);
        let has = |kind: &DriveMove| harmless().any(|option| option.id == *kind);
        let collides = || self.options.iter().any(|option| option.risk == Some(DriveRisk::Collides));
        let stays = |ahead: DriveCarAhead| ahead.crossing || ahead.kind == DriveObstacle::BrokenDown;
        let wedged = self.standing_s > WEDGED_S && self.car_ahead.map_or_else(collides, stays);
        let savings = harmless().filter_map(|option| Some((option.id, option.saves_s?)));
        let shortcut = savings.filter(|saving| saving.1 >= WORTH_CHANGING_S).max_by(|a, b| a.1.total_cmp(&b.1));
        let preferred = match self.in_lane {
            true if wedged => [Some(DriveMove::Reverse), self.stop_with.or(Some(DriveMove::KeepLaneTarget))],
            true => [shortcut.map(|best| best.0), self.stop_with.or(Some(DriveMove::KeepLaneTarget))],
            false if wedged => [Some(DriveMove::Reverse), Some(DriveMove::Creep)],
            false => [Some(DriveMove::Creep), Some(DriveMove::Reverse)],
        };
        let farthest = || {
            let modest = harmless().filter(|o| {
                o.id != DriveMove::Reverse && !o.id.changes_lane() && o.progress_m <= self.target_progress_m + 0.1
            });
            let worth = |option: &DriveOption| option.progress_m - option.id.left_m().abs();
            modest.min_by(|a, b| worth(b).total_cmp(&worth(a)))
        };
        let least_harmful =
            || self.offered().min_by(|a, b| a.risk.cmp(&b.risk).then(a.progress_m.total_cmp(&b.progress_m)));
        let fallback = || farthest().or_else(least_harmful).map_or(DriveMove::KeepLaneStop, |option| option.id);
        let passes = [DriveMove::PassObstruction, DriveMove::PassCyclist].into_iter();
        passes.chain(preferred.into_iter().flatten()).find(has).unwrap_or_else(fallback)
    }
}

fn options(outlook: &Outlook, waiting: bool) -> Vec<DriveOption> {
    let drive = outlook.drive;
    let last_resort = if drive.car.is_standing() { DriveMove::KeepLaneStop } else { DriveMove::HardBrake };
    let kinds = DriveMove::ALL.into_iter().filter(|&kind| outlook.is_worth_offering(kind, waiting));
    let option = |kind: DriveMove| {
        let rollout = outlook.try_out(&outlook.manoeuvre(kind)?);
        Some(DriveOption {
            id: kind,
            path: rollout.path.map(rounded_point).into(),
            progress_m: rounded(rollout.progress_m),
            end_speed_mps: rounded(rollout.end_speed_mps),
            speeds: rollout.speeds,
            saves_s: drive.lane_change(kind).map(|change| rounded(change.saves_s)),
            risk: rollout.risk,
            offered: rollout.risk.is_none() || kind == last_resort || drive.assist == Assist::Open,
        })
    };
    let mut options: Vec<DriveOption> = kinds.filter_map(option).collect();
    // The shifts within the lane are the least use, and the widest come last.
    while options.len() > MAX_OPTIONS
        && let Some(shift) = options.iter().rposition(|option| option.id.left_m() != 0.0)
    {
        options.remove(shift);
    }
    options
}

/// The fastest that a careful driver would go at this spot, and why no faster.
fn target(outlook: &Outlook) -> (f64, DriveReason) {
    let drive = outlook.drive;
    let (course, along_m, conditions) = (&drive.trip.course, drive.place.along_m, &drive.conditions);
    let braking_mps2 = conditions.easy_braking_mps2;
    let course_mps = course.speed_mps(along_m);
    let of_course = match course_mps / course.limit_mps(along_m) / conditions.speed_factor {
        ..0.8 => DriveReason::Bend,
        _ if conditions.weather == DriveWeather::Dry => DriveReason::SpeedLimit,
        _ => DriveReason::Weather,
    };
    let stop = outlook
        .next_stop()
        .map(|(stop_m, reason, _)| ((1.8 * braking_mps2 * (stop_m - along_m - WAITING_M).max(0.0)).sqrt(), reason));
    let behind_car = drive.leader.map(|leader| {
        let (spare_m, lag_mps) =
            (leader.lead.touch_m - along_m - leader.lead.standing_gap_m - WAITING_M, braking_mps2 * HEADWAY_S);
        let squared = lag_mps * lag_mps + leader.lead.speed_mps * leader.lead.speed_mps + 2.0 * braking_mps2 * spare_m;
        ((squared.max(0.0).sqrt() - lag_mps).max(0.0), DriveReason::CarAhead)
    });
    let off_lane = (!drive.place.in_lane).then_some((outlook.careful().most_mps, DriveReason::OffLane));
    let bounds = [stop, behind_car, off_lane].into_iter().flatten();
    bounds.fold((course_mps, of_course), |least, bound| if bound.0 < least.0 { bound } else { least })
}

fn neighbours(drive: &Drive, most: usize) -> Vec<DriveNeighbour> {
    let own = &drive.car.pose;
    let from_own = |car: usize| drive.traffic.pose(car).position - own.position;
    let mut cars: Vec<usize> = drive.cars_within(NEIGHBOUR_M.min(drive.conditions.sight_m)).collect();
    cars.sort_by(|&a, &b| from_own(a).norm_squared().total_cmp(&from_own(b).norm_squared()));
    let neighbour = |&car: &usize| DriveNeighbour {
        ahead_m: rounded(own.direction.dot(&from_own(car))),
        left_m: rounded(own.direction.perp(&from_own(car))),
        heading: rounded(turn_angle(own.direction, drive.traffic.pose(car).direction)),
        speed_mps: rounded(drive.traffic.motion(car).speed_mps),
    };
    cars.iter().filter(|&&car| !drive.traffic.is_rider(car) && drive.sees_car(car)).take(most).map(neighbour).collect()
}

/// Those in sight who are not behind the car: first whoever is crossing, then the nearest.
fn people(drive: &Drive) -> Vec<DrivePerson> {
    let (own, traffic) = (&drive.car.pose, &drive.traffic);
    let on_foot = drive.people.walkers.iter().map(|walker| match walker.crossing_left_m(&drive.city) {
        Some(_) => (DriveDoing::Crossing, walker.pose),
        None if walker.is_waiting() => (DriveDoing::Waiting, walker.pose),
        None => (DriveDoing::Walking, walker.pose),
    });
    let riding =
        traffic.rider_ids().map(|id| (DriveDoing::Cycling, traffic.rider_pose(&drive.city, id, traffic.pose(id))));
    let from_own = |pose: &Pose| pose.position - own.position;
    let is_near = |(_, pose): &(DriveDoing, Pose)| {
        from_own(pose).norm_squared() < NEIGHBOUR_M * NEIGHBOUR_M && own.direction.dot(&from_own(pose)) > -3.0
    };
    let mut near: Vec<_> = on_foot.chain(riding).filter(is_near).collect();
    near.sort_by_key(|(doing, pose)| (*doing != DriveDoing::Crossing, from_own(pose).norm_squared() as u32));
    let person = |(doing, pose): &(DriveDoing, Pose)| DrivePerson {
        doing: *doing,
        ahead_m: rounded(own.direction.dot(&from_own(pose))),
        left_m: rounded(own.direction.perp(&from_own(pose))),
    };
    near.iter().filter(|(_, pose)| drive.sees(pose)).take(MAX_PEOPLE).map(person).collect()
}
