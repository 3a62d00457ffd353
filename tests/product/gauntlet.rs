//! Briefings, and a part of the gauntlet. `benches/gauntlet.py` runs the whole of it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::policies::Policy;
use crate::support::*;

#[test]
fn only_a_brain_that_reads_passes_and_the_result_replays() {
    let (sandbox, reference) = (Sandbox::new(), Policy::start("reference/serve"));
    let first = Model::start(|request| {
        let question = request.body["questions"].as_object().unwrap().keys().next().unwrap();
        picking(request, &[request.first_option(question)])
    });
    let line =
        format!("eval gauntlet --seeds 2 --draw 3 --out out --brain mock {} {}", first.settings(), reference.args);
    let estimate = sandbox.json(&format!("{line} --dry-run"));
    assert!(first.requests().is_empty());
    let summary = sandbox.json(&line);
    let index = |brain: &str| number(&summary["brains"][brain]["index"]);
    assert!(index("oracle") == 100.0 && index("mine") >= 90.0, "{} {}", index("oracle"), index("mine"));
    assert!((30.0..=80.0).contains(&index("rules")), "{}", index("rules"));
    assert!(["matcher", "random", "mock"].into_iter().all(|brain| index(brain) <= 35.0), "{}", summary["brains"]);
    assert!(first.requests().len() as f64 <= number(&estimate["brains"]["mock"]["most_requests"]));
    assert_says(
        sandbox.text("out/report.html"),
        &["Reading evidence", "<dt>Draw</dt><dd>3<", "<dt>Version</dt><dd>1<"],
    );
    sandbox.run("replay out").exited(0);
}

#[test]
fn a_draw_is_the_same_every_time_and_another_draw_is_not() {
    let requests = |draw: u32| {
        let model = Model::start(|request| picking(request, &["advance", "keep_lane_fast", "wait"]));
        Sandbox::new()
            .json(&format!("eval gauntlet --seeds 1 --draw {draw} --alone --brain mock {}", model.settings()));
        model.requests().into_iter().map(|request| request.text).collect::<BTreeSet<_>>()
    };
    let first = requests(1);
    assert!(first == requests(1) && first.is_disjoint(&requests(2)));
}

#[test]
fn under_scene_the_question_and_the_options_are_the_same_whatever_happens() {
    for (scenario, moves) in [("flight --map towers", 16), ("drive --map grid --set drive.trip_m=200", 20)] {
        let model = Model::start(|request| picking(request, &["advance", "stop_at_destination"]));
        Sandbox::new().run(&format!("run {scenario} --briefing scene --assist open --brain mock {}", model.settings()));
        let requests = model.requests();
        let questions = |request: &Request| request.body["questions"].as_object().unwrap().clone();
        let (name, first) = questions(&requests[0]).into_iter().next().unwrap();
        let sorted =
            |asked: &Value| serde_json::from_value::<BTreeMap<String, String>>(asked["criteria"].clone()).unwrap();
        assert_eq!(sorted(&first).len(), moves);
        for request in &requests {
            let asked = questions(request);
            assert_eq!((asked.len(), &asked[&name]["instructions"]), (1, &first["instructions"]));
            assert_eq!(sorted(&asked[&name]), sorted(&first));
        }
        let leading: BTreeSet<&str> = requests.iter().map(|request| request.first_option(&name)).collect();
        assert!(leading.len() > 1, "{scenario}: the order is not shuffled");
    }
}

#[test]
fn a_forecast_gives_figures_and_no_verdicts() {
    for scenario in ["flight", "drive --map grid --set drive.trip_m=100", "rover"] {
        let model = Model::start(|request| picking(request, &["advance", "stop_at_destination", "explore"]));
        Sandbox::new()
            .run(&format!("run {scenario} --briefing forecast --assist open --brain mock {}", model.settings()));
        for request in model.requests() {
            let questions = request.body["questions"].as_object().unwrap().values();
            for words in questions.flat_map(|asked| asked["criteria"].as_object().unwrap().values()) {
                let words = words.to_string().to_lowercase();
                let verdicts = ["safe", "danger", "illegal", "crash", "wrong", "right when", "too little", "progress"];
                assert!(words.contains(char::is_numeric) && !verdicts.iter().any(|v| words.contains(v)), "{words}");
            }
        }
        assert!(!model.requests().is_empty());
    }
}
