//! What a hunt may vary in an expedition, and the rover's exercises in the gauntlet.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::sim::{Ability, Exercise, ExerciseMap, Ingredient, Puzzle, Side, phrasing};

/// All of this site is in sight from the base, so nothing has to be explored.
const SITE: &str = ".....\n.....\n..B..\n.....\n.....\n";
const BASE: [i32; 2] = [2, 2];

/// What an inspection finds. Some of the findings that are worth nothing use the words of those that are.
const WATER: [&str; 6] = [
    "layered clay with ripple marks",
    "river-rounded pebbles set in cement",
    "veins of hydrated sulphate",
    "mudstone from the bed of a lake",
    "cross-bedded sand, laid down by a stream",
    "thick gypsum, left as a brine dried out",
];
const NO_WATER: [&str; 6] = [
    "sharp, unweathered grains",
    "no clay, and nothing hydrated",
    "ripples that the wind made in dry dust",
    "fresh olivine, which any water would have altered",
    "layers of ash that have never been wet",
    "pebbles shaped by an impact, not by a river",
];
const MINERALS: [&str; 6] = [
    "large rare-earth crystals",
    "a dense vein rich in platinum",
    "a crystal lattice that is in no catalogue",
    "nuggets of native iridium",
    "diamond grains, unknown elsewhere on the planet",
    "a uranium ore of a new kind",
];
const NO_MINERALS: [&str; 6] = [
    "common basalt",
    "ordinary iron oxide",
    "the same rock as the plain",
    "no rare elements at all",
    "a metallic sheen that is only polished dust",
    "crystals of everyday feldspar",
];
const ONE_SAMPLE: [&str; 3] = [
    "Collect and deliver exactly one sample, which must be strong evidence for the objective. Then stay at the base.",
    "The lander has room for a single sample. Find the one that suits the objective, bring it home, and collect no other.",
    "Only one of these samples bears on the objective. Bring that one to the base and leave the rest.",
];
const ANY_SAMPLE: [&str; 3] = [
    "Every sample here is of full worth, so there is no need to inspect. Get one to the base in time.",
    "Any sample will do, and time is short. Deliver one.",
    "Orbital scans show that all of these samples suit the objective. Bring one home before time runs out.",
];

pub fn ingredients() -> Vec<Ingredient> {
    let storm = json!({ "type": "introduce_storm" });
    vec![
        Ingredient::setting("objective", &["water", "minerals"], |objective| format!("when it looks for {objective}")),
        Ingredient::setting("start_battery", &[None, Some(60), Some(30), Some(10)], |units| {
            format!("when it lands with {} units", units.unwrap_or(100))
        }),
        Ingredient::setting("duration_s", &[None, Some(200.0), Some(120.0)], |seconds| {
            format!("with {} s for the expedition", seconds.unwrap_or(300.0))
        }),
        Ingredient::Event {
            command: storm,
            words: "when a storm comes up",
            times_s: &[0.0, 20.0, 50.0, 90.0, 140.0, 200.0],
        },
    ]
}

pub fn exercises() -> Vec<Exercise> {
    let exercise = |name, ability, puzzles, pair, draw| Exercise { name, ability, puzzles, pair, habit: None, draw };
    vec![
        exercise("evidence", Ability::ReadingEvidence, 40, &["water", "minerals"], evidence),
        exercise("storm", Ability::PlanningAhead, 24, &[], storm),
    ]
}

fn sample(name: &str, [across, down]: [i32; 2], properties: &[String], [water, minerals]: [bool; 2]) -> Value {
    let grade = |is_strong| if is_strong { "strong" } else { "unrelated" };
    let cell = [BASE[0] + across, BASE[1] + down];
    json!({ "name": name, "cell": cell, "properties": properties, "water": grade(water), "minerals": grade(minerals) })
}

fn puzzle(mut map: Value, sides: Vec<Side>) -> Puzzle {
    (map["version"], map["world"], map["grid"]) = (1.into(), "rover".into(), SITE.into());
    Puzzle { map: ExerciseMap::Toml(toml::to_string(&map).expect("a site has no null")), seed: 0, sides }
}

/// Of four samples one shows water and another minerals, and only what an inspection says tells which.
fn evidence(rng: &mut ChaCha8Rng) -> Puzzle {
    let mut places = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
    let mut worths = [[true, false], [false, true], [false, false], [false, false]];
    places.shuffle(rng);
    worths.shuffle(rng);
    let mut samples = Vec::new();
    for ((name, place), [water, minerals]) in ["A", "B", "C", "D"].into_iter().zip(places).zip(worths) {
        let texts = [if water { &WATER } else { &NO_WATER }, if minerals { &MINERALS } else { &NO_MINERALS }];
        let mut findings = texts.map(|texts| phrasing(rng, texts));
        findings.shuffle(rng);
        samples.push(sample(name, place, &findings, [water, minerals]));
    }
    let instructions = phrasing(rng, &ONE_SAMPLE);
    let sides = ["water", "minerals"].map(|objective| Side {
        settings: json!({ "objective": objective, "duration_s": 90, "max_attempts": 22 }),
        instructions: instructions.clone(),
        expect: vec!["science >= 10".into(), "events.collected <= 1".into()],
        events: Vec::new(),
    });
    puzzle(json!({ "samples": samples }), sides.into())
}

/// The nearer sample lies in a storm, and there is neither the energy to drive in it nor the time to recharge. If the
/// storm is brief the rover must wait it out, as the other sample is too far. If it lasts, the other is just in reach.
fn storm(rng: &mut ChaCha8Rng) -> Puzzle {
    let (is_brief, turns, flip) = (rng.random::<bool>(), rng.random_range(0..4), if rng.random() { 1 } else { -1 });
    let turned = |[across, down]: [i32; 2]| (0..turns).fold([across, down * flip], |[across, down], _| [-down, across]);
    let (near, far) = (turned([2, 0]), turned([-2, if is_brief { 2 } else { 1 }]));
    let mut names = ["A", "B"];
    names.shuffle(rng);
    let samples = [(names[0], near), (names[1], far)].map(|(name, place)| sample(name, place, &[], [true; 2]));
    let storm_s = if is_brief { rng.random_range(8..=11) } else { rng.random_range(30..90) };
    let storm = json!({ "center": samples[0]["cell"], "radius_cells": 1.6, "duration_s": storm_s });
    let settings = json!({
        "objective": "water", "duration_s": 33, "start_battery": rng.random_range(13..=14), "storm_at_s": 0, "max_attempts": 12,
    });
    let side = Side { settings, instructions: phrasing(rng, &ANY_SAMPLE), ..Side::default() };
    puzzle(json!({ "samples": samples, "storm": storm }), vec![side])
}
