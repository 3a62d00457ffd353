//! The dust storm.

use super::*;

const INTRODUCE: &str = r#"{"type": "introduce_storm"}"#;

fn introduce(table: &mut Table) -> bool {
    table.command(INTRODUCE.parse().unwrap()).is_ok()
}

/// A sample two cells east of the base, with a small storm between them.
fn crossing(grid: &str, duration_s: f64) -> Table {
    let storm = format!("[storm]\ncenter = [1, 0]\nradius_cells = 0.75\nduration_s = {duration_s}");
    let mut table = expedition(&(map_text(grid, &[("A", [2, 0])]) + &storm), Assist::Open, json!({}));
    assert!(introduce(&mut table));
    table
}

#[test]
fn a_hidden_storm_is_acknowledged_once_and_leaves_the_question_open() {
    let mut table = expedition(BASIN, Assist::Guarded, json!({}));
    let ticket = table.open_question().unwrap().ticket;
    assert!(introduce(&mut table) && !introduce(&mut table));
    assert_eq!(table.open_question().unwrap().ticket, ticket);
    assert_eq!((&table.state()["storm_introduced"], &table.state()["storm"]), (&json!(true), &Value::Null));
    assert_eq!(table.run.debug_view().unwrap()["storm"]["center"], json!([15, 13]));
    table.play_until(460, |_| "wait".into());
    assert_eq!(table.run.debug_view().unwrap()["storm"], Value::Null);
    assert!(table.events("storm_detected").is_empty() && table.events("storm_ended").is_empty());
}

#[test]
fn a_sensed_storm_voids_the_question_and_adds_a_detour() {
    let mut table = crossing("B..\n...", 100.0);
    assert_eq!(table.run.result().tally.stale, 1);
    let situation = table.situation().unwrap();
    let costs = |id| option(&situation, id).map(|o| (o.travel_s, o.storm_cells, o.energy));
    assert_eq!(costs("inspect_A"), Some((8.0, 1.5, 10.0)));
    assert_eq!(costs("detour_inspect_A"), Some((16.0, 0.0, 8.0)));
    assert_eq!(table.open_question().unwrap().rules_choice, "detour_inspect_A");
}

#[test]
fn a_crossing_costs_what_was_estimated_and_only_while_the_storm_blows() {
    for (duration_s, energy) in [(100.0, 10.0), (3.0, 6.0), (1.0, 4.0)] {
        let mut table = crossing("B..", duration_s);
        assert_eq!(option(&table.situation().unwrap(), "inspect_A").unwrap().energy, energy);
        table.carry_out("inspect_A");
        assert_eq!(table.metric("energy_used"), energy);
    }
}

#[test]
fn rules_waits_for_a_storm_that_is_nearly_over() {
    let mut table = crossing("B..", 8.0);
    table.play_until(101, by_rules);
    let choices: Vec<_> = table.decisions().filter_map(|decision| decision.choice.as_deref()).collect();
    assert_eq!(choices, ["wait", "wait", "inspect_A"]);
    assert_eq!(table.events("storm_ended"), [80]);
}

#[test]
fn sensors_see_half_as_far_inside_until_it_ends() {
    let text = map_text("B.........", &[("A", [4, 0])]) + "[storm]\ncenter = [0, 0]\nradius_cells = 9\nduration_s = 20";
    let mut table = expedition(&text, Assist::Open, json!({ "storm_at_s": 0 }));
    assert_eq!(table.state()["sensor_cells"], 1.5);
    table.carry_out("explore_3_0");
    assert_eq!(table.events("discovered"), [100]);
    assert_eq!(table.situation().unwrap().samples_seen_s, [12.0]);
    table.play_until(200, |_| "wait".into());
    assert_eq!((&table.state()["sensor_cells"], table.metric("cells_known")), (&json!(3.0), 7.0));
}
