//! `jevsim sessions`.

use anyhow::Result;

use super::Context;
use super::output::table;
use super::remote::{Remote, ServerArg, utc};
use crate::records::SessionRow;

const MAX_CLOSED_LISTED: usize = 1000;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  jevsim sessions\n  jevsim sessions --closed --server http://127.0.0.1:9000")]
pub struct Args {
    /// List the latest sessions that have ended, in place of the open ones
    #[arg(long)]
    closed: bool,
    #[command(flatten)]
    server: ServerArg,
}

pub async fn run(args: &Args, context: &Context) -> Result<()> {
    let (remote, query) = (Remote::new(&args.server, context)?, [("closed", args.closed.then_some("true"))]);
    let limit = if args.closed { MAX_CLOSED_LISTED } else { usize::MAX };
    let page = remote.list::<SessionRow>(&["api", "sessions"], &query, limit).await?;
    context.printer.print(&page, || {
        let heading = ["ID", "OPENED (UTC)", "USER", "WORLD", "MAP", "BRAIN", "STATUS", "COST"].map(String::from);
        let rows = page.items.iter().cloned().map(|row| {
            let status = if row.connected || args.closed { row.status } else { format!("{}, dropped", row.status) };
            let (owner, cost) = (row.owner.unwrap_or("-".into()), format!("${:.4}", row.cost_usd));
            [row.id, utc(row.started_at_ms), owner, row.world, row.map, row.brain, status, cost]
        });
        table([heading].into_iter().chain(rows))
    });
    Ok(())
}
