//! The trees in which lanes, connectors and buildings are found by place.

use std::ops::Range;
use std::sync::OnceLock;

use static_aabb2d_index::{Control, StaticAABB2DIndex, StaticAABB2DIndexBuilder};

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

/// A packed tree, which is much quicker to build and to search than one that can change.
pub struct Boxes<T> {
    tree: StaticAABB2DIndex,
    items: Vec<T>,
}

impl<T> Boxes<T> {
    /// Each item comes with the south-west and north-east corners of its box.
    pub fn new(boxed: impl Iterator<Item = ([Vec2; 2], T)>) -> Self {
        let (corners, items): (Vec<_>, Vec<_>) = boxed.unzip();
        let mut tree = StaticAABB2DIndexBuilder::new_with_node_size(items.len(), 8);
        corners.iter().for_each(|[low, high]| _ = tree.add(low.x, low.y, high.x, high.y));
        Self { tree: tree.build().expect("every item was added"), items }
    }

    /// Whether `test` holds for an item whose box touches the box that two points span.
    #[inline]
    pub fn any_within(&self, a: Vec2, b: Vec2, mut test: impl FnMut(&T) -> bool) -> bool {
        let (low, high) = (a.inf(&b), a.sup(&b));
        let mut visit = |index: usize| if test(&self.items[index]) { Control::Break(()) } else { Control::Continue };
        matches!(self.tree.visit_query(low.x, low.y, high.x, high.y, &mut visit), Control::Break(()))
    }

    /// The items whose boxes touch the box that two points span, in no particular order.
    pub fn within(&self, a: Vec2, b: Vec2) -> impl Iterator<Item = &T> {
        let (low, high) = (a.inf(&b), a.sup(&b));
        self.tree.query_iter(low.x, low.y, high.x, high.y).map(|index| &self.items[index])
    }

    /// Gives each item and its box's squared distance from `point`, nearest first, while `goes_on` says so.
    pub fn visit_nearest(&self, point: Vec2, mut goes_on: impl FnMut(&T, f64) -> bool) {
        self.tree.visit_neighbors(point.x, point.y, &mut |index: usize, distance_2| {
            if goes_on(&self.items[index], distance_2) { Control::Continue } else { Control::Break(()) }
        });
    }
}

impl<T> Default for Boxes<T> {
    fn default() -> Self {
        Self::new(std::iter::empty())
    }
}

pub(super) struct SpatialIndex {
    pub drivable_lanes: Boxes<Piece>,
    /// These two trees are built on first use, because routing and traffic need neither.
    pub tracks: OnceLock<Boxes<Piece>>,
    pub buildings: OnceLock<Boxes<usize>>,
}

pub(super) fn index_tracks<'a>(paths: impl Iterator<Item = (Track, &'a Path)>) -> Boxes<Piece> {
    let pieces = paths.flat_map(|(track, path)| {
        let count = path.points().len() - 1;
        (0..count).step_by(SEGMENTS_PER_PIECE).map(move |first| {
            let end = count.min(first + SEGMENTS_PER_PIECE);
            let points = path.points()[first..=end].iter().map(|point| point.xy());
            (bounds_of(points), Piece { track, segments: first..end })
        })
    });
    Boxes::new(pieces)
}

impl SpatialIndex {
    pub(super) fn new(map: &MapData, drivable: &[LaneId]) -> Self {
        let drivable_lanes = index_tracks(drivable.iter().map(|&id| (Track::Lane(id), &map.lanes[id.index()].path)));
        Self { drivable_lanes, tracks: OnceLock::new(), buildings: OnceLock::new() }
    }
}
