//! The worlds. This table is the only place outside them that names one.

#[cfg(test)]
mod conformance;
mod drive;
mod flight;
mod rover;
#[cfg(test)]
mod testing;

use crate::input::{Problem, one_line};
use crate::sim::{Kind, WorldKind};
pub use drive::bench_traffic;

pub static WORLDS: &[&dyn WorldKind] = &[
    // In the order in which pages list them.
    &Kind::<flight::Flight>::NEW,
    &Kind::<drive::Drive>::NEW,
    &Kind::<rover::Rover>::NEW,
];

pub fn world_named(name: &str) -> Result<&'static dyn WorldKind, Problem> {
    WORLDS.iter().copied().find(|kind| kind.info().name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let names: Vec<&str> = WORLDS.iter().map(|kind| kind.info().name).collect();
        Problem::new(format!("there is no world \"{}\"; use one of {}", one_line(name, 40), names.join(", ")))
    })
}
