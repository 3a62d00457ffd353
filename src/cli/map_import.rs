//! `jevsim map import`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::Context;
use super::output::PendingFile;
use crate::citymap::Side;
use crate::citymap::import::{
    self, Bbox, Extract, GridSize, Imported, MAX_EXPANDED_BYTES, Neighbourhood, Options, Preview,
};
use crate::input::{plain_name, read_limited};
use crate::maps::{self, NewCity, PRESETS};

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
    #[arg(long, ignore_case = true, value_parser = side_parser())]
    side: Option<Side>,
    /// Write the map into this folder, not among the imported maps
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also draw the map
    #[arg(long, value_name = "FILE.svg")]
    preview: Option<PathBuf>,
}

fn side_parser() -> impl TypedValueParser<Value = Side> {
    let words = PossibleValuesParser::new(["left", "right"]);
    words.map(|word| if word.eq_ignore_ascii_case("left") { Side::Left } else { Side::Right })
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let preset_name = args.source.as_deref().filter(|path| !path.is_file()).and_then(Path::to_str);
    let preset = preset_name.and_then(maps::preset);
    let Some(name) = args.name.as_deref().or(preset.and(preset_name)).map(str::trim) else {
        bail!("say what to call the map, with --name NAME");
    };
    plain_name("--name", name)?;
    let preview = args.preview.as_deref().map(PendingFile::new).transpose()?;

    let city: NewCity = match (args.grid, &args.source, args.bbox.or(preset)) {
        (Some(size), ..) => import::generate_grid(size, args.side)?.into(),
        (_, Some(file), _) if preset.is_none() => {
            import_file(file, Options { crop: args.bbox, side: args.side })?.into()
        }
        (.., bbox) => {
            let area = Neighbourhood::new(bbox.context("give a file, a preset, --bbox or --grid")?)?;
            NewCity::download(area, args.side, &context.settings).await?
        }
    };
    let path = city.save(name, &args.out.unwrap_or_else(|| context.settings.storage.maps_dir()))?;
    let imported = &city.imported;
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
