//! The truth about a landing site, which the rover learns only through its sensors.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::seq::IndexedRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::costs::{FULL_CHARGE, PLAIN_STEPS};
use super::grid::{Cell, Grid};
use super::routes::Network;
use super::storm::StormPlan;
use crate::sim::seeded_rng;

/// How far a seed may move a sample.
const SHIFT_CELLS: f64 = 2.0;
/// How much longer a seed may make the trip to a sample and back.
const SHIFT_STEPS: u32 = 2 * PLAIN_STEPS;
/// The longest round trip that counts as in reach: a full battery, less a tenth.
pub const REACH_STEPS: u32 = FULL_CHARGE * 9 / 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoverObjective {
    #[default]
    Water,
    Minerals,
}

impl RoverObjective {
    pub fn name(self) -> &'static str {
        match self {
            Self::Water => "water",
            Self::Minerals => "minerals",
        }
    }
}

/// How much a sample says about an objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    Unrelated,
    Suggestive,
    Strong,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub name: String,
    pub properties: Vec<String>,
    pub water: Evidence,
    pub minerals: Evidence,
}

impl Sample {
    pub fn points(&self, objective: RoverObjective) -> u32 {
        let evidence = match objective {
            RoverObjective::Water => self.water,
            RoverObjective::Minerals => self.minerals,
        };
        match evidence {
            Evidence::Unrelated => 0,
            Evidence::Suggestive => 5,
            Evidence::Strong => 10,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub grid: Arc<Grid>,
    pub samples: BTreeMap<Cell, Arc<Sample>>,
    pub storm: StormPlan,
}

impl Site {
    /// The same site with each sample in reach moved a little, to a cell that is in reach too.
    pub fn varied(&self, seed: u64) -> Self {
        let trips = round_trips(&self.grid);
        let (mut rng, mut samples) = (seeded_rng(seed, 0), self.samples.clone());
        for (&written, sample) in &self.samples {
            let Some(&written_steps) = trips.get(&written) else { continue };
            samples.remove(&written);
            let suits = |cell: &Cell| {
                let is_near_enough = trips.get(cell).is_some_and(|&steps| steps <= written_steps + SHIFT_STEPS);
                is_near_enough && *cell != self.grid.base && !samples.contains_key(cell)
            };
            let choices: Vec<Cell> = self.grid.size.disc(written.point(), SHIFT_CELLS).filter(suits).collect();
            samples.insert(choices.choose(&mut rng).copied().unwrap_or(written), sample.clone());
        }
        Self { samples, ..self.clone() }
    }
}

/// The steps from the base to each cell in reach and back, for a rover that knew the whole map.
pub fn round_trips(grid: &Grid) -> BTreeMap<Cell, u32> {
    let near = grid.size.disc(grid.base.point(), f64::from(REACH_STEPS) / f64::from(2 * PLAIN_STEPS));
    let network = Network::new(near.filter_map(|cell| Some((cell, grid.terrain(cell).entry_steps()?))));
    let (out, back) = (network.routes_from(grid.base, |_| 0), network.steps_to(grid.base));
    out.reachable().map(|(cell, steps)| (cell, steps + back[&cell])).filter(|trip| trip.1 <= REACH_STEPS).collect()
}
