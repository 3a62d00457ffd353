//! The gauntlet's own sections: each brain's index, and its abilities between the controls.

use maud::{Markup, html};
use strum::VariantArray;

use super::parts::{colour, name};
use crate::eval::report::plots::whisker;
use crate::eval::report::words::{self, percent, usd};
use crate::eval::stats::Summary;
use crate::sim::Ability;

const SCALE: [f64; 2] = [0.0, 100.0];

pub fn indices(summary: &Summary) -> Markup {
    html! { section {
        h2 { "Index" }
        p.lead {
            "From 0 to 100, with its 95% interval. Brains that cannot be told apart share a rank. "
            (words::weights(summary).unwrap_or_default())
        }
        ol.ranking.indices { @for rank in &summary.ranking {
            @let figures = &summary.brains[&rank.brain];
            @let gauntlet = figures.gauntlet.as_ref();
            li.card {
                b.rank { (words::rank(rank.rank)) }
                div.who { h3 { (name(summary, &rank.brain)) } }
                dl {
                    div.success { dt { "Index" } dd {
                        b { @if let Some(gauntlet) = gauntlet { (format!("{:.0}", gauntlet.index)) } @else { "-" } }
                        (whisker(gauntlet.map(|g| g.index), gauntlet.map(|g| g.index_ci), SCALE, colour(summary, &rank.brain)))
                        @if let Some([low, high]) = gauntlet.map(|g| g.index_ci) { small { (format!("{low:.0} to {high:.0}")) } }
                    } }
                    div { dt { "Cost" } dd { (usd(Some(figures.cost_usd))) } }
                    div { dt { "Requests" } dd { (figures.requests) } }
                    div { dt { "Latency" } dd { (words::median_latency(figures)) } }
                    div { dt { "Errors" } dd { (percent(figures.error_rate)) } }
                }
            }
        } }
    } }
}

pub fn abilities(summary: &Summary) -> Markup {
    let scores = |ability: &Ability| {
        let ranked = summary.ranking.iter().map(|rank| (&rank.brain, summary.brains[&rank.brain].gauntlet.as_ref()));
        ranked.filter_map(|(brain, gauntlet)| Some((brain, gauntlet?.abilities.get(ability)?))).collect::<Vec<_>>()
    };
    html! { section {
        h2 { "Abilities" }
        p.lead { "The share of each ability's puzzles that a brain passed." }
        div.cards { @for ability in Ability::VARIANTS { article.card {
            h3 { (ability.title()) }
            @for (brain, score) in scores(ability) { div.ability {
                span { (name(summary, brain)) }
                (whisker(Some(score.score), Some(score.ci), SCALE, colour(summary, brain)))
                span { b { (score.passed) } small { "/" (score.puzzles) } }
            } }
        } } }
    } }
}
