//! Pedestrians. They walk the pavements, and step into a road only when every car can still stop for them. From then on
//! the lanes ahead of them are closed, so they never wait in the road and no wait runs in a circle.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::body::{PERSON, overlap};
use super::city::City;
use super::streets::{PassageKind, Reach, Spot, Turnoff};
use super::traffic::{Guest, Owner, STEP_S, Traffic};
use crate::citymap::{Path, Pose, Vec2, left_of};
use crate::sim::{Digest, seeded_rng};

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
const DASH_MPS: f64 = 1.7;
/// How far from the line people walk, so that two do not take the same steps.
const SPREAD_M: f64 = 0.2;

#[derive(Clone)]
pub struct People {
    pub walkers: Vec<Walker>,
    rng: ChaCha8Rng,
}

#[derive(Clone, Debug)]
pub struct Walker {
    pub pose: Pose,
    pub speed_mps: f64,
    /// When the driver last saw them in the road.
    pub seen_at_s: f64,
    pace_mps: f64,
    is_bold: bool,
    doing: Doing,
    /// On the pavement or the passage that `doing` names.
    along_m: f64,
    pause_s: f64,
    down_s: f64,
    /// From the line: their own habit, and how far they have stepped round the driven car.
    habit: Vec2,
    dodge: Vec2,
}

#[derive(Clone, Copy, Debug)]
enum Doing {
    Walking { to: Spot, then: Option<Turnoff> },
    Waiting { at: Turnoff, waited_s: f64 },
    Crossing { from: Turnoff },
}

impl Walker {
    pub fn is_down(&self) -> bool {
        self.down_s > 0.0
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.doing, Doing::Waiting { .. })
    }

    /// How much of a way across a road is left.
    pub fn crossing_left_m(&self, city: &City) -> Option<f64> {
        let Doing::Crossing { from } = self.doing else { return None };
        let passage = &city.streets().passages[from.passage];
        let left_m = if from.end == 0 { passage.path.length_m() - self.along_m } else { self.along_m };
        (passage.kind != PassageKind::Corner).then_some(left_m)
    }

    /// The line that they are on, and the place on it that they are making for.
    fn way<'a>(&self, city: &'a City) -> (&'a Path, f64) {
        let streets = city.streets();
        let passage = |turnoff: Turnoff| &streets.passages[turnoff.passage].path;
        match self.doing {
            Doing::Walking { to, .. } => (&streets.pavements[to.pavement].path, to.along_m),
            Doing::Waiting { at: from, .. } | Doing::Crossing { from } => {
                (passage(from), if from.end == 0 { passage(from).length_m() } else { 0.0 })
            }
        }
    }

    /// Where they will be if they go on as they are.
    pub fn pose_after(&self, city: &City, time_s: f64) -> Pose {
        let (path, goal_m) = self.way(city);
        let (left_m, stride_m) = (goal_m - self.along_m, self.speed_mps * time_s);
        let on_line = path.pose_at(self.along_m + left_m.clamp(-stride_m, stride_m));
        let direction = if left_m < 0.0 { -on_line.direction } else { on_line.direction };
        Pose { position: on_line.position + self.habit + self.dodge, z: 0.0, direction }
    }

    /// Takes a step, or a step round a standing car. Returns whether they are where they were making for.
    fn walk(&mut self, city: &City, guest: Option<&Guest>) -> bool {
        self.speed_mps = self.pace_mps;
        let (next, stride_m) = (self.pose_after(city, STEP_S), self.pace_mps * STEP_S);
        let near = guest.filter(|guest| guest.speed_mps.abs() < 1.0 && overlap(&guest.pose, &next, PERSON, 1.0));
        if let Some(guest) = near.filter(|guest| overlap(&guest.pose, &next, PERSON, 0.3)) {
            let left = left_of(next.direction);
            let sidestep = left * stride_m.copysign(left.dot(&(next.position - guest.pose.position)));
            self.dodge += sidestep;
            self.pose.position += sidestep;
            return false;
        }
        if near.is_none() {
            self.dodge -= self.dodge.cap_magnitude(stride_m / 2.0);
        }
        let left_m = self.way(city).1 - self.along_m;
        (self.pose, self.along_m) = (next, self.along_m + left_m.clamp(-stride_m, stride_m));
        left_m.abs() <= stride_m
    }

    fn wait_at(&mut self, city: &City, at: Turnoff) {
        let length_m = city.streets().passages[at.passage].path.length_m();
        (self.doing, self.speed_mps) = (Doing::Waiting { at, waited_s: 0.0 }, 0.0);
        self.along_m = if at.end == 0 { 0.0 } else { length_m };
        self.pose = self.pose_after(city, 0.0);
    }
}

impl People {
    /// With a `route`, as points along it, they start beside it. A map with no pavement gets nobody.
    pub fn new(city: &City, count: u32, seed: u64, route: &[Vec2]) -> Self {
        let mut people = Self { walkers: Vec::new(), rng: seeded_rng(seed, PEOPLE_STREAM) };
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
        self.walkers.push(Walker {
            pose: city.streets().pavements[spot.pavement].path.pose_at(spot.along_m),
            speed_mps: 0.0,
            seen_at_s: f64::MIN,
            pace_mps: self.rng.random_range(1.1..1.6),
            is_bold: self.rng.random_bool(BOLD_SHARE),
            doing: Doing::Walking { to: spot, then: None },
            along_m: spot.along_m,
            pause_s: 0.0,
            down_s: 0.0,
            habit: Vec2::new(self.rng.random_range(-SPREAD_M..SPREAD_M), self.rng.random_range(-SPREAD_M..SPREAD_M)),
            dodge: Vec2::zeros(),
        });
        self.walkers.len() - 1
    }

    /// Adds somebody who is `into_m` along a passage and hurries across.
    pub fn dash_out(&mut self, city: &City, traffic: &mut Traffic, from: Turnoff, into_m: f64, reach: &Reach) {
        let id = self.add(city, city.streets().passages[from.passage].ends[from.end]);
        let walker = &mut self.walkers[id];
        (walker.pace_mps, walker.habit) = (DASH_MPS, Vec2::zeros());
        walker.wait_at(city, from);
        walker.along_m += if from.end == 0 { into_m } else { -into_m };
        walker.pose = walker.pose_after(city, 0.0);
        self.set_out(traffic, id, from, reach);
    }

    fn set_out(&mut self, traffic: &mut Traffic, id: usize, from: Turnoff, reach: &Reach) {
        self.walkers[id].doing = Doing::Crossing { from };
        for (stretch, walked_m) in &reach.stretches {
            let until_m = if from.end == 0 { walked_m.end } else { -walked_m.start };
            traffic.close(*stretch, Owner::Walker(id), until_m + PASSED_M);
        }
    }

    pub fn knock_down(&mut self, id: usize) {
        let walker = &mut self.walkers[id];
        (walker.down_s, walker.speed_mps) = (DOWN_S, 0.0);
    }

    pub fn step(&mut self, city: &City, traffic: &mut Traffic, guest: Option<&Guest>) {
        for id in 0..self.walkers.len() {
            let walker = &mut self.walkers[id];
            if walker.down_s.max(walker.pause_s) > 0.0 {
                (walker.down_s, walker.pause_s) = (walker.down_s - STEP_S, walker.pause_s - STEP_S);
                continue;
            }
            match walker.doing {
                Doing::Walking { to, then } => match (walker.walk(city, guest), then) {
                    (false, _) => {}
                    (true, Some(turnoff)) => walker.wait_at(city, turnoff),
                    (true, None) => {
                        (walker.speed_mps, walker.pause_s) = (0.0, self.rng.random_range(1.0..6.0));
                        self.choose_way(city, id, to, None);
                    }
                },
                Doing::Waiting { at, waited_s } => {
                    walker.doing = Doing::Waiting { at, waited_s: waited_s + STEP_S };
                    if let Some(reach) = may_cross(city, traffic, at, guest) {
                        self.set_out(traffic, id, at, reach);
                    } else if waited_s > PATIENCE_S {
                        self.choose_way(city, id, city.streets().passages[at.passage].ends[at.end], Some(at));
                    }
                }
                Doing::Crossing { from } => {
                    let is_across = walker.walk(city, guest);
                    let progress_m = if from.end == 0 { walker.along_m } else { -walker.along_m };
                    traffic.reopen(Owner::Walker(id), if is_across { f64::MAX } else { progress_m });
                    if is_across {
                        self.choose_way(city, id, city.streets().passages[from.passage].ends[1 - from.end], Some(from));
                    }
                }
            }
        }
    }

    /// Picks a turnoff of the pavement that a person is on, or now and then just a place to linger.
    fn choose_way(&mut self, city: &City, id: usize, here: Spot, came_by: Option<Turnoff>) {
        let (streets, walker) = (city.streets(), &mut self.walkers[id]);
        let pavement = &streets.pavements[here.pavement];
        let suits = |turnoff: &&Turnoff| {
            came_by.is_none_or(|last| last.passage != turnoff.passage)
                && (walker.is_bold || streets.passages[turnoff.passage].kind != PassageKind::MidBlock)
        };
        let drawn = pavement.turnoffs.choose(&mut self.rng).filter(suits);
        let then = drawn.filter(|turnoff| streets.passages[turnoff.passage].reach(&city.map).is_some()).copied();
        let anywhere = Spot { along_m: pavement.path.length_m() * self.rng.random::<f64>(), ..here };
        let to = then.map_or(anywhere, |turnoff| streets.passages[turnoff.passage].ends[turnoff.end]);
        (walker.doing, walker.along_m) = (Doing::Walking { to, then }, here.along_m);
    }

    pub fn fingerprint(&self, digest: &mut Digest) {
        digest.numbers(self.walkers.iter().map(|walker| &walker.along_m));
    }
}

fn may_cross<'a>(city: &'a City, traffic: &Traffic, from: Turnoff, guest: Option<&Guest>) -> Option<&'a Reach> {
    let passage = &city.streets().passages[from.passage];
    let reach = passage.reach(&city.map).filter(|reach| reach.shows_walk(&city.map, traffic.time_s()))?;
    let warning_s = if passage.kind == PassageKind::Unmarked && !reach.has_signals() { GAP_S } else { WARNING_S };
    // Out of its lane, the driven car is in no queue and could come from anywhere.
    let is_astray = |guest: &Guest| {
        let danger_m = traffic.easy_stop_m(guest.speed_mps) + 2.0 * guest.speed_mps.abs() + 4.0;
        !traffic.guest_is_queued()
            && guest.speed_mps.abs() > 0.3
            && passage.path.project(guest.pose.position).distance_m < danger_m
    };
    let is_clear = reach.stretches.iter().all(|(stretch, _)| traffic.is_clear(stretch, warning_s, true));
    (is_clear && !guest.is_some_and(is_astray)).then_some(reach)
}
