//! Reads what people type: TOML into typed values, with errors that name the key and what is allowed.

mod toml_text;

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer};

pub use toml_text::{json_from_toml, read_limited, read_toml, toml_table};

const MAX_NAME_CHARS: usize = 64;

/// What is wrong with an input, and at which key. The caller adds the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Problem {
    /// A dotted path such as `boxes[2].size`; empty when the whole input is at fault.
    pub key: String,
    pub message: String,
}

impl Problem {
    pub fn new(message: impl Display) -> Self {
        Self::at("", message)
    }

    pub fn at(key: impl Display, message: impl Display) -> Self {
        Self { key: key.to_string(), message: message.to_string() }
    }

    /// The same problem, seen from the table that holds it.
    pub fn under(self, table: &str) -> Self {
        let dot = if self.key.is_empty() || self.key.starts_with('[') { "" } else { "." };
        Self::at(format!("{table}{dot}{}", self.key), self.message)
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.key.is_empty() { f.write_str(&self.message) } else { write!(f, "`{}`: {}", self.key, self.message) }
    }
}

impl<E: Display> From<serde_path_to_error::Error<E>> for Problem {
    fn from(error: serde_path_to_error::Error<E>) -> Self {
        let key = error.path().to_string();
        // Serde speaks in Rust's types, which mean nothing to someone editing a file.
        let plain = [
            ("unknown field", "unknown key"),
            ("missing field", "missing key"),
            ("unknown variant", "unknown value"),
            ("expected f64", "expected a number"),
            ("expected u16", "expected a whole number from 0 to 65535"),
            ("expected u32", "expected a whole number from 0 to 4294967295"),
            ("expected u64", "expected a whole number, 0 or more"),
            ("expected usize", "expected a whole number, 0 or more"),
            ("expected a sequence", "expected a list"),
            ("expected struct", "expected the table"),
        ];
        let message = plain.iter().fold(error.inner().to_string(), |text, (rust, words)| text.replace(rust, words));
        Self::at(if key == "." { "" } else { &key }, message)
    }
}

/// Converts a parsed document to `T`, with no silent coercion.
pub fn typed<T: DeserializeOwned>(value: &serde_json::Value) -> Result<T, Problem> {
    Ok(serde_path_to_error::deserialize(value)?)
}

pub fn within<T: PartialOrd + Display>(key: impl Display, value: T, range: RangeInclusive<T>) -> Result<(), Problem> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Problem::at(key, format!("{value} is out of range; use {} to {}", range.start(), range.end())))
}

/// For `deserialize_with`: a keyword or name, whatever its letter case and the spaces around it.
pub fn word<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<T, D::Error> {
    T::deserialize(String::deserialize(deserializer)?.trim().to_lowercase().into_deserializer())
}

/// Refuses a format version that this release does not know. `None` is a file that does not say, so version 1.
pub fn known_version(version: Option<u32>, newest: u32) -> Result<(), Problem> {
    match version {
        Some(version) if version > newest => {
            Err(Problem::at("version", format!("{version} is newer than this jevsim reads ({newest}); upgrade jevsim")))
        }
        _ => within("version", version.unwrap_or(1), 1..=newest),
    }
}

/// A name that is safe as it stands in a path, a URL, a header and a log line.
pub fn plain_name(key: &str, name: &str) -> Result<(), Problem> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(allowed) {
        return Ok(());
    }
    let fix = format!("use 1 to {MAX_NAME_CHARS} letters, digits, `-` and `_`");
    Err(Problem::at(key, format!("\"{}\" is not a plain name; {fix}", one_line(name, 80))))
}

/// Refuses a name that is none of `known`, and points to the nearest.
pub fn unknown_name(what: &str, name: &str, known: &[&str]) -> Problem {
    let (name, all) = (one_line(name, MAX_NAME_CHARS), one_line(&known.join(", "), 1000));
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(&name, known);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = nearest.map_or(String::new(), |nearest| format!(" (the nearest is \"{nearest}\")"));
    Problem::new(format!("there is no {what} \"{name}\"{hint}; use one of {all}"))
}

/// Someone's text, cut short and with control characters escaped, so that it cannot forge a line or steer a terminal.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut line = String::with_capacity(text.len().min(max_chars));
    for (index, c) in text.chars().enumerate() {
        match c {
            _ if index == max_chars => return line + "…",
            c if c.is_control() => line.extend(c.escape_default()),
            c => line.push(c),
        }
    }
    line
}
