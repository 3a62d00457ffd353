//! Feeds damaged inputs to each parser, and uses whatever it accepts. Nothing may panic or take long.
//!
//! The tests here damage inputs at random from a seed. `tests/fuzz` runs the same targets with coverage feedback.

#[cfg(feature = "libfuzzer")]
mod guided;
mod targets;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use cpu_time::ThreadTime;
use rand::RngExt;

use super::mutation::mutated;
use super::{Dice, from_env};
use crate::sim::seeded_rng;

const CASES: u64 = 150;
const MAX_CPU_PER_CASE: Duration = Duration::from_secs(10);

/// Takes the index of the sample that the input was made from, and says whether the parser accepted the input.
type Consume = dyn Fn(usize, &[u8], &mut Dice) -> bool;

/// A parser, with valid inputs to start from.
pub struct Target {
    samples: Vec<Vec<u8>>,
    consume: Box<Consume>,
}

impl Target {
    /// Each sample comes with what `consume` needs to try it.
    fn new<T: 'static>(samples: Vec<(T, Vec<u8>)>, consume: impl Fn(&T, &[u8], &mut Dice) -> bool + 'static) -> Self {
        let (contexts, samples): (Vec<T>, _) = samples.into_iter().unzip();
        Self { samples, consume: Box::new(move |sample, input, dice| consume(&contexts[sample], input, dice)) }
    }

    fn fuzz_from_seeds(&self) {
        let (first, mut accepted) = (from_env("FUZZ_SEED").unwrap_or(0), 0);
        for seed in first..first + CASES {
            let (mut dice, cpu) = (seeded_rng(seed, 1), ThreadTime::now());
            let sample = dice.random_range(0..self.samples.len());
            let input = mutated(&self.samples[sample], &mut dice);
            match catch_unwind(AssertUnwindSafe(|| (self.consume)(sample, &input, &mut dice))) {
                Ok(was_accepted) if cpu.elapsed() < MAX_CPU_PER_CASE => accepted += u64::from(was_accepted),
                _ => panic!("a case failed in {:?}; to see it first, set FUZZ_SEED={seed}", cpu.elapsed()),
            }
        }
        assert!((1..CASES).contains(&accepted), "the inputs miss one side of the parser");
    }
}

macro_rules! targets {
    ($($name:ident),*) => {
        #[cfg(feature = "libfuzzer")]
        const TARGETS: &[(&str, fn() -> Target)] = &[$((stringify!($name), targets::$name)),*];
        $(#[test]
        fn $name() {
            targets::$name().fuzz_from_seeds();
        })*
    };
}

targets!(messages, replies, scenarios, suites, env, maps, extracts, records);
