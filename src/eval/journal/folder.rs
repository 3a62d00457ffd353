//! A finished evaluation's folder, which opens with no suite, no settings and no model.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::files::{Journal, files_in_all};
use super::version_1;
use crate::eval::scenario::map_copy_path;
use crate::eval::suite::Plan;
use crate::input::{known_version, read_limited};
use crate::maps::Catalogue;
use crate::records::Record;
use crate::sim::MapSource;

const PLAN_FILE: &str = "plan.json";
const FORMAT_VERSION: u32 = 1;
const MAX_JSON_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct PlanFile<P> {
    version: u32,
    plan: P,
}

pub struct Folder {
    pub path: PathBuf,
    pub plan: Plan,
    pub journal: Journal,
}

impl Folder {
    /// A folder with a journal of version 1 has no copies of its maps, so they are looked for in the catalogue.
    pub fn read(path: &Path, catalogue: &Catalogue) -> Result<Self> {
        let (name, folders) = (path.display(), [path.to_owned()]);
        let files = files_in_all(&folders)?;
        ensure!(!files.is_empty(), "{name} holds no evaluation; name the --out folder of jevsim eval");
        if !path.join(PLAN_FILE).exists() {
            let plan = version_1::rebuilt_plan(&Self::json(path, "summary.json")?, path, &files, catalogue)?;
            return Ok(Self { path: path.into(), journal: Journal::read_unchecked(files, &plan)?, plan });
        }
        let (json, damaged) = (Self::json(path, PLAN_FILE)?, || format!("{PLAN_FILE} in {name} cannot be used"));
        let label: PlanFile<serde::de::IgnoredAny> = serde_json::from_slice(&json).with_context(damaged)?;
        known_version(Some(label.version), FORMAT_VERSION).with_context(damaged)?;
        let mut plan = serde_json::from_slice::<PlanFile<Plan>>(&json).with_context(damaged)?.plan;
        plan.check_size().with_context(damaged)?;
        let worlds =
            plan.maps.iter().map(|map| plan.world_of(map)).collect::<Result<Vec<_>, _>>().with_context(damaged)?;
        for (map, world) in plan.maps.iter_mut().zip(worlds) {
            let bytes = read_limited(&path.join(map_copy_path(&map.name, &map.sha256)), MapSource::MAX_BYTES).ok();
            let source = bytes.map(|bytes| MapSource::new(&map.name, bytes)).filter(|copy| copy.sha256 == map.sha256);
            map.loaded = source.and_then(|source| world.load_map(source).ok());
        }
        Ok(Self { path: path.into(), journal: Journal::read(&folders, &plan)?, plan })
    }

    /// Runs one of its runs again from the saved answers.
    pub fn record(&mut self, number: u64) -> Result<Record> {
        let id = self.plan.run(number).context("it has no such run")?;
        let row = self.journal.row(id)?.context("that run has not been made")?;
        row.replay(&self.plan, id, true, |_| {})?.record.context("the run left no record")
    }

    /// The content of one of the folder's JSON files.
    pub fn json(path: &Path, name: &str) -> Result<Vec<u8>> {
        let fix = "the command that made the folder writes it again";
        let mut bytes = read_limited(&path.join(name), MAX_JSON_BYTES)
            .with_context(|| format!("cannot read {name} in {}; {fix}", path.display()))?;
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        Ok(bytes)
    }
}

/// Keeps the plan and a copy of each of its maps.
pub fn save_plan(folder: &Path, plan: &Plan) -> Result<()> {
    for source in plan.maps.iter().filter_map(|map| Some(map.loaded.as_ref()?.source())) {
        write_whole(&folder.join(map_copy_path(&source.name, &source.sha256)), &source.bytes)?;
    }
    write_whole(&folder.join(PLAN_FILE), &serde_json::to_vec_pretty(&PlanFile { version: FORMAT_VERSION, plan })?)
}

/// The file appears whole or not at all, even if several shards write it at once. Its folder is made if need be.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
        draft.write_all(bytes)?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
