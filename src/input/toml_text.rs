//! TOML text to a JSON tree in which keys are lower case and `5.0` is `5`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytesize::ByteSize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Problem, typed};

const MAX_TOML_BYTES: usize = 2 << 20;
/// Past this a float no longer holds every whole number.
const MAX_EXACT_WHOLE: f64 = 9e15;

/// Reads a file, but no more than `max_bytes` of it.
pub fn read_limited(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(io::Error::other(format!("the file is over the limit of {}", ByteSize(max_bytes))));
    }
    Ok(bytes)
}

pub fn read_toml<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    typed(&Value::Object(toml_table(bytes)?))
}

pub fn toml_table(bytes: &[u8]) -> Result<Map<String, Value>, Problem> {
    if bytes.len() > MAX_TOML_BYTES {
        return Err(Problem::new(format!("the file is over the limit of {}", ByteSize(MAX_TOML_BYTES as u64))));
    }
    let text = str::from_utf8(bytes).map_err(|_| Problem::new("the file is not UTF-8 text; save it as UTF-8"))?;
    // The parser's own rendering quotes the line, which may hold a secret.
    let table = text.parse().map_err(|error: toml::de::Error| {
        let before = &bytes[..error.span().map_or(0, |span| span.start.min(bytes.len()))];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        // Pasting from a page or a word processor brings in characters that look right and are not.
        let is_lookalike = |c: &char| !c.is_ascii() && c.is_whitespace() || "“”‘’".contains(*c);
        let lookalike = text.lines().nth(line - 1).and_then(|text| text.chars().find(is_lookalike));
        let hint = lookalike.map(|c| format!("; it has U+{:04X}, so type its spaces and quotes again", u32::from(c)));
        Problem::new(format!("line {line} is not valid TOML: {}{}", error.message(), hint.unwrap_or_default()))
    })?;
    json_from_table(table)
}

fn json_from_table(table: toml::Table) -> Result<Map<String, Value>, Problem> {
    let mut object = Map::new();
    for (key, value) in table {
        let key = key.trim().to_lowercase();
        let value = json_from_toml(value).map_err(|problem| problem.under(&key))?;
        if object.insert(key.clone(), value).is_some() {
            return Err(Problem::at(key, "is given twice, in different letter case; keep one"));
        }
    }
    Ok(object)
}

pub fn json_from_toml(value: toml::Value) -> Result<Value, Problem> {
    Ok(match value {
        toml::Value::String(text) => text.replace("\r\n", "\n").into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if !number.is_finite() => return Err(Problem::new("must be a finite number")),
        toml::Value::Float(number) if number.fract() == 0.0 && number.abs() < MAX_EXACT_WHOLE => (number as i64).into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => (items.into_iter().enumerate())
            .map(|(index, item)| json_from_toml(item).map_err(|problem| problem.under(&format!("[{index}]"))))
            .collect::<Result<_, _>>()?,
        toml::Value::Table(table) => json_from_table(table)?.into(),
    })
}
