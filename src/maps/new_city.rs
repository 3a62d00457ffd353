//! Adds a city to the imported maps, when a user asks for it or on the first use of a preset or a `bbox` setting.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::catalogue::Catalogue;
use super::download::{Download, download, preset};
use crate::citymap::import::{Imported, Neighbourhood, Options, import};
use crate::citymap::{PACK_EXTENSION, Side};
use crate::config::Settings;
use crate::sim::WorldInfo;

/// The bundled map that stands in for one that cannot be downloaded.
const FALLBACK_MAP: &str = "grid";

/// A city that has been imported, and is not saved yet.
pub struct NewCity {
    pub imported: Imported,
    download: Option<Download>,
}

impl From<Imported> for NewCity {
    fn from(imported: Imported) -> Self {
        Self { imported, download: None }
    }
}

impl NewCity {
    /// The error is a `DownloadError` if no server gave the data.
    pub async fn download(area: Neighbourhood, side: Option<Side>, settings: &Settings) -> Result<Self> {
        let download = download(area, &settings.osm, &settings.storage.dir.join("osm")).await?;
        let imported = import(&download.extract, Options { crop: Some(area.bbox()), side });
        Ok(Self { imported: imported.with_context(|| format!("the box {}", area.bbox()))?, download: Some(download) })
    }

    /// Writes the pack whole or not at all, in place of any with this name, and caches the download that it came from.
    pub fn save(&self, name: &str, folder: &Path) -> Result<PathBuf> {
        let write = || -> io::Result<PathBuf> {
            fs::create_dir_all(folder)?;
            // Names are found in any letter case, so an earlier file must be replaced, not joined by a twin.
            let file_name = format!("{name}.{PACK_EXTENSION}");
            let earlier = folder.read_dir()?.flatten().find(|entry| entry.file_name().eq_ignore_ascii_case(&file_name));
            let path = earlier.map_or(folder.join(file_name), |entry| entry.path());
            let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
            draft.write_all(&self.imported.pack)?;
            draft.as_file().sync_all()?;
            draft.persist(&path)?;
            Ok(path)
        };
        let path = write().with_context(|| format!("cannot write to {}", folder.display()))?;
        self.download.iter().for_each(Download::keep);
        Ok(path)
    }
}

/// Downloads the map called `name` if it is a preset or the world's `bbox`, and there is no such map yet.
pub async fn download_if_missing(settings: &Settings, world: &WorldInfo, name: &str) -> Result<()> {
    let own_area = settings.world(world).area.filter(|area| area.name() == name);
    let Some(area) = own_area.or(preset(name).map(Neighbourhood::new).transpose()?) else { return Ok(()) };
    if world.pack_extension == Some(PACK_EXTENSION) && Catalogue::new(settings).find(Some(world), name).is_err() {
        NewCity::download(area, None, settings).await?.save(name.trim(), &settings.storage.maps_dir())?;
    }
    Ok(())
}

/// The server starts even if its default map cannot be downloaded. It then uses the grid, and says so in a notice.
pub async fn download_or_fall_back(settings: &mut Settings, world: &WorldInfo) {
    let config = settings.world(world);
    if let Err(error) = download_if_missing(settings, world, &config.map).await {
        let wanted = config.area.map_or(config.map.clone(), |area| format!("`{}.bbox` {}", world.name, area.bbox()));
        let notice = format!("Using the generated map {FALLBACK_MAP} in place of {wanted}: {error:#}.");
        tracing::warn!("{notice}");
        settings.replace_default_map(world, FALLBACK_MAP, notice);
    }
}
