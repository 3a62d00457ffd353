//! A saved decision with what is expected of it. It keeps the situation, not the request, so it tests today's wording.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rust_embed::Embed;
use serde::{Deserialize, Serialize};

use super::expectation::{Answer, Expectation};
use crate::brain::{Brains, Spending, answer_by_code};
use crate::config::Settings;
use crate::input::{Problem, known_version, plain_name, read_limited, within};
use crate::sim::{
    Ask, Brain, BrainKind, Input, Json, Reply, SavedQuestion, Source, Ticket, WorldInfo, check_instructions,
    usd_from_nano,
};
use crate::worlds::world_named;

const FORMAT_VERSION: u32 = 1;
pub const MAX_SNAPSHOT_BYTES: usize = 512 << 10;
const MAX_SAVED: usize = 5000;

#[derive(Embed)]
#[folder = "config/snapshots"]
struct Bundled;

/// A snapshot's file. The situation comes last, so that the part that people edit is at the top.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    pub version: Option<u32>,
    pub world: String,
    pub expect: String,
    /// What is going on, and who says that the expectation is right.
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    pub instructions: String,
    pub situation: Json,
}

/// A snapshot with its question built.
pub struct Snapshot {
    /// `WORLD/NAME`.
    pub id: String,
    pub world: &'static WorldInfo,
    draft: Draft,
    expectation: Expectation,
    question: SavedQuestion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    Pass,
    Fail,
    /// It expects nothing that a control can answer.
    Skipped,
    /// The model gave no usable answer.
    Error,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    pub snapshot: String,
    pub expect: String,
    pub verdict: CheckResult,
    pub found: String,
    pub model: Option<String>,
    pub cost_usd: f64,
}

impl Snapshot {
    pub fn new(name: &str, draft: Draft, settings: &Settings) -> Result<Self, Problem> {
        known_version(draft.version, FORMAT_VERSION)?;
        within("note (its length)", draft.note.chars().count(), 0..=1000)?;
        let kind = world_named(&draft.world).map_err(|problem| problem.under("world"))?;
        let (world, wording) = (kind.info(), &settings.world(kind.info()).wording);
        check_instructions(&draft.instructions, world.max_instruction_chars)?;
        let question =
            kind.question(&draft.situation.value(), wording, &draft.instructions).map_err(|p| p.under("situation"))?;
        let expectation = draft.expect.parse().and_then(|e: Expectation| e.validate(&question).map(|()| e));
        let expectation = expectation.map_err(|problem| problem.under("expect"))?;
        let draft = Draft { version: Some(FORMAT_VERSION), world: world.name.into(), ..draft };
        Ok(Self { id: format!("{}/{name}", world.name), world, draft, expectation, question })
    }

    fn parse(path: &Path, bytes: io::Result<Vec<u8>>, settings: &Settings) -> Result<Self, Problem> {
        let read = || {
            let bytes = bytes.map_err(Problem::new)?;
            let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            let draft = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(json))?;
            Self::new(&path.file_stem().unwrap_or_default().to_string_lossy(), draft, settings)
        };
        read().map_err(|problem| Problem::new(format!("{}: {problem}", path.display())))
    }

    /// A file, or a folder's JSON files.
    pub fn read(path: &Path, settings: &Settings) -> Result<Vec<Self>, Problem> {
        let paths = if path.is_dir() { files_in(path) } else { vec![path.into()] };
        paths.iter().map(|path| Self::parse(path, read_limited(path, MAX_SNAPSHOT_BYTES as u64), settings)).collect()
    }

    /// The bundled ones and the saved ones, which win where both have an id.
    pub fn all(settings: &Settings) -> Result<Vec<Self>, Problem> {
        let names = Bundled::iter().filter(|name| name.ends_with(".json"));
        let bundled = names.filter_map(|name| Some((Bundled::get(&name)?.data.into_owned(), name)));
        let bundled = bundled.map(|(bytes, name)| Self::parse(Path::new(&*name), Ok(bytes), settings));
        let mut all = bundled.collect::<Result<Vec<_>, _>>()?;
        if folder(settings).is_dir() {
            all.extend(Self::read(&folder(settings), settings)?);
        }
        let by_id: BTreeMap<String, Self> = all.into_iter().map(|snapshot| (snapshot.id.clone(), snapshot)).collect();
        Ok(by_id.into_values().collect())
    }

    /// Checks the draft and writes it under the storage folder. It never replaces a file.
    pub fn save(name: &str, draft: Draft, settings: &Settings) -> Result<PathBuf, SaveError> {
        let name = name.trim().to_lowercase().replace(' ', "_");
        plain_name("name", &name)?;
        let snapshot = Self::new(&name, draft, settings)?;
        let (folder, text) =
            (folder(settings), serde_json::to_string_pretty(&snapshot.draft).map_err(Problem::new)? + "\n");
        within("the snapshot's size in bytes", text.len(), 0..=MAX_SNAPSHOT_BYTES)?;
        if files_in(&folder).len() >= MAX_SAVED {
            return Err(Problem::new(format!("there are {MAX_SAVED} snapshots already; delete some")).into());
        }
        fs::create_dir_all(&folder)?;
        let (path, mut file) = (
            folder.join(format!("{name}.json")),
            tempfile::Builder::new().make_in(&folder, |draft| File::create_new(draft))?,
        );
        file.write_all(text.as_bytes())?;
        match file.persist_noclobber(&path).map_err(|error| error.error) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(SaveError::Taken(name)),
            saved => Ok(saved.map(|_| path)?),
        }
    }

    pub async fn check(self, brain: &Brain, brains: &Brains, spending: &Spending) -> Checked {
        let SavedQuestion { candidates, rules_choice, prompt, resolve } = self.question;
        let prompt = prompt.without_settled_questions();
        // Unlike a run, this asks the other questions even where there is only one move.
        let source = match brain.kind {
            BrainKind::Rules => Source::Rules,
            BrainKind::Random => Source::Random,
            BrainKind::Matcher | BrainKind::Oracle => {
                let (found, expect) = ("this control needs a whole run".into(), self.draft.expect);
                return Checked {
                    snapshot: self.id,
                    expect,
                    verdict: CheckResult::Skipped,
                    found,
                    model: None,
                    cost_usd: 0.0,
                };
            }
            BrainKind::Model if prompt.questions.is_empty() => Source::Local,
            BrainKind::Model => Source::Model,
        };
        let ask = Ask {
            ticket: Ticket { epoch: 0, seq: 1 },
            brain: brain.clone(),
            source,
            seed: xxhash_rust::xxh3::xxh3_64(self.id.as_bytes()),
            candidates: candidates.into(),
            rules_choice,
            prompt: Some(prompt),
            instruction_chars: self.draft.instructions.chars().count(),
        };
        let input = match brains.model(&brain.name).filter(|_| source == Source::Model) {
            Some(model) => model.ask_in_turn(&ask, self.world, spending, drop).await,
            None => answer_by_code(&ask),
        };
        let judge = |choice: &str, readings| {
            let clauses =
                self.expectation.judge(&Answer { choice, choice_question: self.world.choice_question, readings });
            match clauses.iter().map(|(_, found)| found.as_str()).collect::<Vec<_>>().join("; ") {
                _ if clauses.is_empty() => (CheckResult::Skipped, "only a model is asked this".into()),
                found if clauses.iter().all(|&(holds, _)| holds) => (CheckResult::Pass, found),
                found => (CheckResult::Fail, found),
            }
        };
        let ((verdict, found), model, nano_usd) = match &input {
            Input::Answer { reply: Reply::Model(reply), .. } => {
                let choice = resolve(&reply.answers).unwrap_or_else(|| ask.rules_choice.clone());
                (judge(&choice, Some(&reply.answers)), Some(reply.model.clone()), reply.usage.nano_usd)
            }
            Input::Answer { reply: Reply::Control(choice), .. } => (judge(choice, None), None, 0),
            Input::Failure { failure, .. } => {
                ((CheckResult::Error, failure.message.clone()), None, failure.usage.nano_usd)
            }
            _ => unreachable!("a brain answers or fails"),
        };
        Checked {
            snapshot: self.id,
            expect: self.draft.expect,
            verdict,
            found,
            model,
            cost_usd: usd_from_nano(nano_usd),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error(transparent)]
    Invalid(#[from] Problem),
    #[error("there is a snapshot called {0} already; pick another name")]
    Taken(String),
    #[error("cannot write the snapshot: {0}")]
    Disk(#[from] io::Error),
}

fn folder(settings: &Settings) -> PathBuf {
    settings.storage.dir.join("snapshots")
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_json = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let mut paths: Vec<PathBuf> = paths.filter(|path| is_json(path) && !is_hidden(path)).collect();
    paths.sort();
    paths
}
