//! Works through a plan: the controls on every core, and beside them models on threads that mostly wait.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::journal::Journal;
use super::plan::{Plan, Shard, Slot};
use super::trial::{self, Row, Standing};
use crate::brain::{Brains, Budget};

/// After this many failed runs in a row, a model is taken to be down.
const MAX_ERRORS_IN_A_ROW: u32 = 10;

pub struct Runner<'a> {
    pub plan: &'a Plan,
    pub shard: Shard,
    pub brains: &'a Brains,
    pub budget: Arc<Budget>,
    /// How many model runs are under way at once.
    pub model_jobs: usize,
    /// Set it to stop. Runs under way are saved as far as they got.
    pub stop: &'a watch::Sender<bool>,
    pub on_run: &'a (dyn Fn() + Sync),
}

struct Shared<'a> {
    journal: &'a mut Journal,
    /// By model. None of its runs starts once this is at the limit.
    errors_in_a_row: BTreeMap<String, u32>,
}

type Queue<'a> = Mutex<Box<dyn Iterator<Item = Slot> + Send + 'a>>;

impl Runner<'_> {
    pub fn run(&self, journal: &mut Journal) -> Result<()> {
        let (plan, shared) = (self.plan, Mutex::new(Shared { journal, errors_in_a_row: BTreeMap::new() }));
        let queue = |models: bool| -> Queue {
            let slots = plan.slots(self.shard).filter(move |slot| plan.contenders[slot.contender].is_model() == models);
            Mutex::new(Box::new(slots))
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let lanes = [(queue(false), cores), (queue(true), self.model_jobs)];
        thread::scope(|scope| {
            let queues = lanes.iter().flat_map(|(queue, threads)| std::iter::repeat_n(queue, *threads));
            let work = |queue| {
                let outcome = actix::System::new().block_on(self.work(queue, &shared));
                outcome.inspect_err(|_| self.stop.send_modify(|stop| *stop = true))
            };
            let workers: Vec<_> = queues.map(|queue| scope.spawn(move || work(queue))).collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    async fn work(&self, queue: &Queue<'_>, shared: &Mutex<Shared<'_>>) -> Result<()> {
        let mut stop = self.stop.subscribe();
        while !*stop.borrow() {
            let Some(slot) = queue.lock().next() else { break };
            let brain = &self.plan.contenders[slot.contender].brain.name;
            let earlier = {
                let mut shared = shared.lock();
                if shared.errors_in_a_row.get(brain) == Some(&MAX_ERRORS_IN_A_ROW)
                    || shared.journal.is_finished(slot)?
                {
                    continue;
                }
                shared.journal.row(slot)?
            };
            let interrupt = stop.wait_for(|&stop| stop);
            let row = trial::run(self.plan, slot, (self.brains, &self.budget), earlier.as_ref(), interrupt).await?;
            shared.lock().keep(brain, &row)?;
            (self.on_run)();
        }
        Ok(())
    }
}

impl Shared<'_> {
    fn keep(&mut self, brain: &str, row: &Row) -> Result<()> {
        let errors = self.errors_in_a_row.entry(brain.into()).or_default();
        let will_last = !row.standing.is_finished() && row.error.as_ref().is_some_and(|(kind, _)| kind.is_lasting());
        *errors = match row.standing {
            _ if will_last || *errors == MAX_ERRORS_IN_A_ROW => MAX_ERRORS_IN_A_ROW,
            Standing::ModelError => *errors + 1,
            _ => 0,
        };
        self.journal.add(row)
    }
}
