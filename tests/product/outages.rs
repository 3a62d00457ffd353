use std::process::Stdio;

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn assert_saved(server: &Server, ended: &Value) {
    let playback = server.json(&format!("/api/records/{}/playback", ended["record"].as_str().unwrap()));
    assert_eq!((&playback["verified"], &playback["result"]), (&json!(true), &ended["result"]));
}

#[test]
fn a_full_disk_is_reported_and_its_runs_logs_and_spending_are_saved_once_there_is_room() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let server = Server::start(&sandbox, &model.settings());
    let mut spanning = server.tab("flight?map=towers");
    spanning.start_fast().until(|message| message["tick"].as_u64() >= Some(90));
    server.json(&format!("/api/sessions/{}/logs", spanning.say("pause").session()));

    server.fill_disk();
    let mut within = server.tab("flight?map=hop&brain=mock");
    let unsaved = within.start_fast().next("ended");
    assert_eq!((&unsaved["saved"], &unsaved["result"]["outcome"]), (&json!(false), &json!("completed")));
    assert_says(server.health_becomes("degraded"), &["the disk is full"]);
    assert_saved(&server, &unsaved);
    assert_eq!(server.import(&record_with_map("late", 100)).json()["error"]["code"], "degraded");
    assert_eq!(spanning.say("start").next("error")["code"], "unsaved");
    let spent_usd = server.json("/api/load")["today_usd"].clone();

    server.empty_disk();
    server.health_becomes("ok");
    let saved = spanning.say("stop").next("ended");
    assert_eq!(saved["saved"], true);
    drop(server);
    let server = Server::start(&sandbox, "");
    assert_eq!((server.items("/api/records").len(), &server.json("/api/load")["today_usd"]), (2, &spent_usd));
    [&unsaved, &saved].into_iter().for_each(|ended| assert_saved(&server, ended));
    assert_says(server.json(&format!("/api/sessions/{}/logs", within.session())), &["decision seq=1 "]);
}

/// `OUTAGES=50` makes it longer.
#[test]
fn a_disk_that_fills_in_the_middle_of_a_write_loses_nothing() {
    let (sandbox, outages) = (Sandbox::new(), std::env::var("OUTAGES").map_or(2, |count| count.parse().unwrap()));
    let (server, mut endings, mut imported) = (Server::start(&sandbox, ""), Vec::new(), Vec::new());
    for seed in 0..outages {
        let room = rand_chacha::ChaCha8Rng::seed_from_u64(seed).random_range(0..600_000);
        server.limit_files_to(std::fs::metadata(sandbox.path("data/db/db")).unwrap().len() + room);
        let mut tab = server.tab("flight?map=towers");
        tab.start_fast().next("decision");
        let records = (0..).map(|number| record_with_map(&format!("r{seed}-{number}"), 150_000));
        imported.extend(records.take_while(|record| server.import(record).status == 201));
        server.health_becomes("degraded");
        endings.push(tab.say("stop").next("ended"));
        server.empty_disk();
        server.health_becomes("ok");
    }
    server.stop();
    let server = Server::start(&sandbox, "");
    endings.iter().for_each(|ended| assert_saved(&server, ended));
    for record in imported {
        assert!(server.json(&format!("/api/records/{}", record["id"].as_str().unwrap())) == record);
    }
}

#[test]
fn a_log_that_is_full_or_that_nobody_reads_stops_nothing() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    for stderr in [full.into(), Stdio::piped()] {
        let sandbox = Sandbox::new();
        let mut server = Server::spawn(&sandbox, "--set server.workers=1", stderr);
        assert!(server.listens());
        let mut tab = server.tab("flight?map=hop");
        // Each of these logs a line, and together they are more than a pipe holds.
        for _ in 0..600 {
            assert_eq!(server.request("POST", &format!("/api/sessions/{}/pause", tab.session()), &[], &[]).status, 202);
        }
        assert_eq!(tab.say("start").say("stop").next("ended")["saved"], true);
        server.stop();
    }
}

#[test]
fn a_signal_during_the_start_reloads_or_ends_the_server_in_good_order() {
    for signal in ["HUP", "TERM"] {
        // The server stays in its start for as long as the download of its map is held up.
        let ((asked, was_asked), (release, released)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel::<()>());
        let released = std::sync::Mutex::new(released);
        let overpass = Scripted::start(move |_| {
            let _ = (asked.send(()), released.lock().unwrap().recv());
            Some(Reply::new(400, ""))
        });
        let sandbox = Sandbox::new().with_env("JEVSIM_OSM__OVERPASS_URLS", &overpass.url);
        let log = std::fs::File::create(sandbox.path("server.log")).unwrap();
        let mut server = Server::spawn(&sandbox, "--set drive.map=kitsilano", log.into());
        was_asked.recv_timeout(PATIENCE).unwrap();
        if signal == "TERM" {
            server.stop();
            continue;
        }
        server.signal(signal);
        drop(release);
        assert!(server.listens());
        let log = || std::fs::read_to_string(sandbox.path("server.log")).unwrap();
        eventually("it reloads", || log().contains("reloaded the settings").then_some(()));
    }
}

/// `OVERLOAD_DRIVES=100` makes it harder.
#[test]
fn sigterm_under_overload_seals_every_run() {
    let (sandbox, drives) =
        (Sandbox::new(), std::env::var("OVERLOAD_DRIVES").map_or(10, |count| count.parse().unwrap()));
    let server = Server::start(&sandbox, "--set drive.cars=2000 --set server.workers=1 --set server.max_lateness_ms=0");
    let mut tabs: Vec<Tab> = (0..drives).map(|seed| server.tab(&format!("drive?seed={seed}"))).collect();
    tabs.iter_mut().for_each(|tab| _ = tab.start_fast());
    tabs.iter_mut().for_each(|tab| _ = tab.status("running"));
    server.stop();
    let records = Server::start(&sandbox, "").items("/api/records?limit=1000");
    assert_eq!(records.iter().map(|record| &record["outcome"]).collect::<Vec<_>>(), vec!["shut_down"; drives]);
}
