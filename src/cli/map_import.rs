//! `jevsim map import`, and the download of a preset or `drive.bbox` on first use.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde_json::json;

use super::output::PendingFile;
use super::{Context, Failed};
use crate::citymap::download::{self, Download, Neighbourhood, PRESETS};
use crate::citymap::import::{self, Bbox, Extract, GridSize, Imported, MAX_EXPANDED_BYTES, Options, Preview};
use crate::citymap::{PACK_EXTENSION, Side};
use crate::config::{Catalogue, Settings};
use crate::input::{plain_name, read_limited};
use crate::sim::WorldInfo;

/// The bundled map that stands in for one that cannot be downloaded.
const FALLBACK_MAP: &str = "grid";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim map import town.osm.pbf --name town --preview town.svg
  jevsim map import region.osm.pbf --bbox 7.41,43.72,7.44,43.75 --name centre
  jevsim map import --bbox -123.17,49.26,-123.15,49.27 --name home
  jevsim map import kitsilano
  jevsim map import --grid 20x12 --name big_grid")]
pub struct Args {
    /// An .osm, .osm.gz, .osm.bz2, .osm.pbf or Overpass JSON file; or kitsilano or mount_pleasant, to download
    #[arg(value_name = "FILE|PRESET", required_unless_present_any = ["bbox", "grid"])]
    source: Option<PathBuf>,
    /// Crop the file to this box, in degrees; with no file, download the box
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true)]
    bbox: Option<Bbox>,
    /// Generate a town of this many blocks
    #[arg(long, value_name = "COLUMNSxROWS", conflicts_with_all = ["source", "bbox"])]
    grid: Option<GridSize>,
    /// What to call the map. It replaces an imported map of that name [default: the preset's name]
    #[arg(long)]
    name: Option<String>,
    /// The side that traffic keeps to [default: by the location]
    #[arg(long, ignore_case = true)]
    side: Option<Side>,
    /// Write the map into this folder, not among the imported maps
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also draw the map
    #[arg(long, value_name = "FILE.svg")]
    preview: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let preset_name = args.source.as_deref().filter(|path| !path.is_file()).and_then(Path::to_str);
    let preset = preset_name.and_then(download::preset);
    let Some(name) = args.name.as_deref().or(preset.and(preset_name)).map(str::trim) else {
        bail!("say what to call the map, with --name NAME");
    };
    plain_name("--name", name)?;
    let preview = args.preview.as_deref().map(PendingFile::new).transpose()?;

    let (imported, download) = match (args.grid, &args.source, args.bbox.or(preset)) {
        (Some(size), ..) => (import::generate_grid(size, args.side)?, None),
        (_, Some(file), _) if preset.is_none() => {
            (import_file(file, Options { crop: args.bbox, side: args.side })?, None)
        }
        (.., bbox) => {
            let area = Neighbourhood::new(bbox.context("give a file, a preset, --bbox or --grid")?)?;
            let (imported, download) = import_area(area, args.side, &context.settings).await?;
            (imported, Some(download))
        }
    };
    let path = save(&imported, name, &args.out.unwrap_or_else(|| context.settings.storage.maps_dir()))?;
    download.into_iter().for_each(Download::keep);
    if let Some(preview) = preview {
        preview.write(Preview(&imported.map).to_string().as_bytes())?;
    }
    let mut document = json!(imported.report);
    (document["name"], document["file"]) = (json!(name), json!(path.to_string_lossy()));
    context.printer.print(&document, || format!("{}Saved {name} as {}", imported.report, path.display()));
    Ok(())
}

pub fn import_file(file: &Path, options: Options) -> Result<Imported> {
    let bytes = read_limited(file, MAX_EXPANDED_BYTES as u64).map_err(|error| {
        let fix = match error.kind() {
            std::io::ErrorKind::Other => "cut a neighbourhood out with `osmium extract`".into(),
            _ => format!("name an OpenStreetMap file or a preset ({})", PRESETS.map(|preset| preset.0).join(", ")),
        };
        anyhow::anyhow!("cannot read {}: {error}; {fix}", file.display())
    })?;
    let extract = Extract::read(&bytes);
    drop(bytes);
    extract.and_then(|extract| import::import(&extract, options)).with_context(|| file.display().to_string())
}

async fn import_area(area: Neighbourhood, side: Option<Side>, settings: &Settings) -> Result<(Imported, Download)> {
    let cache = settings.storage.dir.join("osm");
    let download = download::download(area, &settings.osm, &cache).await.map_err(Failed::because)?;
    let imported = import::import(&download.extract, Options { crop: Some(area.bbox()), side });
    Ok((imported.with_context(|| format!("the box {}", area.bbox()))?, download))
}

fn save(imported: &Imported, name: &str, folder: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
    // Names are found in any letter case, so an earlier file must be replaced, not joined by a twin.
    let file_name = format!("{name}.{PACK_EXTENSION}");
    let earlier = folder.read_dir()?.flatten().find(|entry| entry.file_name().eq_ignore_ascii_case(&file_name));
    let path = earlier.map_or(folder.join(file_name), |entry| entry.path());
    PendingFile::new(&path)?.write(&imported.pack)?;
    Ok(path)
}

/// Downloads the map called `name` if it is a preset or the world's `bbox`, and there is no such map yet.
pub async fn download_if_missing(settings: &Settings, world: &WorldInfo, name: &str) -> Result<()> {
    let own_area = settings.world(world).area.filter(|area| area.name() == name);
    let area = own_area.or(download::preset(name).map(Neighbourhood::new).transpose()?);
    let wanted = |_: &Neighbourhood| {
        world.pack_extension == Some(PACK_EXTENSION) && Catalogue::new(settings).find(Some(world), name).is_err()
    };
    if let Some(area) = area.filter(wanted) {
        let (imported, download) = import_area(area, None, settings).await?;
        save(&imported, name.trim(), &settings.storage.maps_dir())?;
        download.keep();
    }
    Ok(())
}

/// For the server, which starts anyway: a default map that cannot be had gives way to the grid, with a notice.
pub async fn download_or_fall_back(settings: &mut Settings, world: &WorldInfo) {
    let config = settings.world(world);
    if let Err(error) = download_if_missing(settings, world, &config.map).await {
        let wanted = config.area.map_or(config.map.clone(), |area| format!("`{}.bbox` {}", world.name, area.bbox()));
        let notice = format!("Using the generated map {FALLBACK_MAP} in place of {wanted}: {error:#}.");
        tracing::warn!("{notice}");
        settings.replace_default_map(world, FALLBACK_MAP, notice);
    }
}
