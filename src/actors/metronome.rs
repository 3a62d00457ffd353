//! Timers that a worker's sessions share, so that one wake-up serves many of them while their code is in the cache.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// With more work than this, a timer's last follower would wait for too long.
const WORK_PER_BEAT_US: u32 = 5000;
/// A busy worker's beats are this many times shorter: they run into other work, and find the cache warm anyway.
const BUSY_DIVISOR: u32 = 3;

static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
static WORKERS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// A third of a period from the last worker's, so that the two never meet on halves, quarters or eighths.
    static SHIFT: f64 = f64::from(WORKERS.fetch_add(1, Relaxed) % 3) / 3.0;
    static TIMERS: RefCell<Vec<Rc<Timer>>> = RefCell::default();
}

/// After a stall, one beat stands for all that were missed.
#[derive(Clone, Copy)]
pub struct Beat {
    pub first_due: Instant,
    pub last_due: Instant,
}

/// It must only pass a message on, as a panic here would stop other sessions' time.
pub trait Follower {
    fn on_beat(&self, beat: Beat);
}

struct Timer {
    period: Duration,
    /// Sets where in the period it fires. The thread's timers of one period each have their own.
    place: u32,
    /// Each with its work.
    followers: RefCell<Vec<(Weak<dyn Follower>, u32)>>,
    work_us: Cell<u32>,
}

/// Calls the follower once a period until it is dropped. The first call comes at any time within a period.
/// `work_us` is roughly the CPU time that each call leads to.
pub fn follow(period: Duration, work_us: u32, follower: &Rc<impl Follower + 'static>) {
    let timer = TIMERS.with_borrow_mut(|timers| {
        let alike = timers.iter().filter(|timer| timer.period == period);
        let most_us = WORK_PER_BEAT_US / (alike.clone().count() as u32).clamp(1, BUSY_DIVISOR);
        if let Some(timer) = alike.clone().find(|timer| timer.work_us.get() + work_us <= most_us) {
            return timer.clone();
        }
        let place = (0..u32::MAX).find(|&place| alike.clone().all(|timer| timer.place != place)).unwrap_or_default();
        let timer = Rc::new(Timer { period, place, followers: RefCell::default(), work_us: Cell::new(0) });
        timers.push(timer.clone());
        actix::spawn(timer.clone().run());
        timer
    });
    timer.work_us.update(|total_us| total_us + work_us);
    timer.followers.borrow_mut().push((Rc::downgrade(follower) as Weak<dyn Follower>, work_us));
}

/// Where this worker's periods are counted from. A whole one has passed since.
fn origin(period: Duration) -> Instant {
    *ORIGIN - period.mul_f64(1.0 + SHIFT.with(|shift| *shift))
}

impl Timer {
    async fn run(self: Rc<Self>) {
        // Reversed bits give 0, 1/2, 1/4, 3/4 and so on, which is an even spread however many there are.
        let share = f64::from(self.place.reverse_bits()) / (f64::from(u32::MAX) + 1.0);
        let mut last_due = self.last_due_since(origin(self.period) + self.period.mul_f64(share));
        while !self.followers.borrow().is_empty() {
            let first_due = last_due + self.period;
            tokio::time::sleep_until(first_due.into()).await;
            last_due = self.last_due_since(first_due);
            let beat = Beat { first_due, last_due };
            let mut followers = self.followers.borrow_mut();
            followers.retain(|(follower, _)| follower.upgrade().inspect(|follower| follower.on_beat(beat)).is_some());
            self.work_us.set(followers.iter().map(|&(_, work_us)| work_us).sum());
        }
        TIMERS.with_borrow_mut(|timers| timers.retain(|timer| !Rc::ptr_eq(timer, &self)));
    }

    /// The latest time that has come, of those a whole number of periods after `due`.
    fn last_due_since(&self, due: Instant) -> Instant {
        let elapsed_ns = due.elapsed().as_nanos();
        due + Duration::from_nanos((elapsed_ns - elapsed_ns % self.period.as_nanos()) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Duration = Duration::from_millis(8);

    #[derive(Default)]
    struct Listener(RefCell<Vec<Beat>>);

    impl Follower for Listener {
        fn on_beat(&self, beat: Beat) {
            self.0.borrow_mut().push(beat);
        }
    }

    async fn until(is_so: impl Fn() -> bool) {
        let wait = async {
            while !is_so() {
                tokio::time::sleep(PERIOD).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(120), wait).await.unwrap();
    }

    #[actix::test]
    async fn followers_share_timers_that_spread_over_the_period_take_less_as_they_multiply_and_end_with_them() {
        let listeners: [Rc<Listener>; 8] = Default::default();
        listeners.iter().for_each(|listener| follow(PERIOD, WORK_PER_BEAT_US / 4, listener));
        until(|| listeners.iter().all(|listener| !listener.0.borrow().is_empty())).await;
        let phase_ms = |listener: &Rc<Listener>| (listener.0.borrow()[0].last_due - origin(PERIOD)).as_millis() % 8;
        assert_eq!(listeners.each_ref().map(phase_ms), [0, 0, 0, 0, 4, 4, 2, 6]);
        drop(listeners);
        until(|| TIMERS.with_borrow(Vec::is_empty)).await;
    }

    #[actix::test]
    async fn one_beat_stands_for_a_stall_and_no_time_is_lost() {
        let listener = Rc::<Listener>::default();
        follow(PERIOD, 1, &listener);
        until(|| !listener.0.borrow().is_empty()).await;
        let before = listener.0.borrow().len();
        std::thread::sleep(PERIOD * 10);
        until(|| listener.0.borrow().len() > before + 1).await;
        let beats = listener.0.borrow();
        assert!(beats[before].last_due - beats[before].first_due >= PERIOD * 9);
        assert!(beats.windows(2).all(|pair| pair[1].first_due == pair[0].last_due + PERIOD));
    }
}
