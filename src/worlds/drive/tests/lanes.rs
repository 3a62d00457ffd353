use serde_json::json;

use super::{GRID, Ride};
use crate::citymap::Pose;
use crate::sim::{Effects, World};
use crate::worlds::drive::car::DriveMove;
use crate::worlds::drive::decide::{DriveRisk, DriveSituation};
use crate::worlds::drive::referee::{Referee, Sighting};
use crate::worlds::drive::state::Drive;

fn changing_whenever_it_can(situation: &DriveSituation) -> DriveMove {
    situation.offered().map(|option| option.id).find(|kind| kind.changes_lane()).unwrap_or_else(|| situation.by_rules())
}

#[test]
fn a_driver_who_weaves_through_a_crowd_takes_only_safe_gaps_and_still_has_a_route() {
    let (mut changes, mut refused) = (0, 0);
    for seed in 0..8 {
        let mut ride = Ride::guarded(&GRID, 300, seed);
        let weave = |situation: &DriveSituation| {
            refused += situation.options.iter().filter(|o| o.risk == Some(DriveRisk::CutsIn) && !o.offered).count();
            changing_whenever_it_can(situation)
        };
        ride.until(100, weave, |_| false);
        ride.drive.car.trip.deadline_s = f64::MAX;
        let drive = ride.finish(DriveSituation::by_rules);
        assert!(drive.score().success, "seed {seed}: {}", drive.score().metrics.text());
        changes += drive.car.referee.lane_changes;
    }
    assert!(changes >= 5 && refused > 0, "{changes} changes, {refused} refused");
}

#[test]
fn traffic_changes_lane_to_pass_a_car_that_is_parked_on_an_avenue() {
    let on_avenue = |drive: &Drive| {
        let section = drive.car.trip.course.section(drive.car.on_course.along_m);
        GRID.map[section.lane].left.is_some() && (60.0..75.0).contains(&(drive.car.on_course.along_m - section.start_m))
    };
    let mut ride = (0..).map(|seed| Ride::guarded(&GRID, 200, seed)).find(|ride| on_avenue(&ride.drive)).unwrap();
    ride.command(json!({ "type": "set_autopilot", "on": false })).unwrap();
    let (own, mut came_from_behind, mut passed) = (ride.drive.car.vehicle.pose, Vec::new(), 0);
    ride.until(400, DriveSituation::by_rules, |drive| {
        for car in drive.car.cars_within(&drive.scene, 50.0) {
            let from_own = drive.scene.traffic.pose(car).position - own.position;
            let (ahead_m, aside_m) = (from_own.dot(&own.direction), from_own.perp(&own.direction).abs());
            if ahead_m < 0.0 && aside_m < 0.5 && !came_from_behind.contains(&car) {
                came_from_behind.push(car);
            } else if ahead_m > 5.0 && came_from_behind.contains(&car) {
                came_from_behind.retain(|&other| other != car);
                passed += 1;
            }
        }
        false
    });
    assert!(passed > 0);
    assert_eq!(ride.drive.car.referee.counters.collisions, 0);
}

#[test]
fn the_referee_tells_a_change_of_lane_with_room_from_cutting_in() {
    let map = &GRID.map;
    let (from, to) = map.drivable_lanes().iter().find_map(|&lane| Some((lane, map[lane].left?))).unwrap();
    let judge = |behind_m: f64, their_mps: f64| {
        let (mut referee, mut effects) = (Referee::new(map, from, map[from].path.pose_at(49.0)), Effects::default());
        let pose = map[to].path.pose_at(50.0);
        referee.look(map, Sighting { pose, speed_mps: 8.0 }, 0.1, &mut effects);
        let other = Pose { position: pose.position - pose.direction * behind_m, ..pose };
        referee.judge_lane_change(map, [Sighting { pose: other, speed_mps: their_mps }].into_iter(), &mut effects);
        (referee.lane_changes, referee.counters.unsafe_lane_changes)
    };
    assert_eq!([judge(14.0, 8.0), judge(6.0, 8.0), judge(14.0, 14.0)], [(1, 0), (1, 1), (1, 1)]);
}
