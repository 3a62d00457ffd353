//! Starts a session's three children, and stops them when it drops them.

use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Addr, AsyncContext, Context, Handler};

use super::child::{ChildGone, ExitGuard, Halt};
use super::clock::Clock;
use super::decision::Decider;
use super::worker_time::WorkerTime;
use super::world::{Report, Stage, WorldActor, WorldLoad};
use crate::brain::Spending;
use crate::services::{Services, Visitor};

pub struct Children {
    pub world: Addr<WorldActor>,
    pub clock: Addr<Clock>,
    pub decider: Addr<Decider>,
    pub load: Rc<WorldLoad>,
    /// How many sets of children the session had before these.
    pub generation: u32,
}

impl Children {
    pub const WORLD: &str = "world";

    /// All start on this thread, so their messages never cross to another.
    pub fn start<S: Actor<Context = Context<S>> + Handler<Report> + Handler<ChildGone>>(
        session: &Addr<S>,
        generation: u32,
        services: &Arc<Services>,
        stage: Stage,
        spending: &Rc<Spending>,
        visitor: &Visitor,
    ) -> Self {
        let guard = |kind| ExitGuard {
            session: session.clone().recipient(),
            notice: ChildGone { kind, generation },
            _counted: services.metrics.count_actor(kind),
        };
        let (context, info) = (Context::new(), stage.map.world());
        let clock = Clock::new(context.address(), info, &services.metrics, guard("clock")).start();
        let (to_world, spending) = (context.address().recipient(), spending.clone());
        let decider =
            Decider::new(to_world, info, services.clone(), spending, visitor.clone(), guard("decision")).start();
        let load = Rc::new(WorldLoad { lateness: Default::default(), worker_time: WorkerTime::of(visitor.account()) });
        let (to_session, guard) = (session.clone().recipient(), guard(Self::WORLD));
        let world = WorldActor::new(stage, to_session, decider.clone(), services.clone(), load.clone(), guard);
        Self { world: context.run(world), clock, decider, load, generation }
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        self.clock.do_send(Halt);
        self.decider.do_send(Halt);
        self.world.do_send(Halt);
    }
}
