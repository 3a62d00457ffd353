//! Runs the gates on brains whose true rates are known, and counts how often they are wrong.
//!
//! `SUITES=20000 cargo test --release gate_simulation -- --nocapture` prints the counts.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::contest::{Contest, Gate, Mark};
use crate::eval::suite::DEFAULT_MARGIN;
use crate::sim::seeded_rng;

const SEEDS: [usize; 3] = [5, 20, 100];

#[derive(Clone, Copy, Debug)]
struct Brain {
    success_rate: f64,
    failure_score: f64,
    /// How often a success scores nothing.
    blank_rate: f64,
    mean_seconds: f64,
}

const PERFECT: Brain = Brain { success_rate: 1.0, failure_score: 40.0, blank_rate: 0.0, mean_seconds: 30.0 };

impl Brain {
    fn succeeding(success_rate: f64) -> Self {
        Self { success_rate, ..PERFECT }
    }

    fn run(self, dice: &mut ChaCha8Rng) -> Mark {
        let success = dice.random_bool(self.success_rate);
        let score = if success { 100.0 * f64::from(!dice.random_bool(self.blank_rate)) } else { self.failure_score };
        Mark { success, score, seconds: self.mean_seconds * dice.random_range(0.8..1.2) }
    }
}

/// At each number of seeds, the shares of suites in which `model` passes `not worse than` and `better than`.
fn pass_rates(case: &str, model: Brain, other: Brain) -> [[f64; 3]; 2] {
    let suites = std::env::var("SUITES").map_or(300, |suites| suites.parse().unwrap());
    let (mut dice, mut passes) = (seeded_rng(18, 0), [[0.0; 3]; 2]);
    for _ in 0..suites {
        let mut contest = Contest::default();
        for (column, seeds) in SEEDS.into_iter().enumerate() {
            (contest.pairs() as usize..seeds)
                .for_each(|_| contest.add_trial(&[[model, other].map(|b| b.run(&mut dice))]));
            passes[0][column] += f64::from(contest.not_worse_than(DEFAULT_MARGIN).0 == Gate::Met);
            passes[1][column] += f64::from(contest.better_than() == Gate::Met);
        }
    }
    let rates = passes.map(|row| row.map(|passes| passes / f64::from(suites)));
    println!("{case}: not worse {:.3?}, better {:.3?}", rates[0], rates[1]);
    rates
}

#[test]
fn a_model_that_is_worse_by_more_than_the_margin_passes_at_most_one_suite_in_twenty() {
    let past_margin = DEFAULT_MARGIN + 0.001;
    let in_success = [1.0, 0.9, 0.6].map(|rate| {
        // Its score hides its failures, so that only the test of success can catch it.
        let [model, other] =
            [rate - past_margin, rate].map(|rate| Brain { failure_score: 100.0, ..Brain::succeeding(rate) });
        (format!("success below {rate}"), model, other)
    });
    let in_others = [
        ("score".into(), Brain { blank_rate: past_margin, ..PERFECT }, PERFECT),
        ("time".into(), Brain { mean_seconds: 30.0 * (1.0 + past_margin), ..PERFECT }, PERFECT),
    ];
    for (case, model, other) in in_success.into_iter().chain(in_others) {
        let [not_worse, _] = pass_rates(&format!("worse in {case}"), model, other);
        assert!(not_worse.iter().all(|&rate| rate <= 0.05), "{case}: {not_worse:?}");
    }
}

#[test]
fn an_equal_model_is_called_better_in_at_most_one_suite_in_twenty_and_passes_at_100_seeds() {
    for (rate, least_power) in [(1.0, 0.99), (0.98, 0.9), (0.9, 0.5), (0.5, 0.15)] {
        let brain = Brain::succeeding(rate);
        let [not_worse, better] = pass_rates(&format!("equal at {rate}"), brain, brain);
        assert!(better.iter().all(|&rate| rate <= 0.05), "{rate}: {better:?}");
        assert!(not_worse[2] >= least_power, "{rate}: {not_worse:?}");
    }
}

#[test]
fn a_model_that_is_30_points_better_is_called_so_at_100_seeds() {
    let [_, better] = pass_rates("0.9 against 0.6", Brain::succeeding(0.9), Brain::succeeding(0.6));
    assert!(better[2] >= 0.99, "{better:?}");
}
