use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use crate::support::*;

fn import(server: &Server, name: &str, record: &Value) -> (u16, Value) {
    let response = server.user(name).send("POST", "/api/records", record.to_string().as_bytes());
    (response.status, response.json())
}

fn metric(server: &Server, name: &str) -> f64 {
    let text = server.user("root").ask("GET", "/metrics").text();
    text.lines().find_map(|line| line.strip_prefix(&format!("jevsim_{name} "))).unwrap().parse().unwrap()
}

#[test]
fn space_is_taken_from_whoever_is_over_their_share_and_an_import_that_does_not_fit_is_refused() {
    let (sandbox, limit) = (Sandbox::new(), "--set storage.max_size_mb=1");
    let server = Server::with_settings(&sandbox, &team(), limit);
    let oldest = server.user("bob").record();
    let statuses = |name: &str, count: usize| -> Vec<u16> {
        (0..count)
            .map(|number| import(&server, name, &record_with_map(&format!("{name}{number}"), 200_000)).0)
            .collect()
    };
    assert_eq!(statuses("ada", 5), [201, 201, 201, 201, 413], "maps count");
    assert_says(import(&server, "ada", &record_with_map("more", 200_000)).1, &["over_share", "Delete some records"]);
    assert_eq!(statuses("bob", 3), [201, 201, 413], "bob gets his half, though the store is full");
    server.stop();

    let server = Server::start(&sandbox, limit);
    eventually("the store is within its limit", || (metric(&server, "stored_bytes") <= 1e6).then_some(()));
    assert_eq!(server.user("ada").ids("/api/records"), ["ada3", "ada2"]);
    assert_eq!(server.user("bob").ids("/api/records"), [&oldest, "bob1", "bob0"]);
}

#[test]
fn logs_count_and_go_with_the_records_and_the_count_survives_a_restart() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut tabs: Vec<Tab> = (0..12).map(|_| server.tab("flight?map=towers")).collect();
    tabs.iter_mut().for_each(|tab| _ = tab.say("start").say("stop"));
    tabs.iter_mut().for_each(|tab| assert_eq!(tab.next("ended")["saved"], true));
    tabs.into_iter().for_each(Tab::close);
    all_freed(&server);
    assert_eq!(server.items("/api/sessions?closed=true").len(), 12);
    let stored_bytes = server.metric("stored_bytes");
    server.stop();

    let server = Server::start(&sandbox, "");
    assert_eq!(server.metric("stored_bytes"), stored_bytes);
    for record in server.items("/api/records") {
        server.request("DELETE", &format!("/api/records/{}", record["id"].as_str().unwrap()), &[], &[]);
    }
    let log_bytes = server.metric("stored_bytes");
    server.stop();
    let server = Server::start(&sandbox, &format!("--set storage.max_size_mb={}", (log_bytes - 10.0) / 1e6));
    eventually("one log is deleted", || (server.items("/api/sessions?closed=true").len() == 11).then_some(()));
}

#[test]
fn age_runs_from_when_a_record_was_stored_here() {
    let (sandbox, mut old) = (Sandbox::new(), record_with_map("old", 100));
    old["header"]["started_at_ms"] = json!(1000);
    let server = Server::start(&sandbox, "");
    assert_eq!(server.import(&old).status, 201);
    server.tab("flight?map=hop").close();
    server.stop();
    let server = Server::start(&sandbox, "--set storage.max_age_days=30");
    // This waits for the writer, whose first job is to delete what is too old.
    assert_eq!(server.items("/api/sessions?closed=true").len(), 1);
    assert_eq!(server.items("/api/records").len(), 1);
    server.stop();
    let server = Server::start(&sandbox, "--set storage.max_age_days=0.0000001");
    eventually("all is deleted", || (server.metric("stored_bytes") == 0.0).then_some(()));
    assert_eq!([server.items("/api/records"), server.items("/api/sessions?closed=true")].concat(), [] as [Value; 0]);
}

#[test]
fn an_operators_backup_restores_each_record_to_its_owner_and_a_users_only_to_them() {
    let (sandbox, elsewhere, settings) = (Sandbox::new(), Sandbox::new(), team() + "[guests]\nenabled = true");
    let [server, other] = [&sandbox, &elsewhere].map(|sandbox| Server::with_settings(sandbox, &settings, ""));
    let ids = [server.user("ada"), server.user("bob"), server.guest(&"0".repeat(32))].map(|person| person.record());
    let records = |command: &str, server: &Server, name: &str| {
        sandbox.json(&format!("records {command} --server {} --token {}", server.address, token(name)))
    };
    assert_eq!(records("export --all --out backup", &server, "root")["exported"], 3);
    assert_eq!(records("import backup", &other, "root")["imported"], 3);
    assert_eq!(other.user("root").json("/api/records")["items"].as_array().unwrap().len(), 3);
    for (person, id) in [other.user("ada"), other.user("bob"), other.guest(&"0".repeat(32))].iter().zip(&ids) {
        assert_eq!(person.ids("/api/records"), [id.as_str()]);
    }
    let imported = records(&format!("import backup/{}.json", ids[0]), &other, "bob");
    assert_eq!(imported["items"][0]["owner"], "bob");
    assert_eq!(other.user("root").send("POST", "/api/records?owner=a%00b", b"").status, 400);
}

#[test]
fn the_filters_offer_what_the_visitors_own_records_have() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &team(), "");
    server.user("ada").record();
    server.user("bob").tab("flight?map=yard&brain=random").say("start").say("stop").next("ended");
    let filters = |name: &str| server.user(name).json("/api/records/filters");
    assert_eq!(filters("bob")["map"], json!([{ "value": "yard", "label": "The yard" }]));
    assert_eq!(filters("ada")["brain"], json!([{ "value": "rules" }]));
    assert_eq!(filters("ada")["owner"], json!([{ "value": "ada" }]));
    assert_eq!(filters("root")["brain"], json!([{ "value": "random" }, { "value": "rules" }]));
    assert_eq!(filters("root")["outcome"], json!([{ "value": "stopped" }]));
}

#[test]
fn unread_exports_wait_in_their_own_accounts_line_and_come_whole_when_read() {
    let (sandbox, mut record) = (Sandbox::new(), record_with_map("large", 100));
    let server = Server::with_settings(&sandbox, &team(), "");
    // It is far larger than a socket's buffers, and quick to write.
    let map = "a".repeat(16 << 20);
    record["header"]["map_sha256"] = json!(hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&map)));
    record["map"] = json!({ "text": map });
    assert_eq!(import(&server, "ada", &record).0, 201);
    let (bobs, resident_before) = (server.user("bob").record(), metric(&server, "resident_bytes"));
    let ask = |_| {
        let mut client = TcpStream::connect(&server.address).unwrap();
        let headers = format!("Host: localhost\r\nConnection: close\r\nAuthorization: Bearer {}", token("ada"));
        write!(client, "GET /api/records/large HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        client
    };
    let clients: Vec<TcpStream> = (0..12).map(ask).collect();
    clients.iter().for_each(|client| assert_eq!(client.peek(&mut [0]).unwrap(), 1));
    assert_eq!(server.user("bob").json(&format!("/api/records/{bobs}"))["id"], bobs);
    let is_small = || metric(&server, "resident_bytes") < resident_before + 100e6;
    eventually("190 MB of exports take less than 100 MB", || is_small().then_some(()));
    let mut response = String::new();
    (&clients[11]).read_to_string(&mut response).unwrap();
    assert!(serde_json::from_str::<Value>(response.split_once("\r\n\r\n").unwrap().1).unwrap() == record);
}

#[test]
fn a_playback_goes_ahead_of_another_accounts_long_line() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &team(), "");
    sandbox.json("run flight --map towers --record long.json");
    let (long, short) = (import(&server, "ada", &sandbox.read_json("long.json")).1, server.user("bob").record());
    let (path, done) = (format!("/api/records/{}/playback", long["id"].as_str().unwrap()), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| (server.user("ada").ask("GET", &path), done.fetch_add(1, Relaxed)));
        }
        eventually("ada's first is done", || (done.load(Relaxed) > 0).then_some(()));
        server.user("bob").json(&format!("/api/records/{short}/playback"));
        assert!(done.load(Relaxed) < 12, "bob waited for {done:?} of ada's");
    });
}
