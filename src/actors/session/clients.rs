//! A session's tab and watchers: letting them in, telling them what they missed, and waiting for a tab that has dropped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};
use actix_http::ws::CloseCode;

use super::{HOUSEKEEPING, Leaving, Session};
use crate::actors::connection::Connection;
use crate::actors::history::{History, TapeSource};
use crate::actors::inbox::{Client, Closure, Role};
use crate::actors::protocol::{BudgetView, Hello, ServerMessage};
use crate::actors::wire::Wire;
use crate::actors::world::Feed;
use crate::records::Level;
use crate::services::{Sharable, Visitor};
use crate::sim::Input;

const MAX_WATCHERS: usize = 100;

impl Session {
    pub(super) fn attach(&mut self, mut client: Client, role: Role, ctx: &mut Context<Self>) {
        if role == Role::Watcher {
            if let Some(closure) = self.why_unwelcome(&client) {
                return closure.tell(client.connection);
            }
            if self.clients.watchers.len() >= MAX_WATCHERS {
                let message = "This session has all the watchers it takes.";
                return client.connection.close(CloseCode::Policy, "too_many_watchers", message);
            }
            self.greet(&mut client.connection, role, ctx);
            return self.clients.watchers.push(client);
        }
        self.greet(&mut client.connection, role, ctx);
        if let Some(old) = self.clients.tab.replace(client.connection) {
            old.close(CloseCode::Normal, "taken_over", "This session was resumed by another connection.");
        }
        self.sign_in = client.sign_in;
        self.registration.update(|row| row.connected = true);
        self.recheck();
    }

    pub(super) fn detach(&mut self, wire: &Arc<Wire>, is_final: bool, ctx: &mut Context<Self>) {
        self.clients.watchers.retain(|watcher| !Arc::ptr_eq(&watcher.connection.wire, wire));
        if self.clients.tab.take_if(|tab| Arc::ptr_eq(&tab.wire, wire)).is_none() {
            return;
        }
        match self.leaving {
            // The tab has closed its old socket, and is coming with a new one.
            Some(Leaving::Replace(..)) => {}
            _ if is_final => self.close(Closure::Abandoned),
            _ => self.wait_for_resume(ctx),
        }
    }

    /// One that is still being told of the last set-up must connect again, or it would hear of two runs as one.
    pub(super) fn greet_watchers_again(&mut self, ctx: &mut Context<Self>) {
        for mut watcher in std::mem::take(&mut self.clients.watchers) {
            if watcher.connection.is_held() {
                watcher.connection.close(CloseCode::Again, "replaced", "The session has moved on to another set-up.");
            } else {
                self.greet(&mut watcher.connection, Role::Watcher, ctx);
                self.clients.watchers.push(watcher);
            }
        }
    }

    fn grace(&self) -> Duration {
        Duration::from_secs_f64(self.services.settings().server.resume_grace_s)
    }

    fn hello(&self, role: Role) -> Hello {
        let (map, view, is_own) = (&self.sim.map, &self.sim.view, role != Role::Watcher);
        let (world, source) = (map.world(), map.source());
        Hello {
            session: self.registration.id.clone(),
            resume: if is_own { self.registration.resume.clone() } else { String::new() },
            resume_grace_s: self.grace().as_secs_f64(),
            world: world.name,
            map: source.name.clone(),
            map_title: if map.title().is_empty() { &source.name } else { map.title() }.into(),
            scenery_url: format!("/api/scenery/{}", source.sha256),
            seed: view.setup.seed,
            assist: view.setup.assist,
            briefing: view.setup.briefing,
            expect: view.setup.expect.iter().map(ToString::to_string).collect(),
            steps_per_second: world.steps_per_second,
            choices: view.choices.clone(),
            brains: self.services.brain_offers(&self.visitor),
            max_instruction_chars: world.max_instruction_chars,
            budget: BudgetView::of(&self.sim.spending),
            layout: view.layout.clone(),
            notices: if is_own { view.notices.clone() } else { Vec::new() },
            parent: view.parent.clone(),
        }
    }

    fn greet(&mut self, connection: &mut Connection, role: Role, ctx: &mut Context<Self>) {
        connection.note_attached();
        connection.queue(&ServerMessage::Hello(&self.hello(role)));
        connection.queue_text(&self.sim.view.frame.message);
        connection.send();
        if role != Role::Opener || self.sim.view.parent.is_some() {
            connection.hold();
            self.send_history(connection.wire.clone(), role, ctx);
        }
        if let Some(ending) = &self.sim.view.ending {
            let (result, record, saved) = (&ending.result, &ending.record, ending.saved);
            connection.queue(&ServerMessage::Ended { result, record, saved });
        }
    }

    fn send_history(&mut self, wire: Arc<Wire>, role: Role, ctx: &mut Context<Self>) {
        self.log.write();
        let history = History {
            tape: match (&mut self.sim.recorder, &self.sim.view.ending) {
                (Some(recorder), _) => Some(TapeSource::Going(recorder.tape_so_far())),
                (None, ending) => ending.as_ref().map(|ending| TapeSource::Ended(ending.record.clone())),
            },
            // A program that forks a record expects the next decision that it hears of to be the fork's own.
            with_decisions: role != Role::Opener,
            session: self.registration.id.clone(),
            last_log_line: self.log.last_line(),
            account: self.visitor.account().into(),
        };
        let sent = history.send(wire.clone(), self.services.clone()).into_actor(self);
        ctx.spawn(sent.map(move |outcome, session, _| {
            if let Err(cause) = &outcome {
                tracing::error!(parent: &session.span, "cannot read back the run so far: {cause:#}");
            }
            let connection = session.clients.all().find(|connection| Arc::ptr_eq(&connection.wire, &wire));
            let Some(connection) = connection else { return };
            connection.release();
            if outcome.is_err() {
                let message = "The earlier part of this run could not be read back, so its history has a gap.";
                connection.queue(&ServerMessage::Error { code: "history_lost", message });
            }
            connection.send();
        }));
    }

    pub(super) fn watch_connections(&mut self, ctx: &mut Context<Self>) {
        let drop_silent = |connection: Connection| {
            connection.close(CloseCode::Again, "silent", "The page stopped reading or answering pings.");
        };
        let silent = self.clients.watchers.extract_if(.., |watcher| !watcher.connection.keep_alive(HOUSEKEEPING));
        silent.for_each(|watcher| drop_silent(watcher.connection));
        if let Some(tab) = self.clients.tab.take_if(|tab| !tab.keep_alive(HOUSEKEEPING)) {
            drop_silent(tab);
            self.wait_for_resume(ctx);
        }
    }

    fn wait_for_resume(&mut self, ctx: &mut Context<Self>) {
        self.alone_since = Instant::now();
        self.registration.update(|row| row.connected = false);
        self.log_loudly(Level::Warn, "the connection dropped");
        self.sim.children.world.do_send(Feed(Input::Disconnect));
        let (since, generation) = (self.alone_since, self.sim.children.generation);
        ctx.run_later(self.grace(), move |session, _| {
            let is_same_wait = session.alone_since == since && session.sim.children.generation == generation;
            if is_same_wait && session.clients.tab.is_none() {
                session.close(Closure::Abandoned);
            }
        });
    }

    fn why_unwelcome(&self, watcher: &Client) -> Option<Closure> {
        let settings = self.services.settings();
        let may_watch = match &watcher.visitor {
            Visitor::ShareHolder(Sharable::Session, key) => key.opens(self.registration.share().as_ref(), &settings),
            visitor => visitor.renewed(&settings).is_some_and(|now| now.controls(self.visitor.owner())),
        };
        if watcher.sign_in.has_ended() { Some(Closure::SignedOut) } else { (!may_watch).then_some(Closure::AccessLost) }
    }

    pub(super) fn recheck(&mut self) {
        if self.visitor.renewed(&self.services.settings()).is_none() {
            self.close(Closure::AccessLost);
        } else if self.sign_in.has_ended() {
            self.close(Closure::SignedOut);
        }
        for watcher in std::mem::take(&mut self.clients.watchers) {
            match self.why_unwelcome(&watcher) {
                Some(closure) => closure.tell(watcher.connection),
                None => self.clients.watchers.push(watcher),
            }
        }
    }
}
