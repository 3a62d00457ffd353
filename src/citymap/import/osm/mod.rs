//! OpenStreetMap's nodes, ways and relations, read from any of its file formats into one form.

mod extract;
mod format;
mod json;
mod pbf;
mod stitch;
mod tags;
mod xml;

pub use extract::{Extract, ExtractBuilder, MADE_UP_NODES, RawElement, Relation, Way, WayPoint};
pub use stitch::stitch;
pub use tags::Tags;
