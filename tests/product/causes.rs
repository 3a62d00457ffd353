//! From a verdict to its cause: scenario files, kept records and decisions, `compare`, and `replay` of a folder.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

fn rows(sandbox: &Sandbox, folder: &str) -> Vec<std::collections::HashMap<String, String>> {
    csv::Reader::from_path(sandbox.path(folder).join("runs.csv")).unwrap().deserialize().map(Result::unwrap).collect()
}

fn files_in(sandbox: &Sandbox, folder: &str) -> usize {
    std::fs::read_dir(sandbox.path(folder)).unwrap().count()
}

#[test]
fn every_failure_has_a_reason_and_a_scenario_file_that_repeats_it_anywhere() {
    let sandbox = with_suite(
        "maps = 'hop'\nbrains = ['random', 'mock']\nseeds = 2\nassist = 'open'\nlatency_ms = 200\nwordings = 'terse.toml'\n\
         option_order = 'shuffled'\nevents = [{ at_s = 0.5, type = 'set_instructions', text = \"Go.\\nNow\" }]\n\
         [[scenarios]]\nname = 'quick'\ninstructions = 'Hurry.'\nexpect = ['sim_seconds < 1']\nsettings = { max_holds = 2 }",
    );
    sandbox.write("terse.toml", "[moves]\nhold = 'Stay.'");
    let model = Model::start(by_words);
    let summary = sandbox.json(&format!("eval suite.toml --out out --jobs 1 {}", model.settings()));
    assert_eq!(
        (&summary["failures"][0]["reason"], &summary["failures"][0]["runs"]),
        (&json!("broke sim_seconds < 1"), &json!(2))
    );
    assert_says(sandbox.text("out/report.html"), &["Why runs failed", "href=\"scenarios/mock-1.toml\""]);

    let (asked, elsewhere) = (model.requests().len(), Sandbox::new());
    elsewhere.write("maps/hop.toml", HOP.replace("[5, 0, 2]", "[9, 0, 2]"));
    elsewhere.write("config/local.toml", "[flight]\nmax_holds = 1\ninstructions = 'Dawdle.'");
    for row in rows(&sandbox, "out") {
        let file = sandbox.path("out").join(&row["scenario"]);
        let line =
            format!("run flight --scenario {} --brain {} --json {}", file.display(), row["brain"], model.settings());
        let again = elsewhere.run(&line).exited(0);
        assert_says(&again.stderr, &[&row["reason"]]);
        assert_eq!((&again.json()["digest"], &again.json()["success"]), (&json!(row["digest"]), &json!(false)));
    }
    let texts: Vec<String> = model.requests().into_iter().map(|request| request.text).collect();
    assert_eq!(texts[..asked], texts[asked..]);
}

#[test]
fn flags_win_over_a_scenario_file_and_a_bad_one_is_refused() {
    let sandbox = Sandbox::new();
    let file = "\u{feff}World = 'Flight'\r\nmap = 'hop'\r\nseed = 3.0\r\nassist = 'Open'\r\nlatency_ms = 500\r\nexpect = 'chose.hold = 0'\r\n";
    sandbox.write("s.toml", file);
    let flagged = sandbox.json("run flight --map hop --seed 3 --assist open --latency 500");
    assert_eq!(sandbox.json("run flight --scenario s.toml"), flagged);
    let overridden = "--map yard --seed 1 --assist guarded --latency 0";
    assert_eq!(
        sandbox.json(&format!("run flight --scenario s.toml {overridden}")),
        sandbox.json("run flight --seed 1")
    );
    sandbox.write("s.toml", format!("{file}[settings]\nmax_holds = 2"));
    sandbox.json("run flight --scenario s.toml --set flight.max_holds=4 --record r.json");
    assert_eq!(sandbox.read_json("r.json")["header"]["setup"]["settings"]["max_holds"], 4);

    let cases = [
        ("expect = 'chose.slide_rihgt = 0'", "the nearest is \"slide_right\""),
        ("sed = 3", "unknown key `sed`"),
        ("version = 2", "upgrade jevsim"),
        ("settings = { cars = 3 }", "`settings.cars`: unknown key"),
        ("events = { at_s = 1, type = 'introduce_storm' }", "add_barrier"),
        ("wording = { 'moves.hodl' = 'Stay.' }", "moves.hodl"),
        ("map_sha256 = 'abc'", "has changed since"),
    ];
    for (line, cause) in cases {
        sandbox.write("bad.toml", format!("world = 'flight'\n{line}"));
        assert_says(sandbox.run("run flight --scenario bad.toml").exited(2).stderr, &["bad.toml", cause]);
    }
    assert_says(sandbox.run("run rover --scenario s.toml").exited(2).stderr, &["jevsim run flight"]);
}

#[test]
fn the_records_and_decisions_that_were_asked_for_are_kept() {
    let sandbox = with_suite("maps = 'hop'\nbrains = ['rules', 'random']\nseeds = 5\nassist = 'open'");
    let summary = sandbox.json("eval suite.toml --out out --records failed --decisions out/decisions.jsonl");
    let failed = 5 - number(&summary["brains"]["random"]["successes"]) as usize;
    assert!(failed > 0 && files_in(&sandbox, "out/records") == failed && files_in(&sandbox, "out/scenarios") == failed);
    let lines: Vec<Value> = sandbox.text("out/decisions.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    for brain in ["rules", "random"] {
        let count = lines.iter().filter(|line| line["brain"] == brain && line["choice"].is_string()).count();
        assert_eq!(summary["brains"][brain]["decisions"], count);
    }
    sandbox.json("eval suite.toml --out out --records ALL");
    assert_eq!(files_in(&sandbox, "out/records"), 10);
    assert_says(sandbox.run("eval suite.toml --decisions nowhere/d.jsonl").exited(2).stderr, &["cannot write nowhere"]);
}

#[test]
fn compare_pairs_the_scenarios_that_two_folders_share_and_lists_what_changed() {
    let sandbox =
        with_suite("maps = 'hop'\nbrains = ['rules', 'mock']\nlatency_ms = 130\nsettings = { max_holds = 1 }");
    let (good, stuck) =
        (Model::start(by_words), Model::start(|request| answer(request, |id, _| f64::from(id == "hold"))));
    sandbox.json(&format!("eval suite.toml --out old --seeds 7 {}", good.settings()));
    sandbox.json(&format!("eval suite.toml --out new --seeds 9 {}", stuck.settings()));
    let board = sandbox.json("compare old new");
    let change = comparison(&board, "new:mock", "old:mock");
    assert_eq!((&change["pairs"], &change["verdict"]), (&json!(7), &json!("worse")));
    assert_eq!((&board["ranking"][2]["brain"], &board["brains"]["new:mock"]["runs"]), (&json!("new:mock"), &json!(9)));
    assert_eq!((board["pass_to_fail"].as_array().unwrap().len(), &board["fail_to_pass"]), (7, &json!([])));
    assert!(sandbox.path(board["pass_to_fail"][6]["scenario"].as_str().unwrap()).exists());
    let text = sandbox.run("compare new old").exited(0).stdout;
    assert_says(text, &["7 scenarios went from fail to pass", "stopped making progress at", "not like for like"]);

    sandbox.json("eval rover-quick --seeds 1 --out rover");
    sandbox.json(&format!("eval suite.toml --out part --seeds 2 --shard 1/2 {}", good.settings()));
    for (other, cause) in
        [("rover", "rover world"), ("part", "still to do"), ("maps", "no evaluation"), ("old", "twice")]
    {
        assert_says(sandbox.run(&format!("compare old {other}")).exited(2).stderr, &[cause]);
    }
}

#[test]
fn a_folder_verifies_with_no_model_suite_or_map_and_an_edited_one_does_not() {
    let sandbox = with_suite("maps = 'hop'\nbrains = ['random', 'mock']\nseeds = 4\nassist = 'open'");
    let model = Model::start(by_words);
    let summary = sandbox.json(&format!("eval suite.toml --out out {}", model.settings()));
    drop(model);
    std::fs::remove_dir_all(sandbox.path("maps")).unwrap();
    assert_eq!(sandbox.json("replay out")["brains"], summary["brains"]);

    let journal = sandbox.text("out/runs.jsonl");
    let failure = journal.lines().find(|line| line.contains("\"success\":false")).unwrap();
    let edits = [
        ("runs.jsonl", "\"success\":false", "\"success\":true", "success` is not what the run gives"),
        ("runs.jsonl", &format!("{failure}\n"), "", "lacks the end of 1 run"),
        ("runs.jsonl", "\"paid_nano_usd\":", "\"paid_nano_usd\":0,\"was\":", "less cost"),
        ("summary.json", "\"runs\": 4", "\"runs\": 40", "summary.json does not follow"),
        ("plan.json", "\"open\"", "\"guarded\"", "has changed"),
    ];
    for (file, from, to, cause) in edits {
        let (name, original) = (format!("out/{file}"), sandbox.text(&format!("out/{file}")));
        sandbox.write(&name, original.replace(from, to));
        assert_says(sandbox.run("replay out").exited(1).stderr, &["not verified", cause]);
        sandbox.write(&name, original);
    }
}

#[test]
fn a_folder_of_version_1_verifies_compares_and_goes_on() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/evaluations/v1");
    for name in ["suite.toml", "runs.jsonl", "summary.json"] {
        sandbox.write(&format!("old/{name}"), std::fs::read(fixture.join(name)).unwrap());
    }
    let published = sandbox.read_json("old/summary.json");
    let same_figures = |summary: Value| {
        for (brain, key) in
            [("mock", "successes"), ("mock", "cost_usd"), ("random", "successes"), ("rules", "decisions")]
        {
            assert_eq!(summary["brains"][brain][key], published["brains"][brain][key]);
        }
        summary
    };
    assert_says(&same_figures(sandbox.json("replay old"))["failures"][0]["examples"][0]["reason"], &[" at "]);
    sandbox.write("today.toml", sandbox.text("old/suite.toml") + "latency_ms = 0");
    sandbox.json(&format!("eval today.toml --out new {}", model.settings()));
    assert_eq!(comparison(&sandbox.json("compare old new"), "new:mock", "old:mock")["pairs"], 3);

    let asked = model.requests().len();
    let resumed = same_figures(sandbox.json(&format!("eval old/suite.toml --out old {}", model.settings())));
    assert_eq!((model.requests().len(), &resumed["conditions"][0]["latency_ms"]), (asked, &json!(0.0)));
    same_figures(sandbox.json("replay old"));
}
