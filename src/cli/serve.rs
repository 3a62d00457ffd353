//! `jevsim serve`: starts the server, and reloads or stops it on a signal.

use std::pin::Pin;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use futures_util::FutureExt;
use serde_json::json;
#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::{Context, Failed};
use crate::actors::Registry;
use crate::config::{Overrides, Settings};
use crate::input::one_line;
use crate::maps::Catalogue;
use crate::server;
use crate::services::Services;
use crate::worlds::WORLDS;

/// A session has two open files for its socket, and one for its call to a model.
const FILES_PER_SESSION: u64 = 3;
const SPARE_FILES: u64 = 256;

/// The signals that a server obeys. Each is remembered from the moment of `listen`, until the server is ready for it.
pub struct Signals {
    stop: Pin<Box<dyn Future<Output = ()>>>,
    #[cfg(unix)]
    hangups: Signal,
}

impl Signals {
    pub fn listen() -> Result<Self> {
        // Otherwise a limit on the size of files would kill the server, where a full disk only fails a write.
        #[cfg(unix)]
        let _ = signal(SignalKind::from_raw(libc::SIGXFSZ))?;
        Ok(Self {
            #[cfg(unix)]
            hangups: signal(SignalKind::hangup())?,
            stop: Box::pin(stop_signal()?.map(drop)),
        })
    }
}

pub async fn run(Context { mut settings, overrides, printer }: Context, mut signals: Signals) -> Result<()> {
    server::tune_allocator();
    let address = server::address(&settings)?;
    tokio::select! {
        prepared = prepare(&mut settings) => prepared?,
        () = &mut signals.stop => return Ok(()),
    }
    let failed = |error: anyhow::Error| Failed::because(format!("{error:#}"));
    let listener = server::listen(address).map_err(failed)?;
    let services = Arc::new(Services::open(settings).map_err(failed)?);
    // Opening a large store takes memory that this thread would otherwise keep.
    mimalloc::collect(true);
    check_default_maps(&services.catalogue, &services.settings())?;
    #[cfg(unix)]
    reload_on_hangup(services.clone(), overrides, signals.hangups);
    let url = format!("http://{}", listener.local_addr()?);
    printer.print(&json!({ "url": url }), || format!("listening on {url}"));
    tracing::info!("records and logs are kept in {}", std::path::absolute(&services.settings().storage.dir)?.display());
    if let (_, Some(notice)) = services.brains().starting() {
        tracing::info!("{}", notice.replace("This session is", "Sessions start"));
    }
    report_broken_maps(services.clone());
    server::serve(services.clone(), Registry::new(&services), listener, signals.stop).await
}

async fn prepare(settings: &mut Settings) -> Result<()> {
    // Past the limit on open files, clients would hang with no refusal.
    let room =
        (rlimit::increase_nofile_limit(u64::MAX)?.saturating_sub(SPARE_FILES) / FILES_PER_SESSION).max(1) as usize;
    if room < settings.server.max_sessions {
        tracing::warn!("the limit on open files leaves room for {room} sessions; raise it with `ulimit -n`");
        settings.server.max_sessions = room;
    }
    for kind in WORLDS {
        crate::maps::download_or_fall_back(settings, kind.info()).await;
    }
    Ok(())
}

fn check_default_maps(catalogue: &Catalogue, settings: &Settings) -> Result<()> {
    for world in WORLDS.iter().map(|kind| kind.info()) {
        catalogue
            .find_or_read(Some(world), &settings.world(world).map)
            .with_context(|| format!("`{}.map`", world.name))?;
    }
    Ok(())
}

fn report_broken_maps(services: Arc<Services>) {
    std::thread::spawn(move || {
        for error in services.catalogue.list().iter().flat_map(|map| &map.error) {
            tracing::warn!("a map is left out: {error}");
        }
    });
}

#[cfg(unix)]
fn reload_on_hangup(services: Arc<Services>, overrides: Overrides, mut hangups: Signal) {
    async fn reload(services: &Services, overrides: &Overrides) -> Result<()> {
        let mut settings = Settings::load(overrides)?;
        let fixed = settings.keep_fixed(&services.settings());
        server::address(&settings)?;
        prepare(&mut settings).await?;
        check_default_maps(&Catalogue::new(&settings), &settings)?;
        fixed.iter().for_each(|key| tracing::warn!("`{key}` changes only at a restart"));
        services.reload(settings)
    }
    actix::spawn(async move {
        while hangups.recv().await.is_some() {
            match reload(&services, &overrides).await {
                Ok(()) => tracing::info!("reloaded the settings"),
                Err(error) => {
                    tracing::error!(
                        "not reloaded, so the old settings hold: {}",
                        one_line(&format!("{error:#}"), 2000)
                    );
                }
            }
            report_broken_maps(services.clone());
        }
    });
}

/// Is ready on SIGTERM or Ctrl-C. It listens from this call on, so a signal before its first poll is not missed.
#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future> {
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
