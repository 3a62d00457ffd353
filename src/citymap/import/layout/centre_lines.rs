//! The line down the middle of each link: smooth enough to drive, at its height, and clear of its neighbours.

use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::curves::{self, DESIGN_RADIUS_M};
use super::heights;
use crate::citymap::import::Notes;
use crate::citymap::import::network::{Link, Network};
use crate::citymap::{LEVEL_M, Path, Pose, Vec2, left_of};

const PROBE_SPACING_M: f64 = 5.0;
/// Streets that leave the same node may overlap at first, and must part by this many metres for each metre that they
/// run.
const PARTING_RATE: f64 = 0.3;
const MAX_PUSH_M: f64 = 4.0;
/// Where a street is moved sideways, the shift shrinks by this much for each metre along it.
const PUSH_FADE: f64 = 0.07;

/// Draws the centre line of each link, or gives `None` for a link with no length.
pub fn draw(network: &Network, notes: &mut Notes) -> Vec<Option<Path>> {
    let round = |link: &Link| {
        curves::rounded(&link.nodes.iter().map(|node| node.1).collect::<Vec<_>>(), tightest_radius_m(link))
    };
    let plans: Vec<Vec<Vec2>> = network.links.iter().map(round).collect();
    let heights = heights::of(network, &plans.iter().map(Vec::len).collect::<Vec<_>>(), notes);
    let mut lines: Vec<_> = plans.iter().zip(&heights).map(|(plan, heights)| raised(plan, heights)).collect();
    for (index, pushes) in pushes(&network.links, &lines).into_iter().enumerate() {
        if let Some(line) = lines[index].as_ref().filter(|_| !pushes.is_empty()) {
            let plan = curves::eased(pushed(line, &pushes), tightest_radius_m(&network.links[index]));
            lines[index] = raised(&plan, &heights[index]);
        }
    }
    lines
}

/// The radius that leaves the innermost lane steerable.
fn tightest_radius_m(link: &Link) -> f64 {
    DESIGN_RADIUS_M + 0.4 + link.profile.half_width_m() - link.profile.lane_width_m() / 2.0
}

fn raised(plan: &[Vec2], heights: &[f64]) -> Option<Path> {
    Path::new(
        plan.iter().enumerate().map(|(index, point)| point.push(heights[index * heights.len() / plan.len()])).collect(),
    )
}

/// For each link, where along it and how far to the left it must move so as not to overlap a street beside it.
/// Mappers draw lines, not widths, so the halves of a dual carriageway often lie closer than their lanes allow.
fn pushes(links: &[Link], lines: &[Option<Path>]) -> Vec<Vec<(f64, f64)>> {
    let mut probes: Vec<(usize, f64, Pose)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(line) = line else { continue };
        let places =
            (0..(line.length_m() / PROBE_SPACING_M).round() as u32).map(|n| (f64::from(n) + 0.5) * PROBE_SPACING_M);
        probes.extend(places.map(|along_m| (index, along_m, line.pose_at(along_m))));
    }
    let points =
        probes.iter().enumerate().map(|(id, probe)| GeomWithData::<[f64; 2], _>::new(probe.2.position.into(), id));
    let tree = RTree::bulk_load(points.collect());
    let from_end_m = |link: usize, along_m: f64, end: usize| {
        if end == 0 { along_m } else { lines[link].as_ref().map_or(0.0, Path::length_m) - along_m }
    };
    let mut pushes = vec![Vec::new(); links.len()];
    for &(a, a_m, on_a) in &probes {
        // Each street searches as far as its own width, so the wider of two always finds the other.
        let half_m = links[a].profile.half_width_m();
        for found in tree.locate_within_distance(on_a.position.into(), 4.0 * half_m * half_m + PROBE_SPACING_M.powi(2))
        {
            let (b, b_m, on_b) = probes[found.data];
            let between = on_b.position - on_a.position;
            let abreast = between.dot(&on_a.direction).abs() <= 0.6 * PROBE_SPACING_M
                && on_a.direction.dot(&on_b.direction).abs() > 0.75
                && (on_a.z - on_b.z).abs() < LEVEL_M + 0.5;
            if !abreast || (a == b && (a_m - b_m).abs() < 25.0) {
                continue;
            }
            let mut wanted_m = half_m + links[b].profile.half_width_m() + 0.2;
            for (a_end, b_end) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                if a != b && links[a].end(a_end).0 == links[b].end(b_end).0 {
                    wanted_m =
                        wanted_m.min(PARTING_RATE * (from_end_m(a, a_m, a_end) + from_end_m(b, b_m, b_end)) / 2.0);
                }
            }
            let push_m = ((wanted_m - on_a.direction.perp(&between).abs()) / 2.0).min(MAX_PUSH_M);
            if push_m > 0.1 {
                pushes[a].push((a_m, -push_m.copysign(on_a.direction.perp(&between))));
                pushes[b].push((b_m, push_m.copysign(on_b.direction.perp(&between))));
            }
        }
    }
    pushes
}

fn pushed(line: &Path, pushes: &[(f64, f64)]) -> Vec<Vec2> {
    const SMOOTHING: usize = 5;
    let poses: Vec<Pose> = line.poses(0.0, line.length_m(), 1.0).collect();
    let last = poses.len() - 1;
    let [leftward, rightward] = [1.0, -1.0].map(|sign: f64| {
        let mut shifts = vec![0.0_f64; poses.len()];
        for &(along_m, push_m) in pushes {
            let shift = &mut shifts[(along_m as usize).min(last)];
            *shift = shift.max(push_m * sign + PUSH_FADE * 2.0 * (push_m * sign).signum());
        }
        (1..=last).for_each(|at| shifts[at] = shifts[at].max(shifts[at - 1] - PUSH_FADE));
        (0..last).rev().for_each(|at| shifts[at] = shifts[at].max(shifts[at + 1] - PUSH_FADE));
        shifts
    });
    let moved = |(at, pose): (usize, &Pose)| {
        let window = (at..=at + 2 * SMOOTHING).map(|near| near.saturating_sub(SMOOTHING).min(last));
        let shift_m = window.map(|near| leftward[near] - rightward[near]).sum::<f64>() / (2 * SMOOTHING + 1) as f64;
        pose.position + left_of(pose.direction) * shift_m
    };
    poses.iter().enumerate().map(moved).collect()
}
