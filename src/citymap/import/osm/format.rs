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
            [b'<', ..] => xml::read(utf8(text)?),
            [b'{', ..] => json::read(utf8(text)?.as_bytes()),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(ImportError::NotUtf8),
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

fn utf8(text: &[u8]) -> Result<&str, ImportError> {
    // An error with no length is a character that the end of the file cuts short.
    str::from_utf8(text)
        .map_err(|error| error.error_len().map_or(ImportError::damaged(error), |_| ImportError::NotUtf8))
}
