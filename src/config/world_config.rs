//! One world's table: the keys that every world has, and the world's own.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::layers::DEFAULTS;
use crate::citymap::PACK_EXTENSION;
use crate::citymap::import::Neighbourhood;
use crate::input::{Problem, read_limited, toml_table, typed, word};
use crate::sim::{Assist, Briefing, Latency, Map, RequestCap, Scenario, Wording, WorldKind, check_instructions};

const SHARED_KEYS: [&str; 5] = ["map", "assist", "briefing", "instructions", "wording"];
const MAX_WORDING_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug)]
pub struct WorldConfig {
    /// A name from the catalogue, or a file.
    pub map: String,
    /// The area to download, for any world whose maps are cities and whose table has a `bbox`. `map` is then its name.
    pub area: Option<Neighbourhood>,
    /// Why `map` is not the one that the settings asked for.
    pub map_notice: Option<String>,
    pub assist: Assist,
    pub briefing: Briefing,
    pub instructions: String,
    pub wording: Arc<Wording>,
    pub settings: Arc<Value>,
    pub request_cap: RequestCap,
}

#[derive(Deserialize)]
struct SharedKeys {
    map: String,
    #[serde(default, deserialize_with = "word")]
    assist: Assist,
    #[serde(default, deserialize_with = "word")]
    briefing: Briefing,
    #[serde(default)]
    instructions: String,
    #[serde(default)]
    wording: String,
}

impl WorldConfig {
    /// The world's table in the default settings, whatever the user's are.
    pub fn built_in(kind: &dyn WorldKind) -> Self {
        let table = toml_table(DEFAULTS.as_bytes()).ok().and_then(|mut tables| tables.remove(kind.info().name));
        Self::read(kind, table.unwrap_or_default()).expect("the default settings are valid")
    }

    pub(super) fn read(kind: &dyn WorldKind, mut table: Value) -> Result<Self, Problem> {
        let shared: SharedKeys = typed(&table)?;
        let mut area = None;
        if let Some(own) = table.as_object_mut() {
            if kind.info().pack_extension == Some(PACK_EXTENSION)
                && let Some(bbox) = own.remove("bbox")
            {
                area = read_area(&bbox).map_err(|problem| problem.under("bbox"))?;
            }

            own.retain(|key, _| !SHARED_KEYS.contains(&key.as_str()));
        }
        let (settings, request_cap) = kind.read_settings(&table).map_err(|mut problem| {
            if problem.message.starts_with("unknown key") && !problem.key.contains('.') {
                SHARED_KEYS.iter().for_each(|key| problem.message += &format!(", `{key}`"));
            }
            problem
        })?;
        check_instructions(&shared.instructions, kind.info().max_instruction_chars)?;
        let wording = match shared.wording.trim() {
            "" => kind.default_wording(),
            path => read_wording(kind, Path::new(path)).map_err(|problem| problem.under("wording"))?,
        };
        Ok(Self {
            map: area.map_or(shared.map.trim().to_owned(), Neighbourhood::name),
            area,
            map_notice: None,
            assist: shared.assist,
            briefing: shared.briefing,
            instructions: shared.instructions,
            wording: wording.into(),
            settings: settings.into(),
            request_cap,
        })
    }

    /// The scenario that these settings make of a map: seed 0, with no latency, events or bounds.
    pub fn scenario(&self, map: Arc<dyn Map>) -> Scenario {
        Scenario {
            map,
            seed: 0,
            assist: self.assist,
            briefing: self.briefing,
            instructions: self.instructions.clone(),
            settings: self.settings.clone(),
            wording: self.wording.clone(),
            shuffle_seed: None,
            latency: Latency::NONE,
            events: Vec::new(),
            expect: Vec::new(),
            must_succeed: true,
        }
    }
}

/// Four numbers, as a list or as text. An empty one takes back what an earlier layer set.
fn read_area(bbox: &Value) -> Result<Option<Neighbourhood>, Problem> {
    match bbox.as_str().map_or_else(|| bbox.to_string(), str::to_owned).trim() {
        "" | "[]" => Ok(None),
        text => Neighbourhood::new(text.parse().map_err(Problem::new)?).map(Some),
    }
}

/// The world's wording, with the texts in a user's file replacing its own.
pub fn read_wording(kind: &dyn WorldKind, path: &Path) -> Result<Wording, Problem> {
    let bytes = read_limited(path, MAX_WORDING_BYTES).map_err(Problem::new);
    let wording = bytes.and_then(|bytes| kind.default_wording().overridden_by(Wording::parse(&bytes)?));
    wording.map_err(|problem| Problem::new(format!("{}: {problem}", path.display())))
}
