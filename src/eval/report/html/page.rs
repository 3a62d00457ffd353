//! The page's frame: its head, its heading and its method.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{details, gauntlet, verdicts};
use crate::eval::report::words;
use crate::eval::stats::Summary;

const STYLE: &str = include_str!("report.css");

type Section = fn(&Summary) -> Markup;

const OF_A_SUITE: &[Section] = &[
    verdicts::ranking,
    caveats,
    verdicts::requirements,
    verdicts::failures,
    verdicts::findings,
    details::conditions,
    details::decisions,
    details::costs,
    details::probes,
    details::worst_runs,
];
const OF_THE_GAUNTLET: &[Section] = &[
    gauntlet::indices,
    gauntlet::abilities,
    caveats,
    details::costs,
    details::decisions,
    verdicts::failures,
    details::conditions,
    details::probes,
];

pub fn page(summary: &Summary) -> String {
    let sections = if summary.gauntlet.is_some() { OF_THE_GAUNTLET } else { OF_A_SUITE };
    let content = html! { (header(summary)) @for section in sections { (section(summary)) } (method(summary)) };
    document(&format!("{} · jevsim evaluation", summary.title), content)
}

pub fn document(title: &str, content: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { (content) } }
        }
    };
    page.into_string()
}

fn header(summary: &Summary) -> Markup {
    let runs: u64 = summary.brains.values().map(|figures| figures.runs).sum();
    let cost_usd = summary.brains.values().fold(0.0, |usd, figures| usd + figures.cost_usd);
    html! { header {
        p.eyebrow { "jevsim evaluation · " (summary.world) }
        h1 { (summary.title) }
        dl.facts {
            div { dt { "Runs judged" } dd { (runs) } }
            @if summary.unfinished > 0 { div { dt { "Still to do" } dd { (summary.unfinished) } } }
            div { dt { "Spent" } dd { (words::usd(Some(cost_usd))) } }
            @if let Some(edition) = summary.gauntlet {
                div { dt { "Version" } dd { (edition.version) } }
                div { dt { "Draw" } dd { (edition.draw) } }
                @if !edition.is_whole { div { dt { "Only a part" } dd { "the first " (summary.seeds) " of each exercise" } } }
            } @else {
                div { dt { "Seeds" } dd { (summary.seeds) } }
                div { dt { "Conditions" } dd { (summary.conditions.len()) } }
                div { dt { "Maps" } dd { (summary.maps.join(", ")) } }
            }
            div { dt { "Latency" } dd { (words::latency_used(summary)) } }
            @if let Some(shard) = summary.shard { div { dt { "Shard" } dd { (shard.number) " of " (shard.count) } } }
        }
    } }
}

fn caveats(summary: &Summary) -> Markup {
    let items = html! {
        @for (brain, figures) in &summary.brains { @for caveat in words::caveats(figures) { li { b { (brain) } ": " (caveat) } } }
    };
    html! { @if !items.0.is_empty() { ul.notice { (items) } } }
}

fn method(summary: &Summary) -> Markup {
    html! { footer {
        @if summary.gauntlet.is_some() { p {
            "An option says only what its move does, options are shuffled, and nothing stops a harmful one. Random picks "
            "blindly, Matcher sees only the options, Rules sees exact numbers but no words, and the oracle tries moves on "
            "copies of the world. Every puzzle is one that the oracle passes. The index has Price and Bonett's interval."
        } }
        p {
            "The controls are plain code, offered the same moves as a model. Success has Wilson's interval, and "
            "score Student's. A pair is one map and seed, averaged over the conditions. A difference in success is "
            "clear when Tango's interval excludes zero and the exact sign test gives p < 0.05; a difference in score, "
            "when the paired t interval excludes zero and at least six pairs differ. Time breaks a tie if it differs "
            "by over 10%, at 99%. Each verdict stands on its own, so among many a few will be chance."
        }
        p { "Made by jevsim " (env!("CARGO_PKG_VERSION")) ". To check it with no model: " code { "jevsim replay FOLDER" } }
    } }
}
