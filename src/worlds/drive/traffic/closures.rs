//! Stretches of lane that traffic keeps out of for a while: for a pedestrian, or for the driven car as it passes.

use super::{GUEST, Traffic};
use crate::citymap::{ConnectorId, LaneId};
use crate::worlds::drive::city::Stage;

/// The driven car has to see, ask a brain and get its answer before it brakes.
const GUEST_WARNING_S: f64 = 1.2;

/// Places of a car's centre, measured from the start of `lane`. With an `exit`, they are on that connector.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub lane: LaneId,
    pub exit: Option<ConnectorId>,
    pub from_m: f64,
    pub to_m: f64,
}

impl Stretch {
    fn lies_on(&self, stage: &Stage) -> bool {
        self.lane == stage.lane && self.exit.is_none_or(|exit| exit == stage.exit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Walker(usize),
    Guest,
}

#[derive(Clone, Copy, Debug)]
struct Closure {
    stretch: Stretch,
    owner: Owner,
    /// It ends when its owner has got this far, by the owner's own measure.
    until_m: f64,
}

#[derive(Clone, Default)]
pub(super) struct Closures {
    all: Vec<Closure>,
    /// By lane, so that most cars look at no closure at all.
    counts: Vec<u16>,
}

impl Closures {
    pub(super) fn new(lanes: usize) -> Self {
        Self { all: Vec::new(), counts: vec![0; lanes] }
    }

    #[inline]
    pub(super) fn touch(&self, lane: LaneId) -> bool {
        !self.all.is_empty() && self.counts[lane.index()] > 0
    }

    /// The nearest place on a stage that a car at `along_m` may not pass, if any.
    #[inline]
    pub(super) fn ahead_m(&self, stage: &Stage, along_m: f64) -> f64 {
        if !self.touch(stage.lane) {
            return f64::MAX;
        }
        let on_stage = self.all.iter().filter(|closure| closure.stretch.lies_on(stage));
        let places_m = on_stage.map(|closure| stage.start_m + closure.stretch.from_m);
        places_m.filter(|place_m| along_m < place_m + 0.3).fold(f64::MAX, f64::min)
    }
}

impl Traffic {
    pub fn close(&mut self, stretch: Stretch, owner: Owner, until_m: f64) {
        self.closures.counts[stretch.lane.index()] += 1;
        self.closures.all.push(Closure { stretch, owner, until_m });
    }

    pub fn reopen(&mut self, owner: Owner, progress_m: f64) {
        let Closures { all, counts } = &mut self.closures;
        for ended in all.extract_if(.., |closure| closure.owner == owner && closure.until_m < progress_m) {
            counts[ended.stretch.lane.index()] -= 1;
        }
    }

    /// Whether nobody is in a stretch, and all who are coming could stop short of it gently after `warning_s`.
    pub fn is_clear(&self, stretch: &Stretch, warning_s: f64, counts_guest: bool) -> bool {
        let keeps_out = |id: usize, stage: &Stage| {
            let (into_m, speed_mps) = (self.cars[id].along_m - stage.start_m, self.cars[id].speed_mps);
            let warning_s = if id == GUEST { warning_s + GUEST_WARNING_S } else { warning_s };
            !stretch.lies_on(stage)
                || id == GUEST && !counts_guest
                || into_m > stretch.to_m
                || into_m + self.easy_stop_m(speed_mps) + speed_mps * warning_s + 0.2 < stretch.from_m
        };
        self.queues.queue(stretch.lane).all(|leg| keeps_out(leg.car(), &self.queues[leg].stage))
            && self.riders_aside().all(|(id, stage)| keeps_out(id, stage))
    }

    /// Where on `stages` the way of a pedestrian begins, for a car at `along_m` that has yet to get beyond it.
    pub fn crossing_at_m(&self, walker: usize, stages: &[Stage], along_m: f64) -> Option<f64> {
        let own = self.closures.all.iter().filter(|closure| closure.owner == Owner::Walker(walker));
        let places_m = own.flat_map(|Closure { stretch, .. }| {
            let ahead =
                stages.iter().filter(move |stage| stretch.lies_on(stage) && along_m < stage.start_m + stretch.to_m);
            ahead.map(|stage| stage.start_m + stretch.from_m)
        });
        places_m.min_by(f64::total_cmp)
    }
}
