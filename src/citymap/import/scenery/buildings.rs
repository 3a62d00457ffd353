//! Buildings with their heights, less whatever stands in a car's way.

use geo::{BooleanOps, BoundingRect, Intersects, Polygon, Rect};
use rstar::primitives::{GeomWithData, Line};
use rstar::{AABB, RTree};

use super::outlines::{self, Outline};
use super::surfaces::ribbon;
use crate::citymap::import::network::TagReader;
use crate::citymap::import::osm::Tags;
use crate::citymap::import::{Notes, Site, units};
use crate::citymap::{Building, LEVEL_M, MapData, Path};

const STOREY_M: f64 = 3.0;
const TALLEST_M: f64 = 900.0;
/// Buildings are cut back this far from the centre line of every lane and connector.
const CLEARANCE_M: f64 = 1.9;
/// Outlines are stored as they are, so one that runs this far out cannot be a building.
const WIDEST_M: f64 = 3000.0;

pub fn all(site: &Site, frame: Rect, map: &MapData, notes: &mut Notes) -> Vec<Building> {
    let paths = map.lanes.iter().map(|lane| &lane.path).chain(map.connectors.iter().map(|connector| &connector.path));
    let paths: Vec<&Path> = paths.collect();
    let mut segments = Vec::new();
    for (path, points) in paths.iter().map(|path| path.points()).enumerate() {
        let lines = points.windows(2).map(|pair| Line::<[f64; 2]>::new(pair[0].xy().into(), pair[1].xy().into()));
        segments.extend(lines.enumerate().map(|(index, line)| GeomWithData::new(line, (path, index))));
    }
    let roads = RTree::bulk_load(segments);

    let above_ground = |tags: &Tags| (tags.has("building") && !tags.is("location", "underground")).then_some(());
    let mut buildings = Vec::new();
    for outline in outlines::all(site, frame, above_ground, notes) {
        let Some(bounds) = outline.shape.bounding_rect().filter(|b| b.width().max(b.height()) < WIDEST_M) else {
            continue;
        };
        let (base_m, height_m) = heights_m(&outline, notes);
        let [low, high] =
            [(bounds.min(), -CLEARANCE_M), (bounds.max(), CLEARANCE_M)].map(|(c, by)| [c.x + by, c.y + by]);
        let mut near: Vec<_> =
            roads.locate_in_envelope_intersecting(AABB::from_corners(low, high)).map(|s| s.data).collect();
        near.retain(|&(path, index)| {
            let [from, to] = [index, index + 1].map(|at| paths[path].points()[at].z);
            from.min(to) < height_m && from.max(to) + LEVEL_M > base_m
        });
        near.sort_unstable();
        let runs = near.chunk_by(|a, b| (a.0, a.1 + 1) == *b);
        let strips = runs.map(|run| strip(paths[run[0].0], run[0].1, run[run.len() - 1].1 + 1));
        let in_the_way: Vec<Polygon> = strips.filter(|strip| outline.shape.intersects(strip)).collect();
        let mut shape = outline.shape;
        if !in_the_way.is_empty() {
            notes.guessed(outline.element, "buildings cut back from a road");
            shape = shape.difference(&geo::unary_union(&in_the_way));
        }
        buildings.extend(shape.iter().filter_map(outlines::footprint).map(|footprint| Building {
            footprint,
            base_m,
            height_m,
        }));
    }
    buildings
}

/// The room that cars need between two of a path's points.
fn strip(path: &Path, first: usize, last: usize) -> Polygon {
    let poses = path.distances_m()[first..=last].iter().map(|&along_m| path.pose_at(along_m));
    let mut line: Vec<_> = poses.map(|pose| (pose.position, pose.direction)).collect();
    // Overlapping its neighbours leaves no sliver of wall between a lane and its connector.
    for (end, by_m) in [(0, -0.3), (last - first, 0.3)] {
        let (position, direction) = &mut line[end];
        *position += *direction * by_m;
    }
    ribbon(&line, CLEARANCE_M)
}

/// The heights of a building's underside and of its roof.
fn heights_m(outline: &Outline, notes: &mut Notes) -> (f64, f64) {
    let mut reader = TagReader { tags: outline.tags, element: outline.element, notes };
    let mut read = |length_key: &str, storeys_key: &str| {
        let length_m = reader.parse(length_key, |text| units::length_m(text).filter(|&m| m <= TALLEST_M));
        let storeys_m = |text: &str| units::count(text).map(|count| count * STOREY_M).filter(|&m| m <= TALLEST_M);
        length_m.or_else(|| reader.parse(storeys_key, storeys_m))
    };
    let (base_m, height_m) = (read("min_height", "building:min_level"), read("height", "building:levels"));
    let kind = outline.tags.get("building").unwrap_or_default();
    let height_m = height_m.filter(|&height_m| height_m >= 1.0).unwrap_or_else(|| {
        notes.guessed(outline.element, "building heights, from the kind of building");
        base_m.unwrap_or(0.0)
            + match kind {
                "garage" | "garages" | "shed" | "hut" | "kiosk" | "carport" | "service" => STOREY_M,
                "roof" => 5.0,
                "house" | "detached" | "semidetached_house" | "terrace" | "bungalow" => 2.0 * STOREY_M,
                "apartments" | "office" | "hotel" | "church" => 5.0 * STOREY_M,
                _ => 3.0 * STOREY_M,
            }
    });
    let underside_m = base_m.unwrap_or(if kind == "roof" { height_m } else { 0.0 });
    (underside_m.min(height_m - 0.5), height_m)
}
