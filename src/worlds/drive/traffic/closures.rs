//! Stretches of lane that traffic keeps out of for a while: for a pedestrian, or for the ego car as it passes.

use crate::citymap::LaneId;
use crate::worlds::drive::city::{Section, Stretch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Pedestrian(usize),
    EgoCar,
}

#[derive(Clone, Copy, Debug)]
struct Closure {
    stretch: Stretch,
    owner: Owner,
    /// It ends when its owner has got this far, by the owner's own measure.
    until_m: f64,
}

#[derive(Clone, Default)]
pub struct Closures {
    all: Vec<Closure>,
    /// How many closures each lane has, so that most cars look at none.
    counts: Vec<u16>,
}

impl Closures {
    pub(super) fn new(lanes: usize) -> Self {
        Self { all: Vec::new(), counts: vec![0; lanes] }
    }

    pub fn close(&mut self, stretch: Stretch, owner: Owner, until_m: f64) {
        self.counts[stretch.lane.index()] += 1;
        self.all.push(Closure { stretch, owner, until_m });
    }

    pub fn reopen(&mut self, owner: Owner, progress_m: f64) {
        let Self { all, counts } = self;
        for ended in all.extract_if(.., |closure| closure.owner == owner && closure.until_m < progress_m) {
            counts[ended.stretch.lane.index()] -= 1;
        }
    }

    /// Where on `sections` the way of a pedestrian begins, for a car at `along_m` that has yet to get beyond it.
    pub fn crossing_at_m(&self, pedestrian: usize, sections: &[Section], along_m: f64) -> Option<f64> {
        let own = self.all.iter().filter(|closure| closure.owner == Owner::Pedestrian(pedestrian));
        let places_m = own.flat_map(|Closure { stretch, .. }| {
            let ahead = sections
                .iter()
                .filter(move |section| stretch.lies_on(section) && along_m < section.start_m + stretch.to_m);
            ahead.map(|section| section.start_m + stretch.from_m)
        });
        places_m.min_by(f64::total_cmp)
    }

    #[inline]
    pub(super) fn touch(&self, lane: LaneId) -> bool {
        !self.all.is_empty() && self.counts[lane.index()] > 0
    }

    /// The nearest place on a section that a car at `along_m` may not pass, if any.
    #[inline]
    pub(super) fn ahead_m(&self, section: &Section, along_m: f64) -> f64 {
        if !self.touch(section.lane) {
            return f64::MAX;
        }
        let on_section = self.all.iter().filter(|closure| closure.stretch.lies_on(section));
        let places_m = on_section.map(|closure| section.start_m + closure.stretch.from_m);
        places_m.filter(|place_m| along_m < place_m + 0.3).fold(f64::MAX, f64::min)
    }
}
