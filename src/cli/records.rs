//! `jevsim records`: lists, exports, imports and deletes a running server's records.

use std::collections::hash_map::{Entry, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use awc::http::Method;
use indicatif::ProgressIterator;
use serde_json::json;

use super::Context;
use super::Failed;
use super::backup::Owners;
use super::output::{PendingFile, table};
use super::remote::{Page, Remote, ServerArg, utc};
use super::replay::read_record_file;
use crate::input::plain_name;
use crate::records::{Filter, Summary};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  jevsim records list --world flight --outcome completed
  jevsim records export ID --out run.json
  jevsim records export ID --format csv --out decisions.csv
  jevsim records export --all --out backup
  jevsim records import backup")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    server: ServerArg,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List records, newest first
    List {
        #[command(flatten)]
        filter: Filter,
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// Write one record to a file or standard output, or all of them to a folder
    Export {
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        id: Option<String>,
        /// Every record, one file each, and a list of their owners; this is the backup
        #[arg(long)]
        all: bool,
        /// The file, or with --all the folder [default: standard output, or jevsim-records]
        #[arg(long, short, value_name = "PATH")]
        out: Option<PathBuf>,
        /// Only json can be imported and replayed
        #[arg(long, ignore_case = true, default_value = "json")]
        format: Format,
    },
    /// Import files, or every .json file in a folder; an operator restores a backup's records to their owners
    Import {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Delete records for good
    Delete {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Csv,
    Mcap,
}

impl Format {
    /// The file's extension, and the last part of its route.
    fn names(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Json => ("json", None),
            Self::Csv => ("csv", Some("decisions.csv")),
            Self::Mcap => ("mcap", Some("run.mcap")),
        }
    }

    async fn fetch(self, remote: &Remote, id: &str) -> Result<bytes::Bytes> {
        plain_name("ID", id)?;
        let path: Vec<&str> = ["api", "records", id].into_iter().chain(self.names().1).collect();
        Ok(remote.send(Method::GET, &path, &[], Vec::new()).await?.1)
    }
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let remote = Remote::new(&args.server, context)?;
    match args.command {
        Command::List { filter, limit } => list(&remote, &filter, limit as usize, context).await,
        Command::Export { id: Some(id), out: None, format, .. } => {
            Ok(std::io::stdout().write_all(&format.fetch(&remote, id.trim()).await?)?)
        }
        Command::Export { id: Some(id), out: Some(out), format, .. } => {
            PendingFile::new(&out)?.write(&format.fetch(&remote, id.trim()).await?)?;
            context.printer.print(&json!({ "exported": 1, "out": out }), || format!("Wrote {}.", out.display()));
            Ok(())
        }
        Command::Export { id: None, out, format, .. } => {
            export_all(&remote, &out.unwrap_or("jevsim-records".into()), format, context).await
        }
        Command::Import { paths } => import(&remote, &paths, context).await,
        Command::Delete { ids } => {
            for id in &ids {
                plain_name("ID", id.trim())?;
                remote.send(Method::DELETE, &["api", "records", id.trim()], &[], Vec::new()).await?;
            }
            context.printer.print(&json!({ "deleted": ids }), || format!("Deleted {}.", ids.join(", ")));
            Ok(())
        }
    }
}

async fn list(remote: &Remote, filter: &Filter, limit: usize, context: &Context) -> Result<()> {
    let Filter { world, map, brain, outcome, owner } = filter;
    let query = [("world", world), ("map", map), ("brain", brain), ("outcome", outcome), ("owner", owner)];
    let page: Page<Summary> = remote.list(&["api", "records"], &query.map(|(k, v)| (k, v.as_deref())), limit).await?;
    context.printer.print(&page, || {
        let heading = ["ID", "STARTED (UTC)", "WORLD", "MAP", "BRAIN", "OUTCOME", "SCORE", "COST"].map(String::from);
        let rows = page.items.iter().cloned().map(|Summary { id, started_at_ms, result: run, .. }| {
            let cost = format!("${:.4}", run.tally.cost_usd);
            [
                id,
                utc(started_at_ms),
                run.world,
                run.map,
                run.brain,
                run.outcome.to_string(),
                run.score.to_string(),
                cost,
            ]
        });
        table([heading].into_iter().chain(rows))
            + if page.next.is_some() { "\nThere are more; raise --limit." } else { "" }
    });
    Ok(())
}

/// One record that fails does not keep the rest from being backed up.
async fn export_all(remote: &Remote, folder: &Path, format: Format, context: &Context) -> Result<()> {
    let runs = remote.list::<Summary>(&["api", "records"], &[], usize::MAX).await?.items;
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    if matches!(format, Format::Json) {
        let mut owners = Owners::read(folder)?;
        owners.owners.extend(runs.iter().map(|run| (format!("{}.json", run.id), run.owner.clone())));
        owners.write(folder)?;
    }
    let mut errors = Vec::new();
    for Summary { id, .. } in runs.iter().progress() {
        match format.fetch(remote, id).await {
            Ok(bytes) => PendingFile::new(&folder.join(format!("{id}.{}", format.names().0)))?.write(&bytes)?,
            Err(error) => errors.push(format!("{id}: {error:#}")),
        }
    }
    let exported = runs.len() - errors.len();
    let report = json!({ "exported": exported, "out": folder, "errors": errors });
    context.printer.print(&report, || format!("Wrote {exported} records to {}.", folder.display()));
    if !errors.is_empty() {
        return Err(Failed::after_report(errors.join("\n")));
    }
    Ok(())
}

async fn import(remote: &Remote, paths: &[PathBuf], context: &Context) -> Result<()> {
    let mut files = Vec::new();
    for path in paths {
        let Ok(folder) = path.read_dir() else {
            files.push(path.clone());
            continue;
        };
        let is_json = |file: &PathBuf| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        files.extend(folder.flatten().map(|entry| entry.path()).filter(is_json));
    }
    files.sort();
    let (mut items, mut new, mut errors) = (Vec::new(), 0, Vec::new());
    let mut owners_by_folder = HashMap::new();
    for file in files.iter().progress() {
        let owners = match owners_by_folder.entry(file.parent().unwrap_or(file)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let owners = Owners::read(new.key())?;
                new.insert(owners)
            }
        };
        let owner = file.file_name().and_then(|name| owners.owners.get(name.to_str()?));
        let query = [("owner", owner.map(|owner| owner.as_deref().unwrap_or_default()))];
        let sent = async { remote.send(Method::POST, &["api", "records"], &query, read_record_file(file)?).await };
        match sent.await {
            Ok((status, summary)) => {
                items.push(serde_json::from_slice::<Summary>(&summary)?);
                new += usize::from(status == 201);
            }
            Err(error) if error.is::<Failed>() => return Err(error),
            Err(error) => errors.push(format!("{}: {error:#}", file.display())),
        }
    }
    let done = format!("Imported {new}, and {} were there already.", items.len() - new);
    if !errors.is_empty() {
        bail!("{}\n{done}", errors.join("\n"));
    }
    let ids = items.iter().map(|item| format!("{}\n", item.id)).collect::<String>();
    context.printer.print(&json!({ "imported": new, "items": items }), || ids + &done);
    Ok(())
}
