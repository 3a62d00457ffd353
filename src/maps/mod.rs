//! The catalogue of every world's maps, and the downloading and saving of new city maps.

mod catalogue;
mod download;
mod new_city;

pub use catalogue::{Catalogue, city_world, names_a_file};
pub use download::{DownloadError, PRESETS, preset};
pub use new_city::{NewCity, download_if_missing, download_or_fall_back};
