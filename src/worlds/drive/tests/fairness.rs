//! Nobody is blamed for what no move could have avoided, and everybody for what one could.

use super::{GRID, HELSINKI, Ride, always, full_city, load, settings};
use crate::citymap::Light;
use crate::sim::Assist;
use crate::worlds::drive::car::DriveMove;
use crate::worlds::drive::decide::DriveSituation;
use crate::worlds::drive::referee::DriveCounters;
use crate::worlds::drive::scene::Scene;
use crate::worlds::drive::settings::DriveSettings;
use crate::worlds::drive::state::Drive;
use crate::worlds::drive::weather::DriveWeather;

/// A drive on which somebody runs out from behind a van when that is `ahead_m` before the car's middle.
fn ambush(ahead_m: f64, latency_steps: u32) -> Ride {
    let blind_spot = |drive: &Drive| {
        let section = drive.car.trip.course.section(drive.car.on_course.along_m);
        let from = GRID.streets().blind_spot(section.lane)?;
        let crossing = GRID.streets().passages[from.passage].path.points()[1].xy();
        let left_m =
            section.start_m + GRID.map[section.lane].path.project(crossing).along_m - drive.car.on_course.along_m;
        (drive.car.vehicle.speed_mps > 8.0 && (ahead_m..ahead_m + 0.5).contains(&left_m)).then_some(from)
    };
    let ride = (0..20).find_map(|seed| {
        let mut ride = Ride { latency_steps, ..Ride::new(&GRID, settings(0), seed, Assist::Open) };
        ride.until(200, DriveSituation::by_rules, |drive| blind_spot(drive).is_some()).then_some(ride)
    });
    let mut ride = ride.unwrap();
    let (from, own) = (blind_spot(&ride.drive).unwrap(), ride.drive.car.vehicle.pose);
    let passage = &GRID.streets().passages[from.passage];
    let along_m = passage.path.project(own.position + own.direction * ahead_m).along_m;
    let middle_m = if from.end == 0 { along_m } else { passage.path.length_m() - along_m };
    let Scene { people, traffic, .. } = &mut ride.drive.scene;
    people.dash_out(&GRID, traffic, from, middle_m - 1.0..middle_m, passage.zone(&GRID.map).unwrap());
    ride
}

/// The collisions that count and those that do not, ten seconds after an ambush.
fn collisions(mut ride: Ride, pick: impl FnMut(&DriveSituation) -> DriveMove) -> (u32, u32) {
    ride.until(3, pick, |_| false);
    ride.wait(7);
    let referee = &ride.drive.car.referee;
    let DriveCounters { collisions, collisions_at_fault, collisions_unfair, pedestrians_hit, .. } = referee.counters;
    assert!(collisions + collisions_unfair <= 1, "{:?}", ride.effects);
    assert_eq!([collisions_at_fault, pedestrians_hit], [collisions; 2]);
    assert_eq!([referee.is_clean(), referee.penalty_factor() == 1.0], [collisions == 0; 2]);
    (collisions, collisions_unfair)
}

#[test]
fn a_collision_is_unfair_exactly_if_braking_at_once_would_not_have_avoided_it() {
    let alert = |situation: &DriveSituation| match situation.told_of.is_empty() {
        true => situation.by_rules(),
        false => always(DriveMove::HardBrake)(situation),
    };
    for latency_steps in [4, 30] {
        let verdicts = [6.0, 10.0, 14.0, 18.0, 22.0, 28.0].map(|ahead_m| {
            let mut heedless = ambush(ahead_m, latency_steps);
            let settle = |drive: &Drive| {
                drive.car.referee.counters.collisions + drive.car.referee.counters.collisions_unfair > 0
            };
            heedless.until(4, always(DriveMove::KeepLaneHold), settle);
            let DriveCounters { collisions: blamed, collisions_unfair: excused, .. } =
                heedless.drive.car.referee.counters;
            (collisions(ambush(ahead_m, latency_steps), alert), (blamed, excused))
        });
        let (avoidable, unfair) = (((0, 0), (1, 0)), ((0, 1), (0, 1)));
        assert!(verdicts.iter().all(|verdict| [avoidable, unfair].contains(verdict)), "{verdicts:?}");
        assert_eq!((verdicts[0], verdicts[5]), (unfair, avoidable));
    }
}

#[test]
fn a_brain_that_takes_over_a_second_to_answer_has_no_excuse() {
    assert_eq!(collisions(ambush(12.0, 45), DriveSituation::by_rules), (1, 0));
}

#[test]
fn a_crowd_in_snow_leaves_a_slow_brain_time_to_stop() {
    let crowd = DriveSettings { pedestrians: 300, ..full_city(DriveWeather::Snow) };
    let mut yields = 0;
    for seed in 0..4 {
        let ride = Ride { latency_steps: 30, ..Ride::new(&HELSINKI, crowd, seed, Assist::Open) };
        let counters = ride.finish(DriveSituation::by_rules).car.referee.counters;
        assert_eq!([counters.collisions, counters.collisions_unfair, counters.yield_failures], [0; 3], "seed {seed}");
        yields += counters.pedestrian_yields;
    }
    assert!(yields > 4, "{yields}");
}

#[test]
fn the_deadline_allows_for_every_red_light_on_the_way() {
    let city = load(&crate::citymap::import::generate_signal_grid(6).unwrap().pack);
    for seed in 0..8 {
        let ride = Ride::guarded(&city, 0, seed);
        let trip = &ride.drive.car.trip;
        let red_s = |lane| {
            (0..300)
                .filter_map(|second| city.map.signal(lane, second.into()))
                .filter(|signal| signal.light == Light::Red)
                .map(|signal| signal.remaining_s)
                .fold(0.0, f64::max)
        };
        let waits_s: f64 = trip.course.lines_ahead(trip.from_m).map(|section| red_s(section.lane)).sum();
        assert!(waits_s > 0.0 && trip.deadline_s > trip.routes[0].time_s + waits_s, "seed {seed}");
    }
}
