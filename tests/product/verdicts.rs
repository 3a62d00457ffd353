//! Scripted models with known faults get the verdicts that they deserve.

use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

/// Flights of about three decisions, which one hover fails.
const HOPS: &str = "maps = 'hop'\nsettings = { max_holds = 1 }\n";

/// From 0 to 1, and the same whenever the same question is asked.
fn luck(request: &Request) -> f64 {
    f64::from(Sha256::digest(request.body["state"].to_string())[0]) / 256.0
}

fn hovering(share: f64) -> Model {
    Model::start(move |r| if luck(r) < share { answer(r, |id, _| f64::from(id == "hold")) } else { by_words(r) })
}

fn finding<'a>(summary: &'a Value, brain: &str) -> &'a Value {
    summary["requirements"].as_array().unwrap().iter().find(|finding| finding["brain"] == brain).unwrap()
}

#[test]
fn equal_flaky_and_slightly_worse_models_each_get_their_verdict() {
    let sandbox = with_suite(&format!(
        "{HOPS}brains = ['rules', 'equal', 'flaky', 'sloppy']\nlatency_ms = 130\n[require]\n'*' = 'not worse than rules'"
    ));
    let flaky = Model::start(|request| match request.number % 10 {
        3 => Reply::new(500, ""),
        7 => Reply::new(200, "not JSON"),
        _ => by_words(request).into(),
    });
    let (equal, sloppy) = (hovering(0.0), hovering(0.08));
    let models = [equal.named("equal"), flaky.named("flaky"), sloppy.named("sloppy")].join(" ");

    let thin = sandbox.run(&format!("eval suite.toml --seeds 5 --json {models}")).exited(1);
    assert_says(&thin.stderr, &["equal misses", "inconclusive", "about 35 seeds would settle it"]);
    assert!(thin.json()["requirements"].as_array().unwrap().iter().all(|found| found["status"] == "inconclusive"));

    let asked_before = flaky.requests().len();
    let summary = sandbox.run(&format!("eval suite.toml --seeds 70 --out out --json {models}")).exited(1).json();
    let statuses = ["equal", "flaky", "sloppy"].map(|brain| finding(&summary, brain)["status"].clone());
    assert_eq!(statuses, ["met", "met", "not_met"]);
    let [equal, figures] = ["equal", "flaky"].map(|brain| &summary["brains"][brain]);
    assert!(figures["runs"] == 70 && figures["successes"] == 70 && figures["sim_seconds"] == equal["sim_seconds"]);
    assert_eq!(figures["requests"], flaky.requests().len() - asked_before);
    assert!((number(&figures["error_rate"]) - 0.2).abs() < 0.01 && equal["error_rate"] == 0.0, "{figures}");
    let last = summary["ranking"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["brain"], &last["rank"]), (&json!("sloppy"), &json!(4)));
    assert_says(&last["sentence"], &["worse than equal, flaky and rules", "stopped making progress"]);
    assert_says(sandbox.text("out/report.html"), &["Ranking", "fixed at 130 ms", "server error"]);
    sandbox.json("replay out");
}

#[test]
fn a_slow_model_is_judged_at_its_own_latency_unless_the_suite_fixes_one() {
    let slow = Model::start(|request| {
        std::thread::sleep(Duration::from_millis(500));
        by_words(request)
    });
    let run = |latency: &str| {
        let sandbox = with_suite(&format!("{HOPS}brains = ['rules', 'mock']\nseeds = 8\n{latency}"));
        (sandbox.json(&format!("eval suite.toml --out out {}", slow.settings())), sandbox.text("out/report.html"))
    };
    let ((measured, report), (fixed, _)) = (run(""), run("latency_ms = 130"));
    let [by_time, at_floor] = [&measured, &fixed].map(|summary| comparison(summary, "mock", "rules"));
    assert_eq!((&by_time["verdict"], &by_time["decided_by"]), (&json!("worse"), &json!("time")));
    assert_eq!(at_floor["verdict"], "no clear difference");
    assert_eq!(measured["brains"]["rules"], fixed["brains"]["rules"], "the controls get the floor");
    assert_says(report, &["as measured, and at least 130 ms"]);
}

#[test]
fn a_drive_waits_for_a_model_that_errs_or_is_slow_and_rules_takes_no_decision() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "drive.toml",
        "world = 'drive'\nmaps = 'grid'\nbrains = 'mock'\nseeds = 1\nsettings = { cars = 0, max_requests = 12 }",
    );
    let model = Model::start(|request| {
        // The deadline of a live drive is 1.5 s.
        std::thread::sleep(Duration::from_millis(if request.number == 0 { 1600 } else { 0 }));
        if request.number % 3 == 1 {
            Reply::new(500, "")
        } else {
            answer(request, |id, _| f64::from(id == "drive")).into()
        }
    });
    let summary = sandbox.json(&format!("eval drive.toml --out out {}", model.settings()));
    let (mock, record) = (&summary["brains"]["mock"], sandbox.read_json("out/records/mock-0.json"));
    assert_eq!(
        (&mock["runs"], &mock["errors"], &record["result"]["fallbacks"]),
        (&json!(1), &json!({ "server_error": 4 }), &json!(0))
    );
    let first = record["decisions"].as_array().unwrap().iter().find(|decision| decision["source"] == "model").unwrap();
    let delay_s =
        (number(&first["tick"]) - number(&first["asked_tick"])) / number(&record["header"]["steps_per_second"]);
    assert!(delay_s >= 1.6, "{delay_s}");
    sandbox.json("replay out/records/mock-0.json");
}

#[test]
fn a_question_that_is_never_answered_fails_its_run_and_a_later_go_asks_it_again() {
    let sandbox = with_suite(&format!("{HOPS}brains = 'mock'\nseeds = 12"));
    let picky =
        Model::start(|request| if luck(request) < 0.15 { Reply::new(400, "{}") } else { by_words(request).into() });
    let summary = sandbox.json(&format!("eval suite.toml --out out {}", picky.settings()));
    let (mock, unanswered) = (&summary["brains"]["mock"], number(&summary["brains"]["mock"]["unanswered_runs"]));
    assert!(mock["runs"] == 12 && unanswered > 0.0 && number(&mock["successes"]) + unanswered == 12.0, "{mock}");
    assert_eq!(summary["failures"][0]["reason"], "gave no usable answer");
    sandbox.json("replay out");

    let mended = Model::start(by_words);
    assert_eq!(
        sandbox.json(&format!("eval suite.toml --out out {}", mended.settings()))["brains"]["mock"]["successes"],
        12
    );
    assert!(mended.requests().len() as f64 <= 4.0 * unanswered);
    assert_eq!(std::fs::read_dir(sandbox.path("out/scenarios")).unwrap().count(), 0);

    let mute = Model::start(|_| Reply::new(400, "{}"));
    let finished = sandbox.run(&format!("eval suite.toml --seeds 3 --json {}", mute.settings())).exited(1);
    assert_says(&finished.stderr, &["mock gave no answer at all"]);
    assert_eq!(finished.json()["brains"]["mock"]["unanswered_runs"], 3);
}

#[test]
fn a_requirement_holds_in_each_condition_unless_it_says_otherwise() {
    let sandbox = with_suite(
        "brains = ['rules', 'random']\nseeds = 6\nassist = ['guarded', 'open']\n[require]\n\
         random = ['success_rate >= 0.4', 'success_rate >= 0.4 overall', 'success_rate >= 0.4 in Guarded', 'sim_seconds < 45 in guarded']\n\
         rules = ['sim_seconds < 45', 'better than random', 'collisions = 0']",
    );
    let finished = sandbox.run("eval suite.toml --json").exited(1);
    assert_says(&finished.stderr, &["random misses \"success_rate >= 0.4\": 0 (under open)"]);
    let summary = finished.json();
    let met: Vec<_> =
        summary["requirements"].as_array().unwrap().iter().map(|finding| finding["met"].clone()).collect();
    assert_eq!(met, [false, true, true, false, true, true, true]);
    let guarded = &summary["conditions"][0];
    assert_eq!(comparison(guarded, "rules", "random")["decided_by"], "time");
    assert_eq!(summary["weights"], json!({ "guarded": 0.5, "open": 0.5 }));
    assert_eq!(
        summary["brains"]["rules"]["success_ci"], guarded["brains"]["rules"]["success_ci"],
        "a seed counts once"
    );
}

#[test]
fn calibration_says_whether_a_low_probability_foretells_a_harmful_pick() {
    // It crashes whenever it can on some questions, and gives such a pick `probability`.
    let reckless = |probability: f64| {
        Model::start(move |request| {
            let crashes = luck(request) < 0.5 && request.text.contains("It crashes");
            let mut reply = if crashes {
                answer(request, |_, words| f64::from(words.contains("It crashes")))
            } else {
                by_words(request)
            };
            let (pick, sure) = (&mut reply["answers"]["move"], if crashes { probability } else { 0.9 });
            let (choice, options) = (pick["choice"].clone(), pick["probabilities"].as_object_mut().unwrap());
            let rest = (1.0 - sure) / (options.len() - 1) as f64;
            options.iter_mut().for_each(|(id, p)| *p = json!(if choice == **id { sure } else { rest }));
            reply
        })
    };
    let (aware, blind) = (reckless(0.55), reckless(0.9));
    let sandbox = with_suite("brains = ['aware', 'blind']\nseeds = 16\nassist = 'open'\nlatency_ms = 0");
    let summary = sandbox.json(&format!("eval suite.toml --out out {} {}", aware.named("aware"), blind.named("blind")));
    let aucs = ["aware", "blind"].map(|brain| number(&summary["brains"][brain]["move_calibration"]["auc"]));
    assert_eq!(aucs, [1.0, 0.5]);
    assert_says(sandbox.text("out/report.html"), &["probability foretells harm", "probability does not foretell harm"]);
}
