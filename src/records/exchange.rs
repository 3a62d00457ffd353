//! A record as a file: what makes one acceptable, and its checksum.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::error::Category;
use sha2::{Digest, Sha256};

use super::{Header, MapContent, Parent, Record};
use crate::clock::now_ms;
use crate::input::{Problem, known_version, one_line, plain_name, within};
use crate::sim::{Json, MAX_SEED, Map, MapSource, Setup};
use crate::worlds::world_named;

pub const FORMAT: &str = "jevsim-record";
pub const FORMAT_VERSION: u32 = 1;
pub const MAX_RECORD_BYTES: usize = 128 << 20;
/// A result must be small, as it is also the record's row in the lists.
const MAX_RESULT_BYTES: usize = 16 << 10;

/// An id that sorts by time, and cannot be guessed.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}

impl Header {
    pub fn new(map: &dyn Map, setup: Setup, parent: Option<Parent>) -> Self {
        Self {
            started_at_ms: now_ms(),
            jevsim_version: env!("CARGO_PKG_VERSION").into(),
            world: map.world().name.into(),
            rules_version: map.world().rules_version,
            steps_per_second: map.world().steps_per_second,
            map: map.source().name.clone(),
            map_sha256: map.source().sha256.clone(),
            setup,
            parent,
        }
    }

    pub fn seconds(&self, tick: u32) -> f64 {
        f64::from(tick) / f64::from(self.steps_per_second)
    }
}

impl MapContent {
    pub fn of(bytes: &[u8]) -> Self {
        str::from_utf8(bytes)
            .map_or_else(|_| Self::Base64(BASE64_STANDARD.encode(bytes)), |text| Self::Text(text.into()))
    }
}

impl Record {
    pub fn parse(file: &[u8]) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Identity {
            format: Option<serde_json::Value>,
            version: Option<serde_json::Value>,
        }
        let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let not_a_record = || Problem::new(format!("it is not a jevsim record, which has \"format\": \"{FORMAT}\""));
        let identity: Identity = serde_json::from_slice(file).map_err(|error| match error.classify() {
            Category::Eof => Problem::new("the record is cut short; export or copy it again"),
            Category::Data => not_a_record(),
            _ => Problem::new(format!("it is not JSON in UTF-8 ({error}); use a file that jevsim exported")),
        })?;
        if identity.format.is_none_or(|format| format != FORMAT) {
            return Err(not_a_record());
        }
        known_version(identity.version.and_then(|version| version.as_u64()?.try_into().ok()), FORMAT_VERSION)?;
        let parsed = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(file));
        let record: Self = parsed
            .map_err(Problem::from)
            .map_err(|problem| Problem::at(one_line(&problem.key, 200), one_line(&problem.message, 400)))?;
        record.validate()?;
        Ok(record)
    }

    fn validate(&self) -> Result<(), Problem> {
        let Self { header, result, .. } = self;
        plain_name("id", &self.id)?;
        header.parent.iter().try_for_each(|parent| plain_name("header.parent.record", &parent.record))?;
        world_named(&header.world).map_err(|problem| problem.under("header.world"))?;
        within("header.started_at_ms", header.started_at_ms, 0..=MAX_SEED / 40)?;
        within("header.steps_per_second", header.steps_per_second, 1..=1000)?;
        within("result (its size in bytes)", Json::of(result).text().len(), 0..=MAX_RESULT_BYTES)?;
        header.setup.validate().map_err(|problem| problem.under("header.setup"))?;
        if self.map_source()?.sha256 != header.map_sha256 {
            return Err(Problem::at("map", "does not match `header.map_sha256`; the record was edited or damaged"));
        }
        Ok(())
    }

    pub fn map_source(&self) -> Result<MapSource, Problem> {
        let bytes = match &self.map {
            MapContent::Text(text) => text.clone().into_bytes(),
            MapContent::Base64(text) => BASE64_STANDARD.decode(text).map_err(|error| Problem::at("map", error))?,
        };
        Ok(MapSource::new(&self.header.map, bytes))
    }

    pub fn load_map(&self) -> Result<Arc<dyn Map>, Problem> {
        world_named(&self.header.world)?.load_map(self.map_source()?).map_err(|problem| problem.under("map"))
    }

    /// SHA-256 over each part in canonical JSON (RFC 8785), so that spacing and key order make no difference. A field
    /// that a later release adds must be left out while it is empty, or older checksums would change.
    pub fn computed_checksum(&self) -> String {
        fn add<T: Serialize>(hash: &mut Sha256, items: &[T]) {
            for item in items {
                hash.update(serde_json_canonicalizer::to_vec(&Json::of(item).value()).unwrap_or_default());
            }
        }
        let mut hash = Sha256::new();
        add(&mut hash, &[&self.header]);
        add(&mut hash, &self.inputs);
        add(&mut hash, &self.decisions);
        add(&mut hash, &self.events);
        add(&mut hash, &self.layouts);
        add(&mut hash, &self.track);
        add(&mut hash, &self.seconds);
        add(&mut hash, &[&self.result]);
        hex::encode(hash.finalize())
    }
}
