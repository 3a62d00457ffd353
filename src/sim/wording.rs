//! The sentences that a model reads, kept as data so that users can change them.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::input::{Problem, known_version, toml_table, typed};

const FORMAT_VERSION: u32 = 1;
const MAX_TEXT_CHARS: usize = 4000;

/// Texts by dotted key. `{name}` in a text is a slot that the world fills.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Wording(BTreeMap<String, String>);

impl Wording {
    pub fn parse(toml: &[u8]) -> Result<Self, Problem> {
        let mut table = toml_table(toml)?;
        let version =
            typed(&table.remove("version").unwrap_or_default()).map_err(|problem| problem.under("version"))?;
        known_version(version, FORMAT_VERSION)?;
        Self::from_table(table)
    }

    /// Its keys may be dotted, or nested in tables.
    pub fn from_table(table: Map<String, Value>) -> Result<Self, Problem> {
        let mut texts = BTreeMap::new();
        let mut pending: Vec<(String, Value)> = table.into_iter().collect();
        while let Some((key, value)) = pending.pop() {
            match value {
                Value::String(text) => drop(texts.insert(key, text.trim().to_owned())),
                Value::Object(inner) => pending.extend(inner.into_iter().map(|(k, v)| (format!("{key}.{k}"), v))),
                _ => return Err(Problem::at(key, "must be text in quotes")),
            }
        }
        Ok(Self(texts))
    }

    /// This wording with some texts replaced. A replacement may use only the slots of the text that it replaces.
    pub fn overridden_by(mut self, changes: Self) -> Result<Self, Problem> {
        for (key, text) in changes.0 {
            let Some(original) = self.0.get_mut(&key) else {
                let known: Vec<&str> = self.0.keys().map(String::as_str).collect();
                return Err(Problem::at(key, format!("unknown key, expected one of {}", known.join(", "))));
            };
            if !(1..=MAX_TEXT_CHARS).contains(&text.chars().count()) {
                return Err(Problem::at(key, format!("must have 1 to {MAX_TEXT_CHARS} characters")));
            }
            let allowed: Vec<&str> = slots(original).collect();
            if let Some(slot) = slots(&text).find(|slot| !allowed.contains(slot)) {
                return Err(Problem::at(
                    key,
                    format!("has no slot {{{slot}}}; its slots are [{}]", allowed.join(", ")),
                ));
            }
            *original = text;
        }
        Ok(self)
    }

    /// Without the texts that only the `forecast` and `scene` briefings use.
    pub fn for_advice(&self) -> Self {
        let is_used = |key: &String| !key.starts_with("scene.") && !key.starts_with("forecast.");
        Self(self.0.clone().into_iter().filter(|(key, _)| is_used(key)).collect())
    }

    /// The texts that differ from those of `default`.
    pub fn changes_from(&self, default: &Self) -> Map<String, Value> {
        let changed = self.0.iter().filter(|&(key, text)| default.0.get(key) != Some(text));
        changed.map(|(key, text)| (key.clone(), text.as_str().into())).collect()
    }

    /// This wording with the texts that it lacks taken from `default`; none if it lacks nothing.
    pub(super) fn completed_from(&self, default: &Self) -> Option<Self> {
        let lacks_some = default.0.keys().any(|key| !self.0.contains_key(key));
        lacks_some.then(|| Self(default.0.clone().into_iter().chain(self.0.clone()).collect()))
    }

    /// Panics on a key that the default wording does not have: that is a typing mistake in a world's code.
    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).unwrap_or_else(|| panic!("the wording has no text `{key}`"))
    }

    /// Fills the slots in one pass, so braces in a value stay text.
    pub fn fill(&self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        let text = self.text(key);
        let (mut pieces, mut filled) = (text.split('{'), String::with_capacity(text.len()));
        filled += pieces.next().unwrap_or_default();
        for piece in pieces {
            let slot =
                piece.split_once('}').and_then(|(name, rest)| Some((values.iter().find(|v| v.0 == name)?, rest)));
            let _ = match slot {
                Some(((_, value), rest)) => write!(filled, "{value}{rest}"),
                None => write!(filled, "{{{piece}"),
            };
        }
        filled
    }
}

fn slots(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "no text `moves.hodl`")]
    fn a_mistyped_key_fails() {
        Wording::parse(b"moves.hold = 'Hover.'").unwrap().text("moves.hodl");
    }
}
