use serde_json::json;

use super::{GRID, HELSINKI, Ride, always, full_city, load, settings};
use crate::input::typed;
use crate::sim::{Assist, MAX_SIM_SECONDS, World};
use crate::worlds::drive::car::DriveMove;
use crate::worlds::drive::decide::{DriveDoing, DriveSituation};
use crate::worlds::drive::settings::DriveSettings;
use crate::worlds::drive::state::Drive;
use crate::worlds::drive::weather::DriveWeather;

const KINDS: [&str; 5] = ["hard_braking", "cut_in", "red_light_runner", "blocked_lane", "hidden_pedestrian"];

/// An otherwise empty street, at the moment that the hazard happens.
fn meet(kind: &str, seed: u64) -> Option<Ride> {
    let mut ride = Ride::new(&GRID, DriveSettings { parked_percent: 50, ..settings(0) }, seed, Assist::Open);
    ride.add_hazard(kind).ok()?;
    ride.until(300, DriveSituation::by_rules, |drive| drive.hazards.played == 1).then_some(ride)
}

#[test]
fn each_hazard_happens_on_any_seed_whenever_it_is_armed_and_rules_copes() {
    for kind in KINDS {
        for (seed, weather) in (0..6).zip([DriveWeather::Dry, DriveWeather::Snow].into_iter().cycle()) {
            let mut ride = Ride::new(if seed < 2 { &GRID } else { &HELSINKI }, full_city(weather), seed, Assist::Open);
            if seed % 3 == 0 {
                assert!(ride.until(900, DriveSituation::by_rules, |drive| drive.car.remaining_m() < 40.0));
            }
            ride.add_hazard(kind).unwrap();
            assert!(ride.drive.unplayed().is_some());
            let drive = ride.finish(DriveSituation::by_rules);
            assert_eq!((drive.hazards.played, drive.unplayed()), (1, None), "{kind}, seed {seed}");
            assert!(drive.score().success, "{kind}, seed {seed}: {:?}", drive.failure());
        }
    }
}

#[test]
fn hazards_that_are_armed_together_all_happen() {
    let mut ride = Ride::new(&HELSINKI, full_city(DriveWeather::Dry), 0, Assist::Open);
    KINDS.into_iter().for_each(|kind| ride.add_hazard(kind).unwrap());
    assert_eq!(json!(ride.drive.frame().hazards), json!(KINDS));
    let drive = ride.finish(DriveSituation::by_rules);
    assert_eq!((drive.hazards.played, drive.score().success), (KINDS.len(), true), "{:?}", drive.unplayed());
}

#[test]
fn a_hazard_that_a_person_drives_past_is_given_up_with_the_reason() {
    let mut ride = Ride::guarded(&GRID, 0, 0);
    ride.add_hazard("hard_braking").unwrap();
    ride.command(json!({ "type": "set_autopilot", "on": false })).unwrap();
    let point = ride.drive.car.trip.course.pose(ride.drive.car.on_course.along_m + 15.0).position;
    ride.command(json!({ "type": "set_destination", "x": point.x, "y": point.y })).unwrap();
    ride.wait(2);
    assert!(ride.drive.frame().hazards.is_empty());
    assert!(ride.drive.unplayed().unwrap().contains("the rest of this route has no street of 50 m"));
}

#[test]
fn no_detour_is_taken_that_would_outlast_the_run() {
    let arm_with_time_left = |left_s: u32| {
        let mut ride = Ride::guarded(&GRID, 0, 0);
        assert!(ride.until(900, DriveSituation::by_rules, |drive| drive.car.remaining_m() < 20.0));
        ride.drive.scene.steps = (MAX_SIM_SECONDS - left_s) * Drive::INFO.steps_per_second;
        ride.add_hazard("red_light_runner")
    };
    assert!(arm_with_time_left(400).is_ok());
    assert!(arm_with_time_left(70).unwrap_err().contains("longer than a run may last"));
}

#[test]
fn each_hazard_catches_a_driver_who_just_holds_the_speed() {
    for kind in KINDS {
        let crashes = |mut ride: Ride| {
            ride.until(8, always(DriveMove::KeepLaneHold), |drive| drive.car.referee.counters.collisions > 0)
        };
        let outcomes: Vec<bool> = (0..8).filter_map(|seed| meet(kind, seed)).map(crashes).collect();
        assert!(2 * outcomes.iter().filter(|&&crashed| crashed).count() > outcomes.len(), "{kind}: {outcomes:?}");
    }
}

#[test]
fn the_pedestrian_behind_the_van_is_unknown_until_in_sight() {
    let mut ride = (0..8).find_map(|seed| meet("hidden_pedestrian", seed)).unwrap();
    let knows = |drive: &Drive| drive.situation().stop_with == Some(DriveMove::YieldToPedestrian);
    assert!(!knows(&ride.drive) && ride.drive.situation().people.is_empty());
    assert!(ride.until(2, DriveSituation::by_rules, knows));
    assert_eq!(ride.drive.situation().people[0].doing, DriveDoing::Crossing);
}

#[test]
fn a_broken_down_car_is_passed_only_when_the_other_lane_is_clear() {
    let (mut waits, mut passes) = (0, 0);
    for seed in 0..12 {
        let mut ride = Ride::guarded(&GRID, 150, seed);
        ride.add_hazard("blocked_lane").unwrap();
        let pick = |situation: &DriveSituation| {
            let pass = situation.options.iter().find(|option| option.id == DriveMove::PassObstruction);
            waits += u32::from(pass.is_some_and(|pass| !pass.offered));
            situation.by_rules()
        };
        if ride.until(300, pick, |drive| drive.car.passing.is_some()) {
            assert!(ride.until(30, DriveSituation::by_rules, |drive| drive.car.passing.is_none()), "seed {seed}");
            assert!(ride.drive.car.on_course.in_lane && ride.drive.car.referee.is_clean(), "seed {seed}");
            passes += 1;
        }
    }
    assert!(waits > 0 && passes >= 6, "{waits} and {passes}");
}

#[test]
fn a_hazard_with_no_place_on_the_map_is_refused_and_changes_nothing() {
    let block = load(&crate::citymap::import::generate_grid("1x1".parse().unwrap(), None).unwrap().pack);
    for (kind, reason) in [("hidden_pedestrian", "no parked van"), ("red_light_runner", "no traffic light")] {
        let mut ride = Ride::guarded(&block, 0, 0);
        let event = typed(&json!({ "type": "add_hazard", "kind": kind })).unwrap();
        assert!(ride.drive.check_event(&event).unwrap_err().contains(reason));
        assert!(ride.add_hazard(kind).unwrap_err().contains(reason));
        assert!(ride.drive.frame().hazards.is_empty() && ride.drive.layout_revision() == 0);
    }
}

#[test]
fn a_car_that_has_cut_in_never_holds_up_a_driver_who_has_got_past_it() {
    let mut passes = 0;
    for mut ride in (0..8).filter_map(|seed| meet("cut_in", seed)) {
        // The car is put ahead of the other, as if it had swerved round it.
        let other = ride.drive.scene.traffic.ids().end - 1;
        let ahead_m = (ride.drive.scene.traffic.pose(other).position - ride.drive.car.vehicle.pose.position).norm();
        let car = &mut ride.drive.car;
        car.on_course.along_m += ahead_m + 8.0;
        car.vehicle.pose = car.trip.course.pose(car.on_course.along_m);
        car.referee.car_was_put(car.vehicle.pose);
        assert!(ride.finish(DriveSituation::by_rules).car.arrived);
        passes += 1;
    }
    assert_eq!(passes, 8);
}
