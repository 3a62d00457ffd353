//! `jevsim run`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::output::PendingFile;
use super::{Context, Failed};
use crate::brain::{Brains, Budget, Spending};
use crate::eval::{Headless, Latency};
use crate::input::within;
use crate::maps::Catalogue;
use crate::records::{Header, Record, Tape, new_id};
use crate::sim::{Assist, Brain, Outcome, Output, RefusalCode, StopReason};
use crate::worlds::world_named;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim run flight
  jevsim run flight --map dead_end --brain random --assist open --seed 3
  jevsim run flight --brain jev --latency measured --max-usd 0.05 --record jev.json")]
pub struct Args {
    /// flight, drive or rover
    world: String,
    /// A map's name or file [default: the world's `map` setting]
    #[arg(long, value_name = "NAME|FILE")]
    map: Option<String>,
    /// rules, random, or a model in the settings
    #[arg(long, default_value = "rules")]
    brain: String,
    /// 0 is the map as written; others vary it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// [default: the world's `assist` setting]
    #[arg(long, value_name = "guarded|open")]
    assist: Option<Assist>,
    /// Free text for the model [default: the world's `instructions` setting]
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// Simulated time from a question to its answer
    #[arg(long, value_name = "MS|measured", default_value = "0")]
    latency: Latency,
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
    let (settings, world) = (&context.settings, world_named(&args.world)?.info());
    let (config, brains) = (settings.world(world), Brains::new(settings));
    let map_name = args.map.as_ref().unwrap_or(&config.map);
    crate::maps::download_if_missing(settings, world, map_name).await?;
    let map = Catalogue::new(settings).find_or_read(Some(world), map_name)?;
    let spending = Spending::new(vec![budget(args.max_usd, context)?], config.request_cap);
    let mut setup = config.setup(usable_brain(&brains, &args.brain)?, args.seed);
    setup.assist = args.assist.unwrap_or(setup.assist);
    setup.instructions = args.instructions.unwrap_or(setup.instructions);
    setup.validate()?;
    let file = args.record.as_deref().map(PendingFile::new).transpose()?;
    let mut episode = map.episode(setup.clone(), file.is_some()).with_context(|| map.source().name.clone())?;

    let (mut tape, mut last_failure) = (Tape::default(), None);
    tape.add_header(&Header::new(&*map, setup, None));
    let headless = Headless {
        brains: &brains,
        spending: &spending,
        latency: args.latency,
        tape: file.is_some().then_some(&mut tape),
    };
    let watch = |output: &Output| {
        if let Output::Decided(decision) = output {
            tracing::debug!("{}", decision.summary());
            last_failure = decision.failure.and(decision.reason.clone()).or(last_failure.take());
        }
    };
    let result = headless.drive(&mut *episode, watch).await;
    if let Some(file) = file {
        file.write(&serde_json::to_vec(&Record::from_tape(&new_id(), &tape.take(), &map.source().bytes)?)?)?;
    }
    context.printer.result(&result);
    let cut_short = matches!(result.outcome, Outcome::Stopped(StopReason::ModelFailed | StopReason::OutOfBudget));
    last_failure.filter(|_| cut_short).map_or(Ok(()), |message| Err(Failed::after_report(message)))
}
