//! The worlds. This table is the only place outside them that names one.

use crate::sim::WorldKind;

pub static WORLDS: &[&dyn WorldKind] = &[];
