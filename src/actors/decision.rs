//! The decision actor: gets each question answered, one at a time.

use std::rc::Rc;
use std::sync::Arc;

use actix::{
    Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, Recipient, SpawnHandle, WrapFuture,
};

use super::child::{ExitGuard, Halt};
use crate::brain::{Control, Progress, Spending, Stopwatch, answer_by_code};
use crate::fair::in_background;
use crate::services::{Services, Visitor};
use crate::sim::{Ask, Failure, FailureKind, Input, Source, Stepper, WorldInfo};

#[derive(Message)]
#[rtype("()")]
pub enum ToDecider {
    /// The stopwatch is to time the model, if it is one that is asked.
    Ask(Box<Ask>, Stopwatch),
    /// A question for the oracle or Matcher, with a copy of the run.
    Think(Box<Ask>, Box<Stepper>),
    Cancel,
    /// A new run has begun, which may clear the count of requests.
    NoteReset,
}

#[derive(Message)]
#[rtype("()")]
pub enum FromDecider {
    Input(Input),
    /// The call to a model is held up, and its stopwatch says why.
    HeldUp,
}

pub struct Decider {
    world: Recipient<FromDecider>,
    info: &'static WorldInfo,
    services: Arc<Services>,
    spending: Rc<Spending>,
    visitor: Visitor,
    call: Option<SpawnHandle>,
    control: Control,
    _guard: ExitGuard,
}

impl Decider {
    pub fn new(
        world: Recipient<FromDecider>,
        info: &'static WorldInfo,
        services: Arc<Services>,
        spending: Rc<Spending>,
        visitor: Visitor,
        guard: ExitGuard,
    ) -> Self {
        Self { world, info, services, spending, visitor, call: None, control: Control::default(), _guard: guard }
    }

    /// Thinking takes its account's turn on a thread of low priority, so only this session waits for it.
    fn think(&mut self, ask: Box<Ask>, stepper: Box<Stepper>, ctx: &mut Context<Self>) {
        if let Some(answer) = self.control.answer_at_once(&ask, stepper.run()) {
            return self.world.do_send(FromDecider::Input(answer));
        }
        let (services, account) = (self.services.clone(), self.visitor.account().to_owned());
        let thought = async move {
            let turn = services.thinking_turns.wait(&account).await;
            in_background(move || {
                let (_held_until_done, mut control) = (turn, Control::default());
                (control.answer(&ask, &stepper), control)
            })
            .await
        };
        self.call = Some(ctx.spawn(Box::pin(thought).into_actor(self).map(|thought, decider, ctx| match thought {
            Some((answer, control)) => {
                decider.control = control;
                decider.world.do_send(FromDecider::Input(answer));
            }
            // It panicked, which ends this session as a panic of the actor's own would.
            None => ctx.stop(),
        })));
    }

    fn ask(&mut self, ask: Box<Ask>, stopwatch: Stopwatch, ctx: &mut Context<Self>) {
        if ask.source != Source::Model {
            return self.world.do_send(FromDecider::Input(answer_by_code(&ask)));
        }
        // A reload may have taken the model away.
        let (name, brains) = (&ask.brain.name, self.services.brains());
        let Some(model) = self.services.brain_named(&self.visitor, name).ok().and(brains.model(name).cloned()) else {
            let message = format!("{name} is no longer on offer. Pick another brain.");
            let failure = Failure::new(FailureKind::NotFound, message);
            return self.world.do_send(FromDecider::Input(Input::Failure { ticket: ask.ticket, failure }));
        };
        let (world, info, spending) = (self.world.clone(), self.info, self.spending.clone());
        let call = async move {
            let report = |progress| match progress {
                Progress::Attempt(attempt) => world.do_send(FromDecider::Input(attempt)),
                Progress::HeldUp => world.do_send(FromDecider::HeldUp),
            };
            let answer = model.ask(&ask, info, &spending, &stopwatch, report).await;
            world.do_send(FromDecider::Input(answer));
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
            ToDecider::Think(ask, stepper) => self.think(ask, stepper, ctx),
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
