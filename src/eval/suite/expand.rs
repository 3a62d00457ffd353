//! Turns a suite into a plan, and finds all that is wrong with it before anything is spent.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::file::{OptionOrder, Seeds, Suite, Task};
use super::plan::{BrainVariant, Case, Condition, MAX_BRAINS, MAX_CONDITIONS, MAX_MAPS, Plan, PlannedMap, RunId};
use super::require::{Names, Requirement};
use crate::brain::Brains;
use crate::config::{Settings, WorldConfig};
use crate::eval::scenario::ScenarioFile;
use crate::eval::scenario::fields::{self, Table};
use crate::input::{Problem, one_line, within};
use crate::maps::Catalogue;
use crate::sim::{Brain, BrainKind, Input, Latency, Map, TimedInput, WorldInfo};

pub fn expand(suite: &Suite, settings: &Settings, catalogue: &Catalogue, brains: &Brains) -> Result<Plan, Problem> {
    let world = suite.world.info();
    let (config, mut maps) = (settings.world(world), Maps { suite, catalogue, found: Vec::new() });
    let (seeds, conditions) = match suite.scenario_files.is_empty() {
        true => (suite.seeds.clone(), conditions(suite, config, &mut maps)?),
        false => (Seeds::Count(1), conditions_of_files(suite, settings, &mut maps)?),
    };
    let mut plan = Plan {
        name: suite.name.clone(),
        title: suite.title.clone(),
        world: world.name.into(),
        rules_version: world.rules_version,
        gauntlet: None,
        seeds,
        conditions,
        maps: maps.found,
        brains: variants(suite, config, brains)?,
        requirements: Vec::new(),
    };
    plan.check_size()?;
    // The first trials have the first seed on every map.
    let first_runs: Vec<RunId> =
        (0..plan.maps.len() as u64).flat_map(|trial| plan.runs_of(trial)).filter(|id| id.brain == 0).collect();
    for &id in &first_runs {
        let (condition, map) = (&plan.conditions[id.condition].name, &plan.maps[id.map].name);
        plan.scenario(id)?.check().map_err(|problem| Problem::new(format!("{condition}, on {map}: {problem}")))?;
    }
    let example = plan.scenario(first_runs[0])?.episode(Brain::rules(), false)?.result();
    let names = Names {
        brains: plan.brains.iter().map(|variant| (variant.name.as_str(), variant.is_model())).collect(),
        conditions: plan.conditions.iter().map(|c| (c.name.as_str(), !c.expect.is_empty())).collect(),
        metrics: example.figures().map(|(name, _)| name).collect(),
    };
    plan.requirements = Requirement::read_all(&suite.require, &names).map_err(|problem| problem.under("require"))?;
    Ok(plan)
}

/// The maps that a suite's conditions use, each once.
struct Maps<'a> {
    suite: &'a Suite,
    catalogue: &'a Catalogue,
    found: Vec<PlannedMap>,
}

impl Maps<'_> {
    /// Gives the maps' own names.
    fn load(&mut self, names_or_paths: &[String]) -> Result<Vec<String>, Problem> {
        let mut names = Vec::new();
        for wanted in names_or_paths {
            let wanted = fields::locate(self.suite.folder(), wanted);
            let index = self.add(self.catalogue.find_or_read(Some(self.suite.world.info()), &wanted)?)?;
            let name = &self.found[index].name;
            if names.contains(name) {
                return Err(named_twice(name));
            }
            names.push(name.clone());
        }
        Ok(names)
    }

    /// Gives its index.
    fn add(&mut self, map: Arc<dyn Map>) -> Result<usize, Problem> {
        let map = PlannedMap::from(map);
        match self.found.iter().position(|found| found.name == map.name) {
            Some(index) if self.found[index].sha256 == map.sha256 => Ok(index),
            Some(_) => Err(named_twice(&map.name)),
            None => {
                self.found.push(map);
                within("", self.found.len(), 1..=MAX_MAPS).map(|()| self.found.len() - 1)
            }
        }
    }
}

fn named_twice(map: &str) -> Problem {
    Problem::new(format!("two maps are called {map}; keep one, or rename a file"))
}

fn conditions_of_files(suite: &Suite, settings: &Settings, maps: &mut Maps) -> Result<Vec<Condition>, Problem> {
    let mut conditions = Vec::new();
    for name in &suite.scenario_files {
        let path = fields::locate(suite.folder(), name);
        let in_file = |problem| Problem::at("scenario_files", format!("{}: {problem}", one_line(name, 200)));
        let scenario = ScenarioFile::read(Path::new(&path))
            .and_then(|file| file.scenario(settings, maps.catalogue))
            .map_err(in_file)?;
        if scenario.world().name != suite.world.info().name {
            return Err(in_file(Problem::new(format!("it is of the {} world", scenario.world().name))));
        }
        let case =
            Case { wording: Some(scenario.wording.clone()), ..Case::of(&scenario, maps.add(scenario.map.clone())?) };
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into();
        conditions.push(Condition { cases: vec![case], ..Condition::listing(stem, &scenario) });
    }
    distinct("conditions", conditions.iter().map(|condition| &condition.name))?;
    Ok(conditions)
}

fn or_default<T: Clone>(given: &[T], default: T) -> Vec<T> {
    if given.is_empty() { vec![default] } else { given.to_vec() }
}

fn conditions(suite: &Suite, config: &WorldConfig, maps: &mut Maps) -> Result<Vec<Condition>, Problem> {
    let plain = Task { instructions: config.instructions.clone(), ..Task::default() };
    let (tasks, assists) = (or_default(&suite.tasks, plain), or_default(&suite.assists, config.assist));
    let tables = or_default(&suite.settings, Table::new());
    let latencies = or_default(&suite.latencies, Latency::default_for(suite.world.info()));
    let briefings = or_default(&suite.briefings, config.briefing);
    let sizes = [tasks.len(), tables.len(), suite.schedules.len(), assists.len(), briefings.len(), latencies.len()];
    let count = sizes.into_iter().fold(1, usize::saturating_mul);
    if count > MAX_CONDITIONS {
        return Err(Problem::new(format!("its lists combine to {count} conditions; sweep {MAX_CONDITIONS} at most")));
    }
    let suite_maps = or_default(&suite.maps, config.map.clone());
    if !suite.maps.is_empty() {
        maps.load(&suite_maps).map_err(|problem| problem.under("maps"))?;
    }
    let mut conditions = Vec::new();
    for number in 0..count {
        // The last axis changes fastest, as the last digit of a number does.
        let pick = |axis: usize| number / sizes[axis + 1..].iter().product::<usize>() % sizes[axis];
        let (task, table, schedule) = (&tasks[pick(0)], &tables[pick(1)], &suite.schedules[pick(2)]);
        let (assist, briefing, latency) = (assists[pick(3)], briefings[pick(4)], latencies[pick(5)]);
        let mut events = [&schedule[..], &task.events].concat();
        events.sort_by_key(|event| event.tick);
        // A name says what is swept, or the assist level if nothing but the latency is.
        let words = [
            (tasks.len() > 1 || !task.expect.is_empty()).then(|| task.name.clone()),
            (tables.len() > 1).then(|| table_name(table)),
            (suite.schedules.len() > 1).then(|| schedule_name(schedule, suite.world.info())),
            (assists.len() > 1 || count == latencies.len()).then(|| assist.to_string()),
            (briefings.len() > 1).then(|| briefing.to_string()),
        ];
        let family = words.into_iter().flatten().collect::<Vec<_>>().join(", ");
        conditions.push(Condition {
            name: match latency {
                _ if latencies.len() == 1 => family.clone(),
                Latency::FixedMs(ms) => format!("{family}, {ms} ms"),
                Latency::Measured { .. } => format!("{family}, measured latency"),
            },
            family,
            settings: fields::settings(suite.world, &config.settings, &[table, &task.settings])?.into(),
            maps: (maps.load(if task.maps.is_empty() { &suite_maps } else { &task.maps }))
                .map_err(|problem| problem.under("maps"))?,
            assist,
            latency_ms: latency,
            instructions: task.instructions.clone(),
            expect: task.expect.clone(),
            must_succeed: !task.waives_success,
            events,
            briefing,
            ability: None,
            cases: Vec::new(),
        });
    }
    distinct("conditions", conditions.iter().map(|condition| &condition.name))?;
    Ok(conditions)
}

fn table_name(table: &Table) -> String {
    let pairs = table.iter().map(|(key, value)| format!("{key}={}", value.to_string().trim_matches('"')));
    if table.is_empty() { "default settings".into() } else { pairs.collect::<Vec<_>>().join(" ") }
}

fn schedule_name(events: &[TimedInput], world: &WorldInfo) -> String {
    let words = events.iter().map(|event| {
        let mut table = fields::event_table(event, world);
        let [kind, _] = ["type", "at_s"].map(|key| table.remove(key).unwrap_or_default());
        let what = match (&event.input, kind.as_str().unwrap_or_default()) {
            (Input::SetInstructions(text), _) => format!("\"{}\"", one_line(text, 40)),
            (_, kind) if table.is_empty() => kind.into(),
            (_, kind) => format!("{kind} {}", table_name(&table)),
        };
        format!("{what} at {} s", world.seconds(event.tick))
    });
    if events.is_empty() { "no events".into() } else { words.collect::<Vec<_>>().join(" and ") }
}

/// In the order in which a plan has them.
pub(super) fn brains_named(names: &[String], brains: &Brains) -> Result<Vec<Brain>, Problem> {
    // A model with no key can still be estimated.
    let find = |name: &String| {
        let found = brains.all().map(|(brain, _)| brain).find(|brain| brain.name.eq_ignore_ascii_case(name.trim()));
        found.map_or_else(|| brains.named(name).map_err(|refusal| Problem::at("brains", refusal)), Ok)
    };
    let mut chosen: Vec<Brain> = names.iter().map(find).collect::<Result<_, _>>()?;
    chosen.sort_by_key(|brain| brain.kind.order());
    Ok(chosen)
}

fn variants(suite: &Suite, config: &WorldConfig, brains: &Brains) -> Result<Vec<BrainVariant>, Problem> {
    let chosen = brains_named(&suite.brains, brains)?;
    if chosen.is_empty() {
        return Err(Problem::at("brains", "is missing; add a line like brains = [\"rules\", \"random\", \"jev\"]"));
    }
    let mut wordings = Vec::new();
    for name in &suite.wordings {
        let wording = fields::wording(suite.world, suite.folder(), name).map_err(|p| p.under("wordings"))?;
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        wordings.push((if wordings.is_empty() { String::new() } else { format!("/{stem}") }, Arc::new(wording)));
    }
    let wordings = or_default(&wordings, (String::new(), config.wording.clone()));
    let orders = or_default(&suite.option_orders, OptionOrder::Written);
    let mut variants = Vec::new();
    for brain in chosen {
        // The other controls read nothing, so one wording and one order do for them.
        let reads = matches!(brain.kind, BrainKind::Model | BrainKind::Matcher);
        let pairs = wordings.iter().flat_map(|wording| orders.iter().map(move |order| (wording, order)));
        for ((suffix, wording), order) in pairs.take(if reads { usize::MAX } else { 1 }) {
            let shuffled = reads && *order == OptionOrder::Shuffled;
            let name = format!("{}{suffix}{}", brain.name, if shuffled && orders.len() > 1 { "/shuffled" } else { "" });
            variants.push(BrainVariant { name, brain: brain.clone(), wording: wording.clone(), shuffled });
        }
    }
    if variants.len() > MAX_BRAINS {
        let message = format!("with wordings and orders they are {}; use {MAX_BRAINS} at most", variants.len());
        return Err(Problem::at("brains", message));
    }
    distinct("brains", variants.iter().map(|variant| &variant.name))?;
    Ok(variants)
}

fn distinct<'a>(what: &str, mut names: impl Iterator<Item = &'a String>) -> Result<(), Problem> {
    let mut seen = BTreeSet::new();
    let twice = names.find(|name| !seen.insert(*name));
    twice.map_or(Ok(()), |name| Err(Problem::new(format!("two {what} would be called \"{name}\"; rename or drop one"))))
}
