//! A course: its file, whether it can be flown, and how a seed varies it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rand::RngExt;
use serde::Deserialize;

use super::free_space::FreeSpace;
use super::geometry::{Block, DRONE_RADIUS_M, LOWEST_ALTITUDE_M, Obstacles, SAFE_CLEARANCE_M, Vec3};
use super::route::{ARRIVAL_RADIUS_M, Field, Way};
use crate::input::{Problem, known_version, read_toml, within, word};
use crate::sim::seeded_rng;

const FORMAT_VERSION: u32 = 1;
const MAX_SIDE_M: f64 = 2000.0;
const MAX_BOXES: usize = 500;
const MAX_CHECKPOINTS: usize = 100;
const SEED_SHIFT_M: [f64; 3] = [2.0, 2.0, 1.0];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CourseFile {
    version: Option<u32>,
    #[serde(rename = "world", deserialize_with = "word")]
    _world: OnlyFlight,
    #[serde(default)]
    title: String,
    size_m: [f64; 3],
    start: [f64; 3],
    checkpoints: Vec<[f64; 3]>,
    #[serde(default)]
    boxes: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OnlyFlight {
    Flight,
}

pub struct Course {
    pub title: String,
    pub size_m: [f64; 3],
    pub boxes: Vec<Block>,
    /// The course as its file has it. Every flight on seed 0 shares it, and the routes worked out on it.
    as_written: Arc<CourseVariant>,
    /// The other seeds' variants, for as long as a flight uses them. A reset, or another brain on that seed, then finds
    /// its routes worked out.
    in_use: Mutex<HashMap<u64, Weak<CourseVariant>>>,
    /// Why the course cannot be flown. The list is empty if it can.
    pub problems: Vec<String>,
}

/// The course as one flight has it: its start, checkpoints and obstacles, after the seed and any barriers.
pub struct CourseVariant {
    pub space: Arc<FreeSpace>,
    pub start: Vec3,
    pub checkpoints: Vec<Vec3>,
    fields: Vec<Field>,
}

impl CourseVariant {
    pub fn new(space: Arc<FreeSpace>, start: Vec3, checkpoints: Vec<Vec3>) -> Self {
        Self {
            start,
            fields: checkpoints.iter().map(|&checkpoint| Field::new(&space, checkpoint)).collect(),
            checkpoints,
            space,
        }
    }

    pub fn way(&self, from: Vec3, checkpoint: usize) -> Option<Way> {
        self.fields[checkpoint].way(&self.space, from)
    }

    fn problems(&self) -> Vec<String> {
        let boxes = &self.space.obstacles.boxes;
        if let Some(index) = boxes.near(self.start, DRONE_RADIUS_M - 1e-9).first() {
            return vec![format!("`start` puts the drone in `boxes[{index}]`; move it {DRONE_RADIUS_M} m clear")];
        }
        let gap_m = 2.0 * (DRONE_RADIUS_M + SAFE_CLEARANCE_M);
        let problem = |(index, &checkpoint): (usize, &Vec3)| {
            let name = format!("checkpoint {} (`checkpoints[{index}]`)", index + 1);
            if let Some(inside) =
                boxes.near(checkpoint, 0.0).into_iter().find(|&b| boxes.all[b].depth(checkpoint) > 0.0)
            {
                return Some(format!("{name} is inside `boxes[{inside}]`; move one of them"));
            }
            let reachable = self.space.connects(self.start, checkpoint, ARRIVAL_RADIUS_M);
            (!reachable).then(|| format!("{name} cannot be reached from the start; leave a way {gap_m:.1} m wide"))
        };
        self.checkpoints.iter().enumerate().filter_map(problem).collect()
    }
}

impl Course {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let file: CourseFile = read_toml(bytes)?;
        file.validate()?;
        let space = Arc::new(FreeSpace::new(Obstacles::new(file.size_m, &file.boxes))?);
        let variant =
            CourseVariant::new(space, file.start.into(), file.checkpoints.into_iter().map(Vec3::from).collect());
        let title = file.title.trim().to_owned();
        let (problems, in_use) = (variant.problems(), Mutex::default());
        Ok(Self { title, size_m: file.size_m, boxes: file.boxes, problems, as_written: variant.into(), in_use })
    }

    pub fn variant(&self, seed: u64) -> Arc<CourseVariant> {
        if seed == 0 {
            return self.as_written.clone();
        }
        if let Some(variant) = self.in_use.lock().get(&seed).and_then(Weak::upgrade) {
            return variant;
        }
        let (variant, mut in_use) = (Arc::new(self.varied(seed)), self.in_use.lock());
        // Unused entries are removed only when the table would otherwise grow, so the cost for each stays constant.
        if in_use.len() == in_use.capacity() {
            in_use.retain(|_, variant| variant.strong_count() > 0);
        }
        in_use.insert(seed, Arc::downgrade(&variant));
        variant
    }

    /// Each point moves only to where its original is in plain sight, so a course stays flyable and keeps its shape.
    fn varied(&self, seed: u64) -> CourseVariant {
        let CourseVariant { space, start, checkpoints, .. } = &*self.as_written;
        let mut rng = seeded_rng(seed, 0);
        let mut vary = |point: &Vec3| {
            let mut tries = (0..20).map(|_| point + Vec3::from(SEED_SHIFT_M.map(|m| rng.random_range(-m..=m))));
            let fits = |&moved: &Vec3| {
                space.contains(*point) && space.contains(moved) && space.blocker(*point, moved).is_none()
            };
            tries.find(fits).unwrap_or(*point)
        };
        CourseVariant::new(space.clone(), vary(start), checkpoints.iter().map(&mut vary).collect())
    }
}

impl CourseFile {
    fn validate(&self) -> Result<(), Problem> {
        known_version(self.version, FORMAT_VERSION)?;
        let each_within = |key: &str, point: [f64; 3], low: [f64; 3], high: [f64; 3]| {
            (0..3).try_for_each(|axis| within(format!("{key}[{axis}]"), point[axis], low[axis]..=high[axis]))
        };
        let count_within = |key: &str, count: usize, least: usize, most: usize| {
            let problem = Problem::at(key, format!("has {count} entries; use {least} to {most}"));
            (least..=most).contains(&count).then_some(()).ok_or(problem)
        };
        count_within("checkpoints", self.checkpoints.len(), 1, MAX_CHECKPOINTS)?;
        count_within("boxes", self.boxes.len(), 0, MAX_BOXES)?;
        within("title (its length)", self.title.chars().count(), 0..=200)?;
        each_within("size_m", self.size_m, [2.0; 3], [MAX_SIDE_M; 3])?;
        let [x, y, z] = [self.size_m[0] / 2.0, self.size_m[1] / 2.0, self.size_m[2]];
        let [inner_x, inner_y, inner_z] = [x, y, z].map(|side| crate::sim::rounded(side - DRONE_RADIUS_M));
        each_within("start", self.start, [-inner_x, -inner_y, LOWEST_ALTITUDE_M], [inner_x, inner_y, inner_z])?;
        for (index, &checkpoint) in self.checkpoints.iter().enumerate() {
            each_within(&format!("checkpoints[{index}]"), checkpoint, [-x, -y, 0.0], [x, y, z])?;
        }
        for (index, block) in self.boxes.iter().enumerate() {
            each_within(&format!("boxes[{index}].center"), block.center, [-MAX_SIDE_M; 3], [MAX_SIDE_M; 3])?;
            each_within(&format!("boxes[{index}].size"), block.size, [0.01; 3], [2.0 * MAX_SIDE_M; 3])?;
        }
        Ok(())
    }
}
