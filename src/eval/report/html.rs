//! The report as one page, with no script and nothing to fetch.

use indexmap::{IndexMap, IndexSet};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::plots::{self, Series, whisker};
use super::words::{self, count, percent, usd};
use crate::eval::Latency;
use crate::eval::stats::{Difference, Verdict};
use crate::eval::summary::{Comparison, ConditionSummary, Figures, Summary, WorstRun};
use crate::sim::BrainKind;

const STYLE: &str = include_str!("report.css");
const MODEL_COLOURS: [&str; 6] = ["#5ee0ff", "#ff9ad5", "#b9a6ff", "#a8e86a", "#ffab7a", "#6fa8ff"];
const CONTROLS: [&str; 2] = ["rules", "random"];

pub fn page(summary: &Summary) -> String {
    let report = Report(summary);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { (summary.title) " · jevsim evaluation" }
                style { (PreEscaped(STYLE)) }
            }
            body { main {
                (report.header()) (report.findings()) (report.requirements()) (report.brains()) (report.conditions())
                (report.probes()) (report.worst_runs()) (method())
            } }
        }
    };
    page.into_string()
}

struct Report<'a>(&'a Summary);

fn tone(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Better => ("good", "#8dffb8"),
        Verdict::Worse => ("bad", "#ff9188"),
        Verdict::Mixed => ("warn", "#ffcd70"),
        Verdict::Unclear => ("plain", "#9aa8bb"),
    }
}

impl Report<'_> {
    fn colour(&self, brain: &str) -> &'static str {
        match self.0.brains.get_full(brain).map(|(index, _, figures)| (index, figures.kind)) {
            Some((index, BrainKind::Model)) => MODEL_COLOURS[index % MODEL_COLOURS.len()],
            Some((_, BrainKind::Rules)) => "#ffcd70",
            _ => "#9aa8bb",
        }
    }

    fn name(&self, brain: &str) -> Markup {
        html! {
            span.brain { i style={ "background:" (self.colour(brain)) } {} (brain) }
            @if CONTROLS.contains(&brain) { " " small { "control" } }
        }
    }

    fn header(&self) -> Markup {
        let summary = self.0;
        let runs: u64 = summary.brains.values().map(|figures| figures.runs).sum();
        let cost_usd = summary.brains.values().fold(0.0, |usd, figures| usd + figures.cost_usd);
        let caveats: Vec<_> = (summary.brains.iter())
            .flat_map(|(brain, figures)| words::caveats(figures).into_iter().map(move |caveat| (brain, caveat)))
            .collect();
        html! {
            header {
                p.eyebrow { "jevsim evaluation · " (summary.world) }
                h1 { (summary.title) }
                dl.facts {
                    div { dt { "Runs judged" } dd { (runs) } }
                    div { dt { "Seeds" } dd { (summary.seeds) } }
                    div { dt { "Conditions" } dd { (summary.conditions.len()) } }
                    div { dt { "Spent" } dd { (usd(Some(cost_usd))) } }
                    div { dt { "Maps" } dd { (summary.maps.join(", ")) } }
                    @if let Some(shard) = summary.shard { div { dt { "Shard" } dd { (shard.number) " of " (shard.count) } } }
                }
            }
            @if !caveats.is_empty() {
                ul.notice { @for (brain, caveat) in caveats { li { b { (brain) } ": " (caveat) } } }
            }
        }
    }

    fn findings(&self) -> Markup {
        let comparisons = &self.0.comparisons;
        let reach =
            comparisons.iter().filter_map(|c| c.score.ci).flatten().fold(1.0, |most: f64, end| most.max(end.abs()));
        let measure = |title: &str, difference: &Difference, scale: f64, reach: f64| {
            html! {
                p.measure { span { (title) } b { (words::difference(difference, scale)) } }
                (whisker(difference.mean, difference.ci, [-reach, reach], tone(difference.verdict).1))
            }
        };
        html! {
            @if !comparisons.is_empty() { section {
                h2 { "Findings" }
                p.lead {
                    "Differences on the same maps and seeds, with 95% intervals; the upright line is zero. Time is "
                    "not judged."
                    @if self.0.conditions.len() > 1 { " These are means over the conditions, which are apart below." }
                }
                div.cards { @for comparison in comparisons {
                    article class={ "card finding " (tone(comparison.verdict).0) } {
                        h3 { (words::finding(comparison)) }
                        (measure("Success, % points", &comparison.success, 100.0, 1.0))
                        (measure("Score", &comparison.score, 1.0, reach))
                        small {
                            (count(comparison.pairs, "pair")) "; scored higher in " (comparison.score.wins)
                            " and lower in " (comparison.score.losses)
                        }
                    }
                } }
            } }
        }
    }

    fn requirements(&self) -> Markup {
        html! {
            @if !self.0.requirements.is_empty() { section {
                h2 { "Requirements" }
                (table(&["Brain", "Requirement", "Found", "Result"], html! { @for finding in &self.0.requirements { tr {
                    td { (self.name(&finding.brain)) } td { code { (finding.requirement) } } td { (finding.found) }
                    td { @if finding.met { span.tag.good { "met" } } @else { span.tag.bad { "not met" } } }
                } } }))
            } }
        }
    }

    fn success_cells(&self, brain: &str, figures: &Figures) -> Markup {
        html! {
            td { (self.name(brain)) }
            td { b { (percent(figures.success_rate)) } " " small { (words::successes(figures)) } }
            td.range {
                (whisker(figures.success_rate, Some(figures.success_ci), [0.0, 1.0], self.colour(brain)))
                small { (words::success_range(figures)) }
            }
            td { (words::score(figures)) }
            td { (words::duration(figures)) }
        }
    }

    fn brains(&self) -> Markup {
        let brains = &self.0.brains;
        let models = || brains.iter().filter(|(_, figures)| figures.kind == BrainKind::Model);
        let titles =
            ["Brain", "Success", "95% interval", "Score", "Time", "Agrees with Rules", "Could fail", "Outcomes"];
        let costs = ["Model", "Answered by", "Requests", "Spent", "Per run", "Per success", "Latency p50/p95/p99"];
        html! {
            section {
                h2 { "Brains" }
                p.lead {
                    "“Could fail” is the share of decisions that offered a harmful move. Where it is low, the safety "
                    "filter did the work."
                }
                (table(&titles, html! { @for (brain, figures) in brains { tr {
                    (self.success_cells(brain, figures))
                    td { (percent(figures.agreement)) } td { (percent(figures.risky_share)) }
                    td.wrap { @for (outcome, runs) in &figures.outcomes { span.tag { (outcome) " " (runs) } " " } }
                } } }))
            }
            @if models().next().is_some() { section {
                h2 { "Cost and speed" }
                (table(&costs, html! { @for (brain, figures) in models() { tr {
                    td { (self.name(brain)) } td.wrap { (words::models(figures)) } td { (figures.requests) }
                    td { (usd(Some(figures.cost_usd))) } td { (usd(figures.cost_per_run_usd)) }
                    td { (usd(figures.cost_per_success_usd)) } td { (words::latency(figures)) }
                } } }))
            } }
        }
    }

    fn conditions(&self) -> Markup {
        let conditions = &self.0.conditions;
        let has_scenarios = conditions.iter().any(|part| !part.condition.expect.is_empty());
        let titles =
            ["Brain", "Success", "95% interval", "Score", "Time", if has_scenarios { "Obeyed" } else { "Could fail" }];
        let against = |part: &ConditionSummary, brain: &str, control: &str| {
            let is_meant = |c: &&Comparison| c.brain == brain && c.against == control;
            html! { td { @if let Some(comparison) = part.comparisons.iter().find(is_meant) {
                span class={ "tag " (tone(comparison.verdict).0) } { (words::verdict(comparison)) }
            } } }
        };
        let is_compared = |control: &&str| self.0.comparisons.iter().any(|c| c.against == *control);
        let controls: Vec<_> =
            CONTROLS.into_iter().zip(["Against Rules", "Against Random"]).filter(|c| is_compared(&c.0)).collect();
        let rows = html! { @for part in conditions {
            tr.group { th colspan="8" scope="rowgroup" { div {
                (part.condition.name)
                @if !part.condition.instructions.is_empty() { q { (part.condition.instructions) } }
                @for bound in &part.condition.expect { " " code { (bound) } }
            } } }
            @for (brain, figures) in &part.brains { tr {
                (self.success_cells(brain, figures))
                td { (percent(if has_scenarios { figures.obeyed_rate } else { figures.risky_share })) }
                @for (control, _) in &controls { (against(part, brain, control)) }
            } }
        } };
        html! { section {
            h2 { "By condition" }
            p.lead { "A guarded brain is offered only safe moves. An open one is offered them all, and may come to harm." }
            (table(&Vec::from_iter(titles.into_iter().chain(controls.iter().map(|control| control.1))), rows))
        } }
    }

    fn latency_plot(&self, family: &str) -> Option<Markup> {
        let timed = |part: &ConditionSummary| match part.condition.latency_ms {
            Latency::FixedMs(ms) if part.condition.family == family => Some(ms),
            _ => None,
        };
        let mut parts: Vec<_> = self.0.conditions.iter().filter_map(|part| Some((timed(part)?, part))).collect();
        parts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let series = |(brain, all): (&String, &Figures)| {
            let mark = |&(ms, part): &(f64, &ConditionSummary)| {
                let (score, ci) = (part.brains[brain].score_mean?, part.brains[brain].score_ci);
                Some(([ms, score], ci.or(Some([score; 2]))))
            };
            let marks = parts.iter().filter_map(mark).collect();
            Series { colour: self.colour(brain), dashed: all.kind != BrainKind::Model, marks }
        };
        let series: Vec<Series> = self.0.brains.iter().rev().map(series).collect();
        (parts.len() > 1).then(|| {
            html! { article.card {
                h3 { "Score against latency" " " small { (family) } }
                (plots::lines(&series, ["simulated latency, ms", "mean score"]))
                p.legend { @for brain in self.0.brains.keys() { span { (self.name(brain)) } } }
            } }
        })
    }

    fn probes(&self) -> Markup {
        let families: IndexSet<&str> = self.0.conditions.iter().map(|part| part.condition.family.as_str()).collect();
        let cards = html! {
            @for plot in families.into_iter().filter_map(|family| self.latency_plot(family)) { (plot) }
            @for (brain, figures) in &self.0.brains { @if let Some(calibration) = &figures.calibration { article.card {
                h3 { "Calibration of " (self.name(brain)) }
                (plots::reliability(calibration, self.colour(brain)))
                p {
                    "Brier score " b { (format!("{:.3}", calibration.brier)) } " over "
                    (count(calibration.answers, "yes-or-no answer")) ". Always giving the base rate would score "
                    (format!("{:.3}", calibration.base_rate_brier)) "; lower is better."
                }
            } } }
            @for (brain, figures) in &self.0.brains { @if let Some(first) = &figures.first_option { article.card {
                h3 { "Order of options for " (self.name(brain)) }
                p.measure { span { "Picked the first" } b { (percent(Some(first.rate))) } }
                (whisker(Some(first.rate), Some(first.ci), [0.0, 1.0], self.colour(brain)))
                p.measure { span { "By chance" } b { (percent(Some(first.chance))) } }
                (whisker(Some(first.chance), None, [0.0, 1.0], tone(Verdict::Unclear).1))
                p { "With the options shuffled, it " (words::order_effect(first)) "." }
            } } }
        };
        html! { @if !cards.0.is_empty() { section { h2 { "Probes" } div.cards { (cards) } } } }
    }

    fn worst_runs(&self) -> Markup {
        let mut by_brain = IndexMap::<&str, Vec<&WorstRun>>::new();
        self.0.worst_runs.iter().for_each(|run| by_brain.entry(&run.brain).or_default().push(run));
        by_brain.sort_by_key(|_, runs| runs.iter().all(|run| run.success));
        html! { @if !by_brain.is_empty() { section {
            h2 { "Worst runs" }
            p.lead { "To watch one, open Records in jevsim and import its file. The files are beside this report." }
            @for (brain, runs) in by_brain { div.cards { @for run in runs { article.card.run {
                (plots::track(&run.track, self.colour(brain)))
                div {
                    h3 { (self.name(brain)) }
                    p { span.tag.bad[!run.success] { (run.outcome) } " score " (run.score) ", " (run.sim_seconds) " s" }
                    p { small { (run.map) ", seed " (run.seed) ", " (run.condition) } }
                    @for broken in &run.broken { p { small { "Broke " (broken) } } }
                    @if let Some(record) = &run.record { a href=(record) download { (record) } }
                }
            } } } }
        } } }
    }
}

fn table(titles: &[&str], rows: Markup) -> Markup {
    html! { div.scroll tabindex="0" { table {
        thead { tr { @for title in titles { th scope="col" { (title) } } } }
        tbody { (rows) }
    } } }
}

fn method() -> Markup {
    html! { footer {
        p {
            "Rules and Random are plain code, offered the same moves as a model. Success has Wilson's interval, and "
            "score Student's. A pair is one map and seed, averaged over the conditions. A difference in success is "
            "clear when Bonett and Price's interval excludes zero and the exact sign test gives p < 0.05; a difference "
            "in score, when the paired t interval excludes zero and at least six pairs differ. Each verdict is at 95% "
            "on its own, so among many a few will be chance."
        }
        p { "Made by jevsim " (env!("CARGO_PKG_VERSION")) "." }
    } }
}
