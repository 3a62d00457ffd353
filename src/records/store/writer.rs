//! The one thread that writes. sled's writes can block for a long time, which must never hold up a session.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tokio::sync::oneshot;

use super::Db;

const MAX_QUEUED_BYTES: usize = 64 << 20;
/// Jobs that come within this time share one wake-up and one flush.
const GATHER: Duration = Duration::from_millis(20);
const MAX_ROUND: Duration = Duration::from_millis(100);

type AfterFlush = Box<dyn FnOnce(&sled::Result<usize>) + Send>;
type Work = Box<dyn FnOnce(&Db) -> Option<AfterFlush> + Send>;

pub struct Writer {
    queue: mpsc::Sender<(usize, Work)>,
    queued_bytes: Arc<AtomicUsize>,
}

impl Writer {
    pub fn start(db: Arc<Db>) -> Result<Self> {
        let (queue, jobs) = mpsc::channel::<(usize, Work)>();
        let queued_bytes = Arc::new(AtomicUsize::new(0));
        let counter = queued_bytes.clone();
        std::thread::Builder::new().name("record-writer".into()).spawn(move || {
            while let Ok(first) = jobs.recv() {
                std::thread::sleep(GATHER);
                let (began, mut waiting) = (Instant::now(), Vec::new());
                for (bytes, work) in [first].into_iter().chain(jobs.try_iter()) {
                    waiting.extend(work(&db));
                    counter.fetch_sub(bytes, Relaxed);
                    if began.elapsed() > MAX_ROUND && !waiting.is_empty() {
                        break;
                    }
                }
                if !waiting.is_empty() {
                    let flushed = db.tree.flush();
                    waiting.into_iter().for_each(|after| after(&flushed));
                }
            }
        })?;
        Ok(Self { queue, queued_bytes })
    }

    pub fn queued_bytes(&self) -> usize {
        self.queued_bytes.load(Relaxed)
    }

    pub fn is_behind(&self) -> bool {
        self.queued_bytes() > MAX_QUEUED_BYTES
    }

    fn submit(&self, bytes: usize, work: Work) {
        self.queued_bytes.fetch_add(bytes, Relaxed);
        // If the thread is gone, dropping the job tells whoever waits for it.
        let _ = self.queue.send((bytes, work));
    }

    /// Callers with any bulk to write check `is_behind` first.
    pub fn soon(&self, bytes: usize, work: impl FnOnce(&Db) -> Result<()> + Send + 'static) {
        let logged = move |db: &Db| {
            if let Err(error) = work(db) {
                tracing::error!("cannot write to the database: {error:#}");
            }
            None
        };
        self.submit(bytes, Box::new(logged));
    }

    /// Queues the work at once. The future gives its outcome after a flush.
    pub fn durably<T: Send + 'static, W: FnOnce(&Db) -> Result<T> + Send + 'static>(
        &self,
        work: W,
    ) -> impl Future<Output = Result<T>> + use<T, W> {
        let (done, outcome) = oneshot::channel();
        let job = move |db: &Db| {
            let worked = work(db);
            let after = move |flushed: &sled::Result<usize>| {
                let _ = done.send(flushed.clone().map_err(anyhow::Error::from).and(worked));
            };
            Some(Box::new(after) as AfterFlush)
        };
        self.submit(0, Box::new(job));
        async { outcome.await.map_err(|_| anyhow!("the writer has stopped"))? }
    }

    pub async fn catch_up(&self) {
        let (done, caught_up) = oneshot::channel::<()>();
        self.soon(0, move |_| {
            drop(done);
            Ok(())
        });
        let _ = caught_up.await;
    }
}
