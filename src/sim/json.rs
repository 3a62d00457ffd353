//! JSON that is written once and then only passed along.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::ser::{CompactFormatter, Formatter};
use serde_json::value::RawValue;

/// A serialised value. It keeps the order of keys, which matters for a question's options, and clones for free.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Arc<RawValue>);

impl Json {
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("our own types have string keys").into())
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    /// `Null` for a value that is nested too deeply to read.
    pub fn value(&self) -> serde_json::Value {
        serde_json::from_str(self.text()).unwrap_or_default()
    }
}

pub fn write_json(buffer: &mut Vec<u8>, value: &impl Serialize) {
    let mut serializer = serde_json::Serializer::with_formatter(buffer, Hundredths);
    value.serialize(&mut serializer).expect("our own types have string keys");
}

/// The usual text, but quicker for the numbers of `rounded`, which frames and decisions are full of.
struct Hundredths;

impl Formatter for Hundredths {
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        let hundredths = (value.abs() * 100.0 + 0.5) as u32;
        if f64::from(hundredths) / 100.0 != value.abs() {
            return CompactFormatter.write_f64(writer, value);
        }
        if value.is_sign_negative() {
            writer.write_all(b"-")?;
        }
        self.write_u32(writer, hundredths / 100)?;
        match [hundredths / 10 % 10, hundredths % 10].map(|digit| b'0' + digit as u8) {
            [tenth, b'0'] => writer.write_all(&[b'.', tenth]),
            [tenth, hundredth] => writer.write_all(&[b'.', tenth, hundredth]),
        }
    }
}

/// Written in a buffer that the thread keeps, as a string that grows from nothing is copied many times over.
pub fn json_text(value: &impl Serialize) -> String {
    thread_local! {
        static BUFFER: RefCell<Vec<u8>> = RefCell::default();
    }
    BUFFER.with_borrow_mut(|buffer| {
        buffer.clear();
        write_json(buffer, value);
        str::from_utf8(buffer).expect("JSON is UTF-8").into()
    })
}

/// Equal as data: spacing, key order and `5` for `5.0` make no difference.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        let canonical = |json: &Self| serde_json_canonicalizer::to_vec(&json.value()).ok();
        self.text() == other.text() || canonical(self) == canonical(other)
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}

/// Two decimals, for what is shown and sent. The simulation itself never rounds.
pub fn rounded(value: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    (value * 100.0).round() / 100.0 + 0.0
}

pub fn rounded_point<const N: usize>(point: impl Into<[f64; N]>) -> [f64; N] {
    point.into().map(rounded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_serde_json_writes_them() {
        let hundredths = (-30_000..30_000).chain(4_294_967_000..4_294_967_600_i64).map(|count| count as f64 / 100.0);
        let others = [-0.0, 1e-9, 0.005, 0.1 + 0.2, 1e15, 1e300, f64::MIN_POSITIVE, f64::NAN, f64::INFINITY];
        for number in hundredths.flat_map(|number| [number, number.next_up(), number / 7.0]).chain(others) {
            assert_eq!(json_text(&number), serde_json::to_string(&number).unwrap());
        }
    }
}
