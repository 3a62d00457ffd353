//! `jevsim explain`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};

use super::output::table;
use super::replay::read_record_file;
use super::summary_text::{paragraphs, titled};
use super::{Context, Failed};
use crate::eval::Explanation;
use crate::records::Record;
use crate::sim::Prompt;

#[derive(clap::Args)]
#[command(after_help = "Example:
  jevsim run flight --brain random --assist open --record crash.json
  jevsim explain crash.json")]
pub struct Args {
    /// A record, from `run --record`, an evaluation, a hunt or an export
    record: PathBuf,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let name = args.record.display();
    let record = Record::parse(&read_record_file(&args.record)?).with_context(|| name.to_string())?;
    let explanation = record.load_map().and_then(|map| Explanation::new(&record, &*map, Duration::MAX));
    let explanation =
        explanation.map_err(|problem| Failed::because(format!("{name} cannot be explained: {problem}")))?;
    context.printer.print(&explanation, || text(&explanation));
    Ok(())
}

fn text(explanation: &Explanation) -> String {
    let costly = explanation.costly.iter().map(|pick| {
        [
            pick.seq.to_string(),
            format!("{:.1} s", pick.at_s),
            pick.choice.clone(),
            pick.best.clone(),
            format!("{:.1}", pick.regret),
        ]
    });
    let mut blocks = vec![table([[explanation.sentence.clone()]])];
    if let Some(point) = &explanation.turning_point
        && let Some(told) = &point.told
    {
        blocks.extend([
            titled(["it was told", ""], state_rows(told)),
            titled(["", "move", "its text"], option_rows(told, &point.choice, &point.better)),
        ]);
    }
    blocks.push(titled(["costly decision", "at", "picked", "best", "regret"], costly));
    paragraphs(blocks)
}

fn state_rows(told: &Prompt) -> impl Iterator<Item = [String; 2]> {
    told.state.as_object().into_iter().flatten().flat_map(|(key, value)| {
        let lines = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        lines.iter().map(move |line| [key.clone(), line.as_str().unwrap_or_default().into()])
    })
}

fn option_rows(told: &Prompt, choice: &str, better: &[String]) -> impl Iterator<Item = [String; 3]> {
    let among_moves = told.questions.values().find(|question| question.options.contains_key(choice));
    among_moves.into_iter().flat_map(|question| &question.options).map(move |(id, text)| {
        let mark = if id == choice {
            "picked"
        } else if better.contains(id) {
            "works"
        } else {
            ""
        };
        [mark.into(), id.clone(), text.clone()]
    })
}
