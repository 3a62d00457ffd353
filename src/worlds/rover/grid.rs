//! Cells and terrain.

use std::fmt::{self, Display};

use nalgebra::Vector2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::costs::{CELL_M, PLAIN_STEPS, ROUGH_STEPS};
use crate::input::Problem;

pub const MAX_SIDE_CELLS: i16 = 256;

/// Columns and rows, with cell centres at whole numbers.
pub type Point = Vector2<f64>;

/// A cell, written as `[column, row]` and counted from the top left. North is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "[i16; 2]", into = "[i16; 2]")]
#[schemars(rename = "RoverCell")]
pub struct Cell {
    // The row comes first, so that cells sort in reading order.
    pub row: i16,
    pub column: i16,
}

impl From<[i16; 2]> for Cell {
    fn from([column, row]: [i16; 2]) -> Self {
        Self { row, column }
    }
}

impl From<Cell> for [i16; 2] {
    fn from(cell: Cell) -> Self {
        [cell.column, cell.row]
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.column, self.row)
    }
}

impl Cell {
    pub fn point(self) -> Point {
        Point::new(self.column.into(), self.row.into())
    }

    /// The four cells beside it, in the order east, north, west, south.
    pub fn neighbours(self) -> [Self; 4] {
        [(1, 0), (0, -1), (-1, 0), (0, 1)].map(|(east, south)| [self.column + east, self.row + south].into())
    }

    /// Names the cell's place in a map file, for an error message.
    pub fn in_file(self) -> String {
        place_in_file(self.column, self.row)
    }
}

pub fn place_in_file(column: impl Display, row: impl Display) -> String {
    format!("row {row}, column {column} (counting from 0 at the top left)")
}

pub fn metres(point: Point) -> [f64; 3] {
    [point.x * CELL_M, 0.0 - point.y * CELL_M, 0.0]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Compass {
    East,
    NorthEast,
    North,
    NorthWest,
    West,
    SouthWest,
    South,
    SouthEast,
}

impl Compass {
    /// The compass point from one cell towards another, or `None` if they are the same cell.
    pub fn towards(from: Cell, to: Cell) -> Option<Self> {
        use Compass::*;
        let offset = to.point() - from.point();
        let eighths = (libm::atan2(-offset.y, offset.x) / std::f64::consts::FRAC_PI_4).round().rem_euclid(8.0);
        (from != to).then(|| [East, NorthEast, North, NorthWest, West, SouthWest, South, SouthEast][eighths as usize])
    }

    pub fn name(self) -> &'static str {
        ["east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terrain {
    Plain,
    Rough,
    Obstacle,
}

impl Terrain {
    /// The steps that it takes to drive into such a cell.
    pub fn entry_steps(self) -> Option<u32> {
        match self {
            Self::Plain => Some(PLAIN_STEPS),
            Self::Rough => Some(ROUGH_STEPS),
            Self::Obstacle => None,
        }
    }

    pub fn symbol(self) -> char {
        match self {
            Self::Plain => '.',
            Self::Rough => '~',
            Self::Obstacle => '#',
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub columns: i16,
    pub rows: i16,
}

impl Size {
    pub fn holds(self, cell: Cell) -> bool {
        (0..self.columns).contains(&cell.column) && (0..self.rows).contains(&cell.row)
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.rows).flat_map(move |row| (0..self.columns).map(move |column| Cell { row, column }))
    }

    /// The cells whose centres are within `radius` of `centre`, in reading order.
    pub fn disc(self, centre: Point, radius: f64) -> impl Iterator<Item = Cell> {
        let span = move |middle: f64, count: i16| {
            ((middle - radius).ceil() as i16).max(0)..=((middle + radius).floor() as i16).min(count - 1)
        };
        span(centre.y, self.rows)
            .flat_map(move |row| span(centre.x, self.columns).map(move |column| Cell { row, column }))
            .filter(move |cell| (cell.point() - centre).norm_squared() <= radius * radius)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    pub size: Size,
    pub base: Cell,
    /// The terrain of each cell, in reading order.
    terrain: Vec<Terrain>,
}

impl Grid {
    pub fn from_fn(size: Size, base: Cell, terrain: impl FnMut(Cell) -> Terrain) -> Self {
        Self { size, base, terrain: size.cells().map(terrain).collect() }
    }

    /// Spaces around a row and blank lines around the grid mean nothing.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let lines: Vec<&str> = text.trim().lines().map(str::trim).collect();
        let columns = lines.first().map_or(0, |line| line.chars().count());
        let side = |cells: usize| i16::try_from(cells).ok().filter(|cells| (1..=MAX_SIDE_CELLS).contains(cells));
        let size = side(columns).zip(side(lines.len())).map(|(columns, rows)| Size { columns, rows });
        let size = size.ok_or_else(|| {
            Problem::new(format!("has {columns} columns and {} rows; use 1 to {MAX_SIDE_CELLS} of each", lines.len()))
        })?;
        let (mut terrain, mut base) = (Vec::new(), None::<Cell>);
        for (row, line) in (0..).zip(lines) {
            for (column, symbol) in (0..size.columns).zip(line.chars()) {
                let cell = Cell { row, column };
                terrain.push(match symbol {
                    '.' => Terrain::Plain,
                    '~' => Terrain::Rough,
                    '#' => Terrain::Obstacle,
                    'B' | 'b' => match base.replace(cell) {
                        None => Terrain::Plain,
                        Some(first) => {
                            let first = format!("row {}, column {}", first.row, first.column);
                            let second = cell.in_file();
                            return Err(Problem::new(format!(
                                "has a base at {first} and another at {second}; keep one"
                            )));
                        }
                    },
                    _ => {
                        let fix = "use `.` for plain, `~` for rough, `#` for an obstacle or `B` for the base";
                        return Err(Problem::new(format!("unknown character {symbol:?} at {}; {fix}", cell.in_file())));
                    }
                });
            }
            let length = line.chars().count();
            if length != columns {
                let place = place_in_file(length.min(columns), row);
                return Err(Problem::new(format!(
                    "is ragged at {place}: that row has {length} cells and the first has {columns}; make them equal"
                )));
            }
        }
        let base = base.ok_or_else(|| Problem::new("has no base in any row or column; mark one cell with `B`"))?;
        Ok(Self { size, base, terrain })
    }

    pub fn terrain(&self, cell: Cell) -> Terrain {
        self.terrain[cell.row as usize * self.size.columns as usize + cell.column as usize]
    }

    pub fn rows(&self) -> Vec<String> {
        let rows = self.terrain.chunks(self.size.columns as usize);
        rows.map(|row| row.iter().map(|terrain| terrain.symbol()).collect()).collect()
    }
}
