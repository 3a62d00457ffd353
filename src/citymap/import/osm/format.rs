//! Tells a file's format by its content, since downloads are often misnamed.

use std::borrow::Cow;
use std::io::Read;

use super::extract::Extract;
use super::{json, pbf, xml};
use crate::citymap::import::error::{ImportError, MAX_EXPANDED_BYTES};

impl Extract {
    pub fn read(file: &[u8]) -> Result<Self, ImportError> {
        let plain: Cow<[u8]> = match file {
            [0x1f, 0x8b, ..] => expand(flate2::bufread::MultiGzDecoder::new(file))?.into(),
            [b'B', b'Z', b'h', ..] => expand(bzip2::bufread::MultiBzDecoder::new(file))?.into(),
            _ => file.into(),
        };
        let text = plain.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&plain).trim_ascii_start();
        match text {
            _ if plain.len() > MAX_EXPANDED_BYTES => Err(ImportError::TooLarge),
            [] => Err(ImportError::Empty),
            [0, 0, _, _, 0x0a, 9, rest @ ..] if rest.starts_with(b"OSMHeader") => pbf::read(&plain),
            [b'<', ..] => xml::read(&decoded(text)),
            [b'{', ..] => json::read(decoded(text).as_bytes()),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(ImportError::Utf16),
            _ => Err(ImportError::NotOsm),
        }
    }
}

/// Decompresses up to one byte past the limit, which is enough to tell that a file is too large.
fn expand(decoder: impl Read) -> Result<Vec<u8>, ImportError> {
    let mut plain = Vec::new();
    decoder.take(MAX_EXPANDED_BYTES as u64 + 1).read_to_end(&mut plain).map_err(ImportError::damaged)?;
    Ok(plain)
}

/// Bytes that are not UTF-8 are read as Latin-1, which older editors save. Only names can be affected.
fn decoded(text: &[u8]) -> Cow<'_, str> {
    str::from_utf8(text).map(Cow::from).unwrap_or_else(|_| {
        let chunks = text.utf8_chunks();
        chunks
            .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|&byte| char::from(byte))))
            .collect()
    })
}
