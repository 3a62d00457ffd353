//! Typed indices into a map's tables. `map[id]` looks one up; loading has checked that none dangles.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::{CityMap, Connector, Junction, Lane, Road};

macro_rules! id {
    ($id:ident, $item:ty, $table:ident, $ids:ident) => {
        #[doc = concat!("The place of a [`", stringify!($item), "`] in its map. Ids count from 0 without gaps.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for CityMap {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl CityMap {
            pub fn $ids(&self) -> impl Iterator<Item = $id> + Clone + use<> {
                (0..self.$table.len()).map($id::new)
            }
        }
    };
}

id!(RoadId, Road, roads, road_ids);
id!(LaneId, Lane, lanes, lane_ids);
id!(ConnectorId, Connector, connectors, connector_ids);
id!(JunctionId, Junction, junctions, junction_ids);
