//! Attaching a page, and waiting for one whose connection has dropped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{AsyncContext, Context, Handler, Message};
use actix_http::ws::CloseCode;

use super::{Closure, HOUSEKEEPING, Session};
use crate::actors::Visitor;
use crate::actors::link::Link;
use crate::actors::protocol::{Budget, Hello, ServerMessage};
use crate::actors::wire::Wire;
use crate::actors::world::Feed;
use crate::records::Level;
use crate::sim::Input;

#[derive(Message)]
#[rtype("()")]
pub struct Attach {
    pub link: Link,
    /// Who it is, if they are only to watch.
    pub watcher: Option<Visitor>,
}

#[derive(Message)]
#[rtype("()")]
pub struct Detached {
    pub wire: Arc<Wire>,
    /// True if the client is not coming back.
    pub is_final: bool,
}

impl Session {
    pub(super) fn is_current(&self, wire: &Arc<Wire>) -> bool {
        self.link.as_ref().is_some_and(|link| Arc::ptr_eq(&link.wire, wire))
    }

    pub(super) fn budget(&self) -> Budget {
        let (today_usd, daily_usd) = self.spending.tightest_usd();
        Budget {
            session_usd: self.spending.spent_usd(),
            today_usd,
            daily_usd,
            requests: self.spending.requests(),
            max_requests: self.spending.cap.limit,
        }
    }

    fn grace(&self) -> Duration {
        Duration::from_secs_f64(self.services.settings().server.resume_grace_s)
    }

    pub(super) fn hello(&self) -> Hello {
        let (world, source, view) = (self.map.world(), self.map.source(), &self.view);
        Hello {
            session: self.seat.id.clone(),
            resume: self.seat.resume.clone(),
            resume_grace_s: self.grace().as_secs_f64(),
            world: world.name,
            map: source.name.clone(),
            map_title: if self.map.title().is_empty() { &source.name } else { self.map.title() }.into(),
            scenery_url: format!("/api/scenery/{}", source.sha256),
            seed: view.setup.seed,
            assist: view.setup.assist,
            steps_per_second: world.steps_per_second,
            controls: view.controls.clone(),
            brains: self.services.brain_offers(&self.visitor),
            max_instruction_chars: world.max_instruction_chars,
            budget: self.budget(),
            layout: view.layout.clone(),
            notices: view.notices.clone(),
            parent: view.parent.clone(),
        }
    }

    pub(super) fn greet(&self, link: &mut Link, hello: &Hello) {
        link.note_attached();
        link.queue(&ServerMessage::Hello(hello));
        link.queue_text(&self.view.frame.message);
        if let Some(ending) = &self.view.ending {
            link.queue(&ServerMessage::Ended { result: &ending.result, record: &ending.record, saved: ending.saved });
        }
        link.send();
    }

    pub(super) fn watch_connection(&mut self, ctx: &mut Context<Self>) {
        let drop_silent =
            |link: Link| link.close(CloseCode::Again, "silent", "The page stopped reading or answering pings.");
        let silent = self.watchers.extract_if(.., |watcher| !watcher.link.keep_alive(HOUSEKEEPING));
        silent.for_each(|watcher| drop_silent(watcher.link));
        if let Some(link) = self.link.take_if(|link| !link.keep_alive(HOUSEKEEPING)) {
            drop_silent(link);
            self.wait_for_resume(ctx);
        }
    }

    fn wait_for_resume(&mut self, ctx: &mut Context<Self>) {
        self.alone_since = Instant::now();
        self.seat.update(|row| row.connected = false);
        self.log_loudly(Level::Warn, "the connection dropped");
        self.children.world.do_send(Feed(Input::Disconnect));
        let since = self.alone_since;
        ctx.run_later(self.grace(), move |session, _| {
            if session.link.is_none() && session.alone_since == since {
                session.close(Closure::Abandoned);
            }
        });
    }
}

impl Handler<Attach> for Session {
    type Result = ();

    fn handle(&mut self, Attach { mut link, watcher }: Attach, _: &mut Context<Self>) {
        if let Some(visitor) = watcher {
            return self.add_watcher(link, visitor);
        }
        self.greet(&mut link, &self.hello());
        if let Some(old) = self.link.replace(link) {
            old.close(CloseCode::Normal, "taken_over", "This session was resumed by another connection.");
        }
        self.seat.update(|row| row.connected = true);
    }
}

impl Handler<Detached> for Session {
    type Result = ();

    fn handle(&mut self, Detached { wire, is_final }: Detached, ctx: &mut Context<Self>) {
        self.watchers.retain(|watcher| !Arc::ptr_eq(&watcher.link.wire, &wire));
        if self.is_current(&wire) {
            self.link = None;
            if is_final { self.close(Closure::Abandoned) } else { self.wait_for_resume(ctx) }
        }
    }
}
