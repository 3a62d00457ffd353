//! The session actor: one tab's lifetime. It owns its three children, its record and its log.

mod commands;
mod connection;
mod oversight;
mod reports;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, Addr, AsyncContext, Context, Handler, Message};

pub use commands::FromClient;
pub use connection::{Attach, Detached};
pub use oversight::{Close, Closure, PauseFromOutside, Recheck};

use super::children::{ChildGone, Children, Halt};
use super::clock::Grain;
use super::link::Link;
use super::metrics::Counted;
use super::metronome::{Beat, Follower, follow};
use super::protocol::{Controls, ServerMessage};
use super::registry::Seat;
use super::world::{Order, WrittenFrame};
use super::{Services, Visitor};
use crate::brain::Spending;
use crate::clock::now_ms;
use crate::input::one_line;
use crate::records::{Header, Level, Parent, Recorder, SessionLog, SessionRow, new_id};
use crate::sim::{BrainKind, Json, Map, Output, Refusal, Run, RunResult, Setup};
use oversight::Watcher;

/// No part of a record waits longer than this to be handed to the writer, which leaves it time to be on disk within 2 s.
const HOUSEKEEPING: Duration = Duration::from_millis(1750);
/// With the writer's part.
const HOUSEKEEPING_US: u32 = 50;

/// What a session begins with.
pub struct Opening {
    pub map: Arc<dyn Map>,
    /// What `run` was made from.
    pub setup: Setup,
    pub run: Box<dyn Run>,
    /// What a forked run has put out so far.
    pub history: Vec<Output>,
    pub parent: Option<Parent>,
    pub visitor: Visitor,
    pub notices: Vec<String>,
}

/// Hands the log's latest lines to the writer, for someone who is about to read them.
#[derive(Message)]
#[rtype("()")]
pub struct WriteLog;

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
    map: Arc<dyn Map>,
    children: Children,
    spending: Rc<Spending>,
    /// Who opened it.
    visitor: Visitor,
    link: Option<Link>,
    watchers: Vec<Watcher>,
    /// When it last had a command or a change of status.
    active_at: Instant,
    /// Since when it has had no connection.
    alone_since: Instant,
    grain: Grain,
    recorder: Option<Recorder>,
    warned_unsaved: bool,
    waits_for_writer: bool,
    log: SessionLog,
    span: tracing::Span,
    closing: Option<Closure>,
    view: View,
    housekeeper: Rc<Addr<Self>>,
    _counted: Counted,
    /// Last, so that the record and the log are with the writer by the time the session is seen to be gone.
    seat: Seat,
}

/// What a page that attaches must be told.
struct View {
    setup: Setup,
    controls: Controls,
    layout: Json,
    frame: WrittenFrame,
    parent: Option<Parent>,
    notices: Vec<String>,
    ending: Option<Box<Ending>>,
}

struct Ending {
    result: RunResult,
    record: String,
    saved: bool,
}

fn links<'a>(tab: &'a mut Option<Link>, watchers: &'a mut [Watcher]) -> impl Iterator<Item = &'a mut Link> {
    tab.iter_mut().chain(watchers.iter_mut().map(|watcher| &mut watcher.link))
}

impl Session {
    /// Starts the session and its children on this thread.
    pub fn open(services: Arc<Services>, opening: Opening) -> Result<Addr<Self>, Refusal> {
        let Opening { map, setup, run, history, parent, visitor, notices } = opening;
        let owner = visitor.owner().map(String::from);
        let (context, now) = (Context::new(), run.setup());
        let row = SessionRow {
            id: new_id(),
            owner: owner.clone(),
            world: map.world().name.into(),
            map: map.source().name.clone(),
            brain: now.brain.name.clone(),
            status: run.status().name().into(),
            started_at_ms: now_ms(),
            connected: false,
            cost_usd: 0.0,
            lateness_ms: 0.0,
        };
        let seat = services.sessions.seat(row.clone(), context.address(), &services.settings())?;
        let header = Header::new(&*map, setup.clone(), parent.clone());
        let mut recorder = Recorder::new(services.store.clone(), map.clone(), header, owner);
        history.iter().for_each(|output| recorder.add(output));
        let (brain, instructions) = (now.brain.name.clone(), now.instructions.clone());
        let grain = if now.brain.kind == BrainKind::Model { Grain::Step } else { Grain::Frame };
        let controls = Controls { brain, speed: 1, instructions, instructions_version: run.instructions_version() };
        let view = View {
            setup,
            controls,
            layout: run.layout(),
            frame: WrittenFrame::of(&*run),
            parent,
            notices,
            ending: None,
        };
        let spending = Rc::new(services.spending(&visitor, map.world()));
        let mut session = Self {
            children: Children::start(
                &context.address(),
                &services,
                map.clone(),
                run,
                spending.clone(),
                visitor.clone(),
            ),
            link: None,
            watchers: Vec::new(),
            active_at: Instant::now(),
            alone_since: Instant::now(),
            grain,
            recorder: Some(recorder),
            warned_unsaved: false,
            waits_for_writer: false,
            log: SessionLog::new(services.store.clone(), &row),
            span: tracing::info_span!("session", id = row.id, world = row.world, user = row.owner),
            closing: None,
            housekeeper: context.address().into(),
            _counted: services.metrics.count_actor("session"),
            services,
            map,
            spending,
            visitor,
            view,
            seat,
        };
        let seed = session.view.setup.seed;
        session
            .log_loudly(Level::Info, &format!("opened: {} on {}, seed {seed}, with {}", row.world, row.map, row.brain));
        Ok(context.run(session))
    }

    fn queue(&mut self, message: &ServerMessage) {
        links(&mut self.link, &mut self.watchers).for_each(|link| link.queue(message));
    }

    fn send(&mut self) {
        links(&mut self.link, &mut self.watchers).for_each(Link::send);
    }

    /// To the page and the store. The server's own output shows it only at the debug level.
    fn log(&mut self, level: Level, message: &str) {
        tracing::debug!(parent: &self.span, "{}", one_line(message, 1000));
        self.keep_line(level, message);
    }

    /// For what an operator wants to see go by.
    fn log_loudly(&mut self, level: Level, message: &str) {
        match level {
            Level::Info => tracing::info!(parent: &self.span, "{}", one_line(message, 1000)),
            Level::Warn => tracing::warn!(parent: &self.span, "{}", one_line(message, 1000)),
            Level::Error => tracing::error!(parent: &self.span, "{}", one_line(message, 1000)),
        }
        self.keep_line(level, message);
    }

    fn keep_line(&mut self, level: Level, message: &str) {
        let message = one_line(message, 1000);
        self.queue(&ServerMessage::Log { level, message: &message });
        self.log.add(level, message);
    }

    /// Says when the run cannot be saved, and stops the clock while its account has filled the writer's queue.
    fn watch_writer(&mut self) {
        let outage = self.recorder.as_ref().and_then(Recorder::outage);
        if !std::mem::replace(&mut self.warned_unsaved, outage.is_some())
            && let Some(cause) = outage
        {
            let message = format!("This run is unsaved for now, as {cause}. The server saves it as soon as it can.");
            self.log_loudly(Level::Error, &message);
            self.queue(&ServerMessage::Error { code: "unsaved", message: &message });
        }
        let must_wait = self.recorder.as_ref().is_some_and(Recorder::must_wait);
        if std::mem::replace(&mut self.waits_for_writer, must_wait) != must_wait {
            self.set_pace();
            if must_wait {
                let message = "This run stands still until more of your account's runs are on the server's disk.";
                self.queue(&ServerMessage::Error { code: "slowed", message });
            }
        }
    }

    fn keep_house(&mut self, ctx: &mut Context<Self>) {
        self.log.write_if_due(self.services.sessions.count());
        self.recorder.iter_mut().for_each(Recorder::write);
        self.watch_writer();
        let lateness_ms = self.children.lateness.take_mean_ms();
        self.seat.update(|row| row.lateness_ms = lateness_ms);
        self.watch_connection(ctx);
        self.expire_if_idle();
        self.send();
    }

    /// Every orderly way out. The world ends its run and stops; once the record is sealed, so does the session.
    fn close(&mut self, closure: Closure) {
        if self.closing.is_none() {
            self.closing = Some(closure);
            self.children.clock.do_send(Halt);
            self.children.decider.do_send(Halt);
            self.children.world.do_send(Order::Finish(closure.stop_reason()));
        }
    }
}

impl Actor for Session {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        follow(HOUSEKEEPING, HOUSEKEEPING_US, &self.housekeeper);
        // The users may have been reloaded while the map was loading.
        self.recheck();
    }
}

impl Handler<KeepHouse> for Session {
    type Result = ();

    fn handle(&mut self, _: KeepHouse, ctx: &mut Context<Self>) {
        self.keep_house(ctx);
    }
}

impl Handler<WriteLog> for Session {
    type Result = ();

    fn handle(&mut self, _: WriteLog, _: &mut Context<Self>) {
        self.log.write();
    }
}

/// Whatever is left to do is done by dropping the session's fields, so a panic in the session ends the same way.
impl Handler<ChildGone> for Session {
    type Result = ();

    fn handle(&mut self, ChildGone(kind): ChildGone, ctx: &mut Context<Self>) {
        match self.closing {
            Some(_) if kind != Children::WORLD => return,
            Some(closure) => self.log_loudly(Level::Info, &format!("closed: {}", closure.name())),
            None => self.log_loudly(Level::Error, &format!("closed: its {kind} actor failed")),
        }
        if let Some(closure) = self.closing {
            let watchers = self.watchers.drain(..).map(|watcher| watcher.link);
            self.link.take().into_iter().chain(watchers).for_each(|link| closure.tell(link));
        }
        self.seat.update(|row| row.clone()).inspect(|row| self.log.keep_row(row));
        ctx.stop();
    }
}
