//! Ways that join end to end, as the members of a relation do.

use std::collections::HashMap;

/// Joins runs of nodes end to end, in any order and direction, until each is closed or nothing more fits.
pub fn stitch(mut runs: Vec<Vec<i64>>) -> Vec<Vec<i64>> {
    let mut by_end = HashMap::<i64, Vec<usize>>::new();
    for (index, run) in runs.iter().enumerate() {
        run.first().into_iter().chain(run.last()).for_each(|&end| by_end.entry(end).or_default().push(index));
    }
    let mut chains = Vec::new();
    for index in 0..runs.len() {
        let mut chain = std::mem::take(&mut runs[index]);
        for _ in ["tail", "head"] {
            while let Some(&end) = chain.last().filter(|&end| *end != chain[0])
                && let Some(next) = by_end.get_mut(&end).and_then(Vec::pop)
            {
                let mut next = std::mem::take(&mut runs[next]);
                if next.first() != Some(&end) {
                    next.reverse();
                }
                chain.extend(next.iter().skip(1));
            }
            chain.reverse();
        }
        chains.extend(Some(chain).filter(|chain| !chain.is_empty()));
    }
    chains
}
