use serde_json::{Value, json};

use crate::support::*;

fn verdict_of<'a>(report: &'a Value, snapshot: &str) -> &'a Value {
    &report["snapshots"].as_array().unwrap().iter().find(|row| row["snapshot"] == snapshot).unwrap()["verdict"]
}

#[test]
fn the_bundled_snapshots_pass_rules_unless_they_have_instructions_and_catch_random() {
    let sandbox = Sandbox::new();
    let report = sandbox.run("check --brain rules --json").exited(1).json();
    let rows = report["snapshots"].as_array().unwrap();
    assert!(rows.len() >= 20);
    for row in rows {
        let needs_reading = row["snapshot"].as_str().unwrap().contains("/told_");
        assert_eq!(row["verdict"], if needs_reading { "fail" } else { "pass" }, "{row}");
    }
    assert!(sandbox.run("check --brain random --json").exited(1).json()["failed"].as_u64() > Some(10));
    assert_says(sandbox.run("check").exited(1).stderr, &["needs an API key"]);
    assert_says(sandbox.run("check nothing --brain rules").exited(2).stderr, &["drive/red_light_at_line"]);
}

#[test]
fn a_wording_that_stops_the_car_early_is_caught() {
    let sandbox = Sandbox::new();
    let literal = Model::start(|request| {
        let asked = request.body["questions"]["motion"]["instructions"].as_str().unwrap();
        let stops = asked.contains("hold still");
        answer(request, |id, words| match id {
            "stop" | "keep_lane_stop" => 2.0 * f64::from(stops) - 0.5,
            _ => f64::from(id == "drive" || words.contains("at the target pace")),
        })
    });
    let command = format!("check red_light_at_line drive/stop_sign_47m --brain mock --json {}", literal.settings());
    assert_eq!(sandbox.run(&command).exited(0).json()["passed"], 2);
    assert_says(&literal.requests()[1].text, &["A stop sign, with the line 47 m ahead"]);

    sandbox.write("loose.toml", "[approach]\nstop_sign = 'A stop sign: hold still.'");
    let report = sandbox.run(&format!("{command} --set drive.wording=loose.toml")).exited(1).json();
    assert_eq!(verdict_of(&report, "drive/red_light_at_line"), "pass");
    assert_eq!(verdict_of(&report, "drive/stop_sign_47m"), "fail");
    assert_eq!(sandbox.run(&format!("{command} --max-usd 0")).exited(1).json()["errors"], 2);
    assert_eq!(literal.requests().len(), 4);
}

#[test]
fn a_saved_decision_is_asked_again_exactly() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    sandbox.json(&format!("run flight --brain mock --instructions Gently. --record run.json {}", model.settings()));
    let decision = &sandbox.read_json("run.json")["decisions"][2];
    let choice = decision["choice"].as_str().unwrap();
    let save = format!("snapshot run.json --seq 3 --name third --expect move={choice},p>0.9;blocked=false");
    sandbox.json(&save);
    assert_says(sandbox.run(&save).exited(2).stderr, &["called third already"]);
    assert_says(sandbox.run("snapshot run.json --seq 900 --name x --expect choice=hold").exited(2).stderr, &["1 to"]);
    assert_eq!(sandbox.json(&format!("check third --brain mock {}", model.settings()))["passed"], 1);
    assert_eq!(model.requests().last().unwrap().text, model.requests()[2].text);
}

#[test]
fn the_server_saves_a_snapshot_and_refuses_a_bad_one() {
    let sandbox = Sandbox::new();
    sandbox.json("run flight --record run.json");
    let situation = &sandbox.read_json("run.json")["decisions"][0]["situation"];
    let server = Server::start(&sandbox, "");
    let post = |name: &str, change: Value| {
        let mut draft = json!({ "world": "flight", "expect": "choice != hold", "situation": situation });
        draft.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let (path, headers) = (format!("/api/snapshots?name={name}"), [("Content-Type", "application/json")]);
        server.request("POST", &path, &headers, draft.to_string().as_bytes())
    };
    assert_eq!(post("First%20move", json!({})).json(), json!({ "name": "first_move" }));
    assert_eq!(post("first_move", json!({})).status, 409);
    let refused = [
        ("..%2Fout", json!({}), "not a plain name"),
        ("a", json!({ "expect": "choice = jump" }), "no option"),
        ("a", json!({ "expect": "motion = stop" }), "no question"),
        ("a", json!({ "world": "rover" }), "`situation`"),
        ("a", json!({ "colour": "red" }), "colour"),
    ];
    for (name, change, cause) in refused {
        let response = post(name, change);
        assert_eq!(response.status, 400);
        assert_says(response.text(), &[cause]);
    }
    assert_eq!(std::fs::read_dir(sandbox.path("data/snapshots")).unwrap().count(), 1);
    assert_eq!(sandbox.json("check first_move --brain rules")["passed"], 1);
}
