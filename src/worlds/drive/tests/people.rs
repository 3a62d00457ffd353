use serde_json::json;

use super::{GRID, HELSINKI, Ride, always, full_city, settings};
use crate::citymap::Building;
use crate::citymap::{Light, Pose};
use crate::sim::{Assist, World};
use crate::worlds::drive::body::touches_building;
use crate::worlds::drive::car::DriveMove;
use crate::worlds::drive::decide::DriveSituation;
use crate::worlds::drive::people::People;
use crate::worlds::drive::referee::DriveCounters;
use crate::worlds::drive::settings::DriveSettings;
use crate::worlds::drive::state::Drive;
use crate::worlds::drive::traffic::Traffic;
use crate::worlds::drive::weather::{Conditions, DriveWeather};

fn total(drives: &[Drive], counter: impl Fn(&DriveCounters) -> u32) -> u32 {
    drives.iter().map(|drive| counter(&drive.car.referee.counters)).sum()
}

fn busy(weather: DriveWeather) -> DriveSettings {
    DriveSettings { cars: 10, pedestrians: 150, cyclists: 80, ..full_city(weather) }
}

#[test]
fn rules_yields_to_people_and_passes_cyclists_with_room_in_every_weather() {
    let (mut drives, mut passes) = (Vec::new(), 0);
    for (seed, weather) in (0..).zip([DriveWeather::Dry, DriveWeather::Rain, DriveWeather::Fog, DriveWeather::Snow]) {
        for city in [&*GRID, &*HELSINKI] {
            drives.push(Ride::new(city, busy(weather), seed, Assist::Open).finish(|situation| {
                passes += u32::from(situation.by_rules() == DriveMove::PassCyclist);
                situation.by_rules()
            }));
        }
    }
    assert_eq!(total(&drives, |c| c.collisions + c.yield_failures + c.close_passes), 0);
    assert!(total(&drives, |c| c.pedestrian_yields) > 5 && passes > 20, "{passes}");
}

#[test]
fn a_driver_who_ignores_people_is_counted_and_a_hit_halves_the_score() {
    let heedless = |situation: &DriveSituation| match situation.stop_with {
        Some(DriveMove::StopAtLine | DriveMove::StopAtDestination | DriveMove::GiveWay) => situation.by_rules(),
        _ => always(DriveMove::KeepLaneTarget)(situation),
    };
    let settings = DriveSettings { cars: 0, pedestrians: 400, ..busy(DriveWeather::Dry) };
    let drives: Vec<Drive> =
        (0..8).map(|seed| Ride::new(&GRID, settings, seed, Assist::Open).finish(heedless)).collect();
    let faults = [
        total(&drives, |c| c.pedestrians_hit),
        total(&drives, |c| c.yield_failures),
        total(&drives, |c| c.close_passes),
    ];
    assert!(faults.iter().all(|&count| count > 0), "{faults:?}");
    for drive in drives.iter().filter(|drive| drive.car.referee.counters.pedestrians_hit > 0) {
        assert!(drive.score().points <= 50.0 && !drive.score().success);
    }
}

#[test]
fn ramming_a_cyclist_or_a_parked_car_is_a_collision() {
    let cyclists = DriveSettings { cyclists: 100, ..settings(0) };
    let hurry = |seed| Ride::new(&GRID, cyclists, seed, Assist::Open).finish(always(DriveMove::KeepLaneFast));
    assert!(total(&(0..4).map(hurry).collect::<Vec<_>>(), |c| c.cyclists_hit) > 0);

    let swerve = |seed| {
        let mut ride = Ride::new(&GRID, DriveSettings { parked_percent: 100, ..settings(0) }, seed, Assist::Open);
        ride.command(json!({ "type": "drive", "throttle": 0.5, "steer": -0.2 })).unwrap();
        ride.until(6, DriveSituation::by_rules, |drive| drive.car.referee.counters.collisions > 0)
            && ride.drive.car.referee.buildings_hit == 0
    };
    assert!((0..8).any(swerve));
}

/// Watches people step off the kerb in front of a light, as a bystander would.
#[test]
fn people_cross_at_a_signal_only_while_its_traffic_has_red() {
    let (city, map) = (&**GRID, &GRID.map);
    let mut traffic = Traffic::new(city, [0, 0], Conditions::of(DriveWeather::Dry), 0, None);
    let mut people = People::new(city, 200, 0, &[]);
    let signalled = map.lane_ids().filter(|&lane| map.signal(lane, 0.0).is_some());
    let lines: Vec<_> = signalled.map(|lane| (lane, map[lane].path.pose_at(map[lane].path.length_m() + 1.8))).collect();
    let (mut crossings, mut waited_until_s) = (0, [0.0; 200]);
    for _ in 0..3000 {
        traffic.step(city, None);
        for (pedestrian, until_s) in people.pedestrians.iter().zip(&mut waited_until_s) {
            if pedestrian.is_waiting() {
                *until_s = traffic.time_s();
            }
            for (lane, _) in
                lines.iter().filter(|(_, line)| (line.position - pedestrian.pose.position).norm_squared() < 0.1)
            {
                assert_eq!(map.signal(*lane, *until_s).unwrap().light, Light::Red);
                crossings += 1;
            }
        }
        people.step(city, &mut traffic);
    }
    assert!(crossings > 100, "{crossings}");
}

#[test]
fn parked_cars_and_walls_hide_what_is_behind_them() {
    let van = GRID.streets().bays.iter().find(|bay| bay.is_van).unwrap().pose;
    let beside = |left_m: f64| Pose { position: van.beside(left_m).xy(), ..van };
    for (parked_percent, is_seen) in [(0, true), (1, false)] {
        let mut drive =
            Drive::new(&GRID, &DriveSettings { parked_percent, ..settings(0) }, 0, Assist::Guarded).unwrap();
        drive.car.vehicle.pose = beside(3.5);
        assert_eq!(drive.car.sees(&drive.scene, &beside(-1.5)), is_seen);
        let ahead = |ahead_m: f64| Pose { position: drive.car.vehicle.pose.position + van.direction * ahead_m, ..van };
        assert!(drive.car.sees(&drive.scene, &ahead(79.0)) && !drive.car.sees(&drive.scene, &ahead(81.0)));
        let is_near = |house: &&Building| (house.footprint.outline.0[0] - van.position).norm() < 30.0;
        let house = GRID.map.buildings.iter().find(is_near).unwrap();
        let indoors =
            house.footprint.outline.0.iter().sum::<crate::citymap::Vec2>() / house.footprint.outline.0.len() as f64;
        assert!(!drive.car.sees(&drive.scene, &Pose { position: indoors, ..van }));
    }
}

#[test]
fn nobody_parks_on_a_road_or_in_a_building() {
    let (map, bays, mut tracks) = (&HELSINKI.map, &HELSINKI.streets().bays, Vec::new());
    assert!(bays.len() > 200);
    for bay in bays {
        map.tracks_near(bay.pose.position, 2.8, &mut tracks);
        tracks.retain(|(track, on_track)| map.path(*track).pose_at(on_track.along_m).z.abs() < 2.5);
        assert!(tracks.is_empty() && !touches_building(map, &bay.pose), "{:?}", bay.pose);
    }
}
