//! Cuts ways where they meet and joins them where they merely go on, so that a link runs from junction to junction.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::access::blocks_cars;
use super::graph::{Flow, Link, Step, arms_of};
use super::profile;
use super::tag_reader::TagReader;
use crate::citymap::Vec2;
use crate::citymap::import::osm::{MADE_UP_NODES, Way};
use crate::citymap::import::{Element, Notes, Site};

/// A shorter stretch takes the lanes, limit and name of the street that it continues.
const SHORTEST_STRETCH_M: f64 = 35.0;
/// A service road that joins a street nearer than this to another junction would only clog that junction.
const SERVICE_CLEARANCE_M: f64 = 28.0;

/// Every way that cars may use, in pieces that end wherever another one touches them.
pub fn cut_ways(site: &Site, notes: &mut Notes) -> Vec<Link> {
    let mut runs = Vec::new();
    let mut spare_ids = MADE_UP_NODES;
    let mut taken = HashSet::new();
    for way in &site.extract.ways {
        let Some(class) = profile::class(&way.tags) else { continue };
        let stretches = stretches(way, site, &mut spare_ids, notes);
        if stretches.is_empty() {
            continue;
        }
        let (profile, level) = match profile::read(way, class, site, notes) {
            Ok(road) => road,
            Err(reason) => {
                notes.dropped(Element::Way(way.id), reason);
                continue;
            }
        };
        for nodes in stretches {
            let pairs: Vec<_> =
                nodes.windows(2).map(|pair| (pair[0].0.min(pair[1].0), pair[0].0.max(pair[1].0))).collect();
            if profile.lanes.iter().all(|&lanes| lanes > 0) && pairs.iter().all(|pair| taken.contains(pair)) {
                notes.dropped(Element::Way(way.id), "roads drawn twice");
                continue;
            }
            taken.extend(pairs);
            let steps = vec![Step { way: way.id, with_way: true, level }; nodes.len() - 1];
            runs.push(Link { nodes, steps, profile: profile.clone(), way: way.id });
        }
    }
    let mut uses = HashMap::<i64, u32>::new();
    runs.iter().flat_map(|run| &run.nodes).for_each(|(id, _)| *uses.entry(*id).or_default() += 1);
    let mut pieces = Vec::new();
    for mut run in runs {
        for index in (1..run.nodes.len() - 1).rev() {
            if uses[&run.nodes[index].0] > 1 {
                pieces.push(run.split_off(index));
            }
        }
        pieces.push(run);
    }
    pieces
}

/// The parts of a way that are in the file, inside the box and between barriers.
fn stretches(
    way: &Way,
    site: &Site,
    spare_ids: &mut impl Iterator<Item = i64>,
    notes: &mut Notes,
) -> Vec<Vec<(i64, Vec2)>> {
    let mut stretches: Vec<Vec<(i64, Vec2)>> = Vec::new();
    for pair in way.nodes.windows(2) {
        let (Some(from), Some(to)) = (site.extract.node(pair[0]), site.extract.node(pair[1])) else {
            notes.dropped(Element::Way(way.id), "parts of roads whose nodes are not in the file");
            continue;
        };
        let [start, end] = [from, to].map(|node| site.plane.metres(node.degrees()));
        let Some(mut shares) = site.part_inside(start, end) else { continue };
        for (node, share, short_of_it) in [(from, 0, 0.05), (to, 1, 0.95)] {
            let reader = &mut TagReader { tags: &node.tags, element: Element::Node(node.id), notes };
            if shares[share] == share as f64 && blocks_cars(reader) {
                notes.dropped(Element::Node(node.id), "passages closed by a barrier");
                shares[share] = short_of_it;
            }
        }
        let [first, last] = [0, 1].map(|index| {
            let id = if shares[index] == index as f64 { pair[index] } else { spare_ids.next().unwrap_or_default() };
            (id, start.lerp(&end, shares[index]))
        });
        match stretches.last_mut() {
            Some(stretch) if stretch.last().is_some_and(|node| node.0 == first.0) => stretch.push(last),
            _ => stretches.push(vec![first, last]),
        }
    }
    stretches
}

/// Joins pieces into streets and leaves out the service roads that add nothing.
pub fn simplify(mut links: Vec<Link>, banned_turns: &BTreeSet<[i64; 3]>, notes: &mut Notes) -> Vec<Link> {
    let same = |a: &Link, b: &Link| {
        let (a, b) = (&a.profile, &b.profile);
        a.lanes == b.lanes && a.speed_mps == b.speed_mps && a.name == b.name && a.rank() == b.rank()
    };
    let has_streets = !links.iter().all(Link::is_service);
    loop {
        links = join(links, banned_turns, same);
        let arms = arms_of(&links);
        let is_street = |arm: &&Flow| !links[arm.link].is_service();
        let crowded = |node: &i64| {
            let streets: Vec<_> = arms[node].iter().filter(is_street).collect();
            let near_junction = |arm: &&Flow| {
                let link = &links[arm.link];
                link.length_m() < SERVICE_CLEARANCE_M && arms[&link.end(1 - arm.direction).0].len() > 2
            };
            streets.len() == 2 && streets.iter().any(near_junction)
        };
        let useless = |link: &Link| {
            let ends = [link.end(0).0, link.end(1).0];
            let leads_nowhere = ends[0] == ends[1] || ends.iter().any(|node| arms[node].len() == 1);
            has_streets && link.is_service() && (leads_nowhere || ends.iter().any(crowded))
        };
        let verdicts: Vec<bool> = links.iter().map(useless).collect();
        if !verdicts.contains(&true) {
            break;
        }
        let mut verdicts = verdicts.into_iter();
        for step in links.extract_if(.., |_| verdicts.next() == Some(true)).flat_map(|link| link.steps) {
            notes.dropped(Element::Way(step.way), "service roads that lead nowhere or crowd a junction");
        }
    }
    join(links, banned_turns, |a, b| {
        let shorter = if b.length_m() > a.length_m() { a } else { b };
        let is_short = shorter.length_m() < SHORTEST_STRETCH_M;
        if is_short && (a.profile.lanes, a.profile.speed_mps) != (b.profile.lanes, b.profile.speed_mps) {
            notes.guessed(Element::Way(shorter.way), "short stretches given the lanes and limit of their street");
        }
        is_short || same(a, b)
    })
}

/// Joins two links wherever nothing else meets them, traffic runs the same ways on both, and `suits` agrees.
fn join(links: Vec<Link>, banned_turns: &BTreeSet<[i64; 3]>, mut suits: impl FnMut(&Link, &Link) -> bool) -> Vec<Link> {
    let arms = arms_of(&links);
    let mut joined_into = petgraph::unionfind::UnionFind::<usize>::new(links.len());
    let mut slots: Vec<Option<Link>> = links.into_iter().map(Some).collect();
    for (node, arms) in arms.iter().filter(|(_, arms)| arms.len() == 2) {
        let [a, b] = [0, 1].map(|arm| joined_into.find_mut(arms[arm].link));
        let Ok([Some(first), Some(second)]) = slots.get_disjoint_mut([a, b]) else { continue };
        if first.end(1).0 != *node {
            first.reverse();
        }
        if second.end(0).0 != *node {
            second.reverse();
        }
        let character = |link: &Link| (link.profile.lanes.map(|lanes| lanes > 0), link.profile.roundabout);
        let (before, after) = (first.nodes[first.steps.len() - 1].0, second.nodes[1].0);
        let banned = [[before, *node, after], [after, *node, before]].iter().any(|turn| banned_turns.contains(turn));
        if character(first) == character(second)
            && !banned
            && suits(first, second)
            && let (Some(mut first), Some(second)) = (slots[a].take(), slots[b].take())
        {
            first.append(second);
            joined_into.union(a, b);
            slots[joined_into.find_mut(a)] = Some(first);
        }
    }
    slots.into_iter().flatten().collect()
}
