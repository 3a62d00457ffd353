//! The `.citymap` file: a magic line, a little-endian `u16` version, then [`MapData`] as postcard in one zstd frame.
//!
//! Postcard has no field names, so any change to a stored type needs a new version, with a reader kept for the old one.

use std::io::Read;

use super::{CityMap, MapData, validate};

pub const PACK_EXTENSION: &str = "citymap";
const MAGIC: &[u8] = b"jevsim citymap\n";
const VERSION: u16 = 1;
const MAX_UNPACKED_BYTES: u64 = 48 << 20;
const COMPRESSION_LEVEL: i32 = 7;

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error("this is not a city map pack; make one with `jevsim map import`")]
    NotAPack,
    #[error("this city map has format version {0} and this jevsim reads version {VERSION}; upgrade jevsim")]
    Version(u16),
    #[error("this city map unpacks to more than {} MiB; import a smaller area", MAX_UNPACKED_BYTES >> 20)]
    TooLarge,
    #[error("this city map is damaged ({0}); import it again")]
    Damaged(String),
}

fn damaged(cause: impl ToString) -> PackError {
    PackError::Damaged(cause.to_string())
}

impl MapData {
    pub fn to_pack(&self) -> Vec<u8> {
        let plain = postcard::to_stdvec(self).expect("map data is plain data");
        let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL).expect("the level is valid");
        compressor.include_checksum(true).expect("zstd has checksums");
        let frame = compressor.compress(&plain).expect("compressing in memory cannot fail");
        [MAGIC, &VERSION.to_le_bytes(), &frame].concat()
    }
}

impl CityMap {
    /// Loads a pack, which may come from anyone: every index, number and size is checked.
    pub fn from_pack(bytes: &[u8]) -> Result<Self, PackError> {
        let (version, frame) =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or(PackError::NotAPack)?;
        let version = u16::from_le_bytes(*version);
        if version != VERSION {
            return Err(PackError::Version(version));
        }
        let mut plain = Vec::new();
        let decoder = zstd::Decoder::with_buffer(frame).map_err(damaged)?;
        decoder.take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut plain).map_err(damaged)?;
        if plain.len() as u64 > MAX_UNPACKED_BYTES {
            return Err(PackError::TooLarge);
        }
        let data: MapData = postcard::from_bytes(&plain).map_err(damaged)?;
        validate::check(&data).map_err(damaged)?;
        let map = CityMap::new(data);
        if map.drivable_lanes().is_empty() {
            return Err(damaged("no lane can be driven"));
        }
        Ok(map)
    }
}
