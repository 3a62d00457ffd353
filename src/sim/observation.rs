//! A world as a learner takes it: numbers in place of words, and a plain picture.

use serde::Serialize;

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
