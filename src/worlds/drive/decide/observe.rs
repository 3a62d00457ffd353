//! Takes the situation: what the car senses, and every option rolled out.

use super::prediction::Prediction;
use super::rollout::Rollout;
use super::situation::{
    DriveCarAhead, DriveDoing, DriveFacts, DriveJunction, DriveLight, DriveNeighbour, DriveObstacle, DriveOption,
    DrivePerson, DriveSituation, WAITING_M,
};
use crate::citymap::{Light, Pose, turn_angle};
use crate::sim::{Assist, rounded, rounded_point};
use crate::worlds::drive::car::{Car, DriveMove, DriveReason, HEADWAY_S};
use crate::worlds::drive::scene::Scene;
use crate::worlds::drive::weather::DriveWeather;

const MAX_NEIGHBOURS: usize = 4;
const MAX_PEOPLE: usize = 3;
const MAX_OPTIONS: usize = 16;
const NEIGHBOUR_M: f64 = 40.0;

impl DriveSituation {
    pub fn observe(scene: &Scene, car: &Car) -> Self {
        let prediction = Prediction::new(scene, car);
        let (course, along_m) = (&car.trip.course, car.on_course.along_m);
        let (options, target_progress_m) = options(&prediction);
        let (target_mps, target_reason) = target(&prediction);
        let people = people(scene, car);
        Self {
            speed_mps: rounded(car.vehicle.speed_mps),
            limit_mps: rounded(course.limit_mps(along_m)),
            target_mps: rounded(target_mps),
            target_reason,
            target_progress_m: rounded(target_progress_m),
            standing_s: rounded(car.standing_s()),
            weather: scene.conditions.weather,
            street: scene.city.street(course.section(along_m).lane).into(),
            left_of_lane_m: rounded(car.on_course.left_m),
            in_lane: car.on_course.in_lane,
            remaining_m: rounded(car.remaining_m()),
            next_turn: course.next_turn(&scene.city, along_m),
            junction: prediction.line().map(|line| DriveJunction {
                control: line.section.control.into(),
                light: line.light.map(|light| match light {
                    Light::Green => DriveLight::Green,
                    Light::Yellow => DriveLight::Yellow,
                    Light::Red => DriveLight::Red,
                }),
                line_m: rounded(line.section.line_ahead_m(along_m)),
                wait_for: line.wait_for,
            }),
            car_ahead: car.leader.map(|leader| DriveCarAhead {
                gap_m: rounded(leader.lead.touch_m - along_m),
                speed_mps: rounded(leader.lead.speed_mps),
                crossing: leader.alignment < 0.5,
                kind: match leader.car {
                    id if scene.traffic.is_cyclist(id) => DriveObstacle::Cyclist,
                    id if scene.traffic.is_stalled(id) => DriveObstacle::BrokenDown,
                    _ => DriveObstacle::Car,
                },
            }),
            stop_with: prediction.next_stop().map(|stop| stop.2),
            traffic: neighbours(scene, car, MAX_NEIGHBOURS - people.len()),
            people,
            options,
            briefing: car.briefing,
            facts: (!car.briefing.is_advice()).then(|| facts(&prediction)),
            asked_at_s: scene.time_s(),
            told_of: prediction.known,
        }
    }
}

/// The options, and how far a careful driver would get.
fn options(prediction: &Prediction) -> (Vec<DriveOption>, f64) {
    let Prediction { scene, car, .. } = *prediction;
    let last_resort = if car.vehicle.is_standing() { DriveMove::KeepLaneStop } else { DriveMove::HardBrake };
    let (is_advice, careful) = (car.briefing.is_advice(), prediction.careful());
    let waiting = car.vehicle.is_standing() && prediction.try_out(&[careful])[0].progress_m < WAITING_M;
    let kinds = DriveMove::ALL.into_iter().filter(|&kind| !is_advice || prediction.is_worth_offering(kind, waiting));
    let (kinds, mut manoeuvres): (Vec<_>, Vec<_>) =
        kinds.filter_map(|kind| Some((kind, prediction.manoeuvre(kind)?))).unzip();
    manoeuvres.push(careful);
    let rollouts = prediction.try_out(&manoeuvres);
    let option = |(kind, rollout): (DriveMove, &Rollout)| DriveOption {
        id: kind,
        path: rollout.path.map(rounded_point).into(),
        progress_m: rounded(rollout.progress_m),
        end_speed_mps: rounded(rollout.end_speed_mps),
        speeds: rollout.speeds,
        saves_s: car.lane_change(scene, kind).map(|change| rounded(change.saves_s)),
        risk: rollout.risk,
        idle: !is_advice && (!prediction.is_worth_offering(kind, waiting) || prediction.apt_manoeuvre(kind).is_none()),
        offered: rollout.risk.is_none() || kind == last_resort || car.assist == Assist::Open,
    };
    let mut options: Vec<DriveOption> = kinds.into_iter().zip(&rollouts).map(option).collect();
    // The shifts within the lane are the least use, and the widest come last.
    while is_advice
        && options.len() > MAX_OPTIONS
        && let Some(shift) = options.iter().rposition(|option| option.id.left_m() != 0.0)
    {
        options.remove(shift);
    }
    (options, rollouts[rollouts.len() - 1].progress_m)
}

fn facts(prediction: &Prediction) -> DriveFacts {
    let Prediction { scene, car, .. } = *prediction;
    let ahead_m = |place_m: f64| rounded((place_m - car.on_course.along_m).max(0.0));
    DriveFacts {
        crossing_car_m: prediction.wait_m.map(ahead_m),
        crossing_person_m: prediction.crossing_m.map(ahead_m),
        cyclist_at_kerb: prediction.has_cyclist_to_pass,
        way_round_is_clear: car.pass(scene).map(|pass| pass.is_clear),
        lane_has_gap: [DriveMove::ChangeLeft, DriveMove::ChangeRight]
            .map(|kind| car.lane_change(scene, kind).map(|change| change.has_gap)),
    }
}

/// The fastest that a careful driver would go at this spot, and why no faster.
fn target(prediction: &Prediction) -> (f64, DriveReason) {
    let Prediction { scene, car, .. } = *prediction;
    let (course, along_m, conditions) = (&car.trip.course, car.on_course.along_m, &scene.conditions);
    let braking_mps2 = conditions.easy_braking_mps2;
    let course_mps = course.speed_mps(along_m);
    let of_course = match course_mps / course.limit_mps(along_m) / conditions.speed_factor {
        ..0.8 => DriveReason::Bend,
        _ if conditions.weather == DriveWeather::Dry => DriveReason::SpeedLimit,
        _ => DriveReason::Weather,
    };
    let stop = prediction
        .next_stop()
        .map(|(stop_m, reason, _)| ((1.8 * braking_mps2 * (stop_m - along_m - WAITING_M).max(0.0)).sqrt(), reason));
    let behind_car = car.leader.map(|leader| {
        let (spare_m, lag_mps) =
            (leader.lead.touch_m - along_m - leader.lead.standing_gap_m - WAITING_M, braking_mps2 * HEADWAY_S);
        let squared = lag_mps * lag_mps + leader.lead.speed_mps * leader.lead.speed_mps + 2.0 * braking_mps2 * spare_m;
        ((squared.max(0.0).sqrt() - lag_mps).max(0.0), DriveReason::CarAhead)
    });
    let off_lane = (!car.on_course.in_lane).then_some((prediction.careful().most_mps, DriveReason::OffLane));
    let bounds = [stop, behind_car, off_lane].into_iter().flatten();
    bounds.fold((course_mps, of_course), |least, bound| if bound.0 < least.0 { bound } else { least })
}

fn neighbours(scene: &Scene, car: &Car, most: usize) -> Vec<DriveNeighbour> {
    let own = &car.vehicle.pose;
    let from_own = |id: usize| scene.traffic.pose(id).position - own.position;
    let mut cars: Vec<usize> = car.cars_within(scene, NEIGHBOUR_M.min(scene.conditions.sight_m)).collect();
    cars.sort_by(|&a, &b| from_own(a).norm_squared().total_cmp(&from_own(b).norm_squared()));
    let neighbour = |&id: &usize| DriveNeighbour {
        ahead_m: rounded(own.direction.dot(&from_own(id))),
        left_m: rounded(own.direction.perp(&from_own(id))),
        heading: rounded(turn_angle(own.direction, scene.traffic.pose(id).direction)),
        speed_mps: rounded(scene.traffic.motion(id).speed_mps),
    };
    cars.iter()
        .filter(|&&id| !scene.traffic.is_cyclist(id) && car.sees_car(scene, id))
        .take(most)
        .map(neighbour)
        .collect()
}

/// Those in sight who are not behind the car: first whoever is crossing, then the nearest.
fn people(scene: &Scene, car: &Car) -> Vec<DrivePerson> {
    let (own, traffic) = (&car.vehicle.pose, &scene.traffic);
    let on_foot = scene.people.pedestrians.iter().map(|pedestrian| match pedestrian.crossing_left_m(&scene.city) {
        Some(_) => (DriveDoing::Crossing, pedestrian.pose),
        None if pedestrian.is_waiting() => (DriveDoing::Waiting, pedestrian.pose),
        None => (DriveDoing::Walking, pedestrian.pose),
    });
    let riding =
        traffic.cyclist_ids().map(|id| (DriveDoing::Cycling, traffic.cyclist_pose(&scene.city, id, traffic.pose(id))));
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
    near.iter().filter(|(_, pose)| car.sees(scene, pose)).take(MAX_PEOPLE).map(person).collect()
}
