//! Typed indices into a map's tables. `map[id]` looks one up; loading has checked that none dangles.

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($id:ident, $item:literal) => {
        #[doc = concat!("The index of a ", $item, " in its map. Ids count from 0 without gaps.")]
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
    };
}

id!(RoadId, "road");
id!(LaneId, "lane");
id!(ConnectorId, "connector");
id!(JunctionId, "junction");
