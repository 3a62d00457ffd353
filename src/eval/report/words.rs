//! Figures as people read them, the same in the terminal and on the page.

use crate::eval::explain::Turning;
pub use crate::eval::stats::count;
use crate::eval::stats::{
    Calibration, Comparison, Difference, Figures, FirstOption, Index, Interval, Measure, MoveCalibration, Summary,
    Verdict,
};
use crate::sim::Latency;
use crate::worlds::world_named;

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
    or_nothing(figures.sim_seconds, |seconds| format!("{seconds:.0} s"))
}

pub fn latency(figures: &Figures) -> String {
    or_nothing(figures.latency_ms, |ms| format!("{}/{}/{} ms", ms.p50, ms.p95, ms.p99))
}

pub fn median_latency(figures: &Figures) -> String {
    or_nothing(figures.latency_ms, |ms| format!("{} ms", ms.p50))
}

pub fn regret(figures: &Figures) -> String {
    or_nothing(figures.regret, |regret| format!("{regret:.2}"))
}

pub fn index(gauntlet: Option<&Index>) -> String {
    or_nothing(gauntlet, |Index { index, index_ci: [low, high], .. }| format!("{index:.0} ({low:.0} to {high:.0})"))
}

pub fn turning(Turning { seq, at_s, choice, better }: &Turning) -> String {
    format!("Its turning point is decision {seq}, at {at_s:.1} s: it picked {choice}, and {better} would have worked.")
}

pub fn rank(rank: Option<usize>) -> String {
    or_nothing(rank, |rank| rank.to_string())
}

/// Which latency the brains were judged at.
pub fn latency_used(summary: &Summary) -> String {
    if world_named(&summary.world).is_ok_and(|world| world.info().freezes_while_deciding) {
        return "none, as time stands still while a brain decides".into();
    }
    let timed = summary
        .conditions
        .iter()
        .filter(|part| summary.gauntlet.is_none() || part.condition.latency_ms != Latency::NONE);
    let words = timed.map(|part| match part.condition.latency_ms {
        Latency::FixedMs(ms) => format!("fixed at {ms} ms"),
        Latency::Measured { floor_ms } => format!("as measured, and at least {floor_ms} ms"),
    });
    Vec::from_iter(words.collect::<indexmap::IndexSet<_>>()).join("; ")
}

/// How the conditions add up to an overall figure; none if there is only one.
pub fn weights(summary: &Summary) -> Option<String> {
    if summary.gauntlet.is_some() {
        return Some(
            "The abilities weigh the same in the index, and a pair counts only if both of its sides pass.".into(),
        );
    }
    let weights = &summary.weights;
    let each = match weights.values().all(|&weight| weight == weights[0]) {
        true => format!("the {} conditions weigh the same", weights.len()),
        false => {
            let parts = weights.iter().map(|(name, &weight)| format!("{name} {}", percent(Some(weight))));
            format!("each condition weighs as its share of the runs ({})", parts.collect::<Vec<_>>().join("; "))
        }
    };
    (weights.len() > 1).then(|| format!("In overall figures {each}, and an interval counts each map and seed once."))
}

/// `scale` is 100 for a difference of shares, which is then in percentage points.
pub fn difference(difference: &Difference, scale: f64) -> String {
    let signed = |value: f64| format!("{:+.1}", (value * scale * 10.0).round() / 10.0 + 0.0);
    or_nothing(difference.mean, |mean| match difference.ci {
        Some([low, high]) => format!("{} ({} to {})", signed(mean), signed(low), signed(high)),
        None => signed(mean),
    })
}

pub fn verdict(comparison: &Comparison) -> String {
    if comparison.pairs == 0 {
        "no runs to compare".into()
    } else {
        format!("{}{}", comparison.verdict, on_time(comparison))
    }
}

fn on_time(comparison: &Comparison) -> &'static str {
    if comparison.decided_by == Some(Measure::Time) { ", by time" } else { "" }
}

pub fn finding(comparison: &Comparison) -> String {
    let (Comparison { brain, against, pairs, verdict, .. }, on_time) = (comparison, on_time(comparison));
    match verdict {
        _ if *pairs == 0 => format!("{brain} and {against} have no runs to compare"),
        Verdict::Better => format!("{brain} is better than {against}{on_time}"),
        Verdict::Worse => format!("{brain} is worse than {against}{on_time}"),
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

pub fn calibration(calibration: &Calibration) -> String {
    let Calibration { answers, brier, base_rate_brier, .. } = calibration;
    let answers = count(*answers, "yes-or-no answer");
    format!("Brier score {brier:.3} over {answers}; always giving the base rate would score {base_rate_brier:.3}")
}

pub fn move_calibration(moves: &MoveCalibration) -> String {
    let picks = format!("{} of {} with harm on offer did harm", moves.harmful_picks, count(moves.picks, "pick"));
    let (Some(auc), Some(foretells)) = (moves.auc, moves.low_probability_foretells_harm) else {
        return format!("{picks}: too few of one kind to say whether a low probability foretells harm");
    };
    let [harmful, harmless] = [moves.mean_probability_harmful, moves.mean_probability_harmless].map(percent);
    let finding = if foretells { "foretells" } else { "does not foretell" };
    format!(
        "{picks}, at a mean probability of {harmful} against {harmless}: a low probability {finding} harm (AUC {auc:.2})"
    )
}

/// What a reader must know before trusting a brain's figures.
pub fn caveats(figures: &Figures) -> Vec<String> {
    let apart = figures.apart;
    let kinds =
        figures.errors.iter().map(|(kind, errors)| format!("{errors} {}", <&str>::from(kind).replace('_', " ")));
    let errors = format!("of {} failed ({})", figures.requests, kinds.collect::<Vec<_>>().join(", "));
    let unplayed = format!("not scored: {}", figures.last_unplayed.as_deref().unwrap_or_default());
    let notes = [
        (apart.fallback, "run", "still to do, because Rules took some of the decisions"),
        (apart.model_error, "run", "still to do, because the model could not be used"),
        (apart.out_of_budget, "run", "still to do, because the budget ran out"),
        (apart.interrupted, "run", "still to do, because of an interruption"),
        (apart.not_started, "run", "not started"),
        (figures.request_cap_runs, "run", "counted as failed, for using up the world's limit on requests"),
        (figures.unanswered_runs, "run", "counted as failed, for a question that it never answered"),
        (figures.unfair_failures, "failure", "that no offered move would have avoided"),
        (figures.errors.values().sum(), "request", &errors),
        (
            figures.answers_without_probabilities,
            "answer",
            "with no probabilities: the confidence floor and calibration do not apply",
        ),
        (apart.unplayed, "run", &unplayed),
        (figures.events_missed, "timed event", "refused by the world, or due after the run's end"),
    ];
    let notes = notes
        .into_iter()
        .filter(|note| note.0 > 0)
        .map(|(number, thing, why)| format!("{} {why}", count(number, thing)));
    let set_latency =
        figures.simulated_latency_ms.map(|ms| format!("its settings count each answer as {ms} ms, not as measured"));
    notes.chain(set_latency).chain(figures.last_error.as_ref().map(|error| format!("last error: {error}"))).collect()
}
