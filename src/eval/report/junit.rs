//! JUnit XML for CI. A crash in a simulation is a measurement; only requirements fail, and unfinished work is an error.

use maud::{PreEscaped, html};

use super::words;
use crate::eval::stats::{Figures, Summary};
use crate::input::one_line;

pub fn document(summary: &Summary) -> String {
    // XML has no way to write most control characters.
    let text = |text: &str| one_line(text, 2000);
    let cells =
        summary.conditions.iter().flat_map(|c| c.brains.iter().map(move |(brain, figures)| (c, brain, figures)));
    let is_unfinished = |figures: &Figures| figures.apart.unfinished() > 0;
    let errors = cells.clone().filter(|(.., figures)| is_unfinished(figures)).count();
    let failures = summary.requirements.iter().filter(|finding| !finding.met).count();
    let tests = cells.clone().count() + summary.requirements.len();
    let class = |brain: &str| text(&format!("{}.{brain}", summary.suite));
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites tests=(tests) failures=(failures) errors=(errors) {
            testsuite name=(text(&summary.suite)) tests=(tests) failures=(failures) errors=(errors) {
                @for finding in &summary.requirements {
                    testcase classname=(class(&finding.brain)) name=(text(&finding.requirement)) {
                        @if !finding.met { failure message={ "found: " (text(&finding.found)) } {} }
                    }
                }
                @for (condition, brain, figures) in cells {
                    testcase classname=(class(brain)) name={ "runs: " (text(&condition.condition.name)) } {
                        @if is_unfinished(figures) { error message=(text(&words::caveats(figures).join("; "))) {} }
                        system-out { (words::successes(figures)) " succeeded, score " (words::score(figures)) }
                    }
                }
            }
        }
    };
    document.into_string()
}
