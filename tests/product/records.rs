use serde_json::{Value, json};

use crate::support::*;

fn record(sandbox: &Sandbox, args: &str) -> Value {
    sandbox.json(&format!("run flight --record made.json {args}"));
    sandbox.read_json("made.json")
}

fn path(record: &Value, rest: &str) -> String {
    format!("/api/records/{}{rest}", record["id"].as_str().unwrap())
}

#[test]
fn the_library_pages_and_filters() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let kinds = ["--map hop", "", "--brain random --assist open"].map(|args| record(&sandbox, args));
    for number in 0..12 {
        let mut copy = kinds[number % 3].clone();
        (copy["id"], copy["header"]["started_at_ms"]) = (json!(format!("r{number}")), json!(1000 + number / 2 * 256));
        assert_eq!(server.import(&copy).status, 201);
    }
    let listed = |query: &str| {
        let (mut ids, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = server.json(&format!("/api/records?limit=3&after={cursor}&{query}"));
            ids.extend(page["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().to_owned()));
            after = page["next"].as_str().map(Into::into);
        }
        ids.join(" ")
    };
    assert_eq!(listed(""), "r11 r10 r9 r8 r7 r6 r5 r4 r3 r2 r1 r0");
    assert_eq!(listed("map=YARD"), "r11 r10 r8 r7 r5 r4 r2 r1");
    assert_eq!(listed("world=flight&map=yard&brain=rules&outcome=completed"), "r10 r7 r4 r1");
    assert_eq!(listed("map=hop&outcome=collision"), "");
    for id in ["r0", "r3", "r9"] {
        assert_eq!(server.request("DELETE", &format!("/api/records/{id}"), &[], &[]).status, 204);
    }
    assert_eq!((listed("map=hop"), server.get("/api/records/r3").status), ("r6".into(), 404));
    assert_eq!(server.json("/api/records/r6")["map"], kinds[0]["map"], "a map stays while a record uses it");
}

#[test]
fn an_import_keeps_one_copy_and_refuses_what_is_not_whole() {
    let sandbox = Sandbox::new();
    let (server, original) = (Server::start(&sandbox, ""), record(&sandbox, "--map hop"));
    assert_eq!([server.import(&original).status, server.import(&original).status], [201, 200]);
    let edited = |pointer: &str, value: Value| {
        let mut copy = original.clone();
        *copy.pointer_mut(pointer).unwrap() = value;
        server.import(&copy).status
    };
    assert_eq!(edited("/result/score", json!(1)), 409);
    assert_eq!(
        [edited("/version", json!(2)), edited("/id", json!("../x")), edited("/header/steps_per_second", json!(0))],
        [400; 3]
    );
    assert_eq!(server.request("POST", "/api/records", &[], &original.to_string().as_bytes()[..900]).status, 400);
    assert_eq!((server.items("/api/records").len(), server.json(&path(&original, ""))), (1, original));

    let mut upload = std::net::TcpStream::connect(&server.address).unwrap();
    let head = "POST /api/records HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n";
    std::io::Write::write_all(&mut upload, head.as_bytes()).unwrap();
    assert_says(std::io::BufRead::lines(std::io::BufReader::new(upload)).next().unwrap().unwrap(), &["413"]);
}

#[test]
fn a_backup_restores_every_record_on_another_server() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    let (server, other) = (Server::start(&sandbox, ""), Server::start(&elsewhere, ""));
    let ended = server.tab("flight?map=hop").start_fast().next("ended");
    let (live, made) = (ended["record"].as_str().unwrap(), record(&sandbox, ""));
    let here = format!("--server {}", server.address);
    assert_eq!(sandbox.json(&format!("records import made.json {here}"))["imported"], 1);
    assert_eq!(sandbox.json(&format!("records export --all --out backup {here}"))["exported"], 2);
    assert_eq!(sandbox.json(&format!("records import backup {here}"))["imported"], 0);
    assert_eq!(sandbox.json(&format!("records import backup --server {}", other.address))["imported"], 2);
    assert_eq!(other.json(&path(&made, "")), made);
    assert_eq!(
        other.json(&format!("/api/records/{live}")),
        sandbox.run(&format!("records export {live} {here}")).json()
    );
    sandbox.json(&format!("records delete {live} {here}"));
    assert_eq!(sandbox.json(&format!("records list {here}"))["items"].as_array().unwrap().len(), 1);
    drop(server);
    assert_says(sandbox.run(&format!("records list {here}")).exited(1).stderr, &["cannot reach a server"]);
}

#[test]
fn a_record_from_other_rules_is_shown_from_its_track_and_not_verified() {
    let sandbox = Sandbox::new();
    let (server, mut old) = (Server::start(&sandbox, ""), record(&sandbox, "--map hop"));
    server.import(&old);
    let verified = server.json(&path(&old, "/playback"));
    (old["id"], old["header"]["rules_version"]) = (json!("old"), json!(0));
    server.import(&old);
    let unverified = server.json(&path(&old, "/playback"));
    assert_eq!([&verified["verified"], &unverified["verified"]], [true, false]);
    assert_says(&unverified["problem"], &["not verified", "version 0"]);
    let last = |playback: &Value| playback["frames"].as_array().unwrap().last().unwrap()["state"]["position"].clone();
    assert_eq!(last(&unverified), last(&verified));
    assert_eq!(server.json(unverified["scenery_url"].as_str().unwrap())["size_m"], json!([30.0, 30.0, 10.0]));
    assert_eq!(server.get("/ws/flight?fork=old&at=1").status, 422);
}

#[test]
fn a_fork_goes_on_from_a_decision_names_its_parent_and_replays_alone() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let (server, parent) = (Server::start(&sandbox, &model.settings()), record(&sandbox, "--map hop"));
    server.import(&parent);
    let target = |brain: &str| format!("flight?fork={}&at=2&brain={brain}", parent["id"].as_str().unwrap());
    assert_eq!(server.tab(&target("rules")).start_fast().next("ended")["result"], parent["result"]);
    server.tab(&target("random")).close();

    let mut tab = server.tab(&target("mock"));
    assert_eq!(
        (&tab.seen[1]["status"], &tab.seen[1]["tick"]),
        (&json!("paused"), &parent["decisions"][1]["asked_tick"])
    );
    tab.send(json!({ "type": "set_instructions", "text": "Hurry." }))
        .send(json!({ "type": "choose", "choice": "climb" }));
    let ended = tab.start_fast().next("ended");
    assert_eq!([&ended["result"]["outcome"], &ended["result"]["brain"]], ["completed", "rules+hand+mock"]);
    assert_eq!(model.requests()[0].body["state"]["mission_instructions"], "Hurry.");
    let fork = server.json(&format!("/api/records/{}", ended["record"].as_str().unwrap()));
    assert_eq!(fork["header"]["parent"], json!({ "record": parent["id"], "seq": 2 }));
    sandbox.write("fork.json", fork.to_string());
    assert_eq!(sandbox.json("replay fork.json"), ended["result"]);
    assert_eq!(server.items("/api/records").len(), 3, "a fork that was only looked at leaves no record");

    let comparison = server.json(&path(&parent, &format!("/compare/{}", fork["id"].as_str().unwrap())));
    let same = |name: &str| {
        comparison["conditions"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["same"].clone()
    };
    assert_eq!([same("map"), same("seed"), same("brain"), same("instruction edits")], [true, true, false, false]);
    let parting = &comparison["parting"]["decisions"];
    assert_eq!((&parting[0]["seq"], &parting[1]["choice"]), (&json!(2), &json!("climb")));
    assert_eq!(comparison["mixed_brains"], json!([false, true]));
}

#[test]
fn decisions_export_as_csv_in_which_text_stays_text() {
    let model = Model::start(|request| {
        let mut reply = by_words(request);
        reply["model"] = json!("=cmd|' /c calc',\"x\"");
        reply
    });
    let sandbox = Sandbox::new();
    let (server, made) =
        (Server::start(&sandbox, ""), record(&sandbox, &format!("--map hop --brain mock {}", model.settings())));
    server.import(&made);
    let file = server.get(&path(&made, "/decisions.csv")).body;
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(&file[..]).deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), made["decisions"].as_array().unwrap().len());
    assert_eq!(
        ["seq", "choice", "probability", "model"].map(|column| &rows[0][column]),
        ["1", "advance", "1.0", "'=cmd|' /c calc',\"x\""]
    );
}

#[test]
#[ignore = "needs MCAP_PYTHON"]
fn the_python_reader_reads_the_mcap_export() {
    let sandbox = Sandbox::new();
    let (server, made) = (Server::start(&sandbox, ""), record(&sandbox, ""));
    server.import(&made);
    sandbox.write("run.mcap", server.get(&path(&made, "/run.mcap")).body);
    let script = "import json; from mcap.reader import make_reader; \
        reader = make_reader(open('run.mcap', 'rb'), validate_crcs=True); \
        print(json.dumps([[s.name, json.loads(s.data), json.loads(m.data)] for s, _, m in reader.iter_messages()]))";
    let output = sandbox.command(&std::env::var("MCAP_PYTHON").unwrap()).args(["-c", script]).output().unwrap();
    let messages: Vec<(String, Value, Value)> =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let poses: Vec<_> = messages.iter().filter(|message| message.0 == "foxglove.PoseInFrame").collect();
    let track = made["track"].as_array().unwrap();
    assert_eq!(
        (poses.len(), &poses.last().unwrap().2["pose"]["position"]["x"]),
        (track.len(), &track.last().unwrap()[1])
    );
    assert_eq!(
        (&*messages[0].0, messages[0].2["poses"].as_array().unwrap().len()),
        ("foxglove.PosesInFrame", track.len())
    );
    messages.iter().for_each(|(_, schema, message)| jsonschema::validate(schema, message).unwrap());
}
