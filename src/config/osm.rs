//! The `[osm]` table: where city maps are downloaded from.

use serde::Deserialize;
use url::Url;

use crate::input::{Problem, within};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OsmSettings {
    pub overpass_urls: Vec<String>,
    /// Empty leaves the OSM API out.
    pub api_url: String,
    pub timeout_s: f64,
    pub max_wait_s: f64,
    pub cache_days: f64,
}

impl OsmSettings {
    pub(super) fn validate(&self) -> Result<(), Problem> {
        within("timeout_s", self.timeout_s, 0.1..=3600.0)?;
        within("max_wait_s", self.max_wait_s, 0.0..=3600.0)?;
        within("cache_days", self.cache_days, 0.0..=36_500.0)?;
        let api = Some(("api_url", &self.api_url)).filter(|(_, url)| !url.trim().is_empty());
        for (key, url) in self.overpass_urls.iter().map(|url| ("overpass_urls", url)).chain(api) {
            if !Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
                return Err(Problem::at(key, "use a full address that begins with https:// or http://"));
            }
        }
        Ok(())
    }
}
