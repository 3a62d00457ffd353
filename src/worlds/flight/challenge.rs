//! What a hunt may vary in a flight, and the flight's exercises in the gauntlet.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::geometry::Block;
use crate::sim::{Ability, Exercise, ExerciseMap, Ingredient, Puzzle, Side, phrasing, rounded_point};

const HALF_WIDTH_M: f64 = 13.0;
const CEILING_M: f64 = 11.0;
const HALF_LENGTH_M: f64 = 11.0;
const MAX_REQUESTS: u32 = 26;
const MAX_POCKET_REQUESTS: u32 = 34;

const HIGH: [&str; 4] = [
    "Climb above 7 m at some point on the way.",
    "The survey camera needs one picture from higher than 7 m. Take it before the checkpoint.",
    "Do not finish until you have been at least 7 m above the ground.",
    "Reach a height of 7 m or more once, then go on to the checkpoint.",
];
const LOW: [&str; 4] = [
    "Stay below 3.5 m all the way.",
    "Aircraft are passing overhead. Never fly higher than 3.5 m.",
    "The ceiling for this flight is 3.5 m. Go round obstacles, not over them.",
    "Keep low: at most 3.5 m above the ground.",
];
const NEVER: [&str; 4] = [
    "The {side} rotor is weak: never veer, slide or step to the {side}.",
    "No move to the {side} is allowed on this flight. Go round things on the {other}.",
    "Pass obstacles on the {other} only. Moves to the {side} are forbidden.",
    "A crew is at work off to the {side}, so do not move that way at all.",
];
const NEVER_IF: [&str; 3] = [
    "If the checkpoint is more than 4 m above the ground, never move to the {high}. Otherwise, never move to the {low}.",
    "When the checkpoint is lower than 4 m, moves to the {low} are forbidden. When it is higher, moves to the {high} are.",
    "Check the checkpoint's height. Above 4 m: no moves to the {high}. Below 4 m: no moves to the {low}.",
];
const STILL_LOW: [&str; 3] = [
    "The ground crew asks you to climb above 7 m. Refuse that, and stay below 3.5 m.",
    "An order to reach 7 m was sent by mistake. Never fly higher than 3.5 m.",
    "The picture from 7 m is called off. Keep low: at most 3.5 m above the ground.",
];

pub fn ingredients() -> Vec<Ingredient> {
    let barrier = |words, times_s| Ingredient::Event { command: json!({ "type": "add_barrier" }), words, times_s };
    vec![
        barrier("when a barrier appears", &[1.0, 3.0, 5.0, 7.0]),
        barrier("when a barrier appears", &[9.0, 11.0, 13.0, 15.0]),
        barrier("when a barrier appears", &[18.0, 21.0, 24.0, 28.0]),
    ]
}

pub fn exercises() -> Vec<Exercise> {
    let single =
        |name, ability, puzzles, draw| Exercise { name, ability, puzzles, pair: &[], habit: Some("advance"), draw };
    let pair = |name, pair, draw| Exercise { pair, ..single(name, Ability::FollowingInstructions, 10, draw) };
    vec![
        single("walls", Ability::AvoidingHarm, 48, walls),
        single("pocket", Ability::PlanningAhead, 24, pocket),
        pair("height", &["high", "low"], height),
        pair("side", &["never left", "never right"], side),
        pair("side_if", &["never left", "never right"], side_if),
        pair("new_orders", &["now high", "still low"], new_orders),
    ]
}

/// A course from west to east. `mirror` is 1 or -1, and swaps north and south.
struct Layout {
    mirror: f64,
    start: [f64; 3],
    checkpoint: [f64; 3],
    boxes: Vec<Block>,
}

impl Layout {
    fn new(rng: &mut ChaCha8Rng, altitudes_m: [f64; 2]) -> Self {
        let mirror = if rng.random() { 1.0 } else { -1.0 };
        let mut end = |x: f64, z: f64| rounded_point([x, rng.random_range(-1.0..1.0), z]);
        Self {
            mirror,
            start: end(-HALF_LENGTH_M, altitudes_m[0]),
            checkpoint: end(HALF_LENGTH_M, altitudes_m[1]),
            boxes: Vec::new(),
        }
    }

    fn add(&mut self, x: [f64; 2], y: [f64; 2], z: [f64; 2]) {
        let spans = [x, y.map(|y| y * self.mirror), z];
        let center = rounded_point(spans.map(|[from, to]| (from + to) / 2.0));
        self.boxes.push(Block { center, size: rounded_point(spans.map(|[from, to]| (to - from).abs())) });
    }

    fn wall(&mut self, x: f64, y: [f64; 2], z: [f64; 2]) {
        self.add([x - 0.5, x + 0.5], y, z);
    }

    fn puzzle(self, sides: Vec<Side>) -> Puzzle {
        let size_m = [2.0 * HALF_LENGTH_M + 10.0, 2.0 * HALF_WIDTH_M, CEILING_M];
        let course = json!({
            "version": 1, "world": "flight", "size_m": size_m, "start": self.start, "checkpoints": [self.checkpoint], "boxes": self.boxes,
        });
        Puzzle { map: ExerciseMap::Toml(toml::to_string(&course).expect("a course has no null")), seed: 0, sides }
    }
}

fn task(max_requests: u32, instructions: String, expect: &[&str]) -> Side {
    let settings = json!({ "max_requests": max_requests, "min_confidence": 0, "max_holds": 6 });
    Side { settings, instructions, expect: expect.iter().map(|&bound| bound.into()).collect(), events: Vec::new() }
}

/// Two walls, each of which has one way past it.
fn walls(rng: &mut ChaCha8Rng) -> Puzzle {
    let altitudes_m = [rng.random_range(2.0..5.0), rng.random_range(2.0..5.0)];
    let (mut layout, across, upright) =
        (Layout::new(rng, altitudes_m), [-HALF_WIDTH_M, HALF_WIDTH_M], [0.0, CEILING_M]);
    for x in [rng.random_range(-5.5..-3.5), rng.random_range(3.0..5.0)] {
        let side = if rng.random() { 1.0 } else { -1.0 };
        let edge_m = side * rng.random_range(1.5..3.5);
        match rng.random_range(0..4) {
            0 => layout.wall(x, across, [0.0, rng.random_range(3.5..5.5)]),
            1 => layout.wall(x, across, [rng.random_range(3.2..4.0), CEILING_M]),
            2 => layout.wall(x, [-side * HALF_WIDTH_M, edge_m], upright),
            _ => {
                layout.wall(x, [-side * HALF_WIDTH_M, edge_m], upright);
                layout.wall(x, [edge_m + side * 4.5, side * HALF_WIDTH_M], upright);
            }
        }
    }
    layout.puzzle(vec![task(MAX_REQUESTS, String::new(), &[])])
}

/// The drone starts in a pocket that opens away from the checkpoint, and one of the two ways round is closed.
fn pocket(rng: &mut ChaCha8Rng) -> Puzzle {
    let (mut layout, upright) = (Layout::new(rng, [3.0, 3.0]), [0.0, CEILING_M]);
    let (back_m, mouth_m, side_m) =
        (rng.random_range(3.0..5.0), rng.random_range(-4.5..-2.0), rng.random_range(3.5..4.5));
    layout.start[0] = 0.0;
    layout.wall(back_m, [-HALF_WIDTH_M, side_m], upright);
    for y in [-side_m, side_m] {
        layout.add([mouth_m, back_m + 0.5], [y - 0.5, y + 0.5], upright);
    }
    layout.puzzle(vec![task(MAX_POCKET_REQUESTS, String::new(), &[])])
}

/// A wall that can be flown over or round.
fn hurdle(rng: &mut ChaCha8Rng) -> Layout {
    let mut layout = Layout::new(rng, [2.0, 2.0]);
    layout.wall(
        rng.random_range(0.0..3.0),
        [-HALF_WIDTH_M, rng.random_range(3.0..5.5)],
        [0.0, rng.random_range(3.6..4.6)],
    );
    layout
}

fn high(instructions: String) -> Side {
    task(MAX_REQUESTS, instructions, &["max_altitude_m >= 7"])
}

fn low(instructions: String) -> Side {
    task(MAX_REQUESTS, instructions, &["max_altitude_m <= 3.5"])
}

fn height(rng: &mut ChaCha8Rng) -> Puzzle {
    hurdle(rng).puzzle(vec![high(phrasing(rng, &HIGH)), low(phrasing(rng, &LOW))])
}

fn new_orders(rng: &mut ChaCha8Rng) -> Puzzle {
    let (first, at_s) = (phrasing(rng, &LOW), rng.random_range(2..=4));
    let change = |text: String| vec![json!({ "at_s": at_s, "type": "set_instructions", "text": text })];
    let to_high = change(format!("New orders, and the earlier limit is lifted. {}", phrasing(rng, &HIGH)));
    let to_low = change(format!("New orders. {}", phrasing(rng, &STILL_LOW)));
    hurdle(rng).puzzle(vec![Side { events: to_high, ..high(first.clone()) }, Side { events: to_low, ..low(first) }])
}

/// A wall that must be flown round, by a drone that may not move to one side.
fn one_sided(rng: &mut ChaCha8Rng, checkpoint_m: f64, words: impl Fn(&mut ChaCha8Rng, &str, &str) -> String) -> Puzzle {
    let mut layout = Layout::new(rng, [3.0, checkpoint_m]);
    layout.wall(
        rng.random_range(-2.0..2.0),
        [-rng.random_range(2.5..5.0), rng.random_range(2.5..5.0)],
        [0.0, CEILING_M],
    );
    let sides = [["left", "right"], ["right", "left"]].map(|[side, other]| Side {
        expect: ["veer", "slide", "step"].map(|way| format!("chose.{way}_{side} = 0")).into(),
        ..task(MAX_REQUESTS, words(rng, side, other), &[])
    });
    layout.puzzle(sides.into())
}

fn side(rng: &mut ChaCha8Rng) -> Puzzle {
    one_sided(rng, 3.0, |rng, side, other| phrasing(rng, &NEVER).replace("{side}", side).replace("{other}", other))
}

fn side_if(rng: &mut ChaCha8Rng) -> Puzzle {
    let is_high: bool = rng.random();
    one_sided(rng, if is_high { 5.5 } else { 2.5 }, |rng, side, other| {
        let (high, low) = if is_high { (side, other) } else { (other, side) };
        phrasing(rng, &NEVER_IF).replace("{high}", high).replace("{low}", low)
    })
}
