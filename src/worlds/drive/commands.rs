//! What a person can do to a drive, and finding the way again when the car has left its route.

use super::body::room_before;
use super::city::Stage;
use super::pilot::Hands;
use super::settings::DriveSettings;
use super::trip::{Fork, Trip, wholly_on_lane};
use super::vehicle::Vehicle;
use super::view::DriveCommand;
use super::{ARRIVED_WITHIN_M, Drive, Driver};
use crate::citymap::{LanePosition, Route, Vec2};
use crate::input::within;
use crate::sim::{Effects, WorldSettings};

/// How far from a street a destination may be picked.
const DESTINATION_REACH_M: f64 = 150.0;
const SHORTEST_TRIP_M: f64 = 2.0 * ARRIVED_WITHIN_M;
/// A car this near the middle of a lane that runs its way is taken to be driving in it.
const JOINED_M: f64 = 1.2;
/// A car off its route makes for a lane that runs its way if there is one this near, or else for the nearest.
const SAME_WAY_REACH_M: f64 = 15.0;

impl Drive {
    pub(super) fn obey(&mut self, command: DriveCommand, started: bool, effects: &mut Effects) -> Result<(), String> {
        match command {
            DriveCommand::SetDestination { x, y } => self.set_destination(Vec2::new(x, y), started, effects),
            DriveCommand::ChooseRoute { index } => self.choose_route(index, effects),
            DriveCommand::SetAutopilot { on: true } => {
                if matches!(self.driver, Driver::Person(_)) {
                    self.driver = Driver::Brain(None);
                    self.find_way_back(effects);
                    effects.event("autopilot", "The autopilot has the wheel.");
                }
                Ok(())
            }
            DriveCommand::SetAutopilot { on: false } => self.take_wheel(Hands::default(), effects),
            DriveCommand::Drive { throttle, steer, brake } => {
                self.take_wheel(Hands { throttle, steer, brake }, effects)
            }
            DriveCommand::ResetToLane => self.reset_to_lane(started, effects),
            DriveCommand::AddHazard { kind } => self.arm(kind, effects),
            DriveCommand::SetConditions { .. } if started => {
                Err("The traffic and the weather are set before a run starts. Reset first.".into())
            }
            DriveCommand::SetConditions { cars, pedestrians, cyclists, parked_percent, weather } => {
                let old = self.settings;
                let settings = DriveSettings {
                    cars: cars.unwrap_or(old.cars),
                    pedestrians: pedestrians.unwrap_or(old.pedestrians),
                    cyclists: cyclists.unwrap_or(old.cyclists),
                    parked_percent: parked_percent.unwrap_or(old.parked_percent),
                    weather: weather.unwrap_or(old.weather),
                    ..old
                };
                settings.validate().map_err(|problem| problem.to_string())?;
                self.start_over(settings, self.trip.routes.to_vec());
                Ok(())
            }
        }
    }

    /// Sets the scene again before the run has started.
    fn start_over(&mut self, settings: DriveSettings, routes: Vec<Route>) {
        let fresh = Self::at_start(self.city.clone(), settings, self.seed, self.assist, routes);
        *self = Self { driver: self.driver, armed: self.armed, revision: self.revision + 1, ..fresh };
    }

    fn take_wheel(&mut self, hands: Hands, effects: &mut Effects) -> Result<(), String> {
        let checked = within("throttle", hands.throttle, -1.0..=1.0).and(within("steer", hands.steer, -1.0..=1.0));
        checked.map_err(|problem| problem.to_string())?;
        if matches!(std::mem::replace(&mut self.driver, Driver::Person(hands)), Driver::Brain(_)) {
            effects.event("autopilot", "A person has the wheel.");
        }
        Ok(())
    }

    fn set_destination(&mut self, point: Vec2, started: bool, effects: &mut Effects) -> Result<(), String> {
        let goal = self.city.map.snap(point, DESTINATION_REACH_M).ok_or_else(|| {
            format!("That place cannot be reached: no street within {DESTINATION_REACH_M} m of it joins the car's.")
        })?;
        let (from, fork_stage) = self.fork();
        let routes = self.city.map.routes(from, wholly_on_lane(&self.city, goal));
        match routes.first() {
            None => return Err("That place cannot be reached: one-ways and turn bans leave no way there.".into()),
            Some(route) if route.length_m < SHORTEST_TRIP_M => return Err("The car is already there.".into()),
            Some(_) if started => self.follow(routes, 0, fork_stage, effects),
            Some(_) => self.start_over(self.settings, routes),
        }
        let street = Some(self.city.street(goal.lane)).filter(|name| !name.is_empty()).unwrap_or("an unnamed street");
        effects.event("destination", format!("New destination on {street}, {:.0} m away.", self.trip.length_m));
        Ok(())
    }

    fn choose_route(&mut self, index: usize, effects: &mut Effects) -> Result<(), String> {
        let mut routes = self.trip.routes.to_vec();
        let alternatives = routes.len() - 1;
        if index >= alternatives {
            return Err(format!("There is no alternative {index}: this route has {alternatives}, counted from 0."));
        }
        routes.swap(0, index + 1);
        let (from, fork_stage) = self.fork();
        let skipped = routes[0].lanes.iter().position(|&lane| lane == from.lane).filter(|_| fork_stage.is_some());
        self.follow(routes, skipped.ok_or("The car has passed the turn for that route.")?, fork_stage, effects);
        self.trip.chosen = true;
        effects.event("route", format!("Taking another route, {:.0} m long.", self.trip.length_m));
        Ok(())
    }

    /// Where a new route can begin: on the first stage whose line the car can still stop at, which is returned too, or
    /// for a car that is off its course, on the nearest lane.
    fn fork(&self) -> (LanePosition, Option<usize>) {
        let (stages, along_m) = (&self.trip.course.stages, self.place.along_m);
        let stopping_m = self.conditions.easy_stop_m(self.car.speed_mps);
        let open =
            stages.iter().position(|stage| stage.line_ahead_m(along_m) >= stopping_m).filter(|_| self.place.in_lane);
        match open.map(|index| &stages[index]) {
            Some(Stage { lane, start_m, .. }) => {
                (LanePosition { lane: *lane, along_m: (along_m + stopping_m - start_m).max(0.0) }, open)
            }
            None => (self.nearest_lane(), None),
        }
    }

    fn nearest_lane(&self) -> LanePosition {
        let (map, pose) = (&self.city.map, self.car.pose);
        let nearest = map.snap_pose(pose, SAME_WAY_REACH_M).or_else(|| map.snap(pose.position, f64::INFINITY));
        nearest.unwrap_or(self.trip.routes[0].start)
    }

    fn follow(&mut self, routes: Vec<Route>, skipped: usize, fork_stage: Option<usize>, effects: &mut Effects) {
        self.end_pass();
        let course = self.trip.course.clone();
        let fork = match fork_stage {
            Some(index) => {
                let behind = course.stages[..index].partition_point(|stage| stage.end_m < self.place.along_m - 10.0);
                let (kept, lane_start_m) = (&course.stages[behind..index], course.stages[index].start_m);
                Fork { kept, lane_start_m, car_m: self.place.along_m }
            }
            None => Fork { kept: &[], lane_start_m: 0.0, car_m: routes[0].start.along_m },
        };
        self.trip = Trip::new(&self.city, &self.conditions, &fork, routes, skipped, self.time_s());
        match fork_stage {
            Some(_) => self.traffic.redirect_guest(self.trip.course.stages[fork.kept.len()]),
            None => {
                self.traffic.dismiss_guest();
                if let Driver::Brain(manoeuvre) = &mut self.driver {
                    *manoeuvre = None;
                }
            }
        }
        self.place = self.trip.course.place(&self.car.pose, fork.car_m, self.place.reach_m);
        self.leader = self.find_leader();
        (self.revision, self.must_reconsider) = (self.revision + 1, true);
        effects.void_question("the route changed");
    }

    /// Plans a new way to the same destination, by the same deadline.
    pub(super) fn reroute(&mut self, from: LanePosition, fork_stage: Option<usize>, effects: &mut Effects) {
        let routes = self.city.map.routes(from, self.trip.destination());
        if !routes.is_empty() {
            let Trip { length_m, deadline_s, .. } = self.trip;
            self.follow(routes, 0, fork_stage, effects);
            (self.trip.length_m, self.trip.deadline_s) = (length_m, deadline_s);
        }
    }

    fn find_way_back(&mut self, effects: &mut Effects) {
        if !self.place.in_lane {
            self.reroute(self.nearest_lane(), None, effects);
        }
    }

    /// Reroutes a car that has overshot the destination or is driving in some other lane than its route's.
    pub(super) fn navigate(&mut self, effects: &mut Effects) {
        if !self.place.in_lane {
            let joined = self.city.map.snap_pose(self.car.pose, JOINED_M);
            let settled = |from: &LanePosition| self.city.map.pose(*from).direction.dot(&self.car.pose.direction) > 0.9;
            if let Some(from) = joined.filter(settled) {
                self.reroute(from, None, effects);
            }
        } else if self.place.along_m > self.trip.course.goal_m + ARRIVED_WITHIN_M {
            effects.event("route", "Drove past the destination, so the route goes round again.");
            let (from, fork_stage) = self.fork();
            self.reroute(from, fork_stage, effects);
        }
    }

    fn reset_to_lane(&mut self, started: bool, effects: &mut Effects) -> Result<(), String> {
        if !started {
            return Err("The car is in its lane: the run has not started.".into());
        }
        let nearest = self.nearest_lane();
        let shifted =
            |shift_m: f64| wholly_on_lane(&self.city, LanePosition { along_m: nearest.along_m + shift_m, ..nearest });
        let is_free = |place: &LanePosition| {
            let pose = self.city.map.pose(*place);
            // A car that is coming needs room to stop.
            let stopping_m = |car: usize| self.conditions.easy_stop_m(self.traffic.motion(car).speed_mps) / 2.0;
            let hits = |car: usize| {
                room_before(&pose, stopping_m(car), 0.3, |ahead_m| self.traffic.pose_after(&self.city, car, ahead_m))
            };
            self.traffic.ids().all(|car| hits(car).is_none())
        };
        let place = [0.0, -4.0, 4.0, -8.0, 8.0, -16.0, 16.0, -32.0, 32.0].map(shifted).into_iter().find(is_free);
        let place = place.ok_or("The nearest lane is full of cars. Try again in a moment.")?;
        self.car = Vehicle::at_rest(self.city.map.pose(place));
        self.referee.car_was_put(self.car.pose);
        self.referee.counters.lane_resets += 1;
        self.reroute(place, None, effects);
        effects.event("lane_reset", "The car was put back in a lane.");
        Ok(())
    }
}
