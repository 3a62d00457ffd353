//! The place that is being imported.

use super::earth::Plane;
use super::osm::Extract;
use crate::citymap::{Side, Vec2};

/// An extract, with the flat plane that it is projected on and what is known of its surroundings.
pub struct Site<'a> {
    pub extract: &'a Extract,
    pub plane: Plane,
    /// The south-west and north-east corners of the box to crop to.
    pub crop: Option<[Vec2; 2]>,
    pub side: Side,
    /// The ISO 3166 codes of the country and the part of it that the map lies in.
    pub regions: Vec<String>,
}

impl Site<'_> {
    /// Where the part of a line that is inside the crop begins and ends, as shares of its length.
    pub fn part_inside(&self, from: Vec2, to: Vec2) -> Option<[f64; 2]> {
        let Some([low, high]) = self.crop else { return Some([0.0, 1.0]) };
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for axis in 0..2 {
            let [a, b] = [low, high].map(|edge| (edge[axis] - from[axis]) / (to[axis] - from[axis]));
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        (enters < leaves).then_some([enters, leaves])
    }
}
