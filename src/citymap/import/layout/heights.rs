//! Heights for bridges and tunnels. The ground is flat and `layer` is only an order, so the heights are invented.

use std::collections::VecDeque;

use rstar::RTree;
use rstar::primitives::{GeomWithData, Line};

use crate::citymap::Vec2;
use crate::citymap::import::network::{Link, Network};
use crate::citymap::import::{Element, Notes};

const LAYER_M: f64 = 5.0;
/// The usual climb per metre. A ramp is steeper only where two crossings force it.
const GRADE: f64 = 0.09;

/// A limit on a point's height, and how far away its cause is.
#[derive(Clone, Copy)]
struct Ceiling {
    z: f64,
    distance_m: f64,
}

type PerPoint<T> = Vec<Vec<T>>;

/// Gives each link a height at each of its `counts[link]` points, which are a metre apart.
pub fn of(network: &Network, counts: &[usize], notes: &mut Notes) -> PerPoint<f64> {
    let wished: PerPoint<f64> = network.links.iter().zip(counts).map(|(link, &count)| wishes(link, count)).collect();
    let pinned = pins(&network.links, counts, notes);
    let under = |height: &dyn Fn(usize, usize) -> Option<f64>| {
        let ceiling = |link, at| Ceiling { z: height(link, at).unwrap_or(f64::INFINITY), distance_m: 0.0 };
        spread(
            network,
            counts.iter().enumerate().map(|(link, &n)| (0..n).map(|at| ceiling(link, at)).collect()).collect(),
        )
    };
    let [rise, dip] = [1.0, -1.0].map(|sign: f64| under(&|link, at| Some((wished[link][at] * sign).max(0.0))));
    let [top, bottom] = [1.0, -1.0].map(|sign: f64| under(&|link, at| pinned[link][at].map(|z| z * sign)));
    let height = |link: usize, at: usize| {
        let (top, bottom) = (top[link][at], bottom[link][at]);
        if -bottom.z <= top.z {
            return (rise[link][at].z - dip[link][at].z).clamp(-bottom.z, top.z);
        }
        (top.z * bottom.distance_m - bottom.z * top.distance_m) / (top.distance_m + bottom.distance_m).max(1e-9)
    };
    counts.iter().enumerate().map(|(link, &count)| (0..count).map(|at| height(link, at)).collect()).collect()
}

/// The height that each point would have if ramps took no room.
fn wishes(link: &Link, count: usize) -> Vec<f64> {
    let distances_m: Vec<f64> = link.distances_m().collect();
    let wish = |at: usize| {
        let along_m = distances_m[link.steps.len()] * (at as f64 + 0.5) / count as f64;
        let level = link.steps[distances_m[1..link.steps.len()].partition_point(|&end_m| end_m < along_m)].level;
        if level.bridge || level.tunnel { f64::from(level.layer) * LAYER_M } else { 0.0 }
    };
    (0..count).map(wish).collect()
}

/// The heights that points must have where streets cross without meeting.
fn pins(links: &[Link], counts: &[usize], notes: &mut Notes) -> PerPoint<Option<f64>> {
    let mut segments = Vec::new();
    for (index, link) in links.iter().enumerate() {
        for ((step, pair), from_m) in link.nodes.windows(2).enumerate().zip(link.distances_m()) {
            segments.push(GeomWithData::new(
                Line::<[f64; 2]>::new(pair[0].1.into(), pair[1].1.into()),
                (index, step, from_m),
            ));
        }
    }
    let tree = RTree::bulk_load(segments);
    let mut crossings = Vec::new();
    for (a, b) in tree.intersection_candidates_with_other_tree(&tree).filter(|(a, b)| a.data < b.data) {
        let [(a_start, a_span), (b_start, b_span)] = [a, b]
            .map(|line| (Vec2::from(line.geom().from), Vec2::from(line.geom().to) - Vec2::from(line.geom().from)));
        let shares = [b_span, a_span].map(|span| (b_start - a_start).perp(&span) / a_span.perp(&b_span));
        let [a_nodes, b_nodes] = [a, b].map(|line| &links[line.data.0].nodes[line.data.1..][..2]);
        let meet = a_nodes.iter().any(|node| b_nodes.iter().any(|other| other.0 == node.0));
        if !meet && shares.iter().all(|share| (0.0..=1.0).contains(share)) {
            let place = |(link, step, from_m), into_m: f64| (link, step, from_m + into_m);
            let sin = a_span.normalize().perp(&b_span.normalize()).abs();
            crossings.push(([place(a.data, shares[0] * a_span.norm()), place(b.data, shares[1] * b_span.norm())], sin));
        }
    }
    crossings.sort_by_key(|(places, _)| places.map(|(link, step, _)| (link, step)));

    let mut pinned: PerPoint<Option<f64>> = counts.iter().map(|&count| vec![None; count]).collect();
    for (places, sin) in crossings {
        let steps = places.map(|(link, step, _)| links[link].steps[step]);
        let mut layers = steps.map(|step| step.level.layer);
        if layers[0] == layers[1] {
            let order = |one: usize| (steps[one].level.bridge, !steps[one].level.tunnel, steps[one].way);
            let upper = usize::from(order(1) >= order(0));
            notes.guessed(Element::Way(steps[upper].way), "roads raised over one that they cross with no shared node");
            if layers[0] < 0 { layers[1 - upper] -= 1 } else { layers[upper] += 1 }
        }
        let widths_m: f64 = places.iter().map(|place| links[place.0].profile.half_width_m()).sum();
        let reach = (widths_m / sin.max(0.3)) as usize;
        for ((link, _, along_m), layer) in places.into_iter().zip(layers) {
            let (middle, z) =
                ((along_m / links[link].length_m() * counts[link] as f64) as usize, f64::from(layer) * LAYER_M);
            for pin in pinned[link].iter_mut().take(middle + reach + 1).skip(middle.saturating_sub(reach)) {
                *pin = Some(pin.filter(|other| other.abs() > z.abs()).unwrap_or(z));
            }
        }
    }
    pinned
}

/// Lowers every ceiling until it rises by no more than [`GRADE`] along any street.
fn spread(network: &Network, mut ceilings: PerPoint<Ceiling>) -> PerPoint<Ceiling> {
    let mut waiting: VecDeque<usize> = (0..ceilings.len()).collect();
    while let Some(link) = waiting.pop_front() {
        let own = &mut ceilings[link];
        let last = own.len() - 1;
        for (from, to) in (0..last).map(|at| (at, at + 1)).chain((0..last).rev().map(|at| (at + 1, at))) {
            if own[from].z + GRADE < own[to].z {
                own[to] = Ceiling { z: own[from].z + GRADE, distance_m: own[from].distance_m + 1.0 };
            }
        }
        for (end, ceiling) in [own[0], own[last]].into_iter().enumerate() {
            for arm in &network.arms[&network.links[link].end(end).0] {
                let at = arm.direction * (ceilings[arm.link].len() - 1);
                if ceiling.z < ceilings[arm.link][at].z - 1e-6 {
                    ceilings[arm.link][at] = ceiling;
                    waiting.push_back(arm.link);
                }
            }
        }
    }
    ceilings
}
