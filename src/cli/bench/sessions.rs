//! `jevsim bench sessions`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use awc::ws::{Frame, Message};
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::time::sleep;

use super::child::ChildServer;
use super::print_figures;
use crate::cli::{Context, Failed};
use crate::sim::rounded;
use crate::worlds::{WORLDS, world_named};

/// As many as an account may queue, so that one is running until the end.
const GAUNTLETS: u32 = 4;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    sessions: u32,
    /// How long to measure for. The default takes in the end of a run, its flush and the next one's start
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// How long to spread the sessions' starts over
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(0..=3600))]
    ramp_s: u32,
    #[arg(long, default_value = WORLDS[0].info().name)]
    world: String,
    /// A model in the settings in place of Rules; raise its `requests_per_minute` and the world's request cap
    #[arg(long, default_value = "rules")]
    brain: String,
    /// Keep the server running the gauntlet's controls all the while
    #[arg(long)]
    beside_gauntlet: bool,
}

/// What all clients have seen.
#[derive(Default)]
struct Seen {
    started: Cell<u32>,
    lost: Cell<u32>,
    steps: Cell<u64>,
    frames: Cell<u64>,
    bytes: Cell<u64>,
}

pub async fn run(args: &Args, context: &Context) -> Result<()> {
    let (world, storage) = (world_named(&args.world)?.info().name, tempfile::tempdir()?);
    rlimit::increase_nofile_limit(u64::MAX)?;
    let server = ChildServer::start(context, storage.path(), args.sessions)?;
    // Listing the maps loads them all, which is no session's cost.
    crate::cli::remote::Remote::at(&server.url)?.get::<serde_json::Value>(&["api", "maps"], &[]).await?;
    let remote = crate::cli::remote::Remote::at(&server.url)?;
    for _ in 0..if args.beside_gauntlet { GAUNTLETS } else { 0 } {
        let order = json!({ "task": { "kind": "gauntlet" } }).to_string().into_bytes();
        remote.send(awc::http::Method::POST, &["api", "evaluations"], &[], order).await?;
    }
    let (idle, seen) = (server.metrics().await?, Rc::new(Seen::default()));
    for seed in 0..args.sessions {
        let (url, seen) = (format!("{}/ws/{world}?brain={}&seed={seed}", server.url, args.brain), seen.clone());
        let wait = Duration::from_secs(args.ramp_s.into()) * seed / args.sessions;
        actix::spawn(async move {
            sleep(wait).await;
            if let Err(error) = keep_running(&url, &seen).await {
                tracing::debug!("a session was lost: {error}");
                seen.lost.update(|lost| lost + 1);
            }
        });
    }
    while seen.started.get() + seen.lost.get() < args.sessions {
        sleep(Duration::from_millis(100)).await;
    }
    sleep(Duration::from_secs(2)).await;
    let (before, began) = (server.metrics().await?, Instant::now());
    [&seen.steps, &seen.frames, &seen.bytes].iter().for_each(|count| count.set(0));
    sleep(Duration::from_secs(args.seconds.into())).await;
    let after = server.metrics().await?;
    if seen.lost.get() > 0 {
        return Err(Failed::because(format!("{} of {} sessions were refused or lost", seen.lost.get(), args.sessions)));
    }
    let jobs: serde_json::Value = remote.get(&["api", "evaluations"], &[]).await?;
    let states = jobs["items"].as_array().into_iter().flatten().map(|job| &job["state"]);
    let (sessions, seconds) = (f64::from(args.sessions), began.elapsed().as_secs_f64());
    let grown = |name: &str| after.get(name).unwrap_or(&0.0) - before.get(name).unwrap_or(&0.0);
    let rate = |count: f64| rounded(count / sessions / seconds);
    let figures = json!({
        "world": world,
        "brain": args.brain,
        "sessions": args.sessions,
        "jobs_running": states.filter(|state| *state == "running").count(),
        "seconds": rounded(seconds),
        "cpu_us_per_session_second": rate(grown("cpu_seconds_total") * 1e6).round(),
        "server_cores": rounded(grown("cpu_seconds_total") / seconds),
        "rss_kib_per_session": ((after["resident_bytes"] - idle["resident_bytes"]) / sessions / 1024.0).round(),
        "tick_hz": rate(seen.steps.get() as f64),
        "frame_hz": rate(seen.frames.get() as f64),
        "sent_bytes_per_session_second": rate(seen.bytes.get() as f64).round(),
        "lateness_p50_ms": lateness_ms(&before, &after, 0.5),
        "lateness_p99_ms": lateness_ms(&before, &after, 0.99),
        "skipped_ticks": grown("skipped_ticks_total"),
        "records_saved": grown("runs_total{record=\"saved\"}"),
        "records_unsaved": grown("runs_total{record=\"unsaved\"}"),
    });
    print_figures(&figures, context);
    Ok(())
}

/// Reads all that a page would, and starts a new run whenever one ends. It parses little, as it shares the cores.
async fn keep_running(url: &str, seen: &Seen) -> Result<()> {
    let (_, mut socket) =
        awc::Client::new().ws(url).max_frame_size(16 << 20).connect().await.map_err(|e| anyhow!("{e}"))?;
    let say = |kind: &str| Message::Text(json!({ "type": kind }).to_string().into());
    socket.send(say("start")).await?;
    seen.started.update(|started| started + 1);
    let mut last_tick = 0;
    while let Some(frame) = socket.next().await {
        match frame? {
            Frame::Ping(bytes) => socket.send(Message::Pong(bytes)).await?,
            Frame::Text(text) => {
                seen.bytes.update(|bytes| bytes + text.len() as u64);
                if let Some(rest) = text.strip_prefix(br#"{"type":"frame","tick":"#) {
                    let digits = rest.split(|&byte| byte == b',').next().unwrap_or_default();
                    let tick: u64 = str::from_utf8(digits)?.parse()?;
                    seen.steps.update(|steps| steps + tick.saturating_sub(last_tick));
                    seen.frames.update(|frames| frames + 1);
                    last_tick = tick;
                } else if text.starts_with(br#"{"type":"ended""#) {
                    socket.feed(say("reset")).await?;
                    socket.send(say("start")).await?;
                }
            }
            _ => {}
        }
    }
    bail!("the server closed the socket")
}

/// The upper edge of the histogram's bucket that holds this share of the window's ticks.
fn lateness_ms(before: &BTreeMap<String, f64>, after: &BTreeMap<String, f64>, share: f64) -> Option<f64> {
    let total = after["tick_lateness_seconds_count"] - before["tick_lateness_seconds_count"];
    let edges = after.iter().filter(|&(name, count)| before.get(name).is_some_and(|was| count - was >= share * total));
    let edge_s =
        |name: &str| name.strip_prefix("tick_lateness_seconds_bucket{le=\"")?.strip_suffix("\"}")?.parse().ok();
    edges.filter_map(|(name, _)| edge_s(name)).min_by(f64::total_cmp).map(|seconds: f64| rounded(seconds * 1000.0))
}
