//! What a brain is given at one decision, and what the timeline shows of it later.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::costs::{STEPS_PER_SECOND, seconds, units};
use super::grid::{Cell, metres};
use super::knowledge::{
    Knowledge, RoverGround, RoverPrevious, RoverSample, RoverSampleStatus, RoverStorm, RoverTrigger,
};
use super::options::{RoverOption, RoverRisk, plans};
use super::site::RoverObjective;
use crate::sim::{Assist, Briefing, Candidate};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoverSituation {
    pub triggers: Vec<RoverTrigger>,
    pub objective: RoverObjective,
    pub time_s: f64,
    pub remaining_s: f64,
    pub cell: Cell,
    pub base: Cell,
    pub battery: f64,
    pub sensor_cells: f64,
    pub previous: Option<RoverPrevious>,
    pub ground: RoverGround,
    /// The whole second at which each known cell of `ground` was last in range, in reading order.
    pub ground_seen_s: Vec<u32>,
    pub samples: Vec<RoverSample>,
    /// When each of `samples` was last in range.
    pub samples_seen_s: Vec<f64>,
    pub storm: Option<RoverStorm>,
    pub options: Vec<RoverOption>,
    #[serde(default, skip_serializing_if = "Briefing::is_advice")]
    pub briefing: Briefing,
}

impl RoverSituation {
    pub fn of(known: &Knowledge, assist: Assist, briefing: Briefing) -> Self {
        Self {
            briefing,
            triggers: known.triggers.iter().copied().collect(),
            objective: known.objective,
            time_s: seconds(known.now),
            remaining_s: seconds(known.ends_at.saturating_sub(known.now)),
            cell: known.cell,
            base: known.base,
            battery: units(known.charge),
            sensor_cells: known.sensor_cells(),
            previous: known.previous.clone(),
            ground: known.ground_view(),
            ground_seen_s: known.ground.values().map(|sighting| sighting.seen_at / STEPS_PER_SECOND).collect(),
            samples: known.samples.clone(),
            samples_seen_s: known.samples_seen_s(),
            storm: known.storm_view(),
            options: plans(known, assist).into_iter().map(|plan| plan.option).collect(),
        }
    }

    pub fn samples_that_are(&self, status: RoverSampleStatus) -> impl DoubleEndedIterator<Item = &RoverSample> {
        self.samples.iter().filter(move |sample| sample.status == status)
    }

    /// The seconds that would be left on reaching the base after `option` and `more_s` of other work.
    pub fn spare_s(&self, option: &RoverOption, more_s: f64) -> f64 {
        crate::sim::rounded(self.remaining_s - option.travel_s - option.work_s - more_s - option.home_s)
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        let candidate = |option: &RoverOption| Candidate {
            id: option.id.clone(),
            label: option.label.clone(),
            path: option.route.iter().map(|cell| metres(cell.point())).collect(),
            risk: option.risk.map(RoverRisk::describe),
            offered: option.offered,
        };
        self.options.iter().map(candidate).collect()
    }
}
