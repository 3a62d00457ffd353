use serde_json::json;

use super::{GRID, HELSINKI, Ride, always, full_city, settings};
use crate::sim::{Assist, World};
use crate::worlds::drive::car::DriveMove;
use crate::worlds::drive::decide::{DriveDoing, DriveSituation};
use crate::worlds::drive::settings::DriveSettings;
use crate::worlds::drive::state::Drive;
use crate::worlds::drive::weather::DriveWeather;

const KINDS: [&str; 5] = ["hard_braking", "cut_in", "red_light_runner", "blocked_lane", "hidden_pedestrian"];

/// An otherwise empty street, at the moment that the hazard happens.
fn meet(kind: &str, seed: u64) -> Option<Ride> {
    let mut ride = Ride::new(&GRID, DriveSettings { parked_percent: 50, ..settings(0) }, seed, Assist::Open);
    ride.command(json!({ "type": "add_hazard", "kind": kind })).ok()?;
    ride.until(300, DriveSituation::by_rules, |drive| drive.hazards.played == 1).then_some(ride)
}

#[test]
fn rules_copes_with_each_hazard_in_a_full_city_with_no_safety_filter() {
    for kind in KINDS {
        let mut met = 0;
        for (seed, weather) in (0..8).zip([DriveWeather::Dry, DriveWeather::Snow].into_iter().cycle()) {
            let mut ride = Ride::new(if seed < 4 { &GRID } else { &HELSINKI }, full_city(weather), seed, Assist::Open);
            if ride.command(json!({ "type": "add_hazard", "kind": kind })).is_ok() {
                let drive = ride.finish(DriveSituation::by_rules);
                assert!(drive.score().success, "{kind}, seed {seed}: {:?}", drive.car.referee.counters);
                met += drive.hazards.played;
            }
        }
        assert!(met >= 3, "{kind} happened {met} times");
    }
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
        ride.command(json!({ "type": "add_hazard", "kind": "blocked_lane" })).unwrap();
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
fn a_hazard_with_no_place_on_the_route_is_refused_and_changes_nothing() {
    let mut ride = Ride::guarded(&GRID, 0, 0);
    let refusal = ride.command(json!({ "type": "add_hazard", "kind": "hidden_pedestrian" })).unwrap_err();
    assert!(refusal.contains("no parked van") && ride.drive.frame().hazard.is_none());
}
