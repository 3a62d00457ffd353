//! City maps: OpenStreetMap data as a read-only map of lanes, and routes on it.
//!
//! [`CityMap::from_pack`] loads a map; `model.rs` says what is in it and what a driver can rely on.

mod derive;
mod encoding;
mod ids;
pub mod import;
mod lane_graph;
mod model;
mod pack;
mod path;
mod route;
mod scenery;
mod signals;
mod snap;
#[cfg(test)]
mod tests;
mod validate;

pub use ids::*;
pub use model::*;
pub use pack::*;
pub use path::*;
pub use route::*;
pub use scenery::*;
pub use signals::*;
pub use snap::*;

/// A loaded map with its indexes. Share it behind an `Arc`; read it through [`MapData`]'s fields and `map[id]`.
pub struct CityMap {
    data: MapData,
    drivable_lanes: Vec<LaneId>,
    index: snap::SpatialIndex,
    graph: lane_graph::LaneGraph,
    lane_ends: Vec<Vec2>,
    turn_times_s: Vec<f64>,
    top_speed_mps: f64,
}

impl std::ops::Deref for CityMap {
    type Target = MapData;

    #[inline]
    fn deref(&self) -> &MapData {
        &self.data
    }
}

impl std::fmt::Debug for CityMap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "CityMap({} lanes, {} junctions)", self.lanes.len(), self.junctions.len())
    }
}

impl CityMap {
    /// `data` must be valid, with its derived fields empty.
    fn new(mut data: MapData) -> Self {
        derive::link(&mut data);
        let graph = lane_graph::build(&data);
        let drivable_lanes = lane_graph::largest_loop(&data, &graph);
        for lane in &drivable_lanes {
            data.lanes[lane.index()].drivable = true;
        }
        for connector in &mut data.connectors {
            connector.drivable = [connector.from, connector.to].iter().all(|lane| data.lanes[lane.index()].drivable);
        }
        Self {
            index: snap::SpatialIndex::new(&data, &drivable_lanes),
            lane_ends: data.lanes.iter().map(|lane| lane.path.end().position).collect(),
            turn_times_s: route::turn_times_s(&data),
            top_speed_mps: drivable_lanes.iter().map(|id| data.lanes[id.index()].speed_limit_mps).fold(1.0, f64::max),
            drivable_lanes,
            graph,
            data,
        }
    }

    /// The lanes to spawn and route on, in id order. A loaded map has at least one.
    pub fn drivable_lanes(&self) -> &[LaneId] {
        &self.drivable_lanes
    }

    /// The total length of the drivable lanes.
    pub fn drivable_length_m(&self) -> f64 {
        self.drivable_lanes.iter().map(|&lane| self[lane].path.length_m()).sum()
    }

    /// The south-west and north-east corners of the box around all lanes.
    pub fn bounds(&self) -> [Vec2; 2] {
        bounds_of(self.lanes.iter().flat_map(|lane| lane.path.points()).map(|point| point.xy()))
    }
}

fn bounds_of(points: impl Iterator<Item = Vec2>) -> [Vec2; 2] {
    let nothing = [Vec2::repeat(f64::INFINITY), Vec2::repeat(f64::NEG_INFINITY)];
    points.fold(nothing, |[low, high], point| [low.inf(&point), high.sup(&point)])
}
