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
fn a_store_of_each_version_opens_whole_and_takes_new_runs() {
    for version in ["v1", "v2"] {
        let sandbox = Sandbox::new().with_fixture(&format!("stores/{version}"));
        let expected = sandbox.read_json("expected.json");
        std::fs::create_dir(sandbox.path("data")).unwrap();
        std::fs::rename(sandbox.path("db"), sandbox.path("data/db")).unwrap();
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
        assert_eq!(std::fs::read_to_string(sandbox.path("data/db/jevsim.version")).unwrap(), "3\n");
    }
}
