//! `jevsim init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::Context;
use super::output::table;
use crate::config::DEFAULTS;

const INTRODUCTION: &str = "# Your settings. Each line shows a default: remove its first # to change it.";

pub fn run(context: &Context) -> Result<()> {
    let files = [
        ("config/local.toml", commented_settings()),
        ("maps/my_course.toml", include_str!("../../config/example_course.toml").into()),
        (".env", include_str!("../../.env.example").lines().skip(1).map(|line| format!("{line}\n")).collect()),
    ];
    let mut items = Vec::new();
    for (name, content) in files {
        items.push((name, write_new(Path::new(name), &content).with_context(|| format!("cannot write {name}"))?));
    }
    let report: Vec<_> = items.iter().map(|(path, written)| json!({ "path": path, "written": written })).collect();
    context.printer.print(&json!({ "items": report }), || {
        table(
            items
                .iter()
                .map(|&(name, written)| [name, if written { "written" } else { "kept as it was" }].map(String::from)),
        )
    });
    Ok(())
}

/// The defaults with their values commented out, so that a later release's defaults still apply.
fn commented_settings() -> String {
    let settings = DEFAULTS.lines().skip_while(|line| line.starts_with('#'));
    let lines =
        settings.map(|line| if line.starts_with(char::is_alphabetic) { format!("# {line}") } else { line.into() });
    [INTRODUCTION.into()].into_iter().chain(lines).map(|line| line + "\n").collect()
}

/// False if the file is there already.
fn write_new(path: &Path, content: &str) -> std::io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created?.write_all(content.as_bytes()).map(|()| true),
    }
}
