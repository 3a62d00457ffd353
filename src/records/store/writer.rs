//! The one thread that writes. sled's writes can block for a long time, which must never hold up a session.
//!
//! Accounts take turns at it. While the disk takes no writes, jobs wait in memory, and are written once it does.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures_util::future::try_join_all;
use indexmap::IndexMap;
use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use super::db::{Change, Db};
use super::error::StoreError;

/// A round's jobs share a batch and a flush. Each batch and flush wakes all of sled's threads, so rounds are kept apart.
const ROUND_EVERY: Duration = Duration::from_millis(200);
/// Even an urgent job waits this long, so that others can share its flush.
const GATHER: Duration = Duration::from_millis(20);
const MAX_ROUND: Duration = Duration::from_millis(100);
/// With this much to write, there is nothing to gain by a larger batch.
const FULL_BATCH_BYTES: usize = 1 << 20;
const RETRY_EVERY: Duration = Duration::from_millis(500);
/// A disk that takes longer than this over one round counts as failed, so that tabs get their endings.
const STALLED_AFTER: Duration = Duration::from_secs(20);

/// The account whose tapes a job writes. All other jobs share the line `None`. Each line keeps its order.
pub type Line = Option<String>;
/// Is told whether the job's writes are on disk.
type Done = Box<dyn FnOnce(Result<()>) + Send>;
type Write = Box<dyn Fn(&mut Change) -> Result<()> + Send>;

enum Job {
    /// Shares a batch with others. After a failure of the disk it is written again, which must do no harm.
    Batched { write: Write, done: Done },
    /// Sees all that came before it in its line. Someone waits for it, so it fails while the disk does.
    Alone(Box<dyn FnOnce(Result<&Db, StoreError>) -> Done + Send>),
}

#[derive(Default)]
struct State {
    /// The line that has waited longest is first. None is empty.
    lines: IndexMap<Line, VecDeque<Job>>,
    is_urgent: bool,
    is_dropped: bool,
    round_began: Option<Instant>,
    /// Why nothing can be written now.
    outage: Option<StoreError>,
}

impl State {
    fn next_job(&mut self) -> Option<(Line, Job)> {
        let (line, mut jobs) = self.lines.shift_remove_index(0)?;
        let job = jobs.pop_front()?;
        if !jobs.is_empty() {
            self.lines.insert(line.clone(), jobs);
        }
        Some((line, job))
    }
}

struct Shared {
    db: Arc<Db>,
    state: Mutex<State>,
    woken: Condvar,
}

pub struct Writer(Arc<Shared>);

impl Writer {
    pub fn start(db: Arc<Db>) -> Result<Self> {
        let shared = Arc::new(Shared { db, state: Mutex::default(), woken: Condvar::new() });
        let (writing, watched) = (shared.clone(), Arc::downgrade(&shared));
        std::thread::Builder::new().name("record-writer".into()).spawn(move || writing.write_until_dropped())?;
        std::thread::Builder::new().name("record-watchdog".into()).spawn(move || watch(&watched))?;
        Ok(Self(shared))
    }

    /// Why nothing is being written, if that is so.
    pub fn outage(&self) -> Option<StoreError> {
        let state = self.0.state.lock();
        let is_stalled = state.round_began.is_some_and(|began| began.elapsed() > STALLED_AFTER);
        state.outage.clone().or_else(|| is_stalled.then(|| StoreError::Unwritable("the disk does not answer".into())))
    }

    fn push(&self, line: Line, job: Job) {
        let mut state = self.0.state.lock();
        match (job, state.outage.clone()) {
            (Job::Alone(work), Some(outage)) => work(Err(outage))(Ok(())),
            (job, _) => {
                let (was_idle, is_urgent) = (state.lines.is_empty(), matches!(job, Job::Alone(_)));
                state.lines.entry(line).or_default().push_back(job);
                state.is_urgent |= is_urgent;
                if was_idle || is_urgent {
                    self.0.woken.notify_one();
                }
            }
        }
    }

    /// Writes in the next round, or as soon after that as the disk allows. Callers bound what they queue.
    pub fn soon(
        &self,
        line: Line,
        write: impl Fn(&mut Change) -> Result<()> + Send + 'static,
        done: impl FnOnce(Result<()>) + Send + 'static,
    ) {
        self.push(line, Job::Batched { write: Box::new(write), done: Box::new(done) });
    }

    /// Begins the next round without the usual wait.
    pub fn hurry(&self) {
        self.0.state.lock().is_urgent = true;
        self.0.woken.notify_one();
    }

    /// Queues the work at once. The future gives its outcome after a flush.
    pub fn durably<T: Send + 'static, W: FnOnce(&Db) -> Result<T> + Send + 'static>(
        &self,
        work: W,
    ) -> impl Future<Output = Result<T>> + use<T, W> {
        self.durably_in(None, work)
    }

    pub fn durably_in<T: Send + 'static, W: FnOnce(&Db) -> Result<T> + Send + 'static>(
        &self,
        line: Line,
        work: W,
    ) -> impl Future<Output = Result<T>> + use<T, W> {
        let (done, outcome) = oneshot::channel();
        let job = Job::Alone(Box::new(move |db| {
            let worked = db.map_err(Into::into).and_then(work);
            Box::new(move |flushed| drop(done.send(flushed.and(worked))))
        }));
        self.push(line, job);
        async { outcome.await.map_err(|_| anyhow!("the writer has stopped"))? }
    }

    /// Waits until all that is queued in every line is on disk.
    pub async fn flush(&self) -> Result<()> {
        let lines: Vec<Line> = self.0.state.lock().lines.keys().cloned().chain([None]).collect();
        try_join_all(lines.into_iter().map(|line| self.durably_in(line, |_| Ok(())))).await.map(drop)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.0.state.lock().is_dropped = true;
        self.hurry();
    }
}

/// For a write that nobody waits for.
pub fn log_failure(written: Result<()>) {
    if let Err(error) = written {
        tracing::error!("cannot write to the database: {error:#}");
    }
}

fn watch(shared: &Weak<Shared>) {
    while shared.upgrade().inspect(|shared| shared.db.wake_failed_flush()).is_some() {
        std::thread::sleep(RETRY_EVERY);
    }
}

impl Shared {
    fn write_until_dropped(&self) {
        let mut next_round = Instant::now();
        while self.wait_for_jobs(next_round) {
            let (began, mut round) = (Instant::now(), Round::new(&self.db));
            self.state.lock().round_began = Some(began);
            next_round = began + ROUND_EVERY;
            while round.failure.is_none() {
                let Some((line, job)) = self.state.lock().next_job() else { break };
                round.take(line, job);
                if began.elapsed() > MAX_ROUND {
                    next_round = began;
                    break;
                }
            }
            let failure = round.finish();
            let had_outage = {
                let mut state = self.state.lock();
                state.round_began = None;
                std::mem::replace(&mut state.outage, failure.as_ref().map(|failure| failure.cause.clone())).is_some()
            };
            match failure {
                Some(failure) => self.wait_out(failure, had_outage),
                None if had_outage => tracing::info!("saving goes on"),
                None => {}
            }
        }
    }

    /// False once the `Writer` is dropped, and all that can be written is.
    fn wait_for_jobs(&self, next_round: Instant) -> bool {
        let mut state = self.state.lock();
        self.woken
            .wait_while(&mut state, |state| state.lines.is_empty() && !state.is_dropped && state.outage.is_none());
        if state.is_dropped && (state.lines.is_empty() || state.outage.is_some()) {
            return false;
        }
        drop(state);
        std::thread::sleep(GATHER);
        let mut state = self.state.lock();
        self.woken.wait_while_until(&mut state, |state| !state.is_urgent, next_round);
        state.is_urgent = false;
        true
    }

    /// Puts the round's jobs back, and returns when another round is worth trying. One that succeeds ends the outage.
    fn wait_out(&self, Failure { cause, unwritten, sled_failed }: Failure, is_known: bool) {
        if !is_known {
            tracing::error!("nothing can be saved, so runs wait in memory: {cause}");
        }
        let mut state = self.state.lock();
        for (line, job) in unwritten.into_iter().rev() {
            state.lines.entry(line).or_default().push_front(job);
        }
        for jobs in state.lines.values_mut() {
            for job in std::mem::take(jobs) {
                match job {
                    Job::Alone(work) => work(Err(cause.clone()))(Ok(())),
                    batched => jobs.push_back(batched),
                }
            }
        }
        state.lines.retain(|_, jobs| !jobs.is_empty());
        drop(state);
        while !self.state.lock().is_dropped {
            std::thread::sleep(RETRY_EVERY);
            match if sled_failed { self.db.reopen() } else { self.db.folder.try_writing().map_err(Into::into) } {
                Ok(()) => return,
                Err(error) => self.state.lock().outage = Some(as_store_error(&error)),
            }
        }
    }
}

fn as_store_error(error: &anyhow::Error) -> StoreError {
    error.downcast_ref().cloned().unwrap_or_else(|| StoreError::Unwritable(format!("{error:#}")))
}

/// A round that the disk did not take.
struct Failure {
    cause: StoreError,
    unwritten: Vec<(Line, Job)>,
    /// Otherwise sled was not given the write, or only failed to read, and need not be reopened.
    sled_failed: bool,
}

struct Round<'a> {
    batch: Change<'a>,
    batched: Vec<(Line, Write, Done)>,
    alone: Vec<Done>,
    failure: Option<StoreError>,
}

impl<'a> Round<'a> {
    fn new(db: &'a Db) -> Self {
        Self { batch: db.change(), batched: Vec::new(), alone: Vec::new(), failure: None }
    }

    fn take(&mut self, line: Line, job: Job) {
        match job {
            Job::Batched { write, done } => {
                match write(&mut self.batch).map_err(anyhow::Error::downcast::<StoreError>) {
                    Ok(()) => {}
                    Err(Ok(failure)) => self.failure = Some(failure),
                    // The fault is the job's own, so another try would not help.
                    Err(Err(error)) => return done(Err(error)),
                }
                self.batched.push((line, write, done));
                if self.batch.bytes > FULL_BATCH_BYTES {
                    self.apply_batch();
                }
            }
            Job::Alone(work) => {
                self.apply_batch();
                self.alone.push(work(self.failure.clone().map_or(Ok(self.batch.db), Err)));
            }
        }
    }

    fn apply_batch(&mut self) {
        let empty = self.batch.db.change();
        let batch = std::mem::replace(&mut self.batch, empty);
        if self.failure.is_none() {
            self.failure = batch.apply().err().map(|error| as_store_error(&error));
        }
    }

    fn finish(mut self) -> Option<Failure> {
        self.apply_batch();
        let unflushed = self.batch.db.flush().err().map(|error| as_store_error(&error));
        self.alone.into_iter().for_each(|done| done(unflushed.clone().map_or(Ok(()), |cause| Err(cause.into()))));
        // sled leaves its old pages and buffers to be freed two epochs later, and by itself is slow to begin one.
        (0..3).for_each(|_| crossbeam_epoch::pin().flush());
        mimalloc::collect(false);
        let sled_failed = unflushed.is_some();
        let Some(cause) = self.failure.or(unflushed) else {
            self.batched.into_iter().for_each(|(_, _, done)| done(Ok(())));
            return None;
        };
        let unwritten =
            self.batched.into_iter().map(|(line, write, done)| (line, Job::Batched { write, done })).collect();
        Some(Failure { cause, unwritten, sled_failed })
    }
}
