//! A record as MCAP, with Foxglove's JSON schemas for poses, paths and logs.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use mcap::records::{MessageHeader, Metadata};
use serde_json::{Value, json};

use super::Record;
use crate::sim::{Decision, Json, Pose};

const FRAME: &str = "map";
const NS_PER_S: u64 = 1_000_000_000;
const LOG_LEVEL_INFO: u32 = 2;

pub fn run_mcap(record: &Record, out: &mut dyn Write) -> anyhow::Result<()> {
    let mut file = mcap::Writer::new(Cursor::new(Vec::new()))?;
    let mut channel = |topic: &str, schema_name: &str, schema: Value| {
        let schema = file.add_schema(schema_name, "jsonschema", schema.to_string().as_bytes())?;
        file.add_channel(schema, topic, "json", &BTreeMap::new())
    };
    let [pose_schema, poses_schema, log_schema] = foxglove_schemas();
    let pose_channel = channel("/pose", "foxglove.PoseInFrame", pose_schema)?;
    let path_channel = channel("/path", "foxglove.PosesInFrame", poses_schema.clone())?;
    let chosen_channel = channel("/chosen_path", "foxglove.PosesInFrame", poses_schema)?;
    let event_channel = channel("/events", "foxglove.Log", log_schema)?;
    let decision_channel = channel("/decisions", "jevsim.Decision", schemars::schema_for!(Decision).into())?;

    let time_ns = |tick: u32| {
        let offset_ns = u64::from(tick) * NS_PER_S / u64::from(record.header.steps_per_second);
        record.header.started_at_ms.saturating_mul(1_000_000).saturating_add(offset_ns)
    };
    let mut messages: Vec<(u32, u16, Json)> = Vec::new();
    let mut add = |tick: u32, channel: u16, mut message: Value| {
        message["timestamp"] = json!({ "sec": time_ns(tick) / NS_PER_S, "nsec": time_ns(tick) % NS_PER_S });
        messages.push((tick, channel, Json::of(&message)));
    };
    let tracked = |&Pose(_, x, y, z, heading): &Pose| pose([x, y, z], heading);
    add(0, path_channel, json!({ "frame_id": FRAME, "poses": record.track.iter().map(tracked).collect::<Value>() }));
    for point in &record.track {
        add(point.0, pose_channel, json!({ "frame_id": FRAME, "pose": tracked(point) }));
    }
    for event in &record.events {
        let line =
            json!({ "level": LOG_LEVEL_INFO, "message": event.message, "name": event.kind, "file": "", "line": 0 });
        add(event.tick, event_channel, line);
    }
    for decision in &record.decisions {
        if let Some(chosen) = decision.candidates.iter().find(|c| Some(&c.id) == decision.choice.as_ref()) {
            let poses: Value = chosen.path.iter().map(|&point| pose(point, 0.0)).collect();
            add(decision.tick, chosen_channel, json!({ "frame_id": FRAME, "poses": poses }));
        }
    }
    messages.extend(record.decisions.iter().map(|decision| (decision.tick, decision_channel, Json::of(decision))));
    messages.sort_by_key(|&(tick, ..)| tick);
    for (sequence, (tick, channel_id, message)) in (0..).zip(messages) {
        let header = MessageHeader { channel_id, sequence, log_time: time_ns(tick), publish_time: time_ns(tick) };
        file.write_to_known_channel(&header, message.text().as_bytes())?;
    }
    let facts = [("id".into(), record.id.clone()), ("result".into(), Json::of(&record.result).text().into())];
    file.write_metadata(&Metadata { name: "jevsim".into(), metadata: facts.into() })?;
    file.finish()?;
    Ok(out.write_all(file.into_inner().get_ref())?)
}

fn pose([x, y, z]: [f64; 3], heading: f64) -> Value {
    let (sine, cosine) = libm::sincos(heading / 2.0);
    json!({ "position": { "x": x, "y": y, "z": z }, "orientation": { "x": 0.0, "y": 0.0, "z": sine, "w": cosine } })
}

/// The JSON Schemas of Foxglove's `PoseInFrame`, `PosesInFrame` and `Log`, in that order.
fn foxglove_schemas() -> [Value; 3] {
    let object = |title: &str, properties: Value| json!({ "title": title, "type": "object", "properties": properties });
    let (number, integer, text) =
        (json!({ "type": "number" }), json!({ "type": "integer" }), json!({ "type": "string" }));
    let time = object("time", json!({ "sec": integer, "nsec": integer }));
    let position = object("foxglove.Vector3", json!({ "x": number, "y": number, "z": number }));
    let orientation = object("foxglove.Quaternion", json!({ "x": number, "y": number, "z": number, "w": number }));
    let pose = object("foxglove.Pose", json!({ "position": position, "orientation": orientation }));
    let poses = json!({ "type": "array", "items": pose });
    let log =
        json!({ "timestamp": time, "level": integer, "message": text, "name": text, "file": text, "line": integer });
    [
        object("foxglove.PoseInFrame", json!({ "timestamp": time, "frame_id": text, "pose": pose })),
        object("foxglove.PosesInFrame", json!({ "timestamp": time, "frame_id": text, "poses": poses })),
        object("foxglove.Log", log),
    ]
}
