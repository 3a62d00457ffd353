//! Tidies the places where streets end, most of which are only where the map was cut.

use std::collections::BTreeSet;

use rstar::RTree;
use rstar::primitives::{GeomWithData, Line};

use super::{BACKWARD, FORWARD, Flow, Link, arms_of};
use crate::citymap::import::{Element, Notes};
use crate::citymap::{RoadClass, Vec2};

const SHORTEST_STUB_M: f64 = 12.0;
const MAX_MEDIAN_M: f64 = 40.0;
/// The links that a carriageway may run on for, past the end of its other half.
const MAX_TAIL_LINKS: usize = 6;

pub fn drop_stubs(links: &mut Vec<Link>, notes: &mut Notes) {
    let arms = arms_of(links);
    let is_stub =
        |link: &mut Link| link.length_m() < SHORTEST_STUB_M && (0..2).any(|end| arms[&link.end(end).0].len() == 1);
    for stub in links.extract_if(.., is_stub) {
        notes.dropped(Element::Way(stub.way), "dead ends too short for a car");
    }
}

/// A one-way that ends with nothing beyond it, seen from that end.
struct Tail {
    /// Its flows, in order from the loose end inward.
    flows: Vec<Flow>,
    /// Whether its traffic leaves the map there.
    leaves: bool,
}

fn tails(links: &[Link]) -> Vec<Tail> {
    let arms = arms_of(links);
    let one_way = |flow: &Flow| {
        links[flow.link].profile.lanes.contains(&0) && links[flow.link].profile.class > RoadClass::Service
    };
    let onward = |flow: &Flow| match arms[&links[flow.link].end(1 - flow.direction).0][..] {
        [a, b] => Some(if a == flow.reversed() { b } else { a }).filter(one_way),
        _ => None,
    };
    let loose = arms.values().filter(|arms| arms.len() == 1).map(|arms| arms[0]).filter(one_way);
    let tail = |first: Flow| Tail {
        flows: std::iter::successors(Some(first), onward).take(MAX_TAIL_LINKS).collect(),
        leaves: links[first.link].profile.lanes[first.direction] == 0,
    };
    loose.map(tail).collect()
}

/// Where the map's edge cuts a dual carriageway, shortens the longer half to match the other, so that cars can turn
/// round there. Returns each such place as the node where traffic would leave and the node where it comes back.
pub fn pair_carriageways(links: &mut Vec<Link>, notes: &mut Notes) -> Vec<[i64; 2]> {
    // A link is cut once in a pass, and may be loose at both ends.
    let mut pairs = pair_once(links, &BTreeSet::new(), notes);
    pairs.extend(pair_once(links, &pairs.iter().flatten().copied().collect(), notes));
    pairs
}

fn pair_once(links: &mut Vec<Link>, paired: &BTreeSet<i64>, notes: &mut Notes) -> Vec<[i64; 2]> {
    let mut tails = tails(links);
    tails.retain(|tail| !paired.contains(&links[tail.flows[0].link].end(tail.flows[0].direction).0));
    let mut segments = Vec::new();
    for (index, tail) in tails.iter().enumerate() {
        for (depth, flow) in tail.flows.iter().enumerate() {
            let lines =
                links[flow.link].nodes.windows(2).map(|pair| Line::<[f64; 2]>::new(pair[0].1.into(), pair[1].1.into()));
            segments.extend(lines.enumerate().map(|(step, line)| GeomWithData::new(line, (index, depth, step))));
        }
    }
    let tree = RTree::bulk_load(segments);
    let inward = |flow: Flow, step: usize| {
        let pair = &links[flow.link].nodes[step..];
        (pair[1 - flow.direction].1 - pair[flow.direction].1).normalize()
    };
    let mut matches = Vec::new();
    for (index, tail) in tails.iter().enumerate() {
        let (first, link) = (tail.flows[0], &links[tail.flows[0].link]);
        let (end, heading) = (link.end(first.direction).1, inward(first, first.direction * (link.steps.len() - 1)));
        for found in tree.locate_within_distance(end.into(), MAX_MEDIAN_M * MAX_MEDIAN_M) {
            let (other, depth, step) = found.data;
            let (flow, place) = (tails[other].flows[depth], Vec2::from(found.geom().nearest_point(&end.into())));
            let (own, theirs) = (&link.profile, &links[flow.link].profile);
            let alike = own.name == theirs.name && own.class == theirs.class && tails[other].leaves != tail.leaves;
            if alike && heading.dot(&inward(flow, step)) > 0.8 && heading.dot(&(place - end)).abs() < 5.0 {
                matches.push((((place - end).norm() * 100.0) as u32, index, other, depth, step, place));
            }
        }
    }
    matches.sort_by_key(|&(distance, index, other, depth, step, _)| (distance, index, other, depth, step));

    let (mut pairs, mut taken, mut beyond) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (_, index, other, depth, step, place) in matches {
        let involved = || [index, other].into_iter().flat_map(|tail| &tails[tail].flows).map(|flow| flow.link);
        if involved().any(|link| taken.contains(&link)) {
            continue;
        }
        taken.extend(involved());
        let [own, theirs] = [index, other].map(|tail| tails[tail].flows[0]);
        let [own_node, their_node] = [own, theirs].map(|flow| links[flow.link].end(flow.direction).0);
        let cut = tails[other].flows[depth];
        let link = &mut links[cut.link];
        // The loose end's node moves in to the cut.
        link.nodes[step + cut.direction] = (their_node, place);
        match cut.direction {
            FORWARD => *link = link.split_off(step),
            _ => _ = link.split_off(step + BACKWARD),
        }
        beyond.extend(tails[other].flows[..depth].iter().map(|flow| flow.link));
        notes.guessed(Element::Way(link.way), "U-turns where a dual carriageway is cut off");
        pairs.push(if tails[index].leaves { [own_node, their_node] } else { [their_node, own_node] });
    }
    let mut indices = 0..;
    links.retain(|_| indices.next().is_some_and(|index| !beyond.contains(&index)));
    pairs
}
