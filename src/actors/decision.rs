//! The decision actor: gets each question answered, one at a time.

use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, ActorContext, Addr, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture};

use super::children::{Halt, Lifeline};
use super::world::{Feed, HeldUp, WorldActor};
use super::{Services, Visitor};
use crate::brain::{Progress, Spending, Stopwatch, answer_by_code};
use crate::sim::{Ask, Failure, FailureKind, Input, Source, WorldInfo};

#[derive(Message)]
#[rtype("()")]
pub enum ToDecider {
    /// The stopwatch is to time the model, if it is one that is asked.
    Ask(Box<Ask>, Stopwatch),
    Cancel,
    /// A new run has begun, which may clear the count of requests.
    NoteReset,
}

pub struct Decider {
    world: Addr<WorldActor>,
    info: &'static WorldInfo,
    services: Arc<Services>,
    spending: Rc<Spending>,
    visitor: Visitor,
    call: Option<SpawnHandle>,
    _lifeline: Lifeline,
}

impl Decider {
    pub fn new(
        world: Addr<WorldActor>,
        info: &'static WorldInfo,
        services: Arc<Services>,
        spending: Rc<Spending>,
        visitor: Visitor,
        lifeline: Lifeline,
    ) -> Self {
        Self { world, info, services, spending, visitor, call: None, _lifeline: lifeline }
    }

    fn ask(&mut self, ask: Box<Ask>, stopwatch: Stopwatch, ctx: &mut Context<Self>) {
        if ask.source != Source::Model {
            return self.world.do_send(Feed(answer_by_code(&ask)));
        }
        // A reload may have taken the model away.
        let (name, brains) = (&ask.brain.name, self.services.brains());
        let Some(model) = self.services.brain_named(&self.visitor, name).ok().and(brains.model(name).cloned()) else {
            let message = format!("{name} is no longer on offer. Pick another brain.");
            let failure = Failure::new(FailureKind::NotFound, message);
            return self.world.do_send(Feed(Input::Failure { ticket: ask.ticket, failure }));
        };
        let (world, info, spending) = (self.world.clone(), self.info, self.spending.clone());
        let call = async move {
            let report = |progress| match progress {
                Progress::Attempt(attempt) => world.do_send(Feed(attempt)),
                Progress::HeldUp => world.do_send(HeldUp),
            };
            let answer = model.ask(&ask, info, &spending, &stopwatch, report).await;
            world.do_send(Feed(answer));
        };
        self.call = Some(ctx.spawn(Box::pin(call).into_actor(self)));
    }
}

impl Actor for Decider {
    type Context = Context<Self>;
}

impl Handler<ToDecider> for Decider {
    type Result = ();

    fn handle(&mut self, message: ToDecider, ctx: &mut Context<Self>) {
        // Dropping the call closes its connection.
        if let Some(call) = self.call.take() {
            ctx.cancel_future(call);
        }
        match message {
            ToDecider::Ask(ask, stopwatch) => self.ask(ask, stopwatch, ctx),
            ToDecider::Cancel => {}
            ToDecider::NoteReset => self.spending.note_reset(),
        }
    }
}

impl Handler<Halt> for Decider {
    type Result = ();

    fn handle(&mut self, _: Halt, ctx: &mut Context<Self>) {
        ctx.stop();
    }
}
