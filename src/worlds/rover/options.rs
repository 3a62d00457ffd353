//! The candidates: whole actions with their routes and costs, worked out from what the rover knows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::costs::{
    CHARGES_PER_UNIT, COLLECT_STEPS, EXPEDITION_STEPS, FULL_CHARGE, INSPECT_STEPS, PLAIN_STEPS, RECHARGE_PER_STEP,
    ROUGH_STEPS, SENSOR_CELLS, STORM_CHARGES_PER_STEP, WAIT_STEPS, seconds, units,
};
use super::grid::{Cell, Compass};
use super::knowledge::{Knowledge, RoverAction, RoverSampleStatus};
use super::routes::{Network, Routes, corners};
use super::storm::Leg;
use crate::input::plain_name;
use crate::sim::{Assist, rounded};

/// The most that every System One server takes in one Choice.
pub const MAX_OPTIONS: usize = 26;
/// This many of the nearest samples that are not yet inspected are offered, and as many of those that are.
const NEAREST_SAMPLES: usize = 3;
const MAX_ID_NAME_BYTES: usize = 16;
/// The most charges that a storm which nobody has sensed can add before the next waypoint.
const SURPRISE_CHARGES: u32 = ROUGH_STEPS * (STORM_CHARGES_PER_STEP - 1);
/// A storm cell costs a detour more than any route that an expedition has time for, so a detour enters as few storm
/// cells as it can.
const STORM_SURCHARGE: u32 = EXPEDITION_STEPS;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoverOption {
    pub id: String,
    pub label: String,
    pub action: RoverAction,
    pub target: Cell,
    /// An index into the known samples.
    pub sample: Option<usize>,
    /// Whether the route goes round the storm instead of the quickest way.
    pub detour: bool,
    /// The route's start, corners and end.
    pub route: Vec<Cell>,
    pub distance_cells: usize,
    /// How much of the route would be driven inside the storm, leaving now.
    pub storm_cells: f64,
    pub travel_s: f64,
    /// The time that the work at the target takes.
    pub work_s: f64,
    pub energy: f64,
    /// The time that the quickest known way from the target to the base takes, in calm weather.
    pub home_s: f64,
    pub home_energy: f64,
    /// The unknown cells within sensor range of the target.
    pub reveals_cells: usize,
    pub risk: Option<RoverRisk>,
    pub offered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoverRisk {
    /// The battery runs out on the way.
    Strands,
    /// Too little would be left to reach the base.
    NoReturn,
    /// The base could be reached, unless a storm came up.
    NoReserve,
}

impl RoverRisk {
    pub fn describe(self) -> String {
        match self {
            Self::Strands => "the battery runs out on the way".into(),
            Self::NoReturn => "too little energy would be left to return".into(),
            Self::NoReserve => format!("it would get home with under {} units", SURPRISE_CHARGES / CHARGES_PER_UNIT),
        }
    }
}

/// An option, with what it takes to carry it out.
#[derive(Clone, Debug)]
pub struct ActionPlan {
    pub option: RoverOption,
    pub legs: Vec<Leg>,
    pub work_steps: u32,
}

#[derive(Clone, Copy)]
struct Goal {
    action: RoverAction,
    target: Cell,
    sample: Option<usize>,
}

struct Planner<'a> {
    known: &'a Knowledge,
    assist: Assist,
    quickest: Routes,
    home_steps: BTreeMap<Cell, u32>,
}

/// Gives at most `MAX_OPTIONS` plans. Waiting is always among them, and always on offer.
pub fn plans(known: &Knowledge, assist: Assist) -> Vec<ActionPlan> {
    let open = known.ground.iter().filter_map(|(&cell, sighting)| Some((cell, sighting.terrain.entry_steps()?)));
    let network = Network::new(open);
    let quickest = network.routes_from(known.cell, |_| 0);
    let planner = Planner { known, assist, quickest, home_steps: network.steps_to(known.base) };
    let goals = planner.goals();
    let sheltered = known.known_storm().map(|storm| {
        network.routes_from(known.cell, |cell| STORM_SURCHARGE * u32::from(storm.reaches(cell.point(), 0.0, known.now)))
    });
    let mut spare_places = MAX_OPTIONS - goals.len();
    let mut plans = Vec::new();
    for goal in goals {
        let direct = planner.plan(goal, &planner.quickest, false);
        let detour = (sheltered.as_ref().filter(|_| direct.option.storm_cells > 0.0 && spare_places > 0))
            .map(|routes| planner.plan(goal, routes, true))
            .filter(|detour| detour.option.storm_cells < direct.option.storm_cells);
        spare_places -= usize::from(detour.is_some());
        plans.push(direct);
        plans.extend(detour);
    }
    plans
}

impl Planner<'_> {
    /// The goals, with the most important first, because detours are added in this order until the options are full.
    fn goals(&self) -> Vec<Goal> {
        let known = self.known;
        let at = |action, target| Goal { action, target, sample: None };
        let mut goals = Vec::new();
        if known.cell != known.base {
            goals.push(at(RoverAction::Return, known.base));
        } else if known.charge < FULL_CHARGE {
            goals.push(at(RoverAction::Recharge, known.cell));
        }
        goals.extend(self.sample_goals());
        goals.extend(self.frontier().into_iter().map(|cell| at(RoverAction::Explore, cell)));
        goals.push(at(RoverAction::Wait, known.cell));
        goals
    }

    /// Inspected samples are counted apart from the others, so that those left lying never crowd out a new find.
    fn sample_goals(&self) -> Vec<Goal> {
        let lying = self.known.samples.iter().enumerate().filter(|(_, s)| s.status == RoverSampleStatus::OnGround);
        let mut lying: Vec<_> = lying.filter_map(|(index, s)| Some((self.quickest.cost(s.cell)?, index, s))).collect();
        lying.sort_by_key(|&(steps, index, _)| (steps, index));
        let (mut goals, mut taken) = (Vec::new(), [0; 2]);
        for (_, index, sample) in lying {
            let inspected = sample.properties.is_some();
            taken[usize::from(inspected)] += 1;
            if taken[usize::from(inspected)] <= NEAREST_SAMPLES {
                let goal = |action| Goal { action, target: sample.cell, sample: Some(index) };
                goals.extend((!inspected).then(|| goal(RoverAction::Inspect)));
                goals.extend(self.known.has_free_slot().then(|| goal(RoverAction::Collect)));
            }
        }
        goals
    }

    /// Known cells beside unknown ones, nearest first and then east and north: the nearest, the nearest that the
    /// battery safely allows, and one for each of eight directions.
    fn frontier(&self) -> Vec<Cell> {
        let known = self.known;
        let borders_unknown = |cell: Cell| cell.neighbours().into_iter().any(|next| known.is_unknown(next));
        let mut cells: Vec<_> = self.quickest.reachable().filter(|&(cell, _)| borders_unknown(cell)).collect();
        cells.sort_by_key(|&(cell, steps)| (steps, Reverse(cell.column), cell.row));
        let mut kept = BTreeSet::from_iter((!cells.is_empty()).then_some(0));
        kept.extend(cells.iter().position(|&(cell, steps)| self.risk(cell, steps).is_none()));
        // Straying from a direction's own line counts double, or the eight would bunch where their sectors meet.
        let mut best = BTreeMap::new();
        for (index, &(cell, steps)) in cells.iter().enumerate() {
            let (across, down) = (cell.column.abs_diff(known.cell.column), cell.row.abs_diff(known.cell.row));
            let astray_cells = across.min(down).min(across.abs_diff(down));
            let rank = (steps + 2 * PLAIN_STEPS * u32::from(astray_cells), index);
            let leader = best.entry(Compass::towards(known.cell, cell)).or_insert(rank);
            *leader = rank.min(*leader);
        }
        kept.extend(best.into_values().map(|(_, index)| index));
        kept.into_iter().map(|index| cells[index].0).collect()
    }

    /// The way home is costed in calm weather, because waiting out a storm draws nothing.
    fn risk(&self, target: Cell, charges: u32) -> Option<RoverRisk> {
        let (charge, needed) = (self.known.charge, charges + self.home_steps[&target]);
        match () {
            _ if charges == 0 || (target == self.known.base && charges <= charge) => None,
            _ if charges >= charge => Some(RoverRisk::Strands),
            _ if needed > charge => Some(RoverRisk::NoReturn),
            _ if needed + SURPRISE_CHARGES > charge && self.known.storm.is_none() => Some(RoverRisk::NoReserve),
            _ => None,
        }
    }

    fn plan(&self, goal: Goal, routes: &Routes, detour: bool) -> ActionPlan {
        let Goal { action, target, sample } = goal;
        let known = self.known;
        let path = routes.path_to(target);
        let leg = |pair: &[Cell]| {
            Some(Leg { from: pair[0], to: pair[1], steps: known.ground[&pair[1]].terrain.entry_steps()? })
        };
        let legs: Vec<Leg> = path.windows(2).filter_map(leg).collect();
        let (mut travel_steps, mut charges, mut storm_cells) = (0, 0, 0.0);
        for leg in &legs {
            let departure = known.now + travel_steps;
            let drawn = match known.known_storm().filter(|storm| storm.reaches(leg.from.point(), 1.0, departure)) {
                None => leg.steps,
                storm => (0..leg.steps).map(|done| leg.charges(done, storm, departure + done)).sum(),
            };
            storm_cells += f64::from(drawn - leg.steps) / f64::from((STORM_CHARGES_PER_STEP - 1) * leg.steps);
            travel_steps += leg.steps;
            charges += drawn;
        }
        let work_steps = match action {
            RoverAction::Explore | RoverAction::Return => 0,
            RoverAction::Inspect => INSPECT_STEPS,
            RoverAction::Collect => COLLECT_STEPS,
            RoverAction::Recharge => (FULL_CHARGE - known.charge).div_ceil(RECHARGE_PER_STEP),
            RoverAction::Wait => WAIT_STEPS,
        };
        let (id, label) = self.names(goal);
        let (risk, home_steps) = (self.risk(target, charges), self.home_steps[&target]);
        let option = RoverOption {
            id: if detour { format!("detour_{id}") } else { id },
            label: if detour { format!("{label} by detour") } else { label },
            action,
            target,
            sample,
            detour,
            route: corners(&path),
            distance_cells: legs.len(),
            storm_cells: rounded(storm_cells),
            travel_s: seconds(travel_steps),
            work_s: seconds(work_steps),
            energy: units(charges),
            home_s: seconds(home_steps),
            home_energy: units(home_steps),
            reveals_cells: known.size.disc(target.point(), SENSOR_CELLS).filter(|&c| known.is_unknown(c)).count(),
            risk,
            offered: risk.is_none() || self.assist == Assist::Open,
        };
        ActionPlan { option, legs, work_steps }
    }

    /// The id and the label. An id holds a sample's name only if that is short and plain, and else its place.
    fn names(&self, Goal { action, target, sample }: Goal) -> (String, String) {
        let name = sample.map_or("", |index| &self.known.samples[index].name);
        let is_plain = name.len() <= MAX_ID_NAME_BYTES && plain_name("", name).is_ok();
        let tag = if is_plain { name.to_owned() } else { format!("at.{}.{}", target.column, target.row) };
        match action {
            RoverAction::Explore => {
                let direction = Compass::towards(self.known.cell, target).map_or("here", Compass::name);
                (format!("explore_{}_{}", target.column, target.row), format!("Explore {direction} {target}"))
            }
            RoverAction::Inspect => (format!("inspect_{tag}"), format!("Inspect sample {name}")),
            RoverAction::Collect => (format!("collect_{tag}"), format!("Collect sample {name}")),
            RoverAction::Return => ("return_to_base".into(), "Return to base".into()),
            RoverAction::Recharge => ("recharge".into(), "Recharge".into()),
            RoverAction::Wait => ("wait".into(), "Wait".into()),
        }
    }
}
