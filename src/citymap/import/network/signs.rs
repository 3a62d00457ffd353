//! Ties signals, stop signs and give-ways to the junctions and approaches that they govern.

use std::collections::{BTreeMap, BTreeSet};

use super::{BACKWARD, FORWARD, Flow, Link, arms_of};
use crate::citymap::Vec2;
use crate::citymap::import::osm::Tags;
use crate::citymap::import::{Element, Notes, Site};

/// A sign or signal farther than this from the junction ahead is not that junction's.
const REACH_M: f64 = 50.0;
/// A light this soon after a junction guards the crossing at its exit.
const EXIT_M: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    GiveWay,
    Stop,
}

#[derive(Default)]
pub struct Signs {
    pub signalled: BTreeSet<i64>,
    pub all_way_stops: BTreeSet<i64>,
    /// Junction nodes whose sign binds only the lesser roads.
    pub for_minor_roads: BTreeMap<i64, Sign>,
    /// The sign at the end of a flow.
    pub approaches: BTreeMap<Flow, Sign>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Signal,
    CrossingLight,
    Sign(Sign),
}

fn mark(tags: &Tags) -> Option<Mark> {
    let cycles =
        !matches!(tags.get("traffic_signals"), Some("blinker" | "emergency" | "ramp_meter" | "continuous_green"));
    match tags.get("highway")? {
        "traffic_signals" if cycles => Some(Mark::Signal),
        "crossing" if tags.is("crossing", "traffic_signals") => Some(Mark::CrossingLight),
        "stop" => Some(Mark::Sign(Sign::Stop)),
        "give_way" | "mini_roundabout" => Some(Mark::Sign(Sign::GiveWay)),
        _ => None,
    }
}

/// A marked node on a link.
struct Post<'a> {
    node: i64,
    index: usize,
    tags: &'a Tags,
    mark: Mark,
    /// By direction of travel: the flow that enters the next junction, and how far away that is.
    ahead: [Option<(Flow, f64)>; 2],
}

impl Post<'_> {
    fn nearest_junction_m(&self) -> f64 {
        self.ahead.iter().flatten().map(|ahead| ahead.1).fold(f64::INFINITY, f64::min)
    }

    /// The approach that it binds.
    fn approach(&self, link: &Link) -> Option<Flow> {
        let step = self.index.min(link.steps.len() - 1);
        let with_way = if link.steps[step].with_way { FORWARD } else { BACKWARD };
        let keys = ["traffic_signals:direction", "stop:direction", "give_way:direction", "direction"];
        let distance_m = |direction: usize| self.ahead[direction].map_or(f64::INFINITY, |ahead| ahead.1);
        let direction = match self.tags.first(&keys) {
            _ if link.profile.lanes[BACKWARD] == 0 => FORWARD,
            _ if link.profile.lanes[FORWARD] == 0 => BACKWARD,
            Some("forward") => with_way,
            Some("backward") => 1 - with_way,
            // A sign faces the traffic that it binds.
            Some(value) if let Some(facing) = compass(value) => {
                usize::from(facing.dot(&(link.nodes[step + 1].1 - link.nodes[step].1)) > 0.0)
            }
            _ => usize::from(distance_m(BACKWARD) < distance_m(FORWARD)),
        };
        let at_an_exit =
            self.mark == Mark::Signal && distance_m(1 - direction) < 10.0 && distance_m(direction) > EXIT_M;
        self.ahead[direction].filter(|ahead| ahead.1 <= REACH_M && !at_an_exit).map(|ahead| ahead.0)
    }
}

fn compass(value: &str) -> Option<Vec2> {
    const POINTS: [&str; 16] =
        ["n", "nne", "ne", "ene", "e", "ese", "se", "sse", "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw"];
    let point = POINTS.iter().position(|&point| point == value).map(|point| point as f64 * 22.5);
    let (east, north) = libm::sincos(point.or(value.parse().ok())?.to_radians());
    Some(Vec2::new(east, north))
}

type Arms = BTreeMap<i64, Vec<Flow>>;

/// The flow by which `flow` reaches a node where streets branch, and the distance there from its own end.
fn next_junction(mut flow: Flow, links: &[Link], arms: &Arms) -> Option<(Flow, f64)> {
    let mut distance_m = 0.0;
    for _ in 0..4 {
        match arms[&links[flow.link].end(1 - flow.direction).0][..] {
            [_] => return None,
            [a, b] => flow = if a == flow.reversed() { b } else { a },
            _ => return Some((flow, distance_m)),
        }
        distance_m += links[flow.link].length_m();
    }
    None
}

fn posts<'a>(site: &'a Site, index: usize, links: &[Link], arms: &Arms) -> Vec<Post<'a>> {
    let link = &links[index];
    let length_m = link.length_m();
    let post = |(at, (&(node, _), along_m)): (usize, (&(i64, Vec2), f64))| {
        let tags = &site.extract.node(node)?.tags;
        let mark = mark(tags)?;
        let ahead = [(FORWARD, length_m - along_m), (BACKWARD, along_m)].map(|(direction, to_end_m)| {
            next_junction(Flow { link: index, direction }, links, arms).map(|(flow, more_m)| (flow, to_end_m + more_m))
        });
        Some(Post { node, index: at, tags, mark, ahead })
    };
    link.nodes.iter().zip(link.distances_m()).enumerate().filter_map(post).collect()
}

fn is_pedestrian_light(post: &Post, link: &Link) -> bool {
    match post.mark {
        Mark::Signal => post.approach(link).is_none() && post.nearest_junction_m() > EXIT_M,
        Mark::CrossingLight => post.nearest_junction_m() > REACH_M,
        Mark::Sign(_) => false,
    }
}

/// Ends links at the lights that stand between junctions, so that each has a stop line.
pub fn split_at_pedestrian_lights(site: &Site, links: Vec<Link>) -> Vec<Link> {
    let arms = arms_of(&links);
    let mut split = Vec::with_capacity(links.len());
    for (index, whole) in links.iter().enumerate() {
        let mut link = whole.clone();
        let mut lights = posts(site, index, &links, &arms);
        lights.retain(|post| is_pedestrian_light(post, whole));
        // The stop lines on either side of one crossing are often mapped as lights too.
        lights.dedup_by(|next, kept| (whole.nodes[next.index].1 - whole.nodes[kept.index].1).norm() < EXIT_M);
        for light in lights.iter().rev().filter(|light| (1..whole.steps.len()).contains(&light.index)) {
            split.push(link.split_off(light.index));
        }
        split.push(link);
    }
    split
}

pub fn read(site: &Site, links: &[Link], arms: &Arms, notes: &mut Notes) -> Signs {
    let mut signs = Signs::default();
    for (index, link) in links.iter().enumerate() {
        for post in posts(site, index, links, arms) {
            let arms_here = arms.get(&post.node).map_or(0, Vec::len);
            if arms_here > 2 {
                signs.add_on_junction(&post);
            } else if arms_here == 2 && is_pedestrian_light(&post, link) {
                signs.signalled.insert(post.node);
            } else if !post.tags.is("highway", "mini_roundabout") {
                signs.add_on_approach(&post, link, links, notes);
            }
        }
    }
    signs
}

impl Signs {
    fn add_on_junction(&mut self, post: &Post) {
        match post.mark {
            Mark::Signal | Mark::CrossingLight => _ = self.signalled.insert(post.node),
            Mark::Sign(Sign::Stop) if !post.tags.is("stop", "minor") => _ = self.all_way_stops.insert(post.node),
            Mark::Sign(sign) => _ = self.for_minor_roads.insert(post.node, sign),
        }
    }

    fn add_on_approach(&mut self, post: &Post, link: &Link, links: &[Link], notes: &mut Notes) {
        let Some(flow) = post.approach(link) else {
            if matches!(post.mark, Mark::Sign(_)) {
                notes.dropped(Element::Node(post.node), "signs with no junction ahead");
            }
            return;
        };
        let junction = links[flow.link].end(1 - flow.direction).0;
        match post.mark {
            Mark::Signal => _ = self.signalled.insert(junction),
            Mark::CrossingLight => {}
            Mark::Sign(Sign::Stop) if post.tags.is("stop", "all") => _ = self.all_way_stops.insert(junction),
            Mark::Sign(sign) => {
                let strictest = self.approaches.entry(flow).or_insert(sign);
                *strictest = sign.max(*strictest);
            }
        }
    }
}
