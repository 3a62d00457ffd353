//! All that the rover knows. Candidates, prompts and frames are made from this alone, which cannot reach the site.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::costs::{CARGO_SLOTS, seconds};
use super::grid::{Cell, Point, Size, Terrain};
use super::site::RoverObjective;
use super::storm::{Storm, sensor_cells};
use crate::sim::rounded;

#[derive(Clone, Debug)]
pub struct Knowledge {
    pub objective: RoverObjective,
    pub size: Size,
    pub base: Cell,
    pub now: u32,
    /// The step at which the expedition is over.
    pub ends_at: u32,
    /// The last cell whose centre the rover reached.
    pub cell: Cell,
    pub point: Point,
    pub charge: u32,
    /// In the cells' order. Each step looks up every cell in sight.
    pub ground: IndexMap<Cell, Sighting, FxBuildHasher>,
    /// The samples are in order of discovery, since the map's own order would hint at samples not yet found.
    pub samples: Vec<RoverSample>,
    pub storm: Option<StormSighting>,
    /// Why the next decision is due.
    pub triggers: BTreeSet<RoverTrigger>,
    pub previous: Option<RoverPrevious>,
}

#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub terrain: Terrain,
    pub seen_at: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct StormSighting {
    pub storm: Storm,
    pub seen_at: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoverSample {
    pub name: String,
    pub cell: Cell,
    pub status: RoverSampleStatus,
    pub discovered_s: f64,
    pub inspected_s: Option<f64>,
    /// What the sample is made of, or null until it is inspected.
    pub properties: Option<Vec<String>>,
    /// What the sample scored, or null until it is delivered.
    pub points: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoverSampleStatus {
    OnGround,
    Aboard,
    Delivered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoverTrigger {
    Start,
    ActionDone,
    NewTerrain,
    NewSample,
    StormDetected,
    StormEnded,
    /// The instructions or the brain changed.
    NewOrders,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoverAction {
    Explore,
    Inspect,
    Collect,
    Return,
    Recharge,
    Wait,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoverPrevious {
    pub action: RoverAction,
    pub label: String,
    /// False if the rover stopped on the way, to think again.
    pub completed: bool,
}

/// A storm that has been sensed. It stays in memory after its end.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoverStorm {
    pub center: Cell,
    pub radius_cells: f64,
    pub ends_s: f64,
    pub remaining_s: f64,
    pub seen_s: f64,
    pub rover_inside: bool,
}

/// The smallest rectangle of the map that holds every known cell.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoverGround {
    pub top_left: Cell,
    /// `.` is plain, `~` rough, `#` an obstacle and `?` unknown.
    pub rows: Vec<String>,
}

impl Knowledge {
    pub fn known_storm(&self) -> Option<Storm> {
        self.storm.map(|sighting| sighting.storm).filter(|storm| self.now < storm.ends_at)
    }

    pub fn sensor_cells(&self) -> f64 {
        sensor_cells(self.known_storm(), self.point, self.now)
    }

    pub fn count(&self, status: RoverSampleStatus) -> usize {
        self.samples.iter().filter(|sample| sample.status == status).count()
    }

    pub fn has_free_slot(&self) -> bool {
        self.count(RoverSampleStatus::Aboard) < CARGO_SLOTS
    }

    pub fn science(&self) -> u32 {
        self.samples.iter().filter_map(|sample| sample.points).sum()
    }

    pub fn is_unknown(&self, cell: Cell) -> bool {
        self.size.holds(cell) && !self.ground.contains_key(&cell)
    }

    /// When each sample's cell was last in range.
    pub fn samples_seen_s(&self) -> Vec<f64> {
        self.samples.iter().map(|sample| seconds(self.ground[&sample.cell].seen_at)).collect()
    }

    pub fn storm_view(&self) -> Option<RoverStorm> {
        self.storm.map(|StormSighting { storm, seen_at }| RoverStorm {
            center: storm.centre,
            radius_cells: rounded(storm.radius_cells),
            ends_s: seconds(storm.ends_at),
            remaining_s: seconds(storm.ends_at.saturating_sub(self.now)),
            seen_s: seconds(seen_at),
            rover_inside: storm.reaches(self.point, 0.0, self.now),
        })
    }

    pub fn ground_view(&self) -> RoverGround {
        let (mut low, mut high) = (self.base, self.base);
        for cell in self.ground.keys() {
            low = Cell { row: low.row.min(cell.row), column: low.column.min(cell.column) };
            high = Cell { row: high.row.max(cell.row), column: high.column.max(cell.column) };
        }
        let symbol = |cell: Cell| self.ground.get(&cell).map_or('?', |sighting| sighting.terrain.symbol());
        let row = |row| (low.column..=high.column).map(|column| symbol(Cell { row, column })).collect();
        RoverGround { top_left: low, rows: (low.row..=high.row).map(row).collect() }
    }
}
