//! `jevsim logs`: prints a session's log from a running server.

use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::Context;
use super::output::say;
use super::remote::{Page, Remote, ServerArg, utc};
use crate::input::one_line;
use crate::records::LogLine;

const POLL_EVERY: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[command(after_help = "Example:\n  jevsim logs 019b56c3e5a07c31a4d2f0c8b1e7d9aa --follow")]
pub struct Args {
    /// A session's id, from its page or `jevsim sessions`
    id: String,
    /// Keep printing until the session closes
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    server: ServerArg,
}

#[derive(Deserialize)]
struct LogPage {
    items: Vec<LogLine>,
    next: Option<String>,
    live: bool,
}

pub async fn run(args: &Args, context: &Context) -> Result<()> {
    let (remote, path) = (Remote::new(&args.server, context)?, ["api", "sessions", args.id.trim(), "logs"]);
    let (mut after, mut kept) = (0, Vec::new());
    loop {
        let page: LogPage = remote.get(&path, &[("after", Some(&after.to_string()))]).await?;
        after = page.items.last().map_or(after, |line| line.id);
        for line in page.items {
            if context.printer.json {
                kept.push(line);
            } else {
                let level = format!("{:?}", line.level).to_lowercase();
                say(format!("{} {level:5} {}", utc(line.at_ms), one_line(&line.message, 2000)));
            }
        }
        match page.next {
            Some(_) => {}
            None if args.follow && page.live => tokio::time::sleep(POLL_EVERY).await,
            None => break,
        }
    }
    if context.printer.json {
        context.printer.print(&Page { items: kept, next: None }, String::new);
    }
    Ok(())
}
