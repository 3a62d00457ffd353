use std::collections::BTreeSet;

use serde_json::json;

use crate::support::*;

const GUESTS: &str = "[guests]\nenabled = true\n";

/// `{record}` and `{session}` are ada's. The columns: a stranger where there are no guests, a link to that record, a
/// link to that session, a guest, bob, ada and the operator. A 426 is a socket that would have opened.
const ROUTES: &[(&str, [u16; 7])] = &[
    ("GET /", [200; 7]),
    ("GET /flight", [200; 7]),
    ("GET /sessions", [200; 7]),
    ("GET /sign-in", [200; 7]),
    ("GET /js/main.js", [200; 7]),
    ("GET /css/base.css", [200; 7]),
    ("GET /site/icon.svg", [200; 7]),
    ("GET /vendor/uplot.js", [200; 7]),
    ("GET /api/health", [200; 7]),
    ("DELETE /api/sign-in", [204; 7]),
    ("POST /api/sign-in", [401, 403, 403, 403, 204, 204, 204]),
    ("GET /api/me", [401, 200, 200, 200, 200, 200, 200]),
    ("GET /api/worlds", [401, 200, 200, 200, 200, 200, 200]),
    ("GET /api/schema/protocol", [401, 200, 200, 200, 200, 200, 200]),
    ("GET /api/schema/record", [401, 200, 200, 200, 200, 200, 200]),
    ("GET /api/scenery/{sha256}", [401, 200, 200, 200, 200, 200, 200]),
    ("GET /api/brains", [401, 403, 403, 200, 200, 200, 200]),
    ("GET /api/maps", [401, 403, 403, 200, 200, 200, 200]),
    ("GET /metrics", [401, 403, 403, 403, 403, 403, 200]),
    ("GET /api/load", [401, 403, 403, 403, 403, 403, 200]),
    ("POST /api/snapshots?name=x", [401, 403, 403, 403, 403, 403, 400]),
    ("GET /ws/flight", [401, 403, 403, 426, 426, 426, 426]),
    ("GET /ws/flight?resume={resume}", [401, 403, 403, 404, 404, 426, 404]),
    ("GET /ws/flight?watch={session}", [401, 404, 426, 404, 404, 426, 426]),
    ("GET /ws/flight?fork={record}&at=1", [401, 403, 403, 404, 404, 426, 426]),
    ("GET /api/sessions", [401, 403, 403, 200, 200, 200, 200]),
    ("GET /api/sessions/{session}/logs", [401, 403, 403, 404, 404, 200, 200]),
    ("POST /api/sessions/{session}/pause", [401, 403, 403, 404, 404, 202, 202]),
    ("POST /api/sessions/{session}/share", [401, 403, 403, 404, 404, 200, 200]),
    ("DELETE /api/sessions/{spare session}/share", [401, 403, 403, 404, 404, 200, 200]),
    ("DELETE /api/sessions/{spare session}", [401, 403, 403, 404, 404, 202, 202]),
    ("GET /api/records", [401, 403, 403, 200, 200, 200, 200]),
    ("POST /api/records", [401, 403, 403, 403, 400, 400, 400]),
    ("GET /api/records/{record}", [401, 200, 404, 404, 404, 200, 200]),
    ("GET /api/records/{record}/decisions.csv", [401, 200, 404, 404, 404, 200, 200]),
    ("GET /api/records/{record}/run.mcap", [401, 200, 404, 404, 404, 200, 200]),
    ("GET /api/records/{record}/playback", [401, 200, 404, 404, 404, 200, 200]),
    ("GET /api/records/{record}/scenery", [401, 200, 404, 404, 404, 200, 200]),
    ("GET /api/records/{record}/compare/{record}", [401, 403, 403, 404, 404, 200, 200]),
    ("GET /api/records/{record}/share", [401, 403, 403, 404, 404, 200, 200]),
    ("DELETE /api/records/{spare record}/share", [401, 403, 403, 404, 404, 200, 200]),
    ("DELETE /api/records/{spare record}", [401, 403, 403, 404, 404, 204, 204]),
    ("GET /api/records/filters", [401, 403, 403, 200, 200, 200, 200]),
    ("GET /api/records/{record}/explanation", [401, 200, 404, 404, 404, 200, 200]),
    ("GET /api/records/{record}/scenario.toml", [401, 200, 404, 404, 404, 200, 200]),
    ("GET /api/sessions/{session}/scenario.toml", [401, 403, 403, 404, 404, 200, 200]),
    ("POST /api/prompt", [401, 400, 400, 400, 400, 400, 400]),
    ("POST /api/maps", [401, 403, 403, 403, 403, 403, 400]),
    ("GET /api/models", [401, 403, 403, 403, 403, 403, 200]),
    ("POST /api/models", [401, 403, 403, 403, 403, 403, 400]),
    ("DELETE /api/models/{none}", [401, 403, 403, 403, 403, 403, 404]),
    ("POST /api/model-list", [401, 403, 403, 403, 403, 403, 400]),
    ("POST /api/model-test", [401, 403, 403, 403, 403, 403, 400]),
    ("GET /api/suites", [401, 403, 403, 200, 200, 200, 200]),
    ("GET /api/leaderboard", [401, 403, 403, 200, 200, 200, 200]),
    ("POST /api/evaluation-estimate", [401, 403, 403, 403, 400, 400, 400]),
    ("POST /api/evaluation-import", [401, 403, 403, 403, 400, 400, 400]),
    ("GET /api/evaluations", [401, 403, 403, 200, 200, 200, 200]),
    ("POST /api/evaluations", [401, 403, 403, 403, 400, 400, 400]),
    ("GET /api/evaluations/{job}", [401, 404, 404, 404, 404, 200, 200]),
    ("GET /api/evaluations/{job}/folder.tar.gz", [401, 404, 404, 404, 404, 200, 200]),
    ("GET /api/evaluations/{job}/compare/{job}", [401, 403, 403, 403, 404, 400, 400]),
    ("POST /api/evaluations/{job}/runs/{first}/record", [401, 403, 403, 403, 404, 200, 200]),
    ("GET /api/evaluations/{job}/share", [401, 403, 403, 403, 404, 200, 200]),
    ("POST /api/evaluations/{spare job}/stop", [401, 403, 403, 403, 404, 202, 202]),
    ("DELETE /api/evaluations/{spare job}", [401, 403, 403, 403, 404, 204, 204]),
    ("POST /api/evaluations/{spare job}/resume", [401, 403, 403, 403, 404, 404, 404]),
];

#[test]
fn every_route_answers_every_role_as_the_table_says() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &team(), "");
    let ada = server.user("ada");
    let (record, tab, job) = (ada.record(), ada.tab("flight"), ada.finished_job());
    let keys = [ada.share(&format!("records/{record}")), ada.share(&format!("sessions/{}", tab.session()))];
    let people = [
        (server.stranger(), None),
        (server.stranger(), Some(&keys[0])),
        (server.stranger(), Some(&keys[1])),
        (server.guest("one"), None),
        (server.user("bob"), None),
        (server.user("ada"), None),
        (server.user("root"), None),
    ];
    let mut wrong = Vec::new();
    for (column, (person, key)) in people.iter().enumerate() {
        if column == 3 {
            server.reload(&sandbox, &(team() + GUESTS));
        }
        let (spare_record, spare_tab, spare_job) = (ada.record(), ada.tab("flight"), ada.finished_job());
        let blanks = [
            ("{record}", record.as_str()),
            ("{session}", tab.session()),
            ("{resume}", tab.hello["resume"].as_str().unwrap()),
            ("{sha256}", tab.hello["scenery_url"].as_str().unwrap().rsplit('/').next().unwrap()),
            ("{spare record}", &spare_record),
            ("{spare session}", spare_tab.session()),
            ("{job}", &job),
            ("{spare job}", &spare_job),
            ("{first}", "0"),
            ("{none}", "none"),
        ];
        for &(route, statuses) in ROUTES {
            let mut filled = blanks.iter().fold(route.to_owned(), |route, (blank, value)| route.replace(blank, value));
            filled.extend(key.map(|key| format!("{}share={key}", if route.contains('?') { '&' } else { '?' })));
            let (method, path) = filled.split_once(' ').unwrap();
            // The router decodes escapes, so the rules must too.
            let escaped = path.replacen('e', "%65", usize::from(method == "GET"));
            for path in BTreeSet::from([path, &escaped]) {
                let status = person.ask(method, path).status;
                if status != statuses[column] {
                    wrong.push(format!("{method} {path} gave {status} in column {column}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_table_has_every_route_that_the_server_registers() {
    let shape = |path: &str| {
        let parts = path.split('?').next().unwrap().trim_start_matches("/api").replace("flight", "{}");
        parts.split('/').map(|part| if part.starts_with('{') { "{}" } else { part }).collect::<Vec<_>>().join("/")
    };
    let listed: BTreeSet<String> = ROUTES.iter().map(|(route, _)| shape(route.split_once(' ').unwrap().1)).collect();
    let mut found = 0;
    for file in Sandbox::new().files(concat!(env!("CARGO_MANIFEST_DIR"), "/src/server")).into_values() {
        let source = String::from_utf8(file).unwrap();
        for (at, opening) in source.match_indices(".route(\"").chain(source.match_indices("resource(\"")) {
            let path = source[at + opening.len()..].split('"').next().unwrap();
            assert!(listed.contains(&shape(path)), "say in ROUTES who may use {path}");
            found += 1;
        }
    }
    assert!(found > 20);
}

#[test]
fn each_sees_their_own_and_what_came_before_users_is_the_operators() {
    let sandbox = Sandbox::new();
    let early = Server::start(&sandbox, "").stranger().record();
    let server = Server::with_settings(&sandbox, &(team() + GUESTS), "");
    let people = [server.user("ada"), server.user("bob"), server.guest("one"), server.guest("two")];
    let made = people.each_ref().map(|person| (person.record(), person.tab("flight")));
    for (person, (record, tab)) in people.iter().zip(&made) {
        assert_eq!(person.ids("/api/records?owner=ada"), [record.as_str()]);
        eventually("one session is open", || (person.ids("/api/sessions") == [tab.session()]).then_some(()));
        assert_eq!(person.ids("/api/sessions?closed=true").len(), 1);
        for path in [format!("/api/records/{early}"), format!("/api/records/{record}/compare/{early}")] {
            assert_eq!(person.ask("GET", &path).status, 404, "{path}");
        }
    }
    let root = server.user("root");
    assert_eq!((root.ids("/api/records").len(), root.ids("/api/sessions").len()), (5, 4));

    let file = root.ask("GET", &format!("/api/records/{early}")).body;
    let copies = ["ada", "bob", "ada", "root"].map(|name| server.user(name).send("POST", "/api/records", &file));
    assert_eq!(copies.each_ref().map(|copy| copy.status), [201, 201, 200, 200]);
    assert_eq!(
        copies.each_ref().map(|copy| copy.json()["owner"].clone()),
        [json!("ada"), json!("bob"), json!("ada"), json!(null)]
    );
    assert_eq!(
        people[1].json(&format!("/api/records/{}/playback", copies[1].json()["id"].as_str().unwrap()))["verified"],
        true
    );
}

#[test]
fn a_new_user_signs_in_and_uses_the_commands_and_the_token_is_kept_nowhere() {
    let sandbox = Sandbox::new();
    let added = sandbox.json("user add Ada --daily-usd 0.25");
    let secret = added["token"].as_str().unwrap();
    let server = Server::with_settings(&sandbox, added["toml"].as_str().unwrap(), "");
    let signed_in = server.with_header("Authorization", &format!("bearer {secret}")).ask("POST", "/api/sign-in");
    let cookie = signed_in.header("set-cookie");
    assert_says(cookie, &["HttpOnly", "SameSite=Strict"]);
    let browser = server.with_header("Cookie", &format!("theme=dark; {}", cookie.split(';').next().unwrap()));
    assert_eq!(browser.json("/api/me")["account"]["daily_usd"], 0.25);
    let tab = browser.tab("flight");

    let list = format!("sessions --server http://{}", server.address);
    assert_says(sandbox.run(&list).exited(2).stderr, &["JEVSIM_TOKEN"]);
    assert_eq!(sandbox.json(&format!("{list} --token {secret}"))["items"][0]["id"], tab.session());
    assert_says(browser.ask("DELETE", "/api/sign-in").header("set-cookie"), &["jevsim=;", "Max-Age=0"]);
    let shown = sandbox.run("config").stdout + &std::fs::read_to_string(sandbox.path("server.log")).unwrap();
    assert!(!shown.contains(secret) && !shown.contains(added["token_sha256"].as_str().unwrap()));
}

#[test]
fn settings_that_would_let_the_wrong_people_in_are_refused_with_the_fix() {
    let sandbox = Sandbox::new();
    let cases = [
        ("server.host = '0.0.0.0'".into(), "jevsim user add"),
        ("server.allowed_hosts = ['sim.test']".into(), "guests.enabled"),
        ("server.allowed_hosts = ['https://sim.test']".into(), "no scheme"),
        ("users.ada.token_sha256 = 'ada.secret'".into(), "not the token"),
        (user("guest", ""), "pick another"),
        (user("ada", "role = 'admin'"), "operator"),
        (user("ada", "daily_usd = -1"), "users.ada.daily_usd"),
        (user("ada", "") + &user("ada", "").replace("users.ada", "users.eve"), "same token"),
        ("guests.brains = ['gpt']".into(), "jev, rules, random"),
    ];
    for (toml, fix) in cases {
        sandbox.write("config/local.toml", &toml);
        let refusal = sandbox.run("serve --set server.port=0").exited(2).stderr;
        assert!(refusal.contains(fix) && !refusal.contains("ada.secret"), "{toml}: {refusal}");
    }
}

#[test]
fn a_shared_server_answers_to_its_own_names_and_pages() {
    let sandbox = Sandbox::new();
    let names = "--set server.allowed_hosts=Sim.Test --set server.allowed_origins=https://course.test/";
    let server = Server::with_settings(&sandbox, GUESTS, names);
    let cases = [
        ("sim.test", "https://sim.test", 200),
        ("sim.test:8443", "https://sim.test:8443", 200),
        ("192.0.2.7:8322", "http://192.0.2.7:8322", 200),
        ("sim.test", "https://course.test", 200),
        ("sim.test", "http://course.test", 403),
        ("sim.test", "https://sim.test:8443", 403),
        ("sim.test", "null", 403),
        ("other.test", "http://other.test", 403),
    ];
    for (host, origin, status) in cases {
        let response = server.request("GET", "/api/records", &[("Host", host), ("Origin", origin)], &[]);
        assert_eq!(response.status, status, "{host} {origin}");
    }
    assert_says(server.get("/api/me").header("set-cookie"), &["jevsim=guest.", "HttpOnly"]);
}

#[test]
fn guessing_tokens_is_slowed_without_locking_out_those_who_have_signed_in() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &team(), "--set server.trusted_proxies=127.0.0.1");
    let status = |from: &str, name: &str| {
        let headers = [("X-Forwarded-For", from), ("Authorization", &format!("Bearer {}", token(name)))];
        server.request("POST", "/api/sign-in", &headers, &[]).status
    };
    assert!((0..20).all(|_| status("192.0.2.1", "stale") == 401), "one token is one guess");
    assert_eq!(status("192.0.2.1", "ada"), 204);
    let guesses: Vec<u16> =
        (0..10).map(|n| status(&format!("192.0.2.10{n}, 192.0.2.1"), &format!("guess{n}"))).collect();
    assert_eq!(guesses, [&[401; 9][..], &[429]].concat());
    assert_eq!([status("192.0.2.1", "bob"), status("192.0.2.1", "ada"), status("192.0.2.2", "bob")], [429, 204, 204]);
}

#[test]
fn a_session_can_be_watched_paused_and_ended_but_not_steered() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &team(), "");
    let (root, mut tab) = (server.user("root"), server.user("ada").tab("flight?map=towers"));
    let path = format!("/api/sessions/{}", tab.session());
    let mut watcher = root.tab(&format!("flight?watch={}", tab.session()));
    assert_eq!(watcher.hello["resume"], "");
    assert_eq!(watcher.say("start").next("error")["code"], "read_only");
    assert_eq!(tab.say("start").next("decision"), watcher.next("decision"));
    root.ask("POST", &format!("{path}/pause"));
    assert_eq!(tab.status("paused"), watcher.status("paused"));
    assert_says(root.json(&format!("{path}/logs")), &["paused by root"]);
    root.ask("DELETE", &path);
    for tab in [&mut tab, &mut watcher] {
        assert_eq!(tab.next("ended")["result"]["outcome"], "stopped");
        assert_eq!(tab.next("error")["code"], "closed");
    }
}

#[test]
fn a_link_works_until_it_is_revoked_or_what_it_shows_is_gone() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &team(), "");
    let (ada, record) = (server.user("ada"), server.user("ada").record());
    let mut tab = ada.tab("flight");
    let (session, shared) = (format!("sessions/{}", tab.session()), format!("records/{record}"));
    let watch = format!("flight?watch={}&share={}", tab.session(), ada.share(&session));
    let mut watcher = server.tab(&watch);
    ada.ask("DELETE", &format!("/api/{session}/share"));
    assert_eq!(watcher.next("error")["code"], "access_lost");
    assert_eq!(server.get(&format!("/ws/{watch}")).json()["error"]["code"], "link_gone");
    tab.say("start").next("decision");

    let (first, other) = (ada.share(&shared), ada.record());
    assert_eq!(server.get(&format!("/api/records/{other}?share={first}")).status, 404);
    ada.ask("DELETE", &format!("/api/{shared}/share"));
    let second = ada.share(&shared);
    drop(server);
    let server = Server::start(&sandbox, "");
    let (ada, read) = (server.user("ada"), |key| server.get(&format!("/api/{shared}?share={key}")));
    assert_eq!([read(&first).status, read(&second).status], [404, 200]);
    let file = read(&second).body;
    ada.ask("DELETE", &format!("/api/{shared}"));
    assert_eq!([ada.send("POST", "/api/records", &file).status, read(&second).status], [201, 404]);
}

#[test]
fn sighup_brings_in_users_and_maps_and_a_bad_file_changes_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &team(), "");
    let (mut ada, mut bob) = (server.user("ada").tab("flight"), server.user("bob").tab("flight?map=towers"));
    let mut watcher = server.user("root").tab(&format!("flight?watch={}", ada.session()));
    let link = server.user("bob").share(&format!("records/{}", server.user("bob").record()));
    for bad in ["[users".to_owned(), user("ada", "") + "[flight]\nmap = 'nowhere'"] {
        assert_says(server.reload(&sandbox, &bad), &["not reloaded"]);
    }
    bob.say("start").next("decision");

    sandbox.write("more/skip.toml", HOP);
    let users = user("root", "") + &user("ada", "") + &user("eve", "role = 'operator'");
    assert_says(
        server.reload(&sandbox, &(users + "[maps]\ndirs = ['more']\n[flight]\nmap = 'skip'")),
        &["reloaded the"],
    );
    assert_eq!([&bob.next("error")["code"], &watcher.next("error")["code"]], ["access_lost"; 2]);
    assert_eq!(server.user("bob").ask("GET", "/api/records").status, 401);
    assert_eq!(server.get(&format!("/api/me?share={link}")).status, 404);
    assert_eq!(server.user("eve").ids("/api/records?owner=bob").len(), 2);
    assert_eq!(server.user("eve").tab("flight").hello["map"], "skip");
    ada.say("start").next("decision");
}
