//! Gives the target that `FUZZ_TARGET` names to libFuzzer. An input's first byte says which sample it comes from.

use std::path::PathBuf;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

use super::{TARGETS, Target};
use crate::proofs::from_env;
use crate::proofs::mutation::mutated;
use crate::sim::seeded_rng;

thread_local! {
    static TARGET: Target = {
        let wanted: String = from_env("FUZZ_TARGET").expect("set FUZZ_TARGET");
        let (_, target) = TARGETS.iter().find(|(name, _)| *name == wanted).expect("there is no such target");
        target()
    };
}

fn write_samples(target: &Target) {
    let corpus: PathBuf = from_env("FUZZ_CORPUS").expect("set FUZZ_CORPUS");
    for (index, sample) in (0..=u8::MAX).zip(&target.samples) {
        std::fs::write(corpus.join(format!("sample-{index}")), [&[index], &sample[..]].concat()).unwrap();
    }
}

fuzz_target!(init: TARGET.with(write_samples), |data: &[u8]| {
    let [first, input @ ..] = data else { return };
    let mut dice = seeded_rng((*first).into(), 1);
    TARGET.with(|target| (target.consume)(usize::from(*first) % target.samples.len(), input, &mut dice));
});

// libFuzzer's own changes mostly break the syntax, so half of them are ours.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if seed.is_multiple_of(2) || size < 2 || max_size < 2 {
        return fuzzer_mutate(data, size, max_size);
    }
    let mut input = mutated(&data[1..size], &mut seeded_rng(seed.into(), 0));
    input.truncate(max_size - 1);
    data[1..=input.len()].copy_from_slice(&input);
    1 + input.len()
});
