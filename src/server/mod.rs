//! The HTTP server: its routes, who may use them, and how it starts and stops.

mod access;
mod assets;
mod attempts;
mod catalogue;
mod error;
mod guard;
mod heavy;
mod jobs;
mod map_import;
mod memory;
mod metrics;
mod models;
mod page;
mod records;
mod reloads;
mod scenarios;
mod schema;
mod sessions;
mod shares;
mod sign_in;
mod snapshots;
mod socket;

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::middleware::{Compress, DefaultHeaders, from_fn};
use actix_web::{App, HttpRequest, HttpServer, ResponseError, web};
use anyhow::{Context, Result, anyhow, bail};
use tokio::time::{sleep, timeout};

pub use memory::tune_allocator;
pub use schema::Published;

use crate::actors::{Registry, TcpHandle};
use crate::config::Settings;
use crate::services::Services;
use error::ApiError;

const BACKLOG: i32 = 4096;
/// Sessions end in a moment, unless the workers are overloaded. This is under the 90 s that systemd waits.
const SESSIONS_DEADLINE: Duration = Duration::from_secs(60);
const FLUSH_DEADLINE: Duration = Duration::from_secs(20);
/// Long enough for a job to keep the answers that it has paid for. Its reports can wait until it is resumed.
const JOBS_DEADLINE: Duration = Duration::from_secs(5);
/// A client that does not read its last message is not waited for.
const SOCKETS_DEADLINE: Duration = Duration::from_millis(500);
const RETENTION_EVERY: Duration = Duration::from_secs(10);

type Shared = web::Data<Services>;
type Sessions = web::Data<Registry>;

/// The address that the settings name, if it is safe to serve on.
pub fn address(settings: &Settings) -> Result<SocketAddr> {
    let (host, port) = (settings.server.host.trim_matches(['[', ']']), settings.server.port);
    let found = (host, port).to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    let address = found.with_context(|| format!("`server.host`: \"{host}\" is not an address; use 127.0.0.1"))?;
    let fix = "add a user with `jevsim user add NAME --role operator`, or let guests in with `guests.enabled = true`";
    if settings.is_private() && !address.ip().is_loopback() {
        bail!("`server.host`: {host} would let anyone on the network spend your key; use 127.0.0.1, or {fix}");
    }
    if settings.is_private() && !settings.server.allowed_hosts.is_empty() {
        bail!("`server.allowed_hosts` would make anyone who reaches those names the operator; remove it, or {fix}");
    }
    Ok(address)
}

pub fn listen(address: SocketAddr) -> Result<TcpListener> {
    let socket = socket2::Socket::new(socket2::Domain::for_address(address), socket2::Type::STREAM, None)?;
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into()).and_then(|()| socket.listen(BACKLOG)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {} is already in use; stop what is on it, or pick another with --set server.port=0",
            address.port()
        ),
        _ => anyhow!("cannot listen on {address}: {error}; check `server.host` and `server.port`"),
    })?;
    Ok(socket.into())
}

/// Serves until `stop` is ready, then ends every session and flushes the store.
pub async fn serve(
    services: Arc<Services>,
    sessions: Arc<Registry>,
    listener: TcpListener,
    stop: impl Future,
) -> Result<()> {
    let (shared, heavy) = (Shared::from(services.clone()), web::Data::new(heavy::HeavyWork::default()));
    let (attempts, registry) = (web::Data::new(attempts::Attempts::default()), Sessions::from(sessions.clone()));
    let jobs = web::Data::new(jobs::Jobs::open(&services.settings().storage));
    let app_jobs = jobs.clone();
    let app = move || {
        actix::spawn(memory::return_unused_memory());
        let api = web::scope("/api")
            .wrap(Compress::default())
            .configure(catalogue::routes)
            .configure(map_import::routes)
            .configure(models::routes)
            .configure(schema::routes)
            .configure(sign_in::routes)
            .configure(shares::routes)
            .route("/load", web::get().to(metrics::load))
            .configure(sessions::routes)
            .configure(snapshots::routes)
            .configure(scenarios::routes)
            .configure(jobs::routes)
            .configure(records::routes);
        App::new()
            .app_data(shared.clone())
            .app_data(registry.clone())
            .app_data(heavy.clone())
            .app_data(app_jobs.clone())
            .app_data(web::PathConfig::default().error_handler(|_, request| error::no_such_route(request).into()))
            .app_data(attempts.clone())
            .app_data(web::QueryConfig::default().error_handler(|error, _| ApiError::bad_query(error).into()))
            .wrap(from_fn(access::admit))
            .wrap(DefaultHeaders::new().add(("X-Content-Type-Options", "nosniff")))
            .service(api)
            .route("/ws/{world}", web::get().to(socket::connect))
            .route("/metrics", web::get().to(metrics::report))
            .configure(assets::routes)
            .default_service(web::to(
                |request: HttpRequest| async move { error::no_such_route(&request).error_response() },
            ))
    };
    let mut server = HttpServer::new(app).on_connect(TcpHandle::keep).disable_signals();
    if let workers @ 1.. = services.settings().server.workers {
        server = server.workers(workers);
    }
    let server = server.listen(listener)?.run();
    let handle = server.handle();
    tokio::select! {
        ended = actix::spawn(server) => ended??,
        () = keep_retention(&services, &jobs) => {}
        () = services.watch_load() => {}
        () = reloads::follow(&services, &sessions, &jobs) => {}
        _ = stop => {}
    }
    tracing::info!("shutting down");
    handle.pause().await;
    sessions.shut_down();
    jobs.stop_where(|_| true);
    let sockets = services.metrics.actors("socket");
    wait_until(SESSIONS_DEADLINE, || sessions.count() == 0).await;
    wait_until(SOCKETS_DEADLINE, || sockets.get() == 0).await;
    wait_until(JOBS_DEADLINE, || !jobs.any_active(|_| true)).await;
    // A run that is not sealed by now opens as `interrupted`.
    let closed = timeout(FLUSH_DEADLINE, services.store.close()).await;
    if let Err(error) = closed.unwrap_or_else(|_| Err(anyhow!("the disk does not answer"))) {
        tracing::error!("cannot flush the database: {error:#}");
    }
    Ok(())
}

async fn wait_until(deadline: Duration, is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() && began.elapsed() < deadline {
        sleep(Duration::from_millis(10)).await;
    }
}

async fn keep_retention(services: &Services, jobs: &web::Data<jobs::Jobs>) {
    loop {
        let (jobs, settings) = (jobs.clone(), services.settings());
        if let Ok(Err(error)) = web::block(move || jobs.enforce_retention(&settings.storage)).await {
            tracing::error!("cannot delete old evaluations: {error:#}");
        }
        if let Err(error) = services.store.enforce_retention(&services.settings().storage).await {
            tracing::error!("cannot delete old records: {error:#}");
        }
        sleep(RETENTION_EVERY).await;
    }
}
