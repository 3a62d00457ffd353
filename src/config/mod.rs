//! Typed, validated settings.

mod access;
mod connected;
mod layers;
mod models;
mod osm;
mod providers;
mod settings;
mod world_config;

pub use access::{GUESTS, Role, UserSettings};
pub use connected::{ConnectedModel, ConnectedModels};
pub use layers::{DEFAULTS, Overrides};
pub use models::{Key, KeySource, ModelSettings, ModelTable, PATIENT_DEADLINE, listing_url};
pub use osm::OsmSettings;
pub use providers::{Api, ConfidenceSource, PROVIDERS, Provider};
pub use settings::{LogFormat, LogSettings, Settings, StorageSettings};
pub use world_config::{WorldConfig, read_wording};
