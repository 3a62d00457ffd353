//! One go at one run, with its model paid for. Evaluations and hunts share it.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::watch;

use crate::brain::{Brains, Budget, Spending};
use crate::eval::journal::{Row, Standing};
use crate::eval::scenario::{Exchange, Player, failure_of, run};
use crate::sim::{Brain, FailureKind, RequestCap, Scenario, TimedInput};
use crate::worlds::world_named;

#[derive(Clone)]
pub struct Runner<'a> {
    pub brains: &'a Brains,
    /// Each of them pays for every request.
    pub budgets: Vec<Arc<Budget>>,
    /// Whose turn its requests take at a rate limiter.
    pub account: &'a str,
    /// Set it to stop. Runs under way are saved as far as they got.
    pub stop: &'a watch::Sender<bool>,
}

pub struct Go {
    pub row: Row,
    /// It failed at the very question at which the go before it did.
    pub is_stuck: bool,
    pub inputs: Vec<TimedInput>,
    pub closeness: f64,
}

impl Runner<'_> {
    pub fn is_stopped(&self) -> bool {
        *self.stop.borrow()
    }

    /// What the tightest budget has left.
    pub fn left_usd(&self) -> f64 {
        self.budgets.iter().map(|budget| budget.limit_usd() - budget.spent_usd()).fold(f64::INFINITY, f64::min)
    }

    /// The answers in an `earlier` row are not bought again.
    pub async fn go(&self, number: u64, scenario: &Scenario, brain: Brain, earlier: Option<Row>) -> Result<Go> {
        let mut saved = earlier.as_ref().map(Row::exchanges).transpose()?.unwrap_or_default();
        saved.truncate(answers_in(&saved));
        let (saved_answers, saved_requests) = (saved.len(), saved.iter().map(|e| e.len() as u32 - 1).sum());
        let (_, cap) = world_named(scenario.world().name)?.read_settings(&scenario.settings)?;
        let cap = RequestCap { limit: cap.limit.saturating_sub(saved_requests), ..cap };
        let spending = Spending::new(self.budgets.clone(), cap).of_account(self.account);
        let mut player = Player::new(brain, self.brains, &spending);
        (player.exchanges, player.stop) = (saved, Some(self.stop.subscribe()));
        let mut judged = run(scenario, &mut player, false, |_| {}).await?;

        let (inputs, closeness) = (std::mem::take(&mut judged.inputs), judged.closeness);
        let mut row = Row::new(number, judged, &player.exchanges)?;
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
        Ok(Go { row, is_stuck, inputs, closeness })
    }
}

impl Go {
    /// Whether it ended on an error that only a person can mend.
    pub fn will_last(&self) -> bool {
        self.row.error.as_ref().is_some_and(|(kind, _)| kind.is_lasting())
    }

    pub fn is_worth_another(&self) -> bool {
        self.row.standing == Standing::ModelError && !self.is_stuck && !self.will_last()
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
