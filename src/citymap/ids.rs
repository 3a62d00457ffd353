//! Typed indices into a map's tables. `map[id]` looks one up; loading has checked that none dangles.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::{CityMap, Connector, Junction, Lane, Road};

macro_rules! id {
    ($id:ident, $item:ty, $table:ident) => {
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
    };
}

id!(RoadId, Road, roads);
id!(LaneId, Lane, lanes);
id!(ConnectorId, Connector, connectors);
id!(JunctionId, Junction, junctions);

impl CityMap {
    pub fn lane_ids(&self) -> impl Iterator<Item = LaneId> + Clone + use<> {
        (0..self.lanes.len()).map(LaneId::new)
    }

    pub fn connector_ids(&self) -> impl Iterator<Item = ConnectorId> + Clone + use<> {
        (0..self.connectors.len()).map(ConnectorId::new)
    }
}
