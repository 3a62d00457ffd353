//! When the rover asks, what it is offered, and how large a request gets.

use super::*;
use crate::sim::{DecisionStatus, MAX_INSTRUCTION_CHARS, RefusalCode};

fn with_model(text: &str, seed: u64, more: Value) -> Table {
    Table::started(&*load(text), Setup { brain: scripted_model(), ..setup(Assist::Open, seed, more) }, true)
}

fn body(ask: &Ask) -> String {
    serde_json::to_string(&ask.prompt).unwrap()
}

#[test]
fn time_is_frozen_until_the_answer_and_an_edit_voids_the_question() {
    let mut table = with_model(BASIN, 0, json!({}));
    let first = table.open_question().unwrap();
    assert_eq!((table.step(), table.run.status()), (false, Status::Deciding));
    let orders = "𓂀".repeat(MAX_INSTRUCTION_CHARS);
    assert_eq!(
        table.feed(Input::SetInstructions(format!("{orders}!"))).unwrap_err().code,
        RefusalCode::InstructionsTooLong
    );
    table.feed(Input::SetInstructions(orders.clone())).unwrap();
    table.feed(answer(&first, "wait")).unwrap();
    assert_eq!(table.decisions().map(|decision| decision.status).collect::<Vec<_>>(), [DecisionStatus::Stale]);
    assert!(body(&table.open_question().unwrap()).contains(&orders));
}

#[test]
fn an_edit_stops_driving_at_the_next_cell_and_recharging_at_once_but_not_other_work() {
    let asked_after = |script: &[&str], choice: &str| {
        let mut table = expedition(&map_text("B...", &[("A", [3, 0])]), Assist::Open, json!({}));
        script.iter().for_each(|done| table.carry_out(done));
        table.choose(choice);
        let began = table.run.tick();
        (0..5).for_each(|_| assert!(table.step()));
        table.feed(Input::SetInstructions("Hurry.".into())).unwrap();
        assert!(table.situation().unwrap().triggers.contains(&RoverTrigger::NewOrders));
        table.run.tick() - began
    };
    assert_eq!(asked_after(&[], "inspect_A"), 40);
    assert_eq!(asked_after(&[], "wait"), 50);
    assert_eq!(asked_after(&["inspect_A"], "collect_A"), 40);
    assert_eq!(asked_after(&["inspect_A", "return_to_base"], "recharge"), 5);
}

#[test]
fn two_slots_fill_and_only_delivery_scores() {
    let text = map_text("B.~.", &[("A", [1, 0]), ("B", [2, 0]), ("C", [3, 0])]);
    let mut table = expedition(&text, Assist::Guarded, json!({}));
    assert!(option(&table.situation().unwrap(), "recharge").is_none());
    ["collect_A", "collect_B"].iter().for_each(|choice| table.carry_out(choice));
    let full = table.situation().unwrap();
    assert_eq!((full.time_s, full.battery, table.run.result().score), (20.0, 94.0, 0.0));
    assert!(option(&full, "collect_C").is_none() && option(&full, "inspect_C").is_some());
    ["return_to_base", "recharge"].iter().for_each(|choice| table.carry_out(choice));
    assert_eq!((table.run.tick(), table.run.result().score, table.metric("energy_used")), (300, 20.0, 10.0));
}

#[test]
fn reaching_the_base_with_nothing_left_is_not_stranding() {
    let mut table = expedition(&map_text(&format!("B{}", ".".repeat(25)), &[("A", [25, 0])]), Assist::Open, json!({}));
    while let Some(onwards) = table.situation().unwrap().options.iter().find(|o| o.action == RoverAction::Explore) {
        table.choose(&onwards.id);
    }
    ["collect_A", "return_to_base"].iter().for_each(|choice| table.carry_out(choice));
    assert_eq!((table.metric("battery"), table.run.result().success), (0.0, true));
    table.carry_out("recharge");
    assert_eq!(table.metric("battery"), 100.0);
}

#[test]
fn the_objective_is_set_before_the_start_and_stays_in_the_setup() {
    let mut table = Table::idle(&*load(BASIN), setup(Assist::Open, 0, json!({})), true);
    table.command(json!({ "type": "set_objective", "objective": "minerals" })).unwrap();
    table.feed(Input::Start).unwrap();
    assert!(table.command(json!({ "type": "set_objective", "objective": "water" })).is_err());
    assert_eq!(table.state()["objective"], "minerals");
    assert_eq!(table.run.setup().settings["objective"], "minerals");
}

#[test]
fn an_expedition_on_the_default_map_fits_in_100_requests() {
    for seed in 0..20 {
        let mut table = with_model(BASIN, seed, json!({ "storm_at_s": 90 }));
        if seed < 5 {
            table.play(by_rules)
        } else {
            table.play(at_random(seed))
        }
        assert!(table.decisions().count() <= 100, "seed {seed}");
    }
}

#[test]
fn requests_stay_under_16_kb_on_a_huge_map_crowded_with_wordy_samples() {
    let mut grid = vec![".".repeat(256); 256];
    grid[128].replace_range(128..129, "B");
    let mut text = map_text(&grid.join("\n"), &[]);
    for index in (0..900).filter(|index| index % 7 < 2) {
        let (column, row, filler) = (113 + index % 30, 113 + index / 30, "\"𓂀\\".repeat(20));
        let properties = format!("'{}',", filler.repeat(5)).repeat(3);
        text +=
            &format!("[[samples]]\nname = '{filler}{index}'\ncell = [{column}, {row}]\nproperties = [{properties}]\n");
        text += "water = 'strong'\nminerals = 'strong'\n";
    }
    let (mut most_bytes, mut most_options) = (0, 0);
    for seed in 0..12 {
        let storm = format!(
            "[storm]\ncenter = [{}, 126]\nradius_cells = {}\nduration_s = 300",
            126 + seed % 5,
            1.0 + (seed % 3) as f64 / 2.0
        );
        let mut table = with_model(&format!("{text}{storm}"), seed, json!({ "storm_at_s": 0 }));
        let mut pick = at_random(seed);
        table.play(|ask| {
            (most_bytes, most_options) = (most_bytes.max(body(ask).len()), most_options.max(ask.candidates.len()));
            pick(ask)
        });
    }
    assert_eq!(most_options, options::MAX_OPTIONS, "the map must fill every place");
    assert!((8_000..16_000).contains(&most_bytes), "{most_bytes} bytes");
}

#[test]
fn every_text_of_a_request_is_filled_in() {
    fn check(value: &Value) {
        match value {
            Value::String(text) => {
                assert!(!text.is_empty() && !text.contains(['{', '}']) && !text.contains("  "), "{text}")
            }
            Value::Array(items) => items.iter().for_each(check),
            Value::Object(fields) => fields.values().for_each(check),
            _ => {}
        }
    }
    for seed in 0..12 {
        let mut table = with_model(WILDS, seed, json!({ "storm_at_s": seed * 10 }));
        let mut pick = at_random(seed);
        table.play(|ask| {
            ask.prompt.iter().for_each(|prompt| check(&serde_json::to_value(prompt).unwrap()));
            if seed % 2 == 0 { by_rules(ask) } else { pick(ask) }
        });
    }
}
