//! The report's later sections: each condition, the costs, the probes and the worst runs.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::parts::{colour, name, success_bar, table, tone};
use crate::eval::report::plots::{self, Series, whisker};
use crate::eval::report::words::{self, percent, usd};
use crate::eval::stats::{Comparison, ConditionSummary, Figures, ShownRun, Summary, Verdict};
use crate::sim::{BrainKind, Latency};

pub fn conditions(summary: &Summary) -> Markup {
    let has_bounds = summary.conditions.iter().any(|part| !part.condition.expect.is_empty());
    let titles =
        ["Brain", "Success", "95% interval", "Score", "Time", if has_bounds { "Obeyed" } else { "Could fail" }];
    let against = |part: &ConditionSummary, brain: &str, control: &str| {
        let is_meant = |c: &&Comparison| c.brain == brain && c.against == control;
        html! { td { @if let Some(comparison) = part.comparisons.iter().find(is_meant) {
            span class={ "tag " (tone(comparison.verdict).0) } { (words::verdict(comparison)) }
        } } }
    };
    let controls = [("rules", "Against Rules"), ("random", "Against Random")].into_iter();
    let controls: Vec<_> =
        controls.filter(|(name, _)| summary.comparisons.iter().any(|c| c.against == *name)).collect();
    let rows = html! { @for part in &summary.conditions {
        tr.group { th colspan="8" scope="rowgroup" { div {
            (part.condition.name)
            @if !part.condition.instructions.is_empty() { q { (part.condition.instructions) } }
            @for bound in &part.condition.expect { " " code { (bound) } }
        } } }
        @for (brain, figures) in &part.brains { tr {
            td { (name(summary, brain)) }
            td { b { (percent(figures.success_rate)) } " " small { (words::successes(figures)) } }
            td.range { (success_bar(summary, brain, figures)) }
            td { (words::score(figures)) } td { (words::duration(figures)) }
            td { (percent(if has_bounds { figures.obeyed_rate } else { figures.risky_share })) }
            @for (control, _) in &controls { (against(part, brain, control)) }
        } }
    } };
    html! { section {
        h2 { "By condition" }
        @if summary.gauntlet.is_none() {
            p.lead { "A guarded brain is offered only safe moves. An open one is offered them all, and may come to harm." }
        }
        (table(&Vec::from_iter(titles.into_iter().chain(controls.iter().map(|control| control.1))), rows))
    } }
}

pub fn decisions(summary: &Summary) -> Markup {
    let titles = ["Brain", "Decisions", "Agrees with Rules", "Could fail", "Harmful picks", "Regret", "Outcomes"];
    html! { section {
        h2 { "Decisions" }
        p.lead {
            "“Could fail” is the share of decisions that offered a harmful move. Where it is low, the safety filter "
            "did the work. Regret is how much worse a pick was than the best on offer, in hundredths of the task, over "
            "a sample of decisions. A pick that loses the run costs 100."
        }
        (table(&titles, html! { @for (brain, figures) in &summary.brains { tr {
            td { (name(summary, brain)) } td { (figures.decisions) } td { (percent(figures.agreement)) }
            td { (percent(figures.risky_share)) } td { (figures.risks_taken) }
            td { (words::regret(figures)) " " small { "over " (figures.regret_decisions) } }
            td.wrap { @for (outcome, runs) in &figures.outcomes { span.tag { (outcome) " " (runs) } " " } }
        } } }))
    } }
}

pub fn costs(summary: &Summary) -> Markup {
    let titles = ["Model", "Answered by", "Requests", "Spent", "Per run", "Per success", "Latency p50/p95/p99"];
    let rows = html! { @for (brain, figures) in &summary.brains { @if figures.kind == BrainKind::Model { tr {
        td { (name(summary, brain)) } td.wrap { (words::models(figures)) } td { (figures.requests) }
        td { (usd(Some(figures.cost_usd))) } td { (usd(figures.cost_per_run_usd)) }
        td { (usd(figures.cost_per_success_usd)) } td { (words::latency(figures)) }
    } } } };
    html! { @if !rows.0.is_empty() { section { h2 { "Cost and speed" } (table(&titles, rows)) } } }
}

fn latency_plot(summary: &Summary, family: &str) -> Option<Markup> {
    let timed = |part: &ConditionSummary| match part.condition.latency_ms {
        Latency::FixedMs(ms) if part.condition.family == family => Some(ms),
        _ => None,
    };
    let mut parts: Vec<_> = summary.conditions.iter().filter_map(|part| Some((timed(part)?, part))).collect();
    parts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let series = |(brain, all): (&String, &Figures)| {
        let mark = |&(ms, part): &(f64, &ConditionSummary)| {
            let (score, ci) = (part.brains[brain].score_mean?, part.brains[brain].score_ci);
            Some(([ms, score], ci.or(Some([score; 2]))))
        };
        let marks = parts.iter().filter_map(mark).collect();
        Series { colour: colour(summary, brain), dashed: all.kind != BrainKind::Model, marks }
    };
    let series: Vec<Series> = summary.brains.iter().rev().map(series).collect();
    (parts.len() > 1).then(|| {
        html! { article.card {
            h3 { "Score against latency" " " small { (family) } }
            (plots::lines(&series, ["simulated latency, ms", "mean score"]))
            p.legend { @for brain in summary.brains.keys() { span { (name(summary, brain)) } } }
        } }
    })
}

pub fn probes(summary: &Summary) -> Markup {
    let families: IndexSet<&str> = summary.conditions.iter().map(|part| part.condition.family.as_str()).collect();
    let cards = html! {
        @for plot in families.into_iter().filter_map(|family| latency_plot(summary, family)) { (plot) }
        @for (brain, figures) in &summary.brains { (model_probes(name(summary, brain), figures, colour(summary, brain))) }
    };
    html! { @if !cards.0.is_empty() { section { h2 { "Probes" } div.cards { (cards) } } } }
}

fn model_probes(name: Markup, figures: &Figures, colour: &'static str) -> Markup {
    html! {
        @if let Some(moves) = &figures.move_calibration { article.card {
            h3 { "Calibration of the moves of " (name) }
            (plots::reliability(&moves.bins, colour, ["probability that it gave its pick", "share that was harmless"]))
            p { (words::move_calibration(moves)) "." }
        } }
        @if let Some(calibration) = &figures.calibration { article.card {
            h3 { "Calibration of the yes-or-no answers of " (name) }
            (plots::reliability(&calibration.bins, colour, ["probability that it gave", "share that was true"]))
            p { (words::calibration(calibration)) ". Lower is better." }
        } }
        @if let Some(first) = &figures.first_option { article.card {
            h3 { "Order of options for " (name) }
            p.measure { span { "Picked the first" } b { (percent(Some(first.rate))) } }
            (whisker(Some(first.rate), Some(first.ci), [0.0, 1.0], colour))
            p.measure { span { "By chance" } b { (percent(Some(first.chance))) } }
            (whisker(Some(first.chance), None, [0.0, 1.0], tone(Verdict::Unclear).1))
            p { "With the options shuffled, it " (words::order_effect(first)) "." }
        } }
    }
}

pub fn worst_runs(summary: &Summary) -> Markup {
    let mut by_brain = IndexMap::<&str, Vec<&ShownRun>>::new();
    let recorded = summary.worst_runs.iter().filter(|run| run.record.is_some());
    recorded.for_each(|run| by_brain.entry(&run.brain).or_default().push(run));
    by_brain.sort_by_key(|_, runs| runs.iter().all(|run| run.success));
    html! { @if !by_brain.is_empty() { section {
        h2 { "Worst runs" }
        p.lead { "To watch one, open Records in jevsim and import its file. The files are beside this report." }
        @for (brain, runs) in by_brain { div.cards { @for run in runs { article.card.run {
            (plots::track(&run.track, colour(summary, brain)))
            div {
                h3 { (name(summary, brain)) }
                p { span.tag.bad[!run.success] { (run.outcome) } " score " (run.score) ", " (run.sim_seconds) " s" }
                p { small { (run.map) ", seed " (run.seed) ", " (run.condition) } }
                @if let Some(reason) = &run.reason { p { small { "It " (reason) "." } } }
                @if let Some(record) = &run.record { a href=(record) download { (record) } }
            }
        } } } }
    } } }
}
