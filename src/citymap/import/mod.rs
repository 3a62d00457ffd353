//! Turns OpenStreetMap data into a pack.
//!
//! `osm` reads the file, `network` makes a street graph of its tags, `layout` gives that a shape that cars fit in,
//! `control` says who goes first, `assemble` numbers it all, and `scenery` adds what is only drawn.

mod assemble;
mod control;
mod earth;
mod error;
mod grid;
mod layout;
mod network;
mod osm;
mod preview;
mod report;
mod scenery;
mod site;
mod units;

pub use earth::{Bbox, Neighbourhood, Plane};
pub use error::{ImportError, MAX_EXPANDED_BYTES};
pub use grid::GridSize;
pub use osm::Extract;
pub use preview::Preview;
use report::Notes;
#[cfg(test)]
pub use report::Reasons;
pub use report::{Element, Report};
use site::Site;

use super::{CityMap, MapData, Side, Vec2, bounds_of, derive, lane_graph};

const CREDIT: &str = "Map data © OpenStreetMap contributors, under the ODbL: openstreetmap.org/copyright";
/// No map may be wider than this, at which the flat plane is true to about one part in 200.
const MAX_SPAN_M: f64 = 50_000.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub crop: Option<Bbox>,
    /// The side that traffic keeps to. If it is not given, the location decides.
    pub side: Option<Side>,
}

pub struct Imported {
    /// The bytes of the `.citymap` file.
    pub pack: Vec<u8>,
    /// The map as it is when `pack` is loaded.
    pub map: CityMap,
    pub report: Report,
}

pub fn import(extract: &Extract, options: Options) -> Result<Imported, ImportError> {
    build(extract, options, CREDIT)
}

pub fn generate_grid(size: GridSize, side: Option<Side>) -> Result<Imported, ImportError> {
    build(&grid::town(size)?, Options { crop: None, side }, "")
}

/// The map that traffic benchmarks run on: `junctions` by `junctions` signals, 150 m apart, with two lanes each way.
pub fn generate_signal_grid(junctions: u32) -> Result<Imported, ImportError> {
    build(&grid::signal_grid(junctions)?, Options::default(), "")
}

fn build(extract: &Extract, options: Options, credit: &str) -> Result<Imported, ImportError> {
    let (around, [low, high]) = road_bounds(extract).ok_or(ImportError::NoRoads)?;
    let origin_deg = options.crop.map_or(around.degrees((low + high) / 2.0), Bbox::centre);
    let span_m = options.crop.map_or(high - low, Bbox::size_m).max();
    if span_m > MAX_SPAN_M {
        let [span_km, limit_km] = [span_m, MAX_SPAN_M].map(|metres| metres / 1000.0);
        return Err(ImportError::TooWide(format!("it spans {span_km:.0} km, and the limit is {limit_km} km")));
    }
    let plane = Plane::around(origin_deg);
    let regions = earth::regions(origin_deg);
    let side = options.side.unwrap_or_else(|| earth::driving_side(&regions));
    let crop = options.crop.map(|bbox| bbox.corners().map(|corner| plane.metres(corner)));
    let site = Site { extract, plane, crop, side, regions };

    let mut notes = Notes::default();
    if extract.has_history {
        notes.warnings.push("this is a history file, so the latest version of each element is used".into());
    }
    let network = network::Network::new(&site, &mut notes)?;
    if network.links.is_empty() {
        let [[west, south], [east, north]] = [low, high].map(|corner| around.degrees(corner));
        return Err(match options.crop {
            Some(_) => ImportError::NoRoadsInBox(format!("{west:.4},{south:.4},{east:.4},{north:.4}")),
            None => ImportError::NoRoads,
        });
    }
    let layout = layout::Layout::new(&network, side, &mut notes);
    layout.note_missing_turns(&mut notes);
    let mut data = MapData { credit: credit.into(), origin_deg, side, ..MapData::default() };
    let roads = assemble::roads_and_junctions(&layout, &mut data, &mut notes);
    data.crossings = scenery::crossings(&site, &layout, &roads, &data);
    drop(layout);
    scenery::add_buildings_and_areas(&site, &mut data, &mut notes);

    let pack = data.to_pack();
    let map = CityMap::from_pack(&pack).map_err(|error| {
        derive::link(&mut data);
        let has_loop = !lane_graph::largest_loop(&data, &lane_graph::build(&data)).is_empty();
        if has_loop { ImportError::Unusable(error) } else { ImportError::NoLoop }
    })?;
    let report = Report::new(&map, network.restrictions, notes);
    Ok(Imported { pack, map, report })
}

/// The corners of the box around all roads, on a plane around one of their nodes.
fn road_bounds(extract: &Extract) -> Option<(Plane, [Vec2; 2])> {
    let roads = extract.ways.iter().filter(|way| network::profile::class(&way.tags).is_some());
    let mut places = roads.flat_map(|way| &way.nodes).filter_map(|&id| Some(extract.node(id)?.degrees())).peekable();
    let plane = Plane::around(*places.peek()?);
    Some((plane, bounds_of(places.map(|place| plane.metres(place)))))
}
