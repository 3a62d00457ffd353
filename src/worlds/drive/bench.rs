//! Times traffic alone.

use cpu_time::ThreadTime;
use serde::Serialize;

use super::audit::{TrafficReport, audit};
use super::city::City;
use super::people::People;
use super::traffic::{STEP_S, Traffic};
use super::weather::{Conditions, DriveWeather};
use crate::citymap::CityMap;

#[derive(Debug, Serialize)]
pub struct TrafficBench {
    #[serde(flatten)]
    pub report: TrafficReport,
    pub step_s: f64,
    pub sim_seconds_per_cpu_second: f64,
}

/// Runs the same traffic twice: once against the clock, and once under the audit, whose checks cost more than the cars.
pub fn bench_traffic(map: CityMap, [cars, cyclists, pedestrians]: [u32; 3], seconds: u32, seed: u64) -> TrafficBench {
    let city = City::new(map);
    let traffic = Traffic::new(&city, [cars, cyclists], Conditions::of(DriveWeather::Dry), seed, None);
    let people = People::new(&city, pedestrians, seed, &[]);
    let (mut timed, mut walking, started) = (traffic.clone(), people.clone(), ThreadTime::now());
    while timed.time_s() < f64::from(seconds) {
        timed.step(&city, None);
        walking.step(&city, &mut timed);
    }
    let sim_seconds_per_cpu_second = (f64::from(seconds) / started.elapsed().as_secs_f64()).round();
    TrafficBench { report: audit(&city, traffic, people, seconds), step_s: STEP_S, sim_seconds_per_cpu_second }
}
