//! The trees in which lanes, connectors and buildings are found by place.

use std::sync::OnceLock;

use rstar::RTree;
use rstar::primitives::{GeomWithData, Line, Rectangle};

use super::{ConnectorId, LaneId, MapData, Path};

/// Anything that a car drives along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Track {
    Lane(LaneId),
    Connector(ConnectorId),
}

pub(super) type Segments<Id> = RTree<GeomWithData<Line<[f64; 2]>, (Id, u32)>>;
pub(super) type Boxes = RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>;

pub(super) struct SpatialIndex {
    pub drivable_lanes: Segments<LaneId>,
    /// These two trees are built on first use, because routing and traffic need neither.
    pub tracks: OnceLock<Segments<Track>>,
    pub buildings: OnceLock<Boxes>,
}

pub(super) fn index_segments<'a, Id: Copy>(paths: impl Iterator<Item = (Id, &'a Path)>) -> Segments<Id> {
    let segments = paths.flat_map(|(id, path)| {
        let lines = path.points().windows(2).map(|pair| Line::new(pair[0].xy().into(), pair[1].xy().into()));
        lines.zip(0..).map(move |(line, segment)| GeomWithData::new(line, (id, segment)))
    });
    RTree::bulk_load(segments.collect())
}

impl SpatialIndex {
    pub(super) fn new(map: &MapData, drivable: &[LaneId]) -> Self {
        let drivable_lanes = index_segments(drivable.iter().map(|&id| (id, &map.lanes[id.index()].path)));
        Self { drivable_lanes, tracks: OnceLock::new(), buildings: OnceLock::new() }
    }
}
