//! Typed, validated settings.

mod access;
mod layers;
mod models;
mod osm;
mod settings;
mod world_config;

pub use access::{GUESTS, Role, UserSettings};
pub use layers::{DEFAULTS, Overrides};
pub use models::{ConfidenceSource, ModelSettings};
pub use osm::OsmSettings;
pub use settings::{LogFormat, LogSettings, Settings, StorageSettings};
pub use world_config::{WorldConfig, read_wording};
