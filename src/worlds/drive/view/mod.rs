//! What the page is told about a drive.
//!
//! Points are `[x, y, z]` in metres east, north and up. A road's z is its surface: above 0 on a bridge and below in a
//! tunnel. Headings are radians anticlockwise from east. Names come from the map, so show them as text, never as HTML.

mod frame;
mod layout;
mod scenery;
mod score;
mod sketch;

pub use frame::{DriveFrame, frame_of};
pub use layout::{DriveLayout, layout_of};
pub use scenery::{DriveScenery, scenery_of};
pub use score::{failure_of, score_of};
pub use sketch::sketch_of;
