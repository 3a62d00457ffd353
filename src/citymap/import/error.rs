//! Why an import was refused. Each message ends with the fix.

use crate::input::one_line;

/// The most that a file may hold, decompress to, or take up once read.
pub const MAX_EXPANDED_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("the file is empty; export the area from openstreetmap.org again")]
    Empty,
    #[error("this is not OpenStreetMap data; use .osm, .osm.gz, .osm.bz2, .osm.pbf or Overpass JSON")]
    NotOsm,
    #[error("the file is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    #[error("the file is cut short or damaged ({0}); download or export it again")]
    Damaged(String),
    #[error(
        "its blocks are compressed with {0}, which jevsim does not read; convert it with `osmium cat -o new.osm.pbf`"
    )]
    Compression(&'static str),
    #[error("Overpass did not finish this answer ({0}); ask again, or for a smaller area")]
    Unfinished(String),
    #[error(
        "the data is too large: it expands past the limit of {} MiB; cut a neighbourhood out with `osmium extract`",
        MAX_EXPANDED_BYTES >> 20
    )]
    TooLarge,
    #[error("the area is too large: {0}; crop it to a neighbourhood with --bbox W,S,E,N")]
    TooWide(String),
    #[error("more roads lie on top of one another at way {0} than in any real place; repair them, or crop with --bbox")]
    Heap(i64),
    #[error("there is no drivable road in it; choose an area with public streets, and include the ways' nodes")]
    NoRoads,
    #[error("there is no drivable road inside the box; the roads lie within --bbox {0}")]
    NoRoadsInBox(String),
    #[error("no drivable road in it leads back to itself, so no car could keep driving; choose a larger area")]
    NoLoop,
    #[error("the map that was built cannot be used: {0}")]
    Unusable(#[from] crate::citymap::PackError),
}

impl ImportError {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(one_line(&cause.to_string(), 160))
    }

    /// Overpass reports a query that ran out of time or memory in a remark, beside whatever it had found by then.
    pub(super) fn unfinished(remark: &str) -> Self {
        Self::Unfinished(one_line(remark.trim(), 160))
    }
}
