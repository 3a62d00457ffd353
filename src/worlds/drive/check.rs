//! What `jevsim map check` finds out about a city.

use std::sync::Arc;

use super::audit::{STUCK_S, audit};
use super::car::first_routes;
use super::city::City;
use super::decide::{DriveSituation, is_due};
use super::people::People;
use super::scene::too_small_notice;
use super::settings::DriveSettings;
use super::state::Drive;
use super::traffic::Traffic;
use super::view::failure_of;
use super::weather::Conditions;
use crate::citymap::{LanePosition, Vec2};
use crate::input::{Problem, one_line};
use crate::sim::{Assist, Effects, Json, MAX_SIM_SECONDS, MapCheck, rounded_point};

/// Traffic runs alone for this long.
const CHECK_S: u32 = 600;
/// Rules drives the trips of this many seeds, from 0.
const TRIPS: u64 = 10;

pub fn check_city(city: &Arc<City>, settings: &DriveSettings) -> MapCheck {
    let traffic = Traffic::new(city, [settings.cars, settings.cyclists], Conditions::of(settings.weather), 0, None);
    let report = audit(city, traffic, People::new(city, settings.pedestrians, 0, &[]), CHECK_S);
    let (mut problems, mut warnings) = (Vec::new(), Vec::from_iter(too_small_notice(city, settings.cars)));
    if let Some(point) = report.first_collision_at {
        problems.push(format!("traffic has {} collisions, the first {}", report.collisions, whereabouts(city, point)));
    }
    if let Some(point) = report.first_stuck_at {
        let (stuck, place) = (report.stuck_cars + report.stuck_people, whereabouts(city, point));
        problems.push(format!("{stuck} cars or people do not move for {STUCK_S} s, the first {place}; try fewer cars"));
    }
    let drives: Result<Vec<Drive>, Problem> = (0..TRIPS).map(|seed| drive_by_rules(city, settings, seed)).collect();
    problems.extend(drives.as_ref().err().map(Problem::to_string));
    let drives = drives.unwrap_or_default();
    for Drive { scene, car, seed, .. } in &drives {
        if !car.arrived {
            let place = whereabouts(city, rounded_point(car.vehicle.pose.position));
            let what = if car.standing_s() > STUCK_S { "got stuck" } else { "ran out of time" };
            problems.push(format!("on the trip of seed {seed}, Rules {what} {place}"));
        } else if let Some(failure) = failure_of(scene, car) {
            warnings.push(format!("On the trip of seed {seed}, Rules {failure}."));
        }
    }
    let mut figures = Json::of(&report).value().as_object().cloned().unwrap_or_default();
    figures.insert("trips".into(), drives.len().into());
    figures.insert("trips_arrived".into(), drives.iter().filter(|drive| drive.car.arrived).count().into());
    figures.insert("warnings".into(), warnings.into());
    MapCheck { problems, figures }
}

/// A whole trip, with each answer landing at once.
fn drive_by_rules(city: &Arc<City>, settings: &DriveSettings, seed: u64) -> Result<Drive, Problem> {
    let mut drive =
        Drive::at_start(city.clone(), *settings, seed, Assist::Guarded, first_routes(city, seed, None, None)?);
    let (mut unheard, mut steps_since_asked) = (Effects::default(), 0);
    while drive.car.ending(&drive.scene).is_none() && drive.scene.time_s() < f64::from(MAX_SIM_SECONDS) {
        if is_due(&drive.scene, &drive.car, steps_since_asked) {
            let situation = DriveSituation::observe(&drive.scene, &drive.car);
            // A move that is held starts a more careful one.
            let _ = drive.take_answer(&situation, situation.by_rules(), &mut unheard);
            steps_since_asked = 0;
        }
        drive.take_step(&mut unheard);
        steps_since_asked += 1;
    }
    Ok(drive)
}

/// A place in words that let a user find it, in the preview and in OpenStreetMap.
fn whereabouts(city: &City, [x, y]: [f64; 2]) -> String {
    let street = city.map.snap(Vec2::new(x, y), f64::INFINITY).map(|LanePosition { lane, .. }| {
        let way = Some(city.map[city.map[lane].road].osm_way).filter(|&way| way > 0);
        let way = way.map(|way| format!(" (way/{way})")).unwrap_or_default();
        format!(", on {}{way}", one_line(city.street_in_words(lane), 60))
    });
    format!("at x = {x}, y = {y}{}", street.unwrap_or_default())
}
