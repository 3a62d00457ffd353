//! What a hunt found, and the files that it leaves.

use std::path::Path;

use anyhow::Result;
use maud::{Markup, html};
use serde::Serialize;
use serde_json::json;

use crate::eval::explain::Turning;
use crate::eval::journal::write_whole;
use crate::eval::report::words::{self, count, usd};
use crate::eval::report::{document, track};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct HuntResult {
    pub version: u32,
    pub world: String,
    pub map: String,
    pub brain: String,
    /// The runs of the search, and those spent on shrinking and repeating its finds.
    pub runs: u64,
    pub shrink_runs: u64,
    /// The runs of the search that the brain failed and the oracle passed, and the number of the first, from 1.
    pub failed_runs: u64,
    pub first_failed_run: Option<u64>,
    /// Failed runs that the oracle fails too. They are held against nobody.
    pub hopeless_runs: u64,
    /// Failed runs that fit none of `failures`, as there were no runs left to shrink them.
    pub unsorted_runs: u64,
    pub requests: u64,
    pub cost_usd: f64,
    /// Why it stopped short, if it did. The same command goes on from here.
    pub halted: Option<String>,
    pub failures: Vec<Find>,
}

/// One cause of failure, with the simplest scenario that shows it.
#[derive(Serialize)]
pub struct Find {
    pub kind: String,
    pub sentence: String,
    pub ingredients: Vec<String>,
    pub seed: u64,
    /// Whether every ingredient was shown to be needed.
    pub is_minimal: bool,
    /// How many runs of the search it accounts for.
    pub found: u64,
    /// How often it failed when it was run again, and how often it was.
    pub failed_again: u32,
    pub repeats: u32,
    pub turning_point: Option<Turning>,
    /// Its files, from the output folder.
    pub scenario: String,
    pub record: String,
    #[serde(skip)]
    pub track: Vec<[f64; 2]>,
}

impl HuntResult {
    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        if !self.failures.is_empty() {
            let suite = json!({
                "version": 1,
                "title": format!("What a hunt found in {}", self.brain),
                "world": self.world,
                "brains": [self.brain],
                "scenario_files": self.failures.iter().map(|find| &find.scenario).collect::<Vec<_>>(),
                "require": { &self.brain: ["success_rate >= 1"] },
            });
            write_whole(&folder.join("suite.toml"), toml::to_string_pretty(&suite)?.as_bytes())?;
        }
        write_whole(&folder.join("hunt.json"), &serde_json::to_vec_pretty(self)?)?;
        write_whole(
            &folder.join("report.html"),
            document(&format!("{} · jevsim hunt", self.brain), self.page()).as_bytes(),
        )
    }

    /// What a reader must know besides the finds.
    pub fn remarks(&self) -> Vec<String> {
        let remarks = [
            self.failures.is_empty().then(|| format!("{} failed nothing that the oracle passes.", self.brain)),
            (self.hopeless_runs > 0)
                .then(|| format!("It also failed {} that the oracle fails too.", count(self.hopeless_runs, "run"))),
            (self.unsorted_runs > 0).then(|| {
                format!(
                    "There were no runs left to shrink {}. Give it more runs.",
                    count(self.unsorted_runs, "failure")
                )
            }),
        ];
        remarks.into_iter().flatten().collect()
    }

    fn page(&self) -> Markup {
        html! {
            header {
                p.eyebrow { "jevsim hunt · " (self.world) }
                h1 { "Where " (self.brain) " fails" }
                dl.facts {
                    div { dt { "Causes" } dd { (self.failures.len()) } }
                    div { dt { "Runs failed" } dd { (self.failed_runs) " of " (self.runs) } }
                    div { dt { "Runs to shrink" } dd { (self.shrink_runs) } }
                    div { dt { "Spent" } dd { (usd(Some(self.cost_usd))) } }
                    div { dt { "Map" } dd { (self.map) } }
                }
            }
            @let remarks = self.remarks().into_iter().chain(self.halted.clone()).collect::<Vec<_>>();
            @if !remarks.is_empty() { ul.notice { @for remark in remarks { li { (remark) } } } }
            @if !self.failures.is_empty() { section {
                h2 { "Causes" }
                p.lead { "The oracle passes each of these. To run them all again: " code { "jevsim eval suite.toml" } }
                div.cards { @for find in &self.failures { (find.card()) } }
            } }
            footer { p { "Made by jevsim " (env!("CARGO_PKG_VERSION")) ". The files are beside this report." } }
        }
    }
}

impl Find {
    pub fn repeatability(&self) -> String {
        match self.repeats {
            0 => "not run again".into(),
            repeats => format!("failed again in {} of {repeats}", self.failed_again),
        }
    }

    fn card(&self) -> Markup {
        html! { article.card {
            h3 { (self.sentence) }
            div.run style="display:flex;padding:0" {
                (track(&self.track, "#ff9188"))
                div {
                    p {
                        span.tag.bad { (count(self.found, "run")) } " " span.tag { (self.repeatability()) }
                        @if !self.is_minimal { " " span.tag.warn { "not fully shrunk" } }
                    }
                    @if let Some(turning) = &self.turning_point { p { small { (words::turning(turning)) } } }
                    p { a href=(self.scenario) download { "scenario" } " " a href=(self.record) download { "record" } }
                }
            }
        } }
    }
}
