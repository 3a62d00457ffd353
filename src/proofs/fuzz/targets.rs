//! Each parser that the project wrote, with valid inputs and a use for whatever it accepts.

use std::time::Duration;

use rand::seq::IndexedRandom;
use serde_json::json;

use super::Target;
use crate::actors::protocol::ClientMessage;
use crate::brain::{Brains, answer_by_code};
use crate::citymap::import::{Extract, GridSize, Options, generate_grid, import};
use crate::eval::{Gym, ScenarioFile, Suite, expand, scenario_toml};
use crate::maps::Catalogue;
use crate::proofs::replies::{MODELS, valid_reply};
use crate::proofs::{Dice, STAGES, model, settings, world_command};
use crate::records::{Comparison, Header, Playback, Record, Tape, decisions_csv, run_mcap};
use crate::sim::{
    Ask, Input, Json, Map, MapSource, ModelReply, Output, Reply, Run, Setup, Stepper, StopReason, Turn, seeded_rng,
};
use crate::worlds::WORLDS;

fn model_answer(ask: &Ask, reply: ModelReply) -> Input {
    Input::Answer { ticket: ask.ticket, reply: Reply::Model(reply.into()) }
}

/// Starts the run and plays it for a few simulated seconds. Gives all that it put out.
fn play(run: &mut dyn Run, seconds: u32, dice: &mut Dice) -> Vec<Output> {
    let (mut outputs, mut read) = (Vec::new(), 0);
    let _ = run.feed(Input::Start, &mut outputs);
    for _ in 0..seconds * run.world().steps_per_second {
        let asked = outputs[read..].iter().find_map(|out| if let Output::Ask(ask) = out { Some(ask) } else { None });
        let answer = asked.map(|ask| {
            let Some(prompt) = &ask.prompt else { return answer_by_code(ask) };
            let reply = MODELS[0].read_replies(prompt, |part| (200, valid_reply(&MODELS[0], part, 1, dice)));
            model_answer(ask, reply.unwrap())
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

pub fn messages() -> Target {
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
    Target::new(samples, move |(), text, dice| {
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
    })
}

pub fn replies() -> Target {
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
        for model in MODELS.iter() {
            let mut bodies = Vec::new();
            let reply = model.read_replies(ask.prompt.as_ref().unwrap(), |part| {
                bodies.push(valid_reply(model, part, 900, &mut dice));
                (200, bodies[bodies.len() - 1].clone())
            });
            assert!(reply.is_some());
            let error = json!({ "error": { "code": "unsupported_parameter", "message": "No logprobs here." } });
            let context = |status| (run.cloned(), ask.clone(), model, status, bodies.clone());
            samples.extend([(context(200), bodies[0].clone()), (context(400), error.to_string().into())]);
        }
    }
    // The input answers the first request. Any others get valid replies.
    Target::new(samples, |(run, ask, model, status, valid), body, _| {
        let mut replies =
            [(*status, body.to_vec())].into_iter().chain(valid[1..].iter().map(|body| (200, body.clone())));
        let reply = model.read_replies(ask.prompt.as_ref().unwrap(), |_| replies.next().unwrap());
        reply.map(|reply| run.cloned().feed(model_answer(ask, reply), &mut Vec::new()).unwrap()).is_some()
    })
}

pub fn scenarios() -> Target {
    let (settings, mut dice) = (settings(&[]), seeded_rng(0, 0));
    let catalogue = Catalogue::new(&settings);
    let own_keys = [
        "world = 'flight'\nexpect = ['chose.hold = 0', 'max_altitude_m < 9']\nsettings = { max_holds = 2 }\n\
         wording = { 'moves.hold' = 'Stay.' }\nevents = [{ at_s = 0.5, type = 'add_barrier' }]",
        "world = 'rover'\nsettings = { start_battery = 30, duration_s = 120 }\nmust_succeed = false\n\
         events = [{ at_s = 1, type = 'introduce_storm' }, { at_s = 2, type = 'set_instructions', text = 'Go.' }]",
        "world = 'drive'\nmap = 'grid'\nsettings = { cars = 2, weather = 'fog', trip_m = 150, decision_ms = 500 }\n\
         events = [{ at_s = 0.5, type = 'add_hazard', kind = 'cut_in' }]",
    ];
    let sample = |keys| {
        let briefing = ["advice", "forecast", "scene"].choose(&mut dice).unwrap();
        let shared =
            "version = 1\nseed = 3\nassist = 'open'\nlatency_ms = 130\nshuffle_seed = 5\ninstructions = 'Hurry.'";
        ((), format!("{shared}\nbriefing = '{briefing}'\n{keys}").into_bytes())
    };
    Target::new(own_keys.map(sample).into(), move |(), file, _| {
        let Ok(scenario) = ScenarioFile::uploaded(file).and_then(|file| file.scenario(&settings, &catalogue)) else {
            return false;
        };
        let _ = scenario_toml(&scenario);
        let Ok(mut stepper) = Stepper::new(&scenario, model(), true) else { return false };
        for _ in 0..5 {
            let Turn::Question(ask) = stepper.advance(|_| {}) else { break };
            stepper.deliver(vec![answer_by_code(&ask)]);
        }
        stepper.run().broken();
        true
    })
}

pub fn suites() -> Target {
    let settings = settings(&[]);
    let (catalogue, brains) = (Catalogue::new(&settings), Brains::new(&settings));
    let flights = "version = 1\nworld = 'flight'\nmaps = ['yard', 'window']\nbrains = ['rules', 'random']\nseeds = 4\n\
        assist = ['open', 'guarded']\nlatency_ms = [0, 130]\noption_order = 'shuffled'\n\
        [[scenarios]]\nname = 'low'\ninstructions = 'Stay low.'\nexpect = ['max_altitude_m < 5']\n\
        events = [{ at_s = 1, type = 'add_barrier' }]\nsettings = { max_holds = 2 }\n\
        [require]\nrules = ['success_rate >= 0.9', 'not worse than random by 5% in open']";
    let expeditions = "world = 'rover'\nseeds = [3, 9]\nbrains = 'rules'\nbriefing = ['scene', 'advice']\n[settings]\nobjective = 'water'";
    Target::new([flights, expeditions].map(|suite| ((), suite.into())).into(), move |(), file, _| {
        let plan = Suite::uploaded(file).and_then(|suite| expand(&suite, &settings, &catalogue, &brains));
        plan.map(|plan| plan.run(plan.size() - 1).map(|last| plan.describe(last))).is_ok()
    })
}

pub fn env() -> Target {
    let lines = [
        json!({ "op": "step", "members": [{ "reset": 1 }, null, { "reset": null }] }),
        json!({ "op": "step", "members": [{ "action": 0 }, { "reset": 2 }, { "action": -1 }] }),
        json!({ "op": "prompt", "member": 0 }),
        json!({ "op": "sketch", "member": 1 }),
        json!({ "op": "record", "member": 2 }),
    ];
    let (settings, lines) = (settings(&[]), lines.map(|line| line.to_string()).join("\n"));
    let scenario = |map: &std::sync::Arc<dyn Map>| settings.world(map.world()).scenario(map.clone());
    Target::new(STAGES.iter().map(|(map, _)| (scenario(map), lines.clone().into())).collect(), |scenario, lines, _| {
        let mut gym = Gym::new(scenario.clone(), "policy").unwrap();
        let is_refused = |line: &&[u8]| gym.answer(line).is_err();
        lines.split(|&byte| byte == b'\n').filter(is_refused).count() == 0
    })
}

pub fn maps() -> Target {
    let catalogue = Catalogue::new(&settings(&[]));
    let text_maps = catalogue.list().into_iter().map(|listing| catalogue.find(None, &listing.name).unwrap());
    let text_maps = text_maps.filter(|map| map.world().pack_extension.is_none());
    let mut samples: Vec<_> = text_maps.map(|map| ((map.world().name, None), map.source().bytes.to_vec())).collect();
    // A pack is damaged inside its compression, or its checksum would stop every case.
    let pack = generate_grid("3x3".parse::<GridSize>().unwrap(), None).unwrap().pack;
    let (head, frame) = pack.split_at(pack.iter().position(|&byte| byte == b'\n').unwrap() + 3);
    let city = WORLDS.iter().find(|kind| kind.info().pack_extension.is_some()).unwrap().info().name;
    samples.extend(vec![((city, Some(head.to_vec())), zstd::decode_all(frame).unwrap()); 6]);
    Target::new(samples, |(world, head), bytes, dice| {
        let file =
            head.as_deref().map_or_else(|| bytes.into(), |head| [head, &zstd::encode_all(bytes, 1).unwrap()].concat());
        let map = crate::worlds::world_named(world).unwrap().load_map(MapSource::new("fuzzed", file));
        map.map(|map| use_map(&*map, dice)).is_ok()
    })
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

pub fn extracts() -> Target {
    let city = WORLDS.iter().find(|kind| kind.info().pack_extension.is_some()).unwrap();
    Target::new(small_town().map(|file| ((), file)).into(), |(), file, dice| {
        let imported = Extract::read(file).and_then(|extract| import(&extract, Options { crop: None, side: None }));
        imported
            .map(|city_map| use_map(&*city.load_map(MapSource::new("fuzzed", city_map.pack)).unwrap(), dice))
            .is_ok()
    })
}

pub fn records() -> Target {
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
    Target::new(samples, |(map, original, rest), part, _| {
        let (before, after) = rest.split_once("\"HOLE\"").unwrap();
        let Ok(record) = Record::parse(&[before.as_bytes(), part, after.as_bytes()].concat()) else { return false };
        let _ = [decisions_csv, run_mcap].map(|export| export(&record, &mut std::io::sink()));
        let _ = Json::of(&Comparison::new([&record, original]));
        let stored = Record::from_tape(&record.id, &record.to_tape(), &record.map_source().unwrap().bytes).unwrap();
        let map = if stored.header.world == map.world().name { Ok((*map).clone()) } else { stored.load_map() };
        Json::of(&Playback::new(stored, map.as_deref(), Duration::from_secs(5)));
        true
    })
}
