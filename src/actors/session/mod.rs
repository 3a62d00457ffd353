//! The session actor: one tab's lifetime. It owns its simulation, its clients' connections and its log.

mod clients;
mod commands;
mod lifetime;
mod reports;
mod simulation;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, Addr, AsyncContext, Context, Handler, Message, Recipient};
use tokio::sync::oneshot;

use super::connection::Connection;
use super::inbox::{Client, Closure, Opening, ToSession};
use super::metronome::{Beat, Follower, follow};
use super::protocol::ServerMessage;
use super::registry::{Registration, Registry};
use super::worker_time::WorkerTime;
use crate::clock::now_ms;
use crate::input::one_line;
use crate::records::{Level, Recorder, SessionLog, SessionRow, new_id};
use crate::services::{Counted, Services, SignIn, Visitor};
use crate::sim::{Refusal, RefusalCode};
use simulation::Simulation;

/// No part of a record waits longer than this to be handed to the writer, which leaves it time to be on disk within 2 s.
const HOUSEKEEPING: Duration = Duration::from_millis(1750);
/// The CPU time that one round of housekeeping takes, in the session and in the writer.
const HOUSEKEEPING_US: u32 = 50;
const MAX_LOG_LINE_CHARS: usize = 1000;

#[derive(Message)]
#[rtype("()")]
struct KeepHouse;

impl Follower for Addr<Session> {
    fn on_beat(&self, _: Beat) {
        self.do_send(KeepHouse);
    }
}

pub struct Session {
    services: Arc<Services>,
    sim: Simulation,
    /// What the simulations that this one replaced have spent.
    earlier_usd: f64,
    /// Who opened it, and from which browser it was last attached.
    visitor: Visitor,
    sign_in: SignIn,
    clients: Clients,
    /// When it last had a command or a change of status.
    active_at: Instant,
    /// Since when it has had no tab.
    alone_since: Instant,
    log: SessionLog,
    span: tracing::Span,
    leaving: Option<Leaving>,
    housekeeper: Rc<Addr<Self>>,
    _counted: Counted,
    /// Last, so that the record and the log are with the writer by the time the session is seen to be gone.
    registration: Registration,
}

/// What is to happen once the world has ended its run and stopped.
enum Leaving {
    Close(Closure),
    Replace(Box<Opening>, oneshot::Sender<()>),
}

#[derive(Default)]
struct Clients {
    tab: Option<Connection>,
    /// They get all that the tab gets, apart from the secret to resume and the answers to its commands.
    watchers: Vec<Client>,
}

impl Clients {
    fn all(&mut self) -> impl Iterator<Item = &mut Connection> {
        self.tab.iter_mut().chain(self.watchers.iter_mut().map(|watcher| &mut watcher.connection))
    }

    fn queue(&mut self, message: &ServerMessage) {
        self.all().for_each(|connection| connection.queue(message));
    }

    fn send(&mut self) {
        self.all().for_each(Connection::send);
    }
}

/// Whether the account's simulations leave room in its share of this worker for another.
pub fn check_share(account: &str) -> Result<(), Refusal> {
    let message = "Your sessions already take all of your share of this server. Pause or close some, and try again.";
    if WorkerTime::of(account).is_slowed() { Err(Refusal::new(RefusalCode::OverShare, message)) } else { Ok(()) }
}

impl Session {
    /// Starts the session and its children on this thread.
    pub fn open(
        services: Arc<Services>,
        registry: &Arc<Registry>,
        opening: Opening,
        (visitor, sign_in): (Visitor, SignIn),
    ) -> Result<Recipient<ToSession>, Refusal> {
        let context = Context::new();
        let row = SessionRow {
            id: new_id(),
            owner: visitor.owner().map(String::from),
            world: opening.map.world().name.into(),
            map: opening.map.source().name.clone(),
            brain: opening.run.setup().brain.name.clone(),
            status: opening.run.status().name().into(),
            started_at_ms: now_ms(),
            connected: false,
            cost_usd: 0.0,
            lateness_ms: 0.0,
        };
        let registration = registry.register(row.clone(), context.address().recipient(), &services.settings())?;
        let mut session = Self {
            sim: Simulation::start(opening, &context.address(), 0, &services, &visitor),
            earlier_usd: 0.0,
            clients: Clients::default(),
            active_at: Instant::now(),
            alone_since: Instant::now(),
            log: SessionLog::new(services.store.clone(), &row),
            span: tracing::info_span!("session", id = row.id, world = row.world, user = row.owner),
            leaving: None,
            housekeeper: context.address().into(),
            _counted: services.metrics.count_actor("session"),
            services,
            visitor,
            sign_in,
            registration,
        };
        session.log_loudly(Level::Info, &format!("opened: {}", session.sim.description()));
        Ok(context.run(session).recipient())
    }

    /// To the page and the store. The server's own output shows it only at the debug level.
    fn log(&mut self, level: Level, message: &str) {
        tracing::debug!(parent: &self.span, "{}", one_line(message, MAX_LOG_LINE_CHARS));
        self.keep_line(level, message);
    }

    /// For what an operator wants to see go by.
    fn log_loudly(&mut self, level: Level, message: &str) {
        let line = one_line(message, MAX_LOG_LINE_CHARS);
        match level {
            Level::Info => tracing::info!(parent: &self.span, "{line}"),
            Level::Warn => tracing::warn!(parent: &self.span, "{line}"),
            Level::Error => tracing::error!(parent: &self.span, "{line}"),
        }
        self.keep_line(level, message);
    }

    fn keep_line(&mut self, level: Level, message: &str) {
        let message = one_line(message, MAX_LOG_LINE_CHARS);
        self.clients.queue(&ServerMessage::Log { level, message: &message, at_ms: now_ms() });
        self.log.add(level, message);
    }

    /// Says it in the log and as an `error`, though the run goes on.
    fn warn(&mut self, level: Level, code: &str, message: &str) {
        self.log_loudly(level, message);
        self.clients.queue(&ServerMessage::Error { code, message });
    }

    /// Says when the run cannot be saved, and stops the clock while its account has filled the writer's queue.
    fn watch_writer(&mut self) {
        let outage = self.sim.recorder.as_ref().and_then(Recorder::outage);
        if !std::mem::replace(&mut self.sim.warned_unsaved, outage.is_some())
            && let Some(cause) = outage
        {
            let message = format!("This run is unsaved for now, as {cause}. The server saves it as soon as it can.");
            self.warn(Level::Error, "unsaved", &message);
        }
        let must_wait = self.sim.recorder.as_ref().is_some_and(Recorder::must_wait);
        if std::mem::replace(&mut self.sim.waits_for_writer, must_wait) != must_wait {
            self.set_pace();
            if must_wait {
                let message = "This run stands still until more of your account's runs are on the server's disk.";
                self.clients.queue(&ServerMessage::Error { code: "slowed", message });
            }
        }
    }

    fn keep_house(&mut self, ctx: &mut Context<Self>) {
        self.log.write_if_due(self.services.metrics.sessions.get() as usize);
        self.sim.write_record();
        self.watch_writer();
        if self.sim.is_slowed() && !std::mem::replace(&mut self.sim.warned_slowed, true) {
            let message = "Your sessions want more than your share of this server, so they run slower than real time. \
                           Their results do not change.";
            self.warn(Level::Warn, "slowed", message);
        }
        let lateness_ms = self.sim.children.load.lateness.take_mean_ms();
        self.registration.update(|row| row.lateness_ms = lateness_ms);
        // Other tabs spend from the same budgets.
        self.show_budget_if_changed();
        self.watch_connections(ctx);
        self.expire_if_idle();
    }
}

impl Actor for Session {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        follow(HOUSEKEEPING, HOUSEKEEPING_US, &self.housekeeper);
        // The users may have been reloaded, or the browser signed out, while the map was loading.
        self.recheck();
    }
}

impl Handler<KeepHouse> for Session {
    type Result = ();

    fn handle(&mut self, _: KeepHouse, ctx: &mut Context<Self>) {
        self.keep_house(ctx);
        self.clients.send();
    }
}

impl Handler<ToSession> for Session {
    type Result = ();

    fn handle(&mut self, message: ToSession, ctx: &mut Context<Self>) {
        match message {
            ToSession::Attach(client, role) => self.attach(*client, role, ctx),
            ToSession::Detached { wire, is_final } => self.detach(&wire, is_final, ctx),
            ToSession::FromClient { wire, message } => self.take_message(&wire, message),
            ToSession::Replace(opening, done) => self.leave(Leaving::Replace(opening, done)),
            ToSession::Pause(by) => self.pause_from_outside(by),
            ToSession::Close(closure) => self.close(closure),
            ToSession::Describe(sender) => _ = sender.send(self.sim.scenario()),
            ToSession::Recheck => self.recheck(),
            ToSession::WriteLog => self.log.write(),
            #[cfg(test)]
            ToSession::Panic(kind) => self.panic_in(kind),
        }
        self.clients.send();
    }
}
