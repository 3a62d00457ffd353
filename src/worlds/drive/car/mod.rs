//! The ego car, which a brain or a person drives: its body, its trip, its senses and its pilot.

mod course;
mod lanes;
mod moves;
mod passing;
mod pilot;
mod routing;
mod senses;
mod state;
mod trip;
mod vehicle;

pub use course::{DriveNextTurn, lay_sections, section_at};
pub use moves::DriveMove;
pub use pilot::{HEADWAY_S, Lead, Manoeuvre, ManualInput};
pub use senses::{DriveReason, SHORT_M, StopLine};
pub use state::{ARRIVED_WITHIN_M, Car, Driver, Pass};
pub use trip::{NO_TRIP, Trip, seeded_route, wholly_on_lane};
pub use vehicle::{Pedals, Vehicle};
