//! Finds a way to the destination that passes a place where a hazard can happen.

use super::kinds::DriveHazard;
use crate::citymap::{LaneId, LanePosition, Route};
use crate::worlds::drive::scene::Scene;

/// How many of the nearest places are tried, and how many of the ways by them are compared.
const MOST_PLACES: usize = 24;
const COMPARED: usize = 8;

/// A route from `from` to `to` by the nearest place that suits `hazard`, with the lane of that place. Lanes on which the
/// hazard has already failed to happen, the `tried` ones, come last.
pub fn find_detour(
    scene: &Scene,
    hazard: DriveHazard,
    from: LanePosition,
    to: LanePosition,
    tried: &[LaneId],
) -> Option<(Route, LaneId)> {
    let (city, map) = (&scene.city, &scene.city.map);
    let ends = [from, to].map(|end| map.pose(end).position);
    let tries = |lane: LaneId| tried.iter().filter(|&&other| map[other].road == map[lane].road).count();
    let mut lanes = map.drivable_lanes().to_vec();
    lanes.sort_by_cached_key(|&lane| {
        let way_round_m: f64 = ends.iter().map(|end| (map[lane].path.start().position - end).norm()).sum();
        (tries(lane), way_round_m as u64)
    });
    let suitable = lanes.into_iter().filter(|&lane| city.drivable_exits(lane).any(|exit| hazard.suits(scene, exit)));
    let detours = suitable.take(MOST_PLACES).filter_map(|lane| {
        // A route ends on whichever lane of the road is quickest to reach.
        let there = map.route(from, LanePosition { lane, along_m: 0.0 })?;
        let exits = city.drivable_exits(there.end.lane).filter(|&exit| hazard.suits(scene, exit));
        let routes = exits.filter_map(|exit| {
            let onward = map.route(LanePosition { lane: map[exit].to, along_m: 0.0 }, to)?;
            let turns = [&there.connectors[..], &[exit], &onward.connectors].concat();
            turns.iter().try_fold(from.lane.into(), |node, &turn| city.node_after(node, turn))?;
            Some(map.measure(from, onward.end, turns)).filter(|route| hazard.suits_route(scene, route))
        });
        Some((routes.min_by(|a, b| a.time_s.total_cmp(&b.time_s))?, there.end.lane))
    });
    detours.take(COMPARED).min_by_key(|(route, lane)| (tries(*lane), route.time_s as u64))
}
