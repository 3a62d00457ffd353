//! The models that the operator has connected in the page, in a file that only its owner can read.
//!
//! They are not a layer of the settings, so no other layer can point a saved key at another address.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::models::{Key, ModelSettings, ModelTable};
use crate::input::{known_version, read_limited};

const FILE_NAME: &str = "models.json";
const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 8 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct ConnectedModels {
    version: Option<u32>,
    pub models: BTreeMap<String, ConnectedModel>,
}

#[derive(Serialize, Deserialize)]
pub struct ConnectedModel {
    pub table: ModelTable,
    pub key: Option<Key>,
}

impl ConnectedModels {
    /// Someone who may not read the file has no connected models.
    pub fn read(storage_dir: &Path) -> Result<Self> {
        use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
        let path = storage_dir.join(FILE_NAME);
        let bytes = match read_limited(&path, MAX_FILE_BYTES) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => {
                return Ok(Self::default());
            }
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        // The parser's own message could quote a key.
        let damaged = |error: serde_json::Error| {
            anyhow!("{} is damaged at line {}; delete it, and connect its models again", path.display(), error.line())
        };
        let connected: Self =
            serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).map_err(damaged)?;
        known_version(connected.version, VERSION).with_context(|| path.display().to_string())?;
        Ok(connected)
    }

    pub fn write(self, storage_dir: &Path) -> Result<()> {
        let save = || -> Result<()> {
            // A temporary file is made for its owner alone, and keeps that mode when it is renamed.
            let mut draft = tempfile::NamedTempFile::new_in(storage_dir)?;
            draft.write_all(&serde_json::to_vec_pretty(&Self { version: Some(VERSION), ..self })?)?;
            draft.as_file().sync_all()?;
            draft.persist(storage_dir.join(FILE_NAME))?;
            Ok(())
        };
        save().with_context(|| format!("cannot save {FILE_NAME} in {}", storage_dir.display()))
    }

    pub(super) fn resolved(storage_dir: &Path) -> Result<BTreeMap<String, ModelSettings>> {
        let resolve = |(name, model): (String, ConnectedModel)| {
            let settings = model.table.resolve(&name, model.key);
            Ok((name, settings.with_context(|| storage_dir.join(FILE_NAME).display().to_string())?))
        };
        Self::read(storage_dir)?.models.into_iter().map(resolve).collect()
    }
}
