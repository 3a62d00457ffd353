//! What `jevsim map check` finds out about a city.

use super::audit::{STUCK_S, audit};
use super::car::{NO_TRIP, seeded_route};
use super::city::City;
use super::people::People;
use super::scene::too_small_notice;
use super::settings::DriveSettings;
use super::traffic::Traffic;
use super::weather::Conditions;
use crate::sim::{Json, MapCheck};

const CHECK_S: u32 = 600;

pub fn check_city(city: &City, settings: &DriveSettings) -> MapCheck {
    let traffic = Traffic::new(city, [settings.cars, settings.cyclists], Conditions::of(settings.weather), 0, None);
    let report = audit(city, traffic, People::new(city, settings.pedestrians, 0, &[]), CHECK_S);
    let mut problems = Vec::new();
    if let Some([x, y]) = report.first_collision_at {
        problems.push(format!("traffic has {} collisions, the first at x = {x}, y = {y}", report.collisions));
    }
    if let Some([x, y]) = report.first_stuck_at {
        let stuck = report.stuck_cars + report.stuck_people;
        problems.push(format!(
            "{stuck} cars or people do not move for {STUCK_S} s, the first at x = {x}, y = {y}; try fewer cars"
        ));
    }
    if seeded_route(city, 0).is_none() {
        problems.push(NO_TRIP.into());
    }
    let mut figures = Json::of(&report).value().as_object().cloned().unwrap_or_default();
    figures.insert("warnings".into(), too_small_notice(city, settings.cars).into_iter().collect());
    MapCheck { problems, figures }
}
