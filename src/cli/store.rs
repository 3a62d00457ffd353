//! `jevsim store`: checks or repairs a stopped server's store.

use anyhow::Result;

use super::{Context, Failed};
use crate::input::one_line;
use crate::maps::Catalogue;
use crate::records::{Findings, Header, check, repair};
use crate::worlds::world_named;

/// The rest of a long list is in `--json`.
const MAX_DAMAGE_SHOWN: usize = 10;

#[derive(clap::Subcommand)]
#[command(after_help = "Stop the server first. Examples:
  jevsim store check
  jevsim store repair --set storage.dir=/var/lib/jevsim/data")]
pub enum Command {
    /// Read every record and log, list what is damaged, and change nothing
    Check,
    /// Save all that can be read into a new store, and keep the damaged one beside it
    Repair,
}

pub fn run(command: &Command, context: &Context) -> Result<()> {
    let (dir, catalogue) = (&context.settings.storage.dir, Catalogue::new(&context.settings));
    let find_map = |header: &Header| {
        let map = catalogue.find(Some(world_named(&header.world).ok()?.info()), &header.map).ok()?;
        Some(map.source().clone())
    };
    let findings = match command {
        Command::Check => check(dir, &find_map)?,
        Command::Repair => repair(dir, &find_map)?,
    };
    context.printer.print(&findings, || describe(&findings));
    if findings.is_sound() || findings.original.is_some() {
        return Ok(());
    }
    Err(Failed::after_report(
        "the store is damaged; `jevsim store repair` saves what can be read, and keeps these files",
    ))
}

fn describe(findings: &Findings) -> String {
    let Findings { damage, records, logs, lost, lost_logs, original } = findings;
    let mut lines: Vec<String> =
        damage.iter().take(MAX_DAMAGE_SHOWN).map(|damage| format!("Damage: {damage}.")).collect();
    if damage.len() > MAX_DAMAGE_SHOWN {
        lines.push(format!("There is damage in {} more places.", damage.len() - MAX_DAMAGE_SHOWN));
    }
    lines.extend(lost.iter().map(|lost| one_line(&format!("Lost: the record {}: {}.", lost.id, lost.reason), 500)));
    lines.extend(lost_logs.iter().map(|id| one_line(&format!("Lost: the log of the session {id}."), 500)));
    let counts = format!("Records: {records} whole, {} lost. Logs: {logs}.", lost.len());
    lines.push(match original {
        Some(original) => format!("Repaired. {counts} The damaged store is kept in {}.", original.display()),
        None if findings.is_sound() => format!("The store is sound. {counts}"),
        None => counts,
    });
    lines.join("\n")
}
