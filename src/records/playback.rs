//! Turns a record into frames for a page, which never simulates.

use std::time::Duration;

use serde_json::{Value, json};

use super::replay::{Mismatch, Replay};
use super::{Playback, PlaybackFrame, Record};
use crate::input::Problem;
use crate::sim::{Input, Json, Map, Pose};

const FRAMES_PER_SECOND: u32 = 10;
const MAX_FRAME_BYTES: usize = 256 << 20;

#[derive(Default)]
struct Frames {
    frames: Vec<PlaybackFrame>,
    debug_views: Vec<PlaybackFrame>,
}

impl Playback {
    pub fn new(record: Record, map: Result<&dyn Map, &Problem>, time_limit: Duration) -> Self {
        let usable_map = map.map_err(|problem| Mismatch(format!("its map cannot be used: {problem}")));
        let replayed = usable_map.and_then(|map| from_replay(&record, map, time_limit));
        let problem = replayed.as_ref().err().map(|mismatch| format!("This record was not verified: {mismatch}."));
        let Frames { frames, debug_views } = replayed.unwrap_or_else(|_| from_track(&record));
        let edits = record.inputs.into_iter().filter_map(|timed| match timed.input {
            Input::SetInstructions(text) => Some(text),
            _ => None,
        });
        Self {
            map_title: map.map(Map::title).ok().filter(|title| !title.is_empty()).unwrap_or(&record.header.map).into(),
            scenery_url: format!("/api/records/{}/scenery", record.id),
            verified: problem.is_none(),
            instructions: [record.header.setup.instructions.clone()].into_iter().chain(edits).collect(),
            problem,
            frames,
            debug_views,
            id: record.id,
            header: record.header,
            layouts: record.layouts,
            decisions: record.decisions,
            events: record.events,
            seconds: record.seconds,
            result: record.result,
        }
    }
}

fn from_replay(record: &Record, map: &dyn Map, time_limit: Duration) -> Result<Frames, Mismatch> {
    let (mut replay, mut all) = (Replay::new(record, map, time_limit)?, Frames::default());
    let (steps_per_frame, mut bytes) = ((map.world().steps_per_second / FRAMES_PER_SECOND).max(1), 0);
    loop {
        let (goes_on, tick) = (replay.advance()?, replay.run.tick());
        let shown = all.frames.last().is_some_and(|frame| frame.tick == tick);
        if !shown && (!goes_on || replay.tick_is_over() && tick.is_multiple_of(steps_per_frame)) {
            all.frames.push(PlaybackFrame { tick, state: replay.run.frame() });
            bytes += all.frames.last().map_or(0, |frame| frame.state.text().len());
            let view = replay.run.debug_view().map(|view| Json::of(&view));
            if let Some(state) =
                view.filter(|view| all.debug_views.last().is_none_or(|last| last.state.text() != view.text()))
            {
                bytes += state.text().len();
                all.debug_views.push(PlaybackFrame { tick, state });
            }
        }
        if bytes > MAX_FRAME_BYTES {
            return Err(Mismatch("its frames are too large to show; verify it with `jevsim replay`".into()));
        }
        if !goes_on {
            return Ok(all);
        }
    }
}

/// The recorded poses, each laid over the frame of the last whole second.
fn from_track(record: &Record) -> Frames {
    let mut bytes = 0;
    let frame = |&Pose(tick, x, y, z, heading): &Pose| {
        let past = record.seconds.partition_point(|second| second.tick <= tick);
        let second = record.seconds[..past].last().filter(|_| bytes < MAX_FRAME_BYTES);
        bytes += second.map_or(0, |second| second.state.text().len());
        let mut state = second.map(|second| second.state.value()).filter(Value::is_object).unwrap_or_else(|| json!({}));
        (state["position"], state["heading"]) = (json!([x, y, z]), json!(heading));
        PlaybackFrame { tick, state: Json::of(&state) }
    };
    Frames { frames: record.track.iter().map(frame).collect(), debug_views: Vec::new() }
}
