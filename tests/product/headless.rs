use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_run_gives_the_same_result_every_time_and_from_its_record() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("run flight --record run.json");
    assert_eq!(
        (&result["outcome"], &result["success"], &result["score"]),
        (&json!("completed"), &json!(true), &json!(100.0))
    );
    assert_eq!((&result["metrics"]["checkpoints"], &result["requests"]), (&json!(4), &json!(0)));
    assert_eq!(sandbox.json("run FLIGHT --map Yard --brain RULES"), result);
    assert_eq!(sandbox.json("replay run.json"), result);
    assert_ne!(sandbox.json("run flight --seed 1")["digest"], result["digest"]);
    assert!(sandbox.json("run flight --latency 500")["sim_seconds"].as_f64() > result["sim_seconds"].as_f64());
    assert!(!sandbox.path("data").exists(), "run and replay never open the database");
}

#[test]
fn random_crashes_only_with_open_assist_and_shows_no_probabilities() {
    let sandbox = Sandbox::new();
    let crashes = |assist: &str| {
        let runs = (0..6).map(|seed| {
            sandbox.json(&format!("run flight --brain random --assist {assist} --seed {seed} --record r.json"))
        });
        runs.filter(|result| result["outcome"] == "collision").count()
    };
    assert_eq!(crashes("guarded"), 0);
    assert!(crashes("open") >= 3);
    let decision = &sandbox.read_json("r.json")["decisions"][0];
    assert_eq!((&decision["brain"], &decision["probabilities"]), (&json!("random"), &Value::Null));
}

#[test]
fn an_edited_record_does_not_verify() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    sandbox.json(&format!("run flight --brain mock --record run.json {}", model.settings()));
    let record = sandbox.read_json("run.json");
    let edits = [
        ("/decisions/3/choice", json!("hold"), "second 4 (tick"),
        ("/inputs/2/input/answer/reply/model/answers/move/choice", json!("climb"), "second 0 (tick 0), in a decision"),
        ("/seconds/7/digest", json!("0"), "second 7 (tick 210)"),
        ("/events/0/message", json!("Nothing happened."), "in an event"),
        ("/track/9/1", json!(3.5), "in the position"),
        ("/result/score", json!(99), "in the result"),
        ("/result/cost_usd", json!(0), "in the result"),
        ("/result/outcome", json!("interrupted"), "in the result"),
        ("/header/setup/seed", json!(5), "second 0"),
        ("/header/started_at_ms", json!(5), "checksum"),
        ("/header/rules_version", json!(0), "version 0 of the flight rules"),
    ];
    for (pointer, value, cause) in edits {
        let mut edited = record.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        sandbox.write("edited.json", edited.to_string());
        assert_says(sandbox.run("replay edited.json").exited(1).stderr, &[cause]);
    }
    sandbox.write("resaved.json", format!("\u{feff}{record:#}\n").replace('\n', "\r\n").replace(".0,", ","));
    assert_eq!(sandbox.json("replay resaved.json")["digest"], record["result"]["digest"]);
}

#[test]
fn a_file_that_is_not_a_whole_record_is_bad_input() {
    let sandbox = Sandbox::new();
    sandbox.json("run flight --map hop --record run.json");
    let text = sandbox.read_json("run.json").to_string();
    let files = [
        (text[..text.len() / 2].to_owned(), "cut short"),
        ("[1, 2]".into(), "not a jevsim record"),
        ("[".repeat(100_000), "recursion limit"),
        (text.replace("\"version\":1", "\"version\":2"), "newer than this jevsim"),
        (text.replace("\"track\":", "\"tracks\":"), "unknown key `tracks`"),
        (text.replace("size_m = [30", "size_m = [31"), "does not match"),
    ];
    for (content, cause) in files {
        sandbox.write("bad.json", content);
        assert_says(sandbox.run("replay bad.json").exited(2).stderr, &["bad.json", cause]);
    }
}

#[test]
fn bad_usage_names_what_is_allowed() {
    let sandbox = Sandbox::new();
    let cases = [
        ("run boat", 2, "use one of flight"),
        ("run flight --map moon", 2, "hop, hurdles, towers"),
        ("run flight --map missing.toml", 2, "missing.toml"),
        ("run flight --brain gpt", 2, "jev, rules, random"),
        ("run flight --latency soon", 2, "`measured`"),
        ("run flight --max-usd nan", 2, "--max-usd"),
        ("run flight --record nowhere/run.json", 2, "cannot write nowhere/run.json"),
        ("run flight --brain jev", 1, "TYPESAFE_API_KEY"),
    ];
    for (line, status, cause) in cases {
        assert_says(sandbox.run(line).exited(status).stderr, &[cause]);
    }
    assert_eq!(sandbox.run("run boat --json").json()["error"]["code"], "bad_input");
}

#[test]
fn map_check_says_whether_a_course_can_be_flown() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json("map check dead_end")["ok"], true);
    sandbox.write("sealed.toml", format!("{HOP}[[boxes]]\ncenter = [0, 0, 5]\nsize = [1, 30, 10]"));
    let check = sandbox.run("map check sealed.toml --json").exited(1).json();
    assert_says(&check["problems"][0], &["checkpoint 1", "cannot be reached"]);
    assert_says(sandbox.run("run flight --map sealed.toml").exited(2).stderr, &["cannot be flown"]);
}

#[test]
fn the_records_of_every_released_format_still_open() {
    let (sandbox, fixtures) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/records"));
    let server = Server::start(&sandbox, "");
    let files: Vec<_> =
        std::fs::read_dir(fixtures).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    assert!(!files.is_empty());
    for file in files {
        let record: Value = serde_json::from_slice(&file).unwrap();
        assert_eq!(server.import(&record).status, 201);
        let path = format!("/api/records/{}", record["id"].as_str().unwrap());
        assert_eq!(server.json(&path), record);
        let playback = server.json(&format!("{path}/playback"));
        assert!(playback["frames"].as_array().unwrap().len() >= record["track"].as_array().unwrap().len());
        assert!(playback["verified"] == true || playback["problem"].to_string().contains("rules, and this jevsim has"));
    }
}
