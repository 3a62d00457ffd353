//! A map once it is loaded.

use super::spatial_index::SpatialIndex;
use super::{
    Connector, ConnectorId, Junction, JunctionId, Lane, LaneId, MapData, Road, RoadId, SignalState, SignalTiming,
    TrafficControl, Vec2, bounds_of, derive, lane_graph,
};

/// A loaded map with its indexes. Share it behind an `Arc`; read it through [`MapData`]'s fields and `map[id]`.
pub struct CityMap {
    data: MapData,
    drivable_lanes: Vec<LaneId>,
    pub(super) index: SpatialIndex,
    pub(super) graph: lane_graph::LaneGraph,
    pub(super) lane_ends: Vec<Vec2>,
    pub(super) turn_times_s: Vec<f64>,
    pub(super) top_speed_mps: f64,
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
    pub(super) fn new(mut data: MapData) -> Self {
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
            index: SpatialIndex::new(&data, &drivable_lanes),
            lane_ends: data.lanes.iter().map(|lane| lane.path.end().position).collect(),
            turn_times_s: lane_graph::turn_times_s(&data),
            top_speed_mps: drivable_lanes.iter().map(|id| data.lanes[id.index()].speed_limit_mps).fold(1.0, f64::max),
            drivable_lanes,
            graph,
            data,
        }
    }

    /// The turns that break no restriction, including those that span several roads.
    pub fn lane_graph(&self) -> &lane_graph::LaneGraph {
        &self.graph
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

    pub fn lane_ids(&self) -> impl Iterator<Item = LaneId> + Clone + use<> {
        (0..self.lanes.len()).map(LaneId::new)
    }

    pub fn connector_ids(&self) -> impl Iterator<Item = ConnectorId> + Clone + use<> {
        (0..self.connectors.len()).map(ConnectorId::new)
    }

    /// The signal at the end of `lane`, if it has one.
    pub fn signal(&self, lane: LaneId, time_s: f64) -> Option<SignalState> {
        Some(self.signal_timing(lane)?.state(time_s))
    }

    pub fn signal_timing(&self, lane: LaneId) -> Option<SignalTiming> {
        let road = &self[self[lane].road];
        let TrafficControl::Signal { group } = road.control else { return None };
        Some(self[road.to].signals.as_ref()?.timing(group))
    }
}

macro_rules! index_by {
    ($id:ty, $item:ty, $table:ident) => {
        impl std::ops::Index<$id> for CityMap {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }
    };
}

index_by!(RoadId, Road, roads);
index_by!(LaneId, Lane, lanes);
index_by!(ConnectorId, Connector, connectors);
index_by!(JunctionId, Junction, junctions);
