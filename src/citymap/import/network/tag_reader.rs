//! Reads one element's tags, and tells the report of what is odd or guessed in them.

use crate::citymap::import::osm::Tags;
use crate::citymap::import::report::{Element, Notes};

/// These index whatever a street has one of for each direction. Forward is the order of the way's nodes.
pub const FORWARD: usize = 0;
pub const BACKWARD: usize = 1;
/// What a key ends with when it is about one direction.
pub const SUFFIXES: [&str; 2] = [":forward", ":backward"];

pub struct TagReader<'a> {
    pub tags: &'a Tags,
    pub element: Element,
    pub notes: &'a mut Notes,
}

impl TagReader<'_> {
    /// A value that makes no sense gives `None` and a warning.
    pub fn parse<T>(&mut self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let value = self.tags.get(key)?;
        let parsed = parse(value);
        if parsed.is_none() {
            self.notes.odd_value(self.element, key, value);
        }
        parsed
    }

    pub fn guessed(&mut self, guess: &'static str) {
        self.notes.guessed(self.element, guess);
    }
}
