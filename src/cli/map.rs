//! `jevsim map`.

use anyhow::Result;
use serde_json::json;

use super::output::table;
use super::{Context, Failed, map_import};
use crate::maps::Catalogue;

#[derive(clap::Subcommand)]
#[command(after_help = "Examples:\n  jevsim map list\n  jevsim map check dead_end\n  jevsim map check my_course.toml")]
pub enum Command {
    /// List the bundled, imported and your own maps, with any that cannot be loaded
    List,
    /// Say whether a map can be used, and why not
    Check {
        #[arg(value_name = "NAME|FILE")]
        map: String,
    },
    /// Make a city map from OpenStreetMap data, or generate one
    Import(map_import::Args),
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::List => list(context),
        Command::Import(args) => return map_import::run(args, context).await,
        Command::Check { map } => return check(&map, context),
    }
    Ok(())
}

fn list(context: &Context) {
    let maps = Catalogue::new(&context.settings).list();
    context.printer.print(&json!({ "items": maps, "next": null }), || {
        let rows = maps.iter().map(|map| {
            let about = map.error.as_ref().map_or(map.title.clone(), |error| format!("cannot be loaded: {error}"));
            [map.name.clone(), map.world.unwrap_or("?").into(), map.origin.into(), about]
        });
        table([["NAME", "WORLD", "FROM", "TITLE"].map(String::from)].into_iter().chain(rows))
    });
}

fn check(name: &str, context: &Context) -> Result<()> {
    let map = Catalogue::new(&context.settings).find_or_read(None, name)?;
    let check = map.check(&context.settings.world(map.world()).settings)?;
    let (world, ok) = (map.world().name, check.problems.is_empty());
    let mut report = json!(check);
    (report["name"], report["world"], report["ok"]) = (json!(map.source().name), json!(world), json!(ok));
    context.printer.print(&report, || {
        let verdict =
            [map.source().name.clone(), format!("a {world} map that {} be used", if ok { "can" } else { "cannot" })];
        table([verdict].into_iter().chain(check.figures.iter().map(|(name, value)| [name.clone(), value.to_string()])))
    });
    if ok { Ok(()) } else { Err(Failed::after_report(format!("{name}: {}", check.problems.join("\n")))) }
}
