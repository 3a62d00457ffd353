//! `jevsim serve`.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::{Context, Failed};
use crate::actors::Services;
use crate::server;
use crate::worlds::WORLDS;

/// Two for its socket, and one for its call to a model.
const FILES_PER_SESSION: u64 = 3;
const SPARE_FILES: u64 = 256;

pub async fn run(Context { mut settings, printer, .. }: Context) -> Result<()> {
    let address = server::address(&settings)?;
    // Past the limit on open files, clients would hang with no refusal.
    let room =
        (rlimit::increase_nofile_limit(u64::MAX)?.saturating_sub(SPARE_FILES) / FILES_PER_SESSION).max(1) as usize;
    if room < settings.server.max_sessions {
        tracing::warn!("the limit on open files leaves room for {room} sessions; raise it with `ulimit -n`");
        settings.server.max_sessions = room;
    }
    let failed = |error: anyhow::Error| Failed::because(format!("{error:#}"));
    for kind in WORLDS {
        super::map_import::download_or_fall_back(&mut settings, kind.info()).await;
    }
    let listener = server::listen(address).map_err(failed)?;
    let services = Arc::new(Services::open(settings).map_err(failed)?);
    for world in WORLDS.iter().map(|kind| kind.info()) {
        let default_map = services.catalogue.find_or_read(Some(world), &services.settings.world(world).map);
        default_map.with_context(|| format!("`{}.map`", world.name))?;
    }
    let stop = stop_signal()?;
    let url = format!("http://{}", listener.local_addr()?);
    printer.print(&json!({ "url": url }), || format!("listening on {url}"));
    if let (_, Some(notice)) = services.brains.starting() {
        tracing::info!("{}", notice.replace("This session is", "Sessions start"));
    }
    let checked = services.clone();
    std::thread::spawn(move || {
        checked
            .catalogue
            .list()
            .iter()
            .flat_map(|map| &map.error)
            .for_each(|error| tracing::warn!("a map is left out: {error}"));
    });
    server::serve(services, listener, stop).await
}

/// Listens from now on, not from its first poll.
#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> Result<impl Future> {
    Ok(tokio::signal::ctrl_c())
}
