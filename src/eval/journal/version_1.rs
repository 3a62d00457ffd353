//! Opens folders with a journal of version 1. They kept no plan, and `latency_ms` had other defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::files::{files_in_all, open_rows, whole_line};
use super::row::Row;
use crate::eval::suite::{BrainVariant, Condition, Plan, PlannedMap, Seeds, short_hash};
use crate::input::read_limited;
use crate::maps::Catalogue;
use crate::records::{MAX_RECORD_BYTES, Record};
use crate::sim::{Brain, BrainKind, Latency, Map};
use crate::worlds::world_named;

/// A suite that named no latency had the first, and the bundled suites named the second.
const FIXED_LATENCIES_MS: [f64; 2] = [0.0, 130.0];
const MEASURED: Latency = Latency::Measured { floor_ms: 0.0 };

/// The plan with the latency that these folders' runs had, if that is all that differs.
pub fn plan_to_go_on_with(plan: Plan, names_latency: bool, folders: &[PathBuf]) -> Result<Plan> {
    let headers = files_in_all(folders)?.into_iter().filter_map(|path| open_rows(&path).ok()?.0);
    let Some(header) = headers.into_iter().find(|header| header.version == 1) else { return Ok(plan) };
    let latencies = if names_latency { vec![MEASURED] } else { FIXED_LATENCIES_MS.map(Latency::FixedMs).into() };
    let earlier = latencies.into_iter().map(|latency| with_latency(plan.clone(), latency));
    Ok(earlier.into_iter().find(|earlier| earlier.fingerprint() == header.suite).unwrap_or(plan))
}

fn with_latency(mut plan: Plan, latency: Latency) -> Plan {
    let measured = plan.conditions.iter_mut().filter(|condition| condition.latency_ms == Latency::MEASURED);
    measured.for_each(|condition| condition.latency_ms = latency);
    plan
}

/// The parts of `summary.json` that say what was run.
#[derive(Deserialize)]
struct Summary {
    suite: String,
    title: String,
    world: String,
    maps: Vec<String>,
    seeds: u64,
    conditions: Vec<Condition>,
    brains: IndexMap<String, Figures>,
}

#[derive(Deserialize)]
struct Figures {
    kind: BrainKind,
    /// Only a brain with shuffled options has it.
    first_option: Option<IgnoredAny>,
}

/// Pieces the plan together from the summary, the rows and the records. Its wordings are the default ones, as the
/// saved answers need none.
pub fn rebuilt_plan(summary: &[u8], folder: &Path, files: &[PathBuf], catalogue: &Catalogue) -> Result<Plan> {
    let damaged = || format!("summary.json in {} cannot be used", folder.display());
    let summary: Summary = serde_json::from_slice(summary).with_context(damaged)?;
    let world = world_named(&summary.world).with_context(damaged)?;
    let fingerprint = open_rows(&files[0])?.0.map(|header| header.suite).unwrap_or_default();
    let is_version = |version: &u32| fingerprint["world or its rules"] == short_hash(json!([summary.world, version]));
    let variant = |(name, figures): (String, Figures)| BrainVariant {
        brain: Brain { name: name.split('/').next().unwrap_or_default().into(), kind: figures.kind, model: None },
        wording: Arc::new(world.default_wording()),
        shuffled: figures.first_option.is_some(),
        name,
    };
    let recorded = maps_in_records(folder);
    let map =
        |name: &String| match recorded.get(name).cloned().or_else(|| catalogue.find(Some(world.info()), name).ok()) {
            Some(map) => map.into(),
            None => PlannedMap { name: name.clone(), sha256: String::new(), world: None, loaded: None },
        };
    let mut plan = Plan {
        rules_version: (1..=world.info().rules_version).find(is_version).unwrap_or_default(),
        maps: summary.maps.iter().map(map).collect(),
        seeds: Seeds::Count(summary.seeds),
        conditions: summary.conditions,
        brains: summary.brains.into_iter().map(variant).collect(),
        requirements: Vec::new(),
        gauntlet: None,
        name: summary.suite,
        title: summary.title,
        world: summary.world,
    };
    plan.check_size().with_context(damaged)?;
    plan.brains.sort_by_key(|variant| variant.brain.kind.order());
    if plan.fingerprint()["maps"] != fingerprint["maps"] {
        let doubtful = plan.maps.iter_mut().filter(|map| !recorded.contains_key(&map.name));
        doubtful.for_each(|map| (map.sha256, map.loaded) = (fingerprint["maps"].to_string() + &map.name, None));
    }
    find_seeds_and_maps(&mut plan, files)?;
    Ok(with_latency(plan, MEASURED))
}

fn maps_in_records(folder: &Path) -> BTreeMap<String, Arc<dyn Map>> {
    let files = fs::read_dir(folder.join("records")).into_iter().flatten().flatten();
    let records =
        files.filter_map(|file| Record::parse(&read_limited(&file.path(), MAX_RECORD_BYTES as u64).ok()?).ok());
    records.filter_map(|record| Some((record.header.map.clone(), record.load_map().ok()?))).collect()
}

/// Only the rows say which seeds were listed, and which maps each condition had.
fn find_seeds_and_maps(plan: &mut Plan, files: &[PathBuf]) -> Result<()> {
    let (brains, conditions, maps) = (plan.brains.len() as u64, plan.conditions.len() as u64, plan.maps.len() as u64);
    let (mut listed_seeds, mut used) = (BTreeMap::new(), BTreeSet::new());
    for path in files {
        let (_, mut reader, _) = open_rows(path)?;
        while let Some(line) = whole_line(&mut reader)? {
            // Reading the journal reports a damaged line.
            let Ok(Row { number, result, .. }) = serde_json::from_slice(&line) else { continue };
            let (trial, condition) = (number / brains / conditions, number / brains % conditions);
            listed_seeds.extend((result.seed != trial / maps).then_some((trial / maps, result.seed)));
            used.insert((condition as usize, (trial % maps) as usize));
        }
    }
    if !listed_seeds.is_empty() {
        let seed = |index: u64| listed_seeds.get(&index).copied().unwrap_or(index);
        plan.seeds = Seeds::Listed((0..plan.seeds.count()).map(seed).collect());
    }
    used.into_iter().for_each(|(condition, map)| plan.conditions[condition].maps.push(plan.maps[map].name.clone()));
    Ok(())
}
