//! `jevsim run`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};

use super::output::PendingFile;
use super::{Context, Failed};
use crate::brain::{Brains, Budget, Spending};
use crate::eval::{self, Player, ScenarioFile, failure_of};
use crate::input::{one_line, within};
use crate::maps::{Catalogue, download_if_missing};
use crate::sim::{Assist, Brain, Latency, Outcome, Output, RefusalCode, RunResult, Scenario, StopReason};
use crate::worlds::{WORLDS, world_named};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim run flight
  jevsim run flight --map dead_end --brain random --assist open --seed 3
  jevsim run flight --brain jev --latency measured --max-usd 0.05 --record jev.json
  jevsim run flight --scenario results/scenarios/jev-17.toml --brain jev")]
pub struct Args {
    #[arg(help = WORLDS.iter().map(|world| world.info().name).collect::<Vec<_>>().join(", "))]
    world: String,
    /// A scenario file, such as an evaluation writes for each failure; the other flags win over it
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// A map's name or file [default: the world's `map` setting]
    #[arg(long, value_name = "NAME|FILE")]
    map: Option<String>,
    /// rules, random, or a model in the settings
    #[arg(long, default_value = "rules")]
    brain: String,
    /// 0 is the map as written; others vary it [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// [default: the world's `assist` setting]
    #[arg(long, value_name = "guarded|open")]
    assist: Option<Assist>,
    /// Free text for the model [default: the world's `instructions` setting]
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// Simulated time from a question to its answer; `measured` is the model's own, and at least 130 ms [default: 0]
    #[arg(long, value_name = "MS|measured")]
    latency: Option<Latency>,
    /// Stop before spending more than this [default: budget.daily_usd]
    #[arg(long, value_name = "X")]
    max_usd: Option<f64>,
    /// Write the run's record to this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

/// A brain that exists but cannot be used is a failure, not bad usage.
pub fn usable_brain(brains: &Brains, name: &str) -> Result<Brain> {
    brains.named(name).map_err(|refusal| {
        if refusal.code == RefusalCode::UnknownBrain { refusal.into() } else { Failed::because(refusal) }
    })
}

/// What a command may spend. It does not touch the server's ledger, so it works beside a running server.
pub fn budget(max_usd: Option<f64>, context: &Context) -> Result<Arc<Budget>> {
    let max_usd = max_usd.unwrap_or(context.settings.budget.daily_usd);
    within("--max-usd", max_usd, 0.0..=1e6)?;
    Ok(Budget::once(max_usd, "--max-usd").into())
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (scenario, brains) = (scenario(&args, context).await?, Brains::new(&context.settings));
    let (_, request_cap) = world_named(&args.world)?.read_settings(&scenario.settings)?;
    let spending = Spending::new(vec![budget(args.max_usd, context)?], request_cap);
    let mut player = Player::new(usable_brain(&brains, &args.brain)?, &brains, &spending);
    let file = args.record.as_deref().map(PendingFile::new).transpose()?;
    let log = |output: &Output| {
        if let Output::Decided(decision) = output {
            tracing::debug!("{}", decision.summary());
        }
    };
    let run = eval::run(&scenario, &mut player, file.is_some(), log).await;
    let run = run.with_context(|| scenario.map.source().name.clone())?;
    if let Some((file, record)) = file.zip(run.record) {
        file.write(&serde_json::to_vec(&record)?)?;
    }
    let result = RunResult { success: run.cause.is_none() && run.unplayed.is_none(), score: run.score, ..run.result };
    context.printer.result(&result);
    if let Outcome::Stopped(StopReason::ModelFailed | StopReason::OutOfBudget) = result.outcome
        && let Some(failure) = player.exchanges.last().and_then(failure_of)
    {
        return Err(Failed::after_report(&failure.message));
    }
    let unplayed = run.unplayed.map(|what| format!("The run shows nothing: {what}"));
    let remark = unplayed.or(run.cause.map(|cause| format!("{} {}.", result.brain, cause.words)));
    remark.iter().for_each(|remark| eprintln!("{}", one_line(remark, 600)));
    Ok(())
}

/// The flags win over the scenario file, and the file over the settings.
async fn scenario(args: &Args, context: &Context) -> Result<Scenario> {
    let (settings, world) = (&context.settings, world_named(&args.world)?.info());
    let in_file = |error: anyhow::Error| match &args.scenario {
        Some(path) => error.context(path.display().to_string()),
        None => error,
    };
    let file = args.scenario.as_deref().map_or(Ok(ScenarioFile::of_world(world.name)), ScenarioFile::read);
    let mut file = file.map_err(|problem| in_file(problem.into()))?;
    ensure!(file.world == world.name, "the scenario is of the {0} world; use `jevsim run {0}`", file.world);
    for setting in &context.overrides.set {
        let key = setting.split('=').next().unwrap_or_default().trim().to_lowercase();
        key.strip_prefix(&format!("{}.", world.name)).into_iter().for_each(|key| file.forget(key));
    }
    args.map.iter().for_each(|map| file.set_map(map));
    download_if_missing(settings, world, file.map(settings)?).await?;
    let written = file.scenario(settings, &Catalogue::new(settings)).map_err(|problem| in_file(problem.into()))?;
    let scenario = Scenario {
        seed: args.seed.unwrap_or(written.seed),
        assist: args.assist.unwrap_or(written.assist),
        latency: args.latency.unwrap_or(written.latency),
        instructions: args.instructions.clone().unwrap_or(written.instructions),
        ..written
    };
    if args.scenario.is_some() {
        scenario.check().map_err(|problem| in_file(problem.into()))?;
    }
    Ok(scenario)
}
