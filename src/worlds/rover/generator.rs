//! Sites made from a seed: rough fields and ridges from noise, and samples at a spread of distances.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;

use super::costs::SENSOR_CELLS;
use super::grid::{Cell, Grid, MAX_SIDE_CELLS, Size, Terrain};
use super::site::{Evidence, Sample, Site, round_trips};
use super::storm::StormPlan;
use crate::input::{Problem, within};
use crate::sim::seeded_rng;

/// The width of a hill or a hollow in the noise.
const FEATURE_CELLS: i16 = 4;

/// What an inspection finds, for each grade of evidence.
const WATER_SIGNS: [&[&str]; 3] = [
    &["sharp, unweathered grains", "wind-scoured surface", "dry volcanic dust"],
    &["faint mud cracks", "a thin salt crust", "slightly rounded grains"],
    &["layered clay with ripple marks", "river-rounded pebbles in cement", "hydrated sulphate veins"],
];
const MINERAL_SIGNS: [&[&str]; 3] = [
    &["common basalt", "ordinary iron oxide", "the same rock as the plain"],
    &["traces of nickel", "a few unusual green crystals", "a faint metallic sheen"],
    &["large rare-earth crystals", "a dense platinum-rich vein", "a crystal lattice in no catalogue"],
];

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    columns: u32,
    rows: u32,
    samples: u32,
    /// This and the next are shares of all cells, from 0 to 1.
    rough: f64,
    obstacles: f64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { columns: 31, rows: 25, samples: 8, rough: 0.15, obstacles: 0.12 }
    }
}

impl Recipe {
    pub fn validate(&self) -> Result<(), Problem> {
        within("columns", self.columns, 9..=MAX_SIDE_CELLS as u32)?;
        within("rows", self.rows, 9..=MAX_SIDE_CELLS as u32)?;
        within("samples", self.samples, 1..=26)?;
        within("rough", self.rough, 0.0..=0.6)?;
        within("obstacles", self.obstacles, 0.0..=0.3)
    }

    pub fn size(&self) -> Size {
        Size { columns: self.columns as i16, rows: self.rows as i16 }
    }

    /// The first sample is in sight of the base and counts for both objectives, so every site can be solved.
    pub fn generate(&self, seed: u64) -> Site {
        let grid = self.terrain(&mut seeded_rng(seed, 1));
        let mut rng = seeded_rng(seed, 2);
        let distance = |cell: &Cell| (cell.point() - grid.base.point()).norm();
        let mut free: Vec<Cell> = round_trips(&grid).into_keys().filter(|&cell| cell != grid.base).collect();
        free.shuffle(&mut rng);
        let first = free.iter().position(|cell| (2.0..=SENSOR_CELLS).contains(&distance(cell))).unwrap_or_default();
        free.swap(0, first);
        // The rest are out of sight, unless the site is too cramped for that.
        free[1..].sort_by_key(|cell| distance(cell) <= SENSOR_CELLS);
        free.truncate(self.samples as usize);
        let storm = StormPlan::usual(free[1..].choose(&mut rng).copied().unwrap_or(free[0]));
        let mut samples = BTreeMap::new();
        for (name, cell) in ('A'..='Z').zip(free) {
            let mut grade = || if name == 'A' { 1 } else { rng.random_range(0..3) };
            let (water, minerals): (usize, usize) = (grade(), grade());
            let signs = [WATER_SIGNS[water], MINERAL_SIGNS[minerals]];
            let properties = signs.iter().filter_map(|signs| Some(signs.choose(&mut rng)?.to_string())).collect();
            let [water, minerals] =
                [water, minerals].map(|grade| [Evidence::Unrelated, Evidence::Suggestive, Evidence::Strong][grade]);
            samples.insert(cell, Arc::new(Sample { name: name.into(), properties, water, minerals }));
        }
        Site { grid: Arc::new(grid), samples, storm }
    }

    fn terrain(&self, rng: &mut ChaCha8Rng) -> Grid {
        let size = self.size();
        let mut middle_third = |cells: i16| rng.random_range(cells / 3..cells - cells / 3);
        let base = Cell { row: middle_third(size.rows), column: middle_third(size.columns) };
        let [rocky, rough] = [self.obstacles, self.rough].map(|share| highest(&noise(size, rng), share));
        let mut cells = rocky.into_iter().zip(rough);
        Grid::from_fn(size, base, |cell| match cells.next() {
            _ if (cell.point() - base.point()).norm() <= SENSOR_CELLS => Terrain::Plain,
            Some((true, _)) => Terrain::Obstacle,
            Some((_, true)) => Terrain::Rough,
            _ => Terrain::Plain,
        })
    }
}

/// A height for each cell, in reading order: smooth hills with some grain.
fn noise(size: Size, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let knots = |cells: i16| (cells / FEATURE_CELLS + 2) as usize;
    let knots: Vec<Vec<f64>> =
        (0..knots(size.rows)).map(|_| (0..knots(size.columns)).map(|_| rng.random()).collect()).collect();
    let split = |at: i16| ((at / FEATURE_CELLS) as usize, f64::from(at % FEATURE_CELLS) / f64::from(FEATURE_CELLS));
    let height = |cell: Cell| {
        let ((column, across), (row, down)) = (split(cell.column), split(cell.row));
        let along = |knots: &[f64]| knots[column] * (1.0 - across) + knots[column + 1] * across;
        along(&knots[row]) * (1.0 - down) + along(&knots[row + 1]) * down + 0.25 * rng.random::<f64>()
    };
    size.cells().map(height).collect()
}

/// Marks the highest `share` of the heights.
fn highest(heights: &[f64], share: f64) -> Vec<bool> {
    let rank = ((heights.len() - 1) as f64 * (1.0 - share)) as usize;
    let level = *heights.to_vec().select_nth_unstable_by(rank, f64::total_cmp).1;
    heights.iter().map(|&height| height > level).collect()
}
