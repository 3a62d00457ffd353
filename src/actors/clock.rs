//! The clock actor: turns real time into ticks, and sleeps while none should pass.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, Addr, Context, Handler, Message};
use prometheus_client::metrics::counter::Counter;

use super::child::{ExitGuard, Halt};
use super::metronome::{Beat, Follower, follow};
use super::world::{Tick, WorldActor};
use crate::services::Metrics;
use crate::sim::WorldInfo;

const FRAMES_PER_SECOND: u32 = 10;
/// After a longer stall the rest is skipped, so that the world does not leap.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);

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
    /// A key press must land on the step at which it really came.
    Step,
    /// A frame's steps are taken together. An answer still lands on its own step, which the model's time sets.
    Frame,
}

pub struct Clock {
    world: Addr<WorldActor>,
    info: &'static WorldInfo,
    /// Dropping it stops the ticks.
    ticker: Option<Rc<Ticker>>,
    skipped_ticks: Counter,
    _guard: ExitGuard,
}

/// A clock while it runs.
struct Ticker {
    world: Addr<WorldActor>,
    ticks_per_second: u32,
    steps_per_tick: Cell<u32>,
    /// The time up to which the world has been given its steps.
    counted_to: Cell<Instant>,
    ticks_since_frame: Cell<u32>,
    skipped_ticks: Counter,
}

impl Clock {
    pub fn new(world: Addr<WorldActor>, info: &'static WorldInfo, metrics: &Metrics, guard: ExitGuard) -> Self {
        Self { world, info, ticker: None, skipped_ticks: metrics.skipped_ticks.clone(), _guard: guard }
    }

    fn ticker(&self, ticks_per_second: u32) -> Rc<Ticker> {
        let ticker = Rc::new(Ticker {
            world: self.world.clone(),
            ticks_per_second,
            steps_per_tick: Cell::new(0),
            counted_to: Instant::now().into(),
            ticks_since_frame: Cell::new(0),
            skipped_ticks: self.skipped_ticks.clone(),
        });
        follow(Duration::from_secs(1) / ticks_per_second, self.info.live_us_per_second / ticks_per_second, &ticker);
        ticker
    }
}

impl Actor for Clock {
    type Context = Context<Self>;
}

impl Handler<SetPace> for Clock {
    type Result = ();

    fn handle(&mut self, SetPace { speed, grain }: SetPace, _: &mut Context<Self>) {
        let ticks_per_second = if grain == Grain::Step { self.info.steps_per_second } else { FRAMES_PER_SECOND };
        let kept = self.ticker.take().filter(|ticker| ticker.ticks_per_second == ticks_per_second);
        if speed > 0 {
            let ticker = kept.unwrap_or_else(|| self.ticker(ticks_per_second));
            ticker.steps_per_tick.set(speed * self.info.steps_per_second / ticks_per_second);
            self.ticker = Some(ticker);
        }
    }
}

impl Follower for Ticker {
    fn on_beat(&self, Beat { first_due, last_due }: Beat) {
        let in_ticks = |time: Duration| time.as_secs_f64() * f64::from(self.ticks_per_second);
        let since = self.counted_to.get();
        // Whole but for the first, as a clock starts between two beats.
        let owed = in_ticks(last_due.saturating_duration_since(since));
        let ticks = owed.min(1.0 + in_ticks(MAX_CATCH_UP).floor());
        let steps = (ticks * f64::from(self.steps_per_tick.get())).round() as u32;
        if steps == 0 {
            return;
        }
        self.counted_to.set(last_due);
        if let skipped @ 1.. = (owed - ticks).round() as u64 {
            self.skipped_ticks.inc_by(skipped);
        }
        let ticks_per_frame = (self.ticks_per_second / FRAMES_PER_SECOND).max(1);
        let ticks_since_frame = self.ticks_since_frame.get() + (ticks.round() as u32).max(1);
        self.ticks_since_frame.set(ticks_since_frame % ticks_per_frame);
        self.world.do_send(Tick {
            steps,
            due: first_due.max(since),
            shows_frame: ticks_since_frame >= ticks_per_frame,
        });
    }
}

impl Handler<Halt> for Clock {
    type Result = ();

    fn handle(&mut self, _: Halt, ctx: &mut Context<Self>) {
        ctx.stop();
    }
}
