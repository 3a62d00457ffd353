//! What is drawn but not driven: paved areas, crossings, buildings and ground cover.

mod buildings;
mod crossings;
mod outlines;
mod surfaces;

pub use crossings::crossings;
use geo::BooleanOps;
use outlines::coord;
pub use surfaces::junction_surfaces;

use super::osm::Tags;
use super::{Notes, Site};
use crate::citymap::{Area, AreaKind, MapData, bounds_of};

/// Scenery reaches this far beyond the outermost lanes.
const MARGIN_M: f64 = 150.0;

/// Adds the buildings and areas around the roads that `map` already has.
pub fn add_buildings_and_areas(site: &Site, map: &mut MapData, notes: &mut Notes) {
    let [low, high] = bounds_of(map.lanes.iter().flat_map(|lane| lane.path.points()).map(|point| point.xy()));
    let [low, high] = site.crop.unwrap_or([low.add_scalar(-MARGIN_M), high.add_scalar(MARGIN_M)]);
    let frame = geo::Rect::new(coord(low), coord(high));
    map.buildings = buildings::all(site, frame, map, notes);
    for outline in outlines::all(site, frame, area_kind, notes) {
        let Some(kind) = area_kind(outline.tags) else { continue };
        let visible = outline.shape.intersection(&frame.to_polygon());
        map.areas.extend(visible.iter().filter_map(outlines::footprint).map(|footprint| Area { kind, footprint }));
    }
}

fn area_kind(tags: &Tags) -> Option<AreaKind> {
    ["natural", "waterway", "leisure", "landuse"].iter().find_map(|key| match tags.get(key)? {
        "water" | "riverbank" | "dock" | "reservoir" | "basin" => Some(AreaKind::Water),
        "wood" | "forest" | "scrub" => Some(AreaKind::Wood),
        "park" | "garden" | "pitch" | "playground" | "golf_course" | "common" | "grass" | "grassland" | "meadow"
        | "village_green" | "recreation_ground" | "cemetery" => Some(AreaKind::Park),
        _ => None,
    })
}
