//! All that an earlier release wrote still opens whole.

use serde_json::{Value, json};

use crate::support::*;

fn released() -> Sandbox {
    Sandbox::new().with_fixture("releases/0.1.0")
}

#[test]
fn a_released_store_keeps_its_records_logs_owners_links_and_spending() {
    let sandbox = released();
    let expected = sandbox.read_json("expected.json");
    assert_eq!(sandbox.json("store check")["records"], 5);
    let server = Server::start(&sandbox, "");
    let root = server.user("root");
    let owners = |path: &str| -> Value {
        let items = root.json(path)["items"].as_array().unwrap().clone();
        items.iter().map(|item| (item["id"].as_str().unwrap(), item["owner"].clone())).collect()
    };
    let (record_owners, log_owners) = (owners("/api/records"), owners("/api/sessions?closed=true"));
    for (id, record) in expected["records"].as_object().unwrap() {
        assert_eq!(record_owners[id], record["owner"]);
        assert_eq!(root.json(&format!("/api/records/{id}"))["checksum"], record["checksum"]);
        let playback = root.json(&format!("/api/records/{id}/playback"));
        assert!(playback["verified"] == true || playback["problem"].to_string().contains("rules, and this jevsim has"));
        assert!(root.json(playback["scenery_url"].as_str().unwrap()).is_object());
    }
    for (id, log) in expected["logs"].as_object().unwrap() {
        assert_eq!(log_owners[id], log["owner"]);
        assert_eq!(root.json(&format!("/api/sessions/{id}/logs"))["items"].as_array().unwrap().len(), log["lines"]);
    }
    assert_eq!(server.user("ada").ids("/api/records").len(), 3);
    assert_eq!(server.guest(&"0".repeat(32)).ids("/api/records").len(), 1);
    let share = expected["share"].as_str().unwrap();
    server.stranger().json(&format!("/api/records/{}?share={share}", share.split('.').nth(1).unwrap()));
    server.stop();

    // A server shows only today's spending, so the ledger is read from the database.
    let db = sled::open(sandbox.path("data/db")).unwrap();
    let spent = json!([expected["day"], (expected["spent_usd"].as_f64().unwrap() * 1e9).round() as u64]);
    for key in ["pserver\0", "pusers.ada\0"] {
        assert_eq!(serde_json::from_slice::<Value>(&db.get(key).unwrap().unwrap()).unwrap(), spent);
    }
}

#[test]
fn released_records_import_and_export_unchanged() {
    let (files, sandbox) = (released().files("records"), Sandbox::new());
    let server = Server::start(&sandbox, "");
    assert_eq!(files.len(), 3);
    for file in files.values() {
        let record: Value = serde_json::from_slice(file).unwrap();
        assert_eq!(server.import(&record).status, 201);
        assert_eq!(server.json(&format!("/api/records/{}", record["id"].as_str().unwrap())), record);
    }
}

#[test]
fn released_maps_wordings_and_snapshots_still_work() {
    let sandbox = released();
    for (world, map) in [("flight", "crate"), ("rover", "patch"), ("rover", "old_basin"), ("drive", "block")] {
        let result = sandbox.json(&format!("run {world} --map {map} --set {world}.wording=wording/{world}.toml"));
        assert_eq!((&result["map"], &result["success"]), (&json!(map), &json!(true)));
    }
    let checked = sandbox.run("check kept_flight kept_drive kept_rover --brain rules").exited(0);
    assert_says(checked.stdout, &["kept_flight", "kept_drive", "kept_rover"]);
}

#[test]
fn a_released_evaluation_reports_the_same_without_asking_its_model_again() {
    let sandbox = released();
    let before = sandbox.read_json("evaluation/summary.json");
    let after = sandbox.json("eval suite.toml --out evaluation");
    for (brain, figure) in ["rules", "mine"]
        .into_iter()
        .flat_map(|brain| ["runs", "success_rate", "score_mean", "cost_usd"].map(|figure| (brain, figure)))
    {
        assert!(before["brains"][brain][figure].is_number(), "{figure}");
        assert_eq!(after["brains"][brain][figure], before["brains"][brain][figure], "{brain} {figure}");
    }
}
