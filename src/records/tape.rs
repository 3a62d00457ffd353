//! A run written down as it happens: a stream of JSON entries, any prefix of which is a record of its own.

use std::borrow::Cow;
use std::io::Read;

use serde::{Deserialize, Serialize};

use super::{FORMAT, FORMAT_VERSION, Header, MapContent, Record};
use crate::input::Problem;
use crate::sim::{Decision, Event, Layout, Outcome, Output, Pose, RunResult, Second, Tally, TimedInput, rounded};

/// With the largest map, this stays under the import limit.
const MAX_TAPE_BYTES: usize = 90_000_000;
const FIRST_BUFFER_BYTES: usize = 4 << 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry<'a> {
    Header(Cow<'a, Header>),
    Input(Cow<'a, TimedInput>),
    Decision(Cow<'a, Decision>),
    Event(Cow<'a, Event>),
    Layout(Cow<'a, Layout>),
    Pose(Pose),
    Second(Cow<'a, Second>),
    Result(Cow<'a, RunResult>),
    /// Only an imported record has one, as it came.
    Checksum(Cow<'a, str>),
}

#[derive(Default)]
pub struct Tape {
    pending: Vec<u8>,
    taken_bytes: usize,
}

impl Tape {
    fn write(&mut self, entry: &Entry) {
        serde_json::to_writer(self.buffer(), entry).expect("our own types have string keys");
    }

    /// A buffer that grows from nothing is copied many times over.
    fn buffer(&mut self) -> &mut Vec<u8> {
        if self.pending.is_empty() {
            self.pending.reserve(FIRST_BUFFER_BYTES);
        }
        &mut self.pending
    }

    /// The same as `add`, for a decision that is already written as JSON.
    pub fn add_decision(&mut self, text: &str) {
        [r#"{"decision":"#, text, "}"].iter().for_each(|part| self.buffer().extend(part.as_bytes()));
    }

    /// The header may come at any point, as a run can take commands before it starts.
    pub fn add_header(&mut self, header: &Header) {
        self.write(&Entry::Header(Cow::Borrowed(header)));
    }

    pub fn add(&mut self, output: &Output) {
        self.write(&match output {
            Output::Accepted(input) => Entry::Input(Cow::Borrowed(input)),
            Output::Decided(decision) => Entry::Decision(Cow::Borrowed(decision)),
            Output::Event(event) => Entry::Event(Cow::Borrowed(event)),
            Output::Layout(layout) => Entry::Layout(Cow::Borrowed(layout)),
            Output::Pose(pose) => Entry::Pose(*pose),
            Output::Second(second) => Entry::Second(Cow::Borrowed(second)),
            Output::Ended(result) => Entry::Result(Cow::Borrowed(result)),
            Output::Ask(_) | Output::Cancel => return,
        });
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    pub fn total_bytes(&self) -> usize {
        self.taken_bytes + self.pending.len()
    }

    /// The run must be stopped, or its record could not be imported.
    pub fn is_full(&self) -> bool {
        self.total_bytes() > MAX_TAPE_BYTES
    }

    /// What has been written since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        self.taken_bytes += self.pending.len();
        std::mem::take(&mut self.pending)
    }
}

impl Record {
    pub fn to_tape(&self) -> Vec<u8> {
        let mut tape = Tape::default();
        let entries = (self.inputs.iter().map(|input| Entry::Input(Cow::Borrowed(input))))
            .chain(self.decisions.iter().map(|decision| Entry::Decision(Cow::Borrowed(decision))))
            .chain(self.events.iter().map(|event| Entry::Event(Cow::Borrowed(event))))
            .chain(self.layouts.iter().map(|layout| Entry::Layout(Cow::Borrowed(layout))))
            .chain(self.track.iter().copied().map(Entry::Pose))
            .chain(self.seconds.iter().map(|second| Entry::Second(Cow::Borrowed(second))))
            .chain([Entry::Result(Cow::Borrowed(&self.result)), Entry::Checksum(Cow::Borrowed(&self.checksum))]);
        tape.add_header(&self.header);
        entries.for_each(|entry| tape.write(&entry));
        tape.take()
    }

    /// A tape with no result gives an `interrupted` record.
    pub fn from_tape(id: &str, tape: &[u8], map: &[u8]) -> Result<Self, Problem> {
        let mut parts = Parts::read(tape)?;
        let (header, result) = parts.ends()?;
        let Parts { inputs, decisions, events, layouts, track, seconds, checksum, .. } = parts;
        let (format, version, id, map) = (FORMAT.into(), FORMAT_VERSION, id.into(), MapContent::of(map));
        let mut record = Self {
            format,
            version,
            id,
            header,
            map,
            inputs,
            decisions,
            events,
            layouts,
            track,
            seconds,
            result,
            checksum: String::new(),
        };
        record.checksum = checksum.unwrap_or_else(|| record.computed_checksum());
        Ok(record)
    }
}

/// The decisions, events and poses of a tape, as they are read.
pub fn read_history(tape: impl Read) -> impl Iterator<Item = anyhow::Result<Output>> {
    serde_json::Deserializer::from_reader(tape).into_iter().filter_map(|entry| match entry {
        Ok(Entry::Decision(decision)) => Some(Ok(Output::Decided(decision.into_owned().into()))),
        Ok(Entry::Event(event)) => Some(Ok(Output::Event(event.into_owned()))),
        Ok(Entry::Pose(pose)) => Some(Ok(Output::Pose(pose))),
        Ok(_) => None,
        Err(error) => Some(Err(error.into())),
    })
}

/// A tape's header and result, without the cost of a whole record.
pub fn tape_ends(tape: &[u8]) -> Result<(Header, RunResult), Problem> {
    Parts::read(tape)?.ends()
}

#[derive(Default)]
struct Parts {
    header: Option<Header>,
    inputs: Vec<TimedInput>,
    decisions: Vec<Decision>,
    events: Vec<Event>,
    layouts: Vec<Layout>,
    track: Vec<Pose>,
    seconds: Vec<Second>,
    result: Option<RunResult>,
    checksum: Option<String>,
}

impl Parts {
    fn read(tape: &[u8]) -> Result<Self, Problem> {
        let mut parts = Self::default();
        for entry in serde_json::Deserializer::from_slice(tape).into_iter() {
            match entry.map_err(|error| Problem::new(format!("the stored record is damaged: {error}")))? {
                Entry::Header(header) => parts.header = Some(header.into_owned()),
                Entry::Input(input) => parts.inputs.push(input.into_owned()),
                Entry::Decision(decision) => parts.decisions.push(decision.into_owned()),
                Entry::Event(event) => parts.events.push(event.into_owned()),
                Entry::Layout(layout) => parts.layouts.push(layout.into_owned()),
                Entry::Pose(pose) => parts.track.push(pose),
                Entry::Second(second) => parts.seconds.push(second.into_owned()),
                Entry::Result(result) => parts.result = Some(result.into_owned()),
                Entry::Checksum(checksum) => parts.checksum = Some(checksum.into_owned()),
            }
        }
        Ok(parts)
    }

    fn ends(&mut self) -> Result<(Header, RunResult), Problem> {
        let header = self.header.take().ok_or_else(|| Problem::new("the stored record has no header"))?;
        let result = self.result.take().unwrap_or_else(|| interrupted_result(&header, self.seconds.last()));
        Ok((header, result))
    }
}

/// How a run that was cut short stood at its last whole second.
pub fn interrupted_result(header: &Header, last: Option<&Second>) -> RunResult {
    let tally = last.map_or_else(Tally::default, |second| second.tally.clone());
    RunResult {
        world: header.world.clone(),
        map: header.map.clone(),
        brain: tally.brain_label(&header.setup.brain),
        seed: header.setup.seed,
        assist: header.setup.assist,
        outcome: Outcome::Interrupted,
        success: false,
        score: last.map_or(0.0, |second| second.score),
        sim_seconds: last.map_or(0.0, |second| rounded(header.seconds(second.tick))),
        tally,
        digest: last.map(|second| second.digest.clone()).unwrap_or_default(),
        metrics: last.map_or_else(|| serde_json::json!({}), |second| second.metrics.value()),
    }
}
