//! Works through a plan on two sets of threads: one for the controls, and one for the models.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::brain::{Brains, Budget, Spending};
use crate::eval::journal::{Journal, Row, Standing};
use crate::eval::scenario::{Exchange, Player, failure_of, run};
use crate::eval::suite::{Plan, RunId, Shard};
use crate::sim::{FailureKind, RequestCap};
use crate::worlds::world_named;

/// After this many runs in a row with no answer at all, a model is taken to be down.
const MAX_SILENT_RUNS: u32 = 10;

pub struct Workers<'a> {
    pub plan: &'a Plan,
    pub brains: &'a Brains,
    pub budgets: &'a [Arc<Budget>],
    pub stop: &'a watch::Sender<bool>,
    pub on_run: &'a (dyn Fn() + Sync),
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

/// One go at a run.
struct Go {
    row: Row,
    /// It failed at the very question at which the go before it did.
    is_stuck: bool,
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
            outcome.inspect_err(|_| self.stop.send_modify(|stop| *stop = true))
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
        while !*self.stop.borrow() {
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
            if go.row.standing == Standing::ModelError && !go.is_stuck && !go.will_last() {
                queue.lock().second_goes.push_back(id);
            } else {
                (self.on_run)();
            }
        }
        Ok(())
    }

    /// The answers in an `earlier` row are not bought again.
    async fn go(&self, id: RunId, earlier: Option<Row>) -> Result<Go> {
        let scenario = self.plan.scenario(id)?;
        let mut saved = earlier.as_ref().map(Row::exchanges).transpose()?.unwrap_or_default();
        saved.truncate(answers_in(&saved));
        let (saved_answers, saved_requests) = (saved.len(), saved.iter().map(|e| e.len() as u32 - 1).sum());
        let (_, cap) = world_named(&self.plan.world)?.read_settings(&scenario.settings)?;
        let cap = RequestCap { limit: cap.limit.saturating_sub(saved_requests), ..cap };
        let spending = Spending::new(self.budgets.to_vec(), cap);
        let mut player = Player::new(self.plan.brains[id.brain].brain.clone(), self.brains, &spending);
        (player.exchanges, player.stop) = (saved, Some(self.stop.subscribe()));
        let judged = run(&scenario, &mut player, false, |_| {}).await?;

        let mut row = Row::new(id, judged, &player.exchanges)?;
        let failed_before = |row: &Row| matches!(row.standing, Standing::ModelError | Standing::Unanswered);
        let is_stuck = row.standing == Standing::ModelError
            && earlier.as_ref().is_some_and(failed_before)
            && answers_in(&player.exchanges) == saved_answers;
        if is_stuck && row.error.as_ref().is_none_or(|&(kind, _)| is_the_models_own(kind)) {
            row.standing = Standing::Unanswered;
        }
        (row.paid_nano_usd, row.requests) = ((spending.spent_usd() * 1e9).round() as u64, spending.requests());
        row.errors = player.errors;
        if let Some(earlier) = earlier {
            row.paid_nano_usd += earlier.paid_nano_usd;
            row.requests += earlier.requests;
            earlier.errors.into_iter().for_each(|(kind, count)| *row.errors.entry(kind).or_default() += count);
        }
        Ok(Go { row, is_stuck })
    }
}

/// How many questions were answered before the first that was not.
fn answers_in(exchanges: &[Exchange]) -> usize {
    exchanges.iter().take_while(|exchange| failure_of(exchange).is_none()).count()
}

/// False where the question never got to a model, so that the failure says nothing about one.
fn is_the_models_own(kind: FailureKind) -> bool {
    use FailureKind::{Firewall, NotFound, RateLimited, Unreachable};
    !kind.is_lasting() && !matches!(kind, Firewall | NotFound | RateLimited | Unreachable)
}

impl Go {
    fn will_last(&self) -> bool {
        self.row.error.as_ref().is_some_and(|(kind, _)| kind.is_lasting())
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
