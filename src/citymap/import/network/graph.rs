//! The parts of the street graph: links between nodes, and the flows of traffic along them.

use std::collections::BTreeMap;

use super::profile::{Level, Profile};
use super::tag_reader::{BACKWARD, FORWARD};
use crate::citymap::{RoadClass, Vec2};

/// The piece of a link between one of its nodes and the next.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub way: i64,
    /// Whether the way's own nodes run in the link's direction.
    pub with_way: bool,
    pub level: Level,
}

/// A stretch of street, with both its directions.
#[derive(Clone, Debug)]
pub struct Link {
    pub nodes: Vec<(i64, Vec2)>,
    /// There is one step fewer than there are nodes.
    pub steps: Vec<Step>,
    pub profile: Profile,
    /// The way that the profile comes from.
    pub way: i64,
}

impl Link {
    /// The first node for 0 and the last for 1.
    pub fn end(&self, end: usize) -> (i64, Vec2) {
        self.nodes[end * (self.nodes.len() - 1)]
    }

    /// The distance along the link of each node.
    pub fn distances_m(&self) -> impl Iterator<Item = f64> + '_ {
        self.nodes.iter().scan((0.0, self.nodes[0].1), |(total_m, previous), &(_, place)| {
            *total_m += (place - std::mem::replace(previous, place)).norm();
            Some(*total_m)
        })
    }

    pub fn length_m(&self) -> f64 {
        self.distances_m().last().unwrap_or(0.0)
    }

    /// Keeps the part up to the node at `index`, and returns the rest.
    pub fn split_off(&mut self, index: usize) -> Link {
        let nodes = self.nodes[index..].to_vec();
        let mut rest = Link { nodes, steps: self.steps.split_off(index), profile: self.profile.clone(), way: self.way };
        self.nodes.truncate(index + 1);
        self.profile.arrows[FORWARD].clear();
        rest.profile.arrows[BACKWARD].clear();
        rest
    }

    pub fn reverse(&mut self) {
        self.nodes.reverse();
        self.steps.reverse();
        self.steps.iter_mut().for_each(|step| step.with_way ^= true);
        self.profile.reverse();
    }

    pub fn is_service(&self) -> bool {
        self.profile.class == RoadClass::Service
    }

    /// Adds `next` to the end. The longer of the two gives the profile, and the arrows are those nearest each end.
    pub fn append(&mut self, mut next: Link) {
        let arrows = [next.profile.arrows[FORWARD].clone(), self.profile.arrows[BACKWARD].clone()];
        if next.length_m() > self.length_m() {
            (self.profile, self.way) = (next.profile, next.way);
        }
        self.profile.arrows = arrows;
        self.nodes.extend(&next.nodes[1..]);
        self.steps.append(&mut next.steps);
    }
}

/// One direction of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flow {
    pub link: usize,
    /// [`FORWARD`] or [`BACKWARD`]. It is also the end of the link that the flow starts from.
    pub direction: usize,
}

impl Flow {
    pub fn reversed(self) -> Self {
        Self { link: self.link, direction: 1 - self.direction }
    }
}

/// For each node that ends a link, the flows away from it.
pub fn arms_of(links: &[Link]) -> BTreeMap<i64, Vec<Flow>> {
    let mut arms = BTreeMap::<_, Vec<_>>::new();
    for (index, link) in links.iter().enumerate() {
        for direction in [FORWARD, BACKWARD] {
            arms.entry(link.end(direction).0).or_default().push(Flow { link: index, direction });
        }
    }
    arms
}
