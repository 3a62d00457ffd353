//! Pedestrians. They walk the pavements, and step into a road only when every car can still stop for them. From then on
//! the lanes ahead of them are closed, so they never wait in the road and no wait runs in a circle.

mod pedestrian;

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::city::{City, CrossingZone, PassageKind, Spot, Turnoff};
use super::traffic::{EgoCar, Owner, STEP_S, Traffic};
use crate::citymap::Vec2;
use crate::sim::{Digest, seeded_rng};
use pedestrian::Activity;
pub use pedestrian::Pedestrian;

const PEOPLE_STREAM: u64 = 2;
/// The share of people who also cross mid-block.
const BOLD_SHARE: f64 = 0.15;
/// People start on the pavements this near to the route.
const NEAR_ROUTE_M: f64 = 30.0;
/// The time that drivers get before they must brake, where people have priority and where they wait for a gap.
const WARNING_S: f64 = 0.5;
const GAP_S: f64 = 4.0;
/// After this wait at a kerb a person goes elsewhere.
const PATIENCE_S: f64 = 60.0;
/// A lane opens again once a person is this far beyond the reach of its cars.
const PASSED_M: f64 = 0.6;
const DOWN_S: f64 = 8.0;
pub const SLOWEST_PACE_MPS: f64 = 1.1;
const DASH_MPS: f64 = 1.7;
/// Somebody who has dashed out stands in the lane for this long, in fright.
const FRIGHT_S: f64 = 3.0;
/// How far from the line people walk, so that two do not take the same steps.
const SPREAD_M: f64 = 0.2;

#[derive(Clone)]
pub struct People {
    pub pedestrians: Vec<Pedestrian>,
    rng: ChaCha8Rng,
}

impl People {
    /// With a `route`, as points along it, they start beside it. A map with no pavement gets nobody.
    pub fn new(city: &City, count: u32, seed: u64, route: &[Vec2]) -> Self {
        let mut people = Self { pedestrians: Vec::new(), rng: seeded_rng(seed, PEOPLE_STREAM) };
        if count == 0 {
            return people;
        }
        let pavements = &city.streets().pavements;
        let is_near = |id: &usize| {
            let path = &pavements[*id].path;
            let (middle, reach_m) = (path.points()[path.points().len() / 2].xy(), NEAR_ROUTE_M);
            route.iter().any(|point| (point - middle).norm_squared() < reach_m * reach_m)
        };
        let near: Vec<usize> = (0..pavements.len()).filter(is_near).collect();
        let ids = if near.is_empty() { (0..pavements.len()).collect() } else { near };
        for _ in 0..count {
            let Some(&pavement) = ids.choose(&mut people.rng) else { break };
            let along_m = pavements[pavement].path.length_m() * people.rng.random::<f64>();
            let id = people.add(city, Spot { pavement, along_m });
            people.choose_way(city, id, Spot { pavement, along_m }, None);
        }
        people
    }

    fn add(&mut self, city: &City, spot: Spot) -> usize {
        self.pedestrians.push(Pedestrian {
            pose: city.streets().pavements[spot.pavement].path.pose_at(spot.along_m),
            speed_mps: 0.0,
            seen_at_s: f64::MIN,
            pace_mps: self.rng.random_range(SLOWEST_PACE_MPS..1.6),
            is_bold: self.rng.random_bool(BOLD_SHARE),
            activity: Activity::Walking { to: spot, then: None },
            along_m: spot.along_m,
            pause_s: 0.0,
            down_s: 0.0,
            freezes_at_m: None,
            habit: Vec2::new(self.rng.random_range(-SPREAD_M..SPREAD_M), self.rng.random_range(-SPREAD_M..SPREAD_M)),
            dodge: Vec2::zeros(),
        });
        self.pedestrians.len() - 1
    }

    /// Adds somebody who hurries across a passage from the start of `run_m`, and freezes at its end for a moment.
    pub fn dash_out(
        &mut self,
        city: &City,
        traffic: &mut Traffic,
        from: Turnoff,
        run_m: Range<f64>,
        zone: &CrossingZone,
    ) {
        let id = self.add(city, city.streets().passages[from.passage].ends[from.end]);
        let pedestrian = &mut self.pedestrians[id];
        (pedestrian.pace_mps, pedestrian.habit) = (DASH_MPS, Vec2::zeros());
        pedestrian.wait_at(city, from);
        let along_m = |into_m: f64| if from.end == 0 { into_m } else { pedestrian.along_m - into_m };
        (pedestrian.along_m, pedestrian.freezes_at_m) = (along_m(run_m.start), Some(along_m(run_m.end)));
        pedestrian.pose = pedestrian.pose_after(city, 0.0);
        self.set_out(traffic, id, from, zone);
    }

    fn set_out(&mut self, traffic: &mut Traffic, id: usize, from: Turnoff, zone: &CrossingZone) {
        self.pedestrians[id].activity = Activity::Crossing { from };
        for (stretch, walked_m) in &zone.stretches {
            let until_m = if from.end == 0 { walked_m.end } else { -walked_m.start };
            traffic.closures.close(*stretch, Owner::Pedestrian(id), until_m + PASSED_M);
        }
    }

    pub fn knock_down(&mut self, id: usize) {
        let pedestrian = &mut self.pedestrians[id];
        (pedestrian.down_s, pedestrian.speed_mps) = (DOWN_S, 0.0);
    }

    /// A step in a city with no ego car.
    pub fn step(&mut self, city: &City, traffic: &mut Traffic) {
        self.step_near(city, traffic, None, |_| true);
    }

    /// `ego_can_stop` says whether the ego car would have time for somebody who set out from a turnoff now.
    pub fn step_near(
        &mut self,
        city: &City,
        traffic: &mut Traffic,
        ego: Option<&EgoCar>,
        ego_can_stop: impl Fn(Turnoff) -> bool,
    ) {
        for id in 0..self.pedestrians.len() {
            let pedestrian = &mut self.pedestrians[id];
            if pedestrian.down_s.max(pedestrian.pause_s) > 0.0 {
                (pedestrian.down_s, pedestrian.pause_s) = (pedestrian.down_s - STEP_S, pedestrian.pause_s - STEP_S);
                continue;
            }
            match pedestrian.activity {
                Activity::Walking { to, then } => match (pedestrian.walk(city, ego), then) {
                    (false, _) => {}
                    (true, Some(turnoff)) => pedestrian.wait_at(city, turnoff),
                    (true, None) => {
                        (pedestrian.speed_mps, pedestrian.pause_s) = (0.0, self.rng.random_range(1.0..6.0));
                        self.choose_way(city, id, to, None);
                    }
                },
                Activity::Waiting { at, waited_s } => {
                    pedestrian.activity = Activity::Waiting { at, waited_s: waited_s + STEP_S };
                    if let Some(zone) = may_cross(city, traffic, at, ego).filter(|_| ego_can_stop(at)) {
                        self.set_out(traffic, id, at, zone);
                    } else if waited_s > PATIENCE_S {
                        self.choose_way(city, id, city.streets().passages[at.passage].ends[at.end], Some(at));
                    }
                }
                Activity::Crossing { from } => {
                    let is_across = pedestrian.walk(city, ego);
                    if pedestrian
                        .freezes_at_m
                        .take_if(|at_m| (*at_m - pedestrian.along_m).abs() < DASH_MPS * STEP_S)
                        .is_some()
                    {
                        (pedestrian.speed_mps, pedestrian.pause_s) = (0.0, FRIGHT_S);
                    }
                    let progress_m = if from.end == 0 { pedestrian.along_m } else { -pedestrian.along_m };
                    traffic.closures.reopen(Owner::Pedestrian(id), if is_across { f64::MAX } else { progress_m });
                    if is_across {
                        self.choose_way(city, id, city.streets().passages[from.passage].ends[1 - from.end], Some(from));
                    }
                }
            }
        }
    }

    /// Picks a turnoff of the pavement that a person is on, or now and then just a place to linger.
    fn choose_way(&mut self, city: &City, id: usize, here: Spot, came_by: Option<Turnoff>) {
        let (streets, pedestrian) = (city.streets(), &mut self.pedestrians[id]);
        let pavement = &streets.pavements[here.pavement];
        let suits = |turnoff: &&Turnoff| {
            came_by.is_none_or(|last| last.passage != turnoff.passage)
                && (pedestrian.is_bold || streets.passages[turnoff.passage].kind != PassageKind::MidBlock)
        };
        let drawn = pavement.turnoffs.choose(&mut self.rng).filter(suits);
        let then = drawn.filter(|turnoff| streets.passages[turnoff.passage].zone(&city.map).is_some()).copied();
        let anywhere = Spot { along_m: pavement.path.length_m() * self.rng.random::<f64>(), ..here };
        let to = then.map_or(anywhere, |turnoff| streets.passages[turnoff.passage].ends[turnoff.end]);
        (pedestrian.activity, pedestrian.along_m) = (Activity::Walking { to, then }, here.along_m);
    }

    pub fn fingerprint(&self, digest: &mut Digest) {
        digest.numbers(self.pedestrians.iter().map(|pedestrian| &pedestrian.along_m));
    }
}

fn may_cross<'a>(city: &'a City, traffic: &Traffic, from: Turnoff, ego: Option<&EgoCar>) -> Option<&'a CrossingZone> {
    let passage = &city.streets().passages[from.passage];
    let zone = passage.zone(&city.map).filter(|zone| zone.shows_walk(&city.map, traffic.time_s()))?;
    let warning_s = if passage.kind == PassageKind::Unmarked && !zone.has_signals() { GAP_S } else { WARNING_S };
    // Out of its lane, the ego car is in no queue and could come from anywhere.
    let is_astray = |ego: &EgoCar| {
        let danger_m = traffic.easy_stop_m(ego.speed_mps) + 2.0 * ego.speed_mps.abs() + 4.0;
        !traffic.ego_is_queued()
            && ego.speed_mps.abs() > 0.3
            && passage.path.project(ego.pose.position).distance_m < danger_m
    };
    let is_clear = zone.stretches.iter().all(|(stretch, _)| traffic.is_clear(stretch, warning_s, true));
    (is_clear && !ego.is_some_and(is_astray)).then_some(zone)
}
