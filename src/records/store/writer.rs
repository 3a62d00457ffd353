//! The one thread that writes. sled's writes can block for a long time, which must never hold up a session.
//!
//! Accounts take turns at it. While the disk takes no writes, tasks wait in memory, and are written once it does.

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

/// A round's tasks share a batch and a flush. Each batch and flush wakes all of sled's threads, so rounds are kept apart.
const ROUND_EVERY: Duration = Duration::from_millis(200);
/// Even an urgent task waits this long, so that others can share its flush.
const GATHER: Duration = Duration::from_millis(20);
const MAX_ROUND: Duration = Duration::from_millis(100);
/// With this much to write, there is nothing to gain by a larger batch.
const FULL_BATCH_BYTES: usize = 1 << 20;
const RETRY_EVERY: Duration = Duration::from_millis(500);
/// A disk that takes longer than this over one round counts as failed, so that tabs get their endings.
const STALLED_AFTER: Duration = Duration::from_secs(20);

/// The account whose tapes a task writes. All other tasks share the queue `None`. Each queue keeps its order.
pub type QueueName = Option<String>;
/// Is told whether the task's writes are on disk.
type Done = Box<dyn FnOnce(Result<()>) + Send>;
type WriteInto = Box<dyn Fn(&mut Change) -> Result<()> + Send>;

type LoneWork = Box<dyn FnOnce(Result<&Db, StoreError>) -> Done + Send>;

enum Task {
    /// Shares a batch with others. After a failure of the disk it is written again, which must do no harm.
    Batched { write: WriteInto, done: Done },
    /// Sees all that came before it in its queue. Someone waits for it, so it fails while the disk does.
    Alone(LoneWork),
}

#[derive(Default)]
struct Backlog {
    /// The queue that has waited longest is first. A queue is removed when it is empty.
    queues: IndexMap<QueueName, VecDeque<Task>>,
    is_urgent: bool,
    is_dropped: bool,
    round_began: Option<Instant>,
    /// Why nothing can be written now.
    outage: Option<StoreError>,
}

impl Backlog {
    fn next_task(&mut self) -> Option<(QueueName, Task)> {
        let (queue, mut tasks) = self.queues.shift_remove_index(0)?;
        let task = tasks.pop_front()?;
        if !tasks.is_empty() {
            self.queues.insert(queue.clone(), tasks);
        }
        Some((queue, task))
    }
}

struct Inner {
    db: Arc<Db>,
    backlog: Mutex<Backlog>,
    woken: Condvar,
}

pub struct Writer(Arc<Inner>);

impl Writer {
    pub fn start(db: Arc<Db>) -> Result<Self> {
        let inner = Arc::new(Inner { db, backlog: Mutex::default(), woken: Condvar::new() });
        let (writing, watched) = (inner.clone(), Arc::downgrade(&inner));
        std::thread::Builder::new().name("record-writer".into()).spawn(move || writing.write_until_dropped())?;
        std::thread::Builder::new().name("record-watchdog".into()).spawn(move || watch(&watched))?;
        Ok(Self(inner))
    }

    /// Why nothing is being written, if that is so.
    pub fn outage(&self) -> Option<StoreError> {
        let backlog = self.0.backlog.lock();
        let is_stalled = backlog.round_began.is_some_and(|began| began.elapsed() > STALLED_AFTER);
        backlog.outage.clone().or_else(|| is_stalled.then(|| StoreError::Unwritable("the disk does not answer".into())))
    }

    fn push(&self, queue: QueueName, task: Task) {
        let mut backlog = self.0.backlog.lock();
        match (task, backlog.outage.clone()) {
            (Task::Alone(work), Some(outage)) => work(Err(outage))(Ok(())),
            (task, _) => {
                let (was_idle, is_urgent) = (backlog.queues.is_empty(), matches!(task, Task::Alone(_)));
                backlog.queues.entry(queue).or_default().push_back(task);
                backlog.is_urgent |= is_urgent;
                if was_idle || is_urgent {
                    self.0.woken.notify_one();
                }
            }
        }
    }

    /// Writes in the next round, or as soon after that as the disk allows. Callers bound what they queue.
    pub fn soon(
        &self,
        queue: QueueName,
        write: impl Fn(&mut Change) -> Result<()> + Send + 'static,
        done: impl FnOnce(Result<()>) + Send + 'static,
    ) {
        self.push(queue, Task::Batched { write: Box::new(write), done: Box::new(done) });
    }

    /// Begins the next round without the usual wait.
    pub fn hurry(&self) {
        self.0.backlog.lock().is_urgent = true;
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
        queue: QueueName,
        work: W,
    ) -> impl Future<Output = Result<T>> + use<T, W> {
        let (done, outcome) = oneshot::channel();
        let task = Task::Alone(Box::new(move |db| {
            let worked = db.map_err(Into::into).and_then(work);
            Box::new(move |flushed| drop(done.send(flushed.and(worked))))
        }));
        self.push(queue, task);
        async { outcome.await.map_err(|_| anyhow!("the writer has stopped"))? }
    }

    /// Waits until all that every queue holds is on disk.
    pub async fn flush(&self) -> Result<()> {
        let queues: Vec<QueueName> = self.0.backlog.lock().queues.keys().cloned().chain([None]).collect();
        try_join_all(queues.into_iter().map(|queue| self.durably_in(queue, |_| Ok(())))).await.map(drop)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.0.backlog.lock().is_dropped = true;
        self.hurry();
    }
}

/// For a write that nobody waits for.
pub fn log_failure(written: Result<()>) {
    if let Err(error) = written {
        tracing::error!("cannot write to the database: {error:#}");
    }
}

fn watch(inner: &Weak<Inner>) {
    while inner.upgrade().inspect(|inner| inner.db.wake_failed_flush()).is_some() {
        std::thread::sleep(RETRY_EVERY);
    }
}

impl Inner {
    fn write_until_dropped(&self) {
        let mut next_round = Instant::now();
        while self.wait_for_tasks(next_round) {
            let (began, mut round) = (Instant::now(), Round::new(&self.db));
            self.backlog.lock().round_began = Some(began);
            next_round = began + ROUND_EVERY;
            while round.failure.is_none() {
                let Some((queue, task)) = self.backlog.lock().next_task() else { break };
                round.take(queue, task);
                if began.elapsed() > MAX_ROUND {
                    next_round = began;
                    break;
                }
            }
            let failure = round.finish();
            let had_outage = {
                let mut backlog = self.backlog.lock();
                backlog.round_began = None;
                std::mem::replace(&mut backlog.outage, failure.as_ref().map(|failure| failure.cause.clone())).is_some()
            };
            match failure {
                Some(failure) => self.wait_out(failure, had_outage),
                None if had_outage => tracing::info!("saving goes on"),
                None => {}
            }
        }
    }

    /// False once the `Writer` is dropped, and all that can be written is.
    fn wait_for_tasks(&self, next_round: Instant) -> bool {
        let mut backlog = self.backlog.lock();
        self.woken.wait_while(&mut backlog, |backlog| {
            backlog.queues.is_empty() && !backlog.is_dropped && backlog.outage.is_none()
        });
        if backlog.is_dropped && (backlog.queues.is_empty() || backlog.outage.is_some()) {
            return false;
        }
        drop(backlog);
        std::thread::sleep(GATHER);
        let mut backlog = self.backlog.lock();
        self.woken.wait_while_until(&mut backlog, |backlog| !backlog.is_urgent, next_round);
        backlog.is_urgent = false;
        true
    }

    /// Puts the round's tasks back, and returns when another round is worth trying. One that succeeds ends the outage.
    fn wait_out(&self, FailedRound { cause, unwritten, sled_failed }: FailedRound, is_known: bool) {
        if !is_known {
            tracing::error!("nothing can be saved, so runs wait in memory: {cause}");
        }
        let mut backlog = self.backlog.lock();
        for (queue, task) in unwritten.into_iter().rev() {
            backlog.queues.entry(queue).or_default().push_front(task);
        }
        for tasks in backlog.queues.values_mut() {
            for task in std::mem::take(tasks) {
                match task {
                    Task::Alone(work) => work(Err(cause.clone()))(Ok(())),
                    batched => tasks.push_back(batched),
                }
            }
        }
        backlog.queues.retain(|_, tasks| !tasks.is_empty());
        drop(backlog);
        while !self.backlog.lock().is_dropped {
            std::thread::sleep(RETRY_EVERY);
            match if sled_failed { self.db.reopen() } else { self.db.folder.try_writing().map_err(Into::into) } {
                Ok(()) => return,
                Err(error) => self.backlog.lock().outage = Some(as_store_error(&error)),
            }
        }
    }
}

fn as_store_error(error: &anyhow::Error) -> StoreError {
    error.downcast_ref().cloned().unwrap_or_else(|| StoreError::Unwritable(format!("{error:#}")))
}

/// A round that the disk did not take.
struct FailedRound {
    cause: StoreError,
    unwritten: Vec<(QueueName, Task)>,
    /// Otherwise sled was not given the write, or only failed to read, and need not be reopened.
    sled_failed: bool,
}

struct Round<'a> {
    batch: Change<'a>,
    batched: Vec<(QueueName, WriteInto, Done)>,
    alone: Vec<Done>,
    failure: Option<StoreError>,
}

impl<'a> Round<'a> {
    fn new(db: &'a Db) -> Self {
        Self { batch: db.change(), batched: Vec::new(), alone: Vec::new(), failure: None }
    }

    fn take(&mut self, queue: QueueName, task: Task) {
        match task {
            Task::Batched { write, done } => {
                match write(&mut self.batch).map_err(anyhow::Error::downcast::<StoreError>) {
                    Ok(()) => {}
                    Err(Ok(failure)) => self.failure = Some(failure),
                    // The fault is the task's own, so another try would not help.
                    Err(Err(error)) => return done(Err(error)),
                }
                self.batched.push((queue, write, done));
                if self.batch.bytes > FULL_BATCH_BYTES {
                    self.apply_batch();
                }
            }
            Task::Alone(work) => {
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

    fn finish(mut self) -> Option<FailedRound> {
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
            self.batched.into_iter().map(|(queue, write, done)| (queue, Task::Batched { write, done })).collect();
        Some(FailedRound { cause, unwritten, sled_failed })
    }
}
