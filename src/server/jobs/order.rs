//! What a user asks the server to run, and the running of it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::brain::Budget;
use crate::eval::report::Keep;
use crate::eval::{Assignment, Estimate, Gauntlet, Hunt, Job, Progress, Runner, Search, Seeds, Shard, Suite};
use crate::fair::cores;
use crate::input::within;
use crate::services::Services;
use crate::sim::{Assist, BrainKind, Briefing, Json, Scenario};
use crate::worlds::world_named;

pub const MAX_RUNS: u64 = 100_000;
const MAX_HUNT_RUNS: u64 = 2000;
const DEFAULT_RUNS_AT_ONCE: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    pub task: Task,
    #[serde(default)]
    pub brains: Vec<String>,
    /// For one go, besides the account's budget and the server's.
    pub max_usd: Option<f64>,
    /// How many of a model's runs are under way at once.
    pub runs_at_once: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Task {
    Gauntlet {
        #[serde(default)]
        draw: u64,
        puzzles: Option<u64>,
    },
    /// A bundled suite's name, or the text of a suite.
    Suite {
        name: Option<String>,
        toml: Option<String>,
        seeds: Option<u64>,
    },
    Hunt {
        world: String,
        map: Option<String>,
        assist: Option<Assist>,
        briefing: Option<Briefing>,
        runs: u64,
    },
    /// It ran elsewhere.
    Imported,
}

/// An order with all that it runs on.
pub struct Work<'a> {
    pub order: &'a Order,
    pub services: &'a Services,
    pub account: &'a str,
    pub folder: &'a Path,
    pub stop: &'a watch::Sender<bool>,
    /// Gets the dollars spent in this go too.
    pub on_progress: &'a (dyn Fn(Progress, f64) + Sync),
    pub on_interim: &'a (dyn Fn(Json) + Sync),
}

pub struct Outcome {
    /// The evaluation's summary, or the hunt's result.
    pub result: Json,
    /// Why there is more to do, if there is.
    pub halted: Option<String>,
}

enum Ready<'a> {
    Job(Job<'a>),
    Hunt(Box<Hunt<'a>>),
}

impl Work<'_> {
    /// Gives its title too.
    pub fn estimate(&self) -> Result<(String, Estimate)> {
        self.with(|ready| match ready {
            Ready::Hunt(hunt) => Ok((format!("Hunt in {}", hunt.start.world().name), hunt.estimate()?)),
            Ready::Job(job) => match job.assignment {
                Assignment::Suite(suite) => Ok((suite.title.clone(), job.estimate()?)),
                Assignment::Gauntlet(Gauntlet { draw, puzzles, .. }) => Ok((
                    format!("{} gauntlet, draw {draw}", if puzzles.is_some() { "Part of the" } else { "The" }),
                    job.estimate()?,
                )),
            },
        })
    }

    pub fn run(&self) -> Result<Outcome> {
        self.with(|ready| match ready {
            Ready::Hunt(hunt) => hunt.run().map(|result| Outcome { result: Json::of(&result), halted: result.halted }),
            Ready::Job(job) => {
                let summary = job.run()?;
                let unfinished = summary.brains.values().filter(|figures| figures.apart.unfinished() > 0);
                let error = unfinished.filter_map(|figures| figures.last_error.clone()).next();
                let halted = (summary.unfinished > 0).then(|| error.unwrap_or("It was stopped.".into()));
                Ok(Outcome { result: Json::of(&summary), halted })
            }
        })
    }

    fn with<T>(&self, act: impl FnOnce(Ready) -> Result<T>) -> Result<T> {
        let Self { order, services, account, folder, stop, .. } = *self;
        let (settings, brains, threads) =
            (services.settings(), services.brains(), order.runs_at_once.unwrap_or(DEFAULT_RUNS_AT_ONCE));
        within("max_usd", order.max_usd.unwrap_or(0.0), 0.0..=1e6)?;
        within("runs_at_once", threads, 1..=DEFAULT_RUNS_AT_ONCE)?;
        let own = std::sync::Arc::new(Budget::once(order.max_usd.unwrap_or(1e6), "max_usd"));
        let budgets = [Some(own.clone()), services.budget_of(account), Some(services.budget.clone())]
            .into_iter()
            .flatten()
            .collect();
        let runner = Runner { brains: &brains, budgets, account, stop };
        let on_progress = &|progress| (self.on_progress)(progress, own.spent_usd());
        let assignment = match &order.task {
            Task::Gauntlet { draw, puzzles } => Assignment::Gauntlet(Gauntlet {
                draw: *draw,
                puzzles: *puzzles,
                brains: order.brains.clone(),
                with_controls: true,
            }),
            Task::Suite { name, toml, seeds } => {
                Assignment::Suite(self.suite(name.as_deref(), toml.as_deref(), *seeds)?.into())
            }
            Task::Hunt { world, map, assist, briefing, runs } => {
                within("runs", *runs, 1..=MAX_HUNT_RUNS)?;
                ensure!(order.brains.len() == 1, "a hunt is of one brain; pick one");
                let (world, brain) = (world_named(world)?.info(), brains.named(&order.brains[0])?);
                let plain = settings.world(world).scenario(services.map_for(world, map.as_deref())?);
                let start = Scenario {
                    assist: assist.unwrap_or(plain.assist),
                    briefing: briefing.unwrap_or(plain.briefing),
                    ..plain
                };
                let threads = if brain.kind == BrainKind::Model { threads } else { cores() };
                let hunt =
                    Hunt { start, brain, runs: *runs, search: Search::default(), runner, folder, threads, on_progress };
                return act(Ready::Hunt(hunt.into()));
            }
            Task::Imported => bail!("an imported evaluation cannot be run here"),
        };
        act(Ready::Job(Job {
            assignment: &assignment,
            settings: &settings,
            catalogue: &services.catalogue,
            runner,
            folder,
            merged: &[],
            shard: Shard::WHOLE,
            max_runs: MAX_RUNS,
            control_threads: cores(),
            model_threads: threads,
            keep: Keep::default(),
            on_progress,
            on_interim: Some(&|summary| (self.on_interim)(Json::of(summary))),
        }))
    }

    fn suite(&self, name: Option<&str>, toml: Option<&str>, seeds: Option<u64>) -> Result<Suite> {
        let suite = toml.map(|toml| Suite::uploaded(toml.as_bytes())).or_else(|| name.map(Suite::bundled));
        let mut suite = suite.context("give a bundled suite's `name`, or a suite's `toml`")??;
        suite.add_brains(&self.order.brains);
        suite.seeds = seeds.map_or(suite.seeds, Seeds::Count);
        Ok(suite)
    }
}
