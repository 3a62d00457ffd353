//! The files about the whole evaluation.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{html, junit, runs_csv};
use crate::eval::journal::Journal;
use crate::eval::stats::Summary;
use crate::eval::suite::{Plan, Shard};

pub fn page_path(folder: &Path, shard: Shard) -> PathBuf {
    folder.join(format!("report{}.html", shard.suffix()))
}

pub fn write_reports(
    folder: &Path,
    (plan, shard): (&Plan, Shard),
    journal: &mut Journal,
    summary: &Summary,
) -> Result<()> {
    let path = |stem: &str, extension: &str| folder.join(format!("{stem}{}.{extension}", shard.suffix()));
    let (table, cannot) = (path("runs", "csv"), |path: &Path| format!("cannot write {}", path.display()));
    let file = File::create(&table).with_context(|| cannot(&table))?;
    runs_csv::write(BufWriter::new(file), plan, shard, journal).with_context(|| cannot(&table))?;
    let documents = [
        (path("summary", "json"), serde_json::to_string_pretty(summary)?),
        (path("junit", "xml"), junit::document(summary)),
        (page_path(folder, shard), html::page(summary)),
    ];
    documents.iter().try_for_each(|(path, text)| fs::write(path, text).with_context(|| cannot(path)))
}
