//! The flags that set up one scenario, which `run`, `hunt` and `env` share.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Context;
use crate::eval::ScenarioFile;
use crate::maps::{Catalogue, download_if_missing};
use crate::sim::{Assist, Briefing, Latency, Scenario};
use crate::worlds::{WORLDS, world_named};

#[derive(clap::Args)]
pub struct ScenarioArgs {
    #[arg(help = WORLDS.iter().map(|world| world.info().name).collect::<Vec<_>>().join(", "))]
    world: String,
    /// A scenario file, such as an evaluation writes for each failure; the other flags win over it
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// A map's name or file [default: the world's `map` setting]
    #[arg(long, value_name = "NAME|FILE")]
    map: Option<String>,
    /// 0 is the map as written; others vary it [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// [default: the world's `assist` setting]
    #[arg(long, value_name = "guarded|open")]
    assist: Option<Assist>,
    /// How much an option tells a model [default: the world's `briefing` setting]
    #[arg(long, value_name = "advice|forecast|scene")]
    briefing: Option<Briefing>,
    /// Free text for the model [default: the world's `instructions` setting]
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// Simulated time from a question to its answer; `measured` is the model's own, and at least 130 ms [default: 0]
    #[arg(long, value_name = "MS|measured")]
    latency: Option<Latency>,
}

impl ScenarioArgs {
    /// The flags win over the scenario file, and the file over the settings.
    pub async fn read(&self, context: &Context) -> Result<Scenario> {
        let (settings, world) = (&context.settings, world_named(&self.world)?.info());
        let in_file = |error: anyhow::Error| match &self.scenario {
            Some(path) => error.context(path.display().to_string()),
            None => error,
        };
        let file = self.scenario.as_deref().map_or(Ok(ScenarioFile::of_world(world.name)), ScenarioFile::read);
        let mut file = file.map_err(|problem| in_file(problem.into()))?;
        ensure!(file.world == world.name, "the scenario is of the {0} world; use `jevsim run {0}`", file.world);
        for setting in &context.overrides.set {
            let key = setting.split('=').next().unwrap_or_default().trim().to_lowercase();
            key.strip_prefix(&format!("{}.", world.name)).into_iter().for_each(|key| file.forget(key));
        }
        self.map.iter().for_each(|map| file.set_map(map));
        download_if_missing(settings, world, file.map(settings)?).await?;
        let written = file.scenario(settings, &Catalogue::new(settings)).map_err(|problem| in_file(problem.into()))?;
        let scenario = Scenario {
            seed: self.seed.unwrap_or(written.seed),
            assist: self.assist.unwrap_or(written.assist),
            briefing: self.briefing.unwrap_or(written.briefing),
            latency: self.latency.unwrap_or(written.latency),
            instructions: self.instructions.clone().unwrap_or(written.instructions),
            ..written
        };
        if self.scenario.is_some() {
            scenario.check().map_err(|problem| in_file(problem.into()))?;
        }
        Ok(scenario)
    }
}
