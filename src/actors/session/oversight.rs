//! What happens to a session from outside its tab: being watched, paused, ended, or left idle.

use actix::{Context, Handler, Message};
use actix_http::ws::CloseCode;

use super::Session;
use crate::actors::link::Link;
use crate::actors::protocol::Hello;
use crate::actors::world::Feed;
use crate::actors::{Sharable, Visitor};
use crate::records::Level;
use crate::sim::{Input, Status, StopReason};

const MAX_WATCHERS: usize = 100;

/// Why a session closes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closure {
    Abandoned,
    Idle,
    EndedFromOutside,
    AccessLost,
    ShutDown,
}

impl Closure {
    pub(super) fn stop_reason(self) -> StopReason {
        match self {
            Self::Abandoned | Self::Idle | Self::AccessLost => StopReason::Abandoned,
            Self::EndedFromOutside => StopReason::Stopped,
            Self::ShutDown => StopReason::ShutDown,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::AccessLost => "access_lost",
            _ => self.stop_reason().into(),
        }
    }

    pub(super) fn tell(self, link: Link) {
        let (close, code, message) = match self {
            Self::Abandoned => (CloseCode::Normal, "closed", "The tab that ran this session has left."),
            Self::Idle => (CloseCode::Normal, "idle", "This session was idle for too long. Any run is in Records."),
            Self::EndedFromOutside => (CloseCode::Normal, "closed", "The operator or its owner ended this session."),
            Self::AccessLost => (CloseCode::Policy, "access_lost", "Access to this session was taken back."),
            Self::ShutDown => (CloseCode::Away, "shutting_down", "The server is shutting down."),
        };
        link.close(close, code, message);
    }
}

#[derive(Message)]
#[rtype("()")]
pub struct Close(pub Closure);

/// With the name of who paused it.
#[derive(Message)]
#[rtype("()")]
pub struct PauseFromOutside(pub String);

/// The users or the session's link have changed.
#[derive(Message)]
#[rtype("()")]
pub struct Recheck;

/// Gets all that the session's own tab gets, apart from the secret to resume it and the answers to its commands.
pub(super) struct Watcher {
    pub link: Link,
    visitor: Visitor,
}

impl Session {
    pub(super) fn add_watcher(&mut self, mut link: Link, visitor: Visitor) {
        if !self.may_watch(&visitor) {
            return Closure::AccessLost.tell(link);
        }
        if self.watchers.len() >= MAX_WATCHERS {
            return link.close(CloseCode::Policy, "too_many_watchers", "This session has all the watchers it takes.");
        }
        self.greet(&mut link, &Hello { resume: String::new(), notices: Vec::new(), ..self.hello() });
        self.watchers.push(Watcher { link, visitor });
    }

    fn may_watch(&self, visitor: &Visitor) -> bool {
        let settings = self.services.settings();
        match visitor {
            Visitor::Link(Sharable::Session, key) => {
                key.opens(self.services.sessions.share(&self.seat.id).as_ref(), &settings)
            }
            _ => visitor.renewed(&settings).is_some_and(|now| now.controls(self.visitor.owner())),
        }
    }

    pub(super) fn recheck(&mut self) {
        if self.visitor.renewed(&self.services.settings()).is_none() {
            self.close(Closure::AccessLost);
        }
        for watcher in std::mem::take(&mut self.watchers) {
            if self.may_watch(&watcher.visitor) {
                self.watchers.push(watcher);
            } else {
                Closure::AccessLost.tell(watcher.link);
            }
        }
    }

    /// A run that is going is never idle; it ends by itself.
    pub(super) fn expire_if_idle(&mut self) {
        if matches!(self.view.frame.status, Status::Running | Status::Deciding) {
            return;
        }
        let limit_s = self.services.settings().server.idle_timeout_s;
        if limit_s > 0.0 && self.active_at.elapsed().as_secs_f64() > limit_s {
            self.close(Closure::Idle);
        }
    }
}

impl Handler<Close> for Session {
    type Result = ();

    fn handle(&mut self, Close(closure): Close, _: &mut Context<Self>) {
        self.close(closure);
    }
}

impl Handler<PauseFromOutside> for Session {
    type Result = ();

    fn handle(&mut self, PauseFromOutside(by): PauseFromOutside, _: &mut Context<Self>) {
        self.log_loudly(Level::Warn, &format!("paused by {by}"));
        self.children.world.do_send(Feed(Input::Pause));
        self.send();
    }
}

impl Handler<Recheck> for Session {
    type Result = ();

    fn handle(&mut self, _: Recheck, _: &mut Context<Self>) {
        self.recheck();
    }
}
