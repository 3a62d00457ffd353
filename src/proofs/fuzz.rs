//! Feeds damaged inputs to each parser, and uses whatever it accepts. Nothing may panic or take long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use rand::seq::IndexedRandom;
use serde_json::json;

use super::mutation::mutated;
use super::{Dice, STAGES, from_env, valid_reply, world_command};
use crate::actors::protocol::ClientMessage;
use crate::brain::{ReportedUsage, answer_by_code, read_answers};
use crate::citymap::import::{Extract, GridSize, Options, generate_grid, import};
use crate::config::ConfidenceSource;
use crate::maps::Catalogue;
use crate::records::{Comparison, Header, Playback, Record, Tape, decisions_csv, run_mcap};
use crate::sim::{Ask, Input, Json, Map, MapSource, ModelReply, Output, Prompt, Reply, Run, Setup, StopReason};
use crate::sim::{Usage, seeded_rng};
use crate::worlds::WORLDS;

const CASES_IN_A_TEST_RUN: u64 = 150;
const MAX_CPU_PER_CASE: Duration = Duration::from_secs(10);

/// `consume` says whether the parser accepted the input. Each sample comes with what `consume` needs to try it.
fn fuzz<T>(name: &str, samples: &[(T, Vec<u8>)], consume: impl Fn(&T, &[u8], &mut Dice) -> bool) {
    let (seconds, first) = (from_env("FUZZ_SECONDS"), from_env("FUZZ_SEED").unwrap_or(0));
    let (began, all_cpu, mut cases, mut accepted, mut failed) = (Instant::now(), ThreadTime::now(), 0, 0, Vec::new());
    let is_over =
        |cases| seconds.map_or(cases >= CASES_IN_A_TEST_RUN, |s: u64| cases > 0 && began.elapsed().as_secs() >= s);
    while !is_over(cases) && failed.len() < 50 {
        let (seed, cpu) = (first + cases, ThreadTime::now());
        let mut dice = seeded_rng(seed, 1);
        let (context, valid) = samples.choose(&mut dice).unwrap();
        let input = mutated(valid, &mut dice);
        match catch_unwind(AssertUnwindSafe(|| consume(context, &input, &mut dice))) {
            Ok(was_accepted) if cpu.elapsed() < MAX_CPU_PER_CASE => accepted += u64::from(was_accepted),
            _ => {
                println!("{name}: failed in {:?}; to see it again, set FUZZ_SEED={seed} FUZZ_SECONDS=0", cpu.elapsed());
                failed.push(seed);
            }
        }
        cases += 1;
    }
    println!(
        "{name}: {cases} cases, {accepted} accepted, in {:.0?} and {:.0?} of CPU",
        began.elapsed(),
        all_cpu.elapsed()
    );
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(cases < CASES_IN_A_TEST_RUN || (1..cases).contains(&accepted), "the inputs miss one side of the parser");
}

fn model_answer(ask: &Ask, prompt: &Prompt, body: &serde_json::Value, source: ConfidenceSource) -> Option<Input> {
    let usage = Usage { input_tokens: ReportedUsage::of(body).input_tokens.unwrap_or(0), ..Usage::default() };
    let reply = ModelReply {
        model: "m".into(),
        answers: read_answers(body, prompt, source).ok()?,
        usage,
        ..Default::default()
    };
    Some(Input::Answer { ticket: ask.ticket, reply: Reply::Model(reply.into()) })
}

/// Starts the run and plays it for a few simulated seconds. Gives all that it put out.
fn play(run: &mut dyn Run, seconds: u32, dice: &mut Dice) -> Vec<Output> {
    let (mut outputs, mut read) = (Vec::new(), 0);
    let _ = run.feed(Input::Start, &mut outputs);
    for _ in 0..seconds * run.world().steps_per_second {
        let asked = outputs[read..].iter().find_map(|out| if let Output::Ask(ask) = out { Some(ask) } else { None });
        let answer = asked.and_then(|ask| match &ask.prompt {
            Some(prompt) => model_answer(ask, prompt, &valid_reply(prompt, 1, dice), ConfidenceSource::Reported),
            None => Some(answer_by_code(ask)),
        });
        read = outputs.len();
        answer.into_iter().for_each(|answer| run.feed(answer, &mut outputs).unwrap());
        run.step(&mut outputs);
    }
    outputs
}

fn use_map(map: &dyn Map, dice: &mut Dice) {
    let (_, setup) = STAGES.iter().find(|(known, _)| known.world().name == map.world().name).unwrap();
    map.scenery();
    if let Ok(mut run) = map.episode(Setup { seed: *[0, 1].choose(dice).unwrap(), ..setup.clone() }, true) {
        play(&mut *run, 3, dice);
    }
}

#[test]
fn client_messages() {
    let mut dice = seeded_rng(0, 0);
    let mut messages: Vec<_> = (0..40).map(|_| world_command(&mut dice)).collect();
    messages.extend([
        json!({ "type": "start" }),
        json!({ "type": "set_speed", "speed": 2 }),
        json!({ "type": "set_brain", "brain": "rules" }),
        json!({ "type": "set_instructions", "text": "Stay low." }),
        json!({ "type": "choose", "choice": "advance" }),
    ]);
    let runs: Vec<_> = STAGES.iter().map(|(map, setup)| map.episode(setup.clone(), true).unwrap()).collect();
    let samples: Vec<_> = messages.iter().map(|message| ((), message.to_string().into())).collect();
    fuzz("client messages", &samples, |(), text, dice| {
        let input = match ClientMessage::parse(text) {
            Ok((ClientMessage::WorldCommand, json)) => Input::Command(Json::of(&json)),
            Ok((ClientMessage::SetInstructions { text }, _)) => Input::SetInstructions(text),
            Ok((ClientMessage::Choose { choice }, _)) => Input::Choose(choice),
            parsed => return parsed.is_ok(),
        };
        for mut run in runs.iter().map(|run| run.cloned()) {
            run.feed(Input::Start, &mut Vec::new()).unwrap();
            if run.feed(input.clone(), &mut Vec::new()).is_ok() {
                play(&mut *run, 1, dice);
            }
        }
        true
    });
}

#[test]
fn model_replies() {
    let (mut dice, mut samples) = (seeded_rng(0, 0), Vec::new());
    for (map, setup) in STAGES.iter() {
        let (mut run, mut outputs) = (map.episode(setup.clone(), true).unwrap(), Vec::new());
        run.feed(Input::Start, &mut outputs).unwrap();
        let ask = loop {
            match outputs.pop() {
                Some(Output::Ask(ask)) if ask.prompt.is_some() => break ask,
                Some(Output::Ask(ask)) => run.feed(answer_by_code(&ask), &mut outputs).unwrap(),
                Some(_) => {}
                None => assert!(run.step(&mut outputs), "the model was never asked"),
            }
        };
        let body = valid_reply(ask.prompt.as_ref().unwrap(), 900, &mut dice).to_string();
        samples.push(((run, ask), body.into_bytes()));
    }
    fuzz("model replies", &samples, |(run, ask), body, dice| {
        let source = *[ConfidenceSource::Reported, ConfidenceSource::Probabilities].choose(dice).unwrap();
        let body = serde_json::from_slice(body).unwrap_or_default();
        let answer = model_answer(ask, ask.prompt.as_ref().unwrap(), &body, source);
        answer.map(|answer| run.cloned().feed(answer, &mut Vec::new()).unwrap()).is_some()
    });
}

#[test]
fn maps() {
    let catalogue = Catalogue::new(&super::settings(&[]));
    let text_maps = catalogue.list().into_iter().map(|listing| catalogue.find(None, &listing.name).unwrap());
    let text_maps = text_maps.filter(|map| map.world().pack_extension.is_none());
    let mut samples: Vec<_> = text_maps.map(|map| ((map.world().name, None), map.source().bytes.to_vec())).collect();
    // A pack is damaged inside its compression, or its checksum would stop every case.
    let pack = generate_grid("3x3".parse::<GridSize>().unwrap(), None).unwrap().pack;
    let (head, frame) = pack.split_at(pack.iter().position(|&byte| byte == b'\n').unwrap() + 3);
    let city = WORLDS.iter().find(|kind| kind.info().pack_extension.is_some()).unwrap().info().name;
    samples.extend(vec![((city, Some(head)), zstd::decode_all(frame).unwrap()); 6]);
    fuzz("maps", &samples, |&(world, head), bytes, dice| {
        let file = head.map_or_else(|| bytes.into(), |head| [head, &zstd::encode_all(bytes, 1).unwrap()].concat());
        let map = crate::worlds::world_named(world).unwrap().load_map(MapSource::new("fuzzed", file));
        map.map(|map| use_map(&*map, dice)).is_ok()
    });
}

/// Three streets each way, with signals, a stop sign, a turn restriction and a building.
fn small_town() -> [Vec<u8>; 2] {
    let tags = [
        json!({ "highway": "primary", "lanes": "4", "maxspeed": "50", "turn:lanes:forward": "left|through" }),
        json!({ "highway": "residential", "name": "Mill Lane", "width": "6.5" }),
        json!({ "highway": "tertiary", "bridge": "yes", "layer": "1", "maxspeed": "30 mph" }),
    ];
    let node = |id: u32| {
        let (lat, lon) = (60.0 + f64::from((id - 1) / 3) / 1000.0, 25.0 + f64::from((id - 1) % 3) / 500.0);
        let highway = ["crossing", "traffic_signals", "stop"][id as usize % 3];
        json!({ "type": "node", "id": id, "lat": lat, "lon": lon, "tags": { "highway": highway } })
    };
    let streets = [[1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 4, 7], [2, 5, 8], [3, 6, 9]].into_iter().zip(20..);
    let mut elements: Vec<_> = (1..=9).map(node).collect();
    elements
        .extend(streets.map(|(nodes, id)| json!({ "type": "way", "id": id, "nodes": nodes, "tags": tags[id % 3] })));
    let house = json!({ "building": "yes", "height": "9" });
    elements.push(json!({ "type": "way", "id": 30, "nodes": [1, 2, 5, 1], "tags": house }));
    let members = [("way", 20, "from"), ("node", 3, "via"), ("way", 25, "to")];
    let members = members.map(|(kind, id, role)| json!({ "type": kind, "ref": id, "role": role }));
    let ban = json!({ "type": "restriction", "restriction": "no_left_turn" });
    elements.push(json!({ "type": "relation", "id": 40, "members": members, "tags": ban }));

    let mut xml = String::from("<osm version=\"0.6\">\n");
    for element in &elements {
        let (kind, list) =
            (element["type"].as_str().unwrap(), |key: &str| element[key].as_array().into_iter().flatten());
        let place = element.get("lat").map(|lat| format!(" lat=\"{lat}\" lon=\"{}\"", element["lon"]));
        xml += &format!("<{kind} id=\"{}\"{}>\n", element["id"], place.unwrap_or_default());
        xml.extend(list("nodes").map(|id| format!("<nd ref=\"{id}\"/>\n")));
        xml.extend(
            list("members").map(|m| format!("<member type={} ref=\"{}\" role={}/>\n", m["type"], m["ref"], m["role"])),
        );
        xml.extend(element["tags"].as_object().unwrap().iter().map(|(k, v)| format!("<tag k=\"{k}\" v={v}/>\n")));
        xml += &format!("</{kind}>\n");
    }
    [(xml + "</osm>").into(), serde_json::to_vec_pretty(&json!({ "elements": elements })).unwrap()]
}

#[test]
fn openstreetmap_extracts() {
    let city = WORLDS.iter().find(|kind| kind.info().pack_extension.is_some()).unwrap();
    fuzz("OpenStreetMap extracts", &small_town().map(|file| ((), file)), |(), file, dice| {
        let imported = Extract::read(file).and_then(|extract| import(&extract, Options { crop: None, side: None }));
        imported
            .map(|city_map| use_map(&*city.load_map(MapSource::new("fuzzed", city_map.pack)).unwrap(), dice))
            .is_ok()
    });
}

#[test]
fn records() {
    let mut samples = Vec::new();
    for (map, setup) in STAGES.iter() {
        let (mut run, mut tape) = (map.episode(setup.clone(), true).unwrap(), Tape::default());
        let mut outputs = play(&mut *run, 1, &mut seeded_rng(0, 0));
        let _ = run.feed(Input::Stop(StopReason::Stopped), &mut outputs);
        tape.add_header(&Header { started_at_ms: 1, ..Header::new(&**map, setup.clone(), None) });
        outputs.iter().for_each(|output| tape.add(output));
        let record = Record::from_tape("fuzzed", &tape.take(), &map.source().bytes).unwrap();
        // Each part is damaged as often as the next, though the map and the decisions are most of the bytes.
        let parts = Json::of(&record).value();
        for (key, part) in parts.as_object().unwrap() {
            let mut rest = parts.clone();
            rest[key] = "HOLE".into();
            samples.push(((map, record.clone(), rest.to_string()), serde_json::to_vec_pretty(part).unwrap()));
        }
    }
    fuzz("records", &samples, |(map, original, rest), part, _| {
        let (before, after) = rest.split_once("\"HOLE\"").unwrap();
        let Ok(record) = Record::parse(&[before.as_bytes(), part, after.as_bytes()].concat()) else { return false };
        let _ = [decisions_csv, run_mcap].map(|export| export(&record, &mut std::io::sink()));
        let _ = Json::of(&Comparison::new([&record, original]));
        let stored = Record::from_tape(&record.id, &record.to_tape(), &record.map_source().unwrap().bytes).unwrap();
        let map = if stored.header.world == map.world().name { Ok((*map).clone()) } else { stored.load_map() };
        Json::of(&Playback::new(stored, map.as_deref(), Duration::from_secs(5)));
        true
    });
}
