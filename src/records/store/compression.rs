//! How tapes and maps are compressed in the store.

use std::cell::RefCell;
use std::io::{self, BufRead, Read};

use zstd::bulk::Compressor;

/// Sample entries of a tape, for zstd to refer to: two seconds of a run are too short to learn their keys from.
/// It is part of the store's format, so it never changes. Version 1 had none, and what it wrote reads the same with it.
const DICTIONARY: &[u8] = include_bytes!("dictionary.jsonl");
const LEVEL: i32 = 1;

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    // Making a compressor costs more than compressing two seconds of a run, so each thread keeps one.
    thread_local! {
        static COMPRESSOR: RefCell<Compressor<'static>> =
            Compressor::with_dictionary(LEVEL, DICTIONARY).expect("any text is a dictionary").into();
    }
    let mut frame = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes)).expect("any bytes compress");
    frame.shrink_to_fit();
    frame
}

/// Reads any number of frames in a row.
pub fn decoder<R: BufRead>(frames: R) -> impl Read {
    zstd::Decoder::with_dictionary(frames, DICTIONARY).expect("any text is a dictionary")
}

pub fn decompress(frames: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder(frames).read_to_end(&mut bytes)?;
    Ok(bytes)
}
