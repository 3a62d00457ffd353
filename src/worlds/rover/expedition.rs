//! The expedition itself: driving, working and sensing. This is the only place where truth becomes knowledge.

use std::collections::VecDeque;
use std::sync::Arc;

use super::costs::{CELL_M, CHARGES_PER_UNIT, EXPEDITION_STEPS, FULL_CHARGE, RECHARGE_PER_STEP, seconds, steps};
use super::knowledge::{
    Knowledge, RoverAction, RoverPrevious, RoverSample, RoverSampleStatus, RoverTrigger, Sighting, StormSighting,
};
use super::options::{ActionPlan, RoverOption};
use super::settings::RoverSettings;
use super::site::Site;
use super::storm::{Leg, Storm, sensor_cells};
use crate::sim::{Assist, Briefing, Effects, Outcome};

#[derive(Clone)]
pub struct Rover {
    pub(super) site: Arc<Site>,
    /// The real storm, sensed or not, and the step at which it was introduced.
    pub(super) storm: Option<(Storm, u32)>,
    pub(super) known: Knowledge,
    pub(super) settings: RoverSettings,
    pub(super) assist: Assist,
    pub(super) briefing: Briefing,
    pub(super) task: Option<Task>,
    pub(super) heading: f64,
    pub(super) distance_m: f64,
    pub(super) charges_used: u32,
    pub(super) lowest_charge: u32,
    pub(super) layout_revision: u64,
    was_in_storm: bool,
}

#[derive(Clone)]
pub struct Task {
    pub option: RoverOption,
    pub legs: VecDeque<Leg>,
    /// The steps spent on the first leg, or on the work once no leg is left.
    pub steps_done: u32,
    pub work_steps: u32,
}

impl Rover {
    pub(super) fn land(site: Site, settings: RoverSettings, assist: Assist) -> Self {
        let (base, charge) =
            (site.grid.base, settings.start_battery.map_or(FULL_CHARGE, |units| units * CHARGES_PER_UNIT));
        let known = Knowledge {
            objective: settings.objective,
            size: site.grid.size,
            base,
            now: 0,
            ends_at: settings.duration_s.map_or(EXPEDITION_STEPS, steps),
            cell: base,
            point: base.point(),
            charge,
            ground: Default::default(),
            samples: Vec::new(),
            storm: None,
            triggers: Default::default(),
            previous: None,
        };
        let mut rover = Self {
            site: Arc::new(site),
            storm: None,
            known,
            settings,
            assist,
            briefing: Briefing::Advice,
            task: None,
            heading: 0.0,
            distance_m: 0.0,
            charges_used: 0,
            lowest_charge: charge,
            layout_revision: 0,
            was_in_storm: false,
        };
        let mut unheard = Effects::default();
        rover.sense(&mut unheard);
        rover.keep_storm_schedule(&mut unheard);
        rover.known.triggers = [RoverTrigger::Start].into();
        rover
    }

    pub(super) fn begin(&mut self, ActionPlan { option, legs, work_steps }: ActionPlan) {
        self.known.triggers.clear();
        self.task = Some(Task { option, legs: legs.into(), steps_done: 0, work_steps });
    }

    pub(super) fn is_stranded(&self) -> bool {
        self.known.charge == 0 && self.known.point != self.known.base.point()
    }

    pub(super) fn advance(&mut self, effects: &mut Effects) {
        let at_waypoint = self.drive();
        self.known.now += 1;
        self.sense(effects);
        self.keep_storm_schedule(effects);
        self.work(at_waypoint, effects);
        if self.is_stranded() {
            self.task = None;
            effects.event("stranded", "The battery ran out away from the base.");
            effects.end(Outcome::Stranded);
        } else if self.known.now >= self.known.ends_at {
            self.task = None;
            let lost = match self.known.count(RoverSampleStatus::Aboard) {
                0 => String::new(),
                aboard => format!(" The cargo still aboard ({aboard}) earns nothing."),
            };
            let over =
                if self.known.ends_at == EXPEDITION_STEPS { "The five minutes are over." } else { "Time is up." };
            effects.event("time_up", format!("{over}{lost}"));
            effects.end(if self.known.science() > 0 { Outcome::Completed } else { Outcome::Timeout });
        }
    }

    /// Spends one step on the task. True if that brought the rover to a waypoint.
    fn drive(&mut self) -> bool {
        let (Some(task), known) = (&mut self.task, &mut self.known) else { return false };
        let Some(&leg) = task.legs.front() else {
            task.steps_done += 1;
            if task.option.action == RoverAction::Recharge {
                known.charge = FULL_CHARGE.min(known.charge + RECHARGE_PER_STEP);
            }
            return false;
        };
        let needed = leg.charges(task.steps_done, self.storm.map(|(storm, _)| storm), known.now);
        let drawn = needed.min(known.charge);
        known.charge -= drawn;
        self.charges_used += drawn;
        self.lowest_charge = self.lowest_charge.min(known.charge);
        if drawn < needed {
            return false;
        }
        let direction = leg.to.point() - leg.from.point();
        self.heading = libm::atan2(0.0 - direction.y, direction.x);
        self.distance_m += CELL_M / f64::from(leg.steps);
        task.steps_done += 1;
        known.point = leg.point(task.steps_done.into());
        if task.steps_done < leg.steps {
            return false;
        }
        (known.cell, task.steps_done) = (leg.to, 0);
        task.legs.pop_front();
        true
    }

    /// Finishes the task, or drops it if there is news and this is a safe moment.
    fn work(&mut self, at_waypoint: bool, effects: &mut Effects) {
        let is_done = |task: &mut Task| task.legs.is_empty() && task.steps_done >= task.work_steps;
        if let Some(Task { option, .. }) = self.task.take_if(is_done) {
            self.finish(&option, effects);
            self.known.triggers.insert(RoverTrigger::ActionDone);
            self.known.previous = Some(RoverPrevious { action: option.action, label: option.label, completed: true });
        }
        self.stop_for_news(at_waypoint);
        if self.known.point == self.known.base.point() {
            self.unload(effects);
        }
    }

    /// Driving stops at a waypoint and recharging at once. Other work is finished first.
    pub(super) fn stop_for_news(&mut self, at_waypoint: bool) {
        let has_news = !self.known.triggers.is_empty();
        let stops = |task: &mut Task| has_news && (at_waypoint || task.option.action == RoverAction::Recharge);
        if let Some(Task { option, .. }) = self.task.take_if(stops) {
            self.known.previous = Some(RoverPrevious { action: option.action, label: option.label, completed: false });
        }
    }

    fn finish(&mut self, option: &RoverOption, effects: &mut Effects) {
        if option.action == RoverAction::Recharge {
            effects.event("recharged", "The battery is full.");
        }
        let Some(sample) = option.sample.map(|index| &mut self.known.samples[index]) else { return };
        self.layout_revision += 1;
        if option.action == RoverAction::Inspect {
            let properties = &self.site.samples[&sample.cell].properties;
            let found = if properties.is_empty() { "nothing of note".into() } else { properties.join("; ") };
            effects.event("inspected", format!("Inspected sample {}: {found}.", sample.name));
            (sample.properties, sample.inspected_s) = (Some(properties.clone()), Some(seconds(self.known.now)));
        } else {
            sample.status = RoverSampleStatus::Aboard;
            effects.event("collected", format!("Collected sample {}.", sample.name));
        }
    }

    fn unload(&mut self, effects: &mut Effects) {
        for sample in self.known.samples.iter_mut().filter(|sample| sample.status == RoverSampleStatus::Aboard) {
            let points = self.site.samples[&sample.cell].points(self.known.objective);
            (sample.status, sample.points) = (RoverSampleStatus::Delivered, Some(points));
            self.layout_revision += 1;
            effects.event("delivered", format!("Delivered sample {} for {points} points.", sample.name));
        }
    }

    fn keep_storm_schedule(&mut self, effects: &mut Effects) {
        if self.storm.is_none() && self.settings.storm_at_s.map(steps) == Some(self.known.now) {
            self.introduce_storm(effects);
        }
    }

    pub(super) fn introduce_storm(&mut self, effects: &mut Effects) {
        self.storm = Some((self.site.storm.begin(self.known.now), self.known.now));
        effects.event("storm_introduced", "A dust storm has been introduced. The rover must sense it to know of it.");
        self.sense(effects);
    }

    fn sense(&mut self, effects: &mut Effects) {
        let Knowledge { point, now, size, .. } = self.known;
        let range_cells = sensor_cells(self.storm.map(|(storm, _)| storm), point, now);
        for cell in size.disc(point, range_cells) {
            if let Some(seen) = self.known.ground.get_mut(&cell) {
                seen.seen_at = now;
                continue;
            }
            self.known.ground.insert_sorted(cell, Sighting { terrain: self.site.grid.terrain(cell), seen_at: now });
            self.known.triggers.insert(RoverTrigger::NewTerrain);
            self.layout_revision += 1;
            if let Some(sample) = self.site.samples.get(&cell) {
                effects.event("discovered", format!("Discovered sample {} at {cell}.", sample.name));
                self.known.triggers.insert(RoverTrigger::NewSample);
                self.known.samples.push(RoverSample {
                    name: sample.name.clone(),
                    cell,
                    status: RoverSampleStatus::OnGround,
                    discovered_s: seconds(now),
                    inspected_s: None,
                    properties: None,
                    points: None,
                });
            }
        }
        self.sense_storm(range_cells, effects);
    }

    fn sense_storm(&mut self, range_cells: f64, effects: &mut Effects) {
        let Some((storm, _)) = self.storm else { return };
        let known = &mut self.known;
        if storm.reaches(known.point, range_cells, known.now)
            && known.storm.replace(StormSighting { storm, seen_at: known.now }).is_none()
        {
            let (centre, radius, left_s) = (storm.centre, storm.radius_cells, seconds(storm.ends_at - known.now));
            let message = format!("Detected a dust storm at {centre}, {radius} cells in radius, with {left_s} s left.");
            effects.event("storm_detected", message);
            effects.void_question("a storm was detected");
            known.triggers.insert(RoverTrigger::StormDetected);
        }
        let is_inside = storm.reaches(known.point, 0.0, known.now);
        match (std::mem::replace(&mut self.was_in_storm, is_inside), is_inside) {
            _ if known.storm.is_some() && known.now == storm.ends_at => {
                effects.event("storm_ended", "The dust storm has blown over.");
                known.triggers.insert(RoverTrigger::StormEnded);
            }
            (false, true) => {
                effects.event("storm_entered", "In the storm: sensors see half as far, driving costs triple.")
            }
            (true, false) => effects.event("storm_left", "Out of the storm."),
            _ => {}
        }
    }
}
