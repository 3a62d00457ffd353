//! The trees in which lanes, connectors and buildings are found by place.

use std::ops::Range;
use std::sync::OnceLock;

use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::{ConnectorId, LaneId, MapData, Path, Vec2, bounds_of};

/// A bend has a segment every metre or so. With one entry for each, building the trees was most of a city's loading.
const SEGMENTS_PER_PIECE: usize = 8;

/// Anything that a car drives along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Track {
    Lane(LaneId),
    Connector(ConnectorId),
}

/// Some segments in a row of one track.
pub(super) struct Piece {
    pub track: Track,
    pub segments: Range<usize>,
}

pub(super) type Boxes<T> = RTree<GeomWithData<Rectangle<[f64; 2]>, T>>;

pub(super) struct SpatialIndex {
    pub drivable_lanes: Boxes<Piece>,
    /// These two trees are built on first use, because routing and traffic need neither.
    pub tracks: OnceLock<Boxes<Piece>>,
    pub buildings: OnceLock<Boxes<usize>>,
}

pub(super) fn boxed<T>(points: impl Iterator<Item = Vec2>, item: T) -> GeomWithData<Rectangle<[f64; 2]>, T> {
    let [low, high] = bounds_of(points);
    GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), item)
}

pub(super) fn index_tracks<'a>(paths: impl Iterator<Item = (Track, &'a Path)>) -> Boxes<Piece> {
    let pieces = paths.flat_map(|(track, path)| {
        let count = path.points().len() - 1;
        (0..count).step_by(SEGMENTS_PER_PIECE).map(move |first| {
            let end = count.min(first + SEGMENTS_PER_PIECE);
            boxed(path.points()[first..=end].iter().map(|point| point.xy()), Piece { track, segments: first..end })
        })
    });
    RTree::bulk_load(pieces.collect())
}

impl SpatialIndex {
    pub(super) fn new(map: &MapData, drivable: &[LaneId]) -> Self {
        let drivable_lanes = index_tracks(drivable.iter().map(|&id| (Track::Lane(id), &map.lanes[id.index()].path)));
        Self { drivable_lanes, tracks: OnceLock::new(), buildings: OnceLock::new() }
    }
}
