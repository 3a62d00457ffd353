//! City maps: OpenStreetMap data as a read-only map of lanes, and routes on it.
//!
//! [`CityMap::from_pack`] loads a map; `model.rs` says what is in it and what a driver can rely on.

mod city_map;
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
mod spatial_index;
#[cfg(test)]
mod tests;
mod validate;

pub use city_map::CityMap;
pub use ids::*;
pub use model::*;
pub use pack::*;
pub use path::*;
pub use route::*;
pub use scenery::*;
pub use signals::*;
pub use snap::*;
pub use spatial_index::{Boxes, Track};
