//! The brains of several finished evaluations in one ranking, paired where they ran the same scenarios.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::json;

use super::contest::Comparison;
use super::figures::{Entry, Figures};
use super::ranking::{Rank, ranking};
use super::summary::ShownRun;
use super::table::{Entries, Table};
use crate::eval::journal::{Folder, Journal};
use crate::eval::suite::{BrainVariant, Case, Condition, Plan, RunId, Shard, short_hash};
use crate::sim::Latency;
use crate::worlds::world_named;

const FORMAT_VERSION: u32 = 1;
const MAX_BRAINS: usize = 256;

#[derive(Serialize)]
pub struct Leaderboard {
    pub version: u32,
    pub world: String,
    pub ranking: Vec<Rank>,
    /// A model whose name several folders have is given as `FOLDER:NAME`.
    pub brains: IndexMap<String, Figures>,
    pub comparisons: Vec<Comparison>,
    /// From each folder to the next.
    pub pass_to_fail: Vec<Change>,
    pub fail_to_pass: Vec<Change>,
    /// What makes the comparison less than like for like.
    pub caveats: Vec<String>,
}

#[derive(Serialize)]
pub struct Change {
    pub before: String,
    pub after: String,
    pub condition: String,
    pub map: String,
    pub seed: u64,
    /// These two are those of the run that failed. A folder with a journal of version 1 has no scenario files.
    pub reason: Option<String>,
    pub scenario: Option<String>,
}

/// One of the folders, and where its brains and conditions stand among those of all.
struct Source<'a> {
    folder: &'a Path,
    plan: &'a Plan,
    journal: &'a mut Journal,
    /// The index of each of its brains and conditions among those of all the folders.
    brains: Vec<usize>,
    conditions: Vec<usize>,
}

impl<'a> Source<'a> {
    fn read(&mut self, trial: u64, entries: &mut [Entries<'a>]) -> Result<()> {
        for id in self.plan.runs_of(trial) {
            let entry = Entry::read(self.plan, id, self.journal)?;
            let fix = "finish it with the jevsim eval that began it";
            let has_ended = entry.row.as_ref().is_some_and(|row| row.standing.has_ended());
            ensure!(has_ended, "{} has runs still to do; {fix}", self.folder.display());
            entries[self.conditions[id.condition]][self.brains[id.brain]] = Some(entry);
        }
        Ok(())
    }

    /// Its own trial that is like `trial` of another plan, whose first run is `first`.
    fn trial_like(&self, other: &Plan, trial: u64, first: RunId) -> Option<u64> {
        if self.plan.lists_cases() || other.lists_cases() {
            return (self.plan.lists_cases() && other.lists_cases() && trial < self.plan.seeds.count())
                .then_some(trial);
        }
        self.plan
            .trial_at(self.plan.maps.iter().position(|map| map.sha256 == other.maps[first.map].sha256)?, first.seed)
    }
}

impl Leaderboard {
    /// The folders come oldest first.
    pub fn new(folders: &mut [Folder]) -> Result<Self> {
        let versions: BTreeSet<_> = folders.iter().filter_map(|folder| Some(folder.plan.gauntlet?.version)).collect();
        ensure!(versions.len() < 2, "they are of different versions of the gauntlet, which are never ranked together");
        let ((variants, indices), world) = (all_brains(folders)?, folders[0].plan.world.clone());
        let mut sources = sources(folders, indices, &world)?;
        let conditions = sources.iter().flat_map(|source| &source.conditions).max().map_or(0, |last| last + 1);
        let (mut table, successions) = (Table::new(&variants), successions(&sources));
        let (mut pass_to_fail, mut fail_to_pass) = (Vec::new(), Vec::new());
        for (index, plan) in sources.iter().map(|source| source.plan).enumerate().collect::<Vec<_>>() {
            for (trial, first) in plan.trials(Shard::WHOLE).filter_map(|t| Some((t, plan.runs_of(t).next()?))) {
                let mut trials: Vec<_> = sources.iter().map(|s| s.trial_like(plan, trial, first)).collect();
                // An earlier folder with this map and seed has brought in the runs of all.
                if trials[..index].iter().any(Option::is_some) {
                    continue;
                }
                trials[index] = Some(trial);
                let mut entries: Vec<Entries> =
                    (0..conditions).map(|_| variants.iter().map(|_| None).collect()).collect();
                for (source, trial) in sources.iter_mut().zip(trials) {
                    trial.into_iter().try_for_each(|trial| source.read(trial, &mut entries))?;
                }
                table.add_trial(&entries);
                for (entries, &pair) in entries.iter().flat_map(|e| successions.iter().map(move |pair| (e, pair))) {
                    let change =
                        |failed: usize| Change::new(pair.map(|brain| &variants[brain]), failed, entries, &sources);
                    match pair.map(|brain| Some(entries[brain].as_ref()?.judged()?.success)) {
                        [Some(true), Some(false)] => pass_to_fail.extend(change(pair[1])),
                        [Some(false), Some(true)] => fail_to_pass.extend(change(pair[0])),
                        _ => {}
                    }
                }
            }
        }
        let brains = table.figures();
        let (ranking, comparisons) = (ranking(&table, &brains), table.comparisons());
        let caveats = caveats(&sources);
        Ok(Self { version: FORMAT_VERSION, world, ranking, brains, comparisons, pass_to_fail, fail_to_pass, caveats })
    }
}

impl Change {
    fn new([before, after]: [&BrainVariant; 2], failed: usize, entries: &Entries, sources: &[Source]) -> Option<Self> {
        let (entry, source) =
            (entries[failed].as_ref()?, sources.iter().find(|source| source.brains.contains(&failed))?);
        let file = source.folder.join(ShownRun::scenario_path(source.plan, entry.id));
        Some(Self {
            before: before.name.clone(),
            after: after.name.clone(),
            condition: entry.condition.name.clone(),
            map: source.plan.maps[entry.id.map].name.clone(),
            seed: entry.id.seed,
            reason: entry.judged()?.failure(entry.condition).map(|cause| cause.words),
            scenario: file.is_file().then(|| file.to_string_lossy().into()),
        })
    }
}

fn sources<'a>(folders: &'a mut [Folder], brains: Vec<Vec<usize>>, world: &str) -> Result<Vec<Source<'a>>> {
    let (mut keys, mut sources) = (IndexSet::new(), Vec::new());
    for (Folder { path, plan, journal }, brains) in folders.iter_mut().zip(brains) {
        ensure!(
            plan.world == world,
            "{} is of the {} world, and the first folder of the {world}",
            path.display(),
            plan.world
        );
        let own_keys =
            plan.conditions.iter().map(|condition| pairing_key(plan, condition)).collect::<Result<Vec<_>>>()?;
        // Two conditions of one folder stay apart, even if only their maps or names differ.
        let repeats = |index: usize| own_keys[..index].iter().filter(|&key| *key == own_keys[index]).count();
        let conditions = (0..own_keys.len()).map(|index| keys.insert_full((own_keys[index].clone(), repeats(index))).0);
        sources.push(Source { folder: path, plan, journal, brains, conditions: conditions.collect() });
    }
    Ok(sources)
}

/// The brains of all the folders, and for each folder the indices of its own. Under the same rules a control is the same
/// brain in every folder, so it is listed once.
fn all_brains(folders: &[Folder]) -> Result<(Vec<BrainVariant>, Vec<Vec<usize>>)> {
    let distinct: BTreeSet<_> = folders.iter().map(|folder| &folder.path).collect();
    ensure!(distinct.len() == folders.len(), "a folder is named twice; keep one");
    let (mut all, mut indices) = (IndexMap::new(), Vec::new());
    for Folder { path, plan, .. } in folders {
        let own = plan.brains.iter().map(|variant| {
            let key = (&variant.name, plan.rules_version, variant.is_model().then_some(path));
            all.insert_full(key, (path, variant)).0
        });
        indices.push(own.collect());
    }
    ensure!(all.len() <= MAX_BRAINS, "the folders have over {MAX_BRAINS} brains between them; name fewer");
    let label = |&(path, variant): &(&PathBuf, &BrainVariant)| {
        let is_unique = all.keys().filter(|key| *key.0 == variant.name).count() == 1;
        let prefix = if is_unique { String::new() } else { format!("{}:", path.components().as_path().display()) };
        BrainVariant { name: prefix + &variant.name, ..variant.clone() }
    };
    Ok((all.values().map(label).collect(), indices))
}

/// Equal for conditions that make the same scenario of a map and seed. A measured latency pairs with a fixed one at
/// its floor, as a quick brain meets the same delays in both.
fn pairing_key(plan: &Plan, condition: &Condition) -> Result<String> {
    let Condition { assist, latency_ms, instructions, expect, must_succeed, events, settings, .. } = condition;
    if let Some(edition) = plan.gauntlet {
        return Ok(short_hash(json!([edition.draw, condition.name])));
    }
    let least_ms = (!world_named(&plan.world)?.info().freezes_while_deciding).then(|| latency_ms.delay_ms(0.0));
    let case = |case: &Case| (&plan.maps[case.map].sha256, Case { map: 0, ..case.clone() });
    let told = json!([condition.briefing, instructions, condition.cases.iter().map(case).collect::<Vec<_>>()]);
    Ok(short_hash(json!([plan.rules_version, assist, least_ms, told, expect, must_succeed, events, settings])))
}

/// Which brain follows which from each folder to the next: namesakes, and the models that have none.
fn successions(sources: &[Source]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for [before, after] in sources.array_windows() {
        let is_alone = |own: &BrainVariant, others: &Source| {
            own.is_model() && others.plan.brains.iter().all(|other| other.name != own.name)
        };
        for (old_index, old) in before.plan.brains.iter().enumerate() {
            let follows = |new: &BrainVariant| new.name == old.name || (is_alone(old, after) && is_alone(new, before));
            let successors = after.plan.brains.iter().enumerate().filter(|(_, new)| follows(new));
            pairs.extend(successors.map(|(new_index, _)| [before.brains[old_index], after.brains[new_index]]));
        }
    }
    pairs
}

fn caveats(sources: &[Source]) -> Vec<String> {
    let mut caveats = Vec::new();
    let scenarios = |source: &Source| {
        let (plan, mut maps) = (source.plan, BTreeSet::new());
        for (condition, index) in plan.conditions.iter().zip(&source.conditions) {
            maps.extend(
                plan.maps
                    .iter()
                    .filter(|map| condition.maps.contains(&map.name))
                    .map(|map| (*index, map.sha256.clone())),
            );
        }
        (maps, plan.seeds.clone())
    };
    let is_measured =
        |source: &Source| source.plan.conditions.iter().any(|c| !matches!(c.latency_ms, Latency::FixedMs(_)));
    for [before, after] in sources.array_windows() {
        let names = format!("{} and {}", before.folder.display(), after.folder.display());
        if let Some((a, b)) = before.plan.gauntlet.zip(after.plan.gauntlet) {
            caveats.extend(
                (a != b).then(|| format!("{names} ran other draws or parts of the gauntlet, so not the same puzzles.")),
            );
        } else if before.plan.rules_version != after.plan.rules_version {
            caveats.push(format!(
                "{names} ran under different versions of the world's rules, so none of their runs pair."
            ));
        } else if scenarios(before) != scenarios(after) {
            caveats.push(format!(
                "{names} differ in their maps, seeds, latency or other conditions. Verdicts use only the scenarios \
                 that both ran; each brain's own figures cover all of its runs, so they are not like for like."
            ));
        } else if is_measured(before) != is_measured(after) {
            caveats
                .push(format!("Of {names}, one judged models at their measured latency and the other at a fixed one."));
        }
    }
    caveats
}
