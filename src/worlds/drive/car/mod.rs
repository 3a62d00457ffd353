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

pub use course::{CoursePosition, DriveNextTurn, lay_sections, section_at};
pub use moves::DriveMove;
pub use pilot::{HEADWAY_S, Lead, Manoeuvre, ManualInput};
pub use senses::{DriveReason, SHORT_M, StopLine};
pub use state::{Car, Driver, Pass};
pub use trip::{RouteKind, TRAFFIC_FACTOR, Trip, first_routes, routes_to, seeded_route, with_alternatives};
pub use vehicle::{Pedals, Vehicle};
