//! An evaluation's result as tables for a terminal.

use indexmap::IndexMap;
use strum::VariantArray;

use super::output::table;
use crate::eval::report::words::{self, count, percent, usd};
use crate::eval::{Comparison, Figures, Gate, Leaderboard, Rank, Summary};
use crate::input::one_line;
use crate::sim::Ability;

const MAX_CHANGES_SHOWN: usize = 20;
const COMPARISON_TITLES: [&str; 8] =
    ["condition", "brain", "against", "pairs", "success, % points", "score", "seconds saved", "verdict"];

/// Empty if there are no rows.
pub fn titled<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut rows = rows.peekable();
    if rows.peek().is_none() { String::new() } else { table([titles.map(String::from)].into_iter().chain(rows)) }
}

pub fn paragraphs(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub fn summary_text(summary: &Summary) -> String {
    if let Some(edition) = summary.gauntlet {
        let part = if edition.is_whole {
            String::new()
        } else {
            format!(", only the first {} of each exercise", summary.seeds)
        };
        let heading = format!("The gauntlet, version {}, draw {}{part}", edition.version, edition.draw);
        return paragraphs([heading, ranking_text(&summary.ranking, &summary.brains), notes_text(&summary.brains)]);
    }
    let parts = summary.conditions.iter().map(|part| (part.condition.name.as_str(), &part.brains, &part.comparisons));
    let brains = parts.clone().flat_map(|(name, brains, _)| brains.iter().map(move |(b, f)| brain_row(name, b, f)));
    let overall = (summary.conditions.len() > 1).then_some(("all", &summary.brains, &summary.comparisons));
    let comparisons = parts.chain(overall).flat_map(|(name, _, all)| all.iter().map(move |c| comparison_row(name, c)));
    let models = summary.brains.iter().filter(|(_, figures)| figures.requests > 0).map(|(brain, figures)| {
        let [spent, per_success] = [Some(figures.cost_usd), figures.cost_per_success_usd].map(usd);
        [brain.clone(), spent, per_success, words::latency(figures), words::models(figures)]
    });
    let failures = summary.failures.iter().map(|group| {
        let example = group.examples.iter().find_map(|run| run.scenario.clone()).unwrap_or_default();
        [group.brain.clone(), group.reason.clone(), group.runs.to_string(), example]
    });
    let requirements = summary.requirements.iter().map(|finding| {
        let status = finding.status.to_string();
        let status = if finding.status == Gate::Met { status } else { status.to_uppercase() };
        [finding.brain.clone(), finding.requirement.clone(), status, finding.found.clone()]
    });
    let shard = summary.shard.map_or(String::new(), |shard| format!(", shard {} of {}", shard.number, shard.count));
    let (maps, seeds) = (summary.maps.join(", "), count(summary.seeds, "seed"));
    let heading = [
        format!("{}: {} on {maps}, {seeds}{shard}", summary.title, summary.world),
        format!("Latency: {}. {}", words::latency_used(summary), words::weights(summary).unwrap_or_default()),
    ];
    paragraphs([
        table(heading.map(|line| [line])),
        ranking_text(&summary.ranking, &summary.brains),
        titled(["condition", "brain", "success", "95% interval", "score", "time", "as Rules", "could fail"], brains),
        titled(COMPARISON_TITLES, comparisons),
        titled(["model", "spent", "per success", "p50/p95/p99", "answered by"], models),
        titled(["brain", "failed because it", "runs", "for example"], failures),
        notes_text(&summary.brains),
        titled(["brain", "requirement", "result", "found"], requirements),
    ])
}

pub fn leaderboard_text(board: &Leaderboard) -> String {
    let changes = [("from pass to fail", &board.pass_to_fail), ("from fail to pass", &board.fail_to_pass)];
    let changes = changes.map(|(direction, changes)| {
        let rows = changes.iter().take(MAX_CHANGES_SHOWN).map(|change| {
            let [reason, file] = [&change.reason, &change.scenario].map(|text| text.clone().unwrap_or_default());
            let scenario = format!("{}, seed {}, {}", change.map, change.seed, change.condition);
            [change.before.clone(), change.after.clone(), scenario, reason, file]
        });
        let rest = if changes.len() > MAX_CHANGES_SHOWN { " --json lists them all." } else { "" };
        let rows = titled(["before", "after", "scenario", "the one that failed", "file"], rows);
        format!("{} went {direction}.{rest}\n{rows}", count(changes.len() as u64, "scenario")).trim_end().to_owned()
    });
    let blocks = [
        ranking_text(&board.ranking, &board.brains),
        board.caveats.iter().map(|caveat| one_line(caveat, 1000)).collect::<Vec<_>>().join("\n"),
        titled(COMPARISON_TITLES, board.comparisons.iter().map(|comparison| comparison_row("shared", comparison))),
        notes_text(&board.brains),
    ];
    paragraphs(blocks.into_iter().chain(changes))
}

fn ranking_text(ranking: &[Rank], brains: &IndexMap<String, Figures>) -> String {
    if brains.values().any(|figures| figures.gauntlet.is_some()) {
        return indices_text(ranking, brains);
    }
    let titles =
        ["rank", "brain", "success", "95% interval", "score", "regret", "errors", "time", "per run", "latency"];
    let rows = ranking.iter().map(|Rank { rank, brain, .. }| {
        let figures = &brains[brain];
        [
            words::rank(*rank),
            brain.clone(),
            words::successes(figures),
            words::success_range(figures),
            words::score(figures),
            words::regret(figures),
            percent(figures.error_rate),
            words::duration(figures),
            usd(figures.cost_per_run_usd),
            words::median_latency(figures),
        ]
    });
    paragraphs([
        titled(titles, rows),
        table(ranking.iter().map(|rank| [format!("{}:", rank.brain), rank.sentence.clone()])),
    ])
}

fn indices_text(ranking: &[Rank], brains: &IndexMap<String, Figures>) -> String {
    let indices = ranking.iter().map(|Rank { rank, brain, .. }| {
        let figures = &brains[brain];
        let (index, cost) = (words::index(figures.gauntlet.as_ref()), usd(Some(figures.cost_usd)));
        [
            words::rank(*rank),
            brain.clone(),
            index,
            words::regret(figures),
            figures.requests.to_string(),
            cost,
            words::median_latency(figures),
        ]
    });
    let row = |name: &str, cell: &dyn Fn(Ability) -> String| -> [String; 1 + Ability::VARIANTS.len()] {
        std::array::from_fn(|column| column.checked_sub(1).map_or(name.into(), |index| cell(Ability::VARIANTS[index])))
    };
    let abilities = ranking.iter().filter_map(|Rank { brain, .. }| {
        let scores = &brains[brain].gauntlet.as_ref()?.abilities;
        Some(row(brain, &|ability| format!("{}/{}", scores[&ability].passed, scores[&ability].puzzles)))
    });
    paragraphs([
        titled(["rank", "brain", "index (95% interval)", "regret", "requests", "cost", "latency"], indices),
        table([row("brain", &|ability| ability.title().to_lowercase())].into_iter().chain(abilities)),
    ])
}

fn brain_row(condition: &str, brain: &str, figures: &Figures) -> [String; 8] {
    let [agreement, risky] = [figures.agreement, figures.risky_share].map(percent);
    let (successes, range, score) = (words::successes(figures), words::success_range(figures), words::score(figures));
    [condition.into(), brain.into(), successes, range, score, words::duration(figures), agreement, risky]
}

fn comparison_row(condition: &str, comparison: &Comparison) -> [String; 8] {
    let Comparison { brain, against, pairs, success, score, seconds_saved, .. } = comparison;
    let [success, score, time] =
        [(success, 100.0), (score, 1.0), (seconds_saved, 1.0)].map(|(d, scale)| words::difference(d, scale));
    [
        condition.into(),
        brain.clone(),
        against.clone(),
        pairs.to_string(),
        success,
        score,
        time,
        words::verdict(comparison),
    ]
}

fn notes_text(brains: &IndexMap<String, Figures>) -> String {
    table(brains.iter().flat_map(|(brain, figures)| {
        let probes = [
            figures.move_calibration.as_ref().map(words::move_calibration),
            figures.calibration.as_ref().map(words::calibration),
            figures.first_option.as_ref().map(words::order_effect),
        ];
        probes.into_iter().flatten().chain(words::caveats(figures)).map(move |note| [format!("{brain}:"), note])
    }))
}
