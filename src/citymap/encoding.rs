//! How numbers and lines are stored: as small whole numbers, which pack tightly and cannot be NaN.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Path, Ring, Vec2, Vec3};

/// No point is farther than this from the origin along any axis.
pub const MAX_COORDINATE_M: f64 = 100_000.0;
/// Paths need millimetres to keep their headings smooth.
const PATH_UNITS_PER_M: f64 = 1000.0;
const RING_UNITS_PER_M: f64 = 20.0;

pub mod hundredths {
    use super::*;

    pub fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i32((value * 100.0).round() as i32)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        Ok(f64::from(i32::deserialize(deserializer)?) / 100.0)
    }
}

/// Stores each point as its difference from the one before.
fn to_steps<const N: usize>(points: impl Iterator<Item = [f64; N]>, units_per_m: f64) -> Vec<[i32; N]> {
    let mut previous = [0; N];
    let step = |point: [f64; N]| {
        let units = point.map(|metres| (metres * units_per_m).round() as i32);
        let before = std::mem::replace(&mut previous, units);
        std::array::from_fn(|axis| units[axis].wrapping_sub(before[axis]))
    };
    points.map(step).collect()
}

fn from_steps<const N: usize, P: From<[f64; N]>>(steps: &[[i32; N]], units_per_m: f64) -> Option<Vec<P>> {
    let mut units = [0_i64; N];
    let mut points = Vec::with_capacity(steps.len());
    for step in steps {
        units = std::array::from_fn(|axis| units[axis] + i64::from(step[axis]));
        let point = units.map(|units| units as f64 / units_per_m);
        if point.iter().any(|metres| metres.abs() > MAX_COORDINATE_M) {
            return None;
        }
        points.push(point.into());
    }
    Some(points)
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        to_steps::<3>(self.points().iter().map(|&point| point.into()), PATH_UNITS_PER_M).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let points = from_steps::<3, Vec3>(&Vec::deserialize(deserializer)?, PATH_UNITS_PER_M);
        points.and_then(Path::new).ok_or_else(|| D::Error::custom("a path is too short or too far out"))
    }
}

impl Serialize for Ring {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        to_steps::<2>(self.0.iter().map(|&point| point.into()), RING_UNITS_PER_M).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Ring {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let points = from_steps::<2, Vec2>(&Vec::deserialize(deserializer)?, RING_UNITS_PER_M);
        let ring = points.filter(|points| points.len() >= 3).map(Ring);
        ring.ok_or_else(|| D::Error::custom("an outline is too short or too far out"))
    }
}
