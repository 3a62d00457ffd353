//! The one thread that writes. sled's writes can block for a long time, which must never hold up a session.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use super::Db;
use super::db::Change;

const MAX_QUEUED_BYTES: usize = 64 << 20;
/// A round's jobs share a batch and a flush. Each batch and flush wakes all of sled's threads, so rounds are kept apart.
const ROUND_EVERY: Duration = Duration::from_millis(200);
/// Even a job that hurries waits this long for others.
const GATHER: Duration = Duration::from_millis(20);
const MAX_ROUND: Duration = Duration::from_millis(100);
/// With this much to write, there is nothing to gain by waiting for more.
const FULL_BATCH_BYTES: usize = 2 << 20;

/// Told whether the job's writes are on disk.
type Done = Box<dyn FnOnce(Result<()>) + Send>;
type Prepare = Box<dyn FnOnce(&Db) -> Result<Change<'_>> + Send>;

enum Job {
    /// It may not see the jobs before it, as they are written together.
    Shared { bytes: usize, prepare: Prepare, done: Done },
    /// It sees all that came before it.
    Alone(Box<dyn FnOnce(&Db) -> Done + Send>),
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    hurries: Mutex<bool>,
    hurried: Condvar,
}

impl Backlog {
    fn hurry(&self) {
        *self.hurries.lock() = true;
        self.hurried.notify_one();
    }

    /// Or until a job hurries.
    fn wait_until(&self, time: Instant) {
        let mut hurries = self.hurries.lock();
        self.hurried.wait_while_until(&mut hurries, |hurries| !*hurries, time);
        *hurries = false;
    }
}

pub struct Writer {
    queue: mpsc::Sender<Job>,
    backlog: Arc<Backlog>,
}

impl Writer {
    pub fn start(db: Arc<Db>) -> Result<Self> {
        let ((queue, jobs), backlog) = (mpsc::channel(), Arc::<Backlog>::default());
        let writer = Self { queue, backlog: backlog.clone() };
        std::thread::Builder::new().name("record-writer".into()).spawn(move || {
            let mut next_round = Instant::now();
            while let Ok(first) = jobs.recv() {
                std::thread::sleep(GATHER);
                backlog.wait_until(next_round);
                let (began, mut round) = (Instant::now(), Round::new(&db));
                next_round = began + ROUND_EVERY;
                for job in [first].into_iter().chain(jobs.try_iter()) {
                    round.take(job, &backlog);
                    if began.elapsed() > MAX_ROUND {
                        next_round = began;
                        break;
                    }
                }
                round.finish();
            }
        })?;
        Ok(writer)
    }

    pub fn queued_bytes(&self) -> usize {
        self.backlog.bytes.load(Relaxed)
    }

    pub fn is_behind(&self) -> bool {
        self.queued_bytes() > MAX_QUEUED_BYTES
    }

    /// For a change that does not depend on those just before it. Callers with any bulk check `is_behind` first.
    pub fn soon(
        &self,
        bytes: usize,
        prepare: impl FnOnce(&Db) -> Result<Change<'_>> + Send + 'static,
        done: impl FnOnce(Result<()>) + Send + 'static,
    ) {
        if self.backlog.bytes.fetch_add(bytes, Relaxed) + bytes > FULL_BATCH_BYTES {
            self.backlog.hurry();
        }
        // If the thread is gone, dropping the job tells whoever waits for it.
        let _ = self.queue.send(Job::Shared { bytes, prepare: Box::new(prepare), done: Box::new(done) });
    }

    /// Queues the work at once. The future gives its outcome after a flush.
    pub fn durably<T: Send + 'static, W: FnOnce(&Db) -> Result<T> + Send + 'static>(
        &self,
        work: W,
    ) -> impl Future<Output = Result<T>> + use<T, W> {
        let (done, outcome) = oneshot::channel();
        let _ = self.queue.send(Job::Alone(Box::new(move |db| {
            let worked = work(db);
            Box::new(move |flushed| drop(done.send(flushed.and(worked))))
        })));
        self.backlog.hurry();
        awaited(outcome)
    }
}

pub async fn awaited<T>(outcome: oneshot::Receiver<Result<T>>) -> Result<T> {
    outcome.await.map_err(|_| anyhow!("the writer has stopped"))?
}

/// For a write that nobody waits for.
pub fn log_failure(written: Result<()>) {
    if let Err(error) = written {
        tracing::error!("cannot write to the database: {error:#}");
    }
}

struct Round<'a> {
    db: &'a Db,
    batch: Change<'a>,
    batch_bytes: usize,
    in_batch: Vec<Done>,
    unflushed: Vec<Done>,
}

impl<'a> Round<'a> {
    fn new(db: &'a Db) -> Self {
        Self { db, batch: db.change(), batch_bytes: 0, in_batch: Vec::new(), unflushed: Vec::new() }
    }

    fn take(&mut self, job: Job, backlog: &Backlog) {
        match job {
            Job::Shared { bytes, prepare, done } => {
                match prepare(self.db) {
                    Ok(change) => {
                        self.batch.append(change);
                        self.in_batch.push(done);
                    }
                    Err(error) => done(Err(error)),
                }
                backlog.bytes.fetch_sub(bytes, Relaxed);
                self.batch_bytes += bytes;
                if self.batch_bytes > FULL_BATCH_BYTES {
                    self.apply_batch();
                }
            }
            Job::Alone(work) => {
                self.apply_batch();
                self.unflushed.push(work(self.db));
            }
        }
    }

    fn apply_batch(&mut self) {
        self.batch_bytes = 0;
        match std::mem::replace(&mut self.batch, self.db.change()).apply() {
            Ok(()) => self.unflushed.append(&mut self.in_batch),
            Err(error) => self.in_batch.drain(..).for_each(|done| done(Err(anyhow!("{error:#}")))),
        }
    }

    fn finish(mut self) {
        self.apply_batch();
        let flushed = self.db.tree.flush().map(drop);
        self.unflushed.into_iter().for_each(|done| done(flushed.clone().map_err(Into::into)));
        // sled leaves its old pages and buffers to be freed two epochs later, and by itself is slow to begin one.
        (0..3).for_each(|_| crossbeam_epoch::pin().flush());
        mimalloc::collect(false);
    }
}
