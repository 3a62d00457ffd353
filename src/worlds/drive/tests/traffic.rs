use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;

use super::{GRID, HELSINKI, Ride, full_city, load, settings, watch};
use crate::citymap::{LaneId, Light, Pose, RoadId, TrafficControl, Vec2, import};
use crate::sim::World;
use crate::worlds::drive::audit::audit;
use crate::worlds::drive::body::{HALF_LENGTH_M, touch};
use crate::worlds::drive::city::City;
use crate::worlds::drive::people::People;
use crate::worlds::drive::settings::DriveSettings;
use crate::worlds::drive::state::Drive;
use crate::worlds::drive::traffic::Traffic;
use crate::worlds::drive::weather::{Conditions, DriveWeather};

fn traffic(city: &City, cars: u32, weather: DriveWeather, seed: u64) -> Traffic {
    Traffic::new(city, [cars, 0], Conditions::of(weather), seed, None)
}

#[test]
fn an_hour_on_each_bundled_map_has_no_collision_and_nobody_stuck() {
    for city in [&*GRID, &*HELSINKI] {
        let report = watch(city, full_city(DriveWeather::Dry), 1, 3600);
        assert_eq!((report.cars, report.cyclists, report.pedestrians), (40, 10, 30));
        assert_eq!((report.collisions, report.stuck_cars, report.stuck_people), (0, 0, 0), "{report:?}");
        assert!(report.mean_speed_mps > 4.0, "{report:?}");
    }
}

#[test]
fn a_full_city_has_no_collision_on_snow_or_in_the_dry() {
    let speeds_mps = [DriveWeather::Dry, DriveWeather::Snow].map(|weather| {
        let report = watch(
            &HELSINKI,
            DriveSettings { cars: 2000, pedestrians: 300, cyclists: 60, ..full_city(weather) },
            2,
            240,
        );
        assert!(report.cars > 250 && report.collisions == 0, "{report:?}");
        report.mean_speed_mps
    });
    assert!(speeds_mps[1] < 0.85 * speeds_mps[0], "{speeds_mps:?}");
}

#[test]
fn the_audit_sees_a_car_that_is_kept_from_moving_and_one_that_is_run_into() {
    let mut held = traffic(&GRID, 40, DriveWeather::Dry, 0);
    held.strand(1);
    let nobody = People::new(&GRID, 0, 0, &[]);
    assert!(audit(&GRID, held, nobody.clone(), 150).stuck_cars >= 1);
    let mut slippery = Conditions::of(DriveWeather::Dry);
    slippery.hardest_braking_mps2 = 0.3;
    assert!(audit(&GRID, Traffic::new(&GRID, [300, 0], slippery, 0, None), nobody, 60).collisions > 0);
}

/// Watches noses cross the lines of the map, as a bystander would.
#[test]
fn traffic_runs_no_red_light_and_stops_at_every_sign() {
    let (city, map) = (&**GRID, &GRID.map);
    let controlled =
        |lane: &&LaneId| !matches!(map[map[**lane].road].control, TrafficControl::Free | TrafficControl::GiveWay);
    let lines: Vec<(LaneId, Pose)> =
        map.drivable_lanes().iter().filter(controlled).map(|&l| (l, map[l].path.end())).collect();
    let mut traffic = traffic(city, 60, DriveWeather::Dry, 3);
    let nose = |pose: &Pose| pose.position + pose.direction * HALF_LENGTH_M;
    let (mut stood_at, mut signals, mut signs) = (vec![Vec2::repeat(f64::MAX); 61], 0, 0);
    for _ in 0..3000 {
        let before: Vec<Vec2> = traffic.ids().map(|car| nose(traffic.pose(car))).collect();
        traffic.step(city, None);
        traffic.locate(city);
        for (car, from) in traffic.ids().zip(before) {
            let to = nose(traffic.pose(car));
            if traffic.motion(car).speed_mps < 0.1 {
                stood_at[car] = to;
            }
            let crosses = |line: &Pose| {
                let past = |point: Vec2| (point - line.position).dot(&line.direction) > 0.0;
                (to - line.position).norm_squared() < 4.0 && !past(from) && past(to)
            };
            for (lane, line) in lines.iter().filter(|(_, line)| crosses(line)) {
                if let Some(signal) = map.signal(*lane, traffic.time_s()) {
                    assert_ne!(signal.light, Light::Red, "car {car} at {}", traffic.time_s());
                    signals += 1;
                } else {
                    assert!((stood_at[car] - line.position).norm() < 6.0, "car {car} at {}", traffic.time_s());
                    signs += 1;
                }
            }
        }
    }
    assert!(signals > 50 && signs > 50, "{signals} signals and {signs} signs");
}

#[test]
fn traffic_queues_behind_a_car_that_is_parked_askew_and_never_hits_it() {
    let mut queues = 0;
    for seed in 0..6 {
        let mut ride = Ride::guarded(&GRID, 200, seed);
        ride.command(json!({ "type": "drive", "throttle": 1, "steer": 0.6 })).unwrap();
        ride.wait(1);
        ride.command(json!({ "type": "drive", "throttle": 0, "steer": 0, "brake": true })).unwrap();
        ride.wait(120);
        assert_eq!(ride.drive.car.referee.counters.collisions, 0, "seed {seed}");
        let waits = |car: usize| ride.drive.scene.traffic.motion(car).speed_mps < 0.1;
        queues += usize::from(ride.drive.car.cars_within(&ride.drive.scene, 9.0).any(waits));
    }
    assert!(queues >= 3, "{queues}");
}

#[test]
fn a_small_map_gets_fewer_cars_and_says_so() {
    let block: Arc<City> = load(&import::generate_grid("1x1".parse().unwrap(), None).unwrap().pack);
    let layout = Ride::guarded(&block, 40, 0).drive.layout();
    assert!((1..40).contains(&layout.cars));
    assert!(layout.notice.unwrap().contains(&format!("room for {} other cars", layout.cars)));
    let check = Drive::check_map(&block, &settings(40));
    assert_eq!((check.problems.len(), &check.figures["cars"]), (0, &json!(layout.cars)));
    assert_eq!(check.figures["warnings"].as_array().unwrap().len(), 1);
}

#[test]
fn bodies_touch_by_their_rectangles_and_only_on_one_level() {
    let at = |x, y, z, direction| Pose { position: Vec2::new(x, y), z, direction };
    let car = at(0.0, 0.0, 0.0, Vec2::x());
    for (other, touches) in [
        (at(4.4, 0.0, 0.0, Vec2::x()), true),
        (at(4.6, 0.0, 0.0, Vec2::x()), false),
        (at(0.0, 1.8, 0.0, -Vec2::x()), true),
        (at(0.0, 2.0, 0.0, -Vec2::x()), false),
        (at(3.1, 3.1, 0.0, Vec2::y()), true),
        (at(3.3, 3.1, 0.0, Vec2::y()), false),
        (at(0.0, 0.0, 5.0, Vec2::y()), false),
    ] {
        assert_eq!((touch(&car, &other, 0.0), touch(&other, &car, 0.0)), (touches, touches), "{other:?}");
    }
}

/// Bans every third way of driving three roads in a row, and watches which roads the cars take.
#[test]
fn traffic_obeys_bans_that_span_several_roads() {
    let map = &GRID.map;
    let road = |lane: LaneId| map[lane].road;
    let runs = map.connectors.iter().flat_map(|first| {
        map[first.to].exits.iter().map(move |&second| vec![road(first.from), road(first.to), road(map[second].to)])
    });
    let banned: Vec<Vec<RoadId>> = runs.collect::<BTreeSet<_>>().into_iter().step_by(3).collect();
    let breaches = |city: &City| {
        let mut traffic = traffic(city, 40, DriveWeather::Dry, 0);
        let mut driven = vec![Vec::new(); traffic.ids().end];
        for _ in 0..3000 {
            traffic.step(city, None);
            traffic.ids().for_each(|car| driven[car].push(road(traffic.place_on_lane(car).lane)));
        }
        driven.iter_mut().for_each(Vec::dedup);
        assert!(driven.iter().map(Vec::len).sum::<usize>() > 300);
        driven.iter().flat_map(|roads| roads.windows(3)).filter(|run| banned.iter().any(|ban| ban == run)).count()
    };
    let mut data = crate::citymap::MapData::clone(map);
    data.banned_runs = banned.clone();
    assert!(breaches(&GRID) > 30);
    assert_eq!(breaches(&load(&data.to_pack())), 0);
}

#[test]
fn a_map_check_drives_trips_and_says_where_one_got_stuck() {
    let check = Drive::check_map(&GRID, &settings(10));
    assert_eq!((check.problems.len(), &check.figures["trips_arrived"]), (0, &json!(10)));

    // Every light stays red for longer than a run may last.
    let mut data = crate::citymap::MapData::clone(&GRID.map);
    for plan in data.junctions.iter_mut().filter_map(|junction| junction.signals.as_mut()) {
        plan.phases.extend([crate::citymap::Phase { green_s: 300.0, yellow_s: 300.0, all_red_s: 300.0 }; 3]);
    }
    let problems = Drive::check_map(&load(&data.to_pack()), &settings(0)).problems;
    assert!(problems.iter().any(|problem| problem.contains("Rules got stuck at x = ")), "{problems:?}");
}
