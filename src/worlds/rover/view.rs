//! What the page is told about an expedition. Only `RoverTruth` holds anything that the rover has not sensed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::costs::CELL_M;
use super::grid::{Cell, Point, Terrain, metres};
use super::knowledge::{Knowledge, RoverAction, RoverGround, RoverSample, RoverSampleStatus, RoverStorm};
use super::site::RoverObjective;
use crate::sim::{Shape, Sketch};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RoverCommand {
    /// Starts the map's storm, which can be done once in an expedition.
    IntroduceStorm,
    /// Chooses the objective, which can be done only before the start. The choice lasts across resets.
    SetObjective { objective: RoverObjective },
}

/// Cell `[column, row]` is centred on x = column × `cell_m`, y = -row × `cell_m`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RoverScenery {
    pub columns: i16,
    pub rows: i16,
    pub cell_m: f64,
    pub duration_s: f64,
    pub cargo_slots: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RoverLayout {
    pub base: Cell,
    pub ground: RoverGround,
    /// The samples that the rover has found, in order of discovery.
    pub samples: Vec<RoverSample>,
    /// Replaces the scenery's, in a shorter expedition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_s: Option<f64>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RoverFrame {
    pub position: [f64; 3],
    pub heading: f64,
    pub time_s: f64,
    pub objective: RoverObjective,
    /// The battery's charge, out of 100.
    pub battery: f64,
    pub energy_used: f64,
    pub distance_m: f64,
    pub science: u32,
    pub sensor_cells: f64,
    /// When each of the layout's samples was last in range.
    pub samples_seen_s: Vec<f64>,
    /// What the rover is doing, or null between actions.
    pub task: Option<RoverTask>,
    /// Mission control knows that it sent a storm, though not where.
    pub storm_introduced: bool,
    pub storm: Option<RoverStorm>,
    pub stranded: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RoverTask {
    pub action: RoverAction,
    pub label: String,
    pub target: Cell,
    /// How much of the work at the target is done, from 0 to 1; null while driving.
    pub progress: Option<f64>,
}

/// The full-world debugging view. It leaves out what samples are made of and what they are worth.
#[derive(Debug, Serialize)]
pub struct RoverTruth<'a> {
    pub rows: Vec<String>,
    /// The samples that are still on the ground.
    pub samples: Vec<TrueSample<'a>>,
    /// The storm, or null unless it is blowing.
    pub storm: Option<TrueStorm>,
}

#[derive(Debug, Serialize)]
pub struct TrueSample<'a> {
    pub name: &'a str,
    pub cell: Cell,
}

#[derive(Debug, Serialize)]
pub struct TrueStorm {
    pub center: Cell,
    pub radius_cells: f64,
    pub ends_s: f64,
}

/// Only what the rover knows.
pub fn sketch(known: &Knowledge) -> Sketch {
    let place = |point: Point| [metres(point)[0], metres(point)[1]];
    let square = |colour, cell: Cell| {
        let middle = place(cell.point());
        Shape::rectangle(colour, middle.map(|m| m - CELL_M / 2.0), middle.map(|m| m + CELL_M / 2.0))
    };
    let colour = |terrain| match terrain {
        Terrain::Plain => "#8a5a3c",
        Terrain::Rough => "#634029",
        Terrain::Obstacle => "#2e2420",
    };
    let storm = known
        .known_storm()
        .map(|storm| Shape::disc("#d9a56655", place(storm.centre.point()), storm.radius_cells * CELL_M));
    let lying = known.samples.iter().filter(|sample| sample.status == RoverSampleStatus::OnGround);
    let mut shapes: Vec<Shape> = known.ground.iter().map(|(&cell, seen)| square(colour(seen.terrain), cell)).collect();
    shapes.extend([square("#e8eef6", known.base)].into_iter().chain(storm));
    shapes.extend(lying.map(|sample| Shape::disc("#ffcd70", place(sample.cell.point()), CELL_M / 3.0)));
    shapes.push(Shape::disc("#5ee0ff", place(known.point), CELL_M / 2.5));
    let (columns, rows) = (f64::from(known.size.columns), f64::from(known.size.rows));
    Sketch { centre_m: place(Point::new(columns - 1.0, rows - 1.0) / 2.0), span_m: CELL_M * columns.max(rows), shapes }
}
