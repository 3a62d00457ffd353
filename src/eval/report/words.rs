//! Figures as people read them, the same in the terminal and on the page.

use crate::eval::stats::{Difference, Interval, Verdict};
use crate::eval::summary::{Comparison, Figures, FirstOption};

const NOTHING: &str = "-";

fn or_nothing<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or(NOTHING.into(), show)
}

pub fn percent(share: Option<f64>) -> String {
    or_nothing(share, |share| match share * 100.0 {
        // Rounding must not turn "nearly always" into "always".
        edge if (0.0 < edge && edge < 0.5) || (99.5..100.0).contains(&edge) => format!("{:.1}%", edge.clamp(0.1, 99.9)),
        whole => format!("{whole:.0}%"),
    })
}

pub fn percent_range([low, high]: Interval) -> String {
    format!("{} to {}", percent(Some(low)), percent(Some(high)))
}

pub fn usd(amount: Option<f64>) -> String {
    or_nothing(amount, |amount| match amount {
        0.0 => "$0".into(),
        // Three digits, and never fewer than whole cents.
        _ => format!("${amount:.*}", (2.0 - amount.log10().floor()).clamp(2.0, 9.0) as usize),
    })
}

pub fn count(number: u64, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

pub fn successes(figures: &Figures) -> String {
    format!("{}/{}", figures.successes, figures.runs)
}

pub fn success_range(figures: &Figures) -> String {
    or_nothing(figures.success_rate, |_| percent_range(figures.success_ci))
}

pub fn score(figures: &Figures) -> String {
    or_nothing(figures.score_mean, |mean| match figures.score_ci {
        Some([_, high]) => format!("{mean:.1} ± {:.1}", high - mean),
        None => format!("{mean:.1}"),
    })
}

pub fn duration(figures: &Figures) -> String {
    or_nothing(figures.metric_means.get("sim_seconds").copied().flatten(), |seconds| format!("{seconds:.0} s"))
}

pub fn latency(figures: &Figures) -> String {
    or_nothing(figures.latency_ms, |ms| format!("{}/{}/{} ms", ms.p50, ms.p95, ms.p99))
}

/// `scale` is 100 for a difference of shares, which is then in percentage points.
pub fn difference(difference: &Difference, scale: f64) -> String {
    let signed = |value: f64| format!("{:+.1}", (value * scale * 10.0).round() / 10.0 + 0.0);
    or_nothing(difference.mean, |mean| match difference.ci {
        Some([low, high]) => format!("{} ({} to {})", signed(mean), signed(low), signed(high)),
        None => signed(mean),
    })
}

pub fn verdict(comparison: &Comparison) -> &'static str {
    if comparison.pairs == 0 { "no runs to compare" } else { comparison.verdict.words() }
}

pub fn finding(Comparison { brain, against, pairs, verdict, .. }: &Comparison) -> String {
    match verdict {
        _ if *pairs == 0 => format!("{brain} and {against} have no runs to compare"),
        Verdict::Better => format!("{brain} is better than {against}"),
        Verdict::Worse => format!("{brain} is worse than {against}"),
        Verdict::Mixed => format!("{brain} beats {against} by one measure and loses by the other"),
        Verdict::Unclear => format!("No clear difference between {brain} and {against}"),
    }
}

pub fn models(figures: &Figures) -> String {
    let versions = figures.models.iter().map(|(model, &answers)| format!("{model} ({})", count(answers, "answer")));
    versions.collect::<Vec<_>>().join(", ")
}

pub fn order_effect(first: &FirstOption) -> String {
    format!(
        "picked the option that it read first in {} of {} ({}), against {} by chance: {}",
        percent(Some(first.rate)),
        count(first.choices, "choice"),
        percent_range(first.ci),
        percent(Some(first.chance)),
        if first.swayed { "the order sways it" } else { "no clear effect of the order" },
    )
}

/// What a reader must know before trusting a brain's figures.
pub fn caveats(figures: &Figures) -> Vec<String> {
    let apart = figures.apart;
    let notes = [
        (apart.fallback, "run", "not counted, because Rules took some of the decisions"),
        (apart.model_error, "run", "not counted, because the model failed"),
        (apart.out_of_budget, "run", "not counted, because the budget ran out"),
        (apart.interrupted, "run", "not counted, because of an interruption"),
        (apart.not_started, "run", "not started"),
        (figures.request_cap_runs, "run", "counted as failed, for using up the world's limit on requests"),
        (figures.events_missed, "timed event", "refused by the world, or due after the run's end"),
    ];
    let notes = notes
        .into_iter()
        .filter(|note| note.0 > 0)
        .map(|(number, thing, why)| format!("{} {why}", count(number, thing)));
    notes.chain(figures.last_error.as_ref().map(|error| format!("last error: {error}"))).collect()
}
