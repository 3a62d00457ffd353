//! The dust storm, and what a step of driving draws with or without it.

use super::costs::{SENSOR_CELLS, STORM_CHARGES_PER_STEP, STORM_SENSOR_CELLS};
use super::grid::{Cell, Point};

/// The storm that a map describes, before it is introduced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StormPlan {
    pub centre: Cell,
    pub radius_cells: f64,
    pub duration_steps: u32,
}

impl StormPlan {
    pub fn usual(centre: Cell) -> Self {
        Self { centre, radius_cells: 4.5, duration_steps: super::costs::steps(45.0) }
    }

    pub fn begin(self, now: u32) -> Storm {
        Storm { centre: self.centre, radius_cells: self.radius_cells, ends_at: now + self.duration_steps }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storm {
    pub centre: Cell,
    pub radius_cells: f64,
    /// The first step at which the storm is over.
    pub ends_at: u32,
}

impl Storm {
    /// Whether it is still blowing, within `margin_cells` of `point`.
    pub fn reaches(self, point: Point, margin_cells: f64, now: u32) -> bool {
        now < self.ends_at && (point - self.centre.point()).norm() <= self.radius_cells + margin_cells
    }
}

pub fn sensor_cells(storm: Option<Storm>, point: Point, now: u32) -> f64 {
    if storm.is_some_and(|storm| storm.reaches(point, 0.0, now)) { STORM_SENSOR_CELLS } else { SENSOR_CELLS }
}

/// The drive from one cell into the next.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub from: Cell,
    pub to: Cell,
    pub steps: u32,
}

impl Leg {
    pub fn point(self, steps_done: f64) -> Point {
        self.from.point() + (self.to.point() - self.from.point()) * (steps_done / f64::from(self.steps))
    }

    /// What the step after `steps_done` draws. Driving and estimates both count by this, so they agree exactly.
    pub fn charges(self, steps_done: u32, storm: Option<Storm>, now: u32) -> u32 {
        let stormy = storm.is_some_and(|storm| storm.reaches(self.point(f64::from(steps_done) + 0.5), 0.0, now));
        if stormy { STORM_CHARGES_PER_STEP } else { 1 }
    }
}
