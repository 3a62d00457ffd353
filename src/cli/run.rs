//! `jevsim run`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::output::PendingFile;
use super::scenario_args::ScenarioArgs;
use super::{Context, Failed};
use crate::brain::{Brains, Budget, Spending};
use crate::eval::{self, Player, failure_of};
use crate::input::{one_line, within};
use crate::sim::{Brain, Outcome, Output, RefusalCode, RunResult, StopReason};
use crate::worlds::world_named;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim run flight
  jevsim run flight --map dead_end --brain random --assist open --seed 3
  jevsim run flight --brain jev --latency measured --max-usd 0.05 --record jev.json
  jevsim run flight --scenario results/scenarios/jev-17.toml --brain jev")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// rules, random, matcher, oracle, or a model in the settings
    #[arg(long, default_value = "rules")]
    brain: String,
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

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (scenario, brains) = (args.scenario.read(context).await?, Brains::new(&context.settings));
    let (_, request_cap) = world_named(scenario.world().name)?.read_settings(&scenario.settings)?;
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
