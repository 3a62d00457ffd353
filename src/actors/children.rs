//! Ties a session and its three children together, so that neither side outlives the other, even in a panic.

use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Addr, AsyncContext, Context, Message};

use super::clock::Clock;
use super::decision::Decider;
use super::load::Lateness;
use super::metrics::Counted;
use super::world::WorldActor;
use super::{Services, Session, Visitor};
use crate::brain::Spending;
use crate::sim::{Map, Run};

/// A child with a timer would keep running after its address is dropped, so it is told.
#[derive(Message)]
#[rtype("()")]
pub struct Halt;

#[derive(Message)]
#[rtype("()")]
pub struct ChildGone(pub &'static str);

/// Held by a child; tells the session when the child is dropped, for whatever reason.
pub struct Lifeline {
    pub session: Addr<Session>,
    kind: &'static str,
    _counted: Counted,
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        self.session.do_send(ChildGone(self.kind));
    }
}

pub struct Children {
    pub world: Addr<WorldActor>,
    pub clock: Addr<Clock>,
    pub decider: Addr<Decider>,
    pub lateness: Rc<Lateness>,
}

impl Children {
    pub const WORLD: &str = "world";

    /// All start on this thread, so their messages never cross to another.
    pub fn start(
        session: &Addr<Session>,
        services: &Arc<Services>,
        map: Arc<dyn Map>,
        run: Box<dyn Run>,
        spending: Rc<Spending>,
        visitor: Visitor,
    ) -> Self {
        let lifeline = |kind| Lifeline { session: session.clone(), kind, _counted: services.metrics.count_actor(kind) };
        let (context, info) = (Context::new(), map.world());
        let clock = Clock::new(context.address(), info, &services.metrics, lifeline("clock")).start();
        let decider =
            Decider::new(context.address(), info, services.clone(), spending, visitor, lifeline("decision")).start();
        let lateness = Rc::<Lateness>::default();
        let world =
            WorldActor::new(map, run, decider.clone(), services.clone(), lateness.clone(), lifeline(Self::WORLD));
        Self { world: context.run(world), clock, decider, lateness }
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        self.clock.do_send(Halt);
        self.decider.do_send(Halt);
        self.world.do_send(Halt);
    }
}
