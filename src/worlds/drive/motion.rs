//! One step of a drive: the ego car at every step, and traffic and the referee at every third.

use super::body::{REACH_M, touch};
use super::car::{Car, Driver, Pedals, Vehicle};
use super::hazards::Hazards;
use super::referee::Sighting;
use super::scene::{STEPS_PER_SECOND, Scene};
use super::sight::Sight;
use super::traffic::{EgoCar, WaitCause};
use crate::citymap::Pose;
use crate::sim::{Assist, Effects};

const STEP_S: f64 = 1.0 / STEPS_PER_SECOND as f64;
const STEPS_PER_TRAFFIC_STEP: u32 = 3;
const ARRIVED_MPS: f64 = 0.5;
/// The referee is shown everybody who is this near.
const WATCHED_M: f64 = 13.0;
/// Somebody with less than this left of a crossing is off the road.
const LAST_STEPS_M: f64 = 2.5;
/// Somebody this near to the car's axis is in its path, whichever way they walk.
const IN_PATH_M: f64 = 1.5;
/// The safety brake has to let go for this long before its next action counts as another.
const SAME_BRAKING_STEPS: u32 = STEPS_PER_SECOND;

pub fn advance(scene: &mut Scene, car: &mut Car, hazards: &mut Hazards, effects: &mut Effects) {
    if scene.steps == 0 {
        scene.notice().into_iter().for_each(|notice| effects.event("notice", notice));
    }
    scene.steps += 1;
    let wanted = pedals(scene, car, effects);
    car.vehicle.drive(wanted, &scene.conditions, STEP_S);
    car.on_course = car.trip.course.locate(
        &car.vehicle.pose,
        car.on_course.along_m + car.vehicle.speed_mps * STEP_S,
        car.on_course.reach_m,
    );
    car.vehicle.pose.z = if car.on_course.in_lane { car.on_course.z } else { car.referee.ground_m };
    car.standing_steps = if car.vehicle.is_standing() { car.standing_steps + 1 } else { 0 };
    if let Some(leader) = &mut car.leader {
        leader.lead.touch_m += leader.lead.speed_mps * STEP_S;
    }
    if scene.steps.is_multiple_of(STEPS_PER_TRAFFIC_STEP) {
        move_traffic(scene, car);
        judge(scene, car, effects);
        car.follow_pass(scene, effects);
        hazards.play(scene, car, effects);
        car.watch_people(scene);
        car.leader = car.find_leader(scene);
        car.look_for_shortcuts(scene);
    }
    if scene.steps.is_multiple_of(STEPS_PER_SECOND) {
        car.navigate(scene, effects);
        hazards.keep_within_reach(scene, car, effects);
    }
    car.arrived = car.is_at_destination() && car.vehicle.speed_mps.abs() < ARRIVED_MPS;
    let (speed_mps, left_m) = (car.vehicle.speed_mps.abs(), car.on_course.left_m);
    car.style.add_step(STEP_S, speed_mps, car.referee.limit_mps, left_m, car.remaining_m());
}

fn pedals(scene: &Scene, car: &mut Car, effects: &mut Effects) -> Pedals {
    let braking =
        Pedals { acceleration_mps2: -scene.conditions.hardest_braking_mps2, steer: car.vehicle.steer, reverse: false };
    let wanted = match &car.driver {
        Driver::Person(input) => {
            car.hand_steps += 1;
            effects.driven_by_hand();
            return input.pedals(&car.vehicle);
        }
        // Until its first answer the car coasts.
        Driver::Brain(None) => Pedals { acceleration_mps2: -car.vehicle.speed_mps.clamp(-1.0, 1.0), ..braking },
        Driver::Brain(Some(manoeuvre)) => {
            let lead = car.leader.map(|leader| leader.lead);
            manoeuvre.pedals(&car.vehicle, car.on_course.along_m, &car.trip.course, lead, &scene.conditions, STEP_S)
        }
    };
    if car.assist == Assist::Open || !car.needs_safety_brake(scene) {
        return wanted;
    }
    if car.safety_brake_step.replace(scene.steps).is_none_or(|last| scene.steps - last > SAME_BRAKING_STEPS) {
        car.referee.counters.safety_brakes += 1;
        effects.event("safety_brake", "The safety brake acted to prevent a collision.");
    }
    Pedals { steer: wanted.steer, ..braking }
}

fn move_traffic(scene: &mut Scene, car: &Car) {
    let ego = EgoCar {
        pose: car.vehicle.pose,
        speed_mps: car.vehicle.speed_mps,
        along_m: car.on_course.in_lane.then_some(car.on_course.along_m),
        settled: car.is_settled_in_lane(),
        sections: &car.trip.course.sections,
        goal_m: car.trip.course.goal_m,
    };
    scene.traffic.step(&scene.city, Some(&ego));
    scene.traffic.locate(&scene.city);
    let Scene { city, conditions, settings, traffic, people, .. } = scene;
    let sight = Sight { city, range_m: conditions.sight_m, parked_percent: settings.parked_percent };
    let waits_at_light = traffic.ego_frontier().is_some_and(|(_, cause)| cause == Some(WaitCause::Light));
    people.step_near(city, traffic, Some(&ego), |from| car.can_stop_for(&sight, conditions, from, waits_at_light));
}

/// Shows the referee the car, and stops whatever has collided.
fn judge(scene: &mut Scene, car: &mut Car, effects: &mut Effects) {
    let (before, now) = (car.referee.last_pose(), car.vehicle.pose);
    let sighting = Sighting { pose: now, speed_mps: car.vehicle.speed_mps };
    car.referee.look(&scene.city.map, sighting, scene.traffic.time_s(), effects);
    let other = |id| Sighting { pose: *scene.traffic.pose(id), speed_mps: scene.traffic.motion(id).speed_mps };
    let in_lanes = scene.traffic.ids().filter(|&id| !scene.traffic.is_aside(id));
    car.referee.judge_lane_change(&scene.city.map, in_lanes.map(other), effects);
    let mut blocked = car.referee.hits_building(&scene.city.map);
    // The car may drive out of a collision, but not farther in.
    let nears = |pose: &Pose| (pose.position - now.position).norm() < (pose.position - before.position).norm();
    let touched = |(_, pose): &(usize, &Pose)| touch(&now, pose, 0.0);
    let parked =
        scene.sight().parked_cars(now.position, now.position, REACH_M / 2.0).filter(touched).min_by_key(|bay| bay.0);
    if let Some((bay, pose)) = parked.map(|(bay, pose)| (bay, *pose)) {
        blocked |= car.referee.hits_parked_car(bay, &pose) && nears(&pose);
    }
    for id in 0..scene.people.pedestrians.len() {
        let pedestrian = &scene.people.pedestrians[id];
        if (pedestrian.pose.position - now.position).norm_squared() > WATCHED_M * WATCHED_M {
            continue;
        }
        // Somebody who crosses a side street may walk towards the car without ever getting in its way.
        let side = |pose: Pose| now.direction.perp(&(pose.position - now.position));
        let crosses_path =
            side(pedestrian.pose).abs() < IN_PATH_M || side(pedestrian.pose) * side(pedestrian.goal(&scene.city)) < 0.0;
        let is_in_road =
            crosses_path && pedestrian.crossing_left_m(&scene.city).is_some_and(|left_m| left_m > LAST_STEPS_M);
        let person = Sighting { pose: pedestrian.pose, speed_mps: pedestrian.speed_mps };
        if car.referee.hits_pedestrian(id, person, is_in_road) && nears(&person.pose) {
            scene.people.knock_down(id);
            blocked = true;
        }
    }
    for id in scene.traffic.ids() {
        let pose = *scene.traffic.pose(id);
        if (pose.position - now.position).norm_squared() > WATCHED_M * WATCHED_M {
            continue;
        }
        let speed_mps = scene.traffic.motion(id).speed_mps;
        if scene.traffic.is_cyclist(id) {
            let pose = scene.traffic.cyclist_pose(&scene.city, id, &pose);
            if car.referee.hits_cyclist(id, Sighting { pose, speed_mps }, effects) {
                blocked |= nears(&pose);
                scene.traffic.halt(id);
            }
        } else if car.referee.hits_car(id, Sighting { pose, speed_mps }) {
            blocked |= nears(&pose);
            if speed_mps * pose.direction.dot(&(now.position - pose.position)) > 0.0 {
                scene.traffic.halt(id);
            }
        }
    }
    if blocked {
        car.vehicle = Vehicle { steer: car.vehicle.steer, ..Vehicle::at_rest(before) };
        car.referee.car_was_put(before);
        car.on_course =
            car.trip.course.locate(&before, car.on_course.along_m - sighting.speed_mps * 0.1, car.on_course.reach_m);
    }
}
