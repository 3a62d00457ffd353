//! What commands print, and how they fail.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use crate::input::one_line;
use crate::maps::DownloadError;
use crate::sim::RunResult;

/// A check failed, or a model or server could not be used: exit status 1. Any other error is bad input, status 2.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failed {
    message: String,
    /// Whether the command has printed its document already.
    reported: bool,
}

impl Failed {
    pub fn because(message: impl Display) -> anyhow::Error {
        Self { message: message.to_string(), reported: false }.into()
    }

    pub fn after_report(message: impl Display) -> anyhow::Error {
        Self { message: message.to_string(), reported: true }.into()
    }
}

#[derive(Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    /// Prints `document` with `--json`, and otherwise the text for people.
    pub fn print(self, document: &impl Serialize, text: impl FnOnce() -> String) {
        say(if self.json {
            serde_json::to_string_pretty(document).expect("our own types have string keys")
        } else {
            text()
        });
    }

    pub fn result(self, result: &RunResult) {
        self.print(result, || {
            let RunResult { world, map, brain, seed, outcome, score, sim_seconds, tally, digest, metrics, .. } = result;
            let verdict = if result.success { "a success" } else { "not a success" };
            let figures = metrics.as_object().into_iter().flatten().map(|(name, value)| format!("{name} {value}"));
            let rows = [
                ["run", &format!("{world} on {map}, seed {seed}, by {brain}")],
                ["outcome", &format!("{outcome} after {sim_seconds} s: {verdict}, score {score}")],
                ["metrics", &figures.collect::<Vec<_>>().join(", ")],
                [
                    "decisions",
                    &format!(
                        "{} ({} held, {} fallbacks), {} stale, {} failed",
                        tally.decisions, tally.held, tally.fallbacks, tally.stale, tally.failed
                    ),
                ],
                [
                    "cost",
                    &format!("${:.6} for {} requests, {} tokens", tally.cost_usd, tally.requests, tally.input_tokens),
                ],
                ["digest", digest],
            ];
            table(rows.map(|row| row.map(String::from)))
        });
    }

    pub(super) fn fail(self, error: &anyhow::Error) -> ExitCode {
        let (failed, message) = (error.downcast_ref::<Failed>(), format!("{error:#}"));
        let lines: Vec<String> = message.lines().map(|line| one_line(line, 2000)).collect();
        let _ = writeln!(std::io::stderr(), "error: {}", lines.join("\n       "));
        let bad_input = failed.is_none() && !error.is::<DownloadError>();
        if self.json && failed.is_none_or(|failed| !failed.reported) {
            let code = if bad_input { "bad_input" } else { "failed" };
            self.print(&json!({ "error": { "code": code, "message": message } }), String::new);
        }
        ExitCode::from(if bad_input { 2 } else { 1 })
    }
}

/// Unlike `println!`, this does not panic when a pipe such as `| head` closes.
pub fn say(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// Aligned columns. Cells may be anyone's text.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell, 600))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A file that appears whole or not at all. Making one first finds a bad path before any work is done.
pub struct PendingFile<'a> {
    path: &'a Path,
    draft: tempfile::NamedTempFile,
}

impl<'a> PendingFile<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        anyhow::ensure!(!path.is_dir(), "{} is a folder; name a file", path.display());
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft));
        Ok(Self { path, draft: draft.with_context(|| format!("cannot write {}", path.display()))? })
    }

    pub fn write(mut self, bytes: &[u8]) -> Result<()> {
        let cannot = || format!("cannot write {}", self.path.display());
        // Renaming over a device or a pipe would replace it.
        if self.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return std::fs::write(self.path, bytes).with_context(cannot);
        }
        self.draft.write_all(bytes).with_context(cannot)?;
        self.draft.persist(self.path).map(drop).with_context(cannot)
    }
}
