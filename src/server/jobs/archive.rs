//! An evaluation's folder as one `.tar.gz`.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

pub const MAX_ARCHIVE_BYTES: usize = 128 << 20;
const MAX_UNPACKED_BYTES: u64 = 512 << 20;
const MAX_FILES: usize = 3000;

/// Gives a temporary file, in which all is under a folder called `name`.
pub fn pack(folder: &Path, name: &str) -> Result<File> {
    let mut archive = tar::Builder::new(GzEncoder::new(tempfile::tempfile()?, Compression::fast()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_dir_all(name, folder)?;
    let mut file = archive.into_inner()?.finish()?;
    file.rewind()?;
    Ok(file)
}

/// Takes out only the files that an evaluation is read from, wherever in the archive they are.
pub fn unpack(bytes: &[u8], folder: &Path) -> Result<()> {
    let not_an_archive = || format!("it is not a .tar.gz, or unpacks to over {} MiB", MAX_UNPACKED_BYTES >> 20);
    let (mut archive, mut files) = (tar::Archive::new(GzDecoder::new(bytes).take(MAX_UNPACKED_BYTES)), 0);
    fs::create_dir_all(folder.join("maps"))?;
    for entry in archive.entries()? {
        let mut entry = entry.with_context(not_an_archive)?;
        let Some(place) = place_of(&entry.path()?).filter(|_| entry.header().entry_type().is_file()) else { continue };
        files += 1;
        ensure!(files <= MAX_FILES, "it has over {MAX_FILES} files");
        let mut file = File::create_new(folder.join(&place))
            .with_context(|| format!("it has {} twice; pack one evaluation", place.display()))?;
        io::copy(&mut entry, &mut file).with_context(not_an_archive)?;
    }
    Ok(())
}

fn place_of(path: &Path) -> Option<PathBuf> {
    let is_plain =
        |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)) && !name.starts_with('.');
    match path.file_name()?.to_str().filter(is_plain)? {
        name if name.ends_with(".map") => Some(Path::new("maps").join(name)),
        name @ ("plan.json" | "summary.json") => Some(name.into()),
        name => (name.starts_with("runs") && name.ends_with(".jsonl")).then(|| name.into()),
    }
}
