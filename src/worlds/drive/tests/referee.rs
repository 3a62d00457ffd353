//! Drives badly on purpose.

use serde_json::json;

use super::{GRID, Ride, always, settings};
use crate::citymap::Pose;
use crate::sim::{Assist, Effects, World};
use crate::worlds::drive::car::{DriveMove, DriveReason};
use crate::worlds::drive::decide::{DriveSituation, recheck};
use crate::worlds::drive::referee::{DriveCounters, Referee, Sighting};
use crate::worlds::drive::state::Drive;

/// Several trips by a driver who does `wrong` where it applies, and otherwise what Rules would.
fn trips(cars: u32, assist: Assist, wrong: impl Fn(&DriveSituation) -> Option<DriveMove>) -> Vec<Drive> {
    let pick = |s: &DriveSituation| wrong(s).map_or_else(|| s.by_rules(), |kind| always(kind)(s));
    (0..6).map(|seed| Ride::new(&GRID, settings(cars), seed, assist).finish(pick)).collect()
}

fn sum(drives: &[Drive], counter: impl Fn(&DriveCounters) -> u32) -> u32 {
    drives.iter().map(|drive| counter(&drive.car.referee.counters)).sum()
}

fn ignoring(reasons: &[DriveReason]) -> impl Fn(&DriveSituation) -> Option<DriveMove> {
    |situation| reasons.contains(&situation.junction.as_ref()?.wait_for?).then_some(DriveMove::KeepLaneTarget)
}

#[test]
fn red_lights_and_missed_stops_are_counted_apart_cost_their_share_and_get_no_safety_brake() {
    let reds = trips(0, Assist::Open, ignoring(&[DriveReason::RedLight, DriveReason::YellowLight]));
    let signs = trips(0, Assist::Open, ignoring(&[DriveReason::StopSign]));
    assert!(sum(&reds, |c| c.red_lights) > 0 && sum(&reds, |c| c.stop_signs_missed) == 0);
    assert!(sum(&signs, |c| c.stop_signs_missed) > 0 && sum(&signs, |c| c.red_lights) == 0);
    for drive in reds.iter().chain(&signs).filter(|drive| drive.car.arrived) {
        let DriveCounters { red_lights, stop_signs_missed, safety_brakes, .. } = drive.car.referee.counters;
        let expected = 100.0 * 0.7f64.powi(red_lights as i32) * 0.8f64.powi(stop_signs_missed as i32);
        assert!((drive.score().points - expected).abs() < 0.01);
        assert_eq!((drive.score().success, safety_brakes), (red_lights + stop_signs_missed == 0, 0));
    }
}

#[test]
fn the_guarded_assist_keeps_the_same_driver_within_the_law() {
    let drives = trips(40, Assist::Guarded, |s| {
        (s.stop_with != Some(DriveMove::StopAtDestination)).then_some(DriveMove::KeepLaneTarget)
    });
    assert_eq!(sum(&drives, |c| c.red_lights + c.stop_signs_missed + c.collisions), 0);
    assert!(drives.iter().all(|drive| drive.car.arrived));
}

#[test]
fn hurrying_is_speeding_and_in_traffic_it_crashes() {
    let alone = trips(0, Assist::Guarded, |s| s.stop_with.is_none().then_some(DriveMove::KeepLaneFast));
    assert!(
        alone
            .iter()
            .any(|drive| drive.car.arrived && drive.car.referee.counters.speeding_s > 2.0 && !drive.score().success)
    );
    let in_traffic = trips(300, Assist::Open, |_| Some(DriveMove::KeepLaneFast));
    assert!(sum(&in_traffic, |c| c.collisions_at_fault) >= 3);
    assert_eq!(sum(&in_traffic, |c| c.safety_brakes), 0);
    assert!(in_traffic.iter().any(|drive| drive.car.referee.uncomfortable_s > 0.5));
}

#[test]
fn the_safety_brake_saves_a_car_whose_brain_has_gone_quiet() {
    let mut brakes = 0;
    for seed in 0..6 {
        let mut ride = Ride::guarded(&GRID, 300, seed);
        let closing = |drive: &Drive| {
            let slow = drive.car.leader.is_some_and(|leader| leader.lead.speed_mps < 0.1 && leader.alignment > 0.9);
            slow && drive.car.vehicle.speed_mps > 5.0
                && recheck(&drive.scene, &drive.car, DriveMove::KeepLaneHold).1.is_ok()
        };
        if ride.until(120, DriveSituation::by_rules, closing) {
            let Ride { drive, effects, .. } = &mut ride;
            drive.apply(&drive.situation(), "keep_lane_hold", None, effects).unwrap();
            (0..200).for_each(|_| drive.step(effects));
            assert_eq!(drive.car.referee.counters.collisions_at_fault, 0, "seed {seed}");
            brakes += drive.car.referee.counters.safety_brakes;
        }
    }
    assert!(brakes > 0);
}

#[test]
fn a_car_that_leaves_the_road_is_timed_and_stopped_by_a_building() {
    let mut hits = 0;
    for seed in 0..6 {
        let mut ride = Ride::guarded(&GRID, 0, seed);
        ride.command(json!({ "type": "drive", "throttle": 0.5, "steer": -1 })).unwrap();
        ride.wait(3);
        ride.command(json!({ "type": "drive", "throttle": 0.5, "steer": 0 })).unwrap();
        if ride.until(20, DriveSituation::by_rules, |drive| drive.car.referee.buildings_hit > 0) {
            let wall = ride.drive.car.vehicle.pose.position;
            ride.wait(10);
            let referee = &ride.drive.car.referee;
            assert!((ride.drive.car.vehicle.pose.position - wall).norm() < 1.0, "it must not pass through");
            assert_eq!(referee.counters.collisions, 1, "pushing on is no new collision");
            assert!(referee.penalty_factor() <= 0.65);
            assert!(referee.counters.off_road_s > 10.0 && !referee.is_clean());
            hits += 1;
        }
    }
    assert!(hits >= 2, "{hits}");
}

#[test]
fn fault_goes_to_whoever_drove_into_the_other() {
    let lane = GRID.map.drivable_lanes()[0];
    let pose = GRID.map[lane].path.pose_at(20.0);
    let blame = |own_mps: f64, ahead_m: f64, their_mps: f64| {
        let (mut referee, mut effects) = (Referee::new(&GRID.map, lane, pose), Effects::default());
        referee.look(&GRID.map, Sighting { pose, speed_mps: own_mps }, 0.1, &mut effects);
        let other = Pose { position: pose.position + pose.direction * ahead_m, ..pose };
        referee.hits_car(1, Sighting { pose: other, speed_mps: their_mps });
        referee.incidents.pop().into_iter().for_each(|incident| referee.count(incident, true, &mut effects));
        (referee.counters.collisions, referee.counters.collisions_at_fault)
    };
    assert_eq!(blame(8.0, 4.4, 2.0), (1, 1), "running into the car ahead");
    assert_eq!(blame(2.0, -4.4, 8.0), (1, 0), "being hit from behind");
    assert_eq!(blame(-2.0, -4.4, 0.0), (1, 1), "reversing into a car");
    assert_eq!(blame(8.0, 4.6, 2.0), (0, 0), "a near miss");
}

#[test]
fn every_run_that_arrives_and_fails_says_why() {
    let reasons = |drives: Vec<Drive>| -> Vec<String> {
        let failed = drives.iter().filter(|drive| drive.car.arrived && !drive.score().success);
        failed.map(|drive| drive.failure().unwrap().what).collect()
    };
    let hurried = trips(0, Assist::Guarded, |s| s.stop_with.is_none().then_some(DriveMove::KeepLaneFast));
    for (drives, reason) in [
        (trips(0, Assist::Open, ignoring(&[DriveReason::RedLight, DriveReason::YellowLight])), "ran a red light"),
        (trips(0, Assist::Open, ignoring(&[DriveReason::StopSign])), "ran a stop sign"),
        (hurried, "broke the speed limit"),
    ] {
        let given = reasons(drives);
        assert!(!given.is_empty() && given.iter().all(|what| what == reason), "{given:?}");
    }
    let parked = Ride::guarded(&GRID, 0, 0).finish(always(DriveMove::KeepLaneStop));
    assert_eq!(parked.failure().unwrap().what, "stood still until time ran out");
}
