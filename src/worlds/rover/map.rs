//! The map file: a site drawn cell by cell, or a recipe that each seed turns into another site.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;

use super::costs::{EXPEDITION_STEPS, seconds, steps};
use super::generator::Recipe;
use super::grid::{Cell, Grid, Size, Terrain, place_in_file};
use super::site::{Evidence, Sample, Site};
use super::storm::StormPlan;
use crate::input::{Problem, known_version, one_line, read_toml, within, word};

const FORMAT_VERSION: u32 = 1;
const MAX_TITLE_CHARS: usize = 120;
const MAX_SAMPLES: usize = 1000;
const MAX_NAME_CHARS: usize = 64;
const MAX_PROPERTIES: usize = 20;
const MAX_PROPERTY_CHARS: usize = 300;

pub struct RoverMap {
    pub title: String,
    ground: Ground,
}

enum Ground {
    Drawn(Site),
    Generated(Recipe),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MapFile {
    version: Option<u32>,
    #[serde(rename = "world", deserialize_with = "word")]
    _world: WorldName,
    #[serde(default)]
    title: String,
    grid: Option<String>,
    generate: Option<Recipe>,
    #[serde(default)]
    samples: Vec<SampleEntry>,
    storm: Option<StormEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum WorldName {
    Rover,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SampleEntry {
    name: String,
    cell: Vec<i64>,
    #[serde(default)]
    properties: Vec<String>,
    #[serde(deserialize_with = "word")]
    water: Evidence,
    #[serde(deserialize_with = "word")]
    minerals: Evidence,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct StormEntry {
    center: Option<Vec<i64>>,
    radius_cells: Option<f64>,
    duration_s: Option<f64>,
}

impl RoverMap {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let file: MapFile = read_toml(bytes)?;
        known_version(file.version, FORMAT_VERSION)?;
        let title = match file.title.trim() {
            "" => "Untitled site".into(),
            title => text("title", title, MAX_TITLE_CHARS)?,
        };
        let ground = match (file.grid, file.generate) {
            (Some(grid), None) => {
                let grid = Grid::parse(&grid).map_err(|problem| problem.under("grid"))?;
                let storm =
                    storm(file.storm.unwrap_or_default(), grid.size).map_err(|problem| problem.under("storm"))?;
                Ground::Drawn(Site { samples: samples(file.samples, &grid)?, storm, grid: Arc::new(grid) })
            }
            (None, Some(recipe)) if file.samples.is_empty() && file.storm.is_none() => {
                recipe.validate().map_err(|problem| problem.under("generate"))?;
                Ground::Generated(recipe)
            }
            (_, Some(_)) => {
                return Err(Problem::at("generate", "makes its own `grid`, `samples` and `storm`; remove it or them"));
            }
            (None, None) => return Err(Problem::new("missing key `grid`; draw one, or add a [generate] table")),
        };
        Ok(Self { title, ground })
    }

    pub fn size(&self) -> Size {
        match &self.ground {
            Ground::Drawn(site) => site.grid.size,
            Ground::Generated(recipe) => recipe.size(),
        }
    }

    pub fn site(&self, seed: u64) -> Site {
        match &self.ground {
            Ground::Drawn(site) if seed == 0 => site.clone(),
            Ground::Drawn(site) => site.varied(seed),
            Ground::Generated(recipe) => recipe.generate(seed),
        }
    }
}

fn samples(entries: Vec<SampleEntry>, grid: &Grid) -> Result<BTreeMap<Cell, Arc<Sample>>, Problem> {
    at_most("samples", entries.len(), MAX_SAMPLES)?;
    let (mut samples, mut names) = (BTreeMap::new(), BTreeSet::new());
    for (index, entry) in entries.into_iter().enumerate() {
        let here = |problem: Problem| problem.under(&format!("samples[{index}]"));
        let (cell, sample) = sample(entry, grid).map_err(here)?;
        let name = sample.name.clone();
        if !names.insert(name.to_lowercase()) {
            return Err(here(Problem::at("name", format!("another sample is called \"{name}\"; rename one"))));
        }
        if let Some(other) = samples.insert(cell, Arc::new(sample)) {
            let message = format!("samples \"{}\" and \"{name}\" are both at {}; move one", other.name, cell.in_file());
            return Err(here(Problem::at("cell", message)));
        }
    }
    Ok(samples)
}

fn sample(entry: SampleEntry, grid: &Grid) -> Result<(Cell, Sample), Problem> {
    let name = text("name", &entry.name, MAX_NAME_CHARS)?;
    let cell = cell("cell", &entry.cell, grid.size)?;
    if grid.terrain(cell) == Terrain::Obstacle {
        let message = format!("sample \"{name}\" is on an obstacle at {}; move it to open ground", cell.in_file());
        return Err(Problem::at("cell", message));
    }
    at_most("properties", entry.properties.len(), MAX_PROPERTIES)?;
    let properties = (entry.properties.iter().enumerate())
        .map(|(index, property)| text(&format!("properties[{index}]"), property, MAX_PROPERTY_CHARS))
        .collect::<Result<_, _>>()?;
    Ok((cell, Sample { name, properties, water: entry.water, minerals: entry.minerals }))
}

fn storm(entry: StormEntry, size: Size) -> Result<StormPlan, Problem> {
    let middle = Cell { row: size.rows / 2, column: size.columns / 2 };
    let mut plan = StormPlan::usual(entry.center.map_or(Ok(middle), |centre| cell("center", &centre, size))?);
    if let Some(radius_cells) = entry.radius_cells {
        within("radius_cells", radius_cells, 0.5..=400.0)?;
        plan.radius_cells = radius_cells;
    }
    if let Some(duration_s) = entry.duration_s {
        within("duration_s", duration_s, 0.1..=10.0 * seconds(EXPEDITION_STEPS))?;
        plan.duration_steps = steps(duration_s);
    }
    Ok(plan)
}

fn cell(key: &str, numbers: &[i64], size: Size) -> Result<Cell, Problem> {
    let &[column, row] = numbers else { return Err(Problem::at(key, "must be two whole numbers, [column, row]")) };
    let cell = i16::try_from(column).ok().zip(i16::try_from(row).ok()).map(|(column, row)| Cell { row, column });
    cell.filter(|&cell| size.holds(cell)).ok_or_else(|| {
        let fix = format!("write [column, row], up to [{}, {}]", size.columns - 1, size.rows - 1);
        Problem::at(key, format!("{} is outside the grid; {fix}", place_in_file(column, row)))
    })
}

fn at_most(key: &str, count: usize, limit: usize) -> Result<(), Problem> {
    if count > limit { Err(Problem::at(key, format!("has {count} entries; keep at most {limit}"))) } else { Ok(()) }
}

/// One line of text: any run of white space becomes one space.
fn text(key: &str, typed: &str, max_chars: usize) -> Result<String, Problem> {
    let line = typed.split_whitespace().collect::<Vec<_>>().join(" ");
    if (1..=max_chars).contains(&line.chars().count()) && !line.contains(char::is_control) {
        return Ok(line);
    }
    Err(Problem::at(key, format!("\"{}\" must have 1 to {max_chars} printable characters", one_line(&line, 40))))
}
