use rand::RngExt;
use serde_json::{Value, json};

use super::{GRID, HELSINKI, Ride, always, settings};
use crate::citymap::{Pose, Vec2};
use crate::sim::{Assist, World, seeded_rng};
use crate::worlds::drive::car::DriveMove;
use crate::worlds::drive::decide::DriveSituation;
use crate::worlds::drive::settings::DriveSettings;
use crate::worlds::drive::state::Drive;
use crate::worlds::drive::weather::DriveWeather;

fn destination(point: Vec2) -> Value {
    json!({ "type": "set_destination", "x": point.x, "y": point.y })
}

fn shown(ride: &Ride) -> String {
    serde_json::to_string(&(ride.drive.frame(), ride.drive.layout(), ride.drive.layout_revision())).unwrap()
}

#[test]
fn the_car_goes_where_it_is_sent_however_often_that_changes_on_the_way() {
    for seed in 0..4 {
        let (mut ride, mut rng) = (Ride::guarded(&HELSINKI, 40, seed), seeded_rng(seed, 7));
        let mut sent_to = None;
        for _ in 0..15 {
            let lanes = HELSINKI.map.drivable_lanes();
            let point = HELSINKI.map[lanes[rng.random_range(0..lanes.len())]].path.pose_at(3.0).position;
            if !ride.drive.car.arrived && ride.command(destination(point)).is_ok() {
                (sent_to, ride.answer) = (Some(point), None);
            }
            let _ = ride.command(json!({ "type": "choose_route", "index": 0 }));
            ride.wait(3);
        }
        let drive = ride.finish(DriveSituation::by_rules);
        assert!(drive.score().success, "seed {seed}: {}", drive.score().metrics.text());
        assert!((drive.car.vehicle.pose.position - sent_to.unwrap()).norm() < 15.0);
    }
}

#[test]
fn choosing_an_alternative_swaps_it_with_the_route() {
    let mut ride =
        (0..).map(|seed| Ride::guarded(&GRID, 0, seed)).find(|ride| ride.drive.car.trip.routes.len() > 1).unwrap();
    let before = ride.drive.layout();
    ride.command(json!({ "type": "choose_route", "index": 0 })).unwrap();
    let after = ride.drive.layout();
    assert_eq!((&after.route.path, &after.alternatives[0].path), (&before.alternatives[0].path, &before.route.path));
    let drive = ride.finish(DriveSituation::by_rules);
    assert!(drive.car.arrived && (drive.car.referee.counters.distance_m - after.route.length_m).abs() < 10.0);
}

#[test]
fn a_refused_command_says_why_and_changes_nothing() {
    let mut ride = Ride::guarded(&GRID, 10, 0);
    let here = ride.drive.car.vehicle.pose.position + ride.drive.car.vehicle.pose.direction;
    assert!(ride.command(destination(here)).unwrap_err().contains("already there"));
    assert!(ride.command(json!({ "type": "set_conditions", "cars": 99999 })).unwrap_err().contains("0 to 2000"));
    ride.wait(5);
    let before = shown(&ride);
    for (command, reason) in [
        (destination(Vec2::new(1e5, 0.0)), "cannot be reached"),
        (destination(Vec2::new(1e308, -1e308)), "cannot be reached"),
        (json!({ "type": "choose_route", "index": u64::MAX }), "no alternative"),
        (json!({ "type": "drive", "throttle": 2, "steer": 0 }), "`throttle`: 2 is out of range"),
        (json!({ "type": "set_conditions", "weather": "fog" }), "before a run starts"),
    ] {
        assert!(ride.command(command).unwrap_err().contains(reason), "{reason}");
        assert_eq!(shown(&ride), before);
    }
}

#[test]
fn conditions_change_before_the_start_and_keep_the_trip() {
    let mut ride = Ride::guarded(&GRID, 10, 0);
    let before = ride.drive.layout();
    ride.command(json!({ "type": "set_conditions", "cars": 25, "weather": "fog" })).unwrap();
    let after = ride.drive.layout();
    assert_eq!((after.cars, after.weather, after.destination), (25, DriveWeather::Fog, before.destination));
    assert!(after.deadline_s > before.deadline_s && ride.drive.layout_revision() > 0);
}

#[test]
fn a_car_that_overshoots_its_destination_is_sent_round_again() {
    let mut ride = Ride::guarded(&GRID, 0, 1);
    assert!(ride.until(300, always(DriveMove::KeepLaneTarget), |drive| drive.car.route_revision > 0));
    assert!(ride.drive.car.remaining_m() > 100.0);
    ride.drive.car.trip.deadline_s = f64::MAX;
    assert!(ride.finish(DriveSituation::by_rules).car.arrived);
}

#[test]
fn the_autopilot_finds_its_way_back_from_the_verge_and_a_reset_is_counted() {
    for (seed, reset) in [(0, false), (1, false), (2, true)] {
        let mut ride = Ride::guarded(&GRID, 20, seed);
        ride.command(json!({ "type": "drive", "throttle": 0.4, "steer": -0.4 })).unwrap();
        assert!(!ride.drive.wants_decision(u32::MAX), "nobody is asked while a person drives");
        assert!(ride.until(20, DriveSituation::by_rules, |drive| drive.car.on_course.left_m < -3.0));
        if reset {
            ride.command(json!({ "type": "reset_to_lane" })).unwrap();
            assert!(ride.drive.car.on_course.in_lane && ride.drive.car.vehicle.speed_mps == 0.0);
        }
        ride.command(json!({ "type": "set_autopilot", "on": true })).unwrap();
        let drive = ride.finish(DriveSituation::by_rules);
        assert!(drive.car.arrived, "seed {seed}");
        assert_eq!(drive.car.referee.counters.lane_resets, u32::from(reset));
        assert!(!(reset && drive.score().success));
    }
}

#[test]
fn no_run_of_commands_breaks_a_drive() {
    for seed in 0..6 {
        let (mut ride, mut rng) = (Ride::guarded(&HELSINKI, 150, seed), seeded_rng(seed, 8));
        for _ in 0..80 {
            let [a, b] = [(); 2].map(|()| rng.random_range(-1.0..=1.0));
            let _ = ride.command(match rng.random_range(0..8) {
                0 => destination(Vec2::new(a, b) * 600.0),
                1 => json!({ "type": "choose_route", "index": seed % 2 }),
                2 => json!({ "type": "reset_to_lane" }),
                3 | 4 => json!({ "type": "set_autopilot", "on": true }),
                _ => json!({ "type": "drive", "throttle": (a + 0.8f64).min(1.0), "steer": b * b * b }),
            });
            ride.wait(rng.random_range(0..3));
            assert!(!serde_json::to_string(&ride.drive.score().metrics).unwrap().contains("null"));
            assert!(ride.drive.pose().0.iter().all(|metres| metres.is_finite()));
            assert!(ride.drive.situation().offered().count() > 0);
        }
    }
}

#[test]
fn back_in_its_lane_a_car_is_on_the_road_even_if_it_never_moves_again() {
    let mut ride = Ride::guarded(&GRID, 0, 3);
    ride.command(json!({ "type": "drive", "throttle": 1, "steer": -1 })).unwrap();
    assert!(ride.until(20, DriveSituation::by_rules, |drive| drive.car.referee.counters.off_road_s > 1.5));
    ride.command(json!({ "type": "drive", "throttle": 0, "steer": 0 })).unwrap();
    ride.command(json!({ "type": "reset_to_lane" })).unwrap();
    let before = ride.drive.frame();
    ride.wait(20);
    assert!(before.on_road && ride.drive.frame().on_road);
    assert_eq!(ride.drive.frame().counters.off_road_s, before.counters.off_road_s);
}

#[test]
fn a_car_that_stands_within_5_m_of_the_flag_has_arrived_in_whichever_direction_it_faces() {
    for (left_m, facing, arrives) in [(-2.0, 1.0, true), (3.5, -1.0, true), (-4.8, 1.0, true), (-5.5, 1.0, false)] {
        let mut ride = Ride::guarded(&GRID, 0, 0);
        ride.command(json!({ "type": "set_autopilot", "on": false })).unwrap();
        let car = &mut ride.drive.car;
        let flag = car.trip.course.pose(car.trip.course.goal_m);
        car.vehicle.pose = Pose { position: flag.beside(left_m).xy(), direction: flag.direction * facing, ..flag };
        car.on_course.along_m = car.trip.course.goal_m;
        ride.wait(3);
        assert_eq!(ride.drive.car.arrived, arrives, "{left_m} m to the left");
        if !arrives {
            assert!(ride.drive.frame().remaining_m > 5.0);
            ride.command(json!({ "type": "set_autopilot", "on": true })).unwrap();
            assert!(ride.finish(DriveSituation::by_rules).car.arrived);
        }
    }
}

#[test]
fn a_reset_keeps_a_destination_that_was_picked_before_or_during_the_run() {
    for seconds in [0, 10] {
        let mut ride = Ride::guarded(&GRID, 10, 0);
        let seeded = ride.drive.layout().destination;
        ride.wait(seconds);
        ride.command(destination(GRID.map[GRID.map.drivable_lanes()[7]].path.pose_at(20.0).position)).unwrap();
        let again = Drive::new(&GRID, &ride.drive.changed_settings().unwrap(), 0, Assist::Guarded).unwrap();
        let [picked, kept] = [ride.drive.layout(), again.layout()].map(|layout| layout.destination);
        assert!(picked != seeded && libm::hypot(kept[0] - picked[0], kept[1] - picked[1]) < 4.0);
    }
    let lost = DriveSettings { destination: Some([1e9, f64::NAN]), ..settings(0) };
    assert!(Drive::new(&GRID, &lost, 0, Assist::Guarded).err().unwrap().to_string().contains("cannot be reached"));
}
