//! A world as a learner takes it: numbers in place of words, and a plain picture.

use serde::Serialize;

use super::WorldInfo;

/// For a world whose moves change from one decision to the next.
const MAX_SLOTS: usize = 26;

/// Named numbers, scaled to lie mostly between -1 and 1. The names and their order are the same at every decision.
#[derive(Clone, Debug, Default)]
pub struct Features {
    pub names: Vec<&'static str>,
    pub values: Vec<f32>,
}

impl Features {
    pub fn add(&mut self, name: &'static str, value: f64) {
        self.names.push(name);
        self.values.push(((value * 1000.0).round() / 1000.0) as f32);
    }

    /// A figure that is not told, or has nothing to measure, is 0.
    pub fn add_if(&mut self, name: &'static str, is_told: bool, value: f64) {
        self.add(name, if is_told { value } else { 0.0 });
    }

    pub fn flag(&mut self, name: &'static str, is_so: bool) {
        self.add(name, is_so.into());
    }
}

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub state: Features,
    /// Each move on offer, by its id.
    pub options: Vec<(String, Features)>,
}

/// An observation of one size at every decision.
#[derive(Clone, Debug, Serialize)]
pub struct Slots {
    pub world: &'static str,
    /// The question whose answer is the move.
    pub question: &'static str,
    /// The state, and then a row for each slot, which is all zeros unless its move is on offer.
    pub values: Vec<f32>,
    /// The id of the move in each slot, or null.
    pub moves: Vec<Option<String>>,
}

impl WorldInfo {
    /// If so, each move keeps its slot.
    pub fn has_fixed_moves(&self) -> bool {
        !self.moves.iter().any(|id| id.ends_with('*'))
    }
}

impl Observation {
    pub fn in_slots(self, world: &WorldInfo) -> Slots {
        let slots = if world.has_fixed_moves() { world.moves.len() } else { MAX_SLOTS };
        let (mut values, mut moves) = (self.state.values, vec![None; slots]);
        let (head, width) = (values.len(), self.options.first().map_or(0, |(_, row)| row.values.len()));
        values.resize(head + slots * width, 0.0);
        for (place, (id, row)) in self.options.into_iter().enumerate().take(slots) {
            let slot = world.moves.iter().position(|known| *known == id).filter(|_| world.has_fixed_moves());
            let slot = slot.unwrap_or(place);
            values[head + slot * width..][..width].copy_from_slice(&row.values);
            moves[slot] = Some(id);
        }
        Slots { world: world.name, question: world.choice_question, values, moves }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Sketch {
    /// The middle of the picture, and the length of its side.
    pub centre_m: [f64; 2],
    pub span_m: f64,
    /// The later ones lie on top.
    pub shapes: Vec<Shape>,
}

#[derive(Debug, Serialize)]
pub struct Shape {
    pub colour: &'static str,
    pub points_m: Vec<[f64; 2]>,
    /// A line this wide with round ends, which is a disc if it has one point. With 0 it is a filled polygon.
    pub width_m: f64,
}

impl Shape {
    pub fn disc(colour: &'static str, centre_m: [f64; 2], radius_m: f64) -> Self {
        Self { colour, points_m: vec![centre_m], width_m: 2.0 * radius_m }
    }

    pub fn rectangle(colour: &'static str, [west, south]: [f64; 2], [east, north]: [f64; 2]) -> Self {
        Self { colour, points_m: vec![[west, south], [east, south], [east, north], [west, north]], width_m: 0.0 }
    }
}
