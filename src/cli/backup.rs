//! The file in a backup that says whose each record is. A record's own file does not, as it is made to be shared.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::output::PendingFile;
use crate::input::known_version;

/// It holds JSON, but is not named so, as `*.json` must be the records alone.
const FILE_NAME: &str = "jevsim.owners";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Owners {
    version: Option<u32>,
    /// By the name of the record's file. Null is the operator.
    pub owners: BTreeMap<String, Option<String>>,
}

impl Owners {
    /// Empty if the folder has no such file.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let read = || -> Result<Self> {
            let owners: Self = match std::fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    Self { version: Some(VERSION), owners: BTreeMap::new() }
                }
                text => serde_json::from_str(text?.trim_start_matches('\u{feff}'))?,
            };
            known_version(owners.version, VERSION)?;
            Ok(owners)
        };
        read()
            .with_context(|| format!("cannot read {}; without that file, the records become your own", path.display()))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        PendingFile::new(&folder.join(FILE_NAME))?.write(&serde_json::to_vec_pretty(self)?)
    }
}
