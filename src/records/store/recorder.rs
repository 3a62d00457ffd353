//! Writes a live run to the store as it goes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use tokio::sync::oneshot;

use super::Store;
use super::compression::compress;
use super::db::{Change, Db, Table};
use super::runs::Head;
use super::writer::{awaited, log_failure};
use crate::clock::now_ms;
use crate::records::{Header, Record, Summary, Tape, new_id};
use crate::sim::{Map, Output, RunResult, TimedInput};

/// A busy run is written before its two seconds are up, to keep a session small.
const MAX_PENDING_BYTES: usize = 32 << 10;
const MAX_UNSAVED_RUNS: usize = 1000;
const MAX_UNSAVED_BYTES: usize = 256 << 20;
/// A disk that takes longer than this counts as failed, so that the tab gets its ending.
const SEAL_DEADLINE: Duration = Duration::from_secs(10);

/// What the writer's thread needs of a run, and what it has done with it.
struct Target {
    id: String,
    header: Header,
    owner: Option<String>,
    map: Arc<dyn Map>,
    stored_bytes: AtomicU64,
    /// Once a piece is lost, no later one is written, so what is stored is always a prefix.
    failed: AtomicBool,
}

impl Target {
    fn append<'a>(&self, db: &'a Db, tape: &[u8]) -> Result<Change<'a>> {
        ensure!(!self.failed.load(Relaxed), "an earlier part of the run was not written");
        let (mut change, compressed) = (db.change(), compress(tape)?);
        let offset = self.stored_bytes.fetch_add(compressed.len() as u64, Relaxed);
        if offset == 0 {
            db.open_run(&mut change, &self.id, &Head::new(&self.header, self.owner.clone()), self.map.source())?;
        }
        change.put_pieces(Table::Tape, &self.id, offset, &compressed);
        Ok(change)
    }

    fn finish<'a>(&self, db: &'a Db, tape: &[u8], result: RunResult) -> Result<Change<'a>> {
        let (mut change, bytes) = (self.append(db, tape)?, self.stored_bytes.load(Relaxed));
        db.seal_run(&mut change, &Summary::new(&self.id, &self.header, self.owner.clone(), result, bytes))?;
        Ok(change)
    }
}

/// Dropping an open recorder seals its run as `interrupted`.
pub struct Recorder {
    store: Arc<Store>,
    map: Arc<dyn Map>,
    header: Header,
    owner: Option<String>,
    tape: Tape,
    /// Enough to make the whole record again, should the store fail.
    inputs: Vec<TimedInput>,
    target: Option<Arc<Target>>,
}

impl Recorder {
    pub fn new(store: Arc<Store>, map: Arc<dyn Map>, header: Header, owner: Option<String>) -> Self {
        Self { store, map, header, owner, tape: Tape::default(), inputs: Vec::new(), target: None }
    }

    /// Nothing reaches the store until this is called.
    pub fn open(&mut self) {
        if self.target.is_none() {
            let header = Header { started_at_ms: now_ms(), ..self.header.clone() };
            self.tape.add_header(&header);
            let (owner, map, (stored_bytes, failed)) = (self.owner.clone(), self.map.clone(), Default::default());
            self.target = Some(Arc::new(Target { id: new_id(), header, owner, map, stored_bytes, failed }));
        }
    }

    pub fn is_open(&self) -> bool {
        self.target.is_some()
    }

    pub fn is_full(&self) -> bool {
        self.tape.is_full()
    }

    pub fn has_failed(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.failed.load(Relaxed))
    }

    pub fn add(&mut self, output: &Output) {
        self.tape.add(output);
        if let Output::Accepted(input) = output {
            self.inputs.push(input.clone());
        }
    }

    /// The same as `add`, for a decision that is already written as JSON.
    pub fn add_decision(&mut self, text: &str) {
        self.tape.add_decision(text);
    }

    /// A tape may be cut only after all that one input or step put out.
    pub fn write_if_large(&mut self) {
        if self.tape.pending_bytes() > MAX_PENDING_BYTES {
            self.write();
        }
    }

    pub fn write(&mut self) {
        let Some(target) = self.target.clone().filter(|_| self.tape.pending_bytes() > 0) else { return };
        let tape = self.tape.take();
        if self.store.writer.is_behind() || self.has_failed() {
            return target.failed.store(true, Relaxed);
        }
        let written = target.clone();
        let done = move |outcome: Result<()>| log_failure(outcome.inspect_err(|_| written.failed.store(true, Relaxed)));
        self.store.writer.soon(tape.capacity(), move |db| target.append(db, &tape), done);
    }

    /// Gives the record's id once it is on disk, or once it is known that it will not be, with the cause.
    pub fn seal(mut self, result: RunResult) -> impl Future<Output = (String, Result<()>)> + use<> {
        self.open();
        let bytes = self.tape.total_bytes();
        let (target, tape) = (self.target.take().expect("it was just opened"), self.tape.take());
        let (store, inputs, written) = (self.store.clone(), std::mem::take(&mut self.inputs), target.clone());
        let sealed = (!store.writer.is_behind()).then(|| {
            let (done, outcome) = oneshot::channel();
            store.writer.soon(tape.len(), move |db| written.finish(db, &tape, result), |saved| drop(done.send(saved)));
            awaited(outcome)
        });
        async move {
            let in_time = match sealed {
                Some(sealed) => tokio::time::timeout(SEAL_DEADLINE, sealed).await.ok(),
                None => None,
            };
            let saved = in_time.unwrap_or_else(|| Err(anyhow!("the disk is not keeping up")));
            if saved.is_err() {
                let (id, owner) = (target.id.clone(), target.owner.clone());
                store.keep_unsaved(Unsaved { id, owner, target: target.clone(), inputs, bytes });
            }
            (target.id.clone(), saved)
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.write();
        if let Some(target) = self.target.take() {
            drop(self.store.writer.durably(move |db| db.seal_as_stored(&target.id)));
        }
    }
}

/// A run that the store could not take, kept in memory so that it can still be exported.
pub struct Unsaved {
    pub id: String,
    pub owner: Option<String>,
    target: Arc<Target>,
    inputs: Vec<TimedInput>,
    /// Of its whole tape, which is more than it holds.
    bytes: usize,
}

impl Unsaved {
    pub fn regenerate(&self) -> Result<Record> {
        let Target { header, map, .. } = &*self.target;
        let (mut run, mut outputs, mut tape) = (map.episode(header.setup.clone(), true)?, Vec::new(), Tape::default());
        for TimedInput { tick, input } in &self.inputs {
            while run.tick() < *tick && run.step(&mut outputs) {}
            run.feed(input.clone(), &mut outputs)?;
            outputs.drain(..).for_each(|output| tape.add(&output));
        }
        while run.step(&mut outputs) {}
        outputs.iter().for_each(|output| tape.add(output));
        tape.add_header(header);
        Ok(Record::from_tape(&self.id, &tape.take(), &map.source().bytes)?)
    }
}

impl Store {
    fn keep_unsaved(&self, run: Unsaved) {
        let mut unsaved = self.unsaved.lock();
        unsaved.push_back(run.into());
        while unsaved.len() > MAX_UNSAVED_RUNS || unsaved.iter().map(|run| run.bytes).sum::<usize>() > MAX_UNSAVED_BYTES
        {
            unsaved.pop_front();
        }
    }
}
