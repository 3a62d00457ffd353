use std::time::Duration;

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

/// Flies short runs until the server dies, and gives those that were reported saved.
fn fly_until_killed(mut tab: Tab) -> Vec<Value> {
    tab.start_fast();
    while let Some(message) = tab.read() {
        if message["type"] == "ended" {
            let _ = ["reset", "start"].map(|kind| tab.socket.send(json!({ "type": kind }).to_string().into()));
        }
    }
    tab.all("ended").into_iter().filter(|ended| ended["saved"] == true).cloned().collect()
}

/// `KILLS=50` makes it longer.
#[test]
fn after_kill_9_saved_runs_are_whole_and_a_run_in_progress_is_interrupted() {
    let (sandbox, kills) = (Sandbox::new(), std::env::var("KILLS").map_or(5, |kills| kills.parse().unwrap()));
    let mut server = Server::start(&sandbox, "");
    for seed in 0..kills {
        let mut long = server.tab(&format!("flight?map=towers&seed={seed}"));
        let short =
            [(); 4].map(|()| server.tab("flight?map=hop")).map(|tab| std::thread::spawn(|| fly_until_killed(tab)));
        long.say("start").until(|message| message["tick"].as_u64() >= Some(90));
        std::thread::sleep(Duration::from_millis(rand_chacha::ChaCha8Rng::seed_from_u64(seed).random_range(0..1500)));
        drop(server);
        server = Server::start(&sandbox, "");

        let saved: Vec<Value> = short.into_iter().flat_map(|flying| flying.join().unwrap()).collect();
        assert!(!saved.is_empty(), "seed {seed}");
        for ended in saved {
            let playback = server.json(&format!("/api/records/{}/playback", ended["record"].as_str().unwrap()));
            assert_eq!((&playback["verified"], &playback["result"]), (&json!(true), &ended["result"]), "seed {seed}");
        }
        let cut = &server.items("/api/records?map=towers")[0];
        assert_eq!((&cut["outcome"], &cut["seed"]), (&json!("interrupted"), &json!(seed)));
        assert_says(server.json(&format!("/api/sessions/{}/logs", long.session())), &["decision seq=1 "]);
        assert!(cut["sim_seconds"].as_f64() >= Some(1.0), "seed {seed}: {cut}");
        assert_eq!(server.json(&format!("/api/records/{}/playback", cut["id"].as_str().unwrap()))["verified"], true);
    }
}

#[test]
fn on_a_full_disk_a_run_is_said_to_be_unsaved_and_can_still_be_exported() {
    let sandbox = Sandbox::new();
    let server = Server::start_with_file_limit(&sandbox, 24, "--set log.level=off");
    let mut tab = server.tab("flight?map=towers");
    let ended = tab.start_fast().next("ended");
    assert_eq!((&ended["saved"], &ended["result"]["outcome"]), (&json!(false), &json!("completed")));
    let export = server.json(&format!("/api/records/{}", ended["record"].as_str().unwrap()));
    sandbox.write("rescued.json", export.to_string());
    assert_eq!(sandbox.json("replay rescued.json"), ended["result"]);
    assert_eq!(tab.say("reset").say("start").next("decision")["status"], "applied");
}

#[test]
fn retention_deletes_the_oldest_and_only_when_asked_to() {
    let sandbox = Sandbox::new();
    sandbox.json("run flight --record run.json");
    let (mut record, server) = (sandbox.read_json("run.json"), Server::start(&sandbox, ""));
    let now_ms = record["header"]["started_at_ms"].as_u64().unwrap();
    for days in [0, 1, 2, 40] {
        (record["id"], record["header"]["started_at_ms"]) =
            (json!(format!("d{days}")), json!(now_ms - days * 86_400_000));
        server.import(&record);
    }
    let one_mb = server.items("/api/records")[0]["bytes"].as_f64().unwrap() / 1e6;
    drop(server);
    let by_size = format!("--set storage.max_size_mb={}", 2.5 * one_mb);
    for (setting, kept) in [
        ("", &["d0", "d1", "d2", "d40"][..]),
        ("--set storage.max_age_days=30", &["d0", "d1", "d2"]),
        (&by_size, &["d0", "d1"]),
    ] {
        let server = Server::start(&sandbox, setting);
        let ids = || server.items("/api/records").iter().map(|item| item["id"].clone()).collect::<Vec<_>>();
        eventually(setting, || (ids() == kept).then_some(()));
        assert_eq!(server.request("DELETE", "/api/records/none", &[], &[]).status, 404, "which also flushes");
    }
}

#[test]
fn a_store_of_each_version_opens_whole_and_takes_new_runs() {
    for version in ["v1", "v2"] {
        let (sandbox, fixture) =
            (Sandbox::new(), format!("{}/tests/fixtures/stores/{version}", env!("CARGO_MANIFEST_DIR")));
        for file in std::fs::read_dir(format!("{fixture}/db")).unwrap().flatten() {
            sandbox.write(&format!("data/db/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
        }
        let expected = sandbox.read_json(&format!("{fixture}/expected.json"));
        let server = Server::start(&sandbox, "");
        assert_eq!(server.tab("flight?map=hop").start_fast().next("ended")["saved"], true);
        drop(server);

        let server = Server::start(&sandbox, "");
        let outcomes: Vec<Value> = server.items("/api/records").iter().map(|item| item["outcome"].clone()).collect();
        assert_eq!(outcomes, ["completed", "interrupted", "stopped", "stopped"], "{version}");
        for (id, checksum) in expected["checksums"].as_object().unwrap() {
            assert_eq!(&server.json(&format!("/api/records/{id}"))["checksum"], checksum, "{version}");
            assert!(server.json(&format!("/api/records/{id}/playback"))["frames"].get(1).is_some(), "{version}");
        }
        for (id, lines) in expected["log_lines"].as_object().unwrap() {
            assert_eq!(&json!(server.items(&format!("/api/sessions/{id}/logs")).len()), lines, "{version}");
        }
        assert_eq!(std::fs::read_to_string(sandbox.path("data/db/jevsim.version")).unwrap(), "2\n");
    }
}

#[test]
fn runs_that_end_together_all_count_towards_the_size_limit() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut tabs: Vec<Tab> = (0..12).map(|_| server.tab("flight?map=towers")).collect();
    tabs.iter_mut().for_each(|tab| _ = tab.say("start").say("stop"));
    tabs.iter_mut().for_each(|tab| assert_eq!(tab.next("ended")["saved"], true));
    let bytes: f64 = server.items("/api/records").iter().map(|item| item["bytes"].as_f64().unwrap()).sum();
    drop(server);
    let server = Server::start(&sandbox, &format!("--set storage.max_size_mb={}", (bytes - 10.0) / 1e6));
    eventually("one run is deleted", || (server.items("/api/records").len() == 11).then_some(()));
}
