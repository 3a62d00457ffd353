use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

const SEGMENT_BYTES: usize = 512 << 10;

type Files = BTreeMap<String, Vec<u8>>;

/// A cleanly stopped store of several segments, which has been restarted and deleted from. Gives each record's export.
fn stopped_store(sandbox: &Sandbox) -> Files {
    let mut exports = Files::new();
    for start in 0..2 {
        let server = Server::start(sandbox, "");
        for number in 0..4 {
            assert_eq!(server.import(&record_with_map(&format!("r{start}{number}"), 15_000 << number)).status, 201);
        }
        assert_eq!(server.request("DELETE", &format!("/api/records/r{start}2"), &[], &[]).status, 204);
        assert_eq!(server.tab("flight?map=hop").say("start").say("stop").next("ended")["saved"], true);
        exports = export_all(&server);
        server.stop();
    }
    exports
}

fn export_all(server: &Server) -> Files {
    let export = |id: &str| (id.to_owned(), server.get(&format!("/api/records/{id}")).body);
    server.items("/api/records").iter().map(|item| export(item["id"].as_str().unwrap())).collect()
}

/// Damages one file, most often the log, and says how.
fn damage(files: &mut Files, random: &mut ChaCha8Rng) -> String {
    let names: Vec<String> =
        files.iter().filter(|(_, bytes)| !bytes.is_empty()).map(|(name, _)| name.clone()).collect();
    let name = if random.random_bool(0.75) { "db" } else { names.choose(random).unwrap() };
    let bytes = files.get_mut(name).unwrap();
    let used = bytes.iter().rposition(|&byte| byte != 0).unwrap() + 1;
    let (at, how) =
        (random.random_range(0..used), ["flip", "flip", "cut", "zero", "cut a segment"].choose(random).unwrap());
    match *how {
        "flip" => bytes[at] ^= 1 << random.random_range(0..8),
        "zero" => bytes[at..used.min(at + 4096)].fill(0),
        "cut" => bytes.truncate(at),
        _ => bytes.truncate(at / SEGMENT_BYTES * SEGMENT_BYTES),
    }
    format!("{how} {name} at {at}")
}

/// `DAMAGE_TRIALS=200` makes it longer.
#[test]
fn a_damaged_store_serves_every_record_or_is_refused_untouched_and_repaired() {
    let (original, trials) =
        (Sandbox::new(), std::env::var("DAMAGE_TRIALS").map_or(10, |count| count.parse().unwrap()));
    let (exports, mut outcomes) = (stopped_store(&original), BTreeMap::<String, u32>::new());
    assert!(original.files("data/db")["db"].len() > SEGMENT_BYTES);
    assert_eq!(original.json("store check")["records"], exports.len());
    for seed in 0..trials {
        let (sandbox, mut files) = (Sandbox::new(), original.files("data/db"));
        let done = damage(&mut files, &mut ChaCha8Rng::seed_from_u64(seed));
        files.iter().for_each(|(name, bytes)| sandbox.write(&format!("data/db/{name}"), bytes));
        let (how, trial) = (done.split(' ').next().unwrap(), format!("seed {seed}: {done}"));
        let outcome = match Server::try_start(&sandbox, "") {
            Ok(server) => {
                assert!(export_all(&server) == exports, "{trial}");
                "served whole"
            }
            Err(refusal) if refusal.stderr.contains("newer than this jevsim") => "taken for a later version",
            Err(refusal) => {
                assert_says(refusal.exited(1).stderr, &["is damaged", "jevsim store repair"]);
                let found = sandbox.run("store check --json").exited(1).json();
                assert!(sandbox.files("data/db") == files, "{trial}");
                let repaired = sandbox.json("store repair");
                assert!(sandbox.files(repaired["original"].as_str().unwrap()) == files, "{trial}");
                assert_eq!(repaired["lost"], found["lost"], "{trial}");
                let (mut kept, lost) = (exports.clone(), repaired["lost"].as_array().unwrap());
                lost.iter().for_each(|lost| drop(kept.remove(lost["id"].as_str().unwrap())));
                let mut served = export_all(&Server::start(&sandbox, ""));
                // A record comes back if the log is cut between its import and its deletion.
                served.retain(|id, _| how == "flip" || !["r02", "r12"].contains(&id.as_str()));
                assert!(served == kept, "{trial}: {:?} beside {repaired}", served.keys());
                assert!(how != "flip" || lost.is_empty(), "{trial}: {repaired}");
                if lost.is_empty() { "repaired whole" } else { "repaired, with losses listed" }
            }
        };
        *outcomes.entry(format!("{how}: {outcome}")).or_default() += 1;
    }
    println!("{outcomes:#?}");
    assert!(outcomes.keys().any(|outcome| outcome.contains("repaired")));
}

#[test]
fn damage_to_the_last_write_of_a_released_store_is_not_taken_for_a_kill() {
    for is_cut in [false, true] {
        let sandbox = Sandbox::new().with_fixture("releases/0.1.0");
        let mut log = sandbox.files("data/db").remove("db").unwrap();
        let last = log.pop().unwrap();
        log.extend((!is_cut).then_some(last ^ 1));
        sandbox.write("data/db/db", log);
        assert_says(Server::try_start(&sandbox, "").err().unwrap().stderr, &["is damaged"]);
        assert_eq!(sandbox.json("store repair")["records"], 5);
        assert_eq!(Server::start(&sandbox, "").user("ada").ids("/api/records").len(), 3);
    }
}

#[test]
fn a_record_that_is_damaged_while_the_server_runs_is_an_error_and_health_says_so() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let record = record_with_map("wide", 300_000);
    assert_eq!(server.import(&record).status, 201);
    assert_says(sandbox.run("store check").exited(2).stderr, &["locked by another jevsim"]);
    server.stop();
    assert_says(sandbox.run("store repair").exited(0).stdout, &["The store is sound", "1 whole"]);

    let server = Server::start(&sandbox, "");
    let mut log = sandbox.files("data/db").remove("db").unwrap();
    let map =
        base64::Engine::decode(&base64::prelude::BASE64_STANDARD, record["map"]["base64"].as_str().unwrap()).unwrap();
    let copies: Vec<usize> = (0..log.len()).filter(|&at| log[at..].starts_with(&map[150_000..150_008])).collect();
    let file = std::fs::File::options().write(true).open(sandbox.path("data/db/db")).unwrap();
    for at in copies {
        log[at] ^= 1;
        std::os::unix::fs::FileExt::write_all_at(&file, &log[at..=at], at as u64).unwrap();
    }
    let response = server.get("/api/records/wide");
    assert_eq!((response.status, response.json()["error"]["code"].as_str()), (500, Some("damaged")));
    assert_says(server.json("/api/health"), &["degraded", "store repair"]);
    drop(server);
    sandbox.json("store repair");
    assert_eq!(Server::start(&sandbox, "").json("/api/records/wide"), record);
}
