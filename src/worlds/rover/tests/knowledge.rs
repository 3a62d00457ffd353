//! Nothing that has not been sensed reaches a brain or a page.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::super::site::Site;
use super::*;
use crate::sim::{Output, seeded_rng};

const GRADES: [&str; 3] = ["unrelated", "suggestive", "strong"];

/// What a test knows of one sample. `secret` decides the properties, and `worth` the classification.
#[derive(Clone)]
struct Entry {
    name: String,
    cell: Cell,
    secret: u32,
    worth: [usize; 2],
}

#[derive(Clone)]
struct Draft {
    rows: Vec<Vec<char>>,
    samples: Vec<Entry>,
    storm: (Cell, f64, u32),
}

impl Draft {
    fn of(site: &Site) -> Self {
        let mut rows: Vec<Vec<char>> = site.grid.rows().iter().map(|row| row.chars().collect()).collect();
        rows[site.grid.base.row as usize][site.grid.base.column as usize] = 'B';
        let entry = |(&cell, sample): (&Cell, &Arc<site::Sample>)| Entry {
            name: sample.name.clone(),
            cell,
            secret: 0,
            worth: [sample.water as usize, sample.minerals as usize],
        };
        Self { rows, samples: site.samples.iter().map(entry).collect(), storm: (site.storm.centre, 4.5, 45) }
    }

    fn text(&self) -> String {
        let grid: Vec<String> = self.rows.iter().map(|row| row.iter().collect()).collect();
        let mut text = map_text(&grid.join("\n"), &[]);
        for Entry { name, cell, secret, worth } in &self.samples {
            let ([water, minerals], cell) = (worth.map(|grade| GRADES[grade]), <[i16; 2]>::from(*cell));
            text += &format!("[[samples]]\nname = '{name}'\ncell = {cell:?}\nproperties = ['trace {secret}']\n");
            text += &format!("water = '{water}'\nminerals = '{minerals}'\n");
        }
        let (centre, radius, duration) = (<[i16; 2]>::from(self.storm.0), self.storm.1, self.storm.2);
        text + &format!("[storm]\ncenter = {centre:?}\nradius_cells = {radius}\nduration_s = {duration}")
    }

    /// Another world that agrees with this one only in what `table` has sensed.
    fn scrambled(&self, table: &Table, seed: u64) -> Self {
        let (mut rng, mut other) = (seeded_rng(seed, 5), self.clone());
        let layout = table.run.layout().value();
        let ground: super::super::knowledge::RoverGround = serde_json::from_value(layout["ground"].clone()).unwrap();
        let mut sensed = BTreeSet::new();
        for (row, symbols) in (ground.top_left.row..).zip(&ground.rows) {
            let known = (ground.top_left.column..).zip(symbols.chars()).filter(|&(_, symbol)| symbol != '?');
            sensed.extend(known.map(|(column, _)| Cell { row, column }));
        }
        other.samples.retain(|sample| sensed.contains(&sample.cell));
        for sample in &mut other.samples {
            let known =
                layout["samples"].as_array().unwrap().iter().find(|known| known["name"] == sample.name).unwrap();
            if known["properties"].is_null() {
                sample.secret = 1;
            }
            // The grade for the other objective is never told.
            sample.worth[1] = rng.random_range(0..3);
            if known["points"].is_null() {
                sample.worth[0] = rng.random_range(0..3);
            }
        }
        let size = grid::Size { columns: self.rows[0].len() as i16, rows: self.rows.len() as i16 };
        for cell in size.cells().filter(|cell| !sensed.contains(cell)) {
            let symbol = ['.', '~', '#'][rng.random_range(0..3)];
            other.rows[cell.row as usize][cell.column as usize] = symbol;
            if symbol != '#' && rng.random_bool(0.1) {
                other.samples.insert(0, Entry { name: format!("new {cell}"), cell, secret: 2, worth: [2, 2] });
            }
        }
        if table.events("storm_detected").is_empty() {
            // Smaller and shorter, so that it is not sensed either.
            other.storm = (self.storm.0, rng.random_range(1.0..4.0), rng.random_range(1..40));
        }
        other
    }
}

/// Everything that a brain or a page is given, frame by frame.
fn transcript(text: &str, setup: Setup, last_tick: u32, policy: u64) -> (Table, Vec<String>) {
    let map = load(text);
    let mut table = Table::started(&*map, setup, true);
    let (mut lines, mut random) = (vec![map.scenery().text().to_owned()], at_random(policy));
    for tick in 1..=last_tick {
        table.play_until(tick, |ask| if policy.is_multiple_of(2) { by_rules(ask) } else { random(ask) });
        lines.push(table.run.frame().text().into());
    }
    lines.extend(table.out.iter().filter_map(|output| match output {
        Output::Ask(ask) => Some(format!("{ask:?}")),
        Output::Decided(decision) => Some(format!("{decision:?}")),
        Output::Event(event) => Some(format!("{event:?}")),
        Output::Layout(layout) => Some(format!("{layout:?}")),
        Output::Second(second) => Some(second.metrics.text().into()),
        _ => None,
    }));
    (table, lines)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 20, ..Default::default()
    })]

    #[test]
    fn worlds_that_differ_only_in_what_is_unsensed_give_the_same_requests_and_frames(
        seed in 0..1_000_000u64, last_tick in 1..3000u32, storm_at_s in 0..150u32, is_open: bool, policy: u64,
    ) {
        let assist = if is_open { Assist::Open } else { Assist::Guarded };
        let setup = Setup { brain: scripted_model(), ..setup(assist, 0, json!({ "storm_at_s": storm_at_s })) };
        let draft = Draft::of(&RoverMap::parse(WILDS.as_bytes()).unwrap().site(seed));
        let (table, lines) = transcript(&draft.text(), setup.clone(), last_tick, policy);
        let (other, other_lines) = transcript(&draft.scrambled(&table, seed).text(), setup, last_tick, policy);
        prop_assert_ne!(table.run.debug_view(), other.run.debug_view());
        prop_assert_eq!(lines.len(), other_lines.len());
        for (line, other_line) in lines.iter().zip(&other_lines) {
            prop_assert_eq!(line, other_line);
        }
    }
}

#[test]
fn the_first_sweep_sees_a_disc_of_three_cells_and_memory_keeps_its_time() {
    let mut table = expedition(BASIN, Assist::Guarded, json!({}));
    let first = table.situation().unwrap();
    assert_eq!(first.ground.rows, ["???.???", "?.....?", "?.....?", ".......", "?.....?", "?.....?", "???.???"]);
    assert!(first.samples.is_empty());
    table.play_until(419, by_rules);
    let back = table.situation().unwrap();
    assert_eq!((back.time_s, back.samples[0].discovered_s, back.samples_seen_s[0]), (42.0, 4.0, 38.0));
    assert_eq!(back.ground_seen_s.iter().min(), Some(&26));
}

#[test]
fn the_debugging_view_shows_the_ground_but_not_what_samples_are_worth() {
    let table = expedition(BASIN, Assist::Guarded, json!({}));
    let view = table.run.debug_view().unwrap();
    assert_eq!((view["rows"].as_array().unwrap().len(), view["samples"].as_array().unwrap().len()), (19, 3));
    assert!(["clay", "strong", "suggestive"].iter().all(|secret| !view.to_string().contains(secret)));
}
