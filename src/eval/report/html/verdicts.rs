//! The report's first sections: who is best, whether that is enough, and why runs failed.

use maud::{Markup, html};

use super::parts::{name, success_bar, tone};
use crate::eval::report::plots::whisker;
use crate::eval::report::words::{self, count, percent, usd};
use crate::eval::stats::{Comparison, Difference, FailureGroup, Gate, Summary};

pub fn ranking(summary: &Summary) -> Markup {
    html! { section {
        h2 { "Ranking" }
        p.lead {
            "Brains that cannot be told apart share a rank. Intervals are at 95%. "
            (words::weights(summary).unwrap_or_default())
        }
        ol.ranking { @for rank in &summary.ranking {
            @let figures = &summary.brains[&rank.brain];
            li.card {
                b.rank { (words::rank(rank.rank)) }
                div.who { h3 { (name(summary, &rank.brain)) } p { (rank.sentence) } }
                dl {
                    div.success {
                        dt { "Success" }
                        dd { b { (percent(figures.success_rate)) } (success_bar(summary, &rank.brain, figures)) }
                    }
                    div { dt { "Score" } dd { (words::score(figures)) } }
                    div { dt { "Errors" } dd { (percent(figures.error_rate)) } }
                    div { dt { "Time" } dd { (words::duration(figures)) } }
                    div { dt { "Per run" } dd { (usd(figures.cost_per_run_usd)) } }
                    div { dt { "Latency" } dd { (words::median_latency(figures)) } }
                }
            }
        } }
    } }
}

fn gate(status: Gate) -> Markup {
    html! { span.tag.good[status == Gate::Met].warn[status == Gate::Inconclusive].bad[status == Gate::NotMet] { (status) } }
}

pub fn requirements(summary: &Summary) -> Markup {
    let items = html! { @for finding in &summary.requirements { li {
        p { (gate(finding.status)) " " (name(summary, &finding.brain)) " " code { (finding.requirement) } }
        @if finding.conditions.len() == 1 { p { (finding.found) } } @else { details {
            summary { (finding.found) }
            @for check in &finding.conditions { p { (gate(check.status)) " " b { (check.condition) } ": " (check.found) } }
        } }
    } } };
    html! { @if !summary.requirements.is_empty() { section {
        h2 { "Requirements" }
        p.lead { "Each must hold in every condition, unless it says otherwise. One that is inconclusive is not met." }
        ul.requirements { (items) }
    } } }
}

pub fn failures(summary: &Summary) -> Markup {
    html! { @if !summary.failures.is_empty() { section {
        h2 { "Why runs failed" }
        p.lead {
            "Every failure is in runs.csv, and has a scenario file. To repeat one: "
            code { "jevsim run WORLD --scenario FILE --brain NAME --record run.json" } ", and then " code { "jevsim explain run.json" }
        }
        div.cards { @for group in &summary.failures { (failure_group(summary, group)) } }
    } } }
}

fn failure_group(summary: &Summary, group: &FailureGroup) -> Markup {
    let conditions = group.by_condition.iter().map(|(condition, runs)| format!("{runs} under {condition}"));
    html! { article.card.failure {
        h3 { (name(summary, &group.brain)) " " (group.reason) }
        p {
            span.tag.bad { (group.runs) " of " (count(summary.brains[&group.brain].runs, "run")) }
            @if !group.fair { " " span.tag.warn { "no move would have avoided it" } }
        }
        @if summary.conditions.len() > 1 { small { (conditions.collect::<Vec<_>>().join("; ")) } }
        ul { @for run in &group.examples { li {
            span { (run.map) ", seed " (run.seed) ": " (run.reason.as_deref().unwrap_or_default())
                @if let Some(turning) = &run.turning_point { br; small { (words::turning(turning)) } }
            }
            @if let Some(file) = &run.record { a href=(file) download { "record" } }
            @if let Some(file) = &run.scenario { a href=(file) download title=(file) { "scenario" } }
        } } }
    } }
}

pub fn findings(summary: &Summary) -> Markup {
    let reach = |read: fn(&Comparison) -> &Difference| {
        summary.comparisons.iter().filter_map(|c| read(c).ci).flatten().fold(1.0, |most: f64, end| most.max(end.abs()))
    };
    let measure = |title: &str, difference: &Difference, scale: f64, reach: f64| {
        html! {
            p.measure { span { (title) } b { (words::difference(difference, scale)) } }
            (whisker(difference.mean, difference.ci, [-reach, reach], tone(difference.verdict).1))
        }
    };
    html! { @if !summary.comparisons.is_empty() { section {
        h2 { "Head to head" }
        p.lead { "Differences on the same maps and seeds; the upright line is zero. Time counts where both succeeded." }
        div.cards { @for comparison in &summary.comparisons {
            article class={ "card finding " (tone(comparison.verdict).0) } {
                h3 { (words::finding(comparison)) }
                (measure("Success, % points", &comparison.success, 100.0, 1.0))
                (measure("Score", &comparison.score, 1.0, reach(|c| &c.score)))
                (measure("Seconds saved", &comparison.seconds_saved, 1.0, reach(|c| &c.seconds_saved)))
                small {
                    (count(comparison.pairs, "pair")) "; scored higher in " (comparison.score.wins)
                    " and lower in " (comparison.score.losses)
                }
            }
        } }
    } } }
}
