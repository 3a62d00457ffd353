//! The brains from best to worst, each with a sentence.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::contest::{Measure, Verdict};
use super::figures::Figures;
use super::index::Index;
use super::intervals::Interval;
use super::table::Table;
use crate::sim::BrainKind;

#[derive(Serialize)]
pub struct Rank {
    /// One more than the number of brains that are clearly better, so brains that cannot be told apart share it.
    /// Null for a brain with no judged run.
    pub rank: Option<usize>,
    pub brain: String,
    pub kind: BrainKind,
    pub success_rate: Option<f64>,
    pub success_ci: Interval,
    pub score_mean: Option<f64>,
    pub cost_per_run_usd: Option<f64>,
    pub latency_p50_ms: Option<u32>,
    pub sentence: String,
}

pub fn ranking(table: &Table, brains: &IndexMap<String, Figures>) -> Vec<Rank> {
    let rank = |(name, figures): (&String, &Figures)| {
        let contests = brains.keys().map(|other| (other.as_str(), table.contest(name, other)));
        let verdicts: Vec<_> = contests.filter(|(_, c)| c.pairs() > 0).map(|(other, c)| (other, c.verdict())).collect();
        let verdicts = figures.gauntlet.as_ref().map_or(verdicts, |index| by_index(index, name, brains));
        let beaten_by = verdicts.iter().filter(|(_, (verdict, _))| *verdict == Verdict::Worse).count();
        Rank {
            rank: (figures.runs > 0).then_some(beaten_by + 1),
            brain: name.clone(),
            kind: figures.kind,
            success_rate: figures.success_rate,
            success_ci: figures.success_ci,
            score_mean: figures.score_mean,
            cost_per_run_usd: figures.cost_per_run_usd,
            latency_p50_ms: figures.latency_ms.map(|latency| latency.p50),
            sentence: sentence(figures, &verdicts),
        }
    };
    let mut ranking: Vec<Rank> = brains.iter().map(rank).collect();
    let key = |rank: &Rank| {
        let [success, score] = [rank.success_rate, rank.score_mean].map(|mean| -mean.unwrap_or_default());
        let index = brains[&rank.brain].gauntlet.as_ref().map_or(1.0, |gauntlet| -gauntlet.index);
        (rank.rank.unwrap_or(usize::MAX), index, success, score, brains[&rank.brain].sim_seconds)
    };
    ranking.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
    ranking
}

type Against<'a> = (&'a str, (Verdict, Option<Measure>));

/// In the gauntlet the index alone decides.
fn by_index<'a>(own: &Index, name: &str, brains: &'a IndexMap<String, Figures>) -> Vec<Against<'a>> {
    let verdict = |other: &Index| match (own.is_clearly_above(other), other.is_clearly_above(own)) {
        (true, _) => Verdict::Better,
        (_, true) => Verdict::Worse,
        _ => Verdict::Unclear,
    };
    let others = brains.iter().filter(|(other, _)| *other != name);
    others.filter_map(|(other, figures)| Some((other.as_str(), (verdict(figures.gauntlet.as_ref()?), None)))).collect()
}

fn sentence(figures: &Figures, verdicts: &[Against]) -> String {
    if figures.runs == 0 {
        return "No run of it has been judged.".into();
    }
    let relation = |verdict: (Verdict, Option<Measure>)| match verdict {
        (Verdict::Better, Some(Measure::Time)) => (1, "quicker than"),
        (Verdict::Better, _) => (0, "better than"),
        (Verdict::Unclear, _) => (2, "not clearly different from"),
        (Verdict::Mixed, _) => (3, "partly better and partly worse than"),
        (Verdict::Worse, Some(Measure::Time)) => (4, "slower than"),
        (Verdict::Worse, _) => (5, "worse than"),
    };
    let mut others = BTreeMap::<_, Vec<String>>::new();
    verdicts.iter().for_each(|&(other, verdict)| others.entry(relation(verdict)).or_default().push(other.into()));
    let relations: Vec<_> =
        others.iter().map(|((_, words), names)| format!("{words} {}", listed(names, " and "))).collect();
    let mut sentence = format!("It succeeded in {} of {}", figures.successes, count(figures.runs, "run"));
    if !relations.is_empty() {
        sentence += &format!(", and is {}", listed(&relations, ", and "));
    }
    if let Some((kind, runs)) = figures.failures.iter().max_by_key(|&(_, runs)| runs) {
        sentence += &format!("; in {} it {kind}", count(*runs, "run"));
    }
    sentence + "."
}

/// "a, b and c", where `last` is " and ".
fn listed(items: &[String], last: &str) -> String {
    match items {
        [most @ .., end] if !most.is_empty() => format!("{}{last}{end}", most.join(", ")),
        _ => items.concat(),
    }
}

pub fn count(number: u64, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
