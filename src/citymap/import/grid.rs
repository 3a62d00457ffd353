//! A generated town: avenues with signals, side streets with stop signs, and houses, towers and parks between them.
//!
//! It is written as OpenStreetMap data and imported like any other place.

use std::str::FromStr;

use rand::{RngExt, SeedableRng};

use super::earth::Plane;
use super::error::ImportError;
use super::osm::{Extract, ExtractBuilder, RawElement, Tags, WayPoint};
use super::report::Element;
use crate::citymap::Vec2;

const BLOCK_M: Vec2 = Vec2::new(120.0, 100.0);
const MAX_BLOCKS: u32 = 60;
/// From a street's centre line to the building plots.
const FRONTAGE_M: f64 = 13.0;
const STREET_NAMES: [&str; 12] =
    ["Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir", "Ginkgo", "Hazel", "Ivy", "Juniper", "Larch", "Maple"];

/// The number of blocks from west to east and from south to north.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridSize([u32; 2]);

impl FromStr for GridSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (columns, rows) = text.split_once(['x', 'X', '×', ',']).unwrap_or((text, text));
        match [columns, rows].map(|count| count.trim().parse().ok().filter(|count| (1..=MAX_BLOCKS).contains(count))) {
            [Some(columns), Some(rows)] => Ok(Self([columns, rows])),
            _ => Err(format!("give the number of blocks as COLUMNSxROWS, each from 1 to {MAX_BLOCKS}, such as 8x8")),
        }
    }
}

struct Town {
    extract: ExtractBuilder,
    plane: Plane,
    last_id: i64,
}

impl Town {
    fn node(&mut self, place: Vec2, tags: &[(&str, &str)]) -> Result<i64, ImportError> {
        self.last_id += 1;
        let (degrees, tags) = (Some(self.plane.degrees(place)), tags.iter().copied().collect());
        self.extract.add(RawElement { degrees, tags, ..RawElement::new(Element::Node(self.last_id)) })?;
        Ok(self.last_id)
    }

    fn way(&mut self, nodes: Vec<i64>, tags: Tags) -> Result<(), ImportError> {
        self.last_id += 1;
        let points = WayPoint::pairs(&nodes, &[]);
        self.extract.add(RawElement { points, tags, ..RawElement::new(Element::Way(self.last_id)) })
    }

    fn plot(&mut self, low: Vec2, high: Vec2, tags: &[(&str, &str)]) -> Result<(), ImportError> {
        let corners = [low, Vec2::new(high.x, low.y), high, Vec2::new(low.x, high.y)];
        let mut nodes = corners.iter().map(|&corner| self.node(corner, &[])).collect::<Result<Vec<_>, _>>()?;
        nodes.push(nodes[0]);
        self.way(nodes, tags.iter().copied().collect())
    }
}

fn is_avenue(line: u32) -> bool {
    line % 3 == 1
}

fn corner([column, row]: [u32; 2]) -> Vec2 {
    BLOCK_M.component_mul(&Vec2::new(column.into(), row.into()))
}

/// Avenues cross under signals. Elsewhere the lesser street stops, or every other time both do.
fn control(cell: [u32; 2], size: [u32; 2]) -> &'static [(&'static str, &'static str)] {
    let edges = (0..2).filter(|&axis| cell[axis] == 0 || cell[axis] == size[axis]).count();
    match cell.map(is_avenue) {
        _ if edges == 2 => &[],
        [true, true] => &[("highway", "traffic_signals")],
        [false, false] if edges == 0 && (cell[0] + cell[1]).is_multiple_of(2) => &[("highway", "stop")],
        _ => &[("highway", "stop"), ("stop", "minor")],
    }
}

pub fn town(GridSize(size): GridSize) -> Result<Extract, ImportError> {
    let mut town = Town { extract: ExtractBuilder::default(), plane: Plane::around([0.0; 2]), last_id: 0 };
    let cells =
        |extra: u32| (0..size[1] + extra).flat_map(move |row| (0..size[0] + extra).map(move |column| [column, row]));
    for cell in cells(1) {
        town.node(corner(cell), control(cell, size))?;
    }
    for axis in 0..2 {
        for line in 0..=size[1 - axis] {
            add_street(&mut town, size, axis, line)?;
        }
    }
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    for cell in cells(0) {
        let (low, span) = (corner(cell).add_scalar(FRONTAGE_M), BLOCK_M.add_scalar(-2.0 * FRONTAGE_M));
        if rng.random_ratio(1, 9) {
            town.plot(low, low + span, &[("leisure", "park")])?;
            town.plot(low + span * 0.35, low + span * 0.65, &[("natural", "water")])?;
            continue;
        }
        let from_centre = (corner(cell) + (BLOCK_M - corner(size)) / 2.0).norm() / corner(size).norm();
        let tallest = (14.0 - 30.0 * from_centre).max(3.0) as u32;
        let plot = span.component_div(&Vec2::new(3.0, 2.0));
        for place in (0..6).map(|n| low + plot.component_mul(&Vec2::new((n % 3).into(), (n / 3).into()))) {
            let (inset_m, storeys) = (rng.random_range(1.5..5.0), rng.random_range(2..=tallest).to_string());
            let tags = [("building", "yes"), ("building:levels", storeys.as_str())];
            town.plot(place.add_scalar(inset_m), (place + plot).add_scalar(-inset_m), &tags)?;
        }
    }
    Ok(town.extract.finish())
}

pub fn signal_grid(junctions: u32) -> Result<Extract, ImportError> {
    let mut town = Town { extract: ExtractBuilder::default(), plane: Plane::around([0.0; 2]), last_id: 0 };
    for node in 0..junctions * junctions {
        let place = Vec2::new((node % junctions).into(), (node / junctions).into()) * 150.0;
        town.node(place, &[("highway", "traffic_signals")])?;
    }
    for (first, stride) in (0..junctions).flat_map(|line| [(line * junctions, 1), (line, junctions)]) {
        let nodes = (0..junctions).map(|step| i64::from(1 + first + step * stride)).collect();
        town.way(nodes, [("highway", "secondary"), ("lanes", "4"), ("maxspeed", "50")].into_iter().collect())?;
    }
    Ok(town.extract.finish())
}

/// The street that runs along `axis`, with a crosswalk on each side of every junction.
fn add_street(town: &mut Town, size: [u32; 2], axis: usize, line: u32) -> Result<(), ImportError> {
    let cell = |step: u32| if axis == 0 { [step, line] } else { [line, step] };
    let junction = |step: u32| i64::from(cell(step)[1] * (size[0] + 1) + cell(step)[0] + 1);
    let mut nodes = vec![junction(0)];
    for step in 0..size[axis] {
        for (share, nearest) in [(0.08, step), (0.92, step + 1)] {
            if !control(cell(nearest), size).is_empty() {
                nodes.push(
                    town.node(corner(cell(step)).lerp(&corner(cell(step + 1)), share), &[("highway", "crossing")])?,
                );
            }
        }
        nodes.push(junction(step + 1));
    }
    let (class, lanes, limit, kind) =
        if is_avenue(line) { ("secondary", "4", "50", "Avenue") } else { ("residential", "2", "40", "Street") };
    let name = match axis {
        0 => format!("{} {kind}", STREET_NAMES[line as usize % STREET_NAMES.len()]),
        _ => format!("{kind} {}", line + 1),
    };
    let tags = [("highway", class), ("lanes", lanes), ("maxspeed", limit), ("name", &name), ("sidewalk", "both")];
    town.way(nodes, tags.into_iter().collect())
}
