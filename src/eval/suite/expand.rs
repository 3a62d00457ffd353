//! Turns a suite into a plan, and finds all that is wrong with it before anything is spent.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::file::{OptionOrder, Suite, Task};
use super::plan::{BrainVariant, Condition, MAX_BRAINS, MAX_CONDITIONS, MAX_MAPS, Plan, PlannedMap, RunId};
use super::require::{Names, Requirement};
use crate::brain::Brains;
use crate::config::{Settings, WorldConfig};
use crate::eval::scenario::fields::{self, Table};
use crate::input::{Problem, one_line, within};
use crate::maps::Catalogue;
use crate::sim::{Brain, BrainKind, Input, Latency, TimedInput, WorldInfo};

pub fn expand(suite: &Suite, settings: &Settings, catalogue: &Catalogue, brains: &Brains) -> Result<Plan, Problem> {
    let world = suite.world.info();
    let (config, mut maps) = (settings.world(world), Maps { suite, catalogue, found: Vec::new() });
    let mut plan = Plan {
        name: suite.name.clone(),
        title: suite.title.clone(),
        world: world.name.into(),
        rules_version: world.rules_version,
        seeds: suite.seeds.clone(),
        conditions: conditions(suite, config, &mut maps)?,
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
            let map = PlannedMap::from(self.catalogue.find_or_read(Some(self.suite.world.info()), &wanted)?);
            let namesake = self.found.iter().find(|found| found.name == map.name);
            if names.contains(&map.name) || namesake.is_some_and(|found| found.sha256 != map.sha256) {
                return Err(Problem::new(format!("two maps are called {}; keep one, or rename a file", map.name)));
            }
            names.push(map.name.clone());
            if namesake.is_none() {
                self.found.push(map);
            }
            within("", self.found.len(), 1..=MAX_MAPS)?;
        }
        Ok(names)
    }
}

fn or_default<T: Clone>(given: &[T], default: T) -> Vec<T> {
    if given.is_empty() { vec![default] } else { given.to_vec() }
}

fn conditions(suite: &Suite, config: &WorldConfig, maps: &mut Maps) -> Result<Vec<Condition>, Problem> {
    let plain = Task { instructions: config.instructions.clone(), ..Task::default() };
    let (tasks, assists) = (or_default(&suite.tasks, plain), or_default(&suite.assists, config.assist));
    let tables = or_default(&suite.settings, Table::new());
    let latencies = or_default(&suite.latencies, Latency::default_for(suite.world.info()));
    let sizes = [tasks.len(), tables.len(), suite.schedules.len(), assists.len(), latencies.len()];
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
        let (assist, latency) = (assists[pick(3)], latencies[pick(4)]);
        let mut events = [&schedule[..], &task.events].concat();
        events.sort_by_key(|event| event.tick);
        // A name says what is swept, or the assist level if nothing but the latency is.
        let words = [
            (tasks.len() > 1 || !task.expect.is_empty()).then(|| task.name.clone()),
            (tables.len() > 1).then(|| table_name(table)),
            (suite.schedules.len() > 1).then(|| schedule_name(schedule, suite.world.info())),
            (assists.len() > 1 || count == latencies.len()).then(|| assist.to_string()),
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

fn variants(suite: &Suite, config: &WorldConfig, brains: &Brains) -> Result<Vec<BrainVariant>, Problem> {
    // A model with no key can still be estimated.
    let find = |name: &String| {
        let found = brains.all().map(|(brain, _)| brain).find(|brain| brain.name.eq_ignore_ascii_case(name.trim()));
        found.map_or_else(|| brains.named(name).map_err(|refusal| Problem::at("brains", refusal)), Ok)
    };
    let mut chosen: Vec<Brain> = suite.brains.iter().map(find).collect::<Result<_, _>>()?;
    if chosen.is_empty() {
        return Err(Problem::at("brains", "is missing; add a line like brains = [\"rules\", \"random\", \"jev\"]"));
    }
    chosen.sort_by_key(|brain| (brain.kind == BrainKind::Model, brain.kind == BrainKind::Rules));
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
        // The controls read nothing, so one wording and one order do for them.
        let is_model = brain.kind == BrainKind::Model;
        let pairs = wordings.iter().flat_map(|wording| orders.iter().map(move |order| (wording, order)));
        for ((suffix, wording), order) in pairs.take(if is_model { usize::MAX } else { 1 }) {
            let shuffled = is_model && *order == OptionOrder::Shuffled;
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
