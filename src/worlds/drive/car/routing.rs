//! Changes of route, and finding the way again when the car has left it.

use super::state::{ARRIVED_WITHIN_M, Car, Driver};
use super::trip::{Branch, RouteKind, Trip, wholly_on_lane};
use super::vehicle::Vehicle;
use crate::citymap::{LanePosition, Route};
use crate::sim::Effects;
use crate::worlds::drive::body::room_before;
use crate::worlds::drive::city::Section;
use crate::worlds::drive::scene::Scene;

/// A car this near the middle of a lane that runs its way is taken to be driving in it.
const JOINED_M: f64 = 1.2;
/// A car off its route makes for a lane that runs its way if there is one this near, or else for the nearest.
const SAME_WAY_REACH_M: f64 = 15.0;

impl Car {
    pub fn choose_route(&mut self, scene: &mut Scene, index: usize, effects: &mut Effects) -> Result<(), String> {
        let mut routes = self.trip.routes.to_vec();
        let alternatives = routes.len() - 1;
        if index >= alternatives {
            return Err(format!("There is no alternative {index}: this route has {alternatives}, counted from 0."));
        }
        routes.swap(0, index + 1);
        let (from, branch_section) = self.branch(scene);
        let skipped = routes[0].lanes.iter().position(|&lane| lane == from.lane).filter(|_| branch_section.is_some());
        self.follow(
            scene,
            routes,
            skipped.ok_or("The car has passed the turn for that route.")?,
            branch_section,
            effects,
        );
        self.trip.kind = RouteKind::Chosen;
        effects.event("route", format!("Taking another route, {:.0} m long.", self.trip.length_m));
        Ok(())
    }

    /// Where a new route can begin: on the first section whose line the car can still stop at, which is returned too, or
    /// for a car that is off its course, on the nearest lane.
    pub fn branch(&self, scene: &Scene) -> (LanePosition, Option<usize>) {
        let (sections, along_m) = (&self.trip.course.sections, self.on_course.along_m);
        let stopping_m = scene.conditions.easy_stop_m(self.vehicle.speed_mps);
        let open = sections
            .iter()
            .position(|section| section.line_ahead_m(along_m) >= stopping_m)
            .filter(|_| self.on_course.in_lane);
        match open.map(|index| &sections[index]) {
            Some(Section { lane, start_m, .. }) => {
                (LanePosition { lane: *lane, along_m: (along_m + stopping_m - start_m).max(0.0) }, open)
            }
            None => (self.nearest_lane(scene), None),
        }
    }

    pub fn nearest_lane(&self, scene: &Scene) -> LanePosition {
        let (map, pose) = (&scene.city.map, self.vehicle.pose);
        let nearest = map.snap_pose(pose, SAME_WAY_REACH_M).or_else(|| map.snap(pose.position, f64::INFINITY));
        nearest.unwrap_or(self.trip.routes[0].start)
    }

    pub fn follow(
        &mut self,
        scene: &mut Scene,
        routes: Vec<Route>,
        skipped: usize,
        branch_section: Option<usize>,
        effects: &mut Effects,
    ) {
        self.end_pass(scene);
        let course = self.trip.course.clone();
        let branch = match branch_section {
            Some(index) => {
                let behind =
                    course.sections[..index].partition_point(|section| section.end_m < self.on_course.along_m - 10.0);
                let (kept, lane_start_m) = (&course.sections[behind..index], course.sections[index].start_m);
                Branch { kept, lane_start_m, car_m: self.on_course.along_m }
            }
            None => Branch { kept: &[], lane_start_m: 0.0, car_m: routes[0].start.along_m },
        };
        self.trip = Trip::new(&scene.city, &scene.conditions, &branch, routes, skipped, scene.time_s());
        match branch_section {
            Some(_) => scene.traffic.redirect_ego(self.trip.course.sections[branch.kept.len()]),
            None => {
                scene.traffic.dismiss_ego();
                if let Driver::Brain(manoeuvre) = &mut self.driver {
                    *manoeuvre = None;
                }
            }
        }
        self.on_course = self.trip.course.locate(&self.vehicle.pose, branch.car_m, self.on_course.reach_m);
        self.leader = self.find_leader(scene);
        (self.route_revision, self.must_reconsider) = (self.route_revision + 1, true);
        effects.void_question("the route changed");
    }

    /// Plans a new way to the same destination, by the same deadline.
    pub fn reroute(
        &mut self,
        scene: &mut Scene,
        from: LanePosition,
        branch_section: Option<usize>,
        effects: &mut Effects,
    ) {
        let routes = scene.city.map.routes(from, self.trip.destination());
        if !routes.is_empty() {
            let Trip { length_m, deadline_s, .. } = self.trip;
            self.follow(scene, routes, 0, branch_section, effects);
            (self.trip.length_m, self.trip.deadline_s) = (length_m, deadline_s);
        }
    }

    /// Takes a longer way to the same destination, with the time that it needs.
    pub fn take_detour(
        &mut self,
        scene: &mut Scene,
        route: Route,
        branch_section: Option<usize>,
        effects: &mut Effects,
    ) {
        let (done_m, deadline_s) = ((self.trip.length_m - self.remaining_m()).max(0.0), self.trip.deadline_s);
        self.follow(scene, vec![route], 0, branch_section, effects);
        self.trip.kind = RouteKind::Detour;
        self.trip.length_m += done_m;
        self.trip.deadline_s = self.trip.deadline_s.max(deadline_s);
    }

    pub fn find_way_back(&mut self, scene: &mut Scene, effects: &mut Effects) {
        if !self.on_course.in_lane {
            self.reroute(scene, self.nearest_lane(scene), None, effects);
        }
    }

    /// Reroutes a car that has overshot the destination or is driving in some other lane than its route's.
    pub fn navigate(&mut self, scene: &mut Scene, effects: &mut Effects) {
        if !self.on_course.in_lane {
            let joined = scene.city.map.snap_pose(self.vehicle.pose, JOINED_M);
            let settled =
                |from: &LanePosition| scene.city.map.pose(*from).direction.dot(&self.vehicle.pose.direction) > 0.9;
            if let Some(from) = joined.filter(settled) {
                self.reroute(scene, from, None, effects);
            }
        } else if self.on_course.along_m > self.trip.course.goal_m + ARRIVED_WITHIN_M {
            effects.event("route", "Drove past the destination, so the route goes round again.");
            let (from, branch_section) = self.branch(scene);
            self.reroute(scene, from, branch_section, effects);
        }
    }

    pub fn reset_to_lane(&mut self, scene: &mut Scene, effects: &mut Effects) -> Result<(), String> {
        let nearest = self.nearest_lane(scene);
        let shifted =
            |shift_m: f64| wholly_on_lane(&scene.city, LanePosition { along_m: nearest.along_m + shift_m, ..nearest });
        let is_free = |place: &LanePosition| {
            let pose = scene.city.map.pose(*place);
            // A car that is coming needs room to stop.
            let stopping_m = |car: usize| scene.conditions.easy_stop_m(scene.traffic.motion(car).speed_mps) / 2.0;
            let hits = |car: usize| {
                room_before(&pose, stopping_m(car), 0.3, |ahead_m| scene.traffic.pose_after(&scene.city, car, ahead_m))
            };
            scene.traffic.ids().all(|car| hits(car).is_none())
        };
        let place = [0.0, -4.0, 4.0, -8.0, 8.0, -16.0, 16.0, -32.0, 32.0].map(shifted).into_iter().find(is_free);
        let place = place.ok_or("The nearest lane is full of cars. Try again in a moment.")?;
        self.vehicle = Vehicle::at_rest(scene.city.map.pose(place));
        self.referee.car_was_reset(&scene.city.map, place.lane, self.vehicle.pose);
        self.reroute(scene, place, None, effects);
        effects.event("lane_reset", "The car was put back in a lane.");
        Ok(())
    }
}
