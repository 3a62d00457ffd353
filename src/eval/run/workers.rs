//! Works through a plan on two sets of threads: one for the controls, and one for the models.

use std::collections::{BTreeMap, VecDeque};
use std::thread;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::runner::{Go, Runner};
use crate::eval::journal::{Journal, Row, Standing};
use crate::eval::suite::{Plan, RunId, Shard};

/// After this many runs in a row with no answer at all, a model is taken to be down.
const MAX_SILENT_RUNS: u32 = 10;

pub struct Workers<'a> {
    pub plan: &'a Plan,
    pub runner: &'a Runner<'a>,
    /// Called with the journal as each run ends.
    pub on_run: &'a (dyn Fn(&mut Journal) + Sync),
}

struct Queue<'a> {
    fresh: Box<dyn Iterator<Item = RunId> + Send + 'a>,
    /// Runs that ended on a model's error. They wait until the rest are done, so that a short outage fails none.
    second_goes: VecDeque<RunId>,
}

struct Shared<'a> {
    journal: &'a mut Journal,
    /// By model. None of its runs starts once this is at the limit.
    silent_runs: BTreeMap<String, u32>,
}

impl Workers<'_> {
    /// `threads` are for the controls and for the models.
    pub fn run(&self, shard: Shard, threads: [usize; 2], journal: &mut Journal) -> Result<()> {
        let (plan, shared) = (self.plan, Mutex::new(Shared { journal, silent_runs: BTreeMap::new() }));
        let queues = [false, true].map(|of_models| {
            let fresh = Box::new(plan.runs(shard).filter(move |id| plan.brains[id.brain].is_model() == of_models));
            Mutex::new(Queue { fresh, second_goes: VecDeque::new() })
        });
        let work = |queue| {
            let outcome = actix::System::new().block_on(self.work(queue, &shared));
            outcome.inspect_err(|_| self.runner.stop.send_modify(|stop| *stop = true))
        };
        thread::scope(|scope| {
            let queues = queues.iter().zip(threads).flat_map(|(queue, threads)| std::iter::repeat_n(queue, threads));
            let workers: Vec<_> = queues.map(|queue| scope.spawn(move || work(queue))).collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    async fn work(&self, queue: &Mutex<Queue<'_>>, shared: &Mutex<Shared<'_>>) -> Result<()> {
        while !self.runner.is_stopped() {
            let Some(id) = queue.lock().next() else { break };
            let model = &self.plan.brains[id.brain].brain.name;
            let earlier = {
                let mut shared = shared.lock();
                if shared.silent_runs.get(model) == Some(&MAX_SILENT_RUNS) || shared.journal.is_final(id)? {
                    continue;
                }
                shared.journal.row(id)?
            };
            let go = self.go(id, earlier).await.with_context(|| self.plan.describe(id))?;
            shared.lock().keep(model, &go)?;
            if go.is_worth_another() {
                queue.lock().second_goes.push_back(id);
            } else {
                (self.on_run)(shared.lock().journal);
            }
        }
        Ok(())
    }

    async fn go(&self, id: RunId, earlier: Option<Row>) -> Result<Go> {
        let brain = self.plan.brains[id.brain].brain.clone();
        let mut go = self.runner.go(id.number, &self.plan.scenario(id)?, brain, earlier).await?;
        go.row.look_back(self.plan, id, &go.inputs)?;
        Ok(go)
    }
}

impl Queue<'_> {
    fn next(&mut self) -> Option<RunId> {
        self.fresh.next().or_else(|| self.second_goes.pop_front())
    }
}

impl Shared<'_> {
    fn keep(&mut self, model: &str, go: &Go) -> Result<()> {
        let silent_runs = self.silent_runs.entry(model.into()).or_default();
        if go.will_last() || *silent_runs == MAX_SILENT_RUNS {
            *silent_runs = MAX_SILENT_RUNS;
        } else if !go.row.evidence.models.is_empty() {
            *silent_runs = 0;
        } else if go.row.standing == Standing::ModelError && !go.is_stuck {
            *silent_runs += 1;
        }
        self.journal.add(&go.row)
    }
}
