use super::{GRID, HELSINKI, Ride, at_random, full_city, settings, successes};
use crate::sim::{Assist, Reading, Readings, Wording, World};
use crate::worlds::drive::car::{DriveMove, DriveReason};
use crate::worlds::drive::decide::{DriveRisk, DriveSituation, MAX_STYLE_CHARS};
use crate::worlds::drive::settings::DriveSettings;
use crate::worlds::drive::state::Drive;
use crate::worlds::drive::weather::DriveWeather;

fn wording() -> Wording {
    Wording::parse(Drive::INFO.wording.as_bytes()).unwrap()
}

/// The first situation on any of a few trips that is `wanted`, with the ride that is in it.
fn find(assist: Assist, wanted: impl Fn(&DriveSituation) -> bool) -> (Ride, DriveSituation) {
    let found = (0..20).find_map(|seed| {
        let mut ride = Ride::new(&GRID, settings(0), seed, assist);
        ride.until(200, DriveSituation::by_rules, |d| d.scene.steps % 6 == 0 && wanted(&d.situation())).then_some(ride)
    });
    let ride = found.unwrap();
    let situation = ride.drive.situation();
    (ride, situation)
}

fn nearing_red(situation: &DriveSituation) -> bool {
    let junction = situation.junction.as_ref();
    junction.is_some_and(|j| j.wait_for == Some(DriveReason::RedLight) && j.line_m < 20.0) && situation.speed_mps > 7.0
}

#[test]
fn rules_arrives_in_comfort_and_random_mostly_does_not_arrive() {
    for city in [&*GRID, &*HELSINKI] {
        let (mut rules_passes, mut random_passes) = (0, 0);
        for seed in 0..10 {
            let ride = Ride::guarded(city, 40, seed);
            assert!((345.0..=1405.0).contains(&ride.drive.car.trip.length_m));
            let drive = ride.finish(DriveSituation::by_rules);
            assert!(drive.car.referee.uncomfortable_s < 0.03 * drive.scene.time_s());
            rules_passes += u32::from(drive.score().success);
        }
        for seed in 0..4 {
            let drive = Ride::guarded(city, 40, seed).finish(at_random(seed));
            assert_eq!(drive.car.referee.counters.collisions, 0);
            random_passes += u32::from(drive.score().success);
        }
        assert!(rules_passes == 10 && random_passes <= 1, "{rules_passes} and {random_passes}");
    }
}

#[test]
fn rules_arrives_in_every_weather_and_snow_slows_it() {
    for weather in [DriveWeather::Rain, DriveWeather::Fog, DriveWeather::Snow] {
        assert_eq!(successes(&HELSINKI, DriveSettings { weather, ..settings(40) }, 3), 3, "{weather:?}");
    }
    let top_speed_mps = |weather| {
        let mut top_mps: f64 = 0.0;
        Ride::new(&GRID, DriveSettings { weather, ..settings(0) }, 0, Assist::Guarded).finish(|situation| {
            top_mps = top_mps.max(situation.speed_mps / situation.limit_mps);
            situation.by_rules()
        });
        top_mps
    };
    assert!(top_speed_mps(DriveWeather::Dry) > 0.97 && top_speed_mps(DriveWeather::Snow) < 0.64);
}

#[test]
fn before_a_red_light_guarded_rejects_what_open_offers_with_its_consequence() {
    for assist in [Assist::Guarded, Assist::Open] {
        let (_, situation) = find(assist, nearing_red);
        let drive_on = situation.options.iter().find(|option| option.id == DriveMove::KeepLaneTarget).unwrap();
        assert_eq!((drive_on.risk, drive_on.offered), (Some(DriveRisk::RunsRed), assist == Assist::Open));
        assert_eq!(situation.by_rules(), DriveMove::StopAtLine);
        let vector = &Drive::prompt(&situation, &wording(), "").questions["vector"];
        assert!(vector.instructions.contains("A red light is ahead") && !vector.instructions.contains("sign"));
        let warned = vector.options.get("keep_lane_target").map(|text| text.contains("runs the red light"));
        assert_eq!(warned, (assist == Assist::Open).then_some(true));
    }
}

#[test]
fn a_pick_that_has_become_unsafe_is_held_and_the_car_slows() {
    let (Ride { mut drive, mut effects, .. }, situation) = find(Assist::Guarded, nearing_red);
    let held = drive.apply(&situation, "keep_lane_hold", None, &mut effects);
    assert_eq!(held.unwrap_err(), "by now it runs the red light");
    (0..300).for_each(|_| drive.step(&mut effects));
    assert_eq!((drive.car.vehicle.speed_mps, drive.car.referee.counters.red_lights), (0.0, 0));
}

#[test]
fn waiting_at_a_red_light_leaves_one_option_so_no_model_is_asked() {
    let (_, situation) = find(Assist::Guarded, |s| s.standing_s > 1.0 && s.target_reason == DriveReason::RedLight);
    assert_eq!(situation.offered().map(|option| option.id).collect::<Vec<_>>(), [DriveMove::KeepLaneStop]);
}

#[test]
fn questions_come_every_250_ms_near_a_junction_and_every_650_ms_on_the_open_road() {
    let first_asks_after = |ride: Ride| (1..).find(|&steps| ride.drive.wants_decision(steps)).unwrap();
    assert_eq!(first_asks_after(find(Assist::Guarded, nearing_red).0), 8);
    let mut ride = Ride::guarded(&GRID, 0, 0);
    assert!(ride.until(100, DriveSituation::by_rules, |drive| drive.car.vehicle.speed_mps > 5.0
        && !drive.car.is_near_anything(&drive.scene)));
    assert_eq!(first_asks_after(ride), 20);
}

#[test]
fn motion_stop_overrules_a_manoeuvre_but_not_a_broken_reply() {
    let (_, situation) = find(Assist::Guarded, nearing_red);
    let resolve = |motion: &str, vector: &str| {
        let reading =
            |choice: &str| Reading::Choice { choice: choice.into(), probabilities: [].into(), confidence: 1.0 };
        Drive::resolve(
            &situation,
            &Readings::from([("motion".into(), reading(motion)), ("vector".into(), reading(vector))]),
        )
    };
    assert_eq!(resolve("drive", "stop_at_line").unwrap(), "stop_at_line");
    assert_eq!(resolve("stop", "stop_at_line").unwrap(), "keep_lane_stop");
    assert_eq!(resolve("stop", "hard_brake").unwrap(), "hard_brake");
    assert_eq!(resolve("stop", "fly").unwrap(), "fly");
}

fn crowd(cars: u32) -> DriveSettings {
    DriveSettings { cars, pedestrians: 300, cyclists: 60, ..full_city(DriveWeather::Dry) }
}

/// The estimate of `docs/drive.md`.
fn tokens(body: &str) -> usize {
    let ascii = body.chars().filter(char::is_ascii).count();
    260 + (ascii * 2).div_ceil(7) + body.chars().count() - ascii
}

#[test]
fn every_request_is_whole_sentences_within_1800_tokens_even_with_the_longest_style_and_names() {
    let (wording, style, mut most) = (wording(), "慎".repeat(MAX_STYLE_CHARS), 0);
    for seed in 0..4 {
        let mut random = at_random(seed);
        Ride::new(&HELSINKI, crowd(300), seed, Assist::Open).finish(|situation| {
            let mut worst = DriveSituation { street: "通".repeat(120), ..situation.clone() };
            worst.next_turn.iter_mut().for_each(|turn| turn.street = worst.street.clone());
            let body = crate::sim::Json::of(&Drive::prompt(&worst, &wording, &style).without_settled_questions());
            let gaps = ["  ", " .", " ,", "\"\"", " \"", "\" "];
            assert!(!gaps.iter().any(|gap| body.text().contains(gap)), "a text is missing: {}", body.text());
            assert!(situation.options.len() <= 16);
            most = most.max(tokens(body.text()));
            if seed < 3 { situation.by_rules() } else { random(situation) }
        });
    }
    assert!((1200..=1800).contains(&most), "{most}");
}

#[test]
fn a_frame_stays_under_4_kb_in_a_crowd() {
    let mut ride = Ride::guarded(&HELSINKI, 2000, 0);
    let mut among_people = Ride::new(&HELSINKI, crowd(2000), 0, Assist::Guarded);
    for ride in [&mut ride, &mut among_people] {
        ride.wait(5);
        let frame = serde_json::to_string(&ride.drive.frame()).unwrap();
        assert!(ride.drive.layout().cars > 250 && frame.len() < 3850, "{}", frame.len());
    }
    assert!(among_people.drive.frame().people.len() > 20);
}

#[test]
fn the_timetable_that_a_page_gets_shows_the_lights_that_bind_the_cars() {
    let (map, scenery) = (&HELSINKI.map, Drive::scenery(&HELSINKI));
    let signals: Vec<_> =
        map.roads.iter().zip(&scenery.roads).filter_map(|(road, shown)| Some((road, shown.signal.as_ref()?))).collect();
    assert!(signals.len() > 20);
    for (road, shown) in signals {
        for time_s in (0..200).map(|second| f64::from(second) + 0.005) {
            let into_s = (time_s + shown.offset_s) % shown.cycle_s;
            let light =
                [shown.green_s, shown.green_s + shown.yellow_s].iter().filter(|&&end_s| into_s >= end_s).count();
            assert_eq!(map.signal(road.lanes[0], time_s).unwrap().light as usize, light);
        }
    }
}
