//! What everything takes. Time is counted in steps and energy in twentieths of a unit, so all sums are exact.

pub const STEPS_PER_SECOND: u32 = 10;
pub const EXPEDITION_STEPS: u32 = 300 * STEPS_PER_SECOND;
pub const PLAIN_STEPS: u32 = 4 * STEPS_PER_SECOND;
pub const ROUGH_STEPS: u32 = 8 * STEPS_PER_SECOND;
pub const INSPECT_STEPS: u32 = 6 * STEPS_PER_SECOND;
pub const COLLECT_STEPS: u32 = 4 * STEPS_PER_SECOND;
pub const WAIT_STEPS: u32 = 5 * STEPS_PER_SECOND;

/// A step of driving in calm weather draws one charge on either terrain: 2 units a plain cell, 4 a rough one.
pub const CHARGES_PER_UNIT: u32 = 20;
pub const FULL_CHARGE: u32 = 100 * CHARGES_PER_UNIT;
pub const RECHARGE_PER_STEP: u32 = 5 * CHARGES_PER_UNIT / STEPS_PER_SECOND;
pub const STORM_CHARGES_PER_STEP: u32 = 3;

pub const CARGO_SLOTS: usize = 2;
pub const SENSOR_CELLS: f64 = 3.0;
pub const STORM_SENSOR_CELLS: f64 = 1.5;
pub const CELL_M: f64 = 2.0;

pub fn seconds(steps: u32) -> f64 {
    f64::from(steps) / f64::from(STEPS_PER_SECOND)
}

pub fn steps(seconds: f64) -> u32 {
    (seconds * f64::from(STEPS_PER_SECOND)).round() as u32
}

pub fn units(charges: u32) -> f64 {
    f64::from(charges) / f64::from(CHARGES_PER_UNIT)
}
