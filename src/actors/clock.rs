//! The clock actor: turns real time into ticks, and sleeps while none should pass.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, Addr, AsyncContext, Context, Handler, Message, SpawnHandle, StreamHandler};
use prometheus_client::metrics::counter::Counter;
use tokio::time::{MissedTickBehavior, interval_at};

use super::children::{Halt, Lifeline};
use super::metrics::Metrics;
use super::world::{Tick, WorldActor};
use crate::sim::WorldInfo;

const FRAMES_PER_SECOND: u32 = 10;
/// After a longer stall the rest is skipped, so that the world does not leap.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);

/// Ticks fall on a grid of this many slots to a period, so that one wake-up of a worker serves many sessions.
const SLOTS_PER_PERIOD: u32 = 8;
static GRID_ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Steps per tick; 0 stops the clock.
#[derive(Message)]
#[rtype("()")]
pub struct SetPace(pub u32);

struct Beat;

pub struct Clock {
    world: Addr<WorldActor>,
    period: Duration,
    ticks_per_frame: u32,
    steps_per_tick: u32,
    next_due: Instant,
    ticks_since_frame: u32,
    timer: Option<SpawnHandle>,
    skipped_ticks: Counter,
    _lifeline: Lifeline,
}

impl Clock {
    pub fn new(world: Addr<WorldActor>, info: &WorldInfo, metrics: &Metrics, lifeline: Lifeline) -> Self {
        Self {
            world,
            period: Duration::from_secs(1) / (info.steps_per_second * SLOTS_PER_PERIOD) * SLOTS_PER_PERIOD,
            ticks_per_frame: (info.steps_per_second / FRAMES_PER_SECOND).max(1),
            steps_per_tick: 0,
            next_due: Instant::now(),
            ticks_since_frame: 0,
            timer: None,
            skipped_ticks: metrics.skipped_ticks.clone(),
            _lifeline: lifeline,
        }
    }

    fn current_slot(&self) -> Instant {
        let (origin, now, slot) = (*GRID_ORIGIN, Instant::now(), self.period / SLOTS_PER_PERIOD);
        now - Duration::from_nanos(((now - origin).as_nanos() % slot.as_nanos()) as u64)
    }

    fn whole_ticks(&self, time: Duration) -> u32 {
        (time.as_nanos() / self.period.as_nanos()) as u32
    }
}

impl Actor for Clock {
    type Context = Context<Self>;
}

impl Handler<SetPace> for Clock {
    type Result = ();

    fn handle(&mut self, SetPace(steps_per_tick): SetPace, ctx: &mut Context<Self>) {
        self.steps_per_tick = steps_per_tick;
        if let Some(timer) = self.timer.take_if(|_| steps_per_tick == 0) {
            ctx.cancel_future(timer);
        } else if steps_per_tick > 0 && self.timer.is_none() {
            (self.next_due, self.ticks_since_frame) = (self.current_slot() + self.period, 0);
            let mut interval = interval_at(self.next_due.into(), self.period);
            interval.set_missed_tick_behavior(MissedTickBehavior::Skip);
            let beats = futures_util::stream::poll_fn(move |cx| interval.poll_tick(cx).map(|_| Some(Beat)));
            self.timer = Some(ctx.add_stream(beats));
        }
    }
}

impl StreamHandler<Beat> for Clock {
    fn handle(&mut self, _: Beat, _: &mut Context<Self>) {
        let (due, Some(late)) = (self.next_due, Instant::now().checked_duration_since(self.next_due)) else { return };
        let owed = 1 + self.whole_ticks(late);
        let ticks = owed.min(1 + self.whole_ticks(MAX_CATCH_UP));
        self.next_due += self.period * owed;
        if owed > ticks {
            self.skipped_ticks.inc_by((owed - ticks).into());
        }
        self.ticks_since_frame += ticks;
        let shows_frame = self.ticks_since_frame >= self.ticks_per_frame;
        self.ticks_since_frame %= self.ticks_per_frame;
        self.world.do_send(Tick { steps: ticks * self.steps_per_tick, due, shows_frame });
    }
}

impl Handler<Halt> for Clock {
    type Result = ();

    fn handle(&mut self, _: Halt, ctx: &mut Context<Self>) {
        ctx.stop();
    }
}
