//! Damages a valid input. Most changes keep its syntax, so that they reach the checks behind the parser.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Dice;

const NUMBERS: &str = "0 1 -1 2 3 0.5 -0.0 7 90 180 255 256 1000 32767 32768 65535 65536 1e6 -1e6 2147483647 4294967295 \
    4294967296 9007199254740993 18446744073709551615 1e-300 1e308 -1e308 1e999 nan inf null true [] {} \"\"";
const TOKENS: [&str; 16] =
    ["{", "}", "[", "]", ",", "\"", ":", "=", "\n", "<", "/>", "\\u0000", "\\ud800", "\u{feff}", "𝄞", "null"];

pub fn mutated(valid: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for _ in 0..*[1, 1, 1, 2, 3, 8].choose(dice).unwrap() {
        if bytes.is_empty() {
            break;
        }
        let is_number = |byte: u8| byte.is_ascii_digit() || b".-".contains(&byte);
        let is_word = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_';
        let is_in_line = |byte: u8| byte != b'\n';
        let at = dice.random_range(0..bytes.len());
        let near = at..(at + dice.random_range(1..16)).min(bytes.len());
        let (place, new): (_, Vec<u8>) = match dice.random_range(0..14) {
            0..4 => (
                run_of(&bytes, is_number, dice),
                (*NUMBERS.split(' ').collect::<Vec<_>>().choose(dice).unwrap()).into(),
            ),
            4 | 5 => (run_of(&bytes, is_number, dice), bytes[run_of(&bytes, is_number, dice)].into()),
            6 => (run_of(&bytes, is_word, dice), bytes[run_of(&bytes, is_word, dice)].into()),
            7 => (run_of(&bytes, is_in_line, dice), Vec::new()),
            8 => (run_of(&bytes, is_in_line, dice), bytes[run_of(&bytes, is_in_line, dice)].into()),
            9 => (at..at + 1, vec![bytes[at] ^ 1 << dice.random_range(0..8)]),
            10 => (at..at + 1, vec![*[0, 1, 0x7f, 0x80, 0xff].choose(dice).unwrap()]),
            11 => (at..at, TOKENS.choose(dice).unwrap().repeat(*[1, 1, 2, 300].choose(dice).unwrap()).into()),
            12 => (near.clone(), bytes[near].repeat(dice.random_range(0..4))),
            _ => (at..bytes.len(), Vec::new()),
        };
        bytes.splice(place, new);
    }
    bytes
}

/// Some stretch of bytes of one kind; empty if there is none after the place that was picked.
fn run_of(bytes: &[u8], is_kind: impl Fn(u8) -> bool, dice: &mut Dice) -> Range<usize> {
    let from = dice.random_range(0..bytes.len());
    let Some(inside) = (from..bytes.len()).find(|&at| is_kind(bytes[at])) else { return from..from };
    let start = (0..inside).rev().find(|&at| !is_kind(bytes[at])).map_or(0, |at| at + 1);
    start..(inside..bytes.len()).find(|&at| !is_kind(bytes[at])).unwrap_or(bytes.len())
}
