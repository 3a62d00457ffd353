//! How much worse a pick was than the best move on offer.
//!
//! Each move is followed by Rules for the world's look-ahead. The unit is a hundredth of the whole task, and a move
//! that loses the run costs 100 more.

use rand::seq::IteratorRandom;
use schemars::JsonSchema;
use serde::Serialize;

use super::history::{History, offered};
use crate::brain::Foresight;
use crate::sim::{Stepper, rounded, seeded_rng};

/// Of a long run, this many picks are held against Rules' to find those worth a closer look.
const MAX_SCREENED: usize = 300;
const MAX_WEIGHED: usize = 20;
const MAX_COSTLY: usize = 5;

#[derive(Debug, Serialize, JsonSchema)]
pub struct CostlyPick {
    pub seq: u32,
    pub at_s: f64,
    pub choice: String,
    pub best: String,
    pub regret: f64,
}

fn worth(stepper: &Stepper, choice: &str) -> f64 {
    let (run, world) = (stepper.run(), stepper.run().world());
    let prospect = Foresight::try_move(stepper, choice, run.tick() + world.lookahead_s * world.steps_per_second);
    100.0 * (prospect.progress - prospect.shortfall - f64::from(prospect.is_lost))
}

/// `None` for a pick by hand among other moves than the open question had.
fn weigh(history: &History, index: usize) -> Option<CostlyPick> {
    let (pick, stepper) = (&history.picks[index], history.before(index));
    let worths: Vec<_> = offered(&stepper).into_iter().map(|choice| (choice, worth(&stepper, choice))).collect();
    let (own, best) =
        (worths.iter().find(|(choice, _)| *choice == pick.choice)?, worths.iter().min_by(|a, b| b.1.total_cmp(&a.1))?);
    let at_s = history.last.world().seconds(pick.asked_tick);
    Some(CostlyPick {
        seq: pick.seq,
        at_s,
        choice: pick.choice.clone(),
        best: best.0.into(),
        regret: rounded(best.1 - own.1),
    })
}

fn free_picks(history: &History) -> impl Iterator<Item = usize> + Clone {
    (0..history.picks.len()).filter(|&index| history.picks[index].moves_offered > 1)
}

/// The regrets of up to `count` picks, drawn by the run's seed.
pub fn sampled(history: &History, count: usize) -> Vec<f64> {
    let mut rng = seeded_rng(history.last.setup().seed, history.picks.len() as u64);
    free_picks(history)
        .sample(&mut rng, count)
        .into_iter()
        .filter_map(|index| Some(weigh(history, index)?.regret))
        .collect()
}

/// The picks that cost most, the worst first.
pub fn costliest(history: &History, has_time: impl Fn() -> bool) -> Vec<CostlyPick> {
    let stride = free_picks(history).count().div_ceil(MAX_SCREENED).max(1);
    let against_rules = |index: usize| {
        let pick = &history.picks[index];
        let stepper = (pick.choice != pick.rules_choice).then(|| history.before(index))?;
        let is_offered = |choice: &str| offered(&stepper).contains(&choice);
        (is_offered(&pick.choice) && is_offered(&pick.rules_choice))
            .then(|| worth(&stepper, &pick.rules_choice) - worth(&stepper, &pick.choice))
    };
    let screened = free_picks(history).step_by(stride).take_while(|_| has_time());
    let mut suspects: Vec<_> = screened.map(|index| (index, against_rules(index).unwrap_or_default())).collect();
    suspects.sort_by(|a, b| b.1.total_cmp(&a.1));
    let weighed = suspects
        .into_iter()
        .take(MAX_WEIGHED)
        .take_while(|_| has_time())
        .filter_map(|(index, _)| weigh(history, index));
    let mut costly: Vec<_> = weighed.filter(|pick| pick.regret > 0.0).collect();
    costly.sort_by(|a, b| b.regret.total_cmp(&a.regret));
    costly.truncate(MAX_COSTLY);
    costly
}
