//! Ties signals, stop signs and give-ways to the junctions and approaches that they govern.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{BACKWARD, FORWARD, Flow, Link, arms_of, profile};
use crate::citymap::Vec2;
use crate::citymap::import::osm::Tags;
use crate::citymap::import::{Element, Notes, Site};

/// A sign or signal farther than this from the junction ahead is not that junction's.
const REACH_M: f64 = 50.0;
/// A light this soon after a junction guards the crossing at its exit.
const EXIT_M: f64 = 30.0;
/// A sign whose compass bearing has a smaller cosine than this to the street faces across it.
const SIDEWAYS_COSINE: f64 = 0.3;
const DIRECTION_KEYS: [&str; 4] = ["traffic_signals:direction", "stop:direction", "give_way:direction", "direction"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    GiveWay,
    Stop,
}

#[derive(Default)]
pub struct Signs {
    pub signalled: BTreeSet<i64>,
    pub all_way_stops: BTreeSet<i64>,
    pub mini_roundabouts: BTreeSet<i64>,
    /// Junction nodes whose sign binds only the lesser roads.
    pub for_minor_roads: BTreeMap<i64, Sign>,
    /// The sign at the end of each flow that has one.
    pub approaches: BTreeMap<Flow, Sign>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Signal,
    CrossingLight,
    MiniRoundabout,
    Sign(Sign),
}

pub fn is_signalled_crossing(tags: &Tags) -> bool {
    let has_lights =
        |kind: &str| matches!(kind.trim(), "traffic_signals" | "pelican" | "puffin" | "toucan" | "pegasus");
    match tags.get("crossing:signals") {
        Some(signals) => signals != "no",
        None => ["crossing", "crossing_ref"]
            .iter()
            .filter_map(|key| tags.get(key))
            .flat_map(|kinds| kinds.split(';'))
            .any(has_lights),
    }
}

fn mark(tags: &Tags) -> Option<Mark> {
    let cycles =
        !matches!(tags.get("traffic_signals"), Some("blinker" | "emergency" | "ramp_meter" | "continuous_green"));
    match tags.get("highway").unwrap_or_default() {
        "traffic_signals" if cycles => Some(Mark::Signal),
        "crossing" if is_signalled_crossing(tags) => Some(Mark::CrossingLight),
        "stop" => Some(Mark::Sign(Sign::Stop)),
        "give_way" => Some(Mark::Sign(Sign::GiveWay)),
        "mini_roundabout" => Some(Mark::MiniRoundabout),
        _ if matches!(tags.get("junction"), Some("roundabout" | "mini_roundabout")) => Some(Mark::MiniRoundabout),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Facing {
    /// Cars that drive in this direction of the link.
    Cars(usize),
    /// Cyclists or buses that go against a one-way street, or traffic that crosses it.
    OtherTraffic,
    Untagged,
}

/// A node of a link that has a sign, a light or a mini-roundabout.
struct MarkedNode<'a> {
    node: i64,
    index: usize,
    tags: &'a Tags,
    mark: Mark,
    /// For each direction of travel, the flow that enters the next junction, and how far away that is.
    ahead: [Option<(Flow, f64)>; 2],
    /// The nodes of those junctions that are within [`REACH_M`].
    near_junctions: Vec<i64>,
}

impl MarkedNode<'_> {
    fn nearest_junction_m(&self) -> f64 {
        self.ahead.iter().flatten().map(|ahead| ahead.1).fold(f64::INFINITY, f64::min)
    }

    fn is_near(&self, junctions: &BTreeSet<i64>) -> bool {
        self.near_junctions.iter().any(|node| junctions.contains(node))
    }

    /// Whom its tags say that it is for.
    fn facing(&self, link: &Link) -> Facing {
        let step = self.index.min(link.steps.len() - 1);
        let with_way = if link.steps[step].with_way { FORWARD } else { BACKWARD };
        let direction = match self.tags.first(&DIRECTION_KEYS) {
            Some("forward") => with_way,
            Some("backward") => 1 - with_way,
            // A sign faces the traffic that it binds, so it points against that traffic's heading.
            Some(value) if let Some(bearing) = compass(value) => {
                match bearing.dot(&(link.nodes[step + 1].1 - link.nodes[step].1).normalize()) {
                    cosine if cosine.abs() < SIDEWAYS_COSINE => return Facing::OtherTraffic,
                    cosine => usize::from(cosine > 0.0),
                }
            }
            _ => return Facing::Untagged,
        };
        if link.profile.lanes[direction] > 0 { Facing::Cars(direction) } else { Facing::OtherTraffic }
    }

    /// The approach that it binds.
    fn approach(&self, link: &Link) -> Option<Flow> {
        let distance_m = |direction: usize| self.ahead[direction].map_or(f64::INFINITY, |ahead| ahead.1);
        let direction = match self.facing(link) {
            Facing::Cars(direction) => direction,
            Facing::OtherTraffic => return None,
            Facing::Untagged if link.profile.lanes[BACKWARD] == 0 => FORWARD,
            Facing::Untagged if link.profile.lanes[FORWARD] == 0 => BACKWARD,
            Facing::Untagged => usize::from(distance_m(BACKWARD) < distance_m(FORWARD)),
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

fn marked_nodes<'a>(site: &'a Site, index: usize, links: &[Link], arms: &Arms) -> Vec<MarkedNode<'a>> {
    let link = &links[index];
    let length_m = link.length_m();
    let marked = |(at, (&(node, _), along_m)): (usize, (&(i64, Vec2), f64))| {
        let tags = &site.extract.node(node)?.tags;
        let mark = mark(tags)?;
        let ahead = [(FORWARD, length_m - along_m), (BACKWARD, along_m)].map(|(direction, to_end_m)| {
            next_junction(Flow { link: index, direction }, links, arms).map(|(flow, more_m)| (flow, to_end_m + more_m))
        });
        let near = ahead.iter().flatten().filter(|ahead| ahead.1 <= REACH_M);
        let near_junctions = near.map(|(flow, _)| links[flow.link].end(1 - flow.direction).0).collect();
        Some(MarkedNode { node, index: at, tags, mark, ahead, near_junctions })
    };
    link.nodes.iter().zip(link.distances_m()).enumerate().filter_map(marked).collect()
}

/// Whether a light stands by itself, and is not part of a junction's signals. `signalled` has the junctions with signals.
fn is_pedestrian_light(marked: &MarkedNode, link: &Link, signalled: &BTreeSet<i64>) -> bool {
    match marked.mark {
        Mark::Signal if marked.facing(link) == Facing::OtherTraffic && !is_signalled_crossing(marked.tags) => false,
        Mark::Signal => marked.approach(link).is_none() && marked.nearest_junction_m() > EXIT_M,
        Mark::CrossingLight => marked.nearest_junction_m() > EXIT_M && !marked.is_near(signalled),
        Mark::Sign(_) | Mark::MiniRoundabout => false,
    }
}

/// Ends links at the lights that stand between junctions, so that each has a stop line.
pub fn split_at_pedestrian_lights(site: &Site, links: Vec<Link>) -> Vec<Link> {
    let arms = arms_of(&links);
    let signalled = read(site, &links, &arms, &mut Notes::default()).signalled;
    let mut split = Vec::with_capacity(links.len());
    for (index, whole) in links.iter().enumerate() {
        let mut link = whole.clone();
        let mut lights = marked_nodes(site, index, &links, &arms);
        lights.retain(|marked| is_pedestrian_light(marked, whole, &signalled));
        // The stop lines on either side of one crossing are often mapped as lights too.
        lights.dedup_by(|next, kept| (whole.nodes[next.index].1 - whole.nodes[kept.index].1).norm() < EXIT_M);
        for light in lights.iter().rev().filter(|light| (1..whole.steps.len()).contains(&light.index)) {
            split.push(link.split_off(light.index));
        }
        split.push(link);
    }
    split
}

/// The nodes at which a road that was left out, such as a driveway, joins one that was kept.
fn lost_junctions(site: &Site, links: &[Link]) -> HashSet<i64> {
    let steps = links.iter().flat_map(|link| link.nodes.windows(2).zip(&link.steps));
    let kept: HashSet<(i64, i64)> =
        steps.flat_map(|(ends, step)| [(ends[0].0, step.way), (ends[1].0, step.way)]).collect();
    let roads = site.extract.ways.iter().filter(|way| profile::class(&way.tags).is_some());
    roads.flat_map(|way| way.nodes.iter().copied().filter(|&node| !kept.contains(&(node, way.id)))).collect()
}

pub fn read(site: &Site, links: &[Link], arms: &Arms, notes: &mut Notes) -> Signs {
    let (mut signs, lost_junctions) = (Signs::default(), lost_junctions(site, links));
    let mut crossing_lights = Vec::new();
    for (index, link) in links.iter().enumerate() {
        for marked in marked_nodes(site, index, links, arms) {
            let arms_here = arms.get(&marked.node).map_or(0, Vec::len);
            let is_for_minor_road = marked.mark == Mark::Sign(Sign::GiveWay) || marked.tags.is("stop", "minor");
            let faces_others = match marked.facing(link) {
                Facing::Untagged => is_for_minor_road && lost_junctions.contains(&marked.node),
                facing => facing == Facing::OtherTraffic,
            };
            match marked.mark {
                _ if arms_here > 2 => signs.add_on_junction(&marked),
                Mark::MiniRoundabout => {}
                Mark::CrossingLight => crossing_lights.push((marked, link)),
                _ if arms_here == 2 && is_pedestrian_light(&marked, link, &signs.signalled) => {
                    signs.signalled.insert(marked.node);
                }
                _ if faces_others => {
                    notes.dropped(Element::Node(marked.node), "signs and signals that face other traffic")
                }
                _ => signs.add_on_approach(&marked, link, links, notes),
            }
        }
    }
    // Whose a crossing's lights are can be told only once the junctions' signals are known.
    for (marked, link) in crossing_lights {
        if is_pedestrian_light(&marked, link, &signs.signalled) {
            let ends_links = arms.get(&marked.node).is_some_and(|arms| arms.len() == 2);
            signs.signalled.extend(ends_links.then_some(marked.node));
        } else if !marked.is_near(&signs.signalled) {
            notes.dropped(Element::Node(marked.node), "crossing lights next to a junction that has no signals");
        }
    }
    signs
}

impl Signs {
    fn add_on_junction(&mut self, marked: &MarkedNode) {
        match marked.mark {
            Mark::Signal | Mark::CrossingLight => _ = self.signalled.insert(marked.node),
            Mark::MiniRoundabout => _ = self.mini_roundabouts.insert(marked.node),
            Mark::Sign(Sign::Stop) if !marked.tags.is("stop", "minor") => _ = self.all_way_stops.insert(marked.node),
            Mark::Sign(sign) => _ = self.for_minor_roads.insert(marked.node, sign),
        }
    }

    fn add_on_approach(&mut self, marked: &MarkedNode, link: &Link, links: &[Link], notes: &mut Notes) {
        let Some(flow) = marked.approach(link) else {
            if matches!(marked.mark, Mark::Sign(_)) {
                notes.dropped(Element::Node(marked.node), "signs with no junction ahead");
            }
            return;
        };
        let junction = links[flow.link].end(1 - flow.direction).0;
        match marked.mark {
            Mark::Signal => _ = self.signalled.insert(junction),
            Mark::CrossingLight | Mark::MiniRoundabout => {}
            Mark::Sign(Sign::Stop) if marked.tags.is("stop", "all") => _ = self.all_way_stops.insert(junction),
            Mark::Sign(sign) => {
                let strictest = self.approaches.entry(flow).or_insert(sign);
                *strictest = sign.max(*strictest);
            }
        }
    }
}
