//! The small pieces that the report's sections share.

use maud::{Markup, html};

use crate::eval::report::plots::whisker;
use crate::eval::report::words;
use crate::eval::stats::{Figures, Summary, Verdict};
use crate::sim::BrainKind;

const MODEL_COLOURS: [&str; 6] = ["#5ee0ff", "#ff9ad5", "#b9a6ff", "#a8e86a", "#ffab7a", "#6fa8ff"];

/// A verdict's class in the style sheet, and its colour.
pub fn tone(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Better => ("good", "#8dffb8"),
        Verdict::Worse => ("bad", "#ff9188"),
        Verdict::Mixed => ("warn", "#ffcd70"),
        Verdict::Unclear => ("plain", "#9aa8bb"),
    }
}

pub fn colour(summary: &Summary, brain: &str) -> &'static str {
    match summary.brains.get_full(brain).map(|(index, _, figures)| (index, figures.kind)) {
        Some((index, BrainKind::Model)) => MODEL_COLOURS[index % MODEL_COLOURS.len()],
        Some((_, BrainKind::Rules)) => "#ffcd70",
        Some((_, BrainKind::Oracle)) => "#8dffb8",
        Some((_, BrainKind::Matcher)) => "#d59bff",
        _ => "#9aa8bb",
    }
}

pub fn name(summary: &Summary, brain: &str) -> Markup {
    let is_control = summary.brains.get(brain).is_some_and(|figures| figures.kind != BrainKind::Model);
    html! {
        span.brain { i style={ "background:" (colour(summary, brain)) } {} (brain) }
        @if is_control { " " small { "control" } }
    }
}

pub fn success_bar(summary: &Summary, brain: &str, figures: &Figures) -> Markup {
    html! {
        (whisker(figures.success_rate, Some(figures.success_ci), [0.0, 1.0], colour(summary, brain)))
        small { (words::success_range(figures)) }
    }
}

pub fn table(titles: &[&str], rows: Markup) -> Markup {
    html! { div.scroll tabindex="0" { table {
        thead { tr { @for title in titles { th scope="col" { (title) } } } }
        tbody { (rows) }
    } } }
}
