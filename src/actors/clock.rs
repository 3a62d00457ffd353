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

/// Sessions' timers fall on a grid, so that one wake-up of a worker serves many of them.
const SLOT: Duration = Duration::from_nanos(1_000_000_000 / 120);
static GRID_ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// When a timer should first fire, and its period, for it to stay on the grid.
pub fn on_grid(period: Duration) -> (Instant, Duration) {
    let (origin, now) = (*GRID_ORIGIN, Instant::now());
    let into_slot = Duration::from_nanos(((now - origin).as_nanos() % SLOT.as_nanos()) as u64);
    let period = SLOT * period.div_duration_f64(SLOT).round() as u32;
    (now - into_slot + period, period)
}

#[derive(Message)]
#[rtype("()")]
pub struct SetPace {
    /// Simulated seconds per second; 0 stops the clock.
    pub speed: u32,
    pub grain: Grain,
}

/// How much time one tick stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    /// An answer or a key press must land on the step at which it really came.
    Step,
    /// Nothing comes from outside, so a frame's steps can be taken together.
    Frame,
}

struct Beat;

pub struct Clock {
    world: Addr<WorldActor>,
    steps_per_second: u32,
    grain: Grain,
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
            steps_per_second: info.steps_per_second,
            grain: Grain::Frame,
            period: Duration::ZERO,
            ticks_per_frame: 1,
            steps_per_tick: 0,
            next_due: Instant::now(),
            ticks_since_frame: 0,
            timer: None,
            skipped_ticks: metrics.skipped_ticks.clone(),
            _lifeline: lifeline,
        }
    }

    fn start(&mut self, ticks_per_second: u32, ctx: &mut Context<Self>) {
        (self.next_due, self.period) = on_grid(Duration::from_secs(1) / ticks_per_second);
        (self.ticks_per_frame, self.ticks_since_frame) = ((ticks_per_second / FRAMES_PER_SECOND).max(1), 0);
        let mut interval = interval_at(self.next_due.into(), self.period);
        interval.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let beats = futures_util::stream::poll_fn(move |cx| interval.poll_tick(cx).map(|_| Some(Beat)));
        self.timer = Some(ctx.add_stream(beats));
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

    fn handle(&mut self, SetPace { speed, grain }: SetPace, ctx: &mut Context<Self>) {
        let ticks_per_second = if grain == Grain::Step { self.steps_per_second } else { FRAMES_PER_SECOND };
        if let Some(timer) = self.timer.take_if(|_| speed == 0 || grain != self.grain) {
            ctx.cancel_future(timer);
        }
        (self.grain, self.steps_per_tick) = (grain, speed * self.steps_per_second / ticks_per_second);
        if speed > 0 && self.timer.is_none() {
            self.start(ticks_per_second, ctx);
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
