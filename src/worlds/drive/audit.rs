//! Runs a city with no ego car and judges it from poses, with none of the bookkeeping that keeps everybody apart.

use std::collections::BTreeSet;

use serde::Serialize;

use super::body::{BICYCLE, PERSON, REACH_M, Size, overlap, touch};
use super::city::City;
use super::people::People;
use super::traffic::{STEP_S, Traffic};
use crate::citymap::{Pose, Vec2};
use crate::sim::{rounded, rounded_point};

/// Anybody who has not gone `MOVED_M` in this time is stuck.
pub const STUCK_S: f64 = 120.0;
const MOVED_M: f64 = 1.0;

#[derive(Debug, Default, Serialize)]
pub struct TrafficReport {
    pub cars: usize,
    pub cyclists: usize,
    pub pedestrians: usize,
    pub sim_seconds: f64,
    pub collisions: u32,
    pub stuck_cars: usize,
    /// How many cyclists and pedestrians are stuck.
    pub stuck_people: usize,
    /// Cyclists and pedestrians are not counted in this.
    pub mean_speed_mps: f64,
    pub longest_wait_s: f64,
    pub lane_changes: u32,
    #[serde(skip)]
    pub first_collision_at: Option<[f64; 2]>,
    #[serde(skip)]
    pub first_stuck_at: Option<[f64; 2]>,
}

/// A pose, with the size of a cyclist or a pedestrian, or `None` for a car.
type Body = (Pose, Option<Size>);

fn bodies<'a>(city: &'a City, traffic: &'a Traffic, people: &'a People) -> impl Iterator<Item = Body> {
    let cars = traffic.car_ids().map(|car| (*traffic.pose(car), None));
    let cyclists = traffic.cyclist_ids().map(|id| (traffic.cyclist_pose(city, id, traffic.pose(id)), Some(BICYCLE)));
    cars.chain(cyclists).chain(people.pedestrians.iter().map(|pedestrian| (pedestrian.pose, Some(PERSON))))
}

pub fn audit(city: &City, mut traffic: Traffic, mut people: People, seconds: u32) -> TrafficReport {
    let steps = (f64::from(seconds) / STEP_S).round() as u32;
    let mut report = TrafficReport {
        cars: traffic.car_ids().len(),
        cyclists: traffic.cyclist_ids().len(),
        pedestrians: people.pedestrians.len(),
        sim_seconds: seconds.into(),
        ..TrafficReport::default()
    };
    let mut all: Vec<Body> = bodies(city, &traffic, &people).collect();
    let mut west_to_east: Vec<usize> = (0..all.len()).collect();
    let mut last_moves: Vec<(Vec2, f64)> = all.iter().map(|(pose, _)| (pose.position, 0.0)).collect();
    let (mut touching, mut stuck, mut speed_sum_mps) = (BTreeSet::new(), BTreeSet::new(), 0.0);
    for _ in 0..steps {
        traffic.step(city, None);
        traffic.locate(city);
        people.step(city, &mut traffic);
        all.clear();
        all.extend(bodies(city, &traffic, &people));
        let touched = std::mem::replace(&mut touching, touching_pairs(&all, &mut west_to_east));
        for (body, _) in touching.difference(&touched) {
            report.collisions += 1;
            report.first_collision_at.get_or_insert(rounded_point(all[*body].0.position));
        }
        for (body, ((pose, _), (place, since_s))) in all.iter().zip(&mut last_moves).enumerate() {
            if (pose.position - *place).norm() >= MOVED_M {
                (*place, *since_s) = (pose.position, traffic.time_s());
            }
            let waited_s = traffic.time_s() - *since_s;
            report.longest_wait_s = report.longest_wait_s.max(waited_s);
            if waited_s >= STUCK_S && stuck.insert(body) {
                report.first_stuck_at.get_or_insert(rounded_point(pose.position));
            }
        }
        speed_sum_mps += traffic.car_ids().map(|car| traffic.motion(car).speed_mps).sum::<f64>();
    }
    TrafficReport {
        stuck_cars: stuck.range(..report.cars).count(),
        stuck_people: stuck.range(report.cars..).count(),
        lane_changes: traffic.lane_changes,
        mean_speed_mps: rounded(speed_sum_mps / (f64::from(steps) * report.cars as f64).max(1.0)),
        longest_wait_s: rounded(report.longest_wait_s),
        ..report
    }
}

/// Pedestrians may brush past one another.
fn collide(a: &Body, b: &Body) -> bool {
    match (a, b) {
        ((a, None), (b, None)) => touch(a, b, 0.0),
        ((car, None), (other, Some(size))) | ((other, Some(size)), (car, None)) => overlap(car, other, *size, 0.0),
        ((_, Some(PERSON)), (_, Some(PERSON))) => false,
        ((a, Some(own)), (b, Some(theirs))) => {
            let between = b.position - a.position;
            let level = (a.z - b.z).abs() < 1.0;
            level
                && a.direction.dot(&between).abs() < own[0] + theirs[0]
                && a.direction.perp(&between).abs() < own[1] + theirs[1]
        }
    }
}

/// A sweep from west to east. The order changes little between steps, which the sort makes use of.
fn touching_pairs(all: &[Body], order: &mut [usize]) -> BTreeSet<(usize, usize)> {
    let east_m = |body: usize| all[body].0.position.x;
    order.sort_by(|&a, &b| east_m(a).total_cmp(&east_m(b)));
    let pairs = order.iter().enumerate().flat_map(|(place, &a)| {
        let near = order[place + 1..].iter().take_while(move |&&b| east_m(b) - east_m(a) < REACH_M);
        near.map(move |&b| (a.min(b), a.max(b))).filter(|&(a, b)| collide(&all[a], &all[b]))
    });
    pairs.collect()
}
