//! Pedestrian crossings, laid square across their streets.

use std::collections::{BTreeMap, BTreeSet};

use crate::citymap::import::Site;
use crate::citymap::import::layout::Layout;
use crate::citymap::import::network::{BACKWARD, FORWARD, Flow, is_signalled_crossing};
use crate::citymap::import::osm::Tags;
use crate::citymap::{Crossing, CrossingKind, MapData, Path, RoadId};

/// A crossing mapped this near a stop line is that junction's, and lies this far past the line.
const AT_JUNCTION_M: f64 = 6.0;
const PAST_STOP_LINE_M: f64 = 1.8;

fn kind(tags: &Tags) -> Option<CrossingKind> {
    let crossing = tags.get("crossing");
    let is_crossing = tags.is("highway", "crossing") || crossing.is_some() || is_signalled_crossing(tags);
    if !is_crossing || matches!(crossing, Some("no" | "informal")) {
        return None;
    }
    Some(match crossing {
        _ if is_signalled_crossing(tags) => CrossingKind::Signalled,
        _ if crossing == Some("unmarked") || tags.is("crossing:markings", "no") => CrossingKind::Unmarked,
        _ => CrossingKind::Marked,
    })
}

pub fn crossings(site: &Site, layout: &Layout, roads: &BTreeMap<Flow, RoadId>, map: &MapData) -> Vec<Crossing> {
    let mut crossings = Vec::new();
    let mut seen_nodes = BTreeSet::new();
    for (index, (link, street)) in layout.network.links.iter().zip(&layout.streets).enumerate() {
        let mut flows = [FORWARD, BACKWARD].into_iter().map(|direction| Flow { link: index, direction });
        let Some((flow, centre)) = flows.find(|flow| roads.contains_key(flow)).zip(street.centre.as_ref()) else {
            continue;
        };
        let road = &map.roads[roads[&flow].index()];
        let junctions = if flow.direction == FORWARD { [road.from, road.to] } else { [road.to, road.from] };
        let (start_m, end_m) = (street.setback_m[0], centre.length_m() - street.setback_m[1]);
        let mut previous_m = f64::NEG_INFINITY;
        for &(node, place) in &link.nodes {
            let Some(kind) = site.extract.node(node).and_then(|node| kind(&node.tags)) else { continue };
            let (along_m, junction) = match centre.project(place).along_m {
                along_m if along_m < start_m + AT_JUNCTION_M => (start_m - PAST_STOP_LINE_M, Some(junctions[0])),
                along_m if along_m > end_m - AT_JUNCTION_M => (end_m + PAST_STOP_LINE_M, Some(junctions[1])),
                along_m => (along_m, None),
            };
            if along_m - previous_m < AT_JUNCTION_M || !seen_nodes.insert(node) {
                continue;
            }
            previous_m = along_m;
            let has_lights = junction.is_some_and(|id| map.junctions[id.index()].signals.is_some());
            let kind = match kind {
                CrossingKind::Marked | CrossingKind::Signalled if has_lights => CrossingKind::Signalled,
                CrossingKind::Signalled => CrossingKind::Marked,
                other => other,
            };
            let (pose, half_m) = (centre.pose_at(along_m), link.profile.half_width_m());
            let path = Path::new(vec![pose.beside(-half_m), pose.beside(half_m)]);
            crossings.extend(path.map(|path| Crossing { kind, path, road: roads[&flow], junction }));
        }
    }
    crossings
}
