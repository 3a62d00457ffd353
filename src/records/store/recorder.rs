//! Writes a live run to the store as it goes.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Store;
use super::compression::compress;
use super::open_run::{OpenRun, TapeReader, read_tape};
use super::tables::Head;
use super::writer::log_failure;
use crate::clock::now_ms;
use crate::fair::account_of;
use crate::records::tape::interrupted_result;
use crate::records::{Header, Tape, new_id};
use crate::sim::{Map, Output, RunResult, Second};

/// A busy run is compressed before its two seconds are up, to keep a session small.
const MAX_PENDING_BYTES: usize = 32 << 10;
/// What a task in the writer's queue takes besides its part of the tape.
const TASK_BYTES: usize = 500;
/// How often a run that waits to be saved asks whether the disk has failed.
const ASK_EVERY: Duration = Duration::from_millis(100);

/// Dropping an open recorder seals its run as `interrupted`.
pub struct Recorder {
    store: Arc<Store>,
    map: Arc<dyn Map>,
    header: Header,
    owner: Option<String>,
    tape: Tape,
    /// Compressed, and not yet handed to the writer. An unopened fork keeps all of its history here.
    frames: Vec<u8>,
    handed_bytes: u64,
    last_second: Option<Second>,
    run: Option<Arc<OpenRun>>,
}

impl Recorder {
    pub fn new(store: Arc<Store>, map: Arc<dyn Map>, header: Header, owner: Option<String>) -> Self {
        let (tape, frames) = Default::default();
        Self { store, map, header, owner, tape, frames, handed_bytes: 0, last_second: None, run: None }
    }

    /// Nothing reaches the store until this is called.
    pub fn open(&mut self) {
        if self.run.is_none() {
            let header = Header { started_at_ms: now_ms(), ..self.header.clone() };
            self.tape.add_header(&header);
            let (head, account) =
                (Head::new(&header, self.owner.clone()).into(), account_of(self.owner.as_deref()).into());
            let (id, map, tape) = (new_id(), self.map.clone(), Default::default());
            let run = Arc::new(OpenRun { id, header, map, account, head, tape });
            self.store.open_runs.lock().insert(run.id.clone(), run.clone());
            self.run = Some(run);
        }
    }

    pub fn is_open(&self) -> bool {
        self.run.is_some()
    }

    pub fn is_full(&self) -> bool {
        self.tape.is_full()
    }

    /// Why this run is only in memory for now, if it is.
    pub fn outage(&self) -> Option<String> {
        self.run.as_ref().and_then(|_| self.store.writer.outage()).map(|outage| outage.to_string())
    }

    /// Whether the run's account has filled its share of the writer's queue. Its world must stand still until it has not.
    pub fn must_wait(&self) -> bool {
        !self.store.has_room(account_of(self.owner.as_deref()))
    }

    pub fn add(&mut self, output: &Output) {
        self.tape.add(output);
        if let Output::Second(second) = output {
            self.last_second = Some(Second::clone(second));
        }
        if !self.is_open() && self.tape.pending_bytes() > 4 * MAX_PENDING_BYTES {
            self.compress_pending();
        }
    }

    /// The same as `add`, for a decision that is already written as JSON.
    pub fn add_decision(&mut self, text: &str) {
        self.tape.add_decision(text);
    }

    fn compress_pending(&mut self) {
        if self.tape.pending_bytes() > 0 {
            self.frames.extend(compress(&self.tape.take()));
        }
    }

    /// What is stored may be all that a kill leaves, so call this only after all that one input or step put out.
    pub fn write_if_large(&mut self) {
        if self.tape.pending_bytes() > MAX_PENDING_BYTES {
            self.write();
        }
    }

    pub fn write(&mut self) {
        if self.is_open() && (self.tape.pending_bytes() > 0 || !self.frames.is_empty()) {
            self.hand_over(None, log_failure);
        }
    }

    /// Queues all that is new. With a result, that seals the run.
    fn hand_over(&mut self, result: Option<RunResult>, done: impl FnOnce(Result<()>) + Send + 'static) {
        self.compress_pending();
        let Some(run) = self.run.clone() else { return };
        let (part, offset, is_last) =
            (Bytes::from(std::mem::take(&mut self.frames)), self.handed_bytes, result.is_some());
        self.handed_bytes += part.len() as u64;
        let mut parts = run.tape.lock();
        parts.unstored.push_back(part.clone());
        parts.has_ended = is_last;
        drop(parts);
        let account = run.account.clone();
        let claim = self.store.queued_tapes.charge(&account, (part.len() + TASK_BYTES) as u64);
        let (stored, open_runs) = (run.clone(), self.store.open_runs.clone());
        let done = move |outcome| {
            stored.note_part_stored();
            if is_last {
                open_runs.lock().remove(&stored.id);
            }
            drop(claim);
            done(outcome);
        };
        self.store.writer.soon(Some(account), move |change| run.write(change, offset, &part, result.as_ref()), done);
    }

    /// Gives the record's id once it is on disk, however long that takes behind its account's other runs. While the
    /// disk takes no writes, it gives the cause at once, and the record is saved later.
    pub fn seal(mut self, result: RunResult) -> impl Future<Output = (String, Result<()>)> + use<> {
        self.open();
        let (done, mut outcome) = oneshot::channel();
        self.hand_over(Some(result), |saved| drop(done.send(saved)));
        let (id, store) = (self.run.take().expect("it was just opened").id.clone(), self.store.clone());
        async move {
            loop {
                match (timeout(ASK_EVERY, &mut outcome).await, store.writer.outage()) {
                    (Ok(saved), _) => return (id, saved.unwrap_or_else(|_| Err(anyhow!("the writer has stopped")))),
                    (Err(_), Some(outage)) => return (id, Err(outage.into())),
                    (Err(_), None) => {}
                }
            }
        }
    }

    /// The memory that the tape takes in the session. What waits for the writer is counted in its queue.
    pub fn held_bytes(&self) -> usize {
        self.frames.capacity() + self.tape.pending_bytes()
    }

    /// The whole tape up to this moment, wherever its parts are. The rule of `write_if_large` holds here too.
    pub fn tape_so_far(&mut self) -> TapeReader {
        self.compress_pending();
        self.write();
        match &self.run {
            Some(run) => run.tape_so_far(&self.store.db),
            None if self.frames.is_empty() => Box::new(std::io::empty()),
            None => read_tape(&self.store.db, "", 0, self.frames.clone()),
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if self.is_open() {
            self.hand_over(Some(interrupted_result(&self.header, self.last_second.as_ref())), log_failure);
        }
    }
}
