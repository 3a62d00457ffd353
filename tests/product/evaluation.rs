use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::*;

/// What one of the scripted model's answers costs.
const ANSWER_USD: f64 = 42e-6;

#[test]
fn rules_and_random_are_told_apart_and_each_run_is_the_one_that_run_gives() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json("eval flight-quick --seeds 8 --out out");
    let rules = &summary["brains"]["rules"];
    assert_eq!((&rules["runs"], &rules["successes"], &rules["agreement"]), (&json!(16), &json!(16), &json!(1.0)));
    assert_eq!(comparison(&summary, "rules", "random")["pairs"], 8, "conditions share their seeds");
    assert_eq!(comparison(&summary, "rules", "random")["verdict"], "better");
    let risky = |condition: usize| number(&summary["conditions"][condition]["brains"]["rules"]["risky_share"]);
    assert!(risky(0) == 0.0 && risky(1) > 0.1, "only open assist offers ways to fail");
    assert_eq!(sandbox.read_json("out/summary.json"), summary);
    assert_says(sandbox.text("out/report.html"), &["rules is better than random"]);

    let alone = sandbox.json("run flight --brain random --assist open --seed 5 --latency 130");
    let table = sandbox.text("out/runs.csv");
    let line = table.lines().find(|line| line.starts_with("random,yard,5,open,")).unwrap();
    assert_says(line, &[alone["digest"].as_str().unwrap()]);
    assert_eq!(table.lines().count(), 33);
}

#[test]
fn a_worse_model_is_caught_and_two_equal_ones_are_not_told_apart() {
    let sandbox = with_suite(
        "brains = ['rules', 'good', 'twin', 'rash']\nseeds = 8\nassist = 'open'\nlatency_ms = 0\n\
         [require]\n'*' = ['not worse than rules by 40%', 'cost_per_run_usd < 0.01']",
    );
    let good = Model::start(by_words);
    let rash = Model::start(|request| answer(request, |id, _| f64::from(id == "advance")));
    let models = [good.named("good"), good.named("twin"), rash.named("rash")].join(" ");
    let finished = sandbox.run(&format!("eval suite.toml --out out --json {models}")).exited(1);
    assert_says(&finished.stderr, &["rash misses \"not worse than rules by 40%\": worse"]);
    let summary = finished.json();
    assert_eq!(comparison(&summary, "twin", "good")["verdict"], "no clear difference");
    assert_eq!(comparison(&summary, "good", "rules")["verdict"], "no clear difference");
    assert_eq!(comparison(&summary, "rash", "good")["verdict"], "worse");
    let figures = &summary["brains"]["rash"];
    assert!((number(&figures["cost_usd"]) - rash.requests().len() as f64 * ANSWER_USD).abs() < 1e-12);
    assert!(number(&figures["models"]["mock-1.0"]) > 0.0 && figures["cost_per_success_usd"].is_null());
    assert_says(
        sandbox.text("out/junit.xml"),
        &["failures=\"1\" errors=\"0\"", "<failure message=\"found: worse by 100"],
    );

    let worst = summary["worst_runs"].as_array().unwrap().iter().find(|run| run["brain"] == "rash").unwrap();
    let replayed = sandbox.json(&format!("replay out/{}", worst["record"].as_str().unwrap()));
    assert_eq!((&replayed["outcome"], &replayed["seed"]), (&json!("collision"), &worst["seed"]));
}

#[test]
fn the_cap_is_never_passed_and_going_on_pays_for_nothing_twice() {
    let (sandbox, model) =
        (with_suite("brains = ['mock', 'rules']\nseeds = 6\nlatency_ms = 0"), Model::start(by_words));
    let command = format!("eval suite.toml --json {}", model.settings());
    let estimate = sandbox.json(&format!("eval suite.toml --dry-run --out parts {}", model.settings()));
    assert!(model.requests().is_empty() && !sandbox.path("parts").exists());
    let whole = sandbox.run(&format!("{command} --out whole")).exited(0).json();
    let requests = model.requests().len();
    assert!((0.8..1.25).contains(&(number(&estimate["requests"]) / requests as f64)), "{estimate} for {requests}");

    let mut sittings = 0;
    let resumed = loop {
        let before = model.requests().len();
        let finished = sandbox.run(&format!("{command} --out parts --max-usd 0.002"));
        assert!((model.requests().len() - before) as f64 * ANSWER_USD <= 0.002);
        sittings += 1;
        if finished.status == 0 {
            break finished.json();
        }
        assert_says(&finished.stderr, &["still to do", "--max-usd"]);
        let mock = &finished.exited(1).json()["brains"]["mock"];
        assert!(mock["apart"]["out_of_budget"] == 1 && mock["successes"] == mock["runs"] && sittings < 10, "{mock}");
    };
    assert!(sittings > 2);
    assert_eq!(model.requests().len(), 2 * requests);
    assert_eq!(resumed["brains"]["mock"]["cost_usd"], whole["brains"]["mock"]["cost_usd"]);
    assert_eq!(sandbox.text("parts/runs.csv"), sandbox.text("whole/runs.csv"));
}

#[test]
fn an_interrupted_or_killed_evaluation_goes_on() {
    for (signal, runs_lost) in [("INT", false), ("HUP", false), ("KILL", true)] {
        let hangs = Arc::new(AtomicBool::new(true));
        let still_hangs = hangs.clone();
        let model = Model::start(move |request| {
            eventually("the test goes on", || {
                (request.number != 10 || !still_hangs.load(Ordering::SeqCst)).then_some(())
            });
            by_words(request)
        });
        let sandbox = with_suite("maps = 'hop'\nbrains = 'mock'\nseeds = 6\nlatency_ms = 0");
        let command = format!("eval suite.toml --out out --jobs 1 {}", model.settings());
        let mut child = sandbox.command(env!("CARGO_BIN_EXE_jevsim"));
        let mut child = child.args(command.split(' ')).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("the model hangs", || (model.requests().len() > 10).then_some(()));
        assert_says(sandbox.run(&command).exited(2).stderr, &["another jevsim eval is at work"]);
        std::process::Command::new("kill").args(["-s", signal, &child.id().to_string()]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), (!runs_lost).then_some(1));
        hangs.store(false, Ordering::SeqCst);
        sandbox.write("out/runs.jsonl", sandbox.text("out/runs.jsonl") + "{\"slot\":5,\"stan");

        let mock = &sandbox.json(&command)["brains"]["mock"];
        assert_eq!(mock["successes"], 6);
        let asked_twice = model.requests().len() as f64 - number(&mock["models"]["mock-1.0"]);
        assert!(asked_twice >= 1.0 && asked_twice <= if runs_lost { 4.0 } else { 1.0 }, "{signal}: {asked_twice}");
    }
}

#[test]
fn merged_shards_equal_the_whole_and_a_changed_suite_is_noticed() {
    let suite =
        "maps = ['yard', 'hop']\nbrains = ['rules', 'random']\nseeds = 4\nassist = 'open'\nlatency_ms = [0, 300]";
    let sandbox = with_suite(suite);
    let whole = sandbox.json("eval suite.toml --out whole");
    for (shard, folder) in [("1/3", "a"), ("2/3", "b"), ("3/3", "b")] {
        let part = sandbox.json(&format!("eval suite.toml --shard {shard} --out {folder}"));
        assert!(part["brains"]["rules"]["runs"] == part["brains"]["random"]["runs"] && part["unfinished"] == 0);
    }
    assert_eq!(sandbox.json("eval suite.toml --dry-run --merge a b")["runs"], 0);
    assert_eq!(sandbox.json("eval suite.toml --out all --merge a b"), whole);
    assert_eq!(sandbox.text("all/runs.jsonl").lines().count(), 1, "nothing was run again");
    assert_eq!(sandbox.text("all/report.html"), sandbox.text("whole/report.html"));
    assert_says(sandbox.text("all/report.html"), &["Score against latency"]);

    assert_says(sandbox.run("eval suite.toml --out whole --seeds 5").exited(2).stderr, &["has changed", "its seeds"]);
    sandbox.write("maps/hop.toml", HOP.replace("[5, 0, 2]", "[6, 0, 2]"));
    assert_says(sandbox.run("eval suite.toml --out new --merge a").exited(2).stderr, &["has changed", "its maps"]);
}

#[test]
fn a_bad_suite_is_refused_before_anything_is_spent() {
    let model = Model::start(by_words);
    let scenario = "[[scenarios]]\nname = 'low'\ninstructions = 'Stay low.'\n";
    let cases = [
        ("maps = ['yard', 'yrad']", "no flight map \"yrad\""),
        ("maps = ['basin']", "no flight map \"basin\""),
        ("maps = ['yard', 'Yard']", "two maps are called yard"),
        ("seedz = 3", "unknown key `seedz`"),
        ("seeds = 0", "`seeds`: 0 is out of range"),
        ("seeds = [1, 1]", "`seeds[1]`: is given twice"),
        ("seeds = 10000000\nassist = ['open', 'guarded']", "use fewer seeds"),
        ("assist = 'closed'", "unknown value `closed`"),
        ("latency_ms = [0, -5]", "`latency_ms[1]`"),
        ("wordings = ['default', 'gone.toml']", "gone.toml"),
        ("settings = { cars = 3 }", "`settings.cars`: unknown key"),
        ("events = [{ at_s = 3, type = 'introduce_storm' }]", "add_barrier"),
        ("version = 2", "upgrade jevsim"),
        (&format!("{scenario}expect = 'height <= 4'"), "no figure \"height\""),
        (&format!("{scenario}expect = 'low'"), "`scenarios[0].expect`"),
        ("[require]\nmock = 'sucess_rate > 0.5'", "is not a requirement"),
        ("[require]\nmock = 'better than rules'", "no brain \"rules\""),
        (
            &format!("{scenario}expect = 'chose.slide_rihgt = 0'"),
            "no move \"slide_rihgt\" (the nearest is \"slide_right\")",
        ),
        (&format!("{scenario}expect = 'events.colision = 0'"), "the nearest is \"collision\""),
        ("[require]\nmock = 'better than mock'", "applies to nobody"),
        ("[require]\nmock = 'success_rate > 0.5 in opne'", "no condition \"opne\""),
        ("[require]\nmock = 'obeyed_rate > 0.5'", "applies to no condition"),
        ("[require]\nmock = 'not worse than mock by 5'", "a margin is between"),
        ("[require]\nmin_success = 0.5", "Write a line like"),
    ];
    for (lines, cause) in cases {
        let sandbox = with_suite(&format!("brains = ['mock']\n{lines}"));
        let finished = sandbox.run(&format!("eval suite.toml --out out {}", model.settings())).exited(2);
        assert_says(finished.stderr, &["suite.toml", cause]);
        assert!(!sandbox.path("out").exists());
    }
    let sandbox = with_suite("brains = ['rules', 'random']\n[require]\n'*' = 'success_rate > 0.5'");
    assert_says(sandbox.run("eval suite.toml").exited(2).stderr, &["applies to nobody"]);
    assert_says(sandbox.run("eval flight-quick --brain jef").exited(2).stderr, &["no brain \"jef\""]);
    assert_says(sandbox.run("eval flight-quick --brain jev").exited(1).stderr, &["needs an API key"]);
    assert_says(sandbox.run("eval flihgt").exited(2).stderr, &["flight-quick"]);
    assert_says(sandbox.run("eval flight-quick --shard 0/2").exited(2).stderr, &["K from 1 to N"]);
    assert!(model.requests().is_empty() && !sandbox.path("data").exists());
}

#[test]
fn a_bad_key_leaves_runs_to_do_and_dithering_fails_them() {
    let sandbox =
        with_suite("maps = 'hop'\nbrains = ['mock', 'rules']\nseeds = 40\n[require]\nmock = 'not worse than rules'");
    let refusing = Model::start(|_| Reply::new(401, "{}"));
    let finished = sandbox.run(&format!("eval suite.toml --json {}", refusing.settings())).exited(1);
    assert_says(&finished.stderr, &["40 runs still to do", "with --out data", "HTTP 401"]);
    let summary = finished.json();
    assert_eq!((&summary["brains"]["mock"]["runs"], &summary["brains"]["rules"]["runs"]), (&json!(0), &json!(40)));
    assert!(refusing.requests().len() <= 8 && summary["requirements"][0]["met"] == false);

    let stuck = Model::start(|request| answer(request, |id, _| f64::from(id == "slide_left")));
    let capped =
        sandbox.run(&format!("eval suite.toml --json --seeds 6 --set flight.max_requests=3 {}", stuck.settings()));
    let mock = &capped.exited(1).json()["brains"]["mock"];
    assert_eq!((&mock["runs"], &mock["successes"], &mock["request_cap_runs"]), (&json!(6), &json!(0), &json!(6)));
}

#[test]
fn waiting_at_the_rate_limit_is_neither_latency_nor_a_timeout() {
    let (sandbox, model) = (with_suite("maps = 'hop'\nbrains = 'mock'\nseeds = 200"), Model::start(by_words));
    let limits = "--set models.mock.requests_per_minute=3000 --set models.mock.timeout_s=2.5";
    sandbox.write("maps/hop.toml", HOP.replace("[5, 0, 2]", "[-2, 0, 2]"));
    let summary = sandbox.json(&format!("eval suite.toml --jobs 200 {} {limits}", model.settings()));
    assert_eq!(summary["brains"]["mock"]["successes"], 200);
}

#[test]
fn the_probes_find_a_bias_to_the_first_option_and_a_change_of_wording() {
    let sandbox = with_suite(
        "brains = ['mock', 'eager']\nseeds = 6\nwordings = ['default', 'timid.toml']\n\
         option_order = ['written', 'shuffled']\nlatency_ms = 0\nsettings = { max_requests = 40 }",
    );
    sandbox.write("timid.toml", "[progress]\nfull = 'Unsafe.'\ngood = 'Unsafe.'\nlittle = 'Unsafe.'");
    let fair = Model::start(by_words);
    let eager =
        Model::start(|request| answer(request, |id, _| -(request.text.find(&format!("\"{id}\":")).unwrap() as f64)));
    let summary = sandbox.json(&format!("eval suite.toml {} {}", fair.settings(), eager.named("eager")));
    let brains = &summary["brains"];
    assert_eq!(brains["eager/shuffled"]["first_option"]["rate"], 1.0);
    assert_eq!(brains["eager/shuffled"]["first_option"]["swayed"], true);
    assert_eq!(brains["mock/shuffled"]["first_option"]["swayed"], false);
    assert_eq!(comparison(&summary, "mock/shuffled", "mock")["verdict"], "no clear difference");
    assert_eq!(comparison(&summary, "mock/timid", "mock")["verdict"], "worse");
    let calibration = &brains["mock"]["calibration"];
    let blocked = number(&calibration["bins"][0]["true_rate"]);
    assert!(blocked > 0.0 && (number(&calibration["brier"]) - (0.0625 + 0.5 * blocked)).abs() < 1e-9, "{calibration}");
}

#[test]
fn timed_events_happen_and_a_suites_text_stays_text() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let suite = "\u{feff}World = ' Flight'\r\ntitle = '<script>alert(1)</script>'\r\nbrain = 'MOCK'\r\nseeds = 1.0\r\n\
         maps = '=sum.toml'\r\nevents = [[], [{ at_s = 0, type = 'Add_Barrier' }, { at_s = 900, type = 'add_barrier' },\
         { at_s = 2, type = 'set_instructions', text = '<b>Hurry</b>' }]]";
    sandbox.write("suites/mine.toml", suite);
    sandbox.write("suites/=sum.toml", HOP.replace("[5, 0, 2]", "[12, 0, 2]"));
    let summary = sandbox.json(&format!("eval suites/mine.toml --out out {}", model.settings()));
    let [calm, eventful] = [0, 1].map(|condition| &summary["conditions"][condition]["brains"]["mock"]);
    assert_eq!((&calm["metric_means"]["barriers"], &eventful["metric_means"]["barriers"]), (&json!(0.0), &json!(1.0)));
    assert_eq!(eventful["events_missed"], 1);
    assert!(model.requests().iter().any(|request| request.text.contains("<b>Hurry</b>")));
    for run in summary["worst_runs"].as_array().unwrap() {
        sandbox.json(&format!("replay out/{}", run["record"].as_str().unwrap()));
    }
    let pages = sandbox.text("out/report.html") + &sandbox.text("out/junit.xml");
    assert!(!pages.contains("<script") && !pages.contains("<b>Hurry") && pages.contains("&lt;script&gt;"));
    assert_says(sandbox.text("out/runs.csv"), &["mock,'=sum,0"]);
}

#[test]
fn every_bundled_suite_can_be_estimated_with_no_key() {
    let sandbox = Sandbox::new();
    for world in ["flight", "drive", "rover"] {
        assert!(number(&sandbox.json(&format!("eval {world}-full --dry-run"))["runs"]) > 300.0);
        let estimate = sandbox.json(&format!("eval {world}-quick --brain jev --seeds 1 --dry-run"));
        assert!(number(&estimate["cost_usd"]) > 0.0 && estimate["brains"]["rules"]["requests"] == 0, "{estimate}");
    }
}
