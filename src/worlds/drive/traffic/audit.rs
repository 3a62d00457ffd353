//! Runs traffic alone and judges it from the cars' poses, with none of the bookkeeping that keeps them apart.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{STEP_S, Traffic};
use crate::citymap::Vec2;
use crate::sim::{rounded, rounded_point};
use crate::worlds::drive::body::{REACH_M, touch};
use crate::worlds::drive::city::City;

/// A car is stuck if it has not gone `MOVED_M` in this time.
pub const STUCK_S: f64 = 120.0;
const MOVED_M: f64 = 1.0;

#[derive(Debug, Serialize)]
pub struct TrafficReport {
    pub cars: usize,
    pub sim_seconds: f64,
    pub collisions: u32,
    pub stuck_cars: usize,
    pub mean_speed_mps: f64,
    pub longest_wait_s: f64,
    pub lane_changes: u32,
    #[serde(skip)]
    pub first_collision_at: Option<[f64; 2]>,
    #[serde(skip)]
    pub first_stuck_at: Option<[f64; 2]>,
}

pub fn audit(city: &City, mut traffic: Traffic, seconds: u32) -> TrafficReport {
    let steps = (f64::from(seconds) / STEP_S).round() as u32;
    let mut report = TrafficReport {
        cars: traffic.ids().len(),
        sim_seconds: seconds.into(),
        collisions: 0,
        stuck_cars: 0,
        mean_speed_mps: 0.0,
        longest_wait_s: 0.0,
        lane_changes: 0,
        first_collision_at: None,
        first_stuck_at: None,
    };
    let mut west_to_east: Vec<usize> = traffic.ids().collect();
    let mut last_moves: Vec<(Vec2, f64)> = traffic.poses.iter().map(|pose| (pose.position, 0.0)).collect();
    let (mut touching, mut stuck, mut speed_sum_mps) = (BTreeSet::new(), BTreeSet::new(), 0.0);
    for _ in 0..steps {
        traffic.step(city, None);
        traffic.locate(city);
        let touched = std::mem::replace(&mut touching, touching_pairs(&traffic, &mut west_to_east));
        for (car, _) in touching.difference(&touched) {
            report.collisions += 1;
            report.first_collision_at.get_or_insert(rounded_point(traffic.pose(*car).position));
        }
        for car in traffic.ids() {
            let (position, (place, since_s)) = (traffic.pose(car).position, &mut last_moves[car]);
            if (position - *place).norm() >= MOVED_M {
                (*place, *since_s) = (position, traffic.time_s());
            }
            let waited_s = traffic.time_s() - *since_s;
            report.longest_wait_s = report.longest_wait_s.max(waited_s);
            if waited_s >= STUCK_S && stuck.insert(car) {
                report.first_stuck_at.get_or_insert(rounded_point(position));
            }
            speed_sum_mps += traffic.cars[car].speed_mps;
        }
    }
    TrafficReport {
        stuck_cars: stuck.len(),
        lane_changes: traffic.lane_changes,
        mean_speed_mps: rounded(speed_sum_mps / (f64::from(steps) * report.cars as f64).max(1.0)),
        longest_wait_s: rounded(report.longest_wait_s),
        ..report
    }
}

/// A sweep from west to east. The order changes little between steps, which the sort makes use of.
fn touching_pairs(traffic: &Traffic, order: &mut [usize]) -> BTreeSet<(usize, usize)> {
    let east_m = |car: usize| traffic.pose(car).position.x;
    order.sort_by(|&a, &b| east_m(a).total_cmp(&east_m(b)));
    let pairs = order.iter().enumerate().flat_map(|(place, &a)| {
        let near = order[place + 1..].iter().take_while(move |&&b| east_m(b) - east_m(a) < REACH_M);
        near.filter(move |&&b| touch(traffic.pose(a), traffic.pose(b), 0.0)).map(move |&b| (a.min(b), a.max(b)))
    });
    pairs.collect()
}
