//! Finds a server's own words in an error body. Each vendor puts them somewhere else.

use serde_json::Value;

use crate::input::one_line;

const MAX_READ_CHARS: usize = 4000;
const MAX_SHOWN_CHARS: usize = 500;
/// A word that shares this many characters in a row with the key is taken for part of it.
const KEY_FRAGMENT_CHARS: usize = 8;
const MESSAGE_PLACES: [&str; 9] = [
    "/error/message",
    "/error",
    "/message",
    "/detail/message",
    "/detail",
    "/errors/0/message",
    "/choices/0/message/refusal",
    "/choices/0/message/content",
    "",
];
const LABEL_PLACES: [&str; 7] =
    ["/error/code", "/error/type", "/error/param", "/error/metadata/raw", "/detail/error_type", "/error_type", "/type"];

#[derive(Debug)]
pub struct Complaint {
    /// For the operator's eyes only, with the key taken out. It may repeat the request.
    pub words: String,
    /// The words with the error's code, type and parameter, in lower case.
    pub searchable: String,
    /// The HTTP status that the body itself names.
    pub status: Option<u16>,
}

impl Complaint {
    pub fn read(body: &[u8], key: Option<&str>) -> Self {
        let as_text = |_| String::from_utf8_lossy(body).into();
        match serde_json::from_slice(body).unwrap_or_else(as_text) {
            // Google sends a list of one error.
            Value::Array(errors) if errors.len() == 1 => Self::of(&errors[0], key),
            body => Self::of(&body, key),
        }
    }

    pub fn of(body: &Value, key: Option<&str>) -> Self {
        let text_at = |place: &&str| body.pointer(place)?.as_str().filter(|text| !text.trim().is_empty());
        let message = MESSAGE_PLACES.iter().find_map(text_at).map(String::from);
        let message = message.or_else(|| invalid_fields(body)).unwrap_or_else(|| body.to_string());
        let labels: Vec<&str> = LABEL_PLACES.iter().filter_map(text_at).collect();
        let searchable = labels.join(" ") + " " + &message;
        let code = &body["error"]["code"];
        Self {
            words: one_line(&without_key(&message, key), MAX_SHOWN_CHARS),
            searchable: searchable.chars().take(MAX_READ_CHARS).collect::<String>().to_lowercase(),
            status: code.as_u64().or_else(|| code.as_str()?.parse().ok()).and_then(|code| code.try_into().ok()),
        }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.searchable.contains(phrase))
    }
}

/// FastAPI lists what is wrong with each field, beside a copy of the request that is left out here.
fn invalid_fields(body: &Value) -> Option<String> {
    let describe = |fault: &Value| format!("{}: {}", fault["loc"], fault["msg"].as_str().unwrap_or_default());
    Some(body["detail"].as_array()?.iter().map(describe).collect::<Vec<_>>().join("; "))
}

/// Servers repeat a wrong key whole, in part, or with stars for its middle.
pub fn without_key(text: &str, key: Option<&str>) -> String {
    let Some(key) = key else { return text.split_whitespace().collect::<Vec<_>>().join(" ") };
    let fragments = || key.as_bytes().windows(KEY_FRAGMENT_CHARS).filter_map(|bytes| str::from_utf8(bytes).ok());
    let shows_key = |word: &str| word.contains("***") || fragments().any(|fragment| word.contains(fragment));
    let text: String = text.replace(key, "[key]").chars().take(MAX_READ_CHARS).collect();
    text.split_whitespace().map(|word| if shows_key(word) { "[key]" } else { word }).collect::<Vec<_>>().join(" ")
}
