//! How a session is paused from outside, takes another set-up, and ends.

use std::time::Instant;

use actix::{ActorContext, AsyncContext, Context, Handler};
use actix_http::ws::CloseCode;
use tokio::sync::oneshot;

use super::{Leaving, Session, Simulation};
use crate::actors::child::{ChildGone, Halt};
use crate::actors::children::Children;
use crate::actors::inbox::{Closure, Opening};
use crate::actors::world::{Feed, Order};
use crate::records::Level;
use crate::sim::{Input, Status, StopReason};

impl Session {
    pub(super) fn pause_from_outside(&mut self, by: String) {
        self.log_loudly(Level::Warn, &format!("paused by {by}"));
        self.sim.children.world.do_send(Feed(Input::PauseBy(by)));
    }

    /// A run that is going is never idle; it ends by itself.
    pub(super) fn expire_if_idle(&mut self) {
        if matches!(self.sim.view.frame.status, Status::Running | Status::Deciding) {
            return;
        }
        let limit_s = self.services.settings().server.idle_timeout_s;
        if limit_s > 0.0 && self.active_at.elapsed().as_secs_f64() > limit_s {
            self.close(Closure::Idle);
        }
    }

    pub(super) fn close(&mut self, closure: Closure) {
        self.leave(Leaving::Close(closure));
    }

    /// Every orderly way out of a simulation. The world ends its run and stops, and the record is sealed, first.
    pub(super) fn leave(&mut self, leaving: Leaving) {
        match &self.leaving {
            Some(Leaving::Close(_)) => return,
            Some(Leaving::Replace(..)) => {}
            None => {
                let Children { clock, decider, world, .. } = &self.sim.children;
                clock.do_send(Halt);
                decider.do_send(Halt);
                world.do_send(Order::Finish(match leaving {
                    Leaving::Close(closure) => closure.stop_reason(),
                    Leaving::Replace(..) => StopReason::Abandoned,
                }));
            }
        }
        self.leaving = Some(leaving);
    }

    fn replace(&mut self, opening: Opening, done: oneshot::Sender<()>, ctx: &mut Context<Self>) {
        let generation = self.sim.children.generation + 1;
        self.earlier_usd += self.sim.spending.spent_usd();
        self.sim = Simulation::start(opening, &ctx.address(), generation, &self.services, &self.visitor);
        self.active_at = Instant::now();
        let (map, view) = (&self.sim.map, &self.sim.view);
        self.registration.update(|row| {
            (row.world, row.map) = (map.world().name.into(), map.source().name.clone());
            (row.brain, row.status) = (view.choices.brain.clone(), view.frame.status.name().into());
            self.log.keep_row(row);
        });
        if let Some(old) = self.clients.tab.take() {
            old.close(CloseCode::Normal, "replaced", "This tab has moved on to another set-up.");
        }
        self.log_loudly(Level::Info, &format!("changed to {}", self.sim.description()));
        self.greet_watchers_again(ctx);
        // The tab that asked has left if nobody is waiting for this.
        if done.send(()).is_err() {
            self.close(Closure::Abandoned);
        }
    }

    /// Whatever is left to do is done by dropping the session's fields, so a panic in the session ends the same way.
    fn stop(&mut self, ctx: &mut Context<Self>) {
        self.registration.update(|row| row.clone()).inspect(|row| self.log.keep_row(row));
        ctx.stop();
    }
}

impl Handler<ChildGone> for Session {
    type Result = ();

    fn handle(&mut self, ChildGone { kind, generation }: ChildGone, ctx: &mut Context<Self>) {
        if generation != self.sim.children.generation || self.leaving.is_some() && kind != Children::WORLD {
            return;
        }
        match self.leaving.take() {
            Some(Leaving::Replace(opening, done)) => self.replace(*opening, done, ctx),
            Some(Leaving::Close(closure)) => {
                self.log_loudly(Level::Info, &format!("closed: {}", closure.name()));
                let watchers = self.clients.watchers.drain(..).map(|watcher| watcher.connection);
                self.clients.tab.take().into_iter().chain(watchers).for_each(|connection| closure.tell(connection));
                self.stop(ctx);
            }
            None => {
                self.log_loudly(Level::Error, &format!("closed: its {kind} actor failed"));
                self.stop(ctx);
            }
        }
    }
}
